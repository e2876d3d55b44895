/**
 * Putting a change in place once it has landed. The writer does this straight away. If it dies, whoever next opens one
 * of the documents does, so every step can be repeated.
 */
import { existsSync, readFileSync, renameSync } from 'node:fs'
import { dirname } from 'node:path'
import { checksumOf, flushFolder, inParallel, removeFile, replaceFile, Stamp } from './disk.ts'
import { type IntendedFile, readIntent, writeIntent } from './intent.ts'
import { type Entry, Journal } from './journal.ts'
import { Locks } from './lock.ts'
import { ReviewFiles, type Save } from './review-files.ts'
import {
  approvalsFileOf,
  deletedFileOf,
  hasStateFolder,
  pendingFileOf,
  sideFileOf,
  stateFolderOf,
} from './state-folder.ts'
import { despiteSharing } from './windows.ts'

/** A file whose journal has announced the change. */
export interface AnnouncedFile extends IntendedFile {
  readonly entries: readonly Entry[]
  /** What the writer has at hand: how the file looked when it had the hash `before`, and its staged review data. */
  readonly stamp?: Stamp | undefined
  readonly saveReview?: Save | undefined
}

export const skippedWarning = (name: string, changeId: string): string =>
  `${name} was changed by someone else before the change ${changeId} was put in place. Their version was kept, so it lacks that change.`

function hashAt(path: string): string | null {
  const stamp = Stamp.of(path)
  return stamp ? (stamp.stats.isFile() ? checksumOf([readFileSync(path)]) : '') : null
}

function moveIfAny(from: string, to: string): void {
  if (existsSync(from)) renameSync(from, to)
}

/** Returns false if someone else's file is in the way, which is then left alone. */
function putInPlace({ path, to, isRespelled, before, after, entries, stamp }: AnnouncedFile): boolean {
  const { changeId, undoes } = entries[0]!
  const isAsBefore = (): boolean => stamp?.equals(Stamp.of(path)) || hashAt(path) === before
  if (after === null) {
    const deleted = deletedFileOf(path, changeId)
    if (!existsSync(deleted)) {
      if (!isAsBefore()) return false
      renameSync(path, deleted)
    }
    moveIfAny(sideFileOf(path), sideFileOf(deleted))
    return true
  }
  // With both names taken, either someone has taken the new one, or the document has moved and they took the old one.
  if (to && !isRespelled && existsSync(to) && (isAsBefore() || hashAt(path) === after)) return false
  const pending = pendingFileOf(path, changeId)
  if (existsSync(pending)) {
    if (!isAsBefore()) return false
    replaceFile(pending, path)
  }
  if (to) {
    if (isRespelled || !existsSync(to)) moveIfAny(path, to)
    for (const fileOf of [sideFileOf, isRespelled ? stateFolderOf : approvalsFileOf])
      moveIfAny(fileOf(path), fileOf(to))
  } else if (before === null && undoes) {
    const deleted = deletedFileOf(path, undoes)
    if (!existsSync(sideFileOf(path))) moveIfAny(sideFileOf(deleted), sideFileOf(path))
    removeFile(deleted)
  }
  return true
}

/** Gives the files that had to be skipped. */
export async function putAllInPlace(files: readonly AnnouncedFile[]): Promise<AnnouncedFile[]> {
  const skipped: AnnouncedFile[] = []
  for (const file of files) if (!(await despiteSharing(() => putInPlace(file)))) skipped.push(file)
  return skipped
}

export async function flushFolders(files: readonly IntendedFile[]): Promise<void> {
  const moved = files.filter(({ to, before, after }) => to || before !== after)
  await inParallel([...new Set(moved.flatMap(({ path, to = path }) => [dirname(path), dirname(to)]))], flushFolder)
}

/** What stands for a rename in the journal of the name that does not have the document. */
export const markerOf = (entry: Entry, renamedTo: string): Entry => ({
  ...entry,
  renamedTo,
  patch: [],
  splices: [],
  review: undefined,
})

