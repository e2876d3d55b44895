/** markdown-it, taught shorthand's additions: ids, directives, attributes, formulas and tasks. */
import type { StateBlock, StateCore, StateInline, Token } from 'markdown-it'
import { limitExceeded, quote, StetError } from '../../document/errors.ts'
import { ID_PATTERN } from '../../document/ids.ts'
import { parseInline, proseIn } from '../markdown/dialect-inline.ts'
import { addFileRules, footnoteReference } from '../markdown/file-parser.ts'
import { withPairs } from '../markdown/pairs.ts'
import {
  type FileSyntax,
  footnoteDefinition,
  INLINE_MATH,
  lineAt,
  matchAt,
  type Parser,
  plainParser,
  simpleRule,
  syntaxOf,
  taskBoxOf,
} from '../markdown/rules.ts'
import { ATTRS, readTypeName, TYPE_NAME } from './attrs.ts'

/** What the rules need to know about the document. */
export interface Vocabulary {
  readonly hasType: (name: string) => boolean
  readonly hasAttr: (role: 'paragraph' | 'heading', name: string) => boolean
  readonly hasMath: boolean
  /** `[^1]` is a note, though the document is no Markdown file. */
  readonly hasNotes: boolean
  /** Only for a Markdown file, whose own syntax is understood too. */
  readonly dialectFor: ((text: string) => FileSyntax) | undefined
  /** The file has this line already. */
  readonly hasLine: (line: string) => boolean
  readonly warn: (message: string) => void
}

/** What the added rules put in a token's `meta`. */
export interface Meta {
  type?: string
  /** In `{name=value}` notation. */
  attrs?: string | undefined
  /** For a one-line block directive, its inline content. */
  label?: string | undefined
  checked?: boolean
  symbol?: string | undefined
}

export const metaOf = (token: Token): Meta => (token.meta ?? {}) as Meta
const vocabularyOf = (state: { env: Record<string, unknown> }): Vocabulary => state.env.vocabulary as Vocabulary

// CommonMark turns references to control characters into U+FFFD; stored text must come back as it was.
const anyCharacter = simpleRule(/&#(\d{1,6});/y, 'text_special', (match, state) =>
  Number(match[1]) === 0 && vocabularyOf(state).dialectFor ? undefined : String.fromCodePoint(Number(match[1])),
)
const inlineMath = simpleRule(INLINE_MATH, 'math_inline', (match, state) =>
  vocabularyOf(state).hasMath ? match[1] : undefined,
)

const ATTRS_HERE = new RegExp(ATTRS, 'y')
const DIRECTIVE_NAME = new RegExp(`:(${TYPE_NAME})(?=[[{])`, 'y')

function imageAttrs(state: StateInline, silent: boolean): boolean {
  const image = state.tokens.at(-1)
  const match = !silent && state.pending === '' && image?.type === 'image' && matchAt(ATTRS_HERE, state)
  if (!match) return false
  image.meta = { attrs: match[0] }
  state.pos += match[0].length
  return true
}

function inlineDirective(state: StateInline, silent: boolean): boolean {
  const name = matchAt(DIRECTIVE_NAME, state)
  if (!name) return false
  const type = readTypeName(name[1]!)
  // `std::vector[0]` and `see:note[1]` are text.
  if (!vocabularyOf(state).hasType(type) && /[\w:]/.test(state.src[state.pos - 1] ?? '')) return false
  const open = state.pos + name[0].length
  const close = state.src[open] === '[' ? state.md.helpers.parseLinkLabel(state, open, false) : open - 1
  const attrs = close < 0 ? undefined : matchAt(ATTRS_HERE, state, close + 1)?.[0]
  if (close < open && !attrs) return false
  if (!silent) tokenizeSpan(state, { type, attrs }, open + 1, close)
  state.pos = close + 1 + (attrs?.length ?? 0)
  return true
}

const MARK_TAGS: Record<string, string> = {
  b: 'bold',
  strong: 'bold',
  i: 'italic',
  em: 'italic',
  s: 'strike',
  del: 'strike',
  u: 'underline',
  sub: 'subscript',
  sup: 'superscript',
  mark: 'highlight',
}
const TAG_PAIR = new RegExp(`<(${Object.keys(MARK_TAGS).join('|')})>(?:\\\\.|[^\\\\]){0,2000}?</\\1>`, 'y')
const CLOSING_TAG = /<\/[a-z]+>/y

/** The HTML tags that Markdown's writers use for the marks that it lacks. Other HTML stays text. */
function markTag(state: StateInline, silent: boolean): boolean {
  const [whole, tag] = matchAt(TAG_PAIR, state) ?? []
  if (!whole || !vocabularyOf(state).hasType(MARK_TAGS[tag!]!)) {
    const closing = !silent && matchAt(CLOSING_TAG, state)?.[0]
    if (closing)
      vocabularyOf(state).warn(
        `HTML such as ${closing} was stored as text. doc_describe shows the notation to use instead.`,
      )
    return false
  }
  const end = state.pos + whole.length
  if (!silent) tokenizeSpan(state, { type: MARK_TAGS[tag!]! }, state.pos + tag!.length + 2, end - tag!.length - 3)
  state.pos = end
  return true
}

