/** Making anchors, and finding them again in a document that may have changed. */
import type { Node } from 'prosemirror-model'
import { type Block, blockAt, contentOf, pathOf, rootOf, siblingOf, walk } from '../blocks.ts'
import { BlockIds, contentId } from '../ids.ts'
import { isContainer, typeOf } from '../node.ts'
import { isRow } from '../schema/roles.ts'
import { inlineText } from '../text.ts'
import { wordsOf } from '../words.ts'
import type { Anchor, Quote } from './patch.ts'

/** Characters kept on each side of a quote, and from each end of a block. */
export const CONTEXT = 32

type Direction = -1 | 1

/** The innermost block at the start (-1) or the end (1) of a block. */
function edgeOf(node: Node, end: Direction): Node {
  const inner = isContainer(node) && (end < 0 ? node.firstChild : node.lastChild)
  return inner ? edgeOf(inner, end) : node
}

function neighbourId(block: Block, direction: Direction): string {
  const sibling = siblingOf(block, direction)
  if (sibling) return contentId(edgeOf(sibling.node, -direction as Direction))
  return block.parent ? neighbourId(block.parent, direction) : ''
}

function appearance(block: Block): Omit<Anchor, 'id' | 'path' | 'twin'> {
  return {
    type: typeOf(block.node),
    opening: inlineText(edgeOf(block.node, -1)).slice(0, CONTEXT),
    closing: inlineText(edgeOf(block.node, 1)).slice(-CONTEXT),
    previous: neighbourId(block, -1),
    next: neighbourId(block, 1),
  }
}

export function anchorOf(block: Block, ids: BlockIds): Anchor {
  if (!block.parent) return { id: 'doc', path: [], type: '', opening: '', closing: '', previous: '', next: '' }
  const twin = ids.isTwin(block.node) && { twin: contentId(block.node) }
  return { id: ids.idOf(block), path: pathOf(block), ...appearance(block), ...twin }
}

export const columnsOf = (table: Node): string[] | undefined =>
  table.firstChild && isRow(table.firstChild)
    ? table.firstChild.children.map((cell) => inlineText(edgeOf(cell, -1)).slice(0, CONTEXT))
    : undefined

/** How many characters agree, going from these offsets in `direction`. */
export function agreement(a: string, atA: number, b: string, atB: number, direction: Direction): number {
  let count = 0
  for (; a[atA] !== undefined && a[atA] === b[atB]; count++) [atA, atB] = [atA + direction, atB + direction]
  return count
}

/** The item that scores highest, unless none scores or two tie. */
export function soleBest<T>(scored: readonly (readonly [T, number])[]): T | undefined {
  const [best, second] = scored.filter(([, score]) => score > 0).sort((x, y) => y[1] - x[1])
  return best && best[1] !== second?.[1] ? best[0] : undefined
}

/** How surely `block` is the anchored one after someone changed it, or 0. Text alone must agree at length. */
function resemblance(anchor: Anchor, block: Block): number {
  const found = appearance(block)
  const wasNeighbour = [anchor.previous, anchor.next].includes(contentId(edgeOf(block.node, -1)))
  const neighbours = Number(found.previous === anchor.previous) + Number(found.next === anchor.next)
  const shared =
    agreement(anchor.opening, 0, found.opening, 0, 1) +
    agreement(anchor.closing, anchor.closing.length - 1, found.closing, found.closing.length - 1, -1)
  const half = Math.max(1, Math.ceil(anchor.opening.length / 2))
  const needed = anchor.twin || wasNeighbour ? [Infinity, Infinity, 0] : [2 * CONTEXT, half, 0]
  return shared >= needed[neighbours]! ? neighbours * 100 + shared + 1 : 0
}

export interface Located {
  readonly block: Block
  /** The block is exactly as it was when the anchor was made. */
  readonly unchanged: boolean
}

export function locate(doc: Node, anchor: Anchor): Located | undefined {
  if (anchor.path.length === 0) return { block: rootOf(doc), unchanged: true }
  const ids = BlockIds.of(doc)
  const inPlace = blockAt(doc, anchor.path)
  const exact = inPlace && ids.idOf(inPlace) === anchor.id ? inPlace : ids.find(anchor.id)
  if (exact) return { block: exact, unchanged: true }
  const scored: [Block, number][] = []
  walk(contentOf(rootOf(doc)), (block) => {
    if (typeOf(block.node) === anchor.type) scored.push([block, resemblance(anchor, block)])
  })
  const block = soleBest(scored)
  return block && { block, unchanged: contentId(block.node) === (anchor.twin ?? anchor.id) }
}

const isOneWord = (first = ' ', second = ' '): boolean => wordsOf(first + second).length === 1

/** Where `quoted` stands in the changed text of its block, judged by its context. */
export function locateQuote(
  text: string,
  quoted: string,
  { prefix, suffix }: Pick<Quote, 'prefix' | 'suffix'>,
): number | undefined {
  // A context shorter than CONTEXT reached the end of the block, which is as good as one more character.
  const [before, after] = [
    prefix.length < CONTEXT ? `\0${prefix}` : prefix,
    suffix.length < CONTEXT ? `${suffix}\0` : suffix,
  ]
  const padded = `\0${text}\0`
  const scored: [number, number][] = []
  for (let at = padded.indexOf(quoted, 1); at > 0 && at < padded.length; at = padded.indexOf(quoted, at + 1)) {
    const left = agreement(before, before.length - 1, padded, at - 1, -1)
    const right = agreement(after, 0, padded, at + quoted.length, 1)
    const anchored = left >= Math.min(4, before.length) || right >= Math.min(4, after.length)
    const grewLeft = left === 0 && isOneWord(padded[at - 1]!, quoted[0])
    const grewRight = right === 0 && isOneWord(quoted.at(-1), padded[at + quoted.length])
    if (grewLeft || grewRight) continue
    if (anchored || (quoted !== '' && left > 0 && right > 0)) scored.push([at - 1, left + right])
  }
  return soleBest(scored)
}
