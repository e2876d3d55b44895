import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { SignJWT } from 'jose'
import { onTestFinished } from 'vitest'
import { recognise } from '../../src/document/schema/families.ts'
import { Callers } from '../../src/engine/session/principal.ts'
import { Workspace } from '../../src/engine/workspace.ts'
import { Service } from '../../src/server/http/service.ts'
import { STET } from './client.ts'
import { agentOn } from './stet.ts'

export const SECRET = 'a secret that only tests know, 32+'
export const jwt = (claims = {}, expires = '1h', secret = SECRET) =>
  new SignJWT(claims).setProtectedHeader({ alg: 'HS256' }).setExpirationTime(expires).sign(Buffer.from(secret))
export const SERVER_CLAIMS = {
  experimental_document_server_id: 'main',
  experimental_document_server_management_api_secret: 'good',
}

const optional = (...names) => Object.fromEntries(names.map((name) => [name, { default: null }]))
const { nodes, marks } = recognise([], [])
const tracked = optional('_hash', 'suggestionId', 'suggestionType', 'suggestionUserId')

/** An editor with the Tiptap family, comments and tracked changes. */
export const editorContext = {
  serializedSchema: {
    topNode: 'doc',
    nodes: Object.fromEntries(
      Object.entries(nodes).map(([type, spec]) => [
        type,
        spec.group === 'block' ? { ...spec, attrs: { ...spec.attrs, ...tracked } } : spec,
      ]),
    ),
    marks: {
      ...marks,
      inlineThread: { attrs: optional('data-thread-id'), excludes: '' },
      suggestion: {
        attrs: optional('id', 'type', 'userId', 'createdAt', 'updatedAt', 'userMetadata', 'markChanges'),
        excludes: '',
      },
    },
  },
  items: [{ extensionName: 'heading', name: 'Heading', description: 'A title of a section' }],
}

export function restClient(url, token, headers = {}) {
  const send = (path, body, more = {}) =>
    fetch(`${url}${path.replace(/^(\/v\d)?\/?/, (_, version = '/v3') => `${version}/ai/toolkit/`)}`, {
      method: 'POST',
      duplex: 'half',
      headers: {
        'content-type': 'application/json',
        ...(token && { authorization: `Bearer ${token}` }),
        'x-app-id': 'app',
        ...headers,
        ...more,
      },
      body: typeof body === 'string' || body instanceof ReadableStream ? body : JSON.stringify(body),
    })
  const post = async (...args) => {
    const response = await send(...args)
    return { status: response.status, ...(await response.json()) }
  }
  return { send, post }
}

/** The service in this process. `settings` are the workspace's. */
export async function startService(settings = {}, options = {}) {
  const workspace = new Workspace({ roots: [], ...settings })
  const logs = []
  const service = new Service(new Callers(workspace, { user: 'operator', agent: 'stet' }), {
    ...{
      version: '0',
      namesAgent: true,
      approvalTimeout: 5,
      host: '127.0.0.1',
      port: 0,
      needsToken: true,
      maxBody: 2 ** 23,
      rateLimit: 10_000,
    },
    ...{
      jwtSecret: SECRET,
      appId: 'app',
      hasServer: !!settings.collab,
      hasCollabToken: false,
      log: (entry) => logs.push(entry),
    },
    ...options,
  })
  await service.listen()
  let closing = null
  const close = () => {
    closing ??= service.close()
    return closing
  }
  onTestFinished(close)
  const { url } = service
  return { url, logs, workspace, close, ...restClient(url, await jwt(SERVER_CLAIMS)) }
}

/** `stet serve` as a program. */
export async function spawnService(args, env = {}) {
  const child = spawn(process.execPath, [STET, 'serve', '--port', '0', ...args], { env: { ...process.env, ...env } })
  onTestFinished(() => void child.kill('SIGKILL'))
  const running = { child, stderr: '', stdout: '' }
  child.stderr.on('data', (text) => {
    running.stderr += text
  })
  running.stdout = String((await once(child.stdout, 'data'))[0])
  return Object.assign(running, { url: /http:\S+/.exec(running.stdout)[0] })
}

export const bearer = (token) => ({ requestInit: { headers: token ? { authorization: `Bearer ${token}` } : {} } })

export const agentOver = (client, document) =>
  agentOn(async (name, args) => {
    const { content, isError } = await client.callTool({ name, arguments: args })
    return { text: content[0].text, isError: isError === true }
  }, document)

/** A 1.x client over HTTP. */
export async function connectHttp(url, token, document, client = new Client({ name: 'e2e', version: '1' })) {
  const transport = new StreamableHTTPClientTransport(new URL(`${url}/mcp`), bearer(token))
  await client.connect(transport)
  onTestFinished(() => client.close())
  return { ...agentOver(client, document), client, transport }
}
