/** The control for a value of each type. */
import type { Attrs, Node } from 'prosemirror-model'
import { h } from '../plugins/dom.ts'
import { choice } from './dialogs.ts'

export type Input = HTMLInputElement | HTMLSelectElement

export const propertiesOf = (database: Node): Attrs[] => database.firstChild?.children.map(({ attrs }) => attrs) ?? []

export const valueOfInput = (input: Input): unknown =>
  input.type === 'checkbox' ? (input as HTMLInputElement).checked : input.value

/** A number is typed as text, since a browser's own field reports a mistyped one as empty. */
export function inputFor({ type, options }: Attrs, value: unknown, attrs: object): Input {
  const text = [value ?? ''].flat().join(', ')
  if (type === 'select') return choice([...new Set(['', ...(options ?? []), text])], text, attrs)
  if (type === 'checkbox') return h('input', { type, checked: value === true, ...attrs })
  if (type === 'date' && text.length <= 10) return h('input', { type, value: text, max: '9999-12-31', ...attrs })
  return h('input', { inputmode: type === 'number' && 'decimal', value: text, title: options?.join(', '), ...attrs })
}
