/** A table as rows and columns, with merged cells covering several slots. */
import type { Node } from 'prosemirror-model'
import { type Block, childrenOf } from './blocks.ts'
import { attrsOf, isContainer } from './node.ts'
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
  readonly width: number
  /** Every slot is covered exactly once, and no cell reaches outside. */
  readonly isRegular: boolean
}

/** HTML's own bound, which keeps a grid from growing far beyond its document. */
const MAX_COLSPAN = 1000

export function spanOf(cell: Node, name: 'colspan' | 'rowspan'): number {
  const span = Number(attrsOf(cell)[name])
  return Number.isInteger(span) && span > 1 ? span : 1
}

export function rowsOf(table: Block): Block[] {
  return childrenOf(table)
    .flatMap((child) => (roleOf(child.node) === 'tableBody' ? childrenOf(child) : child))
    .filter((row) => isRow(row.node) && isContainer(row.node))
}

export function gridOf(table: Block): Grid {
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
  return { rows, slots, width, isRegular }
}
