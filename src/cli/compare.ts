/** `stet diff` and `stet merge`. */

import { existsSync, mkdirSync, realpathSync, rmSync } from 'node:fs'
import { basename, dirname, extname } from 'node:path'
import type { Node } from 'prosemirror-model'
import { rewriteLike } from '../commands/compare.ts'
import { blockAt } from '../document/blocks.ts'
import { StetError } from '../document/errors.ts'
import { mapChildren } from '../document/node.ts'
import { diff as patchBetween } from '../document/patch/diff.ts'
import type { Hunk } from '../document/patch/patch.ts'
import type { Versions } from '../document/patch/three-way.ts'
import { isUnseen } from '../document/schema/word.ts'
import { convert } from '../engine/convert.ts'
import { step } from '../engine/edit/commands.ts'
import { execute } from '../engine/edit/execute.ts'
import { Call } from '../engine/session/call.ts'
import type { Caller } from '../engine/session/caller.ts'
import { Memory } from '../engine/session/memory.ts'
import type { Merged } from '../formats/format.ts'
import { documentEndings, formatOf } from '../formats/list.ts'
import { mergeFiles } from '../formats/merging/files.ts'
import { joinPhrases, patchText, textIn } from '../formats/patch-text.ts'
import { FOR_PEOPLE } from '../formats/plain-wording.ts'
import { diskError, readWhole, Stamp, writeWhole } from '../stores/file/disk.ts'
import { absolutePath } from '../stores/file/folders.ts'
import { assertNotOpen } from '../stores/file/office-locks.ts'
import { mergeLines, NO_LINES, readLines, writeLines } from '../stores/file/record-lines.ts'
import { sideFileOf } from '../stores/file/state-folder.ts'
import { isLiveName, type Snapshot } from '../stores/store.ts'
import type { SharedOptions } from './options.ts'
import { withLabel } from './progress.ts'
import { EXIT, print, printDiff } from './terminal.ts'
import { createCaller, type FileOptions } from './workspace.ts'

const absolute = (name: string): string => (isLiveName(name) ? name : absolutePath(name))
const warn = (message: string): void => print(process.stderr, `stet: warning: ${message}`)

const KINDS = { text: 'text', marks: 'format', shell: 'type', move: 'move' }

/** `path` and `line` are in the old document. */
function describe(hunk: Hunk, { doc, source }: Snapshot): object {
  const [before, after] = [hunk.a, hunk.b].map((side) =>
    'content' in side || 'nodes' in side
      ? ('content' in side ? side.content : side.nodes)
          .map((node) => textIn(node, FOR_PEOPLE))
          .join('nodes' in side ? '\n' : '')
      : side.block.opening,
  )
  const { a } = hunk
  const { path } = 'block' in a ? a.block : (a.blocks[0] ?? a.place.after ?? a.place.before ?? a.place.parent)
  const kind =
    hunk.kind !== 'blocks'
      ? KINDS[hunk.kind]
      : hunk.a.nodes.length === 0
        ? 'insert'
        : hunk.b.nodes.length === 0
          ? 'delete'
          : 'replace'
  const line = path.length > 0 ? source?.lineOf(blockAt(doc, path)!, 'offset' in a ? a.offset : 0) : undefined
  return { kind, path, line, before, after, diff: patchText([hunk], Infinity, Infinity, FOR_PEOPLE) }
}

async function show(caller: Caller, names: readonly string[], { field, format }: DiffOptions): Promise<void> {
  const read = (name: string): Promise<Snapshot> => caller.use(name, { field }, (stored) => stored.read())
  const [old, other] = [await read(names[0]!), await read(names[1]!)]
  const { native } = old.schema.hints
  const pending = new Set(native?.changesIn(old.doc).map(({ id }) => id))
  const doc = pending.size > 0 ? native!.decide(old.doc, pending, 'accepted') : old.doc
  const draft = caller.workspace.scratchDraft({ ...old, doc }, new Memory(doc))
  rewriteLike(draft, other, false)
  // Markers are no difference, and the rewrite leaves them for the format to put back.
  const [before, after] = [doc, draft.doc].map((version) => (native ? withoutMarkers(version) : version))
  const patch = patchBetween(before!, after!)
  draft.warnings.forEach(warn)
  if (format === 'json')
    print(process.stdout, JSON.stringify({ changes: joinPhrases(patch).map((hunk) => describe(hunk, old)) }))
  else if (patch.length > 0) printDiff(patchText(patch, Infinity, Infinity, FOR_PEOPLE))
  if (patch.length > 0) process.exitCode = EXIT.refused
}

