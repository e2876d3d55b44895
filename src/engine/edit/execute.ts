/**
 * The one path for every edit: plan, decide, commit, after commit. One document is a list of one. Each step returns a
 * value, and only refusals are thrown. docs/architecture.md follows an edit through the files.
 */
import { StetError } from '../../document/errors.ts'
import type { OpenDocuments } from '../../stores/store.ts'
import { notifyHost } from '../hooks/notify.ts'
import { Call } from '../session/call.ts'
import type { Commit } from '../session/caller.ts'
import { afterCommit } from './after-commit.ts'
import { askPerson } from './ask.ts'
import { aboutStep, type Batch, type ExecuteRequest, type Plan } from './batch.ts'
import { commit } from './commit.ts'
import { type Decision, decide } from './decide.ts'
import { planBatch } from './plan.ts'
import { prepare } from './prepare.ts'
import { repeatAfter, repeatIn } from './repeat.ts'
import { type ExecuteResult, previewOf, withWarnings } from './results.ts'
import { handToHost, needsHost } from './uploads.ts'
import { withLinks, withPages, withWholeUndo } from './widen.ts'

interface Done {
  readonly result: ExecuteResult
  readonly commits: readonly Commit[]
}

/** Why the documents are let go of. All but `done` are followed by another round. */
type Outcome =
  | ({ readonly kind: 'done' } & Done)
  | { readonly kind: 'widen'; readonly batch: Batch }
  | { readonly kind: 'upload' }
  | (Extract<Decision, { kind: 'ask' }> & { readonly plan: Plan; readonly batch: Batch })

/** The four steps, while this call has the documents to itself. If another process gets in first, they run again. */
async function round(call: Call, given: Batch, open: OpenDocuments): Promise<Outcome> {
  const { caller } = call
  let batch = given
  for (let isFirst = true; ; isFirst = false) {
    const repeated = repeatIn(batch, open.documents)
    if (repeated) return { kind: 'done', result: repeated, commits: [] }
    const wholeUndo = withWholeUndo(caller, batch, open.documents)
    if (wholeUndo) return { kind: 'widen', batch: wholeUndo }

    const plan = await planBatch(call, batch, open.documents, isFirst)
    batch = await withLinks(call, batch, plan)
    if (batch.parts !== given.parts) return { kind: 'widen', batch }
    const decision = decide(caller, batch, plan)
    if (decision.kind === 'preview')
      return { kind: 'done', result: previewOf(caller, batch, plan, decision.objections), commits: [] }
    if (needsHost(caller, batch)) return { kind: 'upload' }
    if (decision.kind === 'ask') return { ...decision, plan, batch }
    const paged = withPages(batch, plan)
    if (paged) return { kind: 'widen', batch: paged }

    const landed = await commit(call, batch, plan, open)
    if (landed) return { kind: 'done', ...(await afterCommit(call, batch, landed)) }
  }
}

/** Waiting for a person or for the host happens between rounds, when nothing is held. */
async function land(call: Call, request: ExecuteRequest): Promise<Done> {
  let batch: Batch | undefined
  try {
    for (batch = await prepare(call, request); ; ) {
      const current: Batch = batch
      const outcome = await call.caller.hold(current.parts, (open) => round(call, current, open))
      if (outcome.kind === 'widen') batch = outcome.batch
      else if (outcome.kind === 'upload') await handToHost(call.caller, batch)
      else if (outcome.kind === 'ask') batch = await askPerson(call, outcome.batch, outcome.plan, outcome)
      else if (batch.refusal) throw batch.refusal
      else return outcome
    }
  } catch (error) {
    if (!(error instanceof StetError)) throw error
    const repeated = await repeatAfter(call, request, error)
    if (repeated) return { result: repeated, commits: [] }
    if (!error.details.mayHaveLanded && error !== batch?.refusal)
      for (const { upload } of batch?.uploads.toReversed() ?? []) upload.discard()
    // A store only knows which document it could not open.
    const { command, document } = error.details
    const step =
      batch?.isWide && command === undefined && batch.parts.find((part) => part.document === document)?.steps[0]
    throw step ? aboutStep(error, step.index) : error
  }
}

export async function execute(call: Call, request: ExecuteRequest): Promise<ExecuteResult> {
  const { caller } = call
  const { result, commits } = await land(call, request)
  const warnings = await notifyHost(caller.workspace, commits, (followUp) => land(new Call(caller), followUp))
  return withWarnings(result, [...caller.takeWarnings(), ...warnings])
}
