/** A database as a grid. Text is typed in place; everything else is a command, which checks the value. */
import type { Attrs, Node } from 'prosemirror-model'
import type { NodeView, NodeViewConstructor } from 'prosemirror-view'
import { button, fill, h, singleClick } from '../plugins/dom.ts'
import type { PageContext } from './context.ts'
import {
  type Condition,
  chooseFilter,
  chooseSort,
  editProperty,
  fillInForm,
  type Run,
  shareForm,
} from './database-dialogs.ts'
import { type Input, inputFor, propertiesOf, valueOfInput } from './database-inputs.ts'
import { leaveCell } from './database-keys.ts'
import { toast } from './dialogs.ts'
import { specOf } from './look.ts'

type GetPos = () => number | undefined

/** A view whose own controls the editor leaves alone. `render` is called for each version of the node. */
function viewOf(
  first: Node,
  dom: HTMLElement,
  contentDOM: HTMLElement | undefined,
  render: (node: Node) => void,
): NodeView {
  const isOwn = (target: EventTarget | null): boolean => !contentDOM?.contains(target as globalThis.Node)
  render(first)
  return {
    dom,
    contentDOM: contentDOM ?? null,
    update(node) {
      // A view that passed to another row would take its open page, or a value that is being typed, along.
      const isSame =
        node.type === first.type && ['id', 'row', 'property'].every((name) => node.attrs[name] === first.attrs[name])
      if (isSame) render(node)
      return isSame
    },
    stopEvent: ({ target }) => isOwn(target),
    ignoreMutation: ({ type, target }) => type !== 'selection' && (isOwn(target) || type === 'attributes'),
  }
}

const WIDTHS: Record<string, number> = { title: 150, date: 150, checkbox: 70 }

/** Cells show their property, so they are drawn again when the header changes. */
const redrawers = new WeakMap<Element, () => void>()

const runnerAt =
  (context: PageContext, getPos: GetPos, shift = 1): Run =>
  (command) =>
    context.run(command, () => getPos()! + shift)

