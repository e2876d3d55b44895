/** Whether review records belong to a document, judged by their anchors alone. */
import type { Node } from 'prosemirror-model'
import { pathOf } from '../document/blocks.ts'
import type { Projected } from '../document/json.ts'
import { locate, neighbourId } from '../document/patch/anchor.ts'
import { type Anchor, anchorsIn } from '../document/patch/patch.ts'
import { conflictOf } from '../document/patch/rebase.ts'
import type { Records } from '../document/review.ts'
import { threadLocator } from './threads.ts'

/** Looking for an anchor that is not there costs a pass over the document. */
const MAX_ANCHORS = 20

const sample = <T>(all: readonly T[]): T[] =>
  all.filter((_, index) => index % Math.ceil(all.length / MAX_ANCHORS) === 0)

/** Some of the anchors that were in the document when Stet last saw it. */
export function sampleAnchors({ threads, suggestions }: Records): Anchor[] {
  const anchors = [
    ...[...threads.values()].flatMap(({ anchor }) => (anchor && !anchor.detached ? anchor.block : [])),
    ...[...suggestions.values()].flatMap(({ patch }) => anchorsIn(patch)),
  ].filter(({ path }) => path.length > 0)
  return sample(anchors)
}

/** The share of the anchors' words that this text has, or the bytes of a file in any format that does not compress. */
export function shareOfWords(anchors: readonly Anchor[], text: { includes(word: string): boolean }): number {
  const words = [
    ...new Set(anchors.flatMap(({ opening, closing }) => `${opening} ${closing}`.match(/[\p{L}\p{N}]+/gu) ?? [])),
  ]
  return words.length === 0 ? 1 : words.filter((word) => text.includes(word)).length / words.length
}

/** The fit of a block that is found at all. */
const FOUND = 100

/** The mean fit if half of the anchors are found. */
export const HALF_FIT = FOUND / 2

/** The fit of a block that is as it was, where it was, between the same neighbours. */
export const EXACT_FIT = FOUND + 4

/** 0 if the block is not there, and else `FOUND` and a little more for each agreement. Many documents share a short block. */
export function fitOf(anchor: Anchor, doc: Node): number {
  const found = locate(doc, anchor)
  if (!found || (!found.unchanged && shareOfWords([anchor], found.block.node.textContent) < 0.5)) return 0
  const sides = [anchor.previous, anchor.next].filter((id, side) => id === neighbourId(found.block, side ? 1 : -1))
  const isDistinct = sides.length === 2 || sides.some(Boolean) || anchor.opening !== anchor.closing
  const isInPlace = pathOf(found.block).join() === anchor.path.join()
  return isDistinct ? FOUND + sides.length + Number(found.unchanged) + Number(isInPlace) : 0
}

/** Whether at least half of the threads and pending suggestions still find their text in a document. */
export function mostlyAttach(projected: Projected, { threads, suggestions }: Records): boolean {
  const [{ doc, schema }, locator] = [projected, threadLocator(projected)]
  const attached = [
    ...sample([...threads.values()].filter(({ anchor }) => anchor && !anchor.detached)).map(
      (thread) => !!locator(thread),
    ),
    ...sample([...suggestions.values()].filter(({ patch }) => patch.length > 0)).map(
      ({ patch }) => !conflictOf(patch, doc, schema),
    ),
  ]
  return 2 * attached.filter(Boolean).length >= attached.length
}
