/** A document's review data on disk: threads and suggestions beside it, and waiting changes in its state folder. */
import { existsSync, lstatSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { isObject } from '../../document/node.ts'
import {
  applyDelta,
  type Delta,
  type Kind,
  NO_RECORDS,
  REVIEW_VERSION,
  type Records,
  unusable,
} from '../../document/review.ts'
import { isRecordOf } from '../../review/validate.ts'
import { flushFolder, Stamp, writeDurably } from './disk.ts'
import { isStateFolder, stateFolderPath, unfinishedEntry } from './journal.ts'
import { despiteSharing } from './windows.ts'

export const REVIEW_ENDING = '.stet.json'

type Stored = { version: number; documents: Record<string, Partial<Record<Kind, { id: string }[]>>> }

/** One file that holds some kinds of record for every field of a document file. */
class RecordFile {
  private stamp: Stamp | undefined
  private bytes: Buffer | undefined
  stored: Stored = { version: REVIEW_VERSION, documents: {} }
  problem: Records['problem']

  constructor(
    readonly path: string,
    readonly kinds: readonly Kind[],
  ) {}

  /** Returns whether the content has changed. */
  refresh(isReachable: boolean): boolean {
    const stamp = isReachable ? Stamp.of(this.path) : undefined
    if (stamp ? this.stamp?.isReliable && stamp.equals(this.stamp) : !this.stamp) return false
    // A link could lead reads and writes out of the served folders.
    const bytes = !stamp ? undefined : lstatSync(this.path).isFile() ? readFileSync(this.path) : Buffer.alloc(0)
    const isSame = bytes !== undefined && this.bytes?.equals(bytes) === true
    ;[this.stamp, this.bytes] = [stamp, bytes]
    if (!isSame) this.parse(bytes)
    return !isSame
  }

  async save(field: string, records: Records, pending: string, like: Stamp | undefined): Promise<void> {
    if (this.problem) throw this.problem
    const lists = Object.fromEntries(this.kinds.map((kind) => [kind, [...records[kind].values()]]))
    const stored = {
      ...this.stored,
      documents: { ...this.stored.documents, [field]: { ...this.stored.documents[field], ...lists } },
    }
    const bytes = Buffer.from(`${JSON.stringify(stored, null, 1)}\n`)
    await writeDurably(pending, [bytes], this.stamp ?? like)
    await despiteSharing(() => renameSync(pending, this.path))
    ;[this.stored, this.bytes, this.stamp] = [stored, bytes, Stamp.of(this.path)]
    await flushFolder(dirname(this.path))
  }

  private parse(bytes: Buffer | undefined): void {
    this.stored = { version: REVIEW_VERSION, documents: {} }
    this.problem = undefined
    if (!bytes) return
    let json: Stored | undefined
    try {
      json = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes))
    } catch {}
    const isWhole = (lists: unknown): boolean =>
      isObject(lists) &&
      this.kinds.every(
        (kind) =>
          lists[kind] === undefined ||
          (Array.isArray(lists[kind]) && lists[kind].every((record) => isRecordOf(kind, record))),
      )
    if (json?.version === REVIEW_VERSION && isObject(json.documents) && Object.values(json.documents).every(isWhole))
      this.stored = json
    else this.problem = unusable(basename(this.path), json?.version)
  }
}

const filesOf = (path: string): RecordFile[] => [
  new RecordFile(path + REVIEW_ENDING, ['threads', 'suggestions']),
  new RecordFile(join(stateFolderPath(path), 'approvals.json'), ['approvals']),
]

export class ReviewFiles {
  private readonly files: RecordFile[]
  private readonly current = new Map<string, Records>()
  private unfinished: { changeId: string; field: string; review?: Delta | undefined } | undefined

  constructor(private readonly path: string) {
    this.files = filesOf(path)
  }

  /** The journal is looked at first: an entry that is confirmed by then is already in the files. */
  refresh(): void {
    const folder = stateFolderPath(this.path)
    const hasState = isStateFolder(folder)
    const unfinished = hasState ? unfinishedEntry(folder) : undefined
    const changed = this.files.map((file) => file.refresh(hasState || dirname(file.path) !== folder))
    if (changed.includes(true) || unfinished?.changeId !== this.unfinished?.changeId) this.current.clear()
    this.unfinished = unfinished
  }

  /** The same object until something changes. A change that landed just before a crash is included. */
  recordsOf(field: string): Records {
    const known = this.current.get(field)
    if (known) return known
    const problem = this.files.find((file) => file.problem)?.problem
    const lists = this.files.flatMap(({ kinds, stored }) =>
      kinds.map((kind) => [
        kind,
        new Map(
          (Object.hasOwn(stored.documents, field) ? stored.documents[field]![kind] : undefined)?.map((record) => [
            record.id,
            record,
          ]),
        ),
      ]),
    )
    const stored: Records = problem ? { ...NO_RECORDS, problem } : Object.fromEntries(lists)
    const records =
      this.unfinished?.field === field && !problem ? applyDelta(stored, this.unfinished.review ?? {}) : stored
    this.current.set(field, records)
    return records
  }

  /** Under the lock, once the journal has the change. */
  async save(field: string, delta: Delta, like: Stamp | undefined): Promise<void> {
    const records = applyDelta(this.recordsOf(field), delta)
    if (records.problem && Object.keys(delta).length > 0) throw records.problem
    for (const file of this.files.filter(({ kinds }) => kinds.some((kind) => delta[kind]))) {
      await file.save(field, records, join(stateFolderPath(this.path), 'review.tmp'), like)
    }
    this.current.set(field, records)
    this.unfinished = undefined
  }

  /** Whatever a deleted document left under the new name gives way. */
  moveTo(path: string): void {
    filesOf(path).forEach((target, i) => {
      if (existsSync(this.files[i]!.path)) renameSync(this.files[i]!.path, target.path)
      else rmSync(target.path, { force: true })
    })
  }
}
