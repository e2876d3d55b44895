/**
 * Merges written blocks with the blocks they replace. Whatever shorthand shows is taken from the writing, and whatever
 * it hides from the original, so writing back what was read gives the very same nodes.
 */

import type { Node } from 'prosemirror-model'
import { leadOf, rootOf } from '../../document/blocks.ts'
import { CONTAINER, TITLE } from '../../document/containers.ts'
import { proseSpan } from '../../document/literals.ts'
import { matchBlocks } from '../../document/matching.ts'
import { createNode, isContainer, keyOf, markupOf, typeOf, withChildren, withMarkup } from '../../document/node.ts'
import { complete, joinRuns } from '../../document/schema/fit.ts'
import { hasHeader, layoutOf } from '../../document/schema/own-nodes.ts'
import {
  isCell,
  isCodeBlock,
  isItem,
  isList,
  isParagraph,
  isRow,
  isTable,
  roleOf,
} from '../../document/schema/roles.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { inlineText, readerText } from '../../document/text.ts'
import type { CustomBlocks } from '../custom-blocks.ts'
import { signatureOf } from './attrs.ts'
import { mergeInline } from './merge-inline.ts'
import { mergeLeftovers } from './merge-leftovers.ts'
import { mergeMarkup } from './merge-markup.ts'
import type { Written } from './read.ts'

/** Attributes that Markdown's own syntax sets or, by silence, resets. */
const SYNTAX_ATTRS = new Set([
  'start',
  'order',
  'language',
  'params',
  'alt',
  'title',
  'colspan',
  'rowspan',
  'alert',
  'symbol',
  'closed',
  'indented',
])

const sortOf = (node: Node): string =>
  isCell(node) ? 'cell' : roleOf(node) === 'sourceBlock' ? typeOf(node) : (roleOf(node) ?? typeOf(node))
const leadKey = (node: Node): number => keyOf(leadOf(rootOf(node)).node)
const isBody = (node: Node): boolean => roleOf(node) === 'tableBody'

/** Shorthand shows only the first line of a record, which is its cells. A block with a header is known by its title. */
const shownText = (node: Node): string =>
  hasHeader(node) || layoutOf(node).isRecord ? readerText(node, 1000).split('\n', 1)[0]! : readerText(node)

function canContinue(a: Node, b: Node): boolean {
  if (sortOf(a) === sortOf(b)) return true
  if (typeOf(a) === TITLE || typeOf(b) === TITLE) return false
  return a.type === b.type && [(node: Node) => node.isTextblock, isList, isItem].some((test) => test(a) && test(b))
}

/** Shorthand shows the tags that open and close a container without their indentation, so they keep it. */
function withIndents(container: Node, children: readonly Node[]): Node[] {
  const edges = new Map([container.firstChild!, container.lastChild!].map((edge) => [keyOf(edge), edge]))
  return children.map((child) => {
    const edge = edges.get(keyOf(child))
    return edge && isCodeBlock(child) && inlineText(edge).trim() === inlineText(child) ? edge : child
  })
}

class Merger {
  constructor(
    private readonly written: Omit<Written, 'nodes'>,
    private readonly schema: DocumentSchema,
    private readonly keyOfId: (id: string) => number | undefined,
    private readonly custom: CustomBlocks | undefined,
  ) {}

  blocks(originals: readonly Node[], nodes: readonly Node[]): Node[] {
    return this.match(originals, nodes).map((i, j) =>
      i < 0 ? complete(nodes[j]!, this.schema) : this.block(originals[i]!, nodes[j]!),
    )
  }

  inline(originals: readonly Node[], written: readonly Node[]): readonly Node[] {
    return mergeInline(originals, written, this.schema)
  }

  match(originals: readonly Node[], nodes: readonly Node[]): number[] {
    const indexByKey = new Map(originals.map((node, i) => [leadKey(node), i]))
    const signature = (node: Node): string => `${sortOf(node)}:${shownText(node) || this.atomSignature(node)}`
    const signaturesA: (string | number)[] = originals.map(signature)
    const signaturesB = nodes.map((node) => {
      const key = this.namedKey(node)
      const index = key === undefined ? undefined : indexByKey.get(key)
      if (index === undefined) return signature(node)
      indexByKey.delete(key!)
      signaturesA[index] = key!
      return key!
    })
    return matchBlocks(originals, nodes, { signaturesA, signaturesB, canContinue })
  }

