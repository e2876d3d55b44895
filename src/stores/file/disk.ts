/** Reading and writing whole files, and telling whether one has changed. */

import {
  type BigIntStats,
  close,
  closeSync,
  constants,
  existsSync,
  fchmodSync,
  fchownSync,
  fsync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  statSync,
  unlinkSync,
  writeSync,
  writev,
} from 'node:fs'
import { readFile } from 'node:fs/promises'
import { promisify } from 'node:util'
import { crc32 } from 'node:zlib'
import { limitExceeded, StetError } from '../../document/errors.ts'
import { storeFailed } from '../store.ts'
import { despiteSharing } from './windows.ts'

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code

const CAUSES: Partial<Record<string, string>> = {
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file would be larger than the system allows',
}

/** Size and CRC-32. It has to tell versions apart, not resist forgery, and SHA-256 takes longer than the write. */
export function checksumOf(chunks: readonly Uint8Array[]): string {
  const filled = chunks.filter((chunk) => chunk.length > 0)
  const size = filled.reduce((sum, chunk) => sum + chunk.length, 0)
  const checksum = filled.reduce((sum, chunk) => crc32(chunk, sum), 0)
  return size.toString(16) + checksum.toString(16).padStart(8, '0')
}

/** A failed system call as the contract's error. Anything else passes through. */
export function diskError(error: unknown, name: string, mayHaveLanded = false): unknown {
  const code = errorCode(error)
  if (error instanceof StetError || !code || !(error as NodeJS.ErrnoException).syscall) return error
  if (!mayHaveLanded && ['EACCES', 'EPERM', 'EROFS'].includes(code)) {
    return new StetError('FORBIDDEN', `The system does not permit this access to ${name} (${code}).`)
  }
  if (['ENAMETOOLONG', 'ELOOP', 'ENOTDIR'].includes(code)) {
    return new StetError('INVALID_ARGUMENT', `${name} is not a usable path (${code}).`, { argument: 'document' })
  }
  const outcome = mayHaveLanded
    ? 'The change may have landed: read the document before you retry.'
    : 'Nothing was changed.'
  const message = `Could not use ${name}: ${CAUSES[code] ?? 'the system reported an error'} (${code}). ${outcome}`
  return storeFailed(message, { mayHaveLanded })
}

/** As `diskError`, and the refusal says which of several documents it is about. */
export function aboutFile(name: string, error: unknown): unknown {
  const known = diskError(error, name)
  return known instanceof StetError ? known.with({ document: name }) : known
}

/** What a file looked like from outside at one moment. */
export class Stamp {
  /**
   * Clocks tick coarsely, so a write just after this stamp may leave it the same. Until a file is older than a tick
   * (or its rename came a tick after its last write), only its bytes can tell.
   */
  readonly isReliable: boolean

  private constructor(readonly stats: BigIntStats) {
    const tick = stats.mtimeNs % 1_000_000_000n === 0n ? 2000 : 20
    this.isReliable = stats.ctimeNs > stats.mtimeNs && tick < 2000 ? true : Date.now() - Number(stats.mtimeMs) > tick
  }

  static of(path: string): Stamp | undefined {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false })
    return stats && new Stamp(stats)
  }

  /** The stamp of this file under its new name. If someone has written over it already, theirs must not vouch for it. */
  renamedTo(path: string): Stamp {
    const stamp = Stamp.of(path)
    return stamp?.isSameWrite(this) ? stamp : this
  }

  /** As `equals`, and also true across a rename. */
  private isSameWrite({ stats }: Stamp): boolean {
    return this.stats.ino === stats.ino && this.stats.size === stats.size && this.stats.mtimeNs === stats.mtimeNs
  }

  equals(other: Stamp | undefined): boolean {
    return other !== undefined && this.isSameWrite(other) && this.stats.ctimeNs === other.stats.ctimeNs
  }

  /** Watches the file until it looks different, or until `time` has come. */
  async changesBefore(path: string, time: number): Promise<boolean> {
    while (Date.now() < time) {
      await new Promise((resolve) => setTimeout(resolve, 5))
      if (!this.equals(Stamp.of(path))) return true
    }
    return false
  }
}

/** A file's bytes, at the start of `buffer`. Undefined if they would fill it, or cannot be read. */
export function readInto(buffer: Buffer, path: string): Buffer | undefined {
  let fd: number | undefined
  try {
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)
    let [size, read] = [0, 1]
    for (; read > 0 && size < buffer.length; size += read) read = readSync(fd, buffer, size, buffer.length - size, size)
    return size < buffer.length ? buffer.subarray(0, size) : undefined
  } catch {
    return undefined
  } finally {
    if (fd !== undefined) closeSync(fd)
  }
}

