/** Ask AI. The model is called from here, so its key never reaches a browser. */

import { LRUCache } from 'lru-cache'
import * as z from 'zod'
import type { Draft } from '../../commands/draft.ts'
import { findSection } from '../../commands/find-section.ts'
import { findQuote } from '../../commands/quotes.ts'
import { blocksIn, bodyOf, childrenOf } from '../../document/blocks.ts'
import { EditorPositions } from '../../document/editor-positions.ts'
import { StetError } from '../../document/errors.ts'
import { step } from '../../engine/edit/commands.ts'
import { execute } from '../../engine/edit/execute.ts'
import { assertWritable } from '../../engine/session/rights.ts'
import type * as Api from '../../library/api.d.ts'
import { Doc } from '../../library/doc.ts'
import { EFFORTS } from '../../library/efforts.ts'
import type { Run } from '../../library/run.ts'
import { type Action, type ActionContext, action, Range } from './action-context.ts'
import { modelInBrowser } from './browser-agent.ts'
import { blockLocation, positionFor, textLocation } from './locations.ts'
import type { EditView } from './protocol.d.ts'

/** By a random id that only the person's editor knows. A run that drops out of the cache ends, and its changes stay. */
const runs = new LRUCache<string, { run: Run; context: ActionContext }>({ max: 200, dispose: ({ run }) => run.end() })
const generations = new LRUCache<string, Api.Generation>({ max: 200 })
const stoppers = new Map<string, AbortController>()

function known<T extends object>(cache: LRUCache<string, T>, id: string): T {
  const found = cache.get(id)
  if (!found) throw new StetError('NOT_FOUND', 'Stet no longer has that answer. Ask again.')
  return found
}

function docFor({ host, caller, ref }: ActionContext, assistant = host.assistant): Doc {
  assertWritable(caller)
  if (!assistant) throw new StetError('COMMAND_UNAVAILABLE', 'No model is configured.', { reason: 'host' })
  return new Doc({ ...host, assistant, scope: caller.scope }, ref, caller.user)
}

const selectionFor = async (
  context: ActionContext,
  at: z.output<typeof Range> | undefined,
): Promise<Api.Selection | undefined> =>
  at &&
  context.read(({ doc, schema }) => {
    const [from, to] = [at.from, at.to].map((point) =>
      new EditorPositions(doc, schema).fromProjection(positionFor(doc, context.shown(at, doc), point)),
    )
    return { from: from!, to: to! }
  })

/** Where a command will put its text, while the model is still streaming that command. */
function previewOf(draft: Draft, command: Partial<Record<string, string>>): EditView[] {
  const { op, find, target, section, position, occurrence, replace, content } = command
  const inserted = replace ?? content
  if (typeof inserted !== 'string' || typeof op !== 'string') return []
  if (typeof find === 'string') {
    const match = findQuote(draft, { find, target, section, occurrence: Number(occurrence) || 1 }).byBlock[0]![0]!
    return [{ spot: textLocation(match.block, match), fate: op === 'text.replace' ? 'removed' : 'kept', inserted }]
  }
  const named =
    target && target !== 'doc'
      ? [draft.place(target)]
      : section
        ? blocksIn(findSection(draft, section, 'place'))
        : childrenOf(bodyOf(draft.doc))
  const isBefore = position === 'before' || position === 'start'
  const removed = op.endsWith('.replace')
    ? named.slice(section ? 1 : 0, 200).map((block): EditView => ({ spot: blockLocation(block), fate: 'removed' }))
    : []
  const beside = named.at(isBefore ? 0 : -1)
  return beside
    ? [...removed, { spot: blockLocation(beside), fate: 'kept', side: isBefore ? 'before' : 'after', inserted }]
    : []
}

const PROGRESS_LABELS: Record<string, string> = {
  doc_execute: 'Editing',
  proofread_apply: 'Editing',
  doc_search: 'Searching',
  thread_edit: 'Commenting',
  proofread_check: 'Proofreading',
}

const changeIdsOf = ({ turn }: Run): string[] =>
  turn.commits.filter(({ change }) => change.patch.length > 0).map(({ change }) => change.authorship.changeId)

/** For a run that is no longer known, as after a restart. Gives whether all was taken back. */
async function undoAll({ call, ref }: ActionContext, changeIds: readonly string[]): Promise<boolean> {
  let isWhole = true
  for (const changeId of changeIds.toReversed())
    await execute(call, { ...ref, steps: [step('history.undo', { changeId })] }).catch((error) => {
      if (!(error instanceof StetError)) throw error
      isWhole = false
    })
  return isWhole
}

