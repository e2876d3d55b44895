/** Cutting a range of blocks into pages of JSON. */

import type { Node } from 'prosemirror-model'
import { childOf, leadOf } from '../document/blocks.ts'
import { boundaryAt } from '../document/characters.ts'
import { type JsonNode, toJson } from '../document/json.ts'
import { type Bookmark, byteLength, type Page, type PageRequest, pageOf, startIndex, UPCOMING } from './pages.ts'

export interface JsonBlock {
  readonly id: string
  readonly node: JsonNode
  /** The node holds only part of the block's content; the rest is on other pages. */
  readonly partial?: true
}

/** `{"id":"abcdefg","node":,"partial":true},` */
const ENTRY_BYTES = 40

/** The furthest position after `from` up to which the node's content fits, and at least one step. */
function furthestCut(node: Node, from: number, bytes: number): number {
  const fits = (to: number): boolean => byteLength(JSON.stringify(toJson(node.cut(from, to)))) <= bytes
  let [low, high] = [from + 1, Math.min(node.content.size, from + Math.max(bytes, 1))]
  while (low < high) {
    const middle = Math.ceil((low + high) / 2)
    if (fits(middle)) low = middle
    else high = middle - 1
  }
  // A cut between two blocks or two words reads better than the longest one.
  const $cut = node.resolve(low)
  const depth = [...Array($cut.depth).keys()].find((above) => $cut.before(above + 1) > from)
  if (depth !== undefined) return $cut.before(depth + 1)
  const text = $cut.textOffset > 0 ? $cut.parent.child($cut.index()).text! : ''
  const back = $cut.textOffset - (text.lastIndexOf(' ', $cut.textOffset - 1) + 1)
  return back < Math.min(UPCOMING, low - from)
    ? low - back
    : low + boundaryAt(text, $cut.textOffset, 1) - $cut.textOffset
}

export function jsonPage(request: PageRequest): Page<JsonBlock[]> {
  const { range, start, idOf, onShown } = request
  const content: JsonBlock[] = []
  const first = startIndex(request)
  const page = (to: number, next?: Bookmark): Page<JsonBlock[]> => pageOf(request, content, to, next)
  let left = request.bytes
  for (let index = first; index < range.to; index++) {
    const block = childOf(range.parent, index)
    const { size } = block.node.content
    const from = index === first && start?.block.node === block.node ? Math.min(start.offset, size) : 0
    const node = size - from <= left ? toJson(from > 0 ? block.node.cut(from) : block.node) : undefined
    const bytes = node ? byteLength(JSON.stringify(node)) + ENTRY_BYTES : Infinity
    if (bytes > left && content.length > 0) return page(index, { block, offset: 0 })
    const to = bytes > left && from < size ? furthestCut(block.node, from, left - ENTRY_BYTES) : size
    if (to < size) {
      content.push({ id: idOf(leadOf(block)), node: toJson(block.node.cut(from, to)), partial: true })
      return page(index + 1, { block, offset: to })
    }
    content.push({
      id: idOf(leadOf(block)),
      node: node ?? toJson(block.node.cut(from)),
      ...(from > 0 && { partial: true }),
    })
    onShown(block, true)
    left -= bytes
  }
  return page(range.to)
}
