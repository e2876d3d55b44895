/** Remembering a piece of text, and finding it after the text has changed. Patches, threads and the browser share this. */
import { headOf, tailOf } from './characters.ts'
import { firstIndex, type Gap } from './sequence.ts'
import type { Span } from './text.ts'
import { sizedWords, textDifferences, wordDifferences, wordsOf } from './words.ts'

/** How many characters a quote keeps from each side. A shorter prefix or suffix reached the end of its block. */
export const CONTEXT = 32

/** "six" in "at six today" is `{ quote: 'six', offset: 3, prefix: 'at ', suffix: ' today' }`. It is empty for a caret. */
export interface Quote {
  readonly quote: string
  readonly offset: number
  readonly prefix: string
  readonly suffix: string
  /** The other places in its text that could be taken for it: how many, and how well the best fits its context. */
  readonly rivals?: readonly [count: number, score: number] | undefined
}

export const quoteAt = (text: string, { from, to }: Span): Quote => ({
  quote: text.slice(from, to),
  offset: from,
  prefix: tailOf(text, CONTEXT, from),
  suffix: headOf(text, CONTEXT, to),
})

/** How many characters are equal, going from these offsets in `direction`. */
export function agreement(a: string, atA: number, b: string, atB: number, direction: -1 | 1): number {
  let count = 0
  for (let by = 0; a.charCodeAt(atA + by) === b.charCodeAt(atB + by); by += direction) count++
  return count
}

/** The item that scores highest, unless none scores or two tie. */
export function soleBest<T>(scored: readonly (readonly [T, number])[]): T | undefined {
  const [best, second] = scored.filter(([, score]) => score > 0).sort((x, y) => y[1] - x[1])
  return best && best[1] !== second?.[1] ? best[0] : undefined
}

/** Visits each occurrence of the quoted text, with how many characters of the prefix and of the suffix are beside it. */
export function eachMatch(text: string, wanted: Quote, visit: (span: Span, left: number, right: number) => void): void {
  const { quote, prefix, suffix } = wanted
  for (let from = text.indexOf(quote); from >= 0; from = from < text.length ? text.indexOf(quote, from + 1) : -1) {
    const to = from + quote.length
    visit({ from, to }, agreement(prefix, prefix.length - 1, text, from - 1, -1), agreement(suffix, 0, text, to, 1))
  }
}

const isOneWord = (first = ' ', second = ' '): boolean => wordsOf(first + second).length === 1

/** The places that could be the quote's, each with how much of the context agrees. "six" in "sixty" is none. */
function candidatesFor(text: string, wanted: Quote): [Span, number][] {
  const { quote, prefix, suffix } = wanted
  const scored: [Span, number][] = []
  eachMatch(text, wanted, (span, before, after) => {
    // Reaching the end of the block, as the context did, counts as one more equal character.
    const left = before + Number(before === prefix.length && before === span.from && before < CONTEXT)
    const right = after + Number(after === suffix.length && after === text.length - span.to && after < CONTEXT)
    if (left === 0 && isOneWord(text[span.from - 1], quote[0])) return
    if (right === 0 && isOneWord(quote.at(-1), text[span.to])) return
    const hasOneSide = left > Math.min(3, prefix.length) || right > Math.min(3, suffix.length)
    if (hasOneSide || (quote !== '' && left > 0 && right > 0)) scored.push([span, left + right])
  })
  return scored
}

export function rivalsOf(text: string, wanted: Quote): Quote['rivals'] {
  const others = candidatesFor(text, wanted).filter(([{ from }]) => from !== wanted.offset)
  return others.length > 0 ? [others.length, others.reduce((most, [, score]) => Math.max(most, score), 0)] : undefined
}

/** Finds a quote by its context, when it is not known how the text changed. Gives up on a tie. */
export function relocate(text: string, wanted: Quote, mayBe: (span: Span) => boolean = () => true): Span | undefined {
  const [candidates, [count, score] = [0, 0]] = [candidatesFor(text, wanted), wanted.rivals]
  // If a place has gone, it may be the quote's own, so what is left must fit better than the others did.
  const needed = candidates.length > count ? 0 : score
  return soleBest(candidates.filter(([span, own]) => own > needed && mayBe(span)))
}

/**
 * Follows a span from one known version of a text to the next. If a word in it changed, it is not `isIntact`, and runs
 * from the first to the last of its words that stayed. Undefined if none did.
 */
export const mapSpan = (before: string, after: string, span: Span): MappedSpan => spanMapping(before, after)(span)

type MappedSpan = (Span & { isIntact: boolean }) | undefined

/** `mapSpan` for many spans. */
export function spanMapping(before: string, after: string): (span: Span) => MappedSpan {
  const gaps = wordDifferences(sizedWords(before), sizedWords(after))
  return (span) => mapThrough(gaps, before, span)
}

function mapThrough(gaps: readonly Gap[], before: string, span: Span): MappedSpan {
  const next = firstIndex(gaps.length, (index) => gaps[index]!.toA > span.from)
  if (next === gaps.length || gaps[next]!.fromA >= span.to) {
    const { toA = 0, toB = 0 } = gaps[next - 1] ?? {}
    return { from: span.from + toB - toA, to: span.to + toB - toA, isIntact: true }
  }
  let rest: Span | undefined
  let [start, shift] = [0, 0]
  for (const gap of [...gaps, { fromA: before.length, toA: 0, toB: 0 }]) {
    const from = Math.max(start, span.from)
    const stayed = before.slice(from, Math.max(from, Math.min(gap.fromA, span.to)))
    if (stayed.trim() !== '')
      rest = { from: rest?.from ?? from + shift + stayed.search(/\S/), to: from + shift + stayed.trimEnd().length }
    ;[start, shift] = [gap.toA, gap.toB - gap.toA]
  }
  return rest && { ...rest, isIntact: false }
}

/** Follows a span through typing inside it, letter by letter. Undefined unless half of it and half of the text are left. */
export function stretchSpan(before: string, after: string, span: Span): Span | undefined {
  const gaps = textDifferences(before, after)
  const lostOf = ({ from, to }: Span): number =>
    gaps.reduce((sum, { fromA, toA }) => sum + Math.max(0, Math.min(to, toA) - Math.max(from, fromA)), 0) / (to - from)
  if (lostOf(span) > 0.5 || lostOf({ from: 0, to: before.length }) > 0.5) return undefined
  const first = gaps.findLast(({ fromA }) => fromA <= span.from) ?? { toA: 0, toB: 0 }
  const last = gaps.findLast(({ fromA }) => fromA < span.to)
  const to = !last ? span.to : last.toA >= span.to ? last.fromB : span.to + last.toB - last.toA
  return { from: Math.max(span.from, first.toA) + first.toB - first.toA, to }
}
