import type { Node } from 'prosemirror-model'
import { type Block, closest, rangeOf } from '../document/blocks.ts'
import { keyOf, typeOf, withChildren } from '../document/node.ts'
import { fitBlocks } from '../document/schema/fit.ts'
import { isItem, isList } from '../document/schema/roles.ts'
import { defineCommand, invalid, target } from './command.ts'
import type { Draft } from './draft.ts'
import { cloneShell, splitList } from './placing.ts'

const needs = ['listItem', 'taskItem'] as const

function findItem(draft: Draft, id: string): Block & { parent: Block } {
  const block = draft.block(id)
  const item = closest(block, isItem)
  if (!item?.parent) throw invalid('target', `The block ${id} is a ${typeOf(block.node)}, not a list item.`)
  return { ...item, parent: item.parent }
}

/** `item` with `nested` under it: in the list that ends it, or else in a new list like `model`. */
function nestUnder(draft: Draft, item: Node, nested: readonly Node[], model: Node): Node {
  if (nested.length === 0) return item
  const last = item.lastChild
  if (!last || !isList(last)) return withChildren(item, [...item.children, cloneShell(draft, model, nested)])
  const extended = withChildren(last, [...last.children, ...fitBlocks(typeOf(last), nested, draft.schema)])
  return withChildren(item, item.children.with(-1, extended))
}

const indent = defineCommand({
  op: 'list.indent',
  help: 'Nest a list item under the one before it.',
  args: { target },
  example: { target: 'kqzvbna' },
  needs,
  run(draft, args) {
    const { node, parent, index } = findItem(draft, args.target)
    if (index === 0) throw invalid('target', 'The first item of a list has no item before it to go under.')
    draft.replace({ parent, from: index - 1, to: index + 1 }, [
      nestUnder(draft, parent.node.child(index - 1), [node], parent.node),
    ])
  },
})

const outdent = defineCommand({
  op: 'list.outdent',
  help: 'Move a list item out one level. An item of the outermost list becomes plain blocks.',
  args: { target },
  example: { target: 'kqzvbna' },
  needs,
  run(draft, args) {
    const item = findItem(draft, args.target)
    const { node, parent: list, index } = item
    const outer = list.parent!
    if (!isItem(outer.node)) {
      const blocks = isList(outer.node) ? [node] : fitBlocks(typeOf(outer.node), node.children, draft.schema)
      if (blocks[0] && blocks[0] !== node) draft.successors.set(keyOf(node), keyOf(blocks[0]))
      draft.replace(rangeOf(list), splitList(draft, rangeOf(item), blocks))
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
