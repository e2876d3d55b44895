/** Whatever replaces a selection leaves the cells and callouts standing that it reaches into. */
import { type EditorState, Plugin, type Transaction } from 'prosemirror-state'
import type { EditorView } from 'prosemirror-view'
import { clearAcrossCallouts } from './callouts.ts'
import { clearAcrossCells } from './cells.ts'

const clearing = (state: EditorState): Transaction | undefined => clearAcrossCells(state) ?? clearAcrossCallouts(state)

/** Gives whether the selection was of that kind. */
function clear({ state, dispatch, editable }: EditorView): boolean {
  const transaction = editable ? clearing(state) : undefined
  if (transaction) dispatch(transaction)
  return !!transaction
}

export const keepStructure = new Plugin({
  props: {
    handleKeyDown(view, { key, ctrlKey, metaKey }) {
      const removes = key === 'Backspace' || key === 'Delete'
      return (removes || key === 'Enter' || (key.length === 1 && !ctrlKey && !metaKey)) && clear(view) && removes
    },
    handleDOMEvents: {
      paste: (view) => clear(view) && false,
      cut(view, event) {
        if (!clearing(view.state)) return false
        event.preventDefault()
        return document.execCommand('copy') && clear(view)
      },
    },
  },
})
