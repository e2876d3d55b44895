import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import type { Caller } from '../../engine/session/caller.ts'
import type { ServerOptions } from './protocol.ts'
import { createServer } from './server.ts'

/** Serves one client until it closes stdin or sends a signal. Calls that have begun still finish. */
export async function serveStdio(caller: Caller, options: ServerOptions): Promise<void> {
  const ended = new AbortController()
  const server = createServer(caller, options, ended.signal, crypto.randomUUID())
  server.onerror = (error) => console.error(`stet: ${error.message}`)
  const stop = (): void => {
    ended.abort()
    process.stdin.destroy()
    caller.workspace.close()
  }
  // A client that has gone can hear no answer, and that must not cut a write short.
  process.stdout.on('error', stop)
  process.stdin.once('end', stop)
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, stop)
  server.onclose = stop
  await server.connect(new StdioServerTransport())
}
