/** A paragraph's new content, with all that is needed to write it: the properties of runs, wrappers and tracking. */

import type { Mark, Node } from 'prosemirror-model'
import { clip, StetError } from '../../document/errors.ts'
import { attrsOf, createMark, createNode, createText, sameMarkup, typeOf } from '../../document/node.ts'
import { isUnseen, REMOVED, UNSEEN } from '../../document/schema/word.ts'
import { groupAdjacent } from '../../document/sequence.ts'
import { inlineText } from '../../document/text.ts'
import { addressOf, align, type Entry, FIELD_WARNING, linkOf } from './align.ts'
import { withTick } from './bindings.ts'
import { isFormatting } from './formatting.ts'
import { isInsertion, isWrapper, keptOf, runPropertiesOf, withKept } from './nodes.ts'
import { drawingFor, formulaFor } from './pictures.ts'
import { withProperties } from './properties.ts'
import { notesIn } from './stories.ts'
import { assertUnlocked, type Edit, untracked } from './tracking.ts'
import { runsXml } from './write.ts'
import { tag } from './xml.ts'

/** What text looks like where there is none beside it. */
export interface Look {
  readonly properties: string
  /** Text that is written without marks gets those of the properties too, as in a heading that is all bold. */
  readonly givesMarks: boolean
  /** Text nearby. New text that shows the same marks as some of it, as a defined term does, takes its font and colour. */
  readonly samples: readonly Node[]
  /** The width of the text, in twentieths of a point. */
  readonly room: number
}

/** New links and insertions stand inside all other wrappers. */
const [LINK_DEPTH, INSERTION_DEPTH] = [100, 101]

const wrappersOf = (node: Node | undefined): Mark[] => node?.marks.filter((mark) => keptOf(mark).open) ?? []
const runMark = (properties: string): Mark => createMark({ type: 'textStyle', extra: { properties } })
const marker = (xml: string, marks: readonly Mark[], type = UNSEEN): Node =>
  createNode('inline', { type, extra: { xml } }, undefined, marks)

function looksAlike(a: Node, b: Node): boolean {
  const [marksA, marksB] = [a, b].map(({ marks }) => marks.filter(isFormatting)) as [Mark[], Mark[]]
  return (
    !linkOf(a) === !linkOf(b) &&
    marksA.length === marksB.length &&
    marksA.every((mark) => marksB.some((other) => sameMarkup(mark, other)))
  )
}

/** Word goes by a run's own switch, and not by its letters. */
function withDirection(properties: string, text: string): string {
  const [isRightToLeft, isLatin] = [/[\p{sc=Hebrew}\p{sc=Arabic}]/u.test(text), /\p{sc=Latin}/u.test(text)]
  return isRightToLeft === isLatin || isRightToLeft === properties.includes('<w:rtl')
    ? properties
    : withProperties(properties, 'w:rPr', { 'w:rtl': isRightToLeft ? tag('w:rtl') : '' })
}

class InlineReviser {
  private readonly links = new Map<string, Mark>()
  private insertion: Mark | undefined

  constructor(
    private readonly edit: Edit,
    private readonly old: readonly Node[],
    private readonly look: Look,
  ) {}

  private ownProperties(leaf: Node): string | undefined {
    const own = runPropertiesOf(leaf)
    return own !== undefined && this.edit.file.formatting.isKnown(own) ? own : undefined
  }

  /** The element around a leaf that makes it a link. */
  private link(entry: Entry, leaf: Node): Mark[] {
    const link = linkOf(leaf)
    if (!link || !attrsOf(link).href || entry.isInLinkField) return []
    const isSame = (other: Mark | undefined): boolean =>
      !!other && !!keptOf(other).open && addressOf(other) === addressOf(link)
    const known =
      (entry.state === 'kept' ? [entry.node] : (entry.beside ?? [])).map(linkOf).find(isSame) ??
      this.links.get(addressOf(link))
    if (known) return [known]
    const { href, title } = attrsOf(link) as Record<string, string>
    const id = href!.startsWith('#')
      ? undefined
      : this.edit.file.idFor({ type: 'hyperlink', target: href!, isExternal: true })
    const open = tag('w:hyperlink', {
      'r:id': id,
      'w:anchor': id ? undefined : href!.slice(1),
      'w:tooltip': title ?? undefined,
    }).replace(/\/>$/, '>')
    this.links.set(
      addressOf(link),
      createMark({ type: 'link', attrs: attrsOf(link), extra: { open, close: '</w:hyperlink>', depth: LINK_DEPTH } }),
    )
    return [this.links.get(addressOf(link))!]
  }

