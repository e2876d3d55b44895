/**
 * Tells from a file's bytes that it cannot have a phrase, which spares parsing it. Only the phrase's letters and digits
 * are looked for, with anything else between them, since markup, an escape or a line ending may stand anywhere.
 */
import { isUtf8 } from 'node:buffer'
import { unescapeAll } from './rules.ts'

/** Each letter of the phrase has one bit of a number. */
const MAX_LETTERS = 30
const IS_LETTER = /[\p{L}\p{N}]/u
/** Markup that has letters of its own, such as an address or a tag, begins with one of these, and ends with one of those. */
const [OPENS, CLOSES] = ['[(<{%:', ')]>}|%:']

/** The roles of a character that is no letter. */
const SKIPPED = 1
const OPENING = 2
const CLOSING = 4
const LINE_FEED = 8

type Codes = Uint8Array | Uint16Array

/**
 * The shift-and search. Bit `n` of `bits[code]` says that the character is the phrase's letter `n`, and bit `n` of
 * `matched` that the last letters were its first `n + 1`. A match that runs into markup is `interrupted`, and may go on
 * wherever markup ends in the same paragraph.
 */
function scan(codes: Codes, bits: Int32Array, roles: Int8Array, whole: number): boolean {
  let matched = 0
  let interrupted = 0
  for (let at = 0; at < codes.length; at++) {
    const code = codes[at]!
    const role = roles[code]!
    // Without a branch, which the processor would guess wrongly at every word.
    matched = (((matched << 1) | 1) & bits[code]!) | (matched & -(role & SKIPPED))
    if (matched & whole) return true
    if (role <= SKIPPED) continue
    if (role & CLOSING) matched |= interrupted
    if (role & OPENING) interrupted |= matched
    if (role & LINE_FEED && codes[at - 1] === code) interrupted = 0
  }
  return false
}

export function mayHaveText(phrase: string, ignoreCase: boolean): (bytes: Buffer) => boolean {
  const isAscii = !/[^\0-\x7f]/.test(phrase)
  // A typed apostrophe also finds the one that Unicode counts as a letter.
  const plain = (text: string): string => text.normalize().replaceAll('ʼ', "'")
  const isLetter = (unit: string): boolean => IS_LETTER.test(unit) && !(isAscii && unit > '\x7f')
  const letters = plain(phrase)
    .split('')
    .filter(isLetter)
    .slice(0, MAX_LETTERS)
    .map((letter) => new RegExp(letter, ignoreCase ? 'iu' : 'u'))
  if (letters.length === 0) return () => true
  const units = Array.from({ length: isAscii ? 2 ** 8 : 2 ** 16 }, (_, code) => String.fromCharCode(code))
  const bits = Int32Array.from(units, (unit) =>
    isLetter(unit) ? letters.reduce((all, letter, n) => all | (Number(letter.test(unit)) << n), 0) : 0,
  )
  const roles = Int8Array.from(units, (unit) =>
    isLetter(unit)
      ? 0
      : SKIPPED |
        (OPENS.includes(unit) ? OPENING : 0) |
        (CLOSES.includes(unit) ? CLOSING : 0) |
        (unit === '\n' ? LINE_FEED : 0),
  )
  const has = (codes: Codes): boolean => scan(codes, bits, roles, 1 << (letters.length - 1))
  const codesOf = (text: string): Codes =>
    isAscii ? Buffer.from(text) : new Uint16Array(new Uint8Array(Buffer.from(plain(text), 'utf16le')).buffer)

  return (bytes) => {
    // A file that cannot be read is to be reported.
    if (!isUtf8(bytes) || has(isAscii ? bytes : codesOf(bytes.toString()))) return true
    if (ignoreCase && isAscii && (bytes.includes('\u212a') || bytes.includes('\u017f'))) return true
    return bytes.includes('&') && has(codesOf(bytes.toString().replace(/&#?\w+;/g, (name) => unescapeAll(name))))
  }
}
