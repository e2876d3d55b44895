/** A `.yjs` file is one Yjs update, in the v1 encoding. An edit adds to its history and leaves its other roots alone. */
import { createDecoder, hasContent } from 'lib0/decoding'
import type { Node } from 'prosemirror-model'
import * as Y from 'yjs'
import { StetError } from '../../document/errors.ts'
import { type Projected, type ProjectOptions, projectDocument } from '../../document/json.ts'
import { withChildren } from '../../document/node.ts'
import type { Splice } from '../bytes.ts'
import type { Contents, Format, Rewrite, Spliced } from '../format.ts'
import { DEFAULT_FIELD, familyHintOf, fieldsOf, fragmentOf } from './encoding.ts'
import { Mirror } from './mirror.ts'
import { assertStorable, warnOfUnstorable } from './storable.ts'
import { Writer } from './writer.ts'

class YjsContents implements Contents {
  readonly title = undefined
  private readonly mirrors = new Map<string, Mirror>()

  constructor(
    public bytes: Buffer,
    private readonly ydoc: Y.Doc,
    readonly fields: readonly string[],
    private readonly options: ProjectOptions,
  ) {}

  project(field: string, previous: Node | undefined): Projected {
    const mirror = new Mirror(fragmentOf(this.ydoc, field), this.options, { family: familyHintOf(field) }, previous)
    this.mirrors.set(field, mirror)
    return mirror.current()
  }

  check({ patch }: Rewrite): void {
    assertStorable(patch)
  }

  edit(field: string, rewrite: Rewrite): Spliced {
    const mirror = this.mirrors.get(field)!
    new Writer(mirror, rewrite).run()
    const splice = { from: 0, to: this.bytes.length, bytes: Y.encodeStateAsUpdate(this.ydoc) }
    // Putting old bytes back would take items away from a history that peers may already have merged.
    return { splices: [splice], isReversible: false, result: mirror.current() }
  }

  apply([splice]: readonly Splice[]): void {
    this.bytes = Buffer.from(splice!.bytes)
  }
}

/** Deleted content is kept, because earlier versions are made of it. */
function load(bytes: Buffer): Y.Doc {
  const ydoc = new Y.Doc({ gc: false })
  const decoder = createDecoder(bytes)
  try {
    Y.readUpdate(decoder, ydoc)
  } catch (error) {
    throw new StetError(
      'INVALID_DOCUMENT',
      `The file is not a whole Yjs update in the v1 encoding (${(error as Error).message}).`,
    )
  }
  // Writing the file again would drop whatever follows, such as further updates of a log.
  if (hasContent(decoder))
    throw new StetError(
      'INVALID_DOCUMENT',
      'The file is not a single Yjs update in the v1 encoding: more bytes follow the first.',
    )
  return ydoc
}

export const yjsFormat: Format = {
  editing: {
    async parse(bytes, options) {
      const ydoc = load(bytes)
      return new YjsContents(bytes, ydoc, fieldsOf(ydoc), options)
    },
    blank: async (options, field = DEFAULT_FIELD) =>
      new YjsContents(Buffer.alloc(0), new Y.Doc({ gc: false }), [field], options),
  },
  async fromSource(source, options) {
    const { doc, schema } = projectDocument((await import('../conversion/tree.ts')).treeOf(source, options), options)
    warnOfUnstorable(doc, options.warn)
    const ydoc = new Y.Doc()
    const mirror = new Mirror(ydoc.getXmlFragment(options.field ?? DEFAULT_FIELD), options, {}, undefined)
    const before = mirror.current()
    new Writer(mirror, { before, doc: withChildren(before.doc, doc.children), schema, moved: new Set() }).run()
    return Y.encodeStateAsUpdate(ydoc)
  },
}
