/** Changes an editor's document into another by small steps, so that decorations and the undo history stay on their text. */
import type { Node } from 'prosemirror-model'
import { type EditorState, type Selection, TextSelection, type Transaction } from 'prosemirror-state'
import { ReplaceStep, type Transform } from 'prosemirror-transform'
import { positionsIn } from '../../document/merging/alignment.ts'
import { childGaps } from '../../document/merging/tokens.ts'
import { textDifferences } from '../../document/words.ts'
import { REMOTE, textOf } from '../plugins/locations.ts'

/** Replaces the content of `a`, which begins at `start`, from its first difference with that of `b` to its last. */
function replaceMiddle(transform: Transform, start: number, a: Node, b: Node): void {
  const from = a.content.findDiffStart(b.content)
  if (from === null) return
  const ends = a.content.findDiffEnd(b.content)!
  const overlap = Math.max(0, from - Math.min(ends.a, ends.b))
  const narrow = new ReplaceStep(start + from, start + ends.a + overlap, b.slice(from, ends.b + overlap))
  if (transform.maybeStep(narrow).failed) transform.step(new ReplaceStep(start, start + a.content.size, b.slice(0)))
}

function replaceContent(transform: Transform, start: number, a: Node, b: Node): void {
  if (a.inlineContent) {
    const [was, is] = [textOf(a), textOf(b)]
    const isFlat = was.length === a.content.size && is.length === b.content.size
    for (const { fromA, toA, fromB, toB } of isFlat ? textDifferences(was, is).toReversed() : [])
      transform.step(new ReplaceStep(start + fromA, start + toA, b.slice(fromB, toB)))
    replaceMiddle(transform, start, transform.doc.nodeAt(start - 1)!, b)
    return
  }
  const [inA, inB] = [a, b].map(({ children }) => {
    let offset = 0
    return [0, ...children.map(({ nodeSize }) => (offset += nodeSize))]
  }) as [number[], number[]]
  for (const { fromA, toA, fromB, toB } of childGaps(a, b).toReversed()) {
    const [gone, added] = [a.cut(inA[fromA]!, inA[toA]), b.cut(inB[fromB]!, inB[toB])]
    if (gone.childCount !== added.childCount || gone.children.some((node, n) => !node.sameMarkup(added.child(n))))
      replaceMiddle(transform, start + inA[fromA]!, gone, added)
    else
      for (let n = gone.childCount - 1; n >= 0; n--)
        replaceContent(transform, start + inA[fromA + n]! + 1, gone.child(n), added.child(n))
  }
}

/** The selection of `state`, on the same text in another version of its document. */
export function selectionIn(doc: Node, { doc: old, selection }: EditorState): Selection {
  const move = positionsIn(old, doc)
  const [anchor, head] = [selection.anchor, selection.head].map((end) =>
    doc.resolve(Math.min(move(end), doc.content.size)),
  )
  return TextSelection.between(anchor!, head!)
}

export function changeInto(state: EditorState, doc: Node): Transaction {
  let transaction = state.tr
  try {
    replaceContent(transaction, 0, state.doc, doc)
  } catch {
    // The document would not be valid on the way.
    transaction = state.tr.replaceWith(0, state.doc.content.size, doc.content)
  }
  if (state.selection instanceof TextSelection) transaction.setSelection(selectionIn(transaction.doc, state))
  return transaction.setStoredMarks(state.storedMarks).setMeta('addToHistory', false).setMeta(REMOTE, true)
}
