/**
 * What a format does by itself if it keeps numbering, tracked changes and comments in its own markup, as Word does.
 * A document's schema has it in `hints.native`. Commands edit such a document like any other, and `revise` follows each.
 */
import type { Node } from 'prosemirror-model'
import type { Block } from './blocks.ts'
import type { Span } from './text.ts'

/** Some of a textblock's text, or without `span` a whole block. */
export interface Location {
  readonly block: Block
  readonly span?: Span | undefined
  /** What to quote, if that is more than the text here: deleted words, or several paragraphs. */
  readonly quote?: string
  /** The text in the blocks that follow, if it runs on. */
  readonly rest?: readonly Location[]
}

export interface Numbered {
  /** As it is drawn: `(a)`. Empty if a tracked change deletes the paragraph. */
  readonly label: string
  /** With the numbers above it: `4`, `2`, `a`. */
  readonly path: readonly string[]
  readonly level: number
  /** The same for all that count on from each other. */
  readonly list: string
}

export interface Revising {
  readonly author: string
  readonly time: string
  readonly isTracked: boolean
  /** The keys of the blocks that the command moved. */
  readonly moved?: ReadonlySet<number>
  /** The document is being made, so nothing of its old body need stay. */
  readonly isNew?: boolean
  /** The file that a new picture names, if it is at hand. */
  upload(address: string): Uint8Array | undefined
  warn(message: string): void
}

export interface Exporting {
  /** Gives a picture's address. Undefined if there is no place for it. */
  storePicture(name: string, bytes: Uint8Array): string | undefined
  warn(message: string): void
}

/** What a tracked change does in one place. */
export interface ChangedPart extends Location {
  readonly kind: 'added' | 'removed' | 'changed'
  readonly text: string
}

export interface NativeChange {
  readonly id: string
  readonly userId: string
  readonly createdAt: string
  readonly parts: readonly ChangedPart[]
}

/** In the text, a comment goes by a number. A new one covers what a location or another comment does. */
export interface CommentRanges {
  readonly added: readonly { readonly number: string; readonly on: readonly Location[] | string }[]
  readonly removed: ReadonlySet<string>
}

export const REMOVABLE = ['comments', 'authors', 'properties', 'hiddenText'] as const
export type Removable = (typeof REMOVABLE)[number]

export interface Native {
  /** The owner wants every edit tracked. */
  readonly tracksAll: boolean
  /** Throws if the document's protection forbids this. */
  assertAllows(action: 'comment' | 'edit' | 'decide'): void
  /** By the keys of the numbered paragraphs. */
  numbersIn(doc: Node): ReadonlyMap<number, Numbered>
  styleNames(): string[]
  /** The file of a picture, by its `src`. */
  picture(address: string): Uint8Array | undefined
  /** `after`, which a command made of `before`, as the file can hold it. */
  revise(before: Node, after: Node, revising: Revising): Node
  changesIn(doc: Node): readonly NativeChange[]
  decide(doc: Node, ids: ReadonlySet<string>, verdict: 'accepted' | 'rejected', warn?: Revising['warn']): Node
  newComment(): { id: string; data: { number: string } }
  /** Where each comment begins, by its number. One whose text is gone is nowhere. */
  commentsIn(doc: Node): ReadonlyMap<string, Location>
  takesComments(block: Block): boolean
  withComments(doc: Node, ranges: CommentRanges): Node
  /** Also gives what was removed. Comments are the caller's to remove. */
  clean(doc: Node, remove: readonly Removable[], revising: Revising): { doc: Node; removed: Record<string, unknown> }
  /** `doc` with the look of another file's document, whose changes count as accepted. It is still to be revised. */
  rewriteLike(doc: Node, other: { doc: Node; native: Native }, options: Pick<Revising, 'isTracked' | 'warn'>): Node
  /** For conversion: the blocks in the common form. */
  toCommon(doc: Node, exporting: Exporting): Node[]
}
