/** Threads in the layout of Tiptap's collaboration provider: an array of maps, each with an array of comments. */
import * as Y from 'yjs'
import { isObject, sameValue } from '../../document/node.ts'
import { type Comment, REVIEW_VERSION, type Thread } from '../../document/review.ts'
import { isRecordOf } from '../../review/validate.ts'

export type ThreadMap = Y.Map<unknown>

export const threadArrayOf = (ydoc: Y.Doc): Y.Array<ThreadMap> => ydoc.getArray('__tiptapcollab__threads')

const entriesOf = (array: unknown): ThreadMap[] =>
  array instanceof Y.Array ? array.toArray().filter((entry) => entry instanceof Y.Map) : []
const dataOf = (entry: ThreadMap): Record<string, unknown> =>
  isObject(entry.get('data')) ? (entry.get('data') as Record<string, unknown>) : {}
const textOf = (value: unknown): string | undefined => (value == null ? undefined : String(value))

/** Tiptap writes ISO times, though its types say numbers. */
function timeOf(value: unknown): string {
  const time = new Date(value as string)
  return Number.isNaN(time.getTime()) ? '' : time.toISOString()
}

const timesOf = (entry: ThreadMap): Pick<Thread, 'id' | 'createdAt' | 'updatedAt'> => ({
  id: String(entry.get('id')),
  createdAt: timeOf(entry.get('createdAt')),
  updatedAt: timeOf(entry.get('updatedAt')),
})

function readComment(entry: ThreadMap): Comment {
  const { userId, userName, agentId } = dataOf(entry)
  const author = textOf(userId ?? userName)
  return {
    ...timesOf(entry),
    content: entry.get('content'),
    ...(author && { userId: author }),
    agentId: textOf(agentId),
  }
}

/** Stet's own part of a thread's data. A thread without it belongs to every field, and is anchored by its mark. */
type Own = Pick<Thread, 'anchor' | 'end'> & { version: number; field: string }

export function readThreads(ydoc: Y.Doc, field: string): Map<string, Thread> {
  const threads = entriesOf(threadArrayOf(ydoc)).flatMap((entry): Thread[] => {
    const { stet: own, ...data } = dataOf(entry) as { stet?: Own }
    if (entry.get('deletedAt') || (own?.field ?? field) !== field) return []
    const resolvedAt = entry.get('resolvedAt') ? timeOf(entry.get('resolvedAt')) : null
    const thread = { ...timesOf(entry), resolvedAt, data, comments: entriesOf(entry.get('comments')).map(readComment) }
    const anchored = { ...thread, anchor: own?.anchor, ...(own?.end && { end: own.end }) }
    return [own?.version === REVIEW_VERSION && isRecordOf('threads', anchored) ? anchored : thread]
  })
  return new Map(threads.map((thread) => [thread.id, thread]))
}

function assign(entry: ThreadMap, values: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(values)) if (!sameValue(entry.get(name), value)) entry.set(name, value)
}

function arrayIn(entry: ThreadMap, name: string): Y.Array<ThreadMap> {
  return entry.get(name) instanceof Y.Array
    ? (entry.get(name) as Y.Array<ThreadMap>)
    : entry.set(name, new Y.Array<ThreadMap>())
}

function append(array: Y.Array<ThreadMap>, values: Record<string, unknown>): ThreadMap {
  const entry = new Y.Map(Object.entries(values))
  array.push([entry])
  return entry
}

/** Writes only what differs from `old`, so that people's concurrent replies and their editors' own data stay. */
export function writeThread(
  ydoc: Y.Doc,
  field: string,
  id: string,
  old: Thread | undefined,
  thread: Thread | null,
  now: string,
): void {
  const existing = entriesOf(threadArrayOf(ydoc)).find((candidate) => candidate.get('id') === id)
  if (!thread) {
    existing?.set('deletedAt', now)
    return
  }
  const entry =
    existing ??
    append(threadArrayOf(ydoc), {
      id,
      createdAt: thread.createdAt,
      deletedAt: null,
      data: { ...thread.data },
      deletedComments: new Y.Array(),
    })
  if (thread.updatedAt !== old?.updatedAt) entry.set('updatedAt', thread.updatedAt)
  if (thread.resolvedAt !== (old?.resolvedAt ?? null)) entry.set('resolvedAt', thread.resolvedAt)
  const { anchor, end } = thread
  if (anchor !== old?.anchor || end !== old?.end)
    entry.set('data', { ...dataOf(entry), stet: { version: REVIEW_VERSION, field, anchor, ...(end && { end }) } })

  const comments = arrayIn(entry, 'comments')
  const stored = (commentId: string): ThreadMap | undefined =>
    entriesOf(comments).find((candidate) => candidate.get('id') === commentId)
  for (const { id: commentId, userId, agentId, data, ...comment } of thread.comments.filter(
    (other) => !old?.comments.includes(other),
  )) {
    const target = stored(commentId) ?? append(comments, { id: commentId })
    assign(target, {
      ...comment,
      data: { userName: userId, ...data, ...dataOf(target), userId, ...(agentId && { agentId }) },
    })
  }
  for (const gone of old?.comments.filter((comment) => !thread.comments.some((other) => other.id === comment.id)) ??
    []) {
    const target = stored(gone.id)!
    append(arrayIn(entry, 'deletedComments'), { ...target.toJSON(), deletedAt: now })
    comments.delete(comments.toArray().indexOf(target), 1)
  }
}
