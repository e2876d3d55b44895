/** A database as a grid. Text is typed in place; everything else is a command, which checks the value. */
import type { Attrs, Node } from 'prosemirror-model'
import type { NodeView, NodeViewConstructor } from 'prosemirror-view'
import type { Point } from '../../server/editor-backend/protocol.d.ts'
import { button, fill, h } from '../plugins/dom.ts'
import { pointAt } from '../plugins/locations.ts'
import type { PageContext } from './context.ts'
import { choice, confirmDialog, field } from './dialogs.ts'
import { specOf } from './look.ts'

const TYPES = ['text', 'number', 'select', 'multiSelect', 'date', 'checkbox', 'url', 'person']
const propertiesOf = (database: Node): Attrs[] => database.firstChild?.children.map(({ attrs }) => attrs) ?? []
const listIn = (text: string): string[] =>
  text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean)
const valueOfInput = (input: HTMLInputElement | HTMLSelectElement): unknown =>
  input.type === 'checkbox' ? (input as HTMLInputElement).checked : input.value

function inputFor({ type, options }: Attrs, value: unknown, attrs: object): HTMLInputElement | HTMLSelectElement {
  const text = [value ?? ''].flat().join(', ')
  if (type === 'select') return choice([...new Set(['', ...(options ?? []), text])], text, attrs)
  if (type === 'checkbox') return h('input', { type, checked: value === true, ...attrs })
  const kind = type === 'number' || (type === 'date' && text.length <= 10) ? type : 'text'
  return h('input', { type: kind, step: 'any', value: text, title: options?.join(', '), ...attrs })
}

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
      if (node.type === first.type) render(node)
      return node.type === first.type
    },
    stopEvent: ({ target }) => isOwn(target),
    ignoreMutation: ({ type, target }) => type !== 'selection' && (isOwn(target) || type === 'attributes'),
  }
}

const columnStyles = new WeakMap<HTMLElement, CSSStyleSheet>()

/** A row may lack a cell, or have one of a property that has gone, so each cell is put in its property's column. */
function placeColumns(grid: HTMLElement, database: Node): void {
  if (!columnStyles.has(grid))
    columnStyles.set(grid, document.adoptedStyleSheets[document.adoptedStyleSheets.push(new CSSStyleSheet()) - 1]!)
  grid.id ||= `grid${document.adoptedStyleSheets.length}`
  const rule = ({ id }: Attrs, index: number): string =>
    `#${grid.id} [data-property="${CSS.escape(id)}"] { display: block; grid-area: 1 / ${index + 1} }`
  columnStyles.get(grid)!.replaceSync(propertiesOf(database).map(rule).join(''))
}

