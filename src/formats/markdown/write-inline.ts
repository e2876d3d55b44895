/**
 * Inline content as Markdown. What was there keeps its source. The rest is written in the plainest way that reads back
 * right, so each way is tried in turn.
 */

import type { Mark, Node } from 'prosemirror-model'
import { attrsOf, createMark, createText, typeOf } from '../../document/node.ts'
import { entity, escapeLine, fenceFor, first, isWordy, last, linkTarget } from '../shorthand/escape.ts'
import { fileAtom } from '../shorthand/write-inline.ts'
import type { MarkdownConventions } from './conventions.ts'
import { isEmphasis, markupKey } from './meaning.ts'
import type { Delimited } from './pieces.ts'
import { type FileSyntax, normalizeReference } from './rules.ts'
import { isBreak, type Run } from './runs.ts'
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
  /** Whose special characters get a backslash. */
  readonly escapes: 'none' | 'new' | 'all'
  readonly delimiters: (typeof DELIMITER_PLANS)[number]
  /** Write a letter as a reference, where it would keep a delimiter beside it from working. */
  readonly encodes: boolean
}

function stylesOf(escapes: readonly Style['escapes'][]): Style[] {
  return [false, true].flatMap((encodes) =>
    DELIMITER_PLANS.flatMap((delimiters) => escapes.map((level) => ({ escapes: level, delimiters, encodes }))),
  )
}

const STYLES = [...stylesOf(['none', 'new']), ...stylesOf(['all'])]

interface Output {
  readonly kind: 'text' | 'break' | 'open' | 'close' | 'other'
  text: string
  isTouched?: boolean
  /** New text in it begins a bare address. */
  hasNewAddress?: boolean
}

