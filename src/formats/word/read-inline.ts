/** The content of a paragraph as text, atoms and marks. Whatever a reader does not see becomes a marker. */
import { hex } from 'dingbat-to-unicode'
import type { Mark, Node } from 'prosemirror-model'
import { type Attrs, createMark, createNode, createText, filledAttrs, typeOf } from '../../document/node.ts'
import { REMOVED, UNSEEN, WRAPPER } from '../../document/schema/word.ts'
import type { WordFile } from './file.ts'
import { latexOf } from './math.ts'
import { filled, type Kept } from './nodes.ts'
import { childNamed, type Element, localName, outerXml, startTag, within } from './xml.ts'

export const CHARACTERS: Readonly<Record<string, string>> = {
  'w:tab': '\t',
  'w:noBreakHyphen': '\u2011',
  'w:softHyphen': '\u00ad',
}
const WRAPPERS = new Set([
  'w:sdt',
  'w:customXml',
  'w:smartTag',
  'w:fldSimple',
  'w:hyperlink',
  'w:dir',
  'w:bdo',
  'w:ins',
  'w:moveTo',
])
const HIDDEN = createMark({ type: 'hidden' })

const isText = ({ name }: Element): boolean => name === 'w:t' || name === 'w:delText'

/** The text of some runs, whether or not it is deleted. */
export function wordsIn(element: Element): string {
  if (isText(element)) return element.text
  if (element.name.endsWith('Pr') || element.name === 'w:rt' || localName(element) === 'Fallback') return ''
  return CHARACTERS[element.name] ?? (element.name === 'w:br' ? '\n' : element.children.map(wordsIn).join(''))
}

/** The address in the code of a HYPERLINK field. */
function addressInField(code: string): string | undefined {
  const [, quoted, bare] = /^\s*HYPERLINK\s+(?:"([^"]*)"|([^\s\\"]\S*)|(?=\\))/i.exec(code) ?? [undefined, null]
  const anchor = /\\l\s+"([^"]*)"/.exec(code)?.[1]
  return quoted === null
    ? undefined
    : (quoted ?? bare ?? '').replaceAll('\\\\', '\\') + (anchor ? `#${anchor}` : '') || undefined
}

export function addressOf({ name, attrs }: Element, file: WordFile, part: string): string | undefined {
  if (name === 'w:fldSimple') return addressInField(attrs['w:instr'] ?? '')
  const anchor = attrs['w:anchor'] ? `#${attrs['w:anchor']}` : ''
  return name === 'w:hyperlink' ? (file.relation(part, attrs['r:id'])?.target ?? '') + anchor || undefined : undefined
}

/** The element that holds a wrapper's content, and the offset at which that begins. */
export function insideOf(wrapper: Element): [holder: Element, start: number] {
  const holder = childNamed(wrapper, 'w:sdtContent') ?? wrapper
  return [holder, holder.children.findLast(({ name }) => /Pr$|^w:fldData$/.test(name))?.to ?? holder.start]
}

interface Field {
  code: string
  isInCode: boolean
  link?: Mark | undefined
}

export class InlineReader {
  readonly nodes: Node[] = []
  /** The `w:txbxContent` of each text box. */
  readonly boxes: Element[] = []
  private readonly fields: Field[] = []
  private readonly twins = new Map<string, number>()
  private followsNoteNumber = false

  constructor(
    private readonly file: WordFile,
    private readonly part: string,
    private readonly isHidden: boolean,
  ) {}

  read(parent: Element, marks: readonly Mark[] = [], from = parent.start): this {
    for (const element of parent.children) {
      const { name, attrs } = element
      if (element.from < from || name === 'w:pPr') continue
      if (name === 'w:r') this.run(element, marks)
      else if (WRAPPERS.has(name)) this.wrapper(element, marks)
      else if (name === 'w:del' || name === 'w:moveFrom')
        this.atom(REMOVED, element, marks, { by: attrs['w:author'], words: wordsIn(element) || undefined })
      else if (name === 'm:oMath' || name === 'm:oMathPara')
        this.atom('inlineMath', element, marks, { latex: latexOf(element).trim() })
      else this.atom(UNSEEN, element, marks)
    }
    return this
  }

  private atom(
    type: string,
    element: Element | string,
    marks: readonly Mark[],
    attrs?: Attrs,
    field?: Kept['field'],
  ): void {
    const xml = typeof element === 'string' ? element : outerXml(element)
    const code =
      type === UNSEEN && marks.some((mark) => typeOf(mark) === 'textStyle') && this.isInCode ? 'code' : undefined
    this.nodes.push(
      createNode(
        'inline',
        { type, attrs: filledAttrs(attrs), extra: filled({ xml, field: field ?? code }) },
        undefined,
        marks,
      ),
    )
  }

  private get isInCode(): boolean {
    return this.fields.some(({ isInCode }) => isInCode)
  }

  private wrapper(element: Element, marks: readonly Mark[]): void {
    const [[holder, start], count] = [insideOf(element), this.nodes.length]
    const open = start === element.start ? startTag(element) : element.source.slice(element.from, start)
    const href = marks.some((mark) => typeOf(mark) === 'link') ? undefined : addressOf(element, this.file, this.part)
    const isInsertion = element.name === 'w:ins' || element.name === 'w:moveTo'
    const twin = href || isInsertion ? 0 : (this.twins.get(open) ?? 0)
    this.twins.set(open, twin + 1)
    const mark = createMark({
      type: href ? 'link' : isInsertion ? 'ins' : WRAPPER,
      attrs: filledAttrs({
        href,
        title: href && element.attrs['w:tooltip'],
        by: isInsertion ? element.attrs['w:author'] : undefined,
      }),
      extra: filled({ open, close: element.source.slice(holder.end, element.to), depth: marks.length, twin }),
    })
    this.read(holder, [...marks, mark], start)
    if (this.nodes.length === count) this.atom(UNSEEN, element, marks)
  }

