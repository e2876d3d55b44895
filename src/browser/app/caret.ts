/** Yjs cannot move or retype a block, so a peer's change may take away the element that the caret is in. It then follows its words. */
import type { Node, ResolvedPos } from 'prosemirror-model'
import { type EditorState, Plugin, TextSelection } from 'prosemirror-state'
import { isRemote } from '../plugins/locations.ts'

const REACHES = [24, 4]
const textOf = (block: Node): string => block.textBetween(0, block.content.size, undefined, '\ufffc')

function sidesOf({ parent, parentOffset }: ResolvedPos, reach: number): [string, string] {
  const text = parent.inlineContent ? textOf(parent) : ''
  return [text.slice(Math.max(0, parentOffset - reach), parentOffset), text.slice(parentOffset, parentOffset + reach)]
}

/** Where the caret of `old` belongs in `doc`, among the blocks that pass `isCandidate`. */
export function caretIn(
  doc: Node,
  old: EditorState,
  isCandidate: (text: string) => boolean = () => true,
): TextSelection | undefined {
  for (const [before, after] of REACHES.map((reach) => sidesOf(old.selection.$head, reach))) {
    const found: number[] = []
    doc.descendants((node, position) => {
      const at =
        node.isTextblock && before + after !== '' && isCandidate(textOf(node))
          ? textOf(node).indexOf(before + after)
          : -1
      if (at >= 0) found.push(position + 1 + at + before.length)
      return !node.isTextblock
    })
    const [nearest] = found.sort((a, b) => Math.abs(a - old.selection.head) - Math.abs(b - old.selection.head))
    if (nearest !== undefined) return TextSelection.create(doc, nearest)
  }
  return undefined
}

export const followWords = new Plugin({
  appendTransaction(transactions, old, state) {
    if (!transactions.some((one) => isRemote(one) && !one.getMeta('y-sync$').isUndoRedoOperation)) return null
    const [was, is] = [sidesOf(old.selection.$head, 4), sidesOf(state.selection.$head, 4)]
    if (was.join('') === '' || was.some((side, i) => side !== '' && side === is[i])) return null
    const others = new Set<string>()
    old.doc.descendants((node) =>
      node.isTextblock ? node !== old.selection.$head.parent && !others.add(textOf(node)) : true,
    )
    const selection = caretIn(state.doc, old, (text) => !others.has(text))
    return selection ? state.tr.setSelection(selection) : null
  },
})
