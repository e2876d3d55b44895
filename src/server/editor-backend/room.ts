/** A document that pages have open: their typing is saved through the engine, and other changes come to them. */
import type { Node } from 'prosemirror-model'
import * as Y from 'yjs'
import { StetError } from '../../document/errors.ts'
import { sameNode } from '../../document/node.ts'
import { execute } from '../../engine/edit/execute.ts'
import { Call, type Caller } from '../../engine/session/caller.ts'
import type { Operation } from '../../review/review-draft.ts'
import { diskError } from '../../stores/file/disk.ts'
import { SharedSelections } from '../../stores/file/selections.ts'
import { type DocumentRef, isLiveName, type Snapshot } from '../../stores/store.ts'
import { type Kept, KeptState } from './kept-state.ts'
import { carry, partsOf, storable } from './merge.ts'
import type { SaveReport } from './protocol.d.ts'
import { Replica } from './replica.ts'

/** The reason that the history has for a person's typing. */
export const TYPING = 'Typing'
const TICK_MS = 200
/** Typing is saved when it pauses this long, or has gone on that long. */
const [PAUSE_MS, LONGEST_MS] = [300, 1500]
const RETRY_MS = 3000
/** A page that has missed more saves than this carries its typing over, like one of another epoch. */
const MAX_EPOCHS = 500

const base64 = (bytes: Uint8Array): string => Buffer.from(bytes).toString('base64')

/** One page's connection. */
export interface Visitor {
  readonly caller: Caller
  report(report: SaveReport): void
}

export class Room {
  readonly replica: Replica
  private readonly file: KeptState | undefined
  readonly selections: SharedSelections | undefined
  private epochs: string[]
  /** The document when the replica last agreed with it. */
  private stored: Node
  /** The replica at that time, once there has been an edit. */
  private kept: Kept | undefined
  private isKeeping: boolean
  private live: Y.Doc | undefined
  private typed: Uint8Array[] = []
  private typedAt = { first: 0, last: 0 }
  /** Each page's count of its edits, until they are saved. */
  private readonly counts = new Map<Visitor, number>()
  private readonly visitors = new Set<Visitor>()
  private failure: { message: string; at: number } | undefined
  private queue: Promise<unknown> = Promise.resolve()
  private timer: NodeJS.Timeout | undefined

  private constructor(
    private caller: Caller,
    readonly ref: DocumentRef,
    { doc, schema }: Snapshot,
    hasLanded: (key: string) => boolean,
  ) {
    const path = isLiveName(ref.document) ? undefined : caller.workspace.files.pathOf(ref.document)
    this.file = path === undefined ? undefined : new KeptState(path, ref.field ?? '')
    this.selections = path === undefined ? undefined : new SharedSelections(path, ref.field ?? '')
    const kept = this.file?.read()
    const [state, typed] = [kept?.state, kept?.typed].map((text) => (text ? Buffer.from(text, 'base64') : undefined))
    const isSaved = typed && hasLanded(kept!.key!)
    this.replica = new Replica(
      doc,
      schema,
      caller.workspace.limits.maxDepth,
      isSaved ? Y.mergeUpdates([state!, typed]) : state,
    )
    this.replica.show(doc)
    if (typed && !isSaved) this.typed.push(typed)
    this.epochs = [...(kept?.epochs ?? []), this.replica.epoch]
    this.stored = doc
    this.isKeeping = kept !== undefined
  }

  static open(caller: Caller, ref: DocumentRef): Promise<Room> {
    return caller.use(ref.document, ref, async (stored) => {
      const room = new Room(caller, ref, await stored.read(), (key) =>
        stored.history().some(({ idempotencyKey }) => idempotencyKey === key),
      )
      if (room.isKeeping && !caller.workspace.options.readOnly)
        await room.keep(room.typed[0]).catch(() => room.file!.forget())
      return room
    })
  }

  /** Only a page whose Y.Doc this one continues may sync with it. Any other would double the text. */
  continues(epoch: string): boolean {
    return this.epochs.includes(epoch)
  }

  attach(live: Y.Doc): void {
    for (const update of [Y.encodeStateAsUpdate(this.replica.ydoc), ...this.typed]) Y.applyUpdate(live, update, this)
    live.on('update', (update, origin) => {
      if (origin === this) return
      this.caller = origin?.context?.visitor?.caller ?? this.caller
      this.typedAt = { first: this.typed.push(update) === 1 ? Date.now() : this.typedAt.first, last: Date.now() }
    })
    this.live = live
    const tick = (): void => {
      this.timer = setTimeout(() => this.sync(false).then(() => this.live === live && tick()), TICK_MS)
    }
    tick()
  }

  detach(): void {
    clearTimeout(this.timer)
    this.live = undefined
    this.selections?.share([], this.replica.shown)
  }

