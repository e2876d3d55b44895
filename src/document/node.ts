/**
 * The projection: every document, whatever its schema, becomes ProseMirror nodes of four generic kinds. The stored
 * type, attributes and unknown keys ride along as data, so nothing is dropped and no name can clash.
 */
import { Fragment, Mark, Node, type NodeType, Schema } from 'prosemirror-model'

export type Attrs = Readonly<Record<string, unknown>>

/** What the stored tree says about a node or mark, apart from its content. */
export interface Markup {
  readonly type: string
  readonly attrs?: Attrs | undefined
  /** Keys that ProseMirror does not define, such as ADF's `version`. */
  readonly extra?: Attrs | undefined
}

interface NodeInfo extends Markup {
  /** Follows a node through edits and moves. Unique in a document, and meaningless outside this process. */
  readonly key: number
}

export type Kind = 'container' | 'textblock' | 'inline'

const attrs = { key: { default: 0 }, type: {}, attrs: { default: undefined }, extra: { default: undefined } }
const projection = new Schema({
  topNode: 'container',
  nodes: {
    container: { group: 'blocks', content: 'blocks*', marks: '_', attrs },
    textblock: { group: 'blocks', content: 'inlines*', attrs },
    inline: { group: 'inlines', content: 'inlines*', inline: true, attrs },
    text: { group: 'inlines' },
  },
  marks: { mark: { excludes: '', attrs } },
})

/** The type of a textblock that is not stored: it gathers text that sits directly in a cell, or beside blocks. */
export const RUN = '#run'

/** The type of a mark that is not stored: it carries a text node's unknown keys, and keeps unmerged neighbours apart. */
export const CARRIER = '#carrier'

const { text: textType, container: containerType } = projection.nodes
const TEXT: Markup = { type: 'text' }
const NO_ATTRS: Attrs = Object.freeze({})
let lastKey = 0

/** `NodeType.create` would copy each node's attributes into a dictionary, which doubles the time and memory to open a file. */
const ProjectedNode = Node as unknown as new (
  type: NodeType,
  info: NodeInfo,
  content: Fragment,
  marks: readonly Mark[],
) => Node

function create(type: NodeType, markup: Markup, key: number, content: Children, marks?: readonly Mark[]): Node {
  const info: NodeInfo = { key, type: markup.type, attrs: markup.attrs, extra: markup.extra }
  return new ProjectedNode(type, info, Fragment.from(content), marks ?? Mark.none)
}

type Children = Fragment | readonly Node[] | undefined

export function createNode(kind: Kind, markup: Markup, content?: Children, marks?: readonly Mark[]): Node {
  return create(projection.nodes[kind]!, markup, ++lastKey, content, marks)
}

export const createText = (text: string, marks?: readonly Mark[]): Node => projection.text(text, marks)

export function createMark({ type, attrs, extra }: Markup): Mark {
  return projection.marks.mark.create({ type, attrs, extra })
}

export const markupOf = (item: Node | Mark): Markup => (item.type === textType ? TEXT : (item.attrs as Markup))
export const typeOf = (item: Node | Mark): string => markupOf(item).type
export const attrsOf = (item: Node | Mark): Attrs => markupOf(item).attrs ?? NO_ATTRS
export const keyOf = (node: Node): number => (node.attrs as NodeInfo).key
export const isRun = (node: Node): boolean => typeOf(node) === RUN
export const isContainer = (node: Node): boolean => node.type === containerType

/** The attributes that have a value, or undefined if none has. */
export function filledAttrs(given: Attrs | undefined): Attrs | undefined {
  let filled: Record<string, unknown> | undefined
  for (const name in given) if (given[name] != null) filled = { ...filled, [name]: given[name] }
  return filled
}

/** The marks that are stored. */
export function marksOf(node: Node): readonly Mark[] {
  return node.marks.some(isCarrier) ? node.marks.filter((mark) => !isCarrier(mark)) : node.marks
}

export const isCarrier = (mark: Mark): boolean => typeOf(mark) === CARRIER

/** The same node, as far as keys go, with another type or other attributes. */
export function withMarkup(node: Node, change: Partial<Markup>): Node {
  return create(node.type, { ...markupOf(node), ...change }, keyOf(node), node.content, node.marks)
}

export function withAttrs(node: Node, change: Attrs): Node {
  return withMarkup(node, { attrs: { ...attrsOf(node), ...change } })
}

/** `node` as the successor of `original`. */
export function withKeyOf(original: Node, node: Node): Node {
  return create(node.type, markupOf(node), keyOf(original), node.content, node.marks)
}

/** Returns `node` itself when the children are the ones it has. */
export function withChildren(node: Node, children: readonly Node[]): Node {
  const same = children.length === node.childCount && children.every((child, i) => child === node.children[i])
  return same ? node : node.copy(Fragment.from(children))
}

/** The node with each child replaced by what `map` gives for it: one node, or a list of any number. */
export const mapChildren = (node: Node, map: (child: Node, index: number) => Node | readonly Node[]): Node =>
  withChildren(node, node.children.flatMap(map))

export const filterChildren = (node: Node, keep: (child: Node) => boolean): Node =>
  withChildren(node, node.children.filter(keep))

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** Deep equality of JSON values, ignoring key order. */
export function sameValue(a: unknown, b: unknown): boolean {
  if (a === b) return true
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((v, i) => sameValue(v, b[i]))
  if (!isObject(a) || !isObject(b)) return false
  const names = Object.keys(a)
  return names.length === Object.keys(b).length && names.every((n) => Object.hasOwn(b, n) && sameValue(a[n], b[n]))
}

export function sameMarkup(a: Node | Mark, b: Node | Mark): boolean {
  const [markupA, markupB] = [markupOf(a), markupOf(b)]
  if (markupA === markupB) return true
  return markupA.type === markupB.type && sameValue(attrsOf(a), attrsOf(b)) && sameValue(markupA.extra, markupB.extra)
}

/** Whether two nodes have the same stored marks, in any order. */
export function sameMarks(a: Node, b: Node): boolean {
  if (a.marks === b.marks) return true
  const [marksA, marksB] = [marksOf(a), marksOf(b)]
  const within = (some: readonly Mark[], all: readonly Mark[]): boolean =>
    some.every((mark) => all.some((other) => sameMarkup(mark, other)))
  return marksA.length === marksB.length && within(marksA, marksB) && within(marksB, marksA)
}

/** Whether two nodes are the same apart from their content. */
export const sameExceptContent = (a: Node, b: Node): boolean => a.type === b.type && sameMarkup(a, b) && sameMarks(a, b)

export function sameNode(a: Node, b: Node): boolean {
  if (a === b) return true
  if (a.text !== b.text || a.childCount !== b.childCount || !sameExceptContent(a, b)) return false
  return a.children.every((child, i) => sameNode(child, b.children[i]!))
}

/**
 * Computes a fact about a node once. Nodes are immutable, so an edit pays only for the nodes it made. The value is
 * kept on the node, because a WeakMap with an entry per block slows every garbage collection.
 */
export function cachedByNode<T>(compute: (node: Node) => T): (node: Node) => T {
  const slot = Symbol()
  return (node: Node & { [slot]?: T }) => {
    node[slot] ??= compute(node)
    return node[slot]
  }
}

export const heightOf = (node: Node): number =>
  node.children.reduce((height, child) => Math.max(height, 1 + heightOf(child)), 0)
