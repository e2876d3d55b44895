/** Finds a quote whose paragraph has been split, or joined with another, so that its block is no longer the same. */

import type { Node } from 'prosemirror-model'
import { type Block, siblingOf, wholeOf } from '../blocks.ts'
import { headOf, tailOf } from '../characters.ts'
import { contentId } from '../ids.ts'
import { agreement, CONTEXT, type Quote, soleBest } from '../quote.ts'
import { walkCandidates } from '../search-filter.ts'
import type { Span } from '../text.ts'
import { edgeOf, neighbourId } from './anchor.ts'
import type { Anchor } from './patch.ts'

/** So many characters of quote and context must agree, and this share of the context. A similar sentence has less. */
const [ENOUGH, SHARE] = [16, 0.9]
/** A block's ends are known by this many characters. */
const END = 8

/** A split drops the space at which it is made, and people then add a full stop and a capital. */
const squeezed = (text: string): string => text.replace(/[\s\p{P}]+/gu, '').toLowerCase()

/** Whether one end of the old block reaches into the text `beside` a block, and its other end does not. `both` has the two. */
const reachesInto = (beside: string, both: string, own: string, end: string, other: string): boolean =>
  end.length >= END && squeezed(both).includes(end) && !squeezed(own).includes(end) && !squeezed(beside).includes(other)

/** The text of the few blocks on one side of a block. */
function textBeside(block: Block, direction: -1 | 1, textOf: (node: Node) => string, count = 3): string {
  const sibling = siblingOf(block, direction)
  if (!sibling) return block.parent ? textBeside(block.parent, direction, textOf, count) : ''
  const own = textOf(edgeOf(sibling.node, direction < 0 ? 1 : -1))
  const rest = count > 1 ? textBeside(sibling, direction, textOf, count - 1) : ''
  return direction < 0 ? rest + own : own + rest
}

/** Where the quote could be. An empty one is found by the few characters on one of its sides. */
function offsetsIn(text: string, { quote, prefix, suffix }: Quote): Set<number> {
  const offsets = new Set<number>()
  const add = (needle: string, shift: number): void => {
    for (let at = needle ? text.indexOf(needle) : -1; at >= 0; at = text.indexOf(needle, at + 1))
      offsets.add(at + shift)
  }
  add(quote || suffix.slice(0, 4), 0)
  if (!quote) add(prefix.slice(-4), prefix.slice(-4).length)
  return offsets
}

/** `anchor` is the block that it was in. `isOld` rules out a block that is known to have been there all along. */
export function findMovedQuote(
  doc: Node,
  anchor: Anchor,
  wanted: Quote,
  textOf: (node: Node) => string,
  isOld: (id: string) => boolean = () => false,
): { block: Block; span: Span } | undefined {
  if (anchor.twin) return undefined
  const [prefix, suffix] = [squeezed(wanted.prefix), squeezed(wanted.suffix)]
  const needed = Math.max(ENOUGH - wanted.quote.length, SHARE * (prefix.length + suffix.length))
  const [first, last] = [headOf(squeezed(anchor.opening), END), tailOf(squeezed(anchor.closing), END)]
  const scored: [{ block: Block; span: Span }, number][] = []
  walkCandidates(wholeOf(doc), wanted.quote, (block) => {
    const text = textOf(block.node)
    const offsets = offsetsIn(text, wanted)
    const id = offsets.size > 0 && contentId(block.node)
    if (!id || id === anchor.previous || id === anchor.next || isOld(id)) return
    const [earlier, later] = [textBeside(block, -1, textOf), textBeside(block, 1, textOf)]
    const isSplit =
      reachesInto(earlier, earlier + text, text, first, last) || reachesInto(later, text + later, text, last, first)
    for (const from of offsets) {
      const to = from + wanted.quote.length
      const before = squeezed(earlier.slice(-2 * CONTEXT) + text.slice(Math.max(0, from - 2 * CONTEXT), from))
      const after = squeezed(text.slice(to, to + 2 * CONTEXT) + later.slice(0, 2 * CONTEXT))
      const [left, right] = [
        agreement(prefix, prefix.length - 1, before, before.length - 1, -1),
        agreement(suffix, 0, after, 0, 1),
      ]
      const agreed = left + right
      // Where the rest of the block is seen beside this one, one side may have been edited too.
      const hasOneSide = (left === prefix.length && right >= 3) || (right === suffix.length && left >= 3)
      const isEnough = agreed >= needed || (isSplit && hasOneSide && agreed + wanted.quote.length >= ENOUGH)
      // An insertion at the very point of a split could belong to either half.
      const isAtSplit = from === to && ((from === 0 && prefix !== '') || (to === text.length && suffix !== ''))
      if (!isEnough || isAtSplit) continue
      // If the block goes on where the old one ended, it is a join or another sentence. A join keeps an old neighbour.
      const isLonger =
        (wanted.prefix.length < CONTEXT && from > wanted.prefix.length) ||
        (wanted.suffix.length < CONTEXT && text.length - to > wanted.suffix.length)
      const hasNeighbour = neighbourId(block, -1) === anchor.previous || neighbourId(block, 1) === anchor.next
      const around = squeezed(earlier + text + later)
      const hasEnd = [anchor.opening, anchor.closing].some((end) => around.includes(squeezed(end)))
      if ((hasEnd || isSplit) && (hasNeighbour || !isLonger)) scored.push([{ block, span: { from, to } }, 1 + agreed])
    }
  })
  return soleBest(scored)
}
