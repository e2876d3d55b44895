/** Blocks as lines of shorthand. Ids are filled in later, for the lines that are really shown. */

import type { Node } from 'prosemirror-model'
import { type Block, childrenOf, closest, leadOf, siblingOf } from '../../document/blocks.ts'
import { attachedTo, bodyIndexes, CONTAINER, hasOpening, TITLE } from '../../document/containers.ts'
import { followsFlatItem, itemNumber } from '../../document/flat-lists.ts'
import type { Grid } from '../../document/grid.ts'
import { listLevelOf, numberOf, shownDepth } from '../../document/list-levels.ts'
import { type Attrs, attrsOf, isContainer, typeOf } from '../../document/node.ts'
import { layoutOf } from '../../document/schema/own-nodes.ts'
import {
  FLAT_ITEMS,
  isCodeBlock,
  isFlatItem,
  isItem,
  isList,
  isParagraph,
  isRow,
  isTable,
  roleOf,
} from '../../document/schema/roles.ts'
import { isUnseen } from '../../document/schema/word.ts'
import { readerText } from '../../document/text.ts'
import type { CustomBlocks } from '../custom-blocks.ts'
import { markerOf } from '../markdown/typed.ts'
import { commonAttr, shownAttrs, shownMarks, without, writeAttrs, writeTypeName } from './attrs.ts'
import { escapeLine, escapeText, fenceFor, isVerbatim, linkTarget } from './escape.ts'
import { ListMarkers, taskBox } from './list-markers.ts'
import { type WriteOptions, writeImage, writeInline } from './write-inline.ts'
import { gridLine, pipeGrid, ruleLine } from './write-table.ts'

export interface Line {
  /** The indentation and quote marks of the blocks around it. */
  readonly prefix: string
  /** The block that begins here, whose id goes between the prefix and the text. */
  readonly block?: Block | undefined
  readonly text: string
}

export const plainLine = (text: string): string =>
  escapeLine(escapeText(text, { escapeDollars: true, inBrackets: false }))

const followsAttached = (block: Block): boolean => attachedTo(siblingOf(block, -1)?.node) === 'next'

const followsBullet = (block: Block): boolean =>
  [block, siblingOf(block, -1)].every(
    (one) => listLevelOf(one?.node) !== undefined && typeOf(one!.node) === 'bulletListItem',
  )

class BlockWriter {
  readonly lines: Line[] = []
  private readonly markers: ListMarkers

  constructor(
    readonly options: WriteOptions,
    private readonly custom: CustomBlocks,
  ) {
    this.markers = new ListMarkers(options.schema)
  }

  block(block: Block, prefix: string): void {
    const { node, parent } = block
    const role = roleOf(node)
    if (this.flatItem(block, prefix)) return
    if (role === 'blockContainer' && node.childCount > 0) this.blocks(childrenOf(block), prefix)
    else if (isItem(node) && parent && this.markers.of(parent)) this.item(block, prefix, this.markers.of(parent)!)
    else if (!(node.isTextblock ? this.textblock(block, prefix) : this.container(block, prefix))) {
      this.directive(block, prefix)
    }
  }

  push(prefix: string, text: string, block?: Block): true {
    this.lines.push({ prefix, text, block })
    return true
  }

  blocks(blocks: readonly Block[], prefix: string): void {
    blocks.forEach((block, i) => {
      if (i > 0 && !followsFlatItem(block) && !followsAttached(block) && !followsBullet(block)) this.push(prefix, '')
      this.block(block, prefix)
    })
  }

  private attrs(node: Node): Attrs {
    return shownAttrs(node, this.options.schema)
  }

  private directive(block: Block, prefix: string): void {
    const { node } = block
    const { plain } = this.options
    if (!plain) this.push(prefix, `:::${writeTypeName(typeOf(node))}${writeAttrs(this.attrs(node))}`, block)
    if (isContainer(node)) this.blocks(childrenOf(block), prefix)
    else if (node.childCount > 0)
      for (const line of writeInline(node, this.options, true)) this.push(prefix, line, plain ? block : undefined)
    if (!plain) this.push(prefix, ':::')
  }

