import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import { type Block, childOf, closest, nodesIn, type Range, rangeOf, unitOf } from '../document/blocks.ts'
import { quote, StetError } from '../document/errors.ts'
import { loosely } from '../document/find.ts'
import { type Cell, type Grid, gridOf, isPlainTable } from '../document/grid.ts'
import { type Attrs, attrsOf, filledAttrs, keyOf, typeOf, withAttrs, withChildren } from '../document/node.ts'
import {
  complete,
  emptyParagraph,
  fill,
  fitBlocks,
  joinRuns,
  shapeContainer,
  withFreshId,
} from '../document/schema/fit.ts'
import { isCell, isParagraph, isRow, isTable, roleOf } from '../document/schema/roles.ts'
import { readerText } from '../document/text.ts'
import { mergeInline } from '../formats/shorthand/merge-inline.ts'
import { readInline } from '../formats/shorthand/read.ts'
import { content, defineCommand, invalid, position, target, text } from './command.ts'
import { type ContentArgs, readContent, readOptions } from './content.ts'
import type { Draft } from './draft.ts'
import { remove } from './placing.ts'
import { sortedIndexes } from './table-sort.ts'

const needs = ['table'] as const
const tableTarget = target.describe('The id of the table, or of one of its rows')
const rowTarget = target.describe("A row's id")
const cells = z.array(text).optional().describe('Shorthand for each new cell, in order')
const columnArgs = {
  column: z.string().optional().describe("The header's text"),
  columnIndex: z.int().min(1).optional().describe('From 1, in place of column'),
}

interface TableTarget {
  readonly table: Block
  readonly grid: Grid
  /** The row that was named, or -1 for the table. */
  readonly row: number
}

/** A part of the table that stands for a row or holds a cell, and is of a type that Stet does not know as one. */
function unknownPartIn(table: Node, grid: Grid): Node | undefined {
  const parts = table.children.flatMap((child) => (roleOf(child) === 'tableBody' ? child.children : child))
  const isRowLike = (node: Node): boolean => node.children.some(isCell) || isRow(node)
  return parts.find((part) => (isRow(part) ? !part.children.every(isCell) : isRowLike(part) || grid.rows.length === 0))
}

function findTable(draft: Draft, block: Block): TableTarget {
  const table = closest(block, isTable)
  const hint = draft.options.customBlocks?.tableAdvice(block) ?? ''
  if (!table) throw invalid('target', `The target is a ${typeOf(block.node)}, not a table or a row.${hint}`)
  const grid = gridOf(table)
  const stranger = isPlainTable(table.node) ? undefined : unknownPartIn(table.node, grid)
  if (stranger) {
    const message = `Stet does not know the rows and cells of this table (${typeOf(stranger)}). Use text.replace or block.replace.`
    throw new StetError('COMMAND_UNAVAILABLE', message, { reason: 'schema' })
  }
  const row = closest(block, (node) => isRow(node) || isTable(node))!
  return { table, grid, row: grid.rows.findIndex(({ node }) => node === row.node) }
}

function findTableRow(draft: Draft, block: Block): TableTarget {
  const found = findTable(draft, block)
  if (found.row < 0) throw invalid('target', "The target is the table. Give a row's id, from doc_read or doc_search.")
  return found
}

const isHeaderRow = (row: Block): boolean =>
  row.node.childCount > 0 && row.node.children.every((cell) => roleOf(cell) === 'tableHeader')

function headerRowCount({ rows }: Grid): number {
  const count = rows.findIndex((row) => !isHeaderRow(row))
  return count < 0 ? rows.length : count
}

/** The columns under the header that the arguments name: several if that header is merged. */
function findColumns(
  grid: Grid,
  { column, columnIndex }: { column?: string | undefined; columnIndex?: number | undefined },
): number[] {
  if ((column === undefined) === (columnIndex === undefined))
    throw invalid('column', 'Give either "column" or "columnIndex".')
  const headers = [
    ...new Set(Array.from({ length: Math.max(1, headerRowCount(grid)) }, (_, row) => grid.slotsIn(row)).flat()),
  ].filter((cell) => cell !== undefined)
  const textOf = (cell: Cell): string => readerText(cell.block.node).trim()
  const missing = (what: string): StetError =>
    new StetError('NOT_FOUND', `The table has no column ${what}; it has ${grid.width}.`, {
      nearest: headers.map(textOf).slice(0, 50),
    })
  if (column === undefined) {
    if (columnIndex! > grid.width) throw missing(String(columnIndex))
    return [columnIndex! - 1]
  }
  const exact = headers.filter((cell) => textOf(cell) === column.trim())
  const named =
    exact.length > 0
      ? exact
      : headers.filter((cell) => loosely(textOf(cell)).toLowerCase() === loosely(column).toLowerCase())
  if (named.length === 0) throw missing(quote(column))
  const starts = named.map((cell) => cell.column)
  if (starts.length > 1) throw ambiguous(column, starts)
  return Array.from({ length: named[0]!.colspan }, (_, i) => named[0]!.column + i)
}

