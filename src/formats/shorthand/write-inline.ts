/** Inline content as Markdown. Whatever Markdown cannot say for certain becomes a directive. */

import type { Mark, Node } from 'prosemirror-model'
import { TITLE } from '../../document/containers.ts'
import { ID_PATTERN } from '../../document/ids.ts'
import { type Attrs, attrsOf, keyOf, typeOf } from '../../document/node.ts'
import { isCodeMark, roleOf, roleOfMark } from '../../document/schema/roles.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { isUnseen } from '../../document/schema/word.ts'
import { inlineText, labelAttr } from '../../document/text.ts'
import {
  asShown,
  shownAttrs,
  shownMarks,
  signatureOf,
  without,
  withoutMarkers,
  writeAttrs,
  writeTypeName,
} from './attrs.ts'
import {
  escapeBeforeLink,
  escapeLine,
  escapeText,
  fenceFor,
  first,
  isVerbatim,
  isWordy,
  last,
  linkTarget,
  type TextContext,
} from './escape.ts'

export interface WriteOptions {
  readonly schema: DocumentSchema
  /** Plain Markdown: no directives or attributes, at the price of what only they can say. */
  readonly plain: boolean
}

interface MarkedNode {
  readonly node: Node
  /** The marks that are not yet open, by signature. */
  readonly marks: Map<string, Mark>
}

interface SpanContext extends TextContext {
  /** The marks around this content. */
  readonly open: readonly Mark[]
  readonly multiline: boolean
  /** What a Markdown file keeps as written is shown that way, not as a directive. */
  readonly showsSource: boolean
}

/** A finished piece, or emphasis whose delimiters depend on the characters that end up beside it. */
type Segment = string | { readonly mark: Mark; readonly inner: string; readonly holdsBold: boolean }

const SHOWN_ID = new RegExp(`\\[#${ID_PATTERN}\\]`)
const DELIMITERS: Partial<Record<string, string>> = { bold: '**', italic: '*', strike: '~~' }
const HTML_TAGS: Partial<Record<string, string>> = { bold: 'strong', italic: 'em', strike: 'del' }

/** `![alt](src "title")`, if the image's attributes allow it. */
export function writeImage(attrs: Attrs, plain: boolean, context: TextContext): string | undefined {
  const { src, alt = '', title } = attrs
  if (![src, alt, title ?? ''].every((value) => typeof value === 'string' && isVerbatim(value))) return undefined
  const text = escapeText(alt as string, { ...context, inBrackets: true })
  return `![${text}](${linkTarget(src as string, title)})${plain ? '' : writeAttrs(without(attrs, 'src', 'alt', 'title'))}`
}

/** The inline nodes that only Markdown files have, as those write them. */
export function fileAtom(node: Node): string | undefined {
  const { value, identifier, href, title } = attrsOf(node)
  if (typeOf(node) === 'htmlTag') return String(value)
  if (typeOf(node) === 'footnoteReference') return `[^${identifier}]`
  return typeOf(node) === 'emptyLink' ? `[](${linkTarget(String(href), title ?? undefined)})` : undefined
}

class InlineWriter {
  /** Formulas that a digit or another formula follows, where a closing `$` would not count. */
  private readonly crowded = new Set<number>()

  constructor(private readonly options: WriteOptions) {}

  content(all: readonly Node[], context: SpanContext): string {
    const { schema, plain } = this.options
    const nodes = plain ? all.filter((node) => !isUnseen(node)) : withoutMarkers(all)
    nodes.forEach((node, i) => {
      const next = nodes[i + 1]
      if (!node.isText && next && (next.isText ? /^\d/.test(next.text!) : roleOf(next) === 'inlineMath'))
        this.crowded.add(keyOf(node))
    })
    const items = asShown(nodes).map((node) => ({
      node,
      marks: new Map(shownMarks(node, schema).map((mark) => [signatureOf(mark, schema), mark])),
    }))
    return this.items(items, context)
  }

