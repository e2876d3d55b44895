/** Putting blocks into the tree and taking them out, so that lists, tables and wrappers stay whole. */

import type { Node } from 'prosemirror-model'
import {
  type Block,
  childOf,
  closest,
  contentOf,
  leadOf,
  nodesIn,
  type Range,
  rangeOf,
  rootOf,
  unitOf,
} from '../document/blocks.ts'
import { attachedTo, bodyIndexes } from '../document/containers.ts'
import { continuingList } from '../document/flat-lists.ts'
import { afterSubitems, listLevelOf } from '../document/list-levels.ts'
import { attrsOf, createNode, isContainer, keyOf, typeOf, withAttrs, withChildren } from '../document/node.ts'
import { fill, fitBlocks, shapeContainer, withFreshId } from '../document/schema/fit.ts'
import { hasHeader, layoutOf } from '../document/schema/own-nodes.ts'
import { isFrontMatter, isItem, isList, isParagraph, isRow, isTable, roleOf } from '../document/schema/roles.ts'
import { endOfBody } from '../document/schema/word.ts'
import { invalid, type Position } from './command.ts'
import { definitionsInUse } from './definitions.ts'
import type { Draft } from './draft.ts'
import { lengthenFences } from './fences.ts'
import { withLevels, withoutLabels } from './levels.ts'

const emptyRange = (parent: Block, index: number): Range => ({ parent, from: index, to: index })

/** The place that `position` names relative to a block. */
export function placeAt(draft: Draft, id: string | undefined, position: Position | undefined): Range {
  const block = draft.place(id ?? 'doc')
  if (id === undefined || id === 'doc' || position === 'start' || position === 'end') {
    if (!isContainer(block.node) || draft.schema.isLeaf(typeOf(block.node))) {
      const hint =
        roleOf(block.node) === 'heading' ? 'section.append for its section' : 'text.insert for text inside it'
      throw invalid('position', `A ${typeOf(block.node)} holds no blocks. Use "before" or "after", or ${hint}.`)
    }
    const page = layoutOf(block.node).isRecord && childOf(block, block.node.childCount - 1)
    if (page) return emptyRange(page, position === 'start' ? 0 : page.node.childCount)
    const { firstChild } = block.node
    const { from, to } = bodyIndexes(block.node)
    const start = hasHeader(block.node) || (firstChild && isFrontMatter(firstChild)) ? 1 : from
    return emptyRange(
      block,
      position === 'start' || position === 'before' ? start : Math.min(to, endOfBody(block.node)),
    )
  }
  const { parent, index, node } = unitOf(block)
  if (position === 'before')
    return emptyRange(parent!, withNested({ parent: parent!, from: index, to: index + 1 }).from)
  const tail = draft.tails.get(keyOf(node))
  const tailIndex = tail === undefined ? -1 : parent!.node.children.findIndex((child) => keyOf(child) === tail)
  return emptyRange(parent!, withNested({ parent: parent!, from: index, to: Math.max(index, tailIndex) + 1 }).to)
}

/** The range with the siblings that belong to it: the items under its own, and the lines attached to its ends. */
export function withNested({ parent, from, to }: Range): Range {
  const { children } = parent.node
  const range = { parent, from, to: to + Number(!!children[to] && isList(children[to]) && isItem(children[to - 1]!)) }
  range.to = afterSubitems(children, range.to, listLevelOf(children[from]))
  while (attachedTo(children[range.from - 1]) === 'next') range.from--
  while (attachedTo(children[range.to]) === 'previous') range.to++
  return range
}

