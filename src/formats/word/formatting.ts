/** Between a run's properties and marks. The mark `textStyle` carries all the properties, and the others show a few. */
import { setIfUndefined } from 'lib0/map'
import type { Mark, Node } from 'prosemirror-model'
import { quote } from '../../document/errors.ts'
import { attrsOf, createMark, sameMarkup, typeOf } from '../../document/node.ts'
import { markNamed } from './nodes.ts'
import { withProperties } from './properties.ts'
import { inherited, type Styles } from './styles.ts'
import { isOn, parseXml, tag, valueIn, valueTag } from './xml.ts'

/** Each mark's property, its value, and the value that turns off what a style has turned on. */
const SWITCHES: Record<string, readonly [name: string, on?: string, off?: string]> = {
  bold: ['w:b'],
  italic: ['w:i'],
  strike: ['w:strike'],
  hidden: ['w:vanish'],
  underline: ['w:u', 'single', 'none'],
  superscript: ['w:vertAlign', 'superscript', 'baseline'],
  subscript: ['w:vertAlign', 'subscript', 'baseline'],
}
const HIGHLIGHTS =
  'yellow green cyan magenta blue red darkBlue darkCyan darkGreen darkMagenta darkRed darkYellow darkGray lightGray black'.split(
    ' ',
  )
const COLORS: Record<string, string> = {
  black: '000000',
  white: 'FFFFFF',
  gray: '808080',
  red: 'FF0000',
  orange: 'FFA500',
  yellow: 'FFFF00',
  green: '008000',
  blue: '0000FF',
  purple: '800080',
}
const CODE_STYLE = /^(?:verbatim char|html code|(?:inline )?code(?: char)?)$/i

export const isFormatting = (mark: Mark): boolean =>
  Object.hasOwn(SWITCHES, typeOf(mark)) || ['highlight', 'code', 'textStyle'].includes(typeOf(mark))

