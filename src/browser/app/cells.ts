/** A selection or a paste must leave the cells of a table or a database standing. */
import { Fragment, type Node, type ResolvedPos, Slice } from 'prosemirror-model'
import { type Command, type EditorState, Selection, TextSelection, type Transaction } from 'prosemirror-state'
import { depthOf, nodeFor } from './editing.ts'
import { sortOf, specOf } from './look.ts'

const CELL = /^(?:table(?:Cell|Header)|database(?:Text|Page))$/
const isRow = (node: Node): boolean => sortOf(specOf(node)) === 'tableRow'
const cellAt = ($position: ResolvedPos): Node | undefined =>
  depthOf($position, CELL) > 0 ? $position.node(depthOf($position, CELL)) : undefined

/** If the selection crosses the edge of a cell, removes only its text. */
export function clearAcrossCells({ selection, doc, tr }: EditorState): Transaction | undefined {
  const { from, to, $from, $to } = selection
  if ($from.start(depthOf($from, CELL)) === $to.start(depthOf($to, CELL))) return undefined
  doc.nodesBetween(from, to, (node, position) => {
    if (node.isTextblock)
      tr.delete(
        tr.mapping.map(Math.max(from, position + 1)),
        tr.mapping.map(Math.min(to, position + node.nodeSize - 1)),
      )
    return !node.isTextblock
  })
  return tr.setSelection(TextSelection.near(tr.doc.resolve(from)))
}

/** Blocks become lines, where a cell cannot hold them. */
export function fitInCell(slice: Slice, $position: ResolvedPos): Slice {
  const { schema } = $position.doc.type
  const [cell, lineBreak] = [cellAt($position), nodeFor(schema, 'hardBreak')]
  if (!cell || (!cell.isTextblock && cell.canReplace(cell.childCount, cell.childCount, slice.content))) return slice
  const lines: Node[] = []
  slice.content.descendants((node) => {
    if (node.isTextblock && lines.length > 0) lines.push(lineBreak?.create() ?? schema.text(' '))
    if (node.isInline) lines.push(node)
    return !node.isInline
  })
  return new Slice(Fragment.from(lines), 0, 0)
}

/** The cells of a slice that has nothing but a table's rows. */
function rowsIn({ content }: Slice): (readonly Node[])[] {
  while (content.childCount === 1 && !isRow(content.firstChild!)) content = content.firstChild!.content
  return content.content.every(isRow) ? content.content.map(({ children }) => children) : []
}

/**
 * Pastes cells into the caret's cell and its neighbours, if the table has room. A whole table keeps its shape and replaces
 * what they hold. Text that was selected across cells goes on from cell to cell, as it was cut.
 */
export function fillCells(transaction: Transaction, slice: Slice): boolean {
  const [{ $from }, rows] = [transaction.selection, rowsIn(slice)]
  const depth = depthOf($from, /^table(?:Cell|Header)$/)
  if (depth < 2 || rows.flat().length < 2) return false
  const [top, left, isWhole] = [$from.index(depth - 2), $from.index(depth - 1), slice.openStart === 0]
  const places = rows.flatMap((cells, y) =>
    cells.map((cell, x) => {
      const [row, column] = [top + y, x + (isWhole || y === 0 ? left : 0)]
      if (
        !$from
          .node(depth - 2)
          .maybeChild(row)
          ?.maybeChild(column)
      )
        return undefined
      const $row = transaction.doc.resolve($from.posAtIndex(row, depth - 2) + 1)
      return { cell, $start: transaction.doc.resolve($row.posAtIndex(column) + 1) }
    }),
  )
  if (!places.every((place) => place !== undefined)) return false
  for (const [index, { cell, $start }] of [...places.entries()].reverse()) {
    const content = fitInCell(Slice.maxOpen(cell.content), $start)
    const from = index === 0 && !isWhole ? $from.pos : Selection.near($start).from
    transaction.replace(from, isWhole ? Selection.near(transaction.doc.resolve($start.end()), -1).to : from, content)
  }
  return true
}

/** Past a table's last cell, a row is added. */
export const nextCell =
  (direction: 1 | -1): Command =>
  (state, dispatch) => {
    const { $from } = state.selection
    const [cell, table] = [depthOf($from, /^table(?:Cell|Header)$/), depthOf($from, /^table$/)]
    if (cell === 0) return false
    const { tr } = state
    const from = direction > 0 ? $from.after(cell) : $from.before(cell)
    const next = (): Selection | null => Selection.findFrom(tr.doc.resolve(from), direction, true)
    if (direction > 0 && (next()?.from ?? Infinity) > $from.end(table)) {
      const [row, type] = [$from.node(cell - 1), nodeFor(state.schema, 'tableCell') ?? $from.node(cell).type]
      const above = $from.node(cell - 2).firstChild!.children
      const cells = above.flatMap(({ attrs: { colspan, align } }) =>
        Array.from({ length: colspan ?? 1 }, () => type.createAndFill({ align })!),
      )
      tr.insert($from.after(cell - 1), row.type.create(null, cells))
    }
    const found = next()
    if (found && found.from >= $from.start(table)) dispatch?.(tr.setSelection(found).scrollIntoView())
    return true
  }
