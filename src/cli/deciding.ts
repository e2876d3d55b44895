/** `stet review`, `stet approve` and `stet undo`: a person decides. */

import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { StetError } from '../document/errors.ts'
import type { Approval } from '../document/review.ts'
import { eachDocument } from '../engine/each-document.ts'
import { answerTo } from '../engine/edit/ask.ts'
import type { ExecuteRequest, Step } from '../engine/edit/batch.ts'
import { step } from '../engine/edit/commands.ts'
import { execute } from '../engine/edit/execute.ts'
import type { ExecuteResult } from '../engine/edit/results.ts'
import { Call } from '../engine/session/call.ts'
import type { Caller } from '../engine/session/caller.ts'
import type { ListedSuggestion } from '../review/home.ts'
import { isChosen, pendingIn } from '../review/suggestions.ts'
import { Stamp } from '../stores/file/disk.ts'
import { commonFolder } from '../stores/file/folders.ts'
import { pathsChangedWith } from '../stores/file/intent.ts'
import { sideFileOf } from '../stores/file/state-folder.ts'
import type { DocumentRef, Snapshot, StoredDocument } from '../stores/store.ts'
import { withProgress } from './progress.ts'
import { assertTerminal, EXIT, print, printDiff, printRefusal, Questions } from './terminal.ts'
import { type FileOptions, withFile } from './workspace.ts'

class Decider {
  readonly questions = new Questions()

  constructor(
    readonly caller: Caller,
    /** A document, a folder or a glob. */
    readonly subject: DocumentRef,
  ) {}

  /** The documents that have something to decide on, or else the one that was named. */
  async refs(hasAny: (snapshot: Snapshot) => boolean): Promise<DocumentRef[]> {
    const names = await this.caller.expand(this.subject.document)
    const refs: DocumentRef[] = []
    const visit = async (stored: StoredDocument, ref: DocumentRef): Promise<boolean> =>
      hasAny(await stored.read()) && refs.push(ref) > 0
    const skipped = await withProgress('Looking', (show) =>
      eachDocument(new Call(this.caller, undefined, show), names ?? [], { visit, needsReview: true }),
    )
    for (const warning of skipped) this.caller.warn(warning)
    return names ? refs : [this.subject]
  }

  async read(ref: DocumentRef): Promise<Snapshot> {
    const snapshot = await this.caller.use(ref.document, { ...ref, needsReview: true }, (stored) => stored.read())
    if (snapshot.records.problem) throw snapshot.records.problem
    return snapshot
  }

  /** Prints a refusal or the warnings, and goes on. */
  async run(request: ExecuteRequest): Promise<ExecuteResult | undefined> {
    try {
      const result = await withProgress('Working', (show) => execute(new Call(this.caller, undefined, show), request))
      for (const warning of result.warnings ?? []) print(process.stderr, `stet: ${warning}`)
      return result
    } catch (error) {
      if (!(error instanceof StetError)) throw error
      printRefusal(error)
      return undefined
    }
  }
}

function asDecider(
  file: string,
  options: FileOptions,
  work: (decider: Decider) => Promise<void>,
  widen?: Parameters<typeof withFile>[3],
): Promise<void> {
  const run = (caller: Caller, document: string): Promise<void> => {
    const decider = new Decider(caller.asPerson(), { document, field: options.field })
    return work(decider).finally(() => decider.questions.close())
  }
  return withFile(file, options, run, widen)
}

/** A file without a side file may have been moved from anywhere in its git repository. */
function reviewFolder(folder: string, path: string): string {
  if (!Stamp.of(path)?.stats.isFile() || existsSync(sideFileOf(path))) return folder
  for (let around = folder; around !== dirname(around); around = dirname(around))
    if (existsSync(join(around, '.git'))) return around
  return folder
}

export interface ReviewOptions extends FileOptions {
  readonly list?: boolean
  readonly accept?: string[]
  readonly reject?: string[]
  readonly acceptAll?: boolean
  readonly rejectAll?: boolean
  readonly by?: string
  readonly format?: 'github' | 'patch'
  readonly base?: string
}

type Pending = ListedSuggestion & { readonly ref: DocumentRef }

async function pendingAt(decider: Decider): Promise<Pending[]> {
  const pending: Pending[] = []
  for (const ref of await decider.refs((snapshot) => pendingIn(snapshot).length > 0))
    for (const suggestion of pendingIn(await decider.read(ref))) pending.push({ ...suggestion, ref })
  return pending
}

async function decideByFlags(
  decider: Decider,
  { accept = [], reject = [], acceptAll, rejectAll, by }: ReviewOptions,
): Promise<void> {
  const pending = await pendingAt(decider)
  const isTaken = (suggestion: Pending): boolean => isChosen(suggestion, { by })
  const refs = [...new Set(pending.filter(isTaken).map(({ ref }) => ref))]
  const one = (op: string, id: string): Step => {
    const holders = pending.filter(({ about }) => about.id === id).map(({ ref }) => ref)
    if (holders.length > 1)
      throw new StetError(
        'AMBIGUOUS',
        `${holders.map(({ document }) => document).join(' and ')} each have ${id}. Name the file.`,
      )
    return step(op, { id, ...holders[0] })
  }
  const steps = [
    ...reject.map((id) => one('suggestion.reject', id)),
    ...accept.map((id) => one('suggestion.accept', id)),
    ...(acceptAll ? refs : []).map((ref) => step('suggestion.accept', { ...ref, all: true, by })),
    ...(rejectAll ? refs : []).map((ref) => step('suggestion.reject', { ...ref, all: true, by })),
  ]
  if (steps.length > 0 && !(await decider.run({ ...decider.subject, steps, takesFolders: true }))) return
  const left = await pendingAt(decider)
  if (acceptAll && left.some(isTaken)) process.exitCode = EXIT.refused
  print(process.stdout, `Decided on ${pending.length - left.length}; ${left.length} pending.`)
}