  /** Returns false, having written nothing, if Markdown has no form for the block. */
  private textblock(block: Block, prefix: string): boolean {
    const { node } = block
    const role = roleOf(node)
    if (role === 'codeBlock') return this.codeBlock(block, prefix)
    if (role === 'sourceBlock') return this.sourceBlock(block, prefix)
    if (typeOf(node) === TITLE && this.options.schema.traits.keepsSource)
      return this.push(prefix, writeInline(node, this.options, false)[0]!, block)
    const isQuote = typeOf(node) === this.options.schema.family.aliases?.blockquote && node.childCount > 0
    const [hasLevel, label] = [listLevelOf(node) !== undefined, numberOf(block, this.options.schema)?.label]
    if (role !== 'paragraph' && role !== 'heading' && !isQuote && !hasLevel) return false
    const level = attrsOf(node).level ?? 1
    if (role === 'heading' && ![1, 2, 3, 4, 5, 6].includes(level as number)) return false
    const attrs = role === 'heading' ? without(this.attrs(node), 'level') : this.attrs(node)
    const suffix = this.options.plain ? '' : writeAttrs(attrs)
    const lines = writeInline(node, this.options, role === 'paragraph')
    if ((suffix && lines[0] === '') || (hasLevel && !label && typeOf(node) !== 'bulletListItem')) return false
    if (label) lines[0] = `${escapeText(label, { escapeDollars: true, inBrackets: false })} ${lines[0]}`
    else if (hasLevel) lines[0] = `- ${lines[0]}`
    const indent = hasLevel ? '  '.repeat(shownDepth(block.parent!.node.children, block.index)) : ''
    if (isQuote) lines[0] = `> ${lines[0]}`
    if (role === 'heading') lines[0] = `${'#'.repeat(level as number)} ${lines[0]!.replace(/(?<=\s)#+$/, '\\$&')}`
    if (suffix) lines[lines.length - 1] += ` ${suffix}`
    for (const [i, line] of lines.entries()) this.push(prefix + indent, line, i === 0 ? block : undefined)
    return true
  }

