/** What passes from one step of an edit to the next. `execute.ts` has the steps. */
import { StetError } from '../../document/errors.ts'
import type { Projected } from '../../document/json.ts'
import type { Metadata, Operation, ReviewDraft } from '../../review/review-draft.ts'
import type { Upload } from '../../stores/assets.ts'
import type { Change, DocumentRef, OpenOptions, OpenRequest } from '../../stores/store.ts'

/** A command with its arguments. `document` and `field` among them send it to another document than the request's. */
export interface Step {
  readonly command: Operation
  readonly args: Record<string, unknown>
}

export interface ExecuteRequest extends DocumentRef {
  readonly steps: readonly Step[]
  readonly mode?: 'apply' | 'suggest' | 'preview' | undefined
  readonly reason?: string | undefined
  /** That of the request's own document. */
  readonly revision?: string | undefined
  readonly idempotencyKey?: string | undefined
  /** A document may be a folder or a glob. */
  readonly takesFolders?: boolean
  /** The change is to be undone in all its documents at once, or in none. */
  readonly isIndivisible?: boolean
  /** The steps only concern threads. Any marks that they set stay out of the history, and are never suggestions. */
  readonly isCommenting?: boolean
  /** Nobody need be asked: a person has agreed to these very steps, or they only store a change that waits for one. */
  readonly isApproved?: boolean
  /** A step that fails is left out, and the others land. The result has `failures`, by index. */
  readonly standsAlone?: boolean
  readonly metadata?: Metadata | undefined
  /** For a call that lands as several changes, and is judged as one: the characters that it has removed so far. */
  readonly tally?: { lost: number }
  /** In a live document, new text appears a character at a time, with this pause. */
  readonly typingMs?: number
  /** The document does not exist yet. */
  readonly create?: OpenOptions['create']
}

export interface NumberedStep extends Step {
  /** In the request. */
  readonly index: number
  /** The folder or glob that it was sent to. It need not find its text in every document there. */
  readonly folder?: string
  /** It is one of those into which the renaming of a folder was turned. */
  readonly isOfFolder?: boolean
  /** For `doc.create` and `block.replace`: the document that `from` names. */
  readonly original?: Projected
}

/** One document of a batch, and the steps for it. */
export interface Part extends OpenRequest {
  readonly steps: readonly NumberedStep[]
  readonly revision?: string | undefined
  /** For a copy: the document that it is made from, and the revision of that which was read. */
  readonly copied?: { readonly name: string; readonly revision: string }
  /** A new page, which no step names. It lands with the rest, but is neither judged nor listed. */
  readonly isImplied?: boolean
  /** From the search of a folder. It holds for as long as the document does not change. */
  readonly planned?: Planned | undefined
}

/** A request, sorted by document, with all that had to be read before the documents are opened. */
export interface Batch extends Omit<ExecuteRequest, 'steps' | 'revision' | 'create'> {
  readonly changeId: string
  readonly parts: readonly Part[]
  readonly uploads: readonly { readonly upload: Upload; readonly document: string }[]
  /** Its edits become suggestions. */
  readonly suggests: boolean
  /** It is addressed to more than one document, so its result lists them, and its errors name theirs. */
  readonly isWide: boolean
  readonly folderSteps: readonly NumberedStep[]
  readonly warnings: readonly string[]
  /** What it does to links is known, and it has the steps or the warnings for that. */
  readonly areLinksFollowed?: boolean
  /** The kind of site by which that was judged. */
  readonly site?: string | undefined
  /** Only if it stores a change that waits for a person: what to tell the caller once that is done. */
  readonly refusal?: StetError
}

/** What a part's steps do to one version of its document. Nothing is written yet. */
export interface Planned {
  readonly part: Part
  readonly draft: ReviewDraft
  readonly change: Change
  /** By index, the steps that failed without ending the batch. */
  readonly misses: ReadonlyMap<number, StetError>
  /** What it does to locks and forms that a person must agree to, whatever `--approve` says. */
  readonly guarded: readonly string[]
}

export type Plan = readonly Planned[]

/** In a batch of several documents, a refusal says which one it is about. */
export function aboutDocument(
  error: unknown,
  { isWide }: Pick<Batch, 'isWide'>,
  { document, field }: DocumentRef,
): unknown {
  if (!isWide || !(error instanceof StetError) || error.code === 'CANCELLED') return error
  return new StetError(error.code, `${document}: ${error.message}`, { ...error.details, document, field })
}

export const aboutStep = (error: unknown, index: number): unknown =>
  error instanceof StetError ? error.with({ command: index }) : error

export const changedWhileCopied = (name: string): StetError =>
  new StetError(
    'CONFLICT',
    `${name} has been changed since it was read for a copy. Nothing was changed; send the call again.`,
  )
