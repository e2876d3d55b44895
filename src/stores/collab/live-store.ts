/** Documents named `collab:NAME`. Yjs and the providers are loaded when the first is opened. */

import { StetError } from '../../document/errors.ts'
import type { DeclaredSchema } from '../../document/schema/declared.ts'
import { absolutePath } from '../file/folders.ts'
import type {
  Change,
  Credentials,
  Listed,
  OpenDocuments,
  Opener,
  OpenRequest,
  Snapshot,
  Store,
  UploadTarget,
} from '../store.ts'
import type { LiveDocument } from './live-document.ts'
import type { RoomPool } from './room-pool.ts'

export const PROTOCOLS = ['hocuspocus', 'y-websocket'] as const

export interface CollabSettings {
  /** The server of callers who bring no other. */
  readonly url?: string | undefined
  readonly protocol?: (typeof PROTOCOLS)[number] | undefined
  readonly token?: string | undefined
  /** How long to wait for a sync or an acknowledgement. */
  readonly timeoutSeconds?: number | undefined
  /** How long an unused document stays open. */
  readonly idleSeconds?: number | undefined
  /** How long a y-websocket server gets to load a document that seems empty. By default, a fifth of the timeout. */
  readonly loadGraceMs?: number | undefined
}

export const COLLAB_DEFAULTS = { protocol: 'hocuspocus', timeoutSeconds: 10, idleSeconds: 600 } as const

export interface LiveOptions {
  readonly collab?: CollabSettings | undefined
  /** In place of the one token in `collab`. */
  readonly tokenFor?:
    | ((who: { user: string; document: string }) => string | undefined | Promise<string | undefined>)
    | undefined
  /** The live documents that a user is to see in a list. */
  readonly listLive?: ((user: string) => Promise<readonly Listed[]>) | undefined
  /** Where the uploads of live documents go, and the address at which that folder is served. */
  readonly assetsDir?: string | undefined
  readonly assetsUrl?: string | undefined
}

/** How long a change that removes a block waits for someone to stop typing in it. */
const PATIENCE_MS = 3000

/** The first is the batch's own document. Any others are new pages, which follow it and cannot be stale. */
function opened(documents: readonly LiveDocument[]): OpenDocuments {
  let deadline: number | undefined
  const commit = async (changes: readonly Change[]): Promise<Snapshot[] | undefined> => {
    deadline ??= performance.now() + PATIENCE_MS
    for (const document of documents) document.assertWritable()
    const snapshots: Snapshot[] = []
    for (const change of changes) {
      const snapshot = await (change.document as LiveDocument).commit(change, deadline)
      if (!snapshot && snapshots.length === 0) return undefined
      snapshots.push(snapshot ?? change.before)
    }
    return snapshots
  }
  return { documents, commit }
}

export class LiveStore implements Store {
  readonly whyAlone = 'A live document cannot be part of a change to several, since it has no way to prepare one.'
  private pool: Promise<RoomPool> | undefined
  private isClosed = false
  private readonly attached = new Map<string, Credentials>()

  constructor(
    private readonly options: LiveOptions,
    private readonly limits: { readonly maxBytes: number; readonly maxDepth: number; readonly maxLive: number },
    private readonly declaredFor: (name: string) => DeclaredSchema | undefined,
  ) {}

  /** Serves a Y.Doc that the host holds under this name, until it is destroyed. */
  attach(name: string, ydoc: { once(event: 'destroy', listener: () => void): unknown }): void {
    if (this.attached.get(name)?.ydoc === ydoc) return
    const credentials = { url: `attached:${crypto.randomUUID()}`, token: undefined, ydoc }
    this.attached.set(name, credentials)
    ydoc.once('destroy', () => this.attached.get(name) === credentials && this.attached.delete(name))
  }

  /** The documents that can be named to a user. */
  async list(user: string): Promise<readonly Listed[]> {
    return (
      (await this.options.listLive?.(user)) ?? [...this.attached.keys()].map((document) => ({ document, title: '' }))
    )
  }

  hold<T>(requests: readonly OpenRequest[], opener: Opener, work: (open: OpenDocuments) => Promise<T>): Promise<T> {
    const holdRest = async (held: readonly LiveDocument[]): Promise<T> => {
      const request = requests[held.length]
      if (!request) return work(opened(held))
      const credentials = await this.credentialsFor(request.document, opener)
      const declared = opener.declared ?? this.declaredFor(request.document)
      this.pool ??= this.openPool()
      return (await this.pool).use(request, credentials, { ...opener, declared }, (one) => holdRest([...held, one]))
    }
    return holdRest([])
  }

  nameOf(name: string): string {
    return name
  }

  pathOf(): undefined {
    return undefined
  }

  async expand(): Promise<undefined> {
    return undefined
  }

  async uploadTargetOf(): Promise<UploadTarget | undefined> {
    const { assetsDir, assetsUrl } = this.options
    if (assetsDir === undefined || assetsUrl === undefined) return undefined
    return { folder: absolutePath(assetsDir), url: assetsUrl.replace(/\/*$/, '/') }
  }

  flagsFor(serverUrl = this.options.collab?.url): string[] {
    if (serverUrl === undefined) return []
    const { origin, pathname } = new URL(serverUrl)
    return [
      '--collab',
      origin + pathname,
      '--collab-protocol',
      this.options.collab?.protocol ?? COLLAB_DEFAULTS.protocol,
    ]
  }

  /** Lets go of every connection, each as soon as its calls have ended, so that the process can exit. */
  close(): void {
    this.isClosed = true
    this.pool?.then(
      (pool) => pool.close(),
      () => {},
    )
  }

  /** For a server that shuts down: calls that still wait for their first sync fail at once. */
  async cancelOpening(): Promise<void> {
    ;(await this.pool)?.cancelOpening()
  }

  private async credentialsFor(document: string, { user, credentials }: Opener): Promise<Credentials> {
    const { collab, tokenFor } = this.options
    const given: Partial<Credentials> = tokenFor ? { token: await tokenFor({ user, document }) } : (credentials ?? {})
    const { url = collab?.url, token = collab?.token, ydoc } = this.attached.get(document) ?? given
    if (url !== undefined) return { url, token, ydoc }
    throw new StetError('COMMAND_UNAVAILABLE', 'Live documents need a server: start Stet with --collab URL.', {
      reason: 'host',
    })
  }

  private async openPool(): Promise<RoomPool> {
    const { collab = {} } = this.options
    const { RoomPool } = await import('./room-pool.ts')
    const pool = new RoomPool({
      ...this.limits,
      protocol: collab.protocol ?? COLLAB_DEFAULTS.protocol,
      timeoutMs: 1000 * (collab.timeoutSeconds ?? COLLAB_DEFAULTS.timeoutSeconds),
      idleMs: 1000 * (collab.idleSeconds ?? COLLAB_DEFAULTS.idleSeconds),
      loadGraceMs: collab.loadGraceMs ?? 200 * (collab.timeoutSeconds ?? COLLAB_DEFAULTS.timeoutSeconds),
      maxOpen: this.limits.maxLive,
    })
    if (this.isClosed) pool.close()
    return pool
  }
}
