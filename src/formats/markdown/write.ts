/**
 * Blocks as Markdown. A block's text begins after the prefix of its first line, and has the prefix on the others.
 * A block that was in the file before keeps its source, as far as it is unchanged.
 */

import type { Node } from 'prosemirror-model'
import { attachedTo, bodyIndexes, CONTAINER, hasOpening, TITLE } from '../../document/containers.ts'
import { StetError } from '../../document/errors.ts'
import { attrsOf, keyOf, markupOf, sameExceptContent, sameNode, typeOf, withMarkup } from '../../document/node.ts'
import { SOURCE_KEY } from '../../document/patch/patch.ts'
import { isCodeBlock, isFrontMatter, isItem, isList } from '../../document/schema/roles.ts'
import { linkTarget } from '../shorthand/escape.ts'
import { gapBefore, type Layout, type Marker, type Passage, sourceOf } from './layout.ts'
import { continuation, LINE_END, lineStartsOf, prefixed, reprefix, widthOf } from './lines.ts'
import type { Intent } from './meaning.ts'
import { blockTokens } from './read.ts'
import { markerOf, typedLayouts } from './typed.ts'
import { withAddress } from './write-inline.ts'
import { TableWriter } from './write-table.ts'
import { type FileWriteOptions, isOpenFence, type Lead, TextWriter } from './write-text.ts'

/** What the container around some blocks means for how they are written. */
interface Surroundings {
  readonly prefix: string
  /** In an item of a tight list, where blocks follow each other without an empty line if they can. */
  readonly isTight?: boolean
  readonly lead?: Lead
  /** In a dialect's container. */
  readonly isEnclosed?: boolean
  /** The width of the item's marker, in an item. */
  readonly itemWidth?: number
}

/** An item that moves further than this keeps its number, and so do the items that it passes. */
export const MAX_RENUMBERED = 100

const hasEmptyLine = (gap: string): boolean => lineStartsOf(gap).length > 2

/** Blocks that can continue after an empty line, and so could swallow the next one. */
const mayGoOn = (node: Node): boolean =>
  isList(node) || isCodeBlock(node) || !!markerOf(node) || !!attrsOf(node).indented

const isDialectBlock = (node: Node): boolean =>
  [CONTAINER, TITLE, 'literalBlock', 'rawBlock', 'definition'].includes(typeOf(node))

/** Whether a block follows another on the very next line, where the file does not say. */
const followsClosely = (before: Node, after: Node, { isEnclosed }: Surroundings): boolean =>
  attachedTo(before) === 'next' ||
  (attachedTo(after) === 'previous' && after.textContent.startsWith('{')) ||
  (typedLayouts.get(markupOf(after))?.isClose === true &&
    (isEnclosed || isDialectBlock(before) || isDialectBlock(after)))

/** What keeps its source: everything, or all but the indentation of lists and code, or only unchanged top-level blocks. */
export type KeptSource = 'all' | 'prose' | 'neighbours'

export class MarkdownWriter implements Intent {
  readonly separated = new Set<number>()
  readonly tidied: Intent['tidied']
  private readonly origins = new Map<number, Layout>()
  private readonly text: TextWriter

  constructor(
    passages: readonly Passage[],
    private readonly options: FileWriteOptions,
    private readonly kept: KeptSource,
  ) {
    const note = (layout: Layout): void => {
      this.origins.set(keyOf(layout.node), layout)
      layout.children.forEach(note)
    }
    for (const passage of passages) passage.blocks.forEach(note)
    this.text = new TextWriter(options)
    this.tidied = this.text.tidied
  }

  original(node: Node): Node | undefined {
    return this.origins.get(keyOf(node))?.node
  }

  /** The one block that this text is, if it is one. */
  read(text: string): Node | undefined {
    return this.text.soleBlock(text)
  }

  private readonly originOf = (node: Node): Layout | undefined => {
    const origin = this.origins.get(keyOf(node))
    const isKept = this.kept === 'all' || (this.kept === 'prose' && !mayGoOn(node) && !isItem(node))
    return isKept || (origin?.node === node && !origin.parent) ? origin : undefined
  }

  private newLine(prefix: string, isLoose = false): string {
    const { lineEnd } = this.options.conventions
    return (isLoose ? lineEnd + prefix.trimEnd() : '') + lineEnd + prefix
  }

  /** `gap` and then the `text` of `node`, which may begin with a tab. */
  private joined(gap: string, text: string, node: Node): string {
    const origin = this.originOf(node)
    if (origin && origin.passage.text[origin.from] === text[0] && gapBefore(origin) === gap) return gap + text
    const start = lineStartsOf(gap).at(-1)!
    return gap.slice(0, start) + prefixed(gap.slice(start), text)
  }

