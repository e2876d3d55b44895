/**
 * A document that is open in one or more pages. It saves their typing through the engine, and sends them everyone else's
 * changes. Each update of the replica gets a random id, its *epoch*, by which a page says which state it has.
 */
import type { Node } from 'prosemirror-model'
import * as Y from 'yjs'
import { orRefusal, StetError } from '../../document/errors.ts'
import { sameNode } from '../../document/node.ts'
import { execute } from '../../engine/edit/execute.ts'
import { Call, type Caller } from '../../engine/session/caller.ts'
import { flatVersionFor } from '../../review/flat-records.ts'
import type { Operation } from '../../review/review-draft.ts'
import { diskError } from '../../stores/file/disk.ts'
import { SharedSelections } from '../../stores/file/selections.ts'
import type { DocumentRef, Snapshot } from '../../stores/store.ts'
import { carry, partsOf, storable } from './merge.ts'
import type { SaveReport } from './protocol.d.ts'
import { Replica } from './replica.ts'
import { ReplicaFile, type SavedReplica } from './replica-file.ts'

/** The reason that the history has for a person's typing. */
export const TYPING = 'Typing'
const TICK_MS = 200
/** Typing is saved when it pauses this long, or has gone on that long. */
const [PAUSE_MS, LONGEST_MS] = [300, 1500]
const RETRY_MS = 3000
/** Older epochs are forgotten. A page that comes back with one has to load the document again. */
const MAX_EPOCHS = 500

const base64 = (bytes: Uint8Array): string => Buffer.from(bytes).toString('base64')

/** One page's connection. */
export interface PageClient {
  readonly caller: Caller
  report(report: SaveReport): void
}

export class EditingSession {
  readonly replica: Replica
  private readonly file: ReplicaFile | undefined
  readonly selections: SharedSelections | undefined
  private epochs: string[]
  /** The document when the replica last agreed with it. */
  private stored: Node
  /** The replica at that time, as it goes to disk. Made when first needed. */
  private encoded: SavedReplica | undefined
  /** False until someone types, since only looking at a document must write nothing. */
  private isOnDisk: boolean
  private live: Y.Doc | undefined
  private typed: Uint8Array[] = []
  private typedAt = { first: 0, last: 0 }
  /** Each page's count of its edits, until they are saved. */
  private readonly counts = new Map<PageClient, number>()
  private readonly clients = new Set<PageClient>()
  private failure: { message: string; at: number } | undefined
  private queue: Promise<unknown> = Promise.resolve()
  private timer: NodeJS.Timeout | undefined

  private constructor(
    private caller: Caller,
    readonly ref: DocumentRef,
    { doc, schema, source }: Snapshot,
    hasLanded: (key: string) => boolean,
  ) {
    const path = caller.workspace.pathOf(ref.document)
    this.file = path === undefined ? undefined : new ReplicaFile(path, ref.field ?? '')
    this.selections = path === undefined ? undefined : new SharedSelections(path, ref.field ?? '')
    const saved = this.file?.read()
    const [state, typed] = [saved?.state, saved?.typed].map((text) => (text ? Buffer.from(text, 'base64') : undefined))
    const isInFile = typed && hasLanded(saved!.key!)
    this.replica = new Replica(
      doc,
      schema,
      caller.workspace.limits.maxDepth,
      isInFile ? Y.mergeUpdates([state!, typed]) : state,
    )
    const flat = state && flatVersionFor([this.replica.shown], source)
    if (flat) this.replica.show(flat.doc)
    if (flat && typed && !isInFile) this.replica.takeIn([typed], { doc: flat.doc, schema })
    const withTyping =
      flat && orRefusal(() => source!.fromFlat(flat.with(storable(this.replica.shown, flat.doc, schema))).doc)
    this.replica.show(withTyping instanceof StetError ? doc : (withTyping ?? doc))
    if (typed && !isInFile) this.typed.push(typed)
    // A page with the flat blocks would type into ones that are gone. It carries its typing over instead.
    this.epochs = [...((!flat && saved?.epochs) || []), this.replica.epoch]
    this.stored = doc
    this.isOnDisk = saved !== undefined
  }

