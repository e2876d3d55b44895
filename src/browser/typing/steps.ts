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
  for (const { fromA, toA, fromB, toB } of childGaps(a, b).toReversed())
    replaceBlocks(transform, start + inA[fromA]!, a.cut(inA[fromA]!, inA[toA]), b.cut(inB[fromB]!, inB[toB]))
}

const canBecome = (a: Node, b: Node): boolean =>
  a.type === b.type || (a.isTextblock && b.isTextblock && b.type.validContent(a.content))

/** Comparing a block with more than these would hold up typing. */
const MAX_NEIGHBOURS = 20

/** How many of the block's characters `text` lacks. */
const lossIn = (block: Node, text: string): number =>
  textDifferences(block.textContent, text).reduce((sum, { fromA, toA }) => sum + toA - fromA, 0)

/** Which child continues a block of text that was edited and has got new neighbours. None does if it was split. */
function indexOfEdited(block: Node, added: Node): number {
  if (!block.isTextblock || added.childCount > MAX_NEIGHBOURS) return -1
  const loss = Math.min(lossIn(block, added.textBetween(0, added.content.size, ' ')), block.content.size / 2)
  return added.children.findIndex((node) => canBecome(block, node) && lossIn(block, node.textContent) <= loss)
}

/** Replaces the children of `gone`, which begin at `start`, with those of `added`. */
function replaceBlocks(transform: Transform, start: number, gone: Node, added: Node): void {
  if (gone.childCount === added.childCount && gone.children.every((node, n) => canBecome(node, added.child(n)))) {
    let position = start + gone.content.size
    for (let n = gone.childCount - 1; n >= 0; n--) {
      position -= gone.child(n).nodeSize
      changeBlock(transform, position, gone.child(n), added.child(n))
    }
    return
  }
  const index = gone.childCount === 1 ? indexOfEdited(gone.child(0), added) : -1
  if (index < 0) replaceMiddle(transform, start, gone, added)
  else {
    transform.insert(start + gone.content.size, added.children.slice(index + 1))
    changeBlock(transform, start, gone.child(0), added.child(index))
    transform.insert(start, added.children.slice(0, index))
  }
}

/** Replacing the whole block would end the undo of what was typed in it, as when Stet gives a new block its id. */
function changeBlock(transform: Transform, position: number, a: Node, b: Node): void {
  if (a.type !== b.type) transform.setNodeMarkup(position, b.type, b.attrs)
  else
    for (const [name, value] of Object.entries(b.attrs))
      if (JSON.stringify(value) !== JSON.stringify(a.attrs[name])) transform.setNodeAttribute(position, name, value)
  replaceContent(transform, position + 1, a, b)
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
