/** A person's selection, as the arguments by which commands name a place. */
import { type Block, blockAt, childOf, closest, rangeOf } from '../../document/blocks.ts'
import { findText } from '../../document/find.ts'
import { gridOf } from '../../document/grid.ts'
import { isContainer } from '../../document/node.ts'
import { isCell, isTable } from '../../document/schema/roles.ts'
import { inlineText } from '../../document/text.ts'
import { blockAround } from '../../engine/read/selection.ts'
import type { Memory } from '../../engine/session/memory.ts'
import type { ActionContext } from './action-context.ts'
import { blockFor, positionFor } from './locations.ts'
import { pointAt } from './points.ts'
import type { PointRange } from './protocol.d.ts'

/** The arguments by which a command names a block, and the words in it between two offsets. */
function quoteOf(
  block: Block,
  memory: Memory,
  from: number,
  to: number,
): { target: string; find?: string; occurrence?: number } {
  const { node } = block
  const cut = (start: number, end: number): string =>
    inlineText(node.cut(Math.min(start, node.content.size), Math.min(end, node.content.size)))
  const [target, find] = [memory.idOf(block), node.isTextblock ? cut(from, to) : '']
  if (!find) return { target }
  const earlier = findText(rangeOf(block), { find }).filter(
    (match) => !match.cutsAtom && match.from < cut(0, from).length,
  )
  return { target, find, occurrence: earlier.length + 1 }
}

/** The selected words in the first block that has some and, if that is another, in the last. */
export const quotesFor = (context: ActionContext, at: PointRange): Promise<ReturnType<typeof quoteOf>[]> =>
  context.read(({ doc, memory }) => {
    const [from, to] = [at.from, at.to].map((point) => positionFor(doc, context.shown(at, doc), point)) as [
      number,
      number,
    ]
    const parts: [Block, number, number][] = []
    doc.nodesBetween(from, to, (node, position) => {
      const [start, end] = [Math.max(0, from - position - 1), Math.min(node.content.size, to - position - 1)]
      if (node.isTextblock && start < end)
        parts.push([blockAt(doc, pointAt(doc.resolve(position + 1)).path)!, start, end])
      return isContainer(node)
    })
    if (parts.length === 0) parts.push([blockAround(doc, from, 1), 0, 0])
    return [...new Set([parts[0]!, parts.at(-1)!])].map(([block, start, end]) => quoteOf(block, memory, start, end))
  })

/** The arguments by which a command names the block at the caret, and its column. */
export const placeFor = (
  context: ActionContext,
  at: PointRange,
): Promise<{ target?: string; position?: string; columnIndex?: number }> =>
  context.read(({ doc, memory }) => {
    const { block: holder, isExact } = blockFor(doc, context.shown(at, doc), at.from)
    // Between blocks, the point is in their parent. A database's controls point at its start.
    const isBetween = isExact && isContainer(holder.node) && (at.from.offset > 0 || !holder.parent)
    if (isBetween && at.from.offset === 0) return { position: 'start' }
    const index = isBetween ? holder.node.childBefore(Math.min(at.from.offset, holder.node.content.size)).index : 0
    const block = isBetween && holder.node.childCount > 0 ? childOf(holder, index) : holder
    if (!block.parent) return {}
    const cell = closest(block, isCell)
    const table = closest(cell, isTable)
    const slot =
      table &&
      gridOf(table)
        .slots.flat()
        .find((one) => one?.block.node === cell!.node)
    return { target: memory.idOf(block), ...(slot && { columnIndex: slot.column + 1 }) }
  })
