import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import { find, invalid, scope, text } from '../commands/command.ts'
import { findQuote, type QuoteArgs, wholeText } from '../commands/quotes.ts'
import { addMark, restyle } from '../commands/text.ts'
import { assertMayChange, rowDataFor, rowFinder } from '../databases/discussions.ts'
import { type Block, walk, wholeOf } from '../document/blocks.ts'
import { StetError } from '../document/errors.ts'
import type { Match } from '../document/find.ts'
import type { Projected } from '../document/json.ts'
import { type Attrs, attrsOf, typeOf } from '../document/node.ts'
import { type Comment, newId, type Thread } from '../document/review.ts'
import { isCodeBlock, roleOfMark } from '../document/schema/roles.ts'
import { leavesOf, mapLeaves, type Span } from '../document/text.ts'
import { anchorAt, findLocation, type Location, throughEnd } from './anchors.ts'
import { defineOperation, type Operation, type ReviewDraft } from './review-draft.ts'

/** An editor anchors a thread with a mark on text, or a node around blocks, that has this attribute. */
const THREAD_ATTR = 'data-thread-id'

/** Where the document's own marks and nodes put threads, by thread id. */
export function markedLocations(doc: Node): Map<unknown, Location[]> {
  const locations = new Map<unknown, Location[]>()
  const note = (id: unknown, block: Block, span?: Span): void => {
    const known = locations.get(id) ?? []
    const from = known.at(-1)?.block === block ? known.pop()!.span?.from : undefined
    locations.set(id, known)
    known.push({ block, span: span && { from: from ?? span.from, to: span.to } })
  }
  walk(wholeOf(doc), (block) => {
    if (attrsOf(block.node)[THREAD_ATTR]) note(attrsOf(block.node)[THREAD_ATTR], block)
    if (!block.node.isTextblock || !block.node.children.some((child) => child.marks.length > 0)) return
    for (const leaf of leavesOf(block.node))
      for (const id of leaf.node.marks.flatMap((mark) => attrsOf(mark)[THREAD_ATTR] ?? [])) note(id, block, leaf)
  })
  return locations
}

/** Gives each thread's location in this version, or undefined if it is detached. */
export function threadLocator({ doc, schema }: Projected): (thread: Thread) => Location | undefined {
  const ranges = schema.hints.native?.commentsIn(doc)
  if (ranges) return ({ comments }) => ranges.get(String(comments[0]?.data?.number))
  const mayHaveMarks = schema.marks.forRole('thread') ?? schema.nodes.forRole('threadBlock')
  const rowOf = rowFinder(doc)
  let marked: Map<unknown, Location[]> | undefined
  return (thread) => {
    marked ??= mayHaveMarks ? markedLocations(doc) : new Map()
    const [[mark, ...rest] = [], row] = [marked.get(thread.id), rowOf(thread)]
    if (row && !mark) return { block: row }
    const first = mark
      ? { ...mark, rest }
      : row === null
        ? undefined
        : thread.anchor && findLocation(doc, thread.anchor)
    return first && thread.end ? throughEnd(doc, first, thread.end) : first
  }
}

const assertTakesWrites = (draft: ReviewDraft, thread: Thread, removesOthers = false): void =>
  assertMayChange(thread, removesOthers, (one) => threadLocator(draft)(one))

export function addComment(
  draft: ReviewDraft,
  thread: Thread,
  content: string,
  own = draft.schema.hints.native?.newComment(),
): string {
  assertTakesWrites(draft, thread)
  const { now, writer } = draft
  const comment: Comment = {
    id: newId('m'),
    content,
    data: draft.metadata.commentData,
    ...writer,
    createdAt: now,
    updatedAt: now,
    ...own,
  }
  draft.put('threads', thread.id, { ...thread, updatedAt: now, comments: [...thread.comments, comment] })
  return comment.id
}

function ownComment(draft: ReviewDraft, thread: Thread, id: string): Comment {
  const comment = thread.comments.find((candidate) => candidate.id === id)
  if (!comment)
    throw new StetError('NOT_FOUND', `The thread has no comment ${id}.`, {
      nearest: thread.comments.map((other) => other.id),
    })
  if (comment.userId !== draft.writer.userId)
    throw new StetError('FORBIDDEN', "That is someone else's comment. Answer it with createComment.")
  return comment
}

/** An editor shows only the threads that it finds marked. One without that mark would drop the text, so it must be declared. */
function markThread(draft: ReviewDraft, id: string, matches: () => readonly Match[][]): void {
  const { schema } = draft
  const type = schema.declared && schema.marks.forRole('thread')
  if (!type || !schema.marks.has(type)) return
  restyle(
    draft,
    matches().filter(([first]) => !isCodeBlock(first!.block.node)),
    (node) =>
      node.marks.some((mark) => schema.excludes(typeOf(mark), type))
        ? node.marks
        : addMark(draft, node, type, { [THREAD_ATTR]: id }),
  )
}

function unmark(draft: ReviewDraft, id: string): void {
  if (!draft.schema.marks.forRole('thread')) return
  const changes: [Block, Node][] = []
  const isOther = (mark: Node['marks'][number]): boolean =>
    roleOfMark(mark) !== 'thread' || attrsOf(mark)[THREAD_ATTR] !== id
  walk(wholeOf(draft.doc), (block) => {
    if (block.node.isTextblock)
      changes.push([
        block,
        mapLeaves(block.node, ({ node }) => [node.marks.every(isOther) ? node : node.mark(node.marks.filter(isOther))]),
      ])
  })
  draft.update(changes)
}

