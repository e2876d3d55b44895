/** Shorthand, or any Markdown, as blocks of the document's own types. `merge.ts` then fits them into the document. */
import type { Token } from 'markdown-it'
import type { Node } from 'prosemirror-model'
import { rootOf } from '../../document/blocks.ts'
import { limitExceeded } from '../../document/errors.ts'
import { rowsOf } from '../../document/grid.ts'
import { type Attrs, attrsOf, createNode, keyOf, markupOf, typeOf, withAttrs } from '../../document/node.ts'
import { wrapUnits } from '../../document/schema/fit.ts'
import { isAlwaysContainer, isParagraph, isTable, roleOfType } from '../../document/schema/roles.ts'
import type { ContentReader, CustomBlocks, WrittenCell } from '../custom-blocks.ts'
import { alignmentOf, BlockReader, type RowTokens, type Task } from '../markdown/read-blocks.ts'
import { typedLayouts } from '../markdown/typed.ts'
import type { ReadOptions } from '../markup.ts'
import { readInlineTokens, vocabularyOf } from './read-inline.ts'
import { ATTRS_AT_END, type BlockTokens, blockTokens, cellCount, inlineTokens, metaOf } from './tokens.ts'
import { MERGED_LEFT, MERGED_UP } from './write-table.ts'

/** The blocks of some written content, and what the merge needs to know about how each was written, by its key. */
export interface Written {
  readonly nodes: Node[]
  /** The id that stood before the block. */
  readonly ids: ReadonlyMap<number, string>
  /** Blocks whose type a directive named. Markdown's own syntax gives only a role. */
  readonly named: ReadonlySet<number>
  /** Rows were written without their table, so how far a cell reaches down is not known. */
  readonly loneRows: boolean
}

class ShorthandReader extends BlockReader {
  readonly ids = new Map<number, string>()
  readonly named = new Set<number>()
  private depth = 0

  constructor(
    private readonly source: BlockTokens,
    options: ReadOptions,
    private readonly custom: CustomBlocks | undefined,
  ) {
    super(source.tokens, options, options.schema.traits.keepsSource)
  }

  /** Directives nest without markdown-it knowing, so the depth is counted here. */
  override blocks(until?: string): Node[] {
    const { maxDepth } = this.options
    if (++this.depth > maxDepth) throw limitExceeded('The content is nested too deeply', maxDepth, this.depth)
    const nodes = super.blocks(until)
    if (until && this.peek()?.type === until) this.next++
    this.depth--
    return nodes
  }

  protected from(token: Token, read: (this: this, token: Token) => Node[]): Node[] {
    const isContainer = /^(?:bullet_list|ordered_list|blockquote|table)_open$/.test(token.type)
    const ids = isContainer ? this.source.containerIds : this.source.ids
    const id = ids.get(token.map![0])
    ids.delete(token.map![0])
    const nodes = read.call(this, token)
    if (this.options.schema.traits.keepsSource && nodes[0]) {
      const [above = '', own = ''] = [-1, 0].map((step) => this.source.lines[token.map![0] + step])
      const isClose = !/^[\s>]*/.exec(own)![0].startsWith(above.trimEnd())
      typedLayouts.set(markupOf(nodes[0]), { isClose, indent: Number(token.info) })
    }
    if (id && nodes[0]) this.ids.set(keyOf(nodes[0]), id)
    return nodes
  }

  protected inline(token: Token): Node[] {
    return readInlineTokens(token.children ?? [], this.options)
  }

  protected task(item: Token): Task {
    return metaOf(item)
  }

  protected override block(token: Token): Node[] {
    if (token.type === 'math_block')
      return [createNode('container', this.markup('blockMath', { latex: token.content }))]
    if (token.type === 'directive_end') return []
    return token.type.startsWith('directive_') ? [this.directive(token)] : super.block(token)
  }

  protected table(rows: readonly RowTokens[]): Node {
    type Slot = { node: Node; row: number; column: number }
    const grid: (Slot | undefined)[][] = rows.map(() => [])
    rows.forEach(({ cells }, row) => {
      for (const [column, { token, inline }] of cells.entries()) {
        const isUp = inline.content === MERGED_UP
        const isMerged = isUp || (inline.content === MERGED_LEFT && column > 0)
        const merged = isUp ? grid[row - 1]?.[column] : grid[row]![column - 1]
        grid[row]!.push(isMerged ? merged : { node: this.cell(token, inline), row, column })
        if (!isMerged || !merged) continue
        const reach = (name: string, span: number): Attrs =>
          span > Number(attrsOf(merged.node)[name] ?? 1) ? { [name]: span } : {}
        const spans = { ...reach('colspan', column - merged.column + 1), ...reach('rowspan', row - merged.row + 1) }
        merged.node = withAttrs(merged.node, spans)
      }
    })
    const rowNodes = rows.flatMap(({ token }, row) => {
      const cells = grid[row]!.flatMap((slot, column) => (slot?.row === row && slot.column === column ? slot.node : []))
      return this.from(token, () => [this.container(this.markup('tableRow'), cells)])
    })
    return this.container(this.markup('table'), rowNodes)
  }

