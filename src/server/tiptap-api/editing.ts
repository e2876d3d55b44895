/** Tiptap's operations as the engine's commands. Each stands alone, and has its own result. */

import * as z from 'zod'
import { invalid, text } from '../../commands/command.ts'
import type { ContentArgs } from '../../commands/content.ts'
import type { Draft } from '../../commands/draft.ts'
import { replaceRange } from '../../commands/range.ts'
import { walk, wholeOf } from '../../document/blocks.ts'
import { EditorPositions, type PositionRange } from '../../document/editor-positions.ts'
import { StetError } from '../../document/errors.ts'
import { attrsOf, isObject } from '../../document/node.ts'
import type { Step } from '../../engine/edit/batch.ts'
import { commands, stepThat } from '../../engine/edit/commands.ts'
import type { Failure } from '../../engine/edit/results.ts'
import type { Operation } from '../../review/review-draft.ts'
import { threadOperations } from '../../review/threads.ts'
import { parseArguments } from '../../tools/arguments.ts'
import { type Job, RANGE_OP } from './job.ts'
import { outOfRange } from './reading.ts'
import { type Format, Range } from './shapes.ts'

const nodes = z.array(z.looseObject({ type: z.string() }))
const target = z.string().min(1).describe('The hash of a node')
export const contentIn = (format: z.output<typeof Format>): z.ZodType =>
  format === 'json' ? nodes.describe('Tiptap JSON nodes') : text.describe('Shorthand')