const SPECIAL = /[\\`*[\]$~<]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|&(?=#?\w*(?:;|$))|\{(?=[{%]|$)/gu

/** GFM reads a bare address up to the next space, backslashes included, so an address with an escape is broken up. */
const escapeAll = (text: string): string =>
  text.replace(SPECIAL, '\\$&').replace(/(?::(?=\/\/)|(?<=www)\.)(?=\S{0,2000}?\\)/gi, '\\$&')

/** Text that Stet would read back right, and other readers would not, such as `*` beside an emoji or a final `[ref](`. */
const MISLEADING =
  /\]\(\s*$|\$\$.+\$\$|(?::\/\/|www\.)[^\s~]{0,2000}~[^\s~]*~|[*_][^\P{S}\p{ASCII}]|[^\P{S}\p{ASCII}][*_]/iu
/** GFM makes a table of the line before this one, even if that has no pipe. */
const ONE_COLUMN_RULE = /^\|?[ \t]*:?-+:?[ \t]*\|?$/
const ADDRESS_BEFORE_PIPE = /(?:(?<!\\):(?=\/\/)|(?<=www)\.)(?=\S{0,2000}?\\\|)/gi
const ADDRESS_AT_END = /(?::(?=\/\/)|(?<=www)\.)(?=\S{0,2000}$)/gi

const textIn = (items: readonly Inline[]): string =>
  items.map((item) => (isRun(item) ? (item.node.text ?? '\ufffc') : textIn(item.content))).join('')

class Rendering {
  private readonly outputs: Output[] = []
  /** The content that the text is meant to have. */
  readonly meant: Node[] = []

  constructor(
    private readonly context: InlineContext,
    private readonly style: Style,
    private readonly runs: readonly Run[],
    private readonly hasTildes: boolean,
  ) {}

  write(items: readonly Inline[]): string {
    this.items(items, 0, false)
    // Some readers drop a wide or non-breaking space at the edge of a line, but one that was there is left alone.
    const hasNewSpace = this.runs.some(({ node, source }) => source === undefined && /[^\S \t]/.test(node.text ?? ''))
    const protect = (space: string): string =>
      hasNewSpace || this.style.escapes !== 'none' || space <= ' ' ? entity(space) : space
    const { outputs, style } = this
    outputs.forEach((output, i) => {
      const [previous, next] = [outputs[i - 1], outputs[i + 1]]
      const lineBefore = (): string =>
        outputs
          .slice(Math.max(0, i - 8), i)
          .map(({ text }) => text.slice(-2000))
          .join('')
      if (output.kind === 'break' && output.text[0] === '\\' && lineBefore().match(ADDRESS_AT_END))
        output.text = `  ${output.text.slice(1)}`
      if (output.kind !== 'text') return
      const [beginsLine, endsLine] = [previous, next].map((other) => !other || other.kind === 'break')
      if (beginsLine) output.text = output.text.replace(/^(?!\v|\ufeff)\s/, protect)
      if (endsLine && !next?.text.startsWith('\\')) output.text = output.text.replace(/(?!\v|\ufeff)\s$/, protect)
      const looksLikeRule = previous && beginsLine && endsLine && ONE_COLUMN_RULE.test(output.text)
      if (style.escapes === 'all' || (output.isTouched && (style.escapes === 'new' || looksLikeRule))) {
        // A letter stands in for the rest of the line.
        if (beginsLine && !this.context.isCell)
          output.text = endsLine ? escapeLine(output.text) : escapeLine(`${output.text}x`).slice(0, -1)
        if (!next) output.text = output.text.replace(/(?<=^|\s)#+$/, '\\$&')
        if (next?.text[0] === '[') output.text = output.text.replace(/!$/, '\\!')
        if (previous?.text.endsWith(']')) output.text = output.text.replace(/^[(:]/, '\\$&')
      }
      if (style.encodes) this.encodeEdges(i)
    })
    outputs.forEach((output, i) => {
      if (!output.hasNewAddress) return
      // GFM would take whatever touches the address, other than punctuation at its end, into the link.
      const rest = /^\S*/.exec(
        outputs
          .slice(i + 1, i + 9)
          .map(({ text }) => text.slice(0, 200))
          .join(''),
      )![0]
      if (!/[^?!.,:*_~)]/.test(rest) && !/&#\d+;$/.test(output.text)) return
      output.text = output.text.replace(ADDRESS_AT_END, (found, at) =>
        output.text[at - 1] === '\\' ? found : `\\${found}`,
      )
    })
    return outputs.map(({ text }) => text).join('')
  }

  private encodeEdges(index: number): void {
    const output = this.outputs[index]!
    const blocks = (step: number, kind: Output['kind']): boolean => {
      const [delimiter, inside] = [this.outputs[index + step], this.outputs[index + 2 * step]?.text ?? '']
      if (delimiter?.kind !== kind || !delimiter.isTouched) return false
      return delimiter.text[0] === '_' || !isWordy(step > 0 ? first(inside) : last(inside))
    }
    const [head, tail] = [first(output.text), last(output.text)]
    if (blocks(1, 'open') && isWordy(tail)) output.text = output.text.slice(0, -tail.length) + entity(tail)
    if (blocks(-1, 'close') && isWordy(first(output.text))) output.text = entity(head) + output.text.slice(head.length)
  }

  private push(kind: Output['kind'], text: string, isTouched = false): void {
    const previous = this.outputs.at(-1)
    if (kind !== 'text' || previous?.kind !== 'text') this.outputs.push({ kind, text, isTouched })
    else Object.assign(previous, { text: previous.text + text, isTouched: previous.isTouched || isTouched })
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
      const wasLiteral =
        source !== undefined && run.around.some(({ mark }) => !isEmphasis(mark) && typeOf(mark) !== 'link')
      const isNew = source === undefined || wasLiteral
      const { escapes: level } = this.style
      const escapes = isNew ? level !== 'none' || MISLEADING.test(node.text!) : level === 'all' && run.isPlain
      let text = escapes ? escapeAll(node.text!) : isNew ? node.text! : source
      // These mean something to other readers even where they mean nothing to this one.
      if (isNew && !escapes && this.hasTildes)
        text = text.replace(/(?::\/\/|www\.)\S*|~/gi, (found) => (found === '~' ? '\\~' : found))
      if (isNew && dialect.isMdx) text = text.replace(escapes ? /(?<!\\)\{/g : /[{<]/g, '\\$&')
      if (isNew || escapes) text = this.pipes(text.replace(/[\r\n]/g, entity))
      if (isNew && this.context.isCell) text = text.replace(ADDRESS_BEFORE_PIPE, '\\$&')
      this.push('text', text, run.isTouched)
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
    else if (endsLine) this.push('break', context.conventions.hardBreak + context.newLine)
    else this.push('other', context.dialect.isMdx ? '<br />' : '<br>')
  }

  private atom({ node, replaces }: Run): string {
    const { latex, identifier, alt, src, title } = attrsOf(node)
    if (typeOf(node) !== 'image') return fileAtom(node) ?? `$${latex}$`
    const old = replaces?.atom && attrsOf(replaces.atom)
    const isMoved = old && (old.alt ?? '') === (alt ?? '') && old.title === title && this.style.escapes === 'none'
    const moved = isMoved && withAddress(replaces.source, old.src, src)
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
      const isPlain = isTouched && this.style.escapes !== 'none' && type === 'verbatim'
      this.items(isPlain ? content.map((run) => ({ ...run, source: undefined })) : content, depth, !isPlain)
    } else {
      const delimiter = this.delimiter(type, original, isTouched, depth)
      this.push('open', delimiter, isTouched)
      this.items(content, depth + 1, false)
      this.push('close', delimiter, isTouched)
    }
  }

  private delimiter(type: string, original: Delimited | undefined, isTouched: boolean, depth: number): string {
    const { delimiters: plan, escapes } = this.style
    if (type === 'strike') return '~~'
    if (plan === 'kept' || !(isTouched || escapes === 'all'))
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
    const fence = fenceFor(text, 1)
    this.push('other', keeps ? original.open : fence + padding)
    this.items(content, 0, true)
    this.push('other', keeps ? original.close : padding + fence)
  }

  private link({ mark, original, content }: Marked, depth: number): void {
    const { href, title, label } = attrsOf(mark)
    const isSame = original && markupKey(original.mark) === markupKey(mark)
    const text = textIn(content)
    const isAutolink = original
      ? original.open === '<' && isSame
      : text === href && !title && !this.context.dialect.isMdx
    if (isAutolink && content.every(isRun) && AUTOLINK.test(text) && this.style.escapes !== 'all') {
      // Its text is its address, so one follows the other.
      const address = createMark({ type: 'link', attrs: { href: /^[^@]*:/.test(text) ? text : `mailto:${text}` } })
      const marks = (content[0] as Run).node.marks.map((other): Mark => (typeOf(other) === 'link' ? address : other))
      this.meant.push(createText(text, marks))
      this.push('other', `<${this.pipes(text)}>`)
      return
    }
    const from = this.outputs.length + 1
    this.push('other', '[')
    this.items(content, depth, false)
    const inner = this.outputs
      .slice(from)
      .map((output) => output.text)
      .join('')
    const old = original?.open === '[' ? attrsOf(original.mark) : undefined
    const isInline = old && old.label === undefined
    const namesItself = /^\](?:\[\])?$/.test(original?.close ?? '')
    const keepsReference =
      old?.label !== undefined &&
      this.definitionFor(old.label, href, title) !== undefined &&
      (!namesItself ||
        (this.style.delimiters === 'kept' &&
          [inner, original!.inner].map(normalizeReference).reduce((x, y) => (x === y ? x : '')) !== ''))
    const kept =
      keepsReference || (isInline && isSame)
        ? original!.close
        : isInline &&
          old.title === title &&
          this.style.escapes === 'none' &&
          withAddress(original!.close, old.href, href)
    this.push('other', kept || this.pipes(this.target(label, href, title)))
  }
}

const AUTOLINK = /^(?:[a-z][a-z\d+.-]{1,31}:[^<>\s\p{Cc}]*|[\w.+-]+@[a-z\d]+(?:[.-][a-z\d]+)*)$/iu

/** The source of a link's target or a definition with another address in it, if the old one is written plainly. */
export function withAddress(source: string, from: unknown, to: unknown): string | undefined {
  const opening = [...source.matchAll(/\][(:][\s>]*<?/g)].at(-1)
  const at = opening ? opening.index + opening[0].length : -1
  const isPlain = typeof to === 'string' && linkTarget(to, undefined) === to && !to.includes('|')
  if (!isPlain || !from || at < 0 || !source.startsWith(from as string, at)) return undefined
  return source.slice(0, at) + to + source.slice(at + (from as string).length)
}

export interface Candidate {
  readonly text: string
  readonly meant: readonly Node[]
}

/** The ways to write the runs, plainest first. */
export function* candidatesFor(runs: readonly Run[], context: InlineContext): Generator<Candidate> {
  const spans = spansOf(runs)
  const hasTildes = runs.flatMap(({ node }) => node.text?.match(/~/g) ?? []).length > 1
  const seen = new Set<string>()
  for (const style of STYLES) {
    const rendering = new Rendering(context, style, runs, hasTildes)
    const text = rendering.write(spans)
    if (!seen.has(text)) yield { text, meant: rendering.meant }
    seen.add(text)
  }
}
