/** The constructs of `dialects.ts` that take whole lines, as markdown-it rules. `pairs.ts` then joins the fences. */
import type { StateBlock, Token } from 'markdown-it'
import { CONTAINER, TITLE } from '../../document/containers.ts'
import { anyOf, constructs } from './dialects.ts'
import { type Edge, holdsMarkdown, htmlEdge } from './pairs.ts'
import { firstCharacter, lineAt, paragraphEnd, pushMarked, pushSource, syntaxOf } from './rules.ts'

const withIndices = (pattern: RegExp): RegExp => new RegExp(pattern, `${pattern.flags}d`)
const FENCES = constructs('fences').map(([opening, closing]) => [withIndices(opening), closing] as const)
const INDENTED = constructs('indented').map(withIndices)
const QUOTED = constructs('quoted').map(withIndices)
const MARKER = new RegExp(anyOf(constructs('markers')), 'u')
const LITERAL_LINE = new RegExp(anyOf(constructs('literalLines')), 'iu')
const ATTACHED_LINE = new RegExp(anyOf(constructs('attachedLines')), 'u')
const LITERAL_BLOCKS = [...constructs('literalBlocks'), ...constructs('longLiterals')]
const LONG = new Set(constructs('longLiterals'))
const LITERAL_PARAGRAPH = new RegExp(anyOf(constructs('literalParagraphs')), 'u')

/** Every construct begins with one of these. A longer line is data, over which the patterns would be slow. */
const FIRST = '%<^/!?=:-*[{\\$+'
const MAX_LINE = 2000

function firstMatch(patterns: readonly RegExp[], line: string): RegExpExecArray | undefined {
  return patterns.find((pattern) => pattern.test(line))?.exec(line) ?? undefined
}

/** A container's first line. All of it but the title is syntax. */
function pushTitle(state: StateBlock, line: number, { input, indices }: RegExpExecArray, edge?: Edge): true {
  const [from, to] = indices!.groups?.title ?? [input.length, input.length]
  Object.assign(state.push('title_open', '', 1), { map: [line, line + 1], meta: { title: { from, to }, edge } })
  Object.assign(state.push('inline', '', 0), { content: input, map: [line, line + 1], children: [] })
  state.push('title_close', '', -1)
  state.line = line + 1
  return true
}

/** The line after those under `start` that are indented by at least `least` more than it, and their least indentation. */
function bodyUnder(state: StateBlock, start: number, from: number, end: number, least: number): [number, number] {
  let [to, indent] = [from, Infinity]
  for (let line = from; line < end; line++) {
    if (state.isEmpty(line)) continue
    if (state.sCount[line]! < state.sCount[start]! + least) break
    ;[to, indent] = [line + 1, Math.min(indent, state.sCount[line]!)]
  }
  return [to, indent]
}

/** A container from `start`, whose `opening` is followed by blocks at the column `indent` up to the line `to`. */
function pushIndented(
  state: StateBlock,
  start: number,
  [to, indent]: readonly [number, number],
  opening: () => void,
  closing?: () => void,
): true {
  const { blkIndent, lineMax } = state
  const token = state.push('container_open', CONTAINER, 1)
  token.meta = { indented: true, closed: closing && true }
  token.info = String(indent - blkIndent)
  opening()
  ;[state.blkIndent, state.lineMax] = [indent, to]
  state.md.block.tokenize(state, state.line, to)
  ;[state.blkIndent, state.lineMax, state.line] = [blkIndent, lineMax, to]
  closing?.()
  token.map = [start, state.line]
  state.push('container_close', '', -1)
  return true
}

/** By each parse, and by what closes a block: a line after which that does not occur. It spares looking again. */
const searched = new WeakMap<StateBlock, Map<string, number>>()

function closingLine(state: StateBlock, start: number, end: number, closing: string): number | undefined {
  const [known, name] = [searched.get(state) ?? new Map<string, number>(), `${state.blkIndent} ${closing}`]
  if (start < (known.get(name) ?? 0)) return undefined
  let line = start + 1
  for (; line < end && (state.isEmpty(line) || state.sCount[line]! >= state.blkIndent); line++)
    if (state.src.slice(state.bMarks[line], state.eMarks[line]).includes(closing)) return line
  searched.set(state, known.set(name, line))
  return undefined
}

function literalBlock(
  state: StateBlock,
  start: number,
  end: number,
  line: string,
  interrupts: boolean,
): (() => true) | undefined {
  if (LITERAL_PARAGRAPH.test(`${line}\n${state.src.slice(state.bMarks[start + 1], state.eMarks[start + 1])}`))
    return () => pushSource(state, 'literalBlock', start, paragraphEnd(state, start, end))
  for (const construct of LITERAL_BLOCKS) {
    const match = interrupts && LONG.has(construct) ? undefined : construct[0].exec(line)
    const closing = match && construct[1].replace('$1', () => match[1]!)
    if (!closing) continue
    const last = line.includes(closing, match[0].length) ? start : closingLine(state, start, end, closing)
    if (last === undefined || (LONG.has(construct) && last < paragraphEnd(state, start, end, (at) => at === last)))
      continue
    return () => pushSource(state, 'literalBlock', start, last + 1)
  }
  return undefined
}

/** Whether a block that is in no container of its own could open or close one, given another far from it. */
export function mayPairUp(type: string, text: string): boolean {
  if (type === 'htmlBlock' || type === 'rawBlock') return !text.includes('<') || htmlEdge(text) !== undefined
  return (
    type === TITLE ||
    (type === 'paragraph' &&
      FIRST.includes(text[0]!) &&
      LITERAL_BLOCKS.some(([opening]) => opening.test(text.split('\n', 1)[0]!)))
  )
}

