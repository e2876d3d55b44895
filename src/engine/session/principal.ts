/** Someone whom a service has authenticated, and the callers that remember what they have been shown. */
import { LRUCache } from 'lru-cache'
import type { Workspace } from '../workspace.ts'
import { Caller, type Scope } from './caller.ts'

export interface Principal {
  /** Undefined for an application that acts for many, and says for whom in each request. */
  readonly user: string | undefined
  readonly scope: Scope
  /** It may use the page, where people decide. */
  readonly isPerson?: boolean
  /** For a token that reaches live documents through the REST API alone. Throws for a document that it does not cover. */
  readonly levelFor?: ((name: string) => NonNullable<Scope['level']>) | undefined
  /** Why it cannot reach live documents, if that is known. */
  readonly lacksCredentials?: string | undefined
}

/** The same for two tokens that give the same rights to the same user. */
export const identityOf = ({ user, scope }: Principal): string => JSON.stringify([user, scope])

/** For protocols without sessions: the same agent of the same person continues with the same memory. */
export class Callers {
  private readonly known = new LRUCache<string, Caller>({ max: 2000 })

  /** `defaults` sign the changes of whoever gives no names. */
  constructor(
    readonly workspace: Workspace,
    private readonly defaults: { readonly user: string; readonly agent: string },
  ) {}

  fresh(
    principal: Principal,
    given: { user?: string | undefined; agent?: string | undefined } = {},
    more: Scope = {},
  ): Caller {
    const user = principal.user ?? (given.user || this.defaults.user)
    return new Caller(this.workspace, user, given.agent || this.defaults.agent, { ...principal.scope, ...more })
  }

  /** `variant` must differ wherever `more` does. */
  shared(principal: Principal, given: Parameters<Callers['fresh']>[1] = {}, more: Scope = {}, variant = ''): Caller {
    const key = JSON.stringify([identityOf(principal), given.user, given.agent, variant])
    const known = this.known.get(key)
    const caller = known && known.scope.declared === more.declared ? known : this.fresh(principal, given, more)
    this.known.set(key, caller)
    return caller
  }
}
