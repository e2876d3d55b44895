import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose'
import { expect, onTestFinished, test } from 'vitest'
import { ROUTES } from '../../../src/server/tiptap-api/routes.ts'
import { paragraphs } from '../../support/build.ts'
import { runCli } from '../../support/client.ts'
import { behindProxy, seeded, startServer, until } from '../../support/servers.ts'
import {
  connectHttp,
  editorContext,
  jwt,
  restClient,
  SERVER_CLAIMS,
  spawnService,
  startService,
} from '../../support/service.ts'
import { folderWith } from '../../support/stet.ts'

const replace = { op: 'text.replace', find: 'a', replace: 'b' }
const statusOf = async (url, token, method = 'POST') =>
  (await fetch(url, { method, headers: { 'x-app-id': 'app', ...(token && { authorization: `Bearer ${token}` }) } }))
    .status

test('missing, expired, unsigned, forged and wrongly scoped tokens are refused on every route', async () => {
  const { url } = await startService()
  const routes = [
    ...ROUTES.map(({ path }) => [path]),
    ...['/v3/ai/toolkit/stream-tool', '/v4/ai/toolkit/stream-tool', '/mcp'].map((path) => [path]),
    ['/mcp', 'GET'],
    ['/mcp', 'DELETE'],
    ['/openapi.json', 'GET'],
  ]
  const tokens = [
    undefined,
    await jwt({}, '-1s'),
    new UnsecuredJWT({}).encode(),
    await jwt({}, '1h', 'x'.repeat(32)),
    'static',
    await jwt({ scope: 'email' }),
  ]
  expect(routes).toHaveLength(22)
  for (const [path, method] of routes)
    expect(await Promise.all(tokens.map((token) => statusOf(url + path, token, method))), path).toEqual([
      401, 401, 401, 401, 401, 403,
    ])
  expect(await statusOf(`${url}/healthz`, undefined, 'GET')).toBe(200)
})

test("the host's list of live documents is cut to those that a token covers", async () => {
  const listLive = async () => ['collab:open', 'collab:private'].map((document) => ({ document, title: '' }))
  const { url } = await startService({ listLive })
  const guest = await connectHttp(url, await jwt({ documents: ['collab:open'] }))
  expect((await guest.call('doc_list')).documents.map(({ document }) => document)).toEqual(['collab:open'])
})

test('a token for some documents reaches no others, though they are open for someone else', async () => {
  const folder = folderWith({ 'team/a.md': 'a secret\n', 'private.md': 'a secret\n' })
  const server = await startServer('hocuspocus')
  await seeded(server, paragraphs('a secret'))
  const { url } = await startService({ roots: [folder.root], collab: server })
  const owner = await connectHttp(url, await jwt(SERVER_CLAIMS), 'private.md')
  await Promise.all([owner.read(), owner.read({ document: 'collab:doc' })])
  const token = await jwt({ ...SERVER_CLAIMS, sub: 'guest', documents: ['team/*'], allowedDocumentNames: ['other'] })
  const guest = await connectHttp(url, token, 'team/a.md')

  for (const document of ['private.md', 'team/../private.md', folder.path('private.md'), 'collab:doc'])
    expect((await guest.refusal('doc_read', { document })).code).toBe('FORBIDDEN')
  expect((await guest.refused({ op: 'doc.create', from: 'private.md' }, { document: 'team/copy.md' })).code).toBe(
    'FORBIDDEN',
  )
  expect((await guest.refused({ op: 'doc.rename', to: 'out.md' })).code).toBe('FORBIDDEN')
  const seen = [
    await guest.call('doc_list'),
    await guest.call('doc_search', { query: 'secret' }),
    await guest.client.listResources(),
    await guest.refusal('doc_read', { document: 'team/private.md' }),
  ]
  expect(JSON.stringify(seen).replaceAll('team/private', '')).not.toContain('private')
  await guest.run(replace, { document: '.' })
  expect([folder.text('team/a.md'), folder.text('private.md')]).toEqual(['b secret\n', 'a secret\n'])
  expect((await guest.read({ view: 'history' })).changes[0]).toMatchObject({ user: 'guest', agent: 'e2e' })
  const body = {
    editorContext,
    toolName: 'readDocument',
    input: {},
    experimental_documentOptions: { documentId: 'doc' },
  }
  expect((await restClient(url, token).post('execute-tool', body)).status).toBe(403)

  // The document server judges each secret itself.
  const refused = await connectHttp(
    url,
    await jwt({ experimental_document_server_management_api_secret: 'bad' }),
    'collab:doc',
  )
  expect((await refused.refusal('doc_read', { document: 'collab:doc' })).code).toBe('FORBIDDEN')
  const headers = { authorization: `Bearer ${token}`, 'mcp-session-id': owner.transport.sessionId }
  expect((await fetch(`${url}/mcp`, { method: 'DELETE', headers })).status).toBe(404)
})

test('a token may be limited to reading, or to commenting', async () => {
  const server = await startServer('hocuspocus')
  await seeded(server, paragraphs('a'))
  const { url } = await startService({ collab: server })
  const thread = { op: 'createThread', find: 'a', content: 'Hm' }
  for (const level of ['read', 'comment']) {
    const token = await jwt({ ...SERVER_CLAIMS, scope: `openid stet:${level}` })
    const agent = await connectHttp(url, token, 'collab:doc')
    expect([
      await agent.shown(),
      (await agent.refused(replace)).code,
      (await agent.refused(replace, { mode: 'suggest' })).code,
    ]).toEqual(['a', 'FORBIDDEN', 'FORBIDDEN'])
    expect(
      await agent.comment(thread).then(
        () => 'done',
        ({ error }) => error.code,
      ),
    ).toBe(level === 'read' ? 'FORBIDDEN' : 'done')
    const body = { editorContext, input: 'x', experimental_documentOptions: { documentId: 'doc' } }
    expect((await restClient(url, token).post('execute-workflow/insert-content', body)).status).toBe(403)
  }
})

