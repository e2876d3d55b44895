/** Lists as Word has them: paragraphs with levels. See the trait `listLevels`. */
import type { Node } from 'prosemirror-model'
import type { Block, Range } from './blocks.ts'
import type { Numbered } from './native.ts'
import { attrsOf, keyOf, typeOf } from './node.ts'
import { isFlatItem, isHeading } from './schema/roles.ts'
import type { DocumentSchema } from './schema/schema.ts'
import { endOfBody } from './schema/word.ts'
import { levelOf } from './sections.ts'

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

/** `4.2` and `10.1` are both `0.0`, and `(b)` and `(iv)` are both `(a)`. */
export const shapeOf = (label: string): string =>
  label
    .replace(/\d+/g, '0')
    .replace(/\b(?:[ivx]+|([a-z])\1?)\b/g, 'a')
    .replace(/\b(?:[IVX]+|([A-Z])\1?)\b/g, 'A')

const isItemNumber = ({ label }: Numbered): boolean => shapeOf(label) === '(a)'

/** A numbered paragraph with all that is under it. Contracts often give all their levels one heading style, so numbers count first. */
export function clauseOf({ parent, index, node }: Block, numbers: ReadonlyMap<number, Numbered>): Range {
  const [own, siblings, end] = [numbers.get(keyOf(node))!, parent!.node.children, endOfBody(parent!.node)]
  // An item such as (a) may be in a list of its own. It ends with the clause that it stands under.
  const above = isItemNumber(own)
    ? siblings
        .slice(0, index)
        .map((one) => numbers.get(keyOf(one)))
        .findLast((number) => number && !isItemNumber(number))
    : undefined
  const isUnder = (other: Node): boolean => {
    const number = numbers.get(keyOf(other))
    if (number?.list === own.list) return number.level > own.level
    if (above && number?.list === above.list && number.level <= above.level) return false
    if (isHeading(other) && (!number || !isHeading(node) || levelOf(other) !== levelOf(node)))
      return isHeading(node) && levelOf(other) > levelOf(node)
    return (
      !number ||
      (isHeading(node) && !isHeading(other)) ||
      (number.level >= own.level && shapeOf(number.label) !== shapeOf(own.label)) ||
      number.level > own.level
    )
  }
  let to = index + 1
  while (to < end && isUnder(siblings[to]!)) to++
  // What follows the last item of a list, such as the signatures, is not part of it.
  const isLast = !isHeading(node) && (to === end || !numbers.has(keyOf(siblings[to]!)))
  while (isLast && to > index + 1 && !isFlatItem(siblings[to - 1]!)) to--
  return { parent: parent!, from: index, to }
}
