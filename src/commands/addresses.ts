import type { Node } from 'prosemirror-model'
import { withAddresses } from '../document/addresses.ts'
import type { Block } from '../document/blocks.ts'
import type { Draft } from './draft.ts'

/** Rewrites the addresses of the links, images and cards in these blocks themselves. */
export function mapAddresses(draft: Draft, blocks: readonly Block[], map: (address: string) => string): void {
  // No edit here moves a block, so each is found again by its path. Textblocks never nest, and go in one pass.
  const current = (block: Block): [Block, Node] => {
    const found = draft.refresh(block)!
    return [found, withAddresses(found.node, map)]
  }
  const isInnermost = ({ node }: Block): boolean => node.isTextblock || node.childCount === 0
  draft.update(blocks.filter(isInnermost).map(current))
  for (const block of blocks.filter((other) => !isInnermost(other))) draft.update([current(block)])
}
