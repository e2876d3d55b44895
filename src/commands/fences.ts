/** Most generators end a `:::` block at the first fence that is as long as its own, so an outer one must be longer. */
import type { Node } from 'prosemirror-model'
import { type Block, walkNodes } from '../document/blocks.ts'
import { hasClosing } from '../document/containers.ts'
import { createText, keyOf, withChildren } from '../document/node.ts'
import { inlineText } from '../document/text.ts'
import type { Draft } from './draft.ts'

const fenceOf = (node: Node): string =>
  (hasClosing(node) && /^(?::{3,}|\/{3,})/.exec(inlineText(node.child(0)))?.[0]) || ''

function withFence(line: Node, fence: string): Node {
  const { text, marks } = line.child(0)
  return withChildren(line, line.children.with(0, createText(text!.replace(/[:/]+/, fence), marks)))
}

/** Lengthens the fences around `parent` for the blocks among `nodes` that were not among `originals`. */
export function lengthenFences(draft: Draft, parent: Block, originals: readonly Node[], nodes: readonly Node[]): void {
  const [known, longest] = [new Set<number>(), new Map<string | undefined, number>()]
  const note = (fence: string): unknown => longest.set(fence[0], Math.max(fence.length, longest.get(fence[0]) ?? 0))
  for (const original of originals) walkNodes(original, (node) => known.add(keyOf(node)))
  for (const added of nodes) walkNodes(added, (node) => known.has(keyOf(node)) || note(fenceOf(node)))
  for (let outer = parent; outer.parent; outer = outer.parent) {
    const own = fenceOf(outer.node)
    if (!own || own.length > (longest.get(own[0]) ?? 0)) continue
    const [block, fence] = [draft.refresh(outer)!, own[0]!.repeat(longest.get(own[0])! + 1)]
    const { children } = block.node
    const edges = children.with(0, withFence(children[0]!, fence)).with(-1, withFence(children.at(-1)!, fence))
    draft.update([[block, withChildren(block.node, edges)]])
    note(fence)
  }
}
