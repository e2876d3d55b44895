/** What a change does to databases and their rows, whichever command made it. */
import type { Node } from 'prosemirror-model'
import { type Block, walk } from '../document/blocks.ts'
import { changesBetween } from '../document/changes.ts'
import { keyOf } from '../document/node.ts'
import { storedId } from './model.ts'

/** A block as it was and as it is. One that is new has no `a`, and one that is gone no `b`. */
export interface Versions {
  readonly a?: Block | undefined
  readonly b?: Block | undefined
  /** It has left its place, and come to another. */
  readonly isMoved?: boolean
}

/** The blocks of one sort that differ. A stored patch rebuilds blocks, so those with one stored id are one block too. */
export function versionsOf(before: Node, after: Node, isSort: (node: Node) => boolean): Versions[] {
  const { edited, replaced } = changesBetween(before, after)
  const versions: Versions[] = []
  const [left, came] = [new Map<number, Block>(), [] as Block[]]
  for (const { a, b } of edited) {
    const [was, is] = [isSort(a.node) ? a : undefined, isSort(b.node) ? b : undefined]
    if (was && is && storedId(a.node) === storedId(b.node)) versions.push({ a, b })
    else {
      if (was) left.set(keyOf(a.node), a)
      if (is) came.push(b)
    }
  }
  for (const { a, b } of replaced) {
    walk(a, (block) => void (isSort(block.node) && left.set(keyOf(block.node), block)))
    walk(b, (block) => void (isSort(block.node) && came.push(block)))
  }
  const byId = new Map([...left.values()].map((block) => [storedId(block.node), block]))
  const isKept = ({ node }: Block): boolean =>
    left.has(keyOf(node)) && storedId(left.get(keyOf(node))!.node) === storedId(node)
  const kept = new Set(came.filter(isKept).map(({ node }) => keyOf(node)))
  for (const b of came) {
    const twin = byId.get(storedId(b.node))
    const a = kept.has(keyOf(b.node))
      ? left.get(keyOf(b.node))
      : twin && !kept.has(keyOf(twin.node))
        ? left.get(keyOf(twin.node))
        : undefined
    if (a) left.delete(keyOf(a.node))
    versions.push({ a, b, isMoved: a !== undefined })
  }
  return [...versions, ...[...left.values()].map((a) => ({ a }))]
}
