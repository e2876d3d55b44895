/** Where pasted blocks go, when the caret is in a list or a table. */
import { type Node, Slice } from 'prosemirror-model'
import { Selection, type Transaction } from 'prosemirror-state'
import { fillCells, fitInCell } from './cells.ts'
import { depthOf } from './editing.ts'
import { sortOf, specOf } from './look.ts'

/** The one block of a slice that was not cut open. */
const soleBlock = ({ content, openStart }: Slice): Node | undefined =>
  openStart === 0 && content.childCount === 1 ? content.firstChild! : undefined

/** A list that is pasted in a list adds its items beside the caret's, or in place of an empty one. */
function addItems(transaction: Transaction, slice: Slice): boolean {
  const [{ $from, empty }, list] = [transaction.selection, soleBlock(slice)]
  const depth = depthOf($from, /^(?:list|task)Item$/)
  if (!empty || !list || !/List$/.test(sortOf(specOf(list))) || depth === 0 || depth !== $from.depth - 1) return false
  const [index, isFirst] = [$from.index(depth - 1), $from.pos === $from.start(depth) + 1]
  if (!$from.node(depth - 1).canReplace(index, index, list.content)) return false
  const from = isFirst ? $from.before(depth) : $from.after(depth)
  const isEmpty = $from.node(depth).childCount === 1 && $from.parent.childCount === 0
  transaction.replaceWith(from, isEmpty ? $from.after(depth) : from, list.content)
  transaction.setSelection(Selection.near(transaction.doc.resolve(from + list.content.size), -1))
  return true
}

/** All of a BlockNote document is one group of blocks, which would be put in as the children of the caret's block. */
function ungrouped(slice: Slice): Slice {
  const block = soleBlock(slice)
  return block && specOf(block).type === 'blockGroup' ? new Slice(block.content, 0, 0) : slice
}

/** Gives false if the editor's own way of pasting is right. */
export function fitPasted(transaction: Transaction, slice: Slice): boolean {
  if (fillCells(transaction, slice) || addItems(transaction, slice)) return true
  const fitted = fitInCell(ungrouped(slice), transaction.selection.$from)
  if (fitted !== slice) transaction.replaceSelection(fitted)
  return fitted !== slice
}
