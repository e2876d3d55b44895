/**
 * A document's state folder, `.stet/NAME/` beside it, and the journal in it: a line of JSON per change, written before
 * the change, and a line that confirms it. docs/files.md describes the format.
 */
import {
  closeSync,
  constants,
  existsSync,
  fdatasync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { StetError } from '../../document/errors.ts'
import type { Delta, PastChange } from '../../document/review.ts'
import type { Splice } from '../../formats/bytes.ts'
import { isRecordOf } from '../../review/validate.ts'
import { writeRest } from './disk.ts'

const VERSION = 1
const [CURRENT, PREVIOUS] = ['journal.jsonl', 'journal.1.jsonl']

/** A journal this long becomes the previous one, so the history of a document stays under about twice this. */
const MAX_BYTES = 8 * 2 ** 20

export interface Entry extends PastChange {
  readonly field: string
  /** The file's size and CRC-32, in hexadecimal; `before` is null for a new one. */
  readonly before: string | null
  readonly after: string
  /** At byte offsets of the file before, with both sides in base64. */
  readonly splices: readonly { at: number; removed: string; inserted: string }[]
  readonly review?: Delta | undefined
}

export const stateFolderPath = (path: string): string => join(dirname(path), '.stet', basename(path))

/** Whether there is a real state folder. Nothing is read through a link in its place. */
export const isStateFolder = (folder: string): boolean =>
  [dirname(folder), folder].every((step) => lstatSync(step, { throwIfNoEntry: false })?.isDirectory())

/** Makes the state folder. It must be a real one: a link could lead writes out of the served folders. */
export function stateFolderOf(path: string): string {
  const folder = stateFolderPath(path)
  const root = dirname(folder)
  for (const step of [root, folder]) {
    const stats = lstatSync(step, { throwIfNoEntry: false })
    if (stats && !stats.isDirectory())
      throw new StetError('FORBIDDEN', `${basename(step)} in the state folder .stet is a link or a file. Remove it.`)
    if (stats) continue
    mkdirSync(step, { recursive: true })
    if (!lstatSync(join(root, '.gitignore'), { throwIfNoEntry: false })) writeFileSync(join(root, '.gitignore'), '*\n')
  }
  return folder
}

/** Where the new bytes wait for their rename. While that file exists, the change has not landed. */
export const pendingFile = (folder: string, changeId: string): string => join(folder, `${changeId}.tmp`)

const lineOf = (record: object): Buffer => Buffer.from(`${JSON.stringify({ version: VERSION, ...record })}\n`)
const CONFIRMED_TAIL = new RegExp(`\\n\\{"version":${VERSION},"done":"\\w+"\\}\\n$`)

function readRange(fd: number, from: number, to: number): Buffer {
  const bytes = Buffer.alloc(to - from)
  return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, from))
}

const endsConfirmed = (fd: number, size: number): boolean =>
  size === 0 || CONFIRMED_TAIL.test(readRange(fd, Math.max(0, size - 100), size).toString())

function parseLine(line: string, folder: string): Partial<Entry> {
  let record: (Partial<Entry> & { version?: unknown }) | undefined
  try {
    record = JSON.parse(line)
  } catch {}
  if (record?.version === VERSION) return record
  throw unreadable(folder, record?.version)
}

function unreadable(folder: string, version: unknown): StetError {
  const problem = Number(version) > VERSION ? 'was written by a newer Stet. Upgrade' : 'is damaged. Move it away'
  const message = `The history in .stet/${basename(folder)}/${CURRENT} ${problem} to edit this document. Nothing was changed.`
  return new StetError('STORE_FAILED', message, { retryable: false, mayHaveLanded: false })
}

/** How much of the journal stands, and its last entry if that has landed without being confirmed. */
function lastEntry(fd: number, size: number, folder: string): { size: number; unfinished?: Entry } {
  const bytes = readRange(fd, 0, size)
  const end = bytes.lastIndexOf(0x0a) + 1
  const start = end < 2 ? 0 : bytes.lastIndexOf(0x0a, end - 2) + 1
  const last = end > 0 ? parseLine(bytes.toString('utf8', start, end), folder) : {}
  if (last.changeId === undefined) return { size: end }
  return existsSync(pendingFile(folder, last.changeId)) ? { size: start } : { size: end, unfinished: last as Entry }
}

/** Opens a journal file for a reader, if it exists and no link leads to it. */
function reading<T>(folder: string, name: string, read: (fd: number) => T): T | undefined {
  const path = join(folder, name)
  if (
    !lstatSync(path, { throwIfNoEntry: false })?.isFile() ||
    [folder, dirname(folder)].some((step) => !lstatSync(step).isDirectory())
  )
    return undefined
  const fd = openSync(path, 'r')
  try {
    return read(fd)
  } finally {
    closeSync(fd)
  }
}