  kept(entry: Entry): Node {
    const { node, now } = entry
    if (!now || (looksAlike(node, now) && addressOf(linkOf(node)) === addressOf(linkOf(now)))) return node
    const { edit } = this
    assertUnlocked(node.marks)
    const wrappers = [...wrappersOf(node).filter((mark) => typeOf(mark) !== 'link'), ...this.link(entry, now)]
    const old = runPropertiesOf(node)
    if (old === undefined) return node.mark(wrappers)
    const properties = edit.file.formatting.propertiesFor(now, old, edit.warn)
    const isTracked = edit.isTracked && !node.marks.some((mark) => edit.isOwnInsertion(mark))
    return node.mark([...wrappers, runMark(isTracked ? edit.withChange('w:rPr', old, properties) : properties)])
  }

  gone(entries: readonly Entry[]): Node[] {
    const { edit } = this
    for (const { node } of entries) assertUnlocked(node.marks)
    const leaves = entries.flatMap(({ node }) =>
      edit.isTracked && !node.marks.some((mark) => edit.isOwnInsertion(mark)) ? node : [],
    )
    const isAlike = (a: Node, b: Node): boolean =>
      wrappersOf(a).length === wrappersOf(b).length && wrappersOf(a).every((mark) => mark.isInSet(b.marks))
    return groupAdjacent(leaves, isAlike).map((group) => {
      const xml = edit.tag('w:del', runsXml(group, true))
      for (const label of notesIn(xml)) edit.deletedNotes.add(label)
      return marker(xml, wrappersOf(group[0]), REMOVED)
    })
  }

  /** The leaf with its XML. A picture that cannot be embedded becomes a link to it. */
  private content(leaf: Node): Node {
    const { edit } = this
    const type = typeOf(leaf)
    if (leaf.isText || type === UNSEEN) return leaf
    if (type === 'symbol' && !edit.known(keptOf(leaf).xml)) return createText(inlineText(leaf) || '?', leaf.marks)
    const writers: Record<string, () => string | undefined> = {
      hardBreak: () => '<w:br/>',
      pageBreak: () => edit.known(keptOf(leaf).xml) ?? '<w:br w:type="page"/>',
      inlineMath: () => formulaFor(edit, leaf),
      footnoteReference: () => edit.referTo(leaf),
    }
    const xml = writers[type] ? writers[type]() : drawingFor(edit, leaf, this.look.room)
    if (xml) return withKept(leaf, { xml })
    const { src, alt } = attrsOf(leaf) as Record<string, string | undefined>
    if (!src)
      throw new StetError(
        'SCHEMA_VIOLATION',
        `Stet cannot make a new ${type}. Leave it out, or move the paragraph that has it.`,
      )
    edit.warn(`The picture ${clip(src, 80)} is not in the file, so it became a link. image.uploadFile puts one in.`)
    return createText(
      alt || src,
      linkOf(leaf) ? leaf.marks : [...leaf.marks, createMark({ type: 'link', attrs: { href: src } })],
    )
  }

  /** New text is inside what is around both its ends, and what it was typed at the edge of. */
  private wrappers({ node, beside = [], replaces }: Entry): Mark[] {
    const [first = [], last = []] = beside.map(wrappersOf)
    const isAround = (mark: Mark): boolean =>
      (mark.isInSet(first) && mark.isInSet(last)) || (!replaces && mark.isInSet(node.marks))
    const isField = (mark: Mark): boolean => keptOf(mark).open!.startsWith('<w:fldSimple')
    const all = [...first, ...last.filter((mark) => !mark.isInSet(first))].filter(isAround)
    const own = all.filter(
      (mark) =>
        (isWrapper(mark) && (!isField(mark) || (mark.isInSet(first) && mark.isInSet(last)))) ||
        this.edit.isOwnInsertion(mark),
    )
    assertUnlocked(own)
    if (own.some(isField)) this.edit.warn(FIELD_WARNING)
    if (!this.edit.isTracked || own.some(isInsertion)) return own
    this.insertion ??= createMark({
      type: 'ins',
      extra: { open: this.edit.tag('w:ins').replace(/\/>$/, '>'), close: '</w:ins>', depth: INSERTION_DEPTH },
    })
    return [...own, this.insertion]
  }

  added(entry: Entry): Node {
    const { edit, look } = this
    const { formatting } = edit.file
    let leaf = this.content(entry.node)
    const wrappers = [...this.wrappers(entry), ...this.link(entry, leaf)]
    if (typeOf(leaf) === 'inlineMath') return leaf.mark(wrappers)
    const isModel = (node: Node | undefined): boolean => !!node?.isText && (!linkOf(node) || !!linkOf(leaf))
    const model = entry.beside?.find(isModel) ?? this.old.find(isModel)
    const shown = (node: Node): string =>
      node.marks
        .filter((mark) => isFormatting(mark) && typeOf(mark) !== 'textStyle')
        .map(typeOf)
        .sort()
        .join()
    const isPlain = !shown(leaf) || (entry.replaces && !!model && shown(model) === shown(leaf))
    const sample = isPlain
      ? undefined
      : [...(entry.beside ?? []), ...look.samples].find((node) => isModel(node) && shown(node!) === shown(leaf))
    const base = (sample && runPropertiesOf(sample)) ?? this.ownProperties(leaf) ?? (model && runPropertiesOf(model))
    if (base === undefined && look.givesMarks) {
      const given = formatting
        .marksFor(look.properties)
        .filter(
          (mark) => !/highlight|hidden/.test(typeOf(mark)) && !leaf.marks.some((own) => typeOf(own) === typeOf(mark)),
        )
      leaf = leaf.mark([...leaf.marks, ...given])
    }
    const isNote = typeOf(leaf) === 'footnoteReference'
    const properties = isNote
      ? formatting.forNoteNumber()
      : formatting.propertiesFor(leaf, untracked(base ?? look.properties, 'w:rPr'), edit.warn)
    return leaf.mark([...wrappers, runMark(withDirection(properties, leaf.text ?? ''))])
  }
}

