/** Replacing what lies between two positions, as pasting over a selection does. */

import type { Mark, Node } from 'prosemirror-model'
import { type Block, blockAt, bodyOf, closest, rangeOf, unitOf } from '../document/blocks.ts'
import type { PositionRange } from '../document/editor-positions.ts'
import { Projector } from '../document/json.ts'
import { createNode, isContainer, marksOf, markupOf, typeOf, withChildren } from '../document/node.ts'
import {
  isCell,
  isCodeBlock,
  isCodeMark,
  isItem,
  isList,
  isParagraph,
  isRow,
  isTable,
} from '../document/schema/roles.ts'
import { splitsPair } from '../document/words.ts'
import { readInline } from '../formats/shorthand/read.ts'
import { invalid } from './command.ts'
import { type ContentArgs, jsonNodes, readContent, readOptions } from './content.ts'
import type { Draft } from './draft.ts'
import { put, remove, tidy } from './placing.ts'
import { literalText } from './replacing.ts'

/** The innermost block around a position, and the offset or child index in it. */
function locate(doc: Node, position: number): { block: Block; offset: number; index: number } {
  const $position = doc.resolve(position)
  const path: number[] = []
  while (path.length < $position.depth && isContainer($position.node(path.length)))
    path.push($position.index(path.length))
  return {
    block: blockAt(doc, path)!,
    offset: position - $position.start(path.length),
    index: $position.index(path.length),
  }
}

/** The node without what lies between two positions in it. A child that is cut into stays. */
function without(node: Node, from: number, to: number): Node {
  let end = 0
  const children = node.children.flatMap((child) => {
    const start = end
    end += child.nodeSize
    if (end <= from || start >= to) return child
    if (start >= from && end <= to) return []
    if (!child.isText) return without(child, from - start - 1, to - start - 1)
    return [...(start < from ? [child.cut(0, from - start)] : []), ...(end > to ? [child.cut(to - start)] : [])]
  })
  return withChildren(node, children)
}

/** What is left of the last textblock joins the first, and the lists around each keep their shape. */
function deleteRange(draft: Draft, { from, to }: PositionRange): void {
  const [first, last] = [locate(draft.doc, from).block, locate(draft.doc, to).block]
  const [start, end] = [first, last].map(
    (block) => closest(block, (node) => isCell(node) || isRow(node) || isTable(node))?.node,
  )
  if (start !== end || (start && !isCell(start)))
    throw invalid('range', 'The range crosses the edge of a table cell. Keep it in one cell, or cover the whole table.')
  draft.doc = without(draft.doc, from, to)
  if (first.node === last.node) return
  const [head, tail] = [draft.refresh(first)!, draft.refresh(last)!]
  if (!head.node.isTextblock || !tail.node.isTextblock)
    return void (isContainer(tail.node) && tail.parent && tidy(draft, last))
  draft.update([
    [head, withChildren(head.node, [...head.node.children, ...tail.node.children])],
    [tail, withChildren(tail.node, [])],
  ])
  const unit = unitOf(draft.refresh(tail)!)
  if (unit.node.childCount <= 1) remove(draft, rangeOf(unit))
}

function contentFor(draft: Draft, args: ContentArgs, block: Block, inCode: boolean): readonly Node[] {
  const { schema } = draft
  const json = jsonNodes(draft, args)
  const paragraph = (content: readonly Node[]): Node[] => [
    createNode('textblock', { type: schema.nodes.require('paragraph') }, content),
  ]
  if (json?.length && json.every((node) => schema.isInline(node.type)))
    return paragraph(new Projector(schema).inline(json))
  if (!json && (inCode || isCodeBlock(block.node))) return paragraph(literalText(draft, args.content!, [], true))
  // Among other text, one line is inline whatever it begins with, and keeps the spaces at its ends.
  if (!json && block.node.isTextblock && block.node.childCount > 0 && !args.content!.includes('\n')) {
    const [, lead, text, trail] = /^( *)(.*[^ ])?( *)$/s.exec(args.content!)!
    const spaces = (some = ''): Node[] => literalText(draft, some, [], true)
    return paragraph([...spaces(lead), ...readInline(text ?? '', readOptions(draft)), ...spaces(trail)])
  }
  const parent = block.node.isTextblock ? unitOf(block).parent! : block
  return readContent(draft, args, typeOf(parent.node)).replacing([])
}

/** The marks that all the replaced text has or, for an insertion, that run on across the place. */
function sharedMarks(doc: Node, { from, to }: PositionRange): readonly Mark[] {
  const $from = doc.resolve(from)
  const sides =
    from === to
      ? [$from.nodeBefore, $from.nodeAfter]
      : $from.sameParent(doc.resolve(to))
        ? doc.slice(from, to).content.content
        : []
  return sides[0]?.isText
    ? marksOf(sides[0]).filter((mark) => sides.every((node) => node && mark.isInSet(node.marks)))
    : []
}

/** Positions are the projection's. Gives the range of the new content. */
export function replaceRange(draft: Draft, { from, to }: PositionRange, args: ContentArgs): PositionRange {
  for (const $end of [from, to].map((position) => draft.doc.resolve(position)))
    if ($end.textOffset > 0 && splitsPair($end.parent.child($end.index()).text!, $end.textOffset))
      throw invalid('range', 'The range ends inside a character.')
  const [after, shared] = [draft.doc.content.size - to, args.nodes ? [] : sharedMarks(draft.doc, { from, to })]
  const inherit = (node: Node): Node => (node.isText && node.marks.length === 0 ? node.mark(shared) : node)
  if (from < to) deleteRange(draft, { from, to })
  const { block, offset, index } = locate(draft.doc, Math.min(from, draft.doc.content.size))
  const nodes = [...contentFor(draft, args, block, shared.some(isCodeMark))]
  if (isContainer(block.node)) put(draft, { parent: block, from: index, to: index }, nodes)
  else {
    const [head, tail] = [block.node.cut(0, offset).children, block.node.cut(offset).children]
    const isInline = nodes.every(isParagraph) && nodes.length <= 1
    const first = isInline || (isParagraph(nodes[0]!) && head.length > 0) ? (nodes.shift()?.children ?? []) : []
    const last =
      !isInline && tail.length > 0 && isParagraph(nodes.at(-1) ?? block.node) ? (nodes.pop()?.children ?? []) : []
    const own = [...head, ...first.map(inherit), ...(isInline ? tail : [])]
    const rest =
      isInline || tail.length === 0 ? [] : [createNode('textblock', markupOf(block.node), [...last, ...tail])]
    const blocks = [...(own.length > 0 || isInline ? [withChildren(block.node, own)] : []), ...nodes, ...rest]
    const isItemsText = isItem(block.parent!.node) && block.parent!.node.childCount === 1
    if (isInline) draft.update([[block, blocks[0]!]])
    else put(draft, rangeOf(isItemsText && blocks.every(isList) ? block.parent! : unitOf(block)), blocks)
  }
  tidy(draft, bodyOf(draft.doc))
  return { from, to: Math.max(from, draft.doc.content.size - after) }
}
