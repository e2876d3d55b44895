/** Lists as Word has them: paragraphs with levels. See the trait `listLevels`. */
import type { Node } from 'prosemirror-model'
import type { Block, Range } from './blocks.ts'
import type { Numbered } from './native.ts'
import { attrsOf, keyOf, typeOf } from './node.ts'
import { isFlatItem, isHeading } from './schema/roles.ts'
import type { DocumentSchema } from './schema/schema.ts'
import { endOfBody } from './schema/word.ts'

/** Undefined unless the node is an item with a level. */
export const listLevelOf = (node: Node | undefined): number | undefined =>
  node && isFlatItem(node) ? (attrsOf(node).listLevel as number | undefined) : undefined

/** The number that is drawn before a paragraph. */
export const numberOf = (block: Block, { hints }: DocumentSchema): Numbered | undefined =>
  hints.native?.numbersIn(rootNodeOf(block)).get(keyOf(block.node))

const rootNodeOf = (block: Block): Node => (block.parent ? rootNodeOf(block.parent) : block.node)

/** The index after the items that are under the one before `index`. */
export function afterSubitems(
  siblings: readonly Node[],
  index: number,
  level = listLevelOf(siblings[index - 1]),
): number {
  let end = index
  while (level !== undefined && listLevelOf(siblings[end])! > level) end++
  return end
}

/** How far shorthand indents an item: a step for each bullet that it is under. A number shows its own level. */
export function shownDepth(siblings: readonly Node[], index: number): number {
  let [depth, level] = [0, listLevelOf(siblings[index]) ?? 0]
  for (let n = index; level > 0 && siblings[n] && typeOf(siblings[n]!) === 'bulletListItem'; n--)
    if (listLevelOf(siblings[n])! < level) [depth, level] = [depth + 1, listLevelOf(siblings[n])!]
  return depth
}

/** A numbered paragraph with all that follows it, up to a heading or the next number that is not under it. */
export function clauseOf({ parent, index, node }: Block, numbers: ReadonlyMap<number, Numbered>): Range {
  const [{ level }, siblings, end] = [numbers.get(keyOf(node))!, parent!.node.children, endOfBody(parent!.node)]
  const isUnder = (other: Node): boolean =>
    (numbers.get(keyOf(other))?.level ?? (isHeading(other) ? -1 : Infinity)) > level
  let to = index + 1
  while (to < end && isUnder(siblings[to]!)) to++
  // What follows the last clause of its level, such as the signatures, is not part of it.
  const isLast = numbers.get(keyOf(siblings[to] ?? node))?.level === undefined || to === end
  if (isLast)
    while (to > index + 1 && !numbers.has(keyOf(siblings[to - 1]!)) && listLevelOf(siblings[to - 1]) === undefined) to--
  return { parent: parent!, from: index, to }
}
