/**
 * The second pass of a merge. The first pairs the blocks that stay in their place. If a rewrite moves a picture into a
 * quote, say, the original is left over and the written one has lost its width. This pass finds such pairs anywhere.
 */

import { setIfUndefined } from 'lib0/map'
import type { Mark, Node } from 'prosemirror-model'
import { attrsOf, isContainer, keyOf, mapChildren, typeOf, withChildren } from '../../document/node.ts'
import { hasHeader, layoutOf } from '../../document/schema/own-nodes.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { readerText } from '../../document/text.ts'
import { signatureOf } from './attrs.ts'
import { mergeInlineNode } from './merge-inline.ts'

export interface Leftovers {
  readonly originals: readonly Node[]
  readonly written: readonly Node[]
  readonly schema: DocumentSchema
  /** The key of the block whose id stood before a written one. */
  readonly namedKey: (node: Node) => number | undefined
  readonly mergeBlock: (original: Node, written: Node) => Node
}

function everyNode(nodes: readonly Node[], into: Node[] = []): Node[] {
  for (const node of nodes) {
    into.push(node)
    everyNode(node.children, into)
  }
  return into
}

/** Merges each written node that has no partner yet with the first leftover original that has the same signature. */
function pairNodes(
  merged: readonly Node[],
  { originals, written }: Leftovers,
  signature: (node: Node) => string | undefined,
  merge: (original: Node, node: Node) => Node,
  namedKey?: (node: Node) => number | undefined,
): Node[] {
  const keysIn = (nodes: readonly Node[]): Set<number> =>
    new Set(
      everyNode(nodes)
        .filter((node) => !node.isText)
        .map(keyOf),
    )
  const [present, fresh] = [keysIn(merged), keysIn(written)]
  const leftovers = new Map<number, Node>()
  const queues = new Map<string, Node[]>()
  for (const node of everyNode(originals).reverse()) {
    const name = node.isText || present.has(keyOf(node)) ? undefined : signature(node)
    if (name === undefined) continue
    leftovers.set(keyOf(node), node)
    setIfUndefined(queues, name, (): Node[] => []).push(node)
  }
  const take = (node: Node, name: string): Node | undefined => {
    const named = leftovers.get(namedKey?.(node) ?? -1)
    if (named && typeOf(named) === typeOf(node) && named.type === node.type) return named
    const queue = queues.get(name) ?? []
    while (queue.length > 0 && !leftovers.has(keyOf(queue.at(-1)!))) queue.pop()
    return queue.at(-1)
  }
  const visit = (node: Node): Node => {
    const name = !node.isText && fresh.has(keyOf(node)) ? signature(node) : undefined
    const original = name === undefined ? undefined : take(node, name)
    if (!original) return mapChildren(node, visit)
    for (const inner of everyNode([original])) if (!inner.isText) leftovers.delete(keyOf(inner))
    return merge(original, node)
  }
  return leftovers.size > 0 ? merged.map(visit) : [...merged]
}

/** A written mark becomes the original that looks the same: one that was on the same text, or else the first. */
function pairMarks(merged: readonly Node[], { originals, written, schema }: Leftovers): Node[] {
  const fresh = new Set(everyNode(written).flatMap((node) => node.marks))
  const known = new Map<string, Mark>()
  const names = (mark: Mark, node: Node): string[] => [
    `${signatureOf(mark, schema)}\0${node.textContent.trim()}`,
    signatureOf(mark, schema),
  ]
  for (const node of everyNode(originals).reverse()) {
    for (const mark of node.marks) for (const name of names(mark, node)) known.set(name, mark)
  }
  const visit = (node: Node): Node => {
    const original = (mark: Mark): Mark =>
      (fresh.has(mark) &&
        names(mark, node)
          .map((name) => known.get(name))
          .find(Boolean)) ||
      mark
    const marked = node.marks.some((mark) => fresh.has(mark)) ? node.mark(node.marks.map(original)) : node
    return node.childCount > 0 ? withChildren(marked, node.children.map(visit)) : marked
  }
  return known.size > 0 && fresh.size > 0 ? merged.map(visit) : [...merged]
}

export function mergeLeftovers(merged: readonly Node[], context: Leftovers): Node[] {
  const { schema } = context
  const innermostBlock = (node: Node): string | undefined =>
    hasHeader(node)
      ? `${typeOf(node)}\0${attrsOf(node).title ?? ''}`
      : node.isInline || layoutOf(node).isPart || (isContainer(node) && node.childCount > 0)
        ? undefined
        : `${typeOf(node)}\0${node.isTextblock ? readerText(node) : signatureOf(node, schema)}`
  const inlineNode = (node: Node): string | undefined =>
    node.isInline ? `${signatureOf(node, schema)}\0${node.textContent}` : undefined
  const withBlocks = pairNodes(merged, context, innermostBlock, context.mergeBlock, context.namedKey)
  const withAtoms = pairNodes(withBlocks, context, inlineNode, (original, node) =>
    mergeInlineNode(original, node, schema),
  )
  return pairMarks(withAtoms, context)
}
