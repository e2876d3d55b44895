/** BlockNote's lists, which are only runs of wrappers whose blocks are items of one type. */
import type { Node } from 'prosemirror-model'
import { type Block, childOf, leadOf, nodesIn, type Range, siblingOf } from './blocks.ts'
import { attrsOf, cachedByNode, typeOf, withChildren, withMarkup } from './node.ts'
import { isFlatItem } from './schema/roles.ts'

/** The type of the item in a wrapper, if it holds one. */
export function flatItemType(unit: Block | undefined): string | undefined {
  const lead = unit && leadOf(unit)
  return lead && lead !== unit && isFlatItem(lead.node) ? typeOf(lead.node) : undefined
}

export const followsFlatItem = (unit: Block): boolean =>
  flatItemType(unit) !== undefined && flatItemType(unit) === flatItemType(siblingOf(unit, -1))

const numbersIn = cachedByNode((group: Node): number[] => {
  let next: number | undefined
  return group.children.map(({ firstChild: lead }) => {
    const number = next ?? Number((lead && attrsOf(lead).start) ?? 1)
    next = lead && typeOf(lead) === 'numberedListItem' ? number + 1 : undefined
    return number
  })
})

/** The number that a numbered item shows. */
export const itemNumber = (unit: Block): number => numbersIn(unit.parent!.node)[unit.index]!

/** Blocks for `range`. A number written before an item that goes on with a list says nothing about where a list starts. */
export function continuingList(range: Range, units: readonly Node[]): readonly Node[] {
  const [previous, lead] = [range.from > 0 ? childOf(range.parent, range.from - 1) : undefined, units[0]?.firstChild]
  if (!lead || flatItemType(previous) !== typeOf(lead)) return units
  const { start, ...attrs } = attrsOf(lead)
  const replaced = nodesIn(range)[0]?.firstChild
  if (start == null || (replaced && attrsOf(replaced).start === start)) return units
  return units.with(0, withChildren(units[0]!, units[0]!.children.with(0, withMarkup(lead, { attrs }))))
}
