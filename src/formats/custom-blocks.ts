/**
 * Blocks with a notation of their own, such as databases. Shorthand and conversion are handed one of these and ask it
 * first. Each method gives undefined for a block that is not its own.
 */
import type { Node } from 'prosemirror-model'
import type { Block } from '../document/blocks.ts'
import type { Markup } from '../document/node.ts'
import type { DocumentSchema } from '../document/schema/schema.ts'
import type { WriteOptions } from './shorthand/write-inline.ts'

export interface CustomBlocks {
  write(block: Block, prefix: string, writer: LineWriter): true | undefined
  /** Reads what follows a line such as `:::database{title=Tasks}`. */
  read(markup: Markup, reader: ContentReader, schema: DocumentSchema): Node | undefined
  /** How to read content that goes inside `parent`. Rows that came without a header are given a dummy one. */
  rowReader(parent: Node): ((reader: ContentReader, hasHeader: boolean) => Node[]) | undefined
  /** The written block, with what shorthand hid of the original. */
  merge(original: Node, written: Node, merger: BlockMerger): Node | undefined
  toCommon(node: Node, translator: CommonTranslator): Node | undefined
  /** Throws if `content` is a read that left out part of such a block, and so must not replace it. */
  assertWhole(content: string): void
  /** What to tell a caller who aimed a table command at this block. */
  tableAdvice(block: Block): string | undefined
}

export interface LineWriter {
  readonly options: WriteOptions
  /** Adds a line, which gets the id of `block`. */
  push(prefix: string, text: string, block?: Block): true
  blocks(blocks: readonly Block[], prefix: string): void
}

export interface WrittenCell {
  readonly content: readonly Node[]
  /** The `{name=value}` at its end, as written. */
  readonly attrs: string | undefined
}

export interface ContentReader {
  /** If a table comes next: its header, and a function that makes a node of each other row and notes the row's id. */
  table(): { header: WrittenCell[]; mapRows(build: (cells: WrittenCell[]) => Node): Node[] } | undefined
  /** The remaining blocks, up to the closing `:::` or the end. */
  rest(): Node[]
}

export interface BlockMerger {
  /** The original with the written type and attributes. */
  markup(original: Node, written: Node): Node
  inline(originals: readonly Node[], written: readonly Node[]): readonly Node[]
  blocks(originals: readonly Node[], written: readonly Node[]): Node[]
  /** For each written block, the index of the original that it continues, or -1. */
  match(originals: readonly Node[], written: readonly Node[]): number[]
}

export interface CommonTranslator {
  attrs(node: Node, type: string): Markup['attrs']
  blocks(nodes: readonly Node[]): Node[]
  inline(nodes: readonly Node[]): Node[]
}
