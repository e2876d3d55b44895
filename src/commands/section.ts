import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import { type Block, blocksIn, childOf, leadOf, type Range, rootOf } from '../document/blocks.ts'
import { attachedTo } from '../document/containers.ts'
import { isDefinition } from '../document/definitions.ts'
import { quote, StetError } from '../document/errors.ts'
import { nearestNames } from '../document/find.ts'
import { bareId, isId } from '../document/ids.ts'
import { isLiteral, proseText } from '../document/literals.ts'
import { keyOf, typeOf, withAttrs } from '../document/node.ts'
import { isHeading, isList, roleOf } from '../document/schema/roles.ts'
import { type Heading, headingPath, headingsNamed, headingsOf, levelOf, sectionOf } from '../document/sections.ts'
import { inlineText } from '../document/text.ts'
import { content, defineCommand, invalid, type Position, position, section } from './command.ts'
import { assertNotOnePage, readContent } from './content.ts'
import { definitionsInUse } from './definitions.ts'
import type { Draft } from './draft.ts'
import { assertOutside, move, placeAt, put, remove, withNested } from './placing.ts'

/** The block that a heading's text or path, or any id, names. A text that looks like an id is tried as text first. */
function findNamed(draft: Draft, name: string, need: 'place' | 'unchanged'): Block {
  const headings = headingsOf(draft.doc)
  const named = headingsNamed(headings, name)
  const listed = (some: readonly Heading[]): unknown[] =>
    some.map((heading) => ({ id: draft.idOf(heading.block), text: headingPath(heading) }))
  if (named.length === 1) return named[0]!.block
  if (named.length > 1) {
    const message = `${named.length} sections are called ${quote(name)}. Give its path (Outer > Inner) or its id.`
    throw new StetError('AMBIGUOUS', message, { matches: listed(named.slice(0, 10)) })
  }
  if (isId(bareId(name)) && draft.lookUp(name)) return need === 'place' ? draft.place(name) : draft.block(name)
  const nearest = listed(nearestNames(name, headings, (heading) => heading.text))
  throw new StetError('NOT_FOUND', `There is no section ${quote(name)}. To add one, use block.insert.`, { nearest })
}

/** A section with its heading. */
export function findSection(draft: Draft, name: string, need: 'place' | 'unchanged'): Range {
  const block = findNamed(draft, name, need)
  if (!isHeading(block.node)) throw invalid('section', `The block ${name} is a ${typeOf(block.node)}, not a heading.`)
  return sectionOf(block)
}

/** A rule, a definition or a comment. At the end of a section, these close it. */
function isClosing(node: Node): boolean {
  if (roleOf(node) === 'horizontalRule' || isDefinition(node)) return true
  const isSource = node.isTextblock && (roleOf(node) === 'sourceBlock' || node.children.every(isLiteral))
  return isSource && /^\s*(?:%%[\s\S]*%%|<!--[\s\S]*-->|\{\/\*[\s\S]*\*\/\}|\*\[.*\]:.*)$/.test(inlineText(node))
}

/** The index after a section's last block, not counting those that close it. */
function endOfText({ parent, from, to }: Range): number {
  let end = to
  while (end > from + 1 && isClosing(parent.node.child(end - 1))) end--
  // Comments right under a heading say something about the heading.
  if (end === from + 1) while (end < to && typeOf(parent.node.child(end)) === 'htmlBlock') end++
  return end
}

/** Before or after all of a section, or inside it at its start or end. */
export function placeInSection(section: Range, position: Position | undefined): Range {
  const { parent, from, to } = section
  const heading = withNested({ parent, from, to: from + 1 })
  const index =
    position === 'before'
      ? heading.from
      : position === 'start'
        ? heading.to
        : position === 'end'
          ? endOfText(section)
          : to
  return { parent, from: index, to: index }
}

const headingOf = (range: Range): Block => leadOf(childOf(range.parent, range.from))