function tokenizeSpan(state: StateInline, meta: Meta, from: number, to: number): void {
  const { posMax } = state
  state.push('directive_open', '', 1).meta = { ...meta }
  ;[state.pos, state.posMax] = [from, to]
  state.md.inline.tokenize(state)
  state.push('directive_close', '', -1)
  state.posMax = posMax
}

/** A footnote's definition has the shape of a link's, which would vanish. Where there are no notes, it stays a paragraph. */
function footnoteText(state: StateBlock, line: number, end: number, silent: boolean): boolean {
  if (vocabularyOf(state).hasNotes) return footnoteDefinition(state, line, end, silent)
  if (silent) return false
  if (!/^\[\^[^\]]+\]:/.test(lineAt(state, line))) return false
  state.push('paragraph_open', 'p', 1).map = [line, line + 1]
  Object.assign(state.push('inline', '', 0), { content: lineAt(state, line), children: [] })
  state.push('paragraph_close', 'p', -1)
  state.line = line + 1
  return true
}

const BLOCK_DIRECTIVE = new RegExp(`^(:{2,}) ?(?:(${TYPE_NAME})(?:\\[(.*)\\])? ?(${ATTRS})?)?$`)

/** Each fence is a token of its own, and the reader pairs them. That keeps nesting linear. */
function blockDirective(state: StateBlock, line: number, _end: number, silent: boolean): boolean {
  const [, colons, name, label, attrs] = BLOCK_DIRECTIVE.exec(lineAt(state, line)) ?? []
  if (!colons || (colons === '::' && !name)) return false
  // In a Markdown file, other such fences are its own admonitions.
  const open = Number(state.env.openDirectives ?? 0)
  const { dialectFor, hasType } = vocabularyOf(state)
  if (dialectFor && !(name ? hasType(readTypeName(name)) : open > 0)) return false
  if (silent) return true
  if (colons !== '::') state.env.openDirectives = open + (name ? 1 : -1)
  const token = state.push(name ? (colons === '::' ? 'directive_line' : 'directive_start') : 'directive_end', '', 0)
  token.meta = { type: name && readTypeName(name), label, attrs }
  token.map = [line, line + 1]
  state.line = line + 1
  return true
}

function blockMath(state: StateBlock, start: number, end: number, silent: boolean): boolean {
  const opening = lineAt(state, start)
  const single = /^\$\$([^$]+)\$\$$/.exec(opening)
  if (!vocabularyOf(state).hasMath || (!single && opening !== '$$')) return false
  let last = start
  if (!single) {
    for (last++; last < end && !state.isEmpty(last) && lineAt(state, last) !== '$$'; ) last++
    if (last === end || state.isEmpty(last)) return false
  }
  if (silent) return true
  const token = state.push('math_block', '', 0)
  token.content = single ? single[1]!.trim() : state.getLines(start + 1, last, state.blkIndent, false)
  token.map = [start, last + 1]
  state.line = last + 1
  return true
}

export const ATTRS_AT_END = new RegExp(`(?:^| )(${ATTRS})$`)

/** Takes a task's box from the start of a block's text, and attributes from its end. */
function takeBoxesAndAttrs(state: StateCore): void {
  state.tokens.forEach((token, i) => {
    if (token.type !== 'inline') return
    const [item, owner] = [state.tokens[i - 2], state.tokens[i - 1]!]
    const isLead = item?.type === 'list_item_open' && owner.type === 'paragraph_open'
    const task = isLead && taskBoxOf(token.content, vocabularyOf(state).dialectFor && syntaxOf(state))
    if (task) {
      item.meta = task
      token.content = token.content.slice(task.box.length)
    }
    if (owner?.type === 'title_open') return
    const suffix = token.content.endsWith('}') && ATTRS_AT_END.exec(token.content)
    const firstName = suffix && /[\w-]+/.exec(suffix[1]!)?.[0]
    if (!firstName || !vocabularyOf(state).hasAttr(owner.type === 'heading_open' ? 'heading' : 'paragraph', firstName))
      return
    owner.meta = { attrs: suffix[1] }
    token.content = token.content.slice(0, suffix.index).trimEnd()
  })
}

function inlineInFile(state: StateCore): void {
  state.tokens.forEach((token, i) => {
    if (token.type !== 'inline') return
    const prose = proseIn(token.content, state.tokens[i - 1], syntaxOf(state))
    token.children = parseInline(state.md, token.content, prose, state.env)
    const formula = /\\\([^\s\\]+\\\)/.exec(token.content)?.[0]
    if (
      formula &&
      !token.children.some(({ content }) => content.includes(formula)) &&
      !vocabularyOf(state).hasLine(formula)
    )
      vocabularyOf(state).warn(
        `${quote(formula)} was taken for escaped parentheses. For a formula, write it between $ signs.`,
      )
  })
  state.tokens = withPairs(state.tokens)
}

