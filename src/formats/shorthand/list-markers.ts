/** Which lists Markdown can hold, and the marker of each of their items. */
import type { Node } from 'prosemirror-model'
import { type Block, childOf, siblingOf } from '../../document/blocks.ts'
import { attrsOf, isContainer, typeOf } from '../../document/node.ts'
import { nestsBeside } from '../../document/schema/fit.ts'
import { isItem, isList, isParagraph, roleOf, TASK_STATES } from '../../document/schema/roles.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { commonAttr, shownAttrs } from './attrs.ts'

export function taskBox(state: unknown): string | undefined {
  if (state === undefined || state === TASK_STATES[0]) return '[ ] '
  return state === true || state === TASK_STATES[1] ? '[x] ' : undefined
}

export class ListMarkers {
  private readonly known = new Map<Node, ((item: Block) => string) | undefined>()

  constructor(private readonly schema: DocumentSchema) {}

  /** Gives each item's marker, if the block is a list that Markdown can hold. */
  of(list: Block): ((item: Block) => string) | undefined {
    const { node } = list
    if (!isList(node)) return undefined
    if (this.known.has(node)) return this.known.get(node)
    const role = roleOf(node)
    const start = commonAttr(node, 'start', this.schema) ?? 1
    const isTask = (item: Node): boolean =>
      this.schema.traits.mixesTasks ? roleOf(item) === 'taskItem' : role === 'taskList'
    const box = (item: Node): string | undefined => {
      const checked = commonAttr(item, 'checked', this.schema)
      if (isTask(item) && this.schema.traits.keepsSource && attrsOf(item).symbol) return `[${attrsOf(item).symbol}] `
      return isTask(item) ? taskBox(checked) : checked === undefined ? '' : undefined
    }
    const isRegular = (item: Node): boolean =>
      isContainer(item) &&
      item.childCount > 0 &&
      roleOf(item) === (isTask(item) ? 'taskItem' : 'listItem') &&
      box(item) !== undefined &&
      (!isTask(item) ||
        (isParagraph(item.child(0)) &&
          (item.child(0).childCount > 0 || Object.keys(shownAttrs(item.child(0), this.schema)).length === 0)))
    const isNested = (index: number): boolean =>
      index > 0 &&
      nestsBeside(typeOf(node), this.schema) &&
      isItem(node.child(index - 1)) &&
      typeOf(node.child(index)) === typeOf(node) &&
      this.of(childOf(list, index)) !== undefined
    const fits =
      Number.isInteger(start) &&
      (start as number) >= 0 &&
      (start as number) < 1e8 &&
      node.children.every((child, i) => isRegular(child) || isNested(i))
    // Neighbouring lists take turns with the marker, or Markdown would join them.
    const isAlike = (other: Node | undefined): boolean =>
      !!other && isList(other) && (roleOf(other) === 'orderedList') === (role === 'orderedList')
    const hasNeighbour = [-1, 1].some((step) => isAlike(siblingOf(list, step)?.node))
    const turn = hasNeighbour ? list.index : 0
    const bullet = (item: Block): string =>
      role === 'orderedList' ? `${(start as number) + item.index}${'.)'[turn % 2]} ` : `${'-*'[turn % 2]} `
    this.known.set(node, fits ? (item) => bullet(item) + box(item.node) : undefined)
    return this.known.get(node)
  }
}
