/** The markers that say which text a comment is about. */

import { setIfUndefined } from 'lib0/map'
import type { Node } from 'prosemirror-model'
import {
  type Block,
  childOf,
  closest,
  findByKey,
  pathOf,
  rangeOf,
  replaceBlocks,
  walk,
  wholeOf,
} from '../../document/blocks.ts'
import { clip, StetError } from '../../document/errors.ts'
import type { CommentRanges, Location } from '../../document/native.ts'
import { attrsOf, createNode, keyOf, typeOf, withChildren } from '../../document/node.ts'
import { Units } from '../../document/patch/inline.ts'
import { isStory, UNSEEN } from '../../document/schema/word.ts'
import { inlineText } from '../../document/text.ts'
import type { WordFile } from './file.ts'
import { continuing, isInsertion, isNote, isTextBox, keptOf } from './nodes.ts'
import { Reader } from './read.ts'
import { partOf, rewriteStories } from './stories.ts'
import { withUniqueIds } from './tracking.ts'
import { xmlOf } from './write.ts'
import { attrIn, tag } from './xml.ts'

const MARKER = /<w:comment(RangeStart|RangeEnd|Reference)\s[^>]*\/>/g

export const commentNumbersIn = (xml: string): string[] => xml.match(MARKER)?.map((one) => attrIn(one, 'w:id')!) ?? []

const MAX_QUOTE = 1000

/** What a comment has covered so far. */
interface Covered {
  /** One for each paragraph. */
  locations: Location[]
  text: string
  deleted: string
}

/** A comment without a range is on the paragraph that has its reference. */
export function commentsIn(doc: Node): Map<string, Location> {
  const [all, open] = [new Map<string, Covered>(), new Map<string, Covered>()]
  walk(wholeOf(doc), (block) => {
    const markersIn = (xml = ''): void => {
      for (const [marker, kind] of xml.includes('<w:comment') ? xml.matchAll(MARKER) : []) {
        const number = attrIn(marker, 'w:id')!
        const covered = setIfUndefined(
          all,
          number,
          (): Covered => ({ text: '', deleted: '', locations: kind === 'Reference' ? [{ block }] : [] }),
        )
        if (kind === 'RangeStart') open.set(number, covered)
        else ending.push(number)
      }
    }
    const ending: string[] = []
    let from = 0
    for (const leaf of [block.node, ...(block.node.isTextblock ? block.node.children : [])]) {
      markersIn(leaf.isInline ? keptOf(leaf).xml : keptOf(leaf).before)
      const to = from + (leaf.isInline ? inlineText(leaf).length : 0)
      for (const covered of leaf.isInline && typeOf(leaf) !== UNSEEN ? open.values() : []) {
        const { locations } = covered
        const earlier = locations.at(-1)?.block === block ? locations.pop() : undefined
        const isFirstBlock = locations.push({ block, span: { from: earlier?.span?.from ?? from, to } }) === 1
        if (covered.text.length < MAX_QUOTE)
          covered.text += (!isFirstBlock && from === 0 && to > 0 ? '\n' : '') + inlineText(leaf)
        if (covered.deleted.length < MAX_QUOTE) covered.deleted += attrsOf(leaf).words ?? ''
      }
      for (const number of ending.splice(0)) open.delete(number)
      from = to
    }
  })
  return new Map(
    [...all].flatMap(
      ([
        number,
        {
          locations: [location, ...rest],
          text,
          deleted,
        },
      ]) =>
        location
          ? [
              [
                number,
                location.span
                  ? {
                      ...location,
                      rest: rest.filter(({ span }) => span!.from < span!.to),
                      quote: clip(text || deleted, MAX_QUOTE),
                    }
                  : location,
              ],
            ]
          : [],
    ),
  )
}

export function withoutComments(file: WordFile, doc: Node, numbers: ReadonlySet<string>): Node {
  const without = (xml: string): string =>
    xml.replace(
      /<w:r(?:\s[^>]*)?>(?:<w:rPr>(?:<[^>]*\/>)*<\/w:rPr>)?(<w:commentReference\s[^>]*\/>)<\/w:r>|<w:comment(?:Range|Ref)[^>]*\/>/g,
      (all, reference) => (numbers.has(attrIn(reference ?? all, 'w:id')!) ? '' : all),
    )
  return numbers.size > 0
    ? rewriteStories(file, doc, (xml) => commentNumbersIn(xml).some((one) => numbers.has(one)), without)
    : doc
}

