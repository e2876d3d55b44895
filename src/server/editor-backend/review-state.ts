/** All that the review layer shows of one version of a document. */

import type { Node } from 'prosemirror-model'
import { pathOf, walk, wholeOf } from '../../document/blocks.ts'
import { keyOf } from '../../document/node.ts'
import type { PastChange, Records, Signature, Thread } from '../../document/review.ts'
import { contentText, shownChange } from '../../engine/read/review.ts'
import type { Caller } from '../../engine/session/caller.ts'
import { whyReadOnly } from '../../engine/session/rights.ts'
import { patchText } from '../../formats/patch-text.ts'
import { FOR_PEOPLE } from '../../formats/plain-wording.ts'
import { type Location, textAt } from '../../review/anchors.ts'
import { Timeline } from '../../review/history.ts'
import { listSuggestions } from '../../review/suggestions.ts'
import { threadLocator } from '../../review/threads.ts'
import type { Snapshot } from '../../stores/store.ts'
import { TYPING } from './editing-session.ts'
import { anchorLocations, blockLocation, editsOf, quoteLocation, textLocation } from './locations.ts'
import type { ChangeView, EditorLocation, ReviewState, ThreadView } from './protocol.d.ts'

const MAX_CHANGES = 200
/** An agent's caret shows for this long after its last change. */
const PRESENT_MS = 120_000

const tags = new WeakMap<Records, string>()

export function tagOf({ records, revision }: Snapshot): string {
  if (!tags.has(records)) tags.set(records, crypto.randomUUID())
  return revision + tags.get(records)
}

export const levelOf = (caller: Caller): ReviewState['may'] =>
  !whyReadOnly(caller) ? 'write' : whyReadOnly(caller, true) ? 'read' : 'comment'

const authorOf = ({ userId, agentId }: Partial<Signature>): string =>
  agentId && agentId !== userId ? `${agentId}, for ${userId}` : (userId ?? 'Someone')

const editorLocation = ({ block, span }: Location): EditorLocation =>
  span ? textLocation(block, span) : blockLocation(block)

function presenceOf(doc: Node, change: PastChange | undefined): ReviewState['agent'] {
  if (!change?.agent || Date.now() - Date.parse(change.time) > PRESENT_MS) return undefined
  const spots = change.patch
    .slice(-50)
    .flatMap(({ b }): EditorLocation[] =>
      'content' in b
        ? [quoteLocation(doc, b)]
        : anchorLocations(
            doc,
            'block' in b ? [b.block] : b.blocks.length > 0 ? b.blocks.slice(-20) : [b.place.after ?? b.place.before],
          ),
    )
  return { name: change.agent, changeId: change.changeId, spots }
}

function numbersOf({ doc, schema }: Snapshot): ReviewState['numbers'] {
  const [all, numbers] = [schema.hints.native?.numbersIn(doc), [] as NonNullable<ReviewState['numbers']>]
  if (!all?.size) return undefined
  walk(
    wholeOf(doc),
    (block) =>
      all.has(keyOf(block.node)) && numbers.push({ path: pathOf(block), label: all.get(keyOf(block.node))!.label }),
  )
  return numbers
}

export function reviewState(
  caller: Caller,
  snapshot: Snapshot,
  history: readonly PastChange[],
): Omit<ReviewState, 'assistant'> {
  const { doc, records, revision } = snapshot
  const [timeline, locationOf] = [new Timeline(history), threadLocator(snapshot)]
  const hasComments = caller.workspace.hasComments
  const show = (change: PastChange): ChangeView => ({
    ...shownChange(change, (patch) => patchText(patch.slice(0, 10), 400, 120, FOR_PEOPLE)),
    decidedBy: change.suggestions && records.suggestions.get(change.suggestions[0]!.id)?.decidedBy,
    kind: change.undoes ? 'undo' : change.reason === TYPING && !change.agent ? 'typing' : 'edit',
    canUndo: !change.irreversible && !timeline.isUndone(change),
  })
  const pending = listSuggestions(snapshot).filter(({ about }) => about.status === 'pending')
  // In a Word file a reason is a comment, which is on its suggestion's card until someone answers it.
  const reasons = new Set(pending.map(({ about, isTracked }) => isTracked && about.reason && about.threadId))
  const threads = [...records.threads.values()].filter(
    ({ id, comments }) => hasComments && comments.length > Number(reasons.has(id)),
  )
  const me = snapshot.schema.hints.native ? caller.authorName : caller.user
  const showThread = (thread: Thread): ThreadView => {
    const location = locationOf(thread)
    return {
      id: thread.id,
      quote: location ? textAt(location) : (thread.anchor?.quote ?? ''),
      spot: location && editorLocation(location),
      spots: location?.rest?.map(editorLocation) ?? [],
      isResolved: !!thread.resolvedAt,
      comments: thread.comments.map((comment) => ({
        id: comment.id,
        author: authorOf(comment),
        content: contentText(comment.content),
        createdAt: comment.createdAt,
        isOwn: comment.userId === me,
      })),
    }
  }
  return {
    tag: tagOf(snapshot),
    revision,
    user: caller.user,
    may: levelOf(caller),
    hasComments,
    problem: records.problem?.message,
    suggestions: pending.map((suggestion) => {
      const { about, patch, marked, isTracked } = suggestion
      const [{ id, reason, before, after, userId }, isStale] = [about, suggestion.isStale()]
      const edits = [
        // A block that someone has typed in can no longer be deleted as suggested, but it keeps its mark.
        ...patch
          .flatMap((hunk) => (isStale && hunk.kind !== 'blocks' ? [] : editsOf(doc, hunk)))
          .filter(({ fate }) => !isStale || fate === 'removed'),
        ...marked.map(({ kind, ...location }) => ({ spot: editorLocation(location), fate: kind })),
      ]
      return {
        id,
        author: authorOf(about),
        reason,
        before,
        after,
        diff: patchText(patch, 3000, undefined, FOR_PEOPLE),
        isStale,
        edits,
        ...(isTracked && { trackedBy: userId }),
      }
    }),
    threads: threads.filter(({ resolvedAt }) => !resolvedAt).map(showThread),
    resolved: threads
      .filter(({ resolvedAt }) => resolvedAt)
      .sort((a, b) => b.resolvedAt!.localeCompare(a.resolvedAt!))
      .slice(0, MAX_CHANGES)
      .map(showThread),
    numbers: numbersOf(snapshot),
    approvals: [...records.approvals.values()].map(({ id, question }) => ({ id, question })),
    history: timeline.changes.slice(-MAX_CHANGES).reverse().map(show),
    agent: presenceOf(
      doc,
      timeline.changes.findLast(({ agent, reason }) => agent || reason !== TYPING),
    ),
  }
}
