/** What a caller is told about a batch. It never echoes the document. */
import type { Node } from 'prosemirror-model'
import { repairLinks } from '../../commands/link-repair.ts'
import { isDatabaseRow } from '../../databases/model.ts'
import { type Block, blocksIn, comparePaths, pathOf, shownBlock, walk } from '../../document/blocks.ts'
import { changesBetween } from '../../document/changes.ts'
import { clip, type ErrorCode } from '../../document/errors.ts'
import { numberOf } from '../../document/list-levels.ts'
import { isContainer, keyOf, sameExceptContent, sameNode } from '../../document/node.ts'
import { isItem, isRow } from '../../document/schema/roles.ts'
import { readerText } from '../../document/text.ts'
import { byteLength } from '../../formats/pages.ts'
import { patchText, type Wording } from '../../formats/patch-text.ts'
import { WHOLE_FILE } from '../../formats/whole-file.ts'
import { commonFolder } from '../../stores/file/folders.ts'
import { changesNothing, type DocumentRef } from '../../stores/store.ts'
import type { Caller } from '../session/caller.ts'
import type { Batch, Plan, Planned } from './batch.ts'

export interface ExecuteResult {
  changed: boolean
  /** With several documents, that of the first. */
  revision: string | undefined
  changeId?: string
  suggestionIds?: string[]
  /** How a person can decide on the suggestions. */
  review?: string
  /** The new name, after `doc.rename`. */
  document?: string
  diff?: string
  replaced?: number
  skipped?: number
  /** How many links were repaired, and the kind of site by which links were judged. */
  linksUpdated?: number
  decided?: number
  repliedTo?: string[]
  site?: string
  /** Only if the batch was addressed to several. */
  documents?: ListedDocument[]
  /** How many changed documents are not listed. */
  moreDocuments?: number
  blocks: { document?: string; id: string; number?: string | undefined; text: string }[]
  /** How many changed blocks are not listed. */
  moreBlocks?: number
  warnings?: string[]
  /** Only where each step stands alone: why those at these indexes failed. */
  failures?: Record<number, Failure>
}

interface ListedDocument extends DocumentRef {
  revision: string | undefined
  replaced?: number | undefined
  suggestionIds?: string[] | undefined
  deleted?: true | undefined
}

export interface Failure {
  readonly code: ErrorCode
  readonly message: string
  /** What the block says now, if someone has changed it. */
  readonly current?: unknown
}

const MAX_BLOCKS = 30
const MAX_SUGGESTION_IDS = 200
const MAX_WARNINGS = 20
const BLOCK_TEXT = 60

/** The blocks that a change made or edited, as a read would show them. */
export function changedBlocks(before: Node, after: Node): Block[] {
  const { edited, replaced } = changesBetween(before, after)
  const blocks = edited
    .filter(({ a, b }) => b.parent && !(isContainer(b.node) ? sameExceptContent : sameNode)(a.node, b.node))
    .map(({ b }) => b)
  for (const { b } of replaced) {
    const outer = new Set(blocksIn(b).map(({ node }) => node))
    walk(
      b,
      (block) =>
        void (
          (outer.has(block.node) || isItem(block.node) || isRow(block.node) || isDatabaseRow(block.node)) &&
          blocks.push(block)
        ),
    )
  }
  const shown = new Map(blocks.map(shownBlock).map((block) => [keyOf(block.node), { block, path: pathOf(block) }]))
  return [...shown.values()].sort((x, y) => comparePaths(x.path, y.path)).map(({ block }) => block)
}

/** One document's part of a change, as it is stored. */
export interface Share extends Planned {
  readonly suggestionIds?: string[]
}

/** A document just after the change. */
interface After {
  readonly doc: Node
  readonly revision: string | undefined
  idOf(block: Block): string
}

export function withWarnings<Result extends object>(
  result: Result & { warnings?: string[] },
  more: readonly string[],
): Result {
  if (more.length === 0) return result
  const warnings = [...new Set([...more, ...(result.warnings ?? [])])]
  if (warnings.length > MAX_WARNINGS + 1)
    warnings.splice(MAX_WARNINGS, Infinity, `And ${warnings.length - MAX_WARNINGS} more warnings.`)
  return { ...result, warnings }
}

/** The changes as a person or a model reads them, in about this many characters. */
export function describeChanges(plan: Plan, length: number, namesDocuments: boolean, wording?: Wording): string {
  // Whatever is cut off for length, the documents that come, go or move are shown first.
  const isWhole = ({ change }: Planned): number => Number(change.fate !== undefined || change.renameTo !== undefined)
  const described = plan
    .toSorted((a, b) => isWhole(b) - isWhole(a))
    .map(({ part, change: { document, fate, renameTo, patch } }) => {
      const event = fate
        ? {
            created: part.copied ? `Create as a copy of ${part.copied.name}` : 'Create',
            deleted: 'Delete',
            restored: 'Restore',
          }[fate]
        : renameTo && `Rename to ${renameTo}`
      const lines = [
        namesDocuments && document.name,
        (namesDocuments || fate !== 'created' || part.copied) && event,
        patchText(patch, Math.max(length / plan.length, 500), undefined, wording),
      ]
      return lines.filter(Boolean).join('\n')
    })
  let left = length
  const shown = described.filter((text, index) => {
    left -= text.length
    return left >= 0 || index === 0
  })
  return [...shown, ...(shown.length < plan.length ? [`… and ${plan.length - shown.length} more documents`] : [])].join(
    '\n',
  )
}

const nameAfter = ({ change }: Planned): string => change.renameTo ?? change.document.name

