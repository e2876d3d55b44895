/**
 * What a page holds of a document. It has the same blocks in the same places, but lacks the root's attributes, marks on
 * nodes other than text, and unknown keys.
 */
import type { Mark, Node } from 'prosemirror-model'
import {
  attrsOf,
  cachedByNode,
  createMark,
  createNode,
  createText,
  filledAttrs,
  type Kind,
  marksOf,
  typeOf,
  withKeyOf,
} from '../../document/node.ts'
import { nameOfNode, pageName, storedType } from './page-types.ts'
import type { PageNode } from './protocol.d.ts'

const KINDS: Record<string, Kind> = { c: 'container', t: 'textblock', i: 'inline' }

const textWith = (text: string, marks: Mark[]): Node =>
  createText(
    text,
    marks.sort((a, b) => typeOf(a).localeCompare(typeOf(b))),
  )

/** The node without what a page lacks. It has the node's keys. */
export const copyOf: (node: Node) => Node = cachedByNode((node) => {
  const markupOf = (item: Node | Mark) => ({ type: typeOf(item), attrs: filledAttrs(attrsOf(item)) })
  if (node.isText) return textWith(node.text!, marksOf(node).map(markupOf).map(createMark))
  return withKeyOf(node, createNode(node.type.name as Kind, markupOf(node), node.children.map(copyOf)))
})

export function toPage(node: Node): PageNode {
  if (!node.isText) {
    const content = node.childCount > 0 ? node.children.map(toPage) : undefined
    return { type: nameOfNode(node), attrs: filledAttrs(attrsOf(node)), content }
  }
  const marks = marksOf(node).map((mark) => ({
    type: pageName('mark', typeOf(mark)),
    attrs: filledAttrs(attrsOf(mark)),
  }))
  return { type: 'text', text: node.text!, marks: marks.length > 0 ? marks : undefined }
}

/** A copy, as `copyOf` makes them, with new keys. */
export function fromPage(json: PageNode): Node {
  const markupOf = ({ type, attrs }: PageNode) => ({ type: storedType(type), attrs: filledAttrs(attrs) })
  return json.text
    ? textWith(json.text, (json.marks ?? []).map(markupOf).map(createMark))
    : createNode(KINDS[json.type[0]!] ?? 'container', markupOf(json), json.content?.map(fromPage))
}
