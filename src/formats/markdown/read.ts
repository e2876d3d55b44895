/** Markdown text as blocks of the Markdown family. */
import type { Token } from 'markdown-it'
import type { Node } from 'prosemirror-model'
import { limitExceeded } from '../../document/errors.ts'
import { type Attrs, createNode, createText, typeOf } from '../../document/node.ts'
import { inlineNodes } from './read-inline.ts'
import { type Definition, type Dialect, fileParser, TASK_BOX, unescapeAll } from './rules.ts'

export interface ParseOptions extends Dialect {
  readonly maxDepth: number
  /** Also note where lines wrap and which lists are loose, for a copy that cannot consult the source. */
  readonly keepsLayout?: boolean
}

/** The tokens that a block came from. */
export interface Trace {
  readonly token: Token
  readonly inline?: Token | undefined
  readonly isLoose?: boolean
}

export interface Parsed {
  readonly nodes: Node[]
  /** The line on which each begins. */
  readonly lines: number[]
}

const parser = fileParser()

const normalized = (text: string): string => text.replace(/\r\n?/g, '\n').replaceAll('\0', '\ufffd')

export function blockTokens(text: string, options: ParseOptions): Token[] {
  const tokens: Token[] = []
  // Past `maxNesting` markdown-it drops content without a word, so the reader checks the limit just before that.
  parser.set({ maxNesting: options.maxDepth + 2 })
  parser.block.parse(normalized(text), parser, { ...options }, tokens)
  return tokens
}

const literal = (type: string, text: string, attrs?: Attrs): Node =>
  createNode('textblock', { type, attrs }, text ? [createText(text)] : undefined)

/** The block for a token that only Markdown files have, and that holds no other blocks. */
export function keptBlock(token: Token): Node | undefined {
  if (token.type === 'source_block') return literal(token.tag, token.content)
  if (token.type === 'html_block') return literal('htmlBlock', token.content.replace(/\n+$/, ''))
  if (token.type !== 'reference_definition') return undefined
  const { label, href, title } = token.meta as unknown as Definition
  return createNode('container', { type: 'linkDefinition', attrs: { label, href, ...(title && { title }) } })
}

export const alignmentOf = (cell: Token): string | undefined =>
  /left|center|right/.exec(String(cell.attrGet('style')))?.[0]

export const isLooseList = (list: Token, inside: readonly Token[]): boolean =>
  inside.some(({ type, level, hidden }) => type === 'paragraph_open' && level === list.level + 2 && !hidden)

const MARKUP = /[\n$&*<[\\_`{~]/

class Reader {
  private next = 0
  private readonly env: Record<string, unknown>

  constructor(
    private readonly tokens: readonly Token[],
    private readonly options: ParseOptions,
    private readonly traces: Map<Node, Trace> | undefined,
  ) {
    this.env = { ...options }
  }

  /** Reads up to the end of the current container. */
  blocks(lines?: number[]): Node[] {
    const nodes: Node[] = []
    for (let token = this.tokens[this.next++]; token && token.nesting >= 0; token = this.tokens[this.next++]) {
      const { maxDepth } = this.options
      if (token.level >= maxDepth) throw limitExceeded('Nesting is too deep', maxDepth, token.level + 1)
      lines?.push(token.map![0])
      const inline = this.tokens[this.next]
      const node = this.block(token)
      if (this.traces?.has(node) === false) this.traces.set(node, { token, inline })
      nodes.push(node)
    }
    return nodes
  }

  private block(token: Token): Node {
    const container = (type: string, children?: Node[], attrs?: Attrs): Node =>
      createNode('container', { type, attrs }, children)
    switch (token.type) {
      case 'paragraph_open':
        return this.textblock('paragraph')
      case 'heading_open':
        return this.textblock('heading', { level: Number(token.tag[1]) })
      case 'blockquote_open':
        return container('blockquote', this.blocks(), token.meta ?? undefined)
      case 'footnote_open':
        return container('footnoteDefinition', this.blocks(), token.meta!)
      case 'bullet_list_open':
      case 'ordered_list_open':
        return this.list(token)
      case 'list_item_open':
        return this.item()
      case 'table_open': {
        const sections = this.blocks()
        return container(
          'table',
          sections.flatMap((section) => section.children),
        )
      }
      case 'thead_open':
      case 'tbody_open':
      case 'tr_open':
        return container('tableRow', this.blocks())
      case 'th_open':
      case 'td_open': {
        const align = token.tag === 'th' && alignmentOf(token)
        const type = token.tag === 'th' ? 'tableHeader' : 'tableCell'
        return container(type, [this.textblock('paragraph')], align ? { align } : undefined)
      }
      case 'hr':
        return container('horizontalRule')
      case 'fence':
      case 'code_block': {
        const language = unescapeAll(token.info).trim()
        return literal('codeBlock', token.content.replace(/\n$/, ''), language ? { language } : undefined)
      }
      default:
        return keptBlock(token)!
    }
  }

  private textblock(type: string, attrs?: Attrs): Node {
    const { content } = this.tokens[this.next]!
    this.next += 2
    if (!MARKUP.test(content)) return literal(type, content, attrs)
    const { maxDepth, keepsLayout = false } = this.options
    const tokens: Token[] = []
    parser.inline.parse(content, parser, this.env, tokens)
    return createNode('textblock', { type, attrs }, inlineNodes(tokens, maxDepth, keepsLayout))
  }

  private item(): Node {
    const inline = this.tokens[this.next]!.type === 'paragraph_open' ? this.tokens[this.next + 1] : undefined
    const box = inline && TASK_BOX.exec(inline.content)
    if (box) inline.content = inline.content.slice(box[0].length)
    if (box?.[0].includes('\n')) this.tokens[this.next]!.map![0]++
    const blocks = this.blocks()
    const markup = box ? { type: 'taskItem', attrs: { checked: box[1] !== ' ' } } : { type: 'listItem' }
    return createNode('container', markup, blocks.length > 0 ? blocks : [literal('paragraph', '')])
  }

  private list(token: Token): Node {
    const from = this.next
    const items = this.blocks()
    const { keepsLayout } = this.options
    const isLoose = (keepsLayout || !!this.traces) && isLooseList(token, this.tokens.slice(from, this.next))
    const start = token.attrGet('start')
    const attrs = { ...(start !== null && { start: Number(start) }), ...(keepsLayout && isLoose && { tight: false }) }
    const isTasks = items.every((item) => typeOf(item) === 'taskItem')
    const type = token.tag === 'ol' ? 'orderedList' : isTasks ? 'taskList' : 'bulletList'
    const node = createNode('container', { type, attrs: Object.keys(attrs).length > 0 ? attrs : undefined }, items)
    this.traces?.set(node, { token, isLoose })
    return node
  }
}

/** `traces` is filled with an entry for each block. */
export function parseMarkdown(text: string, options: ParseOptions, traces?: Map<Node, Trace>): Parsed {
  const [tokens, lines] = [blockTokens(text, options), [] as number[]]
  return { nodes: new Reader(tokens, options, traces).blocks(lines), lines }
}