  private sourceBlock(block: Block, prefix: string): boolean {
    const text = readerText(block.node)
    if (!this.options.schema.traits.keepsSource || !isVerbatim(text, true) || /^\s|\[#|<!-- stet |\s$/.test(text))
      return false
    for (const [i, line] of text.split('\n').entries()) this.push(prefix, line, i === 0 ? block : undefined)
    return true
  }

  /** BlockNote's item, in its wrapper, with what is nested under it. */
  private flatItem(unit: Block, prefix: string): boolean {
    const lead = leadOf(unit)
    if (lead === unit || !isFlatItem(lead.node)) return false
    const [, group] = childrenOf(unit)
    const { start, checked, ...attrs } = this.attrs(lead.node)
    const list = FLAT_ITEMS.get(typeOf(lead.node))
    const number = list === 'orderedList' ? itemNumber(unit) : undefined
    const suffix = this.options.plain ? '' : writeAttrs(attrs)
    const isRegular = (start ?? number) === number && start !== 1 && (lead.node.childCount > 0 || !(group || suffix))
    if (!isRegular && !this.options.plain) return false
    const marker = number === undefined ? '- ' : `${number}. `
    const inside = prefix + ' '.repeat(marker.length)
    const lines = writeInline(lead.node, this.options, true)
    if (suffix) lines[lines.length - 1] += ` ${suffix}`
    this.push(prefix, marker + (list === 'taskList' ? taskBox(checked ? true : undefined) : '') + lines[0], lead)
    for (const line of lines.slice(1)) this.push(inside, line)
    if (!group) return true
    const gap = this.lines.length
    this.blocks(childrenOf(group), inside)
    if (!/^(?:-|1\.) \S/.test(this.lines[gap]?.text ?? '')) this.lines.splice(gap, 0, { prefix: inside, text: '' })
    return true
  }

  /** A footnote or a definition, whose first block follows its marker. */
  private marked(block: Block, prefix: string, marker: string, indent: number): boolean {
    const start = this.lines.length
    if (!isParagraph(block.node.child(0))) this.lines.push({ prefix, block, text: '' })
    this.blocks(childrenOf(block), prefix + ' '.repeat(indent))
    const isBare = this.lines[start]!.text === ''
    // A definition cannot begin with an empty line, as a footnote can.
    if (isBare && typeOf(block.node) === 'definition') this.lines.splice(start, this.lines[start + 1]?.text ? 1 : 2)
    this.lines[start] = { prefix, block, text: `${marker}${this.lines[start]?.text ?? ''}`.trimEnd() }
    return true
  }

  /** The opening line has the container's id, and the closing line has none. */
  private enclosed(block: Block, prefix: string): boolean {
    const [children, { from, to }] = [childrenOf(block), bodyIndexes(block.node)]
    const edge = (child: Block, named: Block | undefined): void => {
      const start = this.lines.length
      if (isCodeBlock(child.node)) for (const line of readerText(child.node).trim().split('\n')) this.push(prefix, line)
      else this.block(child, prefix)
      this.lines[start] = { ...this.lines[start]!, block: named }
    }
    edge(children[0]!, block)
    if (from < to) this.push(prefix, '')
    this.blocks(children.slice(from, to), attrsOf(block.node).indented ? `${prefix}    ` : prefix)
    if (to < children.length) this.push(prefix, '')
    if (to < children.length) edge(children[to]!, undefined)
    return true
  }

  private codeBlock(block: Block, prefix: string): boolean {
    const { node } = block
    const language = commonAttr(node, 'language', this.options.schema) ?? ''
    const isPlainText = node.children.every(
      (child) => isUnseen(child) || (child.isText && shownMarks(child, this.options.schema).length === 0),
    )
    const code = readerText(node)
    const fits =
      isPlainText &&
      isVerbatim(code, true) &&
      !code.includes('<!-- stet suggestion=') &&
      typeof language === 'string' &&
      /^(?:[\w#+.{-][\w#+.,=:"'{}/() -]*)?(?<! )$/.test(language)
    if (!fits && !this.options.plain) return false
    const fence = fenceFor(code, 3)
    this.push(prefix, fits ? fence + language : fence, block)
    if (code) for (const line of code.split('\n')) this.push(prefix, line)
    return this.push(prefix, fence)
  }

  private container(block: Block, prefix: string): boolean {
    const { node } = block
    const role = roleOf(node)
    if (node.childCount === 0) return this.leaf(block, prefix)
    const marker = this.options.schema.traits.hasNotes && markerOf(node)
    if (marker) return this.marked(block, prefix, marker.text, marker.indent)
    if (this.options.schema.traits.keepsSource && typeOf(node) === CONTAINER) return this.enclosed(block, prefix)
    if (this.custom.write(block, prefix, this)) return true
    if (isTable(node)) return this.table(block, prefix)
    if (isRow(node)) return this.loneRow(block, prefix)
    const markers = this.markers.of(block)
    if (role !== 'blockquote' && !markers) return false
    // A list inside an item is reached through its own items.
    if (!this.options.plain && !(markers && (isItem(block.parent!.node) || isList(block.parent!.node))))
      this.push(prefix, '', block)
    const { alert } = this.attrs(node)
    if (alert) this.push(`${prefix}> `, `[!${alert}]`)
    const start = this.lines.length
    if (!markers) this.blocks(childrenOf(block), `${prefix}> `)
    else
      for (const child of childrenOf(block))
        isList(child.node) ? this.block(child, `${prefix}  `) : this.item(child, prefix, markers)
    if (hasOpening(node)) this.lines[start] = { ...this.lines[start]!, block: undefined }
    return true
  }

  private leaf(block: Block, prefix: string): boolean {
    const { node } = block
    const { plain, schema } = this.options
    const [role, attrs] = [roleOf(node), this.attrs(node)]
    const context = { escapeDollars: true, inBrackets: false }
    if (role === 'horizontalRule') return this.push(prefix, block.index === 0 && prefix ? '___' : '---', block)
    if (schema.traits.keepsSource && typeOf(node) === 'linkDefinition') {
      const { label, href, title } = attrsOf(node)
      return (
        isVerbatim(`${label}${href}${title}`) &&
        this.push(prefix, `[${label}]: ${linkTarget(String(href), title ?? undefined)}`, block)
      )
    }
    const isImage =
      role === 'image'
        ? plain || !schema.isInline(typeOf(node))
        : plain && typeOf(node) === schema.family.aliases?.image
    const target = plain
      ? { ...attrs, src: attrsOf(node).src ?? attrs.url, alt: commonAttr(node, 'alt', schema) }
      : attrs
    const image = isImage && writeImage(target, plain, context)
    if (image) return this.push(prefix, image, block)
    const latex = role === 'blockMath' && attrs.latex
    if (typeof latex === 'string' && isVerbatim(latex, true) && !/\$\$|^\s*$|\[#|<!--/m.test(latex)) {
      this.push(prefix, '$$', block)
      for (const line of latex.split('\n')) this.push(prefix, line)
      return this.push(prefix, '$$')
    }
    return (
      plain &&
      this.push(prefix, plainLine(String(attrs.url ?? attrs.src ?? attrs[layoutOf(node).textAttr ?? ''] ?? '')), block)
    )
  }

  private item(item: Block, prefix: string, markerOf: (item: Block) => string): void {
    const marker = markerOf(item)
    const inside = prefix + ' '.repeat(marker.indexOf(' ') + 1)
    const start = this.lines.length
    const children = childrenOf(item)
    const lead = children[0]!.node
    if (!isParagraph(lead)) this.push(inside, '')
    else if (lead.childCount === 0 && children.length > 1 && roleOf(item.node) === 'listItem' && !this.options.plain) {
      this.directive(children.shift()!, inside)
    } else this.block(children.shift()!, inside)
    this.lines[start] = { prefix, block: item, text: marker + this.lines[start]!.text }

    for (const child of children) {
      const [gap, followsLead] = [this.lines.length, child.index === 1 && isParagraph(lead)]
      this.block(child, inside)
      const opening = this.lines[gap]
      // An item may begin with one empty line only, and only some lists may follow a paragraph without one.
      if (child.index === 0 && opening?.text === '' && !isParagraph(child.node)) this.lines.splice(gap, 1)
      const isTight =
        child.index === 0 || (followsLead && isList(child.node) && /^(?:[-*]|1\.) \S/.test(opening?.text ?? ''))
      if (!isTight) this.lines.splice(gap, 0, { prefix: inside, text: '' })
    }
  }

  private table(block: Block, prefix: string): boolean {
    const grid = pipeGrid(block, this.options)
    if (!grid) return false
    if (!this.options.plain) this.push(prefix, '', block)
    for (let row = 0; row < grid.rows.length; row++) {
      this.row(grid, row, prefix)
      if (row === 0) this.push(prefix, ruleLine(grid, this.options))
    }
    return true
  }

  private readonly grids = new Map<Node, Grid | undefined>()

  private loneRow(block: Block, prefix: string): boolean {
    const table = closest(block, isTable)
    if (table && !this.grids.has(table.node)) this.grids.set(table.node, pipeGrid(table, this.options))
    const grid = table && this.grids.get(table.node)
    const index = grid?.rows.findIndex((row) => row.node === block.node)
    return grid !== undefined && this.row(grid, index!, prefix)
  }

  private row(grid: Grid, row: number, prefix: string): true {
    return this.push(prefix, gridLine(grid, row, this.options), grid.rows[row])
  }
}

export function writeLines(block: Block, options: WriteOptions, custom: CustomBlocks): Line[] {
  const writer = new BlockWriter(options, custom)
  writer.block(block, '')
  return writer.lines
}

/** Whether the block follows its sibling with no empty line between them. */
export const followsClosely = (block: Block): boolean =>
  isItem(block.node) || isRow(block.node) || followsFlatItem(block) || followsAttached(block) || followsBullet(block)

export function lineText({ prefix, block, text }: Line, idOf?: (block: Block) => string): string {
  if (block && idOf) return `${prefix}[#${idOf(block)}] ${text}`
  return text === '' ? prefix.trimEnd() : prefix + text
}
