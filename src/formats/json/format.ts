import type { Node } from 'prosemirror-model'
import { StetError } from '../../document/errors.ts'
import { type Projected, type ProjectOptions, projectDocument, toJson, topNodeOf } from '../../document/json.ts'
import { reconcile } from '../../document/matching.ts'
import { invalidAt, type Splice, splicedParts } from '../bytes.ts'
import type { Contents, Format, Rewrite, Spliced } from '../format.ts'
import { blocksOfTree, restorerOf, treeOfBlocks } from './blocknote.ts'
import { type FoundDocument, findDocuments, parseJson, wrapperTitle } from './parse.ts'
import { JsonSource } from './source.ts'
import { spliceDocument } from './splice.ts'
import { spliceValue } from './splice-value.ts'

class JsonContents implements Contents {
  readonly fields: string[]
  readonly title: string | undefined
  private readonly places: Map<string, Pick<FoundDocument, 'path' | 'form'>>
  /** Parsed JSON is as large as its projection, so each document's is dropped once projected. */
  private readonly unprojected: Map<string, unknown>

  constructor(
    private readonly source: JsonSource,
    json: unknown,
    private readonly options: ProjectOptions,
  ) {
    const found = findDocuments(json, topNodeOf(options), options.maxDepth)
    this.fields = found.map(({ field }) => field)
    this.places = new Map(found.map(({ field, path, form }) => [field, { path, form }]))
    this.unprojected = new Map(found.map(({ field, json }) => [field, json]))
    this.title = found.length === 1 ? wrapperTitle(json) : undefined
  }

  get bytes(): Buffer {
    return this.source.bytes
  }

  project(field: string, previous: Node | undefined): Projected {
    const [{ path, form }, json] = [this.places.get(field)!, this.unprojected.get(field)]
    const malformed = (inside: readonly number[], cause: string): StetError => {
      const at = this.source.find([...path, ...inside.flatMap((index) => (form ? [] : ['content', index]))])
      return invalidAt(this.source.bytes, at, `The document is malformed: ${cause}`)
    }
    let tree = json
    try {
      if (form === 'blocks') tree = treeOfBlocks(json)
    } catch {
      throw malformed([], "Some content is not of BlockNote's form, or is nested too deeply, in the blocks")
    }
    try {
      const { doc, schema } = projectDocument(tree, this.options)
      this.unprojected.delete(field)
      return { doc: previous ? reconcile(previous, doc) : doc, schema }
    } catch (error) {
      if (!(error instanceof StetError) || !Array.isArray(error.details.path)) throw error
      throw malformed(error.details.path, error.message)
    }
  }

  edit(field: string, rewrite: Rewrite): Spliced {
    const { doc, schema } = rewrite
    return { splices: this.splicesFor(field, rewrite), isReversible: true, result: { doc, schema } }
  }

  private splicesFor(field: string, { before, doc, schema }: Rewrite): Splice[] {
    const [{ source }, { path, form }] = [this, this.places.get(field)!]
    const at = source.find(path)
    if (!form) return spliceDocument(source, at, before.doc, doc, schema)
    const stored = (): unknown => JSON.parse(source.text({ from: at, to: source.endOf(at) }))
    if (form === 'blocks') {
      const [was, is] = [before.doc, doc].map((version) => blocksOfTree(toJson(version)))
      return spliceValue(source, at, was, is, restorerOf(stored))
    }
    const text = stored() as string
    const inner = new JsonSource(Buffer.from(text))
    const parts = splicedParts(inner.bytes, spliceDocument(inner, inner.root, before.doc, doc, schema))
    return spliceValue(source, at, text, Buffer.concat(parts).toString())
  }

  apply(splices: readonly Splice[]): void {
    this.source.apply(splices)
  }
}

async function parse(bytes: Buffer, options: ProjectOptions): Promise<Contents> {
  const source = new JsonSource(bytes)
  return new JsonContents(source, parseJson(source), options)
}

const bytesOf = (json: object): Buffer => Buffer.from(`${JSON.stringify(json, null, 2)}\n`)

export const jsonFormat: Format = {
  editing: { parse, blank: (options) => parse(bytesOf({ type: topNodeOf(options), content: [] }), options) },
  fromSource: async (source, options) => bytesOf((await import('../conversion/tree.ts')).treeOf(source, options)),
}
