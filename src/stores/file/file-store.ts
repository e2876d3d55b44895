/** Documents in the served folders, with a bounded cache of open files. */
import { statSync } from 'node:fs'
import { extname } from 'node:path'
import { LRUCache } from 'lru-cache'
import { quote, StetError } from '../../document/errors.ts'
import { nearestNames } from '../../document/find.ts'
import { isEmpty } from '../../document/review.ts'
import { titleOf } from '../../document/sections.ts'
import type { FileFormat } from '../../formats/format.ts'
import { jsonFormat } from '../../formats/json/format.ts'
import { Queues } from '../queues.ts'
import type { Listed, OpenRequest, StoredDocument } from '../store.ts'
import { diskError, Stamp } from './disk.ts'
import { Folders } from './folders.ts'
import { alreadyExists, type FileOptions, OpenFile } from './open-file.ts'
import { REVIEW_ENDING } from './review-files.ts'
import { SharedSelections } from './selections.ts'

/** A format's code is loaded when the first file of it is opened. */
const FORMATS = new Map<string, () => Promise<FileFormat>>([
  ['.json', async () => jsonFormat],
  ['.md', async () => (await import('../../formats/markdown/format.ts')).markdownFormat],
  ['.markdown', async () => (await import('../../formats/markdown/format.ts')).markdownFormat],
  ['.mdx', async () => (await import('../../formats/markdown/format.ts')).mdxFormat],
  ['.yjs', async () => (await import('../../formats/yjs/format.ts')).yjsFormat],
])
const ENDINGS = [...FORMATS.keys()]

const endingOf = (name: string): string => extname(name).toLowerCase().replace('.markdown', '.md')
export const isSameFormat = (a: string, b: string): boolean => endingOf(a) === endingOf(b)
export const isMarkdownFile = (name: string): boolean => endingOf(name).startsWith('.md')

/** An open document takes about three times its file's size in memory. */
const CACHE = { files: 256, bytes: 256 * 2 ** 20 }

export class FileStore {
  private readonly folders: Folders
  private readonly queues = new Queues()
  private readonly open = new LRUCache<string, OpenFile>({ max: CACHE.files, maxSize: CACHE.bytes })
  private readonly documents = new WeakMap<OpenFile, Map<string, StoredDocument>>()
  private readonly listings = new LRUCache<string, { stamp: Stamp; listed: Listed[] }>({ max: 20_000 })

  constructor(
    roots: readonly string[],
    private readonly optionsFor: (name: string) => FileOptions,
  ) {
    this.folders = new Folders(roots)
  }

  /** Runs `work` on a document. Calls for one file run in turn. */
  use<T>(name: string, request: OpenRequest, work: (document: StoredDocument) => Promise<T>): Promise<T> {
    return this.useFile(name, request, (file) => work(this.documentOf(file, file.fieldFor(request.field))))
  }

