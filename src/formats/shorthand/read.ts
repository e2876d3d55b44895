/** Shorthand, or any Markdown, as blocks of the document's own types. `merge.ts` then fits them into the document. */
import type { Token } from 'markdown-it'
import type { Node } from 'prosemirror-model'
import { rootOf } from '../../document/blocks.ts'
import { limitExceeded } from '../../document/errors.ts'
import { rowsOf } from '../../document/grid.ts'
import {
  type Attrs,
  attrsOf,
  createNode,
  createText,
  keyOf,
  type Markup,
  markupOf,
  typeOf,
  withAttrs,
} from '../../document/node.ts'
import { Units } from '../../document/patch/inline.ts'
import { shapeContainer, wrapUnits } from '../../document/schema/fit.ts'
import { isAlwaysContainer, isParagraph, isTable, roleOf, roleOfType } from '../../document/schema/roles.ts'
import { markupFor, type ReadOptions, readInlineTokens, vocabularyOf } from './read-inline.ts'
import { blockTokens, cellCount, inlineTokens, metaOf, type Tokens } from './tokens.ts'
import { MERGED_LEFT, MERGED_UP } from './write.ts'

/** Blocks as they were written, and by their keys what else the writing said. */
export interface Written {
  readonly nodes: Node[]
  /** The id that stood before the block. */
  readonly ids: ReadonlyMap<number, string>
  /** Blocks whose type a directive named. Markdown's own syntax gives only a role. */
  readonly named: ReadonlySet<number>
  /** Rows were written without their table, so how far a cell reaches down is not known. */
  readonly loneRows: boolean
}

/** Inline content without the spaces at its ends. */
function trimmed(nodes: readonly Node[]): Node[] {
  const units = new Units(nodes)
  return units.slice(units.text.length - units.text.trimStart().length, units.text.trimEnd().length)
}

class BlockReader {
  readonly ids = new Map<number, string>()
  readonly named = new Set<number>()
  private next = 0
  private depth = 0

  constructor(
    private readonly source: Tokens,
    private readonly options: ReadOptions,
  ) {}

  /** Reads up to the end of the current Markdown container or, `inDirective`, the directive's closing fence. */
  blocks(inDirective = false): Node[] {
    const { maxDepth } = this.options
    if (++this.depth > maxDepth) throw limitExceeded('The content is nested too deeply', maxDepth, this.depth)
    const nodes: Node[] = []
    for (let token = this.peek(); token && token.nesting >= 0; token = this.peek()) {
      this.next++
      if (token.type !== 'directive_end') nodes.push(...this.withId(token, () => this.block(token)))
      else if (inDirective) break
    }
    this.depth--
    return nodes
  }

  private peek(): Token | undefined {
    return this.source.tokens[this.next]
  }

  /** The content of the Markdown container just opened. */
  private inside<T>(read: () => T): T {
    const content = read()
    this.next++
    return content
  }

  private withId(token: Token, read: () => Node[]): Node[] {
    const ids = /^(?:bullet_list|ordered_list|blockquote|table)_open$/.test(token.type)
      ? this.source.containerIds
      : this.source.ids
    const id = ids.get(token.map![0])
    ids.delete(token.map![0])
    const nodes = read()
    if (id && nodes[0]) this.ids.set(keyOf(nodes[0]), id)
    return nodes
  }

  private markup(name: string, implied?: Attrs, written?: string): Markup {
    return markupFor('nodes', this.options.schema.nodes.require(name), this.options, implied, written)
  }

  private container(markup: Markup, children: readonly Node[]): Node {
    return shapeContainer(markup, children, this.options.schema)
  }

  private inline(): Node[] {
    return this.inside(() => readInlineTokens(this.source.tokens[this.next++]!.children ?? [], this.options))
  }