/** For readers. A journal that they cannot read is the next writer's to report. */
export function unfinishedEntry(folder: string): Entry | undefined {
  try {
    return reading(folder, CURRENT, (fd) => {
      const { size } = fstatSync(fd)
      return endsConfirmed(fd, size) ? undefined : lastEntry(fd, size, folder).unfinished
    })
  } catch {
    return undefined
  }
}

/** The entries that have landed. Each call reads only what has been added since the one before. */
export class HistoryReader {
  private entries: Entry[] = []
  private read = { identity: '', size: 0 }

  constructor(private readonly folder: string) {}

  all(): readonly Entry[] {
    if (!isStateFolder(this.folder)) return []
    const current = reading(this.folder, CURRENT, (fd) => {
      const stats = fstatSync(fd)
      const { size, unfinished } = endsConfirmed(fd, stats.size)
        ? { size: stats.size, unfinished: undefined }
        : lastEntry(fd, stats.size, this.folder)
      // A journal is known by its beginning, which holds its first change's id.
      const identity = readRange(fd, 0, Math.min(size, 60)).toString()
      if (identity !== this.read.identity || size < this.read.size) {
        this.entries = reading(this.folder, PREVIOUS, (older) => this.parse(readFileSync(older))) ?? []
        this.read = { identity, size: 0 }
      }
      const added = this.parse(readRange(fd, this.read.size, size))
      if (unfinished) return [...this.entries, ...added]
      this.entries = this.entries.concat(added)
      this.read.size = size
      return this.entries
    })
    return current ?? []
  }

  private parse(bytes: Buffer): Entry[] {
    const lines = bytes.toString().split('\n').slice(0, -1)
    const entries = lines.map((line) => parseLine(line, this.folder)).filter((record) => record.changeId !== undefined)
    if (!entries.every((entry) => isRecordOf('changes', entry))) throw unreadable(this.folder, VERSION)
    return entries as Entry[]
  }
}

/** To be used under the document's lock, for one change. */
export class Journal {
  private readonly fd: number
  private size: number
  /** A change that landed just before a crash. Its review data must be saved again, and then it is confirmed. */
  unfinished: Entry | undefined

  /** Opens the journal, and first clears away whatever a crashed writer left half done. `mode` is the document's. */
  constructor(
    private readonly folder: string,
    mode: number,
  ) {
    const path = join(folder, CURRENT)
    const open = (): number =>
      openSync(path, constants.O_RDWR | constants.O_CREAT | constants.O_APPEND | constants.O_NOFOLLOW, mode | 0o600)
    this.fd = open()
    try {
      this.size = fstatSync(this.fd).size
      if (!endsConfirmed(this.fd, this.size)) this.recover()
      for (const name of readdirSync(folder)) if (name.endsWith('.tmp')) rmSync(join(folder, name))
    } catch (error) {
      this.close()
      throw error
    }
    if (this.size < MAX_BYTES || this.unfinished) return
    this.close()
    renameSync(path, join(folder, PREVIOUS))
    this.fd = open()
    this.size = 0
  }

  async announce(entry: Entry): Promise<void> {
    writeRest(this.fd, [lineOf(entry)])
    await promisify(fdatasync)(this.fd)
  }

  /** Needs no flush: if the line is lost, the missing pending file still says that the change landed. */
  confirm(changeId: string): void {
    writeRest(this.fd, [lineOf({ done: changeId })])
    this.size = fstatSync(this.fd).size
  }

  /** Takes back an announcement whose change did not land. */
  retract(): void {
    // Windows cannot shorten a file through a descriptor that appends.
    truncateSync(join(this.folder, CURRENT), this.size)
  }

  close(): void {
    closeSync(this.fd)
  }

  private recover(): void {
    const { size, unfinished } = lastEntry(this.fd, this.size, this.folder)
    ;[this.size, this.unfinished] = [size, unfinished]
    this.retract()
  }
}

/** Moves a document's history to its new name, in place of any that a deleted document left there. */
export function moveJournal(from: string, to: string): void {
  for (const name of [PREVIOUS, CURRENT]) {
    if (existsSync(join(from, name))) renameSync(join(from, name), join(to, name))
    else rmSync(join(to, name), { force: true })
  }
}

export function recordSplices(splices: readonly Splice[], before: Buffer): Entry['splices'] {
  return splices.map(({ from, to, bytes }) => ({
    at: from,
    removed: before.toString('base64', from, to),
    inserted: Buffer.from(bytes).toString('base64'),
  }))
}

/** The splices that take an entry back, if it has any and the file still holds what they put there. */
export function invertSplices(recorded: Entry['splices'], after: Buffer): Splice[] | undefined {
  let shift = 0
  const inverse = recorded.map(({ at, removed, inserted }) => {
    const [bytes, from] = [Buffer.from(removed, 'base64'), at + shift]
    const to = from + Buffer.byteLength(inserted, 'base64')
    shift += to - from - bytes.length
    return { from, to, bytes }
  })
  const holds = inverse.every(({ from, to }, i) => after.toString('base64', from, to) === recorded[i]!.inserted)
  return holds && inverse.length > 0 ? inverse : undefined
}
