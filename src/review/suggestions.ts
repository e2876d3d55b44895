/** Listing and deciding on suggestions, in whichever home they are. */
import * as z from 'zod'
import { invalid } from '../commands/command.ts'
import { quote, StetError } from '../document/errors.ts'
import type { Projected } from '../document/json.ts'
import { nearestNames } from '../document/nearest.ts'
import type { Records } from '../document/review.ts'
import type { ListedSuggestion, Refuse, Verdict } from './home.ts'
import { withReasons } from './native.ts'
import { defineReviewCommand, type ReviewDraft } from './review-draft.ts'
import { suggestionRecords } from './suggestion-records.ts'
import { trackedChanges } from './tracked-changes.ts'

const HOMES = [suggestionRecords, trackedChanges]

export function listSuggestions({ doc, schema, records }: Projected & { records: Records }): ListedSuggestion[] {
  const listed = HOMES.flatMap((home) => home.list({ doc, schema, suggestions: records.suggestions.values() }))
  return schema.hints.native ? withReasons(listed, records, schema.hints.native.commentsIn(doc)) : listed
}

const args = {
  id: z.string().optional().describe("A suggestion's id"),
  all: z
    .boolean()
    .optional()
    .describe('Every pending suggestion, but tracked changes outside Word files only together with "by"'),
  by: z.string().optional().describe('With "all": only those of this author'),
}

type Choice = z.output<z.ZodObject<typeof args>>

export function isChosen({ about, needsAuthor }: ListedSuggestion, { id, by }: Choice): boolean {
  if (id !== undefined) return about.id === id
  return about.status === 'pending' && (by === undefined ? !needsAuthor : about.userId === by || about.agentId === by)
}

function decide(draft: ReviewDraft, choice: Choice, verdict: Verdict): void {
  const { id, all, by } = choice
  if ((id === undefined) === !all) throw invalid('id', 'Give either "id" or "all".')
  if (by !== undefined && !all) throw invalid('by', '"by" goes with "all".')
  draft.assertUsable()
  const { doc, schema } = draft
  const lists = HOMES.map((home) => home.list({ doc, schema, suggestions: draft.all('suggestions') }))
  const known = lists.flat().map(({ about }) => about)
  const named = known.find((one) => one.id === id)
  if (id !== undefined && !named) {
    const nearest = nearestNames(
      id,
      known.map((one) => one.id),
      String,
    )
    throw new StetError('NOT_FOUND', `There is no suggestion ${quote(id)}.`, { nearest })
  }
  if (named && named.status !== 'pending')
    throw new StetError('CONFLICT', `The suggestion ${id} was already ${named.status} by ${named.decidedBy}.`)
  const refuse: Refuse = (message, cause) => {
    if (!all) throw new StetError('CONFLICT', cause ? `${message} ${cause.message}` : message, cause?.details)
    draft.decided--
    draft.warn(message)
  }
  for (const [index, home] of HOMES.entries()) {
    const ids = lists[index]!.flatMap((one) => (isChosen(one, choice) ? one.about.id : []))
    if (ids.length > 0) home.decide(draft, new Set(ids), verdict, refuse)
    draft.decided += new Set(ids).size
  }
  const authors = new Set(lists.flat().flatMap(({ about, needsAuthor }) => (needsAuthor ? quote(about.userId) : [])))
  if (all && by === undefined && authors.size > 0)
    draft.warn(`Tracked changes were left as they are. For those, add "by": ${[...authors].slice(0, 10).join(' or ')}.`)
}

const accept = defineReviewCommand({
  op: 'suggestion.accept',
  inFolders: 'all',
  help: 'Apply a suggestion or a tracked change, or all that still fit. Under --review a person must agree.',
  args,
  example: { id: 's3f9a1c07be42' },
  decides: true,
  run: (draft, choice) => decide(draft, choice, 'accepted'),
})

const reject = defineReviewCommand({
  op: 'suggestion.reject',
  inFolders: 'all',
  help: 'Drop a suggestion or take back a tracked change, or all.',
  args,
  example: { all: true },
  decides: true,
  run: (draft, choice) => decide(draft, choice, 'rejected'),
})

export const suggestionCommands = [accept, reject]

export const pendingIn = (snapshot: Parameters<typeof listSuggestions>[0]): ListedSuggestion[] =>
  listSuggestions(snapshot).filter(({ about }) => about.status === 'pending')
