/** The document as a whole: its body, followed by its headers, footers and notes. */

import type { Node } from 'prosemirror-model'
import { walkNodes } from '../../document/blocks.ts'
import { compareChildren } from '../../document/changes.ts'
import { StetError } from '../../document/errors.ts'
import type { Numbered } from '../../document/native.ts'
import { attrsOf, createNode, filledAttrs, filterChildren, keyOf, typeOf, withChildren } from '../../document/node.ts'
import { bodyBlocksOf, endOfBody, isStory, isUnseen } from '../../document/schema/word.ts'
import type { WordFile } from './file.ts'
import { continuing, filled, isNote, isTextBox, keptOf, withKept } from './nodes.ts'
import { partAt } from './package.ts'
import { kindOf } from './paragraph-kinds.ts'
import { Reader } from './read.ts'
import { noteLabel } from './read-inline.ts'
import { blocksXml, xmlOf } from './write.ts'
import { attrIn, childNamed, childrenNamed, type Element, parseXml } from './xml.ts'

export const NOTE_KINDS = ['footnote', 'endnote'] as const

/** The part that a child of the document is stored in. */
export function partOf({ parts }: WordFile, node: Node): string {
  const { story } = keptOf(node)
  return !story ? parts.main : isNote(node) ? (parts.partFor(`${story}s`) ?? `${story}s`) : story
}

export function readStory(
  file: WordFile,
  part: string,
  element: Element,
  type: string,
  story: string,
  attrs = {},
): Node {
  const { nodes, kept } = new Reader(file, part).content(element)
  return createNode('container', { type, attrs: filledAttrs(attrs), extra: filled({ ...kept, story }) }, nodes)
}

function readHeadersAndFooters(file: WordFile, type: 'header' | 'footer'): Node[] {
  const { parts } = file
  const related = parts.related(parts.main, type)
  const references =
    related.length > 0 ? parts.text(parts.main).match(new RegExp(`<w:${type}Reference [^>]*>`, 'g')) : []
  return related.flatMap((part) => {
    const own = references?.find(
      (one) => partAt(parts.main, file.relation(parts.main, attrIn(one, 'r:id'))?.target ?? '') === part,
    )
    const on = { first: 'the first page', even: 'even pages' }[attrIn(own ?? '', 'w:type') ?? '']
    // Word writes these for every section that has a header, whether or not they are used.
    if (on && !/<w:(?:t[ >]|drawing|pict)|w:author/.test(parts.text(part))) return []
    return readStory(file, part, parts.root(part), type, part, { on })
  })
}

function readNotes(file: WordFile, kind: string): Node[] {
  const part = file.parts.partFor(`${kind}s`)
  return childrenNamed(part ? file.parts.root(part) : undefined, `w:${kind}`)
    .filter(({ attrs }) => (attrs['w:type'] ?? 'normal') === 'normal')
    .map((note) =>
      readStory(file, part!, note, 'footnoteDefinition', kind, { label: noteLabel(kind, note.attrs['w:id'] ?? '') }),
    )
}

export function readDocument(file: WordFile): Node {
  const { parts } = file
  const body = childNamed(parts.root(parts.main), 'w:body')
  if (!body) throw new StetError('INVALID_DOCUMENT', `The file is no Word document: ${parts.main} has no body.`)
  const { nodes, kept } = new Reader(file, parts.main).content(body)
  const stories = [
    readHeadersAndFooters(file, 'header'),
    readHeadersAndFooters(file, 'footer'),
    ...NOTE_KINDS.map((kind) => readNotes(file, kind)),
  ]
  return createNode('container', { type: 'doc', extra: filled(kept) }, [...nodes, ...stories.flat()])
}

export const bodyXml = (doc: Node): string => keptOf(doc).open + blocksXml(bodyBlocksOf(doc)) + keptOf(doc).close

