/** Reading a database a page of rows at a time, and what is said beside a database or a row. */
import type { Node } from 'prosemirror-model'
import type { Draft } from '../../commands/draft.ts'
import { findDatabase } from '../../databases/commands/finding.ts'
import { queryRows, type RowQuery } from '../../databases/query.ts'
import type { Form } from '../../databases/settings.ts'
import type { Block } from '../../document/blocks.ts'
import { propertiesOf, storedId, valuesOf } from '../../document/database/model.ts'
import { clip } from '../../document/errors.ts'
import { toJson } from '../../document/json.ts'
import { attrsOf, withChildren } from '../../document/node.ts'
import { byteLength, type TextFormat } from '../../formats/pages.ts'
import { rowLine } from '../../formats/shorthand/database.ts'
import { lineText } from '../../formats/shorthand/write.ts'
import { rowOfThread, threadLocator } from '../../review/threads.ts'
import type { Snapshot } from '../../stores/store.ts'
import type { Memory } from '../session/memory.ts'
import { badCursor, packName, unpackName } from './cursors.ts'
import { COMMENTS_NOTE, contentText } from './review.ts'

export interface RowsRequest extends RowQuery {
  readonly target: string
  readonly format: string
  /** The stored id of the first row to show, and its index for if that has gone. */
  readonly start?: readonly [string, number]
}

export const isRowsCursor = (cursor: string): boolean => cursor.startsWith('R')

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

/** A comment line that nothing in it can end. It comes before the content, and is dropped from a write-back. */
export const noteLine = (label: string, data: unknown): string =>
  `<!-- stet ${label}: ${(typeof data === 'string' ? data : JSON.stringify(data)).replaceAll('-->', '--\\u003e')} -->`

/** What the table does not show. */
function settingsNotes(database: Node): string[] {
  const properties = propertiesOf(database)
  const form = attrsOf(database).form as Form | null | undefined
  const questions =
    Array.isArray(form?.questions) &&
    form.questions.map((one) => ({ ...one, property: properties.find(({ id }) => id === one?.property)?.name }))
  return [
    ...(form ? [noteLine('form', { ...form, ...(questions && { questions }) })] : []),
    ...properties.flatMap(({ name, node }) =>
      attrsOf(node).steps ? noteLine('button', clip(JSON.stringify({ name, steps: attrsOf(node).steps }), 1000)) : [],
    ),
  ]
}

/** A row's open discussions, as many as fit. */
export function discussionsOf({ doc, records }: Snapshot, row: Node, bytes: number): object | undefined {
  const locationOf = threadLocator(doc, true)
  const open = [...records.threads.values()].filter(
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

/** `format` is undefined for JSON. Each page has the header, and at least one row. */
export function readRows(
  draft: Draft,
  memory: Memory,
  revision: string,
  request: RowsRequest,
  bytes: number,
  format: TextFormat | undefined,
): string | object {
  const { filter = [], sort = [], start } = request
  const database = findDatabase(draft, request.target)
  const [properties, rows] = [propertiesOf(database.node), queryRows(database, request)]
  const resumed = start ? rows.findIndex(({ node }) => storedId(node) === start[0]) : 0
  const from = resumed < 0 ? Math.min(start![1], rows.length) : resumed
  const cursorAt = (index: number): string | undefined =>
    rows[index] &&
    `R${packName(JSON.stringify([storedId(database.node), request.format, filter, sort, storedId(rows[index].node), index]))}`
  const entryOf = (row: Block, id = 'abcdefg'): object => ({
    id,
    values: valuesOf(row.node, properties),
    node: toJson(row.node),
  })
  const written = (shown: readonly Block[], idOf: (block: Block) => string): string => {
    const node = withChildren(database.node, [database.node.firstChild!, ...shown.map((row) => row.node)])
    const real = new Map([[node, database], ...shown.map((row) => [row.node, row] as const)])
    return format!
      .linesOf({ ...database, node })
      .map((line) => lineText(line, format!.name === 'shorthand' ? (block) => idOf(real.get(block.node)!) : undefined))
      .join('\n')
  }
  const notes = [
    ...(filter.length + sort.length > 0
      ? [noteLine('rows', `${rows.length} of ${database.node.childCount - 1} match`)]
      : []),
    ...(start ? [] : settingsNotes(database.node)),
  ]
  const frame = format ? byteLength(written([], () => 'abcdefg')) : 0
  const sizeOf = (row: Block): number =>
    !format
      ? byteLength(JSON.stringify(entryOf(row))) + 1
      : format.name === 'shorthand'
        ? byteLength(rowLine(row.node, properties, { schema: draft.schema, plain: false })) + 12
        : byteLength(written([row], String)) - frame
  let [to, left] = [from, bytes - frame - byteLength(notes.join('\n')) - (cursorAt(rows.length - 1)?.length ?? 0)]
  for (; to < rows.length && (bytes > 10_000 || to - from < 240); to++) {
    left -= sizeOf(rows[to]!)
    if (left < 0 && to > from) break
  }
  const [shown, next] = [rows.slice(from, to), cursorAt(to)]
  for (const block of [database, ...shown]) memory.saw(block, !format && block !== database)
  if (!format)
    return { revision, totalBlocks: rows.length, blocks: shown.map((row) => entryOf(row, memory.idOf(row))), next }
  const header = `<!-- stet revision=${revision} blocks=${Math.min(from + 1, to)}-${to}/${rows.length}${next ? ` next=${next}` : ''} -->`
  return [header, ...notes, written(shown, (block) => memory.idOf(block))].join('\n')
}
