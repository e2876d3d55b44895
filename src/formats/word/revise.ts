/** What a command has made of a Word document, as the file can hold it: with its notes, and with tracking if that is on. */

import type { Node } from 'prosemirror-model'
import { nodesIn, pathOf, rootOf, walkNodes } from '../../document/blocks.ts'
import { compareBlocks } from '../../document/changes.ts'
import { StetError } from '../../document/errors.ts'
import type { Revising } from '../../document/native.ts'
import { attrsOf, createNode, isContainer, keyOf, mapChildren, typeOf, withChildren } from '../../document/node.ts'
import { isHeading } from '../../document/schema/roles.ts'
import { endOfBody, storiesOf } from '../../document/schema/word.ts'
import { inlineText } from '../../document/text.ts'
import type { WordFile } from './file.ts'
import { hasWholeFields, RANGE_TAG } from './markers.ts'
import { Neighbours } from './neighbours.ts'
import { isNote, isTextBox, keptOf } from './nodes.ts'
import { warnOfLostBookmarks, withRangesInOrder } from './ranges.ts'
import { NOTE_SPACE, noteLabel } from './read-inline.ts'
import { twipsOf } from './read-table.ts'
import { BlockReviser, type Moves } from './revise-blocks.ts'
import { changedChildren, notesIn, partOf, withoutLostNotes } from './stories.ts'
import { Edit } from './tracking.ts'
import { blocksXml } from './write.ts'
import { attrIn, tag, valueTag } from './xml.ts'

const LETTER_TEXT_WIDTH = 9360

function textWidthOf(doc: Node): number {
  const [page = '', margins = ''] = ['pgSz', 'pgMar'].map(
    (name) => new RegExp(`<w:${name} [^>]*>`).exec(keptOf(doc).close ?? '')?.[0],
  )
  const width = twipsOf(attrIn(page, 'w:w')) - twipsOf(attrIn(margins, 'w:left')) - twipsOf(attrIn(margins, 'w:right'))
  return width > 0 ? width : LETTER_TEXT_WIDTH
}

const labelOf = (note: Node): string => String(attrsOf(note).label)

/** Footnotes come before endnotes, each in the order of their references. LibreOffice pairs them by that order. */
export function inFileOrder(stories: Node[], body: readonly Node[], hasChanged: boolean): Node[] {
  if (!hasChanged) return stories
  const order = new Map(notesIn(blocksXml(body)).map((label, n) => [label, n]))
  const rank = (story: Node): number =>
    isNote(story) ? (order.get(labelOf(story)) ?? order.size) + Number(keptOf(story).story === 'endnote') * 2 ** 30 : -1
  return stories.sort((a, b) => rank(a) - rank(b))
}

class Reviser {
  private readonly edit: Edit
  private readonly blocks: BlockReviser
  /** The notes that the command wrote, by the labels that it gave them. */
  private readonly written = new Map<string, Node>()
  private readonly newNotes: { kind: string; id: number; content: Node }[] = []
  private readonly lastIds = new Map<string, number>()
  private readonly after: Node
  private readonly movedXml: string

  constructor(
    private readonly file: WordFile,
    private readonly before: Node,
    given: Node,
    revising: Revising,
  ) {
    let replaced: string | undefined
    this.edit = new Edit(
      file,
      revising,
      (reference) => this.referTo(reference),
      () => (replaced ??= blocksXml(changedChildren(before, given)[0])),
    )
    const [left, arrived] = [new Map() as Map<number, { node: Node; part: string }>, new Set<number>()]
    const known = new Set(storiesOf(before).map(keyOf))
    for (const { a, b } of compareBlocks(rootOf(before), rootOf(given), this.edit.mayStay).replaced) {
      for (const [n, gone] of nodesIn(a).entries()) {
        const part = partOf(file, before.child(pathOf(a.parent)[0] ?? a.from + n))
        walkNodes(gone, (node) => left.set(keyOf(node), { node, part }))
      }
      for (const added of nodesIn(b))
        walkNodes(added, (node) => {
          arrived.add(keyOf(node))
          if (isNote(node) && !known.has(keyOf(node))) this.written.set(labelOf(node), node)
        })
    }
    const moved = [...left.values()].filter(({ node }) => node.isTextblock && arrived.has(keyOf(node)))
    this.movedXml = revising.isTracked ? '' : blocksXml(moved.map(({ node }) => node))
    if (!hasWholeFields(this.movedXml))
      throw new StetError(
        'SCHEMA_VIOLATION',
        'That would move one end of a field that spans paragraphs, such as a table of contents. Move all of it.',
      )
    const notes = new Set(this.written.values())
    const withoutNotes = (node: Node): Node | Node[] =>
      notes.has(node) ? [] : isContainer(node) ? mapChildren(node, withoutNotes) : node
    this.after = notes.size > 0 ? mapChildren(given, withoutNotes) : given
    this.blocks = new BlockReviser(this.edit, { left, arrived } satisfies Moves)
  }

