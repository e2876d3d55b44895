import { button, fill, h } from '../plugins/dom.ts'

/** Gives whether the person agreed. The fields are read afterwards. */
export function confirmDialog(title: string, yes: string, ...content: (HTMLElement | string)[]): Promise<boolean> {
  return new Promise((resolve) => {
    const onsubmit = (event: Event): void => {
      event.preventDefault()
      dialog.close('yes')
    }
    const footer = h(
      'footer',
      {},
      h('button', { class: 'stet-button stet-main' }, yes),
      button('Cancel', () => dialog.close()),
    )
    const dialog: HTMLDialogElement = h(
      'dialog',
      { class: 'stet', 'aria-label': title },
      h('form', { onsubmit }, h('h2', {}, title), ...content, footer),
    )
    dialog.addEventListener('close', () => {
      dialog.remove()
      resolve(dialog.returnValue === 'yes')
    })
    document.body.append(dialog)
    dialog.showModal()
  })
}

/** Undefined if the person cancels. */
export async function askFor(title: string, yes: string, label: string, value = ''): Promise<string | undefined> {
  const input = h('input', { value, required: true, pattern: '.*\\S.*' })
  return (await confirmDialog(title, yes, field(label, input))) ? input.value.trim() : undefined
}

export const field = (label: string, input: HTMLElement): HTMLElement => h('label', {}, h('span', {}, label), input)

export function choice(options: readonly string[], chosen: unknown, attrs = {}): HTMLSelectElement {
  return h('select', attrs, ...options.map((value) => h('option', { value, selected: value === chosen }, value)))
}

export function toast(message: string, ...buttons: HTMLElement[]): void {
  const element = document.getElementById('toast')!
  fill(
    element,
    h('p', {}, message),
    ...buttons,
    button('Dismiss', () => fill(element)),
  )
}
