/** How much text a change removes, which is what makes it destructive. */
import type { Node } from 'prosemirror-model'
import { nodesIn } from '../document/blocks.ts'
import { changesBetween } from '../document/changes.ts'
import { isContainer } from '../document/node.ts'
import { readerText } from '../document/text.ts'

const DESTRUCTIVE_CHARACTERS = 2000

const sum = (numbers: readonly number[]): number => numbers.reduce((total, one) => total + one, 0)
const holdsBlocks = (node: Node): boolean => isContainer(node) && node.childCount > 0
const lengthOf = (node: Node): number =>
  holdsBlocks(node) ? sum(node.children.map(lengthOf)) : readerText(node).length

/** How many characters shorter the text gets. */
export function charactersLost(before: Node, after: Node): number {
  const { edited, replaced } = changesBetween(before, after)
  const texts = edited.filter(({ a, b }) => !holdsBlocks(a.node) && !holdsBlocks(b.node))
  const lengthOn = (side: 'a' | 'b'): number =>
    sum([...texts.map((pair) => pair[side].node), ...replaced.flatMap((pair) => nodesIn(pair[side]))].map(lengthOf))
  return lengthOn('a') - lengthOn('b')
}

/**
 * Says so if the documents together get shorter by more than 2,000 characters, and either they or one of them lose more
 * than half. Text that moves from one to another is no loss. `earlier` is what the same call has removed before.
 */
export function destruction(
  documents: readonly { name: string; before: Node; after: Node }[],
  earlier = 0,
): string | undefined {
  const losses = documents.map(({ before, after }) => charactersLost(before, after))
  const lost = earlier + sum(losses)
  if (lost <= Math.max(earlier, DESTRUCTIVE_CHARACTERS)) return undefined
  const lengths = documents.map(({ before }) => lengthOf(before))
  const length = earlier + sum(lengths)
  if (lost * 2 > length)
    return `It removes ${lost} of the ${documents.length > 1 ? "documents'" : "document's"} ${length} characters.`
  const worst = losses.findIndex((loss, i) => loss > DESTRUCTIVE_CHARACTERS && loss * 2 > lengths[i]!)
  return (
    documents[worst] && `It removes ${losses[worst]} of the ${lengths[worst]} characters of ${documents[worst].name}.`
  )
}
