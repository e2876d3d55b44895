/** An unknown word is no fault. It is one if it is a known misspelling, or one slip away from a much commoner word. */
import { english, RANK, rankOf } from './english.ts'
import { type Flag, withInitialOf } from './flag.ts'
import { hasSentences, type Prose, startsSentence, unknownIn, type Word } from './prose.ts'
import type { Counts } from './vocabulary.ts'

const PREFIX = /^(?:un|re|de|pre|non|sub|super|multi|auto|over|under|inter|mis|co|anti|semi|meta|micro|mono|post|cross)/
/** Each ending, and what it may have replaced. Endings that people often spell wrongly after a stem are not here. */
const ENDINGS: readonly (readonly [RegExp, ...string[]])[] = [
  [/(?<![sxy])s$/, ''],
  [/(?<!e)(?:ed|ing|ers?|ors?)$/, '', 'e'],
  [/(?:abl[ey]|ability|i[sz](?:e[sd]?|ing|ations?)|if(?:y|ied|ies)|ish)$/, '', 'e'],
  [/(?<!y)(?:ness|less|like|wise)$/, ''],
]

function isDerived(word: string, depth = 2): boolean {
  if (word.length >= 3 && rankOf(word) <= (word.length > 4 ? RANK.rare : RANK.familiar)) return true
  const stems = ENDINGS.flatMap(([ending, ...was]) =>
    ending.test(word) ? was.map((end) => word.replace(ending, end)) : [],
  )
  if (PREFIX.test(word)) stems.push(word.replace(PREFIX, ''))
  return depth > 0 && stems.some((stem) => stem.length >= 4 && isDerived(stem, depth - 1))
}

const isCompound = (word: string): boolean =>
  [...word].some(
    (_, at) =>
      at >= 3 &&
      word.length - at >= 3 &&
      [word.slice(0, at), word.slice(at)].every((part) => rankOf(part) <= RANK.common),
  )

/** The words that are one slip away. Swapped and doubled letters are `typical`: hardly any term differs from a word so. */
function neighbours(word: string): { typical: Set<string>; all: Set<string> } {
  const [typical, all] = [new Set<string>(), new Set<string>()]
  for (let at = 0; at <= word.length; at++) {
    const [head, here, tail] = [word.slice(0, at), word[at] ?? '', word.slice(at + 1)]
    if (tail) typical.add(head + tail[0] + here + tail.slice(1))
    if (here) typical.add(here === tail[0] ? head + tail : head + here + here + tail)
    // Terms often add a first or a last letter to a word, or cut its end off.
    if (at > 0) all.add(head + tail)
    for (const letter of at > 0 ? 'abcdefghijklmnopqrstuvwxyz' : '')
      all.add(head + letter + tail).add(head + letter + here + tail)
  }
  return { typical, all: new Set([...typical, ...all]) }
}

/** A word that a folder uses this often is its own term. */
const OWN_TERM = 3

type Verdict = Pick<Flag, 'rule' | 'message' | 'replacements' | 'isSure'>

export class Speller {
  private readonly verdicts = new Map<string, Verdict | undefined>()

  constructor(private readonly counts: Counts) {}

