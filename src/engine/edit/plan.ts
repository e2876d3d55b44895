/** Step one: runs the commands on a draft of each document, and takes the difference. Nothing is written. */

import { extname } from 'node:path'
import type { Node } from 'prosemirror-model'
import { create } from '../../commands/doc.ts'
import { receiveSection } from '../../commands/section-transfer.ts'
import { databaseBlocks } from '../../databases/blocks.ts'
import { assertHostListens } from '../../databases/effects.ts'
import { clip, StetError } from '../../document/errors.ts'
import { sameNode, withChildren } from '../../document/node.ts'
import { diff } from '../../document/patch/diff.ts'
import { withSources } from '../../document/patch/patch.ts'
import { isEmpty } from '../../document/review.ts'
import { isFrontMatter } from '../../document/schema/roles.ts'
import type { SourceText } from '../../document/source.ts'
import { readerText } from '../../document/text.ts'
import { brokenPair } from '../../formats/raw-tags.ts'
import { signBlocks } from '../../review/authors.ts'
import { decidedIn } from '../../review/history.ts'
import { ReviewDraft } from '../../review/review-draft.ts'
import { type Change, isStale, type Snapshot, type StoredDocument } from '../../stores/store.ts'
import type { Call } from '../session/call.ts'
import type { Caller } from '../session/caller.ts'
import { successorIds } from '../session/earlier-ids.ts'
import {
  aboutDocument,
  aboutStep,
  type Batch,
  changedWhileCopied,
  type Part,
  type Plan,
  type Planned,
} from './batch.ts'
import { warnOfRenumbering } from './renumbering.ts'
import { guard, runStep } from './step.ts'
import { embeddedIn } from './uploads.ts'
import { assertValid } from './validity.ts'

function startDraft(caller: Caller, batch: Batch, part: Part, document: StoredDocument, before: Snapshot): ReviewDraft {
  const memory = caller.recall(document, before)
  if (part.revision !== undefined && part.revision !== before.revision) {
    const current = memory
      .lastChanged()
      .map((block) => ({ id: memory.idOf(block), text: clip(readerText(block.node, 500), 500) }))
    const message = `The document is at revision ${before.revision}, not ${clip(part.revision, 40)}. Read it again, or leave out "revision" to edit whatever still fits.`
    throw new StetError('CONFLICT', message, { revision: before.revision, ...(current.length > 0 && { current }) })
  }
  const { workspace, signature } = caller
  const ending = workspace.storeOf(document.name) === workspace.files ? extname(document.name) : ''
  const draft = new ReviewDraft(before.doc, before.schema, memory, {
    ...workspace.limits,
    isNew: document.isNew,
    source: before.source,
    customBlocks: databaseBlocks,
    occasion: { document: document.name, ending, changeId: batch.changeId, ...signature },
  })
  return Object.assign(draft, {
    stored: before.records,
    history: part.steps.some(({ command }) => command.appliesStoredPatch) ? document.history() : [],
    revision: before.revision,
    signature,
    metadata: batch.metadata ?? {},
    embedded: embeddedIn(caller, batch, document.name),
    writesComments: workspace.hasComments,
    writer: before.schema.hints.native ? { userId: caller.authorName } : signature,
  })
}

/** Continues with the blocks as the store would read them back, so that ids and anchors are those of the stored ones. */
function readBack(draft: ReviewDraft, document: StoredDocument): SourceText | undefined {
  const stored = draft.doc === draft.base ? undefined : document.readBack?.(draft.doc)
  if (!stored) return undefined
  assertValid(draft.base, stored.doc, draft.schema, draft.options.maxDepth)
  draft.doc = stored.doc
  stored.warnings.forEach(draft.warn)
  return stored.source
}

