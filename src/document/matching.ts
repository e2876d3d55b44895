/** Which of some new blocks continue which old ones, when only their content can tell. */
import type { Node } from 'prosemirror-model'
import { hashOf } from './hash.ts'
import { isContainer, sameNode, typeOf, withChildren, withKeyOf } from './node.ts'
import { isList } from './schema/roles.ts'
import { differences, type Gap, gapsBetween, uniqueIndexes } from './sequence.ts'
import { readerText } from './text.ts'
import { wordsOf } from './words.ts'

export interface MatchRules {
  /** One per block; blocks with equal signatures count as unchanged. */
  readonly signaturesA: readonly (string | number)[]
  readonly signaturesB: readonly (string | number)[]
  readonly canContinue: (a: Node, b: Node) => boolean
  /** Leave a block unmatched rather than guess which of its twins it is. */
  readonly cautious?: boolean
}

/** Likeness is compared for at most this many blocks a side at a time, which keeps a large rewrite linear. */
const WINDOW = 64
const MIN_LIKENESS = 0.35

function vocabulary(node: Node): Set<string> {
  return new Set(wordsOf(readerText(node).slice(0, 600)).filter((word) => word.trim()))
}

function likeness(a: Set<string>, b: Set<string>): number {
  let shared = 0
  for (const word of a) if (b.has(word)) shared++
  return shared === 0 ? 0 : (2 * shared) / (a.size + b.size)
}

/** The pairs, in order, whose likeness has the greatest sum. */
function likestPairs(a: readonly Node[], b: readonly Node[], gap: Gap, rules: MatchRules): [number, number][] {
  const wordsA = a.slice(gap.fromA, gap.toA).map(vocabulary)
  const wordsB = b.slice(gap.fromB, gap.toB).map(vocabulary)
  const best = Array.from({ length: wordsA.length + 1 }, () => new Float64Array(wordsB.length + 1))
  for (let i = wordsA.length - 1; i >= 0; i--) {
    for (let j = wordsB.length - 1; j >= 0; j--) {
      const score = rules.canContinue(a[gap.fromA + i]!, b[gap.fromB + j]!) ? likeness(wordsA[i]!, wordsB[j]!) : 0
      const paired = score >= MIN_LIKENESS ? score + best[i + 1]![j + 1]! : 0
      best[i]![j] = Math.max(paired, best[i + 1]![j]!, best[i]![j + 1]!)
    }
  }
  const pairs: [number, number][] = []
  for (let i = 0, j = 0; i < wordsA.length && j < wordsB.length; ) {
    if (best[i]![j] === best[i]![j + 1]) j++
    else if (best[i]![j] === best[i + 1]![j]) i++
    else pairs.push([gap.fromA + i++, gap.fromB + j++])
  }
  return pairs
}

function windowsOf({ fromA, toA, fromB, toB }: Gap): Gap[] {
  const count = Math.ceil(Math.max(toA - fromA, toB - fromB) / WINDOW)
  const cut = (from: number, to: number, n: number): number => from + Math.round(((to - from) * n) / count)
  return Array.from({ length: count }, (_, n) => ({
    fromA: cut(fromA, toA, n),
    toA: cut(fromA, toA, n + 1),
    fromB: cut(fromB, toB, n),
    toB: cut(fromB, toB, n + 1),
  }))
}

const isBalanced = (gap: Gap): boolean => gap.toA - gap.fromA === gap.toB - gap.fromB

/** Unmatches the neighbours of a gap that equal something in it: nobody can tell which of them came or went. */
function forgetDoubtfulTwins(gap: Gap, { signaturesA, signaturesB }: MatchRules, origins: number[]): void {
  const inGap = new Set([...signaturesA.slice(gap.fromA, gap.toA), ...signaturesB.slice(gap.fromB, gap.toB)])
  for (let j = gap.fromB - 1; origins[j]! >= 0 && inGap.has(signaturesB[j]!); j--) origins[j] = -1
  for (let j = gap.toB; origins[j]! >= 0 && inGap.has(signaturesB[j]!); j++) origins[j] = -1
}

/** For each block of `b`, the index of the block of `a` that it continues, or -1. */
export function matchBlocks(a: readonly Node[], b: readonly Node[], rules: MatchRules): number[] {
  const { signaturesA, signaturesB, cautious } = rules
  const origins = new Array<number>(b.length).fill(-1)
  const taken = new Set<number>()
  const pair = (i: number, j: number): void => {
    if (origins[j]! >= 0 || taken.has(i) || !rules.canContinue(a[i]!, b[j]!)) return
    origins[j] = i
    taken.add(i)
  }

  const gaps = differences(signaturesA, signaturesB)
  let [i, j] = [0, 0]
  for (const gap of [...gaps, { fromA: a.length, toA: 0, toB: 0 }]) {
    while (i < gap.fromA) pair(i++, j++)
    ;[i, j] = [gap.toA, gap.toB]
  }
  if (gaps.length === 0) return origins
  if (cautious) for (const gap of gaps) if (!isBalanced(gap)) forgetDoubtfulTwins(gap, rules, origins)

  const [uniqueA, uniqueB] = [uniqueIndexes(signaturesA), uniqueIndexes(signaturesB)]
  for (const [signature, movedTo] of uniqueB) {
    const movedFrom = uniqueA.get(signature) ?? -1
    if (movedFrom >= 0 && movedTo >= 0) pair(movedFrom, movedTo)
  }

  for (const gap of gaps.flatMap(windowsOf)) {
    const single = gap.toA - gap.fromA === 1 && isBalanced(gap)
    const alike = single ? [] : likestPairs(a, b, gap, rules)
    for (const [i, j] of alike) if (!cautious || isBalanced(gap) || uniqueA.get(signaturesA[i]!)! >= 0) pair(i, j)
    for (const rest of gapsBetween(gap, alike)) {
      if (cautious && !isBalanced(rest)) continue
      for (let i = rest.fromA, j = rest.fromB; i < rest.toA && j < rest.toB; i++, j++) pair(i, j)
    }
  }
  return origins
}

/** In Markdown, one item more or less can make a list a task list. */
const isSameSort = (a: Node, b: Node): boolean =>
  a.type === b.type && (a.isTextblock || typeOf(a) === typeOf(b) || (isList(a) && isList(b)))

/** The blocks `b`, read afresh, with the keys of the blocks of `a` that they continue. Equal blocks are shared. */
export function reconcileBlocks(a: readonly Node[], b: readonly Node[], cautious: boolean): Node[] {
  const rules = { signaturesA: a.map(hashOf), signaturesB: b.map(hashOf), canContinue: isSameSort, cautious }
  return matchBlocks(a, b, rules).map((i, j) => (i < 0 ? b[j]! : reconcile(a[i]!, b[j]!, cautious)))
}

export function reconcile(a: Node, b: Node, cautious = true): Node {
  if (sameNode(a, b)) return a
  return withKeyOf(a, isContainer(b) ? withChildren(b, reconcileBlocks(a.children, b.children, cautious)) : b)
}
