/**
 * The containers of Markdown's dialects. The line that opens one is its first child, and the line that closes it, if it
 * has one, its last. Lines that are attached to a block, such as its attributes, are its siblings.
 */
import type { Node } from 'prosemirror-model'
import { attrsOf, typeOf } from './node.ts'

export const CONTAINER = 'sourceContainer'
/** An opening line, whose title is prose. */
export const TITLE = 'titleLine'

export const hasOpening = (node: Node): boolean =>
  node.childCount > 0 &&
  (typeOf(node) === CONTAINER || (typeOf(node) === 'blockquote' && typeOf(node.child(0)) === TITLE))

export const hasClosing = (node: Node): boolean => typeOf(node) === CONTAINER && attrsOf(node).closed === true

/** The indexes of the children between those two lines. */
export const bodyIndexes = (node: Node): { from: number; to: number } => ({
  from: Number(hasOpening(node)),
  to: node.childCount - Number(hasClosing(node)),
})

/** Which neighbour a line belongs to, if it is attached to one. */
export const attachedTo = (node: Node | undefined): 'previous' | 'next' | undefined =>
  node && typeOf(node) === 'literalBlock' ? (attrsOf(node).attached as 'previous' | 'next' | undefined) : undefined

/** Liquid's `{% raw %}`, inside which braces are text. */
export const isRawTemplate = (node: Node): boolean =>
  hasOpening(node) && /^\{%-? *raw\b/.test(node.child(0).textContent)
