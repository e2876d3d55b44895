/** The one path for every edit: open, run the commands on a draft, diff, judge, commit. */

import { create } from '../../commands/doc.ts'
import type { Effect } from '../../commands/draft.ts'
import { databaseBlocks } from '../../databases/blocks.ts'
import { StetError } from '../../document/errors.ts'
import { toJson } from '../../document/json.ts'
import type { Approval } from '../../document/review.ts'
import { toCommon } from '../../formats/conversion/common.ts'
import { patchText } from '../../formats/patch-text.ts'
import { applyApproved, charactersLost, keepWaiting } from '../../review/approvals.ts'
import type { Operation } from '../../review/review-draft.ts'
import type { Upload } from '../../stores/assets.ts'
import { isMarkdownFile, isSameFormat } from '../../stores/file/file-store.ts'
import { changesNothing, type DocumentRef, isLive, pastChangeOf } from '../../stores/store.ts'
import { assertMayComment } from '../hooks/hooks.ts'
import { aftermath, type FollowUp, type Landed } from '../hooks/notify.ts'
import { Call } from '../session/caller.ts'
import { AlreadyDone, Batch, type ExecuteRequest, NeedsApproval, type Step, unrecorded } from './batch.ts'
import { step } from './commands.ts'
import { assertWritable } from './policy.ts'
import { type ExecuteResult, notesOf, resultOf } from './results.ts'

/** A request with what had to be read before its document is opened. */
interface Prepared extends ExecuteRequest {
  readonly uploads?: readonly Upload[]
  /** Stet makes this change itself, because of another. */
  readonly isFollowUp?: boolean
}

/**
 * Says how the document is to be opened, if the batch begins by creating it. A file is copied byte for byte to another
 * of its format; any other copy is made from the nodes.
 */
async function withCreation(call: Call, request: ExecuteRequest): Promise<Prepared> {
  const [first, ...rest] = request.steps
  if (first?.command !== create) return request
  const { from, ...args } = first.args as { from?: string; content?: string; nodes?: unknown }
  const isFileCopy = (source: string): boolean =>
    !isLive(source) && !isLive(request.document) && isSameFormat(source, request.document)
  if (from === undefined || isFileCopy(from)) return { ...request, create: { from } }
  if (args.content || args.nodes) return { ...request, create: {} }
  const { doc, schema } = await call.caller.use(from, {}, (source) => source.read())
  if (schema.traits.keepsSource || (!isLive(request.document) && isMarkdownFile(request.document)))
    return {
      ...request,
      steps: [{ command: create, args: { converted: toCommon(doc.children, schema, databaseBlocks) } }, ...rest],
      create: {},
    }
  const json = toJson(doc)
  const steps = [{ command: create, args: { ...args, nodes: json.content ?? [] } }, ...rest]
  return { ...request, steps, create: { like: isLive(from) ? json : undefined } }
}

async function withUploads(call: Call, request: Prepared): Promise<Prepared> {
  const [steps, uploads]: [Step[], Upload[]] = [[], []]
  for (const [index, { command, args }] of request.steps.entries()) {
    const failed = (error: unknown): never => {
      throw error instanceof StetError ? error.with({ command: index }) : error
    }
    await command.load?.()
    if (command.uploads) call.caller.assertMaySee(request.document)
    if (command.uploads && args.path !== undefined && call.caller.scope.isRemote)
      failed(
        new StetError('COMMAND_UNAVAILABLE', 'Over HTTP nothing is uploaded by path. Send "data" instead.', {
          reason: 'runtime',
        }),
      )
    const upload =
      command.uploads &&
      (await call.caller.workspace.prepareUpload(request.document, command.uploads, args).catch(failed))
    if (upload) uploads.push(upload)
    steps.push({ command, args: upload ? { ...args, asset: upload.asset } : args })
  }
  return { ...request, steps, uploads }
}

