/** Converts between blocks of the stored document and the locations that an editor in a browser understands. */
import type { Node } from 'prosemirror-model'
import { type Block, blockAt, findByKey, pathOf, positionIn, rootOf, siblingOf } from '../../document/blocks.ts'
import { headOf } from '../../document/characters.ts'
import type { JsonNode } from '../../document/json.ts'
import { keyOf } from '../../document/node.ts'
import { locate } from '../../document/patch/anchor.ts'
import { Units, unitsOf } from '../../document/patch/inline.ts'
import type { Anchor, Hunk, InlineQuote } from '../../document/patch/patch.ts'
import { CONTEXT, quoteAt } from '../../document/quote.ts'
import { isUnseen } from '../../document/schema/word.ts'
import { type Span, unitOffset } from '../../document/text.ts'
import { textIn } from '../../formats/patch-text.ts'
import { FOR_PEOPLE } from '../../formats/plain-wording.ts'
import type { EditorLocation, EditView, Point, TextLocation } from './protocol.d.ts'

export const blockLocation = (block: Block): EditorLocation => ({
  path: pathOf(block),
  opening: headOf(block.node.textBetween(0, Math.min(block.node.content.size, 200)), CONTEXT),
})

/** `span` is in the block's text as a reader sees it. */
export function textLocation(block: Block, span: Span): TextLocation {
  const units = { from: unitOffset(block.node, span.from), to: unitOffset(block.node, span.to) }
  // Deleted words take no room in the text, so an empty span stands for them.
  const all = new Units(block.node.children)
  while (span.from === span.to && units.from > 0 && all.at(units.from - 1) && isUnseen(all.at(units.from - 1)!.node))
    units.from--
  return { path: pathOf(block), ...quoteAt(unitsOf(block.node.children), units) }
}

export function quoteLocation(doc: Node, { block, offset, content, prefix, suffix }: InlineQuote): TextLocation {
  const found = locate(doc, block)?.block
  return { path: found ? pathOf(found) : [...block.path], offset, quote: unitsOf(content), prefix, suffix }
}

export const anchorLocations = (doc: Node, anchors: readonly (Anchor | undefined)[]): EditorLocation[] =>
  anchors
    .flatMap((anchor) => (anchor && locate(doc, anchor)?.block) ?? [])
    .filter(({ parent }) => parent)
    .map(blockLocation)

const plainText = (node: JsonNode): string => textIn(node, FOR_PEOPLE)

/** How a hunk that has not been applied shows in the document. */
export function editsOf(doc: Node, hunk: Hunk): EditView[] {
  if (hunk.kind === 'text' || hunk.kind === 'marks') {
    const spot = quoteLocation(doc, hunk.a)
    return [
      hunk.kind === 'marks'
        ? { spot, fate: 'changed' }
        : { spot, fate: 'removed', inserted: hunk.b.content.map(plainText).join('') },
    ]
  }
  if (hunk.kind !== 'blocks') return anchorLocations(doc, [hunk.a.block]).map((spot) => ({ spot, fate: 'changed' }))
  const { after, before, parent } = hunk.a.place
  const removed = anchorLocations(doc, hunk.a.blocks).map((spot): EditView => ({ spot, fate: 'removed' }))
  const beside = anchorLocations(doc, [hunk.a.blocks.at(-1) ?? after ?? before ?? parent])
  const side = hunk.a.blocks.length > 0 || after || !before ? 'after' : 'before'
  return [
    ...removed,
    ...(hunk.b.nodes.length > 0 ? beside : []).map(
      (spot): EditView => ({ spot, fate: 'kept', side, inserted: hunk.b.nodes.map(plainText).join('\n') }),
    ),
  ]
}

/** The stored block at a point in the editor's document, `shown`. If it is not saved yet, the nearest one before it. */
export function blockFor(doc: Node, shown: Node, { path }: Point): { block: Block; isExact: boolean } {
  const named = blockAt(shown, path)
  for (let block = named; block?.parent; block = siblingOf(block, -1) ?? block.parent) {
    const found = findByKey(doc, keyOf(block.node), pathOf(block))
    if (found) return { block: found, isExact: block === named }
  }
  return { block: rootOf(doc), isExact: path.length === 0 }
}

export function positionFor(doc: Node, shown: Node, point: Point): number {
  const { block, isExact } = blockFor(doc, shown, point)
  if (isExact) return positionIn(block, 0) + Math.min(point.offset, block.node.content.size)
  return block.parent ? positionIn(block.parent, block.index + 1) : 0
}
