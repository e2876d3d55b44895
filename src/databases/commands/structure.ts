import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import { invalid, position, target, text } from '../../commands/command.ts'
import type { Draft } from '../../commands/draft.ts'
import { placeAt, put } from '../../commands/placing.ts'
import { literalText } from '../../commands/replacing.ts'
import { type Block, closest, rangeOf, unitOf } from '../../document/blocks.ts'
import { quote } from '../../document/errors.ts'
import { gridOf } from '../../document/grid.ts'
import {
  type Attrs,
  attrsOf,
  filterChildren,
  isObject,
  mapChildren,
  sameValue,
  withAttrs,
  withChildren,
  withMarkup,
} from '../../document/node.ts'
import { isParagraph, isTable } from '../../document/schema/roles.ts'
import { inlineText } from '../../document/text.ts'
import {
  type CellEntry,
  cellOf,
  createCell,
  createDatabase,
  createProperty,
  createRow,
  isDatabaseRow,
  type Property,
  propertiesOf,
  propertyNamed,
  rowsOf,
  storedId,
  textIn,
  titleOf,
  valueIn,
  withCell,
} from '../model.ts'
import type { Form } from '../settings.ts'
import { holdsText, PROPERTY_TYPES, readValue } from '../values.ts'
import { databaseTarget, defineDatabaseCommand, findDatabase, property } from './finding.ts'
import { newRow } from './rows.ts'

const settings = {
  name: text.min(1),
  type: z.string().describe(`One of: ${PROPERTY_TYPES.join(', ')}`),
  options: z.array(text).optional().describe('The choices of a select or multiSelect'),
  steps: z
    .array(z.looseObject({ type: z.string() }))
    .optional()
    .describe(
      'For a button, by type: editRow{values}, addRow{values,database?}, confirm{message}, action{name,data?}, notify{recipients,message}, openLink{url}, messageAgent{message}',
    ),
  autofill: text.optional().describe("What the host's autofill is to put there"),
}

/** Takes a type however its words are joined, as in `multi-select` or `URL`. */
function typed(given: Attrs): Attrs {
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(settings, name))
  if (unknown)
    throw invalid('properties', `A property has no "${unknown}". It takes: ${Object.keys(settings).join(', ')}.`)
  const type = PROPERTY_TYPES.find(
    (known) => known.toLowerCase() === String(given.type).replace(/[-_ ]/g, '').toLowerCase(),
  )
  if (!type && given.type !== undefined)
    throw invalid('type', `There is no type ${quote(String(given.type))}. Allowed: ${PROPERTY_TYPES.join(', ')}.`).with(
      { allowed: PROPERTY_TYPES },
    )
  return { ...given, ...(type && { type }) }
}

/** A select that is given no options has the values that are there. */
function withOptions(given: Attrs, texts: readonly string[]): Attrs {
  if (given.options || (given.type !== 'select' && given.type !== 'multiSelect')) return given
  return { ...given, options: [...new Set(texts.flatMap((value) => readValue(given.type as 'select', value) ?? []))] }
}

function withTitle(properties: readonly Attrs[]): readonly Attrs[] {
  if (properties.some(({ type }) => type === 'title')) return properties
  const first = properties.findIndex(({ type }) => type === 'text')
  return first < 0
    ? [{ name: 'Name', type: 'title' }, ...properties]
    : properties.with(first, { ...properties[first], type: 'title' })
}

function fromTable(draft: Draft, table: Block, title: string, given: readonly Attrs[]): Node {
  const { slots, isRegular } = gridOf(table)
  const [header = [], ...lines] = slots.map((line) =>
    line.map((cell) => {
      const blocks = cell?.block.node.children ?? []
      if (!isRegular || cell!.colspan * cell!.rowspan > 1 || !blocks.every(isParagraph))
        throw invalid('from', 'Only a table of plain, unmerged cells can become a database.')
      return blocks.flatMap((block, i) => [...literalText(draft, i > 0 ? '\n' : '', [], false), ...block.children])
    }),
  )
  const textOf = (content: readonly Node[]): string => content.map(inlineText).join('').trim()
  const names = header.map((content, i) => textOf(content) || `Column ${i + 1}`)
  const columns = names.map((name, i) =>
    withOptions(
      { name, type: 'text', ...given.find((one) => one.name === name) },
      lines.map((line) => textOf(line[i]!)),
    ),
  )
  const database = createDatabase(
    { title },
    withTitle([...columns, ...given.filter(({ name }) => !names.includes(name as string))]).map(createProperty),
  )
  const entryIn = (line: readonly Node[][], { name }: Property): CellEntry => ({
    content: line[names.indexOf(name)] ?? [],
  })
  return withChildren(database, [
    ...database.children,
    ...lines.map((line) => createRow(propertiesOf(database), (one) => entryIn(line, one))),
  ])
}