/** No shorthand begins so. */
const JSON_NODES = /^\s*(?:\[\s*)?\{\s*"(?:type|attrs|content)"\s*:/

function parsedNodes(content: unknown, context: z.RefinementCtx): unknown {
  try {
    return typeof content === 'string' && JSON_NODES.test(content) ? JSON.parse(content) : content
  } catch (error) {
    context.addIssue(`The nodes are not valid JSON: ${(error as Error).message}`)
    return z.NEVER
  }
}

/** A model is shown one format. Either is taken, and so are a single node and nodes in a string. */
const anyContent = z.preprocess(parsedNodes, z.union([text, nodes, nodes.element.transform((node) => [node])]))
const contentArgs = (content: z.output<typeof anyContent>): ContentArgs =>
  typeof content === 'string' ? { content } : { nodes: content }

export const EditOperation = z.object({
  type: z.enum(['replace', 'insertBefore', 'insertAfter', 'delete']),
  target: target.describe('The hash of a node, or "doc" for the whole document'),
  content: anyContent.nullish(),
})

export const FixOperation = z.object({
  target,
  find: text.min(1).describe('Plain text as a reader sees it in that node'),
  replace: text.describe('Plain text'),
  occurrence: z.int().min(1).nullish().describe('Which match, from 1, if there are several'),
})

export const ThreadOperation = z.object({
  type: z.enum(threadOperations.map(({ op }) => op)),
  target: target.nullish().describe('For createThread: the hash of a node'),
  find: z.string().nullish().describe('For createThread: the words in that node to comment on'),
  threadId: z.string().nullish(),
  commentId: z.string().nullish(),
  content: z.string().nullish().describe('The text of a comment'),
})

/** Documents that Tiptap has prepared carry hashes of their own, which serve too where they are unique. */
function idFor(draft: Draft, hash: string): string {
  if (draft.lookUp(hash)) return hash
  const ids: (string | undefined)[] = []
  walk(wholeOf(draft.doc), (block) => void (attrsOf(block.node)._hash === hash && ids.push(draft.idOf(block))))
  if (ids.length === 1 && ids[0]) return ids[0]
  throw new StetError('CONFLICT', `No node has the hash ${JSON.stringify(hash)} now. Read the document again.`)
}

/** The hashes in a read are not stored, so a node that comes back with one gets the stored attribute again. */
function withStoredHashes(draft: Draft, json: unknown, depth = 0): unknown {
  if (!isObject(json) || depth > draft.options.maxDepth) return json
  const { _hash: hash, ...attrs } = isObject(json.attrs) ? json.attrs : {}
  const original = typeof hash === 'string' ? draft.original(hash) : undefined
  const stored = original && attrsOf(original)._hash
  return {
    ...json,
    ...(hash !== undefined && { attrs: stored === undefined ? attrs : { ...attrs, _hash: stored } }),
    ...(Array.isArray(json.content) && {
      content: json.content.map((child) => withStoredHashes(draft, child, depth + 1)),
    }),
  }
}

function stepFor(command: Operation, given: Record<string, unknown>, meta: unknown): Step {
  const args = parseArguments(command.op, command.args, given)
  const run: Operation['run'] = (draft) =>
    command.run(draft, {
      ...args,
      ...(typeof args.target === 'string' && { target: idFor(draft, args.target) }),
      ...(Array.isArray(args.nodes) && { nodes: args.nodes.map((node) => withStoredHashes(draft, node)) }),
    })
  return { command: { ...command, run }, args: { reason: typeof meta === 'string' ? meta : undefined } }
}

/** Gives the refusal in place of a step for an operation that is malformed. */
function translator<Schema extends z.ZodType>(
  schema: Schema,
  translate: (operation: z.output<Schema>) => [Operation, Record<string, unknown>],
): (given: unknown) => Step | StetError {
  return (given) => {
    const { data, error } = schema.safeParse(given)
    try {
      if (error) throw invalid('operations', z.prettifyError(error))
      return stepFor(...translate(data), (given as { meta?: unknown }).meta)
    } catch (failure) {
      if (failure instanceof StetError) return failure
      throw failure
    }
  }
}

export const editStep = translator(EditOperation, ({ type, target: id, content }) => {
  if (type === 'delete' || (type === 'replace' && content?.length === 0))
    return id === 'doc'
      ? [commands.get('block.replace')!, { target: id, content: '' }]
      : [commands.get('block.delete')!, { target: id }]
  const args = { target: id, ...(content != null && contentArgs(content)) }
  return type === 'replace'
    ? [commands.get('block.replace')!, args]
    : [commands.get('block.insert')!, { ...args, position: type === 'insertBefore' ? 'before' : 'after' }]
})

/** An early guide of Tiptap's called the two texts `delete` and `insert`. */
const withFixNames = (given: unknown): unknown =>
  isObject(given) ? { find: given.delete, replace: given.insert, ...given } : given
export const fixStep = translator(z.preprocess(withFixNames, FixOperation), (fix) => [
  commands.get('text.replace')!,
  { ...fix, in: ['prose'] },
])

const withTarget = (given: unknown): unknown => (isObject(given) ? { target: given.nodeHash, ...given } : given)
const threadStep = translator(z.preprocess(withTarget, ThreadOperation), ({ type, ...args }) => {
  const command = threadOperations.find(({ op }) => op === type)!
  return [command, Object.fromEntries(Object.entries(args).filter(([name]) => name in command.args))]
})

const OperationResult = z.object({ success: z.boolean(), target: z.string(), error: z.string().nullable() })
export const EditOutput = z.union([
  z.object({ success: z.boolean(), operationResults: z.array(OperationResult) }),
  z.object({ success: z.literal(false), reason: z.enum(['validationError', 'unexpectedError']), error: z.string() }),
])

export function operationResult(operation: unknown, failure: Failure | undefined): z.input<typeof OperationResult> {
  const current = failure?.current ? ` It is now: ${JSON.stringify(failure.current)}` : ''
  return {
    success: !failure,
    target: String((operation as { target?: unknown } | null)?.target ?? ''),
    error: failure ? failure.message + current : null,
  }
}

export async function applyOperations(
  job: Job,
  operations: readonly unknown[],
  stepOf: typeof editStep,
): Promise<z.input<typeof EditOutput>> {
  const { failures } = await job.edit(operations.map(stepOf))
  return {
    success: !failures.some(Boolean),
    operationResults: operations.map((operation, i) => operationResult(operation, failures[i])),
  }
}

export const ThreadEditOutput = z.union([
  z.object({
    success: z.boolean(),
    operations: z.array(
      z.object({
        type: z.string(),
        success: z.boolean(),
        message: z.string(),
        threadId: z.string().optional(),
        commentId: z.string().optional(),
      }),
    ),
  }),
  z.object({ success: z.literal(false), error: z.string() }),
])

export async function applyThreadOperations(
  job: Job,
  given: readonly unknown[],
): Promise<z.input<typeof ThreadEditOutput>> {
  const { failures, result } = await job.edit(given.map(threadStep), true)
  const done = [...((result?.operations ?? []) as { threadId: string; commentId?: string }[])]
  const operations = failures.map((failure, i) => {
    const { type = '', threadId } = (isObject(given[i]) ? given[i] : {}) as { type?: string; threadId?: string }
    const { threadId: id = threadId ?? undefined, commentId } = (!failure && done.shift()) || {}
    return { type: String(type), success: !failure, message: failure?.message ?? 'Done.', threadId: id, commentId }
  })
  return { success: !failures.some(Boolean), operations }
}

export const InsertOutput = z.object({ range: Range.optional(), error: z.string().optional() })

/** Without a range, the content goes at the end. */
export async function insertContent(
  job: Job,
  input: unknown,
  given: PositionRange | undefined,
): Promise<z.input<typeof InsertOutput>> {
  const content = anyContent.safeParse(isObject(input) && input.type === undefined ? input.content : input)
  if (content.error) return { error: '"input" is neither shorthand nor Tiptap JSON nodes.' }
  const run: Operation['run'] = (draft) => {
    const before = new EditorPositions(draft.doc, draft.schema)
    const range = given ?? { from: before.size, to: before.size }
    const error = outOfRange(range, before.size)
    if (error) throw invalid('range', error)
    const { nodes: json, content: shorthand } = contentArgs(content.data)
    const args = { content: shorthand, nodes: json?.map((node) => withStoredHashes(draft, node)) }
    const { to } = replaceRange(
      draft,
      { from: before.toProjection(range.from), to: before.toProjection(range.to) },
      args,
    )
    const after = new EditorPositions(draft.doc, draft.schema)
    draft.report = {
      start: before.fromProjection(before.toProjection(range.from)),
      left: after.size - after.fromProjection(to),
    }
  }
  const { failures, result } = await job.edit([stepThat(RANGE_OP, run)])
  if (failures[0]) return { error: failures[0].message }
  // Counted from the end, so that text which tracking keeps is inside the range.
  const size = await job.read(({ positions }) => positions.size)
  return { range: { from: Number(result!.start), to: Math.max(Number(result!.start), size - Number(result!.left)) } }
}