  markup(original: Node, written: Node): Node {
    const isNamed = this.written.named.has(keyOf(written))
    const keepsType = sortOf(original) === sortOf(written) && !isNamed
    // A caller who pastes no id may never have read the block, so leaving out its `{textAlign=center}` resets nothing.
    const isInformed = isNamed || this.written.ids.has(keyOf(written))
    const markup = mergeMarkup(original, written, this.schema, {
      type: typeOf(keepsType ? original : written),
      resets: (name) => (isInformed || SYNTAX_ATTRS.has(name)) && !(name === 'rowspan' && this.written.loneRows),
    })
    return markup === markupOf(original) ? original : withMarkup(original, markup)
  }

  block(original: Node, written: Node): Node {
    if (original === written) return original
    const custom = this.custom?.merge(original, written, this)
    if (custom) return custom
    const updated = this.markup(original, written)
    if (original.isTextblock) {
      if (isContainer(written) && written.childCount > 0)
        return complete(withMarkup(written, markupOf(updated)), this.schema)
      return withChildren(updated, mergeInline(original.children, this.withAttachment(original, written), this.schema))
    }
    const paragraph = (): Node =>
      createNode('textblock', { type: this.schema.nodes.require('paragraph') }, written.content)
    const children = isContainer(written)
      ? written.children
      : written.childCount + original.childCount > 0
        ? [paragraph()]
        : []
    const merged =
      isTable(original) && original.children.some(isBody) && !this.written.named.has(keyOf(written))
        ? this.rows(original, children)
        : this.blocks(original.children, children)
    const result = withChildren(updated, typeOf(original) === CONTAINER ? withIndents(original, merged) : merged)
    return result === original ? original : joinRuns(result, this.schema)
  }

  /** An id or the like stays at the end of its block, unless the caller has seen it there or has written another. */
  private withAttachment(original: Node, written: Node): readonly Node[] {
    const [text, { to }] = [inlineText(original), proseSpan(original)]
    const isKept = to < text.length && proseSpan(written).to === inlineText(written).length && written.childCount > 0
    if (
      !isKept ||
      this.written.ids.has(keyOf(written)) ||
      typeOf(original) !== typeOf(written) ||
      typeOf(original) === TITLE
    )
      return written.children
    return [...written.children, ...original.cut(original.content.size - (text.length - to)).children]
  }

  /** A pipe table does not show the wrappers around its rows, so each row goes back to its own or its neighbour's. */
  private rows(table: Node, written: readonly Node[]): Node[] {
    const rowsIn = (children: readonly Node[]): Node[] =>
      children.flatMap((child) => (isBody(child) ? child.children : child))
    const homes = new Map(table.children.flatMap((body, i) => rowsIn([body]).map((row) => [keyOf(row), i])))
    const groups = table.children.map((): Node[] => [])
    let home = 0
    for (const row of this.blocks(rowsIn(table.children), rowsIn(written))) {
      home = Math.max(home, homes.get(keyOf(row)) ?? 0)
      groups[home]!.push(row)
    }
    return groups.flatMap((rows, i) =>
      isBody(table.child(i)) && rows.length > 0 ? withChildren(table.child(i), rows) : rows,
    )
  }

  private atomSignature(node: Node): string {
    if (isRow(node) || isCell(node) || isItem(node) || isParagraph(node)) return ''
    return node.childCount > 0 ? sortOf(node) : signatureOf(node, this.schema)
  }

  namedKey(node: Node): number | undefined {
    const id = this.written.ids.get(leadKey(node))
    return id === undefined ? undefined : this.keyOfId(id)
  }
}

/** `keyOfId` gives the key of the block that an id in the writing names. */
export function mergeBlocks(
  originals: readonly Node[],
  written: Written,
  schema: DocumentSchema,
  keyOfId: (id: string) => number | undefined,
  custom?: CustomBlocks,
): Node[] {
  const merger = new Merger(written, schema, keyOfId, custom)
  const merged = merger.blocks(originals, written.nodes)
  const others = new Set(originals)
  // An original that is handed back shares its marks with other blocks, where they are not new.
  const fresh = written.nodes.filter((node) => !others.has(node))
  const changed = merged.filter((node) => !others.delete(node))
  if (changed.length === 0 || others.size === 0) return merged
  const restored = mergeLeftovers(changed, {
    originals: [...others],
    written: fresh,
    schema,
    namedKey: (node) => merger.namedKey(node),
    mergeBlock: (original, node) => merger.block(original, node),
  })
  const successors = new Map(changed.map((node, i) => [node, restored[i]!]))
  return merged.map((node) => successors.get(node) ?? node)
}
