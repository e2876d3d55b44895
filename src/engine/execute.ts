/** The one path for every edit: open, run the commands on a draft, diff, judge, commit. */
import { randomBytes } from 'node:crypto'
import { extname } from 'node:path'
import type { Node } from 'prosemirror-model'
import type { Command } from '../commands/command.ts'
import { create } from '../commands/doc.ts'
import { Draft } from '../commands/draft.ts'
import { fitsSchema } from '../commands/index.ts'
import { type Block, blocksIn, comparePaths, pathOf, shownBlock, walk } from '../document/blocks.ts'
import { changesBetween } from '../document/changes.ts'
import { clip, StetError } from '../document/errors.ts'
import { toJson } from '../document/json.ts'
import { isContainer, keyOf, sameNode, sameShell } from '../document/node.ts'
import { diff } from '../document/patch/diff.ts'
import { isItem, isRow } from '../document/schema/roles.ts'
import { readerText } from '../document/text.ts'
import { patchText } from '../formats/patch-text.ts'
import {
  type Change,
  changesNothing,
  isLive,
  type OpenRequest,
  type Snapshot,
  type StoredDocument,
} from '../stores/store.ts'
import type { Call } from './caller.ts'
import { assertSound, assertWritable, brokenLinks } from './policy.ts'

export interface Step {
  readonly command: Command
  readonly args: Record<string, unknown>
}

export interface ExecuteRequest {
  readonly document: string
  readonly field?: string | undefined
  readonly steps: readonly Step[]
  readonly mode?: 'apply' | 'preview' | undefined
  readonly reason?: string | undefined
  readonly revision?: string | undefined
}

export interface ExecuteResult {
  changed: boolean
  revision: string
  changeId?: string
  /** The new name, after `doc.rename`. */
  document?: string
  diff?: string
  replaced?: number
  skipped?: number
  blocks: { id: string; text: string }[]
  /** How many changed blocks are not listed. */
  moreBlocks?: number
  warnings?: string[]
}

const MAX_BLOCKS = 30
const BLOCK_TEXT = 60

/** The blocks that a change made or edited, as a read would show them. */
function changedBlocks(before: Node, after: Node): Block[] {
  const { edited, replaced } = changesBetween(before, after)
  const blocks = edited
    .filter(({ a, b }) => b.parent && (!isContainer(b.node) || !sameShell(a.node, b.node)))
    .map(({ b }) => b)
  for (const { b } of replaced) {
    const outer = new Set(blocksIn(b).map(({ node }) => node))
    walk(b, (block) => void ((outer.has(block.node) || isItem(block.node) || isRow(block.node)) && blocks.push(block)))
  }
  const shown = new Map(blocks.map(shownBlock).map((block) => [keyOf(block.node), block]))
  return [...shown.values()].sort((x, y) => comparePaths(pathOf(x), pathOf(y)))
}

/** One run of a batch against one document. It can be planned again, if the document moves on before the commit. */
class Batch {
  draft!: Draft
  change!: Change
  private readonly changeId = `c${randomBytes(6).toString('hex')}`

  constructor(
    private readonly call: Call,
    private readonly request: ExecuteRequest,
    private readonly document: StoredDocument,
  ) {}

  /** A second run takes no breaks, or a document that people keep typing in would be ahead of it again. */
  readonly plan = async (before: Snapshot): Promise<Change> => {
    const { call, request, document } = this
    const { caller } = call
    const memory = caller.recall(document, before)
    if (request.revision !== undefined && request.revision !== before.revision) {
      const current = memory
        .lastChanged()
        .map((block) => ({ id: memory.idOf(block), text: clip(readerText(block.node, 500), 500) }))
      const message = `The document is at revision ${before.revision}, not ${clip(request.revision, 40)}. Read it again, or leave out "revision" to edit whatever still fits.`
      throw new StetError('CONFLICT', message, { revision: before.revision, ...(current.length > 0 && { current }) })
    }

    const draft = new Draft(before.doc, before.schema, memory, { ...caller.workspace.limits, isNew: document.isNew })
    for (const [index, step] of request.steps.entries()) {
      if (!this.change) await call.step(index, request.steps.length)
      this.run(draft, step, index)
    }
    // A block that comes back to where it was, or swaps places with its twin, has changed nothing.
    const patch = draft.moved.size > 0 && sameNode(before.doc, draft.doc) ? [] : diff(before.doc, draft.doc)
    const reasons = [request.reason, ...request.steps.map(({ args }) => args.reason)].filter(Boolean)
    const authorship = {
      changeId: this.changeId,
      user: caller.user,
      agent: caller.agent,
      reason: [...new Set(reasons)].join('\n') || undefined,
    }
    this.draft = draft
    this.change = {
      before,
      doc: patch.length > 0 ? draft.doc : before.doc,
      schema: draft.schema,
      patch,
      moved: draft.moved,
      authorship,
      renameTo: draft.renameTo,
    }
    document.check(this.change)
    call.assertActive()
    return this.change
  }

