/** The database or the row that a command means: by a block id, or else by its stored id or its title. */
import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import { type Command, invalid } from '../../commands/command.ts'
import type { Draft } from '../../commands/draft.ts'
import { type Block, closest, rootOf } from '../../document/blocks.ts'
import { quote, StetError } from '../../document/errors.ts'
import { bareId, isId } from '../../document/ids.ts'
import { nearestNames } from '../../document/nearest.ts'
import { isContainer, typeOf } from '../../document/node.ts'
import { isDatabase, isDatabaseRow, propertiesOf, rowsOf, rowTitle, storedId, titleOf } from '../model.ts'

export const databaseTarget = z.string().min(1).describe("The database's block id or title")
export const rowTarget = z.string().min(1).describe("The row's block id or title")
export const property = z.string().min(1).describe("A property's name")
export const values = z
  .record(z.string(), z.unknown())
  .describe('By property name; null empties a cell. Text is shorthand.')

export const defineDatabaseCommand = <Shape extends z.ZodRawShape>(command: Command<Shape>): Command => ({
  needs: ['database'],
  ...command,
})

const isRow = ({ node, parent }: Block): boolean => isDatabaseRow(node) && isDatabase(parent!.node)
const nameOf = ({ node, parent }: Block): string =>
  isDatabase(node) ? titleOf(node) : rowTitle(node, propertiesOf(parent!.node))

/** Every database, also in a row's page. Cells are passed over, since there are many. */
function databasesIn(block: Block): Block[] {
  const inner = block.node.children.flatMap((node, index) => {
    const mayHoldOne = isContainer(node) && (isDatabaseRow(node) ? node.lastChild : node)?.childCount
    return mayHoldOne ? databasesIn({ node, parent: block, index }) : []
  })
  return isDatabase(block.node) ? [block, ...inner] : inner
}

/** `sorts` are tried in turn. */
function find(draft: Draft, target: string, sorts: readonly ('database' | 'row')[]): Block {
  const named = draft.lookUp(target)?.block
  if (named) return named
  const databases = databasesIn(rootOf(draft.doc))
  const candidates = (sort: string): Block[] => (sort === 'row' ? databases.flatMap(rowsOf) : databases)
  for (const sort of sorts) {
    const found = candidates(sort).filter((block) => storedId(block.node) === target || nameOf(block) === target)
    if (found.length === 1) return found[0]!
    const matches = found.slice(0, 10).map((block) => ({ id: draft.idOf(block), text: nameOf(block) }))
    if (found.length > 1)
      throw new StetError('AMBIGUOUS', `${found.length} are called ${quote(target)}. Give an id.`, { matches })
  }
  if (isId(bareId(target)) || databases.length === 0) return draft.place(target)
  const nearest = nearestNames(target, sorts.flatMap(candidates).map(nameOf), String)
  throw new StetError('NOT_FOUND', `No ${sorts.join(' or ')} has the title ${quote(target)}.`, { nearest })
}

function around(block: Block, isSort: (node: Node) => boolean, what: string): Block {
  const found = closest(block, isSort)
  if (!found) throw invalid('target', `That is a ${typeOf(block.node)}, and not ${what}.`)
  return found
}

export const findDatabase = (draft: Draft, target: string): Block =>
  around(find(draft, target, ['database']), isDatabase, 'a database')
export const findEither = (draft: Draft, target: string): Block =>
  around(
    find(draft, target, ['database', 'row']),
    (node) => isDatabase(node) || isDatabaseRow(node),
    'a database or a row',
  )

export function findRow(draft: Draft, target: string): Block {
  const row = around(find(draft, target, ['row']), isDatabaseRow, 'a row of a database')
  if (!isRow(row)) throw invalid('target', 'That row stands outside any database.')
  return row
}

/** Any block by its id, or else a database or a row by its name. */
export const findNamed = (draft: Draft, target: string): Block => find(draft, target, ['database', 'row'])

/** The stored id of the document's one database. */
export function onlyDatabase(doc: Node): string {
  const databases = databasesIn(rootOf(doc))
  if (databases.length === 1) return storedId(databases[0]!.node)
  throw invalid(
    'target',
    `Give a database as "target". The document has: ${databases.map((block) => quote(nameOf(block))).join(', ') || 'none'}.`,
  )
}
