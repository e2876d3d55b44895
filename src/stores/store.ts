/** What the engine needs of whatever keeps documents. */
import type { Node } from 'prosemirror-model'
import { quote, StetError } from '../document/errors.ts'
import type { JsonNode, Projected } from '../document/json.ts'
import { type Delta, isEmpty, type PastChange, type Records } from '../document/review.ts'
import type { DeclaredSchema } from '../document/schema/declared.ts'
import type { ReadBack, Stored } from '../formats/format.ts'

/** A document as a caller names it. */
export interface DocumentRef {
  readonly document: string
  readonly field?: string | undefined
}

export interface Listed extends DocumentRef {
  readonly title: string
}

/** One version of a document. Successive snapshots of a document share keys, whoever changed it. */
export interface Snapshot extends Projected {
  readonly revision: string
  readonly records: Records
}

/** What the history says of a change besides its content. */
export type Authorship = Pick<
  PastChange,
  | 'changeId'
  | 'user'
  | 'agent'
  | 'reason'
  | 'undoes'
  | 'idempotencyKey'
  | 'isIndivisible'
  | 'successors'
  | 'suggestions'
>

/** What a batch does to one document. */
export interface Change extends Omit<Stored, 'records'> {
  /** In a live document, new text appears a character at a time, with this pause. */
  readonly typingMs?: number | undefined
  readonly document: StoredDocument
  readonly before: Snapshot
  readonly authorship: Authorship
  readonly renameTo?: string | undefined
  /** Lands together with the patch. */
  readonly review: Delta
  /** The patch only marks threads, so it stays out of the history. */
  readonly isCommenting?: boolean | undefined
  /** The document is exactly as `authorship.undoes` left it, and the patch does nothing but take that back. */
  readonly isExactUndo?: boolean | undefined
  /** What to answer if the idempotency key comes again. */
  readonly result?: object | undefined
}

/** What a person has selected, as ProseMirror positions in the current version. */
export interface Selection {
  readonly user: { readonly id?: string; readonly name?: string }
  readonly from: number
  readonly to: number
  readonly focused: boolean
}

/** The documents that a past change was made to, under their present names, with the revisions that it gave them. */
export interface Extent {
  readonly documents: readonly (DocumentRef & { readonly revision: string; readonly wasNew: boolean })[]
  /** About the documents that it was meant for and never reached. */
  readonly warnings: readonly string[]
}

export interface StoredDocument {
  /** The name that callers know it by. */
  readonly name: string
  readonly field: string
  /** It does not exist: `read` gives what it would start from, and a commit makes it. */
  readonly isNew: boolean
  /** It is the caller's own copy and is stored nowhere, so a change to it is not a person's to review. */
  readonly isTransient?: boolean
  /** The current version. Reading writes nothing. */
  read(): Promise<Snapshot>
  /** The changes that are kept, oldest first. */
  history(): readonly PastChange[]
  /** Undefined if the past change was to this document alone, or is too old for the store to know. */
  extentOf?(changeId: string): Extent | undefined
  /** The most recent first. Only where people have the document open. */
  selections?(): Selection[] | undefined
  /** Removes the document with its history, unless it has moved on from this revision or has review data. */
  remove?(revision: string): Promise<boolean>
  /** The one name for what `doc.rename` was given. Absent where documents cannot be renamed. */
  renameTarget?(given: string): { readonly name: string }
  /** See `Contents.readBack`. */
  readBack?(doc: Node): ReadBack | undefined
  /** Throws if the store could not take the change, so that a preview tells the truth and a batch fails early. */
  check(change: Change): void
}

/** Documents that one call has to itself: other calls in this process wait. */
export interface OpenDocuments {
  /** One for each request, in their order. */
  readonly documents: readonly StoredDocument[]
  /**
   * Makes all the changes durable, and gives each document's version after that. If a document has moved on since
   * `change.before`, it changes nothing and gives undefined: plan again, without waiting for anything, and call again.
   */
  commit(changes: readonly Change[]): Promise<Snapshot[] | undefined>
}

/** How an agent shows among the people in a live document. */
export interface Presence {
  readonly name: string
  readonly color?: string | undefined
}

/** A connection serves only callers with the same credentials, since the server has judged no others. */
export interface Credentials {
  readonly url: string
  readonly token: string | undefined
  /** A Y.Doc that the host holds, in place of a server. `url` then only tells it from others. */
  readonly ydoc?: object | undefined
}

