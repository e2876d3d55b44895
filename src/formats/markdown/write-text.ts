/** Blocks that hold text, as Markdown. Each is read back before it is used. */

import type { Token } from 'markdown-it'
import type { Node } from 'prosemirror-model'
import { hasOpening, TITLE } from '../../document/containers.ts'
import { clip, quote } from '../../document/errors.ts'
import { isLiteral } from '../../document/literals.ts'
import { attrsOf, marksOf, sameMarks, typeOf } from '../../document/node.ts'
import { unitsOf } from '../../document/patch/inline.ts'
import { isFrontMatter } from '../../document/schema/roles.ts'
import { differences, groupAdjacent } from '../../document/sequence.ts'
import { readerText } from '../../document/text.ts'
import { fenceFor } from '../shorthand/escape.ts'
import type { MarkdownConventions } from './conventions.ts'
import { isKeptAsWritten } from './dialect-inline.ts'
import { type Layout, type Passage, sourceOf } from './layout.ts'
import { leastChange } from './least-change.ts'
import { asQuotedItem, hasLazyLine, LINE_END, reprefix } from './lines.ts'
import { cannotHold, markupKey, meaningOf } from './meaning.ts'
import { contentMap, piecesOf } from './pieces.ts'
import { type ParseOptions, parseMarkdown } from './read.ts'
import { WRAP } from './read-inline.ts'
import { type Original, runsOf, splicedWords } from './runs.ts'
import { type Candidate, candidatesFor, type InlineContext } from './write-inline.ts'

export interface FileWriteOptions extends ParseOptions {
  readonly conventions: MarkdownConventions
}

/** How inline content becomes a block, and how it is found in that block when it is read back. */
interface Frame extends Pick<InlineContext, 'newLine' | 'isCell'> {
  wrap(text: string): string
  readBack(block: string): Node | undefined
}

/** A task's box, an alert's kind, or what makes a rule with the bullet before it. */
const LEAD_SYNTAX = /^\[(?:[ xX]\](?:\s|$)|!\w+\][ \t]*(?:[\r\n]|$))|^([-*])[ \t]*\1[ \t]*(?:[\r\n]|$)/
/** A task's box with another state, or the first line of a callout. */
const DIALECT_LEAD = /^\[(?:[^\]\d]\]|![\w-]+(?:\|[^\]]*)?\][+-]?)(?:\s|$)/u

/** A line that makes a heading or a table of the line before it. */
const UNDERLINE = /^(?:=+|[|:-][|: \t-]*)[ \t]*(?:[\r\n]|$)/

/** What a container has before its first block: an item's or a quote's marker, or a line with an alert's kind. */
export type Lead = 'marker' | 'alert'

const marksIn = ({ children }: Node): string =>
  [...new Set(children.flatMap((child) => marksOf(child).map(markupKey)))].join()
const onlyChild = (node: Node | undefined): Node | undefined => (node?.childCount === 1 ? node.child(0) : undefined)
const isUnderlined = (layout: Layout): boolean => /^[=-]/.test(layout.token.markup)

/** A delimiter inside a wiki link or a template tag would either be part of it, or need an escape that ends it. */
function assertWholeLiterals({ children }: Node): void {
  for (const nodes of groupAdjacent(children, (node, first) => isLiteral(node) && isLiteral(first))) {
    const parts = groupAdjacent(nodes, sameMarks).map(unitsOf)
    if (parts.length > 1 && isKeptAsWritten(parts.join('')) && !parts.every(isKeptAsWritten))
      throw cannotHold(`formatting on a part of ${quote(parts.join(''))}, only on all of it`)
  }
}

export class TextWriter {
  readonly tidied = new Map<Node, readonly Node[]>()

  constructor(private readonly options: FileWriteOptions) {}

  /** The one block that this text is, if it is one. */
  soleBlock(text: string, prefix = '', isAtStart = false): Node | undefined {
    const references = Object.create(this.options.references)
    const { nodes } = parseMarkdown(reprefix(text, prefix, ''), { ...this.options, references, isAtStart })
    return nodes.length === 1 ? nodes[0] : undefined
  }

