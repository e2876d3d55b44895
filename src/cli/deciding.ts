/** `stet review`, `stet approve` and `stet undo`: a person decides. */
import { StetError } from '../document/errors.ts'
import type { Approval } from '../document/review.ts'
import { eachDocument } from '../engine/each-document.ts'
import { type AcrossResult, executeAnywhere, executeParts, type Part } from '../engine/edit/across.ts'
import { step } from '../engine/edit/commands.ts'
import type { ExecuteResult } from '../engine/edit/results.ts'
import { Call, type Caller } from '../engine/session/caller.ts'
import { patchText } from '../formats/patch-text.ts'
import { applyApproved, stopWaiting } from '../review/approvals.ts'
import { statusOf } from '../review/suggestions.ts'
import type { DocumentRef, Snapshot, StoredDocument } from '../stores/store.ts'
import { type FileOptions, withFile } from './options.ts'
import { assertTerminal, EXIT, print, printDiff, Questions } from './terminal.ts'

class Decider {
  readonly questions = new Questions()

  constructor(
    private readonly caller: Caller,
    /** A document, a folder or a glob. */
    readonly subject: DocumentRef,
  ) {}

  /** The documents that have records of this kind to decide on, or else the one that was named. */
  async refs(kind: 'suggestions' | 'approvals'): Promise<DocumentRef[]> {
    const names = await this.caller.workspace.expand(this.subject.document)
    const refs: DocumentRef[] = []
    const visit = async (stored: StoredDocument, ref: DocumentRef): Promise<boolean> =>
      (await stored.read()).records[kind].size > 0 && refs.push(ref) > 0
    await eachDocument(new Call(this.caller), names ?? [], { visit })
    return names ? refs : [this.subject]
  }

  async read(ref: DocumentRef): Promise<Snapshot> {
    const snapshot = await this.caller.use(ref.document, ref, (stored) => stored.read())
    if (snapshot.records.problem) throw snapshot.records.problem
    return snapshot
  }

  /** Several parts are one change. Prints a refusal or the warnings, and goes on. */
  async run(
    parts: readonly Part[],
    more: { reason?: string | undefined; idempotencyKey?: string | undefined } = {},
  ): Promise<ExecuteResult | AcrossResult | undefined> {
    try {
      const call = new Call(this.caller)
      const result = await (parts.length > 1
        ? executeParts(call, parts, more.reason)
        : executeAnywhere(call, { ...parts[0]!, ...more }))
      for (const warning of result.warnings ?? []) print(process.stderr, `stet: ${warning}`)
      return result
    } catch (error) {
      if (!(error instanceof StetError)) throw error
      print(process.stderr, `stet: ${error.code}: ${error.message}`)
      process.exitCode = EXIT.refused
      return undefined
    }
  }
}

const asDecider = (file: string, options: FileOptions, work: (decider: Decider) => Promise<void>): Promise<void> =>
  withFile(file, options, (caller, document) => {
    const decider = new Decider(caller.asPerson(), { document, field: options.field })
    return work(decider).finally(() => decider.questions.close())
  })

export interface ReviewOptions extends FileOptions {
  readonly list?: boolean
  readonly accept?: string[]
  readonly reject?: string[]
  readonly acceptAll?: boolean
  readonly rejectAll?: boolean
}

type Pending = DocumentRef & { readonly id: string }

async function pendingAt(decider: Decider): Promise<Pending[]> {
  const pending: Pending[] = []
  for (const ref of await decider.refs('suggestions'))
    for (const { id, status } of (await decider.read(ref)).records.suggestions.values())
      if (status === 'pending') pending.push({ ...ref, id })
  return pending
}

async function decideByFlags(
  decider: Decider,
  { accept = [], reject = [], acceptAll, rejectAll }: ReviewOptions,
): Promise<void> {
  const [pending, refs] = [await pendingAt(decider), await decider.refs('suggestions')]
  const refOf = (id: string): DocumentRef | undefined => pending.find((one) => one.id === id) ?? refs[0]
  const parts = refs.flatMap((ref) => {
    const isHere = (other: DocumentRef | undefined): boolean =>
      other?.document === ref.document && other.field === ref.field
    const takesAll = refs.length === 1 || pending.some(isHere)
    const steps = [
      ...reject.filter((id) => isHere(refOf(id))).map((id) => step('suggestion.reject', { id })),
      ...accept.filter((id) => isHere(refOf(id))).map((id) => step('suggestion.accept', { id })),
      ...(acceptAll && takesAll ? [step('suggestion.accept', { all: true })] : []),
      ...(rejectAll && takesAll ? [step('suggestion.reject', { all: true })] : []),
    ]
    return steps.length > 0 ? { ...ref, steps } : []
  })
  if (parts.length > 0 && !(await decider.run(parts))) return
  const left = (await pendingAt(decider)).length
  if (acceptAll && left > 0) process.exitCode = EXIT.refused
  print(process.stdout, `Decided on ${pending.length - left}; ${left} pending.`)
}

