/**
 * Blocks that a person has cut or deleted. The page's copy of a block lacks some things, such as unknown keys and its
 * Markdown spelling. When an undo or a paste brings that copy back, the original is taken from here.
 */
import { LRUCache } from 'lru-cache'
import type { Node } from 'prosemirror-model'
import { blockAt, blocksIn, findByKey, pathOf, rangeOf, walk, walkNodes } from '../../document/blocks.ts'
import { changesBetween } from '../../document/changes.ts'
import { hashOf } from '../../document/hash.ts'
import type { Projected } from '../../document/json.ts'
import { keyOf, markupOf, withMarkup } from '../../document/node.ts'
import { SOURCE_KEY } from '../../document/patch/patch.ts'
import { excuseFaults } from '../../document/schema/faults.ts'

export class RemovedBlocks {
  /** By the hash of the page's copy. */
  private readonly blocks = new LRUCache<number, Node[]>({
    maxSize: 200_000,
    sizeCalculation: (nodes) => nodes.length + 1,
  })
  /** The keys of those that have not come back, in whole or in part. */
  private readonly away = new Set<number>()

  /** The page went from `was` to `is`. `shown` has the originals of the blocks in `was`. */
  note(was: Node, is: Node, shown: Node, { doc, source }: Projected): void {
    const gone = changesBetween(was, is).replaced.flatMap(({ a }) => blocksIn(a))
    for (const outer of gone)
      walk(rangeOf(outer), (block) => {
        const path = pathOf(block)
        const { node } = blockAt(shown, path)!
        const stored = source && path.length === 1 ? findByKey(doc, keyOf(node), path) : undefined
        const extra = stored?.node === node && {
          ...markupOf(node).extra,
          [SOURCE_KEY]: source!.sourcesOf([pathOf(stored)])[0],
        }
        const hash = hashOf(block.node)
        this.blocks.set(hash, [...(this.blocks.get(hash) ?? []).slice(-50), extra ? withMarkup(node, { extra }) : node])
        this.away.add(keyOf(node))
      })
  }

  /** The original of a page's block. It is given out once, so that pasting twice does not repeat a key. */
  take(copy: Node): Node | undefined {
    const isAway = (node: Node): boolean =>
      this.away.has(keyOf(node)) && (node.inlineContent || node.children.every(isAway))
    const node = this.blocks.get(hashOf(copy))?.find(isAway)
    if (node) walkNodes(node, (inner) => this.away.delete(keyOf(inner)) && excuseFaults(inner))
    return node
  }
}
