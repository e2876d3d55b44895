/** A selection or a paste must leave the cells of a table or a database standing. */
import { Fragment, type Node, type ResolvedPos, Slice } from 'prosemirror-model'
import { Plugin, TextSelection } from 'prosemirror-state'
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
    transformPasted(slice, { state: { selection, schema } }) {
      const [cell, lineBreak] = [cellAt(selection.$from), nodeFor(schema, 'hardBreak')]
      if (!cell || (!cell.isTextblock && cell.canReplace(cell.childCount, cell.childCount, slice.content))) return slice
      const lines: Node[] = []
      slice.content.descendants((node) => {
        if (node.isTextblock && lines.length > 0) lines.push(lineBreak?.create() ?? schema.text(' '))
        if (node.isInline) lines.push(node)
        return !node.isInline
      })
      return new Slice(Fragment.from(lines), 0, 0)
    },
  },
})
