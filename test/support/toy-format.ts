/**
 * A format that the source knows nothing of: a zip of `content.json`, `review.json` and `media/`. Importing this file
 * adds it to the list, which is all that a format needs.
 */
import { crc32, deflateRawSync, inflateRawSync } from 'node:zlib'
import { splicedParts } from '../../src/formats/bytes.ts'
import { jsonFormat } from '../../src/formats/json/format.ts'
import { FORMATS } from '../../src/formats/list.ts'

const [CONTENT, REVIEW] = ['content.json', 'review.json']

/** Little-endian fields, each as [bytes, value]. */
function fields(...all) {
  const bytes = Buffer.alloc(all.reduce((sum, [size]) => sum + size, 0))
  all.reduce((at, [size, value]) => bytes.writeUIntLE(value, at, size), 0)
  return bytes
}

export function zip(parts) {
  const [entries, directory] = [[], []]
  let offset = 0
  for (const [path, bytes] of Object.entries(parts)) {
    const [name, packed] = [Buffer.from(path), deflateRawSync(bytes)]
    const sizes = fields([4, crc32(bytes)], [4, packed.length], [4, bytes.length], [2, name.length], [2, 0])
    const common = Buffer.concat([fields([2, 20], [2, 0], [2, 8], [2, 0], [2, 33]), sizes])
    entries.push(Buffer.concat([fields([4, 0x04034b50]), common, name, packed]))
    directory.push(
      Buffer.concat([fields([4, 0x02014b50], [2, 20]), common, Buffer.alloc(10), fields([4, offset]), name]),
    )
    offset += entries.at(-1).length
  }
  const [count, size] = [entries.length, Buffer.concat(directory).length]
  const end = fields([4, 0x06054b50], [4, 0], [2, count], [2, count], [4, size], [4, offset], [2, 0])
  return Buffer.concat([...entries, ...directory, end])
}

export function unzip(bytes) {
  const parts = {}
  for (let at = 0; bytes.readUInt32LE(at) === 0x04034b50; ) {
    const start = at + 30 + bytes.readUInt16LE(at + 26)
    const end = start + bytes.readUInt32LE(at + 18)
    parts[bytes.toString('utf8', at + 30, start)] = inflateRawSync(bytes.subarray(start, end))
    at = end
  }
  return parts
}

async function parse(file, options) {
  let [bytes, parts, records] = [file, unzip(file), undefined]
  const json = await jsonFormat.editing.parse(Buffer.from(parts[CONTENT]), options)
  const byId = (list = []) => new Map(list.map((record) => [record.id, record]))
  let inner = []
  return {
    get bytes() {
      return bytes
    },
    fields: json.fields,
    title: json.title,
    project: (field, previous) => json.project(field, previous),
    edit(field, change) {
      const edit = json.edit(field, change)
      const [threads, suggestions] = [change.records.threads, change.records.suggestions].map((all) => [
        ...all.values(),
      ])
      const review = (parts[REVIEW] || threads.length + suggestions.length > 0) && {
        [REVIEW]: JSON.stringify({ threads, suggestions }),
      }
      inner = edit.splices
      const changed = {
        ...parts,
        [CONTENT]: Buffer.concat(splicedParts(parts[CONTENT], inner)),
        ...review,
        ...Object.fromEntries(change.embedded ?? []),
      }
      const packed = zip(
        Object.fromEntries(Object.entries(changed).map(([name, content]) => [name, Buffer.from(content)])),
      )
      return { ...edit, splices: [{ from: 0, to: bytes.length, bytes: packed }] }
    },
    apply(_, chunks) {
      bytes = Buffer.concat(chunks)
      ;[parts, records] = [unzip(bytes), undefined]
      if (inner.length > 0) json.apply(inner)
    },
    review() {
      const { threads, suggestions } = records ? {} : JSON.parse(parts[REVIEW] ?? '{}')
      records ??= { threads: byId(threads), suggestions: byId(suggestions) }
      return records
    },
  }
}

const toyFormat = {
  editing: {
    parse,
    blank: async (options) => parse(zip({ [CONTENT]: (await jsonFormat.editing.blank(options)).bytes }), options),
  },
  uploads: { folder: 'media', isInside: true },
  fromSource: async (source, options) => zip({ [CONTENT]: await jsonFormat.fromSource(source, options) }),
}

FORMATS.push({ endings: ['.toy'], load: async () => toyFormat })