/** The history goes to the new name, after any that an earlier document left there. */
async function moveHistory({ path, entries }: AnnouncedFile, to: string): Promise<void> {
  const [source, target, { changeId: own }] = [new Journal(path), new Journal(to), entries[0]!]
  const all = source.entries()
  // Up to a deletion that still stands, the entries are those of an earlier document of this name.
  const start =
    all.findLastIndex(({ changeId, after }) => after === null && !all.some(({ undoes }) => undoes === changeId)) + 1
  const moving = new Set(all.slice(start).filter(({ renamedTo }) => !renamedTo))
  const there = target.entries().filter(({ changeId, renamedTo }) => !(renamedTo && changeId === own))
  if (!there.some(({ changeId }) => changeId === own)) await target.replace([...there, ...moving])
  // The old name keeps what a retry or an undo that is sent to it needs.
  const markers = [...moving]
    .filter(({ changeId, renamedFrom }) => renamedFrom || changeId === own)
    .map((entry) => markerOf(entry, to))
  const staying = all.filter(
    (entry) => !moving.has(entry) && !(entry.renamedTo && markers.some(({ changeId }) => changeId === entry.changeId)),
  )
  await source.replace([...staying, ...markers])
}

export function retractAll(files: readonly Pick<IntendedFile, 'path' | 'to'>[], changeId: string): void {
  for (const { path, to } of files) for (const one of to ? [path, to] : [path]) new Journal(one).retract(changeId)
}

/** Notes the skipped files in the record, saves the review data of the others, and confirms their journals. */
export async function confirmAll(files: readonly AnnouncedFile[], skipped: readonly AnnouncedFile[]): Promise<void> {
  const paths = new Set(skipped.map(({ path }) => path))
  if (paths.size > 0) {
    const record = skipped[0]!.entries[0]!.intent!
    const intent = readIntent(record)!
    const noted = intent.files.map((file) => (paths.has(file.path) ? { ...file, isSkipped: true } : file))
    await writeIntent(record, { ...intent, files: noted })
    retractAll(skipped, intent.changeId)
  }
  await inParallel(
    files.filter(({ path }) => !paths.has(path)),
    async (file) => {
      const { path, to, entries } = file
      if (file.saveReview) await file.saveReview()
      else if (entries.some(({ review }) => review)) {
        const review = new ReviewFiles(to ?? path)
        review.refresh()
        await review.save(entries)
      }
      if (to && !file.isRespelled) await moveHistory(file, to)
      else new Journal(path).confirm(entries[0]!.changeId)
    },
  )
}

/** The record of a change that has landed and that this journal still waits for. */
export function unfinishedIntent(entries: readonly Entry[]): string | undefined {
  const file = entries[0]?.intent
  return file && existsSync(file) ? file : undefined
}

/**
 * Finishes the change of this record, or waits for the process that is doing so. Gives the paths that had to be skipped.
 * A record can name any path, so it only touches files whose own journals have the change too.
 */
export async function finishChange(record: string): Promise<[path: string, changeId: string][]> {
  const intent = readIntent(record)
  if (!intent) return []
  const paths = intent.files.flatMap(({ path, to }) => (to ? [path, to] : path))
  const locks = new Locks()
  try {
    await locks.take(paths.filter(hasStateFolder).map(stateFolderOf))
    const files = intent.files
      .map((file) => ({ ...file, entries: new Journal(file.path).tail().entries }))
      .filter(({ entries }) => entries[0]?.intent === record)
    for (const { path } of files) new Journal(path).dropHalfLine()
    const hasChange = (journal: Journal): boolean => journal.entries().some((entry) => entry.intent === record)
    const misdirected = files.filter(({ to }) => to && !hasChange(new Journal(to)))
    const skipped = [...misdirected, ...(await putAllInPlace(files.filter((file) => !misdirected.includes(file))))]
    await flushFolders(files.filter((file) => !misdirected.includes(file)))
    await confirmAll(files, skipped)
    return skipped.map(({ path }) => [path, intent.changeId])
  } finally {
    locks.release()
  }
}