const create = defineDatabaseCommand({
  op: 'database.create',
  help: 'Add a database, or turn a table into one. Without a title property, the first of text becomes it.',
  args: {
    title: text,
    properties: z
      .array(z.looseObject({ name: z.string() }))
      .max(200)
      .optional()
      .describe('Each as in database.addProperty. With "from", they type the columns of their names.'),
    rows: z.array(z.record(z.string(), z.unknown())).optional().describe('The values of each row'),
    from: z.string().optional().describe("A table's id"),
    target: target.optional(),
    position,
  },
  example: {
    title: 'Tasks',
    properties: [
      { name: 'Name', type: 'title' },
      { name: 'Status', type: 'select', options: ['Todo', 'Done'] },
    ],
  },
  run(draft, args) {
    const given = (args.properties ?? []).map((one) => typed({ type: 'text', ...one }))
    const named = args.from === undefined ? undefined : draft.block(args.from)
    const table = named && closest(named, isTable)
    if (named && !table) throw invalid('from', '"from" must be the id of a table.')
    const database = table
      ? fromTable(draft, draft.widen(named, table), args.title, given)
      : createDatabase({ title: args.title }, withTitle(given).map(createProperty))
    const rows = (args.rows ?? []).map((row) => newRow(draft, database, row))
    put(draft, table ? rangeOf(unitOf(table)) : placeAt(draft, args.target, args.position), [
      withChildren(database, [...database.children, ...rows]),
    ])
  },
})

function reshape(
  draft: Draft,
  database: Block,
  properties: readonly Node[],
  editRow: (row: Node, properties: readonly Property[]) => Node,
): void {
  const header = withChildren(database.node.firstChild!, properties)
  const now = propertiesOf(withChildren(database.node, [header]))
  const edit = (child: Node, i: number): Node => (i === 0 ? header : isDatabaseRow(child) ? editRow(child, now) : child)
  draft.update([[database, mapChildren(database.node, edit)]])
}

const addProperty = defineDatabaseCommand({
  op: 'database.addProperty',
  help: 'Add a property at the end.',
  args: { target: databaseTarget, ...settings },
  example: { target: 'Tasks', name: 'Due', type: 'date' },
  run(draft, { target: id, name, type, options, steps, autofill }) {
    const database = findDatabase(draft, id)
    const added = createProperty(typed({ name, type, options, steps, autofill }))
    reshape(draft, database, [...database.node.firstChild!.children, added], (row, properties) =>
      withCell(row, createCell(storedId(row), properties.at(-1)!)),
    )
  },
})

/** Buttons name properties as they were written, so a renamed one is renamed there too, and so are its options. */
function renamedIn(node: Node, database: Node, from: string, to: string, renamed: (value: unknown) => unknown): Node {
  const { steps } = attrsOf(node)
  const uses = (step: Attrs): boolean =>
    [undefined, storedId(database), titleOf(database)].includes(step.database as string) &&
    isObject(step.values) &&
    Object.hasOwn(step.values, from)
  if (!Array.isArray(steps) || !steps.some(uses)) return node
  const rename = (step: Attrs): Attrs => ({
    ...step,
    values: Object.fromEntries(
      Object.entries(step.values as Attrs).map(([name, value]) =>
        name === from ? [to, renamed(value)] : [name, value],
      ),
    ),
  })
  return withAttrs(node, { steps: steps.map((step) => (uses(step) ? rename(step) : step)) })
}

