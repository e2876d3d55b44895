/** A selection or a paste must leave the cells of a table or a database standing. */
import { Fragment, type Node, type ResolvedPos, Slice } from 'prosemirror-model'
import { type Command, Plugin, Selection, TextSelection } from 'prosemirror-state'
import type { EditorView } from 'prosemirror-view'
import { depthOf, nodeFor } from './editing.ts'

const CELL = /^(?:table(?:Cell|Header)|database(?:Text|Page))$/
const cellAt = ($position: ResolvedPos): Node | undefined =>
  depthOf($position, CELL) > 0 ? $position.node(depthOf($position, CELL)) : undefined

/** If the selection crosses the edge of a cell, removes only its text. Gives whether it did. */
function clearAcrossCells({ state, dispatch, editable }: EditorView): boolean {
  const { from, to, $from, $to } = state.selection
  if (!editable || $from.start(depthOf($from, CELL)) === $to.start(depthOf($to, CELL))) return false
  const { tr } = state
  state.doc.nodesBetween(from, to, (node, position) => {
    if (node.isTextblock)
      tr.delete(
        tr.mapping.map(Math.max(from, position + 1)),
        tr.mapping.map(Math.min(to, position + node.nodeSize - 1)),
      )
    return !node.isTextblock
  })
  dispatch(tr.setSelection(TextSelection.near(tr.doc.resolve(from))))
  return true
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

export const keepCells = new Plugin({
  props: {
    handleKeyDown(view, { key, ctrlKey, metaKey }) {
      const removes = key === 'Backspace' || key === 'Delete'
      return (
        (removes || key === 'Enter' || (key.length === 1 && !ctrlKey && !metaKey)) && clearAcrossCells(view) && removes
      )
    },
    handleDOMEvents: {
      paste: (view) => clearAcrossCells(view) && false,
      cut(view, event) {
        const { $from, $to } = view.state.selection
        if (cellAt($from) === cellAt($to)) return false
        event.preventDefault()
        return document.execCommand('copy') && clearAcrossCells(view)
      },
    },
    transformPasted: (slice, { state }) => fitInCell(slice, state.selection.$from),
  },
})
