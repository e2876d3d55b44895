/** Inline content as a row of units: a character of text, or a whole inline node. */
import type { Node } from 'prosemirror-model'
import { hashOf } from '../hash.ts'
import { createText, sameMarks, sameNode } from '../node.ts'
import type { Gap } from '../sequence.ts'
import { type Leaf, overlapping } from '../text.ts'
import { sizedWords, type Word, wordDifferences } from '../words.ts'

/** The text of nodes, stored or projected, with U+FFFC for each inline node. */
export const unitsOf = (nodes: readonly { text?: string | undefined }[]): string =>
  nodes.map((node) => node.text ?? '\ufffc').join('')

export class Units {
  readonly text: string
  readonly children: Leaf[] = []

  constructor(nodes: readonly Node[]) {
    let from = 0
    for (const node of nodes) {
      const to = from + (node.text?.length ?? 1)
      this.children.push({ node, from, to })
      from = to
    }
    this.text = unitsOf(nodes)
  }

  slice(from: number, to: number): Node[] {
    if (from >= to) return []
    return overlapping(this.children, { from, to }).map((child) => {
      if (child.from >= from && child.to <= to) return child.node
      return createText(this.text.slice(Math.max(from, child.from), Math.min(to, child.to)), child.node.marks)
    })
  }

  at(offset: number): Leaf | undefined {
    return overlapping(this.children, { from: offset, to: offset + 1 })[0]
  }

  /** Words run across changes of formatting. An inline node, or what `isOneWord` picks, is compared by `tokenOf`. */
  words(tokenOf: (node: Node) => string, isOneWord = (node: Node): boolean => !node.isText): Word[] {
    const words: Word[] = []
    const addText = (from: number, to?: number): void => {
      for (const word of sizedWords(this.text.slice(from, to))) words.push(word)
    }
    let offset = 0
    for (const { node, from, to } of this.children) {
      if (!isOneWord(node)) continue
      addText(offset, from)
      words.push({ token: `\ufffc${tokenOf(node)}`, size: to - from })
      offset = to
    }
    addText(offset)
    return words
  }
}

/** Visits everything outside `gaps`, in pieces that lie within one child on each side. */
export function eachKept(a: Units, b: Units, gaps: readonly Gap[], visit: (a: Node, b: Node, at: Gap) => void): void {
  let [fromA, fromB] = [0, 0]
  for (const gap of [...gaps, { fromA: a.text.length, toA: 0, toB: 0 }]) {
    while (fromA < gap.fromA) {
      const [childA, childB] = [a.at(fromA)!, b.at(fromB)!]
      const size = Math.min(gap.fromA - fromA, childA.to - fromA, childB.to - fromB)
      visit(childA.node, childB.node, { fromA, toA: fromA + size, fromB, toB: fromB + size })
      fromA += size
      fromB += size
    }
    ;[fromA, fromB] = [gap.toA, gap.toB]
  }
}

export interface InlineChange extends Gap {
  readonly kind: 'text' | 'marks'
}

/** The words that differ, and the spans that differ only in marks, in order. */
export function inlineChanges(a: Units, b: Units): InlineChange[] {
  const token = (node: Node): string => String(hashOf(node))
  const gaps = wordDifferences(a.words(token), b.words(token))
  const restyled: InlineChange[] = []
  eachKept(a, b, gaps, (nodeA, nodeB, at) => {
    if (nodeA.isText ? sameMarks(nodeA, nodeB) : sameNode(nodeA, nodeB)) return
    const kind = nodeA.isText ? 'marks' : 'text'
    const last = restyled.at(-1)
    if (last?.kind === kind && last.toA === at.fromA && last.toB === at.fromB) [last.toA, last.toB] = [at.toA, at.toB]
    else restyled.push({ kind, ...at })
  })
  return [...gaps.map((gap): InlineChange => ({ kind: 'text', ...gap })), ...restyled].sort(
    (x, y) => x.fromA - y.fromA || x.fromB - y.fromB,
  )
}
