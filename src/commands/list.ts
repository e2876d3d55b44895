import type { Node } from 'prosemirror-model'
import { type Block, blocksIn, childOf, closest, nodesIn, rangeOf } from '../document/blocks.ts'
import { listLevelOf } from '../document/list-levels.ts'
import { keyOf, typeOf, withAttrs, withChildren, withMarkup } from '../document/node.ts'
import { carryAttrs, fitBlocks, nestsBeside } from '../document/schema/fit.ts'
import { isFlatItem, isItem, isList, roleOf } from '../document/schema/roles.ts'
import { defineCommand, invalid, target } from './command.ts'
import type { Draft } from './draft.ts'
import { containerLike, splitList, withNested } from './placing.ts'

const needs = ['listItem', 'taskItem', 'blockContainer'] as const

/** BlockNote nests any block, in its wrapper, as others nest items. */
const isUnit = (node: Node): boolean => roleOf(node) === 'blockContainer'
const holdsItems = (node: Node): boolean => isList(node) || roleOf(node) === 'blockGroup'

function findItem(draft: Draft, id: string): Block & { parent: Block } {
  const block = draft.block(id)
  const item = closest(block, (node) => isItem(node) || isUnit(node))
  if (!item?.parent) throw invalid('target', `The block ${id} is a ${typeOf(block.node)}, not a list item.`)
  return { ...item, parent: item.parent }
}

/** `item` with `nested` under it: in the list that ends it, or else in a new list like `model`. */
function nestUnder(draft: Draft, item: Node, nested: readonly Node[], model: Node): Node {
  if (nested.length === 0) return item
  const last = item.lastChild
  if (!last || !holdsItems(last)) return withChildren(item, [...item.children, containerLike(draft, model, nested)])
  const extended = withChildren(last, [...last.children, ...fitBlocks(typeOf(last), nested, draft.schema)])
  return withChildren(item, item.children.with(-1, extended))
}

/** Where items are paragraphs with levels, one moves a level with those under it. */
function shift(draft: Draft, id: string, step: 1 | -1): void {
  const item = draft.block(id)
  const level = listLevelOf(item.node)
  if (level === undefined) throw invalid('target', `The block ${id} is a ${typeOf(item.node)}, not a list item.`)
  const [own, ...under] = blocksIn(withNested(rangeOf(item)))
  const shifted = (block: Block): [Block, Node] => [
    block,
    withAttrs(block.node, { listLevel: listLevelOf(block.node)! + step }),
  ]
  draft.update(under.map(shifted))
  if (level + step < 0) leaveFlatList(draft, own!)
  else draft.update([shifted(own!)])
}

const indent = defineCommand({
  op: 'list.indent',
  help: 'Nest a list item under the one before it.',
  args: { target },
  example: { target: 'kqzvbna' },
  needs,
  run(draft, args) {
    if (draft.schema.traits.listLevels) return shift(draft, args.target, 1)
    const item = findItem(draft, args.target)
    const { node, parent, index } = item
    if (index === 0) throw invalid('target', 'The first item of a list has no item before it to go under.')
    const previous = parent.node.child(index - 1)
    if (nestsBeside(typeOf(parent.node), draft.schema) || isList(previous)) {
      const range = withNested(rangeOf(item))
      const [from, nested] = isList(previous)
        ? [index - 1, withChildren(previous, [...previous.children, ...nodesIn(range)])]
        : [index, containerLike(draft, parent.node, nodesIn(range))]
      return draft.replace({ ...range, from }, [nested])
    }
    draft.replace({ parent, from: index - 1, to: index + 1 }, [nestUnder(draft, previous, [node], parent.node)])
  },
})

function leaveFlatList(draft: Draft, lead: Block): void {
  if (!isFlatItem(lead.node)) throw invalid('target', `The ${typeOf(lead.node)} is not nested, and is not a list item.`)
  const type = draft.schema.nodes.require('paragraph')
  draft.update([[lead, withMarkup(lead.node, { type, attrs: carryAttrs(lead.node, type, draft.schema) })]])
}

const outdent = defineCommand({
  op: 'list.outdent',
  help: 'Move a list item out one level. An item of the outermost list becomes plain blocks.',
  args: { target },
  example: { target: 'kqzvbna' },
  needs,
  run(draft, args) {
    if (draft.schema.traits.listLevels) return shift(draft, args.target, -1)
    const item = findItem(draft, args.target)
    const { node, parent: list, index } = item
    const outer = list.parent!
    if (isUnit(node) && !isUnit(outer.node)) return leaveFlatList(draft, childOf(item, 0))
    if (!isItem(outer.node) && !isUnit(outer.node)) {
      // A list that is nested beside the item comes up a level with it.
      const range = withNested(rangeOf(item))
      const under = nodesIn(range)[1]?.children ?? []
      const blocks = isList(outer.node) ? [node] : fitBlocks(typeOf(outer.node), node.children, draft.schema)
      if (blocks[0] && blocks[0] !== node) draft.successors.set(keyOf(node), keyOf(blocks[0]))
      const flattened = {
        ...list,
        node: withChildren(list.node, list.node.children.toSpliced(index + 1, range.to - index - 1, ...under)),
      }
      draft.replace(rangeOf(list), splitList(draft, { parent: flattened, from: index, to: index + 1 }, blocks))
      return
    }
    // Whatever followed the item goes with it, so the text stays in its order.
    const remaining = index > 0 ? [withChildren(list.node, list.node.children.slice(0, index))] : []
    const shortened = withChildren(outer.node, [...outer.node.children.slice(0, list.index), ...remaining])
    const withFollowers = nestUnder(draft, node, list.node.children.slice(index + 1), list.node)
    const lifted = withChildren(withFollowers, [
      ...withFollowers.children,
      ...outer.node.children.slice(list.index + 1),
    ])
    draft.replace(rangeOf(outer), [shortened, ...fitBlocks(typeOf(outer.parent!.node), [lifted], draft.schema)])
  },
})

export const listCommands = [indent, outdent]
