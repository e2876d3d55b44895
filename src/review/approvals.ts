/** Changes that wait for a person. No tool runs these commands: only a front door that has asked one does. */

import * as z from 'zod'
import { orRefusal, StetError } from '../document/errors.ts'
import { sameNode } from '../document/node.ts'
import { invert } from '../document/patch/patch.ts'
import { applyPatch } from '../document/patch/rebase.ts'
import type { Approval, PastChange } from '../document/review.ts'
import { schemaForResult } from '../document/schema/stored-patch.ts'
import { fromFlatPatch } from './flat-records.ts'
import { defineOperation, type Operation, type ReviewDraft } from './review-draft.ts'

const MAX_WAITING = 20

/** Redoes the change's review data on the current records, keeping what people have said since. */
function replayReview(draft: ReviewDraft, { review, createdAt }: Approval): void {
  for (const [id, suggestion] of Object.entries(review.suggestions ?? {})) {
    const status = draft.find('suggestions', id)?.status
    if (suggestion && status !== 'pending')
      throw new StetError('CONFLICT', `The suggestion ${id} has been decided since.`)
    draft.put(
      'suggestions',
      id,
      suggestion && { ...suggestion, decidedBy: draft.signature.userId, decidedAt: draft.now },
    )
  }
  for (const [id, thread] of Object.entries(review.threads ?? {})) {
    const current = draft.find('threads', id)
    const isNewer = ({ updatedAt }: { updatedAt: string }): boolean => updatedAt > createdAt
    const since = current?.comments.filter(isNewer) ?? []
    if (!thread && since.length > 0) throw new StetError('CONFLICT', `Someone has written in the thread ${id} since.`)
    const earlier = thread?.comments.filter((comment) => !since.some((other) => other.id === comment.id)) ?? []
    const merged = thread && {
      ...thread,
      anchor: current?.anchor ?? thread.anchor,
      updatedAt: draft.now,
      comments: [...earlier, ...since],
    }
    if (current || thread?.createdAt === createdAt) draft.put('threads', id, merged)
  }
}

/** False if the batch had other edits beside its undo, which putting the old bytes back would lose. */
function onlyTakesBack(draft: ReviewDraft, { patch, reading }: PastChange): boolean {
  const { base, doc, schema, options } = draft
  const projected = { doc: base, schema, source: options.source }
  const undone = orRefusal(() =>
    applyPatch(reading === undefined ? fromFlatPatch(invert(patch), projected) : invert(patch), base, schema),
  )
  return !(undone instanceof StetError) && sameNode(undone.doc, doc)
}

function approvalCommand(op: string, run: (draft: ReviewDraft, approval: Approval) => void): Operation {
  return defineOperation({
    op,
    args: { approval: z.custom<Approval>() },
    decides: true,
    appliesStoredPatch: true,
    run: (draft, { approval }) => run(draft, approval),
  })
}

/** An approval is bound to its patch: that is rebased, and the commands are not run again. */
export const applyApproved = approvalCommand('approval.apply', (draft, approval) => {
  if (approval.fate && approval.revision !== draft.revision)
    throw new StetError('CONFLICT', `The document that was to be ${approval.fate} has been changed since.`)
  const replacesIt = ({ time, irreversible, fate, renamedTo }: PastChange): boolean =>
    time > approval.createdAt && (irreversible === 'created' || !!fate || !!renamedTo)
  if (draft.history.some(replacesIt))
    throw new StetError('CONFLICT', 'The document of that name is another one by now.')
  const patch = draft.patchFor(approval.patch, approval.isFlat === true)
  draft.apply(patch)
  draft.author = approval
  ;[draft.renameTo, draft.fate] = [approval.renameTo, approval.fate]
  const undone = draft.history.findLast(({ changeId }) => changeId === approval.undoes)
  const isExact = undone?.revision === draft.revision && onlyTakesBack(draft, undone)
  if (approval.undoes) draft.undoes = { changeId: approval.undoes, result: draft.doc, isExact }
  if (!isExact) draft.schema = schemaForResult(patch, draft.base, draft.doc, draft.schema)
  replayReview(draft, approval)
  if (draft.find('approvals', approval.id)) draft.put('approvals', approval.id, null)
})

export const keepWaiting = approvalCommand('approval.wait', (draft, approval) => {
  draft.put('approvals', approval.id, approval)
  for (const { id } of draft.all('approvals').slice(0, -MAX_WAITING)) draft.put('approvals', id, null)
})

/** Fails if someone else has just dealt with it, so that it cannot be applied twice. */
export const stopWaiting = approvalCommand('approval.close', (draft, { id }) =>
  draft.put('approvals', draft.get('approvals', id).id, null),
)
