/** Reading a document: a page of its content, or its outline. */

import { findSection } from '../../commands/find-section.ts'
import { databaseBlocks } from '../../databases/blocks.ts'
import { findNamed } from '../../databases/commands/finding.ts'
import type { RowQuery } from '../../databases/query.ts'
import { pageOfRows, rowsRequestFor } from '../../databases/read.ts'
import {
  type Block,
  blocksIn,
  bodyOf,
  childOf,
  comparePaths,
  contentOf,
  leadOf,
  nodesIn,
  pathOf,
  type Range,
  rangeOf,
  unitOf,
} from '../../document/blocks.ts'
import { clip, StetError } from '../../document/errors.ts'
import { numberOf } from '../../document/list-levels.ts'
import { keyOf } from '../../document/node.ts'
import { faultWarning } from '../../document/schema/faults.ts'
import { headingsIn } from '../../document/sections.ts'
import { inlineText } from '../../document/text.ts'
import { jsonPage } from '../../formats/json-pages.ts'
import { nativeText } from '../../formats/native-text.ts'
import {
  type Bookmark,
  byteLength,
  headerLine,
  linesFor,
  noteLine,
  plainLines,
  type TextFormat,
  textPage,
} from '../../formats/pages.ts'
import { type Line, writeLines } from '../../formats/shorthand/write.ts'
import type { Snapshot } from '../../stores/store.ts'
import type { Call } from '../session/call.ts'
import type { Memory } from '../session/memory.ts'
import { badCursor, cursorContext, readCursor, viewOfCursor, writeCursor } from './cursors.ts'
import { readHistory, readSuggestions, suggestionNotes } from './review.ts'
import { discussionsOf, isRowsCursor, rowsCursor, rowsRequestIn } from './rows.ts'
import { readSelections } from './selection.ts'

export const VIEWS = ['content', 'outline', 'selection', 'suggestions', 'history', 'meta', 'links'] as const
export const FORMATS = ['shorthand', 'markdown', 'text', 'html', 'json'] as const

export interface ReadRequest extends RowQuery {
  readonly document: string
  readonly field?: string | undefined
  readonly view?: (typeof VIEWS)[number] | undefined
  readonly format?: (typeof FORMATS)[number] | undefined
  readonly target?: string | undefined
  readonly section?: string | undefined
  readonly cursor?: string | undefined
  readonly limit?: number | undefined
}

/** Room for the header line, or for JSON's other keys. */
const FRAME_BYTES = 130

/** What is being read, which a cursor carries so that the next call needs nothing else. */
type Subject = Pick<ReadRequest, 'view' | 'format' | 'target' | 'section'>

function subjectOf(request: ReadRequest): Subject {
  if (request.target && request.section)
    throw new StetError('INVALID_ARGUMENT', 'Give "target" or "section", not both.', { argument: 'section' })
  if (request.cursor === undefined) return request
  const [, shape, sort, id] = /^([a-z])(?:([st])([a-z]+))?$/.exec(cursorContext(request.cursor)) ?? []
  const format = FORMATS.find((name) => name[0] === shape)
  if (!format && shape !== 'o') throw badCursor(request.cursor)
  const scope = sort === 's' ? { section: id } : sort === 't' ? { target: id } : request
  return {
    view: request.view ?? (format ? 'content' : 'outline'),
    format: request.format ?? format,
    target: scope.target,
    section: scope.section,
  }
}

export const warningLine = (warning: string): string =>
  `<!-- stet warning: ${warning.replace(/--+>?|\p{Cc}/gu, '-')} -->`

const shapeOf = ({ view, format = 'shorthand' }: Subject): string => (view === 'outline' ? 'o' : format[0]!)

async function textFormat(name: string, { schema, source }: Snapshot, maxDepth: number): Promise<TextFormat> {
  if (name === 'text')
    return { name, linesOf: (block) => plainLines(block, schema.hints.native && ((one) => nativeText(one, schema))) }
  if (name === 'html') {
    const { blockHtml } = await import('../../formats/html/write.ts')
    return { name, linesOf: (block) => linesFor(block, blockHtml(block, schema, maxDepth, databaseBlocks)) }
  }
  const plain = name === 'markdown'
  const linesOf = (block: Block): Line[] =>
    plain && source && !block.parent?.parent
      ? linesFor(block, source.textOf(block.index))
      : writeLines(block, { schema, plain }, databaseBlocks)
  return { name, linesOf }
}

class ContentRead {
  private readonly subject: Subject
  private readonly range: Range
  private readonly start: Bookmark | undefined

  constructor(
    private readonly call: Call,
    private readonly request: ReadRequest,
    private readonly snapshot: Snapshot,
    private readonly memory: Memory,
    private readonly bytes = Math.max((request.limit ?? call.caller.workspace.pageSize) - FRAME_BYTES, 1),
  ) {
    this.subject = subjectOf(request)
    const { target, section } = this.subject
    const draft = call.caller.workspace.scratchDraft(snapshot, memory)
    const whole = contentOf(bodyOf(snapshot.doc))
    this.range = section
      ? findSection(draft, section, 'place')
      : target && target !== 'doc'
        ? rangeOf(unitOf(findNamed(draft, target)))
        : whole
    const start = request.cursor === undefined ? undefined : readCursor(memory, request.cursor)
    // An offset counts in one format's text, so in another the page begins with the whole block.
    const keepsShape = request.cursor?.[1] === shapeOf(this.subject)
    this.start = start ? (keepsShape ? start : { block: start.block, offset: 0 }) : undefined
    if (start === null) this.range = { ...this.range, from: this.range.to }
  }