function ambiguous(column: string, columns: readonly number[]): StetError {
  const matches = columns.map((index) => ({ columnIndex: index + 1, text: column }))
  return new StetError('AMBIGUOUS', `${quote(column)} heads several columns. Give "columnIndex".`, { matches })
}

/** The cell with new content. One line is inline content, as between pipes, so "-" or "1." is just text. */
function withContent(draft: Draft, cell: Node, args: ContentArgs): Node {
  const { schema } = draft
  // One line is text whatever it begins with, as in a pipe table. Only a task can mean nothing else.
  const isTask = !schema.traits.pipeTables && /^- \[[ x]\] /.test(args.content ?? '')
  if (args.nodes === undefined && args.content !== undefined && !args.content.trim().includes('\n') && !isTask) {
    if (/^[<^]$/.test(args.content))
      draft.warn(`${args.content} was stored as text. To merge cells, write the whole table with block.replace.`)
    const inline = readInline(args.content.trim(), readOptions(draft))
    if (inline.every((node) => schema.isInline(typeOf(node)))) {
      const paragraph = cell.children.find(isParagraph) ?? fitBlocks(typeOf(cell), [emptyParagraph(schema)], schema)[0]!
      return withChildren(cell, [withChildren(paragraph, mergeInline(paragraph.children, inline, schema))])
    }
  }
  const given = readContent(draft, args, typeOf(cell))
  const blocks = given.replacing(cell.children, fitBlocks(typeOf(cell), given.nodes, schema))
  return fill(joinRuns(withChildren(cell, blocks), schema), schema)
}

function newCell(draft: Draft, type: string, attrs: Attrs | undefined, content: string | undefined): Node {
  const cell = complete(shapeContainer({ type, attrs }, [], draft.schema), draft.schema)
  return content ? withContent(draft, cell, { content }) : cell
}

/** Hands out the `cells` argument in order, and refuses to lose any. */
function withCells<T>(draft: Draft, given: readonly string[] = [], build: (next: () => string | undefined) => T): T {
  let used = 0
  const result = build(() => given[used++])
  if (given.length > used)
    throw invalid(
      'cells',
      `There is room for ${used} cells, and "cells" has ${given.length}. Where a merged cell reaches, none is added.`,
    )
  if (given.length > 0 && given.length < used)
    draft.warn(`"cells" has ${given.length} of ${used}, so the last are empty.`)
  return result
}

/** The cell with its width changed by one column at `column`. Its list of widths follows. */
function resized(cell: Cell, column: number, step: 1 | -1): Node {
  const { colwidth } = attrsOf(cell.block.node)
  const at = column - cell.column
  const widths = Array.isArray(colwidth) && {
    colwidth: step > 0 ? colwidth.toSpliced(at, 0, colwidth[at] ?? 0) : colwidth.toSpliced(at, 1),
  }
  return withAttrs(cell.block.node, { colspan: cell.colspan + step, ...widths })
}

const startsIn = (grid: Grid, row: number): Cell[] =>
  [...new Set(grid.slotsIn(row))].filter((cell): cell is Cell => cell?.row === row)

const setCell = defineCommand({
  op: 'table.setCell',
  help: 'Rewrite one cell of a row.',
  args: { target: rowTarget, ...columnArgs, ...content },
  example: { target: 'kqzvbna', column: 'Owner', content: 'Harbour office' },
  needs,
  run(draft, args) {
    const named = draft.block(args.target)
    const { grid, row } = findTableRow(draft, named)
    const columns = findColumns(grid, args)
    const [cell, other] = new Set(columns.map((column) => grid.slotsIn(row)[column]))
    if (other) throw ambiguous(args.column!, columns)
    if (!cell) throw new StetError('NOT_FOUND', 'This row is shorter than the others, and has no cell in that column.')
    draft.update([[draft.widen(named, cell.block), withContent(draft, cell.block.node, args)]])
  },
})

