/** Where each block of a piece of Markdown stands in its text. markdown-it gives only the lines. */
import type { Token } from 'markdown-it'
import type { Node } from 'prosemirror-model'
import { bodyIndexes, CONTAINER } from '../../document/containers.ts'
import { limitExceeded } from '../../document/errors.ts'
import { isContainer, typeOf } from '../../document/node.ts'
import { isItem, isRow } from '../../document/schema/roles.ts'
import { continuation, lineStartsOf, skipPrefix, widthOf } from './lines.ts'
import { type ParseOptions, parseMarkdown, type Trace } from './read.ts'
import type { Definitions } from './rules.ts'

/** Laying out and rewriting a line takes about two kilobytes. */
const MAX_LINES = 500_000

export class Passage {
  readonly starts: number[]
  readonly blocks: Layout[]
  /** The link definitions under which it was read. */
  readonly references: Definitions
  private readonly traces = new Map<Node, Trace>()

  /** `originals` are the document's own blocks for this text. They stand in for the ones parsed here. */
  constructor(
    readonly text: string,
    originals: readonly Node[] | undefined,
    options: ParseOptions,
  ) {
    this.starts = lineStartsOf(text)
    if (this.starts.length > MAX_LINES)
      throw limitExceeded('The Markdown blocks concerned have too many lines', MAX_LINES, this.starts.length)
    const { nodes } = parseMarkdown(text, options, this.traces)
    this.references = options.references
    this.blocks = nodes.map((node, index) => this.lay(node, originals?.[index] ?? node, undefined, index))
  }

  /** Where a line ends, before its line ending. */
  endOf(line: number): number {
    const next = this.starts[line + 1]
    return next === undefined ? this.text.length : next - (this.text.startsWith('\r\n', next - 2) ? 2 : 1)
  }

  private lay(parsed: Node, node: Node, parent: Layout | undefined, index: number): Layout {
    const { text, starts } = this
    const trace = this.traces.get(parsed)!
    const [line, end] = trace.token.map!
    const body = parent && typeOf(parent.node) === CONTAINER ? bodyIndexes(parent.node) : undefined
    const prefix = (body && (index < body.from || index >= body.to) ? parent?.prefix : parent?.inner) ?? ''
    const from = parent?.line === line ? parent.contentFrom : skipPrefix(text, starts[line]!, prefix)
    const isBlank = (n: number): boolean =>
      /^[ \t]*$/.test(text.slice(skipPrefix(text, starts[n]!, prefix), this.endOf(n)))
    let last = end - 1
    if (trace.token.type !== 'fence') while (last > line && isBlank(last)) last--
    const opening = openingOf(
      node,
      trace.token,
      text.slice(starts[line], from),
      text.slice(from, this.endOf(line)),
      prefix,
    )
    const layout: Layout = {
      // Spreading `trace` and `opening` here takes Node 20 longer than all the rest.
      token: trace.token,
      inline: trace.inline,
      isLoose: trace.isLoose,
      headLength: opening.headLength,
      inner: opening.inner,
      marker: opening.marker,
      passage: this,
      node,
      parent,
      index,
      line,
      last,
      prefix,
      from,
      to: this.endOf(last),
      contentFrom: from + opening.headLength,
      children: [],
    }
    // An empty item's paragraph is not in the text, and a row's cells are found when they are needed.
    if (isContainer(node) && !isRow(node) && this.traces.has(parsed.firstChild!))
      layout.children = parsed.children.map((child, i) => this.lay(child, node.child(i), layout, i))
    layout.to = Math.max(layout.to, layout.children.at(-1)?.to ?? 0)
    return layout
  }
}

/** What stands before a list item's content. */
export interface Marker {
  readonly indent: string
  readonly number: string
  /** The bullet, or the dot or parenthesis after the number. */
  readonly symbol: string
  readonly padding: string
}

interface Opening {
  readonly headLength: number
  /** The prefix of the blocks inside. */
  readonly inner: string
  readonly marker?: Marker | undefined
}

export interface Layout extends Trace, Opening {
  readonly passage: Passage
  readonly node: Node
  readonly parent: Layout | undefined
  readonly index: number
  /** The first and the last line. */
  readonly line: number
  readonly last: number
  readonly prefix: string
  /** From after the prefix, so with the block's own indentation, to before the last line's ending. */
  readonly from: number
  to: number
  /** Where a first child on the same line begins. */
  readonly contentFrom: number
  children: Layout[]
}

function openingOf(node: Node, token: Token, lead: string, line: string, prefix: string): Opening {
  if (typeOf(node) === 'blockquote') {
    const [head] = /^[ \t]*> ?/.exec(line)!
    return { headLength: head.length, inner: continuation(lead + head) }
  }
  if (token.type === 'container_open') {
    const rest = token.markup
      ? line.slice(line.indexOf(token.markup) + token.markup.length).replace(/^[ \t]+/, '')
      : line
    return { headLength: line.length - rest.length, inner: prefix + ' '.repeat(Number(token.info)) }
  }
  if (!isItem(node)) return { headLength: 0, inner: prefix }
  const [, indent = '', number = '', symbol = '', space = '', rest = ''] = /^([ \t]*)(\d*)(.)([ \t]*)(.*)/s.exec(line)!
  const before = lead + indent + number + symbol
  // More than four columns after the marker begin indented code, one column after it.
  const isNarrow = rest !== '' && widthOf(before + space) - widthOf(before) <= 4
  const padding = isNarrow ? space : ' '
  const box = typeOf(node) === 'taskItem' ? (/^\[.\][ \t]*/u.exec(rest)?.[0] ?? '') : ''
  return {
    headLength: before.length - lead.length + (space.startsWith(padding) ? padding.length : 0) + box.length,
    inner: continuation(before + padding),
    marker: { indent, number, symbol, padding },
  }
}

export const sourceOf = ({ passage, from, to }: Layout): string => passage.text.slice(from, to)

/** What stands between a block and the sibling before it. */
export function gapBefore({ passage, parent, index, from }: Layout): string | undefined {
  const previous = (parent?.children ?? passage.blocks)[index - 1]
  return previous && passage.text.slice(previous.to, from)
}
