/** Blocks in their place, and ways to walk and rebuild the tree. */

import type { Node } from 'prosemirror-model'
import { bodyIndexes } from './containers.ts'
import { isContainer, keyOf, withChildren } from './node.ts'
import { layoutOf } from './schema/own-nodes.ts'
import { isCell, isItem, isParagraph, isRow, roleOf } from './schema/roles.ts'

/** A block-level node and where it stands in one version of a document. The root has no parent. */
export interface Block {
  readonly node: Node
  readonly parent: Block | undefined
  readonly index: number
}

/** The children of `parent` from index `from` up to, and not including, `to`. */
export interface Range {
  readonly parent: Block
  readonly from: number
  readonly to: number
}

export const rootOf = (doc: Node): Block => ({ node: doc, parent: undefined, index: 0 })
export const childOf = (parent: Block, index: number): Block => ({ node: parent.node.child(index), parent, index })
export const contentOf = (parent: Block): Range => ({ parent, from: 0, to: parent.node.childCount })
export const nodesIn = ({ parent, from, to }: Range): Node[] => parent.node.children.slice(from, to)

export function rangeOf(block: Block): Range {
  return block.parent ? { parent: block.parent, from: block.index, to: block.index + 1 } : contentOf(block)
}

export function blocksIn(range: Range): Block[] {
  return nodesIn(range).map((node, i) => ({ node, parent: range.parent, index: range.from + i }))
}

export const childrenOf = (block: Block): Block[] => (isContainer(block.node) ? blocksIn(contentOf(block)) : [])

export function siblingOf(block: Block, step: number): Block | undefined {
  const index = block.index + step
  return block.parent?.node.children[index] && childOf(block.parent, index)
}

/** Visits the blocks in `range` and all blocks inside them, in document order. */
export function walk(range: Range, visit: (block: Block) => void): void {
  const { parent } = range
  const { children } = parent.node
  for (let index = range.from; index < range.to; index++) {
    const block = { node: children[index]!, parent, index }
    visit(block)
    if (isContainer(block.node)) walk(contentOf(block), visit)
  }
}

/** Visits `node` and the block nodes inside it. */
export function walkNodes(node: Node, visit: (node: Node) => void): void {
  visit(node)
  if (isContainer(node)) for (const child of node.children) walkNodes(child, visit)
}

export function closest(block: Block | undefined, test: (node: Node) => boolean): Block | undefined {
  let found = block
  while (found && !test(found.node)) found = found.parent
  return found
}

export const pathOf = (block: Block): number[] => (block.parent ? [...pathOf(block.parent), block.index] : [])

/** Negative if `a` begins before `b` in the document, as a parent does before its children. */
export function comparePaths(a: readonly number[], b: readonly number[]): number {
  const depth = a.findIndex((index, i) => index !== b[i])
  return depth < 0 || depth >= b.length ? a.length - b.length : a[depth]! - b[depth]!
}

/** The first block that begins after this one ends. */
export const blockAfter = (block: Block): Block | undefined =>
  siblingOf(block, 1) ?? (block.parent && blockAfter(block.parent))

export function blockAt(doc: Node, path: readonly number[]): Block | undefined {
  let block = rootOf(doc)
  for (const index of path) {
    if (!isContainer(block.node) || !block.node.children[index]) return undefined
    block = childOf(block, index)
  }
  return block
}

/** The block with this key. `lastPath`, where it stood before, saves the search if it has not moved. */
export function findByKey(doc: Node, key: number, lastPath?: readonly number[]): Block | undefined {
  const guess = lastPath && blockAt(doc, lastPath)
  if (guess && keyOf(guess.node) === key) return guess
  const search = (node: Node): number[] | undefined => {
    if (keyOf(node) === key) return []
    if (!isContainer(node)) return undefined
    for (let index = 0; index < node.childCount; index++) {
      const rest = search(node.children[index]!)
      if (rest) return [index, ...rest]
    }
    return undefined
  }
  const path = search(doc)
  return path && blockAt(doc, path)
}

/** The ProseMirror position before child `index` of `parent`. */
export function positionIn(parent: Block, index: number): number {
  let position = parent.parent ? positionIn(parent.parent, parent.index) + 1 : 0
  const { children } = parent.node
  for (let i = 0; i < index; i++) position += children[i]!.nodeSize
  return position
}

/** The document with each of these blocks replaced, in one pass. None may contain another. */
export function replaceBlocks(doc: Node, replacements: Iterable<readonly [Block, Node]>): Node {
  type Branch = { node?: Node; inside: Map<number, Branch> }
  const root: Branch = { inside: new Map() }
  for (const [block, node] of replacements) {
    let branch = root
    for (const index of pathOf(block)) {
      if (!branch.inside.has(index)) branch.inside.set(index, { inside: new Map() })
      branch = branch.inside.get(index)!
    }
    branch.node = node
  }
  const rebuild = (node: Node, branch: Branch): Node => {
    if (branch.node) return branch.node
    if (branch.inside.size === 1) {
      const [index, inside] = [...branch.inside][0]!
      return node.copy(node.content.replaceChild(index, rebuild(node.child(index), inside)))
    }
    const children = [...node.children]
    for (const [index, inside] of branch.inside) children[index] = rebuild(children[index]!, inside)
    return withChildren(node, children)
  }
  return rebuild(doc, root)
}

/** The block that holds the document's top-level blocks: the root, or the pure wrapper inside it. */
export function bodyOf(doc: Node): Block {
  const root = rootOf(doc)
  return doc.childCount === 1 && roleOf(doc.child(0)) === 'blockGroup' ? childOf(root, 0) : root
}

const isUnit = (node: Node): boolean => roleOf(node) === 'blockContainer' && isContainer(node) && node.childCount > 0

/** The block with the wrapper that belongs to it alone, if it has one. This is what moves, and what has siblings. */
export function unitOf(block: Block): Block {
  return block.index === 0 && block.parent && isUnit(block.parent.node) ? block.parent : block
}

/** The inverse of `unitOf`. */
export const leadOf = (block: Block): Block => (isUnit(block.node) ? childOf(block, 0) : block)

/** The innermost block around this one that has its own id in shorthand. */
export function shownBlock(block: Block): Block {
  const { node, parent, index } = block
  if (!parent) return block
  if (isCell(node) && isRow(parent.node)) return parent
  const body = bodyIndexes(parent.node)
  if (index < body.from || index >= body.to || layoutOf(parent.node).isRecord) return parent
  if (layoutOf(node).isHeader || layoutOf(parent.node).isHeader) return shownBlock(parent)
  if (index === 0 && isParagraph(node)) {
    if (isItem(parent.node)) return parent
    if (isCell(parent.node) && parent.node.childCount === 1) return shownBlock(parent)
  }
  return leadOf(block)
}

/** All the blocks at the top of a document. */
export const wholeOf = (doc: Node): Range => contentOf(rootOf(doc))
