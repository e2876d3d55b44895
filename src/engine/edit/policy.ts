/** Whether a change may land. Policy looks at what changes, never at the command that made it. */
import type { Node } from 'prosemirror-model'
import { databaseLosses } from '../../databases/guards.ts'
import { assertValidDatabases } from '../../databases/validity.ts'
import { contentOf, nodesIn, pathOf, rootOf, walk, walkNodes } from '../../document/blocks.ts'
import { changesBetween } from '../../document/changes.ts'
import { clip, limitExceeded, StetError } from '../../document/errors.ts'
import { addressesIn } from '../../document/find.ts'
import { typeOf } from '../../document/node.ts'
import { type Approval, newId } from '../../document/review.ts'
import { assertNoNewFaults } from '../../document/schema/faults.ts'
import { isHeading } from '../../document/schema/roles.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { fragmentsOf, headingsOf } from '../../document/sections.ts'
import { inlineText } from '../../document/text.ts'
import { patchText } from '../../formats/patch-text.ts'
import { destruction } from '../../review/approvals.ts'
import type { ReviewDraft } from '../../review/review-draft.ts'
import type { Change } from '../../stores/store.ts'
import type { Caller } from '../session/caller.ts'
import type { Workspace } from '../workspace.ts'

const heightOf = (node: Node): number =>
  node.children.reduce((height, child) => Math.max(height, 1 + heightOf(child)), 0)

/** Refuses a result that the schema, or Stet itself, could not open again. */
export function assertSound(workspace: Workspace, before: Node, after: Node, schema: DocumentSchema): void {
  const { maxDepth } = workspace.limits
  const { edited, replaced } = changesBetween(before, after)
  const depths = [
    ...edited.flatMap(({ b }) => (b.node.isTextblock ? pathOf(b).length + heightOf(b.node) : [])),
    ...replaced.flatMap(({ b }) => nodesIn(b).map((node) => pathOf(b.parent).length + 1 + heightOf(node))),
  ]
  const tooDeep = depths.find((depth) => depth > maxDepth)
  if (tooDeep) throw limitExceeded('The result would be nested too deeply', maxDepth, tooDeep)
  assertNoNewFaults(before, after, schema)
  if (schema.nodes.isFamiliar('databaseHeader')) assertValidDatabases(before, after)
}

/** Why a person must agree to the change; nothing if they need not. */
export function concernsOf(caller: Caller, draft: ReviewDraft, change: Change, lostEarlier = 0): string[] {
  const { approve = 'destructive' } = caller.workspace.options
  const isEdit =
    (change.patch.length > 0 && !change.isCommenting) || change.renameTo !== undefined || draft.options.isNew
  const concerns = [
    caller.isReviewed && isEdit && 'Under --review only a person can apply a change.',
    ...(approve === 'none'
      ? []
      : [
          destruction(change.before.doc, change.doc, lostEarlier),
          ...databaseLosses(change.before.doc, change.doc),
          ...draft.concerns,
        ]),
    approve === 'all' && isEdit && 'Under --approve all every edit is asked about.',
  ]
  return caller.isPerson ? [] : concerns.filter((concern) => typeof concern === 'string')
}

/** The change as a person is asked about it. */
export function approvalFor(
  name: string,
  draft: ReviewDraft,
  { before, patch, authorship }: Change,
  concerns: readonly string[],
): Approval {
  const { user: userId, agent: agentId, reason, undoes, idempotencyKey } = authorship
  const { delta: review, renameTo, now: createdAt } = draft
  const removals = Object.entries(review.threads ?? {}).flatMap(([id, thread]) =>
    thread ? [] : (before.records.threads.get(id)?.comments ?? []),
  )
  const lines = [
    `${agentId} wants to change ${name}. ${concerns.join(' ')}`,
    reason && `Its reason: ${clip(reason, 500)}`,
    ...removals.map((comment) => `[-${comment.userId}: ${clip(JSON.stringify(comment.content), 200)}-]`),
    renameTo && `Rename to ${renameTo}`,
    patchText(patch, 3000),
  ]
  const repeated = draft
    .all('approvals')
    .find((waiting) => idempotencyKey !== undefined && waiting.idempotencyKey === idempotencyKey)
  const question = lines.filter(Boolean).join('\n')
  return {
    id: repeated?.id ?? newId('a'),
    question,
    patch,
    review,
    reason,
    renameTo,
    undoes,
    idempotencyKey,
    userId,
    agentId,
    createdAt,
  }
}

/** Why the caller can change nothing, or nothing but threads. */
export function writingBar({ workspace, scope }: Caller, isCommenting = false): string | undefined {
  if (workspace.options.readOnly) return 'Stet was started with --read-only.'
  if (scope.level === 'read') return 'The token only allows reading.'
  return scope.level === 'comment' && !isCommenting ? 'The token only allows reading and commenting.' : undefined
}

export function assertWritable(caller: Caller, isCommenting = false): void {
  const bar = writingBar(caller, isCommenting)
  if (bar) throw new StetError('FORBIDDEN', `${bar} Only mode "preview" works.`)
}

/** A warning for links that led to a heading which the change renames or removes. */
export function brokenLinks(before: Node, after: Node): string | undefined {
  const { edited, replaced } = changesBetween(before, after)
  const lost = new Set<string>()
  const note = (node: Node): void => {
    if (isHeading(node)) for (const fragment of fragmentsOf(node)) lost.add(`#${fragment}`)
  }
  for (const { a } of edited) note(a.node)
  for (const { a } of replaced) for (const node of nodesIn(a)) walkNodes(node, note)
  if (lost.size === 0) return undefined
  for (const { block } of headingsOf(after)) for (const fragment of fragmentsOf(block.node)) lost.delete(`#${fragment}`)
  const broken = new Set<string>()
  const encoded = new Set([...lost].map((fragment) => encodeURI(fragment.toWellFormed())))
  walk(contentOf(rootOf(after)), ({ node }) => {
    if (lost.size > 0)
      for (const address of addressesIn(node)) if (lost.has(address) || encoded.has(address)) broken.add(address)
  })
  return broken.size > 0
    ? `Links to ${[...broken].slice(0, 10).join(', ')} no longer lead to a heading. link.set with "from" redirects them.`
    : undefined
}

/** The tags around a stretch of a Markdown file's blocks that lack their other half, or come before it. */
function unpairedTags(doc: Node): string[] {
  const [open, stray]: [string[], string[]] = [[], []]
  for (const block of doc.children.filter((child) => typeOf(child) === 'htmlBlock'))
    for (const [, slash, name] of inlineText(block).matchAll(/<(\/?)(details|div|section|table|center|figure)\b/g)) {
      if (!slash) open.push(name!)
      else if (open.includes(name!)) open.splice(open.lastIndexOf(name!), 1)
      else stray.push(name!)
    }
  return [...open, ...stray]
}

/** A warning for a change that parts such a pair, as moving a section out from between them does. */
export function brokenPair(before: Node, after: Node): string | undefined {
  const hasHtml = changesBetween(before, after).replaced.some(({ a, b }) =>
    [...nodesIn(a), ...nodesIn(b)].some((node) => typeOf(node) === 'htmlBlock'),
  )
  const unpaired = hasHtml ? unpairedTags(after) : []
  if (unpaired.length === 0 || unpaired.length <= unpairedTags(before).length) return undefined
  return `The raw HTML <${unpaired[0]}> and its end tag no longer pair up. doc_search finds them, and block.move puts one back.`
}
