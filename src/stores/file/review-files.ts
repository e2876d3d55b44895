/** A document's review data on disk: threads and suggestions beside it, and waiting changes in its state folder. */
import { existsSync, lstatSync, readFileSync, renameSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { orRefusal, StetError } from '../../document/errors.ts'
import { applyDelta, NO_RECORDS, type RecordKind, type Records } from '../../document/review.ts'
import type { OwnRecords } from '../../formats/format.ts'
import { formatOf } from '../../formats/list.ts'
import { flushFolder, Stamp, writeWhole } from './disk.ts'
import type { Entry } from './journal.ts'
import { NO_LINES, type RecordLine, readLines, writeLines } from './record-lines.ts'
import { approvalsFileOf, hasStateFolder, sideFileOf, stateFolderOf } from './state-folder.ts'
import { despiteSharing } from './windows.ts'

/** One file that holds some kinds of record for every field of a document file. */
class RecordFile {
  private stamp: Stamp | undefined
  private bytes: Buffer | undefined
  stored = NO_LINES
  problem: Records['problem']

  constructor(
    readonly path: string,
    readonly kinds: readonly RecordKind[],
    /** If it is of version 1, its records may be about a Markdown file. */
    private readonly mayBeFlat: boolean,
  ) {}

  /** Reads the records from `source`, if there is one. Returns whether they have changed. */
  refresh(source: string | undefined): boolean {
    const stamp = source === undefined ? undefined : Stamp.of(source)
    if (stamp ? this.stamp?.isReliable && stamp.equals(this.stamp) : !this.stamp) return false
    // A link could lead reads and writes out of the served folders.
    const bytes = !stamp ? undefined : lstatSync(source!).isFile() ? readFileSync(source!) : Buffer.alloc(0)
    const isSame = bytes !== undefined && this.bytes?.equals(bytes) === true
    ;[this.stamp, this.bytes] = [stamp, bytes]
    if (isSame) return false
    const read = bytes ? orRefusal(() => readLines(bytes, basename(source!), this.mayBeFlat)) : NO_LINES
    ;[this.stored, this.problem] = read instanceof StetError ? [NO_LINES, read] : [read, undefined]
    return true
  }

  linesOf(field: string, kind: RecordKind): RecordLine[] {
    return this.stored.lines.filter((line) => line.field === field && line.kind === kind)
  }

  async save(field: string, records: Records, pending: string, like: Stamp | undefined): Promise<void> {
    if (this.problem) throw this.problem
    const others = this.stored.lines.filter(
      (line) => line.field !== field || !this.kinds.includes(line.kind as RecordKind),
    )
    const own = this.kinds.flatMap((kind) => {
      const before = this.linesOf(field, kind)
      const orders = new Map(before.map(({ record, order }) => [record.id, order]))
      let last = before.at(-1)?.order ?? -1
      return [...records[kind].values()].map((record) => ({
        kind,
        field,
        order: orders.get(record.id) ?? ++last,
        record,
      }))
    })
    const stored = { ...this.stored, lines: [...others, ...own] }
    const bytes = writeLines(stored)
    await writeWhole(this.path, pending, bytes, this.stamp ?? like)
    ;[this.stored, this.bytes, this.stamp] = [stored, bytes, Stamp.of(this.path)]
    await flushFolder(dirname(this.path))
  }
}

export class ReviewFiles {
  private readonly files: RecordFile[]
  private readonly current = new Map<string, Records & { readonly own?: OwnRecords | undefined }>()
  private unsaved: readonly Entry[] = []
  /** A side file that is named after the wrong document, to be renamed by the next change. One of the two is this one. */
  misnamed: { readonly from: string; readonly to: string } | undefined

  constructor(private readonly path: string) {
    this.files = [
      new RecordFile(sideFileOf(path), ['threads', 'suggestions'], formatOf(path)?.isPage === true),
      new RecordFile(approvalsFileOf(path), ['approvals'], true),
    ]
  }

  /** Where its threads and suggestions are read from. */
  get sideFile(): string | undefined {
    const { from, to } = this.dueRename ?? {}
    return from === this.path ? undefined : sideFileOf(to === this.path ? from! : this.path)
  }

  private get dueRename(): ReviewFiles['misnamed'] {
    const { misnamed } = this
    return misnamed && existsSync(sideFileOf(misnamed.from)) && !existsSync(sideFileOf(misnamed.to))
      ? misnamed
      : undefined
  }

  /** The fields that have threads or suggestions. */
  get fields(): string[] {
    return [...new Set(this.files[0]!.stored.lines.map(({ field }) => field))]
  }

  /** Under the lock, before a change. */
  async correctName(): Promise<void> {
    const due = this.dueRename
    if (due) await despiteSharing(() => renameSync(sideFileOf(due.from), sideFileOf(due.to)))
    this.misnamed = undefined
  }

  /**
   * `unsaved` is a change that has landed and whose review data may not be in the files yet. It must be read from the
   * journal before this call, since a change that is confirmed by then is in the files.
   */
  refresh(unsaved: readonly Entry[] = []): void {
    const [side, approvals] = this.files
    const changed = [
      side!.refresh(this.sideFile),
      approvals!.refresh(hasStateFolder(this.path) ? approvals!.path : undefined),
    ]
    if (changed.includes(true) || unsaved[0]?.changeId !== this.unsaved[0]?.changeId) this.current.clear()
    this.unsaved = unsaved
  }

  /** The same object until something changes. `own` are the records that the document's own file has. */
  recordsOf(field: string, own?: OwnRecords): Records {
    const known = this.current.get(field)
    if (known && known.own === own) return known
    const problem = this.files.find((file) => file.problem)?.problem
    const lists = this.files.flatMap((file) =>
      file.kinds.map((kind) => [kind, new Map(file.linesOf(field, kind).map(({ record }) => [record.id, record]))]),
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