  /** Every new reference gets a note of its own: the one written for it, or a copy of the one that it names. */
  private referTo(reference: Node): string {
    const { file, before, edit } = this
    const label = String(attrsOf(reference).identifier)
    if (edit.part !== file.parts.main) throw new StetError('SCHEMA_VIOLATION', 'Word has notes only in the body.')
    const existing =
      this.after.children.findLast((node) => isNote(node) && labelOf(node) === label) ??
      before.children.findLast((node) => isNote(node) && labelOf(node) === label)
    const content = keptOf(reference).xml
      ? (existing ?? this.written.get(label))
      : (this.written.get(label) ?? existing)
    if (!content)
      throw new StetError(
        'SCHEMA_VIOLATION',
        `There is no note [^${label}]. Write it too, as "[^${label}]: Its text.", or use text.addFootnote.`,
      )
    const kind = content === existing ? keptOf(content).story! : 'footnote'
    if (!this.lastIds.has(kind)) {
      const part = file.parts.partFor(`${kind}s`)
      const xml =
        (part ? file.parts.text(part) : '') +
        storiesOf(before)
          .map((node) => keptOf(node).open)
          .join('')
      this.lastIds.set(
        kind,
        (xml.match(new RegExp(`<w:${kind} [^>]*>`, 'g')) ?? []).reduce(
          (last, one) => Math.max(last, Number(attrIn(one, 'w:id')) || 0),
          0,
        ),
      )
    }
    const id = this.lastIds.set(kind, this.lastIds.get(kind)! + 1).get(kind)!
    this.newNotes.push({ kind, id, content })
    return tag(`w:${kind}Reference`, { 'w:id': id })
  }

  private newNote({ kind, id, content }: Reviser['newNotes'][number]): Node {
    const { file, edit, before } = this
    const extra = { open: `<w:${kind} w:id="${id}">`, close: `</w:${kind}>`, story: kind }
    const note = createNode('container', {
      type: 'footnoteDefinition',
      attrs: { label: noteLabel(kind, String(id)) },
      extra,
    })
    edit.part = partOf(file, note)
    const properties = tag('w:pPr', {}, valueTag('w:pStyle', file.styles.idFor('footnote text')!))
    const model =
      before.children.findLast((node) => keptOf(node).story === kind && node.firstChild?.isTextblock)?.firstChild ??
      createNode('textblock', { type: 'paragraph', extra: { properties } })
    const copy = (node: Node): Node =>
      createNode(
        node.isTextblock ? 'textblock' : 'container',
        node.attrs as never,
        node.isTextblock ? node.content : node.children.filter((child) => !isTextBox(child)).map(copy),
      )
    const given = content.childCount > 0 ? copy(content).children : [createNode('textblock', { type: 'paragraph' })]
    const blocks = this.blocks.children([], given, { doc: before, room: textWidthOf(before), model })
    const runs = tag('w:r', {}, `${file.formatting.forNoteNumber()}<w:${kind}Ref/>`) + tag('w:r', {}, NOTE_SPACE)
    this.blocks.attach(blocks, 0, edit.isTracked ? edit.tag('w:ins', runs) : runs)
    return withChildren(note, blocks)
  }

  revise(): Node {
    const { file, before, after, edit } = this
    const [end, around] = [endOfBody(before), { doc: before, room: textWidthOf(before) }]
    const old = before.children.slice(end)
    const keys = new Set(old.map(keyOf))
    const current = new Map(after.children.filter((node) => keys.has(keyOf(node))).map((node) => [keyOf(node), node]))
    const body = this.blocks.children(
      before.children.slice(0, end),
      keys.size > 0 ? after.children.filter((node) => !keys.has(keyOf(node))) : after.children,
      around,
    )
    const stories = old.map((story) => {
      const now = current.get(keyOf(story)) ?? story
      const isDeleted = isNote(story) && edit.deletedNotes.has(labelOf(story))
      if (now === story && !isDeleted) return story
      edit.part = partOf(file, story)
      if (isDeleted) return this.blocks.deleted(story, new Neighbours(around), [])!
      return withChildren(
        story,
        this.blocks.children(story.children, now.children, {
          ...around,
          model: story.children.find((node) => node.isTextblock),
        }),
      )
    })
    const all = inFileOrder(
      [...stories, ...this.newNotes.map((note) => this.newNote(note))],
      body,
      this.newNotes.length > 0 || (old.some(isNote) && !!edit.revising.moved?.size),
    )
    const result = withoutLostNotes(before, withChildren(before, [...body, ...all]))
    this.warn(result, current)
    return this.movedXml.search(RANGE_TAG) < 0 ? result : withRangesInOrder(file, result)
  }

  private warn(result: Node, given: ReadonlyMap<number, Node>): void {
    const { edit } = this
    for (const story of storiesOf(result)) {
      if (given.has(keyOf(story)) || !this.before.children.includes(story)) continue
      edit.warn(
        isNote(story)
          ? `The note [^${labelOf(story)}] is still referred to, so it stays.`
          : `The ${typeOf(story)} stays. To empty it, delete its paragraphs.`,
      )
    }
    const [old, now] = changedChildren(this.before, result).map((nodes) =>
      nodes.filter(isHeading).map(inlineText).join(),
    )
    if (old !== now && /TOC \\[a-z]/.test(this.file.parts.text(this.file.parts.main)))
      edit.warn('The table of contents is as Word last made it. A person updates it there, with Update Field.')
    const used = new Set(this.newNotes.map(({ content }) => content))
    for (const [label, note] of this.written)
      if (!used.has(note)) edit.warn(`Nothing new refers to [^${label}], so that note was left out.`)
    warnOfLostBookmarks(edit.lostBookmarks, result, edit.warn)
  }
}

export const revise = (file: WordFile, before: Node, after: Node, revising: Revising): Node =>
  before === after ? before : new Reviser(file, before, after, revising).revise()
