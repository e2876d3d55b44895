/** A document's review data on disk: threads and suggestions beside it, and waiting changes in its state folder. */
import { existsSync, lstatSync, readFileSync, renameSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { orRefusal, StetError } from '../../document/errors.ts'
import { applyDelta, NO_RECORDS, type RecordKind, type Records } from '../../document/review.ts'
import type { OwnRecords } from '../../formats/format.ts'
import { formatOf } from '../../formats/list.ts'
import { flushFolder, removeFile, replaceFile, Stamp, writeDurably } from './disk.ts'
import type { Entry } from './journal.ts'
import { NO_LINES, type RecordLine, readLines, writeLines } from './record-lines.ts'
import { approvalsFileOf, hasStateFolder, pendingFileOf, sideFileOf } from './state-folder.ts'
import { despiteSharing } from './windows.ts'

/** The last step of saving review data. It may run only once the change has landed. */
export type Save = () => Promise<void>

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

  /** Writes its next version, with these records by field, to `pending`. Gives the step that puts that in place. */
  async stage(changed: ReadonlyMap<string, Records>, pending: string, like: Stamp | undefined): Promise<Save> {
    const others = this.stored.lines.filter(
      (line) => !changed.has(line.field) || !this.kinds.includes(line.kind as RecordKind),
    )
    const linesFor = (field: string, kind: RecordKind): RecordLine[] => {
      const before = this.linesOf(field, kind)
      const orders = new Map(before.map(({ record, order }) => [record.id, order]))
      let last = before.at(-1)?.order ?? -1
      return [...changed.get(field)![kind].values()].map((record) => ({
        kind,
        field,
        order: orders.get(record.id) ?? ++last,
        record,
      }))
    }
    const own = [...changed.keys()].flatMap((field) => this.kinds.map((kind) => linesFor(field, kind)))
    const stored = { ...this.stored, lines: others.concat(...own) }
    const bytes = writeLines(stored)
    removeFile(pending)
    await writeDurably(pending, [bytes], this.stamp ?? like)
    return async () => {
      const written = Stamp.of(pending)!
      await despiteSharing(() => replaceFile(pending, this.path))
      ;[this.stored, this.bytes, this.stamp] = [stored, bytes, written.renamedTo(this.path)]
      await flushFolder(dirname(this.path))
    }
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

  /** Under the lock: writes the review data of a change beside its place. Saving it twice does no harm. */
  async stage(entries: readonly Entry[]): Promise<Save> {
    const changed = new Map<string, Records>()
    for (const { field, review: delta } of entries)
      if (delta) changed.set(field, applyDelta(this.current.get(field) ?? this.recordsOf(field), delta))
    for (const { problem } of changed.values()) if (problem) throw problem
    const saves: Save[] = []
    for (const file of this.files) {
      if (!entries.some(({ review }) => file.kinds.some((kind) => review?.[kind]))) continue
      const pending = pendingFileOf(this.path, `${entries[0]!.changeId}-${file.kinds[0]}`)
      saves.push(await file.stage(changed, pending, Stamp.of(this.path)))
    }
    return async () => {
      for (const save of saves) await save()
      for (const [field, records] of changed) this.current.set(field, records)
      this.unsaved = []
    }
  }

  async save(entries: readonly Entry[]): Promise<void> {
    await (await this.stage(entries))()
  }
}