export interface OpenOptions {
  readonly field?: string | undefined
  /**
   * The document must not exist. It starts blank, or as a copy of the file `from`. It may hold the types in `like`,
   * another live document that it is to be a copy of.
   */
  readonly create?: { readonly from?: string | undefined; readonly like?: JsonNode | undefined } | undefined
  /** If the document was deleted or renamed, open what is left under its name, for the sake of its history. */
  readonly mayBeGone?: boolean | undefined
  /** With the field `WHOLE_FILE`, the file need be no document. Only the engine sets this, to move a folder. */
  readonly mayBeAnyFile?: boolean | undefined
  /** With `mayBeGone`: the change whose deletion of it is meant. By default, the last. */
  readonly deletedBy?: string | undefined
  /** The call is about threads or suggestions. If they were left under another name, they are looked for everywhere. */
  readonly needsReview?: boolean | undefined
  /** The same document, opened earlier in this call. It spares reading the file again once it has left the cache. */
  readonly opened?: StoredDocument | undefined
  /** Asked afterwards whether a file that was not in the cache is worth keeping there. */
  readonly keep?: (() => boolean) | undefined
}

export interface OpenRequest extends OpenOptions, DocumentRef {}

/** Who opens documents. */
export interface Opener {
  readonly user: string
  /** Shown to the other people in a live document. */
  readonly agent: Presence
  /** For live documents, in place of the workspace's. */
  readonly declared?: DeclaredSchema | undefined
  readonly credentials?: Partial<Credentials> | undefined
  /** Is told what opening has brought to light, such as a change that a crash cut short. `about` is another document that the message names. */
  warn(message: string, about?: string): void
}

/** Where a document's uploads go. */
export interface UploadTarget {
  /** Undefined if they go inside the document's own file. */
  readonly folder: string | undefined
  /** What goes before a stored file's name to make its address. */
  readonly url: string
}

export interface ExpandOptions extends Partial<Pick<Opener, 'warn'>> {
  /** Documents that Stet has deleted count too. */
  readonly withDeleted?: boolean
  /** And so do these, which are about to be created. */
  readonly also?: readonly string[]
  /** Warn of review data that belongs to no document. */
  readonly reportsStrays?: boolean
}

export interface Store {
  /** Why a batch cannot name one of its documents together with another document, if it cannot. */
  readonly whyAlone?: string
  /** Runs `work` on the documents. Calls that have a document in common run in turn. */
  hold<T>(requests: readonly OpenRequest[], opener: Opener, work: (open: OpenDocuments) => Promise<T>): Promise<T>
  /** The one name of the document that this name leads to. */
  nameOf(name: string): string
  /** Undefined if the document is not a file. */
  pathOf(name: string): string | undefined
  /** The documents that a folder or a glob names. Undefined for the name of one document. */
  expand(pattern: string, options: ExpandOptions): Promise<string[] | undefined>
  /** False if it is known, without opening the document, that no change was ever made to it. */
  mayHaveHistory?(name: string): boolean
  /** Undefined if the host has not set up a place for them. */
  uploadTargetOf(name: string): Promise<UploadTarget | undefined>
  /** The flags that `stet` needs to reach a document of this store. They hold no secret. */
  flagsFor(serverUrl: string | undefined): string[]
}

export const changesNothing = (change: Change): boolean =>
  change.patch.length === 0 && isEmpty(change.review) && change.renameTo === undefined && change.fate === undefined

/** Whether the document or its review data have moved on since the change was planned. */
export function isStale({ before }: Change, current: Snapshot): boolean {
  return current.revision !== before.revision || current.doc !== before.doc || current.records !== before.records
}

/** Undo passes over a creation that stands alone. It takes back one that is part of an indivisible change. */
export function pastChangeOf(change: Change, revision: string): PastChange {
  const { authorship, fate, result } = change
  return {
    ...authorship,
    time: new Date().toISOString(),
    revision,
    ...(fate === 'created' && !authorship.isIndivisible
      ? { irreversible: fate }
      : { fate: fate === 'restored' ? 'created' : fate }),
    result,
    reading: change.before.source && 2,
    patch: fate || change.isCommenting ? [] : change.patch,
  }
}

export const LIVE_PREFIX = 'collab:'
export const isLiveName = (name: string): boolean => name.startsWith(LIVE_PREFIX)

/** The field that a caller means: the one given, or the only one. A JSON Pointer may lack its first slash. */
export function pickField(name: string, fields: readonly string[], given: string | undefined): string {
  const field =
    given === undefined && fields.length === 1
      ? fields[0]
      : fields.find((known) => known === given || known === `/${given}`)
  if (field !== undefined) return field
  const listed = fields.slice(0, 50)
  if (given !== undefined)
    throw new StetError('NOT_FOUND', `${name} has no document at the field ${quote(given)}.`, { nearest: listed })
  const matches = listed.map((known) => ({ field: known }))
  throw new StetError('AMBIGUOUS', `${name} holds ${fields.length} documents. Give "field": ${listed.join(', ')}.`, {
    matches,
  })
}

export const storeFailed = (message: string, { retryable = true, mayHaveLanded = false } = {}): StetError =>
  new StetError('STORE_FAILED', message, { retryable, mayHaveLanded })
