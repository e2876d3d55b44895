/** One file in memory: kept in step with the disk, and changed by splicing. */
import { accessSync, constants, mkdirSync } from 'node:fs'
import { rename, rm } from 'node:fs/promises'
import { dirname } from 'node:path'
import { crc32 } from 'node:zlib'
import { limitExceeded, StetError } from '../../document/errors.ts'
import type { Projected, ProjectOptions } from '../../document/json.ts'
import { isEmpty } from '../../document/review.ts'
import { splicedParts } from '../../formats/bytes.ts'
import type { Contents, FileFormat } from '../../formats/format.ts'
import { type Change, isStale, pastChangeOf, pickField, type Snapshot } from '../store.ts'
import { diskError, flushFolder, readWhole, replaceFile, Stamp, writeDurably } from './disk.ts'
import {
  type Entry,
  HistoryReader,
  invertSplices,
  Journal,
  moveJournal,
  pendingFile,
  recordSplices,
  stateFolderOf,
  stateFolderPath,
} from './journal.ts'
import { withLock } from './lock.ts'
import { REVIEW_ENDING, ReviewFiles } from './review-files.ts'
import { despiteSharing } from './windows.ts'

export interface FileOptions extends ProjectOptions {
  readonly maxBytes: number
}

/** Size and CRC-32. It has to tell versions apart, not resist forgery, and SHA-256 takes longer than the write. */
function hashOf(parts: readonly Uint8Array[]): string {
  const filled = parts.filter((part) => part.length > 0)
  const size = filled.reduce((sum, part) => sum + part.length, 0)
  const checksum = filled.reduce((sum, part) => crc32(part, sum), 0)
  return size.toString(16) + checksum.toString(16).padStart(8, '0')
}

/** An editor that saves without the lock can get in between a check and the rename this often before Stet gives up. */
const ATTEMPTS = 5

export const alreadyExists = (name: string): StetError =>
  new StetError('CONFLICT', `${name} exists already, and is never overwritten. Choose another name, or edit it.`)

export class OpenFile {
  /** Undefined while the file does not exist. */
  private stamp: Stamp | undefined
  private loaded: { contents: Contents; hash: string; current: Map<string, Projected> } | undefined
  /** The last version of each field's document, from which a new one takes its keys. */
  private readonly previous = new Map<string, Projected>()
  private review: ReviewFiles
  history: HistoryReader

  constructor(
    public path: string,
    public name: string,
    private readonly format: FileFormat,
    private readonly options: FileOptions,
  ) {
    this.review = new ReviewFiles(path)
    this.history = new HistoryReader(stateFolderPath(path))
  }

  get isNew(): boolean {
    return this.stamp === undefined
  }

  get contents(): Contents {
    return this.loaded!.contents
  }

  get size(): number {
    return this.loaded?.contents.bytes.length ?? 0
  }

  /** Takes these bytes as the file's, as when it is read or about to be created as a copy. */
  async load(bytes: Buffer): Promise<void> {
    this.loaded = undefined
    this.take(await this.format.parse(bytes, this.options))
  }

  async loadBlank(field: string | undefined): Promise<void> {
    this.take(await this.format.blank(this.options, field))
  }

  private take(contents: Contents): void {
    this.loaded = { contents, hash: hashOf([contents.bytes]), current: new Map() }
  }

  /** Reads the file again if it has changed. Returns false if it does not exist. */
  async refresh(): Promise<boolean> {
    const stamp = Stamp.of(this.path)
    if (!stamp) return false
    if (!(this.loaded && this.stamp?.isReliable && this.stamp.equals(stamp))) {
      const bytes = await readWhole(this.path, this.name, stamp, this.options.maxBytes)
      if (!this.loaded?.contents.bytes.equals(bytes)) await this.load(bytes)
      this.stamp = stamp
    }
    this.review.refresh()
    return true
  }

  fieldFor(given: string | undefined): string {
    const { fields } = this.contents
    if (fields.length === 0)
      throw new StetError('INVALID_DOCUMENT', `${this.name} holds no rich-text document, so it is left alone.`)
    return pickField(this.name, fields, given)
  }

  snapshot(field: string): Snapshot {
    const { contents, hash, current } = this.loaded!
    const projected = current.get(field) ?? contents.project(this.fieldFor(field), this.previous.get(field)?.doc)
    current.set(field, projected)
    this.previous.set(field, projected)
    return { ...projected, revision: `r${hash}`, records: this.review.recordsOf(field) }
  }

