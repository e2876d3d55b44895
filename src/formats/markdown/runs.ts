/** New inline content as runs, each with the source that it had if it was there before. */
import type { Mark, Node } from 'prosemirror-model'
import { isNewText } from '../../document/new-text.ts'
import { createText, marksOf, sameMarks, typeOf } from '../../document/node.ts'
import { Units } from '../../document/patch/inline.ts'
import { roleOf } from '../../document/schema/roles.ts'
import { overlapping, type Span } from '../../document/text.ts'
import { narrow, wordDifferences } from '../../document/words.ts'
import { markupKey } from './meaning.ts'
import type { Delimited, Piece } from './pieces.ts'
import { WRAP } from './read-inline.ts'

export interface Run {
  /** Text with one set of marks, or an inline node. */
  readonly node: Node
  /** Undefined for what is new. */
  readonly source?: string | undefined
  /** The source is the text itself. */
  readonly isPlain?: boolean
  readonly isWrap?: boolean
  /** The delimiters that were around it, or around what it replaces. */
  readonly around: readonly Delimited[]
  /** It is new, has other marks, or is next to something that was removed. */
  readonly isTouched: boolean
  /** The node that it replaces, and its source. */
  readonly replaces?: Piece | undefined
}

export interface Original {
  readonly node: Node
  readonly pieces: readonly Piece[]
  /** The source from one `start` to another, or to the end. */
  sourceOf(from: number, to?: number): string
}

export const isBreak = (run: Run | undefined): boolean => !!run && roleOf(run.node) === 'hardBreak'

function newRuns(nodes: readonly Node[], around: readonly Delimited[], atoms: readonly Piece[] = []): Run[] {
  return nodes.flatMap((node): Run | Run[] => {
    if (node.isText && WRAP.isInSet(node.marks))
      return [...node.text!].map((text) => ({
        node: createText(text, node.marks),
        isWrap: text === ' ',
        around,
        isTouched: true,
      }))
    const replaces = node.isText ? undefined : atoms.find(({ atom }) => typeOf(atom!) === typeOf(node))
    return { node, around, isTouched: true, replaces }
  })
}

/** Wraps the lines again at spaces in or before the new text, so that a change of words joins no lines. */
function rewrap(runs: Run[], from: number, wraps: readonly Piece[]): void {
  let next = from
  for (const { source } of wraps) {
    const hasSpace = (run: Run): boolean => run.node.text?.includes(' ') === true && !run.isWrap
    const inside = runs.findIndex((run, i) => i >= next && hasSpace(run))
    const before = runs[from - 1]
    const index = inside >= 0 ? inside : before?.isPlain && before.node.text!.endsWith(' ') ? from - 1 : -1
    if (index < 0) return
    const run = runs[index]!
    const text = run.node.text!
    const at = index < from ? text.length - 1 : text.indexOf(' ', text.length >> 1) + 1 || text.lastIndexOf(' ') + 1
    const cut = index < from ? at : at - 1
    const parts = [
      part(run, 0, cut),
      [{ ...part(run, cut, cut + 1)[0]!, source, isPlain: false, isWrap: true }],
      part(run, cut + 1),
    ]
    runs.splice(index, 1, ...parts.flat())
    next = index + parts[0]!.length + 1
    if (index < from) return
  }
}

/** Some of a run's text, which must be new or plain. */
export function part(run: Run, from: number, to?: number): Run[] {
  const text = run.node.text!.slice(from, to)
  return text ? [{ ...run, node: createText(text, run.node.marks), source: run.source && text }] : []
}

/** Spaces that a removal has left at the edge of a line. Markdown would drop them, and nobody asked for them. */
function dropStraySpaces(runs: readonly Run[]): Run[] {
  const isEdge = (run: Run | undefined): boolean =>
    !run || run.isWrap === true || (isBreak(run) && !run.source?.startsWith('<'))
  const isBare = (run: Run): boolean => !marksOf(run.node).some((mark) => /code|link|html/.test(typeOf(mark)))
  const trimmed = runs.flatMap((run, i) => {
    if (!run.isPlain || !run.isTouched || !isBare(run)) return run
    const text = run.node.text!
    const from = isEdge(runs[i - 1]) ? /^[ \t]*/.exec(text)![0].length : 0
    const endsLine = !runs[i + 1] || runs[i + 1]!.isWrap
    return part(run, from, endsLine ? Math.max(from, text.replace(/(?<![ \t])[ \t]+$/, '').length) : undefined)
  })
  const kept: Run[] = []
  for (const run of trimmed) if (!(run.isWrap && isEdge(kept.at(-1)))) kept.push(run)
  if (kept.at(-1)?.isWrap) kept.pop()
  return kept
}

