/** Short ways to declare the types of a family. */
import type { AttributeSpec, MarkSpec, NodeSpec } from 'prosemirror-model'

export function attrs(defaults: Record<string, unknown>): Record<string, AttributeSpec> {
  return Object.fromEntries(Object.entries(defaults).map(([name, value]) => [name, { default: value }]))
}

export const block = (content: string, defaults = {}): NodeSpec => ({ group: 'block', content, attrs: attrs(defaults) })
export const part = (content: string, defaults = {}): NodeSpec => ({ content, attrs: attrs(defaults) })
export const atom = (defaults = {}): NodeSpec => ({ group: 'inline', inline: true, attrs: attrs(defaults) })
export const mark = (defaults = {}): MarkSpec => ({ attrs: attrs(defaults) })
export const code = (defaults = {}): NodeSpec => ({ ...block('text*', defaults), marks: '', code: true })
export const cell = (content: string, more = {}): NodeSpec =>
  part(content, { colspan: 1, rowspan: 1, colwidth: null, ...more })
export const text: NodeSpec = { group: 'inline' }

/** For a family in which items and quotes are blocks of text. */
export const FLAT_ALIASES = {
  bulletList: 'bulletListItem',
  listItem: 'bulletListItem',
  orderedList: 'numberedListItem',
  taskList: 'checkListItem',
  taskItem: 'checkListItem',
  blockquote: 'quote',
}