/** What the commands report, whether or not the change lands. */
function notesOf(batch: Batch, plan: Plan): Partial<ExecuteResult> {
  const counts = plan.flatMap(({ draft }) => draft.counts ?? [])
  const sum = (name: 'replaced' | 'skipped'): number => counts.reduce((total, one) => total + one[name], 0)
  const failures = plan.flatMap(({ misses }) => (batch.standsAlone ? [...misses] : []))
  const warnings = plan.flatMap((planned) =>
    [...planned.draft.warnings].map((warning) => (batch.isWide ? `${nameAfter(planned)}: ${warning}` : warning)),
  )
  const decided = plan.reduce((total, { draft }) => total + draft.decided, 0)
  const repliedTo = plan.flatMap(({ draft }) => [...draft.repliedTo])
  const notes = {
    ...(decided > 0 && { decided }),
    ...(repliedTo.length > 0 && { repliedTo }),
    ...(batch.standsAlone && {
      failures: Object.fromEntries(
        failures.map(([index, { code, message, details }]) => [index, { code, message, current: details.current }]),
      ),
    }),
    ...(counts.length > 0 && { replaced: sum('replaced'), skipped: sum('skipped') }),
    ...(plan.some(({ draft }) => draft.updatesLinks || draft.linksUpdated) && {
      linksUpdated: plan.reduce((total, { draft }) => total + draft.linksUpdated, 0),
    }),
    ...(batch.site && { site: batch.site }),
  }
  return withWarnings(Object.assign(notes, ...plan.map(({ draft }) => draft.report)), [...batch.warnings, ...warnings])
}

/** As many as fit in half a page. */
function listOf<One extends Share>(
  { workspace }: Caller,
  shares: readonly One[],
  revisionOf: (share: One) => string | undefined,
): Partial<ExecuteResult> {
  const documents: ListedDocument[] = []
  let left = workspace.pageSize / 2
  for (const share of shares) {
    const { part, change, draft, suggestionIds } = share
    const deleted = change.fate === 'deleted' || undefined
    const listed = {
      document: nameAfter(share),
      field: part.mayBeAnyFile && part.field === WHOLE_FILE ? undefined : part.field,
      replaced: draft.counts?.replaced,
      suggestionIds,
      deleted,
    }
    left -= byteLength(JSON.stringify(listed)) + 30
    if (left <= 0) break
    documents.push({ ...listed, revision: revisionOf(share) })
  }
  return { documents, ...(documents.length < shares.length && { moreDocuments: shares.length - documents.length }) }
}

const isListed = ({ part, change }: Planned): boolean => !part.isImplied && !changesNothing(change)

export function previewOf(caller: Caller, batch: Batch, plan: Plan, objections: readonly string[]): ExecuteResult {
  const changed = plan.filter(isListed)
  const reasons = objections.join(' ')
  const result = {
    changed: false,
    revision: plan[0]?.change.before.revision,
    diff: describeChanges(changed, caller.workspace.pageSize / 3, batch.isWide),
    ...(batch.isWide && listOf(caller, changed, () => undefined)),
    blocks: [],
    ...notesOf(batch, plan),
  }
  return withWarnings(result, reasons ? [`This would need a person's approval. ${reasons}`] : [])
}

/** Where `stet review` finds all the suggestions. */
function whereToReview({ workspace }: Caller, batch: Batch, shares: readonly Share[]): DocumentRef {
  if (!batch.isIndivisible) return batch
  const paths = shares.flatMap(({ change }) => workspace.pathOf(change.document.name) ?? [])
  return paths.length > 1 ? { document: commonFolder(paths) } : shares[0]!.part
}

export function resultOf<One extends Share>(
  caller: Caller,
  batch: Batch,
  all: readonly One[],
  afterOf: (share: One) => After,
): ExecuteResult {
  const shares = all.filter(isListed)
  const isEdited = shares.some(
    ({ change }) => change.patch.length > 0 || change.fate || (change.renameTo && batch.isIndivisible),
  )
  const renamed = all[0]?.part.steps[0]?.isOfFolder ? undefined : all[0]?.change.renameTo
  const suggestionIds = all.flatMap((share) => share.suggestionIds ?? [])
  // A folder's blocks, or those with repaired links, would be too many to be of use.
  const blocks = shares
    .filter(({ part }) =>
      part.steps.some(
        ({ folder, isOfFolder, command }) => folder === undefined && !isOfFolder && command !== repairLinks,
      ),
    )
    .flatMap((share) => changedBlocks(share.change.before.doc, afterOf(share).doc).map((block) => ({ share, block })))
  return {
    changed: isEdited || renamed !== undefined,
    revision: all[0] && afterOf(all[0]).revision,
    ...(isEdited && { changeId: batch.changeId }),
    ...(batch.suggests && { suggestionIds: batch.isWide ? suggestionIds.slice(0, MAX_SUGGESTION_IDS) : suggestionIds }),
    ...(batch.isWide && listOf(caller, shares, (share) => afterOf(share).revision)),
    blocks: blocks.slice(0, MAX_BLOCKS).map(({ share, block }) => ({
      ...(batch.isWide && { document: nameAfter(share) }),
      id: afterOf(share).idOf(block),
      number: numberOf(block, share.change.schema)?.label || undefined,
      text: clip(readerText(block.node, BLOCK_TEXT), BLOCK_TEXT),
    })),
    ...(blocks.length > MAX_BLOCKS && { moreBlocks: blocks.length - MAX_BLOCKS }),
    ...notesOf(batch, all),
    ...(renamed !== undefined && { document: renamed }),
    ...(suggestionIds.length > 0 && {
      review: `${isEdited ? 'The changes are tracked in the file. A person decides in Word, or' : 'Nothing is applied yet. A person decides'} ${caller.hasReviewView ? 'here, if you call doc_review now, or ' : ''}by running: ${caller.commandLine('review', whereToReview(caller, batch, shares))}`,
    }),
  }
}
