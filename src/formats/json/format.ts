import type { Node } from 'prosemirror-model'
import { StetError } from '../../document/errors.ts'
import { type Projected, type ProjectOptions, projectDocument } from '../../document/json.ts'
import { reconcile } from '../../document/matching.ts'
import { invalidAt, type Splice } from '../bytes.ts'
import type { Contents, Format, Rewrite, Spliced } from '../format.ts'
import { findDocuments, parseJson, wrapperTitle } from './parse.ts'
import { JsonSource } from './source.ts'
import { spliceDocument } from './splice.ts'

const topNodeOf = ({ declared }: ProjectOptions): string => declared?.schema.topNodeType.name ?? 'doc'

class JsonContents implements Contents {
  readonly fields: string[]
  readonly title: string | undefined
  private readonly paths: Map<string, readonly string[]>
  /** Parsed JSON is as large as its projection, so each document's is dropped once projected. */
  private readonly unprojected: Map<string, unknown>

  constructor(
    private readonly source: JsonSource,
    json: unknown,
    private readonly options: ProjectOptions,
  ) {
    const found = findDocuments(json, topNodeOf(options), options.maxDepth)
    this.fields = found.map(({ field }) => field)
    this.paths = new Map(found.map(({ field, path }) => [field, path]))
    this.unprojected = new Map(found.map(({ field, json }) => [field, json]))
    this.title = found.length === 1 ? wrapperTitle(json) : undefined
  }

  get bytes(): Buffer {
    return this.source.bytes
  }

  project(field: string, previous: Node | undefined): Projected {
    try {
      const { doc, schema } = projectDocument(this.unprojected.get(field), this.options)
      this.unprojected.delete(field)
      return { doc: previous ? reconcile(previous, doc) : doc, schema }
    } catch (error) {
      if (!(error instanceof StetError) || !Array.isArray(error.details.path)) throw error
      const path = [...this.paths.get(field)!, ...error.details.path.flatMap((index) => ['content', index])]
      throw invalidAt(this.source.bytes, this.source.find(path), `The document is malformed: ${error.message}`)
    }
  }

  edit(field: string, { before, doc, schema }: Rewrite): Spliced {
    const splices = spliceDocument(this.source, this.source.find(this.paths.get(field)!), before.doc, doc, schema)
    return { splices, isReversible: true, result: { doc, schema } }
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
