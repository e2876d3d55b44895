/** Documents in the served folders, with a bounded cache of open files. */
import { lstatSync, statSync } from 'node:fs'
import { dirname, extname, join } from 'node:path'
import { setIfUndefined } from 'lib0/map'
import { LRUCache } from 'lru-cache'
import { orRefusal, quote, StetError } from '../../document/errors.ts'
import type { Query } from '../../document/find.ts'
import { nearestNames } from '../../document/nearest.ts'
import { titleOf } from '../../document/sections.ts'
import type { ParseOptions } from '../../formats/format.ts'
import { formatOf } from '../../formats/list.ts'
import { WHOLE_FILE, wholeFile } from '../../formats/whole-file.ts'
import { Queues } from '../queues.ts'
import type {
  ExpandOptions,
  Listed,
  OpenDocuments,
  Opener,
  OpenOptions,
  OpenRequest,
  Store,
  StoredDocument,
  UploadTarget,
} from '../store.ts'
import { aboutFile, diskError, readInto, Stamp } from './disk.ts'
import { alreadyExists, FileDocument } from './file-document.ts'
import { unfinishedIntent } from './finish.ts'
import { documentFormatOf, Folders, isDocumentPath, isWithin } from './folders.ts'
import { Journal } from './journal.ts'
import { OpenFile } from './open-file.ts'
import { hasDeletedCopy, hasStateFolder } from './state-folder.ts'
import { Strays } from './strays.ts'
import { finishAndReport, Transaction } from './transaction.ts'

/** An open document takes about three times its file's size in memory. */
const CACHE = { files: 256, bytes: 256 * 2 ** 20 }

/** A larger file is searched without first being ruled out. */
const FILTERED_BYTES = 4 * 2 ** 20

type Warn = Opener['warn']

/** An undo may name the folder that a document was moved from, in a change to several. */
function wasRenamed(path: string): boolean {
  const last = Stamp.of(path) ? undefined : orRefusal(() => new Journal(path).entries().at(-1))
  return !(last instanceof StetError) && !!last?.renamedTo && last.isIndivisible === true
}

const isWholeFile = ({ field, mayBeAnyFile }: OpenRequest): boolean => field === WHOLE_FILE && mayBeAnyFile === true

export class FileStore implements Store {
  readonly folders: Folders
  private readonly strays: Strays
  private readonly queues = new Queues()
  private readonly open = new LRUCache<string, OpenFile>({ max: CACHE.files, maxSize: CACHE.bytes })
  private readonly documents = new WeakMap<OpenFile, Map<string, FileDocument>>()
  private readonly listings = new LRUCache<string, { stamp: Stamp; listed: Listed[] }>({ max: 20_000 })

  constructor(
    roots: readonly string[],
    private readonly optionsFor: (name: string) => Omit<ParseOptions, 'ending'>,
    private readonly isReadOnly: boolean,
  ) {
    this.folders = new Folders(roots)
    this.strays = new Strays(this.folders, (path) => this.newFile(path))
  }

  hold<T>(requests: readonly OpenRequest[], { warn }: Opener, work: (open: OpenDocuments) => Promise<T>): Promise<T> {
    return this.holdFiles(requests, warn, (files) => {
      const documents = files.map((file, i) => this.documentOf(file, file.fieldFor(requests[i]!.field)))
      const transaction = new Transaction(documents, this.folders, warn)
      return work(transaction).finally(() => transaction.end())
    })
  }

  /** Runs `work` on all the documents in a file, each with the `field` that a caller would have to give. */
  useAll<T>(
    request: OpenRequest,
    warn: Warn,
    work: (documents: [string | undefined, StoredDocument][]) => Promise<T>,
  ): Promise<T> {
    return this.holdFiles([request], warn, ([file]) => {
      const { fields } = file!.contents
      return work(fields.map((field) => [fields.length > 1 ? field : undefined, this.documentOf(file!, field)]))
    })
  }

