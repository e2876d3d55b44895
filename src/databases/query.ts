/** Filtering and sorting rows. */

import type { Block } from '../document/blocks.ts'
import { collator } from '../document/characters.ts'
import { quote, StetError } from '../document/errors.ts'
import { valueText } from '../document/text.ts'
import { cellOf, type Property, propertiesOf, propertyNamed, rowsOf, valueIn } from './model.ts'
import { allowedInstead, holdsText, readValue } from './values.ts'

export interface RowQuery {
  /** Conditions such as `Cost > 10`, which must all hold. */
  readonly filter?: readonly string[] | undefined
  /** Property names; one after a minus sorts downwards. */
  readonly sort?: readonly string[] | undefined
}

function compare({ type, options }: Property, a: unknown, b: unknown): number {
  if (type === 'number') return Number(a) - Number(b)
  if (type === 'select') return options.indexOf(a as string) - options.indexOf(b as string)
  if (type !== 'date') return collator().compare(valueText(a), valueText(b))
  // A day without a time stands for all of that day.
  const isDay = String(a).length === 10 || String(b).length === 10
  const [timeA, timeB] = [a, b].map((date) => Date.parse(isDay ? String(date).slice(0, 10) : String(date)))
  return timeA! - timeB!
}

const ORDERS: Record<string, (order: number) => boolean> = {
  '<': (n) => n < 0,
  '<=': (n) => n <= 0,
  '>': (n) => n > 0,
  '>=': (n) => n >= 0,
}
/** Text is not compared as it is sorted, since that takes 007 for 7. */
const folded = (value: unknown): string => valueText(value).normalize().toLowerCase()
const OPERATOR = /^\s*(!=|<=|>=|==?|<|>|contains\b)\s*(.*)$/s

function conditionFor(properties: readonly Property[], condition: string): (row: Block) => boolean {
  const invalid = (message: string, more = {}): StetError =>
    new StetError('INVALID_ARGUMENT', message, { argument: 'filter', ...more })
  // A name may itself hold an operator.
  const named = properties.filter(
    ({ name }) => condition.startsWith(name) && OPERATOR.test(condition.slice(name.length)),
  )
  const end =
    named.length > 0 ? Math.max(...named.map(({ name }) => name.length)) : condition.search(/[!<>]?=|[<>]|\scontains\b/)
  if (end <= 0)
    throw invalid(`The filter ${quote(condition)} is not a property, one of = != < <= > >= contains, and a value.`)
  const property = propertyNamed(properties, condition.slice(0, end))
  const [, operator, rest] = OPERATOR.exec(condition.slice(end))!
  const text = rest!.trim().replace(/^(["'])(.*)\1$/s, '$2')
  const valueOfRow = ({ node }: Block): unknown =>
    valueIn(cellOf(node, property)) || (property.type === 'number' ? valueIn(cellOf(node, property)) : null)
  if (operator === 'contains') return (row) => folded(valueOfRow(row)).includes(folded(text))
  const wanted = holdsText(property.type) ? text || null : readValue(property.type, text)
  const allowed = !holdsText(property.type) && allowedInstead(property, wanted)
  if (allowed)
    throw invalid(`${quote(property.name)} cannot be ${quote(text)}. Allowed: ${allowed.join(', ')}.`, { allowed })
  const isEqual = (value: unknown): boolean =>
    value === null || wanted === null
      ? value === wanted
      : Array.isArray(wanted)
        ? wanted.every((item) => [value].flat().includes(item))
        : holdsText(property.type)
          ? folded(value) === folded(wanted)
          : compare(property, value, wanted) === 0
  return (row) => {
    const value = valueOfRow(row)
    if (!ORDERS[operator!]) return isEqual(value) === (operator !== '!=')
    return value !== null && wanted !== null && ORDERS[operator!]!(compare(property, value, wanted))
  }
}

/** Empty cells come last, and equal rows stay in their order. */
export function queryRows(database: Block, { filter = [], sort = [] }: RowQuery): Block[] {
  const properties = propertiesOf(database.node)
  const conditions = filter.map((condition) => conditionFor(properties, condition))
  const keys = sort.map((key) => {
    const isDown = key.startsWith('-') && !properties.some(({ name }) => name === key)
    return { property: propertyNamed(properties, isDown ? key.slice(1) : key), sign: isDown ? -1 : 1 }
  })
  const rows = rowsOf(database).filter((row) => conditions.every((holds) => holds(row)))
  const order = (a: unknown[], b: unknown[]): number =>
    keys.reduce(
      (found, { property, sign }, i) =>
        found ||
        (a[i] === null || b[i] === null
          ? Number(a[i] === null) - Number(b[i] === null)
          : sign * compare(property, a[i], b[i])),
      0,
    )
  return rows
    .map((row) => ({ row, values: keys.map(({ property }) => valueIn(cellOf(row.node, property))) }))
    .sort((a, b) => order(a.values, b.values))
    .map(({ row }) => row)
}
