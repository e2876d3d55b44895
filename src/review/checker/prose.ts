/** What of a block is English prose. */
import type { Node } from 'prosemirror-model'
import { isLiteral } from '../../document/literals.ts'
import { isCodeBlock, roleOf, roleOfMark } from '../../document/schema/roles.ts'
import { isUnseen } from '../../document/schema/word.ts'
import { inlineText, leavesOf, type Span } from '../../document/text.ts'
import { isMarkupBlock } from '../../document/visible.ts'
import { Zones } from '../../document/zones.ts'
import { english } from './english.ts'

/** Stands for each character that is not prose. To a grammar checker, a row of them is a name. */
const MASK = 'X'

/** A block's text at its own offsets. */
export interface Prose {
  /** Without code, and without the markup that its format knows. */
  readonly withoutCode: string
  /** Without code, syntax, addresses and paths. */
  readonly visible: string
  /** Also without the words of links, and without identifiers. */
  readonly text: string
  readonly masked: readonly Span[]
  /** Where something without text stands, such as an image. */
  readonly gaps: readonly number[]
  /** The words of `text`. */
  readonly words: readonly Word[]
  readonly isForeign: boolean
}

export interface Word extends Span {
  /** In lower case, with a straight apostrophe. */
  readonly word: string
}

/** Besides tags, paths and options, this has the labels of clauses, such as (a). */
const SYNTAX =
  /\((?:[a-z]|[ivx]+)\)|\[\[.{0,500}?\]\]|<\/?\w[^>]{0,2000}>|\{[{%].{0,2000}?[}%]\}|:[\w+-]+:|&\w+;|(?<![\w-])[\w-]+(?:[._/\\:@=]+[\w-]+)+|(?<![\w-])(?:--?|[@#.$/\\_])\w[\w-]*/g
/** A word with a digit, an underscore or an inner capital. */
const IDENTIFIER = /\b(?=\w*?(?:\d|_|[A-Za-z][A-Z]))\w+/g
const WORD = /[\p{L}\p{M}\u00ad\u200b-\u200d]+(?:['’]\p{L}+)*/gu

const spansOf = (pattern: RegExp, text: string): Span[] =>
  [...text.matchAll(pattern)].map(({ index, 0: found }) => ({ from: index, to: index + found.length }))

function mask(text: string, spans: readonly Span[]): string {
  const units = text.split('')
  for (const { from, to } of spans) units.fill('\0', from, to)
  return units.join('')
}

const wordsIn = (text: string): Word[] =>
  spansOf(WORD, text)
    // A word that runs into code or syntax may be only a part of one.
    .filter(({ from, to }) => text[from - 1] !== '\0' && text[to] !== '\0')
    .map(({ from, to }) => ({ from, to, word: text.slice(from, to).toLowerCase().replaceAll('’', "'") }))

/** Common in the languages next to English, and at most rare in it. */
const FOREIGN = new Set(
  'der das und ist nicht ein eine mit für von zu den de le la les des et est une un dans que qui pas du el los las y es por para una del il di che è het een van en och att det är som não uma em os'.split(
    ' ',
  ),
)

const LINKING = /^(?:the|of|and|to|is|that|it|for|with|this|you|are|we|be)$/

/** English sentences have these small words, however badly the rest is spelt. Lists of names and other languages lack them. */
export const hasSentences = (words: readonly Word[]): boolean =>
  words.filter(({ word }) => LINKING.test(word)).length > 0.2 * words.length

export const startsSentence = (text: string, at: number): boolean =>
  /(?:^|(?<!\b(?:Mrs?|Ms|Dr|St|Prof))[.!?:]\s+|\n)["“(]?$/.test(text.slice(Math.max(0, at - 12), at))

export const unknownIn = (words: readonly Word[]): number =>
  words.filter(({ word }) => FOREIGN.has(word) || !english().ranks.has(word.replace(/'s$/, ''))).length

export function proseOf(textblock: Node): Prose | undefined {
  if (isCodeBlock(textblock) && !isMarkupBlock(textblock)) return undefined
  // Unbroken text of such length is data, and the patterns would take quadratic time over it.
  const original = inlineText(textblock).replace(/\S{200,}/g, (run) => '\0'.repeat(run.length))
  const leaves = leavesOf(textblock)
  const markup = leaves.filter(({ node }) => (node.isText ? isLiteral(node) : roleOf(node) !== 'hardBreak'))
  const withoutCode = mask(original, [...new Zones(textblock).notProse, ...markup])
  const visible = mask(withoutCode, spansOf(SYNTAX, withoutCode))
  const links = leaves.filter(({ node }) => node.marks.some((mark) => roleOfMark(mark) === 'link'))
  const text = mask(visible, [...links, ...spansOf(IDENTIFIER, visible)])
  const words = wordsIn(text)
  const hasForeignWord = words.some(({ word }) => FOREIGN.has(word) || /[^a-z']/.test(word))
  return {
    withoutCode,
    visible,
    text: text.replaceAll('\0', MASK),
    masked: spansOf(/\0+/g, text),
    gaps: leaves.flatMap(({ node, from, to }) => (from === to && !isUnseen(node) ? from : [])),
    words,
    isForeign: (hasForeignWord || words.length > 7) && unknownIn(words) > 0.4 * words.length && !hasSentences(words),
  }
}
