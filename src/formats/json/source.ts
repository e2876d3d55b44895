/** The bytes of a JSON file that is known to parse, with the spans of its values found on demand. */

import { firstIndex } from '../../document/sequence.ts'
import type { Span } from '../../document/text.ts'
import { type Splice, splicedParts } from '../bytes.ts'

export interface Member extends Span {
  readonly name: string
  readonly value: Span
}

/** The spans of an array's elements, as `[from, to, from, to, ...]`. */
export type Elements = ArrayLike<number>

const [QUOTE, BACKSLASH, COMMA, SPACE] = [0x22, 0x5c, 0x2c, 0x20]
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d]

/** Values at least this long are remembered, so that an edit does not scan the file again. */
const WORTH_REMEMBERING = 16_384

/** Spare room after the bytes, so that most edits move them in place. */
const HEADROOM = 65_536

/** Carries the spans that no splice cuts over to the spliced bytes, in place. Returns how many numbers are left. */
function shiftSpans(spans: Uint32Array, splices: readonly Splice[]): number {
  let [kept, next, shift] = [0, 0, 0]
  const growth = ({ from, to, bytes }: Splice): number => bytes.length - (to - from)
  for (let i = 0; i < spans.length; i += 2) {
    const from = spans[i]!
    const to = spans[i + 1]!
    for (; next < splices.length && splices[next]!.to <= from; next++) shift += growth(splices[next]!)
    let inner = 0
    let intact = true
    for (let n = next; n < splices.length && splices[n]!.from < to; n++) {
      intact &&= splices[n]!.from > from && splices[n]!.to < to
      inner += growth(splices[n]!)
    }
    if (!intact) continue
    spans[kept++] = from + shift
    spans[kept++] = to + shift + inner
  }
  return kept
}

export class JsonSource {
  private storage: Buffer
  /** By where it begins: the end of each large value, and of an array the elements that are known. */
  private known = new Map<number, { to: number; elements?: Uint32Array; complete?: boolean }>()

  constructor(public bytes: Buffer) {
    this.storage = bytes
  }

  /** The top-level value, after any byte order mark. */
  get root(): number {
    return this.skipSpace(this.bytes[0] === 0xef ? 3 : 0)
  }

  text({ from, to }: Span): string {
    return this.bytes.toString('utf8', from, to)
  }

  isArray(at: number): boolean {
    return this.bytes[at] === OPEN_ARRAY
  }

  isObject(at: number): boolean {
    return this.bytes[at] === OPEN_OBJECT
  }

  skipSpace(at: number): number {
    let offset = at
    while (this.bytes[offset]! <= SPACE) offset++
    return offset
  }

  /** Where the value that begins at `from` ends. */
  endOf(from: number): number {
    const { bytes } = this
    const first = bytes[from]
    if (first === QUOTE) return this.endOfString(from)
    if (first !== OPEN_ARRAY && first !== OPEN_OBJECT) {
      let at = from + 1
      while (bytes[at]! > SPACE && bytes[at] !== COMMA && bytes[at] !== CLOSE_ARRAY && bytes[at] !== CLOSE_OBJECT) at++
      return at
    }
    const known = this.known.get(from)
    if (known) return known.to
    const to = this.endOfBrackets(from)
    if (to - from >= WORTH_REMEMBERING) this.known.set(from, { to })
    return to
  }

  /** Apart from `endOf`, since V8 would drop the optimised loop each time that code after it ran. */
  private endOfBrackets(from: number): number {
    const { bytes } = this
    let at = from + 1
    for (let depth = 1; depth > 0; at++) {
      const byte = bytes[at]!
      if (byte === QUOTE) at = this.endOfString(at) - 1
      else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) depth++
      else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--
    }
    return at
  }

  members(object: number): Member[] {
    const members: Member[] = []
    for (let from = this.skipSpace(object + 1); this.bytes[from] === QUOTE; ) {
      const nameEnd = this.endOfString(from)
      const start = this.skipSpace(this.skipSpace(nameEnd) + 1)
      const to = this.endOf(start)
      members.push({ name: JSON.parse(this.text({ from, to: nameEnd })), from, to, value: { from: start, to } })
      from = this.skipComma(to)
    }
    return members
  }

  /** Of repeated names the last one counts, as in `JSON.parse`. */
  member(object: number, name: string): Member | undefined {
    return this.members(object).findLast((member) => member.name === name)
  }

  elements(array: number): Elements {
    const known = this.known.get(array)
    if (known?.complete) return known.elements!
    const hints = known?.elements ?? []
    const spans: number[] = []
    let from = this.skipSpace(array + 1)
    for (let hint = 0; this.bytes[from] !== CLOSE_ARRAY; ) {
      while (hint < hints.length && hints[hint]! < from) hint += 2
      const to = hints[hint] === from ? hints[hint + 1]! : this.endOf(from)
      spans.push(from, to)
      from = this.skipComma(to)
    }
    if (from - array >= WORTH_REMEMBERING)
      this.known.set(array, { to: from + 1, elements: new Uint32Array(spans), complete: true })
    return spans
  }

  /** Where the value at this path of names and indexes begins. */
  find(path: readonly (string | number)[]): number {
    const step = (at: number, key: string | number): number =>
      this.isArray(at) ? this.elements(at)[2 * Number(key)]! : this.member(at, String(key))!.value.from
    return path.reduce(step, this.root)
  }

  /** Changes the bytes in place: copying a large file would cost as much as writing it. */
  apply(splices: readonly Splice[]): void {
    const first = splices[0]!.from
    const last = splices.at(-1)!.to
    const middle = Buffer.concat(splicedParts(this.bytes, splices, { from: first, to: last }))
    const length = this.bytes.length + middle.length - (last - first)
    if (length > this.storage.length) {
      this.storage = Buffer.allocUnsafeSlow(length + HEADROOM)
      this.bytes.copy(this.storage, 0, 0, first)
    }
    this.bytes.copy(this.storage, first + middle.length, last)
    middle.copy(this.storage, first)
    this.bytes = this.storage.subarray(0, length)
    this.shiftKnown(splices)
  }

  private shiftKnown(splices: readonly Splice[]): void {
    const known: JsonSource['known'] = new Map()
    for (const [from, { to, elements, complete }] of this.known) {
      const span = Uint32Array.of(from, to)
      if (shiftSpans(span, splices) === 0) continue
      const touchesArray = (splice: Splice): boolean =>
        splice.from > from && splice.to < to && !isInsideOne(elements!, splice)
      const stillComplete = complete === true && !splices.some(touchesArray)
      const shifted = elements?.subarray(0, shiftSpans(elements, splices))
      known.set(span[0]!, { to: span[1]!, ...(shifted && { elements: shifted, complete: stillComplete }) })
    }
    this.known = known
  }

  private skipComma(at: number): number {
    const next = this.skipSpace(at)
    return this.bytes[next] === COMMA ? this.skipSpace(next + 1) : next
  }

  private endOfString(from: number): number {
    const { bytes } = this
    let at = from + 1
    while (bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1
    return at + 1
  }
}

function isInsideOne(elements: Uint32Array, { from, to }: Span): boolean {
  const low = firstIndex(elements.length / 2, (i) => elements[2 * i + 1]! > from)
  return elements[2 * low]! < from && to < elements[2 * low + 1]!
}
