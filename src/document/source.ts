import type { Node } from 'prosemirror-model'
import type { Block, Range } from './blocks.ts'
import type { Span } from './text.ts'

/** One version of a document that is stored as text which people read. */
export interface SourceText {
  readonly doc: Node
  includes(text: string): boolean
  /** The blocks at these paths, which are in order, without the prefixes that their containers give them. */
  sourcesOf(paths: readonly (readonly number[])[]): string[]
  /** A top-level block as the file has it. */
  textOf(index: number): string
  /** Some blocks with what stands between them, for `readIn` of another document. */
  textIn(range: Range): string
  /** This text as blocks that are written as it has them, if they are put into the document. */
  readIn(text: string): Node[]
  /** The line, from 1, that holds this unit of a block's content. */
  lineOf(block: Block, offset: number): number
  /** The blocks that have some of this line, outermost first. */
  blocksOn(line: number): Block[]
  /** The version that has this later document. */
  with(doc: Node): SourceText
  /** The same text in the flat reading, to which Stet 0.1.0's records refer. */
  flat(): SourceText
  /** The text of a flat version in this reading, with the keys of this version. */
  fromFlat(flat: SourceText): SourceText
  /** Front matter with these replacements, written so that a value with one in it reads back as that text. */
  replaceInFrontMatter(text: string, edits: readonly (Span & { readonly replace: string })[]): string
}