function databaseView(context: PageContext, first: Node, getPos: GetPos): NodeView {
  const [run, disabled, sheet] = [runnerAt(context, getPos), !context.mayWrite, new CSSStyleSheet()]
  const bar = h('div', { class: 'database-bar stet', contenteditable: 'false' })
  const grid = h('div', { class: 'database-grid', id: `grid${document.adoptedStyleSheets.push(sheet)}` })
  const addRow = (): unknown => context.insert({ op: 'database.addRow', position: 'end' }, () => getPos()! + 1)
  const footer = h('div', { class: 'stet', contenteditable: 'false' }, !disabled && button('New row', addRow))
  const dom = h('div', { class: 'database' }, bar, h('div', { class: 'table' }, grid), footer)
  let [node, conditions, hidden] = [first, [] as Condition[], [] as string[]]
  let drawn: Node | undefined

  /** A row may lack a cell, or have one of a property that has gone, so each cell is put in its property's column. */
  const style = (): void => {
    const widths = propertiesOf(node).map(({ type }) => WIDTHS[type] ?? 110)
    const rules = [
      `{ --columns: ${widths.map((width) => `minmax(${width}px, ${width}fr)`).join(' ')}; min-width: ${widths.reduce((a, b) => a + b, 104)}px }`,
      ...propertiesOf(node).map(
        ({ id }, n) => `[data-property="${CSS.escape(id)}"] { display: block; grid-area: 1 / ${n + 1} }`,
      ),
      ...hidden.map((id) => `[data-row="${CSS.escape(id)}"] { display: none }`),
    ]
    sheet.replaceSync(rules.map((rule) => `#${grid.id} ${rule}`).join(''))
  }
  const filter = async (wanted: Condition[]): Promise<void> => {
    const args = { database: node.attrs.id, filter: wanted.map((condition) => condition.join(' ')) }
    const ids = await context.client.send<string[]>('filterRows', args).catch((error: Error) => toast(error.message))
    if (!ids) return
    ;[conditions, hidden] = [wanted, ids]
    style()
    filtering.textContent = wanted.length > 0 ? `Filter (${ids.length} hidden)` : 'Filter'
  }
  const filtering = button('Filter', async () => filter((await chooseFilter(node, conditions)) ?? conditions))
  // A row that the person is filling in stays, whatever it says so far.
  const isInside = (): boolean => dom.contains(getSelection()!.anchorNode) || grid.contains(document.activeElement)
  const unsubscribe = context.client.subscribe(() => conditions.length > 0 && !isInside() && filter(conditions))
  const sort = async (): Promise<unknown> => {
    const by = await chooseSort(node)
    return by && context.act('sortRows', () => ({ database: node.attrs.id, sort: by }))
  }
  const drawBar = ({ title, locked, form }: Attrs): void => {
    const focused = [...bar.children].indexOf(document.activeElement!)
    const name = h('input', {
      value: title,
      placeholder: 'Untitled',
      'aria-label': 'Title of the database',
      disabled,
      onchange: () => run({ op: 'block.set', attrs: { title: name.value } }),
    })
    const tools = (): (HTMLElement | false)[] => [
      button('Sort', sort),
      button(locked ? 'Unlock' : 'Lock', () => run({ op: locked ? 'database.unlock' : 'database.lock' })),
      button('Share form', () => shareForm(run, form)),
      !!form?.open && button('Fill in', () => fillInForm(run, node)),
      !locked && button('New property', () => editProperty(run, node)),
    ]
    fill(bar, name, filtering, ...(disabled ? [locked && 'Locked'] : tools()))
    ;(bar.children[focused] as HTMLElement | undefined)?.focus()
  }
  const view = viewOf(first, dom, grid, (next) => {
    node = next
    if (drawn?.sameMarkup(node) && drawn.firstChild?.eq(node.firstChild!)) return
    if (drawn)
      queueMicrotask(() => {
        for (const cell of grid.querySelectorAll('.databaseValue')) redrawers.get(cell)?.()
      })
    drawn = node
    style()
    drawBar(node.attrs)
  })
  return { ...view, destroy: unsubscribe }
}

function propertyView(context: PageContext, first: Node, getPos: GetPos): NodeView {
  const dom = h('div', { class: 'databaseProperty stet' })
  return viewOf(first, dom, undefined, ({ attrs }) => {
    const onclick = (): unknown => {
      const $property = context.view.state.doc.resolve(getPos()!)
      return editProperty(
        runnerAt(context, () => context.view.state.doc.resolve(getPos()!).before(-1)),
        $property.node(-1),
        attrs,
      )
    }
    fill(dom, h('button', { type: 'button', disabled: !context.mayWrite, title: attrs.type, onclick }, attrs.name))
  })
}

function rowView(context: PageContext, first: Node, getPos: GetPos): NodeView {
  const [run, disabled] = [runnerAt(context, getPos), !context.mayWrite]
  const tool = (
    label: string,
    sign: string,
    onclick: (event: MouseEvent) => unknown,
    attrs: object = { disabled },
  ): HTMLElement => h('button', { type: 'button', 'aria-label': label, title: label, onclick, ...attrs }, sign)
  const openPage = (): void => {
    toggle.setAttribute('aria-expanded', String(dom.classList.toggle('open')))
    const { state } = context.view
    const row = state.doc.nodeAt(getPos()!)!
    const paragraph = row.lastChild!.type.contentMatch.defaultType
    if (!disabled && row.lastChild!.childCount === 0 && paragraph)
      context.view.dispatch(state.tr.insert(getPos()! + row.nodeSize - 2, paragraph.create()))
  }
  const move = (label: string, sign: string, step: 1 | -1): HTMLElement =>
    tool(
      label,
      sign,
      singleClick(async () => {
        const [grid, id] = [dom.parentElement!, dom.dataset.row!]
        const rows = [...grid.querySelectorAll<HTMLElement>(':scope > .databaseRow')].filter((row) =>
          row.checkVisibility(),
        )
        const to = rows[rows.indexOf(dom) + step]?.dataset.row
        if (to && (await run({ op: 'database.moveRow', to, position: step > 0 ? 'after' : 'before' })))
          grid.querySelector<HTMLElement>(`[data-row="${CSS.escape(id)}"] [aria-label="${label}"]`)?.focus()
      }),
    )
  const toggle = tool('Show the page', '›', openPage, { 'aria-expanded': 'false' })
  const remove = tool(
    'Delete the row',
    '×',
    singleClick(() => run({ op: 'database.deleteRow' })),
  )
  const cells = h('div', { class: 'cells' })
  const tools = [toggle, move('Move the row up', '↑', -1), move('Move the row down', '↓', 1), remove]
  const dom = h(
    'div',
    { class: 'databaseRow' },
    cells,
    h('div', { class: 'row-tools stet', contenteditable: 'false' }, ...tools),
  )
  return viewOf(first, dom, cells, ({ attrs }) => dom.setAttribute('data-row', attrs.id))
}

