/** Writing text so that Markdown reads it back as the same text. */
import { ID_PATTERN } from '../../document/ids.ts'
import { lazy } from '../../document/lazy.ts'
import { escapeLiterals } from '../markdown/dialect-inline.ts'

export const entity = (character: string): string => `&#${character.codePointAt(0)};`

/** Whether a delimiter such as `*` works depends on the characters beside it. Nothing counts as a space. */
export const first = (text: string): string => [...text.slice(0, 2)][0] ?? ' '
export const last = (text: string): string => [...text.slice(-2)].at(-1) ?? ' '
export const isWordy = (character: string): boolean => /[^\s\p{P}\p{S}]/u.test(character)

const backslashed = (text: string): string => text.replace(/[!-/:-@[-`{-~]/g, '\\$&')

const SPECIAL = new RegExp(
  [
    // Brackets that begin no link, id, task or directive need no escape, and are common in prose.
    `(?<plain>(?<=[^\\]]\\s)\\[(?!#${ID_PATTERN}\\])[\\p{L}\\p{N} ,.-]+\\](?=[^(:{[]))`,
    '(?<control>[^\\P{Cc}\\t]|[\\p{Cs}\\u2028\\u2029])',
    '[\\\\`*[\\]]',
    '(?<![\\p{L}\\p{N}])_|_(?![\\p{L}\\p{N}])',
    '(?<![^~])~|~(?![^~])',
    '<(?! )',
    '&(?=#?\\w+;)',
    ':(?="|[A-Za-z][\\w-]*\\{)',
    '^\\{|\\{(?= *[\\w-]+=)',
  ].join('|'),
  'gu',
)

const SPECIAL_IN_FILES = lazy(() => new RegExp(`${SPECIAL.source}|\\{`, 'gu'))
/** Most text has nothing to escape, and this is much quicker to try. */
const PLAIN = /^[A-Za-z0-9 .,;?!'"()-]*$/

export interface TextContext {
  /** The block holds a dollar sign that could begin or end a formula. */
  readonly escapeDollars: boolean
  /** The text stands inside the brackets of a link or directive. */
  readonly inBrackets: boolean
  /** Any brackets could be a reference, and any brace a template tag, as in a Markdown file. */
  readonly escapeTemplates?: boolean
}

export function escapeText(text: string, { escapeDollars, inBrackets, escapeTemplates }: TextContext): string {
  if (PLAIN.test(text)) return text
  // In a file, what is between two escaped brackets may be a formula.
  const closing = !escapeTemplates ? '\\]' : inBrackets ? entity(']') : ']'
  const escaped = text.replace(
    escapeTemplates ? SPECIAL_IN_FILES() : SPECIAL,
    (match, plain?: string, control?: string) => {
      if (control) return entity(control)
      if (plain) return inBrackets || escapeTemplates ? `\\[${plain.slice(1, -1)}${closing}` : plain
      return match === ']' ? closing : `\\${match}`
    },
  )
  const safe = escapeDollars ? escaped.replaceAll('$', '\\$') : escaped
  return escapeTemplates ? escapeLiterals(safe) : safe
}

/** Keeps the end of escaped text from turning a link that follows it into an image or a directive. */
export const escapeBeforeLink = (text: string): string => text.replace(/!$|:(?=[A-Za-z][\w-]*$)/, '\\$&')

/** The character that would make a line begin a block. */
export const BLOCK_START =
  /^(?:#(?=#{0,5}(?:\s|$))|[>|]|[-+](?=[-\s|:]|$)|=(?==*\s*$|==[!+]* )|:(?=[:\s-])|!(?=!!)|\?(?=\?\?)|\/(?=\/\/)|%(?=%)|\^(?=[\w-]+$)|\{(?=[:%{]))|(?<=^\d{1,9})[.)](?=\s|$)/

/** Keeps a finished line of inline Markdown from losing its outer spaces or beginning a block. */
export const escapeLine = (line: string): string =>
  line.replace(/^\s|\s$/g, entity).replace(BLOCK_START, (start) => ('%{'.includes(start) ? start : `\\${start}`))

/** A link's address and title as they stand between parentheses, on one line whatever they hold. */
export function linkTarget(address: string, title: unknown): string {
  const protect = (text: string, special: RegExp): string =>
    text
      .replace(special, backslashed)
      .replace(/&(?=#?\w+;)/g, '\\&')
      .replace(/[\r\n]/g, entity)
  const spaced = address === '' || /\s/.test(address)
  const target = spaced ? `<${protect(address, /[\\<>`]/g)}>` : protect(address, /[\\<>()`]/g)
  return title === undefined ? target : `${target} "${protect(String(title), /[\\"`]/g)}"`
}

/** Whether Markdown can hold the text as it is, where there are no escapes. */
export const isVerbatim = (text: string, multiline = false): boolean =>
  !(multiline ? /[\0\r\p{Cs}]/u : /[\p{Cc}\p{Cs}\u2028\u2029]/u).test(text)

/** More backticks, or tildes, than any run in `text`. */
export function fenceFor(text: string, atLeast: number, character = '`'): string {
  const longest = (text.match(character === '~' ? /~+/g : /`+/g) ?? []).reduce(
    (most, run) => Math.max(most, run.length),
    0,
  )
  return character.repeat(Math.max(atLeast, longest + 1))
}