test("claims choose among the configured servers, and the workspace's token goes to no other", async () => {
  const servers = [await startServer('hocuspocus'), await startServer('hocuspocus')]
  for (const [i, server] of servers.entries()) await seeded(server, paragraphs(`server ${i}`))
  const { url } = await startService(
    { collab: { url: servers[0].url, token: 'bad' } },
    { documentServers: new Map([['second', servers[1].url]]) },
  )
  const agent = await connectHttp(url, await jwt({ experimental_document_server_id: 'second' }), 'collab:doc')
  expect(await agent.shown()).toBe('server 1')
  expect(
    await statusOf(`${url}/openapi.json`, await jwt({ experimental_document_server_id: servers[0].url }), 'GET'),
  ).toBe(400)
})

test('tokens of an OAuth server need its key, its name, this audience and a scope', async () => {
  const [{ publicKey, privateKey }, stranger] = await Promise.all([generateKeyPair('ES256'), generateKeyPair('ES256')])
  const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] })
  const issuerServer = createServer((_, response) => response.end(keys)).listen(0, '127.0.0.1')
  await once(issuerServer, 'listening')
  onTestFinished(() => void issuerServer.close())
  const issuer = `http://127.0.0.1:${issuerServer.address().port}`
  const { url } = await spawnService([
    folderWith().root,
    '--jwks-url',
    `${issuer}/keys`,
    '--issuer',
    issuer,
    '--public-url',
    'https://stet.example',
  ])
  const sign = (claims, key = privateKey) =>
    new SignJWT({ iss: issuer, aud: 'https://stet.example/mcp', sub: 'u', scope: 'stet:read', ...claims })
      .setProtectedHeader({ alg: 'ES256' })
      .setExpirationTime('1h')
      .sign(key)
  const tokens = await Promise.all([
    sign({}),
    sign({ aud: 'other' }),
    sign({ iss: 'other' }),
    sign({}, stranger.privateKey),
    jwt({}),
    sign({ scope: undefined }),
  ])
  expect(await Promise.all(tokens.map((token) => statusOf(`${url}/openapi.json`, token, 'GET')))).toEqual([
    200, 401, 401, 401, 401, 403,
  ])
  const challenge = (await fetch(`${url}/mcp`, { method: 'POST' })).headers.get('www-authenticate')
  const { pathname } = new URL(/resource_metadata="(.+)"/.exec(challenge)[1])
  expect(await (await fetch(url + pathname)).json()).toMatchObject({
    resource: 'https://stet.example/mcp',
    authorization_servers: [issuer],
  })
})

test('another host name or origin is refused, unless it is allowed', async () => {
  const { url } = await startService({}, { needsToken: false, allowOrigin: ['https://app.example'] })
  const get = async (headers, method = 'GET') =>
    (await once(request(`${url}/openapi.json`, { headers, method, agent: false }).end(), 'response'))[0].resume()
  const tries = [
    { host: 'evil.example' },
    { origin: 'https://evil.example' },
    { origin: 'null' },
    { origin: 'http://127.0.0.1:1' },
    { origin: url },
    {},
  ]
  expect(await Promise.all(tries.map(async (headers) => (await get(headers)).statusCode))).toEqual([
    403, 403, 403, 403, 200, 200,
  ])
  expect(await get({ origin: 'https://app.example' }, 'OPTIONS')).toMatchObject({
    statusCode: 204,
    headers: { 'access-control-allow-origin': 'https://app.example' },
  })
})

test('with nothing configured a token is printed, and the log is JSON without it', async () => {
  const folder = folderWith({ 'doc.md': 'a\n', 'x.txt': 'text' })
  const service = await spawnService([folder.root, '--uploads-root', folder.root])
  const token = /Token: (\S+)/.exec(service.stdout)[1]
  await expect(connectHttp(service.url)).rejects.toThrow('unauthorized')
  const agent = await connectHttp(service.url, token, 'doc.md')
  expect(await agent.refused({ op: 'file.uploadFile', path: 'x.txt' })).toMatchObject({
    code: 'COMMAND_UNAVAILABLE',
    reason: 'runtime',
  })
  await fetch(`${service.url}/nothing?token=${token}`)
  await until(() => expect(service.stderr).toContain('/nothing'))
  expect(
    service.stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toContainEqual(expect.objectContaining({ rpc: 'tools/call', tool: 'doc_execute', status: 200 }))
  expect(service.stderr).not.toContain(token)
})

test.each([[['--no-auth', '--host', '0.0.0.0']], [['--jwks-url', 'https://a.example/keys']]])(
  '`stet serve %s` is wrong set-up',
  (args) => {
    expect(runCli(['serve', folderWith().root, ...args]).status).toBe(2)
  },
)

test('a shutdown finishes the write that has begun', async () => {
  const server = await startServer('hocuspocus')
  await seeded(server, paragraphs('a'))
  const proxy = await behindProxy(server)
  const { url, child } = await spawnService(['--no-auth', '--collab', proxy.url])
  const agent = await connectHttp(url, undefined, 'collab:doc')
  await agent.read()
  const exit = once(child, 'exit')
  proxy.fate = (_, chunk) => {
    if (chunk.length > 300 && !child.killed) child.kill('SIGTERM')
    return 200
  }
  expect([(await agent.run(replace)).changed, child.killed, await exit]).toEqual([true, true, [0, null]])
})
