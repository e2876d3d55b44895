/**
 * A document's journal, which is also its history: a line of JSON per change, written before the change, and a line
 * that confirms it. docs/storage.md describes the format.
 */
import {
  closeSync,
  constants,
  existsSync,
  fdatasync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  type Stats,
  truncateSync,
} from 'node:fs'
import { basename, dirname, join, relative, resolve } from 'node:path'
import { promisify } from 'node:util'
import type { StetError } from '../../document/errors.ts'
import type { Delta, PastChange } from '../../document/review.ts'
import { isRecordOf } from '../../review/validate.ts'
import { storeFailed } from '../store.ts'
import { flushFolder, removeFile, Stamp, writeRest, writeWhole } from './disk.ts'
import type { RecordedSplice } from './splices.ts'
import { hasStateFolder, pendingFileOf, stateFolderOf } from './state-folder.ts'
import { despiteSharing } from './windows.ts'

const VERSION = 1
const flushData = promisify(fdatasync)

/** A journal this long becomes the previous one, so the history of a document stays under about twice this. */
const MAX_BYTES = 8 * 2 ** 20

export interface Entry extends PastChange {
  readonly field: string
  /** The file's hash, or null where there is no file. */
  readonly before: string | null
  readonly after: string | null
  readonly splices: readonly RecordedSplice[]
  readonly review?: Delta | undefined
  /** For a change of more than one rename: its record of intent. Without that file, the change has not landed. */
  readonly intent?: string | undefined
}

/** These keys are absolute paths in memory, and relative to the document's folder on disk, so that a tree can move. */
const PATH_KEYS = ['intent', 'renamedFrom', 'renamedTo'] as const

function withPaths(entry: Entry, convert: (path: string) => string): Entry {
  const paths = PATH_KEYS.flatMap((key) => (typeof entry[key] === 'string' ? [[key, convert(entry[key])]] : []))
  return paths.length > 0 ? { ...entry, ...Object.fromEntries(paths) } : entry
}

const lineOf = (record: object): string => `${JSON.stringify({ version: VERSION, ...record })}\n`
const CONFIRMED_END = new RegExp(`\\n\\{"version":${VERSION},"done":"\\w+"\\}\\n$`)

function readRange(fd: number, from: number, to: number): Buffer {
  const bytes = Buffer.alloc(to - from)
  return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, from))
}

/** What follows a journal's last confirmation: nothing, unless a writer is at work or has crashed. */
export interface Tail {
  /** Those of one change: one for each field that it changes. */
  readonly entries: readonly Entry[]
  /** The offset at which they begin. */
  readonly from: number
  /** The offset at which they end. Anything after it is half a line. */
  readonly to: number
  /** The size of the journal. */
  readonly size: number
  /** The change has landed, and this document has it. */
  readonly isInPlace: boolean
}

const markOf = ({ ino, size, mtimeMs }: Stats): string => `${ino} ${size} ${mtimeMs}`
const emptyTail = (size: number): Tail => ({ entries: [], from: size, to: size, size, isInPlace: false })

/** Anyone may read. The methods that write need the document's lock. */
export class Journal {
  private readonly current: string
  private readonly previous: string
  private known = { beginning: '', size: 0, entries: [] as Entry[] }
  /** How the file looked when it last ended in a confirmation. What is confirmed is never cut, so that still holds. */
  private confirmed: string | undefined

  constructor(readonly path: string) {
    this.current = join(stateFolderOf(path), 'journal.jsonl')
    this.previous = join(stateFolderOf(path), 'journal.1.jsonl')
  }

  tail(): Tail {
    const stats = this.confirmed && lstatSync(this.current, { throwIfNoEntry: false })
    if (stats && markOf(stats) === this.confirmed) return emptyTail(stats.size)
    return this.reading(this.current, (fd) => this.tailOf(fd)) ?? emptyTail(0)
  }

  /** For readers. A journal that cannot be read is the next writer's to report. */
  tailIfReadable(): Tail | undefined {
    try {
      return this.tail()
    } catch {
      return undefined
    }
  }

  /** The changes that the document has, oldest first. Each call reads only what has been added since the one before. */
  entries(): readonly Entry[] {
    const read = (fd: number): Entry[] => {
      const { from, to, isInPlace } = this.tailOf(fd)
      // A journal is known by its beginning, which holds its first change's id.
      const beginning = readRange(fd, 0, Math.min(from, 60)).toString()
      if (beginning !== this.known.beginning || from < this.known.size || from === 0) {
        this.known = { beginning, size: 0, entries: this.previousEntries() }
      }
      const entries = this.known.entries.concat(this.parse(readRange(fd, this.known.size, from)))
      this.known = { beginning, size: from, entries }
      return isInPlace ? entries.concat(this.parse(readRange(fd, from, to))) : entries
    }
    // A journal that has just become the previous one has no successor yet.
    return this.reading(this.current, read) ?? this.previousEntries()
  }

  private previousEntries(): Entry[] {
    return this.reading(this.previous, (fd) => this.parse(readFileSync(fd))) ?? []
  }

