/** Cutting a range of blocks into pages of a given size, also through a block that is larger than a page. */

import type { Node } from 'prosemirror-model'
import { type Block, childOf, childrenOf, comparePaths, leadOf, pathOf, type Range } from '../document/blocks.ts'
import { boundaryAt } from '../document/characters.ts'
import { isContainer, keyOf } from '../document/node.ts'
import { layoutOf } from '../document/schema/own-nodes.ts'
import { isRow } from '../document/schema/roles.ts'
import { readerText } from '../document/text.ts'
import { followsClosely, type Line, lineText } from './shorthand/write.ts'

/** Lines about blocks, by each block's key. A line is made only if its block is shown. */
export type Notes = ReadonlyMap<number, readonly (() => string)[]>

/** A format that is read as text. */
export interface TextFormat {
  readonly name: string
  linesOf(block: Block): Line[]
}

/** Where a page begins: so many characters into a block's lines or, for JSON, so many positions into the block. */
export interface Bookmark {
  readonly block: Block
  readonly offset: number
  /** The text at that offset, which finds the place again after an edit earlier in the block. */
  readonly upcoming?: string | undefined
}

export interface PageRequest {
  readonly range: Range
  readonly start: Bookmark | undefined
  readonly bytes: number
  /** Lines to show under blocks, by their keys. */
  readonly notes?: Notes | undefined
  readonly idOf: (block: Block) => string
  /** Told of each block on the page; `whole` if all that is inside it is there too. */
  readonly onShown: (block: Block, whole: boolean) => void
}

export interface Page<Content> {
  readonly content: Content
  /** The blocks of the range that are on the page, wholly or in part, from 0. `to` is not included. */
  readonly from: number
  readonly to: number
  readonly next: Bookmark | undefined
}

const encoder = new TextEncoder()
export const byteLength = (text: string): number => Buffer.byteLength(text)

/** The index in the range's parent of the block that holds the bookmark, or of the nearer end. */
export function startIndex({ range, start }: PageRequest): number {
  if (!start) return range.from
  const path = pathOf(start.block)
  const parentPath = pathOf(range.parent)
  const isInside = path.length > parentPath.length && parentPath.every((index, i) => index === path[i])
  const index = isInside ? path[parentPath.length]! : comparePaths(path, parentPath) > 0 ? Infinity : -1
  return Math.min(Math.max(index, range.from), range.to)
}

export function pageOf<Content>(request: PageRequest, content: Content, to: number, next?: Bookmark): Page<Content> {
  return { content, from: startIndex(request) - request.range.from, to: to - request.range.from, next }
}

/** The first line of a page of text. */
export const headerLine = (revision: string, from: number, to: number, total: number, next?: string): string =>
  `<!-- stet revision=${revision} blocks=${Math.min(from + 1, to)}-${to}/${total}${next ? ` next=${next}` : ''} -->`

/** A comment line that nothing in it can end. It comes before the content, and is dropped from a write-back. */
export const noteLine = (label: string, data: unknown): string =>
  `<!-- stet ${label}: ${(typeof data === 'string' ? data : JSON.stringify(data)).replaceAll('-->', '--\\u003e')} -->`

export const linesFor = (block: Block, text: string): Line[] =>
  text.split('\n').map((line, i) => ({ prefix: '', text: line, block: i === 0 ? block : undefined }))

export function plainLines(block: Block, textOf = ({ node }: Block): string | undefined => readerText(node)): Line[] {
  const { node } = block
  const { isHeader, isRecord } = layoutOf(node)
  const isDivided = isContainer(node) && node.childCount > 0 && !isRow(node) && !isHeader && !isRecord
  if (isDivided) return childrenOf(block).flatMap((child) => plainLines(child, textOf))
  const text = textOf(block)
  return text === undefined ? [] : linesFor(block, text)
}

/** Each note goes after its block's own lines, before the empty lines and closing fences that follow them. */
function withNotes(lines: readonly Line[], notes: Notes): Line[] {
  const noted: Line[] = []
  let [due, end]: [readonly string[], number] = [[], 0]
  for (const line of [...lines, undefined]) {
    if (!line || line.block) {
      noted.splice(end, 0, ...due.map((text) => ({ prefix: '', text })))
      due = (line && notes.get(keyOf(line.block!.node))?.map((note) => note())) ?? []
    }
    if (line && noted.push(line) && (line.block || (line.text !== '' && line.text !== ':::'))) end = noted.length
  }
  return noted
}

/** The lines of the block that was last cut, per version of a document, so that paging through it stays linear. */
const lastCut = new WeakMap<Node, { node: Node; format: string; lines: Line[] }>()

