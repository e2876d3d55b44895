/**
 * What the projection of a Word file keeps of its XML. Each node and mark has that in `extra`, so a block can be written
 * from the node alone, and a patch can bring it back.
 */
import type { Mark, Node } from 'prosemirror-model'
import { reconcile } from '../../document/matching.ts'
import { isContainer, markupOf, typeOf, withMarkup } from '../../document/node.ts'
import { WRAPPER } from '../../document/schema/word.ts'

export interface Kept {
  /** Of a block or a wrapper: what stands before and after its content. */
  readonly open?: string | undefined
  readonly close?: string | undefined
  /** Of a new item: it and those after it go into a copy of their list, which counts from the start. */
  readonly beginsList?: true | undefined
  /** Of a block: what stands between it and the block before, such as a bookmark. */
  readonly before?: string | undefined
  /** A paragraph's `w:pPr`, or a run's `w:rPr`. */
  readonly properties?: string | undefined
  /** All of a node that has no content. */
  readonly xml?: string | undefined
  /** Of a wrapper: how many are around it, and how many equal ones come before it. */
  readonly depth?: number | undefined
  readonly twin?: number | undefined
  /** Which part of a field a marker is. The link of a field has `result`. */
  readonly field?: 'begin' | 'code' | 'separate' | 'end' | 'result' | undefined
  /** Of a cell: the cells that continue it in the rows below. */
  readonly below?: readonly string[] | undefined
  /** A cell that the file lacks, where a row is shorter than its table. */
  readonly isGap?: boolean | undefined
  /** Of a header or a footer: its part. Of a note: `footnote` or `endnote`. */
  readonly story?: string | undefined
  /** Of the document: what is to be done to parts that have no blocks. */
  readonly decided?: Readonly<Record<string, 'accepted' | 'rejected'>> | undefined
  readonly cleaned?: readonly string[] | undefined
}

const NOTHING: Kept = {}
export const keptOf = (item: Node | Mark): Kept => markupOf(item).extra ?? NOTHING

/** Without the keys that have no value, which would make two equal nodes differ. */
export function filled(kept: Kept): Record<string, unknown> | undefined {
  let extra: Record<string, unknown> | undefined
  for (const name in kept) {
    if (!kept[name as keyof Kept]) continue
    extra ??= {}
    extra[name] = kept[name as keyof Kept]
  }
  return extra
}

export const withKept = (node: Node, change: Kept): Node =>
  withMarkup(node, { extra: filled({ ...keptOf(node), ...change }) })

export const markNamed = (node: Node, type: string): Mark | undefined =>
  node.marks.find((mark) => typeOf(mark) === type)

export const isWrapper = (mark: Mark): boolean => typeOf(mark) === WRAPPER
export const isInsertion = (mark: Mark): boolean => typeOf(mark) === 'ins'
export const isTextBox = (node: Node): boolean => typeOf(node) === 'textBox'
export const isNote = (node: Node): boolean => typeOf(node) === 'footnoteDefinition'

export const runPropertiesOf = (leaf: Node): string | undefined => {
  const mark = markNamed(leaf, 'textStyle')
  return mark && keptOf(mark).properties
}

export const textblocksIn = (node: Node): Node[] => (isContainer(node) ? node.children.flatMap(textblocksIn) : [node])

const SOURCE = Symbol()
type Sourced = Node & { [SOURCE]?: string | undefined }

/** A block's own XML. It is the file's text for a block that was read, and is made once for any other. */
export const sourceOf = (node: Sourced): string | undefined => node[SOURCE]

export function withSource(node: Sourced, xml: string | undefined): Node {
  node[SOURCE] = xml
  return node
}

/** A block that was just read, with the keys of `previous`. */
export function continuing(previous: Node, read: Node, isCautious = false): Node {
  const takeSources = (node: Node, from: Node): Node => {
    if (isContainer(node) && node !== from)
      for (const [n, child] of node.children.entries()) takeSources(child, from.child(n))
    return withSource(node, sourceOf(from))
  }
  return takeSources(reconcile(previous, read, isCautious), read)
}
