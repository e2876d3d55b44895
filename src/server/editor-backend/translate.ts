/**
 * Between a document and what a page holds of it. The two have the same blocks in the same places. The page lacks the
 * root's attributes, marks on nodes other than text, and unknown keys, so only differences are carried from it.
 */

import type { Mark, Node } from 'prosemirror-model'
import { hasStoredId } from '../../databases/model.ts'
import { walkNodes } from '../../document/blocks.ts'
import { reconcileBlocks } from '../../document/matching.ts'
import {
  type Attrs,
  attrsOf,
  createMark,
  createNode,
  createText,
  filledAttrs,
  isCarrier,
  isContainer,
  type Kind,
  keyOf,
  marksOf,
  sameMarks,
  sameValue,
  typeOf,
  withChildren,
  withKeyOf,
  withMarkup,
} from '../../document/node.ts'
import { inlineChanges, Units } from '../../document/patch/inline.ts'
import { withFreshId } from '../../document/schema/fit.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { nameOfNode, pageName, storedType } from './page-types.ts'
import type { RemovedBlocks } from './removed-blocks.ts'

const filled = (item: Node | Mark): Attrs | undefined => filledAttrs(attrsOf(item))

function copyText(node: Node, rename: (type: string) => string): Node {
  const marks = marksOf(node).map((mark) => createMark({ type: rename(typeOf(mark)), attrs: filled(mark) }))
  return createText(node.text!, marks)
}

/** Repeats the change from `was` to `is` on `twin`, which is the page's copy of `was`, or the document's. */
function follow(
  was: Node,
  twin: Node,
  is: Node,
  update: (was: Node, twin: Node, is: Node) => Node,
  make: (node: Node, previous?: Node) => Node,
): Node {
  if (was === is) return twin
  const updated = update(was, twin, is)
  if (!isContainer(is)) return updated
  const indexes = new Map(was.children.map((child, index) => [keyOf(child), index]))
  const children = is.children.map((child, at) => {
    const index = indexes.get(keyOf(child))
    const continues = index !== undefined && nameOfNode(was.child(index)) === nameOfNode(child)
    return continues
      ? follow(was.child(index), twin.child(index), child, update, make)
      : make(child, is.children[at - 1])
  })
  return withChildren(updated, children)
}

/**
 * `was` with the keys of `is`. Applying a patch rebuilds blocks under new keys, and if those counted as new blocks,
 * the page would replace the element that a person's cursor is in.
 */
export function keyedLike(is: Node, was: Node): Node {
  if (was === is || !isContainer(was) || !isContainer(is)) return was === is ? was : withKeyOf(is, was)
  const [kept, old] = [new Map(is.children.map((child) => [keyOf(child), child])), new Set(was.children.map(keyOf))]
  const rebuilt = reconcileBlocks(
    is.children.filter((child) => !old.has(keyOf(child))),
    was.children.filter((child) => !kept.has(keyOf(child))),
    false,
  ).values()
  const children = was.children.map((child) =>
    kept.has(keyOf(child)) ? keyedLike(kept.get(keyOf(child))!, child) : rebuilt.next().value!,
  )
  return withKeyOf(is, withChildren(was, children))
}

/** The page's next version. `seen` gets each of the document's nodes that is new or changed, the root first. */
export function toPage(was: Node, page: Node, is: Node, seen: Node[]): Node {
  const make = (node: Node): Node => {
    if (node.isText) return copyText(node, (type) => pageName('mark', type))
    seen.push(node)
    return createNode(node.type.name as Kind, { type: nameOfNode(node), attrs: filled(node) }, node.children.map(make))
  }
  const update = (_: Node, twin: Node, node: Node): Node => {
    seen.push(node)
    const updated = node === is ? twin : withMarkup(twin, { attrs: filled(node) })
    return isContainer(node) ? updated : withChildren(updated, node.children.map(make))
  }
  return follow(was, page, is, update, make)
}

/** A node of the page, with the document's names for its types. */
export function fromPage(node: Node): Node {
  if (node.isText) return copyText(node, storedType)
  const type = typeOf(node) === 'doc' ? 'doc' : storedType(typeOf(node))
  return createNode(node.type.name as Kind, { type, attrs: filled(node) }, node.children.map(fromPage))
}

/** New text that looks like text which is there gets its very marks, with their order and their nulls. */
function mergeText(was: Node, stored: Node, is: Node): Node[] {
  const [a, b] = [was, is].map((node) => new Units(node.children.map(fromPage))) as [Units, Units]
  const own = new Units(stored.children)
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

/** The document with the person's changes, from one state of the page to the next. */
export function withTyping(was: Node, stored: Node, is: Node, schema: DocumentSchema, departed: RemovedBlocks): Node {
  const update = (old: Node, twin: Node, node: Node): Node => {
    const names = Object.keys({ ...attrsOf(old), ...attrsOf(node) }).filter(
      (name) => !sameValue(attrsOf(old)[name] ?? null, attrsOf(node)[name] ?? null),
    )
    const changes = Object.fromEntries(names.map((name) => [name, attrsOf(node)[name] ?? null]))
    const updated =
      names.length > 0 ? withMarkup(twin, { attrs: schema.nodes.merge(typeOf(twin), attrsOf(twin), changes) }) : twin
    const named = names.length > 0 ? withFreshId(updated, schema) : updated
    return isContainer(node) ? named : withChildren(named, mergeText(old, twin, node))
  }
  const counts = new Map<unknown, number>()
  const idNameOf = (node: Node): string | undefined =>
    hasStoredId(storedType(typeOf(node))) ? 'id' : schema.family.idAttr
  const isRepeated = (id: unknown): boolean => {
    const idOf = (node: Node): unknown => attrsOf(node)[idNameOf(node) ?? '']
    if (counts.size === 0) walkNodes(is, (node) => counts.set(idOf(node), (counts.get(idOf(node)) ?? 0) + 1))
    return id != null && counts.get(id)! > 1
  }
  // Splitting a block copies its attributes to the second half, and pasting copies them all.
  const make = (node: Node, previous?: Node): Node => {
    const [whole, idName] = [departed.take(node), idNameOf(node)]
    if (whole) return whole
    const isCopied = ([name, value]: [string, unknown]): boolean =>
      !!previous && name !== idName && OWN_ID.test(name) && attrsOf(previous)[name] === value
    const block = fromPage(isContainer(node) ? withChildren(node, []) : node)
    const attrs = Object.fromEntries(Object.entries(attrsOf(block)).filter((entry) => !isCopied(entry)))
    if (idName && isRepeated(attrs[idName])) attrs[idName] = crypto.randomUUID()
    const children = isContainer(node)
      ? node.children.map((child, i) => make(child, node.children[i - 1]))
      : block.children
    return withFreshId(withChildren(withMarkup(block, { attrs }), children), schema)
  }
  return follow(was, stored, is, update, make)
}
