/** From a bearer token to who sends it and what they may do. */

import type { KeyObject } from 'node:crypto'
import {
  createRemoteJWKSet,
  decodeJwt,
  decodeProtectedHeader,
  errors,
  type JWTPayload,
  type JWTVerifyGetKey,
  jwtVerify,
} from 'jose'
import { LRUCache } from 'lru-cache'
import * as z from 'zod'
import { isObject } from '../../document/node.ts'
import type { Principal } from '../../engine/session/principal.ts'
import { LIVE_PREFIX } from '../../stores/store.ts'
import { HttpError } from '../http-error.ts'
import { isSameSecret } from '../secrets.ts'
import { insufficientPermissions, levelsFrom, Permissions } from '../tiptap-api/permissions.ts'

export interface AccessOptions {
  readonly token?: string | undefined
  readonly jwtSecret?: string | undefined
  readonly jwtPublicKey?: KeyObject | undefined
  readonly jwksUrl?: string | undefined
  readonly issuer?: string | undefined
  readonly audience?: string | undefined
  /** The servers that a token may choose among, by id. Without any, every id means the workspace's own. */
  readonly documentServers?: ReadonlyMap<string, string> | undefined
  /** The workspace's own server, and whether it has a token for that. */
  readonly hasServer: boolean
  readonly hasCollabToken: boolean
}

export const SCOPES = ['stet:read', 'stet:comment', 'stet:write'] as const
const LEVELS = ['read', 'comment', 'write'] as const

const names = z.array(z.string()).optional()
const Claims = z.object({
  sub: z.string().min(1).optional(),
  scope: z.union([z.string(), z.array(z.string())]).optional(),
  // OAuth servers have a claim of this name too, with plain strings.
  permissions: z.preprocess(
    (given) => (Array.isArray(given) && given.some(isObject) ? given : undefined),
    Permissions.optional(),
  ),
  documents: names,
  allowedDocumentNames: names,
  experimental_document_server_id: z.string().nullish(),
  experimental_document_server_management_api_secret: z.string().nullish(),
})

/** The operator's shared secret, the operator's key pair, or an OAuth server. */
type Signer = 'secret' | 'key' | 'oauth'

const unauthorized = (message: string): HttpError => new HttpError(401, 'unauthorized', message)

/** A signature is checked again after this long, so that a withdrawn key takes effect. */
const VERIFIED_MS = 60_000

export class AccessTokens {
  private readonly keys: JWTVerifyGetKey | undefined
  private readonly verified = new LRUCache<string, { principal: Principal; expiresAt: number }>({ max: 5000 })
  /** Whoever has the static token, or needs none. */
  readonly owner: Principal

  constructor(private readonly options: AccessOptions) {
    this.keys = options.jwksUrl === undefined ? undefined : createRemoteJWKSet(new URL(options.jwksUrl))
    const lacksCredentials = options.hasServer ? undefined : 'Stet was started without --collab.'
    this.owner = { user: undefined, scope: { isRemote: true }, isPerson: true, lacksCredentials }
  }

  async verify(token: string): Promise<Principal> {
    const known = this.verified.get(token)
    if (known && known.expiresAt > Date.now()) return known.principal
    if (this.options.token !== undefined && isSameSecret(token, this.options.token)) return this.owner
    const { payload, signer } = await this.payloadOf(token)
    const principal = this.principalOf(token, payload, signer)
    this.verified.set(token, {
      principal,
      expiresAt: Math.min(Date.now() + VERIFIED_MS, 1000 * (payload.exp ?? Infinity)),
    })
    return principal
  }

  private async payloadOf(token: string): Promise<{ payload: JWTPayload; signer: Signer }> {
    const { jwtSecret, jwtPublicKey, issuer, audience } = this.options
    const expected = { ...(issuer && { issuer }), ...(audience && { audience }) }
    const forOwnKeys = this.keys ? {} : expected
    try {
      const hasSecret = decodeProtectedHeader(token).alg === 'HS256'
      if (hasSecret && jwtSecret) {
        const { payload } = await jwtVerify(token, Buffer.from(jwtSecret), { ...forOwnKeys, algorithms: ['HS256'] })
        return { signer: 'secret', payload }
      }
      if (!hasSecret && jwtPublicKey && (!this.keys || decodeJwt(token).iss !== issuer)) {
        const { payload } = await jwtVerify(token, jwtPublicKey, {
          audience: 'AI',
          ...forOwnKeys,
          requiredClaims: ['exp'],
        })
        return { signer: 'key', payload }
      }
      if (!hasSecret && this.keys) {
        const { payload } = await jwtVerify(token, this.keys, { ...expected, requiredClaims: ['exp', 'sub'] })
        return { signer: 'oauth', payload }
      }
    } catch (error) {
      if (error instanceof errors.JWTExpired) throw unauthorized('The token has expired.')
      if (error instanceof errors.JWTClaimValidationFailed)
        throw unauthorized(`The token's claim "${error.claim}" is missing or wrong.`)
      if (error instanceof errors.JWKSTimeout || (error as Error).message === 'fetch failed')
        throw new HttpError(503, 'keys_unavailable', 'The keys to check the token with could not be fetched.')
    }
    throw unauthorized('The token is not valid.')
  }

  private principalOf(given: string, payload: JWTPayload, signer: Signer): Principal {
    const { data: claims, error } = Claims.safeParse(payload)
    if (!claims) throw unauthorized(`The token's claim "${String(error.issues[0]!.path[0])}" has the wrong type.`)
    const scopes = [claims.scope ?? (signer === 'secret' ? 'stet:write' : [])]
      .flat()
      .flatMap((scope) => scope.split(' '))
    const level = LEVELS.findLast((name) => scopes.includes(`stet:${name}`))
    const audiences = [payload.aud ?? []].flat()
    const levelFor = claims.permissions && signer !== 'oauth' ? levelsFrom(claims.permissions, audiences) : undefined
    if (!level && !levelFor && signer === 'key') throw insufficientPermissions('The token has no "permissions".')
    if (!level && !levelFor)
      throw new HttpError(403, 'insufficient_scope', `The token has none of the scopes ${SCOPES.join(', ')}.`)
    const live = claims.allowedDocumentNames?.map((name) => LIVE_PREFIX + name)
    const documents = (claims.documents ?? live) && [...(claims.documents ?? []), ...(live ?? [])]

    const { documentServers, hasServer, hasCollabToken } = this.options
    const id = claims.experimental_document_server_id
    // A token of version 4 carries no secret, and is itself meant for the document server.
    const isForServer = levelFor && !hasCollabToken && audiences.includes('Documents')
    const token = claims.experimental_document_server_management_api_secret || (isForServer ? given : undefined)
    const url = id ? documentServers?.get(id) : undefined
    if (id && documentServers?.size && !url)
      throw new HttpError(400, 'unknown_document_server', 'The token names a document server that is not configured.')
    const lacksCredentials =
      !url && !hasServer
        ? 'Stet was started without --collab, and the token names no document server.'
        : token || (!url && hasCollabToken)
          ? undefined
          : 'The token lacks the claim experimental_document_server_management_api_secret.'
    // The workspace's own token is for its own server, and goes to no other.
    const credentials = url ? { url, token: token ?? '' } : token ? { token } : undefined
    return {
      user: claims.sub,
      scope: { isRemote: true, level, documents: levelFor ? [] : documents, credentials },
      levelFor,
      isPerson: scopes.includes('stet:person'),
      lacksCredentials,
    }
  }
}
