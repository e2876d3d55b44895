/** Blocks in the common form as blocks of one schema, with a warning for each sort of thing that it cannot hold. */
import type { Mark, Node } from 'prosemirror-model'
import { rootOf } from '../../document/blocks.ts'
import { clip } from '../../document/errors.ts'
import { gridOf } from '../../document/grid.ts'
import { type Attrs, attrsOf, createMark, createNode, createText, typeOf, withChildren } from '../../document/node.ts'
import { isUnsafeAddress } from '../../document/safety.ts'
import { complete, wrapUnits } from '../../document/schema/fit.ts'
import { isCodeBlock, isCodeMark, isList, isParagraph, roleOf, roleOfType } from '../../document/schema/roles.ts'
import { inlineText } from '../../document/text.ts'
import { BlockBuilder } from '../block-builder.ts'
import { WRAP } from '../markdown/read-inline.ts'
import { type ReadOptions, withMark } from '../markup.ts'
import { BOOKKEEPING } from '../shorthand/attrs.ts'
import { atom, container, mark, standInFor, textblock, textNodes } from './common.ts'

/** Attributes that only say how something was written or laid out. */
const MANNER =
  /^(?:tight|label|identifier|colwidth|layout|previewWidth|showPreview|mentionSuggestionChar|softBreaks|repeatAt)$/

const withBreaks = (text: string, marks?: readonly Mark[]): Node[] =>
  text.split('\n').flatMap((line, i) => [...(i > 0 ? [atom('hardBreak')] : []), ...textNodes(line, marks)])

class Adapter extends BlockBuilder {
  private readonly schema = this.options.schema
  private readonly traits = this.schema.traits

  private lost(what: string, outcome = 'was left out'): void {
    const holder = this.traits.fixedByFormat ? this.schema.family.name : 'The schema'
    this.options.warn(`${holder} cannot hold ${what}, so that ${outcome}.`)
  }

  /** The attributes that this type can take, by its own names. */
  private attrs(sort: 'nodes' | 'marks', type: string, given: Attrs): Attrs {
    const { [sort]: types, family } = this.schema
    const entries = Object.entries(types.translate(type, given)).filter(([name, value]) => {
      if (value === undefined) return false
      const fits = types.hasAttr(type, name) && family.values?.[`${type}.${name}`]?.test(String(value)) !== false
      if (!fits && !BOOKKEEPING.test(name) && !MANNER.test(name)) this.lost(`the attribute ${name} of ${type}`)
      return fits
    })
    return Object.fromEntries(entries)
  }

  private nodeAttrs(name: string, given: Attrs): Attrs {
    return this.attrs('nodes', this.schema.nodes.require(name), given)
  }

  private has(name: string): boolean {
    return this.schema.nodes.resolve(name) !== undefined
  }

  private isUnsafe(item: Node | Mark): boolean {
    const unsafe = Object.entries(attrsOf(item)).find(
      ([name, value]) => typeof value === 'string' && isUnsafeAddress(typeOf(item), name, value),
    )
    if (unsafe) this.options.warn(`The address ${clip(String(unsafe[1]), 40)} could run a script, and was left out.`)
    return unsafe !== undefined
  }

  blocks(nodes: readonly Node[]): Node[] {
    return nodes.flatMap((node) => this.block(node))
  }

  private block(node: Node): Node[] {
    const [type, attrs] = [typeOf(node), attrsOf(node)]
    if (type === 'blockMath' && this.traits.keepsSource) {
      const latex = String(attrs.latex).replace(/\n\s*\n/g, '\n')
      return [textblock('displayMath', textNodes(`$$\n${latex.trim()}\n$$`))]
    }
    if (isList(node) && (this.has(type) || (type === 'taskList' && this.has('bulletList')))) return this.listOf(node)
    if (this.isUnsafe(node))
      return this.blocks(node.isTextblock ? [textblock('paragraph', node.children)] : node.children)
    if (!this.has(type) || (!roleOfType(type) && this.schema.isInline(type))) return this.standIn(node)
    if (type === 'table') return this.table(node)
    if (type === 'blockquote') return this.quote(this.within(type, node.children), this.nodeAttrs(type, attrs))
    const own = this.nodeAttrs(type, attrs)
    if (!node.isTextblock) return [this.container(this.markup(type, own), this.within(type, node.children))]
    const content = isCodeBlock(node) ? textNodes(inlineText(node)) : this.inline(node.children, type)
    if (type !== 'paragraph') return [createNode('textblock', this.markup(type, own), content)]
    const isBlank = content.every((child) => child.text?.trim() === '' && !child.marks.some(isCodeMark))
    if (!isBlank || !this.traits.dropsBlanks) return this.paragraph(content, own)
    this.lost('an empty paragraph')
    return []
  }

