/** What a person does besides typing. */
import * as z from 'zod'
import { closest, rangeOf } from '../../document/blocks.ts'
import { StetError } from '../../document/errors.ts'
import { findText } from '../../document/find.ts'
import { gridOf } from '../../document/grid.ts'
import { projectDocument } from '../../document/json.ts'
import { reconcile } from '../../document/matching.ts'
import { declareSchema } from '../../document/schema/declared.ts'
import { isCell, isTable } from '../../document/schema/roles.ts'
import { inlineText } from '../../document/text.ts'
import { answerTo } from '../../engine/edit/ask.ts'
import { execute } from '../../engine/edit/execute.ts'
import { proofread } from '../../engine/read/proofread.ts'
import { docExecute } from '../../tools/execute.ts'
import { threadEdit } from '../../tools/threads.ts'
import { type Action, type ActionContext, action, Range, waiting } from './action-context.ts'
import { saveTyping } from './editing-session.ts'
import { blockFor, textLocation } from './locations.ts'
import { storable } from './merge.ts'
import { schemaFrom } from './page-schema.ts'
import type { FindingView, PageSpec, ReviewState } from './protocol.d.ts'
import { reviewState, tagOf } from './review-state.ts'
import { fromPage } from './translate.ts'

const Steps = z.array(z.record(z.string(), z.unknown())).min(1)

/** The arguments by which a command names the person's selection: its first block, its words there, and its column. */
function argumentsFor(
  context: ActionContext,
  { from, to }: z.output<typeof Range>,
): Promise<{ target?: string; quote?: object; columnIndex?: number }> {
  return context.read(({ doc, shown, memory }) => {
    const { block, isExact } = blockFor(doc, shown, from)
    if (!block.parent) return {}
    const { node } = block
    const cut = (start: number, end: number): string =>
      inlineText(node.cut(Math.min(start, node.content.size), Math.min(end, node.content.size)))
    const find =
      isExact && node.isTextblock ? cut(from.offset, `${from.path}` === `${to.path}` ? to.offset : Infinity) : ''
    const earlier = find
      ? findText(rangeOf(block), { find }).filter((match) => !match.cutsAtom && match.from < cut(0, from.offset).length)
      : []
    const cell = closest(block, isCell)
    const table = closest(cell, isTable)
    const slot =
      table &&
      gridOf(table)
        .slots.flat()
        .find((one) => one?.block.node === cell!.node)
    return {
      target: memory.idOf(block),
      ...(find && { quote: { find, occurrence: earlier.length + 1 } }),
      ...(slot && { columnIndex: slot.column + 1 }),
    }
  })
}

const MAX_FINDING_PAGES = 20

export const actions: Record<string, Action> = {
  review: action({ since: z.string().optional() }, (context, { since }) =>
    context.read((view): ReviewState | null => {
      const assistant = context.host.assistant && { name: context.host.assistant.name ?? 'Assistant' }
      return tagOf(view) === since ? null : { ...reviewState(context.caller, view, view.stored.history()), assistant }
    }),
  ),

  edit: action({ commands: Steps, at: Range.optional() }, async (context, { commands, at }) => {
    const { target, columnIndex } = at ? await argumentsFor(context, at) : {}
    const placed = commands.map((command) => ({
      target,
      ...(/Column$/.test(String(command.op)) && { columnIndex }),
      ...command,
    }))
    return docExecute.run(context.call, { ...context.ref, commands: placed })
  }),

  comment: action({ operations: Steps, at: Range.optional() }, async (context, { operations, at }) => {
    if (context.caller.workspace.options.comments === false)
      throw new StetError('COMMAND_UNAVAILABLE', 'Stet was started with --no-comments.', { reason: 'host' })
    const { target, quote } = at ? await argumentsFor(context, at) : {}
    return threadEdit.run(context.call, {
      ...context.ref,
      operations: operations.map((operation) => ({ target, ...quote, ...operation })),
    })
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
        for (const { target, find, occurrence = 1, kind, message, replacements } of findings) {
          const block = memory.resolve(target)?.block
          const match =
            block &&
            findText(rangeOf(block), { find }).filter(
              ({ zone, inAtom, cutsAtom }) => zone === 'prose' && !inAtom && !cutsAtom,
            )[occurrence - 1]
          if (match) views.push({ spot: textLocation(match.block, match), kind, message, replacements })
        }
      })
      cursor = next
      if (!cursor) break
    }
    return views
  }),

  /** From a page of another epoch: its document before and after the typing that was never saved. */
  recover: action(
    { spec: z.custom<PageSpec>(), base: z.unknown(), current: z.unknown() },
    async (context, { spec, base, current }) => {
      const options = {
        ...context.caller.workspace.limits,
        declared: declareSchema(JSON.parse(JSON.stringify(schemaFrom(spec).spec))),
      }
      const [was, is] = [base, current].map((json) => fromPage(projectDocument(json, options).doc))
      const schema = await context.read((view) => view.schema)
      const before = storable(was!, is!, schema)
      await saveTyping(context.caller, context.ref, before, reconcile(before, storable(is!, before, schema), false))
    },
  ),
}
