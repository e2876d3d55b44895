/** Keys in a database, and the question before a locked one is deleted. */
import type { Node } from 'prosemirror-model'
import { type Command, Plugin, TextSelection } from 'prosemirror-state'
import type { EditorView } from 'prosemirror-view'
import { h } from '../plugins/dom.ts'
import { isRemote } from '../plugins/locations.ts'
import type { PageContext } from './context.ts'
import { confirmDialog } from './dialogs.ts'
import { specOf } from './look.ts'

/** Goes to the next cell as they are drawn. After the last comes "New row", and before the first the title. */
export function leaveCell(view: EditorView, cell: Element, direction: 1 | -1): void {
  const database = cell.closest('.database')!
  const left = (element: Element): number => element.getBoundingClientRect().left
  const cells = [...database.querySelectorAll('.cells')].flatMap((row) =>
    [...row.children]
      .filter((one) => one.matches('[data-property]') && one.checkVisibility())
      .sort((a, b) => left(a) - left(b)),
  )
  const next =
    cells[cells.indexOf(cell) + direction] ?? (direction > 0 ? database.lastElementChild! : database.firstElementChild!)
  if (!next.matches('.databaseText')) return void next.querySelector<HTMLElement>('input, select, button')?.focus()
  const $start = view.state.doc.resolve(view.posAtDOM(next, 0))
  view.focus()
  view.dispatch(
    view.state.tr.setSelection(TextSelection.create($start.doc, $start.start(), $start.end())).scrollIntoView(),
  )
}

/** A cell is one line, which Enter must not split. */
const isInCell: Command = ({ selection: { $from } }) => specOf($from.parent).type === 'databaseText'

const atEdge =
  (direction: 1 | -1): Command =>
  (state) => {
    const { $from, empty } = state.selection
    return isInCell(state) && empty && $from.pos === (direction < 0 ? $from.start() : $from.end())
  }

const toNext =
  (direction: 1 | -1): Command =>
  (state, _, view) => {
    if (isInCell(state)) leaveCell(view!, view!.nodeDOM(state.selection.$from.before()) as Element, direction)
    return isInCell(state)
  }

export const databaseKeys: Record<string, Command> = {
  Enter: isInCell,
  Backspace: atEdge(-1),
  Delete: atEdge(1),
  Tab: toNext(1),
  'Shift-Tab': toNext(-1),
  'Mod-a'(state, dispatch) {
    const { $from } = state.selection
    if (isInCell(state)) dispatch?.(state.tr.setSelection(TextSelection.create(state.doc, $from.start(), $from.end())))
    return isInCell(state)
  },
}

function lockedIn(doc: Node): Node[] {
  const found: Node[] = []
  doc.descendants((node) => {
    if (node.attrs.locked && specOf(node).type === 'database') found.push(node)
    return !node.inlineContent
  })
  return found
}

export function keepLockedDatabases(context: PageContext): Plugin {
  const plugin: Plugin = new Plugin({
    filterTransaction(transaction, { doc, schema }) {
      if (!transaction.docChanged || !schema.nodes.c_database || isRemote(transaction) || transaction.getMeta(plugin))
        return true
      const gone = lockedIn(doc).find(
        ({ attrs }) => !lockedIn(transaction.doc).some((kept) => kept.attrs.id === attrs.id),
      )
      if (!gone) return true
      const question = h('p', {}, `The database "${gone.attrs.title}" is locked. Delete it, with all its rows?`)
      confirmDialog('Delete a locked database', 'Delete', question).then((isAgreed) => {
        if (isAgreed && context.view.state.doc === doc) context.view.dispatch(transaction.setMeta(plugin, true))
      })
      // Enter and Space, which may be typed next, must not be a yes.
      document.querySelector<HTMLElement>('dialog footer > :last-child')!.focus()
      return false
    },
  })
  return plugin
}
