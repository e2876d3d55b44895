/** Reading a database a page of rows at a time. */
import type { Node } from 'prosemirror-model'
import type { Draft } from '../commands/draft.ts'
import type { Block } from '../document/blocks.ts'
import { clip } from '../document/errors.ts'
import { toJson } from '../document/json.ts'
import { attrsOf, withChildren } from '../document/node.ts'
import { byteLength, headerLine, noteLine, type PageRequest, type TextFormat } from '../formats/pages.ts'
import { lineText } from '../formats/shorthand/write.ts'
import { findDatabase, findNamed, onlyDatabase } from './commands/finding.ts'
import { isDatabase, propertiesOf, storedId, valuesOf } from './model.ts'
import { queryRows, type RowQuery } from './query.ts'
import type { Form } from './settings.ts'
import { rowLine } from './shorthand.ts'

export interface RowsRequest extends RowQuery {
  readonly target: string
  readonly format: string
  /** The stored id of the first row to show, and its index for if that has gone. */
  readonly start?: readonly [string, number]
}

interface RowsPaging extends Pick<PageRequest, 'bytes' | 'idOf' | 'onShown'> {
  readonly revision: string
  /** Undefined for JSON. */
  readonly format: TextFormat | undefined
  cursorFor(next: Required<RowsRequest>): string
}

/** The rows that a read asks for, if it filters or sorts, or names a database and wants shorthand. */
export function rowsRequestFor(
  draft: Draft,
  {
    target,
    filter,
    sort,
    format = 'shorthand',
  }: RowQuery & { target?: string | undefined; format?: string | undefined },
): RowsRequest | undefined {
  if (filter ?? sort) return { target: target || onlyDatabase(draft.doc), filter, sort, format }
  return target && format === 'shorthand' && isDatabase(findNamed(draft, target).node) ? { target, format } : undefined
}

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

/** Each page has the header, and at least one row. */
export function pageOfRows(draft: Draft, request: RowsRequest, paging: RowsPaging): string | object {
  const { revision, bytes, format } = paging
  const { filter = [], sort = [], start } = request
  const database = findDatabase(draft, request.target)
  const [properties, rows] = [propertiesOf(database.node), queryRows(database, request)]
  const resumed = start ? rows.findIndex(({ node }) => storedId(node) === start[0]) : 0
  const from = resumed < 0 ? Math.min(start![1], rows.length) : resumed
  const cursorAt = (index: number): string | undefined =>
    rows[index] &&
    paging.cursorFor({
      target: storedId(database.node),
      format: request.format,
      filter,
      sort,
      start: [storedId(rows[index].node), index],
    })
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
  for (const block of [database, ...shown]) paging.onShown(block, !format && block !== database)
  if (!format)
    return { revision, totalBlocks: rows.length, blocks: shown.map((row) => entryOf(row, paging.idOf(row))), next }
  return [headerLine(revision, from, to, rows.length, next), ...notes, written(shown, paging.idOf)].join('\n')
}
