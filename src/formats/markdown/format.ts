import type { Node } from 'prosemirror-model'
import type { Projected } from '../../document/json.ts'
import { markdownSchema } from '../../document/schema/markdown.ts'
import { assertUtf8 } from '../bytes.ts'
import { toCommon } from '../conversion/common.ts'
import type { Contents, Format, ReadBack, Rewrite, Spliced } from '../format.ts'
import { frontMatterOf, validValues } from '../front-matter/edit.ts'
import { MarkdownSource, type Revision, type SourceOptions } from './source.ts'

class MarkdownContents implements Contents {
  readonly fields = ['']
  private readonly schema
  private source: MarkdownSource | undefined
  /** The last change that was worked out, which is usually the one that is then written. */
  private revision: (Revision & { base: MarkdownSource }) | undefined

  constructor(
    private readonly opened: Buffer,
    private readonly options: SourceOptions,
  ) {
    this.schema = markdownSchema(options.isMdx)
  }

  get bytes(): Buffer {
    return this.source?.bytes ?? this.opened
  }

  get title(): string | undefined {
    const { title } = validValues(this.source && frontMatterOf(this.source.doc))
    return typeof title === 'string' || typeof title === 'number' ? String(title) : undefined
  }

  project(_field: string, previous: Node | undefined): Projected {
    this.source = MarkdownSource.parse(this.opened, this.options, previous)
    return this.projected(this.source)
  }

  readBack(doc: Node): ReadBack {
    const { source, warnings } = this.revise(doc)
    return { doc: source.doc, source, warnings }
  }

  edit(_field: string, { doc }: Rewrite): Spliced {
    const { source, splices } = this.revise(doc)
    return { splices, isReversible: true, result: this.projected(source) }
  }

  apply(): void {
    ;[this.source, this.revision] = [this.revision!.source, undefined]
  }

  private projected(source: MarkdownSource): Projected {
    return { doc: source.doc, schema: this.schema, source }
  }

  private revise(doc: Node): Revision {
    const base = this.source!
    if (this.revision?.base !== base || this.revision.source.doc !== doc) this.revision = { ...base.revise(doc), base }
    return this.revision
  }
}

function formatFor(isMdx: boolean): Format {
  return {
    editing: {
      async parse(bytes, { maxDepth }) {
        assertUtf8(bytes)
        return new MarkdownContents(bytes, { isMdx, maxDepth })
      },
      blank: async ({ maxDepth }) => new MarkdownContents(Buffer.alloc(0), { isMdx, maxDepth }),
    },
    async toBlocks(bytes, { maxDepth }) {
      assertUtf8(bytes)
      return toCommon(
        MarkdownSource.parse(bytes, { isMdx, maxDepth, keepsLayout: true, isFlat: true }).doc.children,
        markdownSchema(),
      )
    },
    fromSource: async (source, { maxDepth, warn }) =>
      (await import('../conversion/targets.ts')).toMarkdown(source.blocks(), { isMdx, maxDepth }, warn),
  }
}

export const markdownFormat = formatFor(false)
export const mdxFormat = formatFor(true)
