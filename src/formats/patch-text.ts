/** A patch as a person or a model reads it: a line per hunk, with `[-removed-]` and `{+inserted+}` text. */

import { clip } from '../document/errors.ts'
import type { JsonMark, JsonNode } from '../document/json.ts'
import { sameValue } from '../document/node.ts'
import { unitsOf } from '../document/patch/inline.ts'
import type { Anchor, Hunk, InlineQuote, Patch, Place } from '../document/patch/patch.ts'
import { layoutOfType } from '../document/schema/own-nodes.ts'
import { REMOVED, UNSEEN } from '../document/schema/word.ts'
import { valueText } from '../document/text.ts'

const MAX_TEXT = 600

export const markupText = ({ type, attrs }: JsonMark): string =>
  attrs ? `${type}${clip(JSON.stringify(attrs), 200)}` : type

/** How types, marks and blocks are named. */
export interface Wording {
  markup(item: JsonMark): string
  /** As `markup`, for the attributes that a change concerns, which get more room. */
  changed(item: JsonMark): string
  readonly lineBreak: string
  /** Text with what its marks hide. */
  words(node: JsonNode): string
  /** What stands before a line about a block, and before one about a whole block of this type. */
  lead(block: Anchor | Place, type?: string): string
  place(place: Place): string
  /** A change between the text before it and after it. */
  between(quote: InlineQuote, change: string): string
  /** A change to a block's type or attributes. */
  retyped(block: Anchor, change: string): string
}

const nameOf = ({ id }: Anchor): string => `[#${id}]`

const FOR_AGENTS: Wording = {
  markup: markupText,
  changed: ({ type, attrs }) => type + JSON.stringify(attrs),
  lineBreak: '\\n',
  between: ({ prefix, suffix }, middle) => prefix + middle + suffix,
  retyped: ({ opening }, markup) => `${markup} ${opening}`,
  words: ({ text }) => text!,
  lead: (block, type) => `${'id' in block ? nameOf(block) : FOR_AGENTS.place(block)} ${type ? `${type}: ` : ''}`,
  place: ({ after, before, parent }) =>
    after ? `after ${nameOf(after)}` : before ? `before ${nameOf(before)}` : `in ${nameOf(parent)}`,
}

export function textIn(node: JsonNode, wording: Wording): string {
  if ((node.type === UNSEEN || node.type === REMOVED) && 'xml' in node) return ''
  const { isPart, textAttr = '' } = layoutOfType(node.type)
  if (isPart && !node.content) return valueText(node.attrs?.[textAttr])
  if (node.text != null) return wording.words(node)
  const separator = node.content?.some((child) => child.type === 'text') ? '' : ' / '
  return node.content?.map((child) => textIn(child, wording)).join(separator) ?? `<${wording.markup(node)}>`
}

export const jsonText = (node: JsonNode): string => textIn(node, FOR_AGENTS)

function change(removed: string, inserted: string, length = MAX_TEXT): string {
  return `${removed && `[-${clip(removed, length)}-]`}${inserted && `{+${clip(inserted, length)}+}`}`
}

/** Only the attributes that differ, so that a long one which stays cannot hide them. */
function differing({ type, attrs = {} }: JsonNode, other: JsonNode, wording: Wording): string {
  const own = Object.entries(attrs).filter(([name, value]) => !sameValue(value, other.attrs?.[name]))
  return own.length === 0 ? wording.markup({ type }) : wording.changed({ type, attrs: Object.fromEntries(own) })
}

/** The text between two hunks in one block, if there is little of it. */
export function between(first: Hunk | undefined, { a }: Hunk): string | undefined {
  if (!first || !('content' in first.a) || !('content' in a) || `${first.a.block.path}` !== `${a.block.path}`)
    return undefined
  const distance = a.offset - first.a.offset - unitsOf(first.a.content).length
  return distance >= 0 && distance <= first.a.suffix.length ? first.a.suffix.slice(0, distance) : undefined
}

/**
 * For display. The difference between "creep in as" and "appear as" keeps the first space, and so is two hunks. This makes
 * one of hunks that only spaces separate, and leaves out a space that both of its sides end with.
 */
