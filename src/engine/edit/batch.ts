/** One run of a batch against one version of a document: commands, diff and policy. Nothing is written here. */

import type { Node } from 'prosemirror-model'
import { create } from '../../commands/doc.ts'
import { databaseBlocks } from '../../databases/blocks.ts'
import { guardDatabases } from '../../databases/guards.ts'
import { nodesIn, walkNodes } from '../../document/blocks.ts'
import { changesBetween } from '../../document/changes.ts'
import { clip, StetError } from '../../document/errors.ts'
import type { SourceText } from '../../document/json.ts'
import { isContainer, keyOf, sameExceptContent, sameNode, withChildren } from '../../document/node.ts'
import { diff } from '../../document/patch/diff.ts'
import { type Patch, withSources } from '../../document/patch/patch.ts'
import { type Approval, newId, type PastChange } from '../../document/review.ts'
import { readerText } from '../../document/text.ts'
import { jsonText } from '../../formats/patch-text.ts'
import { signBlocks } from '../../review/authors.ts'
import { followEdit } from '../../review/follow.ts'
import { type Metadata, type Operation, ReviewDraft } from '../../review/review-draft.ts'
import { suggest } from '../../review/suggestions.ts'
import { addComment } from '../../review/threads.ts'
import type { Change, OpenRequest, Snapshot, StoredDocument } from '../../stores/store.ts'
import { hookFor, lacksHooks, noHost } from '../hooks/hooks.ts'
import type { Call } from '../session/caller.ts'
import { fitsSchema } from './commands.ts'
import { approvalFor, assertSound, brokenLinks, brokenPair, concernsOf } from './policy.ts'
import { storedResult } from './results.ts'

export interface Step {
  readonly command: Operation
  readonly args: Record<string, unknown>
}

export interface ExecuteRequest {
  readonly document: string
  readonly field?: string | undefined
  readonly steps: readonly Step[]
  readonly mode?: 'apply' | 'suggest' | 'preview' | undefined
  readonly reason?: string | undefined
  readonly revision?: string | undefined
  readonly idempotencyKey?: string | undefined
  /** The steps only concern threads. Any marks that they set stay out of the history, and are never suggestions. */
  readonly isCommenting?: boolean
  /** A person has agreed to these very steps, or they only record that nobody has yet. */
  readonly isSettled?: boolean
  /** A step that fails is left out, and the others land. The result has `failures`, by index. */
  readonly standsAlone?: boolean
  readonly metadata?: Metadata | undefined
  /** For a call that lands as several changes, and is judged as one: the characters that it has removed so far. */
  readonly tally?: { lost: number }
  /** The document does not exist yet. */
  readonly create?: OpenRequest['create']
  /** Only for one document's part of a change to several. */
  readonly shared?: Shared
}

export interface Shared {
  readonly changeId: string
  /** Why a person must agree to this part, though it gives no reason itself. */
  readonly concern?: string
  /** What a repeated `idempotencyKey` answers. */
  readonly result?: object
}

/** Not a failure: it leaves the store, and any lock, so that a person can be asked. */
export class NeedsApproval {
  constructor(
    readonly approval: Approval,
    /** What to ask, in turn. */
    readonly questions: readonly string[],
    /** What only this call can do or say, so that the change cannot wait for `stet approve`. */
    readonly own: Pick<ReviewDraft, 'effects' | 'report'> | undefined,
  ) {}
}

/** The same `idempotencyKey` has been used before. */
export class AlreadyDone {
  constructor(readonly change: PastChange) {}
}

/** Presses that only called the host, which no history keeps. This process knows their keys. */
export const unrecorded = new WeakMap<StoredDocument, PastChange[]>()

/** Commands whose changes are a reader's separate corrections, and not one act. */
const DIVISIBLE = /^(?:block|section)\.replace$/

