/**
 * A live document's review data, in its Y.Doc and outside its fragment. Threads have Tiptap's layout. The rest are flat
 * entries of one root map, because nested maps that two peers make at once would lose one side.
 */
import type * as Y from 'yjs'
import { StetError } from '../../document/errors.ts'
import { isObject } from '../../document/node.ts'
import { NO_RECORDS, type PastChange, REVIEW_VERSION, type Records, unusable } from '../../document/review.ts'
import { isRecordOf } from '../../review/validate.ts'
import type { Change } from '../store.ts'
import { readThreads, threadArrayOf, writeThread } from './tiptap-threads.ts'

/** The history travels with the document to every peer, so it is kept short. */
const MAX_CHANGES = 100
const MAX_PATCH_BYTES = 200_000

type FlatKind = 'suggestions' | 'approvals' | 'changes'
type Stored = {
  version: number
  field: string
  record: { id?: string; createdAt?: string; time?: string; order?: number }
  order: number
}

export class LiveReview {
  private readonly map: Y.Map<unknown>
  /** The entries that are present. The map itself also keeps a tombstone for every key that it ever had. */
  private readonly entries: Record<FlatKind, Map<string, unknown>> = {
    suggestions: new Map(),
    approvals: new Map(),
    changes: new Map(),
  }
  private readonly checked = new WeakSet<object>()
  private threads: Records['threads'] | undefined
  private cached: Records | undefined

  constructor(
    private readonly ydoc: Y.Doc,
    private readonly field: string,
    ended: AbortSignal,
  ) {
    this.map = ydoc.getMap('stet')
    for (const key of this.map.keys()) this.note(key)
    const onEntries = ({ keysChanged }: Y.YMapEvent<unknown>): void => {
      for (const key of keysChanged) this.note(key)
    }
    const onThreads = (): void => {
      this.threads = undefined
      this.cached = undefined
    }
    this.map.observe(onEntries)
    threadArrayOf(ydoc).observeDeep(onThreads)
    ended.addEventListener('abort', () => {
      this.map.unobserve(onEntries)
      threadArrayOf(ydoc).unobserveDeep(onThreads)
    })
  }

  /** The same object until something changes. */
  records(): Records {
    try {
      const byId = <T>(kind: FlatKind): Map<string, T> =>
        new Map(this.list(kind).map(({ record }) => [record.id!, record as T]))
      this.threads ??= readThreads(this.ydoc, this.field)
      this.cached ??= { threads: this.threads, suggestions: byId('suggestions'), approvals: byId('approvals') }
    } catch (error) {
      if (!(error instanceof StetError)) throw error
      this.cached = { ...NO_RECORDS, problem: error }
    }
    return this.cached
  }

  history(): PastChange[] {
    return this.list('changes').map(({ record }) => record as PastChange)
  }

  /** To be called inside the edit's own transaction. */
  write(change: Change, past: PastChange | undefined): void {
    const { review, before } = change
    const now = new Date().toISOString()
    for (const [id, thread] of Object.entries(review.threads ?? {}))
      writeThread(this.ydoc, this.field, id, before.records.threads.get(id), thread, now)
    for (const kind of ['suggestions', 'approvals'] as const) {
      let order = this.nextOrder(kind)
      for (const [id, record] of Object.entries(review[kind] ?? {})) this.put(kind, id, record, order++)
    }
    if (!past) return
    const isTooLarge = JSON.stringify(past.patch).length > MAX_PATCH_BYTES
    const own: [string, number][] = []
    this.entries.changes.forEach((entry, key) => {
      if (this.isOwn(entry) && entry.version === REVIEW_VERSION) own.push([key, entry.order])
    })
    const kept = isTooLarge ? { ...past, patch: [], irreversible: 'too large' } : past
    this.put('changes', past.changeId, kept, this.nextOrder('changes'))
    for (const [key] of own.sort((a, b) => a[1] - b[1]).slice(0, 1 - MAX_CHANGES)) this.map.delete(key)
  }

  private note(key: string): void {
    const kind = key.split(':')[0] as FlatKind
    if (!Object.hasOwn(this.entries, kind)) return
    if (this.map.has(key)) this.entries[kind].set(key, this.map.get(key))
    else this.entries[kind].delete(key)
    if (kind !== 'changes') this.cached = undefined
  }

  private isOwn(entry: unknown): entry is Stored {
    return isObject(entry) && entry.field === this.field
  }

  /** Clocks differ between machines, so entries are ordered by a counter. */
  private nextOrder(kind: FlatKind): number {
    let order = 0
    for (const entry of this.entries[kind].values())
      if (this.isOwn(entry) && entry.order >= order) order = entry.order + 1
    return order
  }

  private list(kind: FlatKind): Stored[] {
    const entries = [...this.entries[kind].values()].filter(
      (entry) => !isObject(entry) || typeof entry.field !== 'string' || this.isOwn(entry),
    ) as Stored[]
    for (const entry of entries.filter((unchecked) => !this.checked.has(unchecked))) {
      if (entry?.version !== REVIEW_VERSION || !isRecordOf(kind, entry.record))
        throw unusable('the live document', Number(entry?.version) > REVIEW_VERSION ? 'newer' : 'damaged')
      this.checked.add(entry)
    }
    return entries.sort((a, b) => a.order - b.order)
  }

  private put(kind: FlatKind, id: string, record: object | null, order: number): void {
    const key = `${kind}:${id}`
    const kept = (this.map.get(key) as Stored | undefined)?.order ?? order
    // Through JSON, so that this peer holds exactly what the others decode, half surrogate pairs in a context aside.
    if (record)
      this.map.set(key, {
        version: REVIEW_VERSION,
        field: this.field,
        order: kept,
        record: JSON.parse(JSON.stringify(record)),
      })
    else this.map.delete(key)
  }
}