  private block(token: Token): Node[] {
    const { attrs } = metaOf(token)
    switch (token.type) {
      case 'paragraph_open':
        return this.paragraph(this.inline(), {}, attrs)
      case 'heading_open':
        return [createNode('textblock', this.markup('heading', { level: Number(token.tag[1]) }, attrs), this.inline())]
      case 'blockquote_open':
        return [
          this.container(
            this.markup('blockquote'),
            this.inside(() => this.blocks()),
          ),
        ]
      case 'bullet_list_open':
      case 'ordered_list_open':
        return this.inside(() => this.lists(token))
      case 'table_open':
        return [this.table()]
      case 'hr':
        return [createNode('container', this.markup('horizontalRule'))]
      case 'math_block':
        return [createNode('container', this.markup('blockMath', { latex: token.content }))]
      case 'fence':
      case 'code_block': {
        const code = token.content.replace(/\n$/, '')
        const markup = this.markup('codeBlock', { language: token.info.trim() || undefined })
        return [createNode('textblock', markup, code ? [createText(code)] : [])]
      }
      default:
        return [this.directive(token)]
    }
  }

  /** Where images are blocks, one in a paragraph cuts it in two. */
  private paragraph(content: readonly Node[], implied: Attrs, written: string | undefined): Node[] {
    const { schema, warn } = this.options
    const paragraphOf = (nodes: readonly Node[]): Node =>
      createNode('textblock', this.markup('paragraph', implied, written), nodes)
    const isBlock = (node: Node): boolean => roleOf(node) === 'image' && !schema.isInline(typeOf(node))
    if (!content.some(isBlock)) return [paragraphOf(content)]
    const stretches: (Node | Node[])[] = [[]]
    for (const node of content) {
      if (!isBlock(node)) (stretches.at(-1) as Node[]).push(node)
      else stretches.push(createNode('container', markupOf(node)), [])
      if (isBlock(node) && node.marks.length > 0)
        warn('Images are blocks in this schema, so a link or mark around one was left out.')
    }
    const hasContent = (node: Node): boolean => (node.isText ? node.text!.trim() !== '' : roleOf(node) !== 'hardBreak')
    return stretches.flatMap((part) =>
      !Array.isArray(part) ? part : part.some(hasContent) ? paragraphOf(trimmed(part)) : [],
    )
  }

  /** Tasks and other items are different lists in the schema, though Markdown lets them mix. */
  private lists(list: Token): Node[] {
    const groups: { isTask: boolean; items: Node[] }[] = []
    while (this.peek()?.type === 'list_item_open') {
      const token = this.source.tokens[this.next++]!
      const { checked } = metaOf(token)
      const isTask = checked !== undefined
      if (groups.at(-1)?.isTask !== isTask) groups.push({ isTask, items: [] })
      const [item] = this.withId(token, () => {
        const blocks = this.inside(() => this.blocks())
        const markup = this.markup(isTask ? 'taskItem' : 'listItem', { checked })
        return [this.container(markup, blocks.length > 0 ? blocks : this.paragraph([], {}, undefined))]
      })
      groups.at(-1)!.items.push(item!)
    }
    const start = list.attrGet('start') === null ? undefined : Number(list.attrGet('start'))
    const name = list.type === 'ordered_list_open' ? 'orderedList' : 'bulletList'
    return groups.map(({ isTask, items }) =>
      this.container(isTask ? this.markup('taskList') : this.markup(name, { start }), items),
    )
  }

