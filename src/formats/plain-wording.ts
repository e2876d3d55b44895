/** A change in the words of someone who knows neither block ids nor the schema. */
import { clip } from '../document/errors.ts'
import type { JsonMark } from '../document/json.ts'
import { CONTEXT } from '../document/quote.ts'
import { roleOfMarkType, roleOfType } from '../document/schema/roles.ts'
import type { Wording } from './patch-text.ts'

const NAMES = new Map(
  Object.entries({
    doc: 'document',
    orderedList: 'numbered list',
    blockquote: 'quote',
    tableHeader: 'table cell',
    hardBreak: 'line break',
    horizontalRule: 'divider',
    image: 'picture',
    strike: 'strikethrough',
    sourceContainer: 'box',
    blockContainer: 'block',
    footnoteReference: 'note',
    textStyle: 'font',
  }),
)

/** `tableCell` as "table cell". */
export const plainName = (type: string): string =>
  NAMES.get(roleOfType(type) ?? type) ?? type.replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ').toLowerCase()

function markup({ type, attrs = {} }: JsonMark): string {
  const settings = Object.entries(attrs).flatMap(([name, value]) => {
    if (value === null || /^(?:id|localId|identifier|target|rel|class)$/.test(name)) return []
    if (typeof value === 'boolean') return `${value ? '' : 'not '}${plainName(name)}`
    const text = clip(typeof value === 'object' ? JSON.stringify(value) : String(value), 2000)
    return name === 'href'
      ? `to ${text}`
      : /^(?:level|src|label|value|latex)$/.test(name)
        ? text
        : `${plainName(name)}: ${text}`
  })
  return `${plainName(type)} ${settings.join(', ')}`.trim()
}

/** Context is cut at a fixed length, which may be inside a word. */
const wholeWords = (text: string): string => (text.length < CONTEXT ? text : text.replace(/\s\S{0,15}$|$/, '…'))

export const FOR_PEOPLE: Wording = {
  markup,
  changed: markup,
  lineBreak: '\n',
  between: ({ prefix, suffix }, change) =>
    ((prefix.length < CONTEXT ? prefix : prefix.replace(/^\S{0,15}\s|^/, '…')) + change + wholeWords(suffix))
      // This character stands for a line break, a note, a picture or a marker. It must not join two words.
      .replace(/(?<=[\p{L}\p{N}.,;:!?])\ufffc+(?=[\p{L}\p{N}])/gu, ' ')
      .replaceAll('\ufffc', ''),
  retyped: ({ opening }, change) => `${wholeWords(opening)} (${change})`,
  words({ text, marks }) {
    const href = marks?.find(({ type }) => roleOfMarkType(type) === 'link')?.attrs?.href
    return href && href !== text ? `${text} (${href})` : text!
  },
  lead: (_, type) => (type && roleOfType(type) !== 'paragraph' ? `${plainName(type)}: ` : ''),
  place: ({ after }) => (after ? `after "${after.opening}"` : 'to the start'),
}