  /** The names of the files that may hold documents: all of them, or those of a folder or a glob. Undefined for a file. */
  async expand(pattern: string | undefined): Promise<string[] | undefined> {
    const names = async (folder?: string): Promise<string[]> =>
      (await this.folders.files(ENDINGS, folder))
        .filter((path) => !path.endsWith(REVIEW_ENDING))
        .map((path) => this.folders.nameOf(path))
        .sort()
    if (pattern === undefined) return names()
    const path = this.folders.resolve(pattern)
    const stats = statSync(path, { throwIfNoEntry: false })
    if (stats || !/[*?{[]/.test(pattern)) return stats?.isDirectory() ? names(path) : undefined
    const { default: picomatch } = await import('picomatch')
    const matches = picomatch(this.folders.nameOf(path))
    return (await names()).filter((name) => matches(name))
  }

  /** The one name of the file that this name leads to. */
  nameOf(name: string): string {
    return this.folders.nameOf(this.folders.resolve(name))
  }

  pathOf(name: string): string {
    return this.folders.resolve(name)
  }

  /** The documents in a file: none if it is something else, or cannot be read. */
  async list(name: string): Promise<Listed[]> {
    try {
      const path = this.folders.resolve(name)
      const [stamp, known] = [Stamp.of(path), this.listings.get(path)]
      if (known?.stamp.isReliable && known.stamp.equals(stamp)) return known.listed
      const listed = await this.useFile(name, { keep: () => false }, async (file) => {
        const { fields } = file.contents
        return fields.map((field) => {
          const { doc } = file.snapshot(field)
          return {
            document: file.name,
            ...(fields.length > 1 && { field }),
            title: file.contents.title ?? titleOf(doc),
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

  /** As `use`, for all the documents in a file, each with the `field` that a caller would have to give. */
  useAll<T>(
    name: string,
    keep: () => boolean,
    work: (documents: [string | undefined, StoredDocument][]) => Promise<T>,
  ): Promise<T> {
    return this.useFile(name, { keep }, (file) => {
      const { fields } = file.contents
      return work(fields.map((field) => [fields.length > 1 ? field : undefined, this.documentOf(file, field)]))
    })
  }

  private async useFile<T>(name: string, request: OpenRequest, work: (file: OpenFile) => Promise<T>): Promise<T> {
    try {
      const path = this.folders.resolve(name)
      const original = request.create?.from === undefined ? undefined : await this.copyOf(request.create.from)
      return await this.queues.run(path, async () => {
        const cached = request.create ? undefined : this.open.get(path)
        const file =
          cached ??
          new OpenFile(
            path,
            this.folders.nameOf(path),
            await this.formatOf(path)(),
            this.optionsFor(this.folders.nameOf(path)),
          )
        if (request.create) {
          if (Stamp.of(path)) throw alreadyExists(file.name)
          await (original ? file.load(original) : file.loadBlank(request.field))
        } else if (!(await file.refresh())) throw await this.notFound(name)
        try {
          return await work(file)
        } finally {
          if (cached || !file.isNew) this.open.delete(path)
          const size = Math.min(Math.max(file.size, 1), CACHE.bytes)
          if (!file.isNew && (cached || (request.keep?.() ?? true))) this.open.set(file.path, file, { size })
        }
      })
    } catch (error) {
      throw diskError(error, name)
    }
  }

  private copyOf(from: string): Promise<Buffer> {
    return this.useFile(from, {}, async (file) => {
      if (file.contents.fields.length === 0) file.fieldFor(undefined)
      return Buffer.from(file.contents.bytes)
    })
  }

  private formatOf(path: string): () => Promise<FileFormat> {
    if (path.toLowerCase().endsWith(REVIEW_ENDING))
      throw new StetError('FORBIDDEN', 'That file holds review data. Use thread_read, or the view "suggestions".')
    const format = FORMATS.get(extname(path).toLowerCase())
    if (format) return format
    const name = this.folders.nameOf(path) || '.'
    const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory()
    const problem = isFolder
      ? 'is a folder. doc_list shows the documents in it'
      : `is not a document: their names end in ${ENDINGS.join(', ')}`
    throw new StetError('INVALID_DOCUMENT', `${name} ${problem}.`)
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
  private documentOf(file: OpenFile, field: string): StoredDocument {
    const documents = this.documents.get(file) ?? new Map<string, StoredDocument>()
    this.documents.set(file, documents)
    const document: StoredDocument = documents.get(field) ?? {
      get name() {
        return file.name
      },
      get isNew() {
        return file.isNew
      },
      field,
      read: async () => file.snapshot(field),
      history: () => file.history.all().filter((entry) => entry.field === field),
      remove: async (revision) => {
        if (file.snapshot(field).revision !== revision) return false
        return file.remove()
      },
      selections: () => new SharedSelections(file.path, field).read(file.snapshot(field).doc),
      assertWritable: () => file.assertWritable(),
      settle: (doc) => file.contents.settle?.(doc),
      check: (change) => {
        file.contents.check?.(change)
        if (change.renameTo !== undefined) this.renameTarget(file, change.renameTo)
      },
      commit: async (change, replan) => {
        const snapshot =
          change.patch.length > 0 || !isEmpty(change.review) || file.isNew
            ? await file.commit(field, change, replan)
            : change.before
        if (change.renameTo === undefined) return snapshot
        const path = this.renameTarget(file, change.renameTo)
        await file.moveTo(path, this.folders.nameOf(path)).catch((error) => {
          throw diskError(error, file.name, change.patch.length > 0)
        })
        return snapshot
      },
    }
    documents.set(field, document)
    return document
  }

  private renameTarget(file: OpenFile, name: string): string {
    const path = this.folders.resolve(name)
    this.formatOf(path)
    if (!isSameFormat(path, file.path)) {
      throw new StetError('INVALID_ARGUMENT', `The new name must end in ${extname(file.path)} too.`, { argument: 'to' })
    }
    if (Stamp.of(path)) throw alreadyExists(name)
    return path
  }
}