/** The blocks from one through another. Each end may be given by the first or last block inside it. */
export function runOf(draft: Draft, target: string, through: string | undefined): Range {
  const named = draft.block(target)
  const first = unitOf(named).node.childCount > 1 ? draft.widen(named, unitOf(named)) : unitOf(named)
  if (target === 'doc') {
    draft.assertSeen(contentOf(first), 0)
    return contentOf(first)
  }
  if (through === undefined) return rangeOf(first)
  const last = unitOf(draft.block(through))
  for (let start = first; start.parent; start = start.parent) {
    for (let end = last; end.parent; end = end.parent) {
      if (end.parent.node === start.parent.node && start.index <= end.index) {
        const range = { parent: start.parent, from: start.index, to: end.index + 1 }
        draft.assertSeen(range)
        return range
      }
      if (end.index < end.parent.node.childCount - 1) break
    }
    if (start.index > 0) break
  }
  throw invalid('through', '"through" must be a block after "target", in the same list, table or other parent.')
}

/** A new container with these children, and the type and attributes of `node`, apart from its ids and its numbering. */
export function containerLike(draft: Draft, node: Node, children: readonly Node[]): Node {
  const attrs = Object.entries(attrsOf(node)).filter(([name]) => !/^(?:_hash|id|uu?id|\w+Id|start|order)$/.test(name))
  const copy = createNode('container', { type: typeOf(node), attrs: Object.fromEntries(attrs) }, children)
  return withFreshId(copy, draft.schema)
}

/** The list around `range`, cut in two with `nodes` in place of the range. */
export function splitList(draft: Draft, { parent, from, to }: Range, nodes: readonly Node[]): Node[] {
  const list = parent.node
  const [head, tail] = [list.children.slice(0, from), list.children.slice(to)]
  if (head.length === 0) return tail.length > 0 ? [...nodes, withChildren(list, tail)] : [...nodes]
  if (tail.length === 0) return [withChildren(list, head), ...nodes]
  const start = draft.schema.nodes.attrName(typeOf(list), 'start')
  const isNumbered = roleOf(list) === 'orderedList' && draft.schema.nodes.hasAttr(typeOf(list), start)
  const rest = containerLike(draft, list, tail)
  return [
    withChildren(list, head),
    ...nodes,
    isNumbered ? withAttrs(rest, { [start]: Number(attrsOf(list)[start] ?? 1) + from }) : rest,
  ]
}

/** Blocks as items of `list`, if they are lists, items or paragraphs. */
function asItems({ schema }: Draft, list: Node, nodes: readonly Node[]): Node[] | undefined {
  if (!nodes.every((node) => isList(node) || isItem(node) || isParagraph(node))) return undefined
  const itemOf = (node: Node): Node => shapeContainer({ type: schema.nodes.require('listItem') }, [node], schema)
  const items = nodes.flatMap((node) => (isList(node) ? node.children : isItem(node) ? node : itemOf(node)))
  return fitBlocks(typeOf(list), items, schema)
}

/**
 * Puts blocks in place of `range`, as its parent can hold them: in a list as items, or else between its two halves;
 * at a table's edge, beside the table. `finish` turns the reshaped blocks into the ones to store. New items
 * get the level of the one that they are put `beside`.
 */
export function put(
  draft: Draft,
  range: Range,
  nodes: readonly Node[],
  finish: (originals: readonly Node[], nodes: readonly Node[]) => Node[] = (_, given) => [...given],
  beside?: Node,
): Node[] {
  const { parent } = range
  const { schema } = draft
  const type = typeOf(parent.node)
  // Some families nest a list directly in a list, and what replaces such a one stays a list.
  const keepsLists = nodesIn(range).some(isList)
  const belongs = nodes.every((node) => (keepsLists || !isList(node)) && schema.childrenOf(type).includes(typeOf(node)))
  const items = isList(parent.node) && !belongs ? asItems(draft, parent.node, nodes) : nodes
  if (!items && parent.parent) {
    const stored = finish([], fitBlocks(typeOf(parent.parent.node), nodes, schema))
    draft.replace(rangeOf(parent), splitList(draft, range, stored))
    return stored
  }
  const table =
    (isTable(parent.node) || roleOf(parent.node) === 'tableBody') && unitOf(closest(parent, isTable) ?? parent)
  if (table && !belongs && !nodes.every(isRow)) {
    const isAtEdge = range.from === range.to && (range.from === 0 || range.to === parent.node.childCount)
    if (!isAtEdge)
      throw invalid('content', 'Only rows (| a | b |) can stand in a table. For one cell, use table.setCell.')
    return put(draft, emptyRange(table.parent!, table.index + (range.from === 0 ? 0 : 1)), nodes, finish)
  }
  const fitted = continuingList(range, fitBlocks(type, items ?? nodes, schema))
  const hasLevels = schema.traits.listLevels && !nodes.some((node) => draft.moved.has(keyOf(node)))
  const stored = hasLevels
    ? withLevels(range, finish(nodesIn(range), withoutLabels(draft, range, fitted, beside)), beside)
    : finish(nodesIn(range), fitted)
  draft.replace(range, stored)
  if (schema.traits.keepsSource) lengthenFences(draft, parent, nodesIn(range), stored)
  return stored
}

