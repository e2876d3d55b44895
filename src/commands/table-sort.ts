/** Comparing the cells of a column: numbers and dates by their values, and other text as a dictionary does. */
import { collator } from '../document/characters.ts'

const NUMBER =
  /^([-+−]?)\p{Sc}?\s*([-−]?)([1-9]\d{0,2}(?:[,\s]\d{3})+|\d*)(?:[.,](\d+))?(e[-+]?\d+)?\s*(?:\p{Sc}|%|[\p{L}°/]{1,6})?$/iu
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec']
const SHORT_DATE = /^(\d\d?)([./-])(\d\d?)\2(\d{4})$/

function numberOf(text: string): number | undefined {
  const [, sign = '', minus = '', whole = '', fraction = '', exponent = ''] = NUMBER.exec(text) ?? []
  if (whole + fraction === '') return undefined
  return Number(`${whole.replace(/\D/g, '')}.${fraction}0${exponent}`) * (/[-−]/.test(sign + minus) ? -1 : 1)
}

function timeOf(text: string, isDayFirst: boolean): number | undefined {
  const [, first, , second, year] = SHORT_DATE.exec(text) ?? []
  if (year) return Date.UTC(Number(year), Number(isDayFirst ? second : first) - 1, Number(isDayFirst ? first : second))
  const time = /^\d{4}[-/]\d\d?(?:[-/]\d\d?(?:[T ].*)?)?$/.test(text) ? Date.parse(text.replaceAll('/', '-')) : NaN
  if (!Number.isNaN(time)) return time
  const [, before, name = '', after, named] =
    /^(?:(\d\d?)(?:st|nd|rd|th|\.)? )?([a-z]{3})[a-z]*\.? (?:(\d\d?)(?:st|nd|rd|th)?,? )?(\d{4})$/i.exec(text) ?? []
  const month = MONTHS.indexOf(name.toLowerCase())
  return month < 0 ? undefined : Date.UTC(Number(named), month, Number(before ?? after ?? 1))
}

/** The indexes of these texts in their order. Equal ones keep theirs, and empty ones come last either way. */
export function sortedIndexes(texts: readonly string[], descending: boolean): number[] {
  const shortDates = texts.map((text) => SHORT_DATE.exec(text))
  // 3/4/2031 has its month first, unless another date of the column cannot.
  const isDayFirst = shortDates.some((date) => date && (date[2] === '.' || Number(date[1]) > 12))
  const numbers = texts.map((text) => timeOf(text, isDayFirst) ?? numberOf(text))
  // In a column that has 1.2.3, 1.10 is a version too.
  const values = texts.some((text) => /^v?\d+\.\d+\.\d{1,3}\b/.test(text)) ? [] : numbers
  const { compare } = collator()
  const rank = (n: number): number => (texts[n] === '' ? 2 : values[n] === undefined ? 1 : 0)
  const order = (a: number, b: number): number =>
    rank(a) === 0 ? values[a]! - values[b]! : compare(texts[a]!, texts[b]!)
  return [...texts.keys()].sort((a, b) => rank(a) - rank(b) || order(a, b) * (descending ? -1 : 1))
}
