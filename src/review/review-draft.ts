import type * as z from 'zod'
import type { Command } from '../commands/command.ts'
import { Draft } from '../commands/draft.ts'
import { quote, StetError } from '../document/errors.ts'
import { nearestNames } from '../document/nearest.ts'
import type { Attrs } from '../document/node.ts'
import { isObject } from '../document/node.ts'
import type { Patch } from '../document/patch/patch.ts'
import { applyPatch } from '../document/patch/rebase.ts'
import {
  type Delta,
  KINDS,
  NO_RECORDS,
  type PastChange,
  type RecordKind,
  type Records,
  type RecordTypes,
  type Signature,
} from '../document/review.ts'
import type { Cause } from './causes.ts'
import { fromFlatPatch } from './flat-records.ts'

export interface Metadata {
  readonly threadData?: Attrs | undefined
  readonly commentData?: Attrs | undefined
}

const NOUNS = { threads: 'thread', suggestions: 'suggestion', approvals: 'waiting change' }

/** A draft that can also see and change the document's review data and history. */
export class ReviewDraft extends Draft {
  stored: Records = NO_RECORDS
  history: readonly PastChange[] = []
  revision = ''
  signature: Signature = { userId: '' }
  /** Who its comments are by. */
  writer: Signature = this.signature
  writesComments = true
  /** Whose words these are, if the batch applies someone's suggestion or waiting change. */
  author: Signature | undefined
  /** An application's own data, for the threads and comments that the batch makes. */
  metadata: Metadata = {}
  readonly now = new Date().toISOString()
  readonly delta: Delta = {}
  /** For the result: how many suggestions it has decided, and the threads in which it has posted a reason. */
  decided = 0
  readonly repliedTo = new Set<string>()
  readonly causes: Cause[] = []
  /** Reasons for which a person must agree, unless `--approve none`. */
  readonly concerns = new Set<string>()
  /** The change that the batch takes back, and whether the document is then exactly as it was before that one. */
  undoes: { changeId: string; result: Draft['doc']; isExact: boolean; patch?: Patch } | undefined

  all<K extends RecordKind>(kind: K): RecordTypes[K][] {
    const ids = new Set([...this.stored[kind].keys(), ...Object.keys(this.delta[kind] ?? {})])
    return [...ids].flatMap((id) => this.find(kind, id) ?? [])
  }

  find<K extends RecordKind>(kind: K, id: string): RecordTypes[K] | undefined {
    const changed = this.delta[kind]
    return ((changed && Object.hasOwn(changed, id) ? changed[id] : this.stored[kind].get(id)) ?? undefined) as
      | RecordTypes[K]
      | undefined
  }

  get<K extends RecordKind>(kind: K, id: string): RecordTypes[K] {
    this.assertUsable()
    const record = this.find(kind, id)
    if (record) return record
    const nearest = nearestNames(
      id,
      this.all(kind).map((other) => other.id),
      String,
    )
    throw new StetError('NOT_FOUND', `There is no ${NOUNS[kind]} ${quote(id)}.`, { nearest })
  }

  /** Null removes the record. */
  put<K extends RecordKind>(kind: K, id: string, record: RecordTypes[K] | null): void {
    this.assertUsable()
    this.delta[kind] ??= Object.create(null)
    ;(this.delta[kind] as Record<string, unknown>)[id] = record
  }

  /** Gives a function that takes the document and the records back to how they are now. */
  checkpoint(): () => void {
    const { doc, renameTo, fate, counts, report } = this
    const [effects, questions] = [this.effects.length, this.questions.length]
    const maps = [this.successors, this.tails].map((map) => [map, [...map]] as const)
    const [moved, concerns] = [this.moved.size, this.concerns.size]
    const delta = KINDS.map((kind) => [kind, this.delta[kind] && { ...this.delta[kind] }] as const)
    return () => {
      Object.assign(this, { doc, renameTo, fate, counts, report })
      ;[this.effects.length, this.questions.length] = [effects, questions]
      for (const [map, entries] of maps) {
        map.clear()
        for (const [key, value] of entries) map.set(key, value)
      }
      for (const key of [...this.moved].slice(moved)) this.moved.delete(key)
      for (const concern of [...this.concerns].slice(concerns)) this.concerns.delete(concern)
      Object.assign(this.delta, Object.fromEntries(delta))
    }
  }

  /** A stored patch, in terms of the blocks that the draft has. */
  patchFor(patch: Patch, isFlat: boolean): Patch {
    return isFlat ? fromFlatPatch(patch, { doc: this.doc, schema: this.schema, source: this.options.source }) : patch
  }

  apply(patch: Patch): void {
    const { doc, moved } = applyPatch(patch, this.doc, this.schema)
    this.doc = doc
    for (const key of moved) this.moved.add(key)
  }

  override reservedLabels(): unknown[] {
    const hunks = [...this.stored.suggestions.values()].flatMap(({ patch }) => patch)
    return hunks.flatMap(({ b }) => ('nodes' in b ? b.nodes.map(({ attrs }) => isObject(attrs) && attrs.label) : []))
  }

  assertUsable(): void {
    if (this.stored.problem) throw this.stored.problem
  }
}

export interface ReviewCommand<Shape extends z.ZodRawShape = z.ZodRawShape> extends Omit<Command<Shape>, 'run'> {
  /** It applies a patch from the history or an approval. It gets `history`, and may open a deleted document. */
  readonly appliesStoredPatch?: true
  /** It takes back one past change, which may have been made to other documents too. */
  readonly takesBack?: 'undo' | 'redo'
  /** It only writes comments, which stay out of undo and so need a batch of their own. */
  readonly comments?: true
  /** Its edit is never made a suggestion or a tracked change. */
  readonly decides?: true
  run(draft: ReviewDraft, args: z.output<z.ZodObject<Shape>>): void
}

export const defineReviewCommand = <Shape extends z.ZodRawShape>(command: ReviewCommand<Shape>): ReviewCommand =>
  command

/** A step that doc_execute does not offer, and so needs no help or example. */
export type Operation<Shape extends z.ZodRawShape = z.ZodRawShape> = Omit<ReviewCommand<Shape>, 'help' | 'example'>

export const defineOperation = <Shape extends z.ZodRawShape>(operation: Operation<Shape>): Operation => operation
