import { decodeBuffer } from 'encoding-sniffer'
import { titleOf } from '../../document/sections.ts'
import { assertUtf8 } from '../bytes.ts'
import { container } from '../conversion/common.ts'
import type { Format } from '../format.ts'
import { readHtml } from './read.ts'
import { writePage } from './write.ts'

export const htmlFormat: Format = {
  async toBlocks(bytes, { maxDepth, warn }) {
    const html = decodeBuffer(bytes, { defaultEncoding: 'utf-8' })
    if (html.includes('\ufffd')) assertUtf8(bytes)
    return readHtml(html, maxDepth, warn)
  },
  async fromSource(source, { maxDepth, warn }) {
    const blocks = source.blocks()
    return Buffer.from(writePage(titleOf(container('doc', blocks)), blocks, maxDepth, warn))
  },
}