const markersFor = (number: string): Record<'RangeStart' | 'RangeEnd', string> => ({
  RangeStart: tag('w:commentRangeStart', { 'w:id': number }),
  RangeEnd:
    tag('w:commentRangeEnd', { 'w:id': number }) + tag('w:r', {}, tag('w:commentReference', { 'w:id': number })),
})

const headerOrFooterAround = (block: Block): Block | undefined =>
  closest(block, (node) => isStory(node) && !isNote(node))
export const takesComments = (block: Block): boolean => !headerOrFooterAround(block)

/** The paragraph that takes the start or the end of a comment. Word offers none in a text box, a header or a footer. */
function edgeOf(location: Location, isEnd: boolean): Location {
  const story = headerOrFooterAround(location.block)
  if (story)
    throw new StetError(
      'SCHEMA_VIOLATION',
      `Word has no comments in a ${typeOf(story.node)}. Put it on a paragraph of the body.`,
    )
  let block = closest(location.block, isTextBox)
  while (block && isTextBox(block.node)) block = childOf(block.parent!, block.index - 1)
  if (block) return edgeOf({ block }, isEnd)
  if (location.block.node.isTextblock) return location
  const paragraphs: Block[] = []
  walk(
    rangeOf(location.block),
    (one) =>
      one.node.isTextblock &&
      !closest(one, (node) => isTextBox(node) || !!keptOf(node).isGap || (isStory(node) && !location.block.parent)) &&
      paragraphs.push(one),
  )
  if (paragraphs.length === 0) throw new StetError('SCHEMA_VIOLATION', 'A comment needs a paragraph to stand on.')
  return { block: paragraphs.at(isEnd ? -1 : 0)! }
}

/** A range takes in the deleted text at its ends, so that it is still on something if a change is rejected. */
function withMarker(paragraph: Node, offset: number | undefined, isEnd: boolean, xml: string): Node {
  const units = new Units(paragraph.children)
  let [at, passed] = [0, 0]
  for (const { node, from, to } of offset === undefined ? [] : units.children) {
    const length = inlineText(node).length
    if (
      passed + length > offset! ||
      (passed === offset && (typeOf(node) === 'del') !== isEnd && (isEnd || typeOf(node) === 'del'))
    ) {
      at = from + (node.isText ? offset! - passed : 0)
      break
    }
    ;[at, passed] = [to, passed + length]
  }
  if (offset === undefined) at = isEnd ? units.text.length : 0
  // The marker stays inside the links and controls that go on across it, and outside any insertion.
  const [previous, next] = [units.at(at - 1)?.node.marks ?? [], units.at(at)?.node.marks ?? []]
  const marks = previous.filter((mark) => keptOf(mark).open && !isInsertion(mark) && mark.isInSet(next))
  const marker = createNode('inline', { type: UNSEEN, extra: { xml } }, undefined, marks)
  return withChildren(paragraph, [...units.slice(0, at), marker, ...units.slice(at, units.text.length)])
}

export function withComments(file: WordFile, doc: Node, { added, removed }: CommentRanges): Node {
  let result = doc
  for (const { number, on } of added) {
    const markers = markersFor(number)
    if (typeof on === 'string') {
      // A reply has markers of its own, beside those of the comment before it.
      const beside = (xml: string): string =>
        xml.replace(MARKER, (marker, kind) => {
          if (attrIn(marker, 'w:id') !== on) return marker
          return marker + tag(`w:comment${kind}`, { 'w:id': number })
        })
      result = rewriteStories(file, result, (xml) => commentNumbersIn(xml).includes(on), beside)
      continue
    }
    const inOneStory = on.filter(({ block }) => closest(block, isStory)?.node === closest(on[0]!.block, isStory)?.node)
    for (const isEnd of [true, false]) {
      const { block: given, span } = edgeOf(inOneStory.at(isEnd ? -1 : 0)!, isEnd)
      const block = findByKey(result, keyOf(given.node), pathOf(given))!
      const marked = withMarker(
        block.node,
        span?.[isEnd ? 'to' : 'from'],
        isEnd,
        markers[isEnd ? 'RangeEnd' : 'RangeStart'],
      )
      const [read] = new Reader(file, partOf(file, result.child(pathOf(block)[0]!))).inPlaceOf(
        marked,
        withUniqueIds(file, xmlOf(marked)),
      )
      result = replaceBlocks(result, [[block, continuing(block.node, read!)]])
    }
  }
  return withoutComments(file, result, removed)
}