export async function readWhole(path: string, name: string, { stats }: Stamp, maxBytes: number): Promise<Buffer> {
  if (!stats.isFile()) {
    const what = stats.isDirectory() ? 'a folder. doc_list shows the documents in it' : 'not a regular file'
    throw new StetError('INVALID_DOCUMENT', `${name} is ${what}.`)
  }
  if (stats.size > maxBytes) throw limitExceeded(`${name} has too many bytes`, maxBytes, Number(stats.size))
  // For a small file, the four trips to a worker thread take longer than the read.
  return stats.size < 2 ** 18 ? readFileSync(path) : readFile(path)
}

/** A system call may write less than it was given, as on a full disk. Trying the rest brings out the cause. */
export function writeRest(fd: number, parts: readonly Uint8Array[], written = 0): void {
  let skip = written
  for (const part of parts) {
    for (let at = skip; at < part.length; ) at += writeSync(fd, part, at)
    skip = Math.max(0, skip - part.length)
  }
}

const [flush, writeInBackground] = [promisify(fsync), promisify(writev)]

/** How network and shared folders say that they lack an operation, or do not let this user do it. */
const UNSUPPORTED = ['EINVAL', 'ENOTSUP', 'ENOSYS', 'EBADF', 'EISDIR', 'EPERM', 'EACCES']

function unlessUnsupported(error: unknown): void {
  if (!UNSUPPORTED.includes(errorCode(error)!)) throw error
}

/** Gives a file the owner and mode of another, as far as the system allows. */
function inherit(fd: number, { stats }: Stamp): void {
  const owner = process.getuid?.() === 0 ? Number(stats.uid) : -1
  for (const change of [
    () => fchownSync(fd, owner, Number(stats.gid)),
    () => fchmodSync(fd, Number(stats.mode) & 0o7777),
  ]) {
    try {
      change()
    } catch (error) {
      unlessUnsupported(error)
    }
  }
}

/**
 * Writes a new file and flushes it, with the owner and mode of the file that it is to replace. The file exists as
 * soon as this returns, and the work goes on in the background.
 *
 * write-file-atomic is not used because it ignores a short write, and has no step between flush and rename.
 */
export function writeDurably(path: string, parts: readonly Uint8Array[], like: Stamp | undefined): Promise<void> {
  const { O_WRONLY, O_CREAT, O_EXCL, O_SYNC } = constants
  const isLarge = parts.reduce((sum, part) => sum + part.length, 0) > 2 ** 16
  // With O_SYNC a large file goes on to the disk without waiting for this thread to ask. Only on Linux is that a flush.
  const flushesItself = isLarge && process.platform === 'linux'
  const fd = openSync(path, O_WRONLY | O_CREAT | O_EXCL | (flushesItself ? O_SYNC : 0), like ? 0o600 : 0o666)
  const write = async (): Promise<void> => {
    if (like) inherit(fd, like)
    writeRest(fd, parts, isLarge ? (await writeInBackground(fd, parts)).bytesWritten : 0)
    if (!flushesItself) await flush(fd)
  }
  return write().finally(() => closeSync(fd))
}

/** Replaced files that are still open. The bound keeps a change to many files from using up the descriptors. */
let closing = 0
const MAX_CLOSING = 8

/**
 * Renames over a file. Freeing a large file takes a while, and happens when its last descriptor closes, so one is
 * held across the rename and closed in the background. Windows cannot rename over an open file.
 */
export function replaceFile(from: string, to: string): void {
  const old = process.platform !== 'win32' && closing < MAX_CLOSING && existsSync(to) ? openSync(to, 'r') : undefined
  if (old !== undefined) closing++
  try {
    renameSync(from, to)
  } finally {
    if (old !== undefined) setTimeout(() => close(old, () => closing--), 2)
  }
}

/** Does nothing if there is no such file. It takes a third of the system calls that `rmSync` does. */
export function removeFile(path: string): void {
  try {
    unlinkSync(path)
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error
  }
}

/** Gives a file new content, whole or not at all, by way of the file `pending`. Flushing its folder is left to the caller. */
export async function writeWhole(path: string, pending: string, text: string | Buffer, like?: Stamp): Promise<void> {
  removeFile(pending)
  await writeDurably(pending, [Buffer.from(text)], like)
  await despiteSharing(() => renameSync(pending, path))
}

/** How many files are written or flushed at once. The disk then serves several flushes with one. */
const PARALLEL = 16

/** After a failure it begins no more, and throws only when the work that has begun has ended. */
export async function inParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const [results, errors, queue]: [R[], unknown[], IterableIterator<[number, T]>] = [[], [], items.entries()]
  const worker = async (): Promise<void> => {
    for (const [index, item] of queue) if (errors.length === 0) results[index] = await work(item)
  }
  await Promise.all(items.slice(0, PARALLEL).map(() => worker().catch((error) => errors.push(error))))
  if (errors.length > 0) throw errors[0]
  return results
}

/** Makes a rename in this folder durable. Windows cannot open a folder, and some network file systems cannot flush one. */
export async function flushFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return
  try {
    const fd = openSync(path, 'r')
    await flush(fd).finally(() => closeSync(fd))
  } catch (error) {
    unlessUnsupported(error)
  }
}
