/** A three-way merge of files. Their documents are merged by patches, and the rest of a text file as text. */

import { isUtf8 } from 'node:buffer'
import type { Node } from 'prosemirror-model'
import { StetError } from '../../document/errors.ts'
import { hashOf } from '../../document/hash.ts'
import { sameValue } from '../../document/node.ts'
import { clashesIn, surplusIn } from '../../document/patch/clashes.ts'
import { mergeChanges, type Versions } from '../../document/patch/three-way.ts'
import type { Contents, Format, Merged, ParseOptions } from '../format.ts'
import { bytesWith } from '../rewrite.ts'
import { mergeText } from './text.ts'

type Parse = (bytes: Buffer) => Promise<Contents>

const unlessRefused = <T>(work: Promise<T>): Promise<T | undefined> =>
  work.catch((error) => (error instanceof StetError ? undefined : Promise.reject(error)))

/** `ours` with their changes to each document. Undefined if there is a conflict. */
async function withTheirChanges({ base, ours, theirs }: Versions<Buffer>, parse: Parse): Promise<Buffer | undefined> {
  const [old, their] = [await parse(base), await parse(theirs)]
  let bytes = ours
  for (const field of old.fields.filter((one) => their.fields.includes(one))) {
    const [own, { doc: start }] = [await parse(bytes), old.project(field, undefined)]
    if (!own.fields.includes(field)) return undefined
    const before = own.project(field, start)
    const { doc, conflicts } = mergeChanges(
      { base: start, ours: before.doc, theirs: their.project(field, start).doc },
      before.schema,
    )
    if (conflicts.length > 0) return undefined
    if (doc !== before.doc) bytes = bytesWith(own, field, before, doc)
  }
  return old.fields.length > 0 ? bytes : undefined
}

/** What `check` says of each document that all the versions have. */
async function checkDocuments(
  { base, ours, theirs }: Versions<Buffer>,
  parse: Parse,
  check: (documents: Versions<Node>, field: string) => string[],
): Promise<string[]> {
  const [old, own, their] = [await parse(base), await parse(ours), await parse(theirs)]
  return old.fields
    .filter((field) => own.fields.includes(field) && their.fields.includes(field))
    .flatMap((field) => {
      const { doc } = old.project(field, undefined)
      return check({ base: doc, ours: own.project(field, doc).doc, theirs: their.project(field, doc).doc }, field)
    })
}

const clashesOf = (versions: Versions<Buffer>, parse: Parse): Promise<string[]> =>
  checkDocuments(versions, parse, (documents) => clashesIn(documents).map(({ message }) => message))

async function surplusOf(versions: Versions<Buffer>, merged: Buffer, parse: Parse): Promise<string[]> {
  const result = await parse(merged)
  return checkDocuments(versions, parse, (documents, field) =>
    result.fields.includes(field) ? surplusIn(documents, result.project(field, undefined).doc) : [],
  )
}

const hashesIn = (contents: Contents): number[] =>
  contents.fields.map((field) => hashOf(contents.project(field, undefined).doc))

const textsOf = ({ base, ours, theirs }: Versions<Buffer>): Versions<string> => ({
  base: `${base}`,
  ours: `${ours}`,
  theirs: `${theirs}`,
})

/** A patch leaves out how they spelt their changes, and what they changed outside the documents. This adds both. */
async function byPatches(versions: Versions<Buffer>, parse: Parse, isJson: boolean): Promise<Buffer | undefined> {
  const { base, theirs } = versions
  const ours = await withTheirChanges(versions, parse)
  const patched = ours && (await withTheirChanges({ base, ours: base, theirs }, parse))
  if (!patched) return undefined
  if (patched.equals(theirs) || !isUtf8(theirs)) return ours
  const { text, conflicts } = mergeText(textsOf({ base: patched, ours, theirs }))
  const whole = conflicts.length === 0 && (await unlessRefused(parse(Buffer.from(text)).then(hashesIn)))
  if (whole && sameValue(whole.slice(0, hashesIn(await parse(ours)).length), hashesIn(await parse(ours))))
    return Buffer.from(text)
  const jsonIn = (bytes: Buffer): unknown => JSON.parse(new TextDecoder().decode(bytes))
  return !isJson || sameValue(jsonIn(patched), jsonIn(theirs)) ? ours : undefined
}

async function byPatchesOrText(versions: Versions<Buffer>, parse: Parse, isJson: boolean): Promise<Merged> {
  const { base, ours, theirs } = versions
  // Git gives an empty base for a file that both have added.
  const clashes = (base.length > 0 && (await unlessRefused(clashesOf(versions, parse)))) || []
  const merged = base.length > 0 && clashes.length === 0 && (await unlessRefused(byPatches(versions, parse, isJson)))
  if (merged) return { bytes: merged, conflicts: [] }
  if (![base, ours, theirs].every((bytes) => isUtf8(bytes)))
    return { bytes: ours, conflicts: ['The file is no text, so it has no markers and none of their changes.'] }
  // Words that merge can still make JSON that is not well formed.
  const byWords = mergeText(textsOf(versions))
  const isUsable = byWords.conflicts.length > 0 || (await unlessRefused(parse(Buffer.from(byWords.text))))
  const { text, conflicts } = isUsable && clashes.length === 0 ? byWords : mergeText(textsOf(versions), false)
  return {
    bytes: Buffer.from(text),
    conflicts: [...clashes, ...conflicts.map((line) => `Both changed the text at line ${line}.`)],
  }
}

export async function mergeFiles(format: Format, versions: Versions<Buffer>, options: ParseOptions): Promise<Merged> {
  const { base, ours, theirs } = versions
  if (base.equals(theirs) || ours.equals(theirs)) return { bytes: ours, conflicts: [] }
  if (base.equals(ours)) return { bytes: theirs, conflicts: [] }
  if (format.merge) return format.merge(versions, options)
  const parse: Parse = (bytes) => format.editing!.parse(bytes, options)
  const { bytes, conflicts } = await byPatchesOrText(versions, parse, options.ending === '.json')
  if (conflicts.length > 0 || base.length === 0) return { bytes, conflicts }
  return { bytes, conflicts: (await unlessRefused(surplusOf(versions, bytes, parse))) ?? [] }
}
