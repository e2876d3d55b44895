import { setImmediate as nextTurn } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import { StetError } from '../document/errors.ts'
import type { Signature } from '../review/records.ts'
import type { OpenRequest, Snapshot, StoredDocument } from '../stores/store.ts'
import { Memory } from './memory.ts'
import type { Workspace } from './workspace.ts'

/** One agent, working for one person, and what it has been shown. */
export class Caller {
  private readonly memories = new WeakMap<StoredDocument, Memory>()
  /** Outlives the memories, which go when their document leaves the cache: the last revision with nothing unseen. */
  private readonly lastKnown = new LRUCache<string, string>({ max: 20_000 })

  constructor(
    readonly workspace: Workspace,
    readonly user: string,
    /** Empty for a person who acts without one. */
    public agent: string,
  ) {}

  get isPerson(): boolean {
    return this.agent === ''
  }

  /** Its edits become suggestions. */
  get isReviewed(): boolean {
    return this.workspace.options.review === true && !this.isPerson
  }

  get signature(): Signature {
    return { userId: this.user, agentId: this.agent || undefined }
  }

  /** The person themself, who needs nobody's approval. Only a front door that a person operates may use this. */
  asPerson(): Caller {
    return new Caller(this.workspace, this.user, '')
  }

  use<T>(name: string, request: OpenRequest, work: (document: StoredDocument) => Promise<T>): Promise<T> {
    return this.workspace.use(name, { ...request, agent: this.agent || this.user }, work)
  }

  /** The caller's memory of a document, brought up to this snapshot. */
  recall(document: StoredDocument, snapshot: Snapshot): Memory {
    let memory = this.memories.get(document)
    if (memory) memory.catchUp(snapshot.doc)
    else {
      memory = new Memory(snapshot.doc)
      const known = document.isNew ? undefined : this.lastKnown.get(keyFor(document))
      if (known !== undefined) memory.resume(known === snapshot.revision)
      this.memories.set(document, memory)
    }
    return memory
  }

  /** To be called when a call is done with a document. */
  leave(document: StoredDocument, snapshot: Snapshot): void {
    const memory = this.memories.get(document)
    if (memory?.hasRead) this.lastKnown.set(keyFor(document), memory.hasSeenAll ? snapshot.revision : '')
  }
}

const keyFor = ({ name, field }: StoredDocument): string => `${name}\0${field}`

/** A long call gives the event loop a turn this often, to send progress and to hear of a cancellation. */
const BREATH_MS = 25

/** One tool call in progress. */
export class Call {
  private lastBreath = performance.now()

  constructor(
    readonly caller: Caller,
    private readonly signal?: AbortSignal,
    private readonly onProgress?: (done: number, total: number) => void,
    /** Asks a person: true or false for a clear answer, and undefined for none. */
    readonly ask: (question: string) => Promise<boolean | undefined> = async () => undefined,
  ) {}

  /** For a part of this call's work, whose steps are not its progress. */
  quietly(): Call {
    return new Call(this.caller, this.signal)
  }

  assertActive(): void {
    if (this.signal?.aborted) throw new StetError('CANCELLED', 'The call was cancelled. Nothing was changed.')
  }

  /** Reports progress, and throws CANCELLED if the caller has given up. */
  async step(done: number, total: number): Promise<void> {
    const isDue = performance.now() - this.lastBreath > BREATH_MS
    // The first step is reported at once, so that a client knows the size of the job.
    if (total > 1 && (isDue || done === 1)) this.onProgress?.(done, total)
    if (isDue) {
      await nextTurn()
      this.lastBreath = performance.now()
    }
    this.assertActive()
  }
}
