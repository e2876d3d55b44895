/**
 * Inline content as Markdown. What was there keeps its source. The rest is written in the plainest way that reads back
 * right, so each way is tried in turn.
 */

import type { Mark, Node } from 'prosemirror-model'
import { attrsOf, createMark, createText, typeOf } from '../../document/node.ts'
import { BLOCK_START, entity, fenceFor, first, isWordy, last, linkTarget } from '../shorthand/escape.ts'
import { fileAtom } from '../shorthand/write-inline.ts'
import type { MarkdownConventions } from './conventions.ts'
import { isKeptAsWritten } from './dialect-inline.ts'
import { isEmphasis, markupKey } from './meaning.ts'
import type { Delimited } from './pieces.ts'
import { type FileSyntax, linkDestination, normalizeReference } from './rules.ts'
import { isBreak, isLiteralMark, isVerbatim, type Run } from './runs.ts'
import { type Inline, isRun, type Marked, spansOf } from './spans.ts'

export interface InlineContext {
  readonly conventions: MarkdownConventions
  readonly dialect: FileSyntax
  /** A line ending and the prefix. Undefined where the content must stay on one line. */
  readonly newLine: string | undefined
  readonly isCell: boolean
}

const DELIMITER_PLANS = [
  'kept',
  'stars',
  'italicUnderscore',
  'boldUnderscore',
  'evenUnderscore',
  'oddUnderscore',
] as const

interface Style {
  /**
   * What is kept from being read as markup: nothing, or the new text by backslashes, or by character references, which
   * also work after a stray backtick; or else the old text too.
   */
  readonly escapes: 'none' | 'new' | 'references' | 'all'
  readonly delimiters: (typeof DELIMITER_PLANS)[number]
  /** Write a letter as a reference, where it would keep a delimiter beside it from working. */
  readonly encodes: boolean
  /** What was there may be encoded too, or get other delimiters. */
  readonly respellsOld: boolean
}

function stylesOf(escapes: readonly Style['escapes'][], encodes: boolean, respellsOld: boolean): Style[] {
  return DELIMITER_PLANS.flatMap((delimiters) =>
    escapes.map((level) => ({ escapes: level, delimiters, encodes, respellsOld })),
  )
}

/** First all that changes only the new text, then backslashes in the old, and last its delimiters and letters. */
const STYLES = [
  ...stylesOf(['none', 'new'], false, false),
  ...stylesOf(['none', 'new', 'references'], true, false),
  ...stylesOf(['all'], false, false),
  ...stylesOf(['none', 'new'], false, true),
  ...stylesOf(['none', 'new', 'references'], true, true),
  ...stylesOf(['all'], false, true),
  ...stylesOf(['all'], true, true),
]

interface Output {
  readonly kind: 'text' | 'break' | 'open' | 'close' | 'other'
  text: string
  /** For each character of text, `NEW` or `OLD`. */
  ages: string
  isTouched?: boolean
  /** New text in it begins a bare address. */
  hasNewAddress?: boolean
}

const [NEW, OLD] = ['n', 'o']
const backslashed = (text: string): string => `\\${text}`

/** Respells the matches in new text, or with `mayBeOld` in any. `after` stands in for what follows the output. */
function respell(
  output: Output,
  pattern: RegExp,
  spell: (found: string) => string,
  mayBeOld: boolean,
  after = '',
): void {
  const matches = [...(output.text + after).matchAll(new RegExp(pattern, `${pattern.flags}g`))]
  for (const { index, 0: found } of matches.reverse()) {
    const { text, ages } = output
    if ((ages[index] !== NEW && !mayBeOld) || ESCAPED.test(text.slice(Math.max(0, index - 99), index + 1))) continue
    const spelt = spell(found)
    output.text = text.slice(0, index) + spelt + text.slice(index + found.length)
    output.ages = ages.slice(0, index) + ages[index]!.repeat(spelt.length) + ages.slice(index + found.length)
  }
}