function touchedKeys(before: Node, after: Node): Set<number> {
  const { edited, replaced } = changesBetween(before, after)
  const keys = new Set(
    edited
      .filter(({ a, b }) => !isContainer(a.node) || !sameExceptContent(a.node, b.node))
      .map(({ a }) => keyOf(a.node)),
  )
  for (const { a, b } of replaced)
    for (const node of [...nodesIn(a), ...nodesIn(b)]) walkNodes(node, (inner) => keys.add(keyOf(inner)))
  return keys
}

export class Batch {
  draft!: ReviewDraft
  change!: Change
  /** What the commands did, also where that becomes suggestions. */
  edits: Patch = []
  suggestionIds: string[] | undefined
  readonly suggests: boolean
  /** By index, the commands that failed, where the batch goes on after that. */
  readonly misses = new Map<number, StetError>()
  private readonly changeId: string
  private runs = 0
  private readonly guarded = new Set<string>()

  constructor(
    private readonly call: Call,
    readonly request: ExecuteRequest,
    private readonly document: StoredDocument,
  ) {
    const { mode, steps, isCommenting } = request
    this.changeId = request.shared?.changeId ?? newId('c')
    const decides = steps.some(({ command }) => command.decides)
    if (mode === 'suggest' && decides)
      throw new StetError('INVALID_ARGUMENT', 'Deciding on a suggestion cannot be suggested.', { argument: 'mode' })
    this.suggests =
      mode === 'suggest' ||
      (mode !== 'preview' && call.caller.isReviewed && !document.isTransient && !decides && !isCommenting)
  }

  /** A second run takes no breaks, or a document that people keep typing in would be ahead of it again. */
  readonly plan = async (before: Snapshot): Promise<Change> => {
    const { call, request } = this
    const draft = this.start(before)
    this.misses.clear()
    this.guarded.clear()
    const isFirstRun = this.runs++ === 0
    for (const [index, step] of request.steps.entries()) {
      if (isFirstRun) await call.step(index, request.steps.length)
      this.run(draft, step, index)
    }
    this.draft = draft
    if (isFirstRun) await call.pause()
    this.change = this.conclude(draft, before)
    if (request.idempotencyKey !== undefined)
      this.change = { ...this.change, result: request.shared?.result ?? storedResult(this) }
    call.assertActive()
    return this.change
  }

  private start(before: Snapshot): ReviewDraft {
    const { request, document } = this
    const { caller } = this.call
    const needsHistory =
      request.idempotencyKey !== undefined || request.steps.some(({ command }) => command.readsHistory)
    const history = needsHistory ? document.history() : []
    const done =
      request.idempotencyKey === undefined
        ? undefined
        : [...history, ...(unrecorded.get(document) ?? [])].find(
            (change) => change.idempotencyKey === request.idempotencyKey,
          )
    if (done) throw new AlreadyDone(done)

    const memory = caller.recall(document, before)
    if (request.revision !== undefined && request.revision !== before.revision) {
      const current = memory
        .lastChanged()
        .map((block) => ({ id: memory.idOf(block), text: clip(readerText(block.node, 500), 500) }))
      const message = `The document is at revision ${before.revision}, not ${clip(request.revision, 40)}. Read it again, or leave out "revision" to edit whatever still fits.`
      throw new StetError('CONFLICT', message, { revision: before.revision, ...(current.length > 0 && { current }) })
    }
    const draft = new ReviewDraft(before.doc, before.schema, memory, {
      ...caller.workspace.limits,
      isNew: document.isNew,
      source: before.source,
      customBlocks: databaseBlocks,
      occasion: { document: document.name, changeId: this.changeId, ...caller.signature },
    })
    return Object.assign(draft, {
      stored: before.records,
      history,
      revision: before.revision,
      signature: caller.signature,
      metadata: request.metadata ?? {},
    })
  }

