/** Other people's changes that a caller has not been shown, and so must not remove unawares. */
import { type Block, childOf, leadOf, type Range, rangeOf, shownBlock, walk } from '../../document/blocks.ts'
import type { Changes } from '../../document/changes.ts'
import { isContainer, keyOf, sameExceptContent } from '../../document/node.ts'
import { isHeading } from '../../document/schema/roles.ts'
import { levelOf } from '../../document/sections.ts'

export class Unseen {
  private readonly blocks = new Set<number>()
  /** Blocks before which something was removed. */
  private readonly gapsBefore = new Set<number>()
  /** Blocks after which something was removed, with its level if it began with a heading. */
  private readonly gapsAfter = new Map<number, number>()

  get isEmpty(): boolean {
    return this.blocks.size + this.gapsBefore.size + this.gapsAfter.size === 0
  }

  add({ edited, replaced }: Changes): void {
    for (const { a, b } of edited) {
      const { node, parent } = b
      if (parent && (!isContainer(node) || node.childCount === 0 || !sameExceptContent(a.node, node)))
        this.blocks.add(keyOf(node))
    }
    for (const { a, b } of replaced) {
      this.addAll(b)
      if (a.from === a.to || b.parent.node.childCount === 0) continue
      const { node } = leadOf(childOf(a.parent, a.from))
      if (b.from === 0) this.gapsBefore.add(keyOf(b.parent.node.child(0)))
      else this.gapsAfter.set(keyOf(b.parent.node.child(b.from - 1)), isHeading(node) ? levelOf(node) : Infinity)
    }
  }

  addAll(range: Range): void {
    walk(range, ({ node }) => this.blocks.add(keyOf(node)))
  }

  /** The caller has been shown all of `shown`, or else just the part that stands on its own line. */
  remove(shown: Block, whole: boolean): void {
    if (this.isEmpty) return
    walk(rangeOf(shown), (block) => {
      if (whole || shownBlock(block).node === shown.node) this.forget(keyOf(block.node))
    })
    // A wrapper or a nested list has no line, and is seen with its first block.
    for (let block = shown; !whole && block.index === 0 && block.parent; block = block.parent)
      this.forget(keyOf(block.parent.node))
  }

  forget(key: number): void {
    this.blocks.delete(key)
    this.gapsBefore.delete(key)
    this.gapsAfter.delete(key)
  }

  all(range: Range, level = Infinity): Block[] {
    const found: Block[] = []
    if (this.isEmpty) return found
    walk(range, (block) => {
      const key = keyOf(block.node)
      const isOuter = block.parent === range.parent
      const gapBefore = this.gapsBefore.has(key) && (!isOuter || level === 0)
      const gapAfter = (this.gapsAfter.get(key) ?? 0) > (isOuter && block.index === range.to - 1 ? level : 0)
      if (this.blocks.has(key) || gapBefore || gapAfter) found.push(block)
    })
    return found
  }
}
