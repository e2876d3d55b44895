/** A thread in a row is a discussion of that row. It goes by the row's stored id, since cells change too often for a quote. */

import type { Node } from 'prosemirror-model'
import { type Block, closest, walk, wholeOf } from '../document/blocks.ts'
import { StetError } from '../document/errors.ts'
import type { Attrs } from '../document/node.ts'
import type { Thread } from '../document/review.ts'
import { isDatabaseRow, storedId } from './model.ts'

/** What a new thread keeps in its `data` if it is on a row, or on words in one. */
export function rowDataFor(block: Block, isOnWords: boolean): Attrs | undefined {
  const row = closest(block, isDatabaseRow)
  return row && (isOnWords || row.node === block.node) ? { databaseRow: storedId(row.node) } : undefined
}

/** For a thread on a whole row, gives that row, or null if it is gone. For any other thread, undefined. */
export function rowFinder(doc: Node): (thread: Thread) => Block | null | undefined {
  let rows: Map<unknown, Block> | undefined
  return ({ data, anchor }) => {
    if (!data?.databaseRow || !anchor?.whole) return undefined
    if (!rows) {
      rows = new Map()
      walk(wholeOf(doc), (block) => void (isDatabaseRow(block.node) && rows!.set(storedId(block.node), block)))
    }
    return rows.get(data.databaseRow) ?? null
  }
}

/** The stored id of the row that a thread is in, if any. */
export function rowOfThread(thread: Thread, locate: (thread: Thread) => { block: Block } | undefined): unknown {
  const row = thread.data?.databaseRow ? undefined : closest(locate(thread)?.block, isDatabaseRow)
  return row ? storedId(row.node) : thread.data?.databaseRow
}

/** A discussion is a record of what was decided: once resolved it stays so, and nobody removes others' part in it. */
export function assertMayChange(
  thread: Thread,
  removesOthers: boolean,
  locate: Parameters<typeof rowOfThread>[1],
): void {
  if (!(thread.resolvedAt || removesOthers) || rowOfThread(thread, locate) === undefined) return
  const message = thread.resolvedAt
    ? 'That discussion of a row is resolved, which closes it for good. Begin another.'
    : "That discussion of a row has other people's comments. Resolve it instead."
  throw new StetError('FORBIDDEN', message)
}