function pushEdge(state: StateBlock, from: number, to: number, edge?: Edge): true {
  pushSource(state, 'rawBlock', from, to)
  state.tokens.at(-1)!.meta = edge ? { edge } : null
  return true
}

function fence(state: StateBlock, start: number, line: string): (() => true) | undefined {
  for (const [opening, closing] of FENCES) {
    const [opened, closed] = [opening.exec(line), closing.exec(line)]
    const name = closing.source + ((opened ?? closed)?.groups?.name ?? '')
    if (closed) return () => pushEdge(state, start, start + 1, { closes: name })
    if (opened) return () => pushTitle(state, start, opened, { opens: name, isContainer: true })
  }
  return undefined
}

/** Attributes right above a block are that block's. Otherwise a line belongs to the block before it. */
function pushAttached(state: StateBlock, line: number, end: number): true {
  const follows = line > 0 && !state.isEmpty(line - 1) && state.tokens.at(-1)?.nesting !== 1
  const leads = !follows && firstCharacter(state, line) === '{' && line + 1 < end && !state.isEmpty(line + 1)
  pushSource(state, 'literalBlock', line, line + 1)
  state.tokens.at(-1)!.meta = { own: { attached: leads ? 'next' : 'previous' } }
  return true
}

export function dialectBlock(state: StateBlock, start: number, end: number, silent: boolean): boolean {
  if (!FIRST.includes(firstCharacter(state, start)) || syntaxOf(state).isFlat) return false
  const line = lineAt(state, start)
  if (line.length > MAX_LINE || /^[-*+] /.test(line)) return false
  const [indented, marker] = [firstMatch(INDENTED, line), MARKER.exec(line)?.[0]]
  const body = (): [number, number] => [bodyUnder(state, start, start + 1, end, 4)[0], state.sCount[start]! + 4]
  // A block id under a paragraph is the end of that paragraph.
  const isAttached = ATTACHED_LINE.test(line) && !(silent && line[0] === '^' && state.parentType === 'paragraph')
  const push =
    literalBlock(state, start, end, line, silent) ??
    fence(state, start, line) ??
    (indented && (() => pushIndented(state, start, body(), () => pushTitle(state, start, indented)))) ??
    (marker &&
      (() =>
        pushMarked(state, start, end, 'definition', { marker }, marker, marker.includes('\t') ? 4 : marker.length)))
  if (push) return silent || push()
  if (isAttached) return silent || pushAttached(state, start, end)
  if (LITERAL_LINE.test(line)) return silent || pushSource(state, 'literalBlock', start, start + 1)
  // Without this, HTML would take in the Markdown that follows without an empty line.
  return /^<[^<>]*\smarkdown[^<>]*>$/.test(line) && holdsMarkdown(line) && (silent || pushEdge(state, start, start + 1))
}

/** The first line of a callout. A bare kind, as in GitHub's alerts, is the quote's attribute instead. */
export function calloutTitle(state: StateBlock, line: number): boolean {
  const quote: Token | undefined = state.tokens.at(-1)
  if (quote?.type !== 'blockquote_open' || quote.map![0] !== line || syntaxOf(state).isFlat) return false
  const match = firstMatch(QUOTED, lineAt(state, line))
  return !!match && pushTitle(state, line, match)
}

const nested = (depth: number): string => (depth === 0 ? '' : String.raw`|\{(?:[^{}]${nested(depth - 1)})*\}`)
/** A tag in MDX, whose attributes may be expressions and take several lines. */
export const JSX_TAG = String.raw`<\/?(?:[A-Za-z][\w.:-]*(?:\s(?:[^<>{}"']|"[^"]*"|'[^']*'${nested(5)})*|\/)?)?>`
const TAGS_ALONE = new RegExp(
  String.raw`(?=<\/?(?:[A-Z>]|(?:div|details|section)\b))(?:${JSX_TAG}[ \t]*)+(?=\n|$)`,
  'y',
)

/** The line after the tags that begin this line, if nothing else is on their lines. */
function afterTags(state: StateBlock, start: number, end: number): number | undefined {
  TAGS_ALONE.lastIndex = state.bMarks[start]! + state.tShift[start]!
  const tags = TAGS_ALONE.exec(state.src)?.[0]
  const to = tags === undefined ? Infinity : start + tags.split('\n').length
  return to <= end ? to : undefined
}

/** In MDX indentation means nothing, so a component's body may be indented by any amount, or not at all. */
export function component(state: StateBlock, start: number, end: number, silent: boolean): boolean {
  const { isMdx, isFlat } = syntaxOf(state)
  const from = isMdx && !isFlat && firstCharacter(state, start) === '<' ? afterTags(state, start, end) : undefined
  if (from === undefined || silent) return from !== undefined
  const name = /^<([\w.]*)/.exec(lineAt(state, start))?.[1]
  const body = bodyUnder(state, start, from, end, 1)
  const last = state.skipEmptyLines(body[0])
  const isClosed =
    body[0] > from && last < end && state.sCount[last]! >= state.blkIndent && lineAt(state, last) === `</${name}>`
  if (!isClosed) return pushEdge(state, start, from)
  const edge = (first: number, to: number) => (): true => pushEdge(state, first, to, {})
  return pushIndented(state, start, body, edge(start, from), edge(last, last + 1))
}
