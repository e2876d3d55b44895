/** The literals and attachments of `dialects.ts` that stand in text. Each becomes a `verbatim` token. */
import MarkdownIt, { type StateInline, type Token } from 'markdown-it'
import { lazy } from '../../document/lazy.ts'
import type { LiteralKind } from '../../document/literals.ts'
import type { Span } from '../../document/text.ts'
import { UNSPACED } from '../../document/words.ts'
import { anyOf, constructs } from './dialects.ts'
import { type FileSyntax, matchAt, normalizeReference, type Parser, syntaxOf } from './rules.ts'

const LITERALS = anyOf(constructs('literals'))
const LITERAL = lazy(
  () =>
    new RegExp(
      `(?<attached>${anyOf(constructs('spanEnds'))})|${LITERALS}|(?<hidden>${anyOf(constructs('delimiters'))})|${anyOf(constructs('keys'))}`,
      'uy',
    ),
)
const ANYWHERE = lazy(() => new RegExp(LITERAL().source, 'gu'))
const EACH = lazy(() => new RegExp(LITERALS, 'guy'))

/** Whether all of this text is kept as written: it is one or more literals. */
export const isKeptAsWritten = (text: string): boolean => text.replace(EACH(), '') === ''

/** Text without any of this has neither CommonMark's markup nor a dialect's. */
export const MARKUP = /[\n$&*<[\\_`{~#@^]|%%|==|\+\+|:\S/

function pushLiteral(state: StateInline, content: string, kind: LiteralKind | undefined): void {
  Object.assign(state.push('verbatim', '', 0), { content, meta: kind && { kind } })
}

export function literal(state: StateInline, silent: boolean): boolean {
  const syntax = syntaxOf(state)
  // markdown-it asks silently while it counts the brackets of a link's text, and these must count.
  const match = syntax.isFlat || (silent && state.src[state.pos] === '[') ? undefined : matchAt(LITERAL(), state)
  if (!match) return false
  const [text, { attached, hidden, key = '' } = {}] = [match[0], match.groups]
  const label = text[0] === '[' && matchAt(/\[([^[\]]+)\](?!\()/y, state)?.[1]
  if (label && syntax.references[normalizeReference(label)]) return false
  if (!silent) {
    const taken = state.pending.endsWith(key) ? key : ''
    state.pending = state.pending.slice(0, state.pending.length - taken.length)
    pushLiteral(state, taken + text, attached ? 'attached' : hidden ? 'hidden' : key ? 'key' : undefined)
  }
  state.pos += text.length
  return true
}

const LINE = lazy(() => new RegExp(anyOf(constructs('lines')), 'u'))
const MAY_HAVE_LINE = /::|^\| /m
const NO_SPACES = `[${UNSPACED}\\u3000-\\u303f\\u30fc\\uff00-\\uffef]`
const JOINT = lazy(() => new RegExp(`(?<=${NO_SPACES})\\n[ \\t]*(?=${NO_SPACES})`, 'uy'))

/** A line ending that is no space to a reader: it ends a line that has a meaning, or wraps a script without spaces. */
export function lineEnding(state: StateInline, silent: boolean): boolean {
  const { src, pos, env } = state
  if (silent || src[pos] !== '\n' || syntaxOf(state).isFlat || state.pending.endsWith('  ')) return false
  const beside = (): string[] => [
    src.slice(src.lastIndexOf('\n', pos - 1) + 1, pos),
    matchAt(/\n(.*)/y, state)?.[1] ?? '',
  ]
  const isLine = env.hasLines && beside().some((line) => LINE().test(line.trim()))
  if (!isLine && !(src.charCodeAt(pos - 1) >= 0xe00 && matchAt(JOINT(), state))) return false
  state.pending = state.pending.replace(/ $/, '')
  state.push('line_end', '', 0).content = isLine ? '\n' : ' '
  state.pos += matchAt(/\n[ \t]*/y, state)![0].length
  return true
}

/** It is matched backwards from the end, so its cost does not grow with the text. */
const endPattern = (ends: readonly RegExp[], space: string): (() => RegExp) =>
  lazy(() => new RegExp(`(?<=${space}((?:${anyOf(ends)})(?:\\s+(?:${anyOf(ends)}))*))`, 'uy'))
const ENDS: Partial<Record<string, () => RegExp>> = {
  // A heading's braces need no space before them, unless they would then belong to a link or a span.
  heading_open: endPattern(constructs('headingEnds'), '(?:\\s|(?<=[\\p{L}\\p{N}?!.])(?=\\{))'),
  paragraph_open: endPattern(constructs('paragraphEnds'), '\\s'),
}

function attachmentAtEnd(owner: string, content: string): string {
  const pattern = ENDS[owner]?.()
  if (!pattern) return ''
  pattern.lastIndex = content.length
  return pattern.exec(content)?.[1] ?? ''
}

/** The part of a block's content that is not attached syntax. `owner` is the token that opens the block. */
export function proseIn(content: string, owner: Token | undefined, { isFlat }: FileSyntax): Span {
  const title = owner?.meta?.title as Span | undefined
  return title ?? { from: 0, to: content.length - (isFlat ? '' : attachmentAtEnd(owner?.type ?? '', content)).length }
}

/** A block's content as tokens. The rules see only `prose`, and what is outside it is one token at each end. */
export function parseInline(parser: Parser, content: string, { from, to }: Span, env: object): Token[] {
  const attached = (text: string): Token[] =>
    text ? [Object.assign(new MarkdownIt.Token('verbatim', '', 0), { content: text, meta: { kind: 'attached' } })] : []
  const tokens: Token[] = []
  const hasLines = content.includes('\n') && MAY_HAVE_LINE.test(content)
  parser.inline.parse(content.slice(from, to), parser, Object.assign(env, { hasLines }) as never, tokens)
  return to - from === content.length
    ? tokens
    : [...attached(content.slice(0, from)), ...tokens, ...attached(content.slice(to))]
}

/** Keeps escaped text from being read as a literal or an attachment. */
export function escapeLiterals(text: string): string {
  if (!MARKUP.test(text)) return text
  const escaped = (found: string, at: number): string =>
    found[0] === '\\' ? `&#${found.charCodeAt(1)};${found.slice(2)}` : text[at - 1] === '\\' ? found : `\\${found}`
  return text
    .replace(ANYWHERE(), (found, ...rest) => escaped(found, rest.at(-3)))
    .replace(/(?<=^|\s)\^(?=[a-zA-Z\d-]+$)/, '\\^')
}