/** The draft as a change to the document. */
function changeOf(
  caller: Caller,
  batch: Batch,
  part: Part,
  draft: ReviewDraft,
  document: StoredDocument,
  before: Snapshot,
): Change {
  const { changeId, idempotencyKey, isCommenting } = batch
  if (draft.fate === 'deleted') draft.doc = draft.base
  const undo = draft.undoes?.result === draft.doc ? draft.undoes : undefined
  // An exact undo puts the old bytes back, so there is nothing to work out.
  const drafted = draft.doc
  const source = undo?.isExact ? undefined : readBack(draft, document)
  if (!batch.suggests && !undo && !isCommenting) signBlocks(draft, caller.signsAsUser)
  // A block that comes back to where it was, or swaps places with its twin, has changed nothing.
  const edits = draft.moved.size > 0 && sameNode(before.doc, draft.doc) ? [] : diff(before.doc, draft.doc, drafted)
  // A change to a file may show in no block, as one to a Word file's styles does. Undoing it still changes the file.
  const isUnseen = edits.length === 0 && undo?.isExact && before.schema.hints.native
  const patch = isUnseen
    ? (undo.patch ?? [])
    : source && before.source
      ? withSources(edits, before.source, source)
      : edits
  const reasons = new Set([batch.reason, ...part.steps.map(({ args }) => args.reason)].filter(Boolean))
  const { userId: user, agentId: agent = '' } = draft.author ?? draft.signature
  const isCreated = part.create && (!batch.standsAlone || patch.length > 0 || !isEmpty(draft.delta))
  return {
    document,
    before,
    doc: patch.length > 0 ? draft.doc : before.doc,
    schema: draft.schema,
    patch,
    moved: draft.moved,
    typingMs: batch.typingMs,
    // The threads and suggestions of a deleted document are kept as they were, for an undo.
    review:
      draft.fate === 'deleted' ? { ...(draft.delta.approvals && { approvals: draft.delta.approvals }) } : draft.delta,
    embedded: draft.embedded,
    renameTo: draft.renameTo,
    fate: isCreated ? 'created' : draft.fate,
    authorship: {
      changeId,
      user,
      agent,
      reason: [...reasons].join('\n') || undefined,
      undoes: draft.undoes?.changeId,
      idempotencyKey,
      // An agent's undo passes over its rejections, and takes back its latest edit.
      suggestions:
        !batch.suggests && (patch.length > 0 || caller.isPerson || draft.undoes) ? decidedIn(draft) : undefined,
      successors: batch.suggests ? undefined : successorIds(before.doc, draft.doc, draft.successors),
    },
    isCommenting,
    isExactUndo: undo?.isExact,
  }
}

/** Of a page that has lost all its sections, or of the comments that go with a deleted one. */
function warnOfLeftovers({ fate, departures, doc, stored, undoes, warn }: ReviewDraft): void {
  const open = fate === 'deleted' && !undoes ? [...stored.threads.values()].filter((one) => !one.resolvedAt).length : 0
  if (open > 0)
    warn(
      `${open > 1 ? `${open} open threads go` : 'An open thread goes'} with the document. Only an undo brings comments back.`,
    )
  if (!fate && departures.length > 0 && !doc.children.some((node) => !isFrontMatter(node) && node.textContent))
    warn('The page has no text left. doc.delete with "redirect" removes it, and sends its links on.')
}

/** A document before and after a change. One that does not exist counts as empty. */
export function versionsOf({ before, doc, fate }: Change): { before: Node; after: Node } {
  const empty = (): Node => withChildren(before.doc, [])
  return { before: fate && fate !== 'deleted' ? empty() : before.doc, after: fate === 'deleted' ? empty() : doc }
}

/** `onStep` is awaited before each step. */
export async function planDocument(
  { caller }: Call,
  batch: Batch,
  part: Part,
  document: StoredDocument,
  onStep?: (done: number, total: number) => Promise<void>,
): Promise<Planned> {
  try {
    const before = await document.read()
    const draft = startDraft(caller, batch, part, document, before)
    const [misses, guarded] = [new Map<number, StetError>(), new Set<string>()]
    for (const [done, step] of part.steps.entries()) {
      await onStep?.(done, part.steps.length)
      const outcome = runStep(caller, batch, draft, step)
      if (outcome instanceof StetError) misses.set(step.index, outcome)
      else for (const concern of outcome) guarded.add(concern)
    }
    if (document.isNew && !part.create && draft.fate !== 'restored')
      throw new StetError('NOT_FOUND', `${document.name} has been deleted or renamed.`)
    assertHostListens(draft, caller.workspace.hooks)
    const change = changeOf(caller, batch, part, draft, document, before)
    if (change.renameTo !== undefined) caller.assertMaySee(change.renameTo)
    document.check(change)
    const warning = !batch.suggests && brokenPair(before.doc, change.doc)
    if (warning) draft.warn(warning)
    if (before.schema.hints.native && !draft.undoes) warnOfRenumbering(draft)
    warnOfLeftovers(draft)

    const versions = versionsOf(change)
    const isRestoring = part.steps.some(({ command }) => command.appliesStoredPatch || command === create)
    const overall = guard(caller, versions.before, versions.after, isRestoring)
    const renameTo = change.renameTo && document.renameTarget!(change.renameTo).name
    return {
      part,
      draft,
      change: { ...change, renameTo },
      misses,
      guarded: change.fate || guarded.size === 0 ? overall : [...guarded],
    }
  } catch (error) {
    throw aboutDocument(error, batch, part)
  }
}

