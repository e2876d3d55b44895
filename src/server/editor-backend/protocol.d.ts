/** The messages between the browser and `stet serve`. Editors built with an earlier release rely on these keys. */
import type { Quote } from '../../document/quote.ts'

/** A position in the block at a path of child indexes. In text, an inline node counts as one character. */
export interface Point {
  path: number[]
  offset: number
}

/** `version` is the one that the points are in. Without it, they are in the present one. */
export interface PointRange {
  from: Point
  to: Point
  version?: string | undefined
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
  /** The change in its context, with `[-removed-]` and `{+inserted+}` parts. Empty for a tracked change. */
  diff: string
  /** Only where the document itself is not shown: the change in its whole paragraphs. */
  paragraphs?: { text: string; fate: EditView['fate'] }[][] | undefined
  isStale: boolean
  /** Only for a tracked change: its author's id. */
  trackedBy?: string
  edits: EditView[]
}

export interface ThreadView {
  id: string
  quote: string
  spot?: EditorLocation | undefined
  /** In the blocks that follow. */
  spots: EditorLocation[]
  isResolved: boolean
  comments: { id: string; author: string; content: string; createdAt: string; isOwn: boolean }[]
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
  /** If it accepted or rejected suggestions: by whom. */
  decidedBy?: string | undefined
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
  /** The latest first. */
  resolved: ThreadView[]
  /** Only for a Word file: the number that is drawn before each paragraph at a path. */
  numbers?: { path: number[]; label: string }[] | undefined
  approvals: { id: string; question: string }[]
  /** The latest first. */
  history: ChangeView[]
  /** What the latest change wrote, if an agent has just made it. */
  agent?: { name: string; changeId: string; spots: EditorLocation[] } | undefined
}

export interface FindingView {
  id: string
  context: string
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
  | { type: 'model'; id: string; request: object }
  | { type: 'started'; id: string }
  | { type: 'text' | 'thinking' | 'progress'; text: string }
  | { type: 'preview'; edits: EditView[]; changeIds?: string[] }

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
  /** The format cannot hold empty paragraphs, or spaces at a block's ends. */
  dropsBlanks?: boolean | undefined
}

/** A node as JSON, in the page's schema. */
export interface PageNode {
  type: string
  attrs?: Record<string, unknown> | undefined
  content?: PageNode[] | undefined
  text?: string | undefined
  marks?: PageNode[] | undefined
}

/** `nodes` take the place of the top-level blocks from one index up to another. */
export interface Splice {
  from: number
  to: number
  nodes: PageNode[]
}

/** Brings a page to another version. With `isWhole`, the splices start from an empty document. */
export interface Update {
  version: string
  spec?: PageSpec | undefined
  isWhole: boolean
  splices: Splice[]
}

export interface Caret {
  /** Names one page among those that have the document open. */
  tab: string
  /** Absent when the page closes. */
  range?: PointRange | undefined
  isFocused: boolean
}

export interface CaretView extends PointRange {
  name: string
}

export interface SyncRequest {
  version: string
  /** The history keeps `key`, so typing that is sent twice is saved once. */
  typing?: { key: string; splices: Splice[] } | undefined
  caret?: Caret | undefined
}

export interface SyncAnswer {
  isSaved: boolean
  /** Why the document cannot hold the typing. */
  refusal?: string | undefined
  update?: Update | undefined
  carets: CaretView[]
}

export interface Opened {
  document: string
  user: string
  may: ReviewState['may']
  /** Only edits inside a paragraph can be saved faithfully. */
  isWordsOnly?: boolean
  /** The document that this is a sub-page of. */
  parent?: string | undefined
  update: Update
}

export interface Listing {
  documents: { document: string; field?: string | undefined; title: string }[]
  hasMore: boolean
  mayWrite: boolean
}

/** What the view in a chat shows of one document. */
export interface PendingReview extends Pick<ReviewState, 'may' | 'problem' | 'suggestions' | 'threads' | 'approvals'> {
  document: string
  field?: string | undefined
}

/** The `_meta` of a result of `doc_review`, which a host gives to the view and not to the model. */
export interface ReviewMeta {
  secret: string
  documents: PendingReview[]
  /** How many more are pending than are listed. */
  more: number
}
