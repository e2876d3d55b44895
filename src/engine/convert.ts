/** A document as a new file of another format. */
import { mkdirSync, realpathSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { databaseBlocks } from '../databases/blocks.ts'
import { StetError } from '../document/errors.ts'
import { projectDocument, toJson } from '../document/json.ts'
import { newId } from '../document/review.ts'
import { toCommon } from '../formats/conversion/common.ts'
import type { ConvertOptions, Format } from '../formats/format.ts'
import { FORMATS, formatOf } from '../formats/list.ts'
import { diskError, readWhole, replaceFile, Stamp, writeDurably } from '../stores/file/disk.ts'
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
  const warnings = new Set<string>()
  const pending = join(dirname(request.to), `.${newId('stet')}.tmp`)
  try {
    const existing = Stamp.of(request.to)
    if (existing && !request.overwrites)
      throw new StetError('CONFLICT', `${request.to} exists already. --force overwrites it.`)
    const bytes = await converted(caller, request, {
      maxDepth: limits.maxDepth,
      declared: options.declared,
      field: request.field?.replace(/^\//, ''),
      warn: (message) => void warnings.add(message),
    })
    mkdirSync(dirname(request.to), { recursive: true })
    await writeDurably(pending, [bytes], existing)
    await despiteSharing(() => replaceFile(pending, existing ? realpathSync(request.to) : request.to))
    return [...warnings]
  } catch (error) {
    await rm(pending, { force: true }).catch(() => {})
    throw diskError(error, request.to)
  }
}