/** Text whose last character has a backslash already. */
const ESCAPED = /(?<!\\)(?:\\\\)*\\[!-/:-@[-`{-~]$/
const SPECIAL = /[\\`*[\]$~<]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|&(?=#?\w*(?:;|$))|\{(?=[{%]|$)/gu

const escapeAll = (text: string): string => text.replace(SPECIAL, backslashed)

/** Punctuation, and the characters at either end, which could complete the markup beside them. */
const encodeAll = (text: string): string => text.replace(/^.|[!-/:-@[-`{-~]|.$/gsu, entity)

/** Text that Stet would read back right, and other readers would not, such as `*` beside an emoji or a final `[ref](`. */
const MISLEADING =
  /\]\(\s*$|\$\$.+\$\$|(?::\/\/|www\.)[^\s~]{0,2000}~[^\s~]*~|[*_][^\P{S}\p{ASCII}]|[^\P{S}\p{ASCII}][*_]/iu
/** GFM makes a table of the line before this one, even if that has no pipe. */
const ONE_COLUMN_RULE = /^\|?[ \t]*:?-+:?[ \t]*\|?$/
/** GFM reads a bare address up to the next space, escapes included, so an address with an escape is broken up. */
const ADDRESS_WITH_ESCAPE = /(?:(?<!\\):(?=\/\/)|(?<=www)\.)(?=\S{0,2000}?(?:\\|&#\d))/gi
const ADDRESS_AT_END = /(?::(?=\/\/)|(?<=www)\.)(?=\S{0,2000}$)/i

const textIn = (items: readonly Inline[]): string =>
  items.map((item) => (isRun(item) ? (item.node.text ?? '\ufffc') : textIn(item.content))).join('')

interface BlockFacts {
  /** It has two or more, which could strike out what is between them. */
  readonly hasTildes: boolean
  /** More backticks than it has anywhere in a row. */
  readonly longestFence: string
}

class Rendering {
  private readonly outputs: Output[] = []
  /** The content that the text is meant to have. */
  readonly meant: Node[] = []

  constructor(
    private readonly context: InlineContext,
    private readonly style: Style,
    private readonly runs: readonly Run[],
    private readonly block: BlockFacts,
  ) {}

  write(items: readonly Inline[]): string {
    this.items(items, 0, false)
    this.outputs.forEach((output, i) => {
      if (output.kind === 'text') this.guardEdges(output, i)
      else if (output.kind === 'break' && output.isTouched) this.guardBreak(output, i)
    })
    this.outputs.forEach((output, i) => {
      if (output.hasNewAddress) this.guardAddress(output, i)
    })
    return this.outputs.map(({ text }) => text).join('')
  }

  private textBetween(from: number, to: number): string {
    return this.outputs
      .slice(Math.max(0, from), to)
      .map(({ text }) => text)
      .join('')
  }

  /** GFM would take the backslash of a new break into a bare address before it. */
  private guardBreak(output: Output, index: number): void {
    if (output.text[0] === '\\' && ADDRESS_AT_END.test(this.textBetween(index - 8, index).slice(-2100)))
      output.text = `  ${output.text.slice(1)}`
  }

  /** GFM would take whatever touches a new address, other than punctuation at its end, into the link. */
  private guardAddress(output: Output, index: number): void {
    const [rest] = /^\S*/.exec(this.textBetween(index + 1, index + 9).slice(0, 2000))!
    if (/[^?!.,:*_~)]/.test(rest) || /&#\d+;$/.test(output.text)) respell(output, ADDRESS_AT_END, backslashed, false)
  }

  /** Keeps the ends of some text from being dropped, or from making markup with what is beside them. */
  private guardEdges(output: Output, index: number): void {
    const { style, context } = this
    const [previous, next] = [this.outputs[index - 1], this.outputs[index + 1]]
    const [beginsLine, endsLine] = [previous, next].map((other) => !other || other.kind === 'break')
    // Some readers drop a wide or non-breaking space at the edge of a line, but one that was there is left alone.
    const isDropped = (character: string | undefined): boolean => character === ' ' || character === '\t'
    if (beginsLine) respell(output, /^(?!\v|\ufeff)\s/, entity, isDropped(output.text[0]))
    if (endsLine && !next?.text.startsWith('\\'))
      respell(output, /(?!\v|\ufeff)\s$/, entity, isDropped(output.text.at(-1)))
    const isAll = style.escapes === 'all'
    const looksLikeRule =
      !!previous && endsLine === true && output.isTouched === true && ONE_COLUMN_RULE.test(output.text)
    if (beginsLine && !context.isCell && (style.escapes !== 'none' || looksLikeRule))
      respell(output, BLOCK_START, backslashed, isAll || looksLikeRule, endsLine ? '' : 'x')
    // Before a wiki link this would make an embed, which reads back as the same text.
    if (next?.text[0] === '[') respell(output, /!$/, backslashed, isAll)
    if (style.escapes !== 'none') {
      if (!next) respell(output, /(?<=^|\s)#+$/, backslashed, isAll)
      if (previous?.text.endsWith(']')) respell(output, /^[(:]/, backslashed, isAll)
    }
    if (style.encodes) this.encodeEdges(output, index)
  }

  private encodeEdges(output: Output, index: number): void {
    const blocks = (step: number, kind: Output['kind']): boolean => {
      const [delimiter, inside] = [this.outputs[index + step], this.outputs[index + 2 * step]?.text ?? '']
      if (delimiter?.kind !== kind || !delimiter.isTouched) return false
      return delimiter.text[0] === '_' || !isWordy(step > 0 ? first(inside) : last(inside))
    }
    const { respellsOld } = this.style
    if (blocks(1, 'open') && isWordy(last(output.text))) respell(output, /.$/u, entity, respellsOld)
    if (blocks(-1, 'close') && isWordy(first(output.text))) respell(output, /^./u, entity, respellsOld)
  }

  private push(kind: Output['kind'], text: string, isTouched = false, age = OLD): void {
    const [previous, ages] = [this.outputs.at(-1), age.repeat(text.length)]
    if (kind !== 'text' || previous?.kind !== 'text') this.outputs.push({ kind, text, ages, isTouched })
    else {
      previous.text += text
      previous.ages += ages
      previous.isTouched ||= isTouched
    }
  }

  private items(items: readonly Inline[], depth: number, isLiteral: boolean): void {
    for (const item of items) {
      if (!isRun(item)) this.marked(item, depth)
      else {
        this.meant.push(item.node)
        this.run(item, isLiteral)
      }
    }
  }

  private pipes(text: string): string {
    return this.context.isCell ? text.replaceAll('|', '\\|') : text
  }

  private run(run: Run, isLiteral: boolean): void {
    const { node, source } = run
    const { newLine, dialect } = this.context
    if (run.isWrap) this.push(newLine ? 'break' : 'text', newLine ? (source ?? newLine) : ' ')
    else if (isBreak(run)) this.hardBreak(run)
    else if (!node.isText) this.push('other', source ?? this.pipes(this.atom(run)))
    else if (isLiteral) this.push('other', source ?? this.pipes(node.text!).replaceAll('\n', newLine ?? '\n'))
    else {
      // What was code needs the escapes of new text. So does what was a template tag, where a brace is MDX.
      const wasCode = ({ mark }: Delimited): boolean => isLiteralMark(mark) && (!isVerbatim(mark) || dialect.isMdx)
      const isNew = source === undefined || run.around.some(wasCode)
      const { escapes: level } = this.style
      const escapes = isNew ? level !== 'none' || MISLEADING.test(node.text!) : level === 'all' && run.isPlain
      const escaped = level === 'references' ? encodeAll : escapeAll
      let text = escapes ? escaped(node.text!) : isNew ? node.text! : source
      // These mean something to other readers even where they mean nothing to this one.
      if (isNew && !escapes && this.block.hasTildes)
        text = text.replace(/(?::\/\/|www\.)\S*|~/gi, (found) => (found === '~' ? '\\~' : found))
      if (isNew && dialect.isMdx) text = text.replace(escapes ? /(?<!\\)\{/g : /[{<]/g, '\\$&')
      if (isNew || escapes) text = this.pipes(text.replace(/[\r\n]/g, entity))
      if ((isNew || escapes) && text !== node.text) text = text.replace(ADDRESS_WITH_ESCAPE, backslashed)
      this.push('text', text, run.isTouched, isNew ? NEW : OLD)
      if (isNew && /:\/\/|www\./i.test(text)) this.outputs.at(-1)!.hasNewAddress = true
    }
  }

  private hardBreak(run: Run): void {
    const { runs, context } = this
    const isInterior = run !== runs[0] && run !== runs.at(-1) && this.outputs.at(-1)?.kind !== 'break'
    const endsLine = context.newLine !== undefined && isInterior && this.outputs.at(-1)?.kind !== 'open'
    const isTag = run.source?.startsWith('<') === true
    if (runs.length === 1 && !context.isCell) this.push('other', '&#10;')
    else if (run.source !== undefined && (isTag || endsLine || !(run.isTouched || !context.newLine)))
      this.push(isTag ? 'other' : 'break', run.source)
    else if (endsLine) this.push('break', context.conventions.hardBreak + context.newLine, true)
    else this.push('other', context.dialect.isMdx ? '<br />' : '<br>')
  }

  private atom({ node, replaces }: Run): string {
    const { latex, identifier, alt, src, title } = attrsOf(node)
    if (typeOf(node) !== 'image') return fileAtom(node) ?? `$${latex}$`
    const old = replaces?.atom && attrsOf(replaces.atom)
    const isMoved = old && (old.alt ?? '') === (alt ?? '') && old.title === title
    if (isMoved && this.definitionFor(old.identifier, src, title)) return replaces.source
    const moved = isMoved && withAddress(replaces.source, old.src, src, this.context.isCell)
    return moved || `![${escapeAll(String(alt ?? '')).replace(/[\r\n]/g, entity)}${this.target(identifier, src, title)}`
  }

  /** What closes a link or an image: a reference, if the label's definition says the same. */
  private target(label: unknown, address: unknown, title: unknown): string {
    const definition = this.definitionFor(label, address, title)
    return definition ? `][${definition}]` : `](${linkTarget(String(address), title || undefined)})`
  }

  private definitionFor(label: unknown, address: unknown, title: unknown): string | undefined {
    const definition =
      typeof label === 'string' ? this.context.dialect.references[normalizeReference(label)] : undefined
    return definition && definition.href === address && definition.title === (title ?? '')
      ? definition.label
      : undefined
  }

  private marked(span: Marked, depth: number): void {
    const { mark, original, content, isTouched } = span
    const type = typeOf(mark)
    if (type === 'link') this.link(span, depth)
    else if (type === 'code') this.code(span)
    else if (!isEmphasis(mark)) {
      // Text that has grown out of its brackets, and so is no longer kept as written, is ordinary text.
      const mayBeText = isTouched && isVerbatim(mark) && !attrsOf(mark).kind && this.style.escapes !== 'none'
      this.items(content, depth, !mayBeText || isKeptAsWritten(textIn(content)))
    } else {
      const delimiter = this.delimiter(type, original, isTouched, depth)
      this.push('open', delimiter, isTouched)
      this.items(content, depth + 1, false)
      this.push('close', delimiter, isTouched)
    }
  }

  private delimiter(type: string, original: Delimited | undefined, isTouched: boolean, depth: number): string {
    const { delimiters: plan, respellsOld } = this.style
    if (type === 'strike') return '~~'
    if (plan === 'kept' || (original && !(isTouched && respellsOld)))
      return original?.open ?? this.context.conventions[type === 'bold' ? 'bold' : 'italic']
    const underscores = [`${type}Underscore`, depth % 2 ? 'oddUnderscore' : 'evenUnderscore'].includes(plan)
    return (underscores ? '_' : '*').repeat(type === 'bold' ? 2 : 1)
  }

  private code({ original, content, isTouched }: Marked): void {
    const text = textIn(content)
    const padding = /^`|`$|^ .*[^ ].* $/s.test(text) ? ' ' : ''
    const runs = new Set(text.match(/`+/g))
    const ticks = original?.open.trim()
    const keeps = original && (!isTouched || (!runs.has(ticks!) && (original.open !== ticks || !padding)))
    // The other delimiter for code is one that no stray backtick of the block can pair with.
    const fence = this.style.delimiters === 'kept' ? fenceFor(text, 1) : this.block.longestFence
    this.push('other', keeps ? original.open : fence + padding)
    this.items(content, 0, true)
    this.push('other', keeps ? original.close : padding + fence)
  }

  private link({ mark, original, content, isTouched }: Marked, depth: number): void {
    const isSpeltOut = isTouched && this.style.escapes === 'all'
    const { href, title, label } = attrsOf(mark)
    const isSame = original && markupKey(original.mark) === markupKey(mark)
    const text = textIn(content)
    const isAutolink = original
      ? original.open === '<' && isSame
      : text === href && !title && !this.context.dialect.isMdx
    if (isAutolink && content.every(isRun) && AUTOLINK.test(text) && !isSpeltOut) {
      // Its text is its address, so one follows the other.
      const address = createMark({ type: 'link', attrs: { href: /^[^@]*:/.test(text) ? text : `mailto:${text}` } })
      const marks = (content[0] as Run).node.marks.map(
        (other): Mark => (markupKey(other) === markupKey(mark) ? address : other),
      )
      this.meant.push(createText(text, marks))
      this.push('other', `<${this.pipes(text)}>`)
      return
    }
    const from = this.outputs.length + 1
    this.push('other', '[')
    this.items(content, depth, false)
    const inner = this.textBetween(from, this.outputs.length)
    const old = original?.open === '[' ? attrsOf(original.mark) : undefined
    const isInline = old && old.label === undefined
    const namesItself = /^\](?:\[\])?$/.test(original?.close ?? '')
    const keepsReference =
      old?.label !== undefined &&
      this.definitionFor(old.label, href, title) !== undefined &&
      (!namesItself ||
        (!isSpeltOut && [inner, original!.inner].map(normalizeReference).reduce((x, y) => (x === y ? x : '')) !== ''))
    const kept =
      keepsReference || (isInline && isSame)
        ? original!.close
        : isInline && old.title === title && withAddress(original!.close, old.href, href, this.context.isCell)
    this.push('other', kept || this.pipes(this.target(label, href, title)))
  }
}

