/** Review data: plain records with anchors, kept beside the content. docs/storage.md describes how they are stored. */
import { StetError } from './errors.ts'
import type { Attrs } from './node.ts'
import type { Anchor, Patch } from './patch/patch.ts'
import type { Quote } from './quote.ts'

/** Of the entries in a live document. Files have a version of their own. */
export const REVIEW_VERSION = 1

/** Who did something: the person, and the agent if one acted for them. */
export interface Signature {
  readonly userId: string
  readonly agentId?: string | undefined
}

export interface Comment extends Partial<Signature> {
  readonly id: string
  /** Text, from Stet. An editor may store any JSON. */
  readonly content: unknown
  /** An application's own data about it. */
  readonly data?: Attrs | undefined
  readonly createdAt: string
  readonly updatedAt: string
}

/** Text as a reader sees it, in a block. */
export interface TextAnchor extends Quote {
  readonly block: Anchor
  /** The thread is on the block as a whole, and `quote` is only how it began. */
  readonly whole?: true
  /** An edit was seen to remove the text, so nothing that merely resembles it will do. */
  readonly detached?: true
  /** With `detached`: how often the same text then stood elsewhere in the block. */
  readonly others?: number
  /** The text that it was first on, while an edit has left it on other or fewer words. */
  readonly former?: string
}

/** See `review/flat-records.ts`. */
interface MayBeFlat {
  readonly isFlat?: true
}

export interface Thread extends MayBeFlat {
  readonly id: string
  /** A thread from a Tiptap editor has none: a mark in the document is its anchor. */
  readonly anchor?: TextAnchor | undefined
  /** If it is on several blocks: its text in the last one. `anchor` has that in the first. */
  readonly end?: TextAnchor | undefined
  readonly createdAt: string
  readonly updatedAt: string
  readonly resolvedAt: string | null
  readonly data?: Attrs | undefined
  readonly comments: readonly Comment[]
}

export interface Suggestion extends Signature, MayBeFlat {
  readonly id: string
  readonly status: 'pending' | 'accepted' | 'rejected'
  /** Empty once decided. */
  readonly patch: Patch
  readonly before: string
  readonly after: string
  readonly reason?: string | undefined
  readonly threadId?: string | undefined
  readonly createdAt: string
  readonly decidedBy?: string
  readonly decidedAt?: string
}

/** What a change does to one document, in a form that can be stored and applied later. */
export interface ApprovalShare {
  readonly patch: Patch
  readonly review: Delta
  readonly renameTo?: string | undefined
  readonly fate?: 'deleted' | 'restored' | undefined
  /** With `fate`: the only revision of the document that this applies to. */
  readonly revision?: string | undefined
  readonly undoes?: string | undefined
}

/** Another document of a waiting change. A new one has nothing for a patch to apply to, so its commands are kept. */
export type OtherShare = { readonly document: string; readonly field?: string | undefined } & (
  | ApprovalShare
  | { readonly commands: readonly ({ readonly op: string } & Attrs)[] }
)

/** A change that waits for a person. */
export interface Approval extends Signature, ApprovalShare, MayBeFlat {
  readonly id: string
  /** Why it needs approval, and what it would change. */
  readonly question: string
  /** Only if the change is indivisible. It then waits in one of its documents, and these are the rest. */
  readonly others?: readonly OtherShare[] | undefined
  readonly reason?: string | undefined
  readonly idempotencyKey?: string | undefined
  readonly createdAt: string
}

export interface RecordTypes {
  threads: Thread
  suggestions: Suggestion
  approvals: Approval
}

export type RecordKind = keyof RecordTypes
export const KINDS = ['threads', 'suggestions', 'approvals'] as const

export type Records = { readonly [K in RecordKind]: ReadonlyMap<string, RecordTypes[K]> } & {
  /** Why the stored records cannot be used. They are then empty here, and are never overwritten. */
  readonly problem?: StetError | undefined
}

/** New versions of records by id; null removes one. Applying it twice does no harm. */
export type Delta = { [K in RecordKind]?: Record<string, RecordTypes[K] | null> }

export const NO_RECORDS: Records = { threads: new Map(), suggestions: new Map(), approvals: new Map() }

export const isEmpty = (delta: Delta): boolean => KINDS.every((kind) => delta[kind] === undefined)

export function applyDelta(records: Records, delta: Delta): Records {
  const updated = <K extends RecordKind>(kind: K): ReadonlyMap<string, RecordTypes[K]> => {
    const old = records[kind] as ReadonlyMap<string, RecordTypes[K]>
    if (!delta[kind]) return old
    const map = new Map(old)
    for (const [id, record] of Object.entries(delta[kind])) {
      if (record) map.set(id, record as RecordTypes[K])
      else map.delete(id)
    }
    return map
  }
  return {
    ...records,
    threads: updated('threads'),
    suggestions: updated('suggestions'),
    approvals: updated('approvals'),
  }
}

const PROBLEMS = {
  newer: 'was written by a newer Stet. Upgrade Stet',
  damaged: 'is damaged. Repair it or move it away',
  conflict: 'has a merge conflict that Stet cannot resolve. Resolve it',
}

export function unusable(where: string, problem: keyof typeof PROBLEMS, line?: number): StetError {
  const message = `The review data in ${where}${line ? `, at line ${line},` : ''} ${PROBLEMS[problem]}; it is left as it is.`
  return new StetError('STORE_FAILED', message, { retryable: false, mayHaveLanded: false })
}

/** An id that no client mistakes for a number. */
export const newId = (letter: string): string => letter + crypto.randomUUID().replaceAll('-', '').slice(0, 12)

/** A change as the history keeps it. */
export interface PastChange {
  readonly changeId: string
  readonly time: string
  readonly user: string
  readonly agent: string
  readonly reason?: string | undefined
  /** Empty if the change cannot be undone, or only concerned review data. */
  readonly patch: Patch
  /** 2 if the patch names the blocks of a Markdown file as they are read today. Stet 0.1.0 left this out. */
  readonly reading?: 2 | undefined
  /** The revision just after it. */
  readonly revision: string
  /** The change that it took back. */
  readonly undoes?: string | undefined
  /** Why a change to the content has no patch. */
  readonly irreversible?: 'created' | 'too large' | undefined
  /** The old and the new id of each block that it replaced with one of another sort. */
  readonly successors?: readonly (readonly [string, string])[] | undefined
  /** The suggestions that it decided or opened again, as they were before. */
  readonly suggestions?: readonly Suggestion[] | undefined
  /** It is undone in all its documents at once, or in none. */
  readonly isIndivisible?: boolean | undefined
  /** What it did to the document as a whole, if an undo takes that back too. */
  readonly fate?: 'created' | 'deleted' | undefined
  readonly renamedFrom?: string | undefined
  /** Only in what a renamed document leaves in the history of its old name: where it went. */
  readonly renamedTo?: string | undefined
  readonly idempotencyKey?: string | undefined
  readonly result?: object | undefined
}
