import { withChildren } from '../../document/node.ts'
import { NO_RECORDS } from '../../document/review.ts'
import { splicedParts } from '../bytes.ts'
import { adapt } from '../conversion/adapt.ts'
import { unpackSpelling } from '../conversion/markdown-spelling.ts'
import type { Format } from '../format.ts'
import { blankFile, setEnding } from './blank.ts'
import { WordContents } from './contents.ts'
import { Package } from './package.ts'
import { Zip } from './zip.ts'

export const wordFormat: Format = {
  editing: {
    parse: async (bytes, options) => new WordContents(bytes, options),
    blank: async (options) => new WordContents(blankFile(), options),
  },
  uploads: { folder: 'media', isInside: true },

  async toBlocks(bytes, options) {
    const { doc, schema } = new WordContents(bytes, options).project('', undefined)
    return schema.hints.native!.toCommon(doc, options)
  },

  merge: async (versions, options) => (await import('./merging/merge.ts')).mergeWord(versions, options),

  copy(bytes, { maxBytes, ending }) {
    const parts = new Package(new Zip(bytes), maxBytes)
    setEnding(parts, ending)
    return Buffer.concat(splicedParts(bytes, parts.splices()))
  },

  async fromSource(source, options) {
    const contents = new WordContents(blankFile(), options)
    const before = contents.project('', undefined)
    const { schema } = before
    const blocks = adapt(unpackSpelling(source.blocks()), 'doc', { ...options, schema })
    const revising = { author: '', time: '', isTracked: false, upload: options.loadPicture, warn: options.warn }
    const doc = schema.hints.native!.revise(before.doc, withChildren(before.doc, blocks), revising)
    contents.check({ fate: 'created' })
    const { splices } = contents.edit('', { before, doc, schema, patch: [], moved: new Set(), records: NO_RECORDS })
    return Buffer.concat(splicedParts(contents.bytes, splices))
  },
}
