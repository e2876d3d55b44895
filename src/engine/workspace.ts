import { Draft } from '../commands/draft.ts'
import { databaseBlocks } from '../databases/blocks.ts'
import type { Hooks } from '../databases/hooks.d.ts'
import type { Projected } from '../document/json.ts'
import type { DeclaredSchema } from '../document/schema/declared.ts'
import { formatOf } from '../formats/list.ts'
import type { SiteName } from '../links/names.ts'
import { type Dialect, Harper } from '../review/checker/harper.ts'
import type { ProjectFiles } from '../review/checker/project.ts'
import type { Uploader } from '../stores/assets.ts'
import { type LiveOptions, LiveStore } from '../stores/collab/live-store.ts'
import { FileStore } from '../stores/file/file-store.ts'
import { Folders } from '../stores/file/folders.ts'
import { type DocumentRef, isLiveName, type Store, type UploadTarget } from '../stores/store.ts'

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

export const APPROVE_MODES = ['destructive', 'all', 'none'] as const

const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word)
    ? word
    : process.platform === 'win32'
      ? `"${word.replaceAll('"', '""')}"`
      : `'${word.replaceAll("'", `'\\''`)}'`

export interface WorkspaceOptions extends Partial<Limits>, LiveOptions {
  /** The folders and files to serve. */
  readonly roots: readonly string[]
  readonly declared?: DeclaredSchema | undefined
  /** In place of `declared`, where the schema depends on the document. */
  readonly declaredFor?: ((document: string) => DeclaredSchema | undefined) | undefined
  readonly uploader?: Uploader | undefined
  readonly hooks?: Hooks | undefined
  readonly readOnly?: boolean
  /** Every edit by an agent becomes a suggestion. */
  readonly review?: boolean
  /** The name under an agent's tracked changes and comments in Word files. */
  readonly author?: string | undefined
  readonly approve?: (typeof APPROVE_MODES)[number]
  /** False takes the thread tools away. */
  readonly comments?: boolean
  readonly uploadsRoot?: string | undefined
  /** Words that the checker is to take as correct. */
  readonly knownWords?: readonly string[] | undefined
  /** Where to look for word lists and a house style, besides the served folders; and such files that are named. */
  readonly projectFolders?: readonly string[]
  readonly projectFiles?: ProjectFiles
  /** Without it, each country's spelling is right. */
  readonly dialect?: Dialect
  /** The kind of site, in place of what its files suggest. */
  readonly site?: SiteName | undefined
  readonly pageSize?: number
}

/** The documents that one Stet serves, and the rules it serves them by. Callers share it. */
export class Workspace {
  readonly limits: Limits
  readonly pageSize: number
  readonly files: FileStore
  readonly harper = new Harper()
  readonly live: LiveStore
  readonly uploadsRoot: Folders | undefined

  constructor(readonly options: WorkspaceOptions) {
    this.limits = {
      maxBytes: options.maxBytes ?? DEFAULT_LIMITS.maxBytes,
      maxDepth: options.maxDepth ?? DEFAULT_LIMITS.maxDepth,
      maxCommands: options.maxCommands ?? DEFAULT_LIMITS.maxCommands,
      maxLive: options.maxLive ?? DEFAULT_LIMITS.maxLive,
      maxUpload: options.maxUpload ?? DEFAULT_LIMITS.maxUpload,
    }
    this.uploadsRoot = options.uploadsRoot === undefined ? undefined : new Folders([options.uploadsRoot])
    this.pageSize = options.pageSize ?? DEFAULT_PAGE_SIZE
    const declaredFor = (name: string): DeclaredSchema | undefined => options.declaredFor?.(name) ?? options.declared
    const optionsFor = (name: string): Limits & { declared: DeclaredSchema | undefined } => ({
      ...this.limits,
      declared: declaredFor(name),
    })
    this.files = new FileStore(options.roots, optionsFor, options.readOnly === true)
    this.live = new LiveStore(options, this.limits, declaredFor)
  }

  get hasComments(): boolean {
    return this.options.comments !== false
  }

  get hooks(): Hooks {
    return this.options.hooks ?? {}
  }

  /** A draft that is never committed, in which to find blocks or to try a command. */
  scratchDraft({ doc, schema, source }: Projected, knowledge: ConstructorParameters<typeof Draft>[2]): Draft {
    return new Draft(doc, schema, knowledge, { ...this.limits, isNew: false, source, customBlocks: databaseBlocks })
  }

  storeOf(name: string): Store {
    return isLiveName(name) ? this.live : this.files
  }

  /** Undefined if the document is not a file. */
  pathOf(name: string): string | undefined {
    return this.storeOf(name).pathOf(name)
  }

  /** Undefined if the document cannot take uploads. The host's uploader gives its own address later. */
  async uploadTargetOf(name: string): Promise<UploadTarget | undefined> {
    const isHosted = this.options.uploader && (isLiveName(name) || !formatOf(name)?.isOffice)
    return isHosted ? { folder: '', url: 'assets/' } : this.storeOf(name).uploadTargetOf(name)
  }

  /** The line that a person runs in a shell to deal with this document. It holds no secret. */
  commandLine(command: string, { document, field }: DocumentRef, rest: readonly string[], serverUrl?: string): string {
    const flags = [...this.storeOf(document).flagsFor(serverUrl), ...(field ? ['--field', field] : [])]
    return ['stet', command, this.pathOf(document) ?? document, ...rest, ...flags].map(shellWord).join(' ')
  }

  close(): void {
    this.live.close()
    this.harper.close()
  }
}
