import type { Node } from 'prosemirror-model'
import { assertValidDatabases } from '../../databases/validity.ts'
import { nodesIn, pathOf } from '../../document/blocks.ts'
import { changesBetween } from '../../document/changes.ts'
import { limitExceeded } from '../../document/errors.ts'
import { heightOf } from '../../document/node.ts'
import { assertNoNewFaults } from '../../document/schema/faults.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'

/** Refuses a result that the schema, or Stet itself, could not open again. */
export function assertValid(before: Node, after: Node, schema: DocumentSchema, maxDepth: number): void {
  const { edited, replaced } = changesBetween(before, after)
  const depths = [
    ...edited.flatMap(({ b }) => (b.node.isTextblock ? pathOf(b).length + heightOf(b.node) : [])),
    ...replaced.flatMap(({ b }) => nodesIn(b).map((node) => pathOf(b.parent).length + 1 + heightOf(node))),
  ]
  const tooDeep = depths.find((depth) => depth > maxDepth)
  if (tooDeep) throw limitExceeded('The result would be nested too deeply', maxDepth, tooDeep)
  assertNoNewFaults(before, after, schema)
  if (schema.nodes.isFamiliar('databaseHeader')) assertValidDatabases(before, after)
}
