import { describe, expect, test } from 'vitest'
import { paragraphs } from '../support/build.ts'
import { library } from '../support/library.ts'
import { modelServer } from '../support/models.ts'

const TRIP = 'Take the **old ferry** at six.\n\nBring boots.\n'
const selection = { find: 'ld fer' }

async function setUp(reply = 'new boat', ai = {}, content = TRIP) {
  const calls = []
  const aiProvider = async (request, context, stream) => {
    calls.push({ request, context, stream })
    return typeof reply === 'function' ? reply(stream) : reply
  }
  return { calls, ...(await library(content, { ai: { aiProvider, ...ai } })) }
}

describe("a host's provider", () => {
  test('gets whole words, what stands around them, and the document', async () => {
    const { doc, calls } = await setUp()
    await doc.generate('Modernise', { selection, model: 'm', temperature: 0, chatCompletionOptions: { top_p: 0.5 } })
    const [{ request, context, stream }] = calls
    expect({ ...context }).toMatchObject({
      prompt: 'Modernise',
      selectedText: 'old ferry',
      textBefore: 'Take the ',
      textAfter: ' at six.',
      mode: 'replace',
      text: expect.stringContaining('Bring boots.'),
      html: expect.stringContaining('<strong>old ferry</strong>'),
      json: { type: 'doc' },
    })
    expect([request, stream]).toMatchObject([
      { model: 'm', temperature: 0, top_p: 0.5, messages: [{ role: 'system' }, { role: 'user' }] },
      undefined,
    ])
    expect(request.messages[1].content).toMatch(/Modernise.*Take the.*old ferry.*selection only/s)
    expect(request.messages[1].content).not.toContain('boots')
  })

  test("gets 500 characters each side, from an editor's positions, and may bring its own messages", async () => {
    const createMessages = ({ selectedText }) => [{ role: 'user', content: selectedText }]
    const { doc, calls } = await setUp(
      'x',
      { createMessages },
      paragraphs(`${'a '.repeat(400)}middle${' b'.repeat(400)}`),
    )
    await doc.generate('x', { selection: { from: 803, to: 804 } })
    const { request, context } = calls[0]
    expect([request.messages, context.textBefore.length, context.textAfter.length]).toEqual([
      [{ role: 'user', content: 'middle' }],
      500,
      500,
    ])
    await expect(doc.generate('x', { selection: { from: 0, to: 9999 } })).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
    })
  })

  test.each([
    [{}, { enable_thinking: false }],
    [{ thinking: true }, { enable_thinking: true }],
    [{ thinking: true, reasoningEffort: { options: ['low', 'max'], default: 'low' } }, { reasoning_effort: 'low' }],
    [
      { thinking: true, reasoningEffort: { options: ['low'], default: 'low' }, effort: 'default' },
      { enable_thinking: true },
    ],
    [{ effort: 'max', chatCompletionOptions: { reasoning_effort: 'low' } }, { enable_thinking: false }],
  ])('with %j is sent only %j', async (options, fields) => {
    const { doc, calls } = await setUp()
    await doc.generate('x', options)
    expect(calls[0].request).toEqual({ messages: expect.any(Array), ...fields })
  })

  test.each([' a', { content: '\na' }, { choices: [{ message: { content: 'a' } }] }, '<think>no</think>\n\na'])(
    'may answer %j',
    async (reply) => expect(await (await setUp(reply)).doc.generate('x')).toMatchObject({ status: 'done', text: 'a' }),
  )

  test('has its failures explained', async () => {
    const failure = async (thrown) =>
      (await (await setUp(() => Promise.reject(thrown))).doc.generate('x')).error.message
    expect(await failure(Object.assign(new Error('Slow down'), { status: 429 }))).toMatch(
      /too many requests.* Slow down$/,
    )
    expect([await failure(new Error('Mine')), await failure('text')]).toEqual(['Mine', 'The AI request failed.'])
  })
})

describe('applying', () => {
  test.each([
    [undefined, 'Take the **new boat** at six.\n\nBring boots.\n'],
    ['insert', 'Take the **old ferry** new boat at six.\n\nBring boots.\n'],
    ['append', `${TRIP}\nnew boat\n`],
  ])('in the mode %s writes once, and only when asked', async (mode, expected) => {
    const { doc, text } = await setUp()
    const generation = await doc.generate('x', { selection })
    expect(text()).toBe(TRIP)
    await generation.apply({ mode })
    await generation.apply({ mode })
    expect(text()).toBe(expected)
  })

  test.each([
    ['Aa bb cc.', 'bb ', 'XX', 'Aa XX cc.'],
    ['```js\nold()\n```', 'old()', '```js\nfresh()\n```', '```js\nfresh()\n```'],
    ['- Both\n- Last', 'Both', '- One\n- Two', '- One\n- Two\n- Last'],
    ['Call `a foo b`.', 'foo', '__init__', 'Call `a __init__ b`.'],
  ])('in %j, for %j, fits the answer %j', async (content, find, reply, expected) => {
    const { doc, text } = await setUp(reply, {}, `${content}\n`)
    await (await doc.generate('x', { selection: { find } })).apply()
    expect(text()).toBe(`${expected}\n`)
  })

  test("keeps a person's edit elsewhere, and does not overwrite one in the selection", async () => {
    const { doc, folder, text } = await setUp()
    const first = await doc.generate('x', { selection })
    folder.change('Take the', 'Hello.\n\nDo take the', 'doc.md')
    await first.apply()
    expect(text()).toBe('Hello.\n\nDo take the **new boat** at six.\n\nBring boots.\n')
    const second = await doc.generate('x', { selection: { find: 'boots' } })
    folder.change('boots', 'hats', 'doc.md')
    await expect(second.apply()).rejects.toMatchObject({ code: 'CONFLICT' })
  })

  test('past the limit is refused whole, until the text is shorter', async () => {
    const { doc, text } = await setUp('Four', { limit: 41, mode: 'append' })
    const generation = await doc.generate('x')
    expect(generation.count()).toEqual({ characters: 42, limit: 41, exceedsLimit: true })
    await expect(generation.apply()).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' })
    expect(text()).toBe(TRIP)
    await generation.apply({ text: 'Two' })
    expect(text()).toBe(`${TRIP}\nTwo\n`)
  })
})

