/** What of a block is English prose, and which of the checker's flags on it are worth a person's time. */

import { distance } from 'fastest-levenshtein'
import type { Node } from 'prosemirror-model'
import { walkNodes } from '../../document/blocks.ts'
import { cachedByNode } from '../../document/node.ts'
import { isCodeBlock, isCodeMark, roleOf, roleOfMark } from '../../document/schema/roles.ts'
import { isUnseen } from '../../document/schema/word.ts'
import { inlineText, leavesOf, overlapping, type Span } from '../../document/text.ts'
import { URL_IN_TEXT } from '../../document/zones.ts'

export interface Flag extends Span {
  readonly rule: string
  readonly kind: string
  readonly message: string
  readonly replacements: readonly string[]
}

export interface Prose {
  /** The block's text at its own offsets, with a stand-in for all that is not prose. */
  readonly text: string
  readonly skipped: readonly Span[]
  /** Where something without text stands, such as an image. */
  readonly gaps: readonly number[]
}

/** A word with a digit, an underscore, an inner capital or inner punctuation, or in angle or double brackets. */
const IDENTIFIER =
  /\[\[.*?\]\]|<\/?\w[^>]*>|[@#$%-]*\b[\w./\\:@#-]*?(?:\d|_|[a-z][A-Z]|[A-Z]{2}|\w[./\\:@]+\w)[\w./\\:@#-]*\w?\b|(?<!\w)(?:--?|[@#.$])\w[\w-]*/g

const ENGLISH = new Set(
  'the of and to in is that it for on are as with be this from have or by not you can we will a an at if was were they he she i has had but which their there been would'.split(
    ' ',
  ),
)
const FOREIGN = new Set(
  'der die das und ist nicht ein eine mit für von zu den le la les des et est une un dans pour que qui pas du el los las y es por con para una del il di che è non per het een van en och att det är som não uma em os'.split(
    ' ',
  ),
)

/** Judges by script, and then by the commonest words of English against those of its neighbours. */
function isEnglish(text: string): boolean {
  const words = text.toLowerCase().match(/\p{L}+/gu) ?? []
  const count = (test: (word: string) => boolean): number => words.filter(test).length
  if (words.length === 0 || count((word) => /[^a-z]/.test(word)) * 4 > words.length) return false
  const english = count((word) => ENGLISH.has(word))
  return english >= count((word) => FOREIGN.has(word)) && (english > 0 || words.length < 12)
}

export function proseOf(textblock: Node): Prose | undefined {
  if (isCodeBlock(textblock)) return undefined
  const original = inlineText(textblock)
  const isSkipped = new Uint8Array(original.length)
  const gaps: number[] = []
  for (const { node, from, to } of leavesOf(textblock)) {
    const isMarkup = node.isText
      ? node.marks.some((mark) => isCodeMark(mark) || roleOfMark(mark) === 'link')
      : roleOf(node) !== 'hardBreak'
    if (isMarkup) isSkipped.fill(1, from, to)
    if (from === to && !isUnseen(node)) gaps.push(from)
  }
  // Unbroken text of such length is data, and the patterns would take quadratic time over it.
  const searched = original.replace(/\S{200,}/g, (run) => '0'.repeat(run.length))
  for (const pattern of [/0{200,}/g, URL_IN_TEXT, IDENTIFIER]) {
    for (const { index, 0: found } of searched.matchAll(pattern)) isSkipped.fill(1, index, index + found.length)
  }
  const skipped: Span[] = []
  let [text, words] = ['', '']
  for (let from = 0, to = 0; from < original.length; from = to) {
    while (to < original.length && isSkipped[to] === isSkipped[from]) to++
    if (isSkipped[from]) skipped.push({ from, to })
    else words += `${original.slice(from, to)} `
    text += isSkipped[from] ? 'X'.repeat(to - from) : original.slice(from, to)
  }
  return isEnglish(words) ? { text, skipped, gaps } : undefined
}

/** How often the document uses each word. Use in code counts double: a name from the code is no typo in the prose. */
export const wordCounts: (doc: Node) => Map<string, number> = cachedByNode((doc) => {
  const counts = new Map<string, number>()
  walkNodes(doc, (node) => {
    for (const { node: leaf } of node.isTextblock ? leavesOf(node) : []) {
      const weight = isCodeBlock(node) || leaf.marks.some((mark) => roleOfMark(mark) === 'code') ? 3 : 1
      for (const word of inlineText(leaf)
        .toLowerCase()
        .match(/\p{L}+/gu) ?? [])
        counts.set(word, (counts.get(word) ?? 0) + weight)
    }
  })
  return counts
})

/** Matters of taste, which a proofreader does not raise unasked. */
const TASTE = new Set(['Style', 'Enhancement', 'Readability', 'Redundancy', 'Regionalism'])

/** A word that the document uses this often is its own term, unless it is a slip of the fingers away from a common one. */
const OWN_TERM = 3

const sortedLetters = (word: string): string => [...word].sort().join('')

function isLikelyTypo(word: string, flag: Flag, before: string, counts: ReadonlyMap<string, number>): boolean {
  const lower = word.toLowerCase()
  const guesses = flag.replacements.map((guess) => guess.toLowerCase())
  const isSwap = guesses.some(
    (guess) => guess !== lower && sortedLetters(guess) === sortedLetters(lower) && distance(guess, lower) <= 2,
  )
  const isName = word !== lower && !/(?:^|[.!?:]\s+|\n)["“(]?$/.test(before)
  // A long unknown word that ends in a short one, as "implementor" does, is a term more often than two words.
  if (word.length > 7 && /^\S+ \S\S?$/.test(guesses[0] ?? '')) return false
  if (isName || guesses.includes(lower) || (word.length < 4 && !isSwap)) return false
  if ((counts.get(lower) ?? 0) >= OWN_TERM && !isSwap) return false
  return isSwap || guesses.some((guess) => distance(guess, lower) <= (word.length > 7 ? 2 : 1))
}

export function isWorthRaising(
  flag: Flag,
  prose: Prose,
  counts: ReadonlyMap<string, number>,
  known: ReadonlySet<string>,
): boolean {
  const word = prose.text.slice(flag.from, flag.to)
  if (word === '' || TASTE.has(flag.kind) || known.has(word.toLowerCase().replace(/['’]s$/, ''))) return false
  if (prose.gaps.some((at) => at > flag.from && at < flag.to) || (word.trim() === '' && prose.gaps.includes(flag.to)))
    return false
  // Tabs and long gaps lay out a form.
  if (/^\s*$/.test(word) && /\t|\s{3}/.test(word)) return false
  if (flag.rule === 'SpellCheck' || flag.rule === 'SplitWords') {
    const touchesSkipped = overlapping(prose.skipped, { from: flag.from - 1, to: flag.to + 1 }).length > 0
    return !touchesSkipped && isLikelyTypo(word, flag, prose.text.slice(Math.max(0, flag.from - 8), flag.from), counts)
  }
  // Spaces at a block's ends are layout, and items and cells often begin in lower case.
  const isAtEdge = flag.from === 0 || flag.to === prose.text.length
  if (isAtEdge && (word.trim() === '' || flag.rule === 'SentenceCapitalization')) return false
  // A stand-in is not the word that was there, so the grammar next to it proves nothing. A doubled word is wrong anywhere.
  const reach = flag.rule === 'RepeatedWords' ? 0 : 3
  return overlapping(prose.skipped, { from: flag.from - reach, to: flag.to + reach }).length === 0
}
