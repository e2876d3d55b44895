/**
 * Tells from a file's bytes that it cannot have a phrase, which spares parsing it. Only the phrase's letters and digits
 * are looked for, with anything else between them, since markup, an escape or a line ending may stand anywhere.
 */
import { isUtf8 } from 'node:buffer'
import { unescapeAll } from './rules.ts'

/** More letters would rule out no more files. */
const MAX_LETTERS = 40
/** Markup that has letters of its own, such as an address or a tag, begins with one of these, and ends with one of those. */
const [OPENS, CLOSES] = [String.raw`(?:\][([]|[<{]|[![]\[|\[\^|%%|\\[([]|::)`, String.raw`[)\]>}|%:]`]

export function mayHaveText(phrase: string, ignoreCase: boolean): (bytes: Buffer) => boolean {
  const isAscii = !/[^\0-\x7f]/.test(phrase)
  // A typed apostrophe also finds the one that Unicode counts as a letter.
  const plain = (text: string): string => (isAscii ? text : text.normalize().replaceAll('ʼ', "'"))
  const letters = (plain(phrase).match(/[\p{L}\p{N}]/gu) ?? []).slice(0, MAX_LETTERS)
  if (letters.length === 0) return () => true
  const [other, flags] = [
    isAscii ? '[^a-zA-Z0-9]' : String.raw`[^\p{L}\p{N}]`,
    (ignoreCase ? 'i' : '') + (isAscii ? '' : 'u'),
  ]
  const start = new RegExp(
    letters.reduceRight((rest, letter) => `${letter}(?:${other}*${rest}|${other}*?(${OPENS}))`),
    `g${flags}`,
  )
  const end = new RegExp(
    `${CLOSES}${other}*(?:${letters.map((_, n) => letters.slice(n).join(`${other}*`)).join('|')})`,
    flags,
  )

  const has = (text: string): boolean => {
    start.lastIndex = 0
    for (let found = start.exec(text); found; found = start.exec(text)) {
      if (!found.slice(1).some(Boolean)) return true
      // The phrase's beginning runs into such markup, so its end must follow some, in the same paragraph.
      const next = text.indexOf('\n\n', found.index)
      if (end.test(text.slice(found.index, next < 0 ? undefined : next))) return true
      if (next < 0) return false
      start.lastIndex = next
    }
    return false
  }
  return (bytes) => {
    const text = plain(bytes.toString(isAscii ? 'latin1' : 'utf8'))
    // A file that cannot be read is to be reported.
    if (has(text) || !isUtf8(bytes)) return true
    if (ignoreCase && isAscii && (bytes.includes('\u212a') || bytes.includes('\u017f'))) return true
    const decoded = text.includes('&') ? text.replace(/&#?\w+;/g, (reference) => unescapeAll(reference)) : text
    return decoded !== text && has(plain(decoded))
  }
}
