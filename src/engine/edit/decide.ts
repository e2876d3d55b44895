/**
 * Step two: what becomes of a plan. It looks at what changes in all documents together, never at the commands, so that
 * an undo or an accepted suggestion is judged like any edit. It changes nothing, and throws if the plan is refused.
 */
import { databaseLosses } from '../../databases/guards.ts'
import { clip, StetError } from '../../document/errors.ts'
import { Timeline } from '../../review/history.ts'
import { destruction } from '../../review/losses.ts'
import type { Caller } from '../session/caller.ts'
import { aboutDocument, type Batch, type Plan, type Planned } from './batch.ts'
import { versionsOf } from './plan.ts'

export interface Objections {
  /** Why a person must agree to the change. */
  readonly concerns: readonly string[]
  /** What its commands want to ask, such as a button's "Are you sure?". */
  readonly questions: readonly string[]
}

export type Decision =
  | { readonly kind: 'apply' | 'suggest' }
  | ({ readonly kind: 'ask' } & Objections)
  | { readonly kind: 'preview'; readonly objections: readonly string[] }

function assertSuggestable({ isReviewed }: Caller, batch: Batch, { part, draft, change }: Planned): void {
  const what =
    change.fate || change.renameTo !== undefined
      ? 'Creating, renaming or deleting a document'
      : draft.effects.length + draft.questions.length > 0 && 'A new page, an answer to a form or such a button'
  if (!what) return
  const message = `${isReviewed ? 'Under --review every edit is a suggestion. ' : ''}${what} cannot be suggested.`
  throw aboutDocument(
    new StetError('COMMAND_UNAVAILABLE', message, { reason: isReviewed ? 'host' : 'runtime' }),
    batch,
    part,
  )
}

/** Undoing a creation loses nothing, unless someone has commented on the document since. A redo deletes for real. */
function deletesWork({ change, draft }: Planned): boolean {
  if (change.fate !== 'deleted') return false
  const timeline = new Timeline(draft.history)
  const undone = timeline.changes.find(({ changeId }) => changeId === change.authorship.undoes)
  return !undone || timeline.isUndo(undone) || draft.stored.threads.size + draft.stored.suggestions.size > 0
}

function lossesIn(batch: Batch, plan: Plan): (string | false | undefined)[] {
  const versions = plan.map(({ change }) => ({ name: change.document.name, ...versionsOf(change) }))
  const deleted = plan.filter(deletesWork).map(({ change }) => change.document.name)
  return [
    deleted.length > 0 && `It deletes ${clip(deleted.join(', '), 500)}.`,
    destruction(versions, batch.tally?.lost),
    ...versions.flatMap(({ before, after }) => databaseLosses(before, after)),
    ...plan.flatMap(({ draft }) => [...draft.concerns]),
  ]
}

function concernsOf(caller: Caller, batch: Batch, plan: Plan): string[] {
  const { approve = 'destructive' } = caller.workspace.options
  const stored = plan.filter(({ change }) => !change.document.isTransient)
  const isEdit = stored.some(
    ({ change }) => (change.patch.length > 0 && !change.isCommenting) || change.renameTo !== undefined || change.fate,
  )
  const concerns = [
    ...plan.flatMap(({ guarded }) => guarded),
    caller.isReviewed && isEdit && 'Under --review only a person can apply a change.',
    ...(approve === 'none' ? [] : lossesIn(batch, stored)),
    approve === 'all' && isEdit && 'Under --approve all every edit is asked about.',
  ]
  return [...new Set(concerns.filter((concern) => typeof concern === 'string'))]
}

export function decide(caller: Caller, batch: Batch, plan: Plan): Decision {
  if (batch.suggests) {
    for (const planned of plan) assertSuggestable(caller, batch, planned)
    return { kind: 'suggest' }
  }
  const judged = batch.isApproved ? [] : plan.filter(({ part }) => !part.isImplied)
  const concerns = caller.isPerson ? [] : concernsOf(caller, batch, judged)
  const questions = judged.flatMap(({ draft }) => draft.questions)
  if (batch.mode === 'preview') return { kind: 'preview', objections: [...concerns, ...questions] }
  return concerns.length + questions.length > 0 ? { kind: 'ask', concerns, questions } : { kind: 'apply' }
}
