/** Finds the server's locations in an editor's document, whatever its schema, and decorates them. */
import type { Node } from 'prosemirror-model'
import type { EditorState, Transaction } from 'prosemirror-state'
import { Decoration } from 'prosemirror-view'
import { positionsIn } from '../../document/merging/alignment.ts'
import { type Quote, relocate } from '../../document/quote.ts'
import type { Span } from '../../document/text.ts'
import type { EditorLocation, EditView, Point } from '../../server/editor-backend/protocol.d.ts'
import { h } from './dom.ts'

export interface EditorRange {
  readonly from: number
  readonly to: number
  readonly isBlock: boolean
}

/** The page's mark on a transaction with someone else's change. */
export const REMOTE = 'stet-remote'

/** Nothing is mapped through such a change, since y-prosemirror replaces the whole document for one. */
export const isRemote = (transaction: Transaction): boolean =>
  transaction.docChanged && (transaction.getMeta('y-sync$') ?? transaction.getMeta(REMOTE)) !== undefined

function nodeAt(doc: Node, path: readonly number[]): [Node, number] | undefined {
  let [node, position] = [doc, -1]
  for (const index of path) {
    if (node.inlineContent || index >= node.childCount) return undefined
    position++
    for (let i = 0; i < index; i++) position += node.child(i).nodeSize
    node = node.child(index)
  }
  return [node, position]
}

/** The quote with all of its context: at its offset, or else the first. It is cheap enough to try on every block. */
function exactMatch(text: string, { quote, offset, prefix, suffix }: Quote): number | undefined {
  const [whole, near] = [prefix + quote + suffix, offset - prefix.length]
  const at = text.startsWith(whole, near) && near <= text.length ? near : whole ? text.indexOf(whole) : -1
  return at < 0 ? undefined : at + prefix.length
}

export const textOf = (block: Node): string => block.children.map((child) => child.text ?? '\ufffc').join('')

/** Where the quote is in a textblock. In the block that it is `expected` in, its context may have changed or gone. */
function inText(node: Node, position: number, wanted: Quote, expected = false): EditorRange | undefined {
  if (!node.inlineContent) return undefined
  const text = textOf(node)
  if (!expected && text !== '' && wanted.prefix + wanted.quote + wanted.suffix === '') return undefined
  const from = expected
    ? (relocate(text, wanted)?.from ?? exactMatch(text, { ...wanted, prefix: '', suffix: '' }))
    : exactMatch(text, wanted)
  if (from === undefined) return undefined
  const positionOf = (units: number): number => {
    let [left, found] = [units, position + 1]
    for (const child of node.children) {
      const taken = Math.min(left, child.text?.length ?? 1)
      ;[left, found] = [left - taken, found + (child.isText ? taken : taken * child.nodeSize)]
    }
    return found
  }
  return { from: positionOf(from), to: positionOf(from + wanted.quote.length), isBlock: false }
}

type Matcher = (block: Node, position: number) => EditorRange | undefined

/** Of the matches in all blocks, the one that is closest to the position `near`. */
function nearest(doc: Node, near: number, match: Matcher): EditorRange | undefined {
  let best: EditorRange | undefined
  doc.descendants((node, position) => {
    const found = match(node, position)
    if (found && (!best || Math.abs(found.from - near) < Math.abs(best.from - near))) best = found
    return !node.inlineContent
  })
  return best
}

const wholeBlock = (node: Node, from: number): EditorRange => ({ from, to: from + node.nodeSize, isBlock: true })

/** Tries the block at the path, then the nearest block with the same text, then the block at the path again, loosely. */
export function find(doc: Node, location: EditorLocation): EditorRange | undefined {
  const match: Matcher = (node, position) => {
    if ('quote' in location) return inText(node, position, location)
    const opening = node.textBetween(0, Math.min(node.content.size, 400))
    return opening.startsWith(location.opening) ? wholeBlock(node, position) : undefined
  }
  const there = nodeAt(doc, location.path)
  const text = 'quote' in location ? location.prefix + location.quote + location.suffix : location.opening
  const found = (there && match(...there)) ?? (text ? nearest(doc, there?.[1] ?? doc.content.size, match) : undefined)
  return found ?? (there && ('quote' in location ? inText(...there, location, true) : wholeBlock(...there)))
}

export function positionAt(doc: Node, { path, offset }: Point): number | undefined {
  const [node, position] = nodeAt(doc, path) ?? []
  return node && position! + 1 + Math.min(offset, node.content.size)
}

/** The selection as it was at one moment. It stays on its text while the document changes. */
export class HeldRange {
  private doc: Node
  private range: Span

  constructor({ doc, selection: { from, to } }: EditorState) {
    ;[this.doc, this.range] = [doc, { from, to }]
  }

  in(doc: Node): Span {
    const move = positionsIn(this.doc, doc)
    const [from, to] = [move(this.range.from), move(this.range.to)]
    ;[this.doc, this.range] = [doc, { from, to: Math.max(from, to) }]
    return this.range
  }
}

export function marked({ from, to, isBlock }: EditorRange, attrs: Record<string, string>, spec = {}): Decoration[] {
  return from === to ? [] : [(isBlock ? Decoration.node : Decoration.inline)(from, to, attrs, spec)]
}

/** What is removed is struck out, and what is inserted shows after it without being in the document. */
export function editDecorations(
  doc: Node,
  { spot, fate, inserted, side }: EditView,
  id: string,
  more = '',
): Decoration[] {
  const found = find(doc, spot)
  if (!found) return []
  const widget = (): HTMLElement =>
    h('ins', { class: `stet-inserted ${found.isBlock ? 'stet-block' : ''} ${more}`, 'data-stet': id }, inserted)
  return [
    ...(fate === 'kept' ? [] : marked(found, { class: `stet-${fate} ${more}`, 'data-stet': id }, { id })),
    ...(inserted
      ? [
          Decoration.widget(side === 'before' ? found.from : found.to, widget, {
            id,
            key: `${id} ${more} ${inserted}`,
            side: 1,
            marks: [],
          }),
        ]
      : []),
  ]
}
