/** Which tokens of one version of a document are which tokens of another, also where blocks have moved. */
import type { Node } from 'prosemirror-model'
import { differences, type Gap, uniqueIndexes } from '../sequence.ts'
import { sizedWords, wordDifferences } from '../words.ts'
import { INLINE, isSame, isStart, START, shapeOf, signatureOf, type Token, tokensOf } from './tokens.ts'

type Pair = readonly [number, number]

/** The indexes of the tokens of each block. */
export function linesOf(tokens: readonly Token[]): number[][] {
  const lines: number[][] = []
  for (const [index, token] of tokens.entries())
    if (isStart(token)) lines.push([index])
    else lines.at(-1)!.push(index)
  return lines
}

/** The pairs of indexes that are outside the gaps. */
function pairsBeside(gaps: readonly Gap[], length: number): Pair[] {
  const pairs: Pair[] = []
  let [i, j] = [0, 0]
  for (const { fromA, toA, toB } of [...gaps, { fromA: length, toA: 0, toB: 0 }]) {
    while (i < fromA) pairs.push([i++, j++])
    ;[i, j] = [toA, toB]
  }
  return pairs
}

/** Words are matched first. Between them single characters are, if nearly all of the shorter side is in the longer. */
function matchText(a: string, b: string): Pair[] {
  const gaps: Gap[] = []
  for (const gap of wordDifferences(sizedWords(a), sizedWords(b))) {
    const last = gaps.at(-1)
    if (last && /^[\s\p{P}\ufdd0]*$/u.test(a.slice(last.toA, gap.fromA)))
      Object.assign(last, { toA: gap.toA, toB: gap.toB })
    else gaps.push(gap)
  }
  const inside = gaps.flatMap(({ fromA, toA, fromB, toB }) => {
    const [x, y] = [a.slice(fromA, toA), b.slice(fromB, toB)]
    const close = pairsBeside(differences(x.split(''), y.split('')), x.length)
    const [startsX, startsY] = [x, y].map((text) => [...text.matchAll(/\ufdd0/g)].map(({ index }) => index))
    const starts = startsX!.slice(0, startsY!.length).map((i, n): Pair => [i, startsY![n]!])
    const pairs = close.length >= 0.75 * Math.min(x.length, y.length) ? close : starts
    return pairs.map(([i, j]): Pair => [fromA + i, fromB + j])
  })
  return [...pairsBeside(gaps, a.length), ...inside]
}

const isLetter = ({ unit }: Token): boolean => /[^\s\p{P}\ufdd0]/u.test(unit)
export const isInCell = ({ node, parents }: Token): boolean =>
  [...parents, node].some(({ type }) => type.spec.isolating)

/** More removed blocks than this are not looked for elsewhere, which keeps a large rewrite quick. */
const MAX_SOUGHT = 30
/** In a block with no more letters than this, replacing one word leaves next to nothing, and is still no rewrite. */
const FEW_LETTERS = 12

class Alignment {
  readonly partners: Int32Array
  private readonly isTaken: Uint8Array
  private readonly linesA: number[][]
  private readonly linesB: number[][]

  /** A block with up to `mostLetters` is continued by the one that has taken its place, however little they share. */
  constructor(
    private readonly a: readonly Token[],
    private readonly b: readonly Token[],
    mostLetters: number,
  ) {
    ;[this.partners, this.isTaken] = [new Int32Array(a.length).fill(-1), new Uint8Array(b.length)]
    ;[this.linesA, this.linesB] = [linesOf(a), linesOf(b)]
    const { linesA, linesB } = this
    const [signaturesA, signaturesB] = [a, b].map((tokens) =>
      tokens.filter(isStart).map((token) => shapeOf(token) + signatureOf(token.node)),
    ) as [string[], string[]]
    const gaps = differences(signaturesA, signaturesB)
    for (const [i, j] of pairsBeside(gaps, linesA.length)) this.pairLines(i, j)
    this.pairMovedLines()
    const edited = gaps.flatMap(({ fromA, toA, fromB, toB }) => {
      const lines = linesA.slice(fromA, toA).filter(([start]) => this.partners[start!]! < 0)
      this.pair(this.match(lines.flat(), this.free(linesB.slice(fromB, toB).flat())))
      return lines
    })
    const gone = edited.filter((line) => this.isRewritten(line))
    const inPlace = gone
      .filter((line) => this.partners[line[0]!]! >= 0 && line.filter((i) => isLetter(a[i]!)).length <= mostLetters)
      .map((line) => line.map((i): Pair => [i, this.partners[i]!]))
    for (const i of gone.flat()) {
      if (this.partners[i]! >= 0) this.isTaken[this.partners[i]!] = 0
      this.partners[i] = -1
    }
    for (const line of gone.length > MAX_SOUGHT ? [] : gone) this.seek(line)
    for (const pairs of inPlace)
      if (pairs.every(([i, j]) => this.partners[i]! < 0 && !this.isTaken[j])) this.pair(pairs.filter(([, j]) => j >= 0))
    // An empty block has no text to be found by, so it goes with the one before it.
    for (const [i = 0, first] of linesA) {
      const j = this.partners[i - 1]! + 1
      if (
        first === undefined &&
        this.partners[i]! < 0 &&
        j > 0 &&
        !this.isTaken[j] &&
        isStart(b[j]) &&
        isSame(a[i]!.node, b[j]!.node)
      )
        this.pair([[i, j]])
    }
  }

