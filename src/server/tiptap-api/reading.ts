/** The tools and workflows that read. None of them changes the document. */
import * as z from 'zod'
import { pathOf } from '../../document/blocks.ts'
import type { PositionRange } from '../../document/editor-positions.ts'
import type { Thread } from '../../document/review.ts'
import { roleOfMark } from '../../document/schema/roles.ts'
import { mapLeaves } from '../../document/text.ts'
import { contentText } from '../../engine/read/review.ts'
import type { Location } from '../../review/anchors.ts'
import { markedLocations, threadLocator } from '../../review/threads.ts'
import { HttpError } from '../http-error.ts'
import type { Job } from './job.ts'
import { Content, Range } from './shapes.ts'
import type { View } from './view.ts'

const DEFAULT_CHUNK = 32_000
const chunkOf = (job: Job): number => job.body.chunkSize ?? DEFAULT_CHUNK
const indexRange = z.tuple([z.int(), z.int()])
const failure = { success: z.literal(false), error: z.string() }

export const NodesOutput = z.union([
  z.object({ success: z.literal(true), totalNodeCount: z.int(), nodeRange: indexRange, content: Content }),
  z.object({ ...failure, totalNodeCount: z.int().optional() }),
])

export const readNodes = (job: Job, from: number): Promise<z.input<typeof NodesOutput>> =>
  job.read(async (view) => {
    const totalNodeCount = view.total
    if (from > 0 && from >= totalNodeCount)
      return {
        success: false,
        error: `The document has ${totalNodeCount} nodes, so there is none at ${from}.`,
        totalNodeCount,
      }
    const { content, to } = await view.nodes(from, totalNodeCount, chunkOf(job))
    return { success: true, totalNodeCount, nodeRange: [from, to], content }
  })

export const DocumentOutput = z.union([
  z.object({
    success: z.literal(true),
    content: Content,
    next: Range.optional().describe('The range that did not fit in chunkSize'),
  }),
  z.object(failure),
])

export const readWhole = (job: Job): Promise<z.input<typeof DocumentOutput>> =>
  job.read(async (view) => ({ success: true, content: (await view.nodes(0, view.total, Infinity)).content }))

export const outOfRange = ({ to }: PositionRange, size: number): string | undefined =>
  to > size ? `The range ends at ${to}, and the document at ${size}.` : undefined

const inProjection = ({ positions }: View, { from, to }: PositionRange): PositionRange => ({
  from: positions.toProjection(from),
  to: positions.toProjection(to),
})

export const readRange = (job: Job, given: PositionRange | undefined): Promise<z.input<typeof DocumentOutput>> =>
  job.read(async (view) => {
    const { size } = view.positions
    const range = given ?? { from: 0, to: size }
    const error = outOfRange(range, size)
    if (error) return { success: false, error }
    const [from, end] = view.indexesOf(inProjection(view, range))
    const { content, to } = await view.nodes(from, end, chunkOf(job))
    return {
      success: true,
      content,
      ...(to < end && { next: { from: view.positions.fromProjection(view.positionBefore(to)), to: range.to } }),
    }
  })

const Empty = z.object({ isEmpty: z.literal(true) })
const Selected = z.object({
  isEmpty: z.literal(false),
  content: Content,
  nodeHashes: z.array(z.string()),
  nodeRange: Range,
  prompt: z.string(),
})
export const SelectionOutput = z.union([Empty, Selected])
export const UserSelectionOutput = z.union([
  Empty.extend({ success: z.literal(true) }),
  Selected.extend({ success: z.literal(true), nodeRange: indexRange }),
])

async function describeSelection(
  job: Job,
  view: View,
  range: PositionRange | undefined,
): Promise<z.input<typeof SelectionOutput>> {
  if (!range || range.from === range.to) return { isEmpty: true }
  const [from, end] = view.indexesOf(range)
  const { content: around, to } = await view.nodes(from, end, chunkOf(job))
  const content = view.excerpt(view.root.node.cut(range.from, Math.min(range.to, view.positionBefore(to))).children)
  const text = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value))
  const rest = to < end ? `\n\nThe selection goes on, from the node at index ${to}.` : ''
  const prompt = `The user has selected this:\n\n${text(content)}\n\nIt is in these nodes:\n\n${text(around)}${rest}`
  const nodeHashes = Array.from({ length: to - from }, (_, i) => view.hashOf(from + i))
  return { isEmpty: false, content, nodeHashes, nodeRange: { from, to }, prompt }
}

