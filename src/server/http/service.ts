/** `stet serve`: the routes, their log, and a shutdown that finishes writes. */
import { createHmac, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import express, { type Express, type NextFunction, type Request, type Response } from 'express'
import { clip, StetError } from '../../document/errors.ts'
import type { Callers } from '../../engine/session/principal.ts'
import { HttpError } from '../http-error.ts'
import { McpEndpoint } from '../mcp/http.ts'
import type { ServerOptions } from '../mcp/protocol.ts'
import { isSameSecret } from '../secrets.ts'
import { asHttpError } from '../tiptap-api/errors.ts'
import { openApi } from '../tiptap-api/openapi.ts'
import { RestApi } from '../tiptap-api/router.ts'
import { checkSite, identify, isPoll, limitRate, principalOf, requireToken } from './guards.ts'
import { PageEndpoint, type PageOptions } from './page.ts'
import { type AccessOptions, AccessTokens, SCOPES } from './tokens.ts'

export interface ServiceOptions extends ServerOptions, AccessOptions, PageOptions {
  readonly port: number
  readonly appId?: string | undefined
  readonly stateSecret?: string | undefined
  readonly rateLimit: number
  readonly log: (entry: Record<string, unknown>) => void
}

const METADATA_PATH = '/.well-known/oauth-protected-resource'
/** How long a shutdown waits for requests, such as a stream whose client has gone quiet. */
const SHUTDOWN_WAIT_MS = 20_000

function bodyError(error: unknown): unknown {
  const { type, status, message } = error as { type?: string; status?: number; message: string }
  if (type === 'entity.too.large')
    return new HttpError(413, 'payload_too_large', 'The body is larger than --max-body allows.')
  // The parser's own message quotes the body.
  if (type === 'entity.parse.failed') return new HttpError(400, 'invalid_body', 'The body is not valid JSON.')
  return !(error instanceof HttpError) && status && status < 500
    ? new HttpError(status, 'invalid_body', message)
    : error
}

export class Service {
  private readonly ending = new AbortController()
  private readonly mcp: McpEndpoint
  private readonly http: Server
  private readonly tokens: AccessTokens
  readonly page: PageEndpoint
  /** One for each request that may be writing. */
  private readonly running = new Set<Promise<unknown>>()

  constructor(
    private readonly callers: Callers,
    private readonly options: ServiceOptions,
  ) {
    const secret = options.stateSecret ?? options.jwtSecret ?? randomBytes(32)
    this.mcp = new McpEndpoint(
      callers,
      options,
      createHmac('sha256', secret).update('stet request state').digest(),
      this.ending.signal,
    )
    this.tokens = new AccessTokens(options)
    this.page = new PageEndpoint(callers, this.tokens, options)
    this.http = createServer(this.routes())
    // Longer than load balancers keep an idle connection, so that they never use one that is closing.
    this.http.keepAliveTimeout = 75_000
  }

  get url(): string {
    const { address, port, family } = this.http.address() as AddressInfo
    return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`
  }

  async listen(): Promise<void> {
    const { host, port } = this.options
    await once(this.http.listen(port, host), 'listening').catch((error) => {
      throw new StetError('INVALID_ARGUMENT', `Cannot listen on ${host}:${port} (${error.code}).`)
    })
  }

  /** Takes no new requests, and ends when those that have begun are answered. */
  async close(): Promise<void> {
    this.ending.abort()
    const closed = once(this.http.close(), 'close')
    this.page.close()
    await this.callers.workspace.live.cancelOpening()
    await Promise.race([Promise.all(this.running), once(AbortSignal.timeout(SHUTDOWN_WAIT_MS), 'abort')])
    await this.mcp.close()
    this.http.closeAllConnections()
    this.callers.workspace.close()
    await closed
  }

  private routes(): Express {
    const { options, mcp } = this
    const rest = new RestApi(this.callers, options.maxBody)
    const app = express().disable('x-powered-by').disable('etag')
    app.get('/healthz', (_, response) => {
      const { aborted } = this.ending.signal
      response.status(aborted ? 503 : 200).json({ status: aborted ? 'stopping' : 'ok' })
    })
    app.use(this.watch, checkSite(options))
    if (options.jwksUrl !== undefined)
      app.get([METADATA_PATH, `${METADATA_PATH}/mcp`], (_, response) => {
        response.json({
          resource: this.publicUrl('/mcp'),
          authorization_servers: [options.issuer],
          scopes_supported: SCOPES,
          bearer_methods_supported: ['header'],
        })
      })
    app.use(identify(this.tokens, options.needsToken), limitRate(options.rateLimit), this.page.signIn, requireToken)
    app.use(['/v3', '/v4'], this.checkAppId)
    app.use(express.json({ limit: options.maxBody }))
    app.all('/mcp', (request, response) => {
      if (request.method === 'POST' && request.body === undefined)
        throw new HttpError(415, 'invalid_body', 'Send JSON, with Content-Type: application/json.')
      return mcp.handle(request, response, request.body, principalOf(response))
    })
    app.get('/openapi.json', (_, response) => void response.json(openApi(options.version)))
    app.use(rest.router(principalOf), this.page.route)
    app.use((request) => {
      throw new HttpError(404, 'not_found', `There is no route ${request.method} ${request.path}.`)
    })
    return app.use(this.fail)
  }

  private publicUrl(path: string): string {
    return (this.options.publicUrl ?? this.url).replace(/\/$/, '') + path
  }

  /** The log has no header, query or body, since those may hold secrets or people's text. */
  private readonly watch = (request: Request, response: Response, next: NextFunction): void => {
    const [{ method, path }, begun] = [request, performance.now()]
    const done = new Promise((resolve) => response.once('close', resolve)).then(() => {
      this.running.delete(done)
      const { principal, failure } = response.locals
      const { method: rpc, params } = path === '/mcp' ? (request.body ?? {}) : ({} as Record<string, undefined>)
      const named = (value: unknown): string | undefined => (typeof value === 'string' ? clip(value, 100) : undefined)
      const { code, status } = failure ? asHttpError(failure) : { code: undefined, status: 0 }
      if (isPoll(path) && !failure) return
      this.options.log({
        level: status === 500 ? 'error' : 'info',
        method,
        path: named(path),
        rpc: named(rpc),
        tool: named(params?.name),
        status: response.statusCode,
        code,
        user: principal?.user,
        ms: Math.round(performance.now() - begun),
        stack: status === 500 ? failure.stack : undefined,
      })
    })
    if (method === 'POST' && request.get('mcp-method') !== 'subscriptions/listen') this.running.add(done)
    if (this.ending.signal.aborted)
      throw new HttpError(503, 'shutting_down', 'Stet is shutting down. Send the request again.')
    next()
  }

  /** Version 4 has no need of the header, but a wrong one is still refused. */
  private readonly checkAppId = (request: Request, _response: Response, next: NextFunction): void => {
    const [given, { appId }] = [request.get('x-app-id'), this.options]
    const isChecked = appId !== undefined && (given !== undefined || request.baseUrl.toLowerCase() === '/v3')
    if (isChecked && !isSameSecret(given ?? '', appId))
      throw new HttpError(401, 'unauthorized', 'The header X-App-Id is missing or wrong.')
    next()
  }

  private readonly fail = (error: unknown, _request: Request, response: Response, _next: NextFunction): void => {
    response.locals.failure = bodyError(error)
    const { status, code, body } = asHttpError(response.locals.failure)
    if (response.headersSent) return void response.end()
    if (status === 401 || code === 'insufficient_scope') {
      const metadata = this.options.jwksUrl && `, resource_metadata="${this.publicUrl(`${METADATA_PATH}/mcp`)}"`
      response.set('www-authenticate', `Bearer error="${status === 401 ? 'invalid_token' : code}"${metadata ?? ''}`)
    }
    response.status(status).json({ error: body })
  }
}
