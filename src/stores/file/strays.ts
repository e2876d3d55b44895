/** Side files that their documents have left behind, as after `git mv`, and where those documents are now. */
import { basename, dirname, join } from 'node:path'
import { LRUCache } from 'lru-cache'
import { StetError } from '../../document/errors.ts'
import { soleBest } from '../../document/quote.ts'
import { newId } from '../../document/review.ts'
import { formatOf } from '../../formats/list.ts'
import { fitOf, sampleAnchors, shareOfWords } from '../../review/fit.ts'
import type { Opener } from '../store.ts'
import { diskError, Stamp } from './disk.ts'
import { type Folders, isDocumentPath } from './folders.ts'
import type { OpenFile } from './open-file.ts'
import { ReviewFiles } from './review-files.ts'
import { SIDE_FILE_ENDING, sideFileOf } from './state-folder.ts'

interface Stray {
  /** The path that the side file is named after. */
  readonly former: string
  /** The one document without a side file that its anchors fit best, if at least half of them do. */
  readonly home: string | undefined
}

/** File times can lag behind the clock by this much. */
const TICK_MS = 20
const MAX_REPORTS = 5

/** The share of a side file's anchors that are in this file. Undefined if it has none. */
function fitIn(file: OpenFile, review: ReviewFiles): number | undefined {
  const fits = review.fields.flatMap((field) =>
    sampleAnchors(review.recordsOf(field)).map((anchor) =>
      file.contents.fields.includes(field) ? fitOf(anchor, file.snapshot(field).doc) : 0,
    ),
  )
  return fits.length > 0 ? fits.reduce((sum, fit) => sum + fit) / fits.length : undefined
}

export class Strays {
  private readonly searches = new LRUCache<string, { time: number; found: Promise<Stray[]> }>({ max: 1000 })

  constructor(
    private readonly folders: Folders,
    private readonly newFile: (path: string) => Promise<OpenFile>,
  ) {}

  /** Gives a file the side file that it left behind, and keeps it from one that another document left. Writes nothing. */
  async findFor(file: OpenFile, needsReview: boolean, warn: Opener['warn']): Promise<void> {
    const { path, review, searched, isNew } = file
    if (searched === 'all' || (searched && !needsReview) || file.contents.review) return
    const hasSideFile = Stamp.of(sideFileOf(path)) !== undefined
    const isWide = needsReview || hasSideFile
    file.searched = isWide ? 'all' : 'folder'
    review.misnamed = undefined
    if (!isNew) file.refreshReview()
    if (isNew ? !hasSideFile : hasSideFile && fitIn(file, review) !== 0) return

    const strays = await this.near(file, isWide)
    const stray = strays.find(({ former, home }) => former === path || home === path)
    const aside = join(dirname(path), `${newId('earlier-')}-${basename(path)}`)
    if (stray?.home) review.misnamed = { from: stray.former, to: stray.home }
    else if (isNew) review.misnamed = { from: path, to: aside }
    else if (needsReview && !hasSideFile) this.report(strays, warn)
    if (!isNew) file.refreshReview()
  }

  report(strays: readonly Stray[], warn: Opener['warn']): void {
    for (const { former } of strays.filter(({ home }) => !home).slice(0, MAX_REPORTS)) {
      const name = this.folders.nameOf(former)
      const advice = 'If the document has moved, give that file its new name; otherwise delete it.'
      warn(
        `${sideFileOf(name)} has threads or suggestions, but ${name} is gone, and they fit no one document. ${advice}`,
        name,
      )
    }
  }

  /** Those that may concern a file, in its own folder or in all. A move sets a file's ctime, so a later search still holds. */
  private near({ path, stamp }: OpenFile, isWide: boolean): Promise<Stray[]> {
    const folder = isWide ? '' : dirname(path)
    const last = this.searches.get(folder)
    if (last && stamp && Number(stamp.stats.ctimeMs) + TICK_MS < last.time) return last.found
    const time = Date.now()
    const files = isWide ? this.folders.walk().then(({ files }) => files) : this.folders.filesIn(folder)
    const found = files.then((paths) => this.among(paths))
    this.searches.set(folder, { time, found })
    return found
  }

  async among(paths: readonly string[]): Promise<Stray[]> {
    const all = new Set(paths)
    const strays: Stray[] = []
    for (const path of paths.filter((one) => one.endsWith(SIDE_FILE_ENDING))) {
      const former = path.slice(0, -SIDE_FILE_ENDING.length)
      if (!isDocumentPath(former)) continue
      const review = new ReviewFiles(former)
      review.refresh()
      const records = review.fields.map((field) => review.recordsOf(field))
      const anchors = records.flatMap(sampleAnchors)
      const isTaken = Stamp.of(former) !== undefined
      const owner = isTaken ? await this.peek(former, (bytes) => shareOfWords(anchors, bytes) < 1) : undefined
      if (isTaken && !(owner && fitIn(owner, review) === 0)) continue

      const fits: [string, number][] = []
      for (const other of anchors.length > 0 ? paths : []) {
        if (formatOf(other) !== formatOf(former) || !isDocumentPath(other) || all.has(sideFileOf(other))) continue
        const file = await this.peek(other, (bytes) => shareOfWords(anchors, bytes) >= 0.4)
        const fit = file && fitIn(file, review)!
        if (fit && fit >= 0.5) fits.push([other, fit])
      }
      const best = soleBest(fits)
      const home = strays.some((stray) => stray.home === best) ? undefined : best
      const isOpen = records.some(
        ({ threads, suggestions }) =>
          threads.size > 0 || [...suggestions.values()].some(({ status }) => status === 'pending'),
      )
      // A document that has been rewritten keeps its review, unless that fits another.
      if (home || (!isTaken && isOpen)) strays.push({ former, home })
    }
    return strays
  }

  /** Reads a file for this search alone. Undefined if it cannot be read, or if its bytes show that parsing is needless. */
  private async peek(path: string, isWanted: (bytes: Buffer) => boolean): Promise<OpenFile | undefined> {
    try {
      const file = await this.newFile(path)
      if (!(await file.loadIf(isWanted))) return undefined
      for (const field of file.contents.fields) file.snapshot(field)
      return file
    } catch (error) {
      if (diskError(error, path) instanceof StetError) return undefined
      throw error
    }
  }
}