  private table(): Node {
    const { nodes } = this.options.schema
    type Slot = { node: Node; row: number; column: number }
    const rows: { token: Token; cells: Slot[]; slots: (Slot | undefined)[] }[] = []
    for (
      let token = this.source.tokens[this.next++]!;
      token.type !== 'table_close';
      token = this.source.tokens[this.next++]!
    ) {
      if (token.type === 'tr_open') rows.push({ token, cells: [], slots: [] })
      if (token.type !== 'th_open' && token.type !== 'td_open') continue
      const [row, { cells, slots }] = [rows.length - 1, rows.at(-1)!]
      const [column, text] = [slots.length, this.peek()!.content]
      const content = this.inline()
      if (text === MERGED_UP || (text === MERGED_LEFT && column > 0)) {
        const merged = text === MERGED_UP ? rows[row - 1]?.slots[column] : slots[column - 1]
        const reach = (name: string, span: number): Attrs =>
          span > Number(attrsOf(merged!.node)[name] ?? 1) ? { [name]: span } : {}
        if (merged)
          merged.node = withAttrs(merged.node, {
            ...reach('colspan', column - merged.column + 1),
            ...reach('rowspan', row - merged.row + 1),
          })
        slots.push(merged)
        continue
      }
      const align = /center|right/.exec(String(token.attrGet('style')))?.[0]
      const canAlign = nodes.hasAttr(
        nodes.require('paragraph'),
        nodes.attrName(nodes.require('paragraph'), 'textAlign'),
      )
      const blocks = this.paragraph(content, { textAlign: canAlign ? align : undefined }, metaOf(token).attrs)
      const name = token.type === 'th_open' && this.options.schema.hasHeaderCells ? 'tableHeader' : 'tableCell'
      slots.push({ node: this.container(this.markup(name), blocks), row, column })
      cells.push(slots.at(-1)!)
    }
    const rowNodes = rows.flatMap(({ token, cells }) =>
      this.withId(token, () => [
        this.container(
          this.markup('tableRow'),
          cells.map((cell) => cell.node),
        ),
      ]),
    )
    return this.container(this.markup('table'), rowNodes)
  }

  private directive(token: Token): Node {
    const { schema } = this.options
    const { type: name = '', attrs, label } = metaOf(token)
    const markup = this.markup(name, {}, attrs)
    const isOpen = token.type === 'directive_start'
    // A leaf needs no closing fence.
    const blocks =
      isOpen && (!schema.isLeaf(markup.type) || this.peek()?.type === 'directive_end') ? this.blocks(true) : []
    if (label) blocks.unshift(...this.paragraph(readInline(label, this.options), {}, undefined))
    const isTextblock =
      schema.holdsText(markup.type) &&
      !isAlwaysContainer(markup.type) &&
      blocks.length <= 1 &&
      blocks.every(isParagraph)
    const node = isTextblock ? createNode('textblock', markup, blocks[0]?.content) : this.container(markup, blocks)
    if (markup.type === name && token.type === 'directive_start') this.named.add(keyOf(node))
    return node
  }
}

export function readInline(text: string, options: ReadOptions): Node[] {
  return readInlineTokens(inlineTokens(text, vocabularyOf(options)), options)
}

/** The comment lines with which a read begins. */
export const HEADER = /^\s*(?:<!-- stet .*-->\s*?(?:\n|$))+/

const DELIMITER_ROW = /^\s*\|?\s*:?-+:?\s*(?:\|\s*:?-+:?\s*)*\|?\s*$/

/** Reads content that is to stand in a node of type `parent`. */
export function readShorthand(text: string, parent: string, options: ReadOptions): Written {
  const lines = text
    .replace(/^\ufeff/, '')
    .replace(/\r\n?/g, '\n')
    .replace(HEADER, '')
    .replace(/\n<!-- stet suggestion=.*-->$/gm, '')
    .replace(/^\n+/, '')
    .split('\n')
  const firstRow = /^\s*(?:\[#\w+\] )?(\|.*)/.exec(lines[0]!)?.[1]
  const inTable = roleOfType(parent) === 'table' || roleOfType(parent) === 'tableBody'
  const loneRows = inTable && firstRow !== undefined && !DELIMITER_ROW.test(lines[1] ?? '')
  if (loneRows) lines.unshift(`|${' ^ |'.repeat(cellCount(firstRow))}`, `|${' - |'.repeat(cellCount(firstRow))}`)
  const reader = new BlockReader(blockTokens(lines, vocabularyOf(options), options.maxDepth), options)
  let nodes = reader.blocks()
  if (inTable) nodes = nodes.flatMap((node) => (isTable(node) ? rowsOf(rootOf(node)).map((row) => row.node) : node))
  if (loneRows) nodes.shift()
  return { nodes: wrapUnits(parent, nodes, options.schema), ids: reader.ids, named: reader.named, loneRows }
}
