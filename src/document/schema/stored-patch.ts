/**
 * Without `--schema`, a document's schema is inferred from what it holds, so it shrinks when the last `todo_list` goes.
 * A suggestion, an undo or a waiting approval that brings one was valid when it was made, and must still apply.
 */
import type { Node } from 'prosemirror-model'
import { orRefusal } from '../errors.ts'
import { type JsonNode, toJson } from '../json.ts'
import type { Patch } from '../patch/patch.ts'
import { assertNoNewFaults } from './faults.ts'
import { DocumentSchema } from './schema.ts'
import { Survey } from './survey.ts'

/**
 * The schema that `after`, the result of a stored patch, fits: the current one, or else one that also knows what the
 * patch brings. Throws SCHEMA_VIOLATION if neither does, as for bold text in a paragraph that has become code.
 */
export function schemaForResult(patch: Patch, before: Node, after: Node, schema: DocumentSchema): DocumentSchema {
  const refusal = orRefusal(() => assertNoNewFaults(before, after, schema))
  if (!refusal) return schema
  // In a live document, an editor that has joined since might delete a type that the document no longer shows.
  if (schema.declared || schema.hints.isShared) throw refusal
  const survey: Survey = new Survey(Infinity)
  survey.add(toJson(before))
  for (const { b } of patch)
    for (const node of 'nodes' in b ? b.nodes : 'content' in b ? b.content : 'node' in b ? [b.node] : [])
      survey.add(node)
  // A patch does not say what type its blocks stand in, so a forgotten type may stand wherever it has landed.
  const addForgotten = ({ type, content = [] }: JsonNode): void => {
    for (const child of content)
      if (schema.nodes.has(child.type)) addForgotten(child)
      else survey.add({ type, content: [child] })
  }
  addForgotten(toJson(after))
  const wider = new DocumentSchema(survey, undefined, schema.hints)
  assertNoNewFaults(before, after, wider)
  return wider
}