/** One run of the path. Throws `NeedsApproval` and `AlreadyDone`. */
export async function attempt(call: Call, request: Prepared): Promise<ExecuteResult> {
  const { landed, ...result } = await land(call, request)
  const followUp: FollowUp = async (ref, reason, runs) => {
    const steps = runs.map((run) => ({ command: { op: 'follow', args: {}, decides: true as const, run }, args: {} }))
    return (
      (
        await attempt(new Call(call.caller), {
          ...ref,
          reason,
          steps,
          isSettled: true,
          isFollowUp: true,
          standsAlone: true,
        })
      ).failures ?? {}
    )
  }
  const warnings = landed ? await aftermath(call.caller.workspace.hooks, landed, followUp) : []
  return warnings.length > 0 ? { ...result, warnings: [...(result.warnings ?? []), ...warnings] } : result
}

/** Gives the function that removes the page again. */
async function createPage(
  call: Call,
  { document, title, content }: Extract<Effect, { kind: 'page' }>,
): Promise<() => Promise<unknown>> {
  const heading = { type: 'heading', attrs: { level: 1 }, content: [{ type: 'text', text: title }] }
  const steps = [
    step('doc.create', { nodes: [heading] }),
    ...(content.trim() ? [step('block.insert', { content })] : []),
  ]
  const { revision } = await attempt(call.quietly(), { document, steps, create: {}, isSettled: true })
  return () => call.caller.use(document, {}, async (page) => page.remove?.(revision))
}

function land(call: Call, request: Prepared): Promise<ExecuteResult & { landed?: Landed }> {
  const { caller } = call
  const { uploads = [] } = request
  return caller.use(request.document, request, async (document) => {
    const batch = new Batch(call, request, document)
    const planned = await batch.plan(await document.read())
    if (request.mode === 'preview') {
      const diff = patchText(batch.edits, caller.workspace.pageSize / 3)
      return { changed: false, revision: planned.before.revision, diff, blocks: [], ...notesOf(batch) }
    }
    const [name, isCreation] = [document.name, document.isNew]
    let after = planned.before
    const removals: (() => Promise<unknown>)[] = []
    try {
      for (const effect of batch.draft.effects)
        if (effect.kind === 'page') removals.push(await createPage(call, effect))
      for (const upload of document.isTransient ? [] : uploads) await upload.store()
      if ((document.isNew && !request.standsAlone) || !changesNothing(planned))
        after = await document.commit(planned, batch.plan)
    } catch (error) {
      if (error instanceof StetError && error.details.mayHaveLanded) throw error
      for (const upload of uploads.toReversed()) upload.discard()
      await Promise.allSettled(removals.map((remove) => remove()))
      throw error
    }
    if (batch.draft.effects.length > 0 && changesNothing(batch.change))
      unrecorded.set(document, [
        ...(unrecorded.get(document) ?? []).slice(-100),
        pastChangeOf(batch.change, false, after.revision),
      ])
    if (request.tally) request.tally.lost += charactersLost(batch.change.before.doc, batch.change.doc)
    const ref = { document: document.name, field: document.field || undefined }
    const formerName = name === document.name ? undefined : name
    if (after !== planned.before || formerName)
      caller.onCommit?.({
        ref,
        formerName,
        isCreation,
        change: batch.change,
        revision: after.revision,
      })
    await call.pause()
    const memory = caller.recall(document, batch.change.before)
    memory.adopt(after.doc, batch.suggests ? new Map() : batch.draft.successors)
    caller.leave(document, after)
    const skipsAutofill = request.isFollowUp === true || batch.draft.undoes !== undefined
    const { changed, ...rest } = resultOf(batch, after.doc, (block) => memory.idOf(block))
    return {
      changed,
      revision: after.revision,
      ...rest,
      ...(!document.isTransient && {
        landed: { ref, change: batch.change, effects: batch.draft.effects, skipsAutofill },
      }),
      ...(batch.change.renameTo !== undefined && { document: document.name }),
    }
  })
}

export const denied = (): StetError =>
  new StetError('APPROVAL_DENIED', 'The person said no. Nothing was changed; do not send it again.')

