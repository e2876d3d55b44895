/** Two people's changes to one version of a document, together. No character that either has typed is lost or repeated. */
import type { Mark, Node } from 'prosemirror-model'
import { longestIncreasing } from '../sequence.ts'
import { align, isInCell, linesOf } from './alignment.ts'
import { documentOf, isSame, isStart, shapeOf, type Token, tokensOf } from './tokens.ts'

/** One person's version, and where each token of the base is in it. */
interface Side {
  readonly tokens: readonly Token[]
  readonly partners: Int32Array
}

/** The indexes of the base whose tokens are still in their order. The others were moved, or removed. */
function unmoved({ partners }: Side): Set<number> {
  const kept = [...partners.keys()].filter((i) => partners[i]! >= 0)
  return new Set(longestIncreasing(kept.map((i) => partners[i]!)).map((n) => kept[n]!))
}

const hasMoves = (side: Side): boolean => side.partners.filter((partner) => partner >= 0).length > unmoved(side).size

/** Their token, with what I have changed about it. */
function mergeToken(base: Token, mine: Token, theirs: Token): Token {
  if (isStart(base))
    return shapeOf(base) === shapeOf(mine) && (!base.isWhole || isSame(base.node, mine.node)) ? theirs : mine
  if (!base.node.isText) return isSame(base.node, mine.node) ? theirs : mine
  const [was, is] = [base.node.marks, mine.node.marks]
  const marks = is
    .filter((mark) => !mark.isInSet(was))
    .reduce<readonly Mark[]>(
      (all, mark) => mark.addToSet(all),
      theirs.node.marks.filter((mark) => mark.isInSet(is) || !mark.isInSet(was)),
    )
  return { ...theirs, node: theirs.node.mark(marks) }
}

/** A cell's text as a paragraph after its table, for when the cell is gone. */
function outsideCells(start: Token): Token {
  const depth = [...start.parents, start.node].findIndex(({ type }) => type.spec.isolating)
  const paragraph = Object.values(start.node.type.schema.nodes)
    .find((type) => type.isTextblock)!
    .create()
  return { ...start, node: paragraph, parents: start.parents.slice(0, depth), shared: depth }
}

/** Repeats my changes in their version. What I have moved is removed there, and put in anew. */
function replay(base: readonly Token[], mine: Side, theirs: Side): Token[] {
  const result: (Token | undefined)[] = [...theirs.tokens]
  /** By the index of the token of theirs that they follow. */
  const added = new Map<number, Token[]>()
  const [origins, old, staying] = [new Map<number, number>(), new Set(theirs.partners), unmoved(mine)]
  for (const i of staying) origins.set(mine.partners[i]!, i)
  for (const [i, partner] of theirs.partners.entries())
    if (partner >= 0)
      result[partner] = staying.has(i)
        ? mergeToken(base[i]!, mine.tokens[mine.partners[i]!]!, theirs.tokens[partner]!)
        : undefined
  // What they have typed in a block that I have removed stays a block.
  for (const line of linesOf(theirs.tokens))
    if (line.some((j) => !old.has(j)) && line.every((j) => !old.has(j) || !result[j]))
      result[line[0]!] = theirs.tokens[line[0]!]

  let anchor = -1
  const skipWhile = (test: (token: Token, index: number) => boolean): void => {
    while (theirs.tokens[anchor + 1] && test(theirs.tokens[anchor + 1]!, anchor + 1)) anchor++
  }
  const skipTheirTyping = (): void => skipWhile((token, index) => !old.has(index) && !isStart(token))
  const add = (token: Token): void => {
    if (!added.has(anchor)) added.set(anchor, [])
    added.get(anchor)!.push(token)
  }
  const partnerOf = (j: number): number => theirs.partners[origins.get(j) ?? -1] ?? -1
  /** Their typing here stands for the words that follow my own, so it goes where those would. */
  const precedesReplaced = (j: number): boolean => {
    while (j < mine.tokens.length && !origins.has(j)) j++
    return j < mine.tokens.length && !isStart(mine.tokens[j]) && partnerOf(j) < 0
  }
  for (const line of linesOf(mine.tokens)) {
    // A block that they have removed or rewritten comes back whole if I have typed in it.
    const isBack = origins.has(line[0]!) && line.some((j) => !origins.has(j)) && line.every((j) => partnerOf(j) < 0)
    for (const j of line) {
      const token = mine.tokens[j]!
      if (isBack && isStart(token) && isInCell(token)) {
        const start = outsideCells(token)
        skipWhile((next) => !isStart(next) || next.shared > start.shared)
        add(start)
      } else if (isBack || !origins.has(j)) {
        if (isStart(token) && (isBack || !precedesReplaced(j))) skipTheirTyping()
        add(token)
      } else if (partnerOf(j) >= 0) anchor = partnerOf(j)
      else skipTheirTyping()
    }
  }
  return [
    ...(added.get(-1) ?? []),
    ...result.flatMap((token, j) => [...(token ? [token] : []), ...(added.get(j) ?? [])]),
  ]
}

export function merge(base: Node, mine: Node, theirs: Node): Node {
  if (isSame(base, theirs)) return mine
  if (isSame(base, mine)) return theirs
  const [old, ...versions] = tokensOf(base, mine, theirs)
  const [a, b] = versions.map((tokens): Side => ({ tokens, partners: align(old!, tokens) })) as [Side, Side]
  // Only the version that is replayed onto keeps the other's typing in the blocks that it has moved.
  return documentOf(theirs, hasMoves(a) && !hasMoves(b) ? replay(old!, b, a) : replay(old!, a, b))
}