const withoutMarkers = (node: Node): Node =>
  mapChildren(node, (child) => (isUnseen(child) ? [] : withoutMarkers(child)))

async function suggest(
  caller: Caller,
  [old, from]: readonly string[],
  to: string,
  { field }: DiffOptions,
): Promise<void> {
  if (formatOf(to) !== formatOf(old!))
    throw new StetError('INVALID_ARGUMENT', `The name ${basename(to)} must end as the old document's does.`)
  if (existsSync(to)) throw new StetError('CONFLICT', `${to} exists already, and is never overwritten.`)
  await convert(caller, { from: old!, to })
  try {
    const steps = [step('block.replace', { target: 'doc', from })]
    const { suggestionIds = [], warnings } = await execute(new Call(caller), {
      document: to,
      field,
      mode: 'suggest',
      steps,
    })
    warnings?.forEach(warn)
    print(
      process.stdout,
      `${basename(to)} has ${suggestionIds.length} ${suggestionIds.length === 1 ? 'suggestion' : 'suggestions'}.`,
    )
  } catch (error) {
    rmSync(to)
    throw error
  }
}

export interface DiffOptions extends FileOptions {
  readonly format: 'text' | 'json'
  readonly out?: string
}

/** The status 1 says that they differ, so every failure has 2. */
export async function diff(old: string, now: string, options: DiffOptions): Promise<void> {
  const [names, out] = [[old, now].map(absolute), options.out && absolute(options.out)]
  const files = names.filter((name) => !isLiveName(name))
  const missing = files.find((path) => !existsSync(path))
  if (missing) throw new StetError('NOT_FOUND', `There is no file ${missing}.`)
  if (out) mkdirSync(dirname(out), { recursive: true })
  const caller = createCaller(
    [...new Set([...files.map((path) => realpathSync(path)), ...(out ? [out] : [])].map(dirname))],
    options,
  )
  const compare = (): Promise<void> => (out ? suggest(caller, names, out, options) : show(caller, names, options))
  await withLabel('Comparing', compare).finally(() => caller.workspace.close())
}

function mergeSideFiles(versions: Versions<Buffer>, name: string): Merged {
  const mayBeFlat = formatOf(name.slice(0, -sideFileOf('').length))?.isPage
  const [base, ours, theirs] = [versions.base, versions.ours, versions.theirs].map((bytes) =>
    bytes.length > 0 ? readLines(bytes, name, mayBeFlat) : NO_LINES,
  )
  return { bytes: writeLines(mergeLines({ base: base!, ours: ours!, theirs: theirs! })), conflicts: [] }
}

export async function merge(
  baseFile: string,
  oursFile: string,
  theirsFile: string,
  options: SharedOptions & { name?: string },
): Promise<void> {
  const [name, path, { limits }] = [options.name ?? oursFile, absolute(oursFile), createCaller([], options).workspace]
  const listed = formatOf(name)
  if (!listed || listed.isConvertedOnly)
    throw new StetError(
      'INVALID_ARGUMENT',
      `The name ${name} does not end in one of ${documentEndings().join(', ')}. Give --name.`,
    )
  const read = (file: string): Promise<Buffer> => {
    const stamp = Stamp.of(absolute(file))
    if (!stamp) throw new StetError('NOT_FOUND', `There is no file ${file}.`)
    return readWhole(absolute(file), file, stamp, limits.maxBytes)
  }
  try {
    const versions = { base: await read(baseFile), ours: await read(oursFile), theirs: await read(theirsFile) }
    const { bytes, conflicts } = name.endsWith(sideFileOf(''))
      ? mergeSideFiles(versions, name)
      : await mergeFiles(await listed.load(), versions, { ...limits, ending: extname(name).toLowerCase() })
    assertNotOpen(path, name)
    if (!bytes.equals(versions.ours))
      await writeWhole(realpathSync(path), `${path}.${process.pid}.tmp`, bytes, Stamp.of(path))
    for (const conflict of conflicts) print(process.stderr, `stet: conflict in ${name}. ${conflict}`)
    if (conflicts.length > 0) process.exitCode = EXIT.refused
  } catch (error) {
    throw diskError(error, name)
  }
}