async function exportReview(decider: Decider, { format, base }: ReviewOptions): Promise<void> {
  const { printPatch, printReview } = await import('./pull-request.ts')
  const documents = []
  for (const ref of await decider.refs((snapshot) => pendingIn(snapshot).length + snapshot.records.threads.size > 0))
    documents.push({ ...ref, snapshot: await decider.read(ref) })
  await (format === 'patch' ? printPatch(decider.caller, documents) : printReview(decider.caller, documents, base))
}

export function review(file: string, options: ReviewOptions): Promise<void> {
  if (options.base !== undefined && options.format !== 'github')
    throw new StetError('INVALID_ARGUMENT', '--base goes with --format github.')
  if (options.format) return asDecider(file, options, (decider) => exportReview(decider, options), reviewFolder)
  if (options.accept || options.reject || options.acceptAll || options.rejectAll)
    return asDecider(file, options, (decider) => decideByFlags(decider, options), reviewFolder)
  if (!options.list) assertTerminal('Scripts can use --list, --accept, --reject, --accept-all and --reject-all.')
  const run = async (decider: Decider): Promise<void> => {
    const { by, list } = options
    const pending = (await pendingAt(decider)).filter((one) => by === undefined || isChosen(one, { by }))
    if (pending.length === 0) print(process.stdout, 'No suggestions are pending.')
    for (const [index, { ref, ...listed }] of pending.entries()) {
      const { id, agentId, userId, reason } = listed.about
      // An earlier answer may have changed it.
      const suggestion = list ? listed : pendingIn(await decider.read(ref)).find(({ about }) => about.id === id)
      if (!suggestion) continue
      const isStale = suggestion.isStale()
      const where = ref.document === decider.subject.document ? '' : ` in ${ref.document}`
      const heading = `${index + 1}/${pending.length} ${id}${where} by ${agentId ?? userId}${isStale ? ' (no longer fits)' : ''}`
      printDiff(`\n${heading}${reason ? `: ${reason}` : ''}\n${suggestion.diff(100_000, Infinity)}`)
      if (list) continue
      const answer = await decider.questions.choose(
        `${isStale ? '' : '[a]ccept, '}[r]eject, [s]kip or [q]uit?`,
        isStale ? 'rsq' : 'arsq',
      )
      if (answer === undefined || answer === 'q') return
      if (answer !== 's')
        await decider.run({ ...ref, steps: [step(answer === 'a' ? 'suggestion.accept' : 'suggestion.reject', { id })] })
    }
  }
  return asDecider(file, options, run, reviewFolder)
}

export function approve(file: string, id: string | undefined, options: FileOptions): Promise<void> {
  assertTerminal('')
  return asDecider(file, options, async (decider) => {
    // A change to a folder's documents waits in each of them, under one id.
    const waiting = new Map<string, (DocumentRef & { approval: Approval })[]>()
    for (const ref of await decider.refs(({ records }) => records.approvals.size > 0))
      for (const approval of (await decider.read(ref)).records.approvals.values())
        if (id === undefined || approval.id === id)
          waiting.set(approval.id, [...(waiting.get(approval.id) ?? []), { ...ref, approval }])
    if (waiting.size === 0 && id !== undefined) throw new StetError('NOT_FOUND', `No change ${id} is waiting.`)
    if (waiting.size === 0) print(process.stdout, 'No change is waiting.')
    for (const shares of waiting.values()) {
      for (const { approval } of shares) printDiff(`\n${approval.question}`)
      const answer = await decider.questions.choose('Apply it? [y]es, [n]o and discard it, or [s]kip:', 'yns')
      if (answer === undefined) return
      if (answer !== 's' && (await decider.run(answerTo(shares, answer === 'y'))))
        print(process.stdout, answer === 'y' ? 'Applied.' : 'Discarded.')
    }
  })
}

export function undo(
  file: string,
  changeId: string | undefined,
  options: FileOptions & { redo?: boolean },
): Promise<void> {
  const run = async (decider: Decider): Promise<void> => {
    const steps = [step(options.redo ? 'history.redo' : 'history.undo', { changeId })]
    const result = await decider.run({ ...decider.subject, steps, takesFolders: true })
    if (!result) return
    const changed = result.documents?.map(({ document }) => document) ?? result.blocks.map(({ text }) => text)
    print(
      process.stdout,
      [
        `${options.redo ? 'Redone' : 'Undone'}${result.changeId ? `, as the change ${result.changeId}` : ''}.`,
        ...changed,
      ].join('\n  '),
    )
  }
  // A change may have been made to files in other folders too.
  return asDecider(file, options, run, (folder, path) => commonFolder(pathsChangedWith(path), folder))
}
