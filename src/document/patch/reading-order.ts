/**
 * To wrap, indent or lift a block, a patch takes it from one parent and gives it to another. Its text stays where it was
 * for a reader. If someone has since written between those two places, the patch would carry the text past their words.
 */
import type { Node } from 'prosemirror-model'
import { type Block, walk, wholeOf } from '../blocks.ts'
import { keyOf } from '../node.ts'
import { type Located, neighbourId } from './anchor.ts'
import type { Anchor } from './patch.ts'

export interface Leaving {
  /** In the patch's old version. */
  readonly anchor: Anchor
  readonly block: Block
  /** It leaves with a run of siblings, between which other blocks stand now. */
  readonly isParted?: boolean
}

export interface Arriving {
  /** In the patch's new version. */
  readonly anchor: Anchor
  readonly node: Node
}

/** Whether two siblings stand at another distance than their anchors did. */
export const haveParted = (one: Leaving, other: Leaving): boolean =>
  one.block.parent!.node !== other.block.parent!.node ||
  one.block.index - other.block.index !== one.anchor.path.at(-1)! - other.anchor.path.at(-1)!

/** Whether a block and its two neighbours are as when its anchor was made. */
export const isUntouched = ({ previous, next }: Anchor, found: Located | undefined): boolean =>
  !!found?.unchanged && neighbourId(found.block, -1) === previous && neighbourId(found.block, 1) === next

/** The words at one end of a block, and the block beyond that end. */
const endOf = ({ previous, opening, next, closing }: Anchor, end: -1 | 1): string =>
  end < 0 ? `${previous} ${opening}` : `${next} ${closing}`

/** A block whose text the patch leaves in its place, but that has another neighbour in `result` than it has now. */
export function outOfOrder(
  leaving: readonly Leaving[],
  arriving: readonly Arriving[],
  result: Node,
): Leaving | undefined {
  const pairs = ([-1, 1] as const).flatMap((end) => {
    const byEnd = new Map(leaving.map((old) => [endOf(old.anchor, end), old]))
    return arriving.flatMap(({ anchor, node }) => {
      const old = byEnd.get(endOf(anchor, end))
      return old ? { old, key: keyOf(node), end } : []
    })
  })
  const arrived = new Map<number, Block | undefined>(pairs.map(({ key }) => [key, undefined]))
  if (pairs.length > 0)
    walk(wholeOf(result), (block) => {
      if (arrived.has(keyOf(block.node))) arrived.set(keyOf(block.node), block)
    })
  return pairs.find(({ old: { block, isParted }, key, end }) => {
    const now = arrived.get(key)!
    // A move among siblings is meant to pass some, though it may end beside a twin of its old neighbour.
    const isMove = keyOf(block.node) === key && keyOf(block.parent!.node) === keyOf(now.parent!.node)
    return !isMove && (isParted || neighbourId(block, end) !== neighbourId(now, end))
  })?.old
}
