/** The result of a batch, or `{ refused: CODE }`. A crash or a failing store is no refusal, and is thrown. */
export const attempt = (agent, commands, args = {}) =>
  agent.run(commands, args).catch((failure) => {
    if (!failure.error || failure.error.code === 'STORE_FAILED') throw failure
    return { refused: failure.error.code }
  })
