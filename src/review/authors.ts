import type { Node } from 'prosemirror-model'
import { nodesIn, walkNodes } from '../document/blocks.ts'
import { changesBetween } from '../document/changes.ts'
import {
  type Attrs,
  attrsOf,
  isContainer,
  keyOf,
  sameValue,
  typeOf,
  withAttrs,
  withChildren,
} from '../document/node.ts'
import { AUTHOR_ATTRS } from '../document/schema/roles.ts'
import type { ReviewDraft } from './review-draft.ts'

/** Where the declared schema has attributes for who made and last edited a block, fills them. */
export function signBlocks(draft: ReviewDraft, hidesAgent: boolean): void {
  const { schema, base } = draft
  const specs = Object.values(schema.declared?.schema.nodes ?? {})
  if (!specs.some(({ spec }) => AUTHOR_ATTRS.some((name) => spec.attrs?.[name]))) return
  const { userId, agentId: agent = null } = draft.author ?? draft.signature
  const agentId = hidesAgent ? null : agent
  const edited: Attrs = { lastEditedBy: userId, lastEditedWith: agentId }
  const created: Attrs = { createdBy: userId, createdWith: agentId, ...edited }

  const changes = changesBetween(base, draft.doc)
  const originals = new Map(changes.edited.map(({ a }) => [keyOf(a.node), a.node]))
  for (const { a } of changes.replaced)
    for (const gone of nodesIn(a)) walkNodes(gone, (node) => originals.set(keyOf(node), node))
  const touched = new Set(changes.edited.map(({ b }) => b.node))
  for (const { b } of changes.replaced)
    for (const added of nodesIn(b)) walkNodes(added, (node) => originals.get(keyOf(node)) !== node && touched.add(node))

  const sign = (node: Node): Node => {
    if (!touched.has(node)) return node
    const declared = schema.nodes.spec(typeOf(node))?.spec.attrs ?? {}
    const entries = Object.entries(originals.has(keyOf(node)) ? edited : created)
    const values = entries.filter(([name, value]) => declared[name] && !sameValue(attrsOf(node)[name] ?? null, value))
    const signed = values.length > 0 && node !== draft.doc ? withAttrs(node, Object.fromEntries(values)) : node
    return isContainer(node) ? withChildren(signed, node.children.map(sign)) : signed
  }
  draft.doc = sign(draft.doc)
}