  /** Each command must leave the document sound, so that a refusal can name the one at fault. */
  private run(draft: Draft, { command, args }: Step, index: number): void {
    try {
      if (!fitsSchema(command, draft.schema)) {
        throw new StetError(
          'COMMAND_UNAVAILABLE',
          `${command.op} needs a ${command.needs![0]}, which the schema lacks.${draft.schema.advice}`,
          { reason: 'schema' },
        )
      }
      if (command === create && index > 0)
        throw new StetError('INVALID_ARGUMENT', 'doc.create can only begin a batch.', { argument: 'op' })
      const { doc } = draft
      command.run(draft, args)
      assertSound(this.call.caller.workspace, doc, draft.doc, draft.schema)
    } catch (error) {
      throw error instanceof StetError ? error.with({ command: index }) : error
    }
  }
}

/**
 * How the document is to be opened, if the batch begins by creating it. A file is copied byte for byte to another of
 * its format; any other copy is made from the nodes.
 */
async function withCreation(call: Call, request: ExecuteRequest): Promise<[ExecuteRequest, OpenRequest['create']]> {
  const [first, ...rest] = request.steps
  if (first?.command !== create) return [request, undefined]
  const { from, ...args } = first.args as { from?: string; content?: string; nodes?: unknown }
  const formatOf = (name: string): string => (isLive(name) ? 'live' : extname(name).toLowerCase())
  const isFileCopy = (source: string): boolean => formatOf(source) === formatOf(request.document) && !isLive(source)
  if (from === undefined || isFileCopy(from)) return [request, { from }]
  if (args.content || args.nodes) return [request, {}]
  const json = toJson((await call.caller.use(from, {}, (source) => source.read())).doc)
  const steps = [{ command: create, args: { ...args, nodes: json.content ?? [] } }, ...rest]
  return [{ ...request, steps }, { like: isLive(from) ? json : undefined }]
}

export async function execute(call: Call, given: ExecuteRequest): Promise<ExecuteResult> {
  const { caller } = call
  const isPreview = given.mode === 'preview'
  if (!isPreview) assertWritable(caller.workspace)
  const [request, creation] = await withCreation(call, given)

  return caller.use(request.document, { field: request.field, create: creation }, async (document) => {
    const batch = new Batch(call, request, document)
    const planned = await batch.plan(await document.read())
    const { isNew } = document
    const writes = !isPreview && (isNew || !changesNothing(planned))
    const after = writes ? await document.commit(planned, batch.plan) : planned.before
    const { change, draft } = batch
    const { before } = change
    const warnings = [...draft.warnings, brokenLinks(before.doc, change.doc) ?? []].flat()
    const notes = { ...draft.counts, ...(warnings.length > 0 && { warnings }) }
    if (isPreview) {
      const text = patchText(change.patch, caller.workspace.pageSize / 3)
      return { changed: false, revision: before.revision, diff: text, blocks: [], ...notes }
    }

    const memory = caller.recall(document, before)
    memory.adopt(after.doc, draft.successors)
    const blocks = changedBlocks(before.doc, after.doc)
    const isEdited = isNew || after.doc !== before.doc
    const result: ExecuteResult = {
      changed: isEdited || change.renameTo !== undefined,
      revision: after.revision,
      ...(isEdited && { changeId: change.authorship.changeId }),
      ...(change.renameTo !== undefined && { document: document.name }),
      blocks: blocks
        .slice(0, MAX_BLOCKS)
        .map((block) => ({ id: memory.idOf(block), text: clip(readerText(block.node, BLOCK_TEXT), BLOCK_TEXT) })),
      ...(blocks.length > MAX_BLOCKS && { moreBlocks: blocks.length - MAX_BLOCKS }),
      ...notes,
    }
    caller.leave(document, after)
    return result
  })
}
