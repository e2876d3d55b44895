/** One command's edit of a Word file: who makes it, whether it is tracked, and the markup that says so. */
import type { Mark, Node } from 'prosemirror-model'
import { StetError } from '../../document/errors.ts'
import type { Revising } from '../../document/native.ts'
import { attrsOf, keyOf } from '../../document/node.ts'
import { REVISION_TAG } from './changes.ts'
import type { WordFile } from './file.ts'
import { isInsertion, keptOf } from './nodes.ts'
import { propertyOf, withoutProperties, withProperties } from './properties.ts'
import { attrIn, childNamed, innerXml, outerXml, parseXml, tag } from './xml.ts'

const TRACKING = [
  'w:ins',
  'w:del',
  'w:moveFrom',
  'w:moveTo',
  'w:rPrChange',
  'w:trPrChange',
  'w:tcPrChange',
  'w:cellIns',
  'w:cellDel',
  'w:cellMerge',
]

/** Google Docs writes lengths with fractions, which the standard does not allow. New properties do not repeat that. */
export const rounded = (properties: string): string =>
  properties.replace(
    /(?<=(?:<w:(?:sz|szCs|spacing|trHeight|position) w:val| w:(?!val|author)\w+)=")-?\d+\.\d+(?=")/g,
    (length) => String(Math.round(Number(length))),
  )

/** The properties of a run, a row or a cell, for a new one to take. */
export const untracked = (xml: string | undefined, name: string): string =>
  rounded(xml?.includes('w:author') ? withoutProperties(xml, name, ...TRACKING) : (xml ?? ''))

/** Splitting a run or an insertion repeats its markup, which then needs other ids. */
export function withUniqueIds(file: WordFile, xml: string): string {
  const seen = new Set<string | undefined>()
  return xml.replace(REVISION_TAG, (one) => {
    const id = attrIn(one, 'w:id')
    const isRepeat = seen.has(id) && !one.includes('RangeStart')
    seen.add(id)
    return isRepeat ? one.replace(/(?<=\sw:id\s*=\s*["'])[^"']*/, String(file.newId())) : one
  })
}

export class Edit {
  readonly isTracked: boolean
  readonly warn: (message: string) => void
  /** The part whose blocks are being revised. */
  part: string
  /** The names of the bookmarks that are removed, or whose text is. */
  readonly lostBookmarks = new Set<string>()
  /** The labels of the notes whose references are tracked as deleted. */
  readonly deletedNotes = new Set<string>()
  /** The blocks that are being deleted hold both ends of each of their fields. */
  removesFields = false

  constructor(
    readonly file: WordFile,
    readonly revising: Revising,
    /** Gives the XML of a new reference to a note. */
    readonly referTo: (reference: Node) => string,
    private readonly replacedXml: () => string,
  ) {
    ;[this.isTracked, this.warn, this.part] = [revising.isTracked, revising.warn, file.parts.main]
  }

  /** Of two blocks that swap places, the one that the command named is the one that moves. */
  readonly mayStay = (node: Node): boolean => !this.revising.moved?.has(keyOf(node))

  /** XML in a command's `nodes` is taken only if the file has it already. */
  known(xml: string | undefined): string | undefined {
    const { parts } = this.file
    return xml && (this.replacedXml().includes(xml) || (parts.has(this.part) && parts.text(this.part).includes(xml)))
      ? xml
      : undefined
  }

  tag(name: string, content?: string): string {
    return tag(
      name,
      { 'w:id': this.file.newId(), 'w:author': this.revising.author, 'w:date': this.revising.time },
      content,
    )
  }

  isOwnInsertion(mark: Mark): boolean {
    return isInsertion(mark) && attrsOf(mark).by === this.revising.author && keptOf(mark).open!.startsWith('<w:ins')
  }

  /** Whether the properties of a paragraph's end or of a row say that this author has inserted it. */
  hasOwnInsertion(properties: string): boolean {
    return propertyOf(properties, 'w:ins')?.attrs['w:author'] === this.revising.author
  }

  /** `now`, with a record of what these properties were before any tracked change to them. */
  withChange(name: 'w:rPr' | 'w:pPr', old: string, now: string): string {
    const change = `${name}Change`
    const own = (xml: string): string =>
      xml && innerXml(parseXml(withoutProperties(xml, name, change, 'w:rPr', 'w:sectPr') || '<_/>'))
    const earlier = propertyOf(old, change)
    if (own(old) === own(now) && (!earlier || propertyOf(now, change))) return now
    const other = earlier?.attrs['w:author']
    if (other && other !== this.revising.author)
      this.warn(`Word keeps one change of formatting in a place, so the one by ${other} is now part of this one.`)
    const original = earlier ? innerXml(childNamed(earlier, name)) : own(old)
    return withProperties(now, name, {
      [change]: original === own(now) ? '' : this.tag(change, tag(name, {}, rounded(original))),
    })
  }

  /** A paragraph's properties, with its end tracked as inserted or deleted. */
  withEnd(properties: string, name: 'w:ins' | 'w:del'): string {
    return withProperties(properties, 'w:pPr', {
      'w:rPr': (end) => withProperties(end, 'w:rPr', { [name]: (old) => old || this.tag(name) }),
    })
  }

  assertUntracked(what: string): void {
    if (!this.isTracked) return
    const way = this.file.tracksAll
      ? 'The owner has Track Changes on, so a person must do this in Word, or turn that off.'
      : 'To do it directly, send it with "mode": "apply".'
    throw new StetError('COMMAND_UNAVAILABLE', `Word cannot track ${what}. ${way}`, { reason: 'schema' })
  }
}

/** The properties of a paragraph's end, which is formatted like a character. */
export const endOf = (properties: string | undefined): string => outerXml(propertyOf(properties ?? '', 'w:rPr'))

export function assertUnlocked(marks: readonly Mark[]): void {
  if (marks.some((mark) => /<w:lock w:val="(?:sdtC|c)ontentLocked"/.test(keptOf(mark).open ?? '')))
    throw new StetError(
      'FORBIDDEN',
      'That text is in a content control that is locked. A person can unlock it in Word.',
    )
}
