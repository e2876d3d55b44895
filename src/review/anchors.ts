/** Where a thread is: made from a quote, carried through Stet's own edits, and found again after anyone else's. */
import type { Node } from 'prosemirror-model'
import { type Block, contentOf, findByKey, pathOf, rootOf } from '../document/blocks.ts'
import { clip } from '../document/errors.ts'
import { BlockIds } from '../document/ids.ts'
import { keyOf } from '../document/node.ts'
import { agreement, anchorOf, CONTEXT, locate, locateQuote, soleBest } from '../document/patch/anchor.ts'
import type { TextAnchor } from '../document/review.ts'
import { walkCandidates } from '../document/search-filter.ts'
import { inlineText, readerText, type Span } from '../document/text.ts'
import { sizedWords, wordDifferences, wordsOf } from '../document/words.ts'

/** A stretch of a textblock's text, or without `span` a whole block. */
export interface Location {
  readonly block: Block
  readonly span?: Span | undefined
}

export const textAt = ({ block, span }: Location): string =>
  span ? inlineText(block.node).slice(span.from, span.to) : clip(readerText(block.node, 200), 200)

export function anchorAt(doc: Node, location: Location): TextAnchor {
  const block = anchorOf(location.block, BlockIds.of(doc))
  if (!location.span) return { block, quote: textAt(location), offset: 0, prefix: '', suffix: '', whole: true }
  const [text, { from, to }] = [inlineText(location.block.node), location.span]
  return {
    block,
    quote: textAt(location),
    offset: from,
    prefix: text.slice(Math.max(0, from - CONTEXT), from),
    suffix: text.slice(to, to + CONTEXT),
  }
}

/** What is left of a span after a text has changed: from the first to the last of its words that stayed. */
function mapSpan(before: string, after: string, span: Span): Span | undefined {
  let kept: Span | undefined
  let [fromA, fromB] = [0, 0]
  for (const gap of [
    ...wordDifferences(sizedWords(before), sizedWords(after)),
    { fromA: before.length, toA: 0, toB: 0 },
  ]) {
    const [from, to] = [Math.max(fromA, span.from), Math.min(gap.fromA, span.to)]
    const stayed = before.slice(from, Math.max(from, to))
    const shift = fromB - fromA
    if (stayed.trim() !== '')
      kept = { from: kept?.from ?? from + shift + stayed.search(/\S/), to: from + shift + stayed.trimEnd().length }
    ;[fromA, fromB] = [gap.toA, gap.toB]
  }
  return kept
}

/** The quote in a block that has changed: as it was, or else edited between its old surroundings. */
function spanIn(text: string, anchor: TextAnchor): Span | undefined {
  const { prefix, quote, suffix } = anchor
  const from = locateQuote(text, quote, anchor)
  if (from !== undefined) return { from, to: from + quote.length }
  const only = text.indexOf(quote)
  const wasAlone = !(prefix + suffix).includes(quote) && prefix.length + suffix.length < 2 * CONTEXT
  if (wasAlone && only >= 0 && only === text.lastIndexOf(quote)) return { from: only, to: only + quote.length }
  if (wordsOf(quote).length === 1) return undefined
  const span = mapSpan(prefix + quote + suffix, text, { from: prefix.length, to: prefix.length + quote.length })
  return span && span.to - span.from >= quote.length / 2 && span.to - span.from <= quote.length * 3 ? span : undefined
}

/** How many characters of quote and context must agree for a quote to count as the same one in another block. */
const ENOUGH = 16

/** The quote anywhere, as after its paragraph was split, joined or moved and edited. */
function findAnywhere(doc: Node, { quote, prefix, suffix }: TextAnchor): Location | undefined {
  const scored: [Location, number][] = []
  walkCandidates(contentOf(rootOf(doc)), quote, (block) => {
    const text = inlineText(block.node)
    for (let from = text.indexOf(quote); from >= 0; from = text.indexOf(quote, from + quote.length)) {
      const to = from + quote.length
      const context = agreement(prefix, prefix.length - 1, text, from - 1, -1) + agreement(suffix, 0, text, to, 1)
      const needed = Math.min(ENOUGH, quote.length + Math.max(prefix.length, suffix.length))
      if (quote.length + context >= needed && (context > 5 || quote.length >= ENOUGH))
        scored.push([{ block, span: { from, to } }, 1 + context])
    }
  })
  return soleBest(scored)
}

/** Undefined if the thread is detached. */
export function findLocation(doc: Node, anchor: TextAnchor): Location | undefined {
  const located = locate(doc, anchor.block)
  const block = located?.block
  if (located?.unchanged)
    return {
      block: block!,
      span: anchor.whole ? undefined : { from: anchor.offset, to: anchor.offset + anchor.quote.length },
    }
  if (anchor.detached) return undefined
  if (anchor.whole) return block && { block }
  const span = block?.node.isTextblock ? spanIn(inlineText(block.node), anchor) : undefined
  return span ? { block: block!, span } : anchor.block.twin ? undefined : findAnywhere(doc, anchor)
}

/** Where a location is after an edit. `fresh` are the textblocks that the edit made or changed. */
export function followLocation(location: Location, after: Node, fresh: readonly Block[]): Location | undefined {
  const block = findByKey(after, keyOf(location.block.node), pathOf(location.block))
  if (!location.span) return block && { block }
  const [text, quote] = [inlineText(location.block.node), textAt(location)]
  const span = block?.node.isTextblock ? mapSpan(text, inlineText(block.node), location.span) : undefined
  if (span && inlineText(block!.node).slice(span.from, span.to) === quote.trim()) return { block: block!, span }
  // A rewrite may have carried the text to another block, with some of what stood beside it.
  const context = {
    prefix: text.slice(0, location.span.from).slice(-CONTEXT),
    suffix: text.slice(location.span.to, location.span.to + CONTEXT),
  }
  for (const other of fresh.filter(({ node }) => node !== block?.node)) {
    const from = locateQuote(inlineText(other.node), quote, context)
    if (from !== undefined) return { block: other, span: { from, to: from + quote.length } }
  }
  return span && { block: block!, span }
}
