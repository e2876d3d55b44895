/**
 * A database is a header of properties, and rows. A row is a cell per property, and its page. Peers who add a row and a
 * property at once leave a cell missing, so cells name their property, and a missing one is empty. They also name their
 * row, which gives equal values in different rows different block ids.
 */

import type { Node } from 'prosemirror-model'
import { type Block, childrenOf } from '../document/blocks.ts'
import { quote, StetError } from '../document/errors.ts'
import {
  type Attrs,
  attrsOf,
  cachedByNode,
  mapChildren,
  sameValue,
  typeOf,
  withAttrs,
  withChildren,
} from '../document/node.ts'
import { newId } from '../document/review.ts'
import { inlineText, valueText } from '../document/text.ts'
import { container, textblock, textNodes } from '../formats/conversion/common.ts'
import { holdsText, type PropertyType, readValue } from './values.ts'

export interface Property {
  readonly id: string
  readonly name: string
  readonly type: PropertyType
  readonly options: readonly string[]
  readonly node: Node
}

/** Other editors have nodes of this name too, with other content. */
export const isDatabase = (node: Node): boolean =>
  typeOf(node) === 'database' && node.childCount > 0 && typeOf(node.firstChild!) === 'databaseHeader'
export const isDatabaseRow = (node: Node): boolean => typeOf(node) === 'databaseRow'
export const isPageLink = (node: Node): boolean => typeOf(node) === 'pageLink' || typeOf(node) === 'pageMention'
export const hasStoredId = (type: string): boolean => type === 'database' || type === 'databaseRow'

/** The id that a database, a property or a row keeps for life. */
export const storedId = (node: Node): string => String(attrsOf(node).id)
export const titleOf = (database: Node): string => String(attrsOf(database).title ?? '')

const propertiesIn = cachedByNode((header): readonly Property[] =>
  header.children.map((node) => {
    const { name, type, options } = attrsOf(node)
    return {
      id: storedId(node),
      name: String(name ?? ''),
      type: (type ?? 'text') as PropertyType,
      options: Array.isArray(options) ? options : [],
      node,
    }
  }),
)
export const propertiesOf = (database: Node): readonly Property[] => propertiesIn(database.firstChild!)
export const rowsOf = (database: Block): Block[] => childrenOf(database).filter(({ node }) => isDatabaseRow(node))

/** By its name, in any case if that is unique, or by its id. */
export function propertyNamed(properties: readonly Property[], name: string): Property {
  const alike = properties.filter((property) => property.name.toLowerCase() === name.trim().toLowerCase())
  const found =
    properties.find((property) => property.name === name || property.id === name) ??
    (alike.length === 1 ? alike[0] : undefined)
  if (found) return found
  const nearest = properties.map((property) => property.name)
  throw new StetError('NOT_FOUND', `The database has no property ${quote(name)}. It has: ${nearest.join(', ')}.`, {
    nearest,
  })
}

export const isPage = (node: Node): boolean => typeOf(node) === 'databasePage'
export const cellOf = (row: Node, { id }: Pick<Property, 'id'>): Node | undefined =>
  row.children.findLast((cell) => attrsOf(cell).property === id)

/** Rich text is given as plain text. */
export const valueIn = (cell: Node | undefined): unknown =>
  cell?.isTextblock ? inlineText(cell) || null : cell ? (attrsOf(cell).value ?? null) : null
export const textIn = (cell: Node | undefined): string => valueText(valueIn(cell))

export function rowTitle(row: Node, properties: readonly Property[]): string {
  const title = properties.find(({ type }) => type === 'title')
  return textIn(title && cellOf(row, title))
}

/** By property name. */
export function valuesOf(row: Node, properties: readonly Property[]): Record<string, unknown> {
  const entries = properties
    .filter(({ type }) => type !== 'button')
    .map((property) => [property.name, valueIn(cellOf(row, property)) ?? (property.type === 'checkbox' ? false : null)])
  return structuredClone(Object.fromEntries(entries))
}

export const createProperty = (settings: Attrs): Node =>
  container('databaseProperty', [], { id: newId('p'), ...settings })

export const createDatabase = (attrs: Attrs, properties: readonly Node[]): Node =>
  container('database', [container('databaseHeader', properties)], { ...attrs, id: newId('d') })

/** A value, or inline nodes, whose text is then read as the value. */
export type CellEntry = { readonly value: unknown } | { readonly content: readonly Node[] }

export function createCell(row: string, { id: property, type }: Property, entry: CellEntry = { value: null }): Node {
  const attrs = { row, property }
  if (!holdsText(type)) {
    const value = readValue(type, 'value' in entry ? entry.value : entry.content.map(inlineText).join(''))
    return container('databaseValue', [], { ...attrs, value })
  }
  return textblock('databaseText', 'content' in entry ? entry.content : textNodes(valueText(entry.value)), attrs)
}

const createPage = (row: string, blocks: readonly Node[] = []): Node => container('databasePage', blocks, { row })

export function createRow(
  properties: readonly Property[],
  entryFor: (property: Property, index: number) => CellEntry | undefined,
): Node {
  const id = newId('w')
  const cells = properties.map((property, index) => createCell(id, property, entryFor(property, index)))
  return container('databaseRow', [...cells, createPage(id)], { id })
}

/** The row with this cell. One of its sort that is there already keeps its identity, and `mergeText` gives its new text. */
export function withCell(row: Node, cell: Node, mergeText: (old: Node) => readonly Node[] = () => cell.children): Node {
  const old = cellOf(row, { id: attrsOf(cell).property as string })
  if (!old)
    return withChildren(row, row.children.toSpliced(row.childCount - Number(row.children.some(isPage)), 0, cell))
  const value = valueIn(cell)
  if (old.type === cell.type && !old.isTextblock && sameValue(valueIn(old), value)) return row
  const updated =
    old.type !== cell.type ? cell : old.isTextblock ? withChildren(old, mergeText(old)) : withAttrs(old, { value })
  return mapChildren(row, (child) => (child === old ? updated : child))
}

export function withPage(row: Node, blocksFor: (old: readonly Node[]) => readonly Node[]): Node {
  const page = row.children.find(isPage) ?? createPage(storedId(row))
  return withChildren(row, [
    ...row.children.filter((child) => child !== page),
    withChildren(page, blocksFor(page.children)),
  ])
}
