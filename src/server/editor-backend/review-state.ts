/** All that the review layer shows of one version of a document. */
import type { Node } from 'prosemirror-model'
import type { PastChange, Records, Signature } from '../../document/review.ts'
import { writingBar } from '../../engine/edit/policy.ts'
import { contentText, shownChange } from '../../engine/read/review.ts'
import type { Caller } from '../../engine/session/caller.ts'
import { patchText } from '../../formats/patch-text.ts'
import { type Location, textAt } from '../../review/anchors.ts'
import { Timeline } from '../../review/history.ts'
import { listSuggestions } from '../../review/suggestions.ts'
import { threadLocator } from '../../review/threads.ts'
import type { Snapshot } from '../../stores/store.ts'
import type { ChangeView, ReviewState, Spot } from './protocol.d.ts'
import { TYPING } from './room.ts'
import { anchorSpots, blockSpot, editsOf, quoteSpot, textSpot } from './spots.ts'

const MAX_CHANGES = 200
/** An agent's caret shows for this long after its last change. */
const PRESENT_MS = 120_000

const tags = new WeakMap<Records, string>()

export function tagOf({ records, revision }: Snapshot): string {
  if (!tags.has(records)) tags.set(records, crypto.randomUUID())
  return revision + tags.get(records)
}

export const levelOf = (caller: Caller): ReviewState['may'] =>
  !writingBar(caller) ? 'write' : writingBar(caller, true) ? 'read' : 'comment'

const authorOf = ({ userId, agentId }: Partial<Signature>): string =>
  agentId && agentId !== userId ? `${agentId}, for ${userId}` : (userId ?? 'Someone')

const spotAt = ({ block, span }: Location): Spot => (span ? textSpot(block, span) : blockSpot(block))

function presenceOf(doc: Node, change: PastChange | undefined): ReviewState['agent'] {
  if (!change?.agent || Date.now() - Date.parse(change.time) > PRESENT_MS) return undefined
  const spots = change.patch
    .slice(-50)
    .flatMap(({ b }): Spot[] =>
      'content' in b
        ? [quoteSpot(doc, b)]
        : anchorSpots(
            doc,
            'block' in b ? [b.block] : b.blocks.length > 0 ? b.blocks.slice(-20) : [b.place.after ?? b.place.before],
          ),
    )
  return { name: change.agent, changeId: change.changeId, spots }
}

export function reviewState(
  caller: Caller,
  snapshot: Snapshot,
  history: readonly PastChange[],
): Omit<ReviewState, 'assistant'> {
  const { doc, schema, records, revision } = snapshot
  const [timeline, spotOf] = [new Timeline(history), threadLocator(doc, schema.marks.isFamiliar('inlineThread'))]
  const hasComments = caller.workspace.options.comments !== false
  const show = (change: PastChange): ChangeView => ({
    ...shownChange(change, (patch) => patchText(patch.slice(0, 10), 400, 120).replace(/\[#[a-z]+\] ?/g, '')),
    kind: change.undoes ? 'undo' : change.reason === TYPING && !change.agent ? 'typing' : 'edit',
    canUndo: !change.irreversible && !timeline.isUndone(change),
  })
  return {
    tag: tagOf(snapshot),
    revision,
    user: caller.user,
    may: levelOf(caller),
    hasComments,
    problem: records.problem?.message,
    suggestions: listSuggestions(snapshot)
      .filter(({ about }) => about.status === 'pending')
      .map((suggestion) => {
        const { about, patch, marked, isTracked } = suggestion
        const [{ id, reason, before, after, userId }, isStale] = [about, suggestion.isStale()]
        const edits = [
          ...(isStale ? [] : patch.flatMap((hunk) => editsOf(doc, hunk))),
          ...marked.map(({ kind, ...location }) => ({ spot: spotAt(location), fate: kind })),
        ]
        return {
          id,
          author: authorOf(about),
          reason,
          before,
          after,
          isStale,
          edits,
          ...(isTracked && { trackedBy: userId }),
        }
      }),
    threads: [...records.threads.values()]
      .filter(({ resolvedAt, comments }) => hasComments && !resolvedAt && comments.length > 0)
      .map((thread) => {
        const spot = spotOf(thread)
        return {
          id: thread.id,
          quote: spot ? textAt(spot) : (thread.anchor?.quote ?? ''),
          spot: spot && spotAt(spot),
          comments: thread.comments.map((comment) => ({
            author: authorOf(comment),
            content: contentText(comment.content),
            createdAt: comment.createdAt,
          })),
        }
      }),
    approvals: [...records.approvals.values()].map(({ id, question }) => ({ id, question })),
    history: timeline.changes.slice(-MAX_CHANGES).reverse().map(show),
    agent: presenceOf(
      doc,
      timeline.changes.findLast(({ agent, reason }) => agent || reason !== TYPING),
    ),
  }
}
