/** Runs a command on a document whose format has its own tracked changes and comments, and settles what it did. */
import { create } from '../../commands/doc.ts'
import type { Location, Native } from '../../document/native.ts'
import { commentOn, explain, markComments, revisingFor, warnOfDetached } from '../../review/native.ts'
import type { ReviewDraft } from '../../review/review-draft.ts'
import type { Batch, NumberedStep } from './batch.ts'

/** A batch's own reason is given once. One that is posted in a thread needs no comment of its own. */
function reasonFor(batch: Batch, draft: ReviewDraft, { args }: NumberedStep): string | undefined {
  const isGiven = Object.values(draft.delta.threads ?? {}).some((thread) =>
    thread?.comments.some(({ content }) => content === batch.reason),
  )
  return args.threadId !== undefined || !draft.writesComments
    ? undefined
    : ((args.reason as string | undefined) ?? (isGiven ? undefined : batch.reason))
}

/** Runs `work`, and marks in the text the comments that it adds and removes. */
function withComments(
  draft: ReviewDraft,
  native: Native,
  work: () => ReadonlyMap<string, readonly Location[]> | undefined,
): void {
  const [threads, written] = [draft.all('threads'), { ...draft.delta.threads }]
  const places = work()
  if (Object.entries(draft.delta.threads ?? {}).every(([id, thread]) => written[id] === thread)) return
  if (!draft.options.isNew) native.assertAllows('comment')
  if (places) markComments(draft, native, threads, places)
}

export function runNatively(
  batch: Batch,
  draft: ReviewDraft,
  step: NumberedStep,
  native: Native,
  run: () => void,
): void {
  const { command, args, index } = step
  const reason = reasonFor(batch, draft, step)
  // The other side should learn why a change of theirs was turned down.
  const decided = command.decides && !!args.reason && native.changesIn(draft.doc).find(({ id }) => id === args.id)
  if (decided && reason) withComments(draft, native, () => commentOn(draft, native, decided, reason))
  withComments(draft, native, () => {
    const [before, causes, movedEarlier] = [draft.doc, draft.causes.length, [...draft.moved]]
    draft.moved.clear()
    try {
      run()
      // The comments of a template go with the body that they are about.
      if (command === create && args.from && (args.content || args.nodes))
        for (const { id } of draft.all('threads')) draft.put('threads', id, null)
      const moved = new Set(draft.moved)
      // These bring back or decide on markup that the file has had, so there is nothing to work out.
      const isSettled = command.decides || (command.appliesStoredPatch && !batch.suggests)
      const isTracked = (batch.suggests || native.tracksAll) && !draft.options.isNew && !isSettled
      if (draft.doc !== before && !draft.options.isNew && !command.appliesStoredPatch)
        native.assertAllows(command.decides ? 'decide' : 'edit')
      if (!isSettled) draft.doc = native.revise(before, draft.doc, { ...revisingFor(draft, isTracked, index), moved })
      if (isTracked && !batch.suggests && draft.doc !== before) {
        draft.warn('The document has Track Changes on, so the edit is tracked, and a person accepts or rejects it.')
        draft.report = { ...draft.report, tracked: true }
      }
      // An approved change has the markers of its comments in its patch.
      if (command.appliesStoredPatch && isSettled) return undefined
      if (draft.doc !== before) warnOfDetached(draft, native, before)
      return isTracked && draft.writesComments
        ? explain(draft, native, before, draft.causes.slice(causes), reason)
        : new Map()
    } finally {
      for (const key of movedEarlier) draft.moved.add(key)
    }
  })
}
