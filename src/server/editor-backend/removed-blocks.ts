/**
 * Blocks that a person has cut, deleted or shortened. The page's copy of a block lacks some things, such as unknown keys and
 * its Markdown spelling. When an undo or a paste brings that copy back, the original is taken from here.
 */
import { LRUCache } from 'lru-cache'
import type { Node } from 'prosemirror-model'
import { type Block, blocksIn, pathOf, rangeOf, walk, walkNodes } from '../../document/blocks.ts'
import { changesBetween } from '../../document/changes.ts'
import { hashOf } from '../../document/hash.ts'
import type { Projected } from '../../document/json.ts'
import { keyOf, markupOf, sameNode, withMarkup } from '../../document/node.ts'
import { SOURCE_KEY } from '../../document/patch/patch.ts'
import { excuseFaults } from '../../document/schema/faults.ts'
import { copyOf } from './page-copy.ts'

export class RemovedBlocks {
  /** By the hash of the page's copy. */
  private readonly blocks = new LRUCache<number, Node[]>({
    maxSize: 200_000,
    sizeCalculation: (nodes) => nodes.length + 1,
  })
  /** The keys of those that have not come back, in whole or in part. */
  private readonly away = new Set<number>()

  /** Typing has made `after` of the document. */
  note({ doc, source }: Pick<Projected, 'doc' | 'source'>, after: Node): void {
    const keep = ({ node }: Block, original = node): void => {
      const hash = hashOf(copyOf(node))
      this.blocks.set(hash, [...(this.blocks.get(hash) ?? []).slice(-50), original])
    }
    const { edited, replaced } = changesBetween(doc, after)
    for (const { a, b } of edited) if (a.node.isTextblock && a.node.content.size > b.node.content.size) keep(a)
    for (const outer of replaced.flatMap(({ a }) => blocksIn(a)))
      walk(rangeOf(outer), (block) => {
        const [{ node }, path] = [block, pathOf(block)]
        const spelling = source && path.length === 1 && { [SOURCE_KEY]: source.sourcesOf([path])[0] }
        keep(block, spelling ? withMarkup(node, { extra: { ...markupOf(node).extra, ...spelling } }) : node)
        this.away.add(keyOf(node))
      })
    for (const { b } of replaced)
      for (const { node } of blocksIn(b)) walkNodes(node, (moved) => void this.away.delete(keyOf(moved)))
  }

  /**
   * The original of a page's block, which may be an earlier version of `continued`. Any other is given out once, so that
   * pasting twice does not repeat a key.
   */
  take(copy: Node, continued?: Node): Node | undefined {
    const isAway = (node: Node): boolean =>
      this.away.has(keyOf(node)) && (node.inlineContent || node.children.every(isAway))
    const node = this.blocks
      .get(hashOf(copy))
      ?.find((one) => (continued ? keyOf(one) === keyOf(continued) : isAway(one)) && sameNode(copyOf(one), copy))
    if (node) walkNodes(node, (inner) => this.away.delete(keyOf(inner)) && excuseFaults(inner))
    return node
  }
}
