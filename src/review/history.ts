/** Undo is a change like any other: the inverse of an earlier patch, rebased. Redo is the undo of an undo. */

import * as z from 'zod'
import { tidy } from '../commands/placing.ts'
import { bodyOf } from '../document/blocks.ts'
import { quote, StetError } from '../document/errors.ts'
import { invert } from '../document/patch/patch.ts'
import { applyPatch } from '../document/patch/rebase.ts'
import type { PastChange, Signature } from '../document/review.ts'
import { schemaForResult } from '../document/schema/stored-patch.ts'
import { defineReviewCommand, type ReviewDraft } from './review-draft.ts'

export const isEdit = (change: PastChange): boolean => change.patch.length > 0 || change.irreversible !== undefined

/** Says of each change whether it is in force, and whether it is an undo (a redo is not). */
export class Timeline {
  readonly changes: PastChange[]
  private readonly undone = new Set<string>()
  private readonly undos = new Set<string>()

  constructor(history: readonly PastChange[]) {
    this.changes = history.filter(isEdit)
    for (const { changeId, undoes } of this.changes) if (undoes && !this.undos.has(undoes)) this.undos.add(changeId)
    for (const { changeId, undoes } of this.changes.toReversed())
      if (undoes && !this.undone.has(changeId)) this.undone.add(undoes)
  }

  isUndone({ changeId }: Pick<PastChange, 'changeId'>): boolean {
    return this.undone.has(changeId)
  }

  isUndo({ changeId }: PastChange): boolean {
    return this.undos.has(changeId)
  }

  /** The change that a plain undo or redo takes back: the agent's own latest in force, or for a person anyone's. */
  nextTo(verb: 'undo' | 'redo', { userId, agentId }: Signature): PastChange | undefined {
    const isOwn = ({ user, agent }: PastChange): boolean =>
      agentId === undefined || (user === userId && agent === agentId)
    return this.changes.findLast(
      (change) =>
        isOwn(change) &&
        !this.isUndone(change) &&
        this.isUndo(change) === (verb === 'redo') &&
        change.irreversible !== 'created',
    )
  }

  get(changeId: string): PastChange {
    const change = this.changes.find((candidate) => candidate.changeId === changeId)
    if (change) return change
    const nearest = this.changes.slice(-5).map((other) => other.changeId)
    throw new StetError(
      'NOT_FOUND',
      `The history has no change ${quote(changeId)}. doc_read with view "history" lists what it keeps.`,
      { nearest },
    )
  }
}

function takeBack(draft: ReviewDraft, change: PastChange): void {
  if (change.irreversible) {
    const why = change.irreversible === 'created' ? 'created the document' : 'was too large to keep'
    throw new StetError('CONFLICT', `The change ${change.changeId} ${why}, and cannot be taken back.`)
  }
  const isExact = draft.doc === draft.base && change.revision === draft.revision
  try {
    const { doc, moved } = applyPatch(invert(change.patch), draft.doc, draft.schema)
    const before = draft.doc
    draft.doc = doc
    for (const key of moved) draft.moved.add(key)
    if (!isExact) {
      tidy(draft, bodyOf(draft.doc))
      draft.schema = schemaForResult(invert(change.patch), before, draft.doc, draft.schema)
    }
  } catch (error) {
    if (!(error instanceof StetError)) throw error
    throw new StetError(
      'CONFLICT',
      `The change ${change.changeId} cannot be taken back without losing later work. ${error.message}`,
      error.details,
    )
  }
  draft.undoes = { changeId: change.changeId, result: draft.doc, isExact }
}

function latest(draft: ReviewDraft, timeline: Timeline, verb: 'undo' | 'redo'): PastChange {
  const change = timeline.nextTo(verb, draft.signature)
  if (change) return change
  throw nothingTo(verb)
}

export const nothingTo = (verb: string): StetError =>
  new StetError(
    'NOT_FOUND',
    `There is no change of yours to ${verb}. For another's, give its "changeId" from view "history".`,
  )

/** One change in the history stands for one undo, so a batch holds one. */
function timelineOf(draft: ReviewDraft): Timeline {
  if (draft.undoes)
    throw new StetError(
      'INVALID_ARGUMENT',
      'A batch can hold one history command. history.restore takes back several changes.',
      { argument: 'op' },
    )
  return new Timeline(draft.history)
}

const changeId = z.string().min(1).describe('From a result, or from view "history"')

const undo = defineReviewCommand({
  op: 'history.undo',
  help: "Take back one change, by default this agent's latest, and keep all that was written since.",
  args: { changeId: changeId.optional() },
  example: {},
  readsHistory: true,
  run(draft, args) {
    const timeline = timelineOf(draft)
    const change = args.changeId ? timeline.get(args.changeId) : latest(draft, timeline, 'undo')
    if (timeline.isUndone(change)) throw new StetError('CONFLICT', `The change ${change.changeId} is already undone.`)
    takeBack(draft, change)
  },
})

const redo = defineReviewCommand({
  op: 'history.redo',
  help: 'Bring back a change that was undone, by default the one that this agent undid last.',
  args: { changeId: changeId.optional() },
  example: {},
  readsHistory: true,
  run(draft, args) {
    const timeline = timelineOf(draft)
    const named = args.changeId === undefined ? undefined : timeline.get(args.changeId)
    const leadsToNamed = (change: PastChange | undefined): boolean =>
      change === named ||
      (change?.undoes !== undefined && leadsToNamed(timeline.changes.find((other) => other.changeId === change.undoes)))
    const isLiveUndo = (change: PastChange): boolean => timeline.isUndo(change) && !timeline.isUndone(change)
    const change = named
      ? timeline.changes.findLast((other) => isLiveUndo(other) && leadsToNamed(other))
      : latest(draft, timeline, 'redo')
    if (!change) throw new StetError('CONFLICT', `The change ${args.changeId} is not undone.`)
    takeBack(draft, change)
  },
})

const restore = defineReviewCommand({
  op: 'history.restore',
  help: 'Go back to just after a change, by taking back all later ones. What was written outside Stet stays.',
  args: { changeId },
  example: { changeId: 'c9e4f97afe6c1' },
  readsHistory: true,
  run(draft, args) {
    const timeline = timelineOf(draft)
    const later = timeline.changes.slice(timeline.changes.indexOf(timeline.get(args.changeId)) + 1)
    for (const change of later.toReversed()) takeBack(draft, change)
    if (later.length > 1) draft.undoes = undefined
  },
})

export const historyCommands = [undo, redo, restore]