function createParser(hasDialect: boolean): Parser {
  const parser = plainParser()
  const interrupts = { alt: ['paragraph', 'reference', 'blockquote', 'list'] }
  parser.block.ruler.before('table', 'directive', blockDirective, interrupts)
  if (hasDialect) addFileRules(parser).core.ruler.at('inline', inlineInFile)
  else {
    parser.inline.ruler.before('entity', 'image_attrs', imageAttrs)
    parser.block.ruler.before('table', 'math', blockMath, interrupts)
    parser.block.ruler.before('reference', 'footnote', footnoteText, interrupts)
    parser.inline.ruler.push(
      'footnote_reference',
      (state, silent) => vocabularyOf(state).hasNotes && footnoteReference(state, silent),
    )
    parser.inline.ruler.push('mark_tag', markTag)
    parser.inline.ruler.push('math', inlineMath)
  }
  parser.core.ruler.before('inline', 'trimmings', takeBoxesAndAttrs)
  parser.inline.ruler.before('entity', 'any_character', anyCharacter)
  parser.inline.ruler.push('directive', inlineDirective)
  return parser
}

const parsers = [createParser(false), createParser(true)] as const
const parserFor = ({ dialectFor }: Vocabulary): Parser => parsers[dialectFor ? 1 : 0]
const envFor = (text: string, vocabulary: Vocabulary): Record<string, unknown> => ({
  vocabulary,
  ...vocabulary.dialectFor?.(text),
})

export function inlineTokens(text: string, vocabulary: Vocabulary): Token[] {
  return parserFor(vocabulary).parseInline(text, envFor(text, vocabulary))[0]?.children ?? []
}

const ID_MARK = new RegExp(
  `^([ \\t>]*(?:(?:[-*+]|\\d+[.)]|#+|\\|) +(?:\\[[^\\]]\\] +)?)?)((?:\\[#${ID_PATTERN}\\](?: |$))+)(.*)$`,
  's',
)

export interface BlockTokens {
  readonly tokens: Token[]
  /** The lines, without their ids. */
  readonly lines: readonly string[]
  /** By line: the id before the block that begins there. */
  readonly ids: Map<number, string>
  /** By line: the id on the line above, which belongs to the list, table or quote that begins there. */
  readonly containerIds: Map<number, string>
}

export const cellCount = (row: string): number => row.replace(/^[\s>]*\|?|(?<!\\)\|\s*$/g, '').split(/(?<!\\)\|/).length

export function blockTokens(lines: readonly string[], vocabulary: Vocabulary, maxDepth: number): BlockTokens {
  const [ids, containerIds] = [new Map<number, string>(), new Map<number, string>()]
  const originals = new Map<number, { removed: string; kept: number }>()
  const stripped = lines.map((line, n) => {
    const [, prefix, marks, rest] = ID_MARK.exec(line) ?? []
    if (prefix === undefined || marks === undefined || rest === undefined) return line
    const next = lines[n + 1] ?? ''
    const isAlone = rest.trim() === '' && /^[ \t>]*$/.test(prefix)
    const namesNext = isAlone && next.startsWith(prefix) && !/^[ \t>]*(?::{3,}\s*)?$/.test(next)
    const text = isAlone && !namesNext ? '::paragraph' : rest
    ;(namesNext ? containerIds : ids).set(namesNext ? n + 1 : n, marks.trimEnd().slice(-8, -1))
    originals.set(n, { removed: marks + rest, kept: text.length })
    return prefix + text
  })

  // Past `maxNesting` markdown-it drops content without a word, so the limit is checked just before that.
  const parser = parserFor(vocabulary).set({ maxNesting: maxDepth + 2 })
  const text = stripped.join('\n')
  const tokens = parser.parse(text, envFor(text, vocabulary))
  let columns = 0
  for (const token of tokens) {
    if (token.level > maxDepth) throw limitExceeded('The content is nested too deeply', maxDepth, token.level)
    if (token.type === 'thead_open') columns = 0
    else if (token.type === 'th_open') columns++
    else if (token.type === 'tr_open' && columns > 0 && cellCount(stripped[token.map![0]]!) > columns) {
      if (vocabulary.hasLine(lines[token.map![0]]!)) continue
      const message = `The row ${quote(lines[token.map![0]]!)} has more cells than the header. Write \\| for a | in text.`
      throw new StetError('INVALID_ARGUMENT', message)
    } else if (token.type === 'fence') {
      // In code, text in the shape of an id is text.
      const restore = (line: string, i: number): string => {
        const original = originals.get(token.map![0] + 1 + i)
        return original && i < token.map![1] - token.map![0] - 1
          ? line.slice(0, line.length - original.kept) + original.removed
          : line
      }
      token.content = token.content.split('\n').map(restore).join('\n')
    }
  }
  return { tokens, lines: stripped, ids, containerIds }
}
