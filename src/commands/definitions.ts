import type { Node } from 'prosemirror-model'
import { nodesIn, type Range } from '../document/blocks.ts'
import { definitionsIn, labelsUsedIn, nameOf, withIndirect } from '../document/definitions.ts'
import type { Draft } from './draft.ts'

/** The definitions in `range` that the rest of the document, or what replaces the range, still refers to. */
export function definitionsInUse(draft: Draft, range: Range, replacement: readonly Node[] = []): Node[] {
  const replaced = new Set(definitionsIn(replacement).map(nameOf))
  const definitions = definitionsIn(nodesIn(range)).filter((node) => !replaced.has(nameOf(node)))
  if (definitions.length === 0) return []
  const used = withIndirect(labelsUsedIn([draft.doc, ...replacement], new Set(nodesIn(range))), definitions)
  const kept = definitions.filter((node) => used.has(nameOf(node)))
  for (const node of kept) draft.warn(`${nameOf(node)} is still referred to, so its definition stays.`)
  return kept
}