  private cell(token: Token, inline: Token): Node {
    const { nodes, traits, hasHeaderCells } = this.options.schema
    const [align, isHeader, paragraph] = [alignmentOf(token), token.tag === 'th', nodes.require('paragraph')]
    const textAlign =
      align !== 'left' && nodes.hasAttr(paragraph, nodes.attrName(paragraph, 'textAlign')) ? align : undefined
    const blocks = this.paragraph(this.inline(inline), { textAlign }, metaOf(token).attrs)
    const name = isHeader && hasHeaderCells ? 'tableHeader' : 'tableCell'
    return this.container(this.markup(name, traits.pipeTables && isHeader ? { align } : {}), blocks)
  }

  /** What a custom block reads its content through. */
  content(until?: string): ContentReader {
    const cell = ({ token, inline }: RowTokens['cells'][number]): WrittenCell => {
      const suffix = token.tag === 'th' && ATTRS_AT_END.exec(inline.content)
      if (!suffix) return { content: this.inline(inline), attrs: metaOf(token).attrs }
      return { content: readInline(inline.content.slice(0, suffix.index).trimEnd(), this.options), attrs: suffix[1] }
    }
    return {
      table: () => {
        if (this.peek()?.type !== 'table_open') return undefined
        const [header, ...rows] = this.rows()
        return {
          header: header!.cells.map(cell),
          mapRows: (build) => rows.flatMap(({ token, cells }) => this.from(token, () => [build(cells.map(cell))])),
        }
      },
      rest: () => this.blocks(until),
    }
  }

  private directive(token: Token): Node {
    const { schema } = this.options
    const { type: name = '', attrs, label } = metaOf(token)
    const markup = this.markup(name, {}, attrs)
    const isOpen = token.type === 'directive_start'
    let node = isOpen ? this.custom?.read(markup, this.content('directive_end'), schema) : undefined
    if (!node) {
      // A leaf needs no closing fence.
      const hasBody = isOpen && (!schema.isLeaf(markup.type) || this.peek()?.type === 'directive_end')
      const blocks = hasBody ? this.blocks('directive_end') : []
      if (label) blocks.unshift(...this.paragraph(readInline(label, this.options)))
      const holdsText = schema.holdsText(markup.type) && !isAlwaysContainer(markup.type)
      const isTextblock = holdsText && blocks.length <= 1 && blocks.every(isParagraph)
      node = isTextblock ? createNode('textblock', markup, blocks[0]?.content) : this.container(markup, blocks)
    }
    if (markup.type === name && isOpen) this.named.add(keyOf(node))
    return node
  }
}

export function readInline(text: string, options: ReadOptions): Node[] {
  return readInlineTokens(inlineTokens(text, vocabularyOf(options)), options)
}

/** The comment lines with which a read begins. */
const HEADER = /^\s*(?:<!-- stet .*-->\s*?(?:\n|$))+/

const DELIMITER_ROW = /^\s*\|?\s*:?-+:?\s*(?:\|\s*:?-+:?\s*)*\|?\s*$/

/** Reads content that is to stand in `holder`, or in a new node of that type. */
export function readShorthand(
  text: string,
  holder: Node | string,
  options: ReadOptions,
  custom?: CustomBlocks,
): Written {
  const [parent, readRows] = typeof holder === 'string' ? [holder] : [typeOf(holder), custom?.rowReader(holder)]
  const lines = text
    .replace(/^\ufeff/, '')
    .replace(/\r\n?/g, '\n')
    .replace(HEADER, '')
    .replace(/\n<!-- stet suggestion=.*-->$/gm, '')
    .replace(/^\n+/, '')
    .split('\n')
  // A read may begin in the depth of a list.
  const indent = options.schema.traits.listLevels ? /^ *(?=(?:\[#\w+\] )?- )/.exec(lines[0]!)?.[0].length : 0
  if (indent) lines.splice(0, Infinity, ...lines.map((line) => line.replace(new RegExp(`^ {1,${indent}}`), '')))
  const firstRow = /^\s*(?:\[#\w+\] )?(\|.*)/.exec(lines[0]!)?.[1]
  const inTable = roleOfType(parent) === 'table' || roleOfType(parent) === 'tableBody'
  const loneRows = (inTable || readRows !== undefined) && firstRow !== undefined && !DELIMITER_ROW.test(lines[1] ?? '')
  if (loneRows) lines.unshift(`|${' ^ |'.repeat(cellCount(firstRow))}`, `|${' - |'.repeat(cellCount(firstRow))}`)
  const reader = new ShorthandReader(blockTokens(lines, vocabularyOf(options), options.maxDepth), options, custom)
  const { ids, named } = reader
  if (readRows) return { nodes: readRows(reader.content(), !loneRows), ids, named, loneRows }
  let nodes = reader.blocks()
  if (inTable) nodes = nodes.flatMap((node) => (isTable(node) ? rowsOf(rootOf(node)).map((row) => row.node) : node))
  if (loneRows) nodes.shift()
  return { nodes: wrapUnits(parent, nodes, options.schema), ids, named, loneRows }
}