  flags({ text, words }: Prose): Flag[] {
    const unknown = hasSentences(words) ? 0 : unknownIn(words)
    return words.flatMap(({ word: whole, from, to }, index) => {
      const word = whole.replace(/'s$/, '')
      if (english().ranks.has(word) || !/^[a-z]{3,40}$/.test(word)) return []
      if (!this.verdicts.has(word)) this.verdicts.set(word, this.judge(word))
      const [verdict, written] = [this.verdicts.get(word), text.slice(from, from + word.length)]
      const rest = text.slice(to, to + 8)
      // Speech such as "nothin'", and a fault that is quoted with [sic], are meant.
      if (!verdict || (word.endsWith('in') && /^['’]/.test(rest)) || /^\W+sic\b/.test(rest)) return []
      // Two strange words in a row are a phrase from another language, such as "pari passu".
      const isInPhrase = [words[index - 1], words[index + 1]].some(
        (other) => other && (other.to === from - 1 || other.from === to + 1) && this.isStrange(other, text),
      )
      if (verdict.rule !== 'Misspelling' && isInPhrase) return []
      // Among many unknown words, as in a list of contributors, one more is a name.
      if (verdict.rule !== 'Misspelling' && unknown > 4 && unknown > 0.15 * words.length) return []
      const isCapital = written !== word
      const mayBeName = isCapital && !startsSentence(text, from)
      if (mayBeName && (verdict.rule !== 'Misspelling' || word.length < 7)) return []
      if (isCapital && word.length < 6 && !verdict.isSure) return []
      const replacements = verdict.replacements.map((one) => withInitialOf(written, one))
      // A capital may mark a name even where a sentence begins, and a short label may be in any language.
      const isDoubtful = isCapital && (mayBeName || word.length < 7 || words.length < 4)
      const isQuoted = /^["“'‘]["”'’]$/.test(`${text[from - 1]}${text[to]}`)
      return {
        ...verdict,
        from,
        to: from + word.length,
        kind: 'spelling' as const,
        replacements,
        isSure: verdict.isSure && !isDoubtful && !isInPhrase && !isQuoted,
      }
    })
  }

  private uses(key: string): number {
    return this.counts.get(key) ?? 0
  }

  private isStrange(other: Word, text: string): boolean {
    const { word, from } = other
    if (text[from] !== word[0] || unknownIn([other]) === 0) return false
    return (
      rankOf(word) < Infinity ||
      !(this.uses(`\`${word}`) || this.uses(word) >= OWN_TERM || isDerived(word) || isCompound(word))
    )
  }

  /** The likeliest first: by how common each is here, and in English. */
  private sorted(words: readonly string[]): string[] {
    const score = (word: string): number =>
      Math.log2(1 + this.uses(word)) - Math.min(Math.max(...word.split(' ').map(rankOf)), RANK.rare)
    return words.toSorted((a, b) => score(b) - score(a))
  }

  private judge(word: string): Verdict | undefined {
    const { typical, all } = neighbours(word)
    const isInCode = this.uses(`\`${word}`) > 0
    const contraction = word.replace(/(?<=n)t$|(?<=you|they|we|ould)(?:re|ve|ll)$/, "'$&")
    const listed = rankOf(contraction) < Infinity ? [contraction] : english().corrections.get(word)?.split(/, ?/)
    // "Companys" may stand for "company's".
    const mayOwn = /[^aeiou]ys$/.test(word) && rankOf(word.slice(0, -1)) <= RANK.familiar
    const isSwap = (other: string): boolean => typical.has(other) && other.length === word.length
    if (
      listed &&
      (word.length > 5 || !isInCode) &&
      (word.length > 3 || listed.some((one) => isSwap(one) && rankOf(one) === RANK.everyday))
    )
      return {
        rule: 'Misspelling',
        message: 'This is a known misspelling.',
        replacements: this.sorted(listed),
        isSure: listed.length === 1 && !isInCode && !mayOwn && (word.length > 4 || isSwap(listed[0]!)),
      }
    const uses = Math.max(1, this.uses(word) + this.uses(`${word}'s`))
    if (isInCode || word.length < 4 || uses >= OWN_TERM) return undefined
    const isFormed = isDerived(word) || isCompound(word)
    const fits = (other: string): boolean => {
      const isUsedHere = this.uses(other) >= OWN_TERM * uses && (rankOf(other) < Infinity || other.length > 5)
      if (typical.has(other)) return isUsedHere || rankOf(other) <= (isFormed ? RANK.common : RANK.uncommon)
      if (isFormed || word === `${other}s`) return false
      return (
        isUsedHere || rankOf(other) <= (word.length > 7 ? RANK.familiar : word.length > 4 ? RANK.common : RANK.everyday)
      )
    }
    const guesses = this.sorted([...all].filter(fits))
    if (guesses.length === 0) return undefined
    const isSure =
      guesses.length === 1 && word.length > 5 && isSwap(guesses[0]!) && rankOf(guesses[0]!) <= RANK.familiar
    return { rule: 'SpellCheck', message: 'This is one slip away from a commoner word.', replacements: guesses, isSure }
  }
}