/** Some clients cut results by lines too. Their page sizes are small, so small pages have few lines. */
const maxLinesFor = (bytes: number): number => (bytes <= 10_000 ? 248 : Infinity)

export const UPCOMING = 40
const ANY_ID = (): string => 'abcdefg'

/** The line at the bookmark, the line of the block it counts from, and how much of the first is already shown. */
function resume(lines: readonly Line[], textOf: (line: Line) => string, start: Bookmark): [number, number, number] {
  const path = pathOf(start.block)
  const anchor = lines.findIndex((line) => line.block && comparePaths(pathOf(line.block), path) >= 0)
  if (anchor < 0) return [lines.length, 0, 0]
  if (start.offset === 0) return [anchor, anchor, 0]
  const end = lines.findIndex((line, i) => i > anchor && line.block)
  const own = lines.slice(anchor, end < 0 ? undefined : end).map(textOf)
  const [text, { upcoming = '' }] = [own.join('\n'), start]
  const candidates = [text.lastIndexOf(upcoming, start.offset), text.indexOf(upcoming, start.offset)].filter(
    (at) => at >= 0,
  )
  let offset = candidates.sort((a, b) => Math.abs(a - start.offset) - Math.abs(b - start.offset))[0] ?? 0
  let line = 0
  for (; line < own.length - 1 && offset > own[line]!.length; line++) offset -= own[line]!.length + 1
  return [anchor + line, anchor, offset]
}

/** How many characters of a line fit in `bytes`, ending after a space where there is one. */
function fitting(text: string, bytes: number, atLeast: number): number {
  const { read } = encoder.encodeInto(text, new Uint8Array(Math.max(bytes, 0)))
  const space = text.lastIndexOf(' ', read - 1) + 1
  return Math.max(boundaryAt(text, space > read / 2 ? space : read, -1), boundaryAt(text, atLeast, 1))
}

export function textPage(request: PageRequest, { name: format, linesOf }: TextFormat): Page<string> {
  const { range, start, onShown } = request
  const idOf = format === 'shorthand' ? request.idOf : undefined
  const measured = (line: Line): string => lineText(line, idOf && ANY_ID)
  const output: string[] = []
  let left = request.bytes
  const first = startIndex(request)
  const page = (to: number, next?: Bookmark): Page<string> => pageOf(request, output.join('\n'), to, next)
  const hasRoom = (bytes: number, lines: number): boolean =>
    bytes <= left && output.length + lines <= maxLinesFor(request.bytes)

  for (let index = first; index < range.to; index++) {
    const unit = childOf(range.parent, index)
    const cached = lastCut.get(range.parent.node)
    const bare = cached?.node === unit.node && cached.format === format ? cached.lines : linesOf(unit)
    const lines = request.notes?.size ? withNotes(bare, request.notes) : bare
    let [line, anchor, skip] = start && index === first ? resume(lines, measured, start) : [0, 0, 0]
    const isWhole = line === 0 && skip === 0
    if (output.length > 0 && lines.length > 0) {
      const size =
        lines.length > request.bytes ? Infinity : lines.reduce((sum, next) => sum + byteLength(measured(next)) + 1, 1)
      const fitsNextPage = size <= request.bytes && lines.length < maxLinesFor(request.bytes)
      if (!hasRoom(size, lines.length + 1) && (fitsNextPage || !hasRoom(200, 4)))
        return page(index, { block: leadOf(unit), offset: 0 })
      if (!followsClosely(unit)) output.push('')
      left--
    }

    const before = output.length
    for (; line < lines.length; line++, skip = 0) {
      const current = lines[line]!
      if (current.block) anchor = line
      const text = measured(current).slice(skip)
      const size = byteLength(text) + 1
      const mustCut = !hasRoom(size, 1) && output.length === before
      const length = hasRoom(size, 1)
        ? text.length
        : mustCut
          ? fitting(text, left - 1, skip > 0 ? 1 : current.prefix.length + 12)
          : -1
      if (length >= 0) {
        output.push(lineText(current, idOf).slice(skip, skip + length))
        left -= size
        if (current.block && length >= text.length) onShown(current.block, false)
      }
      if (length >= text.length) continue
      lastCut.set(range.parent.node, { node: unit.node, format, lines: bare })
      const offset = lines
        .slice(anchor, line)
        .reduce((sum, shown) => sum + measured(shown).length + 1, skip + Math.max(length, 0))
      const upcoming = text.slice(Math.max(length, 0)).slice(0, UPCOMING)
      return page(index + 1, { block: lines[anchor]!.block ?? unit, offset, upcoming })
    }
    if (isWhole) onShown(unit, true)
  }
  return page(range.to)
}