describe('a backend', () => {
  async function generate(answer, options = {}) {
    const server = await modelServer('backend', answer)
    const { doc } = await library(TRIP, { ai: { aiEndpoint: `${server.url}/ai`, showReasoning: true } })
    return { generation: await doc.generate('Go', options), ...server.requests[0] }
  }
  const sse = (...chunks) =>
    chunks.map((chunk) => `data: ${typeof chunk === 'string' ? chunk : JSON.stringify(chunk)}\r\n\r\n`)

  test('gets only the fields that are set, and the headers', async () => {
    const tokenProvider = async () => 't'
    const bare = await generate({ body: 'a' }, { systemPrompt: 'Be brief', tokenProvider })
    expect(bare.body).toEqual({ prompt: 'Go', instruction: 'Be brief' })
    expect(bare.headers).toMatchObject({ authorization: 'Bearer t', 'content-type': 'application/json' })
    const full = await generate(
      { body: 'a' },
      {
        stream: true,
        thinking: true,
        effort: 'high',
        model: 'm',
        tokenProvider,
        aiHeaders: { AUTHORIZATION: 'Basic b', 'Content-Type': 'application/x+json' },
        createMessages: () => [{ role: 'system', content: 'Mine' }],
      },
    )
    expect(full.body).toEqual({
      prompt: 'Go',
      instruction: 'Mine',
      stream: true,
      thinking: true,
      reasoning_effort: 'high',
      model: 'm',
    })
    expect(full.headers).toMatchObject({ authorization: 'Basic b', 'content-type': 'application/x+json' })
  })

  test.each(['a', '"a"', { content: 'a' }, { choices: [{ message: { content: 'a' } }] }])(
    'may answer %j, also to a request for a stream',
    async (body) => {
      for (const stream of [false, true])
        expect((await generate({ body }, { stream })).generation).toMatchObject({ status: 'done', text: 'a' })
    },
  )

  test.each([
    [
      'OpenAI',
      [
        { choices: [{ delta: { reasoning_content: 'r' } }] },
        { choices: [{ delta: { content: 'é' } }] },
        { choices: [{ delta: { content: ' 12' } }] },
      ],
      'r',
    ],
    [
      'simple',
      [
        { type: 'reasoning', data: 'r' },
        { type: 'content', data: 'é' },
        { type: 'content', data: ' 12' },
      ],
      'r',
    ],
    ['flat', [{ content: 'é', reasoning_content: 'r' }, { content: ' 12' }], 'r'],
    ['plain', ['é ', '12'], ''],
  ])('may stream %s chunks, cut anywhere', async (_, chunks, reasoning) => {
    const { generation } = await generate({ frames: sse(...chunks, '[DONE]', 'late'), bytes: 1 }, { stream: true })
    expect(generation).toMatchObject({ status: 'done', text: 'é 12', reasoning })
  })

  test.each([
    [{ status: 403, body: { error: 'No' } }, /permissions\. No$/],
    [{ status: 500, body: { message: 'Busy' } }, /not available.* Busy$/],
    [{ status: 400, body: 'Raw' }, /^Raw$/],
    [{ frames: sse('a'), finish: 'cut' }, /broke off/],
    [{ frames: [...sse('a'), 'data: {"content":" wor'] }, /broke off/],
    [{ frames: sse({ choices: [{ delta: { content: 'a' } }] }) }, /broke off/],
    [{ frames: sse({ choices: [{ delta: {}, finish_reason: 'length' }] }, '[DONE]') }, /cut off/],
    [{ frames: sse('a'), finish: 'hang' }, /in time/],
    [{ frames: sse({ error: { message: 'Late' } }) }, /^Late$/],
  ])('that fails with %j says %s', async (answer, message) => {
    const { generation } = await generate(answer, { stream: true, ...(answer.finish === 'hang' && { timeout: 0.3 }) })
    expect(generation.error.message).toMatch(message)
  })

  test('streams lines that no empty line follows, until Stet is closed', async () => {
    const { url, requests } = await modelServer('backend', { frames: ['data: {"content":"Hel"}\n'], finish: 'hang' })
    const { doc, stet } = await library(TRIP, { ai: { aiEndpoint: url, stream: true } })
    expect(await doc.generate('x', { onChunk: () => stet.close() })).toMatchObject({ status: 'stopped', text: 'Hel' })
    await requests[0].closed
  })

  test('gives way to a provider', async () =>
    expect(await generate({ body: 'a' }, { aiProvider: async () => 'b' })).toEqual({
      generation: expect.objectContaining({ text: 'b' }),
    }))
})
