/** Carries what a person has changed in a page's copy over to the document, which keeps all that the copy lacks. */
import type { Node } from 'prosemirror-model'
import { hasStoredId } from '../../databases/model.ts'
import { walkNodes } from '../../document/blocks.ts'
import { reconcileBlocks } from '../../document/matching.ts'
import {
  attrsOf,
  isCarrier,
  isContainer,
  keyOf,
  marksOf,
  sameMarks,
  sameValue,
  typeOf,
  withChildren,
  withMarkup,
} from '../../document/node.ts'
import { inlineChanges, Units } from '../../document/patch/inline.ts'
import { withFreshId } from '../../document/schema/fit.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { copyOf } from './page-copy.ts'
import { nameOfNode } from './page-types.ts'
import type { RemovedBlocks } from './removed-blocks.ts'

/** New text that looks like text which is there gets its very marks, with their order and their nulls. */
function mergeText(stored: Node, is: Node): Node[] {
  const [a, b, own] = [copyOf(stored), is, stored].map(({ children }) => new Units(children)) as [Units, Units, Units]
  const withStoredMarks = (node: Node): Node => {
    const like = node.isText && a.children.find((child) => child.node.isText && sameMarks(child.node, node))
    return like ? node.mark(marksOf(own.at(like.from)!.node)) : node
  }
  const content: Node[] = []
  let done = 0
  for (const { kind, fromA, toA, fromB, toB } of inlineChanges(a, b)) {
    content.push(...own.slice(done, fromA))
    done = fromA
    for (const node of b.slice(fromB, toB).map(withStoredMarks)) {
      // A carrier stands for something in the source, such as a wrapped line, which new formatting leaves in place.
      const pieces = kind === 'marks' ? own.slice(done, done + node.text!.length) : undefined
      content.push(...(pieces?.map((piece) => piece.mark([...node.marks, ...piece.marks.filter(isCarrier)])) ?? [node]))
      done += node.text?.length ?? 1
    }
    done = toA
  }
  return [...content, ...own.slice(done, own.text.length)]
}

const OWN_ID = /^(?:_hash|id|uu?id|\w+Id)$/

/** The top-level blocks of a page, with the keys of the blocks of `stored` that they continue. */
export const pageOver = (stored: Node, blocks: readonly Node[]): Node =>
  withChildren(copyOf(stored), reconcileBlocks(copyOf(stored).children, blocks, false))

/** `stored` with the changes from its copy to `is`. */
export function withTyping(stored: Node, is: Node, schema: DocumentSchema, removed: RemovedBlocks): Node {
  const counts = new Map<unknown, number>()
  const idNameOf = (node: Node): string | undefined => (hasStoredId(typeOf(node)) ? 'id' : schema.family.idAttr)
  const isRepeated = (id: unknown): boolean => {
    const idOf = (node: Node): unknown => attrsOf(node)[idNameOf(node) ?? '']
    if (counts.size === 0) walkNodes(is, (node) => counts.set(idOf(node), (counts.get(idOf(node)) ?? 0) + 1))
    return id != null && counts.get(id)! > 1
  }
  // Splitting a block copies its attributes to the second half, and pasting copies them all.
  const make = (node: Node, previous?: Node): Node => {
    const [whole, idName] = [removed.take(node), idNameOf(node)]
    if (whole) return whole
    const isCopied = ([name, value]: [string, unknown]): boolean =>
      !!previous && name !== idName && OWN_ID.test(name) && attrsOf(previous)[name] === value
    const attrs = Object.fromEntries(Object.entries(attrsOf(node)).filter((entry) => !isCopied(entry)))
    if (idName && isRepeated(attrs[idName])) attrs[idName] = crypto.randomUUID()
    const children = isContainer(node)
      ? node.children.map((child, i) => make(child, node.children[i - 1]))
      : node.children
    return withFreshId(withChildren(withMarkup(node, { attrs }), children), schema)
  }
  const withAttrs = (old: Node, node: Node): Node => {
    const names = Object.keys({ ...attrsOf(old), ...attrsOf(node) }).filter(
      (name) => !sameValue(attrsOf(old)[name] ?? null, attrsOf(node)[name] ?? null),
    )
    if (names.length === 0) return old
    const changes = Object.fromEntries(names.map((name) => [name, attrsOf(node)[name] ?? null]))
    return withFreshId(withMarkup(old, { attrs: schema.nodes.merge(typeOf(old), attrsOf(old), changes) }), schema)
  }
  const update = (old: Node, node: Node): Node => {
    if (copyOf(old) === node) return old
    if (!isContainer(node)) return removed.take(node, old) ?? withChildren(withAttrs(old, node), mergeText(old, node))
    const byKey = new Map(old.children.map((child) => [keyOf(child), child]))
    const children = node.children.map((child, at) => {
      const was = byKey.get(keyOf(child))
      return was && nameOfNode(was) === nameOfNode(child) ? update(was, child) : make(child, node.children[at - 1])
    })
    return withChildren(withAttrs(old, node), children)
  }
  return update(stored, is)
}
