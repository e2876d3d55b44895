import { textDifferences } from '../../document/words.ts'

/** Each try parses the block, so a long one gets as many as fit in this many characters, and a few at least. */
const BUDGET = 2_000_000
const MIN_TRIES = 8

/** `plain`, which `holds` rejects, with only those changes towards `safe`, which it accepts, that it needs. */
export function leastChange(plain: string, safe: string, holds: (text: string) => boolean): string {
  const changes = textDifferences(plain, safe)
  let [needed, tries] = [changes.map(() => true), Math.max(MIN_TRIES, BUDGET / safe.length)]
  const textWith = (chosen: readonly boolean[]): string => {
    let [text, done] = ['', 0]
    changes.forEach(({ fromA, toA, fromB, toB }, i) => {
      if (!chosen[i]) return
      text += plain.slice(done, fromA) + safe.slice(fromB, toB)
      done = toA
    })
    return text + plain.slice(done)
  }
  const drop = (from: number, to: number): void => {
    if (tries-- <= 0) return
    const fewer = [...needed].fill(false, from, to)
    if (holds(textWith(fewer))) needed = fewer
    else if (to - from > 1) {
      const middle = (from + to) >> 1
      drop(middle, to)
      drop(from, middle)
    }
  }
  // Dropping one change can make another needless, as with the two ends of a pair.
  for (let count = Infinity; count > needed.filter(Boolean).length; ) {
    count = needed.filter(Boolean).length
    if (count > 1) drop(0, changes.length)
  }
  return textWith(needed)
}
