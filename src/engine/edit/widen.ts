/** Some batches turn out to concern documents that they do not name. They are then planned again, with those. */
import { newPagesOf } from '../../databases/commands/page.ts'
import { orRefusal, StetError } from '../../document/errors.ts'
import { mayBreakLinks } from '../../links/at-risk.ts'
import { Timeline, undoShare } from '../../review/history.ts'
import type { StoredDocument } from '../../stores/store.ts'
import type { Call } from '../session/call.ts'
import type { Caller } from '../session/caller.ts'
import type { Batch, Plan, Planned } from './batch.ts'
import { step } from './commands.ts'

/** The batch with a part for each page that it creates. Undefined if it needs no more. */
export function withPages(batch: Batch, plan: Plan): Batch | undefined {
  const pages = plan.flatMap(({ draft }) => newPagesOf(draft))
  const missing = pages.filter(({ document }) => !batch.parts.some((part) => part.document === document))
  const parts = missing.map(({ document, commands }) => ({
    document,
    create: {},
    isImplied: true,
    steps: commands.map(([op, args]) => ({ ...step(op, args), index: 0 })),
  }))
  return parts.length > 0 ? { ...batch, parts: [...batch.parts, ...parts] } : undefined
}

/** The batch with the steps that repair the links which it would break, or with warnings of them. */
export async function withLinks(call: Call, batch: Batch, plan: Plan): Promise<Batch> {
  const isAtRisk = ({ change, draft }: Planned): boolean =>
    change.renameTo !== undefined ||
    change.fate === 'deleted' ||
    draft.departures.length > 0 ||
    (change.patch.length > 0 && mayBreakLinks(change.before.doc, change.doc))
  // A change to several documents that is taken back or was approved has had its links seen to. Typing gets no warnings.
  const isSettled =
    batch.areLinksFollowed || batch.isApproved || (batch.isIndivisible && plan.some(({ draft }) => draft.undoes))
  const isWanted = !isSettled && (!call.caller.isPerson || plan.some(({ draft }) => draft.updatesLinks))
  if (!isWanted || !plan.some(isAtRisk)) return batch
  const { followLinks } = await import('../links/follow.ts')
  return { ...(await followLinks(call, batch, plan)), areLinksFollowed: true }
}

/**
 * If the batch undoes or redoes an indivisible change: the same batch, doing so in all that change's documents. A deleted
 * document is opened again too, as the change that is undone left it.
 */
export function withWholeUndo(caller: Caller, batch: Batch, documents: readonly StoredDocument[]): Batch | undefined {
  for (const [position, part] of batch.parts.entries()) {
    const undo = part.steps.find(({ command }) => command.takesBack)
    if (!undo) continue
    const [document, { command, args, index }] = [documents[position]!, undo]
    const timeline = new Timeline(document.history())
    const change = orRefusal(() =>
      timeline.choose(command.takesBack!, args.changeId as string | undefined, caller.signature),
    )
    if (change instanceof StetError) continue
    const { changeId, isIndivisible } = change
    const extent = isIndivisible || !batch.isWide ? document.extentOf?.(changeId) : undefined
    const others = (extent?.documents.filter(({ wasNew }) => !wasNew).length ?? 1) - 1
    if (!isIndivisible && others > 0)
      caller.warn(
        `The change ${changeId} was also made to ${others} other documents. For those, give their folder as "document".`,
      )
    if (!isIndivisible && document.isNew && part.deletedBy !== changeId)
      return { ...batch, parts: batch.parts.with(position, { ...part, deletedBy: changeId }) }
    if (!isIndivisible) continue
    if (!extent)
      throw new StetError(
        'CONFLICT',
        `The change ${changeId} cannot be taken back: the record of its documents is gone.`,
        { command: index },
      )
    const shares = [{ command: undoShare, args: { changeId, reason: args.reason }, index }]
    const rest = batch.parts.map((other) => ({ ...other, steps: other.steps.filter((one) => one.index !== index) }))
    const parts = [
      ...extent.documents.map(({ document: name, field }) => ({
        document: name,
        field,
        mayBeGone: true,
        mayBeAnyFile: true,
        deletedBy: changeId,
        steps: shares,
      })),
      ...rest.filter(({ steps, revision }) => steps.length > 0 || revision !== undefined),
    ]
    // The document that was named stays first, since the result's revision is that one's.
    parts.sort((a, b) => Number(b.document === document.name) - Number(a.document === document.name))
    return { ...batch, parts, isIndivisible, isWide: batch.isWide || extent.documents.length > 1 }
  }
  return undefined
}
