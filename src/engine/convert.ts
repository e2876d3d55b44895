/** A document as a new file of another format. */

import { mkdirSync, realpathSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { basename, dirname, extname, join } from 'node:path'
import type { Node } from 'prosemirror-model'
import { databaseBlocks } from '../databases/blocks.ts'
import { StetError } from '../document/errors.ts'
import { type Projected, projectDocument, toJson } from '../document/json.ts'
import { newId } from '../document/review.ts'
import { faultWarning } from '../document/schema/faults.ts'
import { markdownSchema } from '../document/schema/markdown.ts'
import { titleOf } from '../document/sections.ts'
import { assertUtf8 } from '../formats/bytes.ts'
import { container, toCommon } from '../formats/conversion/common.ts'
import { toMarkdown, toTree } from '../formats/conversion/targets.ts'
import { MarkdownSource } from '../formats/markdown/source.ts'
import { diskError, readWhole, replaceFile, Stamp, writeDurably } from '../stores/file/disk.ts'
import { isLive } from '../stores/store.ts'
import type { Caller } from './session/caller.ts'

const KINDS = { json: 'json', yjs: 'yjs', md: 'md', markdown: 'md', mdx: 'mdx', html: 'html', htm: 'html' } as const
type Kind = (typeof KINDS)[keyof typeof KINDS]

function kindOf(path: string): Kind {
  const kind = Object.entries(KINDS).find(([ending]) => `.${ending}` === extname(path).toLowerCase())?.[1]
  const endings = Object.keys(KINDS).map((ending) => `.${ending}`)
  if (!kind)
    throw new StetError('INVALID_ARGUMENT', `The name ${basename(path)} must end in one of ${endings.join(', ')}.`)
  return kind
}

export interface ConvertRequest {
  /** An absolute path, or `collab:NAME`. */
  readonly from: string
  /** An absolute path. */
  readonly to: string
  /** The document in `from`, where that holds several; otherwise the name of the new snapshot's fragment. */
  readonly field?: string | undefined
  readonly overwrites?: boolean | undefined
}

interface Input {
  /** In the common form. */
  blocks(): Node[]
  /** Only if it is stored as a tree, which can go into another as it is. */
  readonly tree?: Projected
  readonly bytes?: Buffer
}

class Conversion {
  readonly warnings = new Set<string>()
  private readonly warn = (message: string): void => void this.warnings.add(message)
  private readonly kinds: readonly [Kind, Kind]
  private readonly maxDepth: number

  constructor(
    private readonly caller: Caller,
    private readonly request: ConvertRequest,
  ) {
    this.kinds = [isLive(request.from) ? 'yjs' : kindOf(request.from), kindOf(request.to)]
    this.maxDepth = caller.workspace.limits.maxDepth
  }

  async read(): Promise<Input> {
    const { caller, request, maxDepth } = this
    const [kind, target] = this.kinds
    if (kind === 'json' || kind === 'yjs') {
      const read = (field: string | undefined): Promise<Projected> =>
        caller.use(request.from, { field }, (stored) => stored.read())
      const namesOutput =
        target === 'yjs' && kind === 'json' && (await caller.workspace.files.list(request.from)).length < 2
      const stored = await read(namesOutput ? undefined : request.field)
      // A declared schema says what to write. What is read keeps its own family.
      const tree = caller.workspace.options.declared ? projectDocument(toJson(stored.doc), { maxDepth }) : stored
      return { tree, blocks: () => toCommon(tree.doc.children, tree.schema, databaseBlocks) }
    }
    const bytes = await readWhole(request.from, request.from, Stamp.of(request.from)!, caller.workspace.limits.maxBytes)
    if (kind !== 'html') {
      assertUtf8(bytes)
      const parse = (): Node => MarkdownSource.parse(bytes, { isMdx: kind === 'mdx', maxDepth, keepsLayout: true }).doc
      return { bytes, blocks: () => toCommon(parse().children, markdownSchema(), databaseBlocks) }
    }
    const [{ decodeBuffer }, { readHtml }] = await Promise.all([
      import('encoding-sniffer'),
      import('../formats/html/read.ts'),
    ])
    const html = decodeBuffer(bytes, { defaultEncoding: 'utf-8' })
    if (html.includes('\ufffd')) assertUtf8(bytes)
    return { blocks: () => readHtml(html, maxDepth, this.warn) }
  }

  async write(input: Input): Promise<Uint8Array> {
    const { maxDepth, warn } = this
    const [source, kind] = this.kinds
    if (input.bytes && source === kind) return input.bytes
    if (kind === 'md' || kind === 'mdx') return toMarkdown(input.blocks(), { isMdx: kind === 'mdx', maxDepth }, warn)
    if (kind === 'html') {
      const { writePage } = await import('../formats/html/write.ts')
      const blocks = input.blocks()
      return Buffer.from(writePage(titleOf(container('doc', blocks)), blocks, maxDepth, warn))
    }
    const options = { maxDepth, declared: this.caller.workspace.options.declared }
    const json = input.tree && toJson(input.tree.doc)
    const asDeclared = json && options.declared && projectDocument(json, options)
    const fits = json && !(asDeclared && faultWarning(asDeclared.doc, asDeclared.schema))
    const tree = fits ? json : toTree(input.blocks(), options, warn)
    if (kind === 'json') return Buffer.from(`${JSON.stringify(tree, null, 2)}\n`)
    const [{ snapshotOf }, { warnOfUnstorable }] = await Promise.all([
      import('../formats/yjs/format.ts'),
      import('../formats/yjs/storable.ts'),
    ])
    const projected = projectDocument(tree, options)
    warnOfUnstorable(projected.doc, warn)
    return snapshotOf(projected, options, this.request.field?.replace(/^\//, ''))
  }
}

/** Gives a warning for each sort of thing that the target cannot hold. */
export async function convert(caller: Caller, request: ConvertRequest): Promise<string[]> {
  const conversion = new Conversion(caller, request)
  const pending = join(dirname(request.to), `.${newId('stet')}.tmp`)
  try {
    const existing = Stamp.of(request.to)
    if (existing && !request.overwrites)
      throw new StetError('CONFLICT', `${request.to} exists already. --force overwrites it.`)
    const bytes = await conversion.write(await conversion.read())
    mkdirSync(dirname(request.to), { recursive: true })
    await writeDurably(pending, [bytes], existing)
    replaceFile(pending, existing ? realpathSync(request.to) : request.to)
    return [...conversion.warnings]
  } catch (error) {
    await rm(pending, { force: true }).catch(() => {})
    throw diskError(error, request.to)
  }
}
