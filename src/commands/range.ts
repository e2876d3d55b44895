/** Replacing what lies between two positions, as pasting over a selection does. */
import type { Node } from 'prosemirror-model'
import { Transform } from 'prosemirror-transform'
import { type Block, blockAt, bodyOf, rangeOf, unitOf } from '../document/blocks.ts'
import type { PositionRange } from '../document/editor-positions.ts'
import { Projector } from '../document/json.ts'
import { createNode, isContainer, markupOf, typeOf, withChildren } from '../document/node.ts'
import { isCodeBlock, isParagraph } from '../document/schema/roles.ts'
import { splitsPair } from '../document/words.ts'
import { invalid } from './command.ts'
import { type ContentArgs, jsonNodes, readContent } from './content.ts'
import type { Draft } from './draft.ts'
import { put, tidy } from './placing.ts'
import { literalText } from './replacing.ts'

/** The innermost block around a position, and the offset or child index in it. */
function placeOf(doc: Node, position: number): { block: Block; offset: number; index: number } {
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

function contentFor(draft: Draft, args: ContentArgs, block: Block): readonly Node[] {
  const { schema } = draft
  const json = jsonNodes(draft, args)
  const paragraph = (content: readonly Node[]): Node[] => [
    createNode('textblock', { type: schema.nodes.require('paragraph') }, content),
  ]
  if (json?.length && json.every((node) => schema.isInline(node.type)))
    return paragraph(new Projector(schema).inline(json))
  if (!json && isCodeBlock(block.node)) return paragraph(literalText(draft, args.content!, [], true))
  const parent = block.node.isTextblock ? unitOf(block).parent! : block
  const nodes = readContent(draft, args, typeOf(parent.node)).replacing([])
  // Markdown drops the spaces at a paragraph's ends, which matter in the middle of a line.
  const [lead, trail] = [/^ +/, /(?<! ) +$/].map((edge) =>
    literalText(draft, edge.exec(args.content ?? '')?.[0] ?? '', [], true),
  )
  const isInline = nodes.length === 1 && isParagraph(nodes[0]!) && block.node.isTextblock
  return isInline ? [withChildren(nodes[0]!, [...lead!, ...nodes[0]!.children, ...trail!])] : nodes
}

/** Positions are the projection's. Gives the range of the new content. */
export function replaceRange(draft: Draft, { from, to }: PositionRange, args: ContentArgs): PositionRange {
  for (const $end of [from, to].map((position) => draft.doc.resolve(position)))
    if ($end.textOffset > 0 && splitsPair($end.parent.child($end.index()).text!, $end.textOffset))
      throw invalid('range', 'The range ends inside a character.')
  const after = draft.doc.content.size - to
  draft.doc = new Transform(draft.doc).delete(from, to).doc
  const { block, offset, index } = placeOf(draft.doc, Math.min(from, draft.doc.content.size))
  const nodes = [...contentFor(draft, args, block)]
  if (isContainer(block.node)) put(draft, { parent: block, from: index, to: index }, nodes)
  else {
    const [head, tail] = [block.node.cut(0, offset).children, block.node.cut(offset).children]
    const isInline = nodes.every(isParagraph) && nodes.length <= 1
    const first = isInline || (isParagraph(nodes[0]!) && head.length > 0) ? (nodes.shift()?.children ?? []) : []
    const last =
      !isInline && tail.length > 0 && isParagraph(nodes.at(-1) ?? block.node) ? (nodes.pop()?.children ?? []) : []
    const own = [...head, ...first, ...(isInline ? tail : [])]
    const rest =
      isInline || tail.length === 0 ? [] : [createNode('textblock', markupOf(block.node), [...last, ...tail])]
    const blocks = [...(own.length > 0 || isInline ? [withChildren(block.node, own)] : []), ...nodes, ...rest]
    if (isInline) draft.update([[block, blocks[0]!]])
    else put(draft, rangeOf(unitOf(block)), blocks)
  }
  tidy(draft, bodyOf(draft.doc))
  return { from, to: Math.max(from, draft.doc.content.size - after) }
}