export function review(file: string, options: ReviewOptions): Promise<void> {
  if (options.accept || options.reject || options.acceptAll || options.rejectAll)
    return asDecider(file, options, (decider) => decideByFlags(decider, options))
  if (!options.list) assertTerminal('Scripts can use --list, --accept, --reject, --accept-all and --reject-all.')
  return asDecider(file, options, async (decider) => {
    const pending = await pendingAt(decider)
    if (pending.length === 0) print(process.stdout, 'No suggestions are pending.')
    for (const [index, { id, ...ref }] of pending.entries()) {
      const { doc, schema, records } = await decider.read(ref)
      const suggestion = records.suggestions.get(id)
      if (suggestion?.status !== 'pending') continue
      const isStale = statusOf(suggestion, doc, schema) === 'stale'
      const where = ref.document === decider.subject.document ? '' : ` in ${ref.document}`
      const heading = `${index + 1}/${pending.length} ${id}${where} by ${suggestion.agentId ?? suggestion.userId}${isStale ? ' (no longer fits)' : ''}`
      printDiff(
        `\n${heading}${suggestion.reason ? `: ${suggestion.reason}` : ''}\n${patchText(suggestion.patch, 100_000, Infinity)}`,
      )
      if (options.list) continue
      const answer = await decider.questions.choose(
        `${isStale ? '' : '[a]ccept, '}[r]eject, [s]kip or [q]uit?`,
        isStale ? 'rsq' : 'arsq',
      )
      if (answer === undefined || answer === 'q') return
      if (answer !== 's')
        await decider.run([
          { ...ref, steps: [step(answer === 'a' ? 'suggestion.accept' : 'suggestion.reject', { id })] },
        ])
    }
  })
}

export function approve(file: string, id: string | undefined, options: FileOptions): Promise<void> {
  assertTerminal('')
  return asDecider(file, options, async (decider) => {
    // A change to several documents waits in each of them, under one id.
    const waiting = new Map<string, { ref: DocumentRef; approval: Approval }[]>()
    for (const ref of await decider.refs('approvals'))
      for (const approval of (await decider.read(ref)).records.approvals.values())
        if (id === undefined || approval.id === id)
          waiting.set(approval.id, [...(waiting.get(approval.id) ?? []), { ref, approval }])
    if (waiting.size === 0 && id !== undefined) throw new StetError('NOT_FOUND', `No change ${id} is waiting.`)
    if (waiting.size === 0) print(process.stdout, 'No change is waiting.')
    for (const shares of waiting.values()) {
      for (const { approval } of shares) printDiff(`\n${approval.question}`)
      const answer = await decider.questions.choose('Apply it? [y]es, [n]o and discard it, or [s]kip:', 'yns')
      if (answer === undefined) return
      const operations = [stopWaiting, ...(answer === 'y' ? [applyApproved] : [])]
      const parts = shares.map(({ ref, approval }) => ({
        ...ref,
        steps: operations.map((command) => ({ command, args: { approval } })),
      }))
      const { reason, idempotencyKey } = shares[0]!.approval
      if (answer !== 's' && (await decider.run(parts, answer === 'y' ? { reason, idempotencyKey } : {})))
        print(process.stdout, answer === 'y' ? 'Applied.' : 'Discarded.')
    }
  })
}

export function undo(
  file: string,
  changeId: string | undefined,
  options: FileOptions & { redo?: boolean },
): Promise<void> {
  return asDecider(file, options, async (decider) => {
    const result = await decider.run([
      { ...decider.subject, steps: [step(options.redo ? 'history.redo' : 'history.undo', { changeId })] },
    ])
    if (result)
      print(
        process.stdout,
        [
          `${options.redo ? 'Redone' : 'Undone'}, as the change ${result.changeId}.`,
          ...result.blocks.map(({ text }) => `  ${text}`),
          ...('documents' in result ? result.documents.map(({ document }) => `  ${document}`) : []),
        ].join('\n'),
      )
  })
}