  blocks(nodes: readonly Node[], where: Surroundings): string {
    let [written, previous] = ['', '']
    nodes.forEach((node, i) => {
      const text = this.block(node, where, i, nodes, previous)
      written += i === 0 ? text : this.joined(this.gap(nodes[i - 1]!, previous, node, text, where), text, node)
      previous = text
    })
    return written
  }

  /** The first gap that keeps two blocks apart: the one that was there, a line ending, an empty line, or a comment. */
  private gap(before: Node, beforeText: string, after: Node, afterText: string, where: Surroundings): string {
    const { prefix } = where
    const [first, second] = [this.originOf(before), this.originOf(after)]
    const old = second?.prefix === prefix ? gapBefore(second) : undefined
    const wereNeighbours =
      old !== undefined && first?.passage === second!.passage && first.to === second!.from - old.length
    if (wereNeighbours && first.node === before && second!.node === after) return old
    const areDefinitions = [before, after].every((node) => typeOf(node) === 'linkDefinition')
    const gaps = [
      old !== undefined &&
        (wereNeighbours || (hasEmptyLine(old) && !attachedTo(after) && attachedTo(before) !== 'next')) &&
        old,
      (where.isTight || areDefinitions || followsClosely(before, after, where)) && this.newLine(prefix),
      this.newLine(prefix, true),
    ].filter((gap) => gap !== false)
    const opening = reprefix(afterText.slice(0, lineStartsOf(afterText.slice(0, 4000))[3] ?? 4000), prefix, '')
    const keepsApart = (gap: string): boolean => {
      if (hasEmptyLine(gap) && !mayGoOn(before)) return true
      const head = reprefix(beforeText, prefix, '') + (hasEmptyLine(gap) ? '\n\n' : '\n')
      const line = lineStartsOf(head).length - 1
      const options = { ...this.options, references: {}, isAtStart: isFrontMatter(before) }
      return blockTokens(head + opening, options).some((token) => token.level === 0 && token.map?.[0] === line)
    }
    const gap = gaps.find(keepsApart)
    if (gap !== undefined || (typeOf(before) !== 'codeBlock' && isCodeBlock(before))) return gap ?? gaps.at(-1)!
    this.separated.add(keyOf(after))
    const space = this.newLine(prefix, !where.isTight)
    return `${space}${this.options.isMdx ? '{/* */}' : '<!-- -->'}${this.options.isMdx ? gaps.at(-1) : space}`
  }

  private block(node: Node, where: Surroundings, index: number, siblings: readonly Node[], previous: string): string {
    const origin = this.originOf(node)
    const staysFirst = origin?.index === 0 && origin.prefix === where.prefix
    // A block's own indentation would count as part of the marker before it.
    const isTooIndented =
      index === 0 && where.lead === 'marker' && !staysFirst && origin && /^ {1,3}(?! )/.test(sourceOf(origin))
    const old = isTooIndented ? undefined : origin
    const { prefix } = where
    const isFollowed = index < siblings.length - 1
    const gainsFollower = old && isFollowed && isOpenFence(old)
    if (old?.node === node && !gainsFollower) return reprefix(sourceOf(old), old.prefix, prefix)
    const given = !origin && this.kept === 'all' && this.givenSource(node)
    if (given) return reprefix(given.replaceAll('\n', this.options.conventions.lineEnd), '', prefix)
    if (isList(node)) {
      const next = siblings[index + 1] && this.originOf(siblings[index + 1]!)?.children[0]?.marker?.symbol
      const before = index > 0 && isList(siblings[index - 1]!) ? /^\s*\d*(.)/.exec(previous)![1] : undefined
      return this.list(node, old && isList(old.node) ? old : undefined, where, [before, next])
    }
    if (typeOf(node) === TITLE) return this.text.title(node, old && typeOf(old.node) === TITLE ? old : undefined)
    if (node.isTextblock) {
      const kept =
        old?.node.isTextblock && typeOf(old.node) !== TITLE && isCodeBlock(old.node) === isCodeBlock(node)
          ? old
          : undefined
      const own = kept?.prefix ?? prefix
      const text = isCodeBlock(node)
        ? this.text.literal(node, kept, own, isFollowed)
        : this.text.prose(node, kept, own, index === 0 ? where.lead : undefined)
      return reprefix(text, own, prefix)
    }
    const kept = old && typeOf(old.node) === typeOf(node) ? old : undefined
    return kept
      ? reprefix(this.container(node, kept, kept.prefix), kept.prefix, prefix)
      : this.container(node, undefined, prefix)
  }

