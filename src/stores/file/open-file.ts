/** One file in memory: kept in step with the disk, and changed by splicing. */
import { accessSync, constants, mkdirSync } from 'node:fs'
import { rename, rm } from 'node:fs/promises'
import { dirname } from 'node:path'
import { crc32 } from 'node:zlib'
import { limitExceeded, StetError } from '../../document/errors.ts'
import type { Projected, ProjectOptions } from '../../document/json.ts'
import { splicedParts } from '../../formats/json/source.ts'
import { type Change, pickField, type Snapshot } from '../store.ts'
import { diskError, flushFolder, readWhole, replaceFile, Stamp, writeDurably } from './disk.ts'
import type { Contents, FileFormat } from './format.ts'
import { Journal, moveJournal, pendingFile, stateFolderOf } from './journal.ts'
import { withLock } from './lock.ts'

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

  constructor(
    public path: string,
    public name: string,
    private readonly format: FileFormat,
    private readonly options: FileOptions,
  ) {}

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
    if (this.loaded && this.stamp?.isReliable && this.stamp.equals(stamp)) return true
    const bytes = await readWhole(this.path, this.name, stamp, this.options.maxBytes)
    if (!this.loaded?.contents.bytes.equals(bytes)) await this.load(bytes)
    this.stamp = stamp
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
    return { ...projected, revision: `r${hash}` }
  }

  async commit(field: string, planned: Change, replan: (current: Snapshot) => Promise<Change>): Promise<Snapshot> {
    const { isNew } = this
    if (isNew) mkdirSync(dirname(this.path), { recursive: true })
    else this.assertWritable()
    const folder = stateFolderOf(this.path)
    return withLock(folder, async (isHeld) => {
      let change = planned
      for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (isNew && (attempt > 0 || Stamp.of(this.path))) throw alreadyExists(this.name)
        if (!isNew && !(await this.refresh()))
          throw new StetError('NOT_FOUND', `${this.name} has been removed or renamed.`)
        const current = this.snapshot(field)
        if (current.revision !== change.before.revision || current.doc !== change.before.doc)
          change = await replan(current)
        if ((!isNew && change.patch.length === 0) || (await this.write(field, change, folder, isHeld)))
          return this.snapshot(field)
      }
      throw new StetError('STORE_FAILED', `Another program keeps rewriting ${this.name}. Nothing was changed.`, {
        retryable: true,
        mayHaveLanded: false,
      })
    })
  }

  /** Gives the file another path, with its history. */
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
        for (const folder of folders) await flushFolder(folder)
      }),
    )
  }

  /** A rename would replace a read-only file without complaint, and the administrator passes every access check. */
  private assertWritable(): void {
    if ((this.stamp!.stats.mode & 0o222n) === 0n) throw new StetError('FORBIDDEN', `${this.name} is read-only.`)
    accessSync(this.path, constants.W_OK)
  }

  /** Returns false, having changed nothing, if someone else wrote the file in the meantime. */
  private async write(field: string, change: Change, folder: string, isHeld: () => boolean): Promise<boolean> {
    const loaded = this.loaded!
    const { bytes } = loaded.contents
    // Until the write has landed the contents are ahead of the file, and if it fails they are read again.
    this.loaded = undefined
    const { splices, isReversible, result } = loaded.contents.edit(field, change)
    const parts = splicedParts(bytes, splices)
    const size = parts.reduce((sum, part) => sum + part.length, 0)
    if (size > this.options.maxBytes)
      throw limitExceeded(`${this.name} would have too many bytes`, this.options.maxBytes, size)

    const { changeId } = change.authorship
    const pending = pendingFile(folder, changeId)
    const journal = new Journal(folder, Number(this.stamp?.stats.mode ?? 0o666n) & 0o666)
    let landed = false
    try {
      // The disk works on the new file while this thread hashes it and writes the journal.
      const writing = writeDurably(pending, parts, this.stamp)
      const hash = hashOf(parts)
      const base64 = (part: Uint8Array): string => Buffer.from(part).toString('base64')
      const announcing = journal.announce({
        ...change.authorship,
        time: new Date().toISOString(),
        field,
        before: this.isNew ? null : loaded.hash,
        after: hash,
        splices:
          this.isNew || !isReversible
            ? []
            : splices.map(({ from, to, bytes: inserted }) => ({
                at: from,
                removed: base64(bytes.subarray(from, to)),
                inserted: base64(inserted),
              })),
        patch: change.patch,
      })
      for (const outcome of await Promise.allSettled([writing, announcing]))
        if (outcome.status === 'rejected') throw outcome.reason

      const [written, current] = [Stamp.of(pending)!, Stamp.of(this.path)]
      if (!isHeld() || (this.stamp ? !this.stamp.equals(current) : current)) return false
      replaceFile(pending, this.path)
      landed = true
      // Someone may already have written over it, and their file's stamp must not vouch for these bytes.
      const stamp = Stamp.of(this.path)
      this.stamp = stamp?.isSameWrite(written) ? stamp : written
      const flushing = flushFolder(dirname(this.path))
      if (splices.length > 0) loaded.contents.apply(splices)
      loaded.hash = hash
      loaded.current.set(field, result)
      this.loaded = loaded
      await flushing
      journal.confirm(changeId)
      return true
    } catch (error) {
      throw diskError(error, this.name, landed)
    } finally {
      if (!landed) journal.retract()
      journal.close()
      if (!landed) await rm(pending, { force: true })
    }
  }
}
