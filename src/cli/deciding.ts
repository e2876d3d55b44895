/** `stet review`, `stet approve` and `stet undo`: a person decides. */
import { StetError } from '../document/errors.ts'
import { type AcrossResult, executeAnywhere, executeParts, type Part } from '../engine/across.ts'
import { Call, type Caller } from '../engine/caller.ts'
import { step } from '../engine/commands.ts'
import { eachDocument } from '../engine/each-document.ts'
import type { ExecuteResult } from '../engine/results.ts'
import { patchText } from '../formats/patch-text.ts'
import { applyApproved, stopWaiting } from '../review/approvals.ts'
import type { Approval } from '../review/records.ts'
import { statusOf } from '../review/suggestions.ts'
import type { Place, Snapshot, StoredDocument } from '../stores/store.ts'
import { type FileOptions, withFile } from './options.ts'
import { assertTerminal, EXIT, print, printDiff, Questions } from './terminal.ts'

class Desk {
  readonly questions = new Questions()

  constructor(
    private readonly caller: Caller,
    /** A document, a folder or a glob. */
    readonly subject: Place,
  ) {}

  /** The documents that have records of this kind to decide on, or else the one that was named. */
  async places(kind: 'suggestions' | 'approvals'): Promise<Place[]> {
    const names = await this.caller.workspace.expand(this.subject.document)
    const places: Place[] = []
    const visit = async (stored: StoredDocument, place: Place): Promise<boolean> =>
      (await stored.read()).records[kind].size > 0 && places.push(place) > 0
    await eachDocument(new Call(this.caller), names ?? [], { visit })
    return names ? places : [this.subject]
  }

  async read(place: Place): Promise<Snapshot> {
    const snapshot = await this.caller.use(place.document, place, (stored) => stored.read())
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

const atDesk = (file: string, options: FileOptions, work: (desk: Desk) => Promise<void>): Promise<void> =>
  withFile(file, options, (caller, document) => {
    const desk = new Desk(caller.asPerson(), { document, field: options.field })
    return work(desk).finally(() => desk.questions.close())
  })

export interface ReviewOptions extends FileOptions {
  readonly list?: boolean
  readonly accept?: string[]
  readonly reject?: string[]
  readonly acceptAll?: boolean
  readonly rejectAll?: boolean
}

type Pending = Place & { readonly id: string }

async function pendingAt(desk: Desk): Promise<Pending[]> {
  const pending: Pending[] = []
  for (const place of await desk.places('suggestions'))
    for (const { id, status } of (await desk.read(place)).records.suggestions.values())
      if (status === 'pending') pending.push({ ...place, id })
  return pending
}

async function decideByFlags(
  desk: Desk,
  { accept = [], reject = [], acceptAll, rejectAll }: ReviewOptions,
): Promise<void> {
  const [pending, places] = [await pendingAt(desk), await desk.places('suggestions')]
  const placeOf = (id: string): Place | undefined => pending.find((one) => one.id === id) ?? places[0]
  const parts = places.flatMap((place) => {
    const isHere = (other: Place | undefined): boolean =>
      other?.document === place.document && other.field === place.field
    const takesAll = places.length === 1 || pending.some(isHere)
    const steps = [
      ...reject.filter((id) => isHere(placeOf(id))).map((id) => step('suggestion.reject', { id })),
      ...accept.filter((id) => isHere(placeOf(id))).map((id) => step('suggestion.accept', { id })),
      ...(acceptAll && takesAll ? [step('suggestion.accept', { all: true })] : []),
      ...(rejectAll && takesAll ? [step('suggestion.reject', { all: true })] : []),
    ]
    return steps.length > 0 ? { ...place, steps } : []
  })
  if (parts.length > 0 && !(await desk.run(parts))) return
  const left = (await pendingAt(desk)).length
  if (acceptAll && left > 0) process.exitCode = EXIT.refused
  print(process.stdout, `Decided on ${pending.length - left}; ${left} pending.`)
}

export function review(file: string, options: ReviewOptions): Promise<void> {
  if (options.accept || options.reject || options.acceptAll || options.rejectAll)
    return atDesk(file, options, (desk) => decideByFlags(desk, options))
  if (!options.list) assertTerminal('Scripts can use --list, --accept, --reject, --accept-all and --reject-all.')
  return atDesk(file, options, async (desk) => {
    const pending = await pendingAt(desk)
    if (pending.length === 0) print(process.stdout, 'No suggestions are pending.')
    for (const [index, { id, ...place }] of pending.entries()) {
      const { doc, schema, records } = await desk.read(place)
      const suggestion = records.suggestions.get(id)
      if (suggestion?.status !== 'pending') continue
      const isStale = statusOf(suggestion, doc, schema) === 'stale'
      const where = place.document === desk.subject.document ? '' : ` in ${place.document}`
      const heading = `${index + 1}/${pending.length} ${id}${where} by ${suggestion.agentId ?? suggestion.userId}${isStale ? ' (no longer fits)' : ''}`
      printDiff(
        `\n${heading}${suggestion.reason ? `: ${suggestion.reason}` : ''}\n${patchText(suggestion.patch, 100_000, Infinity)}`,
      )
      if (options.list) continue
      const answer = await desk.questions.choose(
        `${isStale ? '' : '[a]ccept, '}[r]eject, [s]kip or [q]uit?`,
        isStale ? 'rsq' : 'arsq',
      )
      if (answer === undefined || answer === 'q') return
      if (answer !== 's')
        await desk.run([
          { ...place, steps: [step(answer === 'a' ? 'suggestion.accept' : 'suggestion.reject', { id })] },
        ])
    }
  })
}

export function approve(file: string, id: string | undefined, options: FileOptions): Promise<void> {
  assertTerminal('')
  return atDesk(file, options, async (desk) => {
    // A change to several documents waits in each of them, under one id.
    const waiting = new Map<string, { place: Place; approval: Approval }[]>()
    for (const place of await desk.places('approvals'))
      for (const approval of (await desk.read(place)).records.approvals.values())
        if (id === undefined || approval.id === id)
          waiting.set(approval.id, [...(waiting.get(approval.id) ?? []), { place, approval }])
    if (waiting.size === 0 && id !== undefined) throw new StetError('NOT_FOUND', `No change ${id} is waiting.`)
    if (waiting.size === 0) print(process.stdout, 'No change is waiting.')
    for (const shares of waiting.values()) {
      for (const { approval } of shares) printDiff(`\n${approval.question}`)
      const answer = await desk.questions.choose('Apply it? [y]es, [n]o and discard it, or [s]kip:', 'yns')
      if (answer === undefined) return
      const operations = [stopWaiting, ...(answer === 'y' ? [applyApproved] : [])]
      const parts = shares.map(({ place, approval }) => ({
        ...place,
        steps: operations.map((command) => ({ command, args: { approval } })),
      }))
      const { reason, idempotencyKey } = shares[0]!.approval
      if (answer !== 's' && (await desk.run(parts, answer === 'y' ? { reason, idempotencyKey } : {})))
        print(process.stdout, answer === 'y' ? 'Applied.' : 'Discarded.')
    }
  })
}

export function undo(
  file: string,
  changeId: string | undefined,
  options: FileOptions & { redo?: boolean },
): Promise<void> {
  return atDesk(file, options, async (desk) => {
    const result = await desk.run([
      { ...desk.subject, steps: [step(options.redo ? 'history.redo' : 'history.undo', { changeId })] },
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
