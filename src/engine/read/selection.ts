/** What people have selected, in the terms that commands take. */
import type { Node } from 'prosemirror-model'
import { type Block, blockAt, shownBlock } from '../../document/blocks.ts'
import { tailOf } from '../../document/characters.ts'
import { clip, StetError } from '../../document/errors.ts'
import { isContainer } from '../../document/node.ts'
import { readerText } from '../../document/text.ts'
import type { Selection, Snapshot, StoredDocument } from '../../stores/store.ts'
import type { Memory } from '../session/memory.ts'

const CONTEXT = 80
const MAX_PEOPLE = 10

/** The innermost block at a position; between blocks, the one on the side that `direction` points to. */
export function blockAround(doc: Node, position: number, direction: -1 | 1): Block {
  const $position = doc.resolve(position)
  const path: number[] = []
  for (let depth = 0; depth <= $position.depth && isContainer($position.node(depth)); depth++) {
    const index = $position.index(depth) - (depth === $position.depth && direction < 0 ? 1 : 0)
    const { childCount } = $position.node(depth)
    if (childCount > 0) path.push(Math.max(0, Math.min(index, childCount - 1)))
  }
  return shownBlock(blockAt(doc, path)!)
}

function describe(doc: Node, { user, from, to, focused }: Selection, memory: Memory, characters: number): object {
  const [first, last] = [blockAround(doc, from, 1), blockAround(doc, to, from === to ? 1 : -1)]
  const [$from, $to] = [doc.resolve(from), doc.resolve(to)]
  const textBetween = (start: number, end: number): string =>
    start < end ? readerText(doc.cut(start, end), characters) : ''
  return {
    user,
    text: clip(textBetween(from, to), characters),
    before: $from.parent.inlineContent ? tailOf(readerText(doc.cut($from.start(), from)), CONTEXT) : '',
    after: $to.parent.inlineContent ? clip(textBetween(to, $to.end()), CONTEXT) : '',
    target: memory.idOf(first),
    ...(last.node !== first.node && { through: memory.idOf(last) }),
    focused,
  }
}

/** The selection of the person that the agent works for comes first, if their editor gives its user that id. */
export function readSelections(
  document: StoredDocument,
  { doc, revision }: Snapshot,
  memory: Memory,
  user: string,
  bytes: number,
): object {
  const all = document.selections?.()
  if (!all)
    throw new StetError(
      'COMMAND_UNAVAILABLE',
      'Only a live document, or a file that someone is in with stet open, has selections.',
      { reason: 'host' },
    )
  const isOwn = (selection: Selection): number => Number(selection.user.id === user)
  const selections = all.sort((a, b) => isOwn(b) - isOwn(a)).slice(0, MAX_PEOPLE)
  const characters = Math.max(CONTEXT, bytes / 3 / Math.max(1, selections.filter(({ from, to }) => from < to).length))
  return { revision, selections: selections.map((selection) => describe(doc, selection, memory, characters)) }
}
