/** What a person does besides typing. */
import * as z from 'zod'
import { pathOf, rangeOf } from '../../document/blocks.ts'
import { StetError } from '../../document/errors.ts'
import { findText } from '../../document/find.ts'
import { answerTo } from '../../engine/edit/ask.ts'
import { execute } from '../../engine/edit/execute.ts'
import type { ExecuteResult } from '../../engine/edit/results.ts'
import { projectOf } from '../../engine/read/learning.ts'
import { proofread } from '../../engine/read/proofread.ts'
import { assertWritable } from '../../engine/session/rights.ts'
import { commentOnSelection } from '../../review/threads.ts'
import { docExecute } from '../../tools/execute.ts'
import { threadEdit } from '../../tools/threads.ts'
import { type Action, type ActionContext, action, parsed, Range, waiting } from './action-context.ts'
import { textLocation } from './locations.ts'
import { placeFor, quotesFor } from './places.ts'
import { withoutAdvice } from './plain-words.ts'
import type { FindingView, PageNode, ReviewState } from './protocol.d.ts'
import { reviewState, tagOf } from './review-state.ts'

const Steps = z.array(z.record(z.string(), z.unknown())).min(1)

/** The result as a person needs it. `start` is in the first block that has changed. */
export async function outcomeOf(context: ActionContext, result: ExecuteResult): Promise<object> {
  const [first] = result.blocks.filter(({ document }) => !document)
  const path =
    first && !result.document && (await context.read(({ memory }) => pathOf(memory.resolve(first.id)!.block)))
  const warnings = result.warnings?.map(withoutAdvice).filter(Boolean)
  return { ...result, warnings: warnings?.length ? warnings : undefined, start: path ? { path, offset: 0 } : undefined }
}

const MAX_FINDING_PAGES = 20

const Json: z.ZodType<PageNode> = z.lazy(() =>
  z.object({
    type: z.string(),
    attrs: z.record(z.string(), z.unknown()).optional(),
    content: z.array(Json).optional(),
    text: z.string().optional(),
    marks: z.array(Json).optional(),
  }),
)
const Typing = z.object({
  key: z.string().min(1).max(200),
  splices: z.array(z.object({ from: z.int().min(0), to: z.int().min(0), nodes: z.array(Json) })),
})
const Caret = z.object({ tab: z.string().max(200), range: Range.optional(), isFocused: z.boolean() })

export const actions: Record<string, Action> = {
  sync: action({ version: z.string(), typing: Typing.optional(), caret: Caret.optional() }, (context, request) =>
    context.session.sync(context.caller, request),
  ),

  review: action({ since: z.string().optional() }, (context, { since }) =>
    context.read((view): ReviewState | null => {
      const assistant = context.host.assistant && { name: context.host.assistant.name ?? 'Assistant' }
      return tagOf(view) === since ? null : { ...reviewState(context.caller, view, view.stored.history()), assistant }
    }),
  ),

  edit: action({ commands: Steps, at: Range.optional() }, async (context, { commands, at }) => {
    const { columnIndex, ...place } = at ? await placeFor(context, at) : {}
    const placed = commands.map((command) => ({
      ...place,
      ...(/Column$/.test(String(command.op)) && { columnIndex }),
      ...command,
    }))
    return outcomeOf(
      context,
      (await docExecute.run(context.call, { ...context.ref, commands: placed })) as ExecuteResult,
    )
  }),

  comment: action({ operations: Steps, at: Range.optional() }, async (context, { operations, at }) => {
    if (!context.caller.workspace.hasComments)
      throw new StetError('COMMAND_UNAVAILABLE', 'Stet was started with --no-comments.', { reason: 'host' })
    if (!at) return threadEdit.run(context.call, { ...context.ref, operations })
    const [first, last] = await quotesFor(context, at)
    const command = commentOnSelection(first!, last)
    const steps = operations.map((operation) => ({ command, args: parsed(z.object(command.args), operation) }))
    await execute(context.call, { ...context.ref, steps, isCommenting: true })
    return {}
  }),

  approve: action({ id: z.string(), approve: z.boolean() }, async (context, { id, approve }) => {
    const approval = await context.read(({ records }) => records.approvals.get(id))
    if (!approval) throw new StetError('NOT_FOUND', 'That change is no longer waiting.')
    return execute(context.call, answerTo([{ ...context.ref, approval }], approve))
  }),

  answer: action({ id: z.string(), approve: z.boolean() }, async (_, { id, approve }) => waiting.get(id)?.(approve)),

  proofread: action({}, async (context) => {
    const views: FindingView[] = []
    let cursor: string | undefined
    for (let pages = 0; pages < MAX_FINDING_PAGES && !context.left.aborted; pages++) {
      const { findings, next } = await proofread(context.call, { ...context.ref, cursor })
      await context.read(({ memory }) => {
        for (const { id, context: words, target, find, occurrence = 1, kind, message, replacements } of findings) {
          const block = memory.resolve(target)?.block
          const match =
            block &&
            findText(rangeOf(block), { find }).filter(
              ({ zone, inAtom, cutsAtom }) => zone === 'prose' && !inAtom && !cutsAtom,
            )[occurrence - 1]
          if (match)
            views.push({ id, context: words, spot: textLocation(match.block, match), kind, message, replacements })
        }
      })
      cursor = next
      if (!cursor) break
    }
    return { findings: views, notes: context.caller.takeWarnings().map(withoutAdvice) }
  }),

  addWord: action({ word: z.string() }, async ({ caller }, { word }) => {
    assertWritable(caller)
    projectOf(caller.workspace).addWord(word)
    return {}
  }),

  silence: action({ id: z.string().regex(/^f\w{8}$/), context: z.string().max(2000) }, async ({ caller }, args) => {
    assertWritable(caller)
    projectOf(caller.workspace).silence(args.id, args.context)
    return {}
  }),
}