/** Two names can lead to one document, which then gets the steps for both, in their order. */
function partsByDocument(parts: readonly Part[], documents: readonly StoredDocument[]): Map<StoredDocument, Part> {
  const merged = new Map<StoredDocument, Part>()
  for (const [index, document] of documents.entries()) {
    const [part, known] = [parts[index]!, merged.get(document)]
    const steps = known && [...known.steps, ...part.steps].sort((a, b) => a.index - b.index)
    merged.set(document, steps ? { ...known, steps, planned: undefined } : part)
  }
  return merged
}

/** The part with what the documents that are planned already have sent it. */
function withSections(part: Part, earlier: Iterable<Planned>): Part {
  if (!part.steps.some(({ command }) => command === receiveSection)) return part
  const sent = new Map(
    [...earlier].flatMap(({ part: { steps }, draft }) =>
      steps.filter(({ args }) => args.toDocument).map(({ index }, n) => [index, draft.departures[n]?.sent] as const),
    ),
  )
  const steps = part.steps.map((step) => {
    if (step.command !== receiveSection) return step
    const args = { ...step.args, sent: sent.get(step.index) ?? step.args.sent }
    if (args.sent) return { ...step, args }
    const message = 'Two documents cannot send each other sections in one batch. Move them in two calls.'
    throw new StetError('INVALID_ARGUMENT', message, { argument: 'toDocument', command: step.index })
  })
  return { ...part, steps }
}

/** What can only be judged from all documents together. */
function assertCoherent({ folderSteps, warnings, isApproved }: Batch, plan: Plan): void {
  // A copy followed by a deletion would lose whatever was written to the original in between.
  const revisions = new Map(plan.map(({ change }) => [change.document.name, change.before.revision]))
  for (const {
    part: { copied, create },
    change,
  } of plan) {
    const now =
      copied && (revisions.get(copied.name) ?? (isApproved && create?.from ? change.before.revision : undefined))
    if (now && now !== copied.revision) throw changedWhileCopied(copied.name)
  }
  const names = new Set<string>()
  for (const { change, part } of plan) {
    const name = change.renameTo ?? (change.document.isNew ? change.document.name : undefined)
    if (name !== undefined && names.has(name))
      throw aboutStep(
        new StetError('CONFLICT', `The batch gives the name ${name} to two documents.`),
        part.steps.at(-1)!.index,
      )
    if (name !== undefined) names.add(name)
  }
  for (const { index, args, folder } of folderSteps) {
    const sought = args.find ?? args.from ?? args.id
    const isFound = ({ part, misses }: Planned): boolean =>
      part.steps.some((step) => step.index === index) && !misses.has(index)
    if (sought === undefined || args.optional || plan.some(isFound)) continue
    const hint =
      args.id === undefined
        ? ' Code and addresses count only if "in" names them. With "optional": true, a command may match nothing.'
        : ''
    const message = `No document in ${folder} has ${JSON.stringify(clip(String(sought), 80))}.${hint}`
    throw new StetError('NOT_FOUND', message, { command: index, nearest: [], warnings })
  }
}

/** Only the first plan lets other calls have a turn. A later one would find a busy live document ahead of it again. */
export async function planBatch(
  call: Call,
  batch: Batch,
  documents: readonly StoredDocument[],
  isFirst: boolean,
): Promise<Plan> {
  const parts = partsByDocument(batch.parts, documents)
  const onStep = isFirst && parts.size === 1 ? call.step.bind(call) : undefined
  const done = new Map<StoredDocument, Planned>()
  const firstArrival = ([, { steps }]: [StoredDocument, Part]): number =>
    steps.find(({ command }) => command === receiveSection)?.index ?? -1
  // A section must have left its document before the one that gets it is planned.
  for (const [document, part] of [...parts].sort((a, b) => firstArrival(a) - firstArrival(b))) {
    if (isFirst && parts.size > 1 && !part.planned) await call.step(done.size, parts.size)
    const { planned } = part
    const holds = isFirst && planned?.change.document === document && !isStale(planned.change, await document.read())
    done.set(
      document,
      holds ? planned : await planDocument(call, batch, withSections(part, done.values()), document, onStep),
    )
  }
  const plan = [...parts.keys()].map((document) => done.get(document)!)
  assertCoherent(batch, plan)
  if (isFirst) await call.pause()
  call.assertActive()
  return plan
}
