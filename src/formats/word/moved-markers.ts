/** A tracked move leaves its bookmarks and comments in the deleted paragraphs. They follow when it is accepted. */
import { setIfUndefined } from 'lib0/map'
import type { Node } from 'prosemirror-model'
import { type Block, replaceBlocks } from '../../document/blocks.ts'
import { attrsOf, filterChildren, withChildren } from '../../document/node.ts'
import { Units } from '../../document/patch/inline.ts'
import { isUnseen } from '../../document/schema/word.ts'
import type { Change } from './changes.ts'
import { keptOf } from './nodes.ts'
import { wordsIn } from './read-inline.ts'
import { xmlOf } from './write.ts'
import { attrIn, parseFragment, parseXml } from './xml.ts'

const MARKER = /^<w:(bookmark|comment)(?:Range)?(Start|End|Reference)\s/

function markerOf(leaf: Node): { range: string; side: string } | undefined {
  const { xml = '' } = keptOf(leaf)
  const [, kind, side] = MARKER.exec(xml) ?? []
  return side ? { range: kind! + attrIn(xml, 'w:id'), side } : undefined
}

const wordsOf = (paragraph: Node): string => wordsIn(parseXml(xmlOf(paragraph)))

/** Each deleted paragraph with the one that its author inserted at the same time, with the same words. */
function movedParagraphs(changes: readonly Change[]): [Block, Block][] {
  const halves = new Map<string, Record<'added' | 'removed', Block[]>>()
  const seen = new Set<Node>()
  for (const { userId, createdAt, parts } of changes)
    for (const { block, kind } of parts) {
      const { node } = block
      if (kind === 'changed' || !node.isTextblock || seen.has(node)) continue
      if (kind === 'removed' && !node.children.every(isUnseen)) continue
      seen.add(node)
      const name = [userId, createdAt, wordsOf(node)].join()
      setIfUndefined(halves, name, () => ({ added: [] as Block[], removed: [] as Block[] }))[kind].push(block)
    }
  return [...halves.values()].flatMap(({ added, removed }) =>
    removed.slice(0, added.length).map((block, n): [Block, Block] => [block, added[n]!]),
  )
}

/** `copy` with those leaves of `original` that `follows`, each after the same words. */
function withMarkersOf(original: Node, copy: Node, follows: (leaf: Node) => boolean): Node {
  const [units, leaves] = [new Units(copy.children), [] as Node[]]
  const shown = units.children.filter(({ node }) => !isUnseen(node))
  const lengthOf = (leaf: Node): number => (leaf.text ?? wordsIn(parseFragment(keptOf(leaf).xml ?? ''))).length
  /** The end of the last word or picture of `copy` that has no more than `offset` characters up to there. */
  const placeAfter = (offset: number): number => {
    let [at, passed] = [0, 0]
    for (const { node, from, to } of offset > 0 ? shown : []) {
      if (passed + lengthOf(node) > offset) return passed < offset ? from + offset - passed : at
      ;[at, passed] = [to, passed + lengthOf(node)]
    }
    return at
  }
  const last = original.children.findLastIndex((leaf) => !markerOf(leaf))
  let [offset, done] = [0, 0]
  for (const [n, leaf] of original.children.entries()) {
    offset += String(attrsOf(leaf).words ?? '').length
    if (!follows(leaf)) continue
    const at = n > last ? units.text.length : Math.max(done, placeAfter(offset))
    const [previous, next] = [units.at(at - 1)?.node.marks ?? [], units.at(at)?.node.marks ?? []]
    const wrappers = previous.filter((mark) => keptOf(mark).open && mark.isInSet(next))
    leaves.push(...units.slice(done, at), leaf.mark([...wrappers, ...leaf.marks.filter((mark) => !keptOf(mark).open)]))
    done = at
  }
  return withChildren(copy, [...leaves, ...units.slice(done, units.text.length)])
}

/** A range that has one end outside the move stays where it is. */
export function withMarkersMoved(doc: Node, changes: readonly Change[]): Node {
  const hasMarkers = ({ node }: Block): boolean => node.isTextblock && node.children.some(markerOf)
  if (!changes.some(({ parts }) => parts.some(({ kind, block }) => kind === 'removed' && hasMarkers(block)))) return doc
  const pairs = movedParagraphs(changes).filter(([original]) => hasMarkers(original))
  const markers = pairs.flatMap(([{ node }]) => node.children.flatMap((leaf) => markerOf(leaf) ?? []))
  const [begun, ended] = ['Start', 'End'].map(
    (one) => new Set(markers.flatMap(({ range, side }) => (side === one ? range : []))),
  )
  const follows = (leaf: Node): boolean => [begun!, ended!].every((ranges) => ranges.has(markerOf(leaf)?.range ?? ''))
  const replacements = pairs.flatMap(([original, copy]): [Block, Node][] => [
    [original, filterChildren(original.node, (leaf) => !follows(leaf))],
    [copy, withMarkersOf(original.node, copy.node, follows)],
  ])
  return replacements.length > 0 ? replaceBlocks(doc, replacements) : doc
}
