/** How a dialect's blocks are typed, where that is no part of what they mean. */
import type { Node } from 'prosemirror-model'
import { attrsOf, type Markup, typeOf } from '../../document/node.ts'
import { widthOf } from './lines.ts'
import { FOOTNOTE_INDENT } from './rules.ts'

/** For a block of written content, by its markup: whether it follows the line before it, and how its body is indented. */
export const typedLayouts = new WeakMap<Markup, { readonly isClose: boolean; readonly indent: number }>()

/** What begins a footnote or a definition, and the indentation of its further lines. */
export function markerOf(node: Node): { text: string; indent: number } | undefined {
  const { label, marker = ':   ' } = attrsOf(node)
  if (typeOf(node) === 'footnoteDefinition') return { text: `[^${label}]: `, indent: FOOTNOTE_INDENT }
  return typeOf(node) === 'definition' ? { text: String(marker), indent: widthOf(String(marker)) } : undefined
}
