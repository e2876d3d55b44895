/** Finding the section that a command names, and the places in and around it. */

import type { Node } from 'prosemirror-model'
import { type Block, childOf, leadOf, type Range, walk, wholeOf } from '../document/blocks.ts'
import { isDefinition } from '../document/definitions.ts'
import { clip, quote, StetError } from '../document/errors.ts'
import { bareId, isId } from '../document/ids.ts'
import { clauseOf } from '../document/list-levels.ts'
import { isLiteral } from '../document/literals.ts'
import { nearestNames } from '../document/nearest.ts'
import { keyOf, typeOf } from '../document/node.ts'
import { isHeading, roleOf } from '../document/schema/roles.ts'
import { type Heading, headingPath, headingsNamed, headingsOf, sectionOf } from '../document/sections.ts'
import { inlineText } from '../document/text.ts'
import { invalid, type Position } from './command.ts'
import type { Draft } from './draft.ts'
import { placeAt, withNested } from './placing.ts'

/** The paragraphs that have this number, as the caller has read them: `4.2(a)`, `Article II`, or `4.2` with its heading. */
function numbered(draft: Draft, name: string, range = wholeOf(draft.doc)): Block[] {
  const [numbers, found] = [draft.schema.hints.native?.numbersIn(draft.base), [[], [], []] as Block[][]]
  const plain = (text: string): string =>
    text
      .toLowerCase()
      .replace(/^(?:section|clause|article|§)\s*/, '')
      .match(/[\p{L}\p{N}]+/gu)
      ?.join(' ') ?? ''
  const wanted = plain(name)
  if (!numbers?.size || !wanted) return []
  walk(range, (block) => {
    const { label, path } = numbers.get(keyOf(block.node)) ?? {}
    if (!label) return
    const names = [path!.join(' '), label, isHeading(block.node) ? `${label} ${inlineText(block.node)}` : '']
    found[names.map(plain).indexOf(wanted)]?.push(block)
  })
  const [, outer, inner] = /^([^(]*\w)\.?\s*(\(.+)$/.exec(name) ?? []
  if (found.flat().length > 0 || !outer) return found.find((blocks) => blocks.length > 0) ?? []
  // The items of a clause are often a list of their own, which knows nothing of the clause's number.
  return numbered(draft, outer, range).flatMap((clause) => {
    const [{ parent, from, to }, { list }] = [clauseOf(clause, numbers), numbers.get(keyOf(clause.node))!]
    const next = parent.node.children.findIndex((node, n) => n > from && numbers.get(keyOf(node))?.list === list)
    return numbered(draft, inner!, { parent, from: from + 1, to: next < 0 ? to : Math.min(next, to) })
  })
}

/** The section that a heading or a numbered paragraph begins. */
export function sectionAt(draft: Draft, block: Block): Range | undefined {
  const numbers = draft.schema.hints.native?.numbersIn(draft.doc)
  if (numbers?.has(keyOf(block.node))) return clauseOf(block, numbers)
  return isHeading(block.node) ? sectionOf(block) : undefined
}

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
  const [clause, ...others] = numbered(draft, name)
  if (clause && others.length === 0) return clause
  if (clause) {
    const matches = [clause, ...others]
      .slice(0, 10)
      .map((block) => ({ id: draft.idOf(block), text: clip(inlineText(block.node), 80) }))
    throw new StetError('AMBIGUOUS', `${others.length + 1} paragraphs have the number ${quote(name)}. Give its id.`, {
      matches,
    })
  }
  if (isId(bareId(name)) && draft.lookUp(name)) return need === 'place' ? draft.place(name) : draft.block(name)
  const above = /\d/.test(name) && /^(.*\w\)?)(?:\.\w+|\(\w+\))\.?$/.exec(name)?.[1]
  if (above && numbered(draft, above).length > 0)
    throw new StetError('NOT_FOUND', `No paragraph has the number ${quote(name)}, but there is ${above}. Read that.`, {
      nearest: [above],
    })
  const nearest = listed(nearestNames(name, headings, (heading) => heading.text))
  throw new StetError('NOT_FOUND', `There is no section ${quote(name)}. To add one, use block.insert.`, { nearest })
}

/** A section with its heading. */
export function findSection(draft: Draft, name: string, need: 'place' | 'unchanged'): Range {
  const block = findNamed(draft, name, need)
  const section = sectionAt(draft, block)
  if (!section) throw invalid('section', `The block ${name} is a ${typeOf(block.node)}, not a heading.`)
  return section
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
  const section = sectionAt(draft, block)
  return section ? placeInSection(section, position) : placeAt(draft, to, position)
}
