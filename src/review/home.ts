/**
 * Suggestions have two homes: records beside the content (`suggestion-records.ts`), and tracked changes in the content
 * (`tracked-changes.ts`). The tools, the page and the command line see both through this interface.
 */
import type { Node } from 'prosemirror-model'
import type { ChangedPart } from '../document/native.ts'
import type { Patch } from '../document/patch/patch.ts'
import type { Suggestion } from '../document/review.ts'
import type { DocumentSchema } from '../document/schema/schema.ts'
import type { ReviewDraft } from './review-draft.ts'

/** One version of a document, with the suggestions that are stored beside it. */
export interface Reviewed {
  readonly doc: Node
  readonly schema: DocumentSchema
  readonly suggestions: Iterable<Suggestion>
}

export interface ListedSuggestion {
  /** What every list shows of it. */
  readonly about: Omit<Suggestion, 'patch'>
  readonly isTracked: boolean
  /** `all` takes it only together with `by`. */
  readonly needsAuthor?: boolean
  /** For a record: what accepting it would change. */
  readonly patch: Patch
  /** For a tracked change: what it marks. */
  readonly marked: readonly ChangedPart[]
  /** Whether it is pending and no longer fits the document. */
  isStale(): boolean
  /** With `[-removed-]` and `{+inserted+}` text. The limits are those of `patchText`. */
  diff(characters: number, textLength: number): string
}

export type Verdict = 'accepted' | 'rejected'

export interface SuggestionHome {
  list(version: Reviewed): ListedSuggestion[]
  /** Decides on pending suggestions of this home. Each that cannot be decided is handed to `refuse`, and stays. */
  decide(draft: ReviewDraft, ids: ReadonlySet<string>, verdict: Verdict, refuse: Refuse): void
}

export type Refuse = (message: string, cause?: { message: string; details: Record<string, unknown> }) => void
