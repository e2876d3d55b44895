/** Making a block's anchor, and finding the block again in a document that may have changed. */

import type { Node } from 'prosemirror-model'
import { type Block, blockAt, childOf, closest, pathOf, rootOf, siblingOf, walk, wholeOf } from '../blocks.ts'
import { headOf, tailOf } from '../characters.ts'
import { BlockIds, contentId } from '../ids.ts'
import { isContainer, typeOf } from '../node.ts'
import { agreement, CONTEXT, soleBest } from '../quote.ts'
import { isCell, isRow } from '../schema/roles.ts'
import { inlineText, readerText } from '../text.ts'
import type { Anchor } from './patch.ts'

type Direction = -1 | 1

/** The innermost block at the start (-1) or the end (1) of a block. */
export function edgeOf(node: Node, end: Direction): Node {
  const inner = isContainer(node) && (end < 0 ? node.firstChild : node.lastChild)
  return inner ? edgeOf(inner, end) : node
}

export function neighbourId(block: Block, direction: Direction): string {
  const sibling = siblingOf(block, direction)
  if (sibling) return contentId(edgeOf(sibling.node, -direction as Direction))
  return block.parent ? neighbourId(block.parent, direction) : ''
}

function appearance(block: Block): Omit<Anchor, 'id' | 'path' | 'twin' | 'column'> {
  return {
    type: typeOf(block.node),
    opening: headOf(inlineText(edgeOf(block.node, -1)), CONTEXT),
    closing: tailOf(inlineText(edgeOf(block.node, 1)), CONTEXT),
    previous: neighbourId(block, -1),
    next: neighbourId(block, 1),
  }
}

export function anchorOf(block: Block, ids: BlockIds): Anchor {
  if (!block.parent) return { id: 'doc', path: [], type: '', opening: '', closing: '', previous: '', next: '' }
  const twin = ids.isTwin(block.node) && { twin: contentId(block.node) }
  const [columns = [], index = 0] = columnsAround(block) ?? []
  const heading = columns[index]
  const isTelling = heading && columns.indexOf(heading) === columns.lastIndexOf(heading)
  const column = isTelling && { column: [heading, columns.length] as const }
  return { id: ids.idOf(block), path: pathOf(block), ...appearance(block), ...twin, ...column }
}

export const columnsOf = (table: Node): string[] | undefined =>
  table.firstChild && isRow(table.firstChild)
    ? table.firstChild.children.map((cell) => headOf(inlineText(edgeOf(cell, -1)), CONTEXT))
    : undefined

/** Of the table that a block is in a cell of: the headings, and the cell's index. */
function columnsAround(block: Block): [string[], number] | undefined {
  const cell = closest(block, isCell)
  const columns = cell?.parent?.parent && columnsOf(cell.parent.parent.node)
  return columns && [columns, cell.index]
}

/** Cells often have the same text. A column whose heading was only reworded is still the same. */
function isInItsColumn({ column }: Anchor, block: Block): boolean {
  const [columns, index] = (column && columnsAround(block)) ?? []
  if (!columns || columns[index!] === column![0]) return true
  return columns.length === column![1] && !columns.includes(column![0])
}

/** The start of a word of some length, or one character of a script that has no spaces. */
const STEM = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|(?<!\p{L})\p{L}{3}(?=\p{L})/gu

/** Whether a block still has some of the anchored one's words, as opposed to only standing in its place. */
export function hasItsWords({ opening, closing }: Anchor, node: Node): boolean {
  const stemsIn = (text: string): string[] => text.toLowerCase().match(STEM) ?? []
  const [old, now] = [stemsIn(`${opening} ${closing}`), new Set(stemsIn(readerText(node)))]
  return old.length === 0 || old.some((stem) => now.has(stem))
}

/** What a neighbour that matches counts for. It outweighs all the text. */
const NEIGHBOUR = 100

/** How much `block` looks like the anchored one, or 0. The fewer of its neighbours match, the more of its text must. */
function resemblance(anchor: Anchor, block: Block): number {
  const found = appearance(block)
  const wasNeighbour = [anchor.previous, anchor.next].includes(contentId(edgeOf(block.node, -1)))
  const neighbours = Number(found.previous === anchor.previous) + Number(found.next === anchor.next)
  const shared =
    agreement(anchor.opening, 0, found.opening, 0, 1) +
    agreement(anchor.closing, anchor.closing.length - 1, found.closing, found.closing.length - 1, -1)
  const half = Math.max(1, Math.ceil(anchor.opening.length / 2))
  const needed = anchor.twin || wasNeighbour ? [Infinity, Infinity, 0] : [2 * CONTEXT, half, 0]
  return shared >= needed[neighbours]! ? neighbours * NEIGHBOUR + shared + 1 : 0
}

export interface Located {
  readonly block: Block
  /** The block is exactly as it was when the anchor was made. */
  readonly unchanged: boolean
}

/** The block of the anchored type that now comes after the anchored one's previous neighbour. */
function afterPrevious(ids: BlockIds, anchor: Anchor): Block | undefined {
  let block = ids.find(anchor.previous)
  while (block && !siblingOf(block, 1)) block = block.parent
  block &&= siblingOf(block, 1)
  while (block && typeOf(block.node) !== anchor.type)
    block = isContainer(block.node) && block.node.childCount > 0 ? childOf(block, 0) : undefined
  return block
}

/** The anchored block, if it has been edited in its place while `exact`, somewhere else, has come to have its old text. */
function editedInPlace(ids: BlockIds, anchor: Anchor, exact: Block, inPlace: Block | undefined): Block | undefined {
  if (neighbourId(exact, -1) === anchor.previous || neighbourId(exact, 1) === anchor.next) return undefined
  const isSimilar = (block: Block | undefined): boolean =>
    !!block &&
    typeOf(block.node) === anchor.type &&
    resemblance(anchor, block) > 2 * NEIGHBOUR + Math.ceil(anchor.opening.length / 2)
  return [inPlace, afterPrevious(ids, anchor)].find(isSimilar)
}

export function locate(doc: Node, anchor: Anchor): Located | undefined {
  if (anchor.path.length === 0) return { block: rootOf(doc), unchanged: true }
  const ids = BlockIds.of(doc)
  const inPlace = blockAt(doc, anchor.path)
  const exact = inPlace && ids.idOf(inPlace) === anchor.id ? inPlace : ids.find(anchor.id)
  if (exact && isInItsColumn(anchor, exact)) {
    const edited = exact === inPlace ? undefined : editedInPlace(ids, anchor, exact, inPlace)
    return { block: edited ?? exact, unchanged: !edited }
  }
  const scored: [Block, number][] = []
  walk(wholeOf(doc), (block) => {
    if (typeOf(block.node) === anchor.type && isInItsColumn(anchor, block))
      scored.push([block, resemblance(anchor, block)])
  })
  const block = soleBest(scored)
  return block && { block, unchanged: contentId(block.node) === (anchor.twin ?? anchor.id) }
}
