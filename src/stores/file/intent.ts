/**
 * The record of intent of a change that takes more than one rename: one that concerns several documents, or renames,
 * deletes or restores one. Once the record exists the change has landed, whatever is left to do. It is kept afterwards,
 * since it tells an undo which documents belong together.
 */
import { lstatSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import * as z from 'zod'
import { orRefusal } from '../../document/errors.ts'
import { storeFailed } from '../store.ts'
import { flushFolder, removeFile, writeWhole } from './disk.ts'
import { Journal } from './journal.ts'
import { makeStateFolder } from './state-folder.ts'

const VERSION = 1
/** Per folder. An older change that is indivisible can no longer be undone. */
const MAX_RECORDS = 1000

export interface IntendedFile {
  readonly path: string
  /** Its new path, if it is renamed. */
  readonly to?: string | undefined
  /** The file system takes both paths for one, as it may `a.md` and `A.md`. */
  readonly isRespelled?: boolean | undefined
  /** Its hash, or null where there is no file. */
  readonly before: string | null
  readonly after: string | null
  readonly fields: readonly string[]
  /** Someone else changed it before the change was put in place, so it was left as they saved it. */
  readonly isSkipped?: boolean | undefined
}

export interface ChangeIntent {
  readonly changeId: string
  readonly idempotencyKey?: string | undefined
  readonly files: readonly IntendedFile[]
}

function parseIntent(json: unknown): ChangeIntent {
  const hash = z.string().nullable()
  const file = z.looseObject({
    path: z.string(),
    to: z.string().optional(),
    before: hash,
    after: hash,
    fields: z.array(z.string()),
  })
  return z.looseObject({ version: z.literal(VERSION), changeId: z.string(), files: z.array(file) }).parse(json)
}

/** On disk, paths are relative to the record, so that a tree can be moved or copied. */
const withPaths = (intent: ChangeIntent, convert: (path: string) => string): ChangeIntent => ({
  ...intent,
  files: intent.files.map((file) => ({ ...file, path: convert(file.path), to: file.to && convert(file.to) })),
})

/** A path in `.stet/changes/` beside a document, which is made. No document has that name, as it lacks an ending. */
export const newIntentFile = (document: string, changeId: string): string =>
  join(makeStateFolder(join(dirname(document), 'changes')), `${changeId}.json`)

/** Undefined if there is no such record. */
export function readIntent(file: string): ChangeIntent | undefined {
  if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) return undefined
  const text = readFileSync(file, 'utf8')
  try {
    return withPaths(parseIntent(JSON.parse(text)), (path) => resolve(dirname(file), path))
  } catch {
    throw storeFailed(`The record ${file} is damaged, or was written by a newer Stet. Upgrade, or move it away.`, {
      retryable: false,
    })
  }
}

export async function writeIntent(file: string, intent: ChangeIntent): Promise<void> {
  const stored = { version: VERSION, ...withPaths(intent, (path) => relative(dirname(file), path)) }
  await writeWhole(file, `${file}.tmp`, `${JSON.stringify(stored)}\n`)
  await flushFolder(dirname(file))
}

/** Removes the oldest records in a folder, once there are too many. One whose change is unfinished stays. */
export function pruneIntents(folder: string): void {
  const files = readdirSync(folder).map((name) => join(folder, name))
  if (files.length <= MAX_RECORDS * 1.1) return
  const times = new Map(files.map((file) => [file, lstatSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0]))
  for (const file of files.sort((a, b) => times.get(a)! - times.get(b)!).slice(0, -MAX_RECORDS)) {
    const waits = ({ path }: IntendedFile): boolean => new Journal(path).tail().entries[0]?.intent === file
    if (!orRefusal(() => readIntent(file)?.files.some(waits))) removeFile(file)
  }
}

/** The paths that the indivisible changes in a document's history concern. None where that cannot be read. */
export function pathsChangedWith(document: string): string[] {
  const paths = orRefusal(() =>
    new Journal(document)
      .entries()
      .flatMap(({ isIndivisible, intent }) => (isIndivisible && intent && readIntent(intent)?.files) || [])
      .flatMap(({ path, to = path }) => [path, to]),
  )
  return Array.isArray(paths) ? paths : []
}
