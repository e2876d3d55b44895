/** Turns the difference between two versions of a document into splices of its JSON source. No other byte changes. */
import type { Node } from 'prosemirror-model'
import { type ChildChanges, compareChildren } from '../../document/changes.ts'
import { hashOfMarks } from '../../document/hash.ts'
import { markupToJson, storedChildren } from '../../document/json.ts'
import { attrsOf, isContainer, isObject, keyOf, sameMarks, sameMarkup, sameValue, typeOf } from '../../document/node.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { differences, type Gap, gapsBetween } from '../../document/sequence.ts'
import type { Span } from '../../document/text.ts'
import { textDifferences } from '../../document/words.ts'
import { type Splice, splicedParts } from '../bytes.ts'
import { JsonConventions } from './conventions.ts'
import type { JsonSource, Member } from './source.ts'

/** Writes a new item, given the line break and indentation that it will have. */
type ItemWriter = (lead: string | undefined) => string

/** Items `from` to `to` of an array or object give way to new ones. */
interface ItemEdit extends Span {
  readonly items: readonly ItemWriter[]
}

/** An array or object in the source. */
interface Items extends Span {
  readonly count: number
  readonly spanOf: (index: number) => Span
  readonly lead: string | undefined
}

/** Pairs items by the first kind of token, then what is left by the next, and so on. */
function compareBy<T>(a: readonly T[], b: readonly T[], kinds: ((item: T) => string | number)[]): ChildChanges {
  const pairs: [number, number][] = []
  const match = (gap: Gap, tokens: typeof kinds): void => {
    const [token, ...looser] = tokens
    if (!token) return
    const gaps = differences(a.slice(gap.fromA, gap.toA).map(token), b.slice(gap.fromB, gap.toB).map(token))
    let [i, j] = [gap.fromA, gap.fromB]
    for (const inner of gaps) {
      while (i < gap.fromA + inner.fromA) pairs.push([i++, j++])
      const [toA, toB] = [gap.fromA + inner.toA, gap.fromB + inner.toB]
      match({ fromA: i, toA, fromB: j, toB }, looser)
      ;[i, j] = [toA, toB]
    }
    while (i < gap.toA) pairs.push([i++, j++])
  }
  const whole = { fromA: 0, toA: a.length, fromB: 0, toB: b.length }
  match(whole, kinds)
  return { edited: pairs.filter(([i, j]) => a[i] !== b[j]), gaps: gapsBetween(whole, pairs) }
}

const textToken = (token: (node: Node) => string) => (node: Node) => (node.isText ? token(node) : keyOf(node))

/** Text has no keys, so its nodes pair up by content, and then by marks. */
const INLINE_TOKENS = [
  textToken((node) => `${hashOfMarks(node)} ${node.text}`),
  textToken((node) => `${hashOfMarks(node)}`),
  textToken((node) => node.text!),
]