  /** Each command must leave the document sound, so that a refusal can name the one at fault. */
  private run(draft: ReviewDraft, { command, args }: Step, index: number): void {
    const { find, from, replace, content, reason, threadId, all } = args as Record<string, string | undefined>
    const { standsAlone, shared } = this.request
    const rollBack = standsAlone ? draft.checkpoint() : undefined
    try {
      if (!this.call.caller.isPerson && lacksHooks(this.call.caller.workspace.hooks, command.hooks))
        throw noHost(command.op)
      if (!fitsSchema(command, draft.schema)) {
        throw new StetError(
          'COMMAND_UNAVAILABLE',
          `${command.op} needs a ${command.needs![0]}, which the schema lacks.${draft.schema.advice}`,
          { reason: 'schema' },
        )
      }
      if (command === create && index > 0)
        throw new StetError('INVALID_ARGUMENT', 'doc.create can only begin a batch.', { argument: 'op' })
      const { doc, causes } = draft
      const known = causes.length
      command.run(draft, args)
      // Going back to exactly what was there may bring back a fault that was there.
      if (!(draft.undoes?.isExact && draft.undoes.result === draft.doc))
        assertSound(this.call.caller.workspace, doc, draft.doc, draft.schema)
      // Each command counts, or a batch could lift a lock or open a form, use that, and put it back.
      for (const concern of this.guard(doc, draft.doc, [command])) this.guarded.add(concern)
      if (this.suggests && causes.length === known) {
        const isDivisible = DIVISIBLE.test(command.op) || !!all
        causes.push({
          keys: touchedKeys(doc, draft.doc),
          find,
          replace: replace ?? content,
          isDivisible,
          reason,
          threadId,
        })
      }
      const thread = threadId === undefined || this.request.isCommenting ? undefined : draft.get('threads', threadId)
      const reply = reason ?? this.request.reason
      const last = thread?.comments.at(-1)
      if (thread && reply && !(last?.content === reply && last.createdAt === draft.now))
        addComment(draft, thread, reply)
    } catch (error) {
      if (!(error instanceof StetError)) throw error
      const isMiss = shared && (find ?? from) !== undefined && error.code === 'NOT_FOUND'
      if (!standsAlone && !isMiss) throw this.withSuggestion(draft, error, find).with({ command: index })
      rollBack?.()
      this.misses.set(index, error)
    }
  }

  private guard(before: Node, after: Node, ran: readonly Operation[]): string[] {
    const isRestoring = ran.some((command) => command.readsHistory || command === create)
    return guardDatabases(before, after, {
      hasForms: this.call.caller.workspace.hooks.forms !== undefined,
      isRestoring,
    })
  }

  /** A quote that is missing may be of text that a read showed and that is only suggested. */
  private withSuggestion(draft: ReviewDraft, error: StetError, find: string | undefined): StetError {
    if (error.code !== 'NOT_FOUND' || find === undefined) return error
    const wouldHave = (hunk: Patch[number]): boolean =>
      'nodes' in hunk.b
        ? hunk.b.nodes.some((node) => jsonText(node).includes(find))
        : 'content' in hunk.b && (hunk.b.prefix + hunk.b.content.map(jsonText).join('') + hunk.b.suffix).includes(find)
    const suggestion = draft.all('suggestions').find(({ patch }) => patch.some(wouldHave))
    if (!suggestion) return error
    const message = `That text is only there with the pending suggestion ${suggestion.id}. Quote the text without it, or have it decided first.`
    return new StetError('CONFLICT', message, { suggestionId: suggestion.id })
  }

  /** The patch is made from what the store would read back, so that ids and anchors are those of the stored blocks. */
  private settle(draft: ReviewDraft, isExactUndo: boolean): SourceText | undefined {
    // An exact undo puts the old bytes back.
    const settled = draft.doc === draft.base || isExactUndo ? undefined : this.document.settle?.(draft.doc)
    if (!settled) return undefined
    assertSound(this.call.caller.workspace, draft.base, settled.doc, draft.schema)
    draft.doc = settled.doc
    settled.warnings.forEach(draft.warn)
    return settled.source
  }

  private assertSuggestable({ renameTo, effects, questions }: ReviewDraft): void {
    const { isReviewed } = this.call.caller
    const what =
      this.document.isNew || renameTo !== undefined
        ? 'Creating or renaming a document'
        : effects.length + questions.length > 0 && 'A new page, an answer to a form or such a button'
    if (!what) return
    const why = isReviewed ? 'Under --review every edit is a suggestion. ' : ''
    throw new StetError('COMMAND_UNAVAILABLE', `${why}${what} cannot be suggested.`, {
      reason: isReviewed ? 'host' : 'runtime',
    })
  }