  /** Without a pattern, all the files that may hold documents. */
  async expand(pattern: string | undefined, options: ExpandOptions = {}): Promise<string[] | undefined> {
    if (pattern === undefined) return this.namesIn(undefined, options)
    const path = this.folders.resolve(pattern)
    const stats = statSync(path, { throwIfNoEntry: false })
    if (stats || !/[*?{[]/.test(pattern)) return stats?.isDirectory() ? this.namesIn(path, options) : undefined
    const { default: picomatch } = await import('picomatch')
    const matches = picomatch(this.folders.nameOf(path).normalize())
    return (await this.namesIn(undefined, options)).filter((name) => matches(name.normalize()))
  }

  /** Gives a test, for the names from `expand`, that is false only if the file has none of these phrases. */
  async mayHaveAny(queries: readonly Query[]): Promise<(name: string) => boolean> {
    if (queries.some(({ regex }) => regex)) return () => true
    const { mayHaveText } = await import('../../formats/markdown/may-have.ts')
    const tests = queries.map(({ find, ignoreCase, keepCase }) => mayHaveText(find, (ignoreCase ?? keepCase) === true))
    const buffer = Buffer.allocUnsafeSlow(FILTERED_BYTES)
    return (name) => {
      const bytes = formatOf(name)?.isPage ? readInto(buffer, this.folders.pathOfListed(name)) : undefined
      return !bytes || bytes.length > this.optionsFor(name).maxBytes || tests.some((test) => test(bytes))
    }
  }

  mayHaveHistory(name: string): boolean {
    return hasStateFolder(this.folders.resolve(name))
  }

  nameOf(name: string): string {
    return this.folders.nameOf(this.folders.resolve(name))
  }

  pathOf(name: string): string {
    return this.folders.resolve(name)
  }

  flagsFor(): string[] {
    return []
  }

  async uploadTargetOf(name: string): Promise<UploadTarget> {
    const path = this.folders.resolve(name)
    const { folder = 'assets', isInside } = (await documentFormatOf(path, name).load()).uploads ?? {}
    const beside = isInside ? undefined : join(dirname(path), folder)
    if (beside && lstatSync(beside, { throwIfNoEntry: false })?.isDirectory() === false)
      throw new StetError(
        'FORBIDDEN',
        `Beside the document, ${folder} is a link or a file, where uploads need a folder.`,
      )
    return { folder: beside, url: `${folder}/` }
  }

  /** The documents in a file: none if it is something else, or cannot be read. */
  async list(name: string, warn: Warn = () => {}): Promise<Listed[]> {
    try {
      const path = this.folders.resolve(name)
      const [stamp, known] = [Stamp.of(path), this.listings.get(path)]
      if (known?.stamp.isReliable && known.stamp.equals(stamp)) return known.listed
      const listed = await this.holdFiles([{ document: name, keep: () => false }], warn, async ([file]) => {
        const { fields } = file!.contents
        return fields.map((field) => {
          const { doc } = file!.snapshot(field)
          return {
            document: file!.name,
            ...(fields.length > 1 && { field }),
            title: file!.contents.title ?? titleOf(doc),
          }
        })
      })
      if (stamp) this.listings.set(path, { stamp, listed })
      return listed
    } catch (error) {
      if (diskError(error, name) instanceof StetError) return []
      throw error
    }
  }

  /** A change that a crash cut short may create, rename or delete files, so it is finished before they are listed. */
  private async namesIn(
    folder: string | undefined,
    { withDeleted, also = [], warn, reportsStrays }: ExpandOptions,
  ): Promise<string[]> {
    let { files, withState } = await this.folders.walk(folder)
    let hasFinished = false
    for (const path of warn ? withState : [])
      hasFinished = (await this.finishFirst(new Journal(path), warn!)) || hasFinished
    if (hasFinished) ({ files, withState } = await this.folders.walk(folder))
    if (reportsStrays && !folder) this.strays.report(await this.strays.among(files), warn!)
    const coming = also.map((name) => this.folders.resolve(name)).filter((path) => !folder || isWithin(folder, path))
    const paths = new Set([
      ...files,
      ...coming,
      ...(withDeleted ? withState.filter((path) => hasDeletedCopy(path) || wasRenamed(path)) : []),
    ])
    return [...paths]
      .filter(isDocumentPath)
      .map((path) => this.folders.nameOf(path))
      .sort()
  }

  /** Gives `work` a file for each request. Where several name the same, the first says how it is opened. */
  private async holdFiles<T>(
    requests: readonly OpenRequest[],
    warn: Warn,
    work: (files: OpenFile[]) => Promise<T>,
  ): Promise<T> {
    try {
      const paths = requests.map(({ document }) => this.folders.resolve(document))
      const originals = new Map<OpenRequest, Buffer>()
      for (const request of requests)
        if (request.create?.from !== undefined) originals.set(request, await this.copyOf(request.create.from, warn))
      return await this.queues.run(paths, async () => {
        const held = new Map<string, { file: OpenFile; keep: OpenOptions['keep'] }>()
        try {
          for (const [index, request] of requests.entries()) {
            const path = paths[index]!
            if (held.has(path)) continue
            const keep = isWholeFile(request) ? () => false : this.open.has(path) ? undefined : request.keep
            const file = await this.openFile(path, request, originals.get(request), warn).catch((error) =>
              Promise.reject(requests.length > 1 ? aboutFile(request.document, error) : error),
            )
            held.set(path, { file, keep })
          }
          return await work(paths.map((path) => held.get(path)!.file))
        } finally {
          for (const [path, { file, keep }] of held) {
            this.open.delete(path)
            const size = Math.min(Math.max(file.size, 1), CACHE.bytes)
            if (!file.isNew && (keep?.() ?? true)) this.open.set(file.path, file, { size })
          }
        }
      })
    } catch (error) {
      throw diskError(error, requests[0]!.document)
    }
  }

  private async openFile(
    path: string,
    request: OpenRequest,
    original: Buffer | undefined,
    warn: Warn,
  ): Promise<OpenFile> {
    const { create, field, opened } = request
    const earlier =
      opened instanceof FileDocument && opened.file.path === path && !opened.isNew ? opened.file : undefined
    const known = create || isWholeFile(request) ? undefined : (this.open.get(path) ?? earlier)
    const file = known ?? (await this.newFile(path, isWholeFile(request)))
    await this.finishFirst(file.journal, warn)
    if (create) {
      if (Stamp.of(path)) throw alreadyExists(file.name)
      await (original ? file.load(original) : file.loadBlank(field))
    } else if (!(await file.refresh())) {
      const gone = await this.newFile(path, isWholeFile(request))
      if (request.mayBeGone && (await gone.loadGone(request))) return gone
      throw await this.notFound(request.document)
    }
    if (!isWholeFile(request)) await this.strays.findFor(file, request.needsReview === true, warn)
    return file
  }

  private async newFile(path: string, isWhole = false): Promise<OpenFile> {
    const name = this.folders.nameOf(path)
    const { editing } = isWhole ? { editing: wholeFile } : await documentFormatOf(path, name).load()
    return new OpenFile(path, name, editing!, { ...this.optionsFor(name), ending: extname(path).toLowerCase() })
  }

  /** The one case in which reading writes: a change that has landed, and that a crash kept from being put in place. */
  private async finishFirst(journal: Journal, warn: Warn): Promise<boolean> {
    const entries = journal.tailIfReadable()?.entries ?? []
    const record = unfinishedIntent(entries)
    if (!record) return false
    const warnOf = (why: string): void =>
      warn(`The change ${entries[0]!.changeId} is only partly in place, so some of its documents may lack it. ${why}`)
    if (this.isReadOnly) warnOf('A Stet without --read-only finishes it on opening any of them.')
    else
      await finishAndReport(record, this.folders, warn).catch((error) => {
        const known = diskError(error, this.folders.nameOf(journal.path))
        if (!(known instanceof StetError)) throw error
        warnOf(known.message)
      })
    return true
  }

  private copyOf(from: string, warn: Warn): Promise<Buffer> {
    return this.holdFiles([{ document: from }], warn, async ([file]) => {
      file!.assertHasDocument()
      return Buffer.from(file!.contents.bytes)
    })
  }

  private async notFound(name: string): Promise<StetError> {
    const nearest = nearestNames(name, (await this.expand(undefined))!, String)
    return new StetError(
      'NOT_FOUND',
      `There is no document ${quote(name)}. doc_list shows them all; doc.create makes one.`,
      { document: name, nearest },
    )
  }

  /** The same object for as long as the file stays open, so that callers can remember things by it. */
  private documentOf(file: OpenFile, field: string): FileDocument {
    if (!this.documents.has(file)) this.documents.set(file, new Map())
    return setIfUndefined(this.documents.get(file)!, field, () => new FileDocument(file, field, this.folders))
  }
}
