/** Uploaded files: where they come from, what they are, and where they go. */

import { isUtf8 } from 'node:buffer'
import { createHash } from 'node:crypto'
import { lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync } from 'node:fs'
import { basename, dirname, extname, join } from 'node:path'
import type { UploadKind } from '../commands/command.ts'
import { invalid } from '../commands/command.ts'
import type { Asset } from '../commands/upload.ts'
import { limitExceeded, quote, StetError } from '../document/errors.ts'
import { flushFolder, readWhole, Stamp, writeWhole } from './file/disk.ts'
import type { Folders } from './file/folders.ts'
import type { UploadTarget } from './store.ts'
import { storeFailed } from './store.ts'

/** Base64 passes through the model and a message of at most 10 MiB. */
const MAX_INLINE_BYTES = 6 * 2 ** 20

/** Formats that browsers show or play, and that cannot run a script, as SVG and HTML can. */
const ALLOWED: Record<UploadKind, readonly string[]> = {
  image: ['png', 'apng', 'jpg', 'gif', 'webp', 'avif'],
  video: ['mp4', 'm4v', 'webm', 'mov', 'ogv'],
  audio: ['mp3', 'm4a', 'aac', 'wav', 'ogg', 'oga', 'opus', 'flac'],
  file: ['pdf', 'zip', 'docx', 'xlsx', 'pptx', 'odt', 'ods', 'odp', 'epub', 'rtf'],
}
const TEXT_ENDINGS = ['txt', 'csv', 'tsv', 'log']

export interface UploadSource {
  readonly path?: string | undefined
  readonly data?: string | undefined
  readonly name?: string | undefined
}

async function bytesOf(
  { path, data, name }: UploadSource,
  root: Folders | undefined,
  maxBytes: number,
): Promise<Buffer> {
  if ((path === undefined) === (data === undefined)) throw invalid('path', 'Give either "path", or "data" with "name".')
  if (path === undefined) {
    const base64 = data!.replace(/^data:[^,]*;base64,/, '').replace(/\s/g, '')
    if (name === undefined) throw invalid('name', 'Give the file\'s "name" with "data".')
    if (/[^\w+/=-]/.test(base64)) throw invalid('data', '"data" is not base64.')
    const [size, limit] = [Buffer.byteLength(base64, 'base64'), Math.min(MAX_INLINE_BYTES, maxBytes)]
    if (size > limit) throw limitExceeded('"data" has too many bytes', limit, size)
    return Buffer.from(base64, 'base64')
  }
  if (/^[a-z][a-z\d+.-]+:\/\//i.test(path))
    throw new StetError(
      'FORBIDDEN',
      'Stet fetches nothing. To show a file from the web, write a link or an image with its address.',
    )
  if (!root)
    throw new StetError('COMMAND_UNAVAILABLE', 'Uploading by path needs --uploads-root. Send "data" instead.', {
      reason: 'host',
    })
  const real = root.resolve(path)
  const stamp = Stamp.of(real)
  if (!stamp?.stats.isFile()) throw new StetError('NOT_FOUND', `The uploads root has no file ${quote(path)}.`)
  return readWhole(real, path, stamp, maxBytes)
}

/** The file's ending, judged by its content. Only plain text goes by its name. */
async function endingOf(bytes: Buffer, kind: UploadKind, name: string): Promise<string> {
  const { fileTypeFromBuffer } = await import('file-type')
  const detected = (await fileTypeFromBuffer(bytes))?.ext
  const isText = detected === undefined && bytes.length > 0 && isUtf8(bytes) && !bytes.includes(0)
  if (kind === 'file' && isText)
    return TEXT_ENDINGS.find((ending) => extname(name).toLowerCase() === `.${ending}`) ?? 'txt'
  const allowed = kind === 'file' ? Object.values(ALLOWED).flat() : ALLOWED[kind]
  if (detected && allowed.includes(detected)) return detected
  const message = `By its content this is ${detected ?? (isText ? 'text' : 'of no known type')}, and ${kind}.uploadFile takes: ${allowed.join(', ')}.`
  throw new StetError('INVALID_ARGUMENT', message, { argument: 'data', allowed })
}

/** Stores a file that has been checked, and gives its address. */
export type Uploader = (file: {
  bytes: Uint8Array
  name: string
  extension: string
  kind: UploadKind
  document: string
  user: string
}) => string | Promise<string>

/** A file that is ready to be stored under its content's hash. Nothing is written before `store`. */
export class Upload {
  private made: { folder: boolean } | undefined
  isHosted = false

  private constructor(
    readonly asset: { -readonly [Key in keyof Asset]: Asset[Key] },
    private readonly kind: UploadKind,
    readonly bytes: Buffer,
    /** Undefined if it goes inside its document. */
    readonly path: string | undefined,
  ) {}

  static async prepare(
    kind: UploadKind,
    source: UploadSource,
    root: Folders | undefined,
    maxBytes: number,
    to: UploadTarget,
  ): Promise<Upload> {
    const bytes = await bytesOf(source, root, maxBytes)
    const name = basename(source.name ?? source.path!)
    const stored = `${createHash('sha256').update(bytes).digest('hex').slice(0, 20)}.${await endingOf(bytes, kind, name)}`
    return new Upload(
      { url: to.url + stored, name },
      kind,
      bytes,
      to.folder === undefined ? undefined : join(to.folder, stored),
    )
  }

  /** Has the host store it. The asset then has the host's address. */
  async handTo(uploader: Uploader, owner: { document: string; user: string }): Promise<void> {
    const { bytes, kind, asset } = this
    try {
      asset.url = await uploader({ ...owner, bytes, kind, name: asset.name, extension: extname(asset.url).slice(1) })
    } catch (error) {
      throw storeFailed(`The upload failed: ${(error as Error)?.message}. Nothing was changed.`)
    }
    this.isHosted = true
  }

  async store(): Promise<void> {
    if (this.isHosted || this.path === undefined || lstatSync(this.path, { throwIfNoEntry: false })) return
    const folder = dirname(this.path)
    const pending = join(folder, `.${crypto.randomUUID()}.tmp`)
    this.made = { folder: mkdirSync(folder, { recursive: true }) !== undefined }
    try {
      await writeWhole(this.path, pending, this.bytes)
      await flushFolder(folder)
    } finally {
      rmSync(pending, { force: true })
    }
  }

  /** Removes the file again, if `store` made it. */
  discard(): void {
    if (this.made) rmSync(this.path!, { force: true })
    if (this.made?.folder && readdirSync(dirname(this.path!)).length === 0) rmdirSync(dirname(this.path!))
    this.made = undefined
  }
}
