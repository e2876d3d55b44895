/**
 * Writes a change to Yjs item by item, so that everything else keeps its identity and concurrent typing merges. Yjs
 * has no rollback, so the constructor does all that can fail and `run` only carries it out.
 */
import type { Mark, Node } from 'prosemirror-model'
import * as Y from 'yjs'
import { compareChildren } from '../../document/changes.ts'
import { hashOf } from '../../document/hash.ts'
import { type Projected, storedChildren } from '../../document/json.ts'
import {
  attrsOf,
  createMark,
  isContainer,
  keyOf,
  marksOf,
  sameMarks,
  sameMarkup,
  sameValue,
  typeOf,
} from '../../document/node.ts'
import { eachKept, Units } from '../../document/patch/inline.ts'
import { overlapping } from '../../document/text.ts'
import { narrow, wordDifferences } from '../../document/words.ts'
import {
  asChildren,
  hazardOf,
  type Insertable,
  layoutOf,
  NOBODY,
  normalise,
  type Peers,
  spliceChildren,
} from './children.ts'
import { hashedKeyOf, markOf, type Parent, type TextDelta } from './encoding.ts'
import type { Mirror } from './mirror.ts'

interface Rewrite extends Pick<Projected, 'doc' | 'schema'> {
  readonly before: { readonly doc: Node }
  /** The keys of the blocks that commands moved. */
  readonly moved: ReadonlySet<number>
  /** Becomes the origin of the Yjs transaction. */
  readonly authorship?: unknown
}

export class Writer {
  /** Blocks that the change would rewrite while someone types in them, and how many milliseconds to wait. */
  readonly hazards: { block: Node; wait: number }[] = []
  private readonly steps: (() => void)[] = []
  private readonly expected: [Parent, Node][] = []

  constructor(
    private readonly mirror: Mirror,
    private readonly change: Rewrite,
    private readonly peers: Peers = NOBODY,
  ) {
    this.node(change.before.doc, change.doc, mirror.fragment)
  }

  /** `alongside` writes more in the same transaction. Returns the update, or nothing if Yjs stores the old and the new version alike. */
  run(alongside?: () => void): Uint8Array | undefined {
    const ydoc = this.mirror.fragment.doc!
    let update: Uint8Array | undefined
    const keep = (bytes: Uint8Array): void => {
      update = bytes
    }
    ydoc.on('update', keep)
    ydoc.transact(() => {
      for (const step of this.steps) step()
      alongside?.()
    }, this.change.authorship)
    ydoc.off('update', keep)
    for (const [element, node] of this.expected) this.mirror.expect(element, node)
    return update
  }

  private node(a: Node, b: Node, element: Parent): void {
    if (a === b) return
    if (element instanceof Y.XmlElement && !sameMarkup(a, b)) this.attrs(a, b, element)
    if (a.content === b.content) return
    // A run is no element, so where there is one the children and the elements do not line up.
    const isAligned = isContainer(a) && element.length === a.childCount && !this.change.schema.mayHaveRuns(typeOf(a))
    if (isAligned) this.blocks(a.children, b.children, element)
    else this.units(a, storedChildren(b), element)
    if (!isAligned) this.expected.push([element, b])
  }

  /** Keystrokes on their way into a deleted element are lost, also if it is written again elsewhere. */
  private remove(block: Node): void {
    const wait = this.peers.busyFor(this.mirror.elementOf(block)!)
    if (wait > 0) this.hazards.push({ block, wait })
  }

  private attrs(a: Node, b: Node, element: Y.XmlElement): void {
    const [was, is] = [attrsOf(a), attrsOf(b)]
    for (const name of new Set([...Object.keys(was), ...Object.keys(is)])) {
      if (sameValue(was[name] ?? null, is[name] ?? null)) continue
      this.steps.push(() =>
        is[name] == null ? element.removeAttribute(name) : element.setAttribute(name, is[name] as string),
      )
    }
  }

  /** An element cannot change its name or its place, so either is a removal and an insertion. */
  private blocks(a: readonly Node[], b: readonly Node[], parent: Parent): void {
    const { moved } = this.change
    const stays = (was: Node, is: Node): boolean =>
      (was === is || typeOf(was) === typeOf(is)) && (moved.size === 0 || !moved.has(keyOf(was)))
    const { edited, gaps } = compareChildren(a, b, stays)
    for (const [i, j] of edited) this.node(a[i]!, b[j]!, this.mirror.elementOf(a[i]!)!)
    for (const { fromA, toA, fromB, toB } of gaps.toReversed()) {
      for (const node of a.slice(fromA, toA)) this.remove(node)
      const elements = b.slice(fromB, toB).map((node) => this.element(node))
      this.steps.push(() => {
        parent.delete(fromA, toA - fromA)
        parent.insert(fromA, elements)
      })
    }
  }

