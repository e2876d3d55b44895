/** Merging what was written about one node or mark with what shorthand hid of it. */
import type { Mark, Node } from 'prosemirror-model'
import { attrsOf, type Markup, markupOf, sameValue, typeOf } from '../../document/node.ts'
import { carryAttrs } from '../../document/schema/fit.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { shownAttrs, typesOf } from './attrs.ts'

export interface MarkupMerge {
  /** The type that the result has; by default the original's. */
  readonly type?: string
  /** Whether leaving out a shown attribute resets it; by default it does. */
  readonly resets?: (name: string) => boolean
}

/** The original's markup, the very object if nothing shown differs, with the written attributes. */
export function mergeMarkup(
  original: Node | Mark,
  written: Node | Mark,
  schema: DocumentSchema,
  { type = typeOf(original), resets = () => true }: MarkupMerge = {},
): Markup {
  const types = typesOf(original, schema)
  const [shown, shownNow] = [shownAttrs(original, schema), shownAttrs(written, schema)]
  const changes = new Map<string, unknown>(Object.keys(shown).flatMap((name) => (resets(name) ? [[name, null]] : [])))
  for (const [name, value] of Object.entries(attrsOf(written))) {
    // A default that the syntax implies, such as an unticked box, says nothing new about a hidden default.
    const isImplied = !(name in shown) && !(name in shownNow) && sameValue(value, types.defaultOf(type, name))
    // Nor does 2 say anything new about "2".
    if (!isImplied) changes.set(name, name in shown && String(value) === String(shown[name]) ? shown[name] : value)
  }
  const kept = type === typeOf(original) ? attrsOf(original) : carryAttrs(original as Node, type, schema)
  const attrs = types.merge(type, kept, Object.fromEntries(changes))
  if (type === typeOf(original)) return sameValue(attrs, kept) ? markupOf(original) : { ...markupOf(original), attrs }
  return { ...markupOf(original), type, attrs: { ...attrs, ...attrsOf(written) } }
}
