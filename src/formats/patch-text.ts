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

export function jsonText(node: JsonNode): string {
  if ((node.type === UNSEEN || node.type === REMOVED) && 'xml' in node) return ''
  const { isPart, textAttr = '' } = layoutOfType(node.type)
  if (isPart && !node.content) return valueText(node.attrs?.[textAttr])
  const separator = node.content?.some((child) => child.type === 'text') ? '' : ' / '
  return node.text ?? node.content?.map(jsonText).join(separator) ?? `<${markupText(node)}>`
}

function change(removed: string, inserted: string, length = MAX_TEXT): string {
  return `${removed && `[-${clip(removed, length)}-]`}${inserted && `{+${clip(inserted, length)}+}`}`
}

/** Only the attributes that differ, so that a long one which stays cannot hide them. */
function differing({ type, attrs = {} }: JsonNode, other: JsonNode): string {
  const own = Object.entries(attrs).filter(([name, value]) => !sameValue(value, other.attrs?.[name]))
  return own.length > 0 ? type + JSON.stringify(Object.fromEntries(own)) : type
}

const nameOf = ({ id }: Anchor): string => `[#${id}]`

function placeText({ after, before, parent }: Place): string {
  return after ? `after ${nameOf(after)}` : before ? `before ${nameOf(before)}` : `in ${nameOf(parent)}`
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
    const side = (name: 'a' | 'b', text: string): InlineQuote => ({
      ...last[name],
      content: [{ type: 'text', text: text.slice(0, text.length - space.length) }],
      suffix: space + hunk[name].suffix,
    })
    joined[joined.length - 1] = { kind: 'text', a: side('a', texts[0]!), b: side('b', texts[1]!) }
  }
  return joined
}

function hunkLines(hunk: Hunk, length: number): string[] {
  switch (hunk.kind) {
    case 'text':
    case 'marks': {
      const [was, is] = [hunk.a, hunk.b].map(({ content }) => content.map(jsonText).join(''))
      const marksIn = (content: readonly JsonNode[]): string =>
        [...new Set(content.flatMap((node) => node.marks?.map(markupText) ?? []))].join(' ')
      const middle = hunk.kind === 'text' ? change(was!, is!, length) : clip(was!, MAX_TEXT)
      const marks =
        hunk.kind === 'marks'
          ? ` (format of "${clip(was!, 40)}": ${change(marksIn(hunk.a.content), marksIn(hunk.b.content))})`
          : ''
      return [`${nameOf(hunk.a.block)} ${hunk.a.prefix}${middle}${hunk.a.suffix}${marks}`]
    }
    case 'shell':
      return [
        `${nameOf(hunk.a.block)} ${change(differing(hunk.a.node, hunk.b.node), differing(hunk.b.node, hunk.a.node), length)} ${hunk.a.block.opening}`,
      ]
    case 'move':
      return [`${nameOf(hunk.a.block)} moves ${placeText(hunk.a.to)}: ${hunk.a.block.opening}`]
    case 'blocks':
      return [
        ...hunk.a.nodes.map(
          (node, i) => `${nameOf(hunk.a.blocks[i]!)} ${node.type}: ${change(jsonText(node), '', length)}`,
        ),
        ...hunk.b.nodes.map((node) => `${placeText(hunk.a.place)} ${node.type}: ${change('', jsonText(node), length)}`),
      ]
  }
}

/** At most about `characters` long; the rest is counted. Each removed or inserted text is cut at `textLength`. */
export function patchText(patch: Patch, characters: number, textLength = MAX_TEXT): string {
  const lines = joinPhrases(patch)
    .flatMap((hunk) => hunkLines(hunk, textLength))
    .map((line) => line.replaceAll('\n', '\\n').toWellFormed())
  let left = characters
  const fits = (line: string): boolean => {
    left -= line.length + 1
    return left >= 0
  }
  const shown = lines.filter((line, i) => fits(line) || i === 0)
  return [...shown, ...(shown.length < lines.length ? [`… and ${lines.length - shown.length} more`] : [])].join('\n')
}
