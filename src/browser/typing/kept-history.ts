/** A new schema needs a new editor state, which would start with nothing to undo. */
import type { Schema } from 'prosemirror-model'
import type { EditorState, Plugin } from 'prosemirror-state'
import { Step } from 'prosemirror-transform'

/** prosemirror-history has no way to export its state, so this is the part of that state which holds nodes. */
type History = Record<'done' | 'undone', { items: { forEach(visit: (item: { step?: Step }) => void): void } }>

function moveTo(schema: Schema, history: History): History {
  for (const { items } of [history.done, history.undone])
    items.forEach((item) => {
      item.step &&= Step.fromJSON(schema, item.step.toJSON())
    })
  return history
}

/** `state` with the undo history of `old`, which has the same document under a narrower schema and is of no use afterwards. */
export const withHistoryOf = (old: EditorState, state: EditorState, history: Plugin): EditorState =>
  state.apply(state.tr.setMeta(history, { historyState: moveTo(state.schema, history.getState(old)) }))