  private run(run: Element, around: readonly Mark[]): void {
    const own = this.file.formatting.marksFor(outerXml(childNamed(run, 'w:rPr')))
    const plain = around.length > 0 ? [...around, ...own] : own
    for (const element of run.children) {
      const { name, attrs } = element
      if (name === 'w:rPr') continue
      const link = around.some((mark) => typeOf(mark) === 'link')
        ? undefined
        : this.fields.findLast((field) => field.link)?.link
      const hidden = this.isHidden && !HIDDEN.isInSet(own) ? HIDDEN : undefined
      const marks = link || hidden ? [...plain, ...[link ?? [], hidden ?? []].flat()] : plain
      if (name === 'w:fldChar') this.fieldCharacter(element, plain)
      else if (this.isInCode) {
        this.fields.at(-1)!.code += element.text
        this.atom(UNSEEN, element, plain)
      } else if (isText(element)) this.text(element, marks)
      else if (CHARACTERS[name]) this.nodes.push(createText(CHARACTERS[name], marks))
      else if (name === 'w:br' || name === 'w:cr')
        this.atom(/page|column/.test(attrs['w:type'] ?? '') ? 'pageBreak' : 'hardBreak', element, marks)
      else if (/^w:(?:foot|end)noteReference$/.test(name))
        this.atom('footnoteReference', element, marks, { identifier: noteLabel(name, attrs['w:id']!) })
      else if (name === 'w:sym' || name === 'w:ruby') this.atom('symbol', element, marks, { text: symbolOf(element) })
      else if (['drawing', 'pict', 'object', 'AlternateContent'].includes(localName(element)))
        this.drawing(element, marks)
      else this.atom(UNSEEN, element, plain)
      if (/^w:(?:foot|end)noteRef$/.test(name)) this.followsNoteNumber = true
    }
  }

  private text(element: Element, marks: readonly Mark[]): void {
    const keepsSpaces =
      element.attrs['xml:space'] === 'preserve' || !/^\s|\s$/.test(element.text) || this.file.keepsSpaces(this.part)
    let text = (
      keepsSpaces ? element.text : element.text.replace(/^[ \t\r\n]+|(?<![ \t\r\n])[ \t\r\n]+$/g, '')
    ).replace(/\r?\n|\r/g, ' ')
    // The space after a note's own number is no part of its text.
    if (this.followsNoteNumber && text[0] === ' ') {
      this.atom(UNSEEN, NOTE_SPACE, marks)
      text = text.slice(1)
    }
    this.followsNoteNumber = false
    if (text) this.nodes.push(createText(text, marks))
  }

  /** A field inside another's code is part of that code. */
  private fieldCharacter(element: Element, marks: readonly Mark[]): void {
    const kind = element.attrs['w:fldCharType'] as 'begin' | 'separate' | 'end'
    const field = kind === 'begin' ? { code: '', isInCode: true } : (this.fields.pop() ?? { code: '', isInCode: false })
    this.atom(UNSEEN, element, marks, undefined, this.isInCode ? 'code' : kind)
    const href = kind === 'separate' ? addressInField(field.code) : undefined
    const link = href ? createMark({ type: 'link', attrs: { href }, extra: { field: 'result' } }) : undefined
    if (kind !== 'end') this.fields.push({ code: field.code, isInCode: kind === 'begin', link })
  }

  private drawing(element: Element, marks: readonly Mark[]): void {
    const [boxes, [about], [shape]] = [
      within(element, 'txbxContent'),
      within(element, 'docPr'),
      within(element, 'shape'),
    ]
    const [picture] = boxes.length > 0 ? [] : [...within(element, 'blip'), ...within(element, 'imagedata')]
    const src = this.file.relation(
      this.part,
      picture && (picture.attrs['r:embed'] ?? picture.attrs['r:link'] ?? picture.attrs['r:id']),
    )?.target
    const alt = about?.attrs.descr || shape?.attrs.alt || undefined
    const fallback = about || shape ? undefined : element.children.find((child) => localName(child) === 'Fallback')
    const text = fallback?.children.map(wordsIn).join('')
    this.boxes.push(...boxes)
    if (src && localName(element) !== 'object')
      this.atom('image', element, marks, { src, alt, title: about?.attrs.title || undefined })
    else if (text) this.atom('symbol', element, marks, { text })
    else
      this.atom('object', element, marks, {
        alt: alt ?? about?.attrs.name ?? within(element, 'OLEObject')[0]?.attrs.ProgID,
      })
  }
}

export const NOTE_SPACE = '<w:t xml:space="preserve"> </w:t>'

/** Footnotes and endnotes have ids of their own, so an endnote's label begins with a letter. */
export const noteLabel = (name: string, id: string): string => (name.includes('endnote') ? `e${id}` : id)

/** Symbol fonts keep their characters in the private use area, from U+F000. */
function symbolOf(element: Element): string {
  const { 'w:font': font = '', 'w:char': code } = element.attrs
  if (code === undefined) return wordsIn(element)
  return (
    hex(font, code.replace(/^F0(?=..)/i, ''))?.string ??
    String.fromCharCode(Number.parseInt(code, 16) || 0xfffd).toWellFormed()
  )
}
