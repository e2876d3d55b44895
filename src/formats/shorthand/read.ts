/** Shorthand, or any Markdown, as blocks of the document's own types. `merge.ts` then fits them into the document. */
import type { Token } from 'markdown-it'
import type { Node } from 'prosemirror-model'
import { rootOf } from '../../document/blocks.ts'
import { propertiesOf } from '../../document/database/model.ts'
import { limitExceeded, StetError } from '../../document/errors.ts'
import { rowsOf } from '../../document/grid.ts'
import {
  type Attrs,
  attrsOf,
  createNode,
  createText,
  keyOf,
  type Markup,
  withAttrs,
  withChildren,
} from '../../document/node.ts'
import { wrapUnits } from '../../document/schema/fit.ts'
import { isAlwaysContainer, isParagraph, isTable, roleOfType } from '../../document/schema/roles.ts'
import { alignmentOf, isLooseList, keptBlock } from '../markdown/read.ts'
import { unescapeAll } from '../markdown/rules.ts'
import { type Item, Shaper } from '../shaper.ts'
import { databaseFrom, rowFrom, type WrittenCell } from './database.ts'
import { type ReadOptions, readInlineTokens, vocabularyOf } from './read-inline.ts'
import { ATTRS_AT_END, blockTokens, cellCount, inlineTokens, metaOf, type Tokens } from './tokens.ts'
import { MERGED_LEFT, MERGED_UP } from './write-table.ts'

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

class BlockReader extends Shaper {
  readonly ids = new Map<number, string>()
  readonly named = new Set<number>()
  private next = 0
  private depth = 0

  constructor(
    private readonly source: Tokens,
    options: ReadOptions,
  ) {
    super(options)
  }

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
        return this.quote(
          this.inside(() => this.blocks()),
          token.meta ?? {},
        )
      case 'footnote_open':
        return [
          this.container(
            this.markup('footnoteDefinition', token.meta!),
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
        const markup = this.markup('codeBlock', { language: unescapeAll(token.info).trim() || undefined })
        return [createNode('textblock', markup, code ? [createText(code)] : [])]
      }
      default:
        return [keptBlock(token) ?? this.directive(token)]
    }
  }

  private lists(list: Token): Node[] {
    const [from, items] = [this.next, [] as Item[]]
    while (this.peek()?.type === 'list_item_open') {
      const token = this.source.tokens[this.next++]!
      const { checked } = metaOf(token)
      items.push({
        checked,
        nodes: this.withId(token, () =>
          this.item(
            list.tag === 'ol',
            checked,
            this.inside(() => this.blocks()),
          ),
        ),
      })
    }
    const start = list.attrGet('start') === null ? undefined : Number(list.attrGet('start'))
    const tight =
      this.options.schema.traits.keepsSource && isLooseList(list, this.source.tokens.slice(from, this.next))
        ? false
        : undefined
    return this.list(list.tag === 'ol', items, { start, tight })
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
      const align = alignmentOf(token)
      const canAlign = nodes.hasAttr(
        nodes.require('paragraph'),
        nodes.attrName(nodes.require('paragraph'), 'textAlign'),
      )
      const blocks = this.paragraph(
        content,
        { textAlign: canAlign && align !== 'left' ? align : undefined },
        metaOf(token).attrs,
      )
      const name = token.type === 'th_open' && this.options.schema.hasHeaderCells ? 'tableHeader' : 'tableCell'
      slots.push({
        node: this.container(
          this.markup(name, this.options.schema.traits.pipeTables && row === 0 ? { align } : {}),
          blocks,
        ),
        row,
        column,
      })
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

  /** The lines of the table that begins at the next token. */
  private tableCells(): { token: Token; cells: WrittenCell[] }[] {
    const lines: { token: Token; cells: WrittenCell[] }[] = []
    if (this.peek()?.type !== 'table_open')
      throw new StetError('INVALID_ARGUMENT', 'A database, and each of its rows, is written as a table: | a | b |.', {
        argument: 'content',
      })
    for (
      let token = this.source.tokens[this.next++]!;
      token.type !== 'table_close';
      token = this.source.tokens[this.next++]!
    ) {
      if (token.type === 'tr_open') lines.push({ token, cells: [] })
      if (token.type !== 'th_open' && token.type !== 'td_open') continue
      const text = this.peek()!.content
      const [content, suffix] = [this.inline(), token.type === 'th_open' ? ATTRS_AT_END.exec(text) : null]
      lines
        .at(-1)!
        .cells.push(
          suffix
            ? { content: readInline(text.slice(0, suffix.index).trimEnd(), this.options), attrs: suffix[1] }
            : { content, attrs: metaOf(token).attrs },
        )
    }
    return lines
  }

  private database(markup: Markup): Node {
    const [header, ...lines] = this.tableCells()
    const database = databaseFrom(markup.attrs ?? {}, header!.cells)
    const rows = lines.flatMap(({ token, cells }) =>
      this.withId(token, () => [rowFrom(propertiesOf(database), undefined, cells)]),
    )
    if (this.blocks(true).length > 0)
      throw new StetError('INVALID_ARGUMENT', 'A database holds one table and nothing else.', { argument: 'content' })
    const node = withChildren(database, [...database.children, ...rows])
    this.named.add(keyOf(node))
    return node
  }

  /** Blocks after the table are the page of its last row. A page that names no row is one that was written. */
  databaseRows(database: Node, hasHeader: boolean): Node[] {
    const [header, ...lines] = this.tableCells()
    const rows = lines.flatMap(({ token, cells }) =>
      this.withId(token, () => [rowFrom(propertiesOf(database), hasHeader ? header!.cells : undefined, cells)]),
    )
    const [page, last] = [this.blocks(), rows.at(-1)]
    if (page.length === 0 || !last) return rows
    return rows.with(
      -1,
      withChildren(last, last.children.with(-1, createNode('container', { type: 'databasePage' }, page))),
    )
  }

  private directive(token: Token): Node {
    const { schema } = this.options
    const { type: name = '', attrs, label } = metaOf(token)
    const markup = this.markup(name, {}, attrs)
    const isOpen = token.type === 'directive_start'
    if (
      isOpen &&
      markup.type === 'database' &&
      schema.nodes.has('databaseHeader') &&
      this.peek()?.type === 'table_open'
    )
      return this.database(markup)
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
const HEADER = /^\s*(?:<!-- stet .*-->\s*?(?:\n|$))+/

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
  const { database } = options
  const loneRows = (inTable || database !== undefined) && firstRow !== undefined && !DELIMITER_ROW.test(lines[1] ?? '')
  if (loneRows) lines.unshift(`|${' ^ |'.repeat(cellCount(firstRow))}`, `|${' - |'.repeat(cellCount(firstRow))}`)
  const reader = new BlockReader(blockTokens(lines, vocabularyOf(options), options.maxDepth), options)
  if (database)
    return { nodes: reader.databaseRows(database, !loneRows), ids: reader.ids, named: reader.named, loneRows }
  let nodes = reader.blocks()
  if (inTable) nodes = nodes.flatMap((node) => (isTable(node) ? rowsOf(rootOf(node)).map((row) => row.node) : node))
  if (loneRows) nodes.shift()
  return { nodes: wrapUnits(parent, nodes, options.schema), ids: reader.ids, named: reader.named, loneRows }
}
