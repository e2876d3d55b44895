/** Differences between two sequences, in time close to linear whatever they hold. */
import { diffArrays } from 'diff'

/** Items `fromA` to `toA` of the old sequence became items `fromB` to `toB` of the new one. */
export interface Gap {
  fromA: number
  toA: number
  fromB: number
  toB: number
}

type Token = string | number

/** Myers' algorithm is quadratic in the edits. This many take a few milliseconds. */
const MAX_EDITS = 300
/** Two stretches of this length never need more edits than that. */
const STRETCH = MAX_EDITS / 2

/** By binary search, the first index that passes a test which all later ones pass too; or else `length`. */
export function firstIndex(length: number, test: (index: number) => boolean): number {
  let low = 0
  for (let high = length; low < high; ) {
    const middle = (low + high) >> 1
    if (test(middle)) high = middle
    else low = middle + 1
  }
  return low
}

/** The items in groups of neighbours. `joins` says whether an item belongs to the group that began with `first`. */
export function groupAdjacent<T>(items: readonly T[], joins: (item: T, first: T) => unknown): T[][] {
  const groups: T[][] = []
  for (const item of items)
    if (groups.length > 0 && joins(item, groups.at(-1)![0]!)) groups.at(-1)!.push(item)
    else groups.push([item])
  return groups
}

/** The indexes of a longest strictly increasing subsequence. */
export function longestIncreasing(values: readonly number[]): number[] {
  const tails: number[] = []
  const previous = new Int32Array(values.length)
  values.forEach((value, i) => {
    const low = firstIndex(tails.length, (n) => values[tails[n]!]! >= value)
    previous[i] = tails[low - 1] ?? -1
    tails[low] = i
  })
  const indexes: number[] = []
  for (let i = tails.at(-1) ?? -1; i >= 0; i = previous[i]!) indexes.push(i)
  return indexes.reverse()
}

/** The index of each token that occurs once in the slice, and -1 for the others. */
export function uniqueIndexes(tokens: readonly Token[], from = 0, to = tokens.length): Map<Token, number> {
  const indexes = new Map<Token, number>()
  for (let i = from; i < to; i++) indexes.set(tokens[i]!, indexes.has(tokens[i]!) ? -1 : i)
  return indexes
}

/** What is left of `gap` between these matched pairs of indexes, which rise on both sides. */
export function gapsBetween(gap: Gap, pairs: readonly (readonly [number, number])[]): Gap[] {
  const gaps: Gap[] = []
  let { fromA, fromB } = gap
  for (const [toA, toB] of [...pairs, [gap.toA, gap.toB] as const]) {
    if (toA > fromA || toB > fromB) gaps.push({ fromA, toA, fromB, toB })
    fromA = toA + 1
    fromB = toB + 1
  }
  return gaps
}

function trim(a: readonly Token[], b: readonly Token[], { fromA, toA, fromB, toB }: Gap): Gap {
  for (; fromA < toA && fromB < toB && a[fromA] === b[fromB]; fromA++) fromB++
  for (; fromA < toA && fromB < toB && a[toA - 1] === b[toB - 1]; toA--) toB--
  return { fromA, toA, fromB, toB }
}

function myers(a: readonly Token[], b: readonly Token[], gap: Gap): Gap[] | undefined {
  const parts = diffArrays(a.slice(gap.fromA, gap.toA), b.slice(gap.fromB, gap.toB), { maxEditLength: MAX_EDITS })
  if (!parts) return undefined
  const pairs: [number, number][] = []
  let [i, j] = [gap.fromA, gap.fromB]
  for (const { added, removed, count } of parts) {
    if (added) j += count
    else if (removed) i += count
    else for (let n = 0; n < count; n++) pairs.push([i++, j++])
  }
  return gapsBetween(gap, pairs)
}

/** Splits at tokens that occur once on each side, or failing that at equal tokens in equal positions. */
function split(a: readonly Token[], b: readonly Token[], gap: Gap): Gap[] {
  const inB = uniqueIndexes(b, gap.fromB, gap.toB)
  const shared: [number, number][] = []
  for (const [token, i] of uniqueIndexes(a, gap.fromA, gap.toA)) {
    const j = inB.get(token) ?? -1
    if (i >= 0 && j >= 0) shared.push([i, j])
  }
  const pairs = longestIncreasing(shared.map(([, j]) => j)).map((n) => shared[n]!)
  if (pairs.length === 0 && gap.toA - gap.fromA === gap.toB - gap.fromB) {
    for (let i = gap.fromA, j = gap.fromB; i < gap.toA; i++, j++) if (a[i] === b[j]) pairs.push([i, j])
  }
  return gapsBetween(gap, pairs)
}

/** Aligns a stretch at a time, for many small edits in text that repeats itself. It stops where the two have little in common. */
function stepwise(a: readonly Token[], b: readonly Token[], whole: Gap): Gap[] {
  const gaps: Gap[] = []
  for (let rest = whole; rest.fromA < rest.toA || rest.fromB < rest.toB; rest = trim(a, b, rest)) {
    const [toA, toB] = [Math.min(rest.toA, rest.fromA + STRETCH), Math.min(rest.toB, rest.fromB + STRETCH)]
    const found = myers(a, b, { ...rest, toA, toB })!
    if (toA === rest.toA && toB === rest.toB) return [...gaps, ...found]
    // The end of a stretch is aligned with the wrong text, so only its first half counts.
    const sure = found.filter((gap) => gap.toA - rest.fromA + gap.toB - rest.fromB <= STRETCH)
    const changed = sure.reduce((sum, gap) => sum + gap.toA - gap.fromA + gap.toB - gap.fromB, 0)
    if (sure.length === 0 || changed > STRETCH / 2) return [...gaps, rest]
    gaps.push(...sure)
    rest = { ...rest, fromA: sure.at(-1)!.toA, fromB: sure.at(-1)!.toB }
  }
  return gaps
}

/** Where `a` and `b` differ, in order. Exact for few edits; for many, a gap may be wider than it need be. */
export function differences(a: readonly Token[], b: readonly Token[]): Gap[] {
  const refine = (whole: Gap, splitsLeft: number): Gap[] => {
    const gap = trim(a, b, whole)
    const [sizeA, sizeB] = [gap.toA - gap.fromA, gap.toB - gap.fromB]
    if (sizeA + sizeB === 0) return []
    if (sizeA === 0 || sizeB === 0 || sizeA + sizeB === 2) return [gap]
    const exact = myers(a, b, gap)
    if (exact) return exact
    const parts = splitsLeft > 0 ? split(a, b, gap) : [gap]
    const isSplit = parts.length > 1 || parts[0]!.toA - parts[0]!.fromA < sizeA
    return isSplit ? parts.flatMap((part) => refine(part, splitsLeft - 1)) : stepwise(a, b, gap)
  }
  return refine({ fromA: 0, toA: a.length, fromB: 0, toB: b.length }, 2)
}
