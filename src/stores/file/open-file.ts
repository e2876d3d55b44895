/** One file in memory: kept in step with the disk, and changed by splicing. */
import { limitExceeded, StetError } from '../../document/errors.ts'
import type { Projected } from '../../document/json.ts'
import { applyDelta, type Delta, isEmpty } from '../../document/review.ts'
import { type Splice, splicedParts } from '../../formats/bytes.ts'
import type { Contents, Format, ParseOptions } from '../../formats/format.ts'
import { withoutFlatRecords } from '../../review/flat-records.ts'
import { type Change, type OpenOptions, pickField, type Snapshot } from '../store.ts'
import { checksumOf, readWhole, Stamp } from './disk.ts'
import { Journal } from './journal.ts'
import { ReviewFiles } from './review-files.ts'
import { invertSplices, type RecordedSplice, recordSplices } from './splices.ts'
import { deletedFileOf } from './state-folder.ts'

/** A file's next version, which is not on disk yet. */
export interface Rewritten {
  readonly chunks: readonly Uint8Array[]
  /** Empty unless undoing them is a right way to undo the change. */
  readonly recorded: readonly RecordedSplice[]
  /** To be called once the file has these bytes. `written` is how it looked before its rename. */
  adopt(hash: string, written: Stamp): Promise<void>
}

/** How long Stet waits for another program's save: in all, and between two of its writes. */
const [LONGEST_SAVE_MS, PAUSE_MS] = [1000, 50]

export class OpenFile {
  /** Undefined while the file does not exist. */
  stamp: Stamp | undefined
  /** The copy that was kept of it, if it is opened after its deletion. */
  private deleted: Stamp | undefined
  private loaded: { contents: Contents; hash: string; current: Map<string, Projected> } | undefined
  /** The last version of each field's document, from which a new one takes its keys. */
  private readonly previous = new Map<string, Projected>()
  review: ReviewFiles
  journal: Journal
  /** How far its review data has been looked for under other names, since it was read or renamed. */
  searched: 'folder' | 'all' | undefined

  constructor(
    public path: string,
    public name: string,
    private readonly format: NonNullable<Format['editing']>,
    private readonly options: ParseOptions,
  ) {
    this.review = new ReviewFiles(path)
    this.journal = new Journal(path)
  }

  get isNew(): boolean {
    return this.stamp === undefined
  }

  /** The file whose owner and mode its next version gets. */
  get template(): Stamp | undefined {
    return this.stamp ?? this.deleted
  }

  get contents(): Contents {
    return this.loaded!.contents
  }

  get hash(): string {
    return this.loaded!.hash
  }

  get size(): number {
    return this.loaded?.contents.bytes.length ?? 0
  }

  /** Takes these bytes as the file's, as when it is read or about to be created as a copy. */
  async load(bytes: Buffer): Promise<void> {
    this.loaded = undefined
    this.take(await this.format.parse(bytes, this.options))
  }

  async loadIf(isWanted: (bytes: Buffer) => boolean): Promise<boolean> {
    const stamp = Stamp.of(this.path)
    const bytes = stamp && (await readWhole(this.path, this.name, stamp, this.options.maxBytes))
    if (bytes && isWanted(bytes)) await this.load(bytes)
    return this.loaded !== undefined
  }

  async loadBlank(field: string | undefined): Promise<void> {
    this.take(await this.format.blank(this.options, field))
  }

  /** Loads a document that Stet has deleted as it was, and one that it has renamed as blank. False for any other. */
  async loadGone({ field, deletedBy }: OpenOptions): Promise<boolean> {
    const entries = this.journal.entries()
    const last = entries.find(({ changeId, after }) => changeId === deletedBy && after === null) ?? entries.at(-1)
    const copy = last?.after === null ? deletedFileOf(this.path, last.changeId) : undefined
    this.deleted = copy === undefined ? undefined : Stamp.of(copy)
    if (this.deleted) await this.load(await readWhole(copy!, this.name, this.deleted, this.options.maxBytes))
    else if (last?.renamedTo) await this.loadBlank(field)
    else return false
    return true
  }

  private take(contents: Contents): void {
    this.loaded = { contents, hash: checksumOf([contents.bytes]), current: new Map() }
    this.searched = undefined
  }

  /** Reads the file again if it has changed. Returns false if it does not exist. */
  async refresh(deadline = Date.now() + LONGEST_SAVE_MS): Promise<boolean> {
    const stamp = Stamp.of(this.path)
    if (!stamp) return false
    if (!(this.loaded && this.stamp?.isReliable && this.stamp.equals(stamp))) {
      const bytes = await readWhole(this.path, this.name, stamp, this.options.maxBytes)
      if (!this.loaded?.contents.bytes.equals(bytes)) {
        if (await this.isBeingSaved(bytes, stamp, deadline)) return this.refresh(deadline)
        await this.load(bytes)
      }
      this.stamp = stamp
    }
    this.refreshReview()
    return true
  }