  /** The page is to be told when its edits up to this count are saved. */
  expect(visitor: Visitor, count: number): void {
    this.counts.set(visitor, count)
    this.visitors.add(visitor)
    if (this.failure) visitor.report({ error: this.failure.message })
  }

  leave(visitor: Visitor): void {
    this.counts.delete(visitor)
    this.visitors.delete(visitor)
  }

  /** Never rejects. Unless it is `urgent`, typing that is still going on waits. */
  sync(urgent = true): Promise<unknown> {
    this.queue = this.queue.then(() => this.step(urgent)).catch((error) => this.fail(error))
    return this.queue
  }

  private fail(error: unknown): void {
    const known = diskError(error, this.ref.document)
    if (!(known instanceof StetError)) console.error(error)
    this.failure = { message: (known as Error).message, at: Date.now() }
    for (const visitor of this.visitors) visitor.report({ error: this.failure.message })
  }

  private read(): Promise<Snapshot> {
    return this.caller.use(this.ref.document, this.ref, (stored) => stored.read())
  }

  private async keep(typed?: Uint8Array, key = ''): Promise<void> {
    this.kept ??= { epochs: this.epochs, state: base64(Y.encodeStateAsUpdate(this.replica.ydoc)) }
    await this.file?.write({ ...this.kept, ...(typed && { typed: base64(typed), key }) })
  }

  private async step(urgent: boolean): Promise<void> {
    const { replica, stored } = this
    const snapshot = await this.read()
    const { doc: current, schema } = snapshot
    const now = Date.now()
    const isDue =
      this.typed.length > 0
        ? now - this.typedAt.last > PAUSE_MS || now - this.typedAt.first > LONGEST_MS
        : this.failure
          ? now - this.failure.at > RETRY_MS
          : this.counts.size > 0
    if (current === stored && !isDue && !(urgent && this.typed.length > 0)) return
    const [typed, counts] = [this.typed.splice(0), [...this.counts]]
    if (this.file && typed.length > 0 && !this.failure)
      this.kept ??= { epochs: this.epochs, state: base64(Y.encodeStateAsUpdate(replica.ydoc)) }
    replica.takeIn(typed, snapshot)
    const [mine, fit] = [replica.shown, storable(replica.shown, stored, schema)]
    const error = sameNode(stored, fit)
      ? undefined
      : await this.save(fit).catch((thrown) => thrown ?? new Error('It failed.'))
    if (error?.code === 'SCHEMA_VIOLATION' && typed.length > 0) await this.saveParts(partsOf(stored, fit, schema))
    const { doc } = await this.read()
    const update =
      error && doc === stored ? undefined : replica.show(carry(error ? stored : fit, mine, doc, schema, !!error))
    this.stored = doc
    if (update) {
      this.epochs = [...this.epochs.slice(-MAX_EPOCHS), replica.epoch]
      this.kept = undefined
      // What is kept must stand for the file, and must have all that a page is about to see.
      if (this.isKeeping) await (error ? this.file?.forget() : this.keep().catch(() => this.file!.forget()))
    }
    if (error) this.fail(error)
    else if (this.failure) {
      this.failure = undefined
      for (const visitor of this.visitors) visitor.report({})
    }
    for (const [visitor, count] of error ? [] : counts) {
      visitor.report({ saved: count })
      if (this.counts.get(visitor) === count) this.counts.delete(visitor)
    }
    if (update && this.live) Y.applyUpdate(this.live, update, this)
  }

  /** One block that the document cannot hold must not keep the others from being saved. */
  private async saveParts(parts: readonly Node[]): Promise<void> {
    if (parts.length < 2) return
    this.file?.forget()
    this.kept = undefined
    for (const part of parts) await saveTyping(this.caller, this.ref, this.stored, part).catch(() => {})
  }

  /** The typing is kept first, so that after a crash the history tells whether the file has it. */
  private async save(mine: Node): Promise<void> {
    const [idempotencyKey, { stored, kept }] = [crypto.randomUUID(), this]
    if (kept) {
      const since = Y.encodeStateVectorFromUpdate(Buffer.from(kept.state, 'base64'))
      await this.keep(Y.encodeStateAsUpdate(this.replica.ydoc, since), idempotencyKey)
    }
    this.isKeeping = this.file !== undefined
    await saveTyping(this.caller, this.ref, stored, mine, idempotencyKey)
  }
}

export function saveTyping(
  caller: Caller,
  ref: DocumentRef,
  base: Node,
  mine: Node,
  idempotencyKey?: string,
): Promise<unknown> {
  const run: Operation['run'] = (draft) => {
    draft.doc = carry(base, mine, draft.doc, draft.schema, true)
  }
  return execute(new Call(caller), {
    ...ref,
    reason: TYPING,
    idempotencyKey,
    steps: [{ command: { op: 'typing', args: {}, run }, args: {} }],
  })
}