const AUTOLINK = /^(?:[a-z][a-z\d+.-]{1,31}:[^<>\s\p{Cc}]*|[\w.+-]+@[a-z\d]+(?:[.-][a-z\d]+)*)$/iu

/** The source of a link's target or a definition, with another address in place of `from` and all else as it was. */
export function withAddress(source: string, from: unknown, to: unknown, isCell = false): string | undefined {
  for (const { index, 0: opening } of [...source.matchAll(/\][(:][\s>]*/g)].reverse()) {
    const at = index + opening.length
    const old = linkDestination(source, at, source.length)
    if (!old.ok || old.str !== from) continue
    const address = linkTarget(String(to), undefined)
    const written = source[at] === '<' && address[0] !== '<' ? `<${address}>` : address
    return source.slice(0, at) + (isCell ? written.replaceAll('|', '\\|') : written) + source.slice(old.pos)
  }
  return undefined
}

export interface Candidate {
  readonly text: string
  readonly meant: readonly Node[]
  /** A plainer spelling, if this one has precautions everywhere of which few are needed. */
  readonly plainer?: string | undefined
}

/** The ways to write the runs, plainest first. */
export function* candidatesFor(runs: readonly Run[], context: InlineContext): Generator<Candidate> {
  const spans = spansOf(runs)
  const whole = textIn(runs)
  const block = { hasTildes: whole.indexOf('~') < whole.lastIndexOf('~'), longestFence: fenceFor(whole, 1) }
  const seen = new Set<string>()
  const render = (style: Style): Rendering => new Rendering(context, style, runs, block)
  for (const style of STYLES) {
    const rendering = render(style)
    const text = rendering.write(spans)
    const isBlanket = style.encodes || style.escapes === 'references' || style.escapes === 'all'
    const plain: Style = { ...style, escapes: style.escapes === 'none' ? 'none' : 'new', encodes: false }
    if (!seen.has(text))
      yield { text, meant: rendering.meant, plainer: isBlanket ? render(plain).write(spans) : undefined }
    seen.add(text)
  }
}