  private items(items: readonly MarkedNode[], context: SpanContext): string {
    const parts: Segment[] = []
    for (let from = 0; from < items.length; ) {
      const { node, marks } = items[from]!
      let to = from + 1
      if (marks.size > 0) {
        const [signature, end] = this.outermostMark(items, from)
        const mark = marks.get(signature)!
        to = end
        const inner = items.slice(from, to)
        for (const item of inner) item.marks.delete(signature)
        parts.push(this.span(mark, inner, context))
      } else if (node.isText) {
        while (items[to]?.node.isText && items[to]!.marks.size === 0) to++
        parts.push(escapeText(textOf(items.slice(from, to)), context))
      } else {
        const isInterior = from > 0 && to < items.length && roleOf(items[from - 1]!.node) !== 'hardBreak'
        // What a Markdown file keeps as written could begin a block, if it began a line.
        const next = items[to]
        const precedesSource =
          next && (fileAtom(next.node) || [...next.marks.values()].some((mark) => roleOfMark(mark) === 'source'))
        parts.push(this.node(node, { ...context, multiline: context.multiline && isInterior && !precedesSource }))
      }
      from = to
    }

    let previous = ''
    const written = parts.map((part, i) => {
      const next = parts[i + 1] ?? ''
      const after = typeof next === 'string' ? next : '*'
      if (typeof part !== 'string') previous = this.emphasis(part, previous, after, context)
      else previous = after.startsWith('[') ? escapeBeforeLink(part) : part
      return previous
    })
    return written.join('')
  }

  /** The mark at `from` that reaches furthest, and where it ends. Code comes last: nothing can be inside it. */
  private outermostMark(items: readonly MarkedNode[], from: number): [string, number] {
    const reaches = [...items[from]!.marks].map(([signature, mark]): [string, number, number] => {
      const role = isCodeMark(mark) ? 'code' : roleOfMark(mark)
      const continues = (item?: MarkedNode): boolean =>
        !!item?.marks.has(signature) && (role !== 'code' || item.marks.size === 1)
      let to = from + 1
      while (continues(items[to])) to++
      return [signature, to, role === 'code' ? 0 : to + (role === 'bold' ? 0.5 : 0)]
    })
    const [signature, to] = reaches.reduce((best, reach) => (reach[2] > best[2] ? reach : best))
    return [signature, to]
  }

  private span(mark: Mark, items: readonly MarkedNode[], context: SpanContext): Segment {
    const role = roleOfMark(mark)
    const attrs = shownAttrs(mark, this.options.schema)
    const isNested = context.open.some((other) => roleOfMark(other) === role)
    if (role === 'code' && items.every((item) => item.node.isText) && isVerbatim(textOf(items))) {
      const [text, fence] = [textOf(items), fenceFor(textOf(items), 1)]
      const padding = /^`|`$|^ .* $/.test(text) && !/^ +$/.test(text) ? ' ' : ''
      if (text.trim() !== '' && fence.length < 3) return `${fence}${padding}${text}${padding}${fence}`
    }
    if (
      role === 'source' &&
      context.showsSource &&
      isVerbatim(textOf(items), attrs.kind === 'line' && context.multiline) &&
      !SHOWN_ID.test(textOf(items))
    )
      return textOf(items)
    const holdsBold = items.some((item) => [...item.marks.values()].some((other) => roleOfMark(other) === 'bold'))
    const inner = this.items(items, { ...context, open: [...context.open, mark], inBrackets: true, multiline: false })
    if (role && DELIMITERS[role] && !isNested) return { mark, inner, holdsBold }
    const { href = role === 'link' ? attrsOf(mark).href : undefined, title } = attrs
    const isLink = role === 'link' && typeof href === 'string' && typeof (title ?? '') === 'string'
    if (isLink && !isNested && isVerbatim(`${href}${title}`)) return `[${inner}](${linkTarget(href, title)})`
    // Even plain Markdown must not pass hidden text off as text that a person sees.
    return typeOf(mark) === 'hidden' && this.options.schema.hints.native
      ? `:hidden[${inner}]`
      : this.directive(typeOf(mark), inner, attrs)
  }