const threadId = z.string().min(1)
const commentId = z.string().min(1)
const content = text.min(1).max(20_000)

/** Each operation adds its outcome to the draft's report. */
function threadOperation<Shape extends z.ZodRawShape>(
  op: string,
  args: Shape,
  run: (draft: ReviewDraft, args: z.output<z.ZodObject<Shape>>) => { threadId: string; commentId?: string },
): Operation {
  return defineOperation({
    op,
    args,
    run(draft, given) {
      const { operations = [] } = (draft.report ?? {}) as { operations?: object[] }
      operations.push({ op, ...run(draft, given) })
      draft.report = { operations }
    },
  })
}

function update(draft: ReviewDraft, thread: Thread, change: Partial<Thread>): { threadId: string } {
  assertTakesWrites(draft, thread)
  draft.put('threads', thread.id, { ...thread, ...change, updatedAt: draft.now })
  return { threadId: thread.id }
}

function removeThread(draft: ReviewDraft, thread: Thread): { threadId: string } {
  const removesOthers = thread.comments.some((comment) => comment.userId !== draft.writer.userId)
  assertTakesWrites(draft, thread, removesOthers)
  if (removesOthers) draft.concerns.add("It removes a thread with other people's comments.")
  draft.put('threads', thread.id, null)
  unmark(draft, thread.id)
  return { threadId: thread.id }
}

type Place = Partial<QuoteArgs>

/** On what `place` names and, with `last`, on all from there through what that names. */
function createThread(
  draft: ReviewDraft,
  place: Place,
  content: string,
  last?: Place,
): { threadId: string; commentId: string } {
  if (place.find === undefined && place.target === undefined) throw invalid('find', 'Give "find", "target" or both.')
  // Where the format has comments of its own, a thread goes by its first.
  const own = draft.schema.hints.native?.newComment()
  const id = own?.id ?? crypto.randomUUID()
  const mark = ({ find, ...scope }: Place): Location => {
    const matches = find === undefined ? [] : findQuote(draft, { ...scope, find }).byBlock[0]!
    markThread(draft, id, () => (matches[0] ? [matches] : wholeText(draft, scope.target).byBlock))
    return matches[0]
      ? { block: draft.refresh(matches[0].block)!, span: matches[0] }
      : { block: draft.place(scope.target!) }
  }
  const [location, end] = [mark(place), last && mark(last)]
  return addThread(draft, { id, own, location, end }, content)
}

/** A thread that explains an edit in the same batch. */
export function commentOn(draft: ReviewDraft, { block, span }: Location, content: string, data: Attrs): void {
  const id = crypto.randomUUID()
  if (span) markThread(draft, id, () => [[{ block, ...span, zone: 'prose', cutsAtom: false, inAtom: undefined }]])
  addThread(draft, { id, location: { block: draft.refresh(block)!, ...(span && { span }) }, data }, content)
}

interface NewThread {
  readonly id: string
  readonly own?: Parameters<typeof addComment>[3]
  readonly location: Location
  readonly end?: Location | undefined
  readonly data?: Attrs
}

function addThread(
  draft: ReviewDraft,
  { id, own, location, end, data }: NewThread,
  content: string,
): { threadId: string; commentId: string } {
  const more = data ?? rowDataFor(location.block, location.span !== undefined)
  const thread = {
    id,
    anchor: anchorAt(draft.doc, location),
    ...(end && { end: anchorAt(draft.doc, end) }),
    createdAt: draft.now,
    updatedAt: draft.now,
    resolvedAt: null,
    data: more ? { ...draft.metadata.threadData, ...more } : draft.metadata.threadData,
    comments: [],
  }
  return { threadId: id, commentId: addComment(draft, thread, content, own) }
}

/** For a person's selection, which may run over several blocks. */
export const commentOnSelection = (first: Place, last: Place | undefined): Operation =>
  threadOperation('createThread', { content }, (draft, args) => createThread(draft, first, args.content, last))

export const threadOperations = [
  threadOperation('createThread', { find: find.optional(), content, ...scope }, (draft, args) =>
    createThread(draft, args, args.content),
  ),
  threadOperation('createComment', { threadId, content }, (draft, args) => ({
    threadId: args.threadId,
    commentId: addComment(draft, draft.get('threads', args.threadId), args.content),
  })),
  threadOperation('updateComment', { threadId, commentId, content }, (draft, args) => {
    const thread = draft.get('threads', args.threadId)
    const own = ownComment(draft, thread, args.commentId)
    const edited = { ...own, ...draft.writer, content: args.content, updatedAt: draft.now }
    return {
      ...update(draft, thread, { comments: thread.comments.map((comment) => (comment === own ? edited : comment)) }),
      commentId: own.id,
    }
  }),
  threadOperation('removeComment', { threadId, commentId }, (draft, args) => {
    const thread = draft.get('threads', args.threadId)
    const own = ownComment(draft, thread, args.commentId)
    return {
      ...update(draft, thread, { comments: thread.comments.filter((comment) => comment !== own) }),
      commentId: own.id,
    }
  }),
  threadOperation('removeThread', { threadId }, (draft, args) =>
    removeThread(draft, draft.get('threads', args.threadId)),
  ),
  threadOperation('resolveThread', { threadId }, (draft, args) => {
    const thread = draft.get('threads', args.threadId)
    return update(draft, thread, { resolvedAt: thread.resolvedAt ?? draft.now })
  }),
  threadOperation('unresolveThread', { threadId }, (draft, args) =>
    update(draft, draft.get('threads', args.threadId), { resolvedAt: null }),
  ),
]
