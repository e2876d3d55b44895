/** One document in an open file, as the engine sees it. */
import { accessSync, constants, rmSync } from 'node:fs'
import { basename, dirname, extname, join } from 'node:path'
import type { Node } from 'prosemirror-model'
import { StetError } from '../../document/errors.ts'
import type { ReadBack } from '../../formats/format.ts'
import { formatOf } from '../../formats/list.ts'
import { WHOLE_FILE } from '../../formats/whole-file.ts'
import type { Change, Extent, Selection, Snapshot, StoredDocument } from '../store.ts'
import { Stamp } from './disk.ts'
import { skippedWarning } from './finish.ts'
import { documentFormatOf, type Folders } from './folders.ts'
import { type IntendedFile, readIntent } from './intent.ts'
import { type Entry, Journal } from './journal.ts'
import { Locks } from './lock.ts'
import { assertNotOpen } from './office-locks.ts'
import type { OpenFile } from './open-file.ts'
import { SharedSelections } from './selections.ts'
import { makeStateFolder, sideFileOf } from './state-folder.ts'

export const alreadyExists = (name: string): StetError =>
  new StetError('CONFLICT', `${name} exists already, and is never overwritten. Choose another name, or edit it.`)

export interface RenameTarget {
  readonly path: string
  readonly name: string
  /** See `IntendedFile.isRespelled`. */
  readonly isRespelled: boolean
}

/** Where a file of a past change is now. Renames leave a note under the old name, and take the change's entry along. */
function currentPath({ path, to = path, before, after }: IntendedFile, changeId: string): string {
  const trail = new Set([to])
  for (const one of trail) {
    const entries = new Journal(one).entries()
    const isIts = (entry: Entry): boolean =>
      entry.changeId === changeId && entry.before === before && entry.after === after
    if (entries.some((entry) => isIts(entry) && !entry.renamedTo)) return one
    for (const { renamedTo } of entries) if (renamedTo) trail.add(renamedTo)
  }
  return to
}

const folded = (name: string): string => name.normalize().toLowerCase()

export class FileDocument implements StoredDocument {
  constructor(
    readonly file: OpenFile,
    readonly field: string,
    private readonly folders: Folders,
  ) {}

  get name(): string {
    return this.file.name
  }

  get isNew(): boolean {
    return this.file.isNew
  }

  async read(): Promise<Snapshot> {
    return this.file.snapshot(this.field)
  }

  history(): Entry[] {
    const entries = this.file.journal.entries()
    if (!entries.some(({ renamedTo }) => renamedTo)) return entries.filter(({ field }) => field === this.field)
    // What an earlier document of this name left on being renamed still answers a retry, but is not this one's to undo.
    const own = new Set(entries.flatMap(({ changeId, renamedTo }) => (renamedTo ? [] : changeId)))
    return entries
      .filter(({ changeId, field, renamedTo }) => (renamedTo ? !own.has(changeId) : field === this.field))
      .map((entry) => (entry.renamedTo && !this.isNew ? { ...entry, renamedFrom: undefined } : entry))
  }

  extentOf(changeId: string): Extent | undefined {
    const record = this.history().find((entry) => entry.changeId === changeId)?.intent
    const files = record === undefined ? undefined : readIntent(record)?.files
    const documents = files?.flatMap((file) => {
      const { fields, before, after, isSkipped } = file
      const about = {
        document: this.folders.nameOf(currentPath(file, changeId)),
        revision: `r${after ?? before}`,
        wasNew: before === null,
      }
      return isSkipped ? [] : fields.map((field) => ({ ...about, field: field || undefined }))
    })
    const skipped = files?.filter(({ isSkipped }) => isSkipped) ?? []
    return (
      documents && {
        documents,
        warnings: skipped.map(({ path }) => skippedWarning(this.folders.nameOf(path), changeId)),
      }
    )
  }

  selections(): Selection[] | undefined {
    return new SharedSelections(this.file.path, this.field).read(this.file.snapshot(this.field).doc)
  }

  async remove(revision: string): Promise<boolean> {
    const { path, stamp } = this.file
    const [folder, locks] = [makeStateFolder(path), new Locks()]
    try {
      await locks.take([folder])
      if ((await this.read()).revision !== revision || !stamp!.equals(Stamp.of(path)) || Stamp.of(sideFileOf(path)))
        return false
      rmSync(path)
    } finally {
      locks.release()
    }
    rmSync(folder, { recursive: true, force: true })
    return true
  }

  readBack(doc: Node): ReadBack | undefined {
    return this.file.contents.readBack?.(doc)
  }

  check(change: Change): void {
    const { contents } = this.file
    contents.check?.(change)
    if (change.renameTo !== undefined) this.renameTarget(change.renameTo)
    if (change.fate === 'deleted' && contents.fields.length > 1)
      throw new StetError('FORBIDDEN', `${this.name} holds several documents, so none of them can be deleted alone.`)
  }

  /** A rename would replace a read-only file without complaint, and the administrator passes every access check. */
  assertWritable(): void {
    const { stamp, path } = this.file
    if ((stamp!.stats.mode & 0o222n) === 0n) throw new StetError('FORBIDDEN', `${this.name} is read-only.`)
    accessSync(path, constants.W_OK)
    assertNotOpen(path, this.name)
  }

  /** Throws if the document cannot be given this name. */
  renameTarget(given: string): RenameTarget {
    const [from, found] = [this.file.path, this.folders.resolve(given)]
    // Where only letter case or the encoding of an accent changes, the new name may lead to the document itself.
    const isOwn = folded(found) === folded(from) && Stamp.of(found)?.stats.ino === this.file.stamp?.stats.ino
    const path =
      isOwn && folded(basename(given)) === folded(basename(from)) ? join(dirname(from), basename(given)) : found
    const isRespelled = isOwn && path !== from && Stamp.of(path) !== undefined
    const name = this.folders.nameOf(path)
    const isOtherKind = formatOf(from)?.isOffice && extname(from).toLowerCase() !== extname(path).toLowerCase()
    if (this.field !== WHOLE_FILE && (documentFormatOf(path, name) !== formatOf(from) || isOtherKind))
      throw new StetError('INVALID_ARGUMENT', `The new name must end in ${extname(from)} too.`, { argument: 'to' })
    if (isRespelled) return { path, name, isRespelled }
    if (Stamp.of(path)) throw alreadyExists(given)
    const { sideFile } = this.file.review
    if (sideFile && sideFile !== sideFileOf(path) && Stamp.of(sideFile) && Stamp.of(sideFileOf(path))) {
      const message = `${basename(sideFileOf(path))} has the review data of an earlier ${name}, which would be lost. Choose another name, or have a person move that file away.`
      throw new StetError('CONFLICT', message)
    }
    return { path, name, isRespelled }
  }
}