export const readSelection = (job: Job, range: PositionRange): Promise<z.input<typeof SelectionOutput>> =>
  job.read((view) => {
    const error = outOfRange(range, view.positions.size)
    if (error) throw new HttpError(400, 'invalid_range', error)
    return describeSelection(job, view, inProjection(view, range))
  })

/** Without a user, the selection that moved last. */
export const readUserSelection = (job: Job, user: string | undefined): Promise<z.input<typeof UserSelectionOutput>> =>
  job.read(async (view, document) => {
    const range = document.selections!()!.find((selection) => user === undefined || selection.user.id === user)
    const read = await describeSelection(job, view, range)
    return read.isEmpty
      ? { success: true, ...read }
      : { success: true, ...read, nodeRange: [read.nodeRange.from, read.nodeRange.to] }
  })

const times = { createdAt: z.string(), updatedAt: z.string() }
export const ThreadOutput = z.object({
  id: z.string(),
  nodeRange: indexRange.nullable(),
  content: Content.nullable(),
  comments: z.array(z.object({ id: z.string(), content: z.string(), userId: z.string(), ...times })),
  resolvedAt: z.string().nullable(),
  ...times,
  data: z.record(z.string(), z.unknown()).optional(),
})

export const ThreadsOutput = z.union([
  z.object({
    success: z.literal(true),
    totalThreadCount: z.int(),
    threadRange: indexRange,
    threads: z.array(ThreadOutput),
  }),
  z.object({ ...failure, totalThreadCount: z.int().optional() }),
])

function markedIn({ block, span }: Location): Location['block']['node'] {
  if (!span) return block.node
  return mapLeaves(block.node, ({ node, from, to }) => {
    const [start, end] = [Math.max(span.from, from), Math.min(span.to, to)]
    const marks = node.marks.filter((mark) => roleOfMark(mark) !== 'thread')
    return start >= end ? [] : [(node.isText ? node.cut(start - from, end - from) : node).mark(marks)]
  })
}

export const readThreads = (job: Job, from: number, size = chunkOf(job)): Promise<z.input<typeof ThreadsOutput>> =>
  job.read((view) => {
    const { doc, records } = view.snapshot
    const [all, marked, locationOf] = [
      [...records.threads.values()],
      markedLocations(doc),
      threadLocator(view.snapshot),
    ]
    const totalThreadCount = all.length
    if (records.problem) return { success: false, error: records.problem.message }
    if (from > 0 && from >= totalThreadCount)
      return {
        success: false,
        error: `The document has ${totalThreadCount} threads, so there is none at ${from}.`,
        totalThreadCount,
      }
    const show = (thread: Thread): z.input<typeof ThreadOutput> => {
      const { id, resolvedAt, createdAt, updatedAt, data } = thread
      const locations = marked.get(id) ?? [locationOf(thread) ?? []].flat()
      const indexes = locations.map(({ block }) => pathOf(block)[0]!)
      const comments = thread.comments.map((one) => ({
        id: one.id,
        content: contentText(one.content),
        userId: one.userId ?? '',
        createdAt: one.createdAt,
        updatedAt: one.updatedAt,
      }))
      return {
        id,
        nodeRange: locations.length > 0 ? [indexes[0]!, indexes.at(-1)! + 1] : null,
        content: locations.length > 0 ? view.excerpt(locations.map(markedIn)) : null,
        comments,
        resolvedAt,
        createdAt,
        updatedAt,
        data,
      }
    }
    const threads: z.input<typeof ThreadOutput>[] = []
    let left = size
    for (const thread of all.slice(from).map(show)) {
      left -= JSON.stringify(thread).length
      if (left < 0 && threads.length > 0) break
      threads.push(thread)
    }
    return { success: true, totalThreadCount, threadRange: [from, from + threads.length], threads }
  })
