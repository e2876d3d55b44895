import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import {
  type Block,
  childOf,
  closest,
  leadOf,
  nodesIn,
  type Range,
  rangeOf,
  rootOf,
  unitOf,
} from '../document/blocks.ts'
import { StetError } from '../document/errors.ts'
import {
  type Attrs,
  attrsOf,
  createText,
  isContainer,
  keyOf,
  typeOf,
  withChildren,
  withMarkup,
} from '../document/node.ts'
import { carryAttrs, complete, fitBlocks, shapeContainer, withFreshId } from '../document/schema/fit.ts'
import { isCodeBlock, isItem, isList, isRow, roleOf, roleOfType } from '../document/schema/roles.ts'
import { inlineText, mapLeaves } from '../document/text.ts'
import { attrs, content, defineCommand, invalid, position, target, through } from './command.ts'
import { assertNotOnePage, type Content, readContent } from './content.ts'
import type { Draft } from './draft.ts'
import { assertOutside, move, placeAt, put, remove, runOf, tidy } from './placing.ts'
import { deleteRows } from './table.ts'
import { literalText } from './text.ts'

const insert = defineCommand({
  op: 'block.insert',
  help: 'Add blocks after the target, or at the end of the document. Next to a list item, they become items.',
  args: { ...content, target: target.optional(), position },
  example: { content: '## Risks\n\n- Late ferry', target: 'kqzvbna', position: 'after' },
  run(draft, args) {
    const place = placeAt(draft, args.target, args.position)
    const given = readContent(draft, args, typeOf(place.parent.node))
    if (given.nodes.length === 0)
      throw invalid('content', 'There is nothing to insert. An empty paragraph is "::paragraph".')
    const stored = put(draft, place, given.nodes, given.replacing)
    if (args.target && (args.position ?? 'after') === 'after') {
      draft.tails.set(keyOf(unitOf(draft.place(args.target)).node), keyOf(stored.at(-1)!))
    }
  },
})

/** Text given for an item, or for a block with others nested under it, replaces its own text and keeps the rest. */
function narrowToLead(range: Range, given: Content): Range {
  const [node, ...others] = nodesIn(range)
  if (!node || others.length > 0 || given.nodes.length !== 1 || !isContainer(node) || node.childCount === 0)
    return range
  const lead = childOf(childOf(range.parent, range.from), 0)
  const replacement = given.nodes[0]!
  const isOwnText = isItem(node)
    ? roleOf(replacement) === 'paragraph'
    : leadOf(rootOf(node)).node !== node && replacement.childCount === 1
  return isOwnText && lead.node.isTextblock ? rangeOf(lead) : range
}

const replace = defineCommand({
  op: 'block.replace',
  help: 'Rewrite a block, a run of blocks or the whole document ("doc"). Only what differs is changed.',
  args: { target: target.describe('A block id, or "doc"'), ...content, through },
  example: { target: 'kqzvbna', content: 'The ferry leaves at **ten**.' },
  run(draft, args) {
    if (args.target === 'doc') assertNotOnePage(args)
    const run = runOf(draft, args.target, args.through)
    const given = readContent(draft, args, typeOf(run.parent.node))
    const range = args.target === 'doc' ? run : narrowToLead(run, given)
    const originals = nodesIn(range)
    const nodes = range === run ? given.nodes : [leadOf(rootOf(given.nodes[0]!)).node]
    const stored = put(draft, range, nodes, given.replacing)
    tidy(draft, range.parent)
    if (args.target === 'doc' || stored.length === 0) return
    const keys = new Set(stored.map(keyOf))
    for (const [original, successor] of [
      [originals[0]!, stored[0]!],
      [originals.at(-1)!, stored.at(-1)!],
    ] as const) {
      if (!keys.has(keyOf(original)) && !draft.successors.has(keyOf(original)))
        draft.successors.set(keyOf(original), keyOf(successor))
    }
    const named = draft.successors.get(keyOf(originals.at(-1)!)) ?? keyOf(originals.at(-1)!)
    draft.tails.set(named, keyOf(stored.at(-1)!))
  },
})

const deleteBlocks = defineCommand({
  op: 'block.delete',
  help: 'Remove a block, or a run of blocks.',
  args: { target, through },
  example: { target: 'kqzvbna', through: 'wmrtpel' },
  run(draft, args) {
    const range = runOf(draft, args.target, args.through)
    if (nodesIn(range).some(isRow)) deleteRows(draft, range)
    else remove(draft, range)
  },
})