const replace = defineCommand({
  op: 'section.replace',
  help: 'Rewrite all that is under a heading, subsections included. The heading stays.',
  args: { section, ...content },
  example: { section: 'Setup > Linux', content: 'Run `make install`.' },
  needs: ['heading'],
  run(draft, args) {
    assertNotOnePage(draft, args)
    const whole = findSection(draft, args.section, 'unchanged')
    draft.assertSeen(whole, levelOf(headingOf(whole).node))
    const given = readContent(draft, args, typeOf(whole.parent.node))
    // A section that is written back as it was read begins with its own heading.
    const heading = headingOf(whole).node
    const first = given.nodes[0] && leadOf(rootOf(given.nodes[0])).node
    const pastedId = /^\s*(?:<!--.*\s*)*\[#(\w+)\] #/.exec(args.content ?? '')?.[1]
    const isOwn = (): boolean =>
      (proseText(first!) === proseText(heading) && levelOf(first!) <= levelOf(heading)) ||
      (!!pastedId && draft.keyOfId(pastedId) === keyOf(heading))
    const repeatsHeading = first !== undefined && isHeading(first) && isOwn()
    const range = repeatsHeading ? whole : { ...whole, from: whole.from + 1 }
    const definitions = definitionsInUse(draft, range, given.nodes)
    put(draft, range, given.nodes, (originals, nodes) => [
      ...given.replacing(
        originals.filter((node) => !definitions.includes(node)),
        nodes,
      ),
      ...definitions,
    ])
  },
})

const append = defineCommand({
  op: 'section.append',
  help: 'Add blocks at the end of a section, after its subsections. Items continue a list that ends it.',
  args: { section, ...content },
  example: { section: 'Packing', content: '- Boots' },
  needs: ['heading'],
  run(draft, args) {
    const whole = findSection(draft, args.section, 'place')
    const { parent } = whole
    const given = readContent(draft, args, typeOf(parent.node))
    if (given.nodes.length === 0) throw invalid('content', 'There is nothing to add.')
    const first = given.nodes[0]!
    // A new section or another definition belongs after the rule or the definitions.
    const to =
      isClosing(first) || (isHeading(first) && levelOf(first) <= levelOf(headingOf(whole).node))
        ? whole.to
        : endOfText(whole)
    const last = childOf(parent, to - 1 - Number(attachedTo(parent.node.child(to - 1)) === 'previous'))
    const sortOf = (list: Node): string =>
      draft.schema.traits.mixesTasks && typeOf(list) === 'taskList' ? 'bulletList' : typeOf(list)
    const continuesList = args.nodes === undefined && isList(first) && sortOf(first) === sortOf(last.node)
    put(draft, { parent, from: to, to }, given.nodes.slice(continuesList ? 1 : 0), given.replacing)
    const end = last.node.childCount
    if (continuesList) put(draft, { parent: draft.refresh(last)!, from: end, to: end }, [first], given.replacing)
  },
})

const deleteSection = defineCommand({
  op: 'section.delete',
  help: 'Remove a section with its heading and subsections.',
  args: { section },
  example: { section: 'Old notes' },
  needs: ['heading'],
  run(draft, args) {
    const range = findSection(draft, args.section, 'unchanged')
    draft.assertSeen(range, levelOf(headingOf(range).node))
    remove(draft, range)
  },
})

const moveSection = defineCommand({
  op: 'section.move',
  help: 'Move a section with its subsections. "after" a section means after all of it.',
  args: { section, to: z.string().min(1).describe('A section, a block id, or "doc"'), position },
  example: { section: 'Risks', to: 'Budget', position: 'before' },
  needs: ['heading'],
  run(draft, args) {
    const range = findSection(draft, args.section, 'unchanged')
    const destination = args.to === 'doc' ? draft.place('doc') : findNamed(draft, args.to, 'place')
    assertOutside(range, destination)
    move(draft, range, () => {
      if (!isHeading(destination.node)) return placeAt(draft, args.to, args.position)
      return placeInSection(sectionOf(draft.refresh(destination)!), args.position)
    })
  },
})

const setLevel = defineCommand({
  op: 'section.setLevel',
  help: "Change a heading's level, and shift its subheadings by as much.",
  args: { section, level: z.int().min(1).max(6) },
  example: { section: 'Risks', level: 3 },
  needs: ['heading'],
  run(draft, args) {
    const range = findSection(draft, args.section, 'unchanged')
    const shift = args.level - levelOf(headingOf(range).node)
    const headings = blocksIn(range)
      .map(leadOf)
      .filter((block) => isHeading(block.node))
    if (shift !== 0)
      draft.update(headings.map((block) => [block, withAttrs(block.node, { level: levelOf(block.node) + shift })]))
  },
})

export const sectionCommands = [replace, append, deleteSection, moveSection, setLevel]
