/** Which command of a batch led to which hunk of its patch, so that each becomes a suggestion with its own reason. */
import { setIfUndefined } from 'lib0/map'
import type { Node } from 'prosemirror-model'
import { blockAt, nodesIn, walkNodes } from '../document/blocks.ts'
import { changesBetween } from '../document/changes.ts'
import { isContainer, keyOf, sameExceptContent } from '../document/node.ts'
import { inlineQuote } from '../document/patch/diff.ts'
import { type InlineChange, inlineChanges, Units } from '../document/patch/inline.ts'
import type { Anchor, InlineQuote, Patch } from '../document/patch/patch.ts'
import type { Gap } from '../document/sequence.ts'
import type { Span } from '../document/text.ts'

/** One command, or one fix. */
export interface Cause {
  /** The blocks that it edited, removed or added. */
  readonly keys: ReadonlySet<number>
  /** A block that it edited, just before and just after that. */
  versionsOf(key: number): readonly [Node, Node] | undefined
  /** If it inserted blocks: the keys of those that they then stood between, and whether it named the first. */
  readonly between?: { previous: number | undefined; next: number | undefined; namesPrevious: boolean } | undefined
  /** Its changes to different phrases can be decided one by one. */
  readonly isDivisible: boolean
  readonly reason?: string | undefined
  readonly threadId?: string | undefined
}

/** What a command did, from the document before and after it. `target` is the key of the block that it named. */
export function traceOf(
  before: Node,
  after: Node,
  target: number | undefined,
): Pick<Cause, 'keys' | 'versionsOf' | 'between'> {
  const { edited, replaced } = changesBetween(before, after)
  const own = edited.filter(({ a, b }) => !isContainer(a.node) || !sameExceptContent(a.node, b.node))
  const versions = new Map(own.map(({ a, b }) => [keyOf(a.node), [a.node, b.node] as const]))
  const keys = new Set(versions.keys())
  for (const { a, b } of replaced)
    for (const node of [...nodesIn(a), ...nodesIn(b)]) walkNodes(node, (inner) => keys.add(keyOf(inner)))
  const inserted = replaced.find(({ b }) => b.to > b.from)?.b
  const [previous, next] = inserted
    ? [inserted.from - 1, inserted.to].map((index) => inserted.parent.node.children[index])
    : []
  let namesPrevious = false
  if (previous) walkNodes(previous, (node) => (namesPrevious ||= keyOf(node) === target))
  const between = inserted && { previous: previous && keyOf(previous), next: next && keyOf(next), namesPrevious }
  return { keys, versionsOf: (key) => versions.get(key), between }
}

/** Where an offset was before these changes. One inside new text goes to the start (-1) or the end (1) of the old. */
function offsetBefore(gaps: readonly Gap[], offset: number, side: -1 | 1): number {
  const gap = gaps.findLast(({ fromB }) => (side < 0 ? fromB <= offset : fromB < offset))
  if (!gap) return offset
  return offset >= gap.toB ? offset - gap.toB + gap.toA : side < 0 ? gap.fromA : gap.toA
}

/** Text of a block as the batch found it, which these causes changed, and made longer by `growth`. */
interface Region {
  from: number
  to: number
  growth: number
  readonly causes: Set<Cause>
}

