/** Suggestions that are kept beside the content, as records with a patch. Rejecting one only changes its record. */

import { setIfUndefined } from 'lib0/map'
import type { Node } from 'prosemirror-model'
import { nodesIn } from '../document/blocks.ts'
import { changesBetween } from '../document/changes.ts'
import { definitionsIn, nameOf } from '../document/definitions.ts'
import { limitExceeded, orRefusal, StetError } from '../document/errors.ts'
import { hashOf } from '../document/hash.ts'
import type { Patch } from '../document/patch/patch.ts'
import { applyPatch, conflictOf } from '../document/patch/rebase.ts'
import { newId, type Suggestion } from '../document/review.ts'
import type { DocumentSchema } from '../document/schema/schema.ts'
import { schemaForResult } from '../document/schema/stored-patch.ts'
import { patchText } from '../formats/patch-text.ts'
import type { Refuse, SuggestionHome, Verdict } from './home.ts'
import type { ReviewDraft } from './review-draft.ts'
import { splitPatch } from './split.ts'

const MAX_PENDING = 5000
/** Enough for an agent to learn what became of its last few batches. */
const MAX_DECIDED = 200

const isPending = ({ status }: Suggestion): boolean => status === 'pending'

export const noLongerFits = (id: string): string => `The suggestion ${id} no longer fits.`

/** Of two definitions with one label, a reader sees only the first. */
function assertFreeLabels(before: Node, after: Node): void {
  const added = definitionsIn(changesBetween(before, after).replaced.flatMap(({ b }) => nodesIn(b)))
  if (added.length === 0) return
  const [old, now] = [before, after].map((doc) => {
    const contents = new Map<string, Set<number>>()
    for (const node of definitionsIn([doc])) setIfUndefined(contents, nameOf(node), () => new Set()).add(hashOf(node))
    return contents
  })
  const taken = added.map(nameOf).find((name) => now!.get(name)!.size > (old!.get(name)?.size ?? 1))
  if (taken) throw new StetError('CONFLICT', `The label ${taken} is in use for something else now.`)
}

/** The result of applying the patch, or why it does not fit. */
function attempt(
  patch: Patch,
  doc: Node,
  schema: DocumentSchema,
  earlier?: Node,
): (ReturnType<typeof applyPatch> & { schema: DocumentSchema }) | StetError {
  return orRefusal(() => {
    const applied = applyPatch(patch, doc, schema, earlier)
    assertFreeLabels(doc, applied.doc)
    return { ...applied, schema: schemaForResult(patch, doc, applied.doc, schema) }
  })
}

export function isStale(patch: Patch, doc: Node, schema: DocumentSchema): boolean {
  // Words need only be found, which is cheaper. Structure must also leave the document valid.
  const outcome = patch.every(({ kind }) => kind === 'text')
    ? conflictOf(patch, doc, schema)
    : attempt(patch, doc, schema)
  return outcome instanceof StetError
}

/** Keeps the draft's edits as suggestions. Returns their ids, in the order of the commands. */
export function suggest(draft: ReviewDraft, patch: Patch, reason: string | undefined): string[] {
  const fits = (part: Patch): boolean => !(attempt(part, draft.base, draft.schema) instanceof StetError)
  const parts = splitPatch(patch, draft.base, draft.doc, draft.causes, fits).sort((a, b) => a.order - b.order)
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

function markDecided(draft: ReviewDraft, suggestions: readonly Suggestion[], status: Verdict): void {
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
  ;[draft.doc, draft.schema] = [outcome.doc, outcome.schema]
  for (const key of outcome.moved) draft.moved.add(key)
  return undefined
}

/** Gives those that fit. Together they land exactly as suggested, so they are tried in turn only if that fails. */
function applyAll(draft: ReviewDraft, suggestions: readonly Suggestion[], refuse: Refuse): readonly Suggestion[] {
  if (suggestions.length > 1 && !tryApplying(draft, suggestions)) return suggestions
  return suggestions.filter((suggestion) => {
    const obstacle = tryApplying(draft, [suggestion])
    if (obstacle) refuse(noLongerFits(suggestion.id), obstacle)
    return !obstacle
  })
}

export const suggestionRecords: SuggestionHome = {
  list: ({ doc, schema, suggestions }) =>
    [...suggestions].map(({ patch, ...about }) => ({
      about,
      isTracked: false,
      patch,
      marked: [],
      isStale: () => about.status === 'pending' && isStale(patch, doc, schema),
      diff: (characters, textLength) => patchText(patch, characters, textLength),
    })),

  decide(draft, ids, verdict, refuse) {
    const chosen = [...ids].map((id) => draft.get('suggestions', id))
    const decided = verdict === 'accepted' ? applyAll(draft, chosen, refuse) : chosen
    if (verdict === 'accepted') draft.author = decided.at(-1) ?? draft.author
    markDecided(draft, decided, verdict)
  },
}
