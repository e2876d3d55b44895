/** What the engine needs of a place that keeps documents. */
import type { Projected } from '../document/json.ts'
import type { Patch } from '../document/patch/patch.ts'

/** One version of a document. Successive snapshots of a document share keys, whoever changed it. */
export interface Snapshot extends Projected {
  readonly revision: string
}

/** Who made a change, and why. */
export interface Authorship {
  readonly changeId: string
  readonly user: string
  readonly agent: string
  readonly reason?: string | undefined
}

export interface Change extends Projected {
  readonly before: Snapshot
  readonly patch: Patch
  readonly authorship: Authorship
  readonly renameTo?: string | undefined
}

export interface StoredDocument {
  /** The name that callers know it by. */
  readonly name: string
  readonly field: string
  /** It does not exist yet: `read` gives what it starts from, and the first commit makes it. */
  readonly isNew: boolean
  /** The current version. Reading writes nothing. */
  read(): Promise<Snapshot>
  /** Throws if the store could not take the change, so that a preview tells the truth and a batch fails early. */
  check(change: Change): void
  /**
   * Makes the change durable, or throws and changes nothing. If the document is no longer at `change.before`, the
   * store asks `replan` for the change to make to the current version.
   */
  commit(change: Change, replan: (current: Snapshot) => Promise<Change>): Promise<Snapshot>
}

export interface OpenRequest {
  readonly field?: string | undefined
  /** The document must not exist. It starts blank, or as a copy of `from`. */
  readonly create?: { readonly from?: string | undefined } | undefined
  /** Asked afterwards whether a file that was not in the cache deserves a place there. */
  readonly keep?: (() => boolean) | undefined
}

export interface Listed {
  readonly document: string
  readonly field?: string
  readonly title: string
}

export const changesNothing = (change: Change): boolean => change.patch.length === 0 && change.renameTo === undefined
