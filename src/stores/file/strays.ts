/** Side files that their documents have left behind, as after `git mv`, and where those documents are now. */

import { basename, dirname, join } from 'node:path'
import { LRUCache } from 'lru-cache'
import { StetError } from '../../document/errors.ts'
import type { Anchor } from '../../document/patch/patch.ts'
import { soleBest } from '../../document/quote.ts'
import { newId, type Records } from '../../document/review.ts'
import { formatOf } from '../../formats/list.ts'
import { EXACT_FIT, fitOf, HALF_FIT, mostlyAttach, sampleAnchors, shareOfWords } from '../../review/fit.ts'
import type { Opener } from '../store.ts'
import { diskError, Stamp } from './disk.ts'
import { type Folders, isDocumentPath } from './folders.ts'
import type { OpenFile } from './open-file.ts'
import { ReviewFiles } from './review-files.ts'
import { hasStateFolder, SIDE_FILE_ENDING, sideFileOf, stateFolderOf } from './state-folder.ts'

interface Stray {
  /** The path that the side file is named after. */
  readonly former: string
  /** The one document without a side file that its anchors fit best, if they fit well enough. */
  readonly home: string | undefined
}

/** A side file that does not fit the document of its name, and how well it fits others. */
interface Unclaimed {
  readonly former: string
  readonly review: ReviewFiles
  readonly anchors: readonly Anchor[]
  /** A move sets a file's ctime. So a file from before this time is not the document, unless `mayBeCloned`. */
  readonly lastSeen: bigint
  /** The document is gone and Stet never wrote it here, so the times may be those of a checkout. */
  readonly mayBeCloned: boolean
  /** Another document must fit better than this. */
  readonly ownFit: number
  readonly fits: [string, number][]
}

/** This many blocks are seldom the same by chance, although pages of one site share some. */
const MANY_ANCHORS = 5

/** File times can lag behind the clock by this much. */
const TICK_MS = 20
const MAX_REPORTS = 5

/** How well a side file's anchors fit this file, on average. Undefined if it has none. */
function fitIn(file: OpenFile, review: ReviewFiles): number | undefined {
  const fits = review.fields.flatMap((field) =>
    sampleAnchors(review.recordsOf(field)).map((anchor) =>
      file.contents.fields.includes(field) ? fitOf(anchor, file.snapshot(field).doc) : 0,
    ),
  )
  return fits.length > 0 ? fits.reduce((sum, fit) => sum + fit) / fits.length : undefined
}

const isOwner = (file: OpenFile, review: ReviewFiles): boolean =>
  review.fields.every(
    (field) => !file.contents.fields.includes(field) || mostlyAttach(file.snapshot(field), review.recordsOf(field)),
  )

/** A file that changed in some other way after its last write, and that Stet has never edited under this name. */
const mayBeMoved = ({ path, stamp }: OpenFile): boolean =>
  !!stamp && Number(stamp.stats.ctimeMs - stamp.stats.mtimeMs) > TICK_MS && !hasStateFolder(path)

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
    const isWide = needsReview || hasSideFile || mayBeMoved(file)
    file.searched = needsReview || hasSideFile ? 'all' : 'folder'
    file.useSideFile(undefined)
    if (isNew ? !hasSideFile : hasSideFile && isOwner(file, review)) return

    const strays = await this.near(file, isWide)
    const stray = strays.find(({ former, home }) => former === path || home === path)
    const aside = join(dirname(path), `${newId('earlier-')}-${basename(path)}`)
    if (stray?.home) file.useSideFile({ from: stray.former, to: stray.home })
    else if (isNew) file.useSideFile({ from: path, to: aside })
    else if (needsReview && !hasSideFile) this.report(strays, warn)
    if (stray?.home && stray.former === path && !isNew) {
      const home = this.folders.nameOf(stray.home)
      warn(
        `${sideFileOf(file.name)} fits ${home} better than ${file.name}, so its threads and suggestions go with ${home}.`,
        home,
      )
    }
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
    const unclaimed: Unclaimed[] = []
    const owners = new Set(
      paths.flatMap((path) => (path.endsWith(SIDE_FILE_ENDING) ? path.slice(0, -SIDE_FILE_ENDING.length) : [])),
    )
    for (const former of [...owners].filter(isDocumentPath)) {
      const review = new ReviewFiles(former)
      review.refresh()
      const anchors = review.fields.flatMap((field) => sampleAnchors(review.recordsOf(field)))
      const owner = await this.peek(former, (bytes) => shareOfWords(anchors, bytes) < 1)
      if (owner ? isOwner(owner, review) : Stamp.of(former)) continue
      const wasWritten = hasStateFolder(former)
      const lastSeen = Stamp.of(wasWritten ? stateFolderOf(former) : sideFileOf(former))?.stats.mtimeNs ?? 0n
      const ownFit = (owner && fitIn(owner, review)) ?? 0
      unclaimed.push({ former, review, anchors, lastSeen, mayBeCloned: !owner && !wasWritten, ownFit, fits: [] })
    }
    const searched = unclaimed.filter(({ anchors }) => anchors.length > 0)
    for (const path of searched.length > 0 ? paths : [])
      if (isDocumentPath(path) && !owners.has(path)) await this.tryIn(path, searched)

    const strays: Stray[] = []
    for (const { former, review, fits } of unclaimed) {
      const best = soleBest(fits)
      const rivals = unclaimed.map((one) => [one.former, one.fits.find(([path]) => path === best)?.[1] ?? 0] as const)
      const home = soleBest(rivals) === former ? best : undefined
      const isOpen = ({ threads, suggestions }: Records): boolean =>
        threads.size > 0 || [...suggestions.values()].some(({ status }) => status === 'pending')
      // A document that has been rewritten keeps its review, unless that fits another.
      if (home || (!Stamp.of(former) && review.fields.some((field) => isOpen(review.recordsOf(field)))))
        strays.push({ former, home })
    }
    return strays
  }

  private async tryIn(path: string, unclaimed: readonly Unclaimed[]): Promise<void> {
    const changedAt = Stamp.of(path)?.stats.ctimeNs ?? 0n
    const isStrict = ({ lastSeen, anchors }: Unclaimed): boolean =>
      changedAt < lastSeen && anchors.length < MANY_ANCHORS
    let likely = unclaimed.filter(
      ({ former, lastSeen, mayBeCloned }) =>
        (mayBeCloned || changedAt >= lastSeen) && formatOf(former) === formatOf(path),
    )
    const isWanted = (bytes: Buffer): boolean => {
      likely = likely.filter((one) => shareOfWords(one.anchors, bytes) >= (isStrict(one) ? 0.9 : 0.5))
      return likely.length > 0
    }
    const file = likely.length > 0 ? await this.peek(path, isWanted) : undefined
    for (const one of file ? likely : []) {
      const fit = fitIn(file!, one.review)!
      if (fit > one.ownFit && fit >= (isStrict(one) ? EXACT_FIT : HALF_FIT)) one.fits.push([path, fit])
    }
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
