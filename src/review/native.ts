/** Review in a document whose format has tracked changes and comments of its own. See `document/native.ts`. */
import type { Node } from 'prosemirror-model'
import { pathOf } from '../document/blocks.ts'
import { quote } from '../document/errors.ts'
import type { CommentRanges, Location, Native, NativeChange, Revising } from '../document/native.ts'
import { keyOf } from '../document/node.ts'
import type { Comment, Records, Thread } from '../document/review.ts'
import { inlineText } from '../document/text.ts'
import { textDifferences } from '../document/words.ts'
import { findLocation, textAt } from './anchors.ts'
import type { Cause } from './causes.ts'
import type { ListedSuggestion } from './home.ts'
import type { ReviewDraft } from './review-draft.ts'
import { addComment } from './threads.ts'

const numberOf = ({ data }: Comment): string => String(data?.number)

/** Each command of a batch has a millisecond of its own, so that its changes can be decided by themselves. */
export const revisingFor = (draft: ReviewDraft, isTracked: boolean, index = 0): Revising => ({
  author: draft.writer.userId,
  time: new Date(Date.parse(draft.now) + index).toISOString(),
  isNew: draft.options.isNew,
  isTracked,
  upload: (address) => draft.embedded.get(address),
  warn: draft.warn,
})

/** The changes that have markup of this batch. */
export function ownChanges(draft: ReviewDraft, native: Native, before: Node): NativeChange[] {
  const known = new Map(native.changesIn(before).map((change) => [change.id, change]))
  const textOf = (change: NativeChange | undefined): string | undefined => change?.parts.map(({ text }) => text).join()
  return native
    .changesIn(draft.doc)
    .filter((change) => change.userId === draft.writer.userId && textOf(known.get(change.id)) !== textOf(change))
}

/** Of several fixes in one paragraph, each has the change that removes or adds its words. */
function changeFor(cause: Cause, changes: ReadonlyMap<number, NativeChange[]>): NativeChange | undefined {
  const [key] = cause.keys
  const [old = '', now = ''] = cause.versionsOf(key!)?.map(inlineText) ?? []
  const [gap] = textDifferences(old, now)
  const near = changes.get(key!) ?? []
  const distance = ({ parts }: NativeChange): number => Math.abs((parts[0]!.span?.from ?? 0) - (gap?.fromB ?? 0))
  const has = ({ parts }: NativeChange, text: string): boolean =>
    text === '' || parts.some((part) => part.text.includes(text))
  const fitting = near.filter(
    (one) => gap && has(one, old.slice(gap.fromA, gap.toA)) && has(one, now.slice(gap.fromB, gap.toB)),
  )
  return (fitting.length > 0 ? fitting : near).toSorted((a, b) => distance(a) - distance(b))[0]
}

/** Begins a thread on a change. Gives what it covers, by its id. */
export function commentOn(
  draft: ReviewDraft,
  native: Native,
  change: NativeChange,
  content: string,
): Map<string, Location[]> {
  const all = change.parts.filter(({ block }) => block.parent && native.takesComments(block))
  // The halves of a move are far apart, and the comment is on the first.
  const gap = all.findIndex(({ block }, n) => n > 0 && Math.abs(pathOf(block)[0]! - pathOf(all[n - 1]!.block)[0]!) > 1)
  if (all.length === 0) {
    draft.warn('There are no comments in headers and footers, so the reason is only in the history.')
    return new Map()
  }
  const own = native.newComment()
  addComment(
    draft,
    { id: own.id, createdAt: draft.now, updatedAt: draft.now, resolvedAt: null, comments: [] },
    content,
    own,
  )
  return new Map([[own.id, gap < 0 ? all : all.slice(0, gap)]])
}

/** Puts each reason on its change as a comment. One that the batch has given before is not repeated. */
export function explain(
  draft: ReviewDraft,
  native: Native,
  before: Node,
  causes: readonly Cause[],
  reason: string | undefined,
): Map<string, Location[]> {
  const places = new Map<string, Location[]>()
  const changes = reason || causes.some((cause) => cause.reason) ? ownChanges(draft, native, before) : []
  const comment = (change: NativeChange | undefined, content: string): void => {
    for (const [id, parts] of change ? commentOn(draft, native, change, content) : []) places.set(id, parts)
  }
  const byBlock = new Map<number, NativeChange[]>()
  for (const change of changes) {
    const key = keyOf(change.parts[0]!.block.node)
    byBlock.set(key, [...(byBlock.get(key) ?? []), change])
  }
  for (const cause of causes) if (cause.reason) comment(changeFor(cause, byBlock), cause.reason)
  if (reason && changes.length > 0) comment(changes[0], reason)
  return places
}

/** Gives the comments that came since `known` their markers in the text, and takes away those of the ones that went. */
export function markComments(
  draft: ReviewDraft,
  native: Native,
  known: readonly Thread[],
  places: ReadonlyMap<string, readonly Location[]>,
): void {
  const threads = draft.all('threads')
  const [old, now] = [known, threads].map((all) => new Set(all.flatMap(({ comments }) => comments.map(numberOf)))) as [
    Set<string>,
    Set<string>,
  ]
  const added: CommentRanges['added'] = threads.flatMap(({ id, anchor, end, comments }) =>
    comments.flatMap((comment, n) =>
      old.has(numberOf(comment))
        ? []
        : {
            number: numberOf(comment),
            on:
              n > 0
                ? numberOf(comments[n - 1]!)
                : (places.get(id) ?? [anchor!, end ?? []].flat().map((one) => findLocation(draft.doc, one)!)),
          },
    ),
  )
  draft.doc = native.withComments(draft.doc, { added, removed: new Set([...old].filter((number) => !now.has(number))) })
}

/** A comment that begins on a change belongs to it, and is its reason if the same author wrote both. */
export function withReasons(
  listed: readonly ListedSuggestion[],
  { threads }: Records,
  places: ReadonlyMap<string, Location>,
): ListedSuggestion[] {
  const byBlock = new Map<Node, { thread: Thread; place: Location }[]>()
  for (const thread of threads.values()) {
    const place = places.get(numberOf(thread.comments[0]!))
    if (place) byBlock.set(place.block.node, [...(byBlock.get(place.block.node) ?? []), { thread, place }])
  }
  return listed.map((one) => {
    const near = one.marked.flatMap(({ block, span }) =>
      (byBlock.get(block.node) ?? []).filter(
        ({ place }) => !span || !place.span || (place.span.from <= span.to && span.from <= place.span.to),
      ),
    )
    const own = near.find(({ thread }) => thread.comments[0]!.userId === one.about.userId)
    const threadId = (own ?? near[0])?.thread.id
    return threadId
      ? { ...one, about: { ...one.about, threadId, reason: own && String(own.thread.comments[0]!.content) } }
      : one
  })
}

export function warnOfDetached(draft: ReviewDraft, native: Native, before: Node): void {
  for (const { id, comments, resolvedAt } of draft.all('threads')) {
    const [was, is] = [before, draft.doc].map((doc) =>
      resolvedAt || !comments[0] ? undefined : native.commentsIn(doc).get(numberOf(comments[0])),
    )
    if (was && !is) draft.warn(`The thread ${id} on ${quote(textAt(was))} is detached now: its text is gone.`)
  }
}
