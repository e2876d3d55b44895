/** The lines of a pipe table. */
import type { Node } from 'prosemirror-model'
import type { Block } from '../../document/blocks.ts'
import { type Grid, gridOf } from '../../document/grid.ts'
import { attrsOf } from '../../document/node.ts'
import { isCell, isParagraph, roleOf } from '../../document/schema/roles.ts'
import { shownAttrs, writeAttrs } from './attrs.ts'
import { type WriteOptions, writeInline } from './write-inline.ts'

/** In a pipe table, the slots that a merged cell covers point back to it. */
export const MERGED_LEFT = '<'
export const MERGED_UP = '^'

const DELIMITERS = new Map<unknown, string>([
  ['left', ':--'],
  ['center', ':-:'],
  ['right', '--:'],
])

export const piped = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`

/** The grid, if the table fits between pipes: regular, with one plain paragraph in each cell. */
export function pipeGrid(table: Block, options: WriteOptions): Grid | undefined {
  const grid = gridOf(table)
  if (grid.width === 0) return undefined
  const isSimple = (cell: Node): boolean => isCell(cell) && cell.childCount === 1 && isParagraph(cell.child(0))
  const rowCount = table.node.children.reduce(
    (n, child) => n + (roleOf(child) === 'tableBody' ? child.childCount || NaN : 1),
    0,
  )
  const fits =
    grid.isRegular && rowCount === grid.rows.length && grid.rows.every((row) => row.node.children.every(isSimple))
  return fits || options.plain ? grid : undefined
}

/** The line under the header. */
export function ruleLine(grid: Grid, { schema }: WriteOptions): string {
  const alignOf = (column: number): unknown =>
    schema.traits.pipeTables && attrsOf(grid.slotsIn(0)[column]!.block.node).align
  return piped(Array.from({ length: grid.width }, (_, column) => DELIMITERS.get(alignOf(column)) ?? '---'))
}

export function gridLine(grid: Grid, row: number, options: WriteOptions): string {
  const { plain } = options
  const cells = Array.from({ length: grid.width }, (_, column) => {
    const cell = grid.slotsIn(row)[column]
    if (!cell || cell.row < row || cell.column < column) return plain ? '' : cell!.row < row ? MERGED_UP : MERGED_LEFT
    const texts: string[] = []
    cell.block.node.descendants((node) => {
      if (node.isTextblock) texts.push(cellText(node, options))
      return !node.isTextblock
    })
    return texts.join('<br>')
  })
  return piped(cells)
}

function cellText(paragraph: Node, options: WriteOptions): string {
  const text = writeInline(paragraph, options, false)[0]!
  const suffix = options.plain ? '' : writeAttrs(shownAttrs(paragraph, options.schema))
  const protectedText = text === MERGED_UP ? `\\${text}` : text.replaceAll('|', '\\|')
  return suffix ? `${protectedText} ${suffix}` : protectedText
}
