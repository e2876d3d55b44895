/** Turns the difference between two versions of a document into splices of its JSON source. No other byte changes. */

import type { Node } from 'prosemirror-model'
import { type ChildChanges, compareChildren } from '../../document/changes.ts'
import { hashOfMarks } from '../../document/hash.ts'
import { markupToJson, storedChildren } from '../../document/json.ts'
import { isContainer, keyOf, sameMarks, sameMarkup, sameValue, typeOf } from '../../document/node.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { type Splice, splicedParts } from '../bytes.ts'
import type { JsonSource, Member } from './source.ts'
import { compareBy, type ItemEdit, type ItemWriter, ValueSplicer } from './splice-value.ts'

const textToken = (token: (node: Node) => string) => (node: Node) => (node.isText ? token(node) : keyOf(node))

/** Text has no keys, so its nodes pair up by content, and then by marks. */
const INLINE_TOKENS = [
  textToken((node) => `${hashOfMarks(node)} ${node.text}`),
  textToken((node) => `${hashOfMarks(node)}`),
  textToken((node) => node.text!),
]

interface Compared extends ChildChanges {
  readonly a: readonly Node[]
  readonly b: readonly Node[]
}

/** Two versions of a node's stored children, and how they differ. */
function compareStored(before: Node, after: Node, schema: DocumentSchema): Compared {
  if (isContainer(before) && ![before, after].some((node) => schema.mayHaveRuns(typeOf(node)))) {
    return { a: before.children, b: after.children, ...compareChildren(before.children, after.children) }
  }
  const [a, b] = [storedChildren(before), storedChildren(after)]
  return { a, b, ...compareBy(a, b, INLINE_TOKENS) }
}

class NodeSplicer extends ValueSplicer {
  /** The stored form of each node that left its place, by key, in case it turns up elsewhere. */
  private readonly departed = new Map<number, { node: Node; at: number }>()
  private readonly searched = new Set<number>()

  constructor(
    source: JsonSource,
    private readonly schema: DocumentSchema,
  ) {
    super(source)
  }

  splices(a: Node, b: Node, at: number): Splice[] {
    return this.collect(() => this.node(a, b, at))
  }

  private node(a: Node, b: Node, at: number): void {
    const members = this.source.members(at)
    const member = (name: string): Member | undefined => members.findLast((found) => found.name === name)
    const changes = new Map<string, ItemWriter | undefined>()
    const set = (name: string, value: unknown): void =>
      void changes.set(name, value === undefined ? undefined : this.writerOf(value))

    if (a.isText || !sameMarkup(a, b) || !sameMarks(a, b)) {
      const [was, is] = [markupToJson(a), markupToJson(b)]
      for (const name of new Set([...Object.keys(was), ...Object.keys(is)])) {
        if (name === 'marks' ? sameMarks(a, b) : sameValue(was[name], is[name])) continue
        const stored = member(name)
        if (stored && was[name] && is[name] && (name === 'attrs' || name === 'marks'))
          this.value(was[name], is[name], stored.value, stored.from)
        else set(name, is[name])
      }
    }
    if (a.text !== b.text) this.text(a.text!, b.text!, member('text')!.value)
    if (a.content !== b.content) {
      const [compared, stored] = [compareStored(a, b, this.schema), member('content')]
      if (stored && this.source.isArray(stored.value.from)) this.children(compared, stored)
      else if (compared.b.length > 0) changes.set('content', (lead) => this.writeChildren(compared.b, lead))
    }
    if (changes.size > 0) this.editMembers(at, members, changes, this.leadOf(at))
  }

  private children({ a, b, edited, gaps }: Compared, stored: Member): void {
    const array = this.arrayOf(stored)
    // Empty text nodes are stored and not projected. They stay unless everything around them goes.
    const isShown = (index: number): boolean => {
      const at = array.spanOf(index).from
      const value = (name: string): unknown =>
        JSON.parse(this.source.text(this.source.member(at, name)?.value ?? { from: 0, to: 0 }) || 'null')
      return value('type') !== 'text' || !!value('text')
    }
    const shown = array.count > a.length ? [...Array(array.count).keys()].filter(isShown) : undefined
    const indexOf = (child: number): number => (shown ? (shown[child] ?? array.count) : child)

    for (const [i, j] of edited) this.node(a[i]!, b[j]!, array.spanOf(indexOf(i)).from)
    const edits = gaps.map(({ fromA, toA, fromB, toB }): ItemEdit => {
      for (let i = fromA; i < toA; i++)
        if (!a[i]!.isText) this.departed.set(keyOf(a[i]!), { node: a[i]!, at: array.spanOf(indexOf(i)).from })
      const items = b.slice(fromB, toB).map((node) => (lead?: string) => this.write(node, lead))
      return { from: indexOf(fromA), to: toA > fromA ? indexOf(toA - 1) + 1 : indexOf(fromA), items }
    })
    this.editItems(array, edits)
  }

  private writeChildren(nodes: readonly Node[], lead: string | undefined): string {
    const items = nodes.map((node) => this.write(node, this.conventions.deeper(lead)))
    return this.conventions.enclose('[]', items, lead)
  }

  /** A node that moved keeps its own bytes, indented for its new place. */
  private write(node: Node, lead: string | undefined): string {
    const origin = node.isText ? undefined : this.findDeparted(keyOf(node))
    if (origin && origin.node.type === node.type) {
      const span = { from: origin.at, to: this.source.endOf(origin.at) }
      const text = Buffer.concat(
        splicedParts(this.source.bytes, this.splices(origin.node, node, origin.at), span),
      ).toString()
      const oldLead = this.leadOf(origin.at)
      return oldLead && lead && oldLead !== lead ? text.replaceAll(oldLead, lead) : text
    }
    const inner = this.conventions.deeper(lead)
    const members = Object.entries(markupToJson(node)).map(([name, value]) =>
      this.conventions.member(name, this.conventions.value(value, inner)),
    )
    const children = storedChildren(node)
    if (node.isText) members.push(this.conventions.member('text', this.conventions.value(node.text, inner)))
    else if (children.length > 0) members.push(this.conventions.member('content', this.writeChildren(children, inner)))
    return this.conventions.enclose('{}', members, lead)
  }

  /** Looks inside the departed nodes too, each once: a moved item may have left with its whole list. */
  private findDeparted(key: number): { node: Node; at: number } | undefined {
    if (this.departed.has(key) || this.searched.size === this.departed.size) return this.departed.get(key)
    for (const [departedKey, { node, at }] of this.departed) {
      if (this.searched.has(departedKey)) continue
      this.searched.add(departedKey)
      const children = storedChildren(node)
      if (children.length === 0 || children.some((child) => child.isInline)) continue
      const array = this.arrayOf(this.source.member(at, 'content')!)
      if (array.count !== children.length) continue
      for (const [i, child] of children.entries())
        this.departed.set(keyOf(child), { node: child, at: array.spanOf(i).from })
    }
    return this.departed.get(key)
  }
}

/** The splices that turn the stored form of `before`, which begins at `at`, into that of `after`. */
export function spliceDocument(
  source: JsonSource,
  at: number,
  before: Node,
  after: Node,
  schema: DocumentSchema,
): Splice[] {
  return new NodeSplicer(source, schema).splices(before, after, at)
}
