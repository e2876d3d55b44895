/** A change may not add to a database's faults: settings of the wrong shape, and values that their property does not allow. */
import type { Node } from 'prosemirror-model'
import type * as z from 'zod'
import { walkNodes } from '../document/blocks.ts'
import { clip, quote, StetError } from '../document/errors.ts'
import { attrsOf, sameMarkup } from '../document/node.ts'
import { versionsOf } from './changes.ts'
import { isDatabase, isDatabaseRow, isPage, type Property, propertiesOf, rowTitle, storedId, valueIn } from './model.ts'
import { DatabaseSettings, PropertySettings } from './settings.ts'
import { allowedInstead, holdsText } from './values.ts'

interface DatabaseFault {
  readonly message: string
  readonly allowed?: readonly string[] | undefined
  /** The title of its row, which may change while the fault stays. */
  readonly row?: string
}

const issuesOf = (settings: z.ZodType, node: Node, name: string): DatabaseFault[] =>
  settings.safeParse(attrsOf(node)).error?.issues.map(({ path, message }) => ({
    message: `"${path.join('.')}" of ${name} is not valid: ${message}`,
  })) ?? []

function settingsFaults(database: Node): DatabaseFault[] {
  const properties = propertiesOf(database)
  const repeats = (name: 'id' | 'name'): DatabaseFault[] =>
    properties
      .filter((one, i) => properties.findIndex((other) => other[name] === one[name]) < i)
      .map((one) => ({ message: `Two properties have the ${name} ${quote(one[name])}` }))
  return [
    ...issuesOf(DatabaseSettings, database, 'the database'),
    ...properties.flatMap(({ node, name }) => issuesOf(PropertySettings, node, `the property ${quote(name)}`)),
    ...repeats('id'),
    ...repeats('name'),
    ...(properties.filter(({ type }) => type === 'title').length === 1
      ? []
      : [{ message: 'A database has exactly one property of the type title' }]),
  ]
}

function rowFaults(row: Node, properties: readonly Property[]): DatabaseFault[] {
  const faults: DatabaseFault[] =
    typeof attrsOf(row).id === 'string' ? [] : [{ message: 'A row needs an "id". database.addRow gives it one' }]
  const seen = new Set<Property>()
  for (const cell of row.children.filter((child) => !isPage(child))) {
    const property = properties.find(({ id }) => id === attrsOf(cell).property)
    const value = valueIn(cell)
    const allowed = property && !cell.isTextblock && allowedInstead(property, value)
    // A row that is restored, or added by a peer, may have a cell of a property that has gone. Nothing shows that.
    if (!property && row.children.some((other) => properties.some(({ id }) => id === attrsOf(other).property))) continue
    if (!property || seen.has(property) || holdsText(property.type) !== cell.isTextblock)
      faults.push({
        message: `The cell ${attrsOf(cell).property} fits no property of this database, whose properties may have changed since`,
      })
    else if (allowed) {
      const message = `${quote(property.name)}${allowed.length === 0 ? ', which has no "options",' : ''} cannot be ${clip(JSON.stringify(value), 80)}`
      faults.push({ message, allowed, row: rowTitle(row, properties) })
    }
    if (property) seen.add(property)
  }
  return faults
}

function assertNoneNew(faults: readonly DatabaseFault[], earlier: () => readonly DatabaseFault[]): void {
  const excused = new Set(faults.length > 0 ? earlier().map(({ message }) => message) : [])
  const fault = faults.find(({ message }) => !excused.has(message))
  if (!fault) return
  const { message, allowed, row } = fault
  const where = row ? `, in the row ${quote(row)}` : ''
  throw new StetError(
    'SCHEMA_VIOLATION',
    `${message}${where}.${allowed?.length ? ` Allowed: ${allowed.join(', ')}.` : ''}`,
    { allowed },
  )
}

/** Hooks and comments know databases and rows by their ids. */
function assertUnique(doc: Node, arrived: readonly Node[]): void {
  const counts = new Map(arrived.map((node) => [storedId(node), 0]))
  if (counts.size === 0) return
  walkNodes(doc, (node) => {
    const count = isDatabase(node) || isDatabaseRow(node) ? counts.get(storedId(node)) : undefined
    if (count === 1)
      throw new StetError(
        'SCHEMA_VIOLATION',
        `The id ${storedId(node)} is in use. A copy of a database or a row needs its own.`,
      )
    if (count === 0) counts.set(storedId(node), 1)
  })
}

export function assertValidDatabases(before: Node, after: Node): void {
  const [databases, rows] = [versionsOf(before, after, isDatabase), versionsOf(before, after, isDatabaseRow)]
  for (const { a, b } of databases) {
    const isSameHeader = a?.node.firstChild === b?.node.firstChild
    if (!b || (isSameHeader && sameMarkup(a!.node, b.node))) continue
    assertNoneNew(settingsFaults(b.node), () => (a ? settingsFaults(a.node) : []))
    const inRows = (database: Node): DatabaseFault[] =>
      database.children.filter(isDatabaseRow).flatMap((row) => rowFaults(row, propertiesOf(database)))
    if (a && !isSameHeader) assertNoneNew(inRows(b.node), () => inRows(a.node))
  }
  for (const versions of rows) {
    const faultsOf = (side: 'a' | 'b'): DatabaseFault[] => {
      const row = versions[side]
      return row && isDatabase(row.parent!.node) ? rowFaults(row.node, propertiesOf(row.parent!.node)) : []
    }
    assertNoneNew(faultsOf('b'), () => faultsOf('a'))
  }
  assertUnique(
    after,
    [...databases, ...rows].flatMap(({ a, b }) => (a ? [] : b!.node)),
  )
}
