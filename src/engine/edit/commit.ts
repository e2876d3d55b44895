/** Step three: stores the plan, as edits or as suggestions, in all its documents or in none. */
import { BlockIds } from '../../document/ids.ts'
import { followEdit } from '../../review/follow.ts'
import { ownChanges } from '../../review/native.ts'
import { suggest } from '../../review/suggestion-records.ts'
import { changesNothing, type OpenDocuments, type Snapshot } from '../../stores/store.ts'
import type { Call } from '../session/call.ts'
import { aboutDocument, type Batch, type Plan, type Planned } from './batch.ts'
import { resultOf, type Share } from './results.ts'

/** A share with the document's version after the commit. */
export interface Landed extends Share {
  readonly after: Snapshot
  /** The document's name before it. */
  readonly nameBefore: string
  readonly isStored: boolean
}

/** A batch may have become indivisible since it was planned, by repairing links. */
function applied(planned: Planned, { isIndivisible }: Batch): Share {
  const { change, draft } = planned
  if (change.patch.length > 0) followEdit(draft)
  return isIndivisible
    ? { ...planned, change: { ...change, authorship: { ...change.authorship, isIndivisible } } }
    : planned
}

/** The document stays as it is, and its review data gets the edits. Where a format tracks changes, they are in it. */
function suggested(planned: Planned, batch: Batch): Share {
  const { draft, change } = planned
  const { native } = draft.schema.hints
  if (native) return { ...planned, suggestionIds: ownChanges(draft, native, draft.base).map(({ id }) => id) }
  try {
    const suggestionIds = suggest(draft, change.patch, batch.reason)
    const authorship = { ...change.authorship, undoes: undefined }
    return {
      ...planned,
      suggestionIds,
      change: { ...change, authorship, doc: change.before.doc, patch: [], isExactUndo: undefined },
    }
  } catch (error) {
    throw aboutDocument(error, batch, planned.part)
  }
}

/** Gives undefined, having changed nothing, if a document has moved on since the plan was made. */
export async function commit(
  { caller }: Call,
  batch: Batch,
  plan: Plan,
  open: OpenDocuments,
): Promise<Landed[] | undefined> {
  const shares = plan.map((planned) => (batch.suggests ? suggested(planned, batch) : applied(planned, batch)))
  const hasKey = batch.idempotencyKey !== undefined
  // A button that only calls the host changes nothing, but the history must have its key, or a retry would press it again.
  const stored = shares.filter(({ change, draft }) => !changesNothing(change) || (hasKey && draft.effects.length > 0))
  const changes = stored.map(({ change }) => change)
  if (hasKey && changes.length > 0) {
    const result = resultOf(caller, batch, shares, ({ change }) => ({
      doc: change.doc,
      revision: changes.includes(change) ? undefined : change.before.revision,
      idOf: (block) => BlockIds.of(change.doc, change.before.doc).idOf(block),
    }))
    changes[0] = { ...changes[0]!, result }
  }
  const names = shares.map(({ change }) => change.document.name)
  if (!changes[0]?.document.isTransient)
    for (const { upload } of changes.length > 0 ? batch.uploads : []) await upload.store()
  const snapshots = changes.length > 0 ? await open.commit(changes) : []
  const afters = new Map(stored.map((share, index) => [share, snapshots?.[index]]))
  return (
    snapshots &&
    shares.map((share, index) => ({
      ...share,
      after: afters.get(share) ?? share.change.before,
      nameBefore: names[index]!,
      isStored: afters.has(share),
    }))
  )
}
