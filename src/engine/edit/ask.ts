/** Asks a person about a plan, and turns their answer into the batch that comes next. */
import { basename, dirname, join } from 'node:path'
import { clip, StetError } from '../../document/errors.ts'
import { type Approval, type ApprovalShare, newId, type OtherShare } from '../../document/review.ts'
import { FOR_PEOPLE } from '../../formats/plain-wording.ts'
import { applyApproved, keepWaiting, stopWaiting } from '../../review/approvals.ts'
import type { Operation } from '../../review/review-draft.ts'
import { commonFolder } from '../../stores/file/folders.ts'
import { changesNothing, type DocumentRef } from '../../stores/store.ts'
import type { Call } from '../session/call.ts'
import type { Caller } from '../session/caller.ts'
import type { Batch, ExecuteRequest, Part, Plan, Planned, Step } from './batch.ts'
import { step } from './commands.ts'
import type { Objections } from './decide.ts'
import { describeChanges } from './results.ts'

/** The length of a change in a dialog of the client's, and where it waits and can be scrolled. */
const [BRIEF, WHOLE] = [3000, 100_000]

/** `stet approve` may serve another folder than this process, so a waiting change has absolute paths. */
const absolute = ({ workspace }: Caller, name: string): string => workspace.pathOf(name) ?? name

function questionAbout(
  { agent }: Caller,
  batch: Batch,
  plan: Plan,
  concerns: readonly string[],
  length: number,
): string {
  const { change } = plan[0]!
  const reasons = [...new Set(plan.flatMap((one) => one.change.authorship.reason ?? []))].join('\n')
  const removedComments = plan.flatMap(({ change: { before, review } }) =>
    Object.entries(review.threads ?? {}).flatMap(([id, thread]) =>
      thread ? [] : (before.records.threads.get(id)?.comments ?? []),
    ),
  )
  const isFolder = !batch.isIndivisible && !plan.some(({ part }) => part.document === batch.document)
  const subject =
    plan.length > 1 ? `${plan.length} documents${isFolder ? ` in ${batch.document}` : ''}` : change.document.name
  const lines = [
    `${agent} wants to change ${subject}. ${clip(concerns.join(' '), 1500)}`,
    reasons && `Its reason: ${clip(reasons, 500)}`,
    ...removedComments.map(({ userId, content }) => `[-${userId}: ${clip(JSON.stringify(content), 200)}-]`),
    describeChanges(plan, length, plan.length > 1, FOR_PEOPLE),
  ]
  return lines.filter(Boolean).join('\n')
}

function shareOf(caller: Caller, { change, draft }: Planned): ApprovalShare {
  const { patch, review, renameTo, before, authorship } = change
  const { fate } = draft
  return {
    patch,
    review,
    renameTo: renameTo && join(dirname(absolute(caller, renameTo)), basename(renameTo)),
    fate,
    revision: fate && before.revision,
    undoes: authorship.undoes,
  }
}

function otherShareOf(caller: Caller, planned: Planned): OtherShare {
  const { part, change } = planned
  const ref = { document: absolute(caller, change.document.name), field: part.field }
  if (!part.create) return { ...ref, ...shareOf(caller, planned) }
  const commands = part.steps
    .filter(({ index }) => !planned.misses.has(index))
    .map(({ command: { op }, args: { data: _, from, ...args } }) => ({
      ...args,
      op,
      ...(op === 'doc.create' && part.copied
        ? { from: absolute(caller, part.copied.name), fromRevision: part.copied.revision }
        : { from }),
    }))
  return { ...ref, commands }
}

/** The step that applies what the person saw. It still has the counts, effects and report that the commands gave. */
function approvedStep({ part, draft: shown }: Planned, approval: Approval): Step {
  const run: Operation['run'] = (draft) => {
    // The form may have been closed, or the row removed, while the person decided. Only the commands can tell.
    if (shown.effects.length + shown.questions.length > 0) {
      const rollBack = draft.checkpoint()
      for (const { command, args } of part.steps) command.run(draft, args)
      rollBack()
    }
    applyApproved.run(draft, { approval })
    draft.effects.push(...shown.effects)
    Object.assign(draft, { linksUpdated: shown.linksUpdated, counts: shown.counts, report: shown.report })
  }
  return { command: { ...applyApproved, run }, args: { reason: approval.reason } }
}

/** Where `stet approve` finds the change, and serves all its documents. */
function whereItWaits(caller: Caller, batch: Batch, holder: Planned, plan: Plan): DocumentRef {
  if (batch.folderSteps.length > 0 && !batch.isIndivisible) return batch
  const names = plan.flatMap(({ change, part }) =>
    [change.document.name, change.renameTo ?? [], part.copied?.name ?? []].flat(),
  )
  const [own, ...paths] = [holder.change.document.name, ...names].map((name) => caller.workspace.pathOf(name))
  const folder = own && commonFolder([own, ...paths.filter((path) => path !== undefined)])
  return folder && folder !== dirname(own) ? { document: folder } : holder.part
}

