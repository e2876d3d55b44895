/** One call's hold on some files. Its first commit takes their locks, and it keeps them until the call ends. */
import { setIfUndefined } from 'lib0/map'
import { StetError } from '../../document/errors.ts'
import { type Change, isStale, type OpenDocuments, type Opener, type Snapshot, storeFailed } from '../store.ts'
import { commitFiles, type FileChange } from './commit.ts'
import { aboutFile, Stamp } from './disk.ts'
import { alreadyExists, type FileDocument } from './file-document.ts'
import { finishChange, skippedWarning, unfinishedIntent } from './finish.ts'
import type { Folders } from './folders.ts'
import { Journal } from './journal.ts'
import { Locks } from './lock.ts'
import type { OpenFile } from './open-file.ts'
import { makeStateFolder } from './state-folder.ts'

/** An editor that saves without the lock can get in between a check and the commit this often before Stet gives up. */
const ATTEMPTS = 6

export async function finishAndReport(record: string, folders: Folders, warn: Opener['warn']): Promise<void> {
  for (const [path, changeId] of await finishChange(record)) warn(skippedWarning(folders.nameOf(path), changeId))
}

export class Transaction implements OpenDocuments {
  private readonly locks = new Locks()
  private attempts = 0

  constructor(
    readonly documents: readonly FileDocument[],
    private readonly folders: Folders,
    private readonly warn: Opener['warn'],
  ) {}

  async commit(changes: readonly Change[]): Promise<Snapshot[] | undefined> {
    const files = this.byFile(changes)
    await this.lock(files)
    await this.refresh(files)
    const snapshotOf = ({ document }: Change): Snapshot => (document as FileDocument).file.snapshot(document.field)
    const isCurrent = !changes.some((change) => isStale(change, snapshotOf(change)))
    const skipped = isCurrent ? await commitFiles(files, this.locks) : undefined
    if (!skipped && ++this.attempts === ATTEMPTS)
      throw storeFailed(`Another program keeps rewriting ${files[0]!.file.name}. Nothing was changed.`)
    if (!skipped) return void (await this.refresh(files))

    for (const path of skipped) this.warn(skippedWarning(this.folders.nameOf(path), changes[0]!.authorship.changeId))
    for (const { file, to } of files) if (to) await file.refresh()
    return changes.map((change) =>
      skipped.includes((change.document as FileDocument).file.path) ? change.before : snapshotOf(change),
    )
  }

  end(): void {
    this.locks.release()
  }

  private byFile(changes: readonly Change[]): FileChange[] {
    const grouped = new Map<OpenFile, Change[]>()
    for (const change of changes)
      setIfUndefined(grouped, (change.document as FileDocument).file, (): Change[] => []).push(change)
    return [...grouped].map(([file, own]) => {
      const document = own[0]!.document as FileDocument
      const renameTo = own.find((change) => change.renameTo !== undefined)?.renameTo
      try {
        if (!file.isNew && own.some((change) => change.renameTo || change.fate || file.isRewrittenBy(change)))
          document.assertWritable()
        return { file, changes: own, to: renameTo === undefined ? undefined : document.renameTarget(renameTo) }
      } catch (error) {
        throw aboutFile(file.name, error)
      }
    })
  }

  /** A process that held some of the locks may have died with its change half in place. That is finished first. */
  private async lock(files: readonly FileChange[]): Promise<void> {
    const journals = files.flatMap(({ file, to }) => (to ? [file.journal, new Journal(to.path)] : file.journal))
    const folders = files.flatMap(({ file, to }) => {
      try {
        return [makeStateFolder(file.path), ...(to ? [makeStateFolder(to.path)] : [])]
      } catch (error) {
        throw aboutFile(file.name, error)
      }
    })
    for (const finished = new Set<string>(); ; ) {
      await this.locks.take(folders)
      const record = journals.map((journal) => unfinishedIntent(journal.tail().entries)).find(Boolean)
      if (!record) return
      if (finished.has(record))
        throw storeFailed(`The change in ${record} cannot be finished. Move that file away.`, { retryable: false })
      finished.add(record)
      this.locks.release()
      await finishAndReport(record, this.folders, this.warn)
    }
  }

  private async refresh(files: readonly FileChange[]): Promise<void> {
    for (const { file, to } of files) {
      if (file.isNew && Stamp.of(file.path)) throw alreadyExists(file.name)
      if (to && !to.isRespelled && Stamp.of(to.path)) throw alreadyExists(to.name)
      if (!file.isNew && !(await file.refresh()))
        throw new StetError('NOT_FOUND', `${file.name} has been removed or renamed.`)
    }
  }
}