/** The start of a content control whose text has been edited: it shows no prompt, and its tick or date follows the text. */
const withText = (open: string, text: string): string =>
  withTick(open.replace(/<w:showingPlcHdr\b[^>]*>| w:fullDate="[^"]*"/g, ''), text)

/** A content control is never cut in two. */
function withWholeWrappers(leaves: readonly Node[], entries: readonly Entry[]): Node[] {
  const spans = new Map<string, { mark: Mark; from: number; to: number }>()
  const nameOf = (mark: Mark): string => `${keptOf(mark).twin} ${keptOf(mark).open}`
  for (const [to, { marks }] of leaves.entries())
    for (const mark of marks.filter(isWrapper))
      spans.set(nameOf(mark), { mark, from: spans.get(nameOf(mark))?.from ?? to, to })
  const result = [...leaves]
  const edited = new Set(
    entries.flatMap(({ state, node }) => (state === 'gone' ? node.marks.filter(isWrapper).map(nameOf) : [])),
  )
  if ([...edited].some((name) => !spans.has(name) && name.includes('<w:lock w:val="sdtLocked"')))
    throw new StetError('FORBIDDEN', 'That would remove a content control that is locked. Leave some text in it.')
  for (const [name, { mark, from, to }] of spans) {
    const text = leaves
      .slice(from, to + 1)
      .map(inlineText)
      .join('')
    // Without text, its words are tracked as deleted, and may come back.
    const open = edited.has(name) && text ? withText(keptOf(mark).open!, text) : keptOf(mark).open
    const whole = createMark({ type: typeOf(mark), extra: { ...keptOf(mark), open } })
    for (let n = from; n <= to; n++)
      result[n] = result[n]!.mark([...result[n]!.marks.filter((other) => !other.eq(mark)), whole])
  }
  return result
}

/** With `isRemoved` the paragraph goes, and so do the fields in it that show nothing. */
export function reviseInline(
  edit: Edit,
  old: readonly Node[],
  now: readonly Node[],
  look: Look,
  isRemoved = false,
): Node[] {
  const [reviser, entries] = [new InlineReviser(edit, old, look), align(edit, old, now)]
  const fields = isRemoved ? entries.filter(({ state, node }) => state === 'kept' && keptOf(node).field) : []
  const count = (kind: string): number => fields.filter(({ node }) => keptOf(node).field === kind).length
  if (edit.removesFields || (fields[0] && keptOf(fields[0].node).field === 'begin' && count('begin') === count('end')))
    for (const entry of fields) entry.state = 'gone'
  const leaves = groupAdjacent(entries, (entry, first) => entry.state === first.state).flatMap((group) => {
    const { state } = group[0]!
    return state === 'gone'
      ? reviser.gone(group)
      : group.map((entry) => (state === 'kept' ? reviser.kept(entry) : reviser.added(entry)))
  })
  return withWholeWrappers(leaves, entries)
}

/** The content of a paragraph for a copy of it that is tracked as inserted. Its fields are copied whole. */
export function copyInline(edit: Edit, leaves: readonly Node[], look: Look): Node[] {
  const reviser = new InlineReviser(edit, [], look)
  if (leaves.some(({ marks }) => marks.some((mark) => /^<w:(?:sdt|fldSimple)/.test(keptOf(mark).open ?? ''))))
    edit.warn('A content control or a field is plain text in the suggested place. A direct move keeps it.')
  const parts = leaves.filter((leaf) => keptOf(leaf).field)
  const count = (kind: string): number => parts.filter((leaf) => keptOf(leaf).field === kind).length
  const hasFields = parts[0] && keptOf(parts[0]).field === 'begin' && count('begin') === count('end')
  return leaves.flatMap((node) => {
    if (isUnseen(node) && !(hasFields && keptOf(node).field)) return []
    const isInLinkField = hasFields && node.marks.some((mark) => keptOf(mark).field)
    return reviser.added({ state: 'new', node, isInLinkField: !!isInLinkField })
  })
}
