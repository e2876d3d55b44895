/** A database as a pipe table. What that hides, such as ids, pages and the steps of buttons, survives a write-back. */

import type { Node } from 'prosemirror-model'
import { invalid } from '../commands/command.ts'
import { type Block, childrenOf } from '../document/blocks.ts'
import { type Attrs, attrsOf, filterChildren, mapChildren, withAttrs, withChildren } from '../document/node.ts'
import { inlineText, valueText } from '../document/text.ts'
import { container, textblock, textNodes } from '../formats/conversion/common.ts'
import type { BlockMerger, ContentReader, LineWriter, WrittenCell } from '../formats/custom-blocks.ts'
import { readAttrs, shownAttrs, writeAttrs } from '../formats/shorthand/attrs.ts'
import { plainLine } from '../formats/shorthand/write.ts'
import { type WriteOptions, writeInline } from '../formats/shorthand/write-inline.ts'
import { piped } from '../formats/shorthand/write-table.ts'
import {
  cellOf,
  createCell,
  createDatabase,
  createProperty,
  createRow,
  isPage,
  type Property,
  propertiesOf,
  propertyNamed,
  rowsOf,
  rowTitle,
  storedId,
  textIn,
  titleOf,
  withCell,
  withPage,
} from './model.ts'
import { readValue } from './values.ts'

const plainCell = (text: string): Node => textblock('databaseText', textNodes(text))
const cellText = (cell: Node, options: WriteOptions): string =>
  writeInline(cell, options, false)[0]!.replaceAll('|', '\\|')

const pageBlocks = (row: Block): Block[] =>
  childrenOf(row).flatMap((child) => (isPage(child.node) ? childrenOf(child) : []))

function headerLines(properties: readonly Property[], options: WriteOptions): string[] {
  const heading = ({ name, type, options: choices }: Property): string => {
    const attrs =
      options.plain || type === 'text'
        ? ''
        : writeAttrs({ type, ...(choices.length > 0 && { options: valueText(choices) }) })
    return `${cellText(plainCell(name), options)} ${attrs}`.trimEnd()
  }
  return [piped(properties.map(heading)), piped(properties.map(() => '---'))]
}

export function rowLine(row: Node, properties: readonly Property[], options: WriteOptions): string {
  const cells = properties.map((property) => cellOf(row, property))
  return piped(cells.map((cell) => cellText(cell?.isTextblock ? cell : plainCell(textIn(cell)), options)))
}

export function writeDatabase(block: Block, prefix: string, writer: LineWriter): true {
  const { options } = writer
  const [properties, title] = [propertiesOf(block.node), titleOf(block.node)]
  if (!options.plain) writer.push(prefix, `:::database${writeAttrs(shownAttrs(block.node, options.schema))}`, block)
  else if (title) writer.push(prefix, plainLine(title), block) && writer.push(prefix, '')
  for (const line of headerLines(properties, options)) writer.push(prefix, line)
  for (const row of rowsOf(block)) writer.push(prefix, rowLine(row.node, properties, options), row)
  if (!options.plain) return writer.push(prefix, ':::')
  for (const row of rowsOf(block).filter((one) => pageBlocks(one).length > 0)) {
    for (const text of ['', plainLine(rowTitle(row.node, properties)), '']) writer.push(prefix, text)
    writer.blocks(pageBlocks(row), prefix)
  }
  return true
}

/** By itself, a row is shown with its page. */
export function writeRow(row: Block, prefix: string, writer: LineWriter): true {
  const [properties, blocks] = [propertiesOf(row.parent!.node), pageBlocks(row)]
  for (const line of headerLines(properties, writer.options)) writer.push(prefix, line)
  writer.push(prefix, rowLine(row.node, properties, writer.options), row)
  if (blocks.length > 0) writer.push(prefix, '')
  writer.blocks(blocks, prefix)
  return true
}

const nameIn = ({ content }: WrittenCell): string => content.map(inlineText).join('')

/** A database without rows. The first column is the title, unless another says that it is. */
function databaseFrom(attrs: Attrs, header: readonly WrittenCell[]): Node {
  const settings = header.map((cell) => readAttrs(cell.attrs ?? '', () => true))
  const hasTitle = settings.some(({ type }) => type === 'title')
  const properties = settings.map(({ type, options }, i) =>
    createProperty({
      name: nameIn(header[i]!),
      type: type ?? (i === 0 && !hasTitle ? 'title' : 'text'),
      options: readValue('multiSelect', options),
    }),
  )
  return createDatabase(attrs, properties)
}

