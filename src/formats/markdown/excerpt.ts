/**
 * Some top-level blocks without the items and rows that are far from a change. What remains is a short list or table,
 * in the source and in both versions of the tree, which is read and written like any other. The rest is then put back.
 */

import type { Node } from 'prosemirror-model'
import type { Block } from '../../document/blocks.ts'
import { compareChildren } from '../../document/changes.ts'
import { keyOf, sameExceptContent, typeOf, withChildren, withMarkup } from '../../document/node.ts'
import { isList, isTable } from '../../document/schema/roles.ts'
import type { Span } from '../../document/text.ts'
import { type Splice, spliceBetween, splicedParts } from '../bytes.ts'
import { markupKey } from './meaning.ts'
import { lineOffsets, type Outline } from './outline.ts'
import { type BlockLine, type ParseOptions, parseMarkdown } from './read.ts'
import { MAX_RENUMBERED } from './write.ts'

/** This many items stay at the start, where they set the list's style, and on each side of a change. */
const MARGIN = 2
/** Fewer bytes are quicker to parse than to leave out. */
const MIN_CUT = 256

export interface Blocks {
  readonly nodes: readonly Node[]
  readonly outline: Outline
}

/** Top-level blocks and the bytes that they fill. Their outline counts from the file's start. */
export interface Section extends Blocks, Span {
  /** What they are to become. */
  readonly revised: readonly Node[]
  /** Blocks in them that are wanted in full, whether they change or not. */
  readonly wanted?: readonly Block[]
}

/** The bytes of items or rows that are left out: those from `first` up to `end` of these blocks. */
interface Cut extends Blocks, Span {
  readonly first: number
  readonly end: number
  /** The first lines of the items before and after. If those are written differently, these would be too. */
  readonly edges: string
}

export interface Restored extends Blocks {
  readonly splices: Splice[]
}

function lineAt(bytes: Buffer, from: number): string {
  let to = from
  while (to < bytes.length && bytes[to] !== 0x0a && bytes[to] !== 0x0d) to++
  return bytes.toString('latin1', from, to)
}

/** As `flat`, which is far slower for a few long parts. */
const joined = <T>(parts: readonly T[][]): T[] => (parts.length > 1000 ? parts.flat() : ([] as T[]).concat(...parts))

const sameShape = (a: readonly Node[], b: readonly Node[]): boolean =>
  a.length === b.length &&
  a.every(
    (node, i) => markupKey(node) === markupKey(b[i]!) && (node.isTextblock || sameShape(node.children, b[i]!.children)),
  )

/** A list without numbers is a task list if all its items are tasks, which a part of it cannot tell. */
function typedByItems(list: Node, items: readonly Node[]): Node {
  if (!isList(list) || typeOf(list) === 'orderedList') return list
  return withMarkup(list, { type: items.every((item) => typeOf(item) === 'taskItem') ? 'taskList' : 'bulletList' })
}

export class Excerpt {
  readonly text: string
  /** The blocks of `text`, and what they are to become. */
  readonly before: readonly Node[]
  readonly after: readonly Node[]
  /** In the file's order, by the key of the item that follows each. */
  private readonly cuts = new Map<number, Cut>()
  /** The containers that were shortened, by their keys. */
  private readonly wholes = new Map<number, Node>()
  private readonly wanted = new Set<Node>()
  /** By container, the indexes of the children that are wanted or hold something that is. */
  private readonly ways = new Map<Node | undefined, Set<number>>()

  private constructor(
    private readonly bytes: Buffer,
    private readonly section: Section,
    mayCut: boolean,
  ) {
    const { nodes, revised, outline, wanted = [] } = section
    for (const block of wanted) {
      this.wanted.add(block.node)
      for (let { parent, index } = block; parent; { parent, index } = parent)
        this.ways.set(parent.node, (this.ways.get(parent.node) ?? new Set<number>()).add(index))
    }
    ;[this.before, this.after] = mayCut ? this.shorten(undefined, nodes, revised, outline, 0) : [nodes, revised]
    const removals = [...this.cuts.values()].map(({ from, to }) => ({ from, to, bytes: new Uint8Array() }))
    this.text = Buffer.concat(splicedParts(bytes, removals, section)).toString()
  }

  static whole(bytes: Buffer, section: Section): Excerpt {
    return new Excerpt(bytes, section, false)
  }

  /** Items of uneven indentation can nest once they are neighbours. Then nothing is left out. */
  static of(bytes: Buffer, section: Section, options: ParseOptions): Excerpt {
    const excerpt = new Excerpt(bytes, section, true)
    const holds = excerpt.cuts.size === 0 || sameShape(excerpt.before, parseMarkdown(excerpt.text, options).nodes)
    return holds ? excerpt : Excerpt.whole(bytes, section)
  }

