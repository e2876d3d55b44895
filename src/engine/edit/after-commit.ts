/** Step four: brings the caller's memory of ids up to date, and makes the result. The host's hooks follow. */
import { effectsOf } from '../../databases/effects.ts'
import { charactersLost } from '../../review/losses.ts'
import type { Call } from '../session/call.ts'
import type { Commit } from '../session/caller.ts'
import type { Batch } from './batch.ts'
import type { Landed } from './commit.ts'
import { type ExecuteResult, resultOf } from './results.ts'

export async function afterCommit(
  call: Call,
  batch: Batch,
  landed: readonly Landed[],
): Promise<{ result: ExecuteResult; commits: Commit[] }> {
  const { caller } = call
  const commits: Commit[] = []
  for (const { change, draft, after, nameBefore, isStored } of landed) {
    const { name, field } = change.document
    const commit = {
      ref: { document: name, field: field || undefined },
      formerName: name === nameBefore ? undefined : nameBefore,
      change,
      effects: effectsOf(draft),
      revision: after.revision,
    }
    if (batch.tally) batch.tally.lost += charactersLost(change.before.doc, change.doc)
    if (isStored) caller.onCommit?.(commit)
    if (isStored || commit.effects.length > 0) commits.push(commit)
  }
  for (const { change, draft, after } of landed) {
    await call.pause()
    caller.recall(change.document, change.before).adopt(after.doc, batch.suggests ? new Map() : draft.successors)
    caller.leave(change.document, after)
  }
  const result = resultOf(caller, batch, landed, ({ change, after }) => ({
    doc: after.doc,
    revision: after.revision,
    idOf: (block) => caller.recall(change.document, after).idOf(block),
  }))
  return { result, commits }
}