  private standIn(node: Node): Node[] {
    const type = typeOf(node)
    if (type === 'linkDefinition') return []
    if (isCodeBlock(node) && type !== 'codeBlock') {
      this.lost(`a ${type}`, 'is kept as code')
      return this.block(textblock('codeBlock', node.children))
    }
    const { text, href } = standInFor(node.isTextblock ? node : withChildren(node, []))
    const own = node.isTextblock ? node.children : textNodes(text, href ? [mark('link', { href })] : [])
    const content = isCodeBlock(node) ? withBreaks(text) : own
    this.lost(`the block ${type}`, content.length + node.childCount > 0 ? 'gave way to its content' : undefined)
    return this.blocks([
      ...(content.length > 0 ? [textblock('paragraph', content)] : []),
      ...(node.isTextblock ? [] : node.children),
    ])
  }

  /** Blocks for a container. One that cannot stand there gives way to its text. */
  private within(name: string, nodes: readonly Node[]): Node[] {
    if (this.isFlat(name)) return this.blocks(nodes)
    const parent = this.schema.nodes.require(name)
    const allowed = this.schema.childrenOf(parent)
    const isAllowed = (node: Node): boolean =>
      isParagraph(node) ||
      allowed.includes(typeOf(node)) ||
      (name === 'taskItem' && isList(node) && this.traits.subtasksFollow)
    const fit = (node: Node): Node[] => {
      if (isAllowed(node)) return [node]
      this.lost(`a ${typeOf(node)} in a ${parent}`, node.childCount > 0 ? 'gave way to its text' : undefined)
      if (!node.isTextblock) return node.children.flatMap(fit)
      return this.paragraph(
        isCodeBlock(node) ? this.inline(withBreaks(inlineText(node), [mark('code')]), 'paragraph') : node.children,
      )
    }
    return this.blocks(nodes).flatMap(fit)
  }

  private listOf(list: Node): Node[] {
    const isOrdered = typeOf(list) === 'orderedList'
    const items = list.children.map((item) => {
      const isTask = roleOf(item) === 'taskItem'
      if (isTask && !this.has('taskItem')) this.lost('the box of a task')
      const checked = isTask && this.has('taskItem') ? attrsOf(item).checked === true : undefined
      // Where an item must begin with a paragraph, an empty one is only there for that.
      const hasEmptyLead = item.firstChild && isParagraph(item.firstChild) && item.firstChild.childCount === 0
      const blocks = this.within(
        checked === undefined ? 'listItem' : 'taskItem',
        item.children.slice(hasEmptyLead ? 1 : 0),
      )
      return { checked, nodes: this.item(isOrdered, checked, blocks) }
    })
    const tasks = this.traits.mixesTasks ? 0 : items.filter(({ checked }) => checked !== undefined).length
    if (tasks > 0 && isOrdered) this.lost('the number of a task')
    if (tasks > 0 && tasks < items.length && !this.isFlat('listItem'))
      this.lost('tasks among other items', 'list was divided')
    const attrs = this.nodeAttrs(isOrdered ? 'orderedList' : 'bulletList', attrsOf(list))
    const { start = attrs.order, order: _, ...others } = attrs
    return items.length > 0 ? this.list(isOrdered, items, { start, ...others }) : []
  }

  private table(table: Node): Node[] {
    const { slots, width } = gridOf(rootOf(table))
    const { hasHeaderCells } = this.schema
    const rows = slots.map((row, y) => {
      const cells = Array.from({ length: width }, (_, x): Node[] => {
        const cell = row[x]
        const isOwn = cell?.row === y && cell.column === x
        if (cell && !isOwn && !this.traits.pipeTables) return []
        const { node } = isOwn ? cell.block : { node: container('tableCell') }
        if (cell && !isOwn) this.lost('merged cells', 'table has empty cells in their place')
        if (this.traits.pipeTables) return [this.pipeCell(node, y === 0)]
        const name = typeOf(node) === 'tableHeader' && hasHeaderCells ? 'tableHeader' : 'tableCell'
        const span = (count = 1): number | undefined => (count > 1 ? count : undefined)
        const { align, ...attrs } = attrsOf(node)
        const spans = { colspan: span(cell?.colspan), rowspan: span(cell?.rowspan) }
        const textAlign = align ?? (slots[0]![x] && attrsOf(slots[0]![x].block.node).align)
        const blocks = node.children.map((block) =>
          textAlign && isParagraph(block)
            ? textblock('paragraph', block.children, { textAlign, ...attrsOf(block) })
            : block,
        )
        return [
          this.container(this.markup(name, this.nodeAttrs(name, { ...attrs, ...spans })), this.within(name, blocks)),
        ]
      })
      return this.container(this.markup('tableRow'), cells.flat())
    })
    return width > 0 ? [this.container(this.markup('table', this.nodeAttrs('table', attrsOf(table))), rows)] : []
  }

