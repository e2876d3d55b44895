/** Text that a Markdown file keeps as it is typed. It has the mark `verbatim`, whose `kind` says what it is to a reader. */
import type { Node } from 'prosemirror-model'
import { attrsOf, typeOf } from './node.ts'
import { inlineText, leavesOf, type Span } from './text.ts'

/**
 * Without a kind it stands among the words, as a formula does. A `key` names a field, and a `line` ends a line that has a
 * meaning. A reader sees nothing of what is `hidden`, nor of what is `attached` to its block or to the span before it.
 */
export type LiteralKind = 'key' | 'line' | 'hidden' | 'attached'

export const isLiteral = (node: Node): boolean => node.marks.some((mark) => typeOf(mark) === 'verbatim')

export function kindOf(node: Node): LiteralKind | undefined {
  const mark = node.marks.find((one) => typeOf(one) === 'verbatim')
  return mark && (attrsOf(mark).kind as LiteralKind | undefined)
}

export const isAttached = (node: Node): boolean => kindOf(node) === 'attached'

/** A textblock's text between the attachments at its ends, without the spaces beside those. */
export function proseSpan(textblock: Node): Span {
  const text = inlineText(textblock)
  const [first, last] = [textblock.firstChild, textblock.lastChild]
  if (!first || !last || !(isAttached(first) || isAttached(last))) return { from: 0, to: text.length }
  if (first === last) return { from: text.length, to: text.length }
  const from = isAttached(first) ? text.length - text.slice(first.text!.length).trimStart().length : 0
  const start = leavesOf(textblock).at(-1)!.from
  // Right after a link, attributes are the link's and not the block's.
  const isBlocks = isAttached(last) && (from > 0 || typeOf(textblock) === 'heading' || /\s/.test(text[start - 1] ?? ''))
  return { from, to: isBlocks ? Math.max(from, text.slice(0, start).trimEnd().length) : text.length }
}

export function proseText(textblock: Node): string {
  const { from, to } = proseSpan(textblock)
  return inlineText(textblock).slice(from, to)
}