export function joinPhrases(patch: Patch): Patch {
  const joined: Hunk[] = []
  for (const [index, hunk] of patch.entries()) {
    const [last, gap] = [joined.at(-1), between(patch[index - 1], hunk)]
    if (last?.kind !== 'text' || hunk.kind !== 'text' || gap?.trim() !== '') {
      joined.push(hunk)
      continue
    }
    const texts = (['a', 'b'] as const).map((side) =>
      [last[side].content.map(jsonText).join(''), hunk[side].content.map(jsonText).join('')].join(gap),
    )
    const space = texts.every((text) => text.endsWith(' ')) ? ' ' : ''
    const side = (name: 'a' | 'b'): InlineQuote => {
      const nodes = [...last[name].content, { type: 'text', text: gap }, ...hunk[name].content].filter(
        ({ text }) => text !== '',
      )
      const end = nodes.at(-1)
      const content = space ? nodes.with(-1, { ...end!, text: end!.text?.slice(0, -1) }) : nodes
      return { ...last[name], content, suffix: space + hunk[name].suffix }
    }
    joined[joined.length - 1] = { kind: 'text', a: side('a'), b: side('b') }
  }
  return joined
}

function hunkLines(hunk: Hunk, length: number, wording: Wording): string[] {
  const [{ lead, markup, place }, textOf] = [wording, (node: JsonNode): string => textIn(node, wording)]
  switch (hunk.kind) {
    case 'text': {
      const [was, is] = [hunk.a, hunk.b].map(({ content }) => content.map(textOf).join(''))
      return [`${lead(hunk.a.block)}${wording.between(hunk.a, change(was!, is!, length))}`]
    }
    case 'marks': {
      const text = hunk.a.content.map(jsonText).join('')
      const [was, is] = [hunk.a, hunk.b].map(({ content }) =>
        [...new Set(content.flatMap((node) => node.marks?.map(markup) ?? []))].join(' '),
      )
      const marks = `(format of "${clip(text, 40)}": ${change(was!, is!)})`
      return [`${lead(hunk.a.block)}${wording.between(hunk.a, clip(text, MAX_TEXT))} ${marks}`]
    }
    case 'shell': {
      const [was, is] = [differing(hunk.a.node, hunk.b.node, wording), differing(hunk.b.node, hunk.a.node, wording)]
      return [`${lead(hunk.a.block)}${wording.retyped(hunk.a.block, change(was, is, length))}`]
    }
    case 'move':
      return [`${lead(hunk.a.block)}moves ${place(hunk.a.to)}: ${hunk.a.block.opening}`]
    case 'blocks':
      return [
        ...hunk.a.nodes.map((node, i) => lead(hunk.a.blocks[i]!, node.type) + change(textOf(node), '', length)),
        ...hunk.b.nodes.map((node) => lead(hunk.a.place, node.type) + change('', textOf(node), length)),
      ]
  }
}

/**
 * At most about `characters` long; the rest is counted. Each removed or inserted text is cut at `textLength`. Lines that
 * only remove get half the room if others need the rest, so that a long removal cannot hide what comes in its place.
 */
export function patchText(patch: Patch, characters: number, textLength = MAX_TEXT, wording = FOR_AGENTS): string {
  const lines = joinPhrases(patch)
    .flatMap((hunk) => hunkLines(hunk, textLength, wording))
    .map((line) => line.replaceAll('\n', wording.lineBreak).toWellFormed())
  const inserts = (line: string): boolean => line.includes('{+')
  const needed = lines.filter(inserts).reduce((sum, line) => sum + line.length + 1, 0)
  let [left, reserved] = [characters, Math.min(needed, characters / 2)]
  const isFull = new Set<boolean>()
  const shown = lines.filter((line, i) => {
    if (line.length + 1 > left - (inserts(line) ? 0 : Math.max(0, reserved)) && i > 0) isFull.add(inserts(line))
    if (isFull.has(inserts(line))) return false
    left -= line.length + 1
    if (inserts(line)) reserved -= line.length + 1
    return true
  })
  return [...shown, ...(shown.length < lines.length ? [`… and ${lines.length - shown.length} more`] : [])].join('\n')
}
