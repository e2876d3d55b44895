/** Which blocks differ between two versions of a document that share keys. Shared subtrees are never entered. */
import type { Node } from 'prosemirror-model'
import { type Block, childOf, type Range, rootOf } from './blocks.ts'
import { isContainer, keyOf } from './node.ts'
import { type Gap, gapsBetween, longestIncreasing } from './sequence.ts'

export interface ChildChanges {
  /** The old and new index of each child that stayed in place and changed. */
  readonly edited: (readonly [number, number])[]
  /** Children that left, and those that came in their place. */
  readonly gaps: Gap[]
}

const hasSameKey = (a: Node, b: Node): boolean => a === b || (a.type === b.type && keyOf(a) === keyOf(b))

/** The first index from `from` at which the two have different nodes. It stands alone so that V8 optimises it early. */
export function skipShared(a: readonly Node[], b: readonly Node[], from: number, end: number): number {
  let index = from
  while (index < end && a[index] === b[index]) index++
  return index
}

/** Where `mayStay` says no, two children with the same key count as one removed and one inserted. */
export function compareChildren(
  a: readonly Node[],
  b: readonly Node[],
  mayStay?: (a: Node, b: Node) => boolean,
): ChildChanges {
  const continues = mayStay ? (x: Node, y: Node): boolean => hasSameKey(x, y) && mayStay(x, y) : hasSameKey
  const edited: (readonly [number, number])[] = []
  const note = (i: number, j: number): void => void (a[i] !== b[j] && edited.push([i, j]))
  let [from, toA, toB] = [0, a.length, b.length]
  for (const end = Math.min(toA, toB); ; from++) {
    from = skipShared(a, b, from, end)
    if (from === end || !continues(a[from]!, b[from]!)) break
    note(from, from)
  }
  while (from < toA && from < toB && continues(a[toA - 1]!, b[toB - 1]!)) note(--toA, --toB)

  const oldIndexes = new Map<number, number>()
  if (from < toB) for (let i = from; i < toA; i++) oldIndexes.set(keyOf(a[i]!), i)
  const shared: (readonly [number, number])[] = []
  for (let j = from; j < toB && from < toA; j++) {
    const i = oldIndexes.get(keyOf(b[j]!))
    if (i !== undefined && continues(a[i]!, b[j]!)) shared.push([i, j])
  }
  const kept = longestIncreasing(shared.map(([i]) => i)).map((n) => shared[n]!)
  for (const [i, j] of kept) note(i, j)
  return { edited: edited.sort(([i], [j]) => i - j), gaps: gapsBetween({ fromA: from, toA, fromB: from, toB }, kept) }
}

export interface Changes {
  /** Blocks that stayed in place and changed, as they were and as they are. A parent comes before its children. */
  readonly edited: { readonly a: Block; readonly b: Block }[]
  /** Blocks that left a place, and those that came to it. A moved block appears once on each side. */
  readonly replaced: { readonly a: Range; readonly b: Range }[]
}

export function compareBlocks(
  a: Block,
  b: Block,
  mayStay?: (a: Node, b: Node) => boolean,
  changes: Changes = { edited: [], replaced: [] },
): Changes {
  if (a.node === b.node) return changes
  changes.edited.push({ a, b })
  if (!isContainer(a.node)) return changes
  const { edited, gaps } = compareChildren(a.node.children, b.node.children, mayStay)
  for (const { fromA, toA, fromB, toB } of gaps) {
    changes.replaced.push({ a: { parent: a, from: fromA, to: toA }, b: { parent: b, from: fromB, to: toB } })
  }
  for (const [i, j] of edited) compareBlocks(childOf(a, i), childOf(b, j), mayStay, changes)
  return changes
}

/** Keyed by both versions, weakly, so that a document does not keep its predecessors alive. */
const computed = new WeakMap<Node, WeakMap<Node, Changes>>()

export function changesBetween(a: Node, b: Node): Changes {
  let changes = computed.get(a)?.get(b)
  if (!changes) {
    changes = compareBlocks(rootOf(a), rootOf(b))
    computed.set(a, new WeakMap([[b, changes]]))
  }
  return changes
}