/** Without a header, the cells are in the order of the properties. */
function rowFrom(
  properties: readonly Property[],
  header: readonly WrittenCell[] | undefined,
  cells: readonly WrittenCell[],
): Node {
  const columns = header?.map((cell) => propertyNamed(properties, nameIn(cell))) ?? properties
  if (cells.length !== properties.length)
    throw invalid('content', `A row has ${properties.length} cells here. database.updateRow sets only some.`)
  return createRow(properties, (property) => cells[columns.indexOf(property)])
}

export function readDatabase(attrs: Attrs, reader: ContentReader): Node | undefined {
  const table = reader.table()
  if (!table) return undefined
  const database = databaseFrom(attrs, table.header)
  const rows = table.mapRows((cells) => rowFrom(propertiesOf(database), undefined, cells))
  if (reader.rest().length > 0) throw invalid('content', 'A database holds one table and nothing else.')
  return withChildren(database, [...database.children, ...rows])
}

/** Blocks after the table are the page of its last row. That page has no `row`, which tells `mergeRow` to take it. */
export function readRows(database: Node, reader: ContentReader, hasHeader: boolean): Node[] {
  const table = reader.table()
  if (!table) throw invalid('content', 'A database, and each of its rows, is written as a table: | a | b |.')
  const rows = table.mapRows((cells) => rowFrom(propertiesOf(database), hasHeader ? table.header : undefined, cells))
  const [blocks, last] = [reader.rest(), rows.at(-1)]
  if (blocks.length === 0 || !last) return rows
  const page = container('databasePage', blocks)
  return rows.with(-1, withChildren(last, last.children.with(-1, page)))
}

/** The page is kept unless the writing has one. */
export function mergeRow(original: Node, written: Node, merger: BlockMerger): Node {
  let row = original
  for (const cell of written.children) {
    const old = cellOf(original, { id: attrsOf(cell).property as string })
    if (isPage(cell))
      row = attrsOf(cell).row === undefined ? withPage(row, (blocks) => merger.blocks(blocks, cell.children)) : row
    else if (
      old ? old.type !== cell.type || cell.isTextblock || textIn(old).trim() !== textIn(cell) : textIn(cell) !== ''
    )
      row = withCell(row, withAttrs(cell, { row: storedId(original) }), ({ children }) =>
        merger.inline(children, cell.children),
      )
  }
  return row
}

/** A column continues the property of its name or else, renamed, the one in its place. */
function mergeHeader(original: Node, written: Node): Node {
  const [old, fresh] = [propertiesOf(original), propertiesOf(written)]
  const properties = fresh.map(({ name, type, options, node }, i) => {
    const isRenamed = old.length === fresh.length && !fresh.some((other) => other.name === old[i]!.name)
    const was = old.find((other) => other.name === name) ?? (isRenamed ? old[i] : undefined)
    if (!was) return node
    const changes = {
      ...(name !== was.name && { name }),
      ...(type !== was.type && { type }),
      ...(valueText(options) !== valueText(was.options) && { options }),
    }
    return Object.keys(changes).length > 0 ? withAttrs(was.node, changes) : was.node
  })
  return withChildren(original.firstChild!, properties)
}

export function mergeDatabase(original: Node, written: Node, merger: BlockMerger): Node {
  const header = mergeHeader(original, written)
  const properties = propertiesOf(withChildren(original, [header]))
  const dropped = new Set<unknown>(propertiesOf(original).map(({ id }) => id))
  for (const { id } of properties) dropped.delete(id)
  const oldRows = original.children.slice(1)
  const rows = written.children
    .slice(1)
    .map((row) =>
      mapChildren(row, (cell, i) => (properties[i] ? withAttrs(cell, { property: properties[i].id }) : cell)),
    )
  const added = properties.filter(({ id }) => !propertiesOf(original).some((old) => old.id === id))
  const merged = merger.match(oldRows, rows).map((i, j) => {
    if (i < 0) return rows[j]!
    const kept = filterChildren(oldRows[i]!, (cell) => !dropped.has(attrsOf(cell).property))
    return mergeRow(
      added.reduce((row, property) => withCell(row, createCell(storedId(row), property)), kept),
      rows[j]!,
      merger,
    )
  })
  return withChildren(merger.markup(original, withAttrs(written, { id: attrsOf(original).id })), [header, ...merged])
}
