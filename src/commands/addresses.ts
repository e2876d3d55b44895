import type { Mark, Node } from 'prosemirror-model'
import { addressAttr } from '../document/addresses.ts'
import type { Block } from '../document/blocks.ts'
import { type Attrs, attrsOf, createMark, markupOf, withAttrs, withChildren } from '../document/node.ts'
import type { Draft } from './draft.ts'

/** Rewrites the addresses of the links, images and cards in these blocks themselves. */
export function mapAddresses(draft: Draft, blocks: readonly Block[], map: (address: string) => string): void {
  const changeOf = (item: Node | Mark): Attrs | undefined => {
    const name = addressAttr(item)
    const address = name && map(attrsOf(item)[name] as string)
    return name && address !== attrsOf(item)[name] ? { [name]: address } : undefined
  }
  const rewrite = (node: Node): Node => {
    const marks = node.marks.map((mark) => {
      const change = changeOf(mark)
      return change ? createMark({ ...markupOf(mark), attrs: { ...attrsOf(mark), ...change } }) : mark
    })
    const change = changeOf(node)
    const updated = change ? withAttrs(node, change) : node
    const marked = marks.every((mark, i) => mark === node.marks[i]) ? updated : updated.mark(marks)
    return node.inlineContent ? withChildren(marked, node.children.map(rewrite)) : marked
  }
  // No edit here moves a block, so each is found again by its path. Textblocks never nest, and go in one pass.
  const current = (block: Block): [Block, Node] => {
    const found = draft.refresh(block)!
    return [found, rewrite(found.node)]
  }
  const isInnermost = ({ node }: Block): boolean => node.isTextblock || node.childCount === 0
  draft.update(blocks.filter(isInnermost).map(current))
  for (const block of blocks.filter((other) => !isInnermost(other))) draft.update([current(block)])
}
