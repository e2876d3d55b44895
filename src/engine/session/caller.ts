import type { Effect } from '../../databases/effects.ts'
import { orRefusal, quote, StetError } from '../../document/errors.ts'
import type { Signature } from '../../document/review.ts'
import type { DeclaredSchema } from '../../document/schema/declared.ts'
import { MemoryDocument, openInMemory } from '../../stores/memory.ts'
import type {
  Change,
  Credentials,
  DocumentRef,
  ExpandOptions,
  OpenDocuments,
  OpenOptions,
  OpenRequest,
  Presence,
  Snapshot,
  StoredDocument,
} from '../../stores/store.ts'
import type { Workspace } from '../workspace.ts'
import { bounded } from './bounded.ts'
import { findByEarlierId } from './earlier-ids.ts'
import { Memory } from './memory.ts'

/** What one caller may reach, where that is less than the workspace serves, and what it brings with it. */
export interface Scope {
  /** Names of documents. One that ends in `*` stands for all that begin so. */
  readonly documents?: readonly string[] | undefined
  readonly level?: 'read' | 'comment' | 'write' | undefined
  /** It is not on this machine, so paths here are not its to upload from. */
  readonly isRemote?: boolean
  readonly credentials?: Partial<Credentials> | undefined
  /** For live documents, in place of the workspace's. */
  readonly declared?: DeclaredSchema | undefined
  /** The one document that it works on, whatever name it gives. */
  readonly own?: MemoryDocument | undefined
  /** If given, it works on copies of the documents, which are kept here, and changes none itself. */
  readonly copies?: Map<string, MemoryDocument> | undefined
}

/** What a caller's change did to one document. */
export interface Commit {
  /** The document's name after it, and before it if that differs. */
  readonly ref: DocumentRef
  readonly formerName: string | undefined
  readonly change: Change
  readonly effects: readonly Effect[]
  readonly revision: string
}

/** One agent, working for one person, and what it has been shown. */
export class Caller {
  private readonly memories = new WeakMap<StoredDocument, Memory>()
  /** By document, the last revision that it had seen all of. A memory is dropped with its cached document; this stays. */
  private readonly lastKnown = bounded<string, string>(20_000)
  presence: Presence | undefined
  /** Blocks name only the person as their author, and not the agent too. */
  signsAsUser = false
  /** Its client can show the person what is pending, with `doc_review`. */
  hasReviewView = false
  /** What the stores have to report, such as a file that a change cut short by a crash could not reach. */
  private warnings = new Set<string>()
  onCommit: ((commit: Commit) => void) | undefined

  constructor(
    readonly workspace: Workspace,
    readonly user: string,
    /** Empty for a person who acts without one. */
    public agent: string,
    readonly scope: Scope = {},
  ) {}

  get isPerson(): boolean {
    return this.agent === ''
  }

  /** Its edits become suggestions. */
  get isReviewed(): boolean {
    return this.workspace.options.review === true && !this.isPerson
  }

  get signature(): Signature {
    return { userId: this.user, agentId: this.agent || undefined }
  }

  /** The one name under its comments and tracked changes, where a format has room for no more. */
  get authorName(): string {
    return this.isPerson ? this.user : this.workspace.options.author || this.agent
  }

  /** The person themself, who needs nobody's approval. Only a front door that a person operates may use this. */
  asPerson(): Caller {
    const person = new Caller(this.workspace, this.user, '', this.scope)
    person.warnings = this.warnings
    return person
  }

  /** The same caller, but its warnings go to no other call. */
  withOwnWarnings(): Caller {
    return Object.assign(Object.create(Caller.prototype), this, { warnings: new Set() })
  }

  maySee(name: string): boolean {
    const { documents } = this.scope
    if (!documents) return true
    const canonical = this.workspace.storeOf(name).nameOf(name)
    return documents.some((allowed) =>
      allowed.endsWith('*') ? canonical.startsWith(allowed.slice(0, -1)) : canonical === allowed,
    )
  }

  assertMaySee(name: string): void {
    if (!this.maySee(name)) throw new StetError('FORBIDDEN', `The token does not cover ${quote(name)}.`)
  }

