import type { Node } from 'prosemirror-model'
import { nodesIn, type Range } from '../document/blocks.ts'
import { definitionsIn, labelsUsedIn, nameOf } from '../document/definitions.ts'
import type { Draft } from './draft.ts'

/** The definitions in `range` that the rest of the document, or what replaces the range, still refers to. */
export function definitionsInUse(draft: Draft, range: Range, replacement: readonly Node[] = []): Node[] {
  const replaced = new Set(definitionsIn(replacement).map(nameOf))
  const definitions = definitionsIn(nodesIn(range)).filter((node) => !replaced.has(nameOf(node)))
  if (definitions.length === 0) return []
  const used = labelsUsedIn([draft.doc, ...replacement], new Set(nodesIn(range)))
  const kept = new Set<Node>()
  // A footnote that stays may itself use a definition.
  for (let count = -1; count < kept.size; ) {
    count = kept.size
    for (const node of definitions) if (used.has(nameOf(node))) kept.add(node)
    for (const name of labelsUsedIn([...kept])) used.add(name)
  }
  for (const node of kept) draft.warn(`${nameOf(node)} is still referred to, so its definition stays.`)
  return definitions.filter((node) => kept.has(node))
}
