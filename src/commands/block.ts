import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import { childOf, leadOf, nodesIn, type Range, rangeOf, rootOf, unitOf, wholeOf } from '../document/blocks.ts'
import { continuingList } from '../document/flat-lists.ts'
import type { Projected } from '../document/json.ts'
import { numberOf } from '../document/list-levels.ts'
import { attrsOf, isContainer, keyOf, typeOf, withChildren, withMarkup } from '../document/node.ts'
import { isFlatItem, isItem, isParagraph, isRow, roleOf } from '../document/schema/roles.ts'
import { setBlock } from './block-set.ts'
import { content, defineCommand, invalid, position, section, target, through } from './command.ts'
import { rewriteLike } from './compare.ts'
import { assertNotOnePage, type GivenContent, readContent } from './content.ts'
import type { Draft } from './draft.ts'
import { findSection, headingOf, placeInSection, sectionAt } from './find-section.ts'
import { isNumberedLike } from './levels.ts'
import { assertOutside, move, placeAt, put, remove, runOf, tidy, withNested } from './placing.ts'
import { deleteRows } from './table.ts'

export const insertionPlace = { target: target.optional(), section: section.optional(), position }

/** `read` gives the blocks for the node that they will stand in. */
export function insertBlocks(
  draft: Draft,
  args: z.output<z.ZodObject<typeof insertionPlace>>,
  read: (parent: Node) => GivenContent,
): void {
  if (args.target && args.section) throw invalid('section', 'Give "target" or "section", not both.')
  const section = args.section ? findSection(draft, args.section, 'place') : undefined
  const place = section ? placeInSection(section, args.position) : placeAt(draft, args.target, args.position)
  const given = read(place.parent.node)
  if (given.nodes.length === 0)
    throw invalid('content', 'There is nothing to insert. An empty paragraph is "::paragraph" in block.insert.')
  const isBeside = args.position !== 'start' && args.position !== 'end'
  const beside = !isBeside
    ? undefined
    : section
      ? headingOf(section)
      : args.target
        ? draft.place(args.target)
        : undefined
  // A clause that is written as the next one goes after all that is under this one.
  const label = beside && args.position !== 'before' && numberOf(beside, draft.schema)?.label
  const end =
    label && isNumberedLike(given.nodes[0]!, label) ? Math.max(sectionAt(draft, beside)!.to, place.to) : place.to
  const stored = put(draft, { ...place, from: end, to: end }, given.nodes, given.replacing, beside?.node)
  if (args.target && (args.position ?? 'after') === 'after')
    draft.tails.set(keyOf(unitOf(draft.place(args.target)).node), keyOf(stored.at(-1)!))
}

const insert = defineCommand({
  op: 'block.insert',
  help: 'Add blocks after the target, or at the end of the document. Next to a list item, they become items.',
  args: { ...content, ...insertionPlace },
  example: { content: '## Risks\n\n- Late ferry', target: 'kqzvbna', position: 'after' },
  run: (draft, args) => insertBlocks(draft, args, (parent) => readContent(draft, args, parent)),
})

/** Text given for an item, or for a block with others nested under it, replaces its own text and keeps the rest. */
function narrowToLead(range: Range, given: GivenContent): Range {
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

/** Where an item or a clause is a block of its own, one paragraph given for it is its new text, as for any other item. */
export function stayingItem(
  { doc, schema }: Draft,
  originals: readonly Node[],
  nodes: readonly Node[],
): readonly Node[] {
  const [old, fresh] = [originals, nodes].map((blocks) =>
    blocks.length === 1 ? leadOf(rootOf(blocks[0]!)).node : undefined,
  )
  if (
    !old ||
    !fresh ||
    !isParagraph(fresh) ||
    !(isFlatItem(old) || schema.hints.native?.numbersIn(doc).has(keyOf(old)))
  )
    return nodes
  const item = withMarkup(fresh, { type: typeOf(old), attrs: { ...attrsOf(old), ...attrsOf(fresh) } })
  return [fresh === nodes[0] ? item : withChildren(nodes[0]!, nodes[0]!.children.with(0, item))]
}

export const replace = defineCommand({
  op: 'block.replace',
  isDivisible: true,
  help: 'Rewrite a block, a run of blocks or the whole document ("doc"). Only what differs is changed.',
  args: {
    target: target.describe('A block id, or "doc"'),
    ...content,
    through,
    from: z
      .string()
      .optional()
      .describe('With "doc": another document to take the content from. In the mode "preview", this compares the two.'),
  },
  example: { target: 'kqzvbna', content: 'The ferry leaves at **ten**.' },
  run(draft, args) {
    if (args.from !== undefined) {
      if (args.target !== 'doc' || (args.content ?? args.nodes ?? args.through) !== undefined)
        throw invalid('from', '"from" goes with the target "doc" alone.')
      // The engine adds the document that it names.
      const { original, isSuggested } = args as { original?: Projected; isSuggested?: boolean }
      draft.assertSeen(wholeOf(draft.doc), 0)
      return rewriteLike(draft, original!, !!isSuggested || !!draft.schema.hints.native?.tracksAll)
    }
    if (args.through === undefined) assertNotOnePage(draft, args)
    const run = runOf(draft, args.target, args.through)
    const given = readContent(draft, args, run.parent.node)
    const range = args.target === 'doc' ? run : narrowToLead(run, given)
    const originals = nodesIn(range)
    const written = range === run ? given.nodes : [leadOf(rootOf(continuingList(run, given.nodes)[0]!)).node]
    const nodes = args.nodes === undefined && args.target !== 'doc' ? stayingItem(draft, originals, written) : written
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
    const named = runOf(draft, args.target, args.through)
    const range = withNested(named)
    // An id vouches only for its own block, and not for the clauses under it or the lines attached to it.
    draft.assertSeen({ ...range, to: named.from })
    draft.assertSeen({ ...range, from: named.to })
    if (nodesIn(range).some(isRow)) deleteRows(draft, range)
    else remove(draft, range)
  },
})

const moveBlocks = defineCommand({
  op: 'block.move',
  help: 'Move a block, or a run of blocks, after another.',
  args: {
    target,
    through,
    to: target.optional().describe('A block id; without one, "position" is in the document'),
    position,
  },
  example: { target: 'kqzvbna', to: 'wmrtpel', position: 'before' },
  run(draft, args) {
    const range = withNested(runOf(draft, args.target, args.through))
    if (args.to === undefined && args.position === undefined)
      throw invalid('to', 'Give "to", or the "position" start or end.')
    assertOutside(range, draft.place(args.to ?? 'doc'))
    move(draft, range, () => placeAt(draft, args.to, args.position))
  },
})

export const blockCommands = [insert, replace, deleteBlocks, moveBlocks, setBlock]
