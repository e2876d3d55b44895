/** What the text formats share about a file's bytes. */

import { isUtf8 } from 'node:buffer'
import { StetError } from '../document/errors.ts'
import { firstIndex } from '../document/sequence.ts'
import type { Span } from '../document/text.ts'

/** Replaces the bytes of a span. A series of splices is sorted, and all refer to the same original bytes. */
export interface Splice extends Span {
  readonly bytes: Uint8Array
}

export function splicedParts(
  bytes: Uint8Array,
  splices: readonly Splice[],
  span: Span = { from: 0, to: bytes.length },
): Uint8Array[] {
  const parts: Uint8Array[] = []
  let offset = span.from
  for (const splice of splices) {
    parts.push(bytes.subarray(offset, splice.from), splice.bytes)
    offset = splice.to
  }
  return [...parts, bytes.subarray(offset, span.to)]
}

/** The error for a fault at a byte, with its line and column, both from 1. */
export function invalidAt(bytes: Buffer, offset: number, cause: string, remedy = ''): StetError {
  let [line, start] = [1, bytes[0] === 0xef && bytes[1] === 0xbb ? 3 : 0]
  for (let at = bytes.indexOf(0x0a); at >= 0 && at < offset; at = bytes.indexOf(0x0a, at + 1))
    [line, start] = [line + 1, at + 1]
  const column = bytes.toString('utf8', start, offset).length + 1
  return new StetError('INVALID_DOCUMENT', `${cause} at line ${line}, column ${column}.${remedy}`, { line, column })
}

export function assertUtf8(bytes: Buffer): void {
  if (isUtf8(bytes) && !bytes.subarray(0, 2).includes(0)) return
  const offset = Buffer.from(bytes.toString()).findIndex((byte, i) => byte !== bytes[i])
  const isUtf16 = bytes.subarray(0, 4).includes(0)
  const cause = `The file is not UTF-8${isUtf16 ? ' (it looks like UTF-16)' : ''}`
  throw invalidAt(bytes, isUtf16 ? 0 : offset, cause, ' Save it as UTF-8.')
}

/** The splice that makes `now` of `old`, which stands at `offset`, without what they share at either end. */
export function spliceBetween(old: Buffer, now: Buffer, offset: number): Splice[] {
  const shorter = Math.min(old.length, now.length)
  const start = firstIndex(shorter, (n) => old.compare(now, 0, n + 1, 0, n + 1) !== 0)
  const end = firstIndex(shorter - start, (n) => !old.subarray(-n - 1).equals(now.subarray(-n - 1)))
  const bytes = now.subarray(start, now.length - end)
  return start === old.length && bytes.length === 0
    ? []
    : [{ from: offset + start, to: offset + old.length - end, bytes }]
}
