/** Where a hunk of words or marks applies in a block that may have changed, and what it puts there. */

import { setIfUndefined } from 'lib0/map'
import type { Mark, Node } from 'prosemirror-model'
import { sameExceptContent, sameMarks, sameMarkup } from '../node.ts'
import { type Quote, quoteAt, relocate, spanMapping, stretchSpan } from '../quote.ts'
import { isCodeBlock } from '../schema/roles.ts'
import type { Span } from '../text.ts'
import { eachKept, Units, unitsOf } from './inline.ts'
import { isTaken } from './insertions.ts'

export interface InlineHunk {
  readonly quote: Quote
  readonly was: Units
  readonly nodes: readonly Node[]
}

/** After this many searches for one quote in a block, as in undoing a replace-all, its places there are listed once. */
const SEARCHES = 8

/** In code and front matter the next line is another statement or key, so the nearest word on one side in its own line must agree. */
function isOnItsLine(text: string, { from, to }: Span, { prefix, suffix }: Quote): boolean {
  const left = /(?:^|[^\p{L}\p{N}])[\p{L}\p{N}]+[^\p{L}\p{N}\n]*$/u.exec(prefix)?.[0] ?? ''
  const right = /^[^\p{L}\p{N}\n]*[\p{L}\p{N}]*/u.exec(suffix)![0]
  const sides = [
    [left, text.endsWith(left, from)],
    [right, text.startsWith(right, to)],
  ] as const
  const worded = sides.filter(([side]) => /[\p{L}\p{N}]/u.test(side))
  return worded.length === 0 || worded.some(([, agrees]) => agrees)
}

/** A block that has changed since a patch was made. It keeps what all the hunks in it need, so that each costs little. */
export class ChangedBlock {
  private readonly units: Units
  private readonly searches = new Map<string, number>()
  private readonly places = new Map<string, Map<string, Span[]>>()
  private mapping: ReturnType<typeof spanMapping> | undefined

  constructor(private readonly block: Node) {
    this.units = new Units(block.children)
  }

  /** `earlier` is the block as the hunk knew it, if that is at hand. */
  find({ quote, nodes }: InlineHunk, earlier: Node | undefined): Span | undefined {
    const { text } = this.units
    const isInLine = isCodeBlock(this.block) && !(quote.quote + unitsOf(nodes)).includes('\n')
    const mayBe = (span: Span): boolean => !isInLine || isOnItsLine(text, span, quote)
    if (!earlier) return this.inSameContext(quote) ?? relocate(text, quote, mayBe)
    this.mapping ??= spanMapping(unitsOf(earlier.children), this.units.text)
    const span = this.mapping({ from: quote.offset, to: quote.offset + quote.quote.length })
    return span?.isIntact ? span : undefined
  }

  /** False if someone has formatted the words since, or has written where the hunk inserts. */
  fits({ quote, was, nodes }: InlineHunk, { from, to }: Span): boolean {
    let fits = from < to || !isTaken(this.units.text, from, unitsOf(nodes), quote)
    eachKept(was, new Units(this.units.slice(from, to)), [], (old, is) => {
      fits &&= old.isText
        ? is.isText && sameMarks(old, is)
        : sameExceptContent(old, is) && old.textContent === is.textContent
    })
    return fits
  }

  /** The one place that has the quote with all its context, which `relocate` would find too. */
  private inSameContext({ quote, prefix, suffix }: Quote): Span | undefined {
    const { text } = this.units
    // An empty quote is everywhere, so it is listed by what follows it.
    const needle = quote || suffix.slice(0, 2)
    this.searches.set(needle, (this.searches.get(needle) ?? 0) + 1)
    if (needle === '' || this.searches.get(needle)! <= SEARCHES) return undefined
    const places = setIfUndefined(this.places, `${quote.length} ${needle}`, () => {
      const all = new Map<string, Span[]>()
      for (let from = text.indexOf(needle); from >= 0; from = text.indexOf(needle, from + 1)) {
        const span = { from, to: from + quote.length }
        const found = quoteAt(text, span)
        setIfUndefined(all, `${found.prefix}\0${found.suffix}`, (): Span[] => []).push(span)
      }
      return all
    })
    const spans = places.get(`${prefix}\0${suffix}`)
    return spans?.length === 1 ? spans[0] : undefined
  }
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
