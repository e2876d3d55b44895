/** Text as a reader sees it, and edits addressed by offsets in that text. */

import type { Mark, Node } from 'prosemirror-model'
import { attrsOf, cachedByNode, createText, isContainer, mapChildren, withChildren } from './node.ts'
import { hasHeader, layoutOf } from './schema/own-nodes.ts'
import { isRow, roleOf } from './schema/roles.ts'
import { firstIndex } from './sequence.ts'

/** The attribute that holds the words an inline atom shows, such as a mention's name. */
export function labelAttr(node: Node): string | undefined {
  const attrs = attrsOf(node)
  return ['label', 'text'].find((name) => typeof attrs[name] === 'string' && attrs[name] !== '')
}

function leafText(node: Node): string {
  if (node.isText) return node.text!
  const role = roleOf(node)
  if (role === 'hardBreak') return '\n'
  const attrs = attrsOf(node)
  const name = role === 'inlineMath' ? 'latex' : labelAttr(node)
  const label = name ? String(attrs[name] ?? '') : ''
  return role === 'mention' && name === 'label' ? `${attrs.mentionSuggestionChar ?? '@'}${label}` : label
}

const joinedText = cachedByNode((node) => node.children.map(inlineText).join(''))

/** The text of a textblock or an inline node. */
export function inlineText(node: Node): string {
  if (node.childCount === 0) return node.isInline ? leafText(node) : ''
  return node.childCount === 1 ? inlineText(node.children[0]!) : joinedText(node)
}

/** An attribute's value as a reader sees it: a list with commas, true as yes, and false as nothing. */
export function valueText(value: unknown): string {
  if (value == null || value === false) return ''
  if (Array.isArray(value)) return value.join(', ')
  return value === true ? 'yes' : typeof value === 'object' ? JSON.stringify(value) : String(value)
}

function leafBlockText(node: Node): string {
  const [attrs, { textAttr }] = [attrsOf(node), layoutOf(node)]
  return textAttr ? valueText(attrs[textAttr]) : String(attrs.latex ?? attrs.alt ?? '')
}

/** The text of any node, with a line per block and tabs between cells. It stops soon after `limit` characters. */
export function readerText(node: Node, limit = Infinity): string {
  if (!isContainer(node)) return inlineText(node)
  if (node.childCount === 0) return leafBlockText(node)
  const parts: string[] = hasHeader(node) ? [String(attrsOf(node).title ?? '')] : []
  let left = limit
  for (const child of node.children) {
    if (left < 0) break
    parts.push(readerText(child, left))
    left -= parts.at(-1)!.length + 1
  }
  const { isRecord, isHeader } = layoutOf(node)
  if (isRecord)
    return [parts.slice(0, node.childCount - 1).join('\t'), parts[node.childCount - 1]].filter(Boolean).join('\n')
  return parts.join(isRow(node) || isHeader ? '\t' : '\n')
}

/** A text node or an inline atom, and the offsets of its text. An image takes no room. */
export interface Leaf {
  readonly node: Node
  readonly from: number
  readonly to: number
}

/** Rebuilds a textblock leaf by leaf, also inside inline nodes that hold text. One that is left empty goes too. */
export function mapLeaves(textblock: Node, map: (leaf: Leaf) => readonly Node[]): Node {
  let offset = 0
  const rebuild = (parent: Node): Node =>
    mapChildren(parent, (node) => {
      if (node.childCount > 0) return [rebuild(node)].filter((rebuilt) => rebuilt.childCount > 0)
      const from = offset
      offset += leafText(node).length
      return map({ node, from, to: offset })
    })
  return rebuild(textblock)
}

export function leavesOf(textblock: Node): Leaf[] {
  const leaves: Leaf[] = []
  mapLeaves(textblock, (leaf) => {
    leaves.push(leaf)
    return [leaf.node]
  })
  return leaves
}

/** An offset in a block's text, counted with one unit for each inline node. */
export function unitOffset(textblock: Node, offset: number): number {
  const atoms = leavesOf(textblock).filter((leaf) => !leaf.node.isText && leaf.to <= offset)
  return atoms.reduce((units, { from, to }) => units + 1 - (to - from), offset)
}

/** The offsets at which an inline node with text of its own begins or ends. A word does not run across them. */
export function inlineEdges(textblock: Node): number[] {
  let offset = 0
  return textblock.children.flatMap((child) => {
    const from = offset
    offset += inlineText(child).length
    return child.isText || offset === from ? [] : [from, offset]
  })
}

export interface Span {
  readonly from: number
  readonly to: number
}

/** The items, sorted and not overlapping, that share characters with `span`. */
export function overlapping<T extends Span>(items: readonly T[], span: Span): T[] {
  const from = firstIndex(items.length, (i) => items[i]!.to > span.from)
  let to = from
  while (to < items.length && items[to]!.from < span.to) to++
  return items.slice(from, to)
}

function cutLeaf(leaf: Leaf, from: number, to: number): Node[] {
  if (from >= to) return []
  if (from === leaf.from && to === leaf.to) return [leaf.node]
  return leaf.node.isText ? [createText(leaf.node.text!.slice(from - leaf.from, to - leaf.from), leaf.node.marks)] : []
}

export interface TextEdit extends Span {
  /** The offset of a character in or beside the span, whose formatting new text takes. */
  readonly host: number
  readonly insert: (marks: readonly Mark[]) => readonly Node[]
}

/** Applies edits that are sorted and do not overlap. Atoms that take no room are never removed. */
export function editText(textblock: Node, edits: readonly TextEdit[]): Node {
  if (inlineText(textblock) === '') {
    return withChildren(textblock, [...textblock.children, ...edits.flatMap((edit) => edit.insert([]))])
  }
  let first = 0
  return mapLeaves(textblock, (leaf) => {
    if (leaf.from === leaf.to) return [leaf.node]
    while (first < edits.length && edits[first]!.to < leaf.from) first++
    const nodes: Node[] = []
    let offset = leaf.from
    for (let i = first; i < edits.length && edits[i]!.from <= leaf.to; i++) {
      const edit = edits[i]!
      nodes.push(...cutLeaf(leaf, offset, edit.from))
      if (edit.host >= leaf.from && edit.host < leaf.to)
        for (const node of edit.insert(leaf.node.marks)) nodes.push(node)
      offset = Math.max(offset, edit.to)
    }
    return [...nodes, ...cutLeaf(leaf, offset, leaf.to)]
  })
}

/** Changes the marks within spans that are sorted and do not overlap. */
export function editMarks(textblock: Node, spans: readonly Span[], change: (node: Node) => readonly Mark[]): Node {
  return mapLeaves(textblock, (leaf) => {
    if (leaf.from === leaf.to) return [leaf.node]
    const nodes: Node[] = []
    let offset = leaf.from
    for (const span of overlapping(spans, leaf)) {
      const [from, to] = [Math.max(span.from, leaf.from), Math.min(span.to, leaf.to)]
      nodes.push(...cutLeaf(leaf, offset, from), ...cutLeaf(leaf, from, to).map((node) => node.mark(change(node))))
      offset = to
    }
    return [...nodes, ...cutLeaf(leaf, offset, leaf.to)]
  })
}
