/** MCP over Streamable HTTP: both eras of the protocol on one route. */
import type { IncomingMessage, ServerResponse } from 'node:http'
import { type NodeMcpRequestHandler, toNodeHandler, toWebRequest } from '@modelcontextprotocol/node'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import { isInitializeRequest } from '@modelcontextprotocol/sdk/types.js'
import { createMcpHandler, isLegacyRequest, type McpHttpHandler } from '@modelcontextprotocol/server'
import { LRUCache } from 'lru-cache'
import { type Callers, identityOf, type Principal } from '../../engine/session/principal.ts'
import type { ServerOptions } from './protocol.ts'
import { createServer } from './server.ts'
import { statelessServers } from './stateless.ts'

/** A client whose session has gone is told so, and starts another. */
const SESSIONS = { max: 2000, ttl: 4 * 3600_000 }

interface Session {
  readonly transport: StreamableHTTPServerTransport
  readonly identity: string
}

function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { 'content-type': 'application/json' })
  response.end(JSON.stringify({ jsonrpc: '2.0', id: null, error: { code: -32000, message } }))
}

export class McpEndpoint {
  private readonly sessions = new LRUCache<string, Session>({
    ...SESSIONS,
    updateAgeOnGet: true,
    ttlAutopurge: true,
    disposeAfter: ({ transport }) => void transport.close(),
  })
  private readonly stateless: McpHttpHandler
  private readonly handleStateless: NodeMcpRequestHandler

  /** `ending` tells that the service is shutting down. */
  constructor(
    private readonly callers: Callers,
    private readonly options: ServerOptions,
    stateKey: Uint8Array,
    private readonly ending: AbortSignal,
  ) {
    const serverFor = statelessServers(callers, options, stateKey)
    this.stateless = createMcpHandler(({ authInfo }) => serverFor(authInfo!.extra!.principal as Principal), {
      legacy: 'reject',
    })
    this.handleStateless = toNodeHandler(this.stateless)
  }

  /** `body` is the parsed JSON of a POST. */
  async handle(request: IncomingMessage, response: ServerResponse, body: unknown, principal: Principal): Promise<void> {
    const id = request.headers['mcp-session-id']
    if (typeof id === 'string') {
      const session = this.sessions.get(id)
      // Knowing a session's id is not enough to use it.
      if (session?.identity !== identityOf(principal))
        return refuse(response, 404, 'There is no such session. Initialize a new one.')
      return session.transport.handleRequest(request, response, body)
    }
    if (!(await isLegacyRequest(await toWebRequest(request as never, body), body))) {
      const auth = { token: '', clientId: '', scopes: [], extra: { principal } }
      return this.handleStateless(Object.assign(request, { auth }) as never, response, body)
    }
    if (!isInitializeRequest(body))
      return refuse(response, 400, 'Give the header Mcp-Session-Id, or initialize a session.')
    const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (sessionId) =>
        void this.sessions.set(sessionId, { transport, identity: identityOf(principal) }),
      onsessionclosed: (sessionId) => void this.sessions.delete(sessionId),
    })
    await createServer(
      this.callers.fresh(principal),
      this.options,
      this.ending,
      principal.isPerson ? crypto.randomUUID() : undefined,
    ).connect(transport as Transport)
    return transport.handleRequest(request, response, body)
  }

  async close(): Promise<void> {
    this.sessions.clear()
    await this.stateless.close()
  }
}
