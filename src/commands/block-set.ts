import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import {
  type Block,
  blocksIn,
  childOf,
  closest,
  leadOf,
  nodesIn,
  type Range,
  rangeOf,
  rootOf,
} from '../document/blocks.ts'
import { StetError } from '../document/errors.ts'
import { type Attrs, attrsOf, createText, keyOf, typeOf, withChildren, withMarkup } from '../document/node.ts'
import { asItemOf, carryAttrs, complete, fitBlocks, shapeContainer, withFreshId } from '../document/schema/fit.ts'
import { isCodeBlock, isCodeType, isItem, isList, roleOf, roleOfType } from '../document/schema/roles.ts'
import { inlineText, mapLeaves } from '../document/text.ts'
import { attrs, defineCommand, invalid, target, through } from './command.ts'
import type { Draft } from './draft.ts'
import { intoAdjacentList, put, runOf } from './placing.ts'
import { literalText } from './replacing.ts'

/** Code holds plain text with line feeds; other blocks hold marks and hard breaks. */
function convertText(draft: Draft, node: Node, type: string): Node {
  if (isCodeBlock(node) === isCodeType(type)) return node
  if (isCodeBlock(node))
    return mapLeaves(node, ({ node: leaf }) =>
      leaf.isText ? literalText(draft, leaf.text!, leaf.marks, false) : [leaf],
    )
  return mapLeaves(node, ({ node: leaf }) => {
    if (leaf.marks.length > 0) draft.warn('A code block holds no formatting, so the marks were removed.')
    return [leaf.isText || roleOf(leaf) === 'hardBreak' ? createText(inlineText(leaf)) : leaf]
  })
}

const isListType = (type: string): boolean => /List$/.test(roleOfType(type) ?? '')

/** Puts a list, a quote or the like around blocks. New items join a list of their type that they touch. */
function wrap(draft: Draft, range: Range, type: string): void {
  const { schema } = draft
  const itemOf = (node: Node): Node => shapeContainer({ type: schema.nodes.require('listItem') }, [node], schema)
  const children = isListType(type)
    ? nodesIn(range).flatMap((node) => (isList(node) ? node.children : itemOf(node)))
    : nodesIn(range)
  const wrapper = complete(shapeContainer({ type }, children, schema), schema)
  draft.replace(range, [])
  const place = { parent: draft.refresh(range.parent)!, from: range.from, to: range.from }
  put(draft, isListType(type) ? intoAdjacentList(place, wrapper) : place, [wrapper])
}

function retype(draft: Draft, node: Node, type: string): Node {
  const { schema } = draft
  const role = roleOfType(type)
  if (!node.isTextblock && node.childCount > 0 && schema.holdsText(type)) {
    const hint = isItem(node) ? 'list.outdent takes an item out of its list.' : 'Use block.replace.'
    throw new StetError('SCHEMA_VIOLATION', `A ${typeOf(node)} holds blocks, and a ${type} holds text. ${hint}`)
  }
  if (!node.isTextblock && schema.isLeaf(typeOf(node)) && schema.holdsText(type))
    throw new StetError('SCHEMA_VIOLATION', `A ${typeOf(node)} has no text to make a ${type} of. Use block.replace.`)
  const attrs = { ...(role === 'heading' && { level: 1 }), ...carryAttrs(node, type, schema) }
  // Tasks lose their boxes in a bullet list, or nothing would change. In a numbered list they keep them if they can.
  const dropsBoxes = schema.traits.mixesTasks && role === 'bulletList' && roleOf(node) === 'taskList'
  const asItem = (child: Node): Node => (dropsBoxes ? asItemOf(type, child, schema) : child)
  const retyped = withFreshId(withMarkup(node, { type, attrs }), schema)
  if (node.isTextblock) return withChildren(retyped, convertText(draft, node, type).children)
  return withChildren(retyped, fitBlocks(type, node.children.map(asItem), schema))
}

