/** Doubled words, and words that are taken for each other, where their neighbours leave little doubt. */
import { type Flag, inCaseOf } from './flag.ts'
import type { Prose } from './prose.ts'
import type { Counts } from './vocabulary.ts'

const any = (words: string): RegExp => new RegExp(`^(?:${words.replaceAll(' ', '|')})$`)

const PREPOSITIONS = 'of in on with to by from at into onto about through within without under via'
const MODALS = 'can will must should would could may might shall cannot'
const ARTICLES = 'a an the'
const COMPARATIVES = any(
  'more less fewer rather other better worse larger smaller greater higher lower faster slower longer shorter easier harder bigger simpler older newer',
)
const PREDICATES = `${ARTICLES} not been also just always never still already going probably`

interface Confusion {
  readonly wrong: string
  readonly right: string
  readonly before?: RegExp
  readonly after?: RegExp
  /** It holds only if the folder uses the next word as a noun. */
  readonly needsNoun?: true
}

const owning = (wrong: string, right: string): Confusion[] => [
  { wrong, right, after: any('own') },
  { wrong, right, before: /^(?!(?:is|are|was|were|be)$)/, needsNoun: true },
  ...(wrong === 'there' ? [] : [{ wrong, right, before: any(PREPOSITIONS) }]),
]

const CONFUSIONS: readonly Confusion[] = [
  ...owning("it's", 'its'),
  ...owning("you're", 'your'),
  { wrong: "they're", right: 'their', after: any('own') },
  { wrong: "they're", right: 'their', before: any(PREPOSITIONS) },
  ...owning('there', 'their'),
  { wrong: 'its', right: "it's", after: any(`${PREDICATES} important easy okay`) },
  {
    wrong: 'its',
    right: "it's",
    before: any('once if when since because'),
    after: /^(?:done|ready|finished|possible|missing)$/,
  },
  { wrong: 'there', right: 'their', before: any('of by under with') },
  { wrong: "you're", right: 'your', before: any('for during around') },
  { wrong: 'your', right: "you're", after: any(PREDICATES) },
  { wrong: 'their', right: 'there', after: any(`is are was were isn't aren't has have would could should`) },
  { wrong: 'then', right: 'than', before: COMPARATIVES },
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
    before: any(`${MODALS} not doesn't won't`),
    after: any('the your any other how'),
  },
  { wrong: 'affect', right: 'effect', before: any('an no the take takes side') },
  { wrong: 'too', right: 'to', after: any('be use make get see create have') },
  { wrong: 'of', right: 'have', before: any('should could would'), after: /^(?:been|done|\w+ed)$/ },
  { wrong: 'has', right: 'have', before: any(`${MODALS} they we you i don't doesn't`) },
  { wrong: 'is', right: 'are', before: any('they we') },
  { wrong: 'are', right: 'is', before: any('it this he she'), after: /^(?!both$)/ },
]
const BY_WORD = new Map(CONFUSIONS.map(({ wrong }) => [wrong, CONFUSIONS.filter((one) => one.wrong === wrong)]))

/** These stand twice in good English, and these in English that is only clumsy. */
const [OFTEN_DOUBLED, SOMETIMES_DOUBLED] = [
  any('had very so no ha bye really many far long blah'),
  any('that is in on it you do her to'),
]
const MAY_FOLLOW_BE =
  /(?:ing|ed|en|ly|[ai]ble|ful|[ae]nt|ive|al|ary|ous|ic|est)$|^(?:good|first|time|right|new|same|only|next|last|more|most|one|free|ready|safe|fine|worth|part|up|open|public|still|just|other|common|simple)$/

export function confusionFlags({ text, words }: Prose, counts: Counts): Flag[] {
  const isNoun = (word: string): boolean =>
    (counts.get(`the ${word}`) ?? 0) >= 2 + 4 * ((counts.get(`is ${word}`) ?? 1) - 1) && !MAY_FOLLOW_BE.test(word)
  const isSpace = (from: number, to: number): boolean => /^(?: |\r?\n *)$/.test(text.slice(from, to))
  return words.flatMap(({ word, from, to }, index): Flag | [] => {
    const [last, next, written] = [words[index - 1], words[index + 1], text.slice(from, to)]
    const before = last && isSpace(last.to, from) && text[last.from - 1] !== '-' ? last.word : ''
    const after = next && isSpace(to, next.from) && text[next.to] !== '-' ? next.word : ''
    const isDoubled = word === after && word !== before && text[next!.from] === word[0] && text[from - 1] !== '-'
    if (isDoubled && !OFTEN_DOUBLED.test(word))
      return {
        from,
        to: next!.to,
        rule: 'RepeatedWords',
        kind: 'grammar',
        message: 'This word is doubled.',
        replacements: [written],
        isSure: !SOMETIMES_DOUBLED.test(word),
      }
    const found = BY_WORD.get(word)?.find(
      (one) =>
        (one.before?.test(before) ?? true) &&
        (one.after?.test(after) ?? true) &&
        (!one.needsNoun || (after && isNoun(after))),
    )
    if (!found || text[to] === '-') return []
    const right = inCaseOf(written, text.includes('’') ? found.right.replace("'", '’') : found.right)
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