const GOES_WHEN_EMPTY = new Set([
  'blockquote',
  'table',
  'tableBody',
  'blockGroup',
  'blockContainer',
  'listItem',
  'taskItem',
])

const wasWhole = ({ schema }: Draft, node: Node): boolean =>
  schema.misfits(typeOf(node), node.children.map(typeOf)).length === 0

/** After blocks have left a parent: removes it if it only existed for them, or else gives it what it must have. */
export function tidy(draft: Draft, formerParent: Block): void {
  const block = draft.refresh(formerParent)
  if (!block) return
  const { node, parent } = block
  const isBody = !parent?.parent && (!parent || roleOf(node) === 'blockGroup')
  if (node.childCount === 0 && !isBody && (isList(node) || GOES_WHEN_EMPTY.has(roleOf(node)!))) {
    draft.replace(rangeOf(block), [])
    tidy(draft, parent!)
  } else if (node.childCount === 0 || (isItem(node) && wasWhole(draft, formerParent.node))) {
    draft.update([[block, fill(node, draft.schema)]])
  }
}

export function remove(draft: Draft, range: Range): void {
  draft.replace(range, range.to - range.from > 1 ? definitionsInUse(draft, range) : [])
  tidy(draft, range.parent)
}

/** The end or start of a list like `model` that touches the place, so that items join it; or else the place itself. */
export function intoAdjacentList(place: Range, model: Node): Range {
  const { parent, from, to } = place
  const isLike = (index: number): boolean => {
    const node = parent.node.children[index]
    return !isList(parent.node) && node !== undefined && typeOf(node) === typeOf(model)
  }
  if (isLike(from - 1)) return emptyRange(childOf(parent, from - 1), parent.node.child(from - 1).childCount)
  return isLike(to) ? emptyRange(childOf(parent, to), 0) : place
}

/** Takes the blocks out and puts them at the place that `destination` then gives. They keep their identity. */
export function move(draft: Draft, range: Range, destination: () => Range): void {
  const moved = nodesIn(range)
  for (const node of moved) draft.moved.add(keyOf(node))
  draft.replace(range, [])
  const place = isList(range.parent.node) ? intoAdjacentList(destination(), range.parent.node) : destination()
  const leavesList = isList(range.parent.node) && !isList(place.parent.node)
  const keepsWrappers = roleOf(place.parent.node) === 'blockGroup'
  const nodes = leavesList
    ? [containerLike(draft, range.parent.node, moved)]
    : keepsWrappers
      ? moved
      : moved.flatMap(unwrapped)
  const known = new Set(moved)
  put(draft, place, nodes, (_, fitted) =>
    fitted.map((node) => (known.has(node) ? node : withFreshId(node, draft.schema))),
  )
  tidy(draft, range.parent)
}

/** A block without its own wrapper, unless others are nested under it. */
const unwrapped = (node: Node): Node => (node.childCount === 1 ? leadOf(rootOf(node)).node : node)

/** Refuses a destination inside what is being moved. */
export function assertOutside(range: Range, destination: Block): void {
  const moved = new Set(nodesIn(range))
  if (closest(destination, (node) => moved.has(node))) throw invalid('to', '"to" is part of what is being moved.')
}
