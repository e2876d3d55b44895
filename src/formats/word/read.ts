/** The blocks of a story: paragraphs, tables and text boxes. */
import type { Node } from 'prosemirror-model'
import { createNode, createText, filledAttrs, typeOf } from '../../document/node.ts'
import { UNSEEN, WRAPPER } from '../../document/schema/word.ts'
import type { WordFile } from './file.ts'
import { filled, type Kept, keptOf, withSource } from './nodes.ts'
import { type Kind, kindOf } from './paragraph-kinds.ts'
import { InlineReader } from './read-inline.ts'
import { type Placed, sequenceIn } from './read-sequence.ts'
import { readTable } from './read-table.ts'
import { childNamed, type Element, outerXml, parseXml, startTag } from './xml.ts'

const BLOCKS = ['w:p', 'w:tbl', 'w:altChunk']

export class Reader {
  constructor(
    readonly file: WordFile,
    readonly part: string,
  ) {}

  /** The blocks in an element, and the XML around them. */
  content(parent: Element): { nodes: Node[]; kept: Kept } {
    const { placed, open, close } = sequenceIn(parent, BLOCKS)
    return { nodes: placed.flatMap((one) => this.block(one)), kept: { open, close } }
  }

  /** A block with this XML in the place of `node`. A paragraph is followed by its text boxes. */
  inPlaceOf(node: Node, xml: string): Node[] {
    return [this.block({ element: parseXml(xml), before: keptOf(node).before ?? '', marks: node.marks })].flat()
  }

  private block(placed: Placed): Node | Node[] {
    const { element, before, marks } = placed
    if (element.name === 'w:p') return this.paragraph(placed)
    if (element.name === 'w:tbl') return readTable(placed, (cell) => this.content(cell))
    return createNode('container', { type: 'embedded', extra: filled({ before, xml: outerXml(element) }) }, [], marks)
  }

  /** The paragraph, followed by its text boxes. */
  private paragraph({ element, before, marks }: Placed): Node[] {
    const properties = outerXml(childNamed(element, 'w:pPr'))
    const kind = kindOf(this.file, properties)
    const { nodes, boxes } = new InlineReader(this.file, this.part, kind.isHidden).read(element)
    const open = startTag(element)
    const markup = {
      type: typeFor(kind, nodes),
      attrs: filledAttrs(kind.attrs),
      extra: filled({ open: open === '<w:p>' ? '' : open, properties, before }),
    }
    const content =
      markup.type === 'codeBlock'
        ? nodes.map((node) => (typeOf(node) === 'hardBreak' ? createText('\n', node.marks) : node))
        : nodes
    const paragraph = withSource(createNode('textblock', markup, content, marks), outerXml(element))
    if (boxes.length === 0) return [paragraph]
    return [
      paragraph,
      ...boxes.map((box) => {
        const { nodes: blocks, kept } = this.content(box)
        return createNode('container', { type: 'textBox', extra: filled(kept) }, blocks, marks)
      }),
    ]
  }
}

/** Shorthand has no room for anything but text in code, so a paragraph of code that holds more is a plain one. */
function typeFor({ type, attrs }: Kind, nodes: readonly Node[]): string {
  const isPlain = (node: Node): boolean =>
    (node.isText || ['hardBreak', UNSEEN].includes(typeOf(node))) &&
    node.marks.every((mark) => ['textStyle', WRAPPER].includes(typeOf(mark)))
  return type === 'codeBlock' && !(nodes.every(isPlain) && !attrs.deletedBy) ? 'paragraph' : type
}