  /** Follows CommonMark's flanking rules, and keeps runs of one delimiter from touching. */
  private emphasis(part: Exclude<Segment, string>, before: string, after: string, context: SpanContext): string {
    const { mark, inner, holdsBold } = part
    const role = roleOfMark(mark)!
    const [previous, next] = [last(before), first(after)]
    const nearStars = holdsBold || previous === '*' || context.open.some((other) => roleOfMark(other) === 'bold')
    const delimiter = role === 'italic' && nearStars ? '_' : DELIMITERS[role]!
    const flanks = (inside: string, outside: string): boolean =>
      !/\s/.test(inside) && !(isWordy(outside) && (delimiter === '_' || !isWordy(inside)))
    if (flanks(first(inner), previous) && flanks(last(inner), next) && previous !== delimiter[0]) {
      return `${delimiter}${inner}${delimiter}`
    }
    if (!this.options.plain) return this.directive(typeOf(mark), inner, {})
    const core = inner.trim()
    if (core === '') return inner
    if (core === inner) return `<${HTML_TAGS[role]}>${inner}</${HTML_TAGS[role]}>`
    const [lead, trail] = [inner.slice(0, inner.indexOf(core)), inner.slice(inner.indexOf(core) + core.length)]
    return lead + this.emphasis({ ...part, inner: core }, before + lead, trail + after, context) + trail
  }

  private node(node: Node, context: SpanContext): string {
    const [role, attrs] = [roleOf(node), shownAttrs(node, this.options.schema)]
    const inside = { ...context, inBrackets: true, multiline: false }
    if (node.childCount > 0) {
      const inner = this.content(node.children, inside)
      const isLink = this.options.plain && typeof attrs.href === 'string'
      return isLink
        ? `[${inner}](${linkTarget(attrs.href as string, undefined)})`
        : this.directive(typeOf(node), inner, attrs)
    }
    if (isUnseen(node))
      return this.directive(typeOf(node), escapeText(String(attrsOf(node).words), inside), without(attrs, 'words'))
    const written = (context.showsSource || this.options.schema.hints.native) && fileAtom(node)
    if (written) return written
    if (role === 'hardBreak') return context.multiline ? '\\\n' : '<br>'
    const image = role === 'image' && writeImage(attrs, this.options.plain, context)
    if (image) return image
    const { latex } = attrs
    if (role === 'inlineMath' && typeof latex === 'string' && /^(?!\s)[^$`[\]]*(?<![\s\\])$/.test(latex)) {
      if (latex && isVerbatim(latex) && !context.inBrackets && !this.crowded.has(keyOf(node))) return `$${latex}$`
    }
    if (this.options.plain) return escapeText(inlineText(node) || String(attrs.url ?? ''), context)
    const label = labelAttr(node)
    const text = label && attrs[label] !== undefined ? escapeText(attrs[label] as string, inside) : ''
    return this.directive(typeOf(node), text, without(attrs, label ?? ''))
  }

  private directive(type: string, inner: string, attrs: Attrs): string {
    return this.options.plain ? inner : `:${writeTypeName(type)}[${inner}]${writeAttrs(attrs)}`
  }
}

const textOf = (items: readonly MarkedNode[]): string => items.map((item) => item.node.text).join('')

/** A live document is read again and again, and most of its blocks stay as they were. */
const lastWritten = new WeakMap<Node, WriteOptions & { multiline: boolean; lines: string[] }>()

/** The lines of a textblock's content. There is one, unless `multiline` lets hard breaks end lines. */
export function writeInline(textblock: Node, options: WriteOptions, multiline: boolean): string[] {
  const last = lastWritten.get(textblock)
  const isSame = last?.schema === options.schema && last.plain === options.plain && last.multiline === multiline
  const lines = isSame ? last.lines : linesOf(textblock, options, multiline)
  if (!isSame && options.schema.hints.isShared) lastWritten.set(textblock, { ...options, multiline, lines })
  return [...lines]
}

function linesOf(textblock: Node, options: WriteOptions, multiline: boolean): string[] {
  const writer = new InlineWriter(options)
  const keepsSource = options.schema.traits.keepsSource
  const context = { open: [], inBrackets: false, multiline, escapeTemplates: keepsSource }
  const write = (escapeDollars: boolean, showsSource: boolean): string =>
    writer.content(textblock.children, { ...context, escapeDollars, showsSource })
  const text = write(false, keepsSource)
  const hasDollar = /\$(?!\d)/.test(text)
  const readsAsDefinition = keepsSource && !options.plain && /^\[[^\]]*\]:/.test(text)
  const safe = hasDollar || readsAsDefinition ? write(hasDollar, keepsSource && !readsAsDefinition) : text
  return typeOf(textblock) === TITLE ? [safe] : safe.split('\n').map(escapeLine)
}
