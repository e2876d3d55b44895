import type { Node } from 'prosemirror-model'
import { invalid, type Position, position, text } from '../../commands/command.ts'
import { readContent, readOptions } from '../../commands/content.ts'
import type { Draft } from '../../commands/draft.ts'
import { literalText } from '../../commands/replacing.ts'
import { type Block, childrenOf, contentOf, type Range, rangeOf } from '../../document/blocks.ts'
import { type Attrs, keyOf } from '../../document/node.ts'
import { mergeInline } from '../../formats/shorthand/merge-inline.ts'
import { readInline } from '../../formats/shorthand/read.ts'
import {
  type CellEntry,
  cellOf,
  createCell,
  createRow,
  isDatabase,
  isPage,
  type Property,
  propertiesOf,
  propertyNamed,
  storedId,
  withCell,
  withPage,
} from '../model.ts'
import { holdsText } from '../values.ts'
import { defineDatabaseCommand, findEither, findRow, rowTarget, values } from './finding.ts'

/** `isLiteral` text stays text, as what a person types into a form does. */
export function entriesFor(
  draft: Draft,
  properties: readonly Property[],
  given: Attrs,
  isLiteral = false,
): Map<Property, CellEntry> {
  const entryFor = ({ type, name }: Property, value: unknown): CellEntry => {
    if (!holdsText(type)) return { value }
    const words = String(value ?? '')
    if ((typeof value === 'object' && value !== null) || !words.isWellFormed())
      throw invalid('values', `"${name}" takes text.`)
    return {
      content: isLiteral
        ? literalText(draft, words, [], false)
        : readInline(words.replace(/\r?\n/g, '<br>'), readOptions(draft)),
    }
  }
  const named = Object.entries(given).map(([name, value]) => [propertyNamed(properties, name), value] as const)
  return new Map(named.map(([property, value]) => [property, entryFor(property, value)]))
}

export function newRow(draft: Draft, database: Node, given: Attrs, isLiteral = false): Node {
  const entries = entriesFor(draft, propertiesOf(database), given, isLiteral)
  return createRow(propertiesOf(database), (property) => entries.get(property))
}

export function withEntries(draft: Draft, row: Node, entries: ReadonlyMap<Property, CellEntry>): Node {
  return [...entries].reduce((edited, [property, entry]) => {
    const cell = createCell(storedId(row), property, entry)
    return withCell(edited, cell, (old) => mergeInline(old.children, cell.children, draft.schema))
  }, row)
}

/** Beside a row, or at an end of a database. */
export function placeForRow(block: Block, where?: Position): Range {
  const parent = isDatabase(block.node) ? block : block.parent!
  const isAtEnd = parent === block || where === 'start' || where === 'end'
  const isBefore = where === 'start' || where === 'before'
  const index = isAtEnd ? (isBefore ? 1 : parent.node.childCount) : block.index + Number(!isBefore)
  return { parent, from: index, to: index }
}

const content = text.optional().describe("The row's page, as shorthand")

function withContent(draft: Draft, row: Node, page: string | undefined): Node {
  if (/^(?:<!-- stet .*\n)*\|.*\{type=title\}/.test(page ?? ''))
    throw invalid('content', '"content" is only the page, without the table of the row. Give cells in "values".')
  return page === undefined
    ? row
    : withPage(row, (old) => readContent(draft, { content: page }, 'databasePage').replacing(old))
}

const addRow = defineDatabaseCommand({
  op: 'database.addRow',
  help: 'Add a row at the end of a database, or beside a row.',
  args: { target: rowTarget.describe('The database, or a row'), values: values.optional(), content, position },
  example: { target: 'Tasks', values: { Name: 'Book the ferry', Status: 'Todo', Due: '2027-03-31' } },
  run(draft, args) {
    const target = findEither(draft, args.target)
    const isAfter = !isDatabase(target.node) && (args.position ?? 'after') === 'after'
    const tail = isAfter
      ? childrenOf(target.parent!).find(({ node }) => keyOf(node) === draft.tails.get(keyOf(target.node)))
      : undefined
    const place = placeForRow(tail ?? target, args.position)
    const row = withContent(draft, newRow(draft, place.parent.node, args.values ?? {}), args.content)
    draft.replace(place, [row])
    if (isAfter) draft.tails.set(keyOf(target.node), keyOf(row))
  },
})

const updateRow = defineDatabaseCommand({
  op: 'database.updateRow',
  help: "Set some of a row's cells, or rewrite its page. What people do in its other cells is no conflict.",
  args: { target: rowTarget, values: values.optional(), content },
  example: { target: 'kqzvbna', values: { Status: 'Done' } },
  run(draft, args) {
    if (!args.values && args.content === undefined) throw invalid('values', 'Give "values", "content" or both.')
    const row = findRow(draft, args.target)
    const entries = entriesFor(draft, propertiesOf(row.parent!.node), args.values ?? {})
    for (const property of entries.keys()) draft.assertUnchanged(args.target, row, cellOf(row.node, property))
    const page = args.content === undefined ? undefined : childrenOf(row).find(({ node }) => isPage(node))
    if (page) draft.assertSeen(contentOf(page), 0)
    draft.update([[row, withContent(draft, withEntries(draft, row.node, entries), args.content)]])
  },
})

const moveRow = defineDatabaseCommand({
  op: 'database.moveRow',
  help: 'Move a row after another of its database, or to the start or the end.',
  args: { target: rowTarget, to: rowTarget.optional(), position },
  example: { target: 'kqzvbna', position: 'start' },
  run(draft, args) {
    if (args.to === undefined && args.position === undefined)
      throw invalid('to', 'Give "to", or the "position" start or end.')
    const row = findRow(draft, args.target)
    const to = args.to === undefined ? row.parent! : findEither(draft, args.to)
    if (to.node === row.node || placeForRow(to).parent.node !== row.parent!.node)
      throw invalid('to', '"to" must be another row of the same database.')
    draft.moved.add(keyOf(row.node))
    draft.replace(rangeOf(row), [])
    draft.replace(placeForRow(draft.refresh(to)!, args.position), [row.node])
  },
})

const deleteRow = defineDatabaseCommand({
  op: 'database.deleteRow',
  help: 'Remove a row, with its page.',
  args: { target: rowTarget },
  example: { target: 'kqzvbna' },
  run(draft, args) {
    const row = findRow(draft, args.target)
    draft.assertUnchanged(args.target, row, row.node)
    draft.assertSeen(rangeOf(row))
    draft.replace(rangeOf(row), [])
  },
})

export const rowCommands = [addRow, updateRow, moveRow, deleteRow]