const moveBlocks = defineCommand({
  op: 'block.move',
  help: 'Move a block, or a run of blocks, after another.',
  args: { target, through, to: target.describe('A block id, or "doc"'), position },
  example: { target: 'kqzvbna', to: 'wmrtpel', position: 'before' },
  run(draft, args) {
    const range = runOf(draft, args.target, args.through)
    assertOutside(range, draft.place(args.to))
    move(draft, range, () => placeAt(draft, args.to, args.position))
  },
})

/** Code holds plain text with line feeds; other blocks hold marks and hard breaks. */
function convertText(draft: Draft, node: Node, type: string): Node {
  if (isCodeBlock(node) === (roleOfType(type) === 'codeBlock')) return node
  if (isCodeBlock(node))
    return mapLeaves(node, ({ node: leaf }) =>
      leaf.isText ? literalText(draft, leaf.text!, leaf.marks, false) : [leaf],
    )
  return mapLeaves(node, ({ node: leaf }) => {
    if (leaf.marks.length > 0) draft.warn('A code block holds no formatting, so the marks were removed.')
    return [leaf.isText || roleOf(leaf) === 'hardBreak' ? createText(inlineText(leaf)) : leaf]
  })
}

/** The node that takes the block's place when it becomes a `type`: itself retyped, or a list or quote around it. */
function retype(draft: Draft, node: Node, type: string): Node {
  const { schema } = draft
  const role = roleOfType(type)
  if (node.isTextblock && !schema.holdsText(type) && !schema.isLeaf(type)) {
    const isListType = role === 'bulletList' || role === 'orderedList' || role === 'taskList'
    const child = isListType ? shapeContainer({ type: schema.nodes.require('listItem') }, [node], schema) : node
    return complete(shapeContainer({ type }, [child], schema), schema)
  }
  if (!node.isTextblock && node.childCount > 0 && schema.holdsText(type)) {
    const hint = isItem(node) ? 'list.outdent takes an item out of its list.' : 'Use block.replace.'
    throw new StetError('SCHEMA_VIOLATION', `A ${typeOf(node)} holds blocks, and a ${type} holds text. ${hint}`)
  }
  const attrs = { ...(role === 'heading' && { level: 1 }), ...carryAttrs(node, type, schema) }
  const retyped = withFreshId(withMarkup(node, { type, attrs }), schema)
  return withChildren(
    retyped,
    node.isTextblock ? convertText(draft, node, type).children : fitBlocks(type, node.children, schema),
  )
}

function setAttrs(draft: Draft, node: Node, given: Attrs): Node {
  const { nodes, declared } = draft.schema
  const type = typeOf(node)
  const changes = nodes.translate(type, given)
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
  return [block, item, childOf(item, 0), item.parent!].find(takesAll) ?? block
}

const LIST_OF_ITEM: Partial<Record<string, string>> = { listItem: 'bulletList', taskItem: 'taskList' }

const set = defineCommand({
  op: 'block.set',
  help: "Change a block's type or attributes, keeping its text. A list type on an item changes its whole list.",
  args: { target, type: z.string().optional().describe('A type from doc_describe'), attrs },
  example: { target: 'kqzvbna', type: 'heading', attrs: { level: 2 } },
  run(draft, args) {
    if (!args.type && !args.attrs) throw invalid('attrs', 'Give "type", "attrs" or both.')
    const { nodes } = draft.schema
    const named = args.target === 'doc' ? rootOf(draft.doc) : draft.block(args.target)
    const asked = args.type === undefined ? undefined : nodes.require(args.type)
    const listType = LIST_OF_ITEM[roleOfType(asked ?? '') ?? '']
    const type = asked === typeOf(named.node) ? undefined : listType ? nodes.require(listType) : asked
    if (type && !named.parent) throw invalid('type', "The document's own type cannot be changed.")
    if (type) {
      const subject = subjectOf(draft, named, type, [])
      if (typeOf(subject.node) !== type) draft.update([[subject, retype(draft, subject.node, type)]])
    }
    if (!args.attrs) return
    const current = draft.refresh(named)!
    const wrapper =
      type && typeOf(current.node) !== type && typeOf(current.parent!.node) === type && !isList(current.parent!.node)
    const subject = wrapper ? current.parent! : subjectOf(draft, current, undefined, Object.keys(args.attrs))
    draft.update([[subject, setAttrs(draft, subject.node, args.attrs)]])
  },
})

export const blockCommands = [insert, replace, deleteBlocks, moveBlocks, set]
