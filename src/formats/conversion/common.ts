/**
 * The common form, through which content passes from one format or family to another: Tiptap's names and nesting, with
 * every image inline and no attribute at its default. What has no counterpart there stays as it is.
 */

import type { Mark, Node } from 'prosemirror-model'
import { rootOf } from '../../document/blocks.ts'
import { flatItemType } from '../../document/flat-lists.ts'
import {
  type Attrs,
  attrsOf,
  createMark,
  createNode,
  createText,
  filledAttrs,
  marksOf,
  sameValue,
  typeOf,
  withChildren,
} from '../../document/node.ts'
import { inCommonForm } from '../../document/schema/families.ts'
import { ATTR_NAMES, FLAT_ITEMS, isItem, isList, roleOf, roleOfMark, TASK_STATES } from '../../document/schema/roles.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { groupAdjacent } from '../../document/sequence.ts'
import { inlineText } from '../../document/text.ts'
import type { CustomBlocks } from '../custom-blocks.ts'
import { WRAP } from '../markdown/read-inline.ts'
import { typesOf } from '../shorthand/attrs.ts'

export const container = (type: string, children: readonly Node[] = [], attrs?: Attrs): Node =>
  createNode('container', { type, attrs: filledAttrs(attrs) }, children)
export const textblock = (type: string, content: readonly Node[], attrs?: Attrs): Node =>
  createNode('textblock', { type, attrs: filledAttrs(attrs) }, content)
export const atom = (type: string, attrs?: Attrs, marks?: readonly Mark[]): Node =>
  createNode('inline', { type, attrs: filledAttrs(attrs) }, undefined, marks)
export const mark = (type: string, attrs?: Attrs): Mark => createMark({ type, attrs: filledAttrs(attrs) })
export const textNodes = (text: string, marks?: readonly Mark[]): Node[] => (text ? [createText(text, marks)] : [])

/** The attributes that these types call by other names in some family. */
const RENAMED: Partial<Record<string, readonly string[]>> = {
  paragraph: ['textAlign'],
  heading: ['textAlign'],
  orderedList: ['start'],
  codeBlock: ['language'],
  taskItem: ['checked'],
  image: ['src', 'alt'],
}

/** No other format has the containers of Markdown's dialects, so their lines are kept as blocks beside their bodies. */
const FLAT_TYPES: Partial<Record<string, string>> = {
  sourceContainer: 'blockGroup',
  definition: 'blockGroup',
  titleLine: 'paragraph',
  literalBlock: 'rawBlock',
}

class Translator {
  constructor(
    private readonly schema: DocumentSchema,
    private readonly custom?: CustomBlocks,
  ) {}

  blocks(nodes: readonly Node[]): Node[] {
    return groupAdjacent(nodes, (node, first) => flatTypeOf(node) && flatTypeOf(node) === flatTypeOf(first)).flatMap(
      (units) => (flatTypeOf(units[0]!) ? this.flatList(flatTypeOf(units[0]!)!, units) : this.block(units[0]!)),
    )
  }

  private flatList(type: string, units: readonly Node[]): Node {
    const list = FLAT_ITEMS.get(type)!
    const items = units.map(({ children: [lead, ...under] }) => {
      const { checked, start: _, ...attrs } = this.attrs(lead!, 'paragraph')
      const blocks = [textblock('paragraph', this.inline(lead!.children), attrs), ...this.blocks(under)]
      return list === 'taskList'
        ? container('taskItem', blocks, { checked: checked === true })
        : container('listItem', blocks)
    })
    return container(list, items, { start: attrsOf(units[0]!.firstChild!).start })
  }

  attrs(item: Node | Mark, type: string): Attrs {
    const types = typesOf(item, this.schema)
    const entries = Object.entries(attrsOf(item)).flatMap(([name, value]) => {
      const common = RENAMED[type]?.find((known) => ATTR_NAMES.get(known)!.includes(name)) ?? name
      if (common === 'checked') return [[common, value === true || value === TASK_STATES[1]]]
      const isDefault =
        value === '' ? name !== 'href' && name !== 'src' : sameValue(value, types.defaultOf(typeOf(item), name))
      return value == null || (isDefault && name !== 'level') ? [] : [[common, value]]
    })
    return Object.fromEntries(entries)
  }

