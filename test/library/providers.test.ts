/** The ready providers, against servers that speak their wire formats. */
import { describe, expect, test } from 'vitest'
import { anthropic, openAICompatible } from '../../src/library/index.ts'
import { library } from '../support/library.ts'
import { edit, modelServer, swap } from '../support/models.ts'
import { until } from '../support/servers.ts'

const TRIP = '# Trip\n\nThe ferry leaves at six.\n'
const LATER = edit(swap('six', 'tën 🌊'))

describe.each([
  ['openai', openAICompatible],
  ['anthropic', anthropic],
])('%s', (wire, provider) => {
  async function setUp(script, options = {}) {
    const server = await modelServer(wire, ...script)
    const { model, aiProvider } = provider({
      baseUrl: server.baseUrl,
      model: 'm1',
      apiKey: 'key',
      maxRetries: 0,
      ...options,
    })
    return { ...server, ...(await library(TRIP, { assistant: { model }, ai: { aiProvider, stream: true } })) }
  }

  test('a run edits and answers, though chunks end inside characters and lines', async () => {
    const { doc, text, requests } = await setUp([
      { thinking: 'Später…', calls: [LATER], bytes: 3 },
      { text: 'Geändert 🌊', bytes: 1 },
    ])
    const events = []
    const result = await doc.agent.ask('Later', { thinking: 'high', onEvent: (event) => events.push(event) }).result
    expect(result).toEqual({ status: 'done', reply: 'Geändert 🌊', changed: [expect.stringMatching(/^[a-z]{7}$/)] })
    expect(text()).toBe(TRIP.replace('six', 'tën 🌊'))
    expect([...new Set(events.map(({ type }) => type))]).toEqual(['thinking', 'preview', 'call', 'result', 'text'])
    expect(events.filter(({ type }) => type === 'call')).toHaveLength(1)
    const { path, headers, body } = requests[1]
    const [use, outcome] = body.messages.slice(-2)
    if (wire === 'openai') {
      expect([path, headers.authorization, body.reasoning_effort, body.enable_thinking]).toEqual([
        '/v1/chat/completions',
        'Bearer key',
        'high',
        undefined,
      ])
      expect(outcome).toMatchObject({
        role: 'tool',
        tool_call_id: use.tool_calls[0].id,
        content: expect.stringContaining('"changed":true'),
      })
    } else {
      expect([path, headers.authorization, body.output_config]).toEqual([
        '/v1/messages',
        'Bearer key',
        { effort: 'high' },
      ])
      expect(use.content[0]).toEqual({ type: 'thinking', thinking: 'Später…', signature: 'signed' })
      expect(outcome.content).toMatchObject([{ type: 'tool_result', tool_use_id: use.content[1].id, is_error: false }])
    }
  })

  test.each([
    [401, 'API key'],
    [404, 'no such endpoint'],
    [429, 'too many requests'],
    [503, 'not available'],
    [504, 'in time'],
  ])('status %i is explained, and followed by the words of the service', async (status, explanation) => {
    const refusal = { status, body: { type: 'error', error: { type: 'api_error', message: 'Its own words' } } }
    const { doc } = await setUp([refusal, refusal])
    for (const result of [await doc.generate('x'), await doc.agent.ask('x').result]) {
      expect(result).toMatchObject({ status: 'failed', error: { status } })
      expect(result.error.message).toMatch(new RegExp(`${explanation}.* Its own words$`))
    }
  })

  test('a server that is down or silent', async () => {
    const { doc, stop, requests } = await setUp([{ text: 'Wait', drop: 3, finish: 'hang' }], { timeout: 2 })
    const run = doc.agent.ask('x')
    expect((await run.result).error.message).toContain('in time')
    await requests[0].closed
    stop()
    expect((await run.followUp('x')).error.message).toContain('cannot be reached')
  })

  test.each(['cut', 'end'])(
    'a stream that breaks off in a call (%s) applies none of it, and the run can go on',
    async (finish) => {
      const { doc, text, requests } = await setUp([
        { calls: [edit(swap('ferry', 'boat')), edit(swap('Trip', 'Tour'), swap('six', 'ten'))], drop: 5, finish },
      ])
      const run = doc.agent.ask('x')
      expect(await run.result).toMatchObject({
        status: 'failed',
        error: { message: expect.stringContaining('broke off') },
      })
      expect(text()).toBe(TRIP.replace('ferry', 'boat'))
      expect((await run.followUp('Go on')).status).toBe('done')
      expect(JSON.stringify(requests[1].body.messages)).toMatch(/boat/)
      expect(JSON.stringify(requests[1].body.messages)).not.toMatch(/Tour/)
    },
  )

  test('a truncated call is not run, and a refusal is no text to insert', async () => {
    const truncated = { calls: [['doc_execute', JSON.stringify(LATER[1]).slice(0, -2)]], end: 'length' }
    const refusal = { text: 'I cannot.', end: 'refusal' }
    const { doc, text } = await setUp([truncated, refusal, refusal, { text: 'Half a', end: 'length' }])
    const run = doc.agent.ask('x')
    expect([await run.result, await run.followUp('y')]).toMatchObject([
      { status: 'truncated', changed: [] },
      { status: 'refused', reply: 'I cannot.' },
    ])
    expect([await doc.generate('x'), await doc.generate('x')]).toMatchObject([
      { status: 'failed' },
      { status: 'failed', text: 'Half a' },
    ])
    expect(text()).toBe(TRIP)
  })

  test('a stop closes the request, and a call that was only previewed changes nothing', async () => {
    const { doc, text, requests } = await setUp([
      { calls: [LATER], drop: 4, finish: 'hang' },
      { text: 'One two three four five six seven', drop: 4, finish: 'hang' },
    ])
    const events = []
    const run = doc.agent.ask('x', { onEvent: (event) => events.push(event) })
    await until(() => expect(events.at(-1)).toMatchObject({ type: 'preview', commands: [{ find: 'six' }] }))
    run.stop()
    expect([(await run.result).status, text()]).toEqual(['stopped', TRIP])
    await requests[0].closed
    const stopping = new AbortController()
    expect(await doc.generate('x', { signal: stopping.signal, onChunk: () => stopping.abort() })).toMatchObject({
      status: 'stopped',
      text: 'One two t',
    })
    await requests[1].closed
  })

  test('generate shows reasoning and never inserts it', async () => {
    const { doc, text } = await setUp([{ thinking: 'Hmm', text: 'Bring **boots**.', bytes: 2 }])
    const generation = await doc.generate('x', { thinking: true, showReasoning: true })
    await generation.apply()
    expect([generation.reasoning, text()]).toEqual(['Hmm', `${TRIP}\nBring **boots**.\n`])
  })
})
