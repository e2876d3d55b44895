/** The one walk over markdown-it's block tokens. Reading a file and reading written content both extend it. */
import type { Token } from 'markdown-it'
import type { Node } from 'prosemirror-model'
import { TITLE } from '../../document/containers.ts'
import { type Attrs, createNode, createText, type Markup } from '../../document/node.ts'
import { BlockBuilder, type BuiltItem } from '../block-builder.ts'
import type { ReadOptions } from '../markup.ts'
import { type Definition, unescapeAll } from './rules.ts'

export interface RowTokens {
  readonly token: Token
  /** The token that opens each cell, and the one with its text. */
  readonly cells: { readonly token: Token; readonly inline: Token }[]
}

export interface Task {
  readonly checked?: boolean | undefined
  /** What is in its box, if that is neither a space nor an x. */
  readonly symbol?: string | undefined
}

const literal = (markup: Markup, text: string): Node =>
  createNode('textblock', markup, text ? [createText(text)] : undefined)

export const alignmentOf = (cell: Token): string | undefined =>
  /left|center|right/.exec(String(cell.attrGet('style')))?.[0]

export abstract class BlockReader extends BlockBuilder {
  protected next = 0

  /** With `notesLoose`, a list with empty lines between its items gets `tight: false`. */
  constructor(
    protected readonly tokens: readonly Token[],
    options: ReadOptions,
    private readonly notesLoose: boolean,
  ) {
    super(options)
  }

  /** Calls `read` for the blocks that begin at `token`, and notes where they came from. */
  protected abstract from(token: Token, read: (this: this, token: Token) => Node[]): Node[]
  /** `owner` is the token that opens its block. */
  protected abstract inline(token: Token, owner?: Token): Node[]
  /** The state of the item that was just opened, or undefined if it is no task. */
  protected abstract task(item: Token): Task | undefined
  protected abstract table(rows: readonly RowTokens[]): Node

  /** Reads up to the token that closes the current container, or up to one of the type `until`. */
  blocks(until?: string): Node[] {
    const nodes: Node[] = []
    for (let token = this.peek(); token && token.nesting >= 0 && token.type !== until; token = this.peek()) {
      this.next++
      for (const node of this.from(token, this.block)) nodes.push(node)
    }
    return nodes
  }

  protected peek(): Token | undefined {
    return this.tokens[this.next]
  }

  /** Gives `content`, and steps over the token that closes it. */
  private closed<T>(content: T): T {
    this.next++
    return content
  }

  protected block(token: Token): Node[] {
    const written = token.meta?.attrs as string | undefined
    switch (token.type) {
      case 'paragraph_open':
        return this.paragraph(this.closed(this.inline(this.tokens[this.next++]!, token)), undefined, written)
      case 'heading_open': {
        const markup = this.markup('heading', { level: Number(token.tag[1]) }, written)
        return [createNode('textblock', markup, this.closed(this.inline(this.tokens[this.next++]!, token)))]
      }
      case 'title_open':
        return [createNode('textblock', { type: TITLE }, this.closed(this.inline(this.tokens[this.next++]!, token)))]
      case 'blockquote_open':
        return this.quote(this.closed(this.blocks()), token.meta ?? {})
      case 'container_open':
        return [this.container(this.markup(token.tag, token.meta ?? {}), this.closed(this.blocks()))]
      case 'bullet_list_open':
      case 'ordered_list_open':
        return this.closed(this.items(token))
      case 'table_open':
        return [this.table(this.rows())]
      case 'hr':
        return [createNode('container', this.markup('horizontalRule'))]
      case 'fence':
      case 'code_block': {
        const language = unescapeAll(token.info).trim() || undefined
        return [literal(this.markup('codeBlock', { language }), token.content.replace(/\n$/, ''))]
      }
      case 'html_block':
        return [literal({ type: 'htmlBlock' }, token.content.replace(/\n+$/, ''))]
      case 'reference_definition': {
        const { label, href, title } = token.meta as unknown as Definition
        return [createNode('container', { type: 'linkDefinition', attrs: { label, href, ...(title && { title }) } })]
      }
      default:
        return [literal({ type: token.tag, attrs: token.meta?.own as Attrs | undefined }, token.content)]
    }
  }

  private items(list: Token): Node[] {
    const first = this.next
    const isOrdered = list.tag === 'ol'
    const items: BuiltItem[] = []
    while (this.peek()?.type === 'list_item_open') {
      const token = this.tokens[this.next++]!
      const { checked, symbol } = this.task(token) ?? {}
      const read = (): Node[] => this.item(isOrdered, checked, this.closed(this.blocks()), symbol)
      items.push({ checked, nodes: this.from(token, read) })
    }
    const start = list.attrGet('start') === null ? undefined : Number(list.attrGet('start'))
    return this.list(isOrdered, items, {
      start,
      tight: this.notesLoose && this.isLoose(list, first) ? false : undefined,
    })
  }

  /** Whether a list that was just read, from the token at `first`, has empty lines in or between its items. */
  protected isLoose(list: Token, first: number): boolean {
    const isSpaced = ({ type, level, hidden }: Token): boolean =>
      type === 'paragraph_open' && level === list.level + 2 && !hidden
    return this.tokens.slice(first, this.next).some(isSpaced)
  }

  /** Reads up to the end of the current table. */
  protected rows(): RowTokens[] {
    const rows: RowTokens[] = []
    for (let token = this.tokens[this.next++]!; token.type !== 'table_close'; token = this.tokens[this.next++]!) {
      if (token.type === 'tr_open') rows.push({ token, cells: [] })
      else if (token.type === 'inline') rows.at(-1)!.cells.push({ token: this.tokens[this.next - 2]!, inline: token })
    }
    return rows
  }
}
