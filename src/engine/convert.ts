/** A document as a new file of another format. */
import { mkdirSync, readFileSync, realpathSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { basename, dirname, extname, isAbsolute, join } from 'node:path'
import { unescape as decode } from 'node:querystring'
import { databaseBlocks } from '../databases/blocks.ts'
import { StetError } from '../document/errors.ts'
import { projectDocument, toJson } from '../document/json.ts'
import { newId } from '../document/review.ts'
import { toCommon } from '../formats/conversion/common.ts'
import type { ConvertOptions, Format } from '../formats/format.ts'
import { FORMATS, formatOf } from '../formats/list.ts'
import { checksumOf, diskError, readWhole, replaceFile, Stamp, writeDurably } from '../stores/file/disk.ts'
import { assertNotOpen } from '../stores/file/office-locks.ts'
import { despiteSharing } from '../stores/file/windows.ts'
import type { Caller } from './session/caller.ts'

export interface ConvertRequest {
  /** An absolute path, or `collab:NAME`. */
  readonly from: string
  /** An absolute path. */
  readonly to: string
  /** The document in `from`, where that holds several; otherwise the name of the new snapshot's fragment. */
  readonly field?: string | undefined
  readonly overwrites?: boolean | undefined
}

function loadFormat(path: string): Promise<Format> {
  const listed = formatOf(path)
  if (listed) return listed.load()
  const endings = FORMATS.flatMap((format) => format.endings).join(', ')
  throw new StetError('INVALID_ARGUMENT', `The name ${basename(path)} must end in one of ${endings}.`)
}

/** Only pictures are read, so a document cannot have another file of the machine put into its copy. */
function pictureBeside(document: string, address: string, maxBytes: number): Uint8Array | undefined {
  if (
    !isAbsolute(document) ||
    /^(?:[a-z][\w+.-]*:|[\\/])/i.test(address) ||
    !/\.(?:png|jpe?g|gif|bmp|webp)$/i.test(address)
  )
    return undefined
  const path = join(dirname(document), decode(address))
  const stats = Stamp.of(path)?.stats
  return stats?.isFile() && stats.size <= maxBytes ? readFileSync(path) : undefined
}

async function converted(
  caller: Caller,
  { from, to, field }: ConvertRequest,
  options: ConvertOptions,
): Promise<Uint8Array> {
  const { workspace } = caller
  const path = workspace.pathOf(from)
  const [source, target] = [path === undefined ? undefined : await loadFormat(from), await loadFormat(to)]
  if (source?.toBlocks) {
    const bytes = await readWhole(from, from, Stamp.of(from)!, workspace.limits.maxBytes)
    if (source === target && target.copy) return target.copy(bytes, options)
    const blocks = await source.toBlocks(bytes, options)
    return source === target && target.editing ? bytes : target.fromSource({ blocks: () => blocks }, options)
  }
  const namesOutput = source && source !== target && !target.toBlocks && (await workspace.files.list(from)).length < 2
  const stored = await caller.use(from, { field: namesOutput ? undefined : field }, (document) => document.read())
  // A declared schema says what to write. What is read keeps its own family.
  const tree = options.declared ? projectDocument(toJson(stored.doc), { maxDepth: options.maxDepth }) : stored
  return target.fromSource({ tree, blocks: () => toCommon(tree.doc.children, tree.schema, databaseBlocks) }, options)
}

/** Gives a warning for each sort of thing that the target cannot hold. */
export async function convert(caller: Caller, request: ConvertRequest): Promise<string[]> {
  const { limits, options } = caller.workspace
  const [warnings, pictures] = [new Set<string>(), new Map<string, Uint8Array>()]
  const pending = join(dirname(request.to), `.${newId('stet')}.tmp`)
  try {
    const existing = Stamp.of(request.to)
    if (existing && !request.overwrites)
      throw new StetError('CONFLICT', `${request.to} exists already. --force overwrites it.`)
    if (existing) assertNotOpen(request.to, request.to)
    const bytes = await converted(caller, request, {
      ...limits,
      ending: extname(request.to).toLowerCase(),
      declared: options.declared,
      field: request.field?.replace(/^\//, ''),
      warn: (message) => void warnings.add(message),
      loadPicture: (address) => pictureBeside(request.from, address, limits.maxUpload),
      storePicture(name, picture) {
        const address = `assets/${checksumOf([picture]).slice(0, 20)}${extname(name).replace(/[^\w.]/g, '')}`
        pictures.set(join(dirname(request.to), address), picture)
        return address
      },
    })
    for (const path of [request.to, ...pictures.keys()]) mkdirSync(dirname(path), { recursive: true })
    for (const [path, picture] of pictures) if (!Stamp.of(path)) await writeDurably(path, [picture], undefined)
    await writeDurably(pending, [bytes], existing)
    await despiteSharing(() => replaceFile(pending, existing ? realpathSync(request.to) : request.to))
    return [...warnings]
  } catch (error) {
    await rm(pending, { force: true }).catch(() => {})
    throw diskError(error, request.to)
  }
}
