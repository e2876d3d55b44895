/** What a prompt is about: a range of the document, and the text around it. */
import type { Node } from 'prosemirror-model'
import { findQuote } from '../commands/quotes.ts'
import { type Block, positionIn } from '../document/blocks.ts'
import { EditorPositions, type PositionRange } from '../document/editor-positions.ts'
import { StetError } from '../document/errors.ts'
import { leavesOf, readerText } from '../document/text.ts'
import type { Caller } from '../engine/session/caller.ts'
import type { Snapshot, StoredDocument } from '../stores/store.ts'
import type * as Api from './api.d.ts'

/** The position of an offset in a textblock's text. */
function positionAt({ node, parent, index }: Block, offset: number, isEnd: boolean): number {
  const atoms = leavesOf(node).filter(
    (leaf) => !leaf.node.isText && (leaf.to < offset || (leaf.to === offset && (!isEnd || leaf.from < offset))),
  )
  return (
    positionIn(parent!, index) +
    1 +
    atoms.reduce((units, leaf) => units + leaf.node.nodeSize - (leaf.to - leaf.from), offset)
  )
}

/** In the projection's positions. Without `given`, what the caller's user has selected in a live document, if anything. */
export function rangeOfSelection(
  caller: Caller,
  stored: StoredDocument,
  snapshot: Snapshot,
  given: Api.Selection | undefined,
): PositionRange | undefined {
  const { doc, schema } = snapshot
  if (!given) {
    const all = stored.selections?.() ?? []
    // An editor need not give its user an id. One that does, and is someone else's, is not this user's.
    return (
      all.find(({ user }) => user.id === caller.user) ??
      all.find(({ user }) => user.id === undefined || caller.signsAsUser)
    )
  }
  if ('from' in given) {
    const positions = new EditorPositions(doc, schema)
    const [from, to] = [Math.min(given.from, given.to), Math.max(given.from, given.to)]
    if (!Number.isInteger(from) || !Number.isInteger(to) || from < 0 || to > positions.size)
      throw new StetError('INVALID_ARGUMENT', `The selection must be within 0 and ${positions.size}.`, {
        argument: 'selection',
      })
    return { from: positions.toProjection(from), to: positions.toProjection(to) }
  }
  const draft = caller.workspace.scratchDraft({ doc, schema }, caller.recall(stored, snapshot))
  if (given.find !== undefined) {
    const { block, from, to } = findQuote(draft, { ...given, find: given.find }).byBlock[0]![0]!
    return { from: positionAt(block, from, false), to: positionAt(block, to, true) }
  }
  if (given.target === undefined) return undefined
  const { node, parent, index } = draft.place(given.target)
  const [from, inset] = [parent ? positionIn(parent, index) : -1, node.isTextblock || !parent ? 1 : 0]
  return { from: from + inset, to: from + node.nodeSize - inset }
}

const words = new Intl.Segmenter(undefined, { granularity: 'word' })

/** A model that is given part of a word completes it, and the rest would then stand twice. */
export function widenToWords(doc: Node, range: PositionRange): PositionRange {
  const edge = (position: number, side: 0 | 1): number => {
    const { parent, parentOffset } = doc.resolve(position)
    if (!parent.inlineContent) return position
    const text = parent.children.map((child) => child.text ?? '\ufffc'.repeat(child.nodeSize)).join('')
    const word = words.segment(text).containing(parentOffset)
    const isInside = word && word.index < parentOffset && (word.isWordLike || !word.segment.includes('\ufffc'))
    return isInside ? position - parentOffset + word.index + side * word.segment.length : position
  }
  return range.from === range.to ? range : { from: edge(range.from, 0), to: edge(range.to, 1) }
}

export const textBetween = (doc: Node, from: number, to: number): string =>
  from < to ? readerText(doc.cut(from, to)) : ''
