/** What a caller is told about a batch. It never echoes the document. */
import type { Node } from 'prosemirror-model'
import { isDatabaseRow } from '../../databases/model.ts'
import { type Block, blocksIn, comparePaths, pathOf, shownBlock, walk } from '../../document/blocks.ts'
import { changesBetween } from '../../document/changes.ts'
import { clip, type ErrorCode } from '../../document/errors.ts'
import { BlockIds } from '../../document/ids.ts'
import { isContainer, keyOf, sameExceptContent } from '../../document/node.ts'
import { isItem, isRow } from '../../document/schema/roles.ts'
import { readerText } from '../../document/text.ts'
import type { Batch } from './batch.ts'

export interface ExecuteResult {
  changed: boolean
  revision: string
  changeId?: string
  suggestionIds?: string[]
  /** How a person can decide on the suggestions. */
  review?: string
  /** The new name, after `doc.rename`. */
  document?: string
  diff?: string
  replaced?: number
  skipped?: number
  blocks: { id: string; text: string }[]
  /** How many changed blocks are not listed. */
  moreBlocks?: number
  warnings?: string[]
  /** Only where each step stands alone: why those at these indexes failed. */
  failures?: Record<number, Failure>
}

export interface Failure {
  readonly code: ErrorCode
  readonly message: string
  /** What the block says now, if someone has changed it. */
  readonly current?: unknown
}

const MAX_BLOCKS = 30
const MAX_WARNINGS = 20
const BLOCK_TEXT = 60

/** The blocks that a change made or edited, as a read would show them. */
export function changedBlocks(before: Node, after: Node): Block[] {
  const { edited, replaced } = changesBetween(before, after)
  const blocks = edited
    .filter(({ a, b }) => b.parent && (!isContainer(b.node) || !sameExceptContent(a.node, b.node)))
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

export function notesOf({ draft, misses, request }: Batch): object {
  const warnings = [...draft.warnings]
  if (warnings.length > MAX_WARNINGS)
    warnings.splice(MAX_WARNINGS, Infinity, `And ${warnings.length - MAX_WARNINGS} more warnings.`)
  const failures = [...misses].map(([index, { code, message, details }]) => [
    index,
    { code, message, current: details.current },
  ])
  return {
    ...(request.standsAlone && { failures: Object.fromEntries(failures) }),
    ...draft.counts,
    ...draft.report,
    ...(warnings.length > 0 && { warnings }),
  }
}

/** All of the result but the revision, which only the store knows. */
export function resultOf(batch: Batch, after: Node, idOf: (block: Block) => string): Omit<ExecuteResult, 'revision'> {
  const { change, draft, suggestionIds } = batch
  const blocks = changedBlocks(change.before.doc, after)
  const isEdited = draft.options.isNew || after !== change.before.doc
  return {
    changed: isEdited || change.renameTo !== undefined,
    ...(isEdited && { changeId: change.authorship.changeId }),
    ...(suggestionIds && { suggestionIds }),
    blocks: blocks
      .slice(0, MAX_BLOCKS)
      .map((block) => ({ id: idOf(block), text: clip(readerText(block.node, BLOCK_TEXT), BLOCK_TEXT) })),
    ...(blocks.length > MAX_BLOCKS && { moreBlocks: blocks.length - MAX_BLOCKS }),
    ...notesOf(batch),
  }
}

/** The result as the history keeps it, for a repeated `idempotencyKey`. */
export function storedResult(batch: Batch): object {
  const { doc, before } = batch.change
  return resultOf(batch, doc, (block) => BlockIds.of(doc, before.doc).idOf(block))
}
