import { lstatSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import type { UploadKind } from '../commands/upload.ts'
import { StetError } from '../document/errors.ts'
import type { DeclaredSchema } from '../document/schema/declared.ts'
import { type Dialect, Harper } from '../review/checker/harper.ts'
import { type Source, Upload, type Uploader } from '../stores/assets.ts'
import type { CollabStore, Credentials } from '../stores/collab/collab-store.ts'
import { FileStore } from '../stores/file/file-store.ts'
import { expandHome, Folders } from '../stores/file/folders.ts'
import { type DocumentRef, isLive, type Listed, type OpenRequest, type StoredDocument } from '../stores/store.ts'
import type { Hooks } from './hooks/host.d.ts'

export interface Limits {
  readonly maxBytes: number
  readonly maxDepth: number
  readonly maxCommands: number
  readonly maxLive: number
  readonly maxUpload: number
}

export const DEFAULT_LIMITS: Limits = {
  maxBytes: 128 * 2 ** 20,
  maxDepth: 100,
  maxCommands: 1000,
  maxLive: 256,
  maxUpload: 25 * 2 ** 20,
}
export const DEFAULT_PAGE_SIZE = 24_000
export const MAX_PAGE_SIZE = 4_000_000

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

export const APPROVE_MODES = ['destructive', 'all', 'none'] as const

const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word)
    ? word
    : process.platform === 'win32'
      ? `"${word.replaceAll('"', '""')}"`
      : `'${word.replaceAll("'", `'\\''`)}'`

export interface WorkspaceOptions extends Partial<Limits> {
  /** The folders and files to serve. */
  readonly roots: readonly string[]
  readonly declared?: DeclaredSchema | undefined
  /** In place of `declared`, where the schema depends on the document. */
  readonly declaredFor?: ((document: string) => DeclaredSchema | undefined) | undefined
  readonly collab?: CollabSettings | undefined
  /** In place of the one token in `collab`. */
  readonly tokenFor?:
    | ((who: { user: string; document: string }) => string | undefined | Promise<string | undefined>)
    | undefined
  /** The live documents that a user is to see in a list. */
  readonly listLive?: ((user: string) => Promise<readonly Listed[]>) | undefined
  readonly uploader?: Uploader | undefined
  readonly hooks?: Hooks | undefined
  readonly readOnly?: boolean
  /** Every edit by an agent becomes a suggestion. */
  readonly review?: boolean
  readonly approve?: (typeof APPROVE_MODES)[number]
  /** False takes the thread tools away. */
  readonly comments?: boolean
  readonly uploadsRoot?: string | undefined
  /** Where the uploads of live documents go, and the address at which that folder is served. */
  readonly assetsDir?: string | undefined
  readonly assetsUrl?: string | undefined
  /** Words that the checker is to take as correct. */
  readonly knownWords?: readonly string[] | undefined
  readonly dialect?: Dialect
  readonly pageSize?: number
}

/** The documents that one Stet serves, and the rules it serves them by. Callers share it. */
export class Workspace {
  readonly limits: Limits
  readonly pageSize: number
  readonly files: FileStore
  readonly harper: Harper
  readonly words: ReadonlySet<string>
  private readonly uploadsRoot: Folders | undefined
  private collab: Promise<CollabStore> | undefined
  private isClosed = false
  private readonly attached = new Map<string, Credentials>()

  constructor(readonly options: WorkspaceOptions) {
    this.limits = {
      maxBytes: options.maxBytes ?? DEFAULT_LIMITS.maxBytes,
      maxDepth: options.maxDepth ?? DEFAULT_LIMITS.maxDepth,
      maxCommands: options.maxCommands ?? DEFAULT_LIMITS.maxCommands,
      maxLive: options.maxLive ?? DEFAULT_LIMITS.maxLive,
      maxUpload: options.maxUpload ?? DEFAULT_LIMITS.maxUpload,
    }
    this.harper = new Harper(options.dialect ?? 'american')
    this.words = new Set(options.knownWords?.map((word) => word.toLowerCase()))
    this.uploadsRoot = options.uploadsRoot === undefined ? undefined : new Folders([options.uploadsRoot])
    this.pageSize = options.pageSize ?? DEFAULT_PAGE_SIZE
    this.files = new FileStore(options.roots, (name) => ({ ...this.limits, declared: this.declaredFor(name) }))
  }

  get hooks(): Hooks {
    return this.options.hooks ?? {}
  }

  private declaredFor(name: string): DeclaredSchema | undefined {
    return this.options.declaredFor?.(name) ?? this.options.declared
  }

  /** Serves a Y.Doc that the host holds under this live name, until it is destroyed. */
  attach(name: string, ydoc: { once(event: 'destroy', listener: () => void): unknown }): void {
    if (this.attached.get(name)?.ydoc === ydoc) return
    const credentials = { url: `attached:${crypto.randomUUID()}`, token: undefined, ydoc }
    this.attached.set(name, credentials)
    ydoc.once('destroy', () => this.attached.get(name) === credentials && this.attached.delete(name))
  }

  /** The live documents that can be named to a user. */
  async listLive(user: string): Promise<Listed[]> {
    const listed =
      (await this.options.listLive?.(user)) ?? [...this.attached.keys()].map((document) => ({ document, title: '' }))
    return [...listed]
  }

  /** The files that a folder or a glob names, or all of them. Undefined for the name of one document. */
  async expand(pattern: string | undefined): Promise<string[] | undefined> {
    return pattern !== undefined && isLive(pattern) ? undefined : this.files.expand(pattern)
  }

  /** Runs `work` on a document. Calls for one document run in turn. */
  async use<T>(
    name: string,
    request: OpenRequest,
    work: (document: StoredDocument) => Promise<T>,
    given: Partial<Credentials> = {},
  ): Promise<T> {
    if (!isLive(name)) return this.files.use(name, request, work)
    const {
      url = this.options.collab?.url,
      token = this.options.collab?.token,
      ydoc,
    } = this.attached.get(name) ?? given
    if (url === undefined)
      throw new StetError('COMMAND_UNAVAILABLE', 'Live documents need a server: start Stet with --collab URL.', {
        reason: 'host',
      })
    this.collab ??= this.openCollab()
    return (await this.collab).use(
      name,
      { url, token, ydoc },
      { ...request, declared: request.declared ?? this.declaredFor(name) },
      work,
    )
  }

  /** Undefined for a document that is not on disk. */
  pathOf(name: string): string | undefined {
    return isLive(name) ? undefined : this.files.pathOf(name)
  }

  canUploadTo(document: string): boolean {
    return (
      !isLive(document) ||
      !!this.options.uploader ||
      (this.options.assetsDir !== undefined && this.options.assetsUrl !== undefined)
    )
  }

  async prepareUpload(document: string, kind: UploadKind, source: Source): Promise<Upload> {
    const { assetsDir, assetsUrl } = this.options
    if (!this.canUploadTo(document)) {
      throw new StetError('COMMAND_UNAVAILABLE', 'Uploads to a live document need --assets-dir and --assets-url.', {
        reason: 'host',
      })
    }
    if (this.options.uploader)
      return Upload.prepare(kind, source, this.uploadsRoot, this.limits.maxUpload, { folder: '', url: 'assets/' })
    const folder = isLive(document)
      ? resolve(expandHome(assetsDir!))
      : join(dirname(this.files.pathOf(document)), 'assets')
    if (!isLive(document) && lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) {
      throw new StetError('FORBIDDEN', 'Beside the document, assets is a link or a file, where uploads need a folder.')
    }
    const url = isLive(document) ? assetsUrl!.replace(/\/*$/, '/') : 'assets/'
    return Upload.prepare(kind, source, this.uploadsRoot, this.limits.maxUpload, { folder, url })
  }

  /** The line that a person runs in a shell to deal with this document. It holds no secret. */
  commandLine(
    command: string,
    { document, field }: DocumentRef,
    rest: readonly string[],
    serverUrl = this.options.collab?.url,
  ): string {
    const { collab } = this.options
    const url = isLive(document) && serverUrl !== undefined && new URL(serverUrl)
    const ref = url
      ? [
          document,
          ...rest,
          '--collab',
          url.origin + url.pathname,
          '--collab-protocol',
          collab?.protocol ?? COLLAB_DEFAULTS.protocol,
        ]
      : [isLive(document) ? document : this.files.pathOf(document), ...rest]
    return ['stet', command, ...ref, ...(field ? ['--field', field] : [])].map(shellWord).join(' ')
  }

  /** Lets go of every connection, each as soon as its calls have ended, so that the process can exit. */
  close(): void {
    this.isClosed = true
    this.collab?.then(
      (store) => store.close(),
      () => {},
    )
  }

  /** For a server that shuts down: calls that still wait for their first sync fail at once. */
  async cancelOpening(): Promise<void> {
    ;(await this.collab)?.cancelOpening()
  }

  private async openCollab(): Promise<CollabStore> {
    const { collab = {}, declared } = this.options
    const { CollabStore } = await import('../stores/collab/collab-store.ts')
    const store = new CollabStore({
      ...this.limits,
      declared,
      protocol: collab.protocol ?? COLLAB_DEFAULTS.protocol,
      timeoutMs: 1000 * (collab.timeoutSeconds ?? COLLAB_DEFAULTS.timeoutSeconds),
      idleMs: 1000 * (collab.idleSeconds ?? COLLAB_DEFAULTS.idleSeconds),
      loadGraceMs: collab.loadGraceMs ?? 200 * (collab.timeoutSeconds ?? COLLAB_DEFAULTS.timeoutSeconds),
      maxOpen: this.limits.maxLive,
    })
    if (this.isClosed) store.close()
    return store
  }
}