export function databaseViews(context: PageContext): Record<string, NodeViewConstructor> {
  const disabled = !context.mayWrite
  const inside =
    (getPos: () => number | undefined, shift = 1) =>
    (): Point =>
      pointAt(context.view.state.doc.resolve(getPos()! + shift))
  /** Cells show their property, so they are drawn again when the header changes. */
  const redrawers = new WeakMap<Element, () => void>()

  async function editProperty(at: () => Point, old?: Attrs): Promise<void> {
    const name = h('input', { value: old?.name, required: true })
    const type = choice(old && !TYPES.includes(old.type) ? [old.type] : TYPES, old?.type)
    const options = h('input', { value: old?.options?.join(', '), placeholder: 'For a select: Todo, Done' })
    const remove = h('input', { type: 'checkbox' })
    const fields = [
      field('Name', name),
      field('Type', type),
      field('Options', options),
      ...(old && old.type !== 'title' ? [field('Remove it, with its values', remove)] : []),
    ]
    if (!(await confirmDialog(old ? 'Property' : 'New property', 'Save', ...fields))) return
    const settings = {
      name: name.value.trim(),
      type: type.value,
      ...(options.value.trim() && { options: listIn(options.value) }),
    }
    await context.run(
      remove.checked
        ? { op: 'database.removeProperty', property: old!.id }
        : { op: old ? 'database.updateProperty' : 'database.addProperty', property: old?.id, ...settings },
      at,
    )
  }

  async function shareForm(at: () => Point, form: Attrs | null): Promise<void> {
    const open = h('input', { type: 'checkbox', checked: form?.open === true })
    const access = choice([...new Set(['members', 'invited', form?.access ?? 'members'])], form?.access)
    const invited = h('input', { value: form?.invited?.join(', ') })
    if (
      await confirmDialog(
        'Share the form',
        'Save',
        field('Takes answers', open),
        field('Who may fill it in', access),
        field('Invited', invited),
      )
    )
      await context.run(
        { op: 'database.setForm', form: { open: open.checked, access: access.value, invited: listIn(invited.value) } },
        at,
      )
  }

  async function fillInForm(at: () => Point, database: Node): Promise<void> {
    const properties = propertiesOf(database).filter(({ type }) => type !== 'button')
    const questions: Attrs[] = database.attrs.form.questions ?? properties.map(({ id }) => ({ property: id }))
    const inputs = questions.flatMap(({ property, required }) =>
      properties.filter(({ id }) => id === property).map((one) => ({ one, input: inputFor(one, null, { required }) })),
    )
    while (
      await confirmDialog(
        database.attrs.title || 'Form',
        'Submit',
        ...inputs.map(({ one, input }) => field(one.name, input)),
      )
    )
      if (
        await context.run(
          {
            op: 'database.submitForm',
            values: Object.fromEntries(inputs.map(({ one, input }) => [one.id, valueOfInput(input)])),
          },
          at,
        )
      )
        return
  }

  return {
    c_database(first, _, getPos) {
      const at = inside(getPos)
      const bar = h('div', { class: 'database-bar stet', contenteditable: 'false' })
      const grid = h('div', { class: 'database-grid' })
      const add = h(
        'div',
        { class: 'stet', contenteditable: 'false' },
        !disabled && button('New row', () => context.run({ op: 'database.addRow', position: 'end' }, at)),
      )
      let shown: Node | undefined
      return viewOf(
        first,
        h('div', { class: 'database' }, bar, h('div', { class: 'table' }, grid), add),
        grid,
        (node) => {
          const [isSame, { title, locked, form }] = [
            shown?.sameMarkup(node) && shown.firstChild?.eq(node.firstChild!),
            node.attrs,
          ]
          if (shown && !isSame)
            queueMicrotask(() => {
              for (const cell of grid.querySelectorAll('.databaseValue')) redrawers.get(cell)?.()
            })
          shown = node
          if (isSame) return
          const focused = [...bar.children].indexOf(document.activeElement!)
          const name = h('input', {
            value: title,
            placeholder: 'Untitled',
            'aria-label': 'Title of the database',
            disabled,
            onchange: () => context.run({ op: 'block.set', attrs: { title: name.value } }, at),
          })
          grid.style.setProperty('--columns', String(propertiesOf(node).length))
          placeColumns(grid, node)
          fill(
            bar,
            name,
            ...(disabled
              ? [locked && 'Locked']
              : [
                  button(locked ? 'Unlock' : 'Lock', () =>
                    context.run({ op: locked ? 'database.unlock' : 'database.lock' }, at),
                  ),
                  button('Share form', () => shareForm(at, form)),
                  form?.open && button('Fill in', () => fillInForm(at, shown!)),
                  !locked && button('New property', () => editProperty(at)),
                ]),
          )
          ;(bar.children[focused] as HTMLElement | undefined)?.focus()
        },
      )
    },

    c_databaseProperty(first, _, getPos) {
      const dom = h('div', { class: 'databaseProperty stet' })
      return viewOf(first, dom, undefined, ({ attrs }) =>
        fill(
          dom,
          h(
            'button',
            { type: 'button', disabled, title: attrs.type, onclick: () => editProperty(inside(getPos, 0), attrs) },
            attrs.name,
          ),
        ),
      )
    },

    c_databaseRow(first, _, getPos) {
      const cells = h('div', { class: 'cells' })
      const toggle = h(
        'button',
        { type: 'button', 'aria-label': 'Show the page', 'aria-expanded': 'false', onclick: () => openPage() },
        '›',
      )
      const remove = h(
        'button',
        {
          type: 'button',
          'aria-label': 'Delete the row',
          disabled,
          onclick: () => context.run({ op: 'database.deleteRow' }, inside(getPos)),
        },
        '×',
      )
      const dom = h(
        'div',
        { class: 'databaseRow' },
        cells,
        h('div', { class: 'row-tools stet', contenteditable: 'false' }, toggle, remove),
      )
      const openPage = (): void => {
        toggle.setAttribute('aria-expanded', String(dom.classList.toggle('open')))
        const { state } = context.view
        const row = state.doc.nodeAt(getPos()!)!
        const paragraph = row.lastChild!.type.contentMatch.defaultType
        if (!disabled && row.lastChild!.childCount === 0 && paragraph)
          context.view.dispatch(state.tr.insert(getPos()! + row.nodeSize - 2, paragraph.create()))
      }
      return viewOf(first, dom, cells, () => {})
    },

    c_databaseValue(first, view, getPos) {
      const dom = h('div', { class: 'databaseValue stet', 'data-property': first.attrs.property })
      let [node, drawn] = [first, '']
      const draw = (): void => {
        const $cell = view.state.doc.resolve(getPos() ?? 0)
        const database = $cell.depth > 1 && specOf($cell.node(-1)).type === 'database' ? $cell.node(-1) : undefined
        const property = database && propertiesOf(database).find(({ id }) => id === node.attrs.property)
        if (!property || drawn === JSON.stringify([property, node.attrs.value])) return
        drawn = JSON.stringify([property, node.attrs.value])
        const [hadFocus, at] = [dom.contains(document.activeElement), inside(getPos, 0)]
        const onchange = async ({ target }: Event): Promise<void> => {
          if (
            await context.run(
              { op: 'database.updateRow', values: { [property.id]: valueOfInput(target as HTMLInputElement) } },
              at,
            )
          )
            return
          drawn = ''
          draw()
        }
        // A date field reports a change at each digit, so it is read when it is left.
        const event = property.type === 'date' ? 'onblur' : 'onchange'
        const press = (): HTMLElement =>
          Object.assign(
            button(property.name, () => context.run({ op: 'database.pressButton', property: property.id }, at)),
            { disabled },
          )
        fill(
          dom,
          property.type === 'button'
            ? press()
            : inputFor(property, node.attrs.value, { 'aria-label': property.name, disabled, [event]: onchange }),
        )
        if (hadFocus) (dom.firstChild as HTMLElement).focus()
      }
      redrawers.set(dom, draw)
      // Its position is known only once the view has been built.
      return viewOf(first, dom, undefined, (next) => {
        node = next
        dom.dataset.property = node.attrs.property
        queueMicrotask(draw)
      })
    },
  }
}
