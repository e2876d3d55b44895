import { StetError } from '../document/errors.ts'
import type { DeclaredSchema } from '../document/schema/declared.ts'
import type { CollabStore } from '../stores/collab/collab-store.ts'
import { FileStore } from '../stores/file/file-store.ts'
import { isLive, type OpenRequest, type StoredDocument } from '../stores/store.ts'

export interface Limits {
  readonly maxBytes: number
  readonly maxDepth: number
  readonly maxCommands: number
  readonly maxLive: number
}

export const DEFAULT_LIMITS: Limits = { maxBytes: 128 * 2 ** 20, maxDepth: 100, maxCommands: 1000, maxLive: 256 }
export const DEFAULT_PAGE_SIZE = 24_000
export const MAX_PAGE_SIZE = 4_000_000

export const PROTOCOLS = ['hocuspocus', 'y-websocket'] as const

export interface CollabSettings {
  readonly url: string
  readonly protocol?: (typeof PROTOCOLS)[number] | undefined
  readonly token?: string | undefined
  /** How long to wait for a sync or an acknowledgement. */
  readonly timeoutSeconds?: number | undefined
  /** How long an unused document stays open. */
  readonly idleSeconds?: number | undefined
}

export const COLLAB_DEFAULTS = { protocol: 'hocuspocus', timeoutSeconds: 10, idleSeconds: 600 } as const

export interface WorkspaceOptions extends Partial<Limits> {
  /** The folders and files to serve. */
  readonly roots: readonly string[]
  readonly declared?: DeclaredSchema | undefined
  readonly collab?: CollabSettings | undefined
  readonly readOnly?: boolean
  readonly pageSize?: number
}

/** The documents that one Stet serves, and the rules it serves them by. Callers share it. */
export class Workspace {
  readonly limits: Limits
  readonly pageSize: number
  readonly files: FileStore
  private collab: Promise<CollabStore> | undefined
  private isClosed = false

  constructor(readonly options: WorkspaceOptions) {
    this.limits = {
      maxBytes: options.maxBytes ?? DEFAULT_LIMITS.maxBytes,
      maxDepth: options.maxDepth ?? DEFAULT_LIMITS.maxDepth,
      maxCommands: options.maxCommands ?? DEFAULT_LIMITS.maxCommands,
      maxLive: options.maxLive ?? DEFAULT_LIMITS.maxLive,
    }
    this.pageSize = options.pageSize ?? DEFAULT_PAGE_SIZE
    this.files = new FileStore(options.roots, { ...this.limits, declared: options.declared })
  }

  /** The files that a folder or a glob names, or all of them. Undefined for the name of one document. */
  async expand(pattern: string | undefined): Promise<string[] | undefined> {
    return pattern !== undefined && isLive(pattern) ? undefined : this.files.expand(pattern)
  }

  /** Runs `work` on a document. Calls for one document run in turn. */
  async use<T>(name: string, request: OpenRequest, work: (document: StoredDocument) => Promise<T>): Promise<T> {
    if (!isLive(name)) return this.files.use(name, request, work)
    this.collab ??= this.openCollab()
    return (await this.collab).use(name, request, work)
  }

  /** Lets go of every connection, each as soon as its calls have ended, so that the process can exit. */
  close(): void {
    this.isClosed = true
    this.collab?.then(
      (store) => store.close(),
      () => {},
    )
  }

  private async openCollab(): Promise<CollabStore> {
    const { collab, declared } = this.options
    if (!collab)
      throw new StetError('COMMAND_UNAVAILABLE', 'Live documents need a server: start Stet with --collab URL.', {
        reason: 'host',
      })
    const { CollabStore } = await import('../stores/collab/collab-store.ts')
    const store = new CollabStore({
      ...this.limits,
      declared,
      url: collab.url,
      token: collab.token,
      protocol: collab.protocol ?? COLLAB_DEFAULTS.protocol,
      timeoutMs: 1000 * (collab.timeoutSeconds ?? COLLAB_DEFAULTS.timeoutSeconds),
      idleMs: 1000 * (collab.idleSeconds ?? COLLAB_DEFAULTS.idleSeconds),
      maxOpen: this.limits.maxLive,
    })
    if (this.isClosed) store.close()
    return store
  }
}
