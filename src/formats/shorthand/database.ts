/** A database as a pipe table. What that hides, such as ids, pages and the steps of buttons, survives a write-back. */
import type { Node } from 'prosemirror-model'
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
  storedId,
  textIn,
  withCell,
  withPage,
} from '../../document/database/model.ts'
import { readValue, valueText } from '../../document/database/values.ts'
import { StetError } from '../../document/errors.ts'
import { type Attrs, attrsOf, createNode, createText, withAttrs, withChildren } from '../../document/node.ts'
import { inlineText } from '../../document/text.ts'
import { readAttrs, writeAttrs } from './attrs.ts'
import { type WriteOptions, writeInline } from './write-inline.ts'
import { piped } from './write-table.ts'

const plainCell = (text: string): Node =>
  createNode('textblock', { type: 'databaseText' }, text ? [createText(text)] : [])
const cellText = (cell: Node, options: WriteOptions): string =>
  writeInline(cell, options, false)[0]!.replaceAll('|', '\\|')

export function headerLines(properties: readonly Property[], options: WriteOptions): string[] {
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

export interface WrittenCell {
  readonly content: readonly Node[]
  /** Its `{...}`, as written. */
  readonly attrs: string | undefined
}

const nameIn = ({ content }: WrittenCell): string => content.map(inlineText).join('')

/** A database without rows. The first column is the title, unless another says that it is. */
export function databaseFrom(attrs: Attrs, header: readonly WrittenCell[]): Node {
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
export function rowFrom(
  properties: readonly Property[],
  header: readonly WrittenCell[] | undefined,
  cells: readonly WrittenCell[],
): Node {
  const columns = header?.map((cell) => propertyNamed(properties, nameIn(cell))) ?? properties
  if (cells.length !== properties.length)
    throw new StetError(
      'INVALID_ARGUMENT',
      `A row has ${properties.length} cells here. database.updateRow sets only some.`,
      { argument: 'content' },
    )
  return createRow(properties, (property) => cells[columns.indexOf(property)])
}

/** How the rest of shorthand merges. */
export interface Merging {
  inline(originals: readonly Node[], written: readonly Node[]): readonly Node[]
  blocks(originals: readonly Node[], written: readonly Node[]): Node[]
  /** For each written row, the index of the original that it continues, or -1. */
  match(originals: readonly Node[], written: readonly Node[]): number[]
}

/** The page is kept unless the writing has one. */
export function mergeRow(original: Node, written: Node, merging: Merging): Node {
  let row = original
  for (const cell of written.children) {
    const old = cellOf(original, { id: attrsOf(cell).property as string })
    if (isPage(cell))
      row = attrsOf(cell).row === undefined ? withPage(row, (blocks) => merging.blocks(blocks, cell.children)) : row
    else if (
      old ? old.type !== cell.type || cell.isTextblock || textIn(old).trim() !== textIn(cell) : textIn(cell) !== ''
    )
      row = withCell(row, withAttrs(cell, { row: storedId(original) }), ({ children }) =>
        merging.inline(children, cell.children),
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

/** The children of the merged database. */
export function mergeDatabase(original: Node, written: Node, merging: Merging): Node[] {
  const header = mergeHeader(original, written)
  const properties = propertiesOf(withChildren(original, [header]))
  const dropped = new Set<unknown>(propertiesOf(original).map(({ id }) => id))
  for (const { id } of properties) dropped.delete(id)
  const oldRows = original.children.slice(1)
  const rows = written.children.slice(1).map((row) =>
    withChildren(
      row,
      row.children.map((cell, i) => (properties[i] ? withAttrs(cell, { property: properties[i].id }) : cell)),
    ),
  )
  const added = properties.filter(({ id }) => !propertiesOf(original).some((old) => old.id === id))
  const merged = merging.match(oldRows, rows).map((i, j) => {
    if (i < 0) return rows[j]!
    const kept = withChildren(
      oldRows[i]!,
      oldRows[i]!.children.filter((cell) => !dropped.has(attrsOf(cell).property)),
    )
    return mergeRow(
      added.reduce((row, property) => withCell(row, createCell(storedId(row), property)), kept),
      rows[j]!,
      merging,
    )
  })
  return [header, ...merged]
}
