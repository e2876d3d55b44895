/** Paragraphs, quotes and lists as a document's family builds them. Every reader of a format makes its blocks here. */

import type { Node } from 'prosemirror-model'
import {
  type Attrs,
  attrsOf,
  createNode,
  type Markup,
  markupOf,
  typeOf,
  withAttrs,
  withMarkup,
} from '../document/node.ts'
import { Units } from '../document/patch/inline.ts'
import { shapeContainer } from '../document/schema/fit.ts'
import { isParagraph, roleOf } from '../document/schema/roles.ts'
import { groupAdjacent } from '../document/sequence.ts'
import { markupFor, type ReadOptions } from './markup.ts'

/** What `BlockBuilder.item` made of one item. A task has `checked`. */
export interface BuiltItem {
  readonly checked: boolean | undefined
  readonly nodes: readonly Node[]
}

/** Inline content without the spaces at its ends. */
function trimmed(nodes: readonly Node[]): Node[] {
  const units = new Units(nodes)
  return units.slice(units.text.length - units.text.trimStart().length, units.text.trimEnd().length)
}

const deeper = (node: Node): Node =>
  node.isTextblock ? withAttrs(node, { depth: Number(attrsOf(node).depth ?? 0) + 1 }) : node

export class BlockBuilder {
  constructor(protected readonly options: ReadOptions) {}

  protected markup(name: string, implied?: Attrs, written?: string): Markup {
    return markupFor('nodes', this.options.schema.nodes.require(name), this.options, implied, written)
  }

  protected container(markup: Markup, children: readonly Node[]): Node {
    return shapeContainer(markup, children, this.options.schema)
  }

  /** Whether this is one block of text here and a container elsewhere, as BlockNote's quotes and items are. */
  protected isFlat(name: string): boolean {
    const { schema } = this.options
    const alias = schema.family.aliases?.[name]
    return alias !== undefined && alias === schema.nodes.resolve(name)
  }

  /** Where images are blocks, one in a paragraph cuts it in two. */
  protected paragraph(content: readonly Node[], implied: Attrs = {}, written?: string): Node[] {
    const { schema, warn } = this.options
    const paragraphOf = (nodes: readonly Node[]): Node =>
      createNode('textblock', this.markup('paragraph', implied, written), nodes)
    const isBlock = (node: Node): boolean =>
      (roleOf(node) === 'image' || typeOf(node) === schema.family.aliases?.image) && !schema.isInline(typeOf(node))
    if (!content.some(isBlock)) return [paragraphOf(content)]
    if (content.some((node) => isBlock(node) && node.marks.length > 0))
      warn('Images are blocks in this schema, so a link or mark around one was left out.')
    const hasContent = (node: Node): boolean => (node.isText ? node.text!.trim() !== '' : roleOf(node) !== 'hardBreak')
    return groupAdjacent(content, (node, first) => !isBlock(node) && !isBlock(first)).flatMap((part) =>
      isBlock(part[0]!) ? this.imageBlock(part[0]!) : part.some(hasContent) ? paragraphOf(trimmed(part)) : [],
    )
  }

  private imageBlock(image: Node): Node {
    if (roleOf(image) === 'image') return createNode('container', markupOf(image))
    const { title, ...attrs } = attrsOf(image)
    if (title) this.options.warn('An image has no title in this schema, so that was left out.')
    const frame = this.options.schema.family.imageFrame!
    const framed = createNode('container', { type: typeOf(image), attrs: { ...frame.imageAttrs, ...attrs } })
    return createNode('container', this.markup(frame.type, frame.attrs), [framed])
  }

  protected quote(blocks: readonly Node[], attrs: Attrs): Node[] {
    if (!this.isFlat('blockquote')) return [this.container(this.markup('blockquote', attrs), blocks)]
    const { type } = this.markup('blockquote')
    if (!blocks.every((block) => isParagraph(block) || typeOf(block) === type))
      this.options.warn('A quote holds only text in this schema, so its other blocks follow it.')
    return blocks.map((block) => (isParagraph(block) ? withMarkup(block, { type }) : block))
  }

  /** The item comes first. A flat one is followed by the group of the blocks under it. */
  protected item(isOrdered: boolean, checked: boolean | undefined, blocks: readonly Node[], symbol?: string): Node[] {
    if (!this.isFlat('listItem')) {
      const markup = this.markup(checked === undefined ? 'listItem' : 'taskItem', { checked, symbol })
      return [this.container(markup, blocks.length > 0 ? blocks : this.paragraph([]))]
    }
    const { type } = this.markup(checked !== undefined ? 'taskItem' : isOrdered ? 'orderedList' : 'listItem')
    const [lead, ...under] = blocks[0] && isParagraph(blocks[0]) ? blocks : [...this.paragraph([]), ...blocks]
    const item = withAttrs(withMarkup(lead!, { type }), checked === undefined ? {} : { checked })
    if (this.options.schema.traits.listLevels) return [withAttrs(item, { depth: 0 }), ...under.map(deeper)]
    return under.length > 0 ? [item, this.container(this.markup('blockGroup'), under)] : [item]
  }

  /** Most schemas have different lists for tasks and other items, though Markdown and HTML let them mix. */
  protected list(isOrdered: boolean, items: readonly BuiltItem[], { start, ...attrs }: Attrs): Node[] {
    if (this.options.schema.traits.listLevels)
      return items.flatMap(({ checked, nodes: [item, ...under] }, n) => [
        isOrdered && checked === undefined ? withAttrs(item!, { start: Number(start ?? 1) + n }) : item!,
        ...under,
      ])
    if (this.isFlat('listItem')) {
      const [first, ...rest] = items.flatMap((item) => item.nodes)
      return [start !== undefined && items[0]!.checked === undefined ? withAttrs(first!, { start }) : first!, ...rest]
    }
    const { mixesTasks } = this.options.schema.traits
    const isTask = ({ checked }: BuiltItem): boolean => checked !== undefined
    const groups = groupAdjacent(items, (item, first) => mixesTasks || isTask(item) === isTask(first))
    return groups.map((group) => {
      const isTasks = group.every(isTask) && !(mixesTasks && isOrdered)
      const markup = isTasks
        ? this.markup('taskList', attrs)
        : this.markup(isOrdered ? 'orderedList' : 'bulletList', { start, ...attrs })
      const content = group.map((item) => item.nodes[0]!)
      return this.container(markup, content)
    })
  }
}