export function waitsForApproval(
  { caller }: Call,
  ref: DocumentRef,
  { id, question }: Pick<Approval, 'id' | 'question'>,
): StetError {
  const run = caller.commandLine('approve', ref, id)
  const message = `${question.split('\n')[0]} That needs a person's approval, so nothing was changed. The change waits: they can see and apply it by running: ${run}`
  return new StetError('APPROVAL_REQUIRED', message, { approvalId: id, run })
}

export const howToReview = ({ caller }: Call, ref: DocumentRef): string =>
  `Nothing is applied yet. A person decides by running: ${caller.commandLine('review', ref)}`

/** Asks a person, while no lock is held. Without a clear answer the change waits for `stet approve`. */
async function seekApproval(
  call: Call,
  request: Prepared,
  { approval, questions, own }: NeedsApproval,
): Promise<ExecuteResult> {
  let answer: boolean | undefined = true
  for (const question of questions) answer &&= await call.ask(question, [approval.patch])
  call.assertActive()
  if (answer === false) throw denied()
  // A document that does not exist yet has nowhere to keep a waiting change, and nothing for a patch to be rebased on.
  if (request.create) {
    if (answer) return attempt(call, { ...request, isSettled: true })
    throw new StetError(
      'APPROVAL_REQUIRED',
      'Creating this document needs approval, and nobody gave it. A person can create it with stet call.',
    )
  }
  // The form may have been closed, or the row removed, while the person decided.
  if (answer && own) await attempt(call, { ...request, mode: 'preview' })
  const settled = { ...request, isSettled: true, revision: undefined, reason: approval.reason }
  const run: Operation['run'] = (draft, args) => {
    applyApproved.run(draft, args)
    draft.effects.push(...(own?.effects ?? []))
    draft.report = own?.report
  }
  if (answer) return attempt(call, { ...settled, steps: [{ command: { ...applyApproved, run }, args: { approval } }] })
  if (own)
    throw new StetError(
      'APPROVAL_REQUIRED',
      `${approval.question.split('\n')[0]} That needs a person's answer during the call, and there was none. Nothing was changed.`,
    )
  await attempt(call, { ...settled, idempotencyKey: undefined, steps: [{ command: keepWaiting, args: { approval } }] })
  throw waitsForApproval(call, request, approval)
}

async function settle(call: Call, request: Prepared): Promise<ExecuteResult> {
  const { workspace, user, scope } = call.caller
  const { uploader } = workspace.options
  try {
    // The host's address is needed to make the change, so the batch is tried first, to upload nothing in vain.
    if (uploader && request.uploads?.length && request.mode !== 'preview' && !scope.copies) {
      await attempt(call, { ...request, mode: 'preview' })
      for (const upload of request.uploads) await upload.handTo(uploader, { document: request.document, user })
    }
    return await attempt(call, request)
  } catch (error) {
    if (error instanceof NeedsApproval) return seekApproval(call, request, error)
    throw error
  }
}

export async function execute(call: Call, given: ExecuteRequest): Promise<ExecuteResult> {
  const { caller } = call
  if (given.mode !== 'preview') assertWritable(caller, given.isCommenting)
  if (given.isCommenting || given.steps.some(({ args }) => args.threadId !== undefined))
    await assertMayComment(caller, given.document)
  const request = await withUploads(call, await withCreation(call, given))
  const result = await settle(call, request).catch(async (error): Promise<ExecuteResult> => {
    // A repeated doc.create fails on opening, before the history can be asked.
    const isRepeat =
      request.create && request.idempotencyKey !== undefined && error instanceof StetError && error.code === 'CONFLICT'
    const history = isRepeat
      ? await caller.use(request.document, { field: request.field }, async (document) => document.history())
      : []
    const done =
      error instanceof AlreadyDone
        ? error.change
        : history.find((change) => change.idempotencyKey === request.idempotencyKey)
    if (!done) throw error
    return { changed: false, revision: done.revision, blocks: [], ...done.result }
  })
  return result.suggestionIds?.length ? { ...result, review: howToReview(call, request) } : result
}
