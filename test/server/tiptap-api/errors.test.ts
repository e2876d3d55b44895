/** Every error that Tiptap's reference documents, provoked; and the stream. */
import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import fc from 'fast-check'
import { describe, expect, test, vi } from 'vitest'
import { OperationReader, readFrames } from '../../../src/server/tiptap-api/framing.ts'
import { seeded as runs } from '../../support/arbitraries.ts'
import { doc, node, p, paragraphs } from '../../support/build.ts'
import { behindProxy, seeded, startServer, until } from '../../support/servers.ts'
import { editorContext, jwt, restClient, SERVER_CLAIMS, startService } from '../../support/service.ts'

const cloud = (documentId = 'doc') => ({ editorContext, experimental_documentOptions: { documentId } })
const READ = { toolName: 'tiptapRead', input: { from: 0 } }
const inline = { editorContext, document: paragraphs('a'), ...READ }
const APPEND = { toolName: 'tiptapEdit', input: { operations: [{ type: 'insertAfter', target: 'doc', content: 'x' }] } }

async function setUp(content = paragraphs('one', 'two'), collab = {}, settings = {}, options = {}) {
  const server = await startServer('hocuspocus')
  const [peer, proxy] = [await seeded(server, content), await behindProxy(server)]
  const service = await startService({ collab: { url: proxy.url, ...collab }, ...settings }, options)
  const hashes = async () =>
    (await service.post('execute-tool', { ...cloud(), ...READ })).output.content.map(({ attrs }) => attrs._hash)
  const withSecret = async (secret) =>
    restClient(service.url, await jwt({ ...SERVER_CLAIMS, experimental_document_server_management_api_secret: secret }))
  return {
    ...service,
    peer,
    proxy,
    hashes,
    withSecret,
    texts: () =>
      server
        .ydoc('doc')
        .getXmlFragment('default')
        .toArray()
        .map((block) => block.get(0).toString()),
  }
}

const expectError = (answer, status, code) =>
  expect(answer).toMatchObject({ status, error: { status, code, message: expect.any(String) } })

describe('the error envelope', () => {
  test.each([
    ['execute-tool', '{"toolName', 400, 'invalid_body'],
    ['execute-tool', { ...inline, toolName: 'proofreader' }, 403, 'unsupported_tool_format'],
    ['workflows/proofreader', { format: 'json' }, 403, 'unsupported_tool_format'],
    ['execute-tool', { ...inline, document: undefined }, 400, 'missing_document_source'],
    ['execute-tool', { ...inline, toolName: 'getThreads' }, 400, 'missing_document_options'],
    ['execute-tool', { ...inline, ...cloud() }, 400, 'invalid_request'],
    ['execute-tool', { ...cloud(), ...READ }, 400, 'missing_document_server_credentials'],
    ['execute-tool', { ...inline, toolName: 'tiptapWrite' }, 404, 'unknown_tool'],
    ['/v4/execute-tool', { editorContext, tool: { name: 'proofreader' } }, 404, 'unknown_tool'],
    ['nothing', {}, 404, 'not_found'],
    ['execute-tool', { ...inline, padding: 'x'.repeat(2 ** 23) }, 413, 'payload_too_large'],
    [
      'execute-tool',
      { ...inline, toolName: 'tiptapEdit', input: { operations: Array(1001).fill({}) } },
      413,
      'limit_exceeded',
    ],
  ])('%s: %#', async (path, body, status, code) =>
    expectError(await (await startService()).post(path, body), status, code),
  )

  test.each([
    [{ editorContext: undefined }, ['editorContext']],
    [
      { editorContext: { serializedSchema: { nodes: { doc: { content: 'text{9999}' }, text: {} } } } },
      ['editorContext'],
    ],
    [{ format: 'xml' }, ['format']],
    [{ input: undefined }, ['input']],
    [{ document: doc({ text: 'no type' }) }, ['document', 'content', 0]],
  ])('JSON that fails the schema lists its issues: %#', async (change, path) => {
    const answer = await (await startService()).post('execute-tool', { ...inline, ...change })
    expectError(answer, 422, 'validation_failed')
    expect(answer.error.issues[0].path).toEqual(path)
  })

  test('a wrong App ID, and a token without credentials for the server', async () => {
    const { post, url } = await setUp()
    expectError(await post('execute-tool', inline, { 'x-app-id': 'other' }), 401, 'unauthorized')
    expectError(
      await restClient(url, await jwt()).post('execute-tool', { ...cloud(), ...READ }),
      400,
      'missing_document_server_credentials',
    )
  })

  test('too many requests, and one that is sent again while it runs', async () => {
    const { post, send, proxy } = await setUp(undefined, {}, {}, { rateLimit: 2 })
    proxy.fate = () => 50
    const twice = await Promise.all(
      [0, 1].map(() => post('execute-tool', { ...cloud(), ...APPEND }, { 'idempotency-key': 'k' })),
    )
    expect(twice.map(({ status, error }) => error?.code ?? status).sort()).toEqual([200, 'duplicate_request'])
    const limited = await send('execute-tool', inline)
    expect([limited.status, Number(limited.headers.get('retry-after')) > 0]).toEqual([429, true])
  })

  test('a fault in Stet is a 500 whose cause is only in the log', async () => {
    const { post, workspace, logs } = await setUp()
    vi.spyOn(workspace.live, 'hold').mockRejectedValue(new Error('a private detail'))
    const answer = await post('execute-tool', { ...cloud(), ...READ })
    expectError(answer, 500, 'internal_error')
    expect(answer.error.message).not.toContain('private')
    await until(() => expect(logs.at(-1)).toMatchObject({ level: 'error', stack: expect.stringContaining('private') }))
  })

  test('a document that cannot be loaded or saved', async () => {
    const { withSecret, texts } = await setUp()
    expectError(
      await (await withSecret('bad')).post('execute-tool', { ...cloud(), ...READ }),
      502,
      'document_load_failed',
    )
    expectError(
      await (await withSecret('reader')).post('execute-tool', { ...cloud(), ...APPEND }),
      502,
      'document_save_failed',
    )
    expect(texts()).toEqual(['one', 'two'])
  })
})

