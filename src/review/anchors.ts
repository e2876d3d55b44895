/** A thread's anchor: making it, following it through Stet's own edits, and finding it after anyone else's. */

import type { Node } from 'prosemirror-model'
import { type Block, comparePaths, findByKey, pathOf, rootOf, walk, wholeOf } from '../document/blocks.ts'
import { clip } from '../document/errors.ts'
import { BlockIds } from '../document/ids.ts'
import type { Location } from '../document/native.ts'
import { keyOf } from '../document/node.ts'
import { anchorOf, hasItsWords, type Located, locate } from '../document/patch/anchor.ts'
import { findMovedQuote } from '../document/patch/moved-quote.ts'
import type { Anchor } from '../document/patch/patch.ts'
import { CONTEXT, eachMatch, mapSpan, quoteAt, relocate, soleBest } from '../document/quote.ts'
import type { TextAnchor } from '../document/review.ts'
import { walkCandidates } from '../document/search-filter.ts'
import { inlineText, readerText, type Span } from '../document/text.ts'
import { wordsOf } from '../document/words.ts'

export type { Location }

export const textAt = ({ block, span, quote }: Location): string =>
  quote ?? (span ? inlineText(block.node).slice(span.from, span.to) : clip(readerText(block.node, 200), 200))

export function anchorAt(doc: Node, location: Location): TextAnchor {
  const block = anchorOf(location.block, BlockIds.of(doc))
  if (!location.span) return { block, quote: textAt(location), offset: 0, prefix: '', suffix: '', whole: true }
  return { block, ...quoteAt(inlineText(location.block.node), location.span) }
}

/**
 * A thread's text in its changed block. A patch stops at `relocate`, since it overwrites what it finds. A thread only
 * points, so it also takes the only occurrence of its text, or what is left of that text after an edit.
 */
function findInBlock(text: string, anchor: TextAnchor): Span | undefined {
  const { prefix, quote, suffix } = anchor
  const found = relocate(text, anchor)
  if (found) return found
  const only = text.indexOf(quote)
  const wasAlone = !(prefix + suffix).includes(quote) && prefix.length + suffix.length < 2 * CONTEXT
  if (wasAlone && only >= 0 && only === text.lastIndexOf(quote)) return { from: only, to: only + quote.length }
  if (wordsOf(quote).length === 1) return undefined
  const span = mapSpan(prefix + quote + suffix, text, { from: prefix.length, to: prefix.length + quote.length })
  return span && span.to - span.from >= quote.length / 2 && span.to - span.from <= quote.length * 3 ? span : undefined
}

/** How many characters of quote and context must agree for a quote to count as the same one in another block. */
const ENOUGH = 16

/** For a thread whose paragraph was split or joined. In a whole document chance matches are likelier, so more must agree. */
function findInDocument(doc: Node, anchor: TextAnchor): Location | undefined {
  const { quote, prefix, suffix } = anchor
  const needed = Math.min(ENOUGH, quote.length + Math.max(prefix.length, suffix.length))
  const scored: [Location, number][] = []
  walkCandidates(wholeOf(doc), quote, (block) => {
    eachMatch(inlineText(block.node), anchor, (span, left, right) => {
      if (quote.length + left + right >= needed && (left + right > 5 || quote.length >= ENOUGH))
        scored.push([{ block, span }, 1 + left + right])
    })
  })
  return soleBest(scored)
}

const countOf = (quote: string, text: string): number => text.split(quote).length - 1

/** A thread's anchor once an edit has removed its text. `rest` is what is left of its block. */
export function detachedAnchor(doc: Node, location: Location, rest: Node | undefined): TextAnchor {
  const anchor = anchorAt(doc, location)
  return { ...anchor, detached: true, others: rest ? countOf(anchor.quote, inlineText(rest)) : 0 }
}

