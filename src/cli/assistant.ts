/** `stet ask` and `stet generate`. Progress goes to stderr, and the result to stdout. */

import { StetError } from '../document/errors.ts'
import type { Patch } from '../document/patch/patch.ts'
import type { Commit } from '../engine/session/caller.ts'
import { patchText } from '../formats/patch-text.ts'
import type * as Api from '../library/api.d.ts'
import { Doc } from '../library/doc.ts'
import { generate as generateText } from '../library/generate.ts'
import { hostFor } from '../library/stet.ts'
import type { ModelOptions } from './options.ts'
import { HOW_TO_ADD_A_MODEL, providerFor } from './provider.ts'
import { EXIT, hasTerminal, print, printDiff, printDim, Questions } from './terminal.ts'
import { type FileOptions, withFile } from './workspace.ts'

interface PromptOptions extends FileOptions, ModelOptions {
  readonly find?: string
  readonly target?: string
  readonly thinking?: Api.ThinkingLevel
  readonly yes?: boolean
  readonly json?: boolean
  readonly maxSteps?: number
  readonly mode?: Api.GenerateMode
  readonly limit?: number
}

interface Session {
  readonly doc: Doc
  /** Undefined where nobody is to be asked. */
  readonly questions: Questions | undefined
  readonly selection: Api.Selection | undefined
  /** Runs `work`, and calls `stop` at a Ctrl-C meanwhile. */
  interruptible<T>(work: Promise<T>, stop: () => void): Promise<T>
}

const diffOf = (patch: Patch): string => patchText(patch, 100_000, Infinity)

function withSession(file: string, options: PromptOptions, work: (session: Session) => Promise<void>): Promise<void> {
  const provider = providerFor(options)
  if (!provider) throw new StetError('INVALID_ARGUMENT', HOW_TO_ADD_A_MODEL)
  const questions = hasTerminal() && !options.json ? new Questions() : undefined
  const approver: Api.Approver = async ({ question }) => {
    if (!questions) return undefined
    printDiff(`\n${question}`)
    return (await questions.choose('Allow it? [y]es or [n]o:', 'yn')) === 'y'
  }
  return withFile(file, options, async (caller, name) => {
    const host = hostFor(caller.workspace, {
      agent: options.agent,
      approver,
      // A person at the terminal may take their time.
      approvalTimeout: 86_400,
      assistant: { model: provider.model, maxSteps: options.maxSteps },
      ai: { aiProvider: provider.aiProvider, stream: true, showReasoning: true },
    })
    // Where nobody can be asked, the assistant works on copies.
    const scope = questions || options.yes ? {} : { copies: new Map() }
    const ref = await caller.use(name, { field: options.field }, async ({ name: document, field }) => ({
      document,
      field: field || undefined,
    }))
    const { find, target } = options
    await work({
      doc: new Doc({ ...host, scope }, ref, caller.user),
      questions: options.yes ? undefined : questions,
      selection: (find ?? target) === undefined ? undefined : { find, target },
      interruptible(running, stop) {
        process.once('SIGINT', stop)
        return running.finally(() => process.off('SIGINT', stop))
      },
    }).finally(() => questions?.close())
  })
}

function showProgress(event: Api.RunEvent): void {
  if (event.type === 'thinking' || event.type === 'text') printDim(event.text)
  if (event.type === 'result' && event.isError) printDim(`  ${JSON.parse(event.content).error.message}\n`)
  if (event.type !== 'call') return
  const { commands } = (event.input ?? {}) as { commands?: { op?: unknown }[] }
  printDim(`\n→ ${event.name} ${Array.isArray(commands) ? commands.map((command) => command?.op).join(', ') : ''}\n`)
}

function changesIn(commits: readonly Commit[], own: string): string {
  const describe = ({ ref, change, formerName }: Commit): string[] => {
    const suggested = Object.values(change.review.suggestions ?? {}).flatMap((suggestion) => suggestion?.patch ?? [])
    const lines = [
      formerName && `Renamed from ${formerName}`,
      diffOf(change.patch),
      suggested.length > 0 && `Suggested:\n${diffOf(suggested)}`,
    ].filter((line) => typeof line === 'string' && line !== '')
    return (lines.length > 0 && ref.document !== own ? [`${ref.document}:`, ...lines] : lines) as string[]
  }
  return commits.flatMap(describe).join('\n')
}

