import type { Node } from 'prosemirror-model'
import { definitionsIn } from '../../document/definitions.ts'
import { attrsOf, typeOf } from '../../document/node.ts'
import { type Definitions, normalizeReference } from './rules.ts'

/** A document's link definitions, as a parse of its file would find them. */
export function referencesOf(doc: Node): Definitions {
  const references: Definitions = Object.create(null)
  for (const node of definitionsIn([doc]).filter((other) => typeOf(other) === 'linkDefinition')) {
    const { label, href, title } = attrsOf(node) as Record<string, string | null | undefined>
    references[normalizeReference(label ?? '')] ??= { label: label ?? '', href: href ?? '', title: title ?? '' }
  }
  return references
}
