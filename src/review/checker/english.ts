/** The word lists that the build gathers. They are read when they are first needed. */
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'

/** How common a word is. A lower rank is commoner. */
export const RANK = { everyday: 0, common: 1, familiar: 2, uncommon: 3, rare: 4 }

export interface English {
  /** In lower case, and in every dialect. */
  readonly ranks: ReadonlyMap<string, number>
  /** The American, British, Canadian and Australian spelling of a word on which the first two differ. */
  readonly variants: ReadonlyMap<string, readonly string[]>
  /** What a known misspelling stands for, with commas between several. */
  readonly corrections: ReadonlyMap<string, string>
}

let loaded: English | undefined

export function english(): English {
  if (loaded) return loaded
  const lists: { words: string[]; variants: string[][]; misspellings: string } = JSON.parse(
    readFileSync(createRequire(import.meta.url).resolve('#english'), 'utf8'),
  )
  const ranks = new Map<string, number>()
  for (const [rank, words] of lists.words.entries()) for (const word of words.split(' ')) ranks.set(word, rank)
  loaded = {
    ranks,
    variants: new Map(lists.variants.flatMap((forms) => forms.map((form) => [form, forms]))),
    corrections: new Map(lists.misspellings.split('\n').map((line) => line.split('->') as [string, string])),
  }
  return loaded
}

export const rankOf = (word: string): number => english().ranks.get(word) ?? Infinity
