/** One change to the documents of a folder or a glob: all are checked before any is written, and share a `changeId`. */
import { clip, StetError } from '../../document/errors.ts'
import { type Approval, newId, type PastChange } from '../../document/review.ts'
import { byteLength } from '../../formats/pages.ts'
import { patchText } from '../../formats/patch-text.ts'
import { applyApproved, keepWaiting } from '../../review/approvals.ts'
import { nothingTo, Timeline } from '../../review/history.ts'
import { changesNothing, type DocumentRef, type StoredDocument } from '../../stores/store.ts'
import { eachDocument } from '../each-document.ts'
import { Call } from '../session/caller.ts'
import { Batch, type ExecuteRequest, NeedsApproval, type Shared, type Step } from './batch.ts'
import { step } from './commands.ts'
import { attempt, denied, execute, howToReview, waitsForApproval } from './execute.ts'
import { assertWritable } from './policy.ts'
import type { ExecuteResult } from './results.ts'

export interface Part extends DocumentRef {
  readonly steps: readonly Step[]
}

/** A part, and what a run of it showed. */
interface Checked extends Part {
  readonly counts?: { replaced: number; skipped: number } | undefined
  readonly diff?: string | undefined
  readonly approval?: Approval
}

export interface AcrossResult extends Omit<ExecuteResult, 'revision'> {
  documents: (DocumentRef & Partial<Pick<ExecuteResult, 'revision' | 'replaced' | 'suggestionIds'>>)[]
  /** How many changed documents are not listed. */
  moreDocuments?: number
}

function inDocument(error: unknown, { document, field }: DocumentRef): unknown {
  if (!(error instanceof StetError) || error.code === 'CANCELLED') return error
  return new StetError(error.code, `${document}: ${error.message}`, { ...error.details, document, field })
}

function assertSpansDocuments({ steps, ...request }: ExecuteRequest): void {
  const invalid = (argument: string, problem: string): StetError =>
    new StetError('INVALID_ARGUMENT', `"document" names a folder or a glob, where ${problem}.`, { argument })
  for (const name of ['field', 'revision'] as const)
    if (request[name] !== undefined) throw invalid(name, `"${name}" cannot be used`)
  for (const [
    command,
    {
      command: { op },
      args,
    },
  ] of steps.entries()) {
    const isHistory = /^history\.(?:undo|redo)$/.test(op)
    if (!isHistory && !/^(?:text\.|link\.set$)/.test(op))
      throw invalid('op', 'only text.*, link.set, history.undo and history.redo work').with({ command })
    if (isHistory && steps.length > 1) throw invalid('op', `${op} must be the only command`).with({ command })
    const name = ['target', 'threadId'].find((local) => args[local] !== undefined)
    if (name) throw invalid(name, `"${name}" cannot be used`).with({ command })
  }
}

class Across {
  private readonly warnings = new Set<string>()
  private readonly shared: Shared = { changeId: newId('c') }
  /** The indexes of the commands that found their text somewhere. */
  private readonly found = new Set<number>()
  private skipped = 0

  constructor(
    private readonly call: Call,
    private readonly request: ExecuteRequest,
  ) {}

  private requestFor(part: Part, shared = this.shared): ExecuteRequest {
    return {
      ...this.request,
      idempotencyKey: undefined,
      document: part.document,
      field: part.field,
      steps: part.steps,
      shared,
    }
  }

  /** Runs a part without writing. Undefined if it changes nothing. */
  private async check(document: StoredDocument, part: Part, shared = this.shared): Promise<Checked | undefined> {
    const { mode } = this.request
    const batch = new Batch(this.call.quietly(), this.requestFor(part, shared), document)
    try {
      const outcome = await batch.plan(await document.read()).catch((error) => {
        if (error instanceof NeedsApproval) return error
        throw error
      })
      for (const index of part.steps.keys()) if (!batch.misses.has(index)) this.found.add(index)
      this.skipped += shared.concern ? 0 : (batch.draft.counts?.skipped ?? 0)
      if (!(outcome instanceof NeedsApproval) && changesNothing(outcome)) return undefined
      if (mode !== 'preview' && !batch.suggests) document.assertWritable?.()
      for (const warning of batch.draft.warnings) this.warnings.add(`${part.document}: ${warning}`)
      const diff = mode === 'preview' ? patchText(batch.edits, 1000) : undefined
      return {
        ...part,
        counts: batch.draft.counts,
        diff,
        ...(outcome instanceof NeedsApproval && { approval: outcome.approval }),
      }
    } catch (error) {
      throw inDocument(error, part)
    }
  }