/** Changes that overlap or touch are one region. Undefined if a cause moved the block. */
function regionsIn(base: Node, causes: readonly Cause[]): Region[] | undefined {
  const spans: (Span & { growth: number; cause: Cause })[] = []
  const earlier: Gap[][] = []
  for (const cause of causes) {
    const [before, after] = cause.versionsOf(keyOf(base)) ?? []
    if (!before || !after) return undefined
    const changes = inlineChanges(new Units(before.children), new Units(after.children))
    const inBase = (offset: number, side: -1 | 1): number =>
      before === base ? offset : earlier.reduceRight((at, gaps) => offsetBefore(gaps, at, side), offset)
    for (const { fromA, toA, fromB, toB } of changes)
      spans.push({
        from: Math.min(inBase(fromA, -1), inBase(toA, 1)),
        to: Math.max(inBase(fromA, -1), inBase(toA, 1)),
        growth: toB - fromB - (toA - fromA),
        cause,
      })
    earlier.push(changes.filter(({ kind }) => kind === 'text'))
  }
  const regions: Region[] = []
  for (const { from, to, growth, cause } of spans.sort((x, y) => x.from - y.from)) {
    if (from > (regions.at(-1)?.to ?? -1)) regions.push({ from, to, growth: 0, causes: new Set() })
    const last = regions.at(-1)!
    ;[last.to, last.growth] = [Math.max(last.to, to), last.growth + growth]
    last.causes.add(cause)
  }
  return regions
}

/** The changes in each region. Undefined if the regions do not explain all that differs. */
function changesIn(regions: readonly Region[], a: Units, b: Units): [InlineChange, Set<Cause>][] | undefined {
  const changes: [InlineChange, Set<Cause>][] = []
  let [end, shift] = [0, 0]
  for (const { from, to, growth, causes } of regions) {
    if (a.text.slice(end, from) !== b.text.slice(end + shift, from + shift)) return undefined
    const start = from + shift
    const inside = inlineChanges(new Units(a.slice(from, to)), new Units(b.slice(start, to + shift + growth)))
    for (const { kind, fromA, toA, fromB, toB } of inside)
      changes.push([{ kind, fromA: from + fromA, toA: from + toA, fromB: start + fromB, toB: start + toB }, causes])
    ;[end, shift] = [to, shift + growth]
  }
  return a.text.slice(end) === b.text.slice(end + shift) ? changes : undefined
}

export class Causes {
  private readonly byKey = new Map<number, Cause[]>()
  private readonly byWords = new Map<InlineQuote, Set<Cause>>()

  constructor(all: readonly Cause[]) {
    for (const cause of all)
      for (const key of cause.keys) setIfUndefined(this.byKey, key, (): Cause[] => []).push(cause)
  }

  /** Those that touched any of these blocks. */
  of(nodes: readonly Node[]): Cause[] {
    return [...new Set(nodes.flatMap((node) => this.byKey.get(keyOf(node)) ?? []))]
  }

  /** Those that changed the words of this hunk in `block`. If that cannot be told, all that touched the block. */
  ofWords(block: Node, hunk: InlineQuote): Cause[] {
    return this.of([block]).filter((cause) => this.byWords.get(hunk)?.has(cause) ?? true)
  }

  /**
   * The same patch, with the hunks of each block that several causes edited made again from each one's own changes. A
   * comparison of the whole block can pair one's old words with another's new ones.
   */
  separate(patch: Patch, before: Node, after: Node): Patch {
    const isRemade = new Map<Anchor, boolean>()
    return patch.flatMap((hunk): Patch => {
      if (hunk.kind !== 'text' && hunk.kind !== 'marks') return [hunk]
      const [blockA, blockB] = [hunk.a.block, hunk.b.block]
      if (isRemade.has(blockA)) return isRemade.get(blockA) ? [] : [hunk]
      const [old, now] = [blockAt(before, blockA.path)!.node, blockAt(after, blockB.path)!.node]
      const causes = this.of([old])
      const regions = causes.length > 1 && regionsIn(old, causes)
      const [a, b] = regions ? [new Units(old.children), new Units(now.children)] : []
      const changes = regions && changesIn(regions, a!, b!)
      isRemade.set(blockA, !!changes)
      if (!changes) return [hunk]
      return changes.map(([{ kind, fromA, toA, fromB, toB }, own]) => {
        const remade = {
          kind,
          a: inlineQuote(blockA, a!, fromA, toA, changes.length),
          b: inlineQuote(blockB, b!, fromB, toB, changes.length),
        }
        this.byWords.set(remade.a, own)
        return remade
      })
    })
  }
}
