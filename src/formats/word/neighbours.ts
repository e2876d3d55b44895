/** The blocks around a new one, from which it takes its style, its numbering and its fonts. */
import type { Node } from 'prosemirror-model'
import { walkNodes } from '../../document/blocks.ts'
import { attrsOf, cachedByNode, typeOf } from '../../document/node.ts'
import { isStory } from '../../document/schema/word.ts'
import { keptOf, markNamed } from './nodes.ts'

/** How many siblings on each side are looked at. */
const REACH = 300

/** The longest stretch of a paragraph's text that is no link. */
export const mainText = (paragraph: Node): Node | undefined =>
  paragraph.children.reduce<Node | undefined>(
    (longest, leaf) =>
      leaf.isText && !markNamed(leaf, 'link') && leaf.text!.length > (longest?.nodeSize ?? 0) ? leaf : longest,
    undefined,
  )

/** The longest paragraph of each sort in a document's body. */
const samplesOf = cachedByNode((doc): Node[] => {
  const samples = new Map<string, Node>()
  const note = (node: Node): void => {
    const { level, listLevel, style, textAlign } = attrsOf(node)
    const sort = [typeOf(node), level, listLevel, style, textAlign].join()
    if (node.isTextblock && node.content.size > (samples.get(sort)?.content.size ?? 0) && mainText(node))
      samples.set(sort, node)
  }
  for (const child of doc.children) if (!isStory(child) && typeOf(child) !== 'textBox') walkNodes(child, note)
  return [...samples.values()].sort((a, b) => b.content.size - a.content.size)
})

export interface Surroundings {
  readonly doc: Node
  /** The width of the text, in twentieths of a point. */
  readonly room: number
  /** The paragraph that new ones are like where they have no neighbours, as in a new cell. */
  readonly model?: Node | undefined
  /** The model's bold and the like are taken too. */
  readonly givesMarks?: boolean
  /** In a table that is written whole, each cell says its own bold and the like. */
  readonly isNewTable?: boolean
}

export class Neighbours {
  constructor(
    readonly around: Surroundings,
    /** The blocks before the place, as they will be. */
    private readonly earlier: readonly Node[] = [],
    /** The blocks that were there, and the index of the first after the place. */
    private readonly old: readonly Node[] = [],
    private readonly next = 0,
    /** Those that the new ones replace. */
    private readonly replaced: readonly Node[] = [],
  ) {}

  get followsTable(): boolean {
    return this.earlier.length > 0 && typeOf(this.earlier.at(-1)!) === 'table'
  }

  /** Going back, the nearest first. */
  previous(): Node[] {
    return this.earlier.slice(-REACH).reverse()
  }

  following(): Node[] {
    return [...this.replaced.slice(0, REACH), ...this.old.slice(this.next, this.next + REACH)]
  }

  nearest(test: (node: Node) => unknown): Node | undefined {
    const fits = (node: Node | undefined): node is Node => !!node && !keptOf(node).isGap && !!test(node)
    const replaced = this.replaced.slice(0, REACH).find(fits)
    for (let n = 0; !replaced && n < REACH; n++) {
      const found = [this.earlier[this.earlier.length - 1 - n], this.old[this.next + n]].find(fits)
      if (found) return found
    }
    return replaced
  }

  longest(): Node | undefined {
    return samplesOf(this.around.doc)[0]
  }

  anywhere(test: (node: Node) => unknown): Node | undefined {
    return this.nearest(test) ?? samplesOf(this.around.doc).find(test)
  }
}
