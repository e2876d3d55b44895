/** A textblock's text without what a reader does not see, and the way back from that to the block's own offsets. */
import type { Node } from 'prosemirror-model'
import { isLiteral, kindOf } from './literals.ts'
import { cachedByNode, typeOf } from './node.ts'
import { firstIndex } from './sequence.ts'
import { inlineText, leavesOf, type Span } from './text.ts'

/** Soft hyphens, direction marks, joiners and the like. A joiner between emoji makes another picture, so that is seen. */
export const INVISIBLE =
  /[\u00ad\u061c\u200b\u200c\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]|\u200d(?!\p{Extended_Pictographic})/gu
const HAS_INVISIBLE = /[\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]/

/** A wiki link: what it leads to, and the words that are shown in its place. */
export const WIKI_LINK = /(?<embed>!?)\[\[(?<target>[^[\]|\n]*?)(?:\\?\|(?<alias>[^[\]\n]*))?\]\]/dg

/** In these blocks, what is not a tag, a script or an expression is prose. */
export const isMarkupBlock = (node: Node): boolean => ['htmlBlock', 'rawBlock'].includes(typeOf(node))

export interface Unseen extends Span {
  /** What a reader sees in its place: nothing, or a space. */
  readonly shown: string
  /** It is syntax, which must stay whatever happens to the words around it. */
  readonly isSyntax: boolean
}

const isHtml = (node: Node): boolean => node.marks.some((mark) => typeOf(mark) === 'html')

function syntaxIn(node: Node): Span[] {
  const text = node.text ?? ''
  if (isHtml(node) || kindOf(node) === 'hidden' || kindOf(node) === 'attached') return [{ from: 0, to: text.length }]
  if (!isLiteral(node)) return []
  if (/^([~^]).+\1$/.test(text)) return [0, text.length - 1].map((from) => ({ from, to: from + 1 }))
  if (/^%%[\s\S]*%%$/.test(text)) return [{ from: 0, to: text.length }]
  return [...text.matchAll(WIKI_LINK)].flatMap(({ index, 0: whole, groups, indices }) => {
    const [from, to] = groups!.embed ? [index, index] : (indices!.groups!.alias ?? indices!.groups!.target!)
    return [
      { from: index, to: from },
      { from: to, to: index + whole.length },
    ]
  })
}

const hasSyntax = (textblock: Node): boolean =>
  textblock.children.some((child) => child.marks.length > 0 && (isLiteral(child) || isHtml(child)))
/** A Word file has marks on all its text, so each search would go through them all. */
const hasSyntaxCached = cachedByNode(hasSyntax)

function unseenIn(textblock: Node, text: string): Unseen[] {
  const spans: Unseen[] = []
  const add = (pattern: RegExp, shown: string): void => {
    for (const { index, 0: found } of text.matchAll(pattern))
      spans.push({ from: index, to: index + found.length, shown, isSyntax: false })
  }
  if (HAS_INVISIBLE.test(text)) add(INVISIBLE, '')
  if (isMarkupBlock(textblock)) add(/(?<![ \t])[ \t]*\n[ \t]*/g, ' ')
  if (isMarkupBlock(textblock))
    for (const { index, 0: tag } of text.matchAll(/<\/?(?:a|b|i|u|s|em|strong|span|mark|kbd|su[bp])(?:\s[^<>]*)?>/gi))
      spans.push({ from: index, to: index + tag.length, shown: '', isSyntax: true })
  if (textblock.childCount > 2 ? hasSyntaxCached(textblock) : hasSyntax(textblock))
    for (const leaf of leavesOf(textblock))
      for (const { from, to } of syntaxIn(leaf.node))
        spans.push({ from: leaf.from + from, to: leaf.from + to, shown: '', isSyntax: leaf.node.text !== ' ' })
  let end = 0
  return spans
    .sort((a, b) => a.from - b.from || b.to - a.to)
    .filter(({ from, to }) => {
      const isApart = from >= end && to > from
      if (isApart) end = to
      return isApart
    })
}

export class VisibleText {
  readonly text: string
  /** Where each of `unseen` is in `text`. */
  private readonly offsets: number[] = []

  private constructor(
    whole: string,
    readonly unseen: readonly Unseen[],
  ) {
    let [text, done] = ['', 0]
    for (const { from, to, shown } of unseen) {
      text += whole.slice(done, from)
      this.offsets.push(text.length)
      ;[text, done] = [text + shown, to]
    }
    this.text = text + whole.slice(done)
  }

  /** Undefined if a reader sees all of the block's text. */
  static of(textblock: Node): VisibleText | undefined {
    const text = inlineText(textblock)
    const unseen = unseenIn(textblock, text)
    return unseen.length > 0 ? new VisibleText(text, unseen) : undefined
  }

  /** A span of `text` in the block, without what is unseen at its ends. */
  spanOf({ from, to }: Span): Span {
    const after = (offset: number, isStart: boolean): number => {
      const isPast = (n: number): boolean =>
        this.offsets[n]! + (this.unseen[n]!.shown || isStart ? 0 : 1) + this.unseen[n]!.shown.length > offset
      const last = firstIndex(this.unseen.length, isPast) - 1
      return last < 0 ? offset : this.unseen[last]!.to + offset - this.offsets[last]! - this.unseen[last]!.shown.length
    }
    return { from: after(from, true), to: after(to, false) }
  }
}

/** The parts of `span` between these, which are inside it. */
export const partsBetween = ({ from, to }: Span, cuts: readonly Span[]): Span[] =>
  [...cuts, { from: to, to }].map((cut, index) => ({ from: cuts[index - 1]?.to ?? from, to: cut.from }))
