import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import { invalid } from '../commands/command.ts'
import { limitExceeded, orRefusal, StetError } from '../document/errors.ts'
import type { Patch } from '../document/patch/patch.ts'
import { applyPatch, conflictOf } from '../document/patch/rebase.ts'
import { newId, type Suggestion } from '../document/review.ts'
import type { DocumentSchema } from '../document/schema/schema.ts'
import { schemaForResult } from '../document/schema/stored-patch.ts'
import { defineReviewCommand, type ReviewDraft } from './review-draft.ts'
import { splitPatch } from './split.ts'

const MAX_PENDING = 5000
/** Enough for an agent to learn what became of its last few batches. */
const MAX_DECIDED = 200

const isPending = ({ status }: Suggestion): boolean => status === 'pending'

export const noLongerFits = (id: string): string => `The suggestion ${id} no longer fits.`

/** The result of applying the patch, or why it does not fit. */
function attempt(
  patch: Patch,
  doc: Node,
  schema: DocumentSchema,
  earlier?: Node,
): (ReturnType<typeof applyPatch> & { schema: DocumentSchema }) | StetError {
  return orRefusal(() => {
    const applied = applyPatch(patch, doc, schema, earlier)
    return { ...applied, schema: schemaForResult(patch, doc, applied.doc, schema) }
  })
}

export function statusOf(suggestion: Suggestion, doc: Node, schema: DocumentSchema): Suggestion['status'] | 'stale' {
  if (!isPending(suggestion)) return suggestion.status
  const { patch } = suggestion
  // Words need only be found, which is cheaper. Structure must also leave the document valid.
  const outcome = patch.every(({ kind }) => kind === 'text')
    ? conflictOf(patch, doc, schema)
    : attempt(patch, doc, schema)
  return outcome instanceof StetError ? 'stale' : 'pending'
}

/** Keeps the draft's edits as suggestions. Returns their ids, in the order of the commands. */
export function suggest(draft: ReviewDraft, patch: Patch, reason: string | undefined): string[] {
  const parts = splitPatch(patch, draft.base, draft.doc, draft.causes).sort((a, b) => a.order - b.order)
  const count = draft.all('suggestions').filter(isPending).length + parts.length
  if (count > MAX_PENDING) throw limitExceeded('Too many suggestions would be pending', MAX_PENDING, count)
  return parts.map(({ patch: part, cause, before, after }) => {
    const id = newId('s')
    const about = { reason: cause?.reason ?? reason, threadId: cause?.threadId }
    draft.put('suggestions', id, {
      id,
      status: 'pending',
      before,
      after,
      ...about,
      ...draft.signature,
      createdAt: draft.now,
      patch: part,
    })
    return id
  })
}

const args = {
  id: z.string().optional().describe("A suggestion's id"),
  all: z.boolean().optional().describe('Every pending suggestion'),
}

function chosen(draft: ReviewDraft, { id, all }: z.output<z.ZodObject<typeof args>>): Suggestion[] {
  if ((id === undefined) === !all) throw invalid('id', 'Give either "id" or "all".')
  draft.assertUsable()
  if (id === undefined) return draft.all('suggestions').filter(isPending)
  const suggestion = draft.get('suggestions', id)
  if (isPending(suggestion)) return [suggestion]
  throw new StetError('CONFLICT', `The suggestion ${id} was already ${suggestion.status} by ${suggestion.decidedBy}.`)
}

function decide(draft: ReviewDraft, suggestions: readonly Suggestion[], status: 'accepted' | 'rejected'): void {
  for (const suggestion of suggestions) {
    draft.put('suggestions', suggestion.id, {
      ...suggestion,
      status,
      patch: [],
      decidedBy: draft.signature.userId,
      decidedAt: draft.now,
    })
  }
  const decided = draft.all('suggestions').filter((suggestion) => !isPending(suggestion))
  decided.sort((a, b) => a.decidedAt!.localeCompare(b.decidedAt!))
  for (const { id } of decided.slice(0, -MAX_DECIDED)) draft.put('suggestions', id, null)
}

/** Applies the suggestions together, or returns why they do not fit. */
function tryApplying(draft: ReviewDraft, suggestions: readonly Suggestion[]): StetError | undefined {
  const patch = suggestions.flatMap((suggestion) => suggestion.patch)
  let outcome = attempt(patch, draft.doc, draft.schema, draft.base)
  // A suggestion accepted just before may have rebuilt the block, which can then only be found by its content.
  if (outcome instanceof StetError && draft.doc !== draft.base) outcome = attempt(patch, draft.doc, draft.schema)
  if (outcome instanceof StetError) return outcome
  draft.doc = outcome.doc
  draft.schema = outcome.schema
  for (const key of outcome.moved) draft.moved.add(key)
  return undefined
}

const accept = defineReviewCommand({
  op: 'suggestion.accept',
  help: 'Apply a suggestion, or all that still fit. Under --review a person must agree.',
  args,
  example: { id: 's3f9a1c07be42' },
  decides: true,
  run(draft, given) {
    let accepted = chosen(draft, given)
    // Together they land exactly as suggested. Only if some are in each other's way are they tried in turn.
    if (accepted.length === 1 || tryApplying(draft, accepted)) {
      accepted = accepted.filter((suggestion) => {
        const obstacle = tryApplying(draft, [suggestion])
        const message = `${noLongerFits(suggestion.id)} ${obstacle?.message}`
        if (obstacle && !given.all) throw new StetError('CONFLICT', message, obstacle.details)
        if (obstacle) draft.warn(noLongerFits(suggestion.id))
        return !obstacle
      })
    }
    draft.author = accepted.at(-1) ?? draft.author
    decide(draft, accepted, 'accepted')
  },
})

const reject = defineReviewCommand({
  op: 'suggestion.reject',
  help: 'Drop a suggestion, or all. The document stays as it is.',
  args,
  example: { all: true },
  decides: true,
  run: (draft, given) => decide(draft, chosen(draft, given), 'rejected'),
})

export const suggestionCommands = [accept, reject]
