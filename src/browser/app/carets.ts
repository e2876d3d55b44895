/** Other people's carets and selections. */
import type { Node } from 'prosemirror-model'
import { Plugin } from 'prosemirror-state'
import { Decoration, DecorationSet, type EditorView } from 'prosemirror-view'
import { positionsIn } from '../../document/merging/alignment.ts'
import type { CaretView } from '../../server/editor-backend/protocol.d.ts'
import { h } from '../plugins/dom.ts'
import { marked, positionAt } from '../plugins/locations.ts'

export const peerCarets: Plugin<DecorationSet> = new Plugin({
  state: {
    init: () => DecorationSet.empty,
    apply: (transaction, old) => transaction.getMeta(peerCarets) ?? old.map(transaction.mapping, transaction.doc),
  },
  props: { decorations: (state) => peerCarets.getState(state) },
})

/** The carets' points are in `base`. */
export function showCarets({ state, dispatch }: EditorView, carets: readonly CaretView[], base: Node): void {
  const decorations = carets.flatMap(({ name, ...range }) => {
    const ends = [range.from, range.to].flatMap((point) => positionAt(base, point) ?? [])
    const [from, to] = ends.map(positionsIn(base, state.doc))
    if (from === undefined || to === undefined || from > to) return []
    const caret = (): HTMLElement =>
      h('span', { class: 'stet-caret peer', 'data-name': name, role: 'img', 'aria-label': `${name} is here` })
    return [
      ...marked({ from, to, isBlock: false }, { class: 'stet-selected' }),
      Decoration.widget(to, caret, { key: name, side: 1, marks: [] }),
    ]
  })
  const places = (all: readonly Decoration[]): string =>
    `${all.map(({ from, to, spec }) => [from, to, spec.key]).sort()}`
  if (places(decorations) !== places(peerCarets.getState(state)!.find()))
    dispatch(state.tr.setMeta(peerCarets, DecorationSet.create(state.doc, decorations)))
}