  /** Drops what a writer left of a change that never landed. Gives the entries of one that did and is not confirmed. */
  async tidy(): Promise<readonly Entry[]> {
    const { entries, from, to, size, isInPlace } = this.tail()
    const end = isInPlace ? to : from
    if (end < size) truncateSync(this.current, end)
    this.removePendingFiles()
    if (isInPlace) return entries
    if (end >= MAX_BYTES) await despiteSharing(() => renameSync(this.current, this.previous))
    return []
  }

  /** The journal has the text that edits removed, so it is no more open than `like`, the document. */
  async announce(entries: readonly Entry[], like: Stamp | undefined): Promise<void> {
    const fd = this.openToAppend(Number(like?.stats.mode ?? 0o666n) & 0o666)
    try {
      writeRest(fd, [Buffer.from(this.linesOf(entries))])
      await flushData(fd)
    } finally {
      closeSync(fd)
    }
  }

  /** Needs no flush: if the line is lost, the missing pending file still says that the change landed. */
  confirm(changeId: string): void {
    const fd = this.openToAppend(0)
    try {
      writeRest(fd, [Buffer.from(lineOf({ done: changeId }))])
    } finally {
      closeSync(fd)
    }
  }

  /** A writer that died may have left half of a confirmation, which the next must not be joined to. */
  dropHalfLine(): void {
    const { to, size } = this.tail()
    if (to < size) truncateSync(this.current, to)
  }

  /** Takes back the announcement of a change that the document did not get, and then its pending files. */
  retract(changeId: string): void {
    const { entries, from, size } = this.tail()
    if (from < size && entries.every((entry) => entry.changeId === changeId)) truncateSync(this.current, from)
    this.removePendingFiles(changeId)
  }

  /** Without an id, those of every change. */
  private removePendingFiles(changeId = ''): void {
    if (!hasStateFolder(this.path)) return
    const folder = dirname(this.current)
    for (const name of readdirSync(folder))
      if (name.startsWith(changeId) && name.endsWith('.tmp')) removeFile(join(folder, name))
  }

  /** Makes these entries the whole history, all confirmed. */
  async replace(entries: readonly Entry[]): Promise<void> {
    const lines = entries.map((entry) => this.linesOf([entry]) + lineOf({ done: entry.changeId }))
    await writeWhole(this.current, `${this.current}.tmp`, lines.join(''), Stamp.of(this.current))
    removeFile(this.previous)
    await flushFolder(dirname(this.current))
  }

  private openToAppend(mode: number): number {
    const { O_WRONLY, O_CREAT, O_APPEND, O_NOFOLLOW } = constants
    return openSync(this.current, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, mode | 0o600)
  }

  private linesOf(entries: readonly Entry[]): string {
    return entries.map((entry) => lineOf(withPaths(entry, (path) => relative(dirname(this.path), path)))).join('')
  }

  /** Opens a journal file, if it exists and no link leads to it. */
  private reading<T>(file: string, read: (fd: number) => T): T | undefined {
    if (!hasStateFolder(this.path) || !lstatSync(file, { throwIfNoEntry: false })?.isFile()) return undefined
    const fd = openSync(file, 'r')
    try {
      return read(fd)
    } finally {
      closeSync(fd)
    }
  }

  private tailOf(fd: number): Tail {
    const stats = fstatSync(fd)
    const { size } = stats
    if (size === 0 || CONFIRMED_END.test(readRange(fd, Math.max(0, size - 100), size).toString())) {
      this.confirmed = markOf(stats)
      return emptyTail(size)
    }
    const bytes = readRange(fd, 0, size)
    const [entries, to]: [Entry[], number] = [[], bytes.lastIndexOf(0x0a) + 1]
    let from = to
    while (from > 0) {
      const start = from < 2 ? 0 : bytes.lastIndexOf(0x0a, from - 2) + 1
      const entry = this.parseLine(bytes.toString('utf8', start, from))
      if (entry.changeId === undefined) break
      entries.unshift(entry)
      from = start
    }
    const [first] = entries
    const hasLanded = first !== undefined && (!first.intent || existsSync(first.intent))
    return { entries, from, to, size, isInPlace: hasLanded && !existsSync(pendingFileOf(this.path, first.changeId)) }
  }

  private parse(bytes: Buffer): Entry[] {
    const lines = bytes.toString().split('\n').slice(0, -1)
    const entries = lines.map((line) => this.parseLine(line)).filter((entry) => entry.changeId !== undefined)
    if (!entries.every((entry) => isRecordOf('changes', entry))) throw this.unreadable(VERSION)
    return entries
  }

  private parseLine(line: string): Entry {
    let record: (Entry & { version?: unknown }) | undefined
    try {
      record = JSON.parse(line)
    } catch {}
    // Ids become parts of file names.
    if (record?.version !== VERSION || /\W/.test(`${record.changeId}${record.undoes}`))
      throw this.unreadable(record?.version)
    return withPaths(record, (path) => resolve(dirname(this.path), path))
  }

  private unreadable(version: unknown): StetError {
    const problem = Number(version) > VERSION ? 'was written by a newer Stet. Upgrade' : 'is damaged. Move it away'
    const file = `.stet/${basename(this.path)}/${basename(this.current)}`
    return storeFailed(`The history in ${file} ${problem} to edit this document. Nothing was changed.`, {
      retryable: false,
    })
  }
}
