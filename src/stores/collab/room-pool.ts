/** A bounded pool of rooms, each released when it has been idle for a while. */
import { limitExceeded, quote, StetError } from '../../document/errors.ts'
import type { ProjectOptions } from '../../document/json.ts'
import { DEFAULT_FIELD, fieldsOf } from '../../formats/yjs/encoding.ts'
import { Queues } from '../queues.ts'
import { type Credentials, LIVE_PREFIX, type Opener, type OpenRequest, pickField } from '../store.ts'
import { AttachedConnection } from './attached.ts'
import type { Endpoint } from './connection.ts'
import { HocuspocusConnection } from './hocuspocus.ts'
import { LiveDocument } from './live-document.ts'
import { Room } from './room.ts'
import { YWebsocketConnection } from './y-websocket.ts'

export interface PoolOptions extends Omit<Endpoint, 'url' | 'token'>, ProjectOptions {
  readonly protocol: 'hocuspocus' | 'y-websocket'
  readonly maxOpen: number
  readonly idleMs: number
}

/** Each field and schema has its own mirror, which lives as long as the connection. */
const MAX_VIEWS = 32

/** An empty or unreachable room stays just long enough for a retry, or for the doc.create that often follows. */
const UNWANTED_IDLE_MS = 30_000

interface Entry {
  readonly room: Room
  readonly documents: LiveDocument[]
  /** Calls that are running or waiting. */
  users: number
  /** It has held a document, so it is worth keeping open. */
  isWanted: boolean
  release?: NodeJS.Timeout
}

export class RoomPool {
  /** Least recently used first. */
  private readonly entries = new Map<string, Entry>()
  private readonly queues = new Queues()
  private isClosing = false

  constructor(private readonly options: PoolOptions) {}

  /** Runs `work` on the document `collab:NAME`. Calls for one name run in turn. */
  async use<T>(
    request: OpenRequest,
    credentials: Credentials,
    opener: Opener,
    work: (document: LiveDocument) => Promise<T>,
  ): Promise<T> {
    const fullName = request.document
    const name = fullName.slice(LIVE_PREFIX.length)
    if (name === '' || name.length > 1000 || /[\p{Cc}\p{Cs}]/u.test(name)) {
      throw new StetError('INVALID_ARGUMENT', `${quote(fullName)} is not the name of a live document.`, {
        argument: 'document',
      })
    }
    const key = JSON.stringify([credentials.url, credentials.token, name])
    const entry = this.acquire(key, name, credentials)
    try {
      return await this.queues.run([`${credentials.url} ${name}`], async () =>
        work(await this.open(entry, request, opener)),
      )
    } finally {
      if (--entry.users === 0) {
        const idleMs = Math.min(this.options.idleMs, entry.isWanted ? Infinity : UNWANTED_IDLE_MS)
        if (this.isClosing) this.release(key)
        else entry.release = setTimeout(() => this.release(key), idleMs).unref()
      }
    }
  }

  /** Leaves every room, each as soon as its calls have ended. */
  close(): void {
    this.isClosing = true
    for (const [key, { users }] of this.entries) if (users === 0) this.release(key)
  }

  /** Fails the calls that still wait for their first sync. They have written nothing. */
  cancelOpening(): void {
    for (const { room, documents } of this.entries.values()) if (documents.length === 0) room.cancel()
  }

  private acquire(key: string, name: string, credentials: Credentials): Entry {
    const { options } = this
    if (!this.entries.has(key) && this.entries.size >= options.maxOpen) {
      const idle = [...this.entries].find(([, { users }]) => users === 0)
      if (!idle)
        throw limitExceeded('Too many live documents are in use', options.maxOpen, this.entries.size + 1).with({
          retryable: true,
        })
      this.release(idle[0])
    }
    const Protocol = options.protocol === 'hocuspocus' ? HocuspocusConnection : YWebsocketConnection
    const [endpoint, { ydoc }] = [{ ...options, ...credentials }, credentials]
    const entry: Entry = this.entries.get(key) ?? {
      room: new Room(name, () => (ydoc ? new AttachedConnection(endpoint, ydoc) : new Protocol(endpoint))),
      documents: [],
      users: 0,
      isWanted: false,
    }
    this.entries.delete(key)
    this.entries.set(key, entry)
    clearTimeout(entry.release)
    entry.users++
    return entry
  }

  private release(key: string): void {
    const { room, release } = this.entries.get(key)!
    clearTimeout(release)
    this.entries.delete(key)
    room.close()
  }

  private async open(
    entry: Entry,
    { document: name, field: given, create }: OpenRequest,
    { agent, declared }: Opener,
  ): Promise<LiveDocument> {
    if (entry.documents.length > MAX_VIEWS) {
      entry.documents.length = 0
      ;(await entry.room.join()).connection.end()
    }
    entry.room.agent = agent
    const fields = fieldsOf((await entry.room.join()).connection.ydoc)
    entry.isWanted ||= fields.length > 0 || create !== undefined
    if (create && (given === undefined ? fields.length > 0 : fields.includes(given))) {
      throw new StetError(
        'CONFLICT',
        `${name} has content already, and is never overwritten. To rewrite it, use block.replace on "doc".`,
      )
    }
    if (!create && fields.length === 0)
      throw new StetError('NOT_FOUND', `${name} is empty. Check the name; doc.create starts a new live document.`)
    const field = create ? (given ?? DEFAULT_FIELD) : pickField(name, fields, given)
    const known = entry.documents.find((other) => other.field === field && other.options.declared === declared)
    const document = known ?? new LiveDocument(name, field, entry.room, { ...this.options, declared })
    if (!known) entry.documents.push(document)
    document.isNew = create !== undefined
    const mirror = await document.join()
    if (create?.like) mirror.admit(create.like)
    return document
  }
}
