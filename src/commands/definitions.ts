import type { Node } from 'prosemirror-model'
import { nodesIn, type Range } from '../document/blocks.ts'
import { attrsOf, typeOf } from '../document/node.ts'
import type { Draft } from './draft.ts'

const labelOf = (node: Node): unknown => attrsOf(node).label ?? attrsOf(node).identifier
const isDefinition = (node: Node): boolean => /^footnote_?definition$/i.test(typeOf(node))

/** The footnote definitions in `range` that the rest of the document, or what replaces the range, still refers to. */
export function definitionsInUse(draft: Draft, range: Range, replacement: readonly Node[] = []): Node[] {
  const definitions = nodesIn(range).filter(isDefinition)
  if (definitions.length === 0) return []
  const leaving = new Set(nodesIn(range))
  const used = new Set<unknown>()
  const visit = (node: Node): void => {
    if (/^footnote_?reference$/i.test(typeOf(node))) used.add(labelOf(node))
    for (const child of node.children) if (!leaving.has(child)) visit(child)
  }
  for (const node of [draft.doc, ...replacement]) visit(node)
  for (const node of replacement.filter(isDefinition)) used.delete(labelOf(node))
  const kept = definitions.filter((node) => used.has(labelOf(node)))
  for (const node of kept) draft.warn(`The footnote ${labelOf(node)} is still referred to, so its definition stays.`)
  return kept
}