  static open(caller: Caller, ref: DocumentRef): Promise<EditingSession> {
    return caller.use(ref.document, { ...ref, needsReview: true }, async (stored) => {
      const session = new EditingSession(caller, ref, await stored.read(), (key) =>
        stored.history().some(({ idempotencyKey }) => idempotencyKey === key),
      )
      if (session.isOnDisk && !caller.workspace.options.readOnly)
        await session.writeReplica(session.typed[0]).catch(() => session.file!.forget())
      return session
    })
  }

  /** Whether a page at this epoch may sync. Yjs would take an unrelated Y.Doc's text for new, and show it twice. */
  hasEpoch(epoch: string): boolean {
    return this.epochs.includes(epoch)
  }

  attach(live: Y.Doc): void {
    for (const update of [Y.encodeStateAsUpdate(this.replica.ydoc), ...this.typed]) Y.applyUpdate(live, update, this)
    live.on('update', (update, origin) => {
      if (origin === this) return
      this.caller = origin?.context?.client?.caller ?? this.caller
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

  /** Tells the page, later, when its first `count` edits are saved. */
  expect(client: PageClient, count: number): void {
    this.counts.set(client, count)
    this.clients.add(client)
    if (this.failure) client.report({ error: this.failure.message })
  }

  leave(client: PageClient): void {
    this.counts.delete(client)
    this.clients.delete(client)
  }

  /** Saves typing and picks up outside changes. Unless `urgent`, it waits for a pause in the typing. Never rejects. */
  sync(urgent = true): Promise<unknown> {
    this.queue = this.queue.then(() => this.step(urgent)).catch((error) => this.fail(error))
    return this.queue
  }

  private fail(error: unknown): void {
    const known = diskError(error, this.ref.document)
    if (!(known instanceof StetError)) console.error(error)
    this.failure = { message: (known as Error).message, at: Date.now() }
    for (const client of this.clients) client.report({ error: this.failure.message })
  }

  private read(): Promise<Snapshot> {
    return this.caller.use(this.ref.document, this.ref, (stored) => stored.read())
  }

  private async writeReplica(typed?: Uint8Array, key = ''): Promise<void> {
    this.encoded ??= { epochs: this.epochs, state: base64(Y.encodeStateAsUpdate(this.replica.ydoc)) }
    await this.file?.write({ ...this.encoded, ...(typed && { typed: base64(typed), key }) })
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
      this.encoded ??= { epochs: this.epochs, state: base64(Y.encodeStateAsUpdate(replica.ydoc)) }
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
      this.encoded = undefined
      // Write the replica before any page sees it. After a failed save it does not match the document, so drop it.
      if (this.isOnDisk) await (error ? this.file?.forget() : this.writeReplica().catch(() => this.file!.forget()))
    }
    if (error) this.fail(error)
    else if (this.failure) {
      this.failure = undefined
      for (const client of this.clients) client.report({})
    }
    for (const [client, count] of error ? [] : counts) {
      client.report({ saved: count })
      if (this.counts.get(client) === count) this.counts.delete(client)
    }
    if (update && this.live) Y.applyUpdate(this.live, update, this)
  }

  /** Saves each part alone, so that one block which the schema refuses does not hold back the others. */
  private async saveParts(parts: readonly Node[]): Promise<void> {
    if (parts.length < 2) return
    this.file?.forget()
    this.encoded = undefined
    for (const part of parts) await saveTyping(this.caller, this.ref, this.stored, part).catch(() => {})
  }

  /** Writes the typing and its key to the replica's file first. After a crash, the history shows whether that key landed. */
  private async save(mine: Node): Promise<void> {
    const [idempotencyKey, { stored, encoded }] = [crypto.randomUUID(), this]
    if (encoded) {
      const since = Y.encodeStateVectorFromUpdate(Buffer.from(encoded.state, 'base64'))
      await this.writeReplica(Y.encodeStateAsUpdate(this.replica.ydoc, since), idempotencyKey)
    }
    this.isOnDisk = this.file !== undefined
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
    const { source } = draft.options
    const flat = base === draft.doc ? undefined : flatVersionFor([base, mine], source)
    const doc = carry(base, mine, flat?.doc ?? draft.doc, draft.schema, true)
    draft.doc = flat ? source!.fromFlat(flat.with(doc)).doc : doc
  }
  return execute(new Call(caller), {
    ...ref,
    reason: TYPING,
    idempotencyKey,
    steps: [{ command: { op: 'typing', args: {}, run }, args: {} }],
  })
}