const ONLY_SHOWN = 'stet: Nothing was changed. --yes applies the result.'

export const ask = (file: string, prompt: string, options: PromptOptions): Promise<void> =>
  withSession(file, options, async ({ doc, questions, selection, interruptible }) => {
    const run = doc.agent.ask(prompt, { selection, thinking: options.thinking, onEvent: showProgress })
    for (;;) {
      const { status, reply, error, changed } = await interruptible(run.result, () => run.stop())
      const diff = changesIn(run.turn.commits, doc.name)
      print(process.stderr, status === 'done' ? '' : `\nstet: ${status}${error ? `: ${error.message}` : ''}`)
      if (!options.json) printDiff([reply, diff].filter(Boolean).join('\n\n'))
      // A script keeps only a run that has come to its end.
      const unasked = options.yes && status !== 'done' ? 'd' : 'k'
      const answer =
        questions && diff
          ? await interruptible(questions.choose('[k]eep, [d]iscard or [f]ollow up?', 'kdf'), () => questions.close())
          : unasked
      if (answer === 'f') {
        run.followUp((await questions!.line('Then:')) ?? '')
        continue
      }
      const isKept = answer === 'k' && (!!questions || options.yes === true)
      const isWhole = answer === 'k' || (await run.discard())
      run.end()
      if (options.json)
        print(
          process.stdout,
          JSON.stringify({
            status,
            reply,
            error: error?.message,
            applied: isKept && diff !== '',
            changed: isKept ? changed : [],
            diff,
          }),
        )
      if (!isWhole)
        print(
          process.stderr,
          'stet: Some changes could not be taken back without losing later work. See: stet read --view history',
        )
      else if (diff && !isKept) print(process.stderr, answer === 'k' ? ONLY_SHOWN : 'stet: Discarded.')
      if (status !== 'done' || !isWhole) process.exitCode = EXIT.refused
      return
    }
  })

export const generate = (file: string, prompt: string, options: PromptOptions): Promise<void> =>
  withSession(file, options, async ({ doc, questions, selection, interruptible }) => {
    const { mode, limit, thinking: level = 'off' } = options
    const stopping = new AbortController()
    const onChunk = (chunk: string): void => printDim(chunk)
    const settings = {
      ...doc.host.ai,
      selection,
      mode,
      limit,
      thinking: level !== 'off',
      effort: level === 'off' ? undefined : level,
      signal: stopping.signal,
      onChunk,
      onReasoning: onChunk,
    }
    const generation = await interruptible(generateText(doc, prompt, settings), () => stopping.abort())
    const { status, text, error } = generation
    print(process.stderr, status === 'done' ? '' : `\nstet: ${status}${error ? `: ${error.message}` : ''}`)
    const diff = text.trim() ? diffOf(generation.patch()) : ''
    if (!options.json) questions || options.yes ? printDiff(diff) : print(process.stdout, text)
    const { characters, exceedsLimit } = generation.count()
    let refusal = exceedsLimit
      ? `The document would have ${characters} characters, and the limit is ${limit}.`
      : undefined
    const isWanted =
      !refusal &&
      (questions
        ? diff !== '' && (await questions.choose('[k]eep or [d]iscard?', 'kd')) === 'k'
        : options.yes && status === 'done')
    const applied = isWanted
      ? await generation.apply().catch((failure) => {
          if (!(failure instanceof StetError)) throw failure
          refusal = failure.message
        })
      : undefined
    if (refusal) print(process.stderr, `stet: ${refusal}`)
    if (options.json)
      print(
        process.stdout,
        JSON.stringify({
          status,
          text,
          error: error?.message ?? refusal,
          applied: !!applied,
          ...(applied ?? {}),
          diff,
        }),
      )
    if (refusal) process.exitCode = EXIT.refused
    if (!questions && !options.yes && diff) print(process.stderr, ONLY_SHOWN)
    if (status !== 'done') process.exitCode = EXIT.refused
  })
