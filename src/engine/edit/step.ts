/** Runs one command on a draft. Each must leave the document valid, so that a refusal can name the one at fault. */
import type { Node } from 'prosemirror-model'
import { create } from '../../commands/doc.ts'
import { findSection } from '../../commands/find-section.ts'
import { lacksHooks, noHost } from '../../databases/effects.ts'
import { guardDatabases } from '../../databases/guards.ts'
import { orRefusal, StetError } from '../../document/errors.ts'
import type { Hunk } from '../../document/patch/patch.ts'
import { jsonText } from '../../formats/patch-text.ts'
import { type Cause, traceOf } from '../../review/causes.ts'
import type { ReviewDraft } from '../../review/review-draft.ts'
import { addComment } from '../../review/threads.ts'
import type { Caller } from '../session/caller.ts'
import type { Batch, NumberedStep, Step } from './batch.ts'
import { fitsSchema } from './commands.ts'
import { runNatively } from './native.ts'
import { assertValid } from './validity.ts'

type Texts = Record<string, string | undefined>

/** Throws for a change that a lock forbids. Gives the reasons for which a person must agree to it. */
export const guard = ({ workspace }: Caller, before: Node, after: Node, isRestoring: boolean): string[] =>
  guardDatabases(before, after, { hasForms: workspace.hooks.forms !== undefined, isRestoring })

function assertAvailable(caller: Caller, draft: ReviewDraft, { command }: Step): void {
  if (draft.fate === 'deleted')
    throw new StetError('CONFLICT', 'An earlier command of this batch deleted the document.')
  if (!caller.isPerson && lacksHooks(caller.workspace.hooks, command.hooks)) throw noHost(command.op)
  if (fitsSchema(command, draft.schema)) return
  const message = command.needs
    ? `${command.op} needs a ${command.needs[0]}, which the schema lacks.${draft.schema.advice}`
    : `${command.op} is only for Word files.`
  throw new StetError('COMMAND_UNAVAILABLE', message, { reason: 'schema' })
}

/** Ties the blocks that a step changed to that step, so that its suggestions get its reason. */
function causeOf({ command, args }: Step, draft: ReviewDraft, before: Node): Cause {
  const { target, reason, threadId, all } = args as Texts
  const isDivisible = command.isDivisible || !!all
  return { ...traceOf(before, draft.doc, target ? draft.keyOfId(target) : undefined), isDivisible, reason, threadId }
}

/** Posts the reason in the thread that a step names, once for the batch. */
function reply(draft: ReviewDraft, threadId: string, reason: string | undefined): void {
  const thread = draft.get('threads', threadId)
  const last = thread.comments.at(-1)
  if (reason && !(last?.content === reason && last.createdAt === draft.now)) addComment(draft, thread, reason)
  if (reason) draft.repliedTo.add(threadId)
}

/** A read shows pending suggestions, so a quote that is missing may be of text that is only suggested. */
function explainMiss(draft: ReviewDraft, error: StetError, find: string | undefined): StetError {
  if (error.code !== 'NOT_FOUND' || find === undefined) return error
  const wouldHave = ({ b }: Hunk): boolean =>
    'nodes' in b
      ? b.nodes.some((node) => jsonText(node).includes(find))
      : 'content' in b && (b.prefix + b.content.map(jsonText).join('') + b.suffix).includes(find)
  const suggestion = draft.all('suggestions').find(({ patch }) => patch.some(wouldHave))
  if (!suggestion) return error
  const message = `That text is only there with the pending suggestion ${suggestion.id}. Quote the text without it, or have it decided first.`
  return new StetError('CONFLICT', message, { suggestionId: suggestion.id })
}

const hasSection = (draft: ReviewDraft, { section }: Step['args']): boolean =>
  section === undefined || !(orRefusal(() => findSection(draft, section as string, 'place')) instanceof StetError)

/** Gives what `guard` says of the step. If the step fails and the batch may go on without it, gives its error. */
export function runStep(caller: Caller, batch: Batch, draft: ReviewDraft, step: NumberedStep): string[] | StetError {
  const { command, args, original, index, folder } = step
  const { find, from, id, reason = batch.reason, threadId } = args as Texts
  const rollBack = batch.standsAlone ? draft.checkpoint() : undefined
  if (folder !== undefined && draft.fate === 'deleted') return new StetError('NOT_FOUND', 'It has been deleted.')
  try {
    assertAvailable(caller, draft, step)
    const [before, causes] = [draft.doc, draft.causes.length]
    const { native } = draft.schema.hints
    let concerns: string[] = []
    const run = (): void => {
      command.run(draft, original ? { ...args, original, isSuggested: batch.suggests } : args)
      // Going back to exactly what was there may bring back a fault that was there.
      if (!(draft.undoes?.isExact && draft.undoes.result === draft.doc))
        assertValid(before, draft.doc, draft.schema, draft.options.maxDepth)
      // Each step is guarded, or a batch could lift a lock, use that, and put the lock back.
      concerns = guard(caller, before, draft.doc, command.appliesStoredPatch || command === create)
      if (batch.suggests && !native && draft.causes.length === causes) draft.causes.push(causeOf(step, draft, before))
      if (threadId !== undefined && !batch.isCommenting) reply(draft, threadId, reason)
    }
    if (native) runNatively(batch, draft, step, native, run)
    else run()
    return concerns
  } catch (error) {
    if (!(error instanceof StetError)) throw error
    const isMiss = error.code === 'NOT_FOUND' && (find ?? from ?? id) !== undefined
    // In one document, a section that is not there is a mistake even if the quote is optional.
    const isAbsent = isMiss && (folder !== undefined || (args.optional === true && hasSection(draft, args)))
    if (isAbsent && args.optional && args.all) draft.count(0, 0)
    if (!batch.standsAlone && !isAbsent) throw explainMiss(draft, error, find).with({ command: index })
    rollBack?.()
    return error
  }
}
