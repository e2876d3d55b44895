/** A textblock's source, cut into pieces that each know their content. These are the offsets that markdown-it lacks. */

import type { StateInline, Token } from 'markdown-it'
import type { Mark, Node } from 'prosemirror-model'
import { firstIndex } from '../../document/sequence.ts'
import { parseInline, proseIn } from './dialect-inline.ts'
import { fileParser } from './file-parser.ts'
import type { Layout } from './layout.ts'
import { isEmptyLink, leafOf, markOf } from './read-inline.ts'
import type { FileSyntax } from './rules.ts'

/** A mark as the source has it. */
export interface Delimited {
  readonly mark: Mark
  readonly open: string
  close: string
  /** All that stands between the delimiters. */
  inner: string
}

export interface Piece {
  /** How many units of the content it is: characters, or 1 for a node. */
  readonly size: number
  readonly source: string
  /** Where it begins in the block's content. */
  readonly start: number
  /** The source is the text itself, so it can be cut anywhere. */
  readonly isPlain: boolean
  /** A line that is wrapped. */
  readonly isWrap: boolean
  /** Outermost first. */
  readonly around: readonly Delimited[]
  readonly atom?: Node | undefined
}

const parser = fileParser()
const rules = [...parser.inline.ruler.getRules('')]
const ends = new WeakMap<Token, number>()

// Tokens follow each other without gaps, so noting where a rule ends is enough to place them all.
parser.inline.ruler.before('text', 'locate', (state: StateInline, silent: boolean): boolean => {
  const count = state.tokens.length
  if (!rules.some((rule) => rule(state, silent))) return false
  if (state.tokens.length > count) ends.set(state.tokens.at(-1)!, state.pos)
  return true
})

/** `shift` is where the text that the rules saw begins. */
function endOf(token: Token, from: number, shift: number): number {
  if (token.type === 'text' || token.type === 'verbatim') return from + token.content.length
  if (token.type === 'link_open') return from + 1
  return token.nesting !== 0 && token.type !== 'link_close' ? from + token.markup.length : ends.get(token)! + shift
}

/** `sourceOf` gives the source for part of the content, which is the same but for prefixes and escaped pipes. */
export function piecesOf(
  content: string,
  sourceOf: (from: number, to: number) => string,
  syntax: FileSyntax,
  owner?: Token,
): Piece[] {
  const prose = proseIn(content, owner, syntax)
  const tokens = parseInline(parser, content, prose, { ...syntax })
  const pieces: Piece[] = []
  const starts: number[] = []
  let around: readonly Delimited[] = []
  const add = (text: string, from: number, to: number, more?: Partial<Piece>): void => {
    const source = sourceOf(from, to)
    if (text)
      pieces.push({ size: text.length, source, start: from, isPlain: source === text, isWrap: false, around, ...more })
  }
  /** Text that is written as it is. A line ending or a pipe in it has other source, and is a piece of its own. */
  const addLiteral = (text: string, from: number): void => {
    for (const { index, 0: part } of content.slice(from, from + text.length).matchAll(/[\n|]|[^\n|]+/g)) {
      const shown = text.slice(index, index + part.length)
      add(
        shown,
        from + index,
        from + index + part.length,
        part === '\n' ? { isPlain: false, isWrap: shown === ' ' } : {},
      )
    }
  }

  const kept = tokens.filter((token) => token.type !== 'text' || token.content !== '')
  for (let [i, from] = [0, 0]; i < kept.length; i++) {
    const token = kept[i]!
    const isEmpty = isEmptyLink(token, kept[i + 1])
    const to = endOf(isEmpty ? kept[++i]! : token, from, prose.from)
    if (token.type === 'text' || (token.type === 'text_special' && token.content === token.markup))
      addLiteral(token.content, from)
    else if (token.type === 'text_special') add(token.content, from, to)
    else if (token.type === 'softbreak') add(' ', from, to, { isWrap: true })
    else if (token.type === 'line_end') add(token.content, from, to, { isWrap: true, isPlain: false })
    else if (token.nesting > 0 && !isEmpty) {
      around = [...around, { mark: markOf(token), open: sourceOf(from, to), close: '', inner: '' }]
      starts.push(to)
    } else if (token.nesting < 0) {
      Object.assign(around.at(-1)!, { close: sourceOf(from, to), inner: sourceOf(starts.pop()!, from) })
      around = around.slice(0, -1)
    } else {
      const leaf = leafOf(token, [])
      const edge = (to - from - token.content.length) / 2
      if (!leaf.isText) add('\ufffc', from, to, { atom: leaf, isPlain: false })
      else {
        const [open, inner, close] = [
          sourceOf(from, from + edge),
          sourceOf(from + edge, to - edge),
          sourceOf(to - edge, to),
        ]
        around = [...around, { mark: leaf.marks[0]!, open, close, inner }]
        addLiteral(token.content, from + edge)
        around = around.slice(0, -1)
      }
    }
    from = to
  }
  return pieces
}

/** A paragraph's or heading's content in its passage: where it begins and ends, and the offset of each character. */
export function contentMap({ passage, token, inline, line, from }: Layout): (offset: number) => number {
  const { content } = inline!
  if (token.markup.startsWith('#')) {
    const start = from + /^[ \t]*#+[ \t]*/.exec(passage.text.slice(from, passage.endOf(line)))![0].length
    return (offset) => start + offset
  }
  // Each line of the content is the end of its line in the source.
  const lines = content.split('\n')
  let contentEnd = -1
  const ends = lines.map((text, i) => {
    contentEnd += text.length + 1
    let end = passage.endOf(line + i)
    if (i === lines.length - 1) while (end > from && ' \t'.includes(passage.text[end - 1]!)) end--
    return { content: contentEnd, source: end, start: passage.starts[line + i]! }
  })
  return (offset) => {
    const end = ends[firstIndex(ends.length - 1, (i) => ends[i]!.content >= offset)]!
    return Math.max(end.start, from, end.source - (end.content - offset))
  }
}
