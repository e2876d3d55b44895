import { differences, type Gap } from './sequence.ts'

/** Scripts that are written without spaces, where each character counts as a word. */
export const UNSPACED = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}'

const WORD = new RegExp(
  `(?:(?![${UNSPACED}])[\\p{L}\\p{N}]\\p{M}*)+|[^](?:[\\p{M}\\p{Emoji_Modifier}]|\\u200d\\p{Extended_Pictographic})*`,
  'gu',
)

/** Cuts text into words and single other characters, never inside a surrogate pair or before a combining mark. */
export const wordsOf = (text: string): string[] => text.match(WORD) ?? []

/** A unit of comparison, and the room it takes. */
export interface Word {
  readonly token: string
  readonly size: number
}

export function sizedWords(text: string, tokenFor: (word: string) => string = (word) => word): Word[] {
  return wordsOf(text).map((word) => ({ token: tokenFor(word), size: word.length }))
}

function offsetsOf(words: readonly Word[]): number[] {
  const offsets = [0]
  for (const { size } of words) offsets.push(offsets.at(-1)! + size)
  return offsets
}

/** Where two series of words differ, as offsets. */
export function wordDifferences(a: readonly Word[], b: readonly Word[]): Gap[] {
  const [atA, atB] = [offsetsOf(a), offsetsOf(b)]
  const tokens = (words: readonly Word[]): string[] => words.map((word) => word.token)
  return differences(tokens(a), tokens(b)).map(({ fromA, toA, fromB, toB }) => ({
    fromA: atA[fromA]!,
    toA: atA[toA]!,
    fromB: atB[fromB]!,
    toB: atB[toB]!,
  }))
}

export const splitsPair = (text: string, offset: number): boolean =>
  offset > 0 && text.codePointAt(offset - 1)! > 0xffff

/** A gap between two texts without the characters that its sides share at either end. */
export function narrow(a: string, b: string, gap: Gap): Gap {
  let { fromA, toA, fromB, toB } = gap
  for (; fromA < toA && fromB < toB && a[fromA] === b[fromB]; fromA++) fromB++
  if (fromA > gap.fromA && splitsPair(a, fromA)) [fromA, fromB] = [fromA - 1, fromB - 1]
  for (; fromA < toA && fromB < toB && a[toA - 1] === b[toB - 1]; toA--) toB--
  if (toA < gap.toA && splitsPair(a, toA)) [toA, toB] = [toA + 1, toB + 1]
  return { fromA, toA, fromB, toB }
}

/** The characters that differ between two texts, found word by word. */
export function textDifferences(a: string, b: string): Gap[] {
  return wordDifferences(sizedWords(a), sizedWords(b)).map((gap) => narrow(a, b, gap))
}