  private units(block: Node, nodesB: readonly Node[], parent: Parent): void {
    const nodesA = storedChildren(block)
    const [a, b, layout] = [new Units(nodesA), new Units(nodesB), layoutOf(parent)]
    const keysIn = (nodes: readonly Node[]): Set<number> => new Set(nodes.filter((node) => !node.isText).map(keyOf))
    const [keysA, keysB] = [keysIn(nodesA), keysIn(nodesB)]
    const token = (node: Node): string =>
      `${typeOf(node)} ${keysA.has(keyOf(node)) && keysB.has(keyOf(node)) ? keyOf(node) : `=${hashOf(node)}`}`
    const gaps = wordDifferences(a.words(token), b.words(token)).map((gap) =>
      a.text.slice(gap.fromA, gap.toA).includes('\ufffc') ? gap : narrow(a.text, b.text, gap),
    )

    // Each child of `a` is one delta of one text, or one element. Only marks are read from the deltas.
    const deltas: (TextDelta | undefined)[] = nodesA.some(({ marks }) => marks.length > 0)
      ? layout.flatMap(({ child }) => (child instanceof Y.XmlText ? child.toDelta() : [undefined]))
      : []
    const attributesOf = new Map(a.children.map(({ from }, i) => [from, deltas[i]?.attributes ?? {}]))
    const known = [...attributesOf.values()]
    eachKept(a, b, gaps, (was, is, { fromA, toA }) => {
      const { child, from } = overlapping(layout, { from: fromA, to: toA })[0]!
      if (child instanceof Y.XmlElement) return this.node(was, is, child)
      if (sameMarks(was, is)) return
      const [old, wanted] = [attributesOf.get(a.at(fromA)!.from)!, this.attributes(is, known)]
      const keys = [...new Set([...Object.keys(old), ...Object.keys(wanted)])].filter(
        (key) => !sameValue(old[key], wanted[key]),
      )
      this.steps.push(() =>
        child.format(fromA - from, toA - fromA, Object.fromEntries(keys.map((key) => [key, wanted[key] ?? null]))),
      )
    })
    let isReshaped = false
    for (const { fromA, toA, fromB, toB } of gaps.toReversed()) {
      for (const node of a.slice(fromA, toA)) if (!node.isInline) this.remove(node)
      const pieces = b.slice(fromB, toB).map((node) => this.piece(node, known))
      const wait = hazardOf(layout, fromA, toA, pieces, this.peers)
      if (wait) this.hazards.push({ block, wait })
      isReshaped ||= wait !== undefined
      this.steps.push(() => spliceChildren(parent, fromA, toA, pieces, this.peers))
    }
    if (isReshaped) this.steps.push(() => normalise(parent, this.peers))
  }

  /** A mark keeps the key and value that it has nearby, since each editor's own schema decides the key's form. */
  private attributes(node: Node, known: readonly Record<string, unknown>[]): Record<string, unknown> {
    const marks = marksOf(node)
    const entryFor = (mark: Mark): [string, unknown] => {
      const type = typeOf(mark)
      const isIt = ([key, value]: [string, unknown]): boolean =>
        key.startsWith(type) && sameMarkup(createMark(markOf(key, value)), mark)
      const overlaps =
        this.mirror.overlapping.has(type) ||
        this.change.schema.marks.spec(type)?.spec.excludes === '' ||
        marks.some((other) => other !== mark && typeOf(other) === type)
      for (const attributes of known) {
        const entry = Object.entries(attributes).find(isIt)
        if (entry && (!overlaps || entry[0] !== type)) return entry
      }
      return [overlaps ? hashedKeyOf(mark) : type, attrsOf(mark)]
    }
    return Object.fromEntries(marks.map(entryFor))
  }

  private piece(node: Node, known: readonly Record<string, unknown>[]): Insertable {
    return node.isText ? { insert: node.text!, attributes: this.attributes(node, known) } : this.element(node)
  }

  /** Marks on nodes other than text are left out, as editors leave them out. */
  private element(node: Node): Y.XmlElement {
    const element = new Y.XmlElement(typeOf(node))
    for (const [name, value] of Object.entries(attrsOf(node)))
      if (value != null) element.setAttribute(name, value as string)
    element.insert(0, asChildren(storedChildren(node).map((child) => this.piece(child, []))))
    this.expected.push([element, node])
    return element
  }
}