function valueView(context: PageContext, first: Node, getPos: GetPos): NodeView {
  const [run, disabled] = [runnerAt(context, getPos, 0), !context.mayWrite]
  const dom = h('div', { class: 'databaseValue stet' })
  let [node, drawn] = [first, '']
  let isDirty = false
  const save = async (input: Input, { id, name }: Attrs): Promise<void> => {
    if (!isDirty) return
    isDirty = false
    const isMistyped = input.validity.badInput
    if (isMistyped) toast(`That is not a whole date, so ${name} stays as it was.`)
    const isSaved = !isMistyped && (await run({ op: 'database.updateRow', values: { [id]: valueOfInput(input) } }))
    context.connection.noteField(dom, isDirty)
    if (!isSaved) drawn = ''
    draw()
  }
  const controlFor = (property: Attrs): HTMLElement => {
    if (property.type === 'button')
      return Object.assign(
        button(property.name, () => run({ op: 'database.pressButton', property: property.id })),
        { disabled },
      )
    const touch = (): void => {
      isDirty = true
      context.connection.noteField(dom, true)
    }
    const input: Input = inputFor(property, node.attrs.value, {
      'aria-label': property.name,
      disabled,
      oninput: touch,
      // A date field reports a change at each digit, so one that is typed is read when it is confirmed or left.
      onchange: () => (input.type !== 'date' || !input.matches(':focus')) && save(input, property),
      onblur: () => save(input, property),
      onkeyup: () => input.validity.badInput && touch(),
      onkeydown: ({ key }: KeyboardEvent) => key === 'Enter' && save(input, property),
    })
    return input
  }
  const draw = (): void => {
    const $cell = context.view.state.doc.resolve(getPos() ?? 0)
    const database = $cell.depth > 1 && specOf($cell.node(-1)).type === 'database' ? $cell.node(-1) : undefined
    const property = database && propertiesOf(database).find(({ id }) => id === node.attrs.property)
    if (!property || isDirty || drawn === JSON.stringify([property, node.attrs.value])) return
    drawn = JSON.stringify([property, node.attrs.value])
    const hadFocus = dom.contains(document.activeElement)
    fill(dom, controlFor(property))
    if (hadFocus) (dom.firstChild as HTMLElement).focus()
  }
  dom.addEventListener('keydown', (event) => {
    if (event.key !== 'Tab') return
    event.preventDefault()
    leaveCell(context.view, dom, event.shiftKey ? -1 : 1)
  })
  redrawers.set(dom, draw)
  // Its position is known only once the view has been built.
  return viewOf(first, dom, undefined, (next) => {
    node = next
    dom.dataset.property = node.attrs.property
    queueMicrotask(draw)
  })
}

export const databaseViews = (context: PageContext): Record<string, NodeViewConstructor> => ({
  c_database: (node, _, getPos) => databaseView(context, node, getPos),
  c_databaseProperty: (node, _, getPos) => propertyView(context, node, getPos),
  c_databaseRow: (node, _, getPos) => rowView(context, node, getPos),
  c_databaseValue: (node, _, getPos) => valueView(context, node, getPos),
})
