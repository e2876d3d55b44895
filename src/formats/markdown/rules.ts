/**
 * What Markdown files hold beyond CommonMark, as markdown-it rules, and what such rules share. A block rule needs no code
 * in the reader if it gives one of two tokens, whose tag is the node's type: `source_block` for lines that are kept as
 * typed, or `container_open`, with the attributes in `meta`.
 */
import MarkdownIt, { type StateBlock, type StateInline, type Token } from 'markdown-it'

export type Parser = InstanceType<typeof MarkdownIt>

/** A link definition. A file's are kept by their labels in markdown-it's normal form. */
export interface Definition {
  readonly label: string
  readonly href: string
  readonly title: string
}

export type Definitions = Record<string, Definition>

export interface FileSyntax {
  readonly isMdx: boolean
  /** See `flat.ts`. */
  readonly isFlat?: boolean | undefined
  /** A parse adds the definitions that it meets. */
  readonly references: Definitions
  /** The text begins the file, where front matter may stand. */
  readonly isAtStart: boolean
}

export const syntaxOf = (state: { env: object }): FileSyntax => state.env as FileSyntax

const { utils, helpers } = new MarkdownIt('zero')
export const { normalizeReference, unescapeAll } = utils
export const linkDestination = helpers.parseLinkDestination

export function lineAt(state: StateBlock, line: number): string {
  if (state.sCount[line]! - state.blkIndent >= 4) return ''
  return state.src.slice(state.bMarks[line]! + state.tShift[line]!, state.eMarks[line]).trimEnd()
}

export const firstCharacter = (state: StateBlock, line: number): string =>
  state.src[state.bMarks[line]! + state.tShift[line]!] ?? ''

/** Lines that are kept as written. The token's tag is the node's type. */
export function pushSource(state: StateBlock, type: string, from: number, to: number): true {
  const token = state.push('source_block', type, 0)
  token.content = state.getLines(from, to, state.blkIndent, false)
  token.map = [from, to]
  state.line = to
  return true
}