/** Without a clear answer the change is stored, to wait for `stet approve`. */
export async function askPerson(
  call: Call,
  batch: Batch,
  whole: Plan,
  { concerns, questions }: Objections,
): Promise<Batch> {
  const { caller } = call
  const plan = whole.filter(
    ({ change, draft }) => !changesNothing(change) || draft.effects.length + draft.questions.length > 0,
  )
  const about = (some: Plan, length: number): string =>
    questionAbout(caller, batch, some, concerns.length > 0 ? concerns : questions, length)
  const question = about(plan, BRIEF)
  let answer: boolean | undefined = true
  for (const one of concerns.length > 0 ? [...questions, question] : questions)
    answer &&= await call.ask(
      one,
      plan.map(({ change }) => change.patch),
    )
  call.assertActive()
  if (answer === false)
    throw new StetError('APPROVAL_DENIED', 'The person said no. Nothing was changed; do not send it again.')

  const { idempotencyKey } = batch
  const repeated = plan
    .flatMap(({ draft }) => draft.all('approvals'))
    .find((one) => idempotencyKey !== undefined && one.idempotencyKey === idempotencyKey)
  const id = repeated?.id ?? newId('a')
  const approvalOf = (planned: Planned): Approval => {
    const { user: userId, agent: agentId, reason } = planned.change.authorship
    return {
      id,
      question: about([planned], WHOLE),
      ...shareOf(caller, planned),
      reason,
      idempotencyKey,
      userId,
      agentId,
      createdAt: planned.draft.now,
    }
  }
  const withSteps = ({ part }: Planned, ...steps: Step[]): Part => ({
    ...part,
    steps: steps.map((one) => ({ ...one, index: part.steps[0]!.index })),
    mayBeGone: true,
    revision: undefined,
    planned: undefined,
  })
  const next = { ...batch, isApproved: true, folderSteps: [] }
  // A new document has nothing that a patch could be rebased on, so its commands run again.
  if (answer)
    return {
      ...next,
      parts: plan.map((one) => (one.part.create ? one.part : withSteps(one, approvedStep(one, approvalOf(one))))),
    }

  const [headline, existing] = [question.split('\n')[0], plan.filter(({ change }) => !change.document.isNew)]
  const holder = existing[0]
  if (!holder)
    throw new StetError(
      'APPROVAL_REQUIRED',
      'Creating this document needs approval, and nobody gave it. A person can create it with stet call.',
    )
  if (holder.change.document.isTransient || plan.some(({ draft }) => draft.effects.length + draft.questions.length > 0))
    throw new StetError(
      'APPROVAL_REQUIRED',
      `${headline} That needs a person's answer during the call, and there was none. Nothing was changed.`,
    )
  // An indivisible change waits in one document, so that nobody can approve a part of it.
  const waitsAsOne = batch.isIndivisible || existing.length < plan.length
  const others = waitsAsOne ? plan.filter((one) => one !== holder).map((one) => otherShareOf(caller, one)) : undefined
  const parts = existing.map((one) => {
    if (others && one !== holder) return withSteps(one)
    const approval = others ? { ...approvalOf(one), question: about(plan, WHOLE), others } : approvalOf(one)
    return withSteps(one, { command: keepWaiting, args: { approval } })
  })
  const run = caller.commandLine('approve', whereItWaits(caller, batch, holder, plan), id)
  const message = `${headline} That needs a person's approval, so nothing was changed. The change waits: they can see and apply it ${caller.hasReviewView ? 'here, if you call doc_review now, or ' : ''}by running: ${run}`
  const refusal = new StetError('APPROVAL_REQUIRED', message, { approvalId: id, run })
  return { ...next, parts, idempotencyKey: undefined, isIndivisible: false, refusal }
}

/** The request by which a person applies or discards a waiting change, given its share in each document that has it. */
export function answerTo(
  shares: readonly (DocumentRef & { approval: Approval })[],
  isApproved: boolean,
): ExecuteRequest {
  const { approval: first, ...own } = shares[0]!
  const steps = shares.flatMap(({ approval, ...ref }): Step[] => {
    const args = { ...(shares.length > 1 && ref), approval }
    const others = (approval.others ?? []).flatMap(({ document, field, ...share }): Step[] =>
      'commands' in share
        ? share.commands.map(({ op, ...given }) => step(op, { ...given, document, field }))
        : [
            {
              command: applyApproved,
              args: {
                document,
                field,
                approval: {
                  ...approval,
                  renameTo: undefined,
                  fate: undefined,
                  undoes: undefined,

                  ...share,
                },
              },
            },
          ],
    )
    return [{ command: stopWaiting, args }, ...(isApproved ? [{ command: applyApproved, args }, ...others] : [])]
  })
  const { reason, idempotencyKey, others } = first
  return { ...own, steps, ...(isApproved && { reason, idempotencyKey, isIndivisible: others !== undefined }) }
}