const line = (message) => `${JSON.stringify({ version: 1, ...message })}\n`
const start = (more) => line({ type: 'start', toolName: 'tiptapEdit', format: 'shorthand', ...cloud(), ...more })
const delta = (argsTextDelta) => line({ type: 'delta', argsTextDelta })
const END = line({ type: 'end' })
const NDJSON = { 'content-type': 'application/x-ndjson' }
const eventsOf = async (response) =>
  (await (await response).text())
    .trim()
    .split('\n')
    .map((text) => JSON.parse(text))

describe('stream-tool', () => {
  test('applies each operation once its JSON is complete, and keeps their order', async () => {
    const { send, hashes, texts } = await setUp()
    const [target] = await hashes()
    const operation = (content) => JSON.stringify({ type: 'insertAfter', target, content })
    const { readable, writable } = new TransformStream()
    const writer = writable.getWriter()
    const write = (text) => void writer.write(Buffer.from(text))
    write(start() + delta(`{"operations":[${operation('a')},${operation('b').slice(0, -1)}`))
    const response = await send('stream-tool', readable, NDJSON)
    const events = createInterface(Readable.fromWeb(response.body))[Symbol.asyncIterator]()
    const next = async () => JSON.parse((await events.next()).value)
    expect([await next(), texts()]).toMatchObject([{ version: 1, type: 'action', success: true }, ['one', 'a', 'two']])
    write(delta('}]}') + END)
    writer.close()
    expect([await next(), await next(), await next()]).toMatchObject([
      { type: 'action', index: 1 },
      { type: 'completed', document: paragraphs('one', 'a', 'b', 'two') },
      { type: 'done' },
    ])
  })

  test('counts what the whole call removes', async () => {
    const { send, hashes, texts } = await setUp(paragraphs(...[...'abcde'].map((letter) => letter.repeat(1000))))
    const operations = (await hashes()).map((target) => ({ type: 'delete', target }))
    const events = await eventsOf(send('stream-tool', start() + delta(JSON.stringify({ operations })) + END, NDJSON))
    expect(events.slice(0, 5).map(({ error }) => /approval/.test(error))).toEqual([false, false, true, true, true])
    expect(texts()).toHaveLength(3)
  })

  test('takes a plain JSON body, other tools, and version 4', async () => {
    const { send, texts } = await setUp()
    expect(await eventsOf(send('stream-tool', { ...cloud(), ...READ }))).toMatchObject([
      { type: 'completed', hasError: false, docChanged: false, output: { totalNodeCount: 2 } },
      { type: 'done' },
    ])
    const v4 = line({
      type: 'start',
      editorContext,
      tool: { name: 'tiptapEdit' },
      document: { type: 'cloud', id: 'doc' },
      user: 'ai',
      delayMs: 1,
    })
    await eventsOf(send('/v4/stream-tool', v4 + delta(JSON.stringify(APPEND.input)) + END, NDJSON))
    expect(texts()).toEqual(['one', 'two', 'x'])
  })

  test('a conflict ends the call only while nothing is written', async () => {
    const { send, hashes, peer, texts, post } = await setUp(paragraphs('one', 'two', 'three'))
    const [one, two, three] = await hashes()
    peer.fragment.get(0).get(0).insert(3, '!')
    peer.fragment.delete(2, 1)
    const other = { editorContext, experimental_documentOptions: { documentId: 'doc', userId: 'other' }, ...READ }
    await until(async () => expect((await post('execute-tool', other)).output.totalNodeCount).toBe(2))
    const run = (...targets) =>
      eventsOf(
        send(
          'stream-tool',
          start() +
            delta(
              JSON.stringify({ operations: targets.map((target) => ({ type: 'replace', target, content: 'x' })) }),
            ) +
            END,
          NDJSON,
        ),
      )
    expect([await run(one, two), texts()]).toMatchObject([
      [{ type: 'error', code: 'concurrent_edit_conflict', status: 409 }, { type: 'done' }],
      ['one!', 'two'],
    ])
    expect(await run(two, one, three)).toMatchObject([
      { success: true },
      { type: 'action', success: false },
      { type: 'operation_cancelled', reason: 'target_content_deleted' },
      { type: 'completed', hasError: true },
      { type: 'done' },
    ])
    expect(texts()).toEqual(['one!', 'x'])
  })

  const failure = async (client, documentId) =>
    (await eventsOf(client.send('stream-tool', { ...cloud(documentId), ...READ })))[0]
  const event = (code, status) => ({ type: 'error', code, status, message: expect.any(String) })

  test('a schema that lacks what the document has', async () => {
    expect(await failure(await setUp(doc(node('callout', undefined, p('a')))))).toMatchObject(
      event('schema_mismatch', 409),
    )
  })

  test('a refused token, a connection that drops and a sync that never ends', async () => {
    const service = await setUp(undefined, { timeoutSeconds: 0.3 })
    expect(await failure(await service.withSecret('bad'))).toMatchObject(event('websocket_auth_failed', 401))
    service.proxy.fate = () => 'cut'
    expect(await failure(service)).toMatchObject(event('websocket_connection_failed', 502))
    service.proxy.fate = () => 'lose'
    expect(await failure(service)).toMatchObject(event('websocket_sync_timeout', 504))
  })

  test('too many sessions, and a shutdown while one is opening', async () => {
    const service = await setUp(undefined, {}, { maxLive: 1 })
    service.proxy.fate = () => 'lose'
    const waiting = failure(service)
    await until(() => expect(service.proxy.accepted).toBe(1))
    expect(await failure(service, 'another')).toMatchObject(event('session_limit_reached', 503))
    await service.close()
    expect(await waiting).toMatchObject(event('session_creation_cancelled', 503))
  })

  test.each([
    ['not json\n', 400, 'invalid_stream_message'],
    [start() + line({ type: 'delta' }), 400, 'invalid_stream_message'],
    [start() + start(), 400, 'duplicate_start'],
    [delta('{'), 400, 'delta_before_start'],
    [END, 400, 'end_before_start'],
    [start() + delta('{'), 400, 'incomplete_stream'],
    ['x'.repeat(2 ** 22 + 1), 413, 'ndjson_line_too_long'],
  ])('bad framing: %#', async (body, status, code) =>
    expectError(await (await setUp()).post('stream-tool', body, NDJSON), status, code),
  )

  test('input that breaks off keeps the operations that were whole, and says so', async () => {
    const { send, texts } = await setUp()
    const events = await eventsOf(
      send('stream-tool', start() + delta(JSON.stringify(APPEND.input).replace(']}', ',{"type"')) + END, NDJSON),
    )
    expect([events[1], texts()]).toMatchObject([
      { hasError: true, output: { reason: 'validationError' } },
      ['one', 'two', 'x'],
    ])
  })

  test('however the bytes and the text are cut, the same operations come out', async () => {
    const cut = (whole, at) =>
      [0, ...at.map((n) => n % (whole.length + 1)).sort((a, b) => a - b)].map((from, i, all) =>
        whole.slice(from, all[i + 1]),
      )
    const cuts = fc.array(fc.nat(), { maxLength: 12 })
    const property = fc.asyncProperty(
      fc.array(
        fc.record({ content: fc.string({ unit: 'grapheme' }), nodes: fc.array(fc.constant({ operations: [1] })) }),
      ),
      cuts,
      cuts,
      async (operations, inText, inBytes) => {
        const bytes = Buffer.from(
          line({ type: 'start' }) + cut(JSON.stringify({ operations }), inText).map(delta).join('\r\n') + END.trim(),
        )
        const [reader, found] = [new OperationReader(), []]
        for await (const frame of readFrames(cut(bytes, inBytes), 1e6))
          if (typeof frame === 'string') found.push(...reader.push(frame))
        expect(found).toEqual(operations)
      },
    )
    await fc.assert(property, runs(200))
  })
})
