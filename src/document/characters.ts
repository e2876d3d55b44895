/** Cutting text between characters as a reader sees them, so that an emoji, a flag or a letter with its accent stays whole. */
import { lazy } from './lazy.ts'

/** One of these stands beside every offset that lies inside a character. */
const JOINS = /\u200d|[\p{M}\p{Cs}\u1160-\u11ff]/u
const FLAG_LETTER = /\p{Regional_Indicator}/u
/** Only this many units on either side are looked at, so the cost does not grow with the text. */
const REACH = 64

const segmenter = lazy(() => new Intl.Segmenter())

/** Sorts as people do: 9 before 10, and without regard to case. */
export const collator = lazy(() => new Intl.Collator('en', { numeric: true, sensitivity: 'accent' }))

/** The offset itself, or if that is inside a character, its start (-1) or its end (1). */
export function boundaryAt(text: string, offset: number, direction: -1 | 1): number {
  if (offset <= 0 || offset >= text.length) return Math.max(0, Math.min(offset, text.length))
  if (!JOINS.test(text[offset]!) && !JOINS.test(text[offset - 1]!)) return offset
  const outsidePair = (at: number): number => (text.codePointAt(at - 1)! > 0xffff ? at - 1 : at)
  let from = outsidePair(Math.max(0, offset - REACH))
  // A flag is two letters, so a row of flags can only be read from its start.
  while (FLAG_LETTER.test(text.slice(Math.max(0, from - 2), from))) from -= 2
  const to = outsidePair(offset + REACH)
  const { index, segment } = segmenter()
    .segment(text.slice(from, to))
    .containing(offset - from)!
  return from + index === offset || direction < 0 ? from + index : from + index + segment.length
}

/** The text after `from`: `length` units, or the few more that complete the last character. */
export const headOf = (text: string, length: number, from = 0): string =>
  text.slice(from, boundaryAt(text, from + length, 1))

/** The text before `to`, likewise. */
export const tailOf = (text: string, length: number, to = text.length): string =>
  text.slice(boundaryAt(text, to - length, -1), to)
