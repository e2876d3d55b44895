/** Undo is a change like any other: the inverse of an earlier patch, rebased. Redo is the undo of an undo. */

import * as z from 'zod'
import { tidy } from '../commands/placing.ts'
import { bodyOf } from '../document/blocks.ts'
import { quote, StetError } from '../document/errors.ts'
import { invert } from '../document/patch/patch.ts'
import type { PastChange, Signature } from '../document/review.ts'
import { schemaForResult } from '../document/schema/stored-patch.ts'
import { defineOperation, defineReviewCommand, type ReviewDraft } from './review-draft.ts'

export const isEdit = ({ patch, irreversible, fate, renamedFrom, suggestions }: PastChange): boolean =>
  patch.length > 0 || (irreversible ?? fate ?? renamedFrom ?? suggestions) !== undefined

/** The suggestions whose status the draft changes, as they were before. */
export function decidedIn({ delta, stored }: ReviewDraft): PastChange['suggestions'] {
  const before = Object.entries(delta.suggestions ?? {}).flatMap(([id, now]) => {
    const old = stored.suggestions.get(id)
    return old && now && old.status !== now.status ? old : []
  })
  return before.length > 0 ? before : undefined
}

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

  /** The change that `history.undo` or `history.redo` takes back. For a redo, that is the undo of the change named. */
  choose(verb: 'undo' | 'redo', changeId: string | undefined, signature: Signature): PastChange {
    const named = changeId === undefined ? this.nextTo(verb, signature) : this.get(changeId)
    if (!named) throw nothingTo(verb)
    if (changeId === undefined || (verb === 'undo' && !this.isUndone(named))) return named
    if (verb === 'undo') throw new StetError('CONFLICT', `The change ${changeId} is already undone.`)
    const leadsToNamed = (change: PastChange | undefined): boolean =>
      change === named ||
      (change?.undoes !== undefined && leadsToNamed(this.changes.find((other) => other.changeId === change.undoes)))
    const undo = this.changes.findLast(
      (change) => this.isUndo(change) && !this.isUndone(change) && leadsToNamed(change),
    )
    if (!undo) throw new StetError('CONFLICT', `The change ${changeId} is not undone.`)
    return undo
  }
}

/** Deletes a document that the change created, restores one that it deleted, and renames back one that it renamed. */
function reverseFate(draft: ReviewDraft, change: PastChange, isExact: boolean): void {
  const { changeId, fate, renamedFrom } = change
  const conflict = (problem: string): StetError =>
    new StetError('CONFLICT', `The change ${changeId} cannot be taken back: ${problem}.`)
  if (draft.options.isNew !== (fate === 'deleted'))
    throw conflict(draft.options.isNew ? 'the document is gone' : 'another document has the name of the one it deleted')
  if (fate && !isExact) throw conflict(`the document that it ${fate} has been changed since`)
  draft.fate = fate && (fate === 'created' ? 'deleted' : 'restored')
  draft.renameTo = renamedFrom ?? draft.renameTo
}

function takeBack(draft: ReviewDraft, change: PastChange): void {
  if (change.irreversible) {
    const why = change.irreversible === 'created' ? 'created the document' : 'was too large to keep'
    throw new StetError('CONFLICT', `The change ${change.changeId} ${why}, and cannot be taken back.`)
  }
  const isExact = draft.doc === draft.base && change.revision === draft.revision
  reverseFate(draft, change, isExact)
  try {
    const patch = draft.patchFor(invert(change.patch), change.reading === undefined)
    const before = draft.doc
    draft.apply(patch)
    if (!isExact) {
      tidy(draft, bodyOf(draft.doc))
      draft.schema = schemaForResult(patch, before, draft.doc, draft.schema)
    }
  } catch (error) {
    if (!(error instanceof StetError)) throw error
    throw new StetError(
      'CONFLICT',
      `The change ${change.changeId} cannot be taken back without losing later work. ${error.message}`,
      error.details,
    )
  }
  for (const old of change.suggestions ?? []) {
    const isPending = draft.find('suggestions', old.id)?.status === 'pending'
    if (isPending !== (old.status === 'pending')) draft.put('suggestions', old.id, old)
  }
  draft.undoes = { changeId: change.changeId, result: draft.doc, isExact, patch: invert(change.patch) }
}

export const nothingTo = (verb: string): StetError =>
  new StetError(
    'NOT_FOUND',
    `There is no change of yours to ${verb}. For another's, give its "changeId" from view "history". A plain doc.create or doc.rename is not undone.`,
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
  appliesStoredPatch: true,
  takesBack: 'undo',
  run: (draft, args) => takeBack(draft, timelineOf(draft).choose('undo', args.changeId, draft.signature)),
})

const redo = defineReviewCommand({
  op: 'history.redo',
  help: 'Bring back a change that was undone, by default the one that this agent undid last.',
  args: { changeId: changeId.optional() },
  example: {},
  appliesStoredPatch: true,
  takesBack: 'redo',
  run: (draft, args) => takeBack(draft, timelineOf(draft).choose('redo', args.changeId, draft.signature)),
})

const restore = defineReviewCommand({
  op: 'history.restore',
  help: 'Go back to just after a change, by taking back all later ones. What was written outside Stet stays.',
  args: { changeId },
  example: { changeId: 'c9e4f97afe6c1' },
  appliesStoredPatch: true,
  run(draft, args) {
    const timeline = timelineOf(draft)
    const later = timeline.changes.slice(timeline.changes.indexOf(timeline.get(args.changeId)) + 1)
    const wider = later.find((change) => change.isIndivisible || change.fate)
    if (wider)
      throw new StetError(
        'CONFLICT',
        `The later change ${wider.changeId} concerns more than this document's content. Take each change back with history.undo.`,
      )
    for (const change of later.toReversed()) takeBack(draft, change)
    if (later.length > 1) draft.undoes = undefined
  },
})

/** One document's part in taking back an indivisible change. */
export const undoShare = defineOperation({
  op: 'history.undo',
  args: { changeId },
  appliesStoredPatch: true,
  run(draft, args) {
    const isReviewOnly = draft.history.some((change) => change.changeId === args.changeId && !isEdit(change))
    if (!isReviewOnly) takeBack(draft, timelineOf(draft).choose('undo', args.changeId, draft.signature))
  },
})

export const historyCommands = [undo, redo, restore]