const updateProperty = defineDatabaseCommand({
  op: 'database.updateProperty',
  help: 'Rename a property, or change its type or settings. It is refused if a value would no longer fit.',
  args: {
    target: databaseTarget,
    property,
    ...settings,
    name: settings.name.optional(),
    type: settings.type.optional(),
    renameOptions: z.record(z.string(), text).optional().describe('New names by the old ones. The rows follow.'),
  },
  example: { target: 'Tasks', property: 'Status', options: ['Todo', 'Doing', 'Done'] },
  run(draft, args) {
    const database = findDatabase(draft, args.target)
    const properties = propertiesOf(database.node)
    const old = propertyNamed(properties, args.property)
    draft.assertUnchanged(args.target, database, old.node)
    const given = typed(Object.fromEntries(Object.entries(args).filter(([name]) => Object.hasOwn(settings, name))))
    const newNames = new Map(Object.entries(args.renameOptions ?? {}))
    const unknown = [...newNames.keys()].find((name) => !old.options.includes(name))
    if (unknown) throw invalid('renameOptions', `There is no option ${quote(unknown)}.`).with({ allowed: old.options })
    const renamed = (value: unknown): unknown =>
      Array.isArray(value) ? [...new Set(value.map(renamed))] : (newNames.get(value as string) ?? value)
    const isRetyped = (given.type ?? old.type) !== old.type
    const changes =
      isRetyped && old.options.length === 0
        ? withOptions(
            given,
            rowsOf(database).map(({ node }) => textIn(cellOf(node, old))),
          )
        : given
    const updated = withMarkup(old.node, {
      attrs: draft.schema.nodes.merge('databaseProperty', attrsOf(old.node), {
        ...(newNames.size > 0 && { options: renamed(old.options) }),
        ...changes,
      }),
    })
    const demoted = (node: Node): Node =>
      given.type === 'title' && attrsOf(node).type === 'title' ? withAttrs(node, { type: 'text' }) : node
    const nodes = properties.map(({ node }) =>
      renamedIn(node === old.node ? updated : demoted(node), database.node, old.name, args.name ?? old.name, renamed),
    )
    reshape(draft, database, nodes, (stored, now) => {
      const retyped = now[properties.indexOf(old)]!
      const value = valueIn(cellOf(stored, old))
      const row = sameValue(value, renamed(value))
        ? stored
        : withCell(stored, createCell(storedId(stored), old, { value: renamed(value) }))
      const cell = cellOf(row, old)
      return !isRetyped || (cell?.isTextblock && holdsText(retyped.type))
        ? row
        : withCell(row, createCell(storedId(row), retyped, { value: textIn(cell) }))
    })
  },
})

const removeProperty = defineDatabaseCommand({
  op: 'database.removeProperty',
  help: 'Remove a property, its values, and its question in the form.',
  args: { target: databaseTarget, property },
  example: { target: 'Tasks', property: 'Due' },
  run(draft, args) {
    const database = findDatabase(draft, args.target)
    const { id, node } = propertyNamed(propertiesOf(database.node), args.property)
    const isOther = (cell: Node): boolean => attrsOf(cell).property !== id
    for (const row of rowsOf(database)) {
      const index = row.node.children.findIndex((cell) => !isOther(cell))
      if (index >= 0) draft.assertSeen({ parent: row, from: index, to: index + 1 })
    }
    const form = attrsOf(database.node).form as Form | null | undefined
    const questions = form?.questions?.filter((question) => question.property !== id)
    const isAsked = questions && questions.length < form!.questions!.length
    const updated = isAsked ? withAttrs(database.node, { form: { ...form, questions } }) : database.node
    const others = database.node.firstChild!.children.filter((other) => other !== node)
    reshape(draft, { ...database, node: updated }, others, (row) => filterChildren(row, isOther))
  },
})

const locking = (op: string, locked: boolean, help: string): ReturnType<typeof defineDatabaseCommand> =>
  defineDatabaseCommand({
    op,
    help,
    args: { target: databaseTarget },
    example: { target: 'Tasks' },
    run(draft, args) {
      const database = findDatabase(draft, args.target)
      if (Boolean(attrsOf(database.node).locked) !== locked)
        draft.update([[database, withAttrs(database.node, { locked })]])
    },
  })

export const structureCommands = [
  create,
  addProperty,
  updateProperty,
  removeProperty,
  locking('database.lock', true, "Lock a database's properties and its form's questions. Rows can still change."),
  locking('database.unlock', false, 'Unlock a database. A person must agree.'),
]