function hexOf(color: string): string | undefined {
  const channels = /^rgba?\((\d+)\D+(\d+)\D+(\d+)/.exec(color)?.slice(1)
  const digits =
    channels?.map((one) => Number(one).toString(16).padStart(2, '0')).join('') ??
    /^#?([\da-f]{3}|[\da-f]{6})$/i.exec(color)?.[1]
  return (
    (digits?.length === 3 ? digits.replace(/./g, '$&$&') : digits)?.slice(0, 6).toUpperCase() ??
    (Object.hasOwn(COLORS, color) ? COLORS[color] : undefined)
  )
}

/** The properties for the attributes that a command gave `textStyle`. They are not read back. */
function fontChanges(style: Mark, warn: (message: string) => void): Record<string, string> {
  const changes: Record<string, string> = {}
  for (const [name, given] of Object.entries(attrsOf(style)).filter(([, value]) => value != null)) {
    const [value, hex] = [String(given), hexOf(String(given))]
    const halves = Math.round(Number.parseFloat(value) * (value.endsWith('px') ? 1.5 : 2))
    const font = value.split(',')[0]!.replace(/["']/g, '').trim()
    if (name === 'color' && (hex || value === 'auto')) changes['w:color'] = valueTag('w:color', hex ?? value)
    else if (name === 'backgroundColor' && hex)
      changes['w:shd'] = tag('w:shd', { 'w:val': 'clear', 'w:color': 'auto', 'w:fill': hex })
    else if (name === 'fontFamily')
      changes['w:rFonts'] = tag('w:rFonts', { 'w:ascii': font, 'w:hAnsi': font, 'w:cs': font })
    else if (name === 'fontSize' && /^[\d.]+(?:pt|px)?$/.test(value) && halves > 1 && halves < 3000)
      for (const size of ['w:sz', 'w:szCs']) changes[size] = valueTag(size, halves)
    else
      warn(
        `Word cannot take ${quote(value)} as ${name}, so that was left out. Write colours as #RRGGBB, and sizes as 12pt.`,
      )
  }
  return changes
}

export class Formatting {
  private readonly known = new Map<string, readonly Mark[]>()

  constructor(private readonly styles: Styles) {}

  /** Whether some run of the file has had these properties. */
  isKnown(properties: string): boolean {
    return this.known.has(properties)
  }

  /** What a link's style does is the link's look, and no mark. */
  marksFor(properties: string): readonly Mark[] {
    return setIfUndefined(this.known, properties, () => {
      const own = properties ? parseXml(properties) : undefined
      const [style, name] = [valueIn(own, 'w:rStyle'), this.styleNameIn(properties)]
      const chain = [own, ...(/^hyperlink$|note reference$/i.test(name) ? [] : this.styles.chain(style, 'w:rPr'))]
      const types = Object.entries(SWITCHES).flatMap(([type, [property, on]]) => {
        const found = inherited(chain, property)
        return (property === 'w:vertAlign' ? found?.attrs['w:val'] === on : isOn(found)) ? type : []
      })
      const color = valueIn(own, 'w:highlight') ?? ''
      return [
        createMark({ type: 'textStyle', extra: { properties } }),
        ...[...types, ...(CODE_STYLE.test(name) ? ['code'] : [])].map((type) => createMark({ type })),
        ...(HIGHLIGHTS.includes(color) ? [createMark({ type: 'highlight', attrs: { color } })] : []),
      ]
    })
  }

  forNoteNumber(): string {
    return tag('w:rPr', {}, valueTag('w:rStyle', this.styles.idFor('footnote reference', 'character')!))
  }

  private styleNameIn(properties: string): string {
    return (properties.includes('rStyle') && this.styles.nameOf(valueIn(parseXml(properties), 'w:rStyle'))) || ''
  }

  /** `properties` changed as little as gives a run the marks of `leaf`. */
  propertiesFor(leaf: Node, properties: string, warn: (message: string) => void): string {
    const [had, styleName] = [this.marksFor(properties), this.styleNameIn(properties)]
    const differs = (type: string, marks = had): boolean =>
      marks.some((mark) => typeOf(mark) === type) !== !!markNamed(leaf, type)
    const style = (name: string): string => valueTag('w:rStyle', this.styles.idFor(name, 'character')!)
    const [font, highlight] = [markNamed(leaf, 'textStyle'), markNamed(leaf, 'highlight')]
    const changes = font ? fontChanges(font, warn) : {}
    const isLink = !!markNamed(leaf, 'link')
    if (
      differs('code') ||
      (!isLink && /^hyperlink$/i.test(styleName)) ||
      /^placeholder text$|note reference$/i.test(leaf.isText ? styleName : '')
    )
      changes['w:rStyle'] = markNamed(leaf, 'code') ? style('Verbatim Char') : ''
    else if (isLink && !styleName && !markNamed(leaf, 'link')!.attrs.extra)
      [changes['w:rStyle'], changes['w:color']] = [style('Hyperlink'), changes['w:color'] ?? '']
    if (highlight ? !had.some((mark) => sameMarkup(mark, highlight)) : differs('highlight')) {
      const color = String((highlight && attrsOf(highlight).color) ?? 'yellow')
      if (!HIGHLIGHTS.includes(color)) warn(`Word highlights only in ${HIGHLIGHTS.join(', ')}, so yellow was used.`)
      changes['w:highlight'] = highlight ? valueTag('w:highlight', HIGHLIGHTS.includes(color) ? color : 'yellow') : ''
    }
    let result = Object.keys(changes).length > 0 ? withProperties(properties, 'w:rPr', changes) : properties
    for (const [type, [name, on, off = '0']] of Object.entries(SWITCHES)) {
      // Scripts such as Hebrew and Arabic have switches of their own for bold and italic.
      const names = name === 'w:b' || name === 'w:i' ? [name, `${name}Cs`] : [name]
      const set = (value: (one: string) => string): void => {
        if (differs(type, this.marksFor(result)))
          result = withProperties(result, 'w:rPr', Object.fromEntries(names.map((one) => [one, value(one)])))
      }
      set(() => '')
      set((one) => tag(one, { 'w:val': markNamed(leaf, type) ? on : off }))
    }
    return result
  }
}
