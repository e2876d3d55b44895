/**
 * Which text a command wrote. Two versions alone cannot tell whether "peas early and" gained " early" or "early ", and
 * in a file that keeps its source, that decides on which side of a line ending the word goes.
 */
import type { Node } from 'prosemirror-model'
import { CARRIER, createMark } from './node.ts'
import { isCodeBlock } from './schema/roles.ts'
import type { DocumentSchema } from './schema/schema.ts'

/** It is never stored, and is gone once the edit has been read back. */
const NEW_TEXT = createMark({ type: CARRIER, attrs: { isNew: true } })

export const isNewText = (node: Node): boolean => node.marks.includes(NEW_TEXT)

/** These nodes, which are about to go into `textblock`, with their text marked as new. */
export function asNewText(nodes: readonly Node[], textblock: Node, { traits }: DocumentSchema): readonly Node[] {
  if (!traits.keepsSource || isCodeBlock(textblock)) return nodes
  return nodes.map((node) => (node.isText && !isNewText(node) ? node.mark([...node.marks, NEW_TEXT]) : node))
}