function setAttrs(draft: Draft, node: Node, given: Attrs): Node {
  const { nodes, declared, traits } = draft.schema
  const type = typeOf(node)
  if (traits.mixesTasks && type === 'listItem' && (given.checked ?? given.symbol) != null)
    return setAttrs(draft, withMarkup(node, { type: 'taskItem' }), given)
  // A fence may say more after its language, as in ```js title="a.js", and that stays.
  const more =
    traits.keepsSource && /^\S+$/.test(String(given.language ?? ''))
      ? /\s.*/.exec(String(attrsOf(node).language ?? ''))?.[0]
      : undefined
  const reset = 'checked' in given && attrsOf(node).symbol !== undefined && traits.mixesTasks && { symbol: null }
  const changes = nodes.translate(type, more ? { ...given, language: given.language + more } : { ...reset, ...given })
  for (const name of Object.keys(changes).filter((attr) => !declared && !nodes.hasAttr(type, attr))) {
    if (name === 'checked')
      throw new StetError('SCHEMA_VIOLATION', `A ${type} is not a task. Set the type "taskList" first.`)
    draft.warn(`No ${type} had the attribute "${name}" before; an editor that lacks it will ignore it.`)
  }
  return withMarkup(node, { attrs: nodes.merge(type, attrsOf(node), changes) })
}

/** An item's id also stands for its list and its paragraph: picks the one that the type or attributes are for. */
function subjectOf(draft: Draft, block: Block, type: string | undefined, names: readonly string[]): Block {
  const { nodes } = draft.schema
  const item = isItem(block.node)
    ? block
    : block.index === 0 && block.parent && isItem(block.parent.node)
      ? block.parent
      : undefined
  if (!item) return block
  if (type) return /List$|Item$/.test(roleOfType(type) ?? '') ? (closest(item, isList) ?? block) : block
  const takesAll = ({ node }: Block): boolean =>
    names.every((name) => nodes.hasAttr(typeOf(node), nodes.attrName(typeOf(node), name)))
  return [block, item, childOf(item, 0), item.parent!].find(takesAll) ?? (names.includes('checked') ? item : block)
}

const LIST_OF_ITEM: Partial<Record<string, string>> = { listItem: 'bulletList', taskItem: 'taskList' }

/** Makes a `type` of these sibling blocks: each retyped, or all wrapped, or a quote or list taken off them. */
function setType(draft: Draft, blocks: readonly Block[], type: string): void {
  const { schema } = draft
  const [first] = blocks as [Block]
  const role = roleOf(first.node)
  if (first.node.isTextblock && !schema.holdsText(type) && !schema.isLeaf(type)) {
    wrap(draft, { parent: first.parent!, from: first.index, to: blocks.at(-1)!.index + 1 }, type)
  } else if (blocks.length === 1 && (role === 'blockquote' || isList(first.node)) && roleOfType(type) === 'paragraph') {
    const inner = first.node.children.flatMap((child) => (isItem(child) ? child.children : child))
    if (inner[0]) draft.successors.set(keyOf(first.node), keyOf(inner[0]))
    put(draft, rangeOf(first), inner)
  } else
    draft.update(
      blocks.map((block) => [block, typeOf(block.node) === type ? block.node : retype(draft, block.node, type)]),
    )
}

export const setBlock = defineCommand({
  op: 'block.set',
  help: 'Change the type or attributes of a block or a run, keeping the text. A list type on an item changes its whole list.',
  args: { target, through, type: z.string().optional().describe('A type from doc_describe'), attrs },
  example: { target: 'kqzvbna', type: 'heading', attrs: { level: 2 } },
  run(draft, args) {
    if (!args.type && !args.attrs) throw invalid('attrs', 'Give "type", "attrs" or both.')
    const { nodes } = draft.schema
    const one = (): Block => (args.target === 'doc' ? rootOf(draft.doc) : draft.block(args.target))
    const named = args.through === undefined ? [one()] : blocksIn(runOf(draft, args.target, args.through)).map(leadOf)
    const asked = args.type === undefined ? undefined : nodes.require(args.type)
    const listType = LIST_OF_ITEM[roleOfType(asked ?? '') ?? '']
    const type = named.every(({ node }) => typeOf(node) === asked)
      ? undefined
      : listType
        ? nodes.require(listType)
        : asked
    if (type && !named[0]!.parent) throw invalid('type', "The document's own type cannot be changed.")
    const subject = type && subjectOf(draft, named[0]!, type, [])
    if (subject) setType(draft, subject === named[0] ? named : [subject], type)
    for (const block of args.attrs ? named : []) {
      const current = draft.refresh(block) ?? draft.block(args.target)
      const isWrapped =
        type && typeOf(current.node) !== type && typeOf(current.parent!.node) === type && !isListType(type)
      const holder = isWrapped ? current.parent! : subjectOf(draft, current, undefined, Object.keys(args.attrs!))
      draft.update([[holder, setAttrs(draft, holder.node, args.attrs!)]])
    }
  },
})
