/** A paragraph that is new, edited or tracked as deleted. It is written and read again, so that it is as the file will be. */
import type { Node } from 'prosemirror-model'
import { attrsOf, createNode, createText, sameNode, typeOf, withChildren, withKeyOf } from '../../document/node.ts'
import { isUnseen } from '../../document/schema/word.ts'
import { withFallbacks } from './markers.ts'
import { mainText, type Neighbours } from './neighbours.ts'
import { continuing, filled, keptOf, runPropertiesOf, sourceOf, withKept, withSource } from './nodes.ts'
import { belowTable, borrowed, ParagraphProperties } from './paragraph-properties.ts'
import { propertyOf, withProperties } from './properties.ts'
import { Reader } from './read.ts'
import { InlineReader } from './read-inline.ts'
import { copyInline, type Look, reviseInline } from './revise-inline.ts'
import { splitLeaves } from './splits.ts'
import { assertUnlocked, type Edit, endOf, rounded, untracked, withUniqueIds } from './tracking.ts'
import { xmlOf } from './write.ts'
import { outerXml, parseFragment, parseXml, replaceElements } from './xml.ts'

export const hasSectionBreak = (node: Node): boolean => keptOf(node).properties?.includes('<w:sectPr') === true

/** Word has no tasks, and no blocks for formulas. */
function contentOf(node: Node): readonly Node[] {
  const { checked, latex } = attrsOf(node)
  if (typeOf(node) === 'blockMath') return [createNode('inline', { type: 'inlineMath', attrs: { latex } })]
  return typeOf(node) === 'checkListItem' ? [createText(checked ? '☒ ' : '☐ '), ...node.children] : node.children
}

export class ParagraphReviser {
  private readonly properties: ParagraphProperties

  constructor(private readonly edit: Edit) {
    this.properties = new ParagraphProperties(edit)
  }

  /** The paragraph with this XML, followed by its text boxes. */
  read(node: Node, xml: string): Node[] {
    const [paragraph, ...boxes] = new Reader(this.edit.file, this.edit.part).inPlaceOf(node, xml)
    return [node.isTextblock ? withSource(withKeyOf(node, paragraph!), sourceOf(paragraph!)) : paragraph!, ...boxes]
  }

  private written(node: Node, properties: string, leaves: readonly Node[]): Node[] {
    const paragraph = createNode(
      'textblock',
      { type: 'paragraph', extra: filled({ open: keptOf(node).open, properties }) },
      leaves,
    )
    return this.read(node, withUniqueIds(this.edit.file, xmlOf(paragraph)))
  }

  private lookOf(like: Node | undefined, near: Neighbours, isHeading = false): Look {
    const text = like && mainText(like)
    const properties = untracked(text ? runPropertiesOf(text) : endOf(like && keptOf(like).properties), 'w:rPr')
    const isUniform = like?.children.every(
      (leaf) => !text || !leaf.text?.trim() || leaf.marks.length >= text.marks.length,
    )
    const givesMarks =
      isUniform === true && (isHeading || !text || (like === near.around.model && near.around.givesMarks === true))
    return { properties, givesMarks, samples: like?.children ?? [], room: near.around.room }
  }

  /** `original` is the paragraph that it is a copy of. */
  added(given: Node, near: Neighbours, original?: Node): Node[] {
    const { edit } = this
    const node =
      typeOf(given) === 'blockMath'
        ? createNode('textblock', { type: 'paragraph', attrs: { textAlign: 'center' } })
        : given
    const known = original ? keptOf(original).properties : edit.known(keptOf(node).properties)
    const source = original ?? (known ? this.read(node, `<w:p>${known}</w:p>`)[0] : undefined)
    const model = this.properties.modelFor(node, source, near) ?? {
      properties: known ?? '',
      like: known ? near.anywhere((other) => keptOf(other).properties === known && mainText(other)) : undefined,
    }
    const isBelowTable = !original && typeOf(node) !== 'heading' && node.childCount > 0 && near.followsTable
    const own = isBelowTable ? belowTable(borrowed(model.properties)) : borrowed(model.properties)
    const properties = original ? own : this.properties.inOwnList(own, keptOf(given).beginsList === true)
    const look = this.lookOf(model.like, near, typeOf(node) === 'heading')
    const leaves = original ? copyInline(edit, node.children, look) : reviseInline(edit, [], contentOf(given), look)
    const blank = withKept(node, { open: undefined, before: undefined })
    return this.written(blank, edit.isTracked ? edit.withEnd(properties, 'w:ins') : properties, leaves)
  }