  async read(): Promise<string | object> {
    const { subject, snapshot, memory, range, start } = this
    const { revision, doc, schema } = snapshot
    if (subject.view === 'outline') return this.outline()
    const warning = start ? undefined : (snapshot.records.problem?.message ?? faultWarning(doc, schema))
    const [first] = subject.target ? nodesIn(range) : []
    const hasComments = first && !start && this.call.caller.workspace.hasComments
    const comments = hasComments ? discussionsOf(snapshot, first, this.bytes / 2) : undefined
    const beside = comments ? [noteLine('comments', comments)] : []
    const bytes = Math.max(this.bytes - (warning ? byteLength(warning) + 24 : 0) - byteLength(beside.join('')), 1)
    const request = {
      range,
      start,
      bytes,
      notes: (subject.format ?? 'shorthand') === 'shorthand' ? suggestionNotes(snapshot) : undefined,
      idOf: (block: Block) => memory.idOf(block),
      onShown: (block: Block, whole: boolean) => memory.saw(block, whole),
    }
    const total = range.to - range.from
    if (subject.format === 'json') {
      const { content, next } = jsonPage(request)
      return {
        revision,
        totalBlocks: total,
        blocks: content,
        next: this.cursorAt(next),
        comments,
        warnings: warning && [warning],
      }
    }
    const { content, from, to, next } = textPage(
      request,
      await textFormat(subject.format ?? 'shorthand', snapshot, this.call.caller.workspace.limits.maxDepth),
    )
    const header = headerLine(revision, from, to, total, this.cursorAt(next))
    const note = warning ? [warningLine(warning)] : []
    return [header, ...note, ...beside, content].join('\n')
  }

  /** Many contracts have no headings, only numbered clauses. */
  private outlined(): { block: Block; level: number; text: string }[] {
    const [headings, { schema }] = [headingsIn(this.range), this.snapshot]
    if (headings.length > 0 || !schema.hints.native) return headings
    return blocksIn(this.range).flatMap((block) => {
      const { label, level = 0 } = numberOf(block, schema) ?? {}
      return label && level < 2 ? { block, level: level + 1, text: clip(inlineText(block.node), 80) } : []
    })
  }

  private async outline(): Promise<object> {
    const { revision, doc, source } = this.snapshot
    const { site, anchors } = source
      ? await (await import('../links/site.ts')).anchorsIn(this.call.caller, this.request.document, doc)
      : {}
    const targets = new Map(
      anchors?.targets.all.flatMap((target) => (target.heading === undefined ? [] : [[target.key, target]])),
    )
    const from = this.start && pathOf(this.start.block)
    const headings: object[] = []
    let left = this.bytes
    for (const { block, level, text } of this.outlined()) {
      if (from && comparePaths(pathOf(block), from) < 0) continue
      const anchor = anchors?.spell({ target: targets.get(keyOf(block.node))!, spelling: 0 })
      const number = numberOf(block, this.snapshot.schema)?.label || undefined
      left -= byteLength(JSON.stringify([clip(text, 200), anchor ?? number ?? 0])) + (anchor || number ? 42 : 32)
      if (left < 0 && headings.length > 0)
        return { revision, site, headings, next: this.cursorAt({ block, offset: 0 }) }
      headings.push({ id: this.memory.idOf(block), level, number, text: clip(text, 200), anchor })
    }
    return { revision, site, headings }
  }

  private cursorAt(next: Bookmark | undefined): string | undefined {
    if (!next) return undefined
    const { subject, range, memory } = this
    const sort = subject.section ? 's' : subject.target && subject.target !== 'doc' ? 't' : ''
    return writeCursor(
      memory,
      shapeOf(subject) + sort + (sort && memory.idOf(leadOf(childOf(range.parent, range.from)))),
      next,
    )
  }
}

/** Undefined unless the request is for the rows of a database. */
async function readRows(
  { caller }: Call,
  request: ReadRequest,
  snapshot: Snapshot,
  memory: Memory,
): Promise<string | object | undefined> {
  const { limits, pageSize } = caller.workspace
  const { cursor, view, limit = pageSize } = request
  const draft = caller.workspace.scratchDraft(snapshot, memory)
  const rows = cursor
    ? isRowsCursor(cursor) && rowsRequestIn(cursor)
    : view !== 'outline' && rowsRequestFor(draft, request)
  if (!rows) return undefined
  const withoutSource = { ...snapshot, source: undefined }
  return pageOfRows(draft, rows, {
    revision: snapshot.revision,
    bytes: limit - FRAME_BYTES,
    format: rows.format === 'json' ? undefined : await textFormat(rows.format, withoutSource, limits.maxDepth),
    idOf: (block) => memory.idOf(block),
    onShown: (block, whole) => memory.saw(block, whole),
    cursorFor: rowsCursor,
  })
}

export async function read(call: Call, given: ReadRequest): Promise<string | object> {
  const [{ caller }, request] = [call, { ...given, view: given.view ?? viewOfCursor(given.cursor ?? '') }]
  if (request.view === 'links') return (await import('../links/read.ts')).readLinks(call, request)
  return caller.use(request.document, { ...request, needsReview: request.view === 'suggestions' }, async (document) => {
    const snapshot = await document.read()
    const memory = caller.recall(document, snapshot)
    const paging = { cursor: request.cursor, bytes: request.limit ?? caller.workspace.pageSize }
    if (request.view === 'history') return readHistory(document, paging)
    if (request.view === 'suggestions') return readSuggestions(snapshot, paging)
    if (request.view === 'meta') return (await import('./meta.ts')).readMeta(snapshot)
    memory.hasRead = true
    const result =
      request.view === 'selection'
        ? readSelections(document, snapshot, memory, caller.user, paging.bytes)
        : ((await readRows(call, request, snapshot, memory)) ??
          (await new ContentRead(call, request, snapshot, memory).read()))
    caller.leave(document, snapshot)
    return result
  })
}
