/**
 * An agent's own edits keep its ids valid, also if each call is a new process. The history has those edits, so taking them
 * back in memory gives the blocks that the old ids named. A block that anyone else changed does not come back that way.
 */
import type { Node } from 'prosemirror-model'
import { type Block, findByKey, pathOf } from '../../document/blocks.ts'
import { orRefusal, StetError } from '../../document/errors.ts'
import { BlockIds } from '../../document/ids.ts'
import type { Projected } from '../../document/json.ts'
import { keyOf } from '../../document/node.ts'
import { type Hunk, invert } from '../../document/patch/patch.ts'
import { applyPatch } from '../../document/patch/rebase.ts'
import type { PastChange } from '../../document/review.ts'

/** Each change costs a walk of the document. At least this many are tried, and more while that stays under `BUDGET`. */
const MIN_CHANGES = 10
const BUDGET = 20_000_000

/** How a block was written in its file is no part of its id. */
const withoutSources = (hunk: Hunk): Hunk =>
  hunk.kind === 'blocks' ? { ...hunk, b: { ...hunk.b, sources: undefined } } : hunk

/** The block of `doc` that had this id before some of the changes in `own`, which are oldest first. */
export function findByEarlierId({ doc, schema }: Projected, own: readonly PastChange[], id: string): Block | undefined {
  const changes = own
    .filter(({ patch }) => patch.length > 0)
    .slice(-Math.max(MIN_CHANGES, Math.floor(BUDGET / doc.nodeSize)))
  const successors = new Map<number, number>()
  let version: Node = doc
  for (const change of changes.toReversed()) {
    const undone = orRefusal(() => applyPatch(invert(change.patch).map(withoutSources), version, schema).doc)
    if (undone instanceof StetError) continue
    const [ids, later] = [BlockIds.of(undone), BlockIds.of(version)]
    for (const [was, is] of change.successors ?? []) {
      const [from, to] = [ids.find(was), later.find(is)]
      if (from && to) successors.set(keyOf(from.node), keyOf(to.node))
    }
    const block = ids.find(id)
    if (block) {
      let key = keyOf(block.node)
      while (successors.has(key)) key = successors.get(key)!
      return findByKey(doc, key, pathOf(block))
    }
    version = undone
  }
  return undefined
}

/** For the history: the ids before and after a change of the blocks that it replaced with blocks of another sort. */
export function successorIds(
  before: Node,
  after: Node,
  successors: ReadonlyMap<number, number>,
): [string, string][] | undefined {
  const pairs = [...successors].flatMap(([key, successor]): [string, string][] => {
    const [from, to] = [findByKey(before, key), findByKey(after, successor)]
    return from && to && !findByKey(after, key)
      ? [[BlockIds.of(before).idOf(from), BlockIds.of(after, before).idOf(to)]]
      : []
  })
  return pairs.length > 0 ? pairs : undefined
}
