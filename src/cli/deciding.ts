/** `stet review`, `stet approve` and `stet undo`: a person decides. */
import { StetError } from '../document/errors.ts'
import type { Step } from '../engine/batch.ts'
import { Call, type Caller } from '../engine/caller.ts'
import { commands } from '../engine/commands.ts'
import { execute } from '../engine/execute.ts'
import type { ExecuteResult } from '../engine/results.ts'
import { patchText } from '../formats/patch-text.ts'
import { applyApproved, stopWaiting } from '../review/approvals.ts'
import { statusOf } from '../review/suggestions.ts'
import type { Snapshot } from '../stores/store.ts'
import { type FileOptions, withFile } from './options.ts'
import { assertTerminal, EXIT, print, printDiff, Questions } from './terminal.ts'

class Desk {
  readonly questions = new Questions()

  constructor(
    private readonly caller: Caller,
    private readonly document: string,
    private readonly field: string | undefined,
  ) {}

  async read(): Promise<Snapshot> {
    const snapshot = await this.caller.use(this.document, { field: this.field }, (stored) => stored.read())
    if (snapshot.records.problem) throw snapshot.records.problem
    return snapshot
  }

  /** Prints a refusal and its warnings, and goes on. */
  async run(
    steps: readonly Step[],
    more: { reason?: string | undefined; idempotencyKey?: string | undefined } = {},
  ): Promise<ExecuteResult | undefined> {
    try {
      const result = await execute(new Call(this.caller), {
        document: this.document,
        field: this.field,
        steps,
        ...more,
      })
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
    const desk = new Desk(caller.asPerson(), document, options.field)
    return work(desk).finally(() => desk.questions.close())
  })

const step = (op: string, args: Record<string, unknown>): Step => ({ command: commands.get(op)!, args })

export interface ReviewOptions extends FileOptions {
  readonly list?: boolean
  readonly accept?: string[]
  readonly reject?: string[]
  readonly acceptAll?: boolean
  readonly rejectAll?: boolean
}

export function review(file: string, options: ReviewOptions): Promise<void> {
  const { accept = [], reject = [], acceptAll, rejectAll } = options
  const steps = [
    ...reject.map((id) => step('suggestion.reject', { id })),
    ...accept.map((id) => step('suggestion.accept', { id })),
    ...(acceptAll ? [step('suggestion.accept', { all: true })] : []),
    ...(rejectAll ? [step('suggestion.reject', { all: true })] : []),
  ]
  if (steps.length === 0 && !options.list)
    assertTerminal('Scripts can use --list, --accept, --reject, --accept-all and --reject-all.')
  return atDesk(file, options, async (desk) => {
    const pending = async (): Promise<string[]> =>
      [...(await desk.read()).records.suggestions.values()].flatMap(({ id, status }) =>
        status === 'pending' ? id : [],
      )
    const ids = await pending()
    if (steps.length > 0) {
      if (!(await desk.run(steps))) return
      const left = (await pending()).length
      if (acceptAll && left > 0) process.exitCode = EXIT.refused
      return print(process.stdout, `Decided on ${ids.length - left}; ${left} pending.`)
    }
    if (ids.length === 0) print(process.stdout, 'No suggestions are pending.')
    for (const [index, id] of ids.entries()) {
      const { doc, schema, records } = await desk.read()
      const suggestion = records.suggestions.get(id)
      if (suggestion?.status !== 'pending') continue
      const isStale = statusOf(suggestion, doc, schema) === 'stale'
      const heading = `${index + 1}/${ids.length} ${id} by ${suggestion.agentId ?? suggestion.userId}${isStale ? ' (no longer fits)' : ''}`
      printDiff(
        `\n${heading}${suggestion.reason ? `: ${suggestion.reason}` : ''}\n${patchText(suggestion.patch, 100_000, Infinity)}`,
      )
      if (options.list) continue
      const answer = await desk.questions.choose(
        `${isStale ? '' : '[a]ccept, '}[r]eject, [s]kip or [q]uit?`,
        isStale ? 'rsq' : 'arsq',
      )
      if (answer === undefined || answer === 'q') return
      if (answer !== 's') await desk.run([step(answer === 'a' ? 'suggestion.accept' : 'suggestion.reject', { id })])
    }
  })
}

export function approve(file: string, id: string | undefined, options: FileOptions): Promise<void> {
  assertTerminal('')
  return atDesk(file, options, async (desk) => {
    const waiting = [...(await desk.read()).records.approvals.values()].filter(
      (approval) => id === undefined || approval.id === id,
    )
    if (waiting.length === 0 && id !== undefined) throw new StetError('NOT_FOUND', `No change ${id} is waiting.`)
    if (waiting.length === 0) print(process.stdout, 'No change is waiting.')
    for (const approval of waiting) {
      printDiff(`\n${approval.question}`)
      const answer = await desk.questions.choose('Apply it? [y]es, [n]o and discard it, or [s]kip:', 'yns')
      if (answer === undefined) return
      const steps = [stopWaiting, ...(answer === 'y' ? [applyApproved] : [])].map((command) => ({
        command,
        args: { approval },
      }))
      const about = answer === 'y' ? { reason: approval.reason, idempotencyKey: approval.idempotencyKey } : {}
      if (answer !== 's' && (await desk.run(steps, about)))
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
    const result = await desk.run([step(options.redo ? 'history.redo' : 'history.undo', { changeId })])
    if (result)
      print(
        process.stdout,
        [
          `${options.redo ? 'Redone' : 'Undone'}, as the change ${result.changeId}.`,
          ...result.blocks.map(({ text }) => `  ${text}`),
        ].join('\n'),
      )
  })
}