  /** A cell of a Markdown table is one line, and the first row is the header, which aligns its columns. */
  private pipeCell(cell: Node, isHeader: boolean): Node {
    const { align = cell.firstChild && attrsOf(cell.firstChild).textAlign, ...attrs } = attrsOf(cell)
    this.nodeAttrs('tableCell', attrs) // Only for its warnings about attributes that are lost.
    if (cell.childCount > 0 && isHeader !== (typeOf(cell) === 'tableHeader'))
      this.lost('a table whose header is not its first row', 'row became the header')
    const blocks = cell.children.flatMap((block) =>
      !isParagraph(block) ? block : block.childCount > 0 ? textblock('paragraph', block.children) : [],
    )
    const lines = this.within('tableCell', blocks).flatMap(({ children }) => [atom('hardBreak'), ...children])
    const isAligned = isHeader && ['left', 'center', 'right'].includes(String(align))
    return container(
      isHeader ? 'tableHeader' : 'tableCell',
      [textblock('paragraph', lines.slice(1))],
      isAligned ? { align } : {},
    )
  }

  private marks(given: readonly Mark[], parent: string): readonly Mark[] {
    const { marks, family } = this.schema
    let kept: readonly Mark[] = []
    for (const one of given) {
      const name = typeOf(one)
      const other = marks.resolve(name) ? undefined : family.markAliases?.[name]
      const type = marks.resolve(other?.type ?? name)
      if (WRAP.eq(one)) kept = this.traits.keepsSource ? [...kept, WRAP] : kept
      else if (this.isUnsafe(one) || (!type && name === 'verbatim')) continue
      else if (!type || !this.schema.allowsMark(parent, type))
        this.lost(`the mark ${name}${type ? ` in a ${parent}` : ''}`)
      else {
        const attrs = { ...other?.attrs, ...this.attrs('marks', type, attrsOf(one)) }
        if (name === 'textStyle' && Object.keys(attrs).length === 0) continue
        // Source can nest a mark in itself, as in *a *b* c*, and combine any two.
        kept = this.traits.keepsSource
          ? [...kept, mark(type, attrs)]
          : withMark(kept, createMark({ type, attrs }), this.options)
      }
    }
    return kept
  }

  private inline(nodes: readonly Node[], parentName: string): Node[] {
    const parent = this.schema.nodes.require(parentName)
    return nodes.flatMap((node): Node | Node[] => {
      const marks = this.marks(node.marks, parent)
      if (node.isText) return createText(node.text!, marks)
      if (this.isUnsafe(node)) return []
      const type = this.schema.nodes.resolve(typeOf(node))
      const cutsParagraph = typeOf(node) === 'image' && parentName === 'paragraph'
      const lacksAttr = Object.entries((type && this.schema.nodes.spec(type)?.spec.attrs) || {}).some(
        ([name, spec]) => spec.default === undefined && !cutsParagraph && attrsOf(node)[name] === undefined,
      )
      if (type && !lacksAttr && (cutsParagraph || this.schema.childrenOf(parent).includes(type))) {
        const attrs = this.attrs('nodes', type, attrsOf(node))
        return withChildren(
          atom(type, attrs, !this.traits.marksOnlyText || cutsParagraph ? marks : []),
          this.inline(node.children, parentName),
        )
      }
      if (typeOf(node) === 'hardBreak') return createText(' ', marks)
      const { text, href } = standInFor(node)
      this.lost(`the inline node ${typeOf(node)}${type ? ` in a ${parent}` : ''}`, text ? 'is kept as text' : undefined)
      return textNodes(text, href ? this.marks([...node.marks, mark('link', { href })], parent) : marks)
    })
  }
}

/** The blocks are finished, and wrapped as they must be in a node of type `parent`. */
export function adapt(blocks: readonly Node[], parent: string, options: ReadOptions): Node[] {
  return wrapUnits(parent, new Adapter(options).blocks(blocks), options.schema).map((node) =>
    complete(node, options.schema),
  )
}
