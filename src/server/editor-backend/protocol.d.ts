/** The messages between the browser and `stet serve`. Editors built with an earlier release rely on these keys. */
import type { Quote } from '../../document/quote.ts'

/** A position in the block at a path of child indexes. In text, an inline node counts as one character. */
export interface Point {
  path: number[]
  offset: number
}

/** Text in the block at `path`. The editor may be ahead of the server or behind it, and then goes by the context. */
export interface TextLocation extends Quote {
  path: number[]
}

export interface BlockLocation {
  path: number[]
  opening: string
}

/** On the wire it goes under the keys `spot` and `spots`. */
export type EditorLocation = TextLocation | BlockLocation

/** One visible part of a change. */
export interface EditView {
  spot: EditorLocation
  /** What happens to the text or block at `spot`. */
  fate: 'removed' | 'added' | 'changed' | 'kept'
  inserted?: string
  /** For a block: the side on which the text goes. */
  side?: 'before' | 'after'
}

export interface SuggestionView {
  id: string
  author: string
  reason?: string | undefined
  before: string
  after: string
  isStale: boolean
  /** Only for a tracked change: its author's id. */
  trackedBy?: string
  edits: EditView[]
}

export interface ThreadView {
  id: string
  quote: string
  spot?: EditorLocation | undefined
  comments: { author: string; content: string; createdAt: string }[]
}

export interface ChangeView {
  changeId: string
  time: string
  user: string
  agent?: string | undefined
  reason?: string | undefined
  diff: string
  /** `undo` if it takes another back. */
  kind: 'typing' | 'undo' | 'edit'
  canUndo: boolean
}

export interface ReviewState {
  /** Changes whenever anything else here does, like an ETag. */
  tag: string
  revision: string
  user: string
  may: 'read' | 'comment' | 'write'
  hasComments: boolean
  /** Why the review data cannot be used. */
  problem?: string | undefined
  /** Undefined without a model. */
  assistant?: { name: string } | undefined
  suggestions: SuggestionView[]
  threads: ThreadView[]
  /** Only for a Word file: the number that is drawn before each paragraph at a path. */
  numbers?: { path: number[]; label: string }[] | undefined
  approvals: { id: string; question: string }[]
  /** The latest first. */
  history: ChangeView[]
  /** What the latest change wrote, if an agent has just made it. */
  agent?: { name: string; changeId: string; spots: EditorLocation[] } | undefined
}

export interface FindingView {
  spot: TextLocation
  kind: string
  message: string
  replacements: readonly string[]
}

/** A line of an action's answer. The last is `result` or `error`. */
export type ActionEvent =
  | { type: 'result'; result: unknown }
  | { type: 'error'; code: string; message: string }
  | { type: 'question'; id: string; question: string }
  | { type: 'started'; id: string }
  | { type: 'text' | 'thinking' | 'progress'; text: string }
  | { type: 'preview'; edits: EditView[] }

/** A type of the page's schema. Its name is safe in a content expression; `type` is the document's own. */
export interface PageType {
  type: string
  role?: string | undefined
  attrs: string[]
  content?: string | undefined
  group?: string | undefined
  inline?: boolean | undefined
  marks?: string | undefined
  excludes?: string | undefined
  code?: boolean | undefined
}

export interface PageSpec {
  nodes: Record<string, PageType>
  marks: Record<string, PageType>
}

export interface Opened {
  room: string
  document: string
  user: string
  may: ReviewState['may']
  /** Only edits inside a paragraph can be saved faithfully. */
  isWordsOnly?: boolean
}

/** A page numbers its edits and sends the count. `saved` says how many of them are in the document. */
export interface SaveReport {
  saved?: number
  error?: string
}