  get warn(): (message: string, about?: string) => void {
    return (message, about) => {
      if (about === undefined || this.maySee(about)) this.warnings.add(message)
    }
  }

  /** Gives each warning once. */
  takeWarnings(): string[] {
    const warnings = [...this.warnings]
    this.warnings.clear()
    return warnings
  }

  /** The files of a folder or a glob, or all files, that it may see. Undefined for the name of one document. */
  async expand(pattern: string | undefined, given: ExpandOptions = {}): Promise<string[] | undefined> {
    const { workspace, scope } = this
    if (scope.own) return undefined
    const options = { ...given, warn: this.warn }
    const names = await (pattern === undefined
      ? workspace.files.expand(pattern, options)
      : workspace.storeOf(pattern).expand(pattern, options))
    return names?.filter((name) => this.maySee(name))
  }

  /** Runs `work` on one document. Calls for the same document run in turn. */
  use<T>(document: string, options: OpenOptions, work: (document: StoredDocument) => Promise<T>): Promise<T> {
    return this.hold([{ ...options, document }], ({ documents }) => work(documents[0]!))
  }

  /** Runs `work` on documents of one store, which no other call in this process uses meanwhile. */
  async hold<T>(requests: readonly OpenRequest[], work: (open: OpenDocuments) => Promise<T>): Promise<T> {
    const { own, declared, credentials, copies } = this.scope
    if (own || requests.length === 0) return work(openInMemory(requests.map(() => own!)))
    for (const { document, create } of requests) {
      for (const name of [document, create?.from]) if (name !== undefined) this.assertMaySee(name)
      if (copies && create)
        throw new StetError('COMMAND_UNAVAILABLE', 'This is a trial, in which no document can be made.', {
          reason: 'runtime',
        })
    }
    const onCopies = async ({ documents }: OpenDocuments): Promise<T> => {
      for (const document of documents)
        if (!copies!.has(keyFor(document)))
          copies!.set(keyFor(document), new MemoryDocument(await document.read(), document.name, document.field))
      return work(openInMemory(documents.map((document) => copies!.get(keyFor(document))!)))
    }
    const { user, warn } = this
    const opener = { user, agent: this.presence ?? { name: this.agent || user }, declared, credentials, warn }
    try {
      return await this.workspace.storeOf(requests[0]!.document).hold(requests, opener, copies ? onCopies : work)
    } catch (error) {
      const { document, nearest } = error instanceof StetError ? error.details : ({} as StetError['details'])
      if (document === undefined || !Array.isArray(nearest)) throw error
      throw (error as StetError).with({ nearest: nearest.filter((other) => this.maySee(other)) })
    }
  }

  /** The line that a person runs in a shell to deal with this document. */
  commandLine(command: string, ref: DocumentRef, ...rest: string[]): string {
    return this.workspace.commandLine(command, ref, rest, this.scope.credentials?.url)
  }

  /** The caller's memory of a document, brought up to this snapshot. */
  recall(document: StoredDocument, snapshot: Snapshot): Memory {
    let memory = this.memories.get(document)
    if (memory) memory.catchUp(snapshot.doc)
    else {
      memory = new Memory(snapshot.doc)
      const known = document.isNew ? undefined : this.lastKnown.get(keyFor(document))
      if (known !== undefined) memory.resume(known === snapshot.revision)
      this.memories.set(document, memory)
    }
    memory.findEarlier = (id) => {
      const history = orRefusal(() => document.history())
      const own =
        history instanceof StetError
          ? []
          : history.filter(({ user, agent }) => user === this.user && agent === this.agent)
      return findByEarlierId(snapshot, own, id)
    }
    return memory
  }

  /** To be called when a call is done with a document. */
  leave(document: StoredDocument, snapshot: Snapshot): void {
    const memory = this.memories.get(document)
    if (memory?.hasRead) this.lastKnown.set(keyFor(document), memory.hasSeenAll ? snapshot.revision : '')
  }
}

const keyFor = ({ name, field }: StoredDocument): string => `${name}\0${field}`