  private block(node: Node): Node[] {
    const custom = this.custom?.toCommon(node, this)
    if (custom) return [custom]
    const role = roleOf(node)
    const name = role && role !== 'sourceBlock' && role !== 'threadBlock' ? role : typeOf(node)
    const own = this.attrs(node, name)
    const counterpart = inCommonForm(node.isTextblock ? 'textblocks' : 'containers', name, own)
    const { type, attrs = {} } = counterpart ?? { type: name, attrs: own }
    const inner = (): Node[] => this.blocks(node.children)
    if (type === 'displayMath')
      return [
        container('blockMath', [], { latex: inlineText(node).slice(2, inlineText(node).lastIndexOf('$$')).trim() }),
      ]
    if (this.schema.traits.keepsSource && FLAT_TYPES[type])
      return node.isTextblock ? [textblock(FLAT_TYPES[type], this.inline(node.children))] : inner()
    if (node.isTextblock) {
      const content = this.inline(node.children)
      if (type === 'blockquote') return [container('blockquote', [textblock('paragraph', content, attrs)])]
      const alignment = node.marks.find((other) => typeOf(other) === 'alignment')
      const textAlign = attrs.textAlign ?? (alignment && String(attrsOf(alignment).align).replace('end', 'right'))
      return [textblock(type, content, { ...attrs, textAlign })]
    }
    if (type === 'image') {
      const { caption, type: _, ...image } = this.attrs(node, 'image')
      const below = typeof caption === 'string' ? [textblock('paragraph', textNodes(caption))] : []
      return [textblock('paragraph', [atom('image', image, this.marks(node))]), ...below, ...inner()]
    }
    if (['blockGroup', 'blockContainer', 'tableBody'].includes(type)) return inner()
    if (counterpart && type === 'details') {
      const summary = textblock('detailsSummary', textNodes(String(attrs.summary ?? '')))
      return [container('details', [summary, container('detailsContent', inner())])]
    }
    return [container(type, isList(node) ? asItems(inner()) : inner(), attrs)]
  }

  private marks(node: Node): Mark[] {
    const translate = (stored: Mark): Mark => {
      const role = roleOfMark(stored)
      const name = role && role !== 'source' && role !== 'thread' ? role : typeOf(stored)
      const own = name === 'verbatim' ? {} : this.attrs(stored, name)
      const { type, attrs } = inCommonForm('marks', typeOf(stored), own) ?? { type: name, attrs: own }
      return mark(type, attrs)
    }
    return [...marksOf(node).map(translate), ...(WRAP.isInSet(node.marks) ? [WRAP] : [])]
  }

  inline(nodes: readonly Node[], around: readonly Mark[] = []): Node[] {
    return nodes.flatMap((node) => {
      const marks = [...around, ...this.marks(node)]
      if (node.isText) return createText(node.text!, marks)
      const type = roleOf(node) ?? typeOf(node)
      const attrs = this.attrs(node, type)
      if (type === 'link') return this.inline(node.children, [...marks, mark('link', attrs)])
      return withChildren(atom(type, attrs, marks), this.inline(node.children))
    })
  }
}

const flatTypeOf = (unit: Node): string | undefined => flatItemType(rootOf(unit))

/** A list's children as items. Whatever stands beside an item, such as the list under it, goes into it. */
export function asItems(children: readonly Node[]): Node[] {
  return groupAdjacent(children, (child) => !isItem(child)).map(([first, ...rest]) =>
    isItem(first!) ? withChildren(first!, [...first!.children, ...rest]) : container('listItem', [first!, ...rest]),
  )
}

export const toCommon = (nodes: readonly Node[], schema: DocumentSchema, custom?: CustomBlocks): Node[] =>
  new Translator(schema, custom).blocks(nodes)

/** Text and an address for a node that the target has no type for. */
export function standInFor(node: Node): { text: string; href: string | undefined } {
  const attrs = attrsOf(node)
  const first = (...names: string[]): string | undefined =>
    names.map((name) => attrs[name]).find((value): value is string => typeof value === 'string' && value !== '')
  const href = first('href', 'url', 'src')
  if (typeOf(node) === 'footnoteReference') return { text: `[^${attrs.identifier}]`, href }
  if (attrs.latex) return { text: `$${attrs.latex}$`, href }
  return { text: inlineText(node) || (first('alt', 'name', 'title', 'shortName') ?? href ?? ''), href }
}
