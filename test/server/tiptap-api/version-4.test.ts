import { generateKeyPairSync } from 'node:crypto'
import { SignJWT } from 'jose'
import { expect, test } from 'vitest'
import * as Y from 'yjs'
import { doc, marked, p, paragraphs } from '../../support/build.ts'
import { seeded, startServer, until } from '../../support/servers.ts'
import { connectHttp, editorContext, restClient, spawnService, startService } from '../../support/service.ts'
import { liveAgent } from '../../support/stet.ts'

const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
const TOOLKIT = { action: 'AI:Toolkit', resource: '*' }
const signed = (permissions, aud = ['AI', 'Documents'], key = privateKey) =>
  new SignJWT({ iss: 'env', aud, permissions }).setProtectedHeader({ alg: 'ES256' }).setExpirationTime('1h').sign(key)
const cloud = { editorContext, document: { type: 'cloud', id: 'doc' } }
const inline = { editorContext, document: { type: 'inline', content: paragraphs('One', 'Two') } }
const READ = { tool: { name: 'tiptapRead', input: { from: 0 } } }
const editing = (...operations) => ({ tool: { name: 'tiptapEdit', input: { operations } } })
const APPEND = editing({ type: 'insertAfter', target: 'doc', content: 'More' })

async function setUp(content = paragraphs('We sail at six.')) {
  const server = await startServer('hocuspocus')
  const peer = await seeded(server, content)
  return { server, peer, ...(await startService({ collab: server })) }
}

test('its tokens reach only what their permissions name', async () => {
  const server = await startServer('hocuspocus')
  await seeded(server, paragraphs('We sail.'))
  const { url, stdout } = await spawnService(['--collab', server.url], {
    STET_JWT_PUBLIC_KEY: publicKey.export({ type: 'spki', format: 'pem' }),
    STET_COLLAB_TOKEN: 'good',
  })
  const outcomes = async (token) => {
    const { post } = restClient(url, await token, { origin: 'http://localhost:3000' })
    const codes = []
    for (const body of [
      { ...inline, ...APPEND },
      { ...cloud, ...READ },
      { ...cloud, ...APPEND },
    ])
      codes.push((await post('/v4/execute-tool', body)).status)
    return codes.join(' ')
  }
  const on = (action, resource, constraints) =>
    signed([TOOLKIT, { action: `Documents:${action}`, resource, constraints }])
  expect(stdout).not.toContain('Token')
  for (const [token, expected] of [
    [on('Write', 'doc'), '200 200 200'],
    [on('write', '*', [{ prefix: 'x' }, { prefix: 'd', suffix: 'c' }]), '200 200 200'],
    [on('Read', '*'), '200 200 403'],
    [on('Comment', '*', { in: ['doc'] }), '200 200 403'],
    [on('Write', 'do*'), '200 403 403'],
    [on('Write', '*', { prefix: 'd', suffix: 'x' }), '200 403 403'],
    [on('Write', '*', { regex: 'x' }), '401 401 401'],
    [signed([TOOLKIT, { action: 'Documents:Write', resource: '*' }], ['AI']), '200 403 403'],
    [signed([{ action: 'Documents:Write', resource: '*' }]), '403 403 403'],
    [signed(undefined), '403 403 403'],
    [signed([TOOLKIT], ['Convert']), '401 401 401'],
    [signed([TOOLKIT], ['AI'], generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey), '401 401 401'],
  ])
    expect(await outcomes(token)).toBe(expected)
  const agent = await connectHttp(url, await signed([TOOLKIT]), 'collab:doc')
  expect((await agent.refused({ op: 'block.insert', content: 'x' })).code).toBe('FORBIDDEN')
  const preflight = await fetch(`${url}/v4/ai/toolkit/execute-tool`, {
    method: 'OPTIONS',
    headers: { origin: 'http://elsewhere.test' },
  })
  expect([preflight.status, (await preflight.json()).error.message]).toEqual([
    403,
    expect.stringContaining('--allow-origin'),
  ])
})

test('null leaves a setting out, and chunkSize is the tool’s', async () => {
  const { post } = await startService()
  const nulls = { format: null, user: null, field: null, reviewOptions: { mode: null }, chunkSize: null }
  const read = (config) => post('/v4/execute-tool', { ...inline, ...nulls, tool: { ...READ.tool, config } })
  expect((await read({ chunkSize: null, threadData: null, user: null })).tool.output.nodeRange).toEqual([0, 2])
  expect((await read({ chunkSize: 1 })).tool.output.nodeRange).toEqual([0, 1])
})

