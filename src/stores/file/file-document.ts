/** One document in an open file, as the engine sees it. */
import { accessSync, constants, rmSync } from 'node:fs'
import { basename, extname } from 'node:path'
import type { Node } from 'prosemirror-model'
import { StetError } from '../../document/errors.ts'
import type { ReadBack } from '../../formats/format.ts'
import { formatOf } from '../../formats/list.ts'
import type { Change, Extent, Selection, Snapshot, StoredDocument } from '../store.ts'
import { Stamp } from './disk.ts'
import { skippedWarning } from './finish.ts'
import { documentFormatOf, type Folders } from './folders.ts'
import { readIntent } from './intent.ts'
import { type Entry, Journal } from './journal.ts'
import { Locks } from './lock.ts'
import type { OpenFile } from './open-file.ts'
import { SharedSelections } from './selections.ts'
import { makeStateFolder, sideFileOf } from './state-folder.ts'

export const alreadyExists = (name: string): StetError =>
  new StetError('CONFLICT', `${name} exists already, and is never overwritten. Choose another name, or edit it.`)

/** Where the document that was at this path is now, after any renames by Stet. */
function currentPath(path: string): string {
  const trail = new Set([path])
  for (const one of trail) if (!Stamp.of(one)) trail.add(new Journal(one).entries().at(-1)?.renamedTo ?? one)
  return [...trail].at(-1)!
}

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
    return this.file.journal.entries().filter(({ field, renamedTo }) => (renamedTo ? this.isNew : field === this.field))
  }

  extentOf(changeId: string): Extent | undefined {
    const record = this.history().find((entry) => entry.changeId === changeId)?.intent
    const files = record === undefined ? undefined : readIntent(record)?.files
    const nameOf = (path: string): string => this.folders.nameOf(currentPath(path))
    return (
      files && {
        documents: files.flatMap(({ path, to = path, fields, before, after, isSkipped }) => {
          const about = { document: nameOf(to), revision: `r${after ?? before}`, wasNew: before === null }
          return isSkipped ? [] : fields.map((field) => ({ ...about, field: field || undefined }))
        }),
        warnings: files.flatMap(({ path, isSkipped }) => (isSkipped ? skippedWarning(nameOf(path), changeId) : [])),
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
  }

  /** Throws if the document cannot be given this name. */
  renameTarget(given: string): { path: string; name: string } {
    const [from, path] = [this.file.path, this.folders.resolve(given)]
    const name = this.folders.nameOf(path)
    if (documentFormatOf(path, name) !== formatOf(from))
      throw new StetError('INVALID_ARGUMENT', `The new name must end in ${extname(from)} too.`, { argument: 'to' })
    if (Stamp.of(path)) throw alreadyExists(given)
    if (Stamp.of(sideFileOf(path)) && Stamp.of(sideFileOf(from))) {
      const message = `${basename(sideFileOf(path))} has the review data of an earlier ${name}, which would be lost. Choose another name, or have a person move that file away.`
      throw new StetError('CONFLICT', message)
    }
    return { path, name }
  }
}
