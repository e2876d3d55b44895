/** An element's children addressed by units, as in a patch: a character of text, or a whole element. */
import * as Y from 'yjs'
import { type Child, childrenOf, type Parent, type TextDelta } from './encoding.ts'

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
export type Insertable = Y.XmlElement | Required<TextDelta>

function insertText(text: Y.XmlText, index: number, deltas: readonly TextDelta[]): void {
  let at = index
  for (const { insert, attributes } of deltas) {
    text.insert(at, insert as string, { ...attributes })
    at += (insert as string).length
  }
}

/** Makes Yjs children of these. Text that is side by side goes into one Y.XmlText. */
export function asChildren(pieces: readonly Insertable[]): Child[] {
  const groups: (Y.XmlElement | TextDelta[])[] = []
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
function cut(text: Y.XmlText, from: number, to: number): Insertable[] {
  let offset = 0
  const pieces = text.toDelta().flatMap(({ insert, attributes = {} }: TextDelta) => {
    const part = (insert as string).slice(Math.max(0, from - offset), Math.max(0, to - offset))
    offset += (insert as string).length
    return part ? { insert: part, attributes } : []
  })
  text.delete(from, to - from)
  return pieces
}

/** What is known of the people in a document. */
export interface Peers {
  /** The offsets of their cursors in a text. */
  cursorsIn(text: Y.XmlText): number[]
  /** Milliseconds until nobody counts as typing in this element or text. */
  busyFor(type: Parent | Y.XmlText): number
}

export const NOBODY: Peers = { cursorsIn: () => [], busyFor: () => 0 }

/**
 * Leaves the children as editors write them: no two texts side by side, and no empty one beside an element. An editor
 * would otherwise rewrite the block at its next keystroke, and lose whatever was typed there meanwhile. Of texts that
 * are joined, the one in use survives.
 */
export function normalise(parent: Parent, peers: Peers): void {
  const children = childrenOf(parent)
  const weight = (text: Y.XmlText): number =>
    (peers.busyFor(text) > 0 ? 2e9 : 0) + (peers.cursorsIn(text).length > 0 ? 1e9 : 0) + text.length
  for (let to = children.length; to > 0; to--) {
    let from = to
    while (children[from - 1] instanceof Y.XmlText) from--
    const texts = children.slice(from, to) as Y.XmlText[]
    if (texts.length === 0) continue
    const kept = texts.reduce((best, text) => (weight(text) > weight(best) ? text : best))
    const at = texts.indexOf(kept)
    const contentOf = (some: readonly Y.XmlText[]): TextDelta[] => some.flatMap((text) => text.toDelta())
    insertText(kept, kept.length, contentOf(texts.slice(at + 1)))
    insertText(kept, 0, contentOf(texts.slice(0, at)))
    parent.delete(from + at + 1, texts.length - at - 1)
    parent.delete(from, kept.length === 0 && texts.length < children.length ? at + 1 : at)
    to = from + 1
  }
}

/**
 * How long to wait before replacing these units, because that rewrites or removes a text in which someone is typing.
 * Undefined if the texts stay as they are, whoever types.
 */
export function hazardOf(
  layout: readonly Placed[],
  from: number,
  to: number,
  pieces: readonly Insertable[],
  peers: Peers,
): number | undefined {
  const touched = layout.filter((placed) => placed.from <= to && from <= placed.to)
  const texts = touched.filter(({ child }) => child instanceof Y.XmlText)
  const waits = texts.map(({ child }) => peers.busyFor(child)).sort((a, b) => b - a)
  if (pieces.some(isElement)) {
    const cursors = texts.flatMap((placed) =>
      peers.cursorsIn(placed.child as Y.XmlText).map((offset) => placed.from + offset),
    )
    return texts.length === 1 && cursors.some((at) => at < from) && cursors.some((at) => at > to) ? waits[0] : 0
  }
  const isEmptied =
    pieces.length === 0 && layout.length > 1 && texts.every((placed) => from <= placed.from && placed.to <= to)
  if (isEmptied) return waits[0] ?? 0
  return touched.some((placed) => placed.child instanceof Y.XmlElement && from <= placed.from && placed.to <= to)
    ? (waits[1] ?? 0)
    : undefined
}

/** Replaces units. */
export function spliceChildren(
  parent: Parent,
  from: number,
  to: number,
  pieces: readonly Insertable[],
  peers: Peers,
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
  else if (pieces.some(isElement)) insertIntoText(parent, host, from, pieces, peers)
  else insertText(host.child as Y.XmlText, from - host.from, pieces as TextDelta[])
}

const isElement = (piece: Insertable): boolean => piece instanceof Y.XmlElement

function insertIntoText(parent: Parent, host: Placed, from: number, pieces: readonly Insertable[], peers: Peers): void {
  const [text, at] = [host.child as Y.XmlText, from - host.from]
  const [first, last] = [pieces.findIndex(isElement), pieces.findLastIndex(isElement)]

  // Yjs cannot split a text, so one side is written anew: a side without a cursor, or else the shorter.
  const cursors = peers.cursorsIn(text)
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
    insertText(text, at, pieces.slice(0, first) as TextDelta[])
  } else {
    parent.insert(host.index, asChildren([...cut(text, 0, at), ...pieces.slice(0, last + 1)]))
    insertText(text, 0, pieces.slice(last + 1) as TextDelta[])
  }
}
