import type { ChangeView } from '../../server/editor-backend/protocol.d.ts'
import { button, diffView, fill, h, timeView } from '../plugins/dom.ts'
import type { PageContext } from './context.ts'

/** Typing is saved many times a minute, and is shown as one entry until something else happens. */
function grouped(history: readonly ChangeView[]): ChangeView[][] {
  const groups: ChangeView[][] = []
  for (const change of history) {
    const last = groups.at(-1)?.at(-1)
    const continues =
      change.kind === 'typing' &&
      last?.kind === 'typing' &&
      last.user === change.user &&
      Date.parse(last.time) - Date.parse(change.time) < 60_000
    if (continues) groups.at(-1)!.push(change)
    else groups.push([change])
  }
  return groups
}

export function showHistory(context: PageContext): void {
  const [list, close] = [h('ol'), button('Close', () => dialog.close())]
  const entry = (changes: readonly ChangeView[]): HTMLElement => {
    const { agent, user, time, kind, reason } = changes[0]!
    const due = changes.filter(({ canUndo }) => canUndo)
    const undo = async (): Promise<void> => {
      for (const { changeId } of due) if (!(await context.run({ op: 'history.undo', changeId }))) return dialog.close()
    }
    return h(
      'li',
      { class: 'stet-card' },
      h('header', {}, h('strong', {}, agent ? `${agent}, for ${user}` : user), timeView(time)),
      h('p', {}, kind === 'undo' ? 'Took a change back' : reason),
      diffView(
        changes
          .slice(0, 3)
          .reverse()
          .map(({ diff }) => diff)
          .join('\n'),
      ),
      due.length > 0 && context.mayWrite && h('footer', {}, button('Undo', undo)),
    )
  }
  const unsubscribe = context.client.subscribe(() => {
    const entries = grouped(context.client.state!.history).map(entry)
    fill(list, ...(entries.length > 0 ? entries : [h('li', {}, 'Nothing has been changed yet.')]))
    if (!dialog.contains(document.activeElement)) close.focus()
  })
  const dialog: HTMLDialogElement = h(
    'dialog',
    { class: 'stet drawer', 'aria-label': 'History' },
    h('header', {}, h('h2', {}, 'History'), close),
    list,
  )
  dialog.addEventListener('close', () => {
    unsubscribe()
    dialog.remove()
  })
  document.body.append(dialog)
  dialog.showModal()
}
