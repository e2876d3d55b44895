import { StetError } from '../document/errors.ts'
import type { DeclaredSchema } from '../document/schema/declared.ts'
import { FileStore } from '../stores/file/file-store.ts'
import type { OpenRequest, StoredDocument } from '../stores/store.ts'

export interface Limits {
  readonly maxBytes: number
  readonly maxDepth: number
  readonly maxCommands: number
}

export const DEFAULT_LIMITS: Limits = { maxBytes: 128 * 2 ** 20, maxDepth: 100, maxCommands: 1000 }
export const DEFAULT_PAGE_SIZE = 24_000
export const MAX_PAGE_SIZE = 4_000_000

export interface WorkspaceOptions extends Partial<Limits> {
  /** The folders and files to serve. */
  readonly roots: readonly string[]
  readonly declared?: DeclaredSchema | undefined
  readonly readOnly?: boolean
  readonly pageSize?: number
}

/** The documents that one Stet serves, and the rules it serves them by. Callers share it. */
export class Workspace {
  readonly limits: Limits
  readonly pageSize: number
  readonly files: FileStore

  constructor(readonly options: WorkspaceOptions) {
    this.limits = {
      maxBytes: options.maxBytes ?? DEFAULT_LIMITS.maxBytes,
      maxDepth: options.maxDepth ?? DEFAULT_LIMITS.maxDepth,
      maxCommands: options.maxCommands ?? DEFAULT_LIMITS.maxCommands,
    }
    this.pageSize = options.pageSize ?? DEFAULT_PAGE_SIZE
    this.files = new FileStore(options.roots, { ...this.limits, declared: options.declared })
  }

  /** The files that a folder or a glob names, or all of them. Undefined for the name of one document. */
  async expand(pattern: string | undefined): Promise<string[] | undefined> {
    return pattern?.startsWith('collab:') ? undefined : this.files.expand(pattern)
  }

  /** Runs `work` on a document. Calls for one document run in turn. */
  use<T>(name: string, request: OpenRequest, work: (document: StoredDocument) => Promise<T>): Promise<T> {
    if (!name.startsWith('collab:')) return this.files.use(name, request, work)
    throw new StetError('COMMAND_UNAVAILABLE', 'No server for live documents is configured.', { reason: 'host' })
  }
}
