/**
 * Services with OpenAI's API disagree on how reasoning is switched and an answer is limited, and most refuse a field that
 * they do not know. This learns from their refusals what one service takes.
 */
type Body = Record<string, unknown>

/** In the order in which they are tried. vLLM and LM Studio refuse a request that has both fields. */
const SWITCHES = {
  off: [{ enable_thinking: false }, { reasoning_effort: 'none' }, {}],
  on: [{ enable_thinking: true }, {}],
}

export class ServiceSettings {
  private readonly chosen = { off: 0, on: 0 }
  private limitName = 'max_tokens'

  constructor(baseUrl: string) {
    if (/:11434\b|ollama/i.test(baseUrl)) this.noteOllama()
  }

  /** Ollama passes over `enable_thinking` in silence, so there is no refusal to learn from. */
  noteOllama(): void {
    this.chosen.off ||= 1
  }

  /** `body` may have `enable_thinking` and `max_tokens`, which are sent as this service wants them. */
  async send<T>(body: Body, request: (body: Body) => Promise<T>): Promise<T> {
    const { enable_thinking: thinks, max_tokens: limit, ...rest } = body
    const state = thinks ? 'on' : 'off'
    for (let [index, limitName] = [this.chosen[state], this.limitName]; ; ) {
      const fields = thinks === undefined ? {} : SWITCHES[state][index]!
      try {
        const answer = await request({ [limitName]: limit, ...rest, ...fields })
        ;[this.chosen[state], this.limitName] = [Math.max(index, this.chosen[state]), limitName]
        return answer
      } catch (error) {
        const { status, message } = error as Error & { status?: number }
        if (status !== 400 && status !== 422) throw error
        if (limitName === 'max_tokens' && message.includes('max_completion_tokens')) limitName = 'max_completion_tokens'
        else if (Object.keys(fields).length > 0 && /think|reasoning/i.test(message)) index++
        else throw error
      }
    }
  }
}
