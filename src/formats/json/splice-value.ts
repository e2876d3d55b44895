import type { ChildChanges } from '../../document/changes.ts'
import { isObject, sameValue } from '../../document/node.ts'
import { differences, type Gap, gapsBetween } from '../../document/sequence.ts'
import type { Span } from '../../document/text.ts'
import { textDifferences } from '../../document/words.ts'
import type { Splice } from '../bytes.ts'
import { JsonConventions } from './conventions.ts'
import type { JsonSource, Member } from './source.ts'

/** Writes a new item, given the line break and indentation that it will have. */
export type ItemWriter = (lead: string | undefined) => string

/** Items `from` to `to` of an array or object give way to new ones. */
export interface ItemEdit extends Span {
  readonly items: readonly ItemWriter[]
}

/** An array or object in the source. */
interface Items extends Span {
  readonly count: number
  readonly spanOf: (index: number) => Span
  readonly lead: string | undefined
}

/** Pairs items by the first kind of token, then what is left by the next, and so on. */
export function compareBy<T>(a: readonly T[], b: readonly T[], kinds: ((item: T) => string | number)[]): ChildChanges {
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

const VALUE_TOKENS = [
  (item: unknown) => JSON.stringify((isObject(item) && item.id) || item),
  (item: unknown) => JSON.stringify(isObject(item) ? [item.id, item.type] : item),
]

export class ValueSplicer {
  protected readonly conventions: JsonConventions
  /** New items are written last, when all that has been removed is known. */
  private pending: (Span & { readonly text: () => string })[] = []

  /** `restore` gives the form in which a new item of an array is written. */
  constructor(
    protected readonly source: JsonSource,
    private readonly restore = (item: unknown) => item,
  ) {
    this.conventions = new JsonConventions(source)
  }

  collect(compare: () => void): Splice[] {
    const outer = this.pending
    const own: ValueSplicer['pending'] = []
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

  protected writerOf(value: unknown): ItemWriter {
    return (lead) => this.conventions.value(value, lead)
  }

  protected leadOf(at: number): string | undefined {
    return at === this.source.root ? this.conventions.topLead : this.conventions.leadOf(at)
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
        if (member && Object.hasOwn(is, name)) this.value(was[name], is[name], member.value, member.from)
        else changes.set(name, Object.hasOwn(is, name) ? this.writerOf(is[name]) : undefined)
      }
      if (changes.size > 0) this.editMembers(stored.from, members, changes, lead)
    } else this.replace(stored, () => this.conventions.value(is, lead))
  }

  /** Edits inside a string literal, so that the escapes in the rest of it stay as they are. */
  protected text(a: string, b: string, literal: Span): void {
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

  protected arrayOf(member: { value: Span; from?: number }): Items {
    const elements = this.source.elements(member.value.from)
    const spanOf = (index: number): Span => ({ from: elements[2 * index]!, to: elements[2 * index + 1]! })
    return { ...member.value, count: elements.length / 2, spanOf, lead: this.leadOf(member.from ?? member.value.from) }
  }

  protected editMembers(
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
  protected editItems(list: Items, edits: readonly ItemEdit[]): void {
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
}

export function spliceValue(
  source: JsonSource,
  at: number,
  was: unknown,
  is: unknown,
  restore?: (item: unknown) => unknown,
): Splice[] {
  const splicer = new ValueSplicer(source, restore)
  return splicer.collect(() => splicer.value(was, is, { from: at, to: source.endOf(at) }))
}
