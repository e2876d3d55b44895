/**
 * A patch has one hunk for a run of removed and inserted blocks, even if several commands made it, as when one deletes the
 * last row and the next adds a row. This gives each command a hunk of its own.
 */
import type { Node } from 'prosemirror-model'
import { blockAt, walkNodes } from '../document/blocks.ts'
import { contentId } from '../document/ids.ts'
import { keyOf } from '../document/node.ts'
import type { Hunk, Patch, Siblings } from '../document/patch/patch.ts'
import { groupAdjacent } from '../document/sequence.ts'
import type { Cause, Causes } from './causes.ts'

type BlocksHunk = Extract<Hunk, { kind: 'blocks' }>

/** Each inserted block is named in the hunks of all the others, so a longer run stays in one. */
const MAX_ORDERED = 50

/** Adjacent blocks of one side of the hunk that have the same causes. */
interface Run {
  readonly from: number
  readonly to: number
  readonly causes: readonly Cause[]
}

function runsOf(nodes: readonly Node[], causes: Causes): Run[] {
  const each = nodes.map((node, index) => {
    const inside: Node[] = []
    walkNodes(node, (inner) => inside.push(inner))
    return { index, own: causes.of(inside) }
  })
  return groupAdjacent(each, (one, first) => isSame(one.own, first.own)).map((run) => ({
    from: run[0]!.index,
    to: run.at(-1)!.index + 1,
    causes: run[0]!.own,
  }))
}

const isSame = (a: readonly Cause[], b: readonly Cause[]): boolean =>
  a.length === b.length && a.every((one) => b.includes(one))

/** False if a block that moves stands among them. */
function isUnbroken({ place, blocks }: Siblings, doc: Node): boolean {
  const end = place.before?.path.at(-1) ?? blockAt(doc, place.parent.path)!.node.childCount
  return end - (place.after?.path.at(-1) ?? -1) - 1 === blocks.length
}

/** How many of the removed blocks stand before a command's new ones, for as long as those removals are not accepted. */
function positionAmong(removed: readonly Node[], { between }: Cause): number {
  const [previous, next] = [between?.previous, between?.next].map((key) =>
    removed.findIndex((node) => keyOf(node) === key),
  )
  return previous! >= 0 ? previous! + 1 : next! >= 0 ? next! : between?.namesPrevious ? 0 : removed.length
}

const cut = (side: Siblings, { from, to }: Pick<Run, 'from' | 'to'>): Siblings => ({
  ...side,
  blocks: side.blocks.slice(from, to),
  nodes: side.nodes.slice(from, to),
  sources: side.sources?.slice(from, to),
})

/** Gives the hunk itself unless each piece can be applied alone, which `fits` tells, and in any order. */
export function splitBlocks(
  hunk: BlocksHunk,
  before: Node,
  after: Node,
  causes: Causes,
  fits: (patch: Patch) => boolean,
): BlocksHunk[] {
  const { a, b } = hunk
  const removed = a.blocks.map(({ path }) => blockAt(before, path)!.node)
  const inserted = b.blocks.map(({ path }) => blockAt(after, path)!.node)
  const [removals, insertions] = [runsOf(removed, causes), runsOf(inserted, causes)]
  const partnerOf = (run: Run, others: readonly Run[]): Run | undefined =>
    others.find((other) => isSame(other.causes, run.causes))
  const alone = removals.filter((run) => !partnerOf(run, insertions))
  const owners = [...alone, ...insertions].flatMap((run) => run.causes)
  const ids = inserted.map(contentId)
  const canSplit =
    alone.length + insertions.length > 1 &&
    [...removals, ...insertions].every((run) => run.causes.length > 0) &&
    new Set(owners).size === owners.length &&
    removals.length - alone.length === insertions.filter((run) => partnerOf(run, removals)).length &&
    (insertions.length < 2 || (ids.length <= MAX_ORDERED && new Set(ids).size === ids.length))
  if (!canSplit || !isUnbroken(a, before) || !isUnbroken(b, after)) return [hunk]

  const piece = (gone: Pick<Run, 'from' | 'to'>, come: Pick<Run, 'from' | 'to'>): BlocksHunk => {
    const order =
      insertions.length > 1 && come.to > come.from
        ? { earlier: ids.slice(0, come.from), later: ids.slice(come.to) }
        : undefined
    const place = {
      ...a.place,
      after: a.blocks[gone.from - 1] ?? a.place.after,
      before: a.blocks[gone.to] ?? a.place.before,
      order,
    }
    return { kind: 'blocks', a: { ...cut(a, gone), place }, b: cut(b, come) }
  }
  let last = 0
  const gaps = insertions.map((run) => {
    const position = Math.max(last, positionAmong(removed, run.causes[0]!))
    const gone = partnerOf(run, removals) ?? { from: position, to: position }
    const isInOrder = gone.from >= last
    last = gone.to
    return isInOrder ? gone : undefined
  })
  if (gaps.includes(undefined)) return [hunk]
  const lone = alone.map((run) => piece(run, { from: 0, to: 0 }))
  const pieces = [...lone, ...insertions.map((run, index) => piece(gaps[index]!, run))]
  return fits(lone) && pieces.every((one) => fits([one])) ? pieces : [hunk]
}