  edited(old: Node, now: Node, near: Neighbours): Node[] | undefined {
    const { edit } = this
    const was = keptOf(old).properties ?? ''
    const model = this.properties.modelFor(now, old, near)
    let properties = was
    if (model) {
      const own = ['w:rPr', 'w:sectPr', 'w:pPrChange'].map((name) => [name, outerXml(propertyOf(was, name))])
      properties = withProperties(model.properties, 'w:pPr', Object.fromEntries(own))
      if (edit.isTracked && !edit.hasOwnInsertion(endOf(was))) properties = edit.withChange('w:pPr', was, properties)
    }
    const leaves = reviseInline(edit, old.children, contentOf(now), this.lookOf(old, near))
    if (properties === was && sameNode(withChildren(old, leaves), old)) return undefined
    const halves = splitLeaves(leaves)
    const result = halves.length > 1 ? this.split(old, properties, halves) : this.written(old, properties, leaves)
    if (halves.length === 1 && sameNode(result[0]!, old)) return undefined
    assertUnlocked(old.marks)
    return result
  }

  /** As in Word, the last half has the old paragraph's end, and the others get new ones. */
  private split(old: Node, properties: string, halves: readonly Node[][]): Node[] {
    const { edit } = this
    const own = edit.isTracked ? edit.withEnd(borrowed(properties), 'w:ins') : borrowed(properties)
    const half = (leaves: Node[], n: number): string => {
      const extra = filled(n < halves.length - 1 ? { properties: own } : { open: keptOf(old).open, properties })
      return xmlOf(createNode('textblock', { type: 'paragraph', extra }, leaves))
    }
    return parseFragment(withUniqueIds(edit.file, halves.map(half).join(''))).children.flatMap((element, n) =>
      this.read(n === 0 ? old : createNode('textblock', { type: 'paragraph' }), outerXml(element)),
    )
  }

  /** Nothing is left of a paragraph that this author has inserted, but its markers. */
  deleted(old: Node, near: Neighbours): { paragraph: Node; isGone: boolean } {
    const { edit } = this
    const was = keptOf(old).properties ?? ''
    const leaves = reviseInline(edit, old.children, [], this.lookOf(old, near), true)
    const isGone = edit.hasOwnInsertion(endOf(was)) && leaves.every((leaf) => isUnseen(leaf) && typeOf(leaf) !== 'del')
    const [paragraph] = this.written(old, isGone || hasSectionBreak(old) ? was : edit.withEnd(was, 'w:del'), leaves)
    return { paragraph: sameNode(paragraph!, old) ? old : paragraph!, isGone }
  }

  /** With XML added at one end of its content. */
  withXml(paragraph: Node, xml: string, isAtStart: boolean): Node {
    const marker = createNode('inline', { type: 'unseen', extra: { xml } })
    const leaves = isAtStart ? [marker, ...paragraph.children] : [...paragraph.children, marker]
    return this.written(paragraph, keptOf(paragraph).properties ?? '', leaves)[0]!
  }

  /** With the content of its text boxes replaced by these, and followed by them. */
  withBoxes(paragraph: Node, boxes: readonly Node[]): Node[] {
    const element = parseXml(xmlOf(paragraph))
    const places = new InlineReader(this.edit.file, this.edit.part, false).read(element).boxes
    const xml = withFallbacks(
      replaceElements(
        element.source,
        places.map((place, n) => [place, xmlOf(boxes[n]!)]),
      ),
    )
    const [read, ...inside] = this.read(paragraph, xml)
    return [read!, ...inside.map((box, n) => continuing(boxes[n]!, box))]
  }

  /**
   * The end of a story cannot be inserted. So, as in Word, the paragraph before the new ones gets an inserted end, and
   * the last of them has the old end with a record of its properties.
   */
  atEnd(previous: Node, last: Node): [Node, Node] {
    const { edit } = this
    const [earlier, own] = [keptOf(previous).properties ?? '', keptOf(last).properties ?? '']
    const end = (now: string): string => edit.withChange('w:rPr', rounded(endOf(earlier)), untracked(now, 'w:rPr'))
    const ending = edit.withChange('w:pPr', rounded(earlier), withProperties(own, 'w:pPr', { 'w:rPr': end }))
    return [
      this.written(previous, edit.withEnd(earlier, 'w:ins'), previous.children)[0]!,
      this.written(last, ending, last.children)[0]!,
    ]
  }
}