  async checkAll(parts: readonly Part[], shared = this.shared): Promise<Checked[]> {
    const checked: Checked[] = []
    for (const [index, part] of parts.entries()) {
      await this.call.step(index, parts.length)
      const one = await this.call.caller.use(part.document, part, (document) => this.check(document, part, shared))
      if (one) checked.push(one)
    }
    return checked
  }

  private async visit(
    names: readonly string[],
    visit: (document: StoredDocument, ref: DocumentRef) => Promise<boolean>,
  ): Promise<void> {
    for (const warning of await eachDocument(this.call, names, { visit })) this.warnings.add(warning)
  }

  private async findParts(names: readonly string[]): Promise<Checked[]> {
    const { steps, document: pattern } = this.request
    const parts: Checked[] = []
    await this.visit(names, async (document, ref) => {
      const part = await this.check(document, { ...ref, steps })
      return part !== undefined && parts.push(part) > 0
    })
    const command = steps.findIndex((_, index) => !this.found.has(index))
    if (command < 0) return parts
    const { find, from } = steps[command]!.args
    const message = `No document in ${pattern} has ${JSON.stringify(clip(String(find ?? from), 80))}. Code and addresses count only if "in" names them.`
    throw new StetError('NOT_FOUND', message, { command, nearest: [], warnings: [...this.warnings].slice(0, 5) })
  }

  /** The documents that have the change which a history command is about. */
  private async undoParts(names: readonly string[], { command, args }: Step): Promise<Part[]> {
    const verb = command.op === 'history.undo' ? 'undo' : 'redo'
    const holders: { ref: DocumentRef; change: PastChange; isDue: boolean }[] = []
    await this.visit(names, async (document, ref) => {
      const timeline = new Timeline(document.history())
      const change = args.changeId
        ? timeline.changes.find(({ changeId }) => changeId === args.changeId)
        : timeline.nextTo(verb, this.call.caller.signature)
      if (change)
        holders.push({
          ref,
          change,
          isDue: timeline.isUndone(change) === (verb === 'redo' && !timeline.isUndo(change)),
        })
      return change !== undefined && args.changeId !== undefined
    })
    const latest = holders.reduce<PastChange | undefined>(
      (last, { change }) => (last && last.time > change.time ? last : change),
      undefined,
    )
    if (!latest)
      throw args.changeId
        ? new StetError('NOT_FOUND', `No document in ${this.request.document} has the change ${args.changeId}.`)
        : nothingTo(verb)
    const own = holders.filter(({ change }) => change.changeId === latest.changeId)
    // One that has been dealt with by itself is passed over, unless all have, which the first then reports.
    const due = own.some(({ isDue }) => isDue) ? own.filter(({ isDue }) => isDue) : own
    return due.map(({ ref }) => ({ ...ref, steps: [{ command, args: { ...args, changeId: latest.changeId } }] }))
  }

  private async earlierResult(names: readonly string[]): Promise<object | undefined> {
    let result: object | undefined
    await this.visit(names, async (document) => {
      result ??= document.history().find((change) => change.idempotencyKey === this.request.idempotencyKey)?.result
      return false
    })
    return result
  }

  /** A person is asked once about all parts. Gives the parts that apply what they agreed to. */
  private async seekApproval(parts: readonly Checked[]): Promise<Checked[]> {
    const { call, request } = this
    const concerns = parts.flatMap(({ approval }) => approval?.question.split('\n', 1) ?? [])
    const all = await this.checkAll(parts, { ...this.shared, concern: 'It is part of a change to several documents.' })
    const heading = `${call.caller.agent} wants to change ${all.length} documents in ${request.document}.`
    const details = all.map(({ document, approval }) => `${document}\n${patchText(approval!.patch, 500)}`)
    const question = clip(
      [heading, ...concerns.slice(0, 3), request.reason && `Its reason: ${request.reason}`, ...details]
        .filter(Boolean)
        .join('\n'),
      4000,
    )
    const answer = await call.ask(
      question,
      all.map(({ approval }) => approval!.patch),
    )
    call.assertActive()
    if (answer === false) throw denied()
    const id = newId('a')
    const settled = all.map((part) => ({
      ...part,
      steps: [{ command: answer ? applyApproved : keepWaiting, args: { approval: { ...part.approval, id } } }],
    }))
    if (answer) return settled
    for (const part of settled) await attempt(call, { ...this.requestFor(part), isSettled: true })
    throw waitsForApproval(call, request, { id, question })
  }

