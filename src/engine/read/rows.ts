/** What reading a database needs from the engine: a cursor for its rows, and the comments on a row. */

import type { Node } from 'prosemirror-model'
import { rowOfThread } from '../../databases/discussions.ts'
import { isDatabaseRow, storedId } from '../../databases/model.ts'
import type { RowsRequest } from '../../databases/read.ts'
import { byteLength } from '../../formats/pages.ts'
import { threadLocator } from '../../review/threads.ts'
import type { Snapshot } from '../../stores/store.ts'
import { badCursor, packName, unpackName } from './cursors.ts'
import { COMMENTS_NOTE, contentText } from './review.ts'

export const isRowsCursor = (cursor: string): boolean => cursor.startsWith('R')

export const rowsCursor = ({ target, format, filter, sort, start }: Required<RowsRequest>): string =>
  `R${packName(JSON.stringify([target, format, filter, sort, ...start]))}`

export function rowsRequestIn(cursor: string): RowsRequest {
  try {
    const [target, format, filter, sort, id, index] = JSON.parse(unpackName(cursor.slice(1))!)
    return {
      target: String(target),
      format: String(format),
      filter: filter.map(String),
      sort: sort.map(String),
      start: [id, Number(index)],
    }
  } catch {
    throw badCursor(cursor)
  }
}

/** The open discussions of a block that is a row, as many as fit. */
export function discussionsOf(snapshot: Snapshot, row: Node, bytes: number): object | undefined {
  if (!isDatabaseRow(row)) return undefined
  const locationOf = threadLocator(snapshot)
  const open = [...snapshot.records.threads.values()].filter(
    (thread) => !thread.resolvedAt && thread.comments.length > 0 && rowOfThread(thread, locationOf) === storedId(row),
  )
  let left = bytes
  const threads = open
    .map(({ id, comments }) => ({
      threadId: id,
      comments: comments.map(({ id: commentId, userId, agentId, content }) => ({
        commentId,
        userId,
        agentId,
        content: contentText(content),
      })),
    }))
    .filter((thread) => {
      left -= byteLength(JSON.stringify(thread))
      return left > 0
    })
  return open.length > 0
    ? { note: COMMENTS_NOTE, threads, ...(threads.length < open.length && { more: 'thread_read has the rest.' }) }
    : undefined
}