  /** Two versions of the children of `parent`, whose first line is at the byte `origin`, without what can be cut. */
  private shorten(
    parent: Node | undefined,
    a: readonly Node[],
    b: readonly Node[],
    outline: Outline,
    origin: number,
  ): [Node[], Node[]] {
    const { starts, inner } = outline
    const { edited, gaps } = a === b ? { edited: [], gaps: [] } : compareChildren(a, b)
    const stops = [...edited, ...[...(this.ways.get(parent) ?? [])].map((index) => [index, index] as const)]
    const [shortA, shortB]: [Node[], Node[]] = [[], []]
    const mayCut = parent !== undefined && (isList(parent) || isTable(parent))
    const fewest = mayCut && typeOf(parent) === 'orderedList' && gaps.length > 0 ? MAX_RENUMBERED : 1
    let [i, j] = [0, 0]
    const keepUpTo = (end: number): void => {
      for (; i < end; i++, j++) {
        const [x, y] = this.shortenPair(a[i]!, b[j]!, inner[i], origin + starts[i]!)
        shortA.push(x)
        shortB.push(y)
      }
    }
    const changes = [...gaps, ...stops.map(([x, y]) => ({ fromA: x, toA: x + 1, stays: true, toB: y + 1 }))]
    changes.sort((x, y) => x.fromA - y.fromA || x.toB - y.toB)
    for (const change of [...changes, { fromA: a.length, toA: a.length, toB: b.length }]) {
      const [first, end] = [i + MARGIN, change.fromA - MARGIN]
      if (mayCut && end - first >= fewest && starts[end]! - starts[first]! >= MIN_CUT) {
        keepUpTo(first)
        const [from, to] = [origin + starts[first]!, origin + starts[end]!]
        const edges = `${lineAt(this.bytes, origin + starts[first - 1]!)}\n${lineAt(this.bytes, to)}`
        this.cuts.set(keyOf(a[end]!), { from, to, nodes: a, outline, first, end, edges })
        ;[i, j] = [end, j + end - first]
      }
      keepUpTo('stays' in change ? change.toA : change.fromA)
      while (i < change.toA) shortA.push(a[i++]!)
      while (j < change.toB) shortB.push(b[j++]!)
    }
    return [shortA, shortB]
  }

  private shortenPair(a: Node, b: Node, outline: Outline | undefined, origin: number): [Node, Node] {
    // A list of another kind, or one that starts at another number, changes in every item.
    if (!outline || this.wanted.has(a) || (isList(a) && markupKey(a) !== markupKey(b))) return [a, b]
    const count = this.cuts.size
    const [shortA, shortB] = this.shorten(a, a.children, b.children, outline, origin)
    if (this.cuts.size === count) return [a, b]
    this.wholes.set(keyOf(a), a)
    const short = withChildren(a, shortA)
    return [short, a === b ? short : withChildren(b, shortB)]
  }

  /**
   * The section once the excerpt is `fresh`, which reads as `nodes` on these lines. The outline counts from the file's
   * start. Undefined if the change reaches what was left out.
   */
  restore(fresh: Buffer, nodes: readonly Node[], lines: readonly BlockLine[]): Restored | undefined {
    const offsets = lineOffsets(fresh)
    const splices: Splice[] = []
    let [doneA, doneB, shift, fitting] = [this.section.from, 0, 0, 0]
    const spliceUpTo = (from: number, to: number, at: number): void => {
      splices.push(...spliceBetween(this.bytes.subarray(doneA, from), fresh.subarray(doneB, at), doneA))
      ;[doneA, doneB] = [to, at]
    }
    const lengthen = (children: readonly Node[], places: readonly BlockLine[], origin: number): Blocks => {
      const [all, starts, inner]: [Node[][], number[][], (Outline | undefined)[][]] = [[], [], []]
      children.forEach((node, i) => {
        const [place, cut] = [places[i]!, this.cuts.get(keyOf(node))]
        const at = offsets[place.line]!
        if (cut && i > 0 && cut.edges === `${lineAt(fresh, offsets[places[i - 1]!.line]!)}\n${lineAt(fresh, at)}`) {
          spliceUpTo(cut.from, cut.to, at)
          const moved = at + shift - origin - cut.outline.starts[cut.first]!
          all.push(cut.nodes.slice(cut.first, cut.end))
          starts.push(cut.outline.starts.slice(cut.first, cut.end).map((start) => start + moved))
          inner.push(cut.outline.inner.slice(cut.first, cut.end))
          shift += cut.to - cut.from
          fitting++
        }
        starts.push([at + shift - origin])
        const hasLines = node.childCount > 0 && place.children.length === node.childCount
        const below = hasLines ? lengthen(node.children, place.children, at + shift) : undefined
        all.push([below ? this.lengthened(node, below.nodes) : node])
        inner.push([below?.outline])
      })
      return { nodes: joined(all), outline: { starts: joined(starts), inner: joined(inner) } }
    }
    const blocks = lengthen(nodes, lines, -this.section.from)
    spliceUpTo(this.section.to, this.section.to, fresh.length)
    return fitting === this.cuts.size ? { ...blocks, splices } : undefined
  }

  /** The container with all its children, which is the document's own node if nothing in it has changed. */
  private lengthened(node: Node, children: readonly Node[]): Node {
    const whole = this.wholes.get(keyOf(node))
    if (!whole) return node
    const typed = typedByItems(node, children)
    return withChildren(sameExceptContent(whole, typed) ? whole : typed, children)
  }
}