  async run(names: readonly string[]): Promise<AcrossResult> {
    const { steps, mode, idempotencyKey } = this.request
    const earlier = idempotencyKey === undefined ? undefined : await this.earlierResult(names)
    if (earlier) return earlier as AcrossResult
    const parts = steps[0]!.command.readsHistory
      ? await this.checkAll(await this.undoParts(names, steps[0]!))
      : await this.findParts(names)
    if (mode === 'preview') {
      const diff = parts.map((part) => `${part.document}\n${part.diff}`).join('\n')
      return { ...this.resultOf(parts, []), changed: false, diff: clip(diff, this.call.caller.workspace.pageSize / 3) }
    }
    const needsApproval = parts.some(({ approval }) => approval)
    return this.commit(needsApproval ? await this.seekApproval(parts) : parts, needsApproval)
  }

  /** If one cannot be written, those before it are taken back. Once begun, this is not cancelled. */
  async commit(parts: readonly Checked[], isSettled: boolean): Promise<AcrossResult> {
    const results: ExecuteResult[] = []
    const call = new Call(this.call.caller)
    for (const part of parts) {
      // The key goes with the last part, so it is found only once all have landed.
      const ending = part === parts.at(-1) && {
        idempotencyKey: this.request.idempotencyKey,
        shared: { ...this.shared, result: this.resultOf(parts, results) },
      }
      try {
        results.push(await attempt(call, { ...this.requestFor(part), isSettled, ...ending }))
      } catch (error) {
        const failure =
          error instanceof NeedsApproval
            ? new StetError('CONFLICT', 'It changed meanwhile. Send the edit again.')
            : error
        throw await this.takeBack(parts, results, inDocument(failure, part))
      }
    }
    return this.resultOf(parts, results)
  }

  private async takeBack(
    parts: readonly Part[],
    results: readonly ExecuteResult[],
    failure: unknown,
  ): Promise<unknown> {
    const [person, shared] = [new Call(this.call.caller.asPerson()), { changeId: newId('c') }]
    const stuck: string[] = []
    for (const [index, { changeId, suggestionIds = [] }] of results.entries()) {
      const { document, field } = parts[index]!
      const steps = changeId
        ? [step('history.undo', { changeId })]
        : suggestionIds.map((id) => step('suggestion.reject', { id }))
      await attempt(person, {
        document,
        field,
        steps,
        shared,
        reason: 'Another document of this change could not be written.',
      }).catch(() => stuck.push(document))
    }
    if (stuck.length === 0 || !(failure instanceof StetError)) return failure
    const { changeId } = this.shared
    const message = `${failure.message} The change ${changeId} is still in ${stuck.length} documents written before, and history.undo takes it back.`
    return new StetError(failure.code, message, {
      ...failure.details,
      changeId,
      documents: stuck.slice(0, 100),
      mayHaveLanded: true,
    })
  }

  private resultOf(parts: readonly Checked[], results: readonly ExecuteResult[]): AcrossResult {
    const { call, request } = this
    const suggests = request.mode === 'suggest' || (call.caller.isReviewed && !request.steps[0]!.command.decides)
    const changed = parts.length > 0 && !suggests && request.mode !== 'preview'
    let left = call.caller.workspace.pageSize / 2
    const documents = parts
      .map(({ document, field, counts }, i) => ({
        document,
        field,
        revision: results[i]?.revision,
        replaced: counts?.replaced,
        suggestionIds: results[i]?.suggestionIds,
      }))
      .filter((entry) => {
        left -= byteLength(JSON.stringify(entry))
        return left > 0
      })
    const replaced = parts.reduce((sum, { counts }) => sum + (counts?.replaced ?? 0), 0)
    return {
      changed,
      ...(changed && { changeId: this.shared.changeId }),
      ...(replaced + this.skipped > 0 && { replaced, skipped: this.skipped }),
      documents,
      ...(documents.length < parts.length && { moreDocuments: parts.length - documents.length }),
      blocks: [],
      ...(suggests && results.length > 0 && { review: howToReview(call, request) }),
      ...(this.warnings.size > 0 && { warnings: [...this.warnings].slice(0, 20) }),
    }
  }
}

/** As `execute`, where `document` may also be a folder or a glob. */
export async function executeAnywhere(call: Call, request: ExecuteRequest): Promise<ExecuteResult | AcrossResult> {
  const names = request.steps[0]!.command.op === 'doc.create' ? undefined : await call.caller.expand(request.document)
  if (!names) return execute(call, request)
  assertSpansDocuments(request)
  if (request.mode !== 'preview') assertWritable(call.caller)
  return new Across(call, request).run(names)
}

/** A person's decision on several documents, as one change. */
export async function executeParts(
  call: Call,
  parts: readonly Part[],
  reason: string | undefined,
): Promise<AcrossResult> {
  assertWritable(call.caller)
  const across = new Across(call, { ...parts[0]!, reason })
  return across.commit(await across.checkAll(parts), true)
}
