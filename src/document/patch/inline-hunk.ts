/** Where a hunk of words or marks applies in a block that may have changed, and what it puts there. */
import type { Mark, Node } from 'prosemirror-model'
import { sameExceptContent, sameMarks, sameMarkup } from '../node.ts'
import { mapSpan, type Quote, relocate, stretchSpan } from '../quote.ts'
import type { Span } from '../text.ts'
import { eachKept, Units, unitsOf } from './inline.ts'
import { isTaken } from './insertions.ts'

export interface InlineHunk {
  readonly quote: Quote
  readonly was: Units
  readonly nodes: readonly Node[]
}

/** `earlier` is the block as the hunk knew it, if that is at hand. */
export function findInChanged({ quote }: InlineHunk, block: Node, earlier: Node | undefined): Span | undefined {
  const text = unitsOf(block.children)
  if (!earlier) return relocate(text, quote)
  const span = mapSpan(unitsOf(earlier.children), text, { from: quote.offset, to: quote.offset + quote.quote.length })
  return span?.isIntact ? span : undefined
}

/** False if someone has formatted the words since, or has written where the hunk inserts. */
export function fitsAt({ quote, was, nodes }: InlineHunk, block: Node, { from, to }: Span): boolean {
  const units = new Units(block.children)
  let fits = from < to || !isTaken(units.text, from, unitsOf(nodes), quote)
  eachKept(was, new Units(units.slice(from, to)), [], (old, is) => {
    fits &&= old.isText
      ? is.isText && sameMarks(old, is)
      : sameExceptContent(old, is) && old.textContent === is.textContent
  })
  return fits
}

/** Formatting overwrites no words, so it still applies to words that someone has typed in, and takes in their typing. */
export function restyleChanged(
  { quote, was, nodes }: InlineHunk,
  block: Node,
  earlier: Node | undefined,
): (Span & { nodes: Node[] }) | undefined {
  const units = new Units(block.children)
  const [text, from] = earlier
    ? [unitsOf(earlier.children), quote.offset]
    : [quote.prefix + quote.quote + quote.suffix, quote.prefix.length]
  const span = stretchSpan(text, units.text, { from, to: from + quote.quote.length })
  const without = (marks: readonly Mark[], others: readonly Mark[]): Mark[] =>
    marks.filter((mark) => !others.some((other) => sameMarkup(mark, other)))
  const [added, removed]: [Mark[], Mark[]] = [[], []]
  eachKept(was, new Units(nodes), [], (old, is) => {
    added.push(...without(is.marks, [...old.marks, ...added]))
    removed.push(...without(old.marks, is.marks))
  })
  const restyle = (node: Node): Node =>
    node.isText ? node.mark([...without(node.marks, [...removed, ...added]), ...added]) : node
  return span && { ...span, nodes: units.slice(span.from, span.to).map(restyle) }
}