/** The children of the document that differ between two versions, as they were and as they are. */
export function changedChildren(before: Node, after: Node): [old: Node[], now: Node[]] {
  const { edited, gaps } = compareChildren(before.children, after.children)
  return [
    [
      ...edited.map(([index]) => before.child(index)),
      ...gaps.flatMap(({ fromA, toA }) => before.children.slice(fromA, toA)),
    ],
    [
      ...edited.map(([, index]) => after.child(index)),
      ...gaps.flatMap(({ fromB, toB }) => after.children.slice(fromB, toB)),
    ],
  ]
}

/** The labels of the notes that some XML refers to. */
export const notesIn = (xml: string): string[] =>
  ((xml.includes('noteReference') && xml.match(/<w:(?:foot|end)noteReference [^>]*>/g)) || []).map((one) =>
    noteLabel(one, attrIn(one, 'w:id') ?? ''),
  )

/** A note goes when its reference does. */
export function withoutLostNotes(before: Node, after: Node): Node {
  const [old, now] = changedChildren(before, after).map((nodes) => new Set(notesIn(blocksXml(nodes))))
  const isLost = (label: string): boolean => old!.has(label) && !now!.has(label)
  return [...old!].some(isLost)
    ? filterChildren(after, (node) => !isNote(node) || !isLost(attrsOf(node).label as string))
    : after
}

/** Changes the XML of the stories in which `isConcerned` finds something, and reads them again. */
export function rewriteStories(
  file: WordFile,
  doc: Node,
  isConcerned: (xml: string) => boolean,
  change: (xml: string) => string,
): Node {
  const [end, { children }, { open, close }] = [endOfBody(doc), doc, keptOf(doc)]
  const stories = children.slice(end).map((node) => {
    if (!isConcerned(xmlOf(node))) return node
    return continuing(
      node,
      readStory(
        file,
        partOf(file, node),
        parseXml(change(xmlOf(node))),
        typeOf(node),
        keptOf(node).story!,
        attrsOf(node),
      ),
    )
  })
  const concerned = children.slice(0, end).flatMap((node, n) => (isConcerned(blocksXml([node])) ? n : []))
  if (isConcerned(close!)) concerned.push(end)
  if (concerned.length === 0) return withChildren(doc, [...children.slice(0, end), ...stories])

  // Of the body only a stretch is read, with a block on either side for paragraphs to join.
  const isInside = (n: number): boolean =>
    n > 0 &&
    n < end &&
    (isTextBox(children[n]!) || children[n]!.marks.some((mark) => mark.isInSet(children[n - 1]!.marks)))
  const widened = (index: number, step: number): number => {
    let n = Math.min(Math.max(index, 0), end)
    while (isInside(n)) n += step
    return n
  }
  const [from, to] = [widened(widened(concerned[0]!, -1) - 1, -1), widened(widened(concerned.at(-1)! + 1, 1) + 1, 1)]
  const stretch = children.slice(from, to)
  const { nodes, kept } = new Reader(file, file.parts.main).content(
    parseXml(change(open + blocksXml(stretch) + (to === end ? close : '</w:body>'))),
  )
  const body = continuing(withChildren(doc, stretch), withChildren(doc, nodes)).children
  const result = withChildren(doc, [...children.slice(0, from), ...body, ...children.slice(to, end), ...stories])
  return to === end && kept.close !== close ? withKept(result, { close: kept.close }) : result
}

/** A paragraph that a tracked change deletes is not counted. */
export function numbersIn(file: WordFile, doc: Node): Map<number, Numbered> {
  const found = new Map<number, Numbered>()
  const inBody = file.numbering.counter()
  for (const child of doc.children) {
    const count = isStory(child) ? file.numbering.counter() : inBody
    walkNodes(child, (node) => {
      if (!node.isTextblock) return
      const { listing } = kindOf(file, keptOf(node).properties ?? '')
      const number = listing && count(listing, !!attrsOf(node).deletedBy && node.children.every(isUnseen))
      if (number) found.set(keyOf(node), number)
    })
  }
  return found
}
