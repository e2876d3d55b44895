/** Doubled words, and words that are taken for each other, where their neighbours leave little doubt. */
import { RANK, rankOf } from './english.ts'
import { type Flag, withInitialOf } from './flag.ts'
import type { Prose } from './prose.ts'
import type { Counts } from './vocabulary.ts'

const any = (words: string): RegExp => new RegExp(`^(?:${words.replaceAll(' ', '|')})$`)
const none = (words: string): RegExp => new RegExp(`^(?!${any(words).source})`)

const PREPOSITIONS = 'of in on with to by from at into onto about through within without under via'
const MODALS = 'can will must should would could may might shall cannot'
const ARTICLES = 'a an the'
const COMPARATIVES = any(
  'more less fewer rather other better worse larger smaller greater higher lower faster slower longer shorter easier harder bigger simpler older newer',
)
const PREDICATES = `${ARTICLES} not been also just always never still already going probably`

/** What follows the last word of a clause. */
const STOP = '[.,;:!?]'

interface Confusion {
  readonly wrong: string
  readonly right: string
  /** These are for the two words on either side, in their order. */
  readonly earlier?: RegExp
  readonly before?: RegExp
  readonly after?: RegExp
  readonly later?: RegExp
  /** It holds only if the folder uses the next word as a noun. */
  readonly needsNoun?: true
}

const owning = (wrong: string, right: string): Confusion[] => [
  { wrong, right, after: any('own') },
  { wrong, right, before: none('is are was were be over'), needsNoun: true },
  ...(wrong === 'there' ? [] : [{ wrong, right, before: any(PREPOSITIONS) }]),
]

const CONFUSIONS: readonly Confusion[] = [
  ...owning("it's", 'its'),
  ...owning("you're", 'your'),
  { wrong: "they're", right: 'their', after: any('own') },
  { wrong: "they're", right: 'their', before: any(PREPOSITIONS) },
  ...owning('there', 'their'),
  { wrong: 'its', right: "it's", after: any(`${PREDICATES} okay`) },
  { wrong: 'its', right: "it's", after: any('important easy'), later: any(`to that for ${STOP}`) },
  {
    wrong: 'its',
    right: "it's",
    before: any('once if when since because'),
    after: /^(?:done|ready|finished|possible|missing)$/,
  },
  { wrong: 'there', right: 'their', before: any('of by under with'), after: none(STOP) },
  { wrong: "you're", right: 'your', before: any('for during around') },
  { wrong: 'your', right: "you're", after: any(PREDICATES) },
  { wrong: 'their', right: 'there', after: any(`is are was were isn't aren't has have would could should`) },
  { wrong: 'then', right: 'than', before: COMPARATIVES, after: none(`than ${STOP}`) },
  { wrong: 'then', right: 'than', earlier: any('more less'), after: any('that this ever before'), later: any(STOP) },
  { wrong: 'than', right: 'then', before: any('and only can will') },
  {
    wrong: 'lets',
    right: "let's",
    before: any(' now so here first then'),
    after: any('say see call look try go start add create take use'),
  },
  {
    wrong: 'loose',
    right: 'lose',
    before: any(`${MODALS} to you we they don't won't`),
    after: any('the your any all data their its it'),
  },
  {
    wrong: 'effect',
    right: 'affect',
    // Contracts say "shall effect the transfer".
    before: any(`${MODALS.replace(' shall', '')} not doesn't won't`),
    after: any('the your any other how you'),
  },
  { wrong: 'affect', right: 'effect', before: any('an no the take takes side') },
  { wrong: 'too', right: 'to', before: none('i we you they'), after: any('be use make get see create have') },
  { wrong: 'of', right: 'have', before: any('should could would'), after: /^(?:been|done|\w+ed)$/ },
  { wrong: 'has', right: 'have', before: any("must should would could shall cannot they we don't doesn't") },
  {
    wrong: 'has',
    right: 'have',
    earlier: any(' it he she this that which and if when'),
    before: any('can will might you i'),
  },
  { wrong: 'is', right: 'are', before: any('they we') },
  {
    wrong: 'are',
    right: 'is',
    earlier: none(`${PREPOSITIONS} for like as and`),
    before: any('it this he she'),
    after: none('both'),
  },
  { wrong: 'where', right: 'were', before: any('we they') },
  { wrong: 'chose', right: 'choose', before: any(`${MODALS} please`) },
  { wrong: 'dose', right: 'does', before: any('it he she'), after: any('not') },
  { wrong: 'lead', right: 'led', before: any('has have had'), after: any('to') },
  { wrong: 'use', right: 'used', before: any('be been'), after: any('to for as with in') },
  { wrong: 'advice', right: 'advise', before: any('please we') },
  { wrong: 'weather', right: 'whether', after: any('or'), later: any('not') },
  { wrong: 'to', right: 'too', before: any("is are was were it's"), after: any('late much many big early') },
]
const BY_WORD = new Map(CONFUSIONS.map(({ wrong }) => [wrong, CONFUSIONS.filter((one) => one.wrong === wrong)]))

