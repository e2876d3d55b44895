/** Which command of a batch led to which hunk of its patch, so that each becomes a suggestion with its own reason. */
import { setIfUndefined } from 'lib0/map'
import type { Node } from 'prosemirror-model'
import { nodesIn, walkNodes } from '../document/blocks.ts'
import { changesBetween } from '../document/changes.ts'
import { isContainer, keyOf, sameExceptContent } from '../document/node.ts'
import { inlineChanges, Units, unitsOf } from '../document/patch/inline.ts'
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

/** What each cause changed in a block, at offsets of the block as the batch found it. Undefined if one moved the block. */
function spansIn(base: Node, causes: readonly Cause[]): (Span & { cause: Cause })[] | undefined {
  const spans: (Span & { cause: Cause })[] = []
  const earlier: Gap[][] = []
  for (const cause of causes) {
    const [before, after] = cause.versionsOf(keyOf(base)) ?? []
    if (!before || !after) return undefined
    const changes = inlineChanges(new Units(before.children), new Units(after.children))
    const inBase = (offset: number, side: -1 | 1): number =>
      before === base ? offset : earlier.reduceRight((at, gaps) => offsetBefore(gaps, at, side), offset)
    for (const { fromA, toA } of changes)
      spans.push({ from: Math.min(inBase(fromA, -1), inBase(toA, 1)), to: inBase(toA, 1), cause })
    earlier.push(changes.filter(({ kind }) => kind === 'text'))
  }
  return spans
}

/** Those that overlap `span`, or else the closest. A difference can slide by a space, depending on what else differs. */
function nearestTo<T extends Span>(span: Span, others: readonly T[]): T[] {
  const distances = others.map(({ from, to }) => Math.max(-1, from - span.to, span.from - to))
  const least = distances.reduce((a, b) => Math.min(a, b), Infinity)
  return others.filter((_, index) => distances[index] === least)
}

export class Causes {
  private readonly byKey = new Map<number, Cause[]>()
  private readonly hunksByBlock = new Map<Anchor, (Span & { causes?: Set<Cause> })[]>()
  private readonly words = new Map<InlineQuote, Span & { causes?: Set<Cause> }>()

  constructor(all: readonly Cause[], patch: Patch) {
    for (const cause of all)
      for (const key of cause.keys) setIfUndefined(this.byKey, key, (): Cause[] => []).push(cause)
    for (const { a } of patch) {
      if (!('content' in a)) continue
      this.words.set(a, { from: a.offset, to: a.offset + unitsOf(a.content).length })
      setIfUndefined(this.hunksByBlock, a.block, (): Span[] => []).push(this.words.get(a)!)
    }
  }

  /** Those that touched any of these blocks. */
  of(nodes: readonly Node[]): Cause[] {
    return [...new Set(nodes.flatMap((node) => this.byKey.get(keyOf(node)) ?? []))]
  }

  /** Those that changed the words of this hunk in `block`. If that cannot be told, all that touched the block. */
  ofWords(block: Node, hunk: InlineQuote): Cause[] {
    const [all, own, hunks] = [this.of([block]), this.words.get(hunk)!, this.hunksByBlock.get(hunk.block)!]
    if (all.length > 1 && !own.causes) {
      const spans = spansIn(block, all) ?? []
      for (const one of hunks)
        one.causes = new Set(spans.length > 0 ? nearestTo(one, spans).map(({ cause }) => cause) : all)
      for (const span of spans) for (const one of nearestTo(span, hunks)) one.causes!.add(span.cause)
    }
    return all.filter((cause) => own.causes?.has(cause) ?? true)
  }
}
