/** A zip archive that is changed by splices, so that every other entry keeps its compressed bytes. */

import { constants, crc32, deflateRawSync, inflateRawSync } from 'node:zlib'
import { limitExceeded, StetError } from '../../document/errors.ts'
import type { Splice } from '../bytes.ts'
import { spliceBetween } from '../bytes.ts'

interface Entry {
  readonly name: string
  /** Its record in the central directory. */
  readonly record: Buffer
  readonly size: number
  readonly packedSize: number
  /** Where its local header is, and where in `record` that is said. */
  readonly offset: number
  readonly offsetAt: number
}

/** Some of an entry, deflated by itself. An edit then deflates, and the journal keeps, only the pieces that it changes. */
interface Piece {
  readonly plain: Buffer
  readonly packed: Buffer
}

const PIECE_BYTES = 2 ** 17
const LAST_BLOCK = Buffer.from([3, 0])
const [LOCAL, CENTRAL, END, END_64] = [0x04034b50, 0x02014b50, 0x06054b50, 0x06064b50]
const IN_EXTRA_FIELD = 0xffffffff

const damaged = (cause: string): StetError =>
  new StetError(
    'INVALID_DOCUMENT',
    `The file is not a whole Word file: ${cause}. Get another copy, or have Word repair it.`,
  )

/** Little-endian numbers, each with its size in bytes. */
function numbers(...all: (readonly [size: number, value: number])[]): Buffer {
  const bytes = Buffer.alloc(all.reduce((sum, [size]) => sum + size, 0))
  all.reduce((at, [size, value]) => bytes.writeUIntLE(value, at, size), 0)
  return bytes
}

function entryAt(bytes: Buffer, at: number): Entry {
  if (bytes.readUInt32LE(at) !== CENTRAL) throw damaged('its list of parts is damaged')
  const [nameLength, extraLength, commentLength] = [28, 30, 32].map((field) => bytes.readUInt16LE(at + field)) as [
    number,
    number,
    number,
  ]
  const record = bytes.subarray(at, at + 46 + nameLength + extraLength + commentLength)
  // Zip64 moves each number that may not fit to an extra field, in this order.
  let extra = 46 + nameLength
  while (extra + 4 <= record.length - commentLength && record.readUInt16LE(extra) !== 1)
    extra += 4 + record.readUInt16LE(extra + 2)
  const places = [24, 20, 42].map((field) => {
    if (record.readUInt32LE(field) !== IN_EXTRA_FIELD) return field
    extra += 8
    return extra - 4
  })
  const [size, packedSize, offset] = places.map((place) => record.readUInt32LE(place)) as [number, number, number]
  return { name: record.toString('utf8', 46, 46 + nameLength), record, size, packedSize, offset, offsetAt: places[2]! }
}

function piecesOf(bytes: Buffer, known: readonly Piece[]): Piece[] {
  let [first, last, from, to] = [0, known.length, 0, bytes.length]
  const fits = ({ plain }: Piece, at: number): boolean =>
    plain.length <= to - from && plain.equals(bytes.subarray(at, at + plain.length))
  while (first < last && fits(known[first]!, from)) from += known[first++]!.plain.length
  while (first < last && fits(known[last - 1]!, to - known[last - 1]!.plain.length)) to -= known[--last]!.plain.length
  const count = Math.ceil((to - from) / PIECE_BYTES)
  const cut = (n: number): number => from + Math.round(((to - from) * n) / count)
  const fresh = Array.from({ length: count }, (_, n) => {
    const plain = Buffer.from(bytes.subarray(cut(n), cut(n + 1)))
    return { plain, packed: deflateRawSync(plain, { finishFlush: constants.Z_SYNC_FLUSH }) }
  })
  return [...known.slice(0, first), ...fresh, ...known.slice(last)]
}

export const EMPTY_ZIP = numbers([4, END], [6, 0], [6, 0], [6, 0])

export class Zip {
  /** In the order of the central directory, by their names in lower case, since Word ignores case. */
  private readonly entries = new Map<string, Entry>()
  private readonly directory: number

  constructor(
    readonly bytes: Buffer,
    private readonly pieces = new Map<string, Piece[]>(),
  ) {
    if (bytes.subarray(0, 4).toString('hex') === 'd0cf11e0')
      throw new StetError(
        'INVALID_DOCUMENT',
        'The file is an old .doc, or is encrypted with a password. Open it in Word, and save it as .docx without one.',
      )
    if (bytes.toString('latin1', 0, 2) !== 'PK')
      throw damaged(bytes.length > 0 ? 'it is no zip archive' : 'it is empty')
    try {
      const end = bytes.lastIndexOf(numbers([4, END]), -EMPTY_ZIP.length)
      if (end < 0) throw damaged('the zip archive is cut off')
      const large = bytes.readUInt32LE(end + 16) === IN_EXTRA_FIELD || bytes.readUInt16LE(end + 10) === 0xffff
      const end64 = large ? bytes.lastIndexOf(numbers([4, END_64]), end) : -1
      this.directory = bytes.readUInt32LE(end64 < 0 ? end + 16 : end64 + 48)
      const count = end64 < 0 ? bytes.readUInt16LE(end + 10) : bytes.readUInt32LE(end64 + 32)
      if (count >= 0xffff) throw limitExceeded('The file has too many parts', 0xfffe, count)
      for (let at = this.directory, n = 0; n < count; n++) {
        const entry = entryAt(bytes, at)
        const key = entry.name.replaceAll('\\', '/').toLowerCase()
        if (this.entries.has(key)) throw damaged(`it has ${entry.name} twice`)
        if (bytes.readUInt32LE(entry.offset) !== LOCAL) throw damaged(`${entry.name} is not where it should be`)
        this.entries.set(key, entry)
        at += entry.record.length
      }
    } catch (error) {
      throw error instanceof RangeError ? damaged('the zip archive is cut off') : error
    }
  }

