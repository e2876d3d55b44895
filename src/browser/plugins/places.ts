/** The server's places in an editor's document, of whatever schema. */
import type { Node, ResolvedPos } from 'prosemirror-model'
import type { EditorState, Transaction } from 'prosemirror-state'
import { Decoration } from 'prosemirror-view'
import { type Quote, relocate } from '../../document/quote.ts'
import type { Edit, Point, Spot } from '../../server/editor-backend/protocol.d.ts'
import { h } from './dom.ts'

export interface Found {
  readonly from: number
  readonly to: number
  readonly isBlock: boolean
}

/** y-prosemirror replaces the whole document for a peer's change, so nothing can be mapped through one. */
export const isRemote = (transaction: Transaction): boolean =>
  transaction.docChanged && transaction.getMeta('y-sync$') !== undefined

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

/** Where the quote is in a textblock. In the block that it is `expected` in, its context may have changed or gone. */
function inText(node: Node, position: number, wanted: Quote, expected: boolean): Found | undefined {
  if (!node.inlineContent) return undefined
  const text = node.children.map((child) => child.text ?? '\ufffc').join('')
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

/** At its path if it is there, and else the nearest block that fits. */
export function find(doc: Node, spot: Spot): Found | undefined {
  const fits = (node: Node, position: number): Found | undefined => {
    if ('quote' in spot) return inText(node, position, spot, false)
    const opening = node.textBetween(0, Math.min(node.content.size, 400))
    return opening.startsWith(spot.opening)
      ? { from: position, to: position + node.nodeSize, isBlock: true }
      : undefined
  }
  const there = nodeAt(doc, spot.path)
  let found = there && fits(...there)
  if (found) return found
  const distance = ({ from }: Found): number => Math.abs(from - (there?.[1] ?? doc.content.size))
  if ('quote' in spot ? spot.prefix + spot.quote + spot.suffix : spot.opening)
    doc.descendants((node, position) => {
      const other = fits(node, position)
      if (other && (!found || distance(other) < distance(found))) found = other
      return !node.inlineContent
    })
  if (found || !there) return found
  return 'quote' in spot
    ? inText(...there, spot, true)
    : { from: there[1], to: there[1] + there[0].nodeSize, isBlock: true }
}

export function pointAt($position: ResolvedPos): Point {
  let depth = $position.depth
  while ($position.node(depth).isInline) depth--
  return {
    path: Array.from({ length: depth }, (_, above) => $position.index(above)),
    offset: $position.pos - $position.start(depth),
  }
}

export const selectionIn = ({ selection }: EditorState): { from: Point; to: Point } => ({
  from: pointAt(selection.$from),
  to: pointAt(selection.$to),
})

export function marked({ from, to, isBlock }: Found, attrs: Record<string, string>, spec = {}): Decoration[] {
  return from === to ? [] : [(isBlock ? Decoration.node : Decoration.inline)(from, to, attrs, spec)]
}

/** What is removed is struck out, and what is inserted shows after it without being in the document. */
export function editDecorations(doc: Node, { spot, fate, inserted, side }: Edit, id: string, more = ''): Decoration[] {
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