const VALUE_TOKENS = [
  (item: unknown) => JSON.stringify((isObject(item) && item.id) || item),
  (item: unknown) => JSON.stringify(isObject(item) ? [item.id, item.type] : item),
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

class Splicer {
  private readonly conventions: JsonConventions
  /** The stored form of each node that left its place, by key, in case it turns up elsewhere. */
  private readonly departed = new Map<number, { node: Node; at: number }>()
  /** New items are written last, when every departure is known. */
  private pending: (Span & { readonly text: () => string })[] = []

  constructor(
    private readonly source: JsonSource,
    private readonly schema: DocumentSchema,
    private readonly restore = (item: unknown) => item,
  ) {
    this.conventions = new JsonConventions(source)
  }

  splices(a: Node, b: Node, at: number): Splice[] {
    return this.collect(() => this.node(a, b, at))
  }

  collect(compare: () => void): Splice[] {
    const outer = this.pending
    const own: Splicer['pending'] = []
    this.pending = own
    compare()
    this.pending = outer
    return own
      .sort((x, y) => x.from - y.from || x.to - y.to)
      .map(({ from, to, text }) => ({ from, to, bytes: Buffer.from(text()) }))
  }

  private replace({ from, to }: Span, text: () => string): void {
    this.pending.push({ from, to, text })
  }

  private writerOf(value: unknown): ItemWriter {
    return (lead) => this.conventions.value(value, lead)
  }

  private leadOf(at: number): string | undefined {
    return at === this.source.root ? this.conventions.topLead : this.conventions.leadOf(at)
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
        if (name === 'attrs' && stored && isObject(was.attrs) && isObject(is.attrs)) this.attrs(a, b, stored)
        else if (name === 'marks' && stored && was.marks && is.marks) this.marks(was.marks, is.marks, stored)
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

  /** `was` says what the stored value means. Where that is written in another way and has to change, it is replaced whole. */
  value(was: unknown, is: unknown, stored: Span, start = stored.from): void {
    if (sameValue(was, is)) return
    const [{ source }, lead] = [this, this.leadOf(start)]
    const array = source.isArray(stored.from) && { ...this.arrayOf({ value: stored }), lead }
    if (typeof was === 'string' && typeof is === 'string' && JSON.parse(source.text(stored)) === was)
      this.text(was, is, stored)
    else if (Array.isArray(was) && Array.isArray(is) && array && array.count === was.length) {
      const { edited, gaps } = compareBy(was, is, VALUE_TOKENS)
      for (const [i, j] of edited) this.value(was[i], is[j], array.spanOf(i))
      const added = ({ fromB, toB }: Gap): ItemWriter[] =>
        is.slice(fromB, toB).map((item) => this.writerOf(this.restore(item)))
      this.editItems(
        array,
        gaps.map((gap) => ({ from: gap.fromA, to: gap.toA, items: added(gap) })),
      )
    } else if (isObject(was) && isObject(is) && source.isObject(stored.from)) {
      const [members, changes] = [source.members(stored.from), new Map<string, ItemWriter | undefined>()]
      for (const name of Object.keys({ ...was, ...is }).filter((key) => !sameValue(was[key], is[key]))) {
        const member = members.findLast((one) => one.name === name)
        if (member && name in is) this.value(was[name], is[name], member.value, member.from)
        else changes.set(name, name in is ? this.writerOf(is[name]) : undefined)
      }
      if (changes.size > 0) this.editMembers(stored.from, members, changes, lead)
    } else this.replace(stored, () => this.conventions.value(is, lead))
  }

  private attrs(a: Node, b: Node, stored: Member): void {
    const [was, is] = [attrsOf(a), attrsOf(b)]
    const changes = new Map<string, ItemWriter | undefined>()
    for (const name of new Set([...Object.keys(was), ...Object.keys(is)])) {
      if (!Object.hasOwn(is, name)) changes.set(name, undefined)
      else if (!sameValue(was[name], is[name])) changes.set(name, this.writerOf(is[name]))
    }
    this.editMembers(stored.value.from, this.source.members(stored.value.from), changes, this.leadOf(stored.from))
  }

  private marks(was: readonly unknown[], is: readonly unknown[], stored: Member): void {
    const tokens = (marks: readonly unknown[]): string[] => marks.map((mark) => JSON.stringify(mark))
    const edits = differences(tokens(was), tokens(is)).map(({ fromA, toA, fromB, toB }) => ({
      from: fromA,
      to: toA,
      items: is.slice(fromB, toB).map((mark) => this.writerOf(mark)),
    }))
    this.editItems(this.arrayOf(stored), edits)
  }

  /** Edits inside a string literal, so that the escapes in the rest of it stay as they are. */
  private text(a: string, b: string, literal: Span): void {
    const { bytes } = this.source
    let [offset, at] = [0, literal.from + 1]
    const byteAt = (target: number): number => {
      while (offset < target) {
        const byte = bytes[at]!
        offset += byte >= 0xf0 ? 2 : 1
        if (byte === 0x5c) at += bytes[at + 1] === 0x75 ? 6 : 2
        else at += byte < 0x80 ? 1 : byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4
      }
      return at
    }
    for (const { fromA, toA, fromB, toB } of textDifferences(a, b)) {
      this.replace({ from: byteAt(fromA), to: byteAt(toA) }, () => this.conventions.characters(b.slice(fromB, toB)))
    }
  }

  private arrayOf(member: { value: Span; from?: number }): Items {
    const elements = this.source.elements(member.value.from)
    const spanOf = (index: number): Span => ({ from: elements[2 * index]!, to: elements[2 * index + 1]! })
    return { ...member.value, count: elements.length / 2, spanOf, lead: this.leadOf(member.from ?? member.value.from) }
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

  private editMembers(
    at: number,
    members: readonly Member[],
    changes: ReadonlyMap<string, ItemWriter | undefined>,
    lead: string | undefined,
  ): void {
    const edits: (Span & { items: ItemWriter[] })[] = []
    const edit = (from: number, to: number): ItemWriter[] => {
      const last = edits.at(-1)
      if (last?.to === from) edits[edits.length - 1] = { ...last, to }
      else edits.push({ from, to, items: [] })
      return edits.at(-1)!.items
    }
    const added = new Map(
      [...changes].filter(([name, write]) => write && !members.some((member) => member.name === name)),
    )
    const add = (index: number, name: string): void => {
      const write = added.get(name)
      if (write) edit(index, index).push((inner) => this.conventions.member(name, write(inner)))
      added.delete(name)
    }
    members.forEach((member, index) => {
      // New keys go where ProseMirror writes them.
      if (member.name === 'content') add(index, 'attrs')
      if (member.name === 'text') add(index, 'marks')
      const write = changes.get(member.name)
      if (write) this.replace(member.value, () => write(this.leadOf(member.from)))
      else if (changes.has(member.name)) edit(index, index + 1)
    })
    for (const name of [...added.keys()]) add(members.length, name)
    this.editItems(
      { from: at, to: this.source.endOf(at), count: members.length, spanOf: (i) => members[i]!, lead },
      edits,
    )
  }

  /** Applies edits that are sorted and have at least one untouched item between them. */
  private editItems(list: Items, edits: readonly ItemEdit[]): void {
    const { count, spanOf } = list
    for (const { from, to, items } of edits) {
      const lead = count > 0 ? this.leadOf(spanOf(Math.min(from, count - 1)).from) : this.conventions.deeper(list.lead)
      const comma = this.conventions.comma(lead)
      const written = (): string => items.map((write) => write(lead)).join(comma)
      const inside = { from: list.from + 1, to: list.to - 1 }
      if (count === 0) this.replace(inside, () => `${lead ?? ''}${written()}${list.lead ?? ''}`)
      else if (items.length === 0) {
        if (to < count) this.replace({ from: spanOf(from).from, to: spanOf(to).from }, () => '')
        else this.replace(from > 0 ? { from: spanOf(from - 1).to, to: spanOf(to - 1).to } : inside, () => '')
      } else if (to > from) this.replace({ from: spanOf(from).from, to: spanOf(to - 1).to }, written)
      else if (from < count) this.replace({ from: spanOf(from).from, to: spanOf(from).from }, () => written() + comma)
      else this.replace({ from: spanOf(count - 1).to, to: spanOf(count - 1).to }, () => comma + written())
    }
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

  private readonly searched = new Set<number>()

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
  return new Splicer(source, schema).splices(before, after, at)
}

/** The same for any JSON value. `restore` gives the form in which a new item of an array is written. */
export function spliceValue(
  source: JsonSource,
  at: number,
  was: unknown,
  is: unknown,
  schema: DocumentSchema,
  restore?: (item: unknown) => unknown,
): Splice[] {
  const splicer = new Splicer(source, schema, restore)
  return splicer.collect(() => splicer.value(was, is, { from: at, to: source.endOf(at) }))
}