  /**
   * Many programs save by emptying a file and filling it again. So a file that has just become shorter is watched for a
   * moment, in case `bytes` are only the start of it.
   */
  private async isBeingSaved(bytes: Buffer, stamp: Stamp, deadline: number): Promise<boolean> {
    const [sizeBefore, now] = [Number(this.stamp?.stats.size ?? 0), Date.now()]
    if (bytes.length !== Number(stamp.stats.size)) return now < deadline
    if (bytes.length > 0 && bytes.length >= sizeBefore) return false
    // Emptying a file can take long, and the system may note the time only when that is done.
    if (bytes.length === 0 && sizeBefore > 0) return stamp.changesBefore(this.path, deadline)
    const isByStet = this.journal.tailIfReadable()?.entries.at(-1)?.after === checksumOf([bytes])
    const writtenAt = Math.min(Number(stamp.stats.mtimeMs), now)
    return !isByStet && stamp.changesBefore(this.path, Math.min(writtenAt + PAUSE_MS, deadline))
  }

  /** See `ReviewFiles.misnamed`. */
  useSideFile(misnamed: ReviewFiles['misnamed']): void {
    if (misnamed === this.review.misnamed) return
    this.review.misnamed = misnamed
    if (!this.isNew) this.refreshReview()
  }

  private refreshReview(): void {
    const tail = this.journal.tailIfReadable()
    this.review.refresh(tail?.isInPlace ? tail.entries : [])
  }

  assertHasDocument(): void {
    if (this.contents.fields.length === 0)
      throw new StetError('INVALID_DOCUMENT', `${this.name} holds no rich-text document, so it is left alone.`)
  }

  fieldFor(given: string | undefined): string {
    this.assertHasDocument()
    return pickField(this.name, this.contents.fields, given)
  }

  snapshot(field: string): Snapshot {
    const { contents, hash, current } = this.loaded!
    const projected = current.get(field) ?? contents.project(this.fieldFor(field), this.previous.get(field)?.doc)
    current.set(field, projected)
    this.previous.set(field, projected)
    const records = withoutFlatRecords(this.review.recordsOf(field, contents.review?.(field)), projected)
    return { ...projected, revision: `r${hash}`, records }
  }

  /** The part of a change's review data that does not go into the file itself. */
  reviewBeside({ review }: Change): Delta | undefined {
    const beside = this.contents.review ? review.approvals && { approvals: review.approvals } : review
    return beside && !isEmpty(beside) ? beside : undefined
  }

  private writesReview({ review }: Change): boolean {
    return !!this.contents.review && !!(review.threads ?? review.suggestions)
  }

  isRewrittenBy(change: Change): boolean {
    if (change.fate) return change.fate !== 'deleted'
    return change.patch.length > 0 || this.writesReview(change) || !!change.embedded?.size
  }

  /** Works out the bytes that the changes to its documents give. Undefined if they stay as they are. */
  rewrite(all: readonly Change[]): Rewritten | undefined {
    const changes = all.filter((change) => this.isRewrittenBy(change))
    if (changes.length === 0) return undefined
    const loaded = this.loaded!
    const { contents } = loaded
    const { isExactUndo, authorship } = changes[0]!
    const undone = isExactUndo && this.journal.entries().findLast(({ changeId }) => changeId === authorship.undoes)
    const inverse = undone && all.length === 1 ? invertSplices(undone.splices, contents.bytes) : undefined
    const results = new Map<string, Projected>()
    let [splices, chunks, recorded]: [readonly Splice[], Uint8Array[], RecordedSplice[]] = [[], [], []]
    // From here the contents are ahead of the file, so if the write fails they are read again.
    this.loaded = undefined
    for (const change of changes) {
      if (splices.length > 0) contents.apply(splices, chunks)
      const { field } = change.document
      const edit =
        inverse || (change.fate === 'restored' && change.doc === change.before.doc)
          ? { splices: inverse ?? [], isReversible: true, result: inverse ? change : change.before }
          : contents.edit(field, { ...change, records: applyDelta(change.before.records, change.review) })
      if (edit.isReversible && all.length === 1 && !this.isNew) recorded = recordSplices(edit.splices, contents.bytes)
      splices = edit.splices
      chunks = splicedParts(contents.bytes, splices)
      results.set(field, { doc: edit.result.doc, schema: edit.result.schema, source: edit.result.source })
    }
    const size = chunks.reduce((sum, chunk) => sum + chunk.length, 0)
    if (size > this.options.maxBytes)
      throw limitExceeded(`${this.name} would have too many bytes`, this.options.maxBytes, size)

    const adopt = async (hash: string, written: Stamp): Promise<void> => {
      this.stamp = written.renamedTo(this.path)
      for (const [field, result] of results) this.previous.set(field, result)
      if (inverse) return this.load(Buffer.concat(chunks))
      if (splices.length > 0) contents.apply(splices, chunks)
      this.loaded = { contents, hash, current: new Map([...loaded.current, ...results]) }
    }
    return { chunks, recorded, adopt }
  }

  moveTo(path: string, name: string): void {
    ;[this.path, this.name, this.searched] = [path, name, undefined]
    ;[this.review, this.journal] = [new ReviewFiles(path), new Journal(path)]
  }

  markDeleted(): void {
    this.stamp = undefined
  }
}
