/** What every request passes before it reaches a route. */
import type { IncomingMessage } from 'node:http'
import { parse as parseCookie } from 'cookie'
import type { NextFunction, Request, RequestHandler, Response } from 'express'
import { rateLimit } from 'express-rate-limit'
import { identityOf, type Principal } from '../../engine/session/principal.ts'
import { HttpError } from '../http-error.ts'
import type { AccessTokens } from './tokens.ts'

export const isLoopback = (host: string): boolean => /^(?:localhost|127(?:\.\d+){3}|\[?::1\]?)$/i.test(host)

export const principalOf = (response: Response): Principal => response.locals.principal

export interface SiteOptions {
  readonly host: string
  readonly publicUrl?: string | undefined
  readonly allowOrigin?: readonly string[] | undefined
}

/**
 * A web page elsewhere must not reach a server on the user's machine, by its own origin or by pointing its name here.
 * On other addresses the name is a proxy's business, unless a public URL says what it is. Throws for those, and
 * gives true for another origin that is allowed.
 */
function needsCorsHeaders(
  { headers, url = '' }: IncomingMessage,
  { host, publicUrl, allowOrigin = [] }: SiteOptions,
): boolean {
  const site = publicUrl === undefined ? undefined : new URL(publicUrl)
  const { origin, host: named = '' } = headers
  const name = named.replace(/:\d+$/, '').toLowerCase()
  const isKnownHost = isLoopback(name) || name === site?.hostname || (!site && !isLoopback(host))
  if (!isKnownHost) throw new HttpError(403, 'forbidden_host', 'This host name is not served. See --public-url.')
  if (origin === undefined || origin === site?.origin || (isLoopback(name) && origin === `http://${named}`))
    return false
  if (allowOrigin.includes(origin)) return true
  // Tiptap's examples send an origin from a server. A web page cannot add a token unless it is allowed to beforehand.
  if (url.startsWith('/v4/') && /^Bearer /i.test(headers.authorization ?? '')) return false
  throw new HttpError(403, 'forbidden_origin', 'This origin may not call. Start Stet with --allow-origin ORIGIN.')
}

export function checkSite(options: SiteOptions): RequestHandler {
  return (request, response, next) => {
    if (!needsCorsHeaders(request, options)) return next()
    const { origin } = request.headers
    response.set({
      vary: 'Origin',
      'access-control-allow-origin': origin,
      'access-control-allow-methods': 'GET, POST, DELETE',
      'access-control-allow-headers': request.get('access-control-request-headers') ?? 'authorization',
      'access-control-expose-headers': 'mcp-session-id, www-authenticate, retry-after',
    })
    if (request.method === 'OPTIONS') response.status(204).end()
    else next()
  }
}

export const isForPage = ({ url = '' }: IncomingMessage): boolean => /^\/(?:$|\?|page\/)/.test(url)

/** An open page asks for these several times a second. */
export const isPoll = (path: string): boolean => /^\/page\/(?:actions\/(?:review|sync)|documents)$/.test(path)

/** Browsers send a host's cookies to all its ports. */
export const cookieName = ({ socket }: IncomingMessage): string => `stet-${socket.localPort}`

/** A browser shows its token once in the address of the page, and then in a cookie that serves the page alone. */
function tokenIn(request: IncomingMessage): string | undefined {
  const bearer = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1]
  if (bearer || !isForPage(request)) return bearer
  const shown = request.url!.startsWith('/?') && new URLSearchParams(request.url!.slice(2)).get('token')
  return shown || parseCookie(request.headers.cookie ?? '')[cookieName(request)]
}

/** Notes the principal, or why there is none. `requireToken` acts on that, once the attempt has been counted. */
export function identify(tokens: AccessTokens, needsToken: boolean): RequestHandler {
  return async (request, response, next) => {
    const token = tokenIn(request)
    try {
      if (needsToken && !token) throw new HttpError(401, 'unauthorized', 'Give the header Authorization: Bearer TOKEN.')
      response.locals.principal = needsToken ? await tokens.verify(token!) : tokens.owner
    } catch (error) {
      response.locals.refusal = error
    }
    next()
  }
}

export function requireToken(_request: Request, response: Response, next: NextFunction): void {
  next(response.locals.refusal)
}

const REFUSALS_PER_MINUTE = 600

/** Counts by who calls, so that callers behind one proxy do not share a count, and refused tokens by address. */
export function limitRate(perMinute: number): RequestHandler {
  return rateLimit({
    windowMs: 60_000,
    limit: (_, response) => (response.locals.refusal ? Math.min(perMinute, REFUSALS_PER_MINUTE) : perMinute),
    keyGenerator: (request, response) =>
      response.locals.refusal ? `${request.socket.remoteAddress}` : identityOf(principalOf(response)),
    legacyHeaders: false,
    validate: false,
    handler(request, response, next) {
      const { resetTime } = (request as Request & { rateLimit: { resetTime: Date } }).rateLimit
      response.set('retry-after', String(Math.max(1, Math.ceil((resetTime.getTime() - Date.now()) / 1000))))
      next(new HttpError(429, 'rate_limited', 'Too many requests. Try again later.'))
    },
  })
}
