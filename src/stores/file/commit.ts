/**
 * Committing a change to one file or many, under their locks. First each file's new bytes and its journal entry are
 * written and flushed. Then one step is the commit: the file's rename, or the record of intent if the change takes more.
 */
import { existsSync } from 'node:fs'
import { dirname } from 'node:path'
import { type Change, pastChangeOf } from '../store.ts'
import { aboutFile, checksumOf, diskError, inParallel, Stamp, writeDurably } from './disk.ts'
import type { RenameTarget } from './file-document.ts'
import { type AnnouncedFile, confirmAll, flushFolders, markerOf, putAllInPlace, retractAll } from './finish.ts'
import { newIntentFile, pruneIntents, writeIntent } from './intent.ts'
import { type Entry, Journal } from './journal.ts'
import type { Locks } from './lock.ts'
import type { OpenFile } from './open-file.ts'
import { ReviewFiles } from './review-files.ts'
import { pendingFileOf } from './state-folder.ts'

/** One file, and the changes to the documents in it. */
export interface FileChange {
  readonly file: OpenFile
  readonly changes: readonly Change[]
  readonly to: RenameTarget | undefined
}

interface StagedFile extends AnnouncedFile {
  /** Brings the open file up to date, once the disk has the change. */
  adopt(): Promise<void>
}

/** Completes what the last writer of a single file left undone, if it crashed just after its rename. */
async function tidy(journal: Journal, review?: ReviewFiles): Promise<void> {
  const unconfirmed = await journal.tidy()
  if (unconfirmed.length === 0) return
  const files = review ?? new ReviewFiles(journal.path)
  files.refresh(unconfirmed)
  await files.save(unconfirmed)
  journal.confirm(unconfirmed[0]!.changeId)
}

async function stage({ file, changes, to }: FileChange, intent: string | undefined): Promise<StagedFile> {
  const { path, journal, review, stamp, template } = file
  const { changeId, isIndivisible } = changes[0]!.authorship
  const target = to && !to.isRespelled ? new Journal(to.path) : undefined
  const [pending, before] = [pendingFileOf(path, changeId), file.isNew ? null : file.hash]
  const reviews = changes.map((change) => file.reviewBeside(change))
  // An undo looks in the journal, which would have to be read again if tidying started a new one.
  const rewritten = file.rewrite(changes)
  await review.correctName()
  await tidy(journal, review)
  if (target) await tidy(target)

  // The disk works on the new file while this thread hashes it and writes the journal.
  const writing = rewritten && writeDurably(pending, rewritten.chunks, template)
  const after = changes[0]!.fate === 'deleted' ? null : rewritten ? checksumOf(rewritten.chunks) : before
  const entries = changes.map(
    (change, index): Entry => ({
      ...pastChangeOf(change, `r${after ?? before}`),
      renamedFrom: to && isIndivisible ? path : undefined,
      field: change.document.field,
      before,
      after,
      splices: rewritten?.recorded ?? [],
      review: reviews[index],
      intent,
    }),
  )
  const announcing = [
    journal.announce(entries, template),
    target?.announce([markerOf(entries[0]!, to!.path)], template),
  ]
  // Where the document comes or goes, so does its side file, which is then saved afterwards.
  const staging = stamp && after && !to && reviews.some(Boolean) ? review.stage(entries) : undefined
  for (const outcome of await Promise.allSettled([writing, ...announcing, staging]))
    if (outcome.status === 'rejected') throw outcome.reason

  const written = rewritten && Stamp.of(pending)!
  const adopt = async (): Promise<void> => {
    if (to) file.moveTo(to.path, to.name)
    if (after === null) file.markDeleted()
    await rewritten?.adopt(after!, written!)
  }
  return {
    path,
    to: to?.path,
    isRespelled: to?.isRespelled || undefined,
    before,
    after,
    fields: entries.map(({ field }) => field),
    entries,
    stamp,
    saveReview: await staging,
    adopt,
  }
}

const isUntouched = ({ path, to, isRespelled, stamp }: AnnouncedFile): boolean =>
  (stamp ? stamp.equals(Stamp.of(path)) : !Stamp.of(path)) && !(to && !isRespelled && Stamp.of(to))

/**
 * Gives the paths of the files that another program wrote in the instant after the commit, which keep its version.
 * Gives undefined, having changed nothing, if one was written before that.
 */
export async function commitFiles(all: readonly FileChange[], locks: Locks): Promise<string[] | undefined> {
  const { file: first, changes, to } = all[0]!
  const { authorship, fate } = changes[0]!
  const { changeId, idempotencyKey, isIndivisible } = authorship
  const isOneRename = all.length + changes.length === 2 && !to && !isIndivisible && (!fate || fate === 'created')
  const record = isOneRename ? undefined : newIntentFile(first.path, changeId)
  const begun: FileChange[] = []
  let hasLanded = false
  try {
    const files = await inParallel(all, (one) => {
      begun.push(one)
      return stage(one, record).catch((error) => Promise.reject(aboutFile(one.file.name, error)))
    })
    if (!locks.areHeld || !files.every(isUntouched)) return undefined
    const intended = files.map(({ path, to, isRespelled, before, after, fields }) => ({
      path,
      to,
      isRespelled,
      before,
      after,
      fields,
    }))
    if (record) await writeIntent(record, { changeId, idempotencyKey, files: intended })
    const skipped = await putAllInPlace(files)
    if (!record && skipped.length > 0) return undefined
    hasLanded = true
    const adopting = async (): Promise<void> => {
      for (const file of files) if (!skipped.includes(file)) await file.adopt()
    }
    await Promise.all([flushFolders(files), adopting()])
    await confirmAll(files, skipped)
    if (record) pruneIntents(dirname(record))
    return skipped.map(({ path }) => path)
  } catch (error) {
    hasLanded ||= record !== undefined && existsSync(record)
    throw diskError(error, first.name, hasLanded)
  } finally {
    if (!hasLanded)
      retractAll(
        begun.map(({ file, to }) => ({ path: file.path, to: to?.path })),
        changeId,
      )
  }
}
