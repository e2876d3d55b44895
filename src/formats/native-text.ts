/** Plain text of a document that has numbers, tracked changes and hidden text: as it reads with every change accepted. */
import { type Block, childrenOf, siblingOf } from '../document/blocks.ts'
import { numberOf } from '../document/list-levels.ts'
import { attrsOf, isContainer, typeOf } from '../document/node.ts'
import { isRow } from '../document/schema/roles.ts'
import type { DocumentSchema } from '../document/schema/schema.ts'
import { groupAdjacent } from '../document/sequence.ts'
import { inlineText } from '../document/text.ts'

const isHidden = ({ marks }: Block['node']): boolean => marks.some((mark) => typeOf(mark) === 'hidden')

function ownText({ node }: Block): string {
  return groupAdjacent(node.children.filter(inlineText), (leaf, first) => isHidden(leaf) === isHidden(first))
    .map((leaves) =>
      isHidden(leaves[0]!) ? `:hidden[${leaves.map(inlineText).join('')}]` : leaves.map(inlineText).join(''),
    )
    .join('')
}

/** A paragraph whose end is deleted is part of the next one. */
const joinsNext = (block: Block | undefined): boolean =>
  !!block && !!attrsOf(block.node).deletedBy && siblingOf(block, 1)?.node.isTextblock === true

/** Undefined if nothing is left of the block. */
export function nativeText(block: Block, schema: DocumentSchema): string | undefined {
  if (isContainer(block.node)) {
    const texts = childrenOf(block).map((child) => nativeText(child, schema))
    if (texts.every((text) => text === undefined)) return undefined
    return isRow(block.node) ? texts.join('\t') : texts.filter((text) => text !== undefined).join('\n')
  }
  if (joinsNext(block)) return undefined
  let [text, number] = [ownText(block), numberOf(block, schema)]
  for (let earlier = siblingOf(block, -1); earlier && joinsNext(earlier); earlier = siblingOf(earlier, -1))
    text = ownText(earlier) + text
  return text === '' && attrsOf(block.node).deletedBy ? undefined : number?.label ? `${number.label} ${text}` : text
}
