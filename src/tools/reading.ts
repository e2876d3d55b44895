import * as z from 'zod'
import { matching, text } from '../commands/command.ts'
import { limitExceeded } from '../document/errors.ts'
import { list } from '../engine/read/list.ts'
import { FORMATS, read, VIEWS } from '../engine/read/read.ts'
import { search } from '../engine/read/search.ts'
import { MAX_PAGE_SIZE } from '../engine/workspace.ts'
import { cursor, defineTool, document, field } from './tool.ts'

export const docList = defineTool({
  name: 'doc_list',
  title: 'List documents',
  description: 'List the rich-text documents, with their titles.',
  readOnly: true,
  args: {
    query: z.string().optional().describe('Words in the path or title'),
    where: z.record(z.string(), z.unknown()).optional().describe('Front matter values'),
    cursor,
  },
  run: list,
})

export const docRead = defineTool({
  name: 'doc_read',
  title: 'Read a document',
  description:
    'Read a document as Markdown with [#id] before each block, a page at a time. For a long one, read the outline, then a section.',
  readOnly: true,
  args: {
    document,
    field,
    view: z
      .enum(VIEWS)
      .optional()
      .describe(
        'selection: what people have selected. meta: front matter. links: with backlinks; of a folder, the broken ones',
      ),
    format: z.enum(FORMATS).optional(),
    target: z.string().optional().describe('Only this block id'),
    section: z.string().optional().describe("Only this section: a heading's text or id"),
    filter: z.array(z.string()).optional().describe('With a database as target: ["Status = Done", "Cost > 9"]'),
    sort: z.array(z.string()).optional().describe('["-Cost"]'),
    cursor,
    limit: z.int().min(1).optional().describe('Bytes per page'),
  },
  async run(call, args) {
    if (args.limit && args.limit > MAX_PAGE_SIZE)
      throw limitExceeded('"limit" asks for too many bytes', MAX_PAGE_SIZE, args.limit)
    return read(call, args)
  },
})

export const docSearch = defineTool({
  name: 'doc_search',
  title: 'Search documents',
  description: 'Find text, case-sensitive by default. Gives the block id, context and section of each match.',
  readOnly: true,
  args: {
    query: text.min(1),
    document: z.string().optional().describe('A document, folder or glob; default: all'),
    field,
    ...matching,
    cursor,
  },
  run: (call, { query, ...args }) => search(call, { ...args, find: query }),
})
