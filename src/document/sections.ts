/** Headings, and the sections they begin. */

import type { Node } from 'prosemirror-model'
import { type Block, bodyOf, childOf, leadOf, type Range, unitOf, walk, wholeOf } from './blocks.ts'
import { attachedTo, bodyIndexes } from './containers.ts'
import { clip } from './errors.ts'
import { loosely } from './find.ts'
import { proseText } from './literals.ts'
import { attrsOf } from './node.ts'
import { isFrontMatter, isHeading } from './schema/roles.ts'
import { endOfBody } from './schema/word.ts'
import { inlineText, readerText } from './text.ts'
import { VisibleText } from './visible.ts'

export interface Heading {
  readonly block: Block
  readonly level: number
  readonly text: string
  /** The heading whose section this one is in. */
  readonly above: Heading | undefined
}

export const levelOf = (heading: Node): number => Number(attrsOf(heading).level) || 1

export function headingsIn(range: Range): Heading[] {
  const headings: Heading[] = []
  walk(range, (block) => {
    if (!isHeading(block.node)) return
    const level = levelOf(block.node)
    let above = headings.at(-1)
    while (above && above.level >= level) above = above.above
    headings.push({ block, level, text: proseText(block.node), above })
  })
  return headings
}

export const headingsOf = (doc: Node): Heading[] => headingsIn(wholeOf(doc))

export function headingPath(heading: Heading): string {
  return heading.above ? `${headingPath(heading.above)} > ${heading.text}` : heading.text
}

/** The heading and its siblings up to the next heading of the same or a higher level. */
export function sectionOf(heading: Block): Range {
  const { parent, index } = unitOf(heading)
  const endsSection = (node: Node): boolean => isHeading(node) && levelOf(node) <= levelOf(heading.node)
  let to = index + 1
  const end = Math.min(bodyIndexes(parent!.node).to, endOfBody(parent!.node))
  while (to < end && !endsSection(leadOf(childOf(parent!, to)).node)) to++
  while (to < end && attachedTo(parent!.node.child(to - 1)) === 'next') to--
  return { parent: parent!, from: index, to }
}

/** A heading is also known with its id after it, and without its badges and the like. */
const namesOf = ({ text, block: { node } }: Heading): string[] =>
  node.childCount > 1 ? [text, inlineText(node), VisibleText.of(node)?.text ?? text] : [text]

const exactly = (text: string): string => text.trim()
const caseless = (text: string): string => loosely(text).toLowerCase()

/** The headings that a text or a path (`Setup > Linux`) names, by the strictest reading that finds any. */
export function headingsNamed(headings: readonly Heading[], name: string): Heading[] {
  const readings = [[name], [name.replace(/^#{1,6} /, '')], name.split(/\s*>\s*/)]
  for (const fold of [exactly, loosely, caseless]) {
    for (const steps of readings) {
      const wanted = steps.map(fold)
      const found = headings.filter((heading) => {
        if (!namesOf(heading).some((text) => fold(text) === wanted.at(-1))) return false
        let step = wanted.length - 2
        for (let { above } = heading; above && step >= 0; above = above.above) {
          if (fold(above.text) === wanted[step]) step--
        }
        return step < 0
      })
      if (found.length > 0) return found
    }
  }
  return []
}

/** The first heading near the top, or else the first text. */
export function titleOf(doc: Node): string {
  const body = bodyOf(doc)
  const opening = { parent: body, from: 0, to: Math.min(body.node.childCount, 10) }
  const heading = headingsIn(opening).find(({ text }) => text.trim() !== '')
  const skip = doc.firstChild && isFrontMatter(doc.firstChild) ? doc.firstChild.nodeSize : 0
  return clip((heading?.text ?? readerText(skip ? doc.cut(skip) : doc, 1000)).trim().split('\n')[0]!, 80)
}
