/** The text of a Markdown file as blocks of the Markdown family. */

import type { Token } from 'markdown-it'
import type { Node } from 'prosemirror-model'
import { limitExceeded } from '../../document/errors.ts'
import { type Attrs, createNode, createText, filledAttrs, type Markup } from '../../document/node.ts'
import { markdownSchema } from '../../document/schema/markdown.ts'
import { isList } from '../../document/schema/roles.ts'
import { MARKUP, parseInline, proseIn } from './dialect-inline.ts'
import { fileParser } from './file-parser.ts'
import { withPairs } from './pairs.ts'
import { alignmentOf, BlockReader, type RowTokens, type Task } from './read-blocks.ts'
import { inlineNodes } from './read-inline.ts'
import { type FileSyntax, taskBoxOf } from './rules.ts'

export interface ParseOptions extends FileSyntax {
  readonly maxDepth: number
  /** Also note where lines wrap and which lists are loose, for a copy that cannot consult the source. */
  readonly keepsLayout?: boolean
}

/** The tokens that a block came from. */
export interface Trace {
  readonly token: Token
  readonly inline?: Token | undefined
  readonly isLoose?: boolean | undefined
}

/** The line on which a block begins, and likewise the blocks in it, down to a table's rows. */
export interface BlockLine {
  readonly line: number
  readonly children: readonly BlockLine[]
}

export interface Parsed {
  readonly nodes: Node[]
  readonly lines: readonly BlockLine[]
}

const parser = fileParser()

const normalized = (text: string): string => text.replace(/\r\n?/g, '\n').replaceAll('\0', '\ufffd')

/** Opening and closing lines are not paired up yet. */
export function blockTokens(text: string, options: ParseOptions): Token[] {
  const tokens: Token[] = []
  // Past `maxNesting` markdown-it drops content without a word, so the reader checks the limit just before that.
  parser.set({ maxNesting: options.maxDepth + 2 })
  parser.block.parse(normalized(text), parser, { ...options }, tokens)
  return tokens
}

const PARAGRAPH: Markup = { type: 'paragraph' }
const schema = markdownSchema()

/** A file's blocks already have the Markdown family's types and shapes, so they are built without asking the schema. */
class FileReader extends BlockReader {
  lines: BlockLine[] = []
  private readonly env: Record<string, unknown>

  constructor(
    text: string,
    private readonly parsing: ParseOptions,
    private readonly traces: Map<Node, Trace> | undefined,
  ) {
    const tokens = blockTokens(text, parsing)
    super(
      parsing.isFlat ? tokens : withPairs(tokens),
      { schema, maxDepth: parsing.maxDepth, warn() {} },
      parsing.keepsLayout === true,
    )
    this.env = { ...parsing }
  }

  private assertDepth({ level }: Token): void {
    const { maxDepth } = this.parsing
    if (level >= maxDepth) throw limitExceeded('Nesting is too deep', maxDepth, maxDepth + 1)
  }

  protected from(token: Token, read: (this: this, token: Token) => Node[]): Node[] {
    this.assertDepth(token)
    const [first, siblings] = [this.next, this.lines]
    this.lines = []
    siblings.push({ line: token.map![0], children: this.lines })
    const nodes = read.call(this, token)
    this.lines = siblings
    this.traces?.set(
      nodes[0]!,
      isList(nodes[0]!) ? { token, isLoose: this.isLoose(token, first) } : { token, inline: this.tokens[first] },
    )
    return nodes
  }

  protected inline({ content }: Token, owner?: Token): Node[] {
    const prose = proseIn(content, owner, this.parsing)
    if (prose.to - prose.from === content.length && !MARKUP.test(content)) return content ? [createText(content)] : []
    const tokens = parseInline(parser, content, prose, this.env)
    return inlineNodes(tokens, this.parsing.maxDepth, this.parsing.keepsLayout === true)
  }

  protected task(): Task | undefined {
    const inline = this.peek()!.type === 'paragraph_open' ? this.tokens[this.next + 1] : undefined
    const task = inline && taskBoxOf(inline.content, this.parsing)
    if (!task) return undefined
    inline.content = inline.content.slice(task.box.length)
    if (task.box.includes('\n')) this.peek()!.map![0]++
    return task
  }

  protected table(rows: readonly RowTokens[]): Node {
    const cell = ({ token, inline }: RowTokens['cells'][number]): Node => {
      this.assertDepth(token)
      const markup =
        token.tag === 'th' ? this.markup('tableHeader', { align: alignmentOf(token) }) : { type: 'tableCell' }
      return this.container(markup, this.paragraph(this.inline(inline)))
    }
    const row = ({ token, cells }: RowTokens): Node[] =>
      this.from(token, () => [this.container({ type: 'tableRow' }, cells.map(cell))])
    return this.container({ type: 'table' }, rows.flatMap(row))
  }

  protected override markup(type: string, attrs?: Attrs): Markup {
    return { type, attrs: filledAttrs(attrs) }
  }

  protected override container(markup: Markup, children: readonly Node[]): Node {
    return createNode('container', markup, children)
  }

  protected override paragraph(content: readonly Node[]): Node[] {
    return [createNode('textblock', PARAGRAPH, content)]
  }
}

/** `traces` is filled with an entry for each block. */
export function parseMarkdown(text: string, options: ParseOptions, traces?: Map<Node, Trace>): Parsed {
  const reader = new FileReader(text, options, traces)
  return { nodes: reader.blocks(), lines: reader.lines }
}