  /** Throws `NeedsApproval` if a person must agree. */
  private judge(draft: ReviewDraft, change: Change, guarded: readonly string[]): void {
    const { request, document } = this
    const concerns = [
      ...guarded,
      ...(document.isTransient ? [] : concernsOf(this.call.caller, draft, change, request.tally?.lost)),
    ]
    if (concerns.length === 0 && request.shared?.concern) concerns.push(request.shared.concern)
    const { questions, effects, report } = draft
    if (concerns.length + questions.length === 0) return
    if (request.mode === 'preview') {
      draft.warn(`This would need a person's approval. ${[...concerns, ...questions].join(' ')}`)
      return
    }
    const approval = approvalFor(document.name, draft, change, concerns.length > 0 ? concerns : questions)
    const canWait = effects.length + questions.length === 0 && !document.isTransient
    throw new NeedsApproval(
      approval,
      [...questions, ...(concerns.length > 0 ? [approval.question] : [])],
      canWait ? undefined : { effects, report },
    )
  }

  private conclude(draft: ReviewDraft, before: Snapshot): Change {
    const { request, document } = this
    const { caller } = this.call
    const undoes = draft.undoes?.result === draft.doc ? draft.undoes : undefined
    const source = this.settle(draft, undoes?.isExact === true)
    if (!this.suggests && !undoes && !request.isCommenting) signBlocks(draft, caller.signsAsUser)
    // A block that comes back to where it was, or swaps places with its twin, has changed nothing.
    this.edits = draft.moved.size > 0 && sameNode(before.doc, draft.doc) ? [] : diff(before.doc, draft.doc)
    if (source && before.source) this.edits = withSources(this.edits, before.source, source)
    const reason =
      [...new Set([request.reason, ...request.steps.map(({ args }) => args.reason)].filter(Boolean))].join('\n') ||
      undefined
    const { userId: user, agentId: agent = '' } = draft.author ?? draft.signature
    const { idempotencyKey } = request
    const authorship = {
      changeId: this.changeId,
      user,
      agent,
      reason,
      idempotencyKey,
      undoes: this.suggests ? undefined : draft.undoes?.changeId,
    }
    const edited: Change = {
      before,
      schema: draft.schema,
      moved: draft.moved,
      review: draft.delta,
      authorship,
      isCommenting: request.isCommenting,
      doc: this.edits.length > 0 ? draft.doc : before.doc,
      patch: this.edits,
      renameTo: draft.renameTo,
      isExactUndo: undoes?.isExact,
    }
    if (draft.renameTo !== undefined) caller.assertMaySee(draft.renameTo)
    document.check(edited)

    // A copy begins as its original, and all of it is new.
    const guarded = this.guard(
      document.isNew ? withChildren(before.doc, []) : before.doc,
      draft.doc,
      request.steps.map(({ command }) => command),
    )
    const unheard = draft.effects.find(
      ({ kind }) => (kind === 'action' || kind === 'notify') && !hookFor(caller.workspace.hooks, kind),
    )
    if (unheard) throw noHost(`A button's step "${unheard.kind}"`)
    if (this.suggests) {
      this.assertSuggestable(draft)
      this.suggestionIds = suggest(draft, this.edits, request.reason)
      return { ...edited, doc: before.doc, patch: [], isExactUndo: undefined }
    }
    if (!request.isSettled)
      this.judge(
        draft,
        edited,
        caller.isPerson ? [] : document.isNew || this.guarded.size === 0 ? guarded : [...this.guarded],
      )
    if (this.edits.length > 0) followEdit(draft)
    for (const broken of [brokenLinks(before.doc, edited.doc), brokenPair(before.doc, edited.doc)])
      if (broken) draft.warn(broken)
    return edited
  }
}