/** The first line must look like a setting, or a rule above a heading would be taken for front matter. */
const FRONT_MATTER = /^(?:(---)[ \t]*\n(?:#.*\n+)*["']?[\p{L}\p{N}_$][^\n:]*:\s|(\+\+\+)[ \t]*\n)/u
/** It may also begin with empty lines, or have no setting at all, as Jekyll's often has. */
const SPARSE_FRONT_MATTER = /^(---)[ \t]*\n(?:(?:#.*\n)*---[ \t]*(?:\n|$)|\n+[a-z][\w-]*:\s.*\n(?:.+\n)*?\n*---)/

export function frontMatter(state: StateBlock, line: number, end: number): boolean {
  const { isAtStart, isFlat } = syntaxOf(state)
  if (line > 0 || state.level > 0 || !isAtStart) return false
  const opening = FRONT_MATTER.exec(state.src) ?? (isFlat ? undefined : SPARSE_FRONT_MATTER.exec(state.src))
  if (!opening) return false
  const closings = opening[1] ? ['---', '...'] : ['+++']
  for (let last = 1; last < end; last++)
    if (state.tShift[last] === 0 && closings.includes(lineAt(state, last)))
      return pushSource(state, 'frontMatter', 0, last + 1)
  return false
}

/** The line after the paragraph that begins here, or after the first of its lines that passes `isLast`. */
export function paragraphEnd(
  state: StateBlock,
  start: number,
  end: number,
  isLast?: (line: number) => boolean,
): number {
  let line = start
  while (!isLast?.(line) && line + 1 < end && !state.isEmpty(line + 1) && state.sCount[line + 1]! >= state.blkIndent)
    line++
  return line + 1
}

export function displayMath(state: StateBlock, start: number, end: number): boolean {
  if (firstCharacter(state, start) !== '$' || !/^\$\$(?:[^$]*|[^$]+\$\$)$/.test(lineAt(state, start))) return false
  const closes = (line: number): boolean => lineAt(state, line).includes('$$', line === start ? 2 : 0)
  const to = paragraphEnd(state, start, end, closes)
  // Quarto labels a formula after its closing signs.
  const ending = syntaxOf(state).isFlat ? /\$\$$/ : /\$\$(?: \{#[^{}]*\})?$/
  return closes(to - 1) && ending.test(lineAt(state, to - 1)) && pushSource(state, 'displayMath', start, to)
}

export function alert(state: StateBlock, line: number): boolean {
  const quote = state.tokens.at(-1)
  const kind = quote?.type === 'blockquote_open' && quote.map![0] === line && /^\[!(\w+)\]$/.exec(lineAt(state, line))
  if (!kind) return false
  quote.meta = { alert: kind[1] }
  state.line = line + 1
  return true
}

export const FOOTNOTE_INDENT = 4

/** A container like a list item, whose first block follows `marker` and whose further lines are indented by `width`. */
export function pushMarked(
  state: StateBlock,
  line: number,
  end: number,
  type: string,
  attrs: Record<string, unknown>,
  marker: string,
  width: number,
): true {
  const token = state.push('container_open', type, 1)
  Object.assign(token, { meta: attrs, markup: marker, info: String(width) })
  const outer = [state.tShift[line]!, state.sCount[line]!, state.blkIndent] as const
  state.blkIndent += width
  state.sCount[line] = state.blkIndent
  // Counting the marker as indentation of this width keeps it out of the content.
  const lineStart = state.bMarks[line]!
  state.bMarks[line] = state.skipSpaces(lineStart + state.tShift[line]! + marker.length)
  state.tShift[line] = 0
  state.md.block.tokenize(state, line, end)
  state.bMarks[line] = lineStart
  ;[state.tShift[line], state.sCount[line], state.blkIndent] = outer
  state.line = Math.max(state.line, line + 1)
  token.map = [line, state.line]
  state.push('container_close', '', -1)
  return true
}

export function footnoteDefinition(state: StateBlock, line: number, end: number, silent: boolean): boolean {
  const [marker, label] = (firstCharacter(state, line) === '[' && /^\[\^([^\s[\]]+)\]:/.exec(lineAt(state, line))) || []
  return !!marker && (silent || pushMarked(state, line, end, 'footnoteDefinition', { label }, marker, FOOTNOTE_INDENT))
}

const definitionRules = new MarkdownIt('zero').block.ruler
definitionRules.enableOnly('reference')
const readDefinition = definitionRules.getRules('')[0]!

/** markdown-it keeps only the first definition of a label, and not on its token. This puts each on its token. */
export function linkDefinition(state: StateBlock, line: number, end: number): boolean {
  if (firstCharacter(state, line) !== '[') return false
  const { env } = state
  const found: Definitions = {}
  state.env = { ...env, references: found }
  const isDefinition = readDefinition(state, line, end, false)
  state.env = env
  if (!isDefinition) return false
  const [name, { href, title }] = Object.entries(found)[0]!
  const written = /^\[((?:\\.|[^\\\]])+)\]:/.exec(lineAt(state, line))?.[1]
  const definition = { label: written ?? name.toLowerCase(), href, title }
  state.tokens.at(-1)!.meta = definition
  syntaxOf(state).references[name] ??= definition
  return true
}

export function matchAt(pattern: RegExp, state: StateInline, at = state.pos): RegExpExecArray | undefined {
  pattern.lastIndex = at
  const match = pattern.exec(state.src)
  return match && pattern.lastIndex <= state.posMax ? match : undefined
}

/** An inline rule that turns one pattern into one token. */
export function simpleRule(
  pattern: RegExp,
  type: string,
  content: (match: RegExpExecArray, state: StateInline) => string | undefined,
) {
  return (state: StateInline, silent: boolean): boolean => {
    // markdown-it asks silently while it counts the brackets of a link's text, and these must count.
    const match = silent && state.src[state.pos] === '[' ? undefined : matchAt(pattern, state)
    const text = match && content(match, state)
    if (text === undefined) return false
    if (!silent) state.push(type, '', 0).content = text
    state.pos += match![0].length
    return true
  }
}

const lineBreak = simpleRule(/<br ?\/?>/iy, 'hardbreak', () => '')
export const INLINE_MATH = /(?<!(?<!\\)\$)\$(?!\s)([^$`\n]*[^$`\s\\])\$(?![\d$])/y

/** markdown-it's `new Token` defines each field through a helper, which takes a quarter of the time of a parse. */
function pushBlockToken(this: StateBlock, type: string, tag: string, nesting: Token['nesting']): Token {
  const token: Token = Object.create(MarkdownIt.Token.prototype)
  token.type = type
  token.tag = tag
  token.nesting = nesting
  token.level = nesting < 0 ? --this.level : nesting > 0 ? this.level++ : this.level
  token.attrs = token.map = token.children = token.meta = null
  token.content = token.markup = token.info = ''
  token.block = true
  token.hidden = false
  this.tokens.push(token)
  return token
}

/** A parser that stores addresses as written. Unsafe ones are refused where every edit is judged. */
export function plainParser(): Parser {
  const parser = new MarkdownIt()
  parser.normalizeLink = (address) => address
  parser.normalizeLinkText = (address) => address
  parser.validateLink = () => true
  parser.block.State = class extends parser.block.State {
    override push = pushBlockToken
  }
  parser.inline.ruler.before('autolink', 'line_break', lineBreak)
  return parser
}

/** A task's box at the start of an item's text. Any letter or sign in it is a state, unless that makes it a link. */
export function taskBoxOf(
  text: string,
  syntax?: FileSyntax,
): { box: string; checked: boolean; symbol?: string } | undefined {
  const [box, state] = /^\[([^\]\d\n])\](?:[ \t\n]+|$)/u.exec(text) ?? []
  if (!box || /[ xX]/.test(state!)) return box ? { box, checked: state !== ' ' } : undefined
  return !syntax || syntax.isFlat || syntax.references[normalizeReference(state!)]
    ? undefined
    : { box, checked: false, symbol: state! }
}

/** The words of an image's description. */
export const plainText = (tokens: readonly Token[]): string =>
  tokens
    .map((token) => (token.children ? plainText(token.children) : token.type === 'softbreak' ? ' ' : token.content))
    .join('')
