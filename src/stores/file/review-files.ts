/** A document's review data on disk: threads and suggestions beside it, and waiting changes in its state folder. */
import { lstatSync, readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { isObject } from '../../document/node.ts'
import {
  applyDelta,
  NO_RECORDS,
  REVIEW_VERSION,
  type RecordKind,
  type Records,
  unusable,
} from '../../document/review.ts'
import type { OwnRecords } from '../../formats/format.ts'
import { isRecordOf } from '../../review/validate.ts'
import { flushFolder, Stamp, writeWhole } from './disk.ts'
import type { Entry } from './journal.ts'
import { approvalsFileOf, hasStateFolder, sideFileOf, stateFolderOf } from './state-folder.ts'

type Stored = { version: number; documents: Record<string, Partial<Record<RecordKind, { id: string }[]>>> }

/** One file that holds some kinds of record for every field of a document file. */
class RecordFile {
  private stamp: Stamp | undefined
  private bytes: Buffer | undefined
  stored: Stored = { version: REVIEW_VERSION, documents: {} }
  problem: Records['problem']

  constructor(
    readonly path: string,
    readonly kinds: readonly RecordKind[],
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
    const text = `${JSON.stringify(stored, null, 1)}\n`
    await writeWhole(this.path, pending, text, this.stamp ?? like)
    ;[this.stored, this.bytes, this.stamp] = [stored, Buffer.from(text), Stamp.of(this.path)]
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

export class ReviewFiles {
  private readonly files: RecordFile[]
  private readonly current = new Map<string, Records & { readonly own?: OwnRecords | undefined }>()
  private unsaved: readonly Entry[] = []

  constructor(private readonly path: string) {
    this.files = [
      new RecordFile(sideFileOf(path), ['threads', 'suggestions']),
      new RecordFile(approvalsFileOf(path), ['approvals']),
    ]
  }

  /**
   * `unsaved` is a change that has landed and whose review data may not be in the files yet. It must be read from the
   * journal before this call, since a change that is confirmed by then is in the files.
   */
  refresh(unsaved: readonly Entry[] = []): void {
    const changed = [this.files[0]!.refresh(true), this.files[1]!.refresh(hasStateFolder(this.path))]
    if (changed.includes(true) || unsaved[0]?.changeId !== this.unsaved[0]?.changeId) this.current.clear()
    this.unsaved = unsaved
  }

  /** The same object until something changes. `own` are the records that the document's own file has. */
  recordsOf(field: string, own?: OwnRecords): Records {
    const known = this.current.get(field)
    if (known && known.own === own) return known
    const problem = this.files.find((file) => file.problem)?.problem
    const lists = this.files.flatMap(({ kinds, stored: { documents } }) =>
      kinds.map((kind) => {
        const list = Object.hasOwn(documents, field) ? documents[field]![kind] : undefined
        return [kind, new Map(list?.map((record) => [record.id, record]))]
      }),
    )
    const unsaved = this.unsaved.find((entry) => entry.field === field)?.review ?? {}
    const stored = problem ? { ...NO_RECORDS, problem } : applyDelta(Object.fromEntries(lists), unsaved)
    this.current.set(field, { ...stored, ...own, own })
    return this.current.get(field)!
  }

  /** Under the lock, once the change has landed. Saving it twice does no harm. */
  async save(entries: readonly Entry[]): Promise<void> {
    for (const { field, review: delta } of entries) {
      if (!delta) continue
      const records = applyDelta(this.current.get(field) ?? this.recordsOf(field), delta)
      if (records.problem) throw records.problem
      for (const file of this.files.filter(({ kinds }) => kinds.some((kind) => delta[kind])))
        await file.save(field, records, join(stateFolderOf(this.path), 'review.tmp'), Stamp.of(this.path))
      this.current.set(field, records)
    }
    this.unsaved = []
  }
}