/** Passes a run's events on to the browser. `entry.context` is the latest request, which a follow-up replaces. */
function forwardEvents(entry: { run: Run; context: ActionContext }): (event: Api.RunEvent) => void {
  let latest: Record<string, unknown>[] | undefined
  const sendPreview = (): Promise<void> =>
    entry.context.read(({ doc, schema, memory }) => {
      const draft = entry.context.caller.workspace.scratchDraft({ doc, schema }, memory)
      const edits = latest?.flatMap((command) => {
        try {
          return previewOf(draft, command as Record<string, string>)
        } catch {
          return []
        }
      })
      if (edits) entry.context.emit({ type: 'preview', edits })
      latest = undefined
    }, entry.run.turn.caller)
  return (event) => {
    const { emit } = entry.context
    if (event.type === 'preview') {
      if (!latest) setTimeout(() => sendPreview().catch(() => {}), 30)
      latest = event.commands
    } else if (event.type === 'call') {
      latest = undefined
      emit({ type: 'progress', text: PROGRESS_LABELS[event.name] ?? 'Reading' })
    } else if (event.type === 'result') emit({ type: 'preview', edits: [], changeIds: changeIdsOf(entry.run) })
    else emit(event)
  }
}

async function outcomeOf(context: ActionContext, run: Run): Promise<object> {
  context.onLeave(() => run.stop())
  const { status, reply, error, changed } = await run.result
  return {
    status,
    reply,
    changed,
    error: error?.message,
    changeIds: changeIdsOf(run),
    hasChanges: run.turn.commits.length > 0,
  }
}

const id = z.string()
const prompt = z.string().min(1).max(20_000)
const level = z.enum(['off', 'default', ...EFFORTS]).default('off')
const OwnAssistant = z
  .object({ name: z.string().max(200), color: z.string().max(50), instructions: z.string(), maxSteps: z.int().min(1) })
  .partial()
const applying = { id, text: z.string(), mode: z.enum(['insert', 'replace', 'append']).optional() }

export const assistantActions: Record<string, Action> = {
  ask: action({ prompt, at: Range.optional(), level, assistant: OwnAssistant.optional() }, async (context, args) => {
    const entry = { context, run: undefined as never as Run }
    const selection = await selectionFor(context, args.at)
    const thinking = args.level === 'default' ? undefined : args.level
    const own =
      args.assistant && ({ ...args.assistant, model: modelInBrowser(() => entry.context) } as Api.AssistantOptions)
    entry.run = docFor(context, own).agent.ask(args.prompt, {
      context: args.at !== undefined,
      selection,
      thinking,
      onEvent: forwardEvents(entry),
      approver: ({ question }) => entry.context.ask(question),
    })
    const runId = crypto.randomUUID()
    runs.set(runId, entry)
    context.emit({ type: 'started', id: runId })
    return outcomeOf(context, entry.run)
  }),

  followUp: action({ id, prompt }, (context, args) => {
    const { run } = Object.assign(known(runs, args.id), { context })
    run.followUp(args.prompt)
    return outcomeOf(context, run)
  }),

  stop: action({ id }, async (_, args) =>
    stoppers.has(args.id) ? stoppers.get(args.id)!.abort() : runs.get(args.id)?.run.stop(),
  ),

  keep: action({ id }, async (_, args) => runs.delete(args.id)),

  discard: action({ id, changeIds: z.array(id).default([]) }, (context, args) =>
    (runs.get(args.id)?.run.discard() ?? undoAll(context, args.changeIds)).finally(() => runs.delete(args.id)),
  ),

  generate: action({ prompt, at: Range.optional(), level, limit: z.int().min(1).optional() }, async (context, args) => {
    const [doc, stopping, generationId] = [docFor(context), new AbortController(), crypto.randomUUID()]
    const selection = await selectionFor(context, args.at)
    context.onLeave(() => stopping.abort())
    stoppers.set(generationId, stopping)
    context.emit({ type: 'started', id: generationId })
    const generation = await doc
      .generate(args.prompt, {
        selection,
        limit: args.limit,
        thinking: args.level !== 'off',
        effort: args.level === 'off' ? undefined : args.level,
        showReasoning: true,
        signal: stopping.signal,
        onChunk: (text) => context.emit({ type: 'text', text }),
        onReasoning: (text) => context.emit({ type: 'thinking', text }),
      })
      .finally(() => stoppers.delete(generationId))
    generations.set(generationId, generation)
    return { status: generation.status, text: generation.text, mode: generation.mode, error: generation.error?.message }
  }),

  count: action(applying, async (_, args) => known(generations, args.id).count(args)),

  apply: action(applying, (_, args) => known(generations, args.id).apply(args)),
}
