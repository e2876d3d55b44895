/** A table as rows and columns, with merged cells covering several slots. */
import type { Node } from 'prosemirror-model'
import { type Block, childrenOf } from './blocks.ts'
import { attrsOf, cachedByNode, isContainer } from './node.ts'
import { isCell, isRow, roleOf } from './schema/roles.ts'

export interface Cell {
  readonly block: Block
  readonly row: number
  readonly column: number
  readonly rowspan: number
  readonly colspan: number
}

export interface Grid {
  readonly rows: Block[]
  /** The cell that covers each slot, by row and column. A ragged table has holes. */
  readonly slots: (Cell | undefined)[][]
  /** One row of `slots`, which is quicker than all of them. It is empty past the last row. */
  slotsIn(row: number): (Cell | undefined)[]
  readonly width: number
  /** Every slot is covered exactly once, and no cell reaches outside. */
  readonly isRegular: boolean
}

/** HTML's own bound, which keeps a grid from growing far beyond its document. */
export const MAX_COLSPAN = 1000

export function spanOf(cell: Node, name: 'colspan' | 'rowspan'): number {
  const span = Number(attrsOf(cell)[name])
  return Number.isInteger(span) && span > 1 ? span : 1
}

export function rowsOf(table: Block): Block[] {
  return childrenOf(table)
    .flatMap((child) => (roleOf(child.node) === 'tableBody' ? childrenOf(child) : child))
    .filter((row) => isRow(row.node) && isContainer(row.node))
}

const isUnmerged = (cell: Node): boolean => isCell(cell) && spanOf(cell, 'colspan') * spanOf(cell, 'rowspan') === 1

/** How many cells a row has, or NaN if one is merged, or if either is something else. */
const plainWidth = cachedByNode((row) =>
  isRow(row) && isContainer(row) && row.children.every(isUnmerged) ? row.childCount : Number.NaN,
)

/** Whether a table is only rows of equally many cells, none of them merged. */
export const isPlainTable = cachedByNode(
  ({ children }) => children.length > 0 && children.every((row) => plainWidth(row) === plainWidth(children[0]!)),
)

export const gridOf = (table: Block): Grid => (isPlainTable(table.node) ? plainGrid(table) : fullGrid(table))

/** A row of a plain table does not depend on the others, and is worked out when it is needed. */
function plainGrid(table: Block): Grid {
  const rows = childrenOf(table)
  const slotsIn = (row: number): Cell[] =>
    rows[row] ? childrenOf(rows[row]).map((block, column) => ({ block, row, column, rowspan: 1, colspan: 1 })) : []
  let slots: Cell[][] | undefined
  return {
    rows,
    width: rows[0]!.node.childCount,
    isRegular: true,
    slotsIn,
    get slots() {
      slots ??= rows.map((_, row) => slotsIn(row))
      return slots
    },
  }
}

function fullGrid(table: Block): Grid {
  const rows = rowsOf(table)
  const slots = rows.map((): (Cell | undefined)[] => [])
  let isRegular = true
  rows.forEach((rowBlock, row) => {
    let column = 0
    for (const block of childrenOf(rowBlock).filter((child) => isCell(child.node))) {
      while (slots[row]![column]) column++
      const colspan = Math.min(spanOf(block.node, 'colspan'), MAX_COLSPAN)
      const rowspan = Math.min(spanOf(block.node, 'rowspan'), rows.length - row)
      if (colspan * rowspan < spanOf(block.node, 'colspan') * spanOf(block.node, 'rowspan')) isRegular = false
      const cell = { block, row, column, rowspan, colspan }
      for (const covered of slots.slice(row, row + rowspan)) {
        for (let c = column; c < column + colspan; c++) {
          if (covered[c]) isRegular = false
          covered[c] ??= cell
        }
      }
      column += colspan
    }
  })
  const width = slots.reduce((widest, row) => Math.max(widest, row.length), 0)
  isRegular &&= slots.every((row) => row.filter(Boolean).length === width)
  return { rows, slots, slotsIn: (row) => slots[row] ?? [], width, isRegular }
}