test.each(['json', 'shorthand'])('every input schema is strict in the format %s', async (format) => {
  const { post } = await startService()
  const wanted = {
    tiptapRead: true,
    editThreads: true,
    tiptapEdit: { meta: 'Why' },
    proofread: format === 'shorthand' || null,
  }
  const { tools } = await post('/v4/fetch-tools', { editorContext, format, tools: wanted })
  const faults = (schema) =>
    typeof schema !== 'object' || !schema
      ? []
      : [
          ...(schema.type === 'object' &&
          (schema.additionalProperties !== false || `${schema.required}` !== `${Object.keys(schema.properties)}`)
            ? [schema]
            : []),
          ...Object.values(schema).flatMap(faults),
        ]
  expect([faults(tools), tools[1].inputSchema.properties.operations.items.properties.meta.description]).toEqual([
    [],
    'Why',
  ])
})

test('nodes may come as JSON in a string', async () => {
  const { post } = await startService()
  const replace = (content) =>
    post('/v4/execute-tool', { ...inline, ...editing({ type: 'replace', target: 'doc', content }) })
  expect((await replace(JSON.stringify([p(marked('New', 'bold'))]))).document).toMatchObject(
    doc(p(marked('New', 'bold'))),
  )
  expect((await replace('[{"type": "paragraph"')).tool.output.operationResults[0].error).toContain('not valid JSON')
})

test('the meta of a tracked operation becomes a thread on its suggestion', async () => {
  const { post } = await setUp()
  const operation = { type: 'replace', target: 'doc', content: 'We sail at ten.', meta: 'Winter times' }
  const { document } = await post('/v4/execute-tool', {
    ...cloud,
    ...editing(operation),
    reviewOptions: { mode: 'trackedChanges' },
  })
  const { threads } = (await post('/v4/execute-tool', { ...cloud, tool: { name: 'getThreads', input: {} } })).tool
    .output
  const { marks } = document.content[0].content.find(({ text }) => text === 'ten')
  const attrsOf = (type) => marks.find((mark) => mark.type === type).attrs
  expect(threads).toMatchObject([
    {
      id: attrsOf('inlineThread')['data-thread-id'],
      data: { suggestionId: attrsOf('suggestion').id },
      comments: [{ content: 'Winter times' }],
    },
  ])
})

test('a stream types by character, as one change', async () => {
  const { send, server, peer } = await setUp()
  const [fragment, seen] = [server.ydoc('doc').getXmlFragment('default'), []]
  fragment.observeDeep(() => seen.push(String(fragment).replace(/<.*?>/g, '')))
  const operation = { type: 'replace', target: 'doc', content: 'We sail at **ten**.\n\nA 🌊!' }
  const events = await (await send('/v4/stream-tool', { ...cloud, ...editing(operation), delayMs: 20 })).text()
  expect([events.includes('"hasError":false'), seen.length, seen.at(-1)]).toEqual([true, 6, 'We sail at ten.A 🌊!'])
  expect(String(fragment)).toContain('<bold>ten</bold>')
  await until(() => expect([...peer.awareness.getStates().values()].some(({ user }) => user?.aiInstanceId)).toBe(true))
  const agent = liveAgent(server)
  await agent.run({ op: 'history.undo', changeId: (await agent.read({ view: 'history' })).changes[0].changeId })
  expect(await agent.shown()).toBe('We sail at six.')
})

const LATER = 'We sail at half past five, or when the tide allows, or six.'

async function whileTyped(act) {
  const { send, peer } = await setUp()
  const text = peer.ydoc.getXmlFragment('default').get(0).get(0)
  const operation = { type: 'replace', target: 'doc', content: LATER }
  const response = send('/v4/stream-tool', { ...cloud, ...editing(operation), delayMs: 200 })
  await until(() => expect(String(text)).toContain('at h'))
  act(text, peer)
  const events = (await (await response).text()).trim().split('\n')
  return { text, events: events.map((line) => JSON.parse(line)) }
}

test("a stream types the rest at once when a person's caret comes into the block", async () => {
  let changes = 0
  const { text } = await whileTyped((text, { awareness }) => {
    const head = Y.createRelativePositionFromTypeIndex(text, 3)
    awareness.setLocalStateField('cursor', { anchor: head, head })
    text.observe(() => changes++)
  })
  await until(() => expect(String(text)).toBe(LATER))
  expect(changes).toBeLessThan(10)
})

test('a stream says so when its text is taken away while it types', async () => {
  const { events } = await whileTyped((text) => text.parent.parent.delete(0))
  expect(events).toMatchObject([{ type: 'operation_cancelled' }, { hasError: true, docChanged: true }, {}])
})
