/** Taking back a run's own changes, and nothing that anyone else has done. */

import { StetError } from '../document/errors.ts'
import { invert } from '../document/patch/patch.ts'
import { applyPatch } from '../document/patch/rebase.ts'
import type { Step } from '../engine/edit/batch.ts'
import { step, stepThat } from '../engine/edit/commands.ts'
import { execute } from '../engine/edit/execute.ts'
import { Call } from '../engine/session/call.ts'
import type { Caller, Commit } from '../engine/session/caller.ts'
import { stopWaiting } from '../review/approvals.ts'
import { Timeline } from '../review/history.ts'
import { splitPatch } from '../review/split.ts'

/** The steps that take back each part of a change which can stand without the others. */
const partsOf = ({ patch, before, doc }: Commit['change']): Step[] =>
  splitPatch(patch, before.doc, doc).map((part) => {
    const run: Step['command']['run'] = (draft) => {
      draft.doc = applyPatch(invert(part.patch), draft.doc, draft.schema, draft.base).doc
    }
    return stepThat('history.undo', run)
  })

/** False if some of it stays. Comments do, as they stay out of undo. */
async function takeBackOne(person: Caller, { ref, formerName, change, revision }: Commit): Promise<boolean> {
  const { changeId, isIndivisible } = change.authorship
  if (change.fate === 'created' && !isIndivisible)
    return person.use(ref.document, ref, async (stored) => (await stored.remove?.(revision)) ?? false)
  const { records, isUndone } = await person.use(ref.document, { ...ref, mayBeGone: true }, async (stored) => ({
    records: (await stored.read()).records,
    isUndone: new Timeline(stored.history()).isUndone({ changeId }),
  }))
  const proposed = Object.values(change.review.suggestions ?? {}).flatMap((made) =>
    made?.status === 'pending' ? (records.suggestions.get(made.id) ?? []) : [],
  )
  const waiting = Object.values(change.review.approvals ?? {}).flatMap((made) =>
    made && records.approvals.has(made.id) ? made : [],
  )
  const isEdit = (change.patch.length > 0 && !change.isCommenting) || change.fate || (formerName && isIndivisible)
  const steps = [
    ...proposed.filter(({ status }) => status === 'pending').map(({ id }) => step('suggestion.reject', { id })),
    ...waiting.map((approval) => ({ command: stopWaiting, args: { approval } })),
    ...(isEdit && !isUndone ? [step('history.undo', { changeId })] : []),
    ...(formerName && !isIndivisible ? [step('doc.rename', { to: formerName })] : []),
  ]
  const request = { ...ref, reason: 'The run was discarded.', standsAlone: !isIndivisible }
  const { failures = {}, document = ref.document } =
    steps.length > 0 ? await execute(new Call(person), { ...request, steps }) : {}
  const failed = steps.filter((_, index) => index in failures)
  if (failed.some(({ command }) => command.op === 'history.undo'))
    await execute(new Call(person), { ...request, document, steps: partsOf(change) })
  const hasCommented = Object.values(change.review.threads ?? {}).some(
    (thread) => thread?.comments !== change.before.records.threads.get(thread?.id ?? '')?.comments,
  )
  return (
    failed.length === 0 &&
    !hasCommented &&
    !change.isCommenting &&
    proposed.every(({ status }) => status !== 'accepted')
  )
}

/** Goes from the latest back. One that would cost someone's later work stays, and the others are still tried. */
export async function takeBack(
  caller: Caller,
  commits: readonly Commit[],
  onCommit: (commit: Commit) => void,
): Promise<boolean> {
  const person = Object.assign(caller.asPerson(), { onCommit })
  let isComplete = true
  for (const commit of commits.toReversed()) {
    const isDone = await takeBackOne(person, commit).catch((error) => {
      if (error instanceof StetError) return false
      throw error
    })
    isComplete &&= isDone
  }
  return isComplete
}
