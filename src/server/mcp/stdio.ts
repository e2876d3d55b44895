/** MCP over stdio. Each request goes to the SDK of its era, and the newer one is loaded only when it is needed. */
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js'
import type { Caller } from '../../engine/session/caller.ts'
import type { ServerOptions } from './protocol.ts'
import { createServer } from './server.ts'

/** From revision 2026-07-28 on, every request names its revision. */
const isStateless = (request: JSONRPCMessage): boolean =>
  'params' in request && request.params?._meta?.['io.modelcontextprotocol/protocolVersion'] !== undefined

async function serveStateless(caller: Caller, options: ServerOptions, transport: Transport): Promise<Transport> {
  const [{ serveStdio: serve }, { statelessServers }, { Callers }] = await Promise.all([
    import('@modelcontextprotocol/server/stdio'),
    import('./stateless.ts'),
    import('../../engine/session/principal.ts'),
  ])
  const key = crypto.getRandomValues(new Uint8Array(32))
  const serverFor = statelessServers(new Callers(caller.workspace, caller), options, key)
  serve(() => serverFor({ user: undefined, scope: {}, isPerson: true }), {
    transport: transport as never,
    legacy: 'reject',
  })
  return transport
}

/** Serves one client until it closes stdin or sends a signal. Calls that have begun still finish. */
export async function serveStdio(caller: Caller, options: ServerOptions): Promise<void> {
  const [ended, stdio] = [new AbortController(), new StdioServerTransport()]
  const stop = (): void => {
    ended.abort()
    process.stdin.destroy()
    caller.workspace.close()
  }
  // A client that has gone can hear no answer, and that must not cut a write short.
  process.stdout.on('error', stop)
  process.stdin.once('end', stop)
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, stop)

  const share = (): Transport => ({
    start: async () => {},
    close: async () => {},
    send: (message) => stdio.send(message),
  })
  const [withSession, server] = [share(), createServer(caller, options, ended.signal, crypto.randomUUID())]
  await server.connect(withSession)
  let [stateless, isStatelessNow] = [undefined as Promise<Transport> | undefined, false]
  stdio.onmessage = (message) => {
    // Answers and notifications belong to the era of the last request.
    if ('method' in message && 'id' in message) isStatelessNow = isStateless(message)
    if (!isStatelessNow) return withSession.onmessage!(message)
    stateless ??= serveStateless(caller, options, share())
    stateless.then((transport) => transport.onmessage!(message))
  }
  stdio.onclose = stop
  stdio.onerror = (error) => console.error(`stet: ${error.message}`)
  server.onerror = stdio.onerror
  await stdio.start()
}
