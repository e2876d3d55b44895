/** What a paragraph's properties make it: a heading, an item, a quote, code or plain text. */
import { setIfUndefined } from 'lib0/map'
import type { Attrs } from '../../document/node.ts'
import type { WordFile } from './file.ts'
import type { Listing } from './numbering.ts'
import { inherited } from './styles.ts'
import { childNamed, isOn, parseXml, valueIn } from './xml.ts'

export interface Kind {
  readonly type: string
  readonly attrs: Attrs
  readonly listing: Listing | undefined
  /** Its style hides its text. */
  readonly isHidden: boolean
}

export const ALIGNMENTS: Readonly<Record<string, string>> = {
  left: 'left',
  center: 'center',
  right: 'right',
  justify: 'both',
}
const ITEM_TYPES = { bullet: 'bulletListItem', number: 'numberedListItem' } as const

const kinds = new WeakMap<WordFile, Map<string, Kind>>()

function readKind({ styles, numbering }: WordFile, properties: string): Kind {
  const own = properties ? parseXml(properties) : undefined
  const style = valueIn(own, 'w:pStyle') ?? styles.normal
  const name = style === styles.normal ? undefined : styles.nameOf(style)
  const given = inherited([own, ...styles.chain(style, 'w:pPr')], 'w:outlineLvl')?.attrs['w:val']
  // Word gives its own heading styles their levels even if the file does not. Their names, unlike their ids, are never translated.
  const level = given === undefined ? Number(/^heading ([1-9])$/i.exec(name ?? '')?.[1]) : Number(given) + 1
  const listing = numbering.listingOf(own, style)
  const item = listing && numbering.kindOf(listing)
  const named = /^(?:(?:intense )?quote|block text)$/i.test(name ?? '')
    ? 'quote'
    : /^(?:source code|code(?: block)?|html preformatted)$/i.test(name ?? '')
      ? 'codeBlock'
      : 'paragraph'
  const type = level >= 1 && level <= 9 ? 'heading' : item ? ITEM_TYPES[item] : named
  const deletion = childNamed(own, 'w:rPr')?.children.find(({ name }) => name === 'w:del' || name === 'w:moveFrom')
  const attrs = {
    level: type === 'heading' ? Math.min(level, 6) : undefined,
    listLevel: item && type !== 'heading' ? listing.level : undefined,
    style: name,
    textAlign: Object.keys(ALIGNMENTS).find((align) => ALIGNMENTS[align] === valueIn(own, 'w:jc')),
    endsSection: childNamed(own, 'w:sectPr') && true,
    deletedBy: deletion && (deletion.attrs['w:author'] || 'Unknown'),
  }
  return { type, attrs, listing, isHidden: isOn(inherited(styles.chain(style, 'w:rPr'), 'w:vanish')) === true }
}

export function kindOf(file: WordFile, properties: string): Kind {
  if (!kinds.has(file)) kinds.set(file, new Map())
  return setIfUndefined(kinds.get(file)!, properties, () => readKind(file, properties))
}