interface Comparison {
  readonly a: Units
  readonly b: Units
  readonly pieces: readonly (Piece & Span)[]
  readonly gaps: ReturnType<typeof wordDifferences>
}

function compare(content: readonly Node[], original: Original): Comparison {
  const [a, b] = [new Units(original.node.children), new Units(content)]
  let offset = 0
  const pieces = original.pieces.map((piece): Piece & Span => {
    offset += piece.size
    return { ...piece, from: offset - piece.size, to: offset }
  })
  const isOpaque = (node: Node): boolean => !node.isText || isNewText(node)
  // What a command wrote continues nothing that was there, even if it has the same letters.
  const words = b.words((node) => (node.isText ? '' : markupKey(node)), isOpaque)
  const comparable = content.map((node) => (isOpaque(node) ? '\0'.repeat(node.text?.length ?? 1) : node.text)).join('')
  // Markup can stand inside a word, so the letters that stay at its ends are left alone.
  const gaps = wordDifferences(a.words(markupKey), words).map((gap) => narrow(a.text, comparable, gap))
  return { a, b, pieces, gaps }
}

const WORDS = /^[\p{L}\p{N}](?:[\p{L}\p{M}\p{N} ]*[\p{L}\p{M}\p{N}])?$/u

/** The source with words in place of words, if the text differs in nothing else. No other byte is written again. */
export function splicedWords(content: readonly Node[], original: Original): string | undefined {
  const { a, b, pieces, gaps } = compare(content, original)
  let [text, done] = ['', 0]
  for (const gap of gaps) {
    const [was, is] = [a.text.slice(gap.fromA, gap.toA), b.text.slice(gap.fromB, gap.toB)]
    if (!WORDS.test(was) || !WORDS.test(is) || is.includes('www')) return undefined
    const inner = narrow(a.text, b.text, gap)
    const { fromA, toA, fromB, toB } = inner.fromA < inner.toA && inner.fromB < inner.toB ? inner : gap
    const replaced = overlapping(pieces, { from: fromA, to: toA })
    const shift = replaced[0]!.start - replaced[0]!.from
    if (!replaced.every((piece) => piece.isPlain && piece.start - piece.from === shift)) return undefined
    text += original.sourceOf(done, fromA + shift) + b.text.slice(fromB, toB)
    done = toA + shift
  }
  return gaps.length > 0 ? text + original.sourceOf(done) : undefined
}

export function runsOf(content: readonly Node[], original: Original | undefined): Run[] {
  if (!original) return dropStraySpaces(newRuns(content, []))
  const { a, b, pieces, gaps } = compare(content, original)
  const runs: Run[] = []
  let [fromA, fromB] = [0, 0]
  for (const gap of [...gaps, undefined]) {
    const [start, end] = [fromA, gap?.fromA ?? a.text.length]
    for (const piece of start < end ? overlapping(pieces, { from: start, to: end }) : []) {
      const [from, to] = [Math.max(piece.from, start), Math.min(piece.to, end)]
      const old = a.at(from)!.node
      for (const node of b.slice(from - start + fromB, to - start + fromB)) {
        const isWhole = (node.text?.length ?? 1) === piece.size
        const staysLiteral = isLiteral(old.marks) === isLiteral(node.marks)
        const source = piece.isPlain ? node.text : isWhole && (staysLiteral || piece.isWrap) ? piece.source : undefined
        const isAtGap = (from === start && start + fromB > 0) || (to === end && gap !== undefined)
        const { isPlain, isWrap, around } = piece
        runs.push({ node, source, isPlain, isWrap, around, isTouched: isAtGap || !sameMarks(old, node) })
      }
    }
    if (!gap) break
    const replaced = gap.fromA < gap.toA ? overlapping(pieces, { from: gap.fromA, to: gap.toA }) : []
    const near = overlapping(pieces, { from: gap.fromA - 1, to: gap.toA + 1 })
    const around = [...new Set([...replaced, ...near].flatMap((piece) => piece.around))]
    const first = runs.length
    const atoms = replaced.filter((piece) => piece.atom)
    for (const run of newRuns(b.slice(gap.fromB, gap.toB), around, atoms)) runs.push(run)
    rewrap(
      runs,
      first,
      replaced.filter((piece) => piece.isWrap),
    )
    ;[fromA, fromB] = [gap.toA, gap.toB]
  }
  return dropStraySpaces(runs)
}

export const isVerbatim = (mark: Mark): boolean => typeOf(mark) === 'verbatim'

export const isLiteralMark = (mark: Mark): boolean => ['code', 'html', 'verbatim'].includes(typeOf(mark))
const isLiteral = (marks: readonly Mark[]): boolean => marks.some(isLiteralMark)
