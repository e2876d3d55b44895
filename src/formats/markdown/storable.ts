/** Edited blocks as a file can have them, where that is plain from the edit. */
import type { Node } from 'prosemirror-model'
import { hasOpening } from '../../document/containers.ts'
import { isLiteral } from '../../document/literals.ts'
import { attrsOf, createText, typeOf, withChildren, withKeyOf, withMarkup } from '../../document/node.ts'
import { isCell, isItem, isParagraph } from '../../document/schema/roles.ts'
import { inlineText } from '../../document/text.ts'
import { cannotHold } from './meaning.ts'
import type { MarkdownWriter } from './write.ts'

const isEmptyParagraph = (node: Node): boolean => isParagraph(node) && node.childCount === 0

/** A callout without a title is an alert, and an alert's kind that is set on a callout goes into its first line. */
function calloutOrAlert(quote: Node): Node {
  const [title, ...body] = quote.children as [Node, ...Node[]]
  const { alert } = attrsOf(quote)
  const bare = /^\[!(\w+)\]\s*$/.exec(inlineText(title))?.[1]
  if (bare) return withChildren(withMarkup(quote, { attrs: { alert: alert ?? bare } }), body)
  if (!alert) return quote
  const [kind, ...words] = title.children as [Node, ...Node[]]
  const renamed = createText(
    kind.text!.replace(/[\w-]+/, () => String(alert)),
    kind.marks,
  )
  return withChildren(withMarkup(quote, { attrs: undefined }), [withChildren(title, [renamed, ...words]), ...body])
}

/** Source that is alone in its block is whatever block it reads as. */
function asRead(node: Node, writer: MarkdownWriter): Node {
  const isSource = (child: Node): boolean => (child.marks.length === 1 ? isLiteral(child) : child.text?.trim() === '')
  if (typeOf(node) !== 'rawBlock' && !(isParagraph(node) && node.children.every(isSource))) return node
  const read = writer.read(inlineText(node).trim())
  if (!read || isParagraph(read) || typeOf(read) === typeOf(node)) return node
  return read.isTextblock && typeOf(node) === 'rawBlock' ? withKeyOf(node, read) : read
}

/** Markdown has no empty paragraph. One that has lost its text goes, and one that was never there is refused. */
export function storable(node: Node, writer: MarkdownWriter): Node[] {
  if (isEmptyParagraph(node)) {
    if (writer.original(node)) return []
    throw cannotHold('an empty paragraph')
  }
  if (isCell(node) || writer.original(node) === node) return [node]
  if (node.isTextblock) return [asRead(node, writer)]
  const isBare = isItem(node) && node.children.every(isEmptyParagraph)
  const keepsLead = isBare || (typeOf(node) === 'taskItem' && isParagraph(node.firstChild!))
  const rest = node.children.slice(keepsLead ? 1 : 0).filter((child) => !(isItem(node) && isEmptyParagraph(child)))
  const children = rest.flatMap((child) => storable(child, writer))
  const tidied = withChildren(node, keepsLead ? [node.firstChild!, ...children] : children)
  return [typeOf(tidied) === 'blockquote' && hasOpening(tidied) ? calloutOrAlert(tidied) : tidied]
}