/** These stand twice in good English. */
const OFTEN_DOUBLED = any('had that very so no yes well now come hear ha bye really many far long blah knock tut hush')
/** These never do. Most others can, as in "a log log plot" and "what it was was a mess". */
const NEVER_DOUBLED = any(
  '[Tt]he a [Aa]n and of from into than its their your our shall should would could must be been',
)
const MAY_FOLLOW_BE =
  /(?:ing|ed|en|ly|[ai]ble|ful|[ae]nt|ive|al|ary|ous|ic|est)$|^(?:good|first|time|right|new|same|only|next|last|more|most|one|free|ready|safe|fine|worth|part|up|open|public|still|just|other|common|simple)$/

export function confusionFlags({ text, words }: Prose, counts: Counts): Flag[] {
  const isNoun = (word: string): boolean =>
    (counts.get(`the ${word}`) ?? 0) >= 2 + 4 * ((counts.get(`is ${word}`) ?? 1) - 1) && !MAY_FOLLOW_BE.test(word)
  const isSpace = (from: number, to: number): boolean => /^(?: |\r?\n *)$/.test(text.slice(from, to))
  const wordBefore = (index: number): string => {
    const last = words[index - 1]
    return last && isSpace(last.to, words[index]!.from) && text[last.from - 1] !== '-' ? last.word : ''
  }
  const wordAfter = (index: number): string => {
    const [{ to }, next] = [words[index]!, words[index + 1]]
    if (!next || !isSpace(to, next.from)) return text[to]?.match(STOP)?.[0] ?? ''
    // The letter in "your A levels" is no article.
    return text[next.to] === '-' || text.slice(next.from, next.to) === 'A' ? '' : next.word
  }
  return words.flatMap(({ word, from, to }, index): Flag | [] => {
    const [next, written] = [words[index + 1], text.slice(from, to)]
    const [before, after] = [wordBefore(index), wordAfter(index)]
    const isDoubled = word === after && word !== before && text[next!.from] === word[0] && text[from - 1] !== '-'
    // A species may repeat its genus, as Rattus rattus does.
    if (isDoubled && !OFTEN_DOUBLED.test(word) && (written === word || rankOf(word) <= RANK.common))
      return {
        from,
        to: next!.to,
        rule: 'RepeatedWords',
        kind: 'grammar',
        message: 'This word is doubled.',
        replacements: [written],
        isSure: NEVER_DOUBLED.test(written) && text[to] === ' ',
      }
    const found = BY_WORD.get(word)?.find(
      (one) =>
        (one.earlier?.test(before && wordBefore(index - 1)) ?? true) &&
        (one.later?.test(after && after === next?.word ? wordAfter(index + 1) : '') ?? true) &&
        (one.before?.test(before) ?? true) &&
        (one.after?.test(after) ?? true) &&
        (!one.needsNoun || (after && isNoun(after))),
    )
    if (!found || text[to] === '-') return []
    const right = withInitialOf(written, text.includes('’') ? found.right.replace("'", '’') : found.right)
    return {
      from,
      to,
      rule: 'ConfusedWords',
      kind: 'grammar',
      message: `The words around it call for "${right}".`,
      replacements: [right],
      isSure: false,
    }
  })
}
