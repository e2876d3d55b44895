/**
 * A patch is the difference between two versions of a document, as plain data. Every hunk describes both sides, `a`
 * (old) and `b` (new), so inverting needs no document.
 */

import type { JsonNode } from '../json.ts'
import type { Quote } from '../quote.ts'
import type { SourceText } from '../source.ts'

/** Finds a block again: by id if it is unchanged, and otherwise by its neighbours and the ends of its text. */
export interface Anchor {
  readonly id: string
  /** Child indexes from the root; empty for the root itself. */
  readonly path: readonly number[]
  readonly type: string
  readonly opening: string
  readonly closing: string
  /** The content ids of the innermost blocks just before and after it; empty at the document's ends. */
  readonly previous: string
  readonly next: string
  /** The content id, if the block has an equal elsewhere and so goes by another id. */
  readonly twin?: string
  /** In a table: how its column's first cell begins, and how many cells that row has. */
  readonly column?: readonly [heading: string, count: number]
}

/** A place between blocks. */
export interface Place {
  readonly parent: Anchor
  readonly after?: Anchor | undefined
  readonly before?: Anchor | undefined
  /** In a table, how the cells of its first row begin. */
  readonly columns?: readonly string[] | undefined
  /** The content ids of the blocks that other suggestions insert here, before and after this hunk's. */
  readonly order?: { readonly earlier: readonly string[]; readonly later: readonly string[] } | undefined
}

/** A quote that keeps its formatting, as `content`. An inline node counts as one character, U+FFFC. */
export interface InlineQuote extends Omit<Quote, 'quote'> {
  readonly block: Anchor
  readonly content: readonly JsonNode[]
}

export interface BlockMarkup {
  readonly block: Anchor
  /** The block's type, attributes and marks. */
  readonly node: JsonNode
}

export interface Siblings {
  readonly place: Place
  readonly blocks: readonly Anchor[]
  readonly nodes: readonly JsonNode[]
  /** In a Markdown file, how each is written. */
  readonly sources?: readonly string[] | undefined
}

/** A block, and the place in the same version that it goes to. */
export interface Move {
  readonly block: Anchor
  readonly to: Place
}

interface Sides<Kind, Side> {
  readonly kind: Kind
  readonly a: Side
  readonly b: Side
}

export type Hunk =
  /** Words replaced, inserted or removed (`text`), or the same words formatted differently (`marks`). */
  | Sides<'text' | 'marks', InlineQuote>
  /** The block's type, attributes or marks changed. Stored patches have this name for it. */
  | Sides<'shell', BlockMarkup>
  /** Whole blocks removed, inserted or both. */
  | Sides<'blocks', Siblings>
  | Sides<'move', Move>

export type Patch = readonly Hunk[]

/** The key under which a block that a patch brings carries its source. */
export const SOURCE_KEY = '#source'

/** Adds the Markdown of each removed and inserted block, so that an undo restores `* item` and not `- item`. */
export function withSources(patch: Patch, before: SourceText, after: SourceText): Patch {
  const replacements = patch.filter((hunk) => hunk.kind === 'blocks')
  // One request for each version, since many hunks can lie in one long list.
  const sourcer = (source: SourceText, name: 'a' | 'b'): ((side: Siblings) => Siblings) => {
    const sources = source.sourcesOf(replacements.flatMap((hunk) => hunk[name].blocks.map(({ path }) => path))).values()
    return (side) => ({ ...side, sources: side.blocks.map(() => sources.next().value!) })
  }
  const [sourcedA, sourcedB] = [sourcer(before, 'a'), sourcer(after, 'b')]
  return patch.map((hunk) => (hunk.kind === 'blocks' ? { ...hunk, a: sourcedA(hunk.a), b: sourcedB(hunk.b) } : hunk))
}

export function invert(patch: Patch): Patch {
  return patch.map((hunk) => ({ kind: hunk.kind, a: hunk.b, b: hunk.a }) as Hunk)
}

/** The anchors that applying the patch looks for. */
export function anchorsIn(patch: Patch): Anchor[] {
  const around = ({ parent, after, before }: Place): Anchor[] =>
    [parent, after, before].filter((anchor) => anchor !== undefined)
  return patch.flatMap(({ a }) =>
    'place' in a ? [...a.blocks, ...around(a.place)] : 'to' in a ? [a.block, ...around(a.to)] : a.block,
  )
}