  private pair(pairs: readonly Pair[]): void {
    for (const [i, j] of pairs) [this.partners[i], this.isTaken[j]] = [j, 1]
  }

  private pairLines(i: number, j: number): void {
    this.pair(this.linesA[i]!.map((index, n) => [index, this.linesB[j]![n]!]))
  }

  private free(indexes: readonly number[]): number[] {
    return indexes.filter((j) => !this.isTaken[j])
  }

  private pairMovedLines(): void {
    const { a, b, linesA, linesB } = this
    const contentOf = ({ node }: Token, isFree: boolean): number => (isFree && node.childCount ? signatureOf(node) : 0)
    const inA = uniqueIndexes(linesA.map(([i]) => contentOf(a[i!]!, this.partners[i!]! < 0)))
    for (const [content, j] of uniqueIndexes(linesB.map(([j]) => contentOf(b[j!]!, !this.isTaken[j!])))) {
      const i = inA.get(content) ?? -1
      if (content !== 0 && i >= 0 && j >= 0 && linesA[i]!.length === linesB[j]!.length) this.pairLines(i, j)
    }
  }

  private match(inA: readonly number[], inB: readonly number[]): Pair[] {
    const { a, b } = this
    if (inA.length === 0 || inB.length === 0) return []
    return matchText(inA.map((i) => a[i]!.unit).join(''), inB.map((j) => b[j]!.unit).join(''))
      .map(([i, j]): Pair => [inA[i]!, inB[j]!])
      .filter(
        ([i, j]) => !(a[i]!.unit === INLINE || a[i]!.isWhole || b[j]!.isWhole) || a[i]!.node.type === b[j]!.node.type,
      )
      .filter(([i, j]) => a[i]!.isWhole === b[j]!.isWhole)
  }

  /** Whether so little of a block is left that what is left is chance. A cell stays a cell, whatever is in it. */
  private isRewritten(line: readonly number[]): boolean {
    const { a, b, partners } = this
    const letters = line.filter((i) => isLetter(a[i]!))
    const kept = letters.filter((i) => partners[i]! >= 0).map((i) => partners[i]!)
    if (letters.length === 0 || (isInCell(a[line[0]!]!) && partners[line[0]!]! >= 0)) return false
    if (kept.length === 0) return true
    let [from, to] = [kept[0]!, kept.at(-1)!]
    while (b[from]!.unit !== START) from--
    while (b[to] && b[to]!.unit !== START) to++
    return kept.length < Math.min(letters.length, b.slice(from, to).filter(isLetter).length, 30) / 3
  }

  /** Looks among all that is new for a block that was both moved and edited. */
  private seek(line: readonly number[]): void {
    const added = this.linesB.flatMap((other) => (other.some((j) => !this.isTaken[j]) ? this.free(other) : []))
    const pairs = this.match(line.slice(1), added).sort(([i], [j]) => i - j)
    const [letters, kept] = [line, pairs.map(([i]) => i)].map((all) => all.filter((i) => isLetter(this.a[i]!)).length)
    const span = added.indexOf(pairs.at(-1)?.[1] ?? -1) - added.indexOf(pairs[0]?.[1] ?? -1)
    if (kept! < 0.6 * letters! || span > 4 * line.length + 20) return
    this.pair(pairs)
    let start = pairs[0]![1]
    while (!this.isTaken[start - 1] && start > 0 && !isStart(this.b[start])) start--
    if (isStart(this.b[start]) && !this.b[start]!.isWhole) this.pair([[line[0]!, start]])
  }
}

/** For each token of `a`, its index in `b`, or -1. */
export const align = (a: readonly Token[], b: readonly Token[]): Int32Array => new Alignment(a, b, FEW_LETTERS).partners

/** Gives the function that finds, for a position in `from`, the one in `to` after the same character. */
export function positionsIn(from: Node, to: Node): (position: number) => number {
  if (isSame(from, to)) return (position) => position
  const [a, b] = tokensOf(from, to) as [Token[], Token[]]
  const { partners } = new Alignment(a, b, Infinity)
  return (position) => {
    const last = a.findLastIndex(({ end }) => end <= position)
    const at = partners.findLastIndex((partner, i) => i <= last && partner >= 0)
    const partner = b[partners[at]!]
    if (!partner) return Math.min(b[0]?.end ?? 0, position)
    const inside = partner.isWhole && isSameLength(a[at]!, partner) ? position - a[at]!.end : 0
    return partner.end + Math.max(0, Math.min(inside, partner.node.content.size))
  }
}

const isSameLength = (a: Token, b: Token): boolean => a.node.nodeSize === b.node.nodeSize
