/** The dialogs of a database. `run` carries out a command on it, and gives undefined if that failed. */
import type { Attrs, Node } from 'prosemirror-model'
import { button, h } from '../plugins/dom.ts'
import { inputFor, propertiesOf, valueOfInput } from './database-inputs.ts'
import { choice, confirmDialog, field } from './dialogs.ts'

export type Run = (command: object) => Promise<object | undefined>

const TYPES = ['text', 'number', 'select', 'multiSelect', 'date', 'checkbox', 'url', 'person', 'button']

/** A line of a list in a dialog, and what it says now. */
type Line<T> = [parts: HTMLElement[], read: () => T]

/** A list whose lines can be added and removed. */
function lineList<T>(title: string, adding: string, first: Line<T>[], make: () => Line<T>): [HTMLElement, () => T[]] {
  const [list, readers] = [h('div', { class: 'lines' }), new Map<Element, () => T>()]
  const add = ([parts, read]: Line<T>): void => {
    const line: HTMLElement = h(
      'div',
      {},
      ...parts,
      Object.assign(
        button('×', () => line.remove()),
        { ariaLabel: 'Remove' },
      ),
    )
    readers.set(list.appendChild(line), read)
    parts[0]!.focus()
  }
  first.forEach(add)
  const element = h(
    'fieldset',
    {},
    h('legend', {}, title),
    list,
    button(adding, () => add(make())),
  )
  return [element, () => [...list.children].map((line) => readers.get(line)!())]
}

function optionLine(old?: string): Line<{ old: string | undefined; name: string }> {
  const input = h('input', { value: old, 'aria-label': 'Option' })
  return [[input], () => ({ old, name: input.value.trim() })]
}

/** The steps that need no host, with the setting that each takes. */
const STEPS: Record<string, [label: string, setting: string]> = {
  editRow: ['Set in this row', 'values'],
  addRow: ['Add a row with', 'values'],
  confirm: ['Ask first', 'message'],
  openLink: ['Open a link', 'url'],
  messageAgent: ['Tell the assistant', 'message'],
}

/** A step that this cannot show whole is kept as it is. */
function stepLine(names: readonly string[], old: Attrs = { type: 'editRow' }): Line<Attrs> {
  const values = Object.entries(old.values ?? {})
  if (!STEPS[old.type] || values.length > 1 || values.some(([key]) => !names.includes(key)) || old.database)
    return [[h('span', {}, STEPS[old.type]?.[0] ?? old.type)], () => old]
  const option = ([value, [label]]: [string, [string, string]]): HTMLElement =>
    h('option', { value, selected: value === old.type }, label)
  const type = h('select', { 'aria-label': 'Step', onchange: () => show() }, ...Object.entries(STEPS).map(option))
  const property = choice(names, values[0]?.[0], { 'aria-label': 'Property' })
  const text = h('input', {
    'aria-label': 'Value',
    value: old.message ?? old.url ?? [values[0]?.[1] ?? ''].flat().join(', '),
  })
  const setting = (): string => STEPS[type.value]![1]
  const show = (): unknown => property.toggleAttribute('hidden', setting() !== 'values')
  show()
  const read = (): Attrs => ({
    type: type.value,
    [setting()]: setting() === 'values' ? { [property.value]: text.value } : text.value,
  })
  return [[type, property, text], read]
}

