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
  ftruncateSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { StetError } from '../../document/errors.ts'
import type { Patch } from '../../document/patch/patch.ts'
import type { Authorship } from '../store.ts'
import { writeRest } from './disk.ts'

const VERSION = 1
const [CURRENT, PREVIOUS] = ['journal.jsonl', 'journal.1.jsonl']

/** A journal this long becomes the previous one, so the history of a document stays under about twice this. */
const MAX_BYTES = 8 * 2 ** 20

export interface Entry extends Authorship {
  readonly time: string
  readonly field: string
  /** The file's size and CRC-32, in hexadecimal; `before` is null for a new one. */
  readonly before: string | null
  readonly after: string
  /** At byte offsets of the file before, with both sides in base64. */
  readonly splices: readonly { at: number; removed: string; inserted: string }[]
  readonly patch: Patch
}

/** Makes the state folder. It must be a real one: a link could lead writes out of the served folders. */
export function stateFolderOf(path: string): string {
  const root = join(dirname(path), '.stet')
  const folder = join(root, basename(path))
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

/** To be used under the document's lock, for one change. */
export class Journal {
  private readonly fd: number
  private size: number

  /** Opens the journal, and first completes whatever a crashed writer left. `mode` is the document's. */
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
      const tail = Buffer.alloc(Math.min(this.size, 100))
      readSync(this.fd, tail, 0, tail.length, this.size - tail.length)
      if (this.size > 0 && !CONFIRMED_TAIL.test(tail.toString())) this.recover(path)
      for (const name of readdirSync(folder)) if (name.endsWith('.tmp')) rmSync(join(folder, name))
    } catch (error) {
      this.close()
      throw error
    }
    if (this.size < MAX_BYTES) return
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
  }

  /** Takes back an announcement whose change did not land. */
  retract(): void {
    ftruncateSync(this.fd, this.size)
  }

  close(): void {
    closeSync(this.fd)
  }

  private recover(path: string): void {
    const bytes = readFileSync(path)
    const end = bytes.lastIndexOf(0x0a) + 1
    const start = end < 2 ? 0 : bytes.lastIndexOf(0x0a, end - 2) + 1
    const last = end > 0 ? this.parse(bytes.toString('utf8', start, end)) : {}
    const landed = last.changeId !== undefined && !existsSync(pendingFile(this.folder, last.changeId))
    this.size = last.changeId === undefined || landed ? end : start
    this.retract()
    if (landed) this.confirm(last.changeId!)
    this.size = fstatSync(this.fd).size
  }

  private parse(line: string): { changeId?: string } {
    let record: { version?: unknown; changeId?: string } | undefined
    try {
      record = JSON.parse(line)
    } catch {}
    if (record?.version === VERSION) return record
    const problem =
      Number(record?.version) > VERSION ? 'was written by a newer Stet. Upgrade' : 'is damaged. Move it away'
    const message = `The history in .stet/${basename(this.folder)}/${CURRENT} ${problem} to edit this document. Nothing was changed.`
    throw new StetError('STORE_FAILED', message, { retryable: false, mayHaveLanded: false })
  }
}

/** Moves a document's history to its new name, in place of any that a deleted document left there. */
export function moveJournal(from: string, to: string): void {
  for (const name of [PREVIOUS, CURRENT]) {
    if (existsSync(join(from, name))) renameSync(join(from, name), join(to, name))
    else rmSync(join(to, name), { force: true })
  }
}
