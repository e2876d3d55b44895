/** Between Yjs relative positions, which awareness uses, and positions in the projection. */
import type { Node } from 'prosemirror-model'
import * as Y from 'yjs'
import { type Block, findByKey, positionIn } from '../../document/blocks.ts'
import { isContainer, isRun, keyOf } from '../../document/node.ts'
import { layoutOf } from './children.ts'
import { type Child, childrenOf, type Parent } from './encoding.ts'
import type { Mirror } from './mirror.ts'

export interface AbsolutePosition {
  readonly type: Parent | Y.XmlText
  readonly index: number
}

/** Where a position from another peer's awareness is now, if it is a position at all and is in this fragment. */
export function pointOf(mirror: Mirror, json: unknown): AbsolutePosition | undefined {
  try {
    const point = Y.createAbsolutePositionFromRelativePosition(
      Y.createRelativePositionFromJSON(json),
      mirror.fragment.doc!,
    )
    const isInside =
      point &&
      (point.type === mirror.fragment ||
        (!point.type._item?.deleted && Y.isParentOf(mirror.fragment, point.type._item)))
    return isInside ? (point as unknown as AbsolutePosition) : undefined
  } catch {
    return undefined
  }
}

function sizeOf(mirror: Mirror, children: readonly Child[]): number {
  const size = (child: Child): number =>
    child instanceof Y.XmlText
      ? child.length
      : (mirror.nodeOf(child)?.nodeSize ?? 2 + sizeOf(mirror, childrenOf(child)))
  return children.reduce((sum, child) => sum + size(child), 0)
}

/** An offset among a block's stored children, as an offset in its content, where runs take room too. */
function withRuns(block: Node, stored: number): number {
  let [left, offset] = [stored, 0]
  for (const child of isContainer(block) ? block.children : []) {
    if (isRun(child) && left <= child.content.size) return offset + 1 + left
    if (left <= 0) break
    left -= isRun(child) ? child.content.size : child.nodeSize
    offset += child.nodeSize
  }
  return offset + left
}

export function positionOf(mirror: Mirror, doc: Node, point: AbsolutePosition): number {
  let { type } = point
  let offset = type instanceof Y.XmlText ? point.index : sizeOf(mirror, childrenOf(type).slice(0, point.index))
  while (type instanceof Y.XmlText || !mirror.nodeOf(type)) {
    const parent = type.parent as Parent
    const siblings = childrenOf(parent)
    offset += sizeOf(mirror, siblings.slice(0, siblings.indexOf(type as Child))) + (type instanceof Y.XmlText ? 0 : 1)
    type = parent
  }
  const block = findByKey(doc, keyOf(mirror.nodeOf(type)!))!
  return positionIn(block, 0) + withRuns(block.node, offset)
}

/** The relative position, as awareness wants it, so many units into a block's stored children. */
export function relativePositionIn(mirror: Mirror, block: Block, units: number): unknown {
  const element = mirror.elementOf(block.node) ?? mirror.elementOf(block.parent!.node)!
  const layout = layoutOf(element)
  const text = layout.find(({ child, from, to }) => child instanceof Y.XmlText && from <= units && units <= to)
  const position = text
    ? Y.createRelativePositionFromTypeIndex(text.child, units - text.from)
    : Y.createRelativePositionFromTypeIndex(element, layout.filter(({ to }) => to <= units).length)
  return Y.relativePositionToJSON(position)
}