export async function editProperty(run: Run, database: Node, old?: Attrs): Promise<void> {
  const names = propertiesOf(database).flatMap(({ name, type }) => (type === 'button' ? [] : name))
  const name = h('input', { value: old?.name, required: true })
  const type = choice(old && !TYPES.includes(old.type) ? [old.type] : TYPES, old?.type, { onchange: () => show() })
  const [options, readOptions] = lineList('Options', 'Add an option', (old?.options ?? []).map(optionLine), optionLine)
  const oldSteps = (old?.steps ?? []).map((step: Attrs) => stepLine(names, step))
  const [steps, readSteps] = lineList<Attrs>('When it is pressed', 'Add a step', oldSteps, () => stepLine(names))
  const remove = h('input', { type: 'checkbox' })
  const show = (): void => {
    ;[options.hidden, steps.hidden] = [!/elect$/.test(type.value), type.value !== 'button']
  }
  show()
  const fields = [field('Name', name), field('Type', type), options, steps]
  if (old && old.type !== 'title') fields.push(field('Remove it, with its values', remove))
  const command = (): object => {
    const all = options.hidden ? [] : readOptions().filter((one) => one.name)
    const renamed = all.filter((one) => one.old && one.old !== one.name).map((one) => [one.old, one.name])
    if (remove.checked) return { op: 'database.removeProperty', property: old!.id }
    return {
      op: old ? 'database.updateProperty' : 'database.addProperty',
      property: old?.id,
      name: name.value.trim(),
      type: type.value,
      ...(all.length > 0 && { options: [...new Set(all.map((one) => one.name))] }),
      ...(renamed.length > 0 && { renameOptions: Object.fromEntries(renamed) }),
      ...(!steps.hidden && { steps: readSteps() }),
    }
  }
  while (await confirmDialog(old ? 'Property' : 'New property', 'Save', ...fields)) if (await run(command())) return
}

/** Gives a property's name, after a minus to sort downwards. */
export async function chooseSort(database: Node): Promise<string | undefined> {
  const property = choice(
    propertiesOf(database).map(({ name }) => name),
    undefined,
  )
  const order = choice(['Upwards', 'Downwards'], undefined)
  const isChosen = await confirmDialog('Sort the rows', 'Sort', field('By', property), field('Order', order))
  return isChosen ? (order.selectedIndex > 0 ? '-' : '') + property.value : undefined
}

export type Condition = [property: string, operator: string, value: string]

export async function chooseFilter(database: Node, old: readonly Condition[]): Promise<Condition[] | undefined> {
  const line = ([name, operator, value]: readonly string[] = []): Line<Condition> => {
    const parts = [
      choice(
        propertiesOf(database).map((one) => one.name),
        name,
        { 'aria-label': 'Property' },
      ),
      choice(['contains', '=', '!=', '<', '<=', '>', '>='], operator, { 'aria-label': 'Test' }),
      h('input', { value, 'aria-label': 'Value' }),
    ]
    return [parts, () => parts.map((part) => part.value) as Condition]
  }
  const [list, read] = lineList(
    'Show the rows where',
    'Add a condition',
    old.length > 0 ? old.map(line) : [line()],
    line,
  )
  return (await confirmDialog('Filter the rows', 'Apply', list)) ? read() : undefined
}

export async function shareForm(run: Run, form: Attrs | null): Promise<void> {
  const open = h('input', { type: 'checkbox', checked: form?.open === true })
  const access = choice([...new Set(['members', 'invited', form?.access ?? 'members'])], form?.access)
  const invited = h('input', { value: form?.invited?.join(', ') })
  const fields = [field('Takes answers', open), field('Who may fill it in', access), field('Invited', invited)]
  if (!(await confirmDialog('Share the form', 'Save', ...fields))) return
  const names = invited.value.split(',').map((name) => name.trim())
  await run({
    op: 'database.setForm',
    form: { open: open.checked, access: access.value, invited: names.filter(Boolean) },
  })
}

export async function fillInForm(run: Run, database: Node): Promise<void> {
  const properties = propertiesOf(database).filter(({ type }) => type !== 'button')
  const questions: Attrs[] = database.attrs.form.questions ?? properties.map(({ id }) => ({ property: id }))
  const inputs = questions.flatMap(({ property, required }) =>
    properties.filter(({ id }) => id === property).map((one) => ({ one, input: inputFor(one, null, { required }) })),
  )
  const values = (): object => Object.fromEntries(inputs.map(({ one, input }) => [one.id, valueOfInput(input)]))
  while (
    await confirmDialog(
      database.attrs.title || 'Form',
      'Submit',
      ...inputs.map(({ one, input }) => field(one.name, input)),
    )
  )
    if (await run({ op: 'database.submitForm', values: values() })) return
}
