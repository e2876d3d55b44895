/** The properties that make a paragraph the heading, item or quote that a command asks for. */
import type { Node } from 'prosemirror-model'
import { quote, StetError } from '../../document/errors.ts'
import { nearestNames } from '../../document/nearest.ts'
import { attrsOf, typeOf } from '../../document/node.ts'
import { isFlatItem } from '../../document/schema/roles.ts'
import { border } from './built-in-styles.ts'
import { mainText, type Neighbours } from './neighbours.ts'
import { keptOf, markNamed, runPropertiesOf } from './nodes.ts'
import { LEVELS, type Listing } from './numbering.ts'
import { ALIGNMENTS, kindOf } from './paragraph-kinds.ts'
import { propertyOf, withoutProperties, withProperties } from './properties.ts'
import { type Edit, rounded, untracked } from './tracking.ts'
import { outerXml, tag, valueTag } from './xml.ts'

/** Properties, and the paragraph whose text new text is to look like. */
export interface Model {
  readonly properties: string
  readonly like?: Node | undefined
}

const STYLES: Record<string, string> = { quote: 'Quote', codeBlock: 'Source Code' }
const NOT_BODY_TEXT = /title|caption|^toc |list|head|^index/i

const levelOf = (node: Node): number => Number(attrsOf(node).listLevel ?? attrsOf(node).depth ?? 0)
/** In half points. Text that has no size of its own is taken for 11 points. */
const sizeOf = (node: Node | undefined): number => {
  const text = node && mainText(node)
  return Number(/<w:sz w:val="([\d.]+)/.exec((text && runPropertiesOf(text)) ?? '')?.[1] ?? 22)
}
const isBold = (node: Node): boolean => !!mainText(node) && !!markNamed(mainText(node)!, 'bold')

/** A table has no space below it, so a new paragraph there gets some above. */
const BELOW_TABLE = '<w:spacing w:before="200"/>'

export const belowTable = (properties: string): string =>
  withProperties(properties, 'w:pPr', { 'w:spacing': (own) => own || BELOW_TABLE })

/** A paragraph's properties, for another to take. */
export function borrowed(properties: string | undefined): string {
  const own = withoutProperties(
    rounded(properties ?? '').replace(BELOW_TABLE, ''),
    'w:pPr',
    'w:sectPr',
    'w:pPrChange',
    'w:framePr',
    'w:pageBreakBefore',
    'w:cnfStyle',
  )
  if (!own.includes('w:author')) return own
  const plain = (old: string): string => withoutProperties(old, 'w:numPr', 'w:ins', 'w:numberingChange')
  return withProperties(own, 'w:pPr', { 'w:rPr': (end) => untracked(end, 'w:rPr'), 'w:numPr': plain })
}

const modelOf = (like: Node): Model => ({ properties: borrowed(keptOf(like).properties), like })

export class ParagraphProperties {
  /** The numbers with which new items were written, by their properties. */
  private readonly written = new Map<string, number>()

  /** The copy that this command has begun of a list, by that list. */
  private readonly copies = new Map<string, string>()

  constructor(private readonly edit: Edit) {}

  /** A new paragraph's properties, with the copy of its list if it `begins` one or an earlier paragraph has. */
  inOwnList(properties: string, begins: boolean): string {
    const { file } = this.edit
    const listing = begins || this.copies.size > 0 ? kindOf(file, properties).listing : undefined
    if (listing && begins) this.copies.set(listing.list, file.numbering.copy(listing.list))
    const copy = listing && this.copies.get(listing.list)
    if (!copy) return properties
    const numPr = tag('w:numPr', {}, valueTag('w:ilvl', listing.level) + valueTag('w:numId', copy))
    return withProperties(properties, 'w:pPr', { 'w:numPr': numPr })
  }

  private styleTag(name: string): string {
    const { styles } = this.edit.file
    const id = styles.idFor(name)
    if (id !== undefined) return id === styles.normal ? '' : valueTag('w:pStyle', id)
    throw new StetError(
      'SCHEMA_VIOLATION',
      `The document has no paragraph style ${quote(name)}. doc_describe lists them all.`,
      {
        allowed: nearestNames(name, styles.names(), String),
      },
    )
  }

  private styled(name: string, more = {}): string {
    return withProperties('', 'w:pPr', { 'w:pStyle': this.styleTag(name), ...more })
  }

  private listingOf(node: Node | undefined): Listing | undefined {
    return node?.isTextblock ? kindOf(this.edit.file, keptOf(node).properties ?? '').listing : undefined
  }

  /** Running text. Many documents make their headings from bold or large paragraphs, which are no model for it. */
  bodyText(node: Node, near: Neighbours): Model {
    const isPlain = (other: Node): boolean =>
      typeOf(other) === 'paragraph' &&
      !!mainText(other) &&
      !NOT_BODY_TEXT.test(String(attrsOf(other).style ?? '')) &&
      !this.listingOf(other) &&
      !/<w:(?:pBdr|framePr)/.test(keptOf(other).properties ?? '')
    const usual = sizeOf(near.longest())
    const isAlike = (other: Node): boolean =>
      isPlain(other) &&
      sizeOf(other) <= 1.3 * usual &&
      isBold(other) === isBold(node) &&
      [undefined, 'left', 'justify'].includes(attrsOf(other).textAlign as string)
    const { model } = near.around
    const like =
      near.nearest(isAlike) ??
      (model && (typeOf(model) === 'paragraph' || near.previous().length === 0) ? model : near.anywhere(isAlike))
    return like
      ? modelOf(like)
      : {
          properties: '',
          like:
            near.anywhere(isFlatItem) ?? near.anywhere((other) => other === near.longest() && other.content.size > 200),
        }
  }

  /** The properties of an item at another level of a list. */
  private atLevel(from: Model, listing: Listing, near: Neighbours): Model {
    const isAt = (node: Node): boolean =>
      this.listingOf(node)?.list === listing.list && this.listingOf(node)!.level === listing.level && isFlatItem(node)
    const like = near.anywhere(isAt)
    if (like) return modelOf(like)
    const { numbering, styles } = this.edit.file
    const [style, wasHeading] = [numbering.styleOf(listing), kindOf(this.edit.file, from.properties).type === 'heading']
    const numPr = tag('w:numPr', {}, valueTag('w:ilvl', listing.level) + valueTag('w:numId', listing.list))
    const changes = {
      'w:numPr': numPr,
      'w:ind': '',
      ...(style && styles.nameOf(style) && { 'w:pStyle': valueTag('w:pStyle', style) }),
    }
    return wasHeading
      ? { properties: withProperties(this.styled('List Paragraph'), 'w:pPr', changes) }
      : { ...from, properties: withProperties(from.properties, 'w:pPr', changes) }
  }

  /** An item joins the list beside it, or goes under the item before it. Failing that, it begins a list. */
  private item(node: Node, near: Neighbours): Model {
    const { numbering } = this.edit.file
    const [level, start] = [Math.min(levelOf(node), LEVELS - 1), Number(attrsOf(node).start ?? 1)]
    const kind = typeOf(node) === 'numberedListItem' ? 'number' : 'bullet'
    const goesOn = kind === 'number' && start > 1
    const firstAbove = (blocks: readonly Node[], reachesFar: boolean): Node | undefined => {
      const isPassed = (other: Node): boolean =>
        typeOf(other) === 'textBox' ||
        (isFlatItem(other)
          ? levelOf(other) > level || (reachesFar && typeOf(other) !== typeOf(node) && levelOf(other) === level)
          : reachesFar || (attrsOf(other).style === 'List Paragraph' && !this.listingOf(other)))
      return blocks.find((other) => !isPassed(other))
    }
    const [previous, next] = [firstAbove(near.previous(), goesOn), firstAbove(near.following(), false)]
    const isSibling = (other: Node | undefined): boolean =>
      !!other && typeOf(other) === typeOf(node) && levelOf(other) === level
    const lastWritten = previous && this.written.get(borrowed(keptOf(previous).properties))
    const isApart = goesOn && lastWritten !== undefined && lastWritten + 1 !== start && near.previous()[0] !== previous
    const sibling = isSibling(previous) && !isApart ? previous : isSibling(next) ? next : undefined
    if (sibling) return modelOf(sibling)
    const above = this.listingOf(previous)
    if (above && above.level < level && numbering.kindOf({ ...above, level }) === kind)
      return this.atLevel(modelOf(previous!), { ...above, level }, near)
    const bullets =
      kind === 'bullet'
        ? near.anywhere(
            (other) =>
              isFlatItem(other) &&
              numbering.kindOf({ ...this.listingOf(other)!, level }) === kind &&
              typeOf(other) === 'bulletListItem',
          )
        : undefined
    if (bullets) return this.atLevel(modelOf(bullets), { ...this.listingOf(bullets)!, level }, near)
    const { like } = this.bodyText(node, near)
    return this.atLevel(
      { properties: this.styled('List Paragraph'), like },
      { list: numbering.add(kind, level === 0 ? start : 1), level },
      near,
    )
  }

  private forType(node: Node, near: Neighbours): Model {
    const [type, { level = 1, depth }] = [typeOf(node), attrsOf(node)]
    if (isFlatItem(node)) {
      const model = this.item(node, near)
      if (attrsOf(node).start) this.written.set(model.properties, Number(attrsOf(node).start))
      return model
    }
    if (type === 'horizontalRule')
      return { properties: withProperties('', 'w:pPr', { 'w:pBdr': tag('w:pBdr', {}, border('bottom', 1, 6)) }) }
    if (type === 'paragraph' && !depth) return this.bodyText(node, near)
    const indent = depth ? { 'w:ind': tag('w:ind', { 'w:left': 720 + 432 * (Number(depth) - 1) }) } : {}
    if (type === 'paragraph') return { ...this.bodyText(node, near), properties: this.styled('List Paragraph', indent) }
    const like = depth
      ? undefined
      : near.anywhere(
          (other) =>
            typeOf(other) === type &&
            attrsOf(other).level === (type === 'heading' ? level : undefined) &&
            mainText(other) &&
            !(attrsOf(other).style && /title|^toc /i.test(attrsOf(other).style as string)) &&
            (type === 'heading' || !keptOf(other).properties!.includes('<w:ind ')),
        )
    return like ? modelOf(like) : { properties: this.styled(STYLES[type] ?? `heading ${level}`, indent) }
  }

  /** `old` is the paragraph as it was. Undefined if its properties stay as they are. */
  modelFor(node: Node, old: Node | undefined, near: Neighbours): Model | undefined {
    const [now, was] = [attrsOf(node), old ? attrsOf(old) : {}]
    const differs = (name: string): boolean => (now[name] ?? undefined) !== was[name]
    const isRetyped =
      !old || typeOf(old) !== typeOf(node) || (typeOf(node) === 'heading' && Number(now.level ?? 1) !== was.level)
    let model: Model | undefined
    if (now.style != null && differs('style')) {
      const like = near.anywhere(
        (other) => String(attrsOf(other).style).toLowerCase() === String(now.style).toLowerCase(),
      )
      const listing = like && this.listingOf(like) && outerXml(propertyOf(borrowed(keptOf(like).properties), 'w:numPr'))
      model = { properties: this.styled(String(now.style), { 'w:numPr': listing ?? '' }), like }
    } else if (isRetyped) model = this.forType(node, near)
    else if (differs('style')) model = { properties: '' }
    else if (isFlatItem(node) && levelOf(node) !== levelOf(old)) {
      const listing = { ...this.listingOf(old)!, level: levelOf(node) }
      if (!this.edit.file.numbering.kindOf(listing))
        throw new StetError('SCHEMA_VIOLATION', `This list has no level ${listing.level + 1}.`)
      model = this.atLevel(modelOf(old), listing, near)
    }
    if (!differs('textAlign')) return model
    const align = ALIGNMENTS[String(now.textAlign)]
    if (now.textAlign != null && !align)
      throw new StetError('SCHEMA_VIOLATION', `textAlign cannot be ${quote(String(now.textAlign))}.`, {
        allowed: Object.keys(ALIGNMENTS),
      })
    const properties = model?.properties ?? keptOf(old!).properties ?? ''
    return {
      ...model,
      properties: withProperties(properties, 'w:pPr', { 'w:jc': align ? valueTag('w:jc', align) : '' }),
    }
  }
}