  /** A paragraph or a heading. */
  prose(node: Node, old: Layout | undefined, prefix: string, follows: Lead | undefined): string {
    const { conventions } = this.options
    const at = old && contentMap(old)
    const text = old?.passage.text ?? ''
    const original = old && this.originalOf(old)
    const level = typeOf(node) === 'heading' ? Number(attrsOf(node).level ?? 1) : 0
    const oldLevel = old && typeOf(old.node) === 'heading' ? Number(attrsOf(old.node).level) : 0
    const wantsUnderline = oldLevel
      ? isUnderlined(old!)
      : conventions.underlined.has(level) || node.children.some((child) => WRAP.isInSet(child.marks))
    const underlines = level > 0 && level <= 2 && wantsUnderline && node.childCount > 0
    const newLine = conventions.lineEnd + prefix
    const keepsFrame = old && old.node.childCount > 0 && level > 0 === oldLevel > 0 && underlines === isUnderlined(old)
    const [head, tail] = keepsFrame
      ? [text.slice(old.from, at!(0)), text.slice(at!(old.inline!.content.length), old.to)]
      : ['', '']
    const wrap = (content: string): string => {
      const leads =
        follows === 'alert' ? [UNDERLINE] : this.options.isFlat ? [LEAD_SYNTAX] : [LEAD_SYNTAX, DIALECT_LEAD]
      const needsGuard = follows && leads.some((lead) => lead.test(content) && !lead.test(old?.inline?.content ?? ''))
      if (level === 0) return head + (needsGuard ? '\\' : '') + content + tail
      const line = level === 1 ? '=' : '-'
      const underline = newLine + line.repeat(Math.max(3, Math.min(content.length, 80)))
      if (underlines) return head + content + (keepsFrame ? tail.replace(/[=-]/g, line) : underline)
      const hashes = '#'.repeat(level)
      if (!keepsFrame) return `${hashes} ${content}`.trimEnd()
      return head.replace(/#+/, hashes) + content + (level === oldLevel ? tail : tail.replace(/#+/, hashes))
    }
    const followsBox =
      follows === 'marker' && old?.index === 0 && !!old.parent && typeOf(old.parent.node) === 'taskItem'
    const readBack = (indented: string): Node | undefined => {
      // A tab may be partly the container's, so the indentation that is kept cannot be read by itself.
      const block = indented.slice(/^[ \t]*/.exec(head)![0].length)
      const inItem = (): Node | undefined => {
        const quote = this.soleBlock(asQuotedItem(block, prefix, followsBox ? '[ ] ' : ''))
        return onlyChild(onlyChild(onlyChild(quote)))
      }
      const found =
        followsBox || (prefix && level === 0 && hasLazyLine(block, prefix)) ? inItem() : this.soleBlock(block, prefix)
      return found && markupKey(found) === markupKey(node) ? found : undefined
    }
    const frame = { wrap, readBack, isCell: false, newLine: level === 0 || underlines ? newLine : undefined }
    return this.inline(node, original, frame)
  }

  /** A container's first line. Its container is checked with the rest of the passage. */
  title(node: Node, old: Layout | undefined): string {
    const indent = old ? /^[ \t]*/.exec(sourceOf(old))![0] : ''
    const readBack = (line: string): Node | undefined => {
      const block = this.soleBlock(line.trim().replace(/^\[/, '> ['))
      const found = block && hasOpening(block) ? block.child(0) : block
      return found && typeOf(found) === TITLE ? found : undefined
    }
    const frame = { wrap: (line: string) => indent + line, readBack, isCell: false, newLine: undefined }
    return this.inline(node, old && this.originalOf(old), frame)
  }

  /** A table cell's paragraph. */
  cell(node: Node, old: { node: Node; source: string; passage: Passage } | undefined): string {
    const content = old?.source.replaceAll('\\|', '|') ?? ''
    const original = old && this.original(old, content, (from, to) => content.slice(from, to).replaceAll('|', '\\|'))
    const readBack = (text: string): Node | undefined =>
      this.soleBlock(`| ${text} |\n| - |`)?.firstChild?.firstChild?.firstChild ?? undefined
    return this.inline(node, original, { wrap: (text) => text, readBack, isCell: true, newLine: undefined })
  }

  /** Whether this line, which has no pipe before it, is read as a row. */
  continuesTable(line: string): boolean {
    return this.soleBlock(`| a |\n| - |\n${line}`)?.childCount === 2
  }

  private originalOf(old: Layout): Original {
    const at = contentMap(old)
    return this.original(old, old.inline!.content, (from, to) => old.passage.text.slice(at(from), at(to)))
  }

  private original(
    { node, passage, token }: { node: Node; passage: Passage; token?: Token },
    content: string,
    source: (from: number, to: number) => string,
  ): Original {
    const pieces = piecesOf(content, source, { ...this.options, references: passage.references }, token)
    return { node, pieces, sourceOf: (from, to = content.length) => source(from, to) }
  }

  private inline(node: Node, original: Original | undefined, frame: Frame): string {
    assertWholeLiterals(node)
    const { conventions, keepsLayout = false } = this.options
    const readsBack = ({ text, meant }: Candidate, isExact: boolean): boolean => {
      const found = frame.readBack(frame.wrap(text))
      if (!found || meaningOf(found.children, isExact) !== meaningOf(meant, isExact)) return false
      this.tidied.set(node, meant)
      return true
    }
    const spliced = original && splicedWords(node.children, original)
    if (spliced && readsBack({ text: spliced, meant: node.children }, true)) return frame.wrap(spliced)
    // Source that reads right only in its place is left to the check of the whole passage.
    if (
      spliced &&
      marksIn(node) === marksIn(original.node) &&
      !readsBack({ text: original.sourceOf(0), meant: original.node.children }, true)
    )
      return frame.wrap(spliced)
    const runs = runsOf(node.children, original)
    if (runs.length === 0) {
      this.tidied.set(node, [])
      return frame.wrap('')
    }
    for (const isExact of keepsLayout ? [true, false] : [false]) {
      for (const candidate of candidatesFor(runs, { ...frame, conventions, dialect: this.options })) {
        const { text, meant, plainer } = candidate
        const holds = (other: string): boolean => readsBack({ text: other, meant }, isExact)
        if (holds(text)) return frame.wrap(plainer === undefined ? text : leastChange(plainer, text, holds))
      }
    }
    const text = readerText(node)
    const cause = text.includes('\0') ? 'the character U+0000' : 'this text with this formatting'
    throw cannotHold(`${cause}: ${JSON.stringify(clip(text, 80))} would be read back differently`)
  }

  /** Code, or a block that is kept as written. `isFollowed` closes a fence that the file left open. */
  literal(node: Node, old: Layout | undefined, prefix: string, isFollowed: boolean): string {
    const text = readerText(node)
    if (/[\0\r]/.test(text)) throw cannotHold(`a carriage return or U+0000 in a ${typeOf(node)}`)
    const revised = old && typeOf(old.node) === typeOf(node) ? this.reviseLines(node, old, isFollowed) : undefined
    const outline = (code: string): string => code.replace(/\S.*/g, 'x')
    // A tab may be partly the container's, so indented code cannot be read back by itself. Its words cannot end it.
    const isIndented = old?.token.type === 'code_block' && markupKey(old.node) === markupKey(node)
    if (isIndented && outline(text) === outline(readerText(old.node))) return revised!
    const lines = revised?.replace(LINE_END, '\n')
    const found = lines === undefined ? undefined : this.soleBlock(`${lines}\n`, prefix, isFrontMatter(node))
    if (found && markupKey(found) === markupKey(node) && readerText(found) === text) return revised!
    const { conventions } = this.options
    const join = (lines: string[]): string =>
      lines.map((line, i) => (i === 0 ? line : line ? prefix + line : prefix.trimEnd())).join(conventions.lineEnd)
    if (typeOf(node) !== 'codeBlock') return join(text.split('\n'))
    const language = String(attrsOf(node).language ?? '')
    const character = language.includes('`') ? '~' : (old?.token.markup[0] ?? conventions.fence)
    const fence = fenceFor(text, 3, character)
    const info = language.replace(/\\(?=[!-/:-@[-`{-~])|&(?=#?\w+;)/g, '\\$&')
    return join([fence + info, ...(text ? text.split('\n') : []), fence])
  }

  /** Changes only the lines that differ, and in those only what follows the indentation. */
  private reviseLines(node: Node, old: Layout, isFollowed: boolean): string {
    const { token, prefix } = old
    const { lineEnd } = this.options.conventions
    const source = sourceOf(old).match(/(?:^|\r\n?|\n)[^\r\n]*/g)!
    const isFenced = token.type === 'fence'
    const linesOf = (block: Node): string[] => (block.childCount > 0 ? readerText(block).split('\n') : [])
    const [a, b] = [linesOf(old.node), linesOf(node)]
    const skip = isFenced ? 1 : 0
    const indent = isFenced ? /^ */.exec(source[0]!)![0] : token.type === 'code_block' ? '    ' : ''
    const indentOf = (line: string): string => /^[ \t]*/.exec(line)![0]
    for (const { fromA, toA, fromB, toB } of differences(a, b).toReversed()) {
      const lines = b.slice(fromB, toB).map((line, i) => {
        const [was, written] = [fromA + i < toA ? a[fromA + i]! : '', source[skip + fromA + i]!]
        const [oldBody, body] = [was, line].map((whole) => whole.slice(indentOf(whole).length))
        if (oldBody && body && indentOf(was) === indentOf(line)) return written.slice(0, -oldBody.length) + body
        const own = line && indent + line
        return skip + fromB + i === 0 ? own : lineEnd + (own ? prefix + own : prefix.trimEnd())
      })
      source.splice(skip + fromA, toA - fromA, ...lines)
    }
    if (!isFenced) return source.join('')
    const language = attrsOf(node).language ?? ''
    if (language !== (attrsOf(old.node).language ?? ''))
      source[0] = source[0]!.replace(/(?<=[`~] *)[^`~ ].*|$/, () => String(language))
    if (isFollowed && isOpenFence(old)) source.push(lineEnd + prefix + token.markup)
    return source.join('')
  }
}

/** A fence that only the end of its container closes. */
export const isOpenFence = ({ token, line, last }: Layout): boolean =>
  token.type === 'fence' && token.content.replace(/[^\n]$/, '\n').split('\n').length - 1 >= last - line
