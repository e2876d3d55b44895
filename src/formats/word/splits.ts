/** A paragraph that a command has split is revised as one, so that each half keeps its fields, bookmarks and comments. */
import type { Node } from 'prosemirror-model'
import { compareChildren } from '../../document/changes.ts'
import { attrsOf, createNode, keyOf, typeOf, withChildren } from '../../document/node.ts'
import { inlineText } from '../../document/text.ts'

/** Stands where the paragraph is split, until it is written. */
const SPLIT = createNode('inline', { type: 'hardBreak', attrs: { isSplit: true } })
const OPENING = 20

function isSplitInto(old: Node | undefined, parts: readonly Node[]): old is Node {
  if (!old?.isTextblock || parts.length < 2 || parts.some((part) => typeOf(part) !== typeOf(old))) return false
  const [whole, texts] = [inlineText(old), parts.map((part) => inlineText(part).trim())]
  let at = -1
  return texts.every((text, n) => {
    const opening = text.slice(0, OPENING)
    at = whole.indexOf(opening, at + 1)
    return text !== '' && at >= 0 && !texts[n - 1]?.includes(opening)
  })
}

export function withSplitsJoined(old: readonly Node[], now: readonly Node[], isNew: (node: Node) => boolean): Node[] {
  const result = [...now]
  let limit = now.length
  for (const { fromA, toA, fromB, toB } of compareChildren(old, now).gaps.toReversed()) {
    if (toA - fromA > 1 || !now.slice(fromB, toB).every(isNew)) continue
    const ways: [number, number, number][] =
      toA > fromA
        ? [[fromA, fromB, toB]]
        : [
            [fromA - 1, fromB - 1, toB],
            [toA, fromB, toB + 1],
          ]
    const way = ways.find(([at, from, to]) => to <= limit && isSplitInto(old[at], now.slice(from, to)))
    if (!way) continue
    const [original, parts] = [old[way[0]]!, now.slice(way[1], way[2])]
    const own = parts.find((part) => keyOf(part) === keyOf(original)) ?? original
    const leaves = parts.flatMap((part, n) => (n > 0 ? [SPLIT, ...part.children] : part.children))
    result.splice(way[1], parts.length, withChildren(own, leaves))
    limit = way[1]
  }
  return result
}

/** The content of each half. */
export function splitLeaves(leaves: readonly Node[]): Node[][] {
  const halves: Node[][] = [[]]
  for (const leaf of leaves)
    if (attrsOf(leaf).isSplit) halves.push([])
    else halves.at(-1)!.push(leaf)
  return halves
}
