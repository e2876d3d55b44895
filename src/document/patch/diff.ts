import type { Node } from 'prosemirror-model'
import { type Block, blockAt, blocksIn, childOf, nodesIn, type Range } from '../blocks.ts'
import { type Changes, changesBetween, compareBlocks } from '../changes.ts'
import { BlockIds } from '../ids.ts'
import { markupToJson, toJson } from '../json.ts'
import { isNewText } from '../new-text.ts'
import { keyOf, sameExceptContent, sameMarks } from '../node.ts'
import { quoteAt, rivalsOf } from '../quote.ts'
import { anchorOf, columnsOf } from './anchor.ts'
import { type InlineChange, inlineChanges, Units } from './inline.ts'
import type { Anchor, Hunk, InlineQuote, Patch, Place, Siblings } from './patch.ts'

/** Describes things in one version of the document. */
class Side {
  constructor(private readonly ids: BlockIds) {}

  anchor(block: Block): Anchor {
    return anchorOf(block, this.ids)
  }

  /** The place that `range` fills, named by the blocks around it. */
  place({ parent, from, to }: Range): Place {
    const columns = columnsOf(parent.node)
    return {
      parent: this.anchor(parent),
      ...(columns && { columns }),
      ...(from > 0 && { after: this.anchor(childOf(parent, from - 1)) }),
      ...(to < parent.node.childCount && { before: this.anchor(childOf(parent, to)) }),
    }
  }

  siblings(range: Range, blocks: readonly Block[]): Siblings {
    const anchors = blocks.map((block) => this.anchor(block))
    return { place: this.place(range), blocks: anchors, nodes: blocks.map(({ node }) => toJson(node)) }
  }
}

/** Looking for rivals takes the block's length for each hunk in it, so it is left out above this product. */
const MAX_RIVAL_SEARCH = 200_000

export function inlineQuote(block: Anchor, units: Units, from: number, to: number, hunks = 1): InlineQuote {
  const whole = quoteAt(units.text, { from, to })
  const { offset, prefix, suffix } = whole
  const rivals = hunks * units.text.length <= MAX_RIVAL_SEARCH && rivalsOf(units.text, whole)
  return { block, offset, content: units.slice(from, to).map(toJson), prefix, suffix, ...(rivals && { rivals }) }
}

/** An insertion of "early " before "and" becomes one of " early" after "peas", if that is the text that a command wrote. */
function asWritten(changes: readonly InlineChange[], units: Units, drafted: Node | undefined): readonly InlineChange[] {
  const written = drafted?.isTextblock && drafted.children.some(isNewText) ? new Units(drafted.children) : undefined
  if (written?.text !== units.text) return changes
  return changes.map((change, n) => {
    const { kind, fromA, toA, fromB, toB } = change
    const isMovable =
      fromA === toA &&
      fromB > (changes[n - 1]?.toB ?? 0) &&
      units.text[fromB - 1] === ' ' &&
      units.text[toB - 1] === ' '
    const isEarlier = isMovable && isNewText(written.at(fromB - 1)!.node) && !isNewText(written.at(toB - 1)!.node)
    const isAlike = isEarlier && sameMarks(units.at(fromB - 1)!.node, units.at(toB - 1)!.node)
    return isAlike ? { kind, fromA: fromA - 1, toA: toA - 1, fromB: fromB - 1, toB: toB - 1 } : change
  })
}

/** The patch from `before` to `after`, a later version that shares its keys. `drafted` is that before it was read back. */
export function diff(before: Node, after: Node, drafted = after): Patch {
  const [sideA, sideB] = [new Side(BlockIds.of(before)), new Side(BlockIds.of(after, before))]
  const hunks: Hunk[] = []

  const addEdits = ({ edited }: Changes): void => {
    for (const { a, b } of edited) {
      if (!sameExceptContent(a.node, b.node)) {
        const markupA = { block: sideA.anchor(a), node: markupToJson(a.node) }
        hunks.push({ kind: 'shell', a: markupA, b: { block: sideB.anchor(b), node: markupToJson(b.node) } })
      }
      if (!a.node.isTextblock || a.node.content === b.node.content) continue
      const [unitsA, unitsB] = [new Units(a.node.children), new Units(b.node.children)]
      const [blockA, blockB] = [sideA.anchor(a), sideB.anchor(b)]
      const changes = asWritten(inlineChanges(unitsA, unitsB), unitsB, blockAt(drafted, blockB.path)?.node)
      for (const { kind, fromA, toA, fromB, toB } of changes)
        hunks.push({
          kind,
          a: inlineQuote(blockA, unitsA, fromA, toA, changes.length),
          b: inlineQuote(blockB, unitsB, fromB, toB, changes.length),
        })
    }
  }

  const addReplacements = ({ replaced }: Changes): void => {
    const gone = new Map<number, { block: Block; left: Range }>()
    for (const { a, b } of replaced) for (const block of blocksIn(a)) gone.set(keyOf(block.node), { block, left: b })
    const hasMoved = (node: Node): boolean => gone.get(keyOf(node))?.block.node.type === node.type
    const moved = new Set(replaced.flatMap(({ b }) => nodesIn(b).filter(hasMoved).map(keyOf)))
    const stays = ({ node }: Block): boolean => !moved.has(keyOf(node))

    for (const { a, b } of replaced) {
      const [removed, inserted] = [blocksIn(a).filter(stays), blocksIn(b).filter(stays)]
      if (removed.length + inserted.length > 0) {
        hunks.push({ kind: 'blocks', a: sideA.siblings(a, removed), b: sideB.siblings(b, inserted) })
      }
      for (const block of blocksIn(b).filter((arrived) => !stays(arrived))) {
        const origin = gone.get(keyOf(block.node))!
        const forth = { block: sideA.anchor(origin.block), to: sideA.place(a) }
        hunks.push({ kind: 'move', a: forth, b: { block: sideB.anchor(block), to: sideB.place(origin.left) } })
        addChanges(compareBlocks(origin.block, block))
      }
    }
  }

  const addChanges = (changes: Changes): void => {
    addEdits(changes)
    addReplacements(changes)
  }

  addChanges(changesBetween(before, after))
  return hunks
}
