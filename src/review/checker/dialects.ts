/** Words that English-speaking countries spell differently. */
import { english } from './english.ts'
import { type Flag, withInitialOf } from './flag.ts'
import type { Dialect } from './harper.ts'
import type { Prose } from './prose.ts'
import type { Counts } from './vocabulary.ts'

const COLUMNS: Record<Dialect, number> = { american: 0, british: 1, canadian: 2, australian: 3, indian: 1 }

const stemOf = (word: string): string => word.replace(/(?:e?s|e?d|ing|e|ations?|al|able|ers?)$/, '')

/** Gives the spelling that `word` should have, and why. */
type Choice = (
  word: string,
  forms: readonly string[],
) => Pick<Flag, 'rule' | 'kind' | 'message' | 'replacements'> | undefined

function flagsBy(choose: Choice, { text, words }: Prose): Flag[] {
  return words.flatMap(({ word, from, to }) => {
    const forms = english().variants.get(word)
    // In the middle of a sentence, a capital marks a name, which keeps its spelling.
    const chosen = forms && (text[from] === word[0] || from === 0) ? choose(word, forms) : undefined
    if (!chosen) return []
    const replacements = chosen.replacements.map((one) => withInitialOf(text[from]!, one))
    return { ...chosen, from, to, replacements, isSure: chosen.kind === 'spelling' && text[from] === word[0] }
  })
}

export function dialectFlags(dialect: Dialect, prose: Prose): Flag[] {
  const message = `This is not the ${withInitialOf('A', dialect)} spelling.`
  return flagsBy((word, forms) => {
    const right = forms[COLUMNS[dialect]]!
    // Oxford's dictionaries write -ize.
    const isOxford = dialect === 'british' && word.replace('iz', 'is') === right
    return word === right || isOxford
      ? undefined
      : { rule: 'Dialect', kind: 'spelling', message, replacements: [right] }
  }, prose)
}

/** One flag for each word that these blocks spell in two ways, where the rarer way first stands. They go by the block's text. */
export function mixedSpellings(blocks: readonly Prose[], counts: Counts): Map<string, Flag[]> {
  const uses = new Map<string, number>()
  for (const word of english().variants.keys())
    if (counts.has(word)) uses.set(stemOf(word), (uses.get(stemOf(word)) ?? 0) + counts.get(word)!)
  const reported = new Set<string>()
  const choose: Choice = (word, [american, british]) => {
    const other = word === american ? british! : american!
    const [own, others] = [word, other].map((form) => uses.get(stemOf(form)) ?? 0) as [number, number]
    if (own > others || stemOf(word) === stemOf(other) || reported.has(stemOf(american!))) return undefined
    reported.add(stemOf(american!))
    const message = `Both spellings are used: ${own} like "${word}", and ${others} like "${other}".`
    return { rule: 'MixedSpelling', kind: 'consistency', message, replacements: [other] }
  }
  return new Map(
    blocks.map((prose) => [prose.text, flagsBy(choose, prose)] as const).filter(([, flags]) => flags.length > 0),
  )
}
