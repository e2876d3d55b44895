/** Finding the section that a command names, and the places in and around it. */
import type { Node } from 'prosemirror-model'
import { type Block, childOf, leadOf, type Range } from '../document/blocks.ts'
import { isDefinition } from '../document/definitions.ts'
import { quote, StetError } from '../document/errors.ts'
import { nearestNames } from '../document/find.ts'
import { bareId, isId } from '../document/ids.ts'
import { isLiteral } from '../document/literals.ts'
import { typeOf } from '../document/node.ts'
import { isHeading, roleOf } from '../document/schema/roles.ts'
import { type Heading, headingPath, headingsNamed, headingsOf, sectionOf } from '../document/sections.ts'
import { inlineText } from '../document/text.ts'
import { invalid, type Position } from './command.ts'
import type { Draft } from './draft.ts'
import { placeAt, withNested } from './placing.ts'

/** The block that a heading's text or path, or any id, names. A text that looks like an id is tried as text first. */
export function findNamed(draft: Draft, name: string, need: 'place' | 'unchanged'): Block {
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
export function isClosing(node: Node): boolean {
  if (roleOf(node) === 'horizontalRule' || isDefinition(node)) return true
  const isSource = node.isTextblock && (roleOf(node) === 'sourceBlock' || node.children.every(isLiteral))
  return isSource && /^\s*(?:%%[\s\S]*%%|<!--[\s\S]*-->|\{\/\*[\s\S]*\*\/\}|\*\[.*\]:.*)$/.test(inlineText(node))
}

/** The index after a section's last block, not counting those that close it. */
export function endOfText({ parent, from, to }: Range): number {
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

export const headingOf = (range: Range): Block => leadOf(childOf(range.parent, range.from))

/** The place that a section, a block or `doc` names with `position`. */
export function placeFor(draft: Draft, to: string, position: Position | undefined): Range {
  const block = to === 'doc' ? draft.place('doc') : findNamed(draft, to, 'place')
  return isHeading(block.node) ? placeInSection(sectionOf(block), position) : placeAt(draft, to, position)
}
