/** One version of a document, rewritten to look like another. What a reader would not see stays as it was. */
import { setIfUndefined } from 'lib0/map'
import type { Node } from 'prosemirror-model'
import { walkNodes } from '../document/blocks.ts'
import { hashOf } from '../document/hash.ts'
import { attrsOf, createMark, createNode, type Kind, keyOf, markupOf, typeOf } from '../document/node.ts'
import type { DocumentSchema } from '../document/schema/schema.ts'
import { isUnseen } from '../document/schema/word.ts'
import type { CustomBlocks } from './custom-blocks.ts'
import { BOOKKEEPING, shownMarks } from './shorthand/attrs.ts'
import { mergeBlocks } from './shorthand/merge.ts'

/** A copy with keys of its own, and without the markers and the marks that only its own file can make sense of. */
export function seenOf(node: Node, schema: DocumentSchema): Node {
  const marks = schema.hints.native
    ? shownMarks(node, schema).flatMap((mark) =>
        typeOf(mark) === 'ins' ? [] : createMark({ type: typeOf(mark), attrs: attrsOf(mark) }),
      )
    : node.marks
  if (node.isText) return node.mark(marks)
  const children = node.children.flatMap((child) => (isUnseen(child) ? [] : seenOf(child, schema)))
  // The id of a picture, a mention or a database says which one it is. That of a paragraph or a list says nothing.
  const isPlain = !node.isInline && (node.isTextblock || node.childCount > 0) && !typeOf(node).startsWith('database')
  const attrs = Object.entries(attrsOf(node)).filter(
    ([name, value]) => !isPlain || !(BOOKKEEPING.test(name) || (/align/i.test(name) && value === 'left')),
  )
  return createNode(
    node.type.name as Kind,
    { ...markupOf(node), attrs: markupOf(node).attrs && Object.fromEntries(attrs) },
    children,
    marks,
  )
}

/** `old` with the look of `blocks`, which are of the same kind of document. */
export function rewrittenLike(
  old: readonly Node[],
  blocks: readonly Node[],
  schema: DocumentSchema,
  custom?: CustomBlocks,
): Node[] {
  // Most blocks are as they were. Handing the merge the old ones themselves spares it their words.
  const unused = new Map<number, Node[]>()
  for (const node of old.toReversed()) setIfUndefined(unused, hashOf(node), (): Node[] => []).push(node)
  const named = new Set<number>()
  const nodes = blocks.map((block) => {
    const node = unused.get(hashOf(block))?.pop() ?? seenOf(block, schema)
    walkNodes(node, (inner) => void named.add(keyOf(inner)))
    return node
  })
  return mergeBlocks(old, { nodes, named, ids: new Map(), loneRows: false }, schema, () => undefined, custom)
}
