/** How much text a change removes, which is what makes it destructive. */
import type { Node } from 'prosemirror-model'
import { nodesIn, walkNodes } from '../document/blocks.ts'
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

interface Versions {
  readonly name: string
  readonly before: Node
  readonly after: Node
}

/** The texts of the blocks that a change removes or edits (`a`), or that it adds or has edited (`b`). */
function textsOn(side: 'a' | 'b', { before, after }: Versions): string[] {
  const { edited, replaced } = changesBetween(before, after)
  const blocks = edited.map((pair) => pair[side].node)
  for (const pair of replaced) for (const node of nodesIn(pair[side])) walkNodes(node, (inner) => blocks.push(inner))
  return blocks.filter((node) => !holdsBlocks(node)).map((node) => readerText(node))
}

/** How much shorter each document gets, not counting the blocks that arrive, word for word, in another. */
function lossesOf(documents: readonly Versions[]): number[] {
  const losses = documents.map(({ before, after }) => charactersLost(before, after))
  if (documents.length === 1 || losses.every((loss) => loss <= 0)) return losses
  const arrivals = new Map<string, Versions>()
  for (const document of documents) for (const text of textsOn('b', document)) arrivals.set(text, document)
  return documents.map((document, index) => {
    const moved = textsOn('a', document).filter((text) => (arrivals.get(text) ?? document) !== document)
    return Math.max(0, losses[index]! - sum(moved.map((text) => text.length)))
  })
}

/**
 * Says so if the documents together lose more than 2,000 characters and more than half of their text, or if one of them
 * does. `earlier` is what the same call has removed before.
 */
export function destruction(documents: readonly Versions[], earlier = 0): string | undefined {
  const losses = lossesOf(documents)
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