const addRow = defineCommand({
  op: 'table.addRow',
  help: 'Add a row after or before a row, or at the end or start (below the header) of a table.',
  args: { target: tableTarget, position, cells },
  example: { target: 'kqzvbna', cells: ['Ferry', '**12**'] },
  needs,
  run(draft, args) {
    const { table, grid, row } = findTable(draft, draft.place(args.target))
    const isBefore = args.position === 'before' || args.position === 'start'
    const isAtEdge = row < 0 || args.position === 'start' || args.position === 'end'
    const tailKey = isAtEdge || isBefore ? undefined : draft.tails.get(keyOf(grid.rows[row]!.node))
    const after = Math.max(
      row,
      grid.rows.findIndex(({ node }) => keyOf(node) === tailKey),
    )
    const index = isAtEdge ? (isBefore ? headerRowCount(grid) : grid.rows.length) : isBefore ? row : after + 1
    const model = Math.min(Math.max(index - 1, headerRowCount(grid)), grid.rows.length - 1)
    const spanning = new Set(grid.slotsIn(index).filter((cell): cell is Cell => !!cell && cell.row < index))
    // Word's grids are often finer than any row, so there a new row has the cells of its model.
    const own =
      draft.schema.hints.native && spanning.size === 0 && grid.slotsIn(model).every((cell) => cell?.row === model)
        ? startsIn(grid, model)
        : []
    const columns = own.length >= Math.max(args.cells?.length ?? 0, 2) ? own : undefined
    const children = withCells(draft, args.cells, (next) =>
      (columns?.map(({ column }) => column) ?? Array.from({ length: grid.width }, (_, column) => column)).flatMap(
        (column) => {
          if ((grid.slotsIn(index)[column]?.row ?? index) < index) return []
          const like = grid.slotsIn(model)[column]
          const width = like && (attrsOf(like.block.node).colwidth as unknown[] | undefined)?.[column - like.column]
          const type =
            like && model >= headerRowCount(grid) ? typeOf(like.block.node) : draft.schema.nodes.require('tableCell')
          const { colspan, colwidth } = columns
            ? attrsOf(like!.block.node)
            : { colspan: undefined, colwidth: typeof width === 'number' ? [width] : undefined }
          return newCell(draft, type, filledAttrs({ colspan, colwidth }), next())
        },
      ),
    )
    const added = withFreshId(
      shapeContainer({ type: draft.schema.nodes.require('tableRow') }, children, draft.schema),
      draft.schema,
    )
    draft.update([...spanning].map((cell) => [cell.block, withAttrs(cell.block.node, { rowspan: cell.rowspan + 1 })]))
    const beside = grid.rows[isBefore && index < grid.rows.length ? index : index - 1]
    const at = beside ? beside.index + (beside === grid.rows[index] ? 0 : 1) : 0
    draft.replace({ parent: draft.refresh(beside?.parent ?? table)!, from: at, to: at }, [added])
    if (!isAtEdge && !isBefore) draft.tails.set(keyOf(grid.rows[row]!.node), keyOf(added))
  },
})

/** Removes rows. A merged cell that reaches into them shrinks, and one that begins in them moves down. */
export function deleteRows(draft: Draft, range: Range): void {
  const { grid, row: from } = findTableRow(draft, childOf(range.parent, range.from))
  const to = from + nodesIn(range).length
  const shrunk = (cell: Cell): Node => {
    const lost = Math.min(to, cell.row + cell.rowspan) - Math.max(from, cell.row)
    return lost > 0 ? withAttrs(cell.block.node, { rowspan: cell.rowspan - lost }) : cell.block.node
  }
  const above = [...new Set(grid.slotsIn(from))].filter((cell): cell is Cell => !!cell && cell.row < from)
  const below = [...new Set(grid.slotsIn(to))].filter((cell): cell is Cell => !!cell && cell.row >= from)
  const changes = above.map((cell): [Block, Node] => [cell.block, shrunk(cell)])
  const next = grid.rows[to]
  if (next && below.some((cell) => cell.row < to)) changes.push([next, withChildren(next.node, below.map(shrunk))])
  draft.update(changes)
  remove(draft, { ...range, parent: draft.refresh(range.parent)! })
}

const deleteRow = defineCommand({
  op: 'table.deleteRow',
  help: 'Remove a row.',
  args: { target: rowTarget },
  example: { target: 'kqzvbna' },
  needs,
  run(draft, args) {
    const named = draft.block(args.target)
    const { grid, row } = findTableRow(draft, named)
    deleteRows(draft, rangeOf(draft.widen(named, grid.rows[row]!)))
  },
})

