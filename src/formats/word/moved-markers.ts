/** A tracked move leaves its bookmarks and comments in the deleted paragraphs. They follow when it is accepted. */

import { setIfUndefined } from 'lib0/map'
import type { Node } from 'prosemirror-model'
import { type Block, replaceBlocks } from '../../document/blocks.ts'
import { attrsOf, filterChildren, withChildren } from '../../document/node.ts'
import { Units } from '../../document/patch/inline.ts'
import { isUnseen } from '../../document/schema/word.ts'
import { inlineText } from '../../document/text.ts'
import type { Change } from './changes.ts'
import { keptOf } from './nodes.ts'
import { wordsIn } from './read-inline.ts'
import { parseFragment } from './xml.ts'

const isMarker = (leaf: Node): boolean => /^<w:(?:bookmark|comment)/.test(keptOf(leaf).xml ?? '')
const hasMarkers = ({ node }: Block): boolean => node.isTextblock && node.children.some(isMarker)

/** Paragraphs, each with the words that one command has deleted or inserted in it. */
type Worded = Map<Block, string>

function isAlike(a: string, b: string): boolean {
  const [words, others] = [a, b].map((text) => new Set(text.split(/\s+/))) as [Set<string>, Set<string>]
  return 2 * [...words].filter((word) => others.has(word)).length >= Math.max(words.size, others.size)
}

/** Each deleted paragraph with the inserted one that has its words, or most of them if it has been edited since. */
function paired(removed: Worded, added: Worded): [Block, Block][] {
  const byWords = new Map<string, Block[]>()
  for (const [block, words] of [...added].toReversed()) setIfUndefined(byWords, words, (): Block[] => []).push(block)
  const same = new Map([...removed].map(([block, words]) => [block, byWords.get(words)?.pop()]))
  const taken = new Set(same.values())
  const rest = [...added.keys()].filter((block) => !taken.has(block) && added.get(block)).toReversed()
  return [...removed].flatMap(([block, words]): [Block, Block][] => {
    const copy =
      same.get(block) ?? (words && rest.length > 0 && isAlike(words, inlineText(rest.at(-1)!.node)) && rest.pop())
    return copy ? [[block, copy]] : []
  })
}

/** The halves of a move have one author and one time. */
function movedParagraphs(changes: readonly Change[]): [Block, Block][] {
  const commands = new Map<string, Record<'added' | 'removed', Worded>>()
  for (const { userId, createdAt, parts } of changes)
    for (const { block, kind, text } of parts) {
      if (kind === 'changed' || !block.node.isTextblock) continue
      if (kind === 'removed' && !block.node.children.every(isUnseen)) continue
      const worded = setIfUndefined(commands, userId + createdAt, () => ({ added: new Map(), removed: new Map() }))[
        kind
      ]
      worded.set(block, (worded.get(block) ?? '') + text.replace(/¶|<\w+>/g, ''))
    }
  const used = new Set<Block>()
  return [...commands.values()]
    .flatMap(({ removed, added }) => paired(removed, added))
    .filter((pair) => pair.every((block) => !used.has(block) && used.add(block)))
}

/** `copy` with the markers of `original`, each after the same words. */
function withMarkersOf(original: Node, copy: Node): Node {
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
  const last = original.children.findLastIndex((leaf) => !isMarker(leaf))
  let [offset, done] = [0, 0]
  for (const [n, leaf] of original.children.entries()) {
    // What others had deleted before the move is not in the copy.
    if (attrsOf(leaf).by === attrsOf(original).deletedBy) offset += String(attrsOf(leaf).words ?? '').length
    if (!isMarker(leaf)) continue
    const at = n > last ? units.text.length : Math.max(done, placeAfter(offset))
    const [previous, next] = [units.at(at - 1)?.node.marks ?? [], units.at(at)?.node.marks ?? []]
    const wrappers = previous.filter((mark) => keptOf(mark).open && mark.isInSet(next))
    leaves.push(...units.slice(done, at), leaf.mark([...wrappers, ...leaf.marks.filter((mark) => !keptOf(mark).open)]))
    done = at
  }
  return withChildren(copy, [...leaves, ...units.slice(done, units.text.length)])
}

export function withMarkersMoved(doc: Node, changes: readonly Change[]): Node {
  if (!changes.some(({ parts }) => parts.some(({ kind, block }) => kind === 'removed' && hasMarkers(block)))) return doc
  const replacements = movedParagraphs(changes)
    .filter(([original]) => hasMarkers(original))
    .flatMap(([original, copy]): [Block, Node][] => [
      [original, filterChildren(original.node, (leaf) => !isMarker(leaf))],
      [copy, withMarkersOf(original.node, copy.node)],
    ])
  return replacements.length > 0 ? replaceBlocks(doc, replacements) : doc
}
