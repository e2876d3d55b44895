/** Review in a document whose format has tracked changes and comments of its own. See `document/native.ts`. */
import type { Node } from 'prosemirror-model'
import type { CommentRanges, Location, Native, NativeChange, Revising } from '../document/native.ts'
import { keyOf } from '../document/node.ts'
import type { Comment, Thread } from '../document/review.ts'
import { inlineText } from '../document/text.ts'
import { textDifferences } from '../document/words.ts'
import { findLocation } from './anchors.ts'
import type { Cause } from './causes.ts'
import type { ReviewDraft } from './review-draft.ts'
import { addComment } from './threads.ts'

const numberOf = ({ data }: Comment): string => String(data?.number)

export const revisingFor = (draft: ReviewDraft, isTracked: boolean): Revising => ({
  author: draft.writer.userId,
  time: draft.now,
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
    const parts = change?.parts.filter(({ block }) => native.takesComments(block)) ?? []
    if (change && parts.length === 0)
      draft.warn('There are no comments in headers and footers, so the reason is only in the history.')
    if (parts.length === 0) return
    const own = native.newComment()
    addComment(
      draft,
      { id: own.id, createdAt: draft.now, updatedAt: draft.now, resolvedAt: null, comments: [] },
      content,
      own,
    )
    places.set(own.id, parts)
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
  const added: CommentRanges['added'] = threads.flatMap(({ id, anchor, comments }) =>
    comments.flatMap((comment, n) =>
      old.has(numberOf(comment))
        ? []
        : {
            number: numberOf(comment),
            on: n > 0 ? numberOf(comments[n - 1]!) : (places.get(id) ?? [findLocation(draft.doc, anchor!)!]),
          },
    ),
  )
  draft.doc = native.withComments(draft.doc, { added, removed: new Set([...old].filter((number) => !now.has(number))) })
}
