/** An element's children addressed by units, as in a patch: a character of text, or a whole element. */
import * as Y from 'yjs'
import { type Child, childrenOf, type Parent, type Stretch } from './encoding.ts'

export interface Placed {
  readonly child: Child
  readonly index: number
  readonly from: number
  readonly to: number
}

export function layoutOf(parent: Parent): Placed[] {
  let from = 0
  return childrenOf(parent).map((child, index) => {
    const placed = { child, index, from, to: from + (child instanceof Y.XmlText ? child.length : 1) }
    from = placed.to
    return placed
  })
}

/** Text with its attributes, or an element. */
export type Piece = Y.XmlElement | Required<Stretch>

function insertText(text: Y.XmlText, index: number, stretches: readonly Stretch[]): void {
  let at = index
  for (const { insert, attributes } of stretches) {
    text.insert(at, insert as string, { ...attributes })
    at += (insert as string).length
  }
}

/** Pieces as children: neighbouring stretches share one text. */
export function asChildren(pieces: readonly Piece[]): Child[] {
  const groups: (Y.XmlElement | Stretch[])[] = []
  for (const piece of pieces) {
    const last = groups.at(-1)
    if (piece instanceof Y.XmlElement) groups.push(piece)
    else if (Array.isArray(last)) last.push(piece)
    else groups.push([piece])
  }
  return groups.map((group) => {
    if (!Array.isArray(group)) return group
    const text = new Y.XmlText()
    insertText(text, 0, group)
    return text
  })
}

/** Takes a part out of a text, and returns it. */
function cut(text: Y.XmlText, from: number, to: number): Piece[] {
  let offset = 0
  const pieces = text.toDelta().flatMap(({ insert, attributes = {} }: Stretch) => {
    const part = (insert as string).slice(Math.max(0, from - offset), Math.max(0, to - offset))
    offset += (insert as string).length
    return part ? { insert: part, attributes } : []
  })
  text.delete(from, to - from)
  return pieces
}

/**
 * Replaces units. A text is emptied and never removed, so that a keystroke on its way to it still has a home.
 * `cursorsIn` gives the offsets of people's cursors in a text.
 */
export function spliceChildren(
  parent: Parent,
  from: number,
  to: number,
  pieces: readonly Piece[],
  cursorsIn: (text: Y.XmlText) => number[],
): void {
  const layout = layoutOf(parent)
  // The text that loses the first unit takes the new ones, and otherwise one that touches the place.
  const texts = layout.filter((placed) => placed.child instanceof Y.XmlText && placed.from <= from && from <= placed.to)
  const host = to > from ? texts.at(-1) : texts[0]
  for (const { child, index, from: start, to: end } of layout.toReversed()) {
    if (Math.min(end, to) <= Math.max(start, from)) continue
    if (child instanceof Y.XmlText)
      child.delete(Math.max(from, start) - start, Math.min(end, to) - Math.max(start, from))
    else parent.delete(index, 1)
  }
  if (pieces.length === 0) return
  if (!host) parent.insert(layout.filter((placed) => placed.to <= from).length, asChildren(pieces))
  else if (pieces.some(isElement)) insertIntoText(parent, host, from, pieces, cursorsIn)
  else insertText(host.child as Y.XmlText, from - host.from, pieces as Stretch[])
}

const isElement = (piece: Piece): boolean => piece instanceof Y.XmlElement

function insertIntoText(
  parent: Parent,
  host: Placed,
  from: number,
  pieces: readonly Piece[],
  cursorsIn: (text: Y.XmlText) => number[],
): void {
  const [text, at] = [host.child as Y.XmlText, from - host.from]
  const [first, last] = [pieces.findIndex(isElement), pieces.findLastIndex(isElement)]

  // Yjs cannot split a text, so one side is written anew: a side without a cursor, or else the shorter.
  const cursors = cursorsIn(text)
  const cost = (length: number, hasCursor: boolean): number => length * (hasCursor ? 1e9 : 1)
  if (
    cost(
      text.length - at,
      cursors.some((offset) => offset > at),
    ) <=
    cost(
      at,
      cursors.some((offset) => offset < at),
    )
  ) {
    parent.insert(host.index + 1, asChildren([...pieces.slice(first), ...cut(text, at, text.length)]))
    insertText(text, at, pieces.slice(0, first) as Stretch[])
  } else {
    parent.insert(host.index, asChildren([...cut(text, 0, at), ...pieces.slice(0, last + 1)]))
    insertText(text, 0, pieces.slice(last + 1) as Stretch[])
  }
}