  /** Undefined if there is no such entry. */
  sizeOf(name: string): number | undefined {
    return this.entries.get(name.toLowerCase())?.size
  }

  private startOf({ offset }: Entry): number {
    return offset + 30 + this.bytes.readUInt16LE(offset + 26) + this.bytes.readUInt16LE(offset + 28)
  }

  /** It stops inflating at `maxBytes`, whatever size the archive claims. */
  read(name: string, maxBytes: number): Buffer {
    const entry = this.entries.get(name.toLowerCase())
    if (!entry) throw damaged(`it lacks ${name}`)
    const tooLarge = (found: number): StetError =>
      limitExceeded(`The part ${name} unpacks to too many bytes`, maxBytes, found)
    if (entry.size > maxBytes) throw tooLarge(entry.size)
    if (entry.record.readUInt16LE(8) & 1) throw damaged('the zip archive is encrypted')
    let bytes = this.bytes.subarray(this.startOf(entry), this.startOf(entry) + entry.packedSize)
    try {
      if (entry.record.readUInt16LE(10) !== 0) bytes = inflateRawSync(bytes, { maxOutputLength: Math.max(maxBytes, 1) })
    } catch (error) {
      throw error instanceof RangeError ? tooLarge(maxBytes + 1) : damaged(`${name} cannot be unpacked`)
    }
    if (crc32(bytes) !== entry.record.readUInt32LE(16)) throw damaged(`${name} fails its checksum`)
    return bytes
  }

  /** The splices that give these entries these contents. Null removes one. */
  splicesFor(changed: ReadonlyMap<string, Buffer | null>): Splice[] {
    const [splices, records] = [[] as Splice[], new Map<Entry | string, Buffer>()]
    const contents = new Map([...changed].map(([name, bytes]) => [name.toLowerCase(), bytes]))
    const inOrder = [...this.entries].sort(([, a], [, b]) => a.offset - b.offset)
    let shift = 0
    for (const [index, [key, entry]] of inOrder.entries()) {
      const [bytes, to] = [contents.get(key), inOrder[index + 1]?.[1].offset ?? this.directory]
      if (bytes === undefined) {
        const record = Buffer.from(entry.record)
        record.writeUInt32LE(entry.offset + shift, entry.offsetAt)
        records.set(entry, record)
        continue
      }
      const { header, data, record } = bytes ? this.packed(entry.name, bytes, entry.offset + shift) : {}
      const start = this.startOf(entry)
      splices.push({ from: entry.offset, to: start, bytes: header ?? Buffer.alloc(0) })
      splices.push(...spliceBetween(this.bytes.subarray(start, to), data ?? Buffer.alloc(0), start))
      if (record) records.set(entry, record)
      shift += (header?.length ?? 0) + (data?.length ?? 0) - (to - entry.offset)
    }
    const added: Buffer[] = []
    let offset = this.directory + shift
    for (const [name, bytes] of changed) {
      if (!bytes || this.entries.has(name.toLowerCase())) continue
      const { header, data, record } = this.packed(name, bytes, offset)
      added.push(header, data)
      records.set(name, record)
      offset += header.length + data.length
    }
    const directory = Buffer.concat(
      [...this.entries.values(), ...changed.keys()].flatMap((key) => records.get(key) ?? []),
    )
    const end = numbers(
      [4, END],
      [4, 0],
      [2, records.size],
      [2, records.size],
      [4, directory.length],
      [4, offset],
      [2, 0],
    )
    return [
      ...splices,
      ...spliceBetween(this.bytes.subarray(this.directory), Buffer.concat([...added, directory, end]), this.directory),
    ]
  }

  /** The archive that those splices made. */
  next(bytes: Buffer): Zip {
    return new Zip(bytes, this.pieces)
  }

  private packed(name: string, bytes: Buffer, offset: number): Record<'header' | 'data' | 'record', Buffer> {
    const pieces = piecesOf(bytes, this.pieces.get(name) ?? [])
    if (name.endsWith('.xml')) this.pieces.set(name, pieces)
    const [data, path] = [Buffer.concat([...pieces.map(({ packed }) => packed), LAST_BLOCK]), Buffer.from(name)]
    // Deflated, named in UTF-8, and dated 1 January 1980 as Word dates its parts.
    const about = numbers(
      [2, 20],
      [2, 0x800],
      [2, 8],
      [2, 0],
      [2, 33],
      [4, crc32(bytes)],
      [4, data.length],
      [4, bytes.length],
      [2, path.length],
      [2, 0],
    )
    return {
      header: Buffer.concat([numbers([4, LOCAL]), about, path]),
      data,
      record: Buffer.concat([numbers([4, CENTRAL], [2, 20]), about, Buffer.alloc(10), numbers([4, offset]), path]),
    }
  }
}
