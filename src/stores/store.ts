/** What the engine needs of a place that keeps documents. */
import type { Node } from 'prosemirror-model'
import { quote, StetError } from '../document/errors.ts'
import type { JsonNode, Projected, SourceText } from '../document/json.ts'
import type { Patch } from '../document/patch/patch.ts'
import { type Delta, isEmpty, type PastChange, type Records } from '../document/review.ts'
import type { DeclaredSchema } from '../document/schema/declared.ts'

/** One version of a document. Successive snapshots of a document share keys, whoever changed it. */
export interface Snapshot extends Projected {
  readonly revision: string
  readonly records: Records
}

/** Who made a change, and why. */
export interface Authorship {
  readonly changeId: string
  readonly user: string
  readonly agent: string
  readonly reason?: string | undefined
  readonly undoes?: string | undefined
  readonly idempotencyKey?: string | undefined
}

export interface Change extends Projected {
  readonly before: Snapshot
  readonly patch: Patch
  /** The keys of the blocks that commands moved. */
  readonly moved: ReadonlySet<number>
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

export interface Settled {
  readonly doc: Node
  readonly source: SourceText
  readonly warnings: readonly string[]
}

/** What a person has selected, as ProseMirror positions in the current version. */
export interface Selection {
  readonly user: { readonly id?: string; readonly name?: string }
  readonly from: number
  readonly to: number
  readonly focused: boolean
}

export interface StoredDocument {
  /** The name that callers know it by. */
  readonly name: string
  readonly field: string
  /** It does not exist yet: `read` gives what it starts from, and the first commit makes it. */
  readonly isNew: boolean
  /** It is the caller's own copy and is stored nowhere, so a change to it is not a person's to review. */
  readonly isTransient?: boolean
  /** The current version. Reading writes nothing. */
  read(): Promise<Snapshot>
  /** The changes that are kept, oldest first. */
  history(): readonly PastChange[]
  /** The most recent first. Only where people have the document open. */
  selections?(): Selection[] | undefined
  /** Removes the document with its history, unless it has moved on from this revision or has review data. */
  remove?(revision: string): Promise<boolean>
  /** Throws FORBIDDEN if it is known that no commit would be taken. */
  assertWritable?(): void
  /**
   * Only where the format cannot tell some documents apart, as Markdown cannot: gives an edited version of the current
   * document as it would be read back. Throws if that would mean something else.
   */
  settle?(doc: Node): Settled | undefined
  /** Throws if the store could not take the change, so that a preview tells the truth and a batch fails early. */
  check(change: Change): void
  /**
   * Makes the change durable, or throws and changes nothing. If the document is no longer at `change.before`, the
   * store asks `replan` for the change to make to the current version. Gives the version just after the change.
   */
  commit(change: Change, replan: (current: Snapshot) => Promise<Change>): Promise<Snapshot>
}

/** How an agent shows among the people in a live document. */
export interface Presence {
  readonly name: string
  readonly color?: string | undefined
}

export interface OpenRequest {
  readonly field?: string | undefined
  /**
   * The document must not exist. It starts blank, or as a copy of the file `from`. It may hold the types in `like`,
   * another live document that it is to be a copy of.
   */
  readonly create?: { readonly from?: string | undefined; readonly like?: JsonNode | undefined } | undefined
  /** The schema that this caller declares for a live document, in place of the workspace's. */
  readonly declared?: DeclaredSchema | undefined
  /** Who is asking, for stores that show it to other people. */
  readonly agent?: Presence | undefined
  /** Asked afterwards whether a file that was not in the cache deserves a place there. */
  readonly keep?: (() => boolean) | undefined
}

/** A document as a caller names it. */
export interface DocumentRef {
  readonly document: string
  readonly field?: string | undefined
}

export interface Listed extends DocumentRef {
  readonly title: string
}

export const changesNothing = (change: Change): boolean =>
  change.patch.length === 0 && isEmpty(change.review) && change.renameTo === undefined

/** Whether the document or its review data have moved on since the change was planned. */
export function isStale({ before }: Change, current: Snapshot): boolean {
  return current.revision !== before.revision || current.doc !== before.doc || current.records !== before.records
}

export function pastChangeOf(change: Change, isNew: boolean, revision: string): PastChange {
  const patch = isNew || change.isCommenting ? [] : change.patch
  return {
    ...change.authorship,
    time: new Date().toISOString(),
    revision,
    ...(isNew && { irreversible: 'created' }),
    result: change.result,
    patch,
  }
}

export const LIVE_PREFIX = 'collab:'
export const isLive = (name: string): boolean => name.startsWith(LIVE_PREFIX)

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