  /** The source that a stored patch brought along, if it still means this block. */
  private givenSource(node: Node): string | undefined {
    const source = markupOf(node).extra?.[SOURCE_KEY]
    const found = typeof source === 'string' ? this.text.soleBlock(source, '', isFrontMatter(node)) : undefined
    return found && sameNode(found, withMarkup(node, { extra: undefined })) ? (source as string) : undefined
  }

  private container(node: Node, old: Layout | undefined, prefix: string): string {
    const { label, href, title, alert } = attrsOf(node)
    switch (typeOf(node)) {
      case 'horizontalRule':
        return old ? sourceOf(old) : prefix.endsWith('  ') ? '___' : this.options.conventions.rule
      case 'linkDefinition': {
        const was = old && attrsOf(old.node)
        const source =
          was && (was.label === label ? sourceOf(old) : sourceOf(old).replace(/\[(?:\\.|[^\\\]])+/, () => `[${label}`))
        const moved = source && was.title === title && withAddress(source, was.href, href)
        return moved || `[${label}]: ${linkTarget(String(href), title || undefined)}`
      }
      case 'table':
        return new TableWriter(this.text, this.originOf)
          .lines(node, old)
          .map(({ text, old: row }, i) => {
            if (i === 0) return text
            if (row && row.index > 1 && row.prefix === prefix) return gapBefore(row) + text
            // The header and the rule keep their line endings.
            if (!old || i > 2 || old.line + i > old.last) return this.newLine(prefix) + text
            const { passage, line } = old
            return passage.text.slice(passage.endOf(line + i - 1), passage.starts[line + i]) + prefix + text
          })
          .join('')
      case 'footnoteDefinition':
      case 'definition': {
        const { text, indent } = markerOf(node)!
        return this.enclose(node, old, text, { prefix: prefix + ' '.repeat(indent), lead: 'marker' })
      }
      case CONTAINER: {
        const indent = attrsOf(node).indented ? typedLayouts.get(markupOf(node))?.indent || 4 : 0
        const keepsIndent = old && attrsOf(old.node).indented === attrsOf(node).indented
        return this.withEdges(
          node,
          keepsIndent ? old : undefined,
          prefix,
          keepsIndent ? old.inner : prefix + ' '.repeat(indent),
        )
      }
      default: {
        const inner = old?.inner ?? `${prefix}> `
        const lead =
          old?.children[0] && !attrsOf(old.node).alert ? old.passage.text.slice(old.from, old.children[0].from) : '> '
        if (hasOpening(node))
          return lead + this.withEdges(node, old && hasOpening(old.node) ? old : undefined, inner, inner)
        const head = alert ? `> [!${alert}]${node.childCount > 0 ? this.newLine(inner) : ''}` : '> '
        return this.enclose(node, old, head, { prefix: inner, lead: alert ? 'alert' : 'marker' })
      }
    }
  }

  /** A container's opening line, body and closing line. What stood between those stays, whichever blocks come and go. */
  private withEdges(node: Node, old: Layout | undefined, prefix: string, inner: string): string {
    const [{ from, to }, children] = [bodyIndexes(node), node.children]
    if (to < from) throw new StetError('SCHEMA_VIOLATION', 'A callout or a tab needs its opening and its closing line.')
    const oldBody = old && bodyIndexes(old.node)
    const gap = (index: number, own: string, oldIndex = -1): string => {
      const was = old?.children[oldIndex]
      // HTML goes on up to an empty line, and Markdown after a tag needs one in most dialects.
      const isHtml = typeOf(children[index - 1]!) === 'htmlBlock'
      const kept = was && this.kept === 'all' && was.prefix === own ? gapBefore(was)! : undefined
      if (kept !== undefined && (hasEmptyLine(kept) || !isHtml)) return kept
      const isClose = typedLayouts.get(markupOf(children[index]!))?.isClose ?? false
      return this.newLine(own, isHtml || this.kept !== 'all' || !(old ? typeOf(node) !== CONTAINER : isClose))
    }
    const edge = (index: number): string => this.block(children[index]!, { prefix }, 0, [], '')
    const body = from < to ? gap(from, inner, oldBody && oldBody.from < oldBody.to ? from : -1) : ''
    const closing = to < children.length ? gap(to, prefix, oldBody?.to) + edge(to) : ''
    return edge(0) + body + this.blocks(children.slice(from, to), { prefix: inner, isEnclosed: true }) + closing
  }

