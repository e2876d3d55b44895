/** What follows each command in a document whose format has its own tracked changes and comments. */
import type { Node } from 'prosemirror-model'
import type { Native } from '../../document/native.ts'
import { explain, markComments, revisingFor, warnOfDetached } from '../../review/native.ts'
import type { ReviewDraft } from '../../review/review-draft.ts'
import type { Batch, Step } from './batch.ts'

/** Call it before the step, and the function that it gives after. */
export function settling(
  batch: Batch,
  draft: ReviewDraft,
  { command, args }: Step,
  native: Native,
): (before: Node) => void {
  const [threads, causes, written] = [draft.all('threads'), draft.causes.length, { ...draft.delta.threads }]
  return (before) => {
    const isChanged = draft.doc !== before
    // These bring back or decide on markup that the file has had, so there is nothing to work out.
    const isSettled = command.decides || (command.readsHistory && !batch.suggests)
    const isTracked = (batch.suggests || native.tracksAll) && !draft.options.isNew && !isSettled
    if (isChanged && !draft.options.isNew && !command.readsHistory)
      native.assertAllows(command.decides ? 'decide' : 'edit')
    if (!isSettled) draft.doc = native.revise(before, draft.doc, revisingFor(draft, isTracked))
    if (isTracked && !batch.suggests && draft.doc !== before) {
      draft.warn('The document has Track Changes on, so the edit is tracked, and a person accepts or rejects it.')
      draft.report = { ...draft.report, tracked: true }
    }
    if (isChanged && !command.readsHistory) warnOfDetached(draft, native, before)
    const isSaid = (text: unknown): boolean =>
      Object.values(draft.delta.threads ?? {}).some((thread) =>
        thread?.comments.some(({ content }) => content === text),
      )
    const reason =
      args.threadId === undefined
        ? ((args.reason as string | undefined) ?? (isSaid(batch.reason) ? undefined : batch.reason))
        : undefined
    const places =
      isTracked && draft.writesComments ? explain(draft, native, before, draft.causes.slice(causes), reason) : new Map()
    if (Object.entries(draft.delta.threads ?? {}).every(([id, thread]) => written[id] === thread)) return
    if (!draft.options.isNew) native.assertAllows('comment')
    // An approved change has its markers in its patch.
    if (!command.readsHistory) markComments(draft, native, threads, places)
  }
}