/** The words of a detached thread, if they have come back. The same words elsewhere in the block do not count. */
function findReturned(anchor: TextAnchor, block: Block | undefined): Location | undefined {
  const { quote, prefix, suffix, others = countOf(quote, `${prefix}\0${suffix}`) } = anchor
  const text = block?.node.isTextblock ? inlineText(block.node) : ''
  const span = countOf(quote, text) > others ? findInBlock(text, anchor) : undefined
  return span && text.slice(span.from, span.to) === quote ? { block: block!, span } : undefined
}

/** Widens a thread to all the words that it was first on, if they are back around what was left of them. */
export function withFormer(location: Location | undefined, former: string | undefined): Location | undefined {
  if (!location?.span || former === undefined) return location
  const from = inlineText(location.block.node).lastIndexOf(former, location.span.from)
  return from >= 0 && from + former.length >= location.span.to
    ? { ...location, span: { from, to: from + former.length } }
    : location
}

/** Where a thread is now, whoever has edited the document since. Undefined if its text is gone. */
export const findLocation = (doc: Node, anchor: TextAnchor): Location | undefined =>
  withFormer(findQuote(doc, anchor), anchor.former)

/** A thread that begins at `first`, with all the text up to its `end`. If that has gone or moved far, only `first`. */
export function throughEnd(doc: Node, first: Location, end: TextAnchor): Location {
  const last = findLocation(doc, end)
  const [from, to] = [pathOf(first.block), last ? pathOf(last.block) : []]
  if (!last || comparePaths(from, to) >= 0 || to[0]! - from[0]! > MAX_BLOCKS) return first
  const rest: Location[] = []
  walk({ parent: rootOf(doc), from: from[0]!, to: to[0]! + 1 }, (block) => {
    const path = pathOf(block)
    if (block.node.isTextblock && comparePaths(from, path) < 0 && comparePaths(path, to) < 0) rest.push({ block })
  })
  rest.push(last)
  return { ...first, rest, quote: clip([first, ...rest].map(textAt).join('\n'), 1000) }
}

const MAX_BLOCKS = 200

const OTHER_TYPE = new Map([
  ['paragraph', 'heading'],
  ['heading', 'paragraph'],
])

/** A paragraph that has become a heading, or the reverse. */
function locateRetyped(doc: Node, anchor: Anchor): Located | undefined {
  const type = OTHER_TYPE.get(anchor.type)
  const block = type && locate(doc, { ...anchor, type })?.block
  return block && hasItsWords(anchor, block.node) ? { block, unchanged: false } : undefined
}

function findQuote(doc: Node, anchor: TextAnchor): Location | undefined {
  const located = locate(doc, anchor.block) ?? (anchor.detached ? undefined : locateRetyped(doc, anchor.block))
  const block = located?.block
  if (located?.unchanged)
    return {
      block: block!,
      span: anchor.whole ? undefined : { from: anchor.offset, to: anchor.offset + anchor.quote.length },
    }
  if (anchor.detached)
    return anchor.whole
      ? undefined
      : (findReturned(anchor, block) ??
          findMovedQuote(doc, anchor.block, anchor, inlineText, () => anchor.others !== 0))
  if (anchor.whole) return block && { block }
  const span = block?.node.isTextblock ? findInBlock(inlineText(block.node), anchor) : undefined
  return span ? { block: block!, span } : anchor.block.twin ? undefined : findInDocument(doc, anchor)
}

/** Where a location is after one of Stet's own edits. `fresh` are the textblocks that the edit made or changed. */
export function followLocation(location: Location, after: Node, fresh: readonly Block[]): Location | undefined {
  const block = findByKey(after, keyOf(location.block.node), pathOf(location.block))
  if (!location.span) return block && { block }
  const text = inlineText(location.block.node)
  const quote = quoteAt(text, location.span)
  const span = block?.node.isTextblock ? mapSpan(text, inlineText(block.node), location.span) : undefined
  const rest = span && { block: block!, span }
  if (rest && textAt(rest).trim() === quote.quote.trim()) return rest
  // The edit may have moved the text to another block, as splitting a paragraph does.
  for (const other of fresh.filter(({ node }) => node !== block?.node)) {
    const moved = relocate(inlineText(other.node), quote)
    if (moved) return { block: other, span: moved }
  }
  return rest
}