const addColumn = defineCommand({
  op: 'table.addColumn',
  help: 'Add a column after or before a column, or at the end. The first of "cells" is its header.',
  args: { target: tableTarget, ...columnArgs, position, cells },
  example: { target: 'kqzvbna', column: 'Owner', cells: ['Due', 'May', 'June'] },
  needs,
  run(draft, args) {
    const { grid } = findTable(draft, draft.place(args.target))
    const isBefore = args.position === 'before' || args.position === 'start'
    const beside = args.column === undefined && args.columnIndex === undefined ? undefined : findColumns(grid, args)
    const index = beside ? (isBefore ? beside[0]! : beside.at(-1)! + 1) : isBefore ? 0 : grid.width
    const rows = withCells(draft, args.cells, (next) =>
      grid.rows.map((block, row): [Block, Node] => {
        const crossed = grid.slotsIn(row)[index]
        const children = [...block.node.children]
        if (crossed && crossed.column < index) {
          if (crossed.row === row) children[crossed.block.index] = resized(crossed, index, 1)
        } else {
          const type = draft.schema.nodes.require(isHeaderRow(block) ? 'tableHeader' : 'tableCell')
          const at = startsIn(grid, row).find((cell) => cell.column >= index)?.block.index ?? children.length
          // A short row is filled up first, or the new cell would stand under another header.
          const padding = Array.from({ length: Math.max(0, index - grid.slotsIn(row).length) }, () =>
            newCell(draft, type, undefined, undefined),
          )
          children.splice(at, 0, ...padding, newCell(draft, type, undefined, next()))
        }
        return [block, withChildren(block.node, children)]
      }),
    )
    draft.update(rows)
  },
})

const deleteColumn = defineCommand({
  op: 'table.deleteColumn',
  help: 'Remove a column.',
  args: { target: tableTarget, ...columnArgs },
  example: { target: 'kqzvbna', column: 'Notes' },
  needs,
  run(draft, args) {
    const { table, grid } = findTable(draft, draft.block(args.target))
    const columns = findColumns(grid, args)
    if (columns.length > 1) throw ambiguous(args.column!, columns)
    const [index] = columns
    const hit = [...new Set(grid.slots.map((row) => row[index!]))].filter((cell) => cell !== undefined)
    for (const cell of hit) draft.assertSeen(rangeOf(cell.block))
    if (grid.width === 1) return remove(draft, rangeOf(unitOf(table)))
    draft.update(
      hit.map((cell) => {
        const { node } = cell.block.parent!
        const left = cell.colspan > 1 ? [resized(cell, index!, -1)] : []
        return [cell.block.parent!, withChildren(node, node.children.toSpliced(cell.block.index, 1, ...left))]
      }),
    )
  },
})

const sort = defineCommand({
  op: 'table.sort',
  help: 'Sort the rows under the header by a column: numbers and dates by their values. Equal rows keep their order.',
  args: { target: tableTarget, ...columnArgs, descending: z.boolean().optional() },
  example: { target: 'kqzvbna', column: 'Due' },
  needs,
  run(draft, args) {
    const { grid } = findTable(draft, draft.place(args.target))
    const [column, other] = findColumns(grid, args)
    if (other !== undefined) throw ambiguous(args.column!, [column!, other])
    // A column that is named by its first row has that row as its header, whatever its cells are.
    const first = Math.max(headerRowCount(grid), args.column === undefined ? 0 : 1)
    const rows = grid.rows.slice(first)
    if (rows.length === 0) return
    const isTied = rows.some(
      (row, n) =>
        row.parent!.node !== rows[0]!.parent!.node || grid.slotsIn(first + n).some((cell) => cell && cell.rowspan > 1),
    )
    if (isTied) throw invalid('target', 'Its rows are tied together by merged cells or groups, and cannot be sorted.')
    const texts = rows
      .map((_, n) => grid.slotsIn(first + n)[column!])
      .map((cell) => (cell ? readerText(cell.block.node).trim() : ''))
    const sorted = sortedIndexes(texts, args.descending === true).map((index) => rows[index]!.node)
    if (first === 0 && sorted[0] !== rows[0]!.node)
      draft.warn('The table has no header, so its first row was sorted too. With "column", that row stays first.')
    draft.replace({ parent: rows[0]!.parent!, from: rows[0]!.index, to: rows.at(-1)!.index + 1 }, sorted)
  },
})

export const tableCommands = [setCell, addRow, deleteRow, addColumn, deleteColumn, sort]