  /** A container's blocks, between what stood before and after them or else after `head`. */
  private enclose(node: Node, old: Layout | undefined, head: string, where: Surroundings): string {
    const [first, last] = [old?.children[0], old?.children.at(-1)]
    const content = this.blocks(node.children, where)
    if (!old || !first || !last) return content ? head + content : head.trimEnd()
    const { text } = old.passage
    // A head before an empty paragraph may lack the space that text needs.
    const mayLackSpace = first.node.isTextblock && first.node.childCount === 0 && first.node !== node.firstChild
    const start = sameExceptContent(old.node, node) && !mayLackSpace ? text.slice(old.from, first.from) : head
    return (content ? start + content : start.split(LINE_END)[0]!.trimEnd()) + text.slice(last.to, old.to)
  }

  /** Items that stay keep their markers, numbers included, unless the list would then start at another number. */
  private list(
    node: Node,
    old: Layout | undefined,
    where: Surroundings,
    taken: readonly (string | undefined)[],
  ): string {
    const { conventions } = this.options
    const { prefix } = where
    const isOrdered = typeOf(node) === 'orderedList'
    const fits = (marker: Marker | undefined): marker is Marker => !!marker && (marker.number !== '') === isOrdered
    const origins = node.children.map(this.originOf)
    const own = old?.children.map((item) => item.marker).filter(fits) ?? []
    const inherited = own[0] ?? origins.map((item) => item?.marker).find(fits)
    const symbols = isOrdered ? [conventions.delimiter, '.', ')'] : [conventions.bullet, '-', '*', '+']
    const symbol =
      own[0]?.symbol ??
      [inherited?.symbol, ...symbols].find((choice) => choice && !taken.includes(choice)) ??
      symbols[0]!
    const nesting = where.itemWidth === undefined ? 0 : Math.max(0, widthOf(conventions.nesting) - where.itemWidth)
    const usesTab = conventions.nesting === '\t' && where.itemWidth !== undefined && widthOf(prefix) % 4 > 0
    const indent = usesTab ? '\t' : conventions.nesting === '\t' ? '' : ' '.repeat(nesting)
    const start = Number(attrsOf(node).start ?? 1)
    const repeats = own.length > 1 ? own[0]!.number === own[1]!.number : conventions.repeatsNumber
    const isRenumbered = own.length === 0 || Number(own[0]!.number) !== start
    const isNear = (item: Layout | undefined, i: number): boolean =>
      !item || item.parent !== old || Math.abs(Number(item.marker!.number) - Number(own[i]!.number)) <= MAX_RENUMBERED
    const numbersStayInPlace = own.length === node.childCount && origins.every(isNear)
    const isLoose = old?.children[1]
      ? hasEmptyLine(gapBefore(old.children[1])!)
      : (old?.isLoose ?? attrsOf(node).tight === false)

    let previous: Marker = {
      indent: own[0]?.indent ?? indent,
      number: '',
      symbol,
      padding: inherited?.padding ?? (isOrdered ? ' ' : conventions.padding),
    }
    const items = node.children.map((item, i) => {
      const origin = origins[i]
      const stays = origin?.parent === old && origin?.prefix === prefix && fits(origin.marker)
      const following = i === 0 ? start : Number(previous.number) + (repeats ? 0 : 1)
      const kept = isRenumbered
        ? undefined
        : numbersStayInPlace || i === 0
          ? own[i]!.number
          : stays
            ? origin.marker.number
            : undefined
      const marker = {
        ...(stays ? origin.marker : previous),
        symbol,
        number: isOrdered ? (kept ?? String(following)) : '',
      }
      previous = marker
      const text = this.item(item, origin, marker, { prefix, isTight: !isLoose && !old?.isLoose })
      const gap = origin && origin.parent === old && origin.prefix === prefix ? gapBefore(origin) : undefined
      return i === 0 ? text : this.joined(gap ?? this.newLine(prefix, isLoose), text, item)
    })
    return items.join('')
  }

  private item(node: Node, old: Layout | undefined, marker: Marker, { prefix, isTight }: Surroundings): string {
    const written = ({ indent, number, symbol, padding }: Marker): string => indent + number + symbol + padding
    const head = written(marker)
    const kept = old?.marker && written(old.marker) === head && old.prefix === prefix ? old : undefined
    if (kept?.node === node) return sourceOf(kept)
    const inner = kept?.inner ?? continuation(prefixed(prefix, head))
    const box = typeOf(node) === 'taskItem' ? `[${attrsOf(node).symbol ?? (attrsOf(node).checked ? 'x' : ' ')}] ` : ''
    const where: Surroundings = {
      prefix: inner,
      isTight: isTight ?? false,
      lead: 'marker',
      itemWidth: widthOf(inner) - widthOf(prefix),
    }
    return this.enclose(node, kept, head + box, where)
  }
}