  async commit(field: string, planned: Change, replan: (current: Snapshot) => Promise<Change>): Promise<Snapshot> {
    const { isNew } = this
    if (isNew) mkdirSync(dirname(this.path), { recursive: true })
    else if (planned.patch.length > 0) this.assertWritable()
    const folder = stateFolderOf(this.path)
    return withLock(folder, async (isHeld) => {
      let change = planned
      for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (isNew && (attempt > 0 || Stamp.of(this.path))) throw alreadyExists(this.name)
        if (!isNew && !(await this.refresh()))
          throw new StetError('NOT_FOUND', `${this.name} has been removed or renamed.`)
        const current = this.snapshot(field)
        if (isStale(change, current)) change = await replan(current)
        if (await this.journalled(field, change, folder, isHeld)) return this.snapshot(field)
      }
      throw new StetError('STORE_FAILED', `Another program keeps rewriting ${this.name}. Nothing was changed.`, {
        retryable: true,
        mayHaveLanded: false,
      })
    })
  }

  /** Gives the file another path, with its history and review data. */
  async moveTo(path: string, name: string): Promise<void> {
    this.assertWritable()
    mkdirSync(dirname(path), { recursive: true })
    const [from, to] = [stateFolderOf(this.path), stateFolderOf(path)]
    const [first, second] = [from, to].sort()
    await withLock(first!, () =>
      withLock(second!, async () => {
        if (Stamp.of(path)) throw alreadyExists(name)
        await rename(this.path, path)
        const folders = new Set([dirname(this.path), dirname(path)])
        ;[this.path, this.name] = [path, name]
        moveJournal(from, to)
        this.review.moveTo(path)
        ;[this.review, this.history] = [new ReviewFiles(path), new HistoryReader(to)]
        for (const folder of folders) await flushFolder(folder)
      }),
    )
  }

  /** Returns false, having done nothing, if the file has changed on disk or has review data. */
  async remove(): Promise<boolean> {
    const folder = stateFolderOf(this.path)
    const isRemoved = await withLock(folder, async () => {
      const isUntouched = this.stamp!.equals(Stamp.of(this.path)) && !Stamp.of(this.path + REVIEW_ENDING)
      if (isUntouched) await rm(this.path)
      return isUntouched
    })
    if (isRemoved) await rm(folder, { recursive: true, force: true })
    return isRemoved
  }

  /** A rename would replace a read-only file without complaint, and the administrator passes every access check. */
  assertWritable(): void {
    if ((this.stamp!.stats.mode & 0o222n) === 0n) throw new StetError('FORBIDDEN', `${this.name} is read-only.`)
    accessSync(this.path, constants.W_OK)
  }

  /** Returns false, having changed nothing, if someone else wrote the file in the meantime. */
  private async journalled(field: string, change: Change, folder: string, isHeld: () => boolean): Promise<boolean> {
    const changesFile = this.isNew || change.patch.length > 0
    if (!changesFile && isEmpty(change.review)) return true
    const pending = pendingFile(folder, change.authorship.changeId)
    const journal = new Journal(folder, Number(this.stamp?.stats.mode ?? 0o666n) & 0o666)
    const complete = async ({
      field: where,
      review,
      changeId,
    }: Pick<Entry, 'field' | 'review' | 'changeId'>): Promise<void> => {
      if (review) await this.review.save(where, review, this.stamp)
      journal.confirm(changeId)
    }
    const review = isEmpty(change.review) ? undefined : change.review
    const before = this.isNew ? null : this.loaded!.hash
    const past = pastChangeOf(change, this.isNew, '')
    const announce = (after: string, splices: Entry['splices']): Promise<void> =>
      journal.announce({ ...past, revision: `r${after}`, field, before, after, splices, review })
    let landed = false
    try {
      if (journal.unfinished) await complete(journal.unfinished)
      // For review data alone, the journal's line is the commit.
      if (!changesFile) await announce(before!, [])
      const finish = changesFile ? await this.replace(field, change, pending, announce, isHeld) : async () => {}
      if (!finish) return false
      landed = true
      await finish()
      await complete({ field, review, changeId: past.changeId })
      return true
    } catch (error) {
      throw diskError(error, this.name, landed)
    } finally {
      if (!landed) journal.retract()
      journal.close()
      if (!landed) await rm(pending, { force: true })
    }
  }

  /** Puts the new bytes in the file's place. If that happened, gives the function that finishes the job. */
  private async replace(
    field: string,
    change: Change,
    pending: string,
    announce: (hash: string, splices: Entry['splices']) => Promise<void>,
    isHeld: () => boolean,
  ): Promise<(() => Promise<void>) | undefined> {
    const loaded = this.loaded!
    const { bytes } = loaded.contents
    const restoring = change.isExactUndo
      ? this.history.all().findLast(({ changeId }) => changeId === change.authorship.undoes)
      : undefined
    const inverse = restoring && invertSplices(restoring.splices, bytes)
    // Until the write has landed the contents are ahead of the file, and if it fails they are read again.
    this.loaded = undefined
    const { splices, isReversible, result } = inverse
      ? { splices: inverse, isReversible: true, result: change }
      : loaded.contents.edit(field, change)
    const parts = splicedParts(bytes, splices)
    const size = parts.reduce((sum, part) => sum + part.length, 0)
    if (size > this.options.maxBytes)
      throw limitExceeded(`${this.name} would have too many bytes`, this.options.maxBytes, size)

    // The disk works on the new file while this thread hashes it and writes the journal.
    const writing = writeDurably(pending, parts, this.stamp)
    const hash = hashOf(parts)
    const announcing = announce(hash, this.isNew || !isReversible ? [] : recordSplices(splices, bytes))
    for (const outcome of await Promise.allSettled([writing, announcing]))
      if (outcome.status === 'rejected') throw outcome.reason

    const written = Stamp.of(pending)!
    const isReplaced = await despiteSharing(() => {
      const current = Stamp.of(this.path)
      const isFree = isHeld() && (this.stamp ? this.stamp.equals(current) : !current)
      if (isFree) replaceFile(pending, this.path)
      return isFree
    })
    if (!isReplaced) return undefined
    return async () => {
      // Someone may already have written over it, and their file's stamp must not vouch for these bytes.
      const stamp = Stamp.of(this.path)
      this.stamp = stamp?.isSameWrite(written) ? stamp : written
      const flushing = flushFolder(dirname(this.path))
      this.previous.set(field, { doc: result.doc, schema: result.schema })
      if (inverse) await this.load(Buffer.concat(parts))
      else {
        if (splices.length > 0) loaded.contents.apply(splices)
        this.loaded = { ...loaded, hash, current: loaded.current.set(field, result) }
      }
      await flushing
    }
  }
}
