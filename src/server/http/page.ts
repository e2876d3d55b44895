/** Checks who may use the page. The editor backend is loaded at the first request. */
import type { RequestHandler } from 'express'
import type { Caller } from '../../engine/session/caller.ts'
import type { Callers, Principal } from '../../engine/session/principal.ts'
import type { Provider } from '../../library/api.d.ts'
import { hostFor } from '../../library/stet.ts'
import type { DocumentRef } from '../../stores/store.ts'
import type { EditingSessions } from '../editor-backend/sessions.ts'
import { HttpError } from '../http-error.ts'
import { cookieName, isForPage, principalOf, type SiteOptions } from './guards.ts'
import type { AccessTokens } from './tokens.ts'

export interface PageOptions extends SiteOptions {
  readonly needsToken: boolean
  readonly maxBody: number
  /** The model behind Ask AI. */
  readonly provider?: Provider | undefined
}

export class PageEndpoint {
  private loaded: Promise<{ sessions: EditingSessions; router: RequestHandler }> | undefined
  private readonly closing = new AbortController()

  constructor(
    private readonly callers: Callers,
    private readonly tokens: AccessTokens,
    private readonly options: PageOptions,
  ) {}

  /** People approve changes in the page, so an agent's token is refused. */
  private personFor(principal: Principal): Caller {
    if (!principal.isPerson)
      throw new HttpError(403, 'insufficient_scope', 'The page needs a token with the scope stet:person.')
    return this.callers.fresh(principal).asPerson()
  }

  private load(): NonNullable<typeof this.loaded> {
    this.loaded ??= Promise.all([import('../editor-backend/sessions.ts'), import('../editor-backend/routes.ts')]).then(
      ([{ EditingSessions }, { pageRoutes }]) => {
        const { provider } = this.options
        const settings = {
          approvalTimeout: 86_400,
          assistant: provider && { model: provider.model },
          ai: { aiProvider: provider?.aiProvider, stream: true },
        }
        const sessions = new EditingSessions()
        const host = { ...hostFor(this.callers.workspace, settings), closed: this.closing.signal }
        this.closing.signal.addEventListener('abort', () => {
          for (const turn of host.turns) turn.stop()
        })
        return { sessions, router: pageRoutes(sessions, host, (response) => this.personFor(principalOf(response))) }
      },
    )
    return this.loaded
  }

  /** Makes a document ready for the page that is about to ask for it. */
  async prepare(ref: DocumentRef): Promise<void> {
    await (await this.load()).sessions.open(this.personFor(this.tokens.owner), ref)
  }

  /** Trades the token in the address for a cookie, and tells a browser without one what to do. */
  readonly signIn: RequestHandler = (request, response, next) => {
    if (request.path !== '/' || request.method !== 'GET') return next()
    const query = new URLSearchParams(request.url.slice(2))
    if (response.locals.refusal)
      return void response
        .status(401)
        .type('text')
        .send('Open the link that Stet printed when it started. It ends in ?token=…\n')
    if (!query.has('token')) return next()
    response.cookie(cookieName(request), query.get('token'), {
      httpOnly: true,
      sameSite: 'lax',
      secure: this.options.publicUrl?.startsWith('https'),
    })
    query.delete('token')
    response.redirect(303, query.size > 0 ? `/?${query}` : '/')
  }

  readonly route: RequestHandler = async (request, response, next) => {
    if (!isForPage(request)) return next()
    this.personFor(principalOf(response))
    ;(await this.load()).router(request, response, next)
  }

  close(): void {
    this.closing.abort()
  }
}
