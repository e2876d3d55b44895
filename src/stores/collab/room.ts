/** A live document by its name on the server: keeps a connection to it, and makes a new one when that ends. */
import { setTimeout as sleep } from 'node:timers/promises'
import { StetError } from '../../document/errors.ts'
import type { Presence } from '../store.ts'
import { storeFailed } from '../store.ts'
import { Acknowledged } from './acknowledged.ts'
import type { Connection } from './connection.ts'
import { People } from './people.ts'

export interface Session {
  readonly connection: Connection
  readonly people: People
  /** Resolves when the server has applied this update, which was just made in the connection's Y.Doc. */
  confirm(update: Uint8Array): Promise<void>
  /** An edit whose acknowledgement was lost has turned out to be in this connection's Y.Doc. */
  noteLanded(): void
}

/** While a caller waits, a connection that fails at once is tried again after these pauses. */
const RETRY_PAUSES_MS = [100, 300, 900]
const BACKOFF = { firstMs: 250, mostMs: 30_000 }

const mayPass = (error: unknown): boolean => error instanceof StetError && error.code === 'STORE_FAILED'

export class Room {
  agent: Presence = { name: 'stet' }
  private session: Session | undefined
  private pending: { connection: Connection; session: Promise<Session> } | undefined
  /** From the last connection that synced, once Stet has written here. A room that was only read offers nothing. */
  private acknowledged: Acknowledged | undefined
  private failures = 0
  private retry: NodeJS.Timeout | undefined
  private isClosed = false
  private cancellation: StetError | undefined

  constructor(
    private readonly name: string,
    private readonly createConnection: () => Connection,
  ) {}

  /** The synced session, connecting if there is none. */
  async join(): Promise<Session> {
    for (let attempt = 0; ; attempt++) {
      try {
        if (this.cancellation) throw this.cancellation
        const session = this.session ?? (await this.connect())
        session.people.show(this.agent)
        return session
      } catch (error) {
        const pause = RETRY_PAUSES_MS[attempt]
        if (pause === undefined || !mayPass(error) || (error as StetError).details.timedOut) throw error
        await sleep(pause)
      }
    }
  }

  cancel(): void {
    this.cancellation = new StetError('CANCELLED', 'Stet is shutting down. Nothing was changed; send the call again.')
    this.pending?.connection.end(this.cancellation)
  }

  close(): void {
    this.isClosed = true
    clearTimeout(this.retry)
    this.session?.connection.end()
    this.pending?.connection.end()
  }

  private connect(): Promise<Session> {
    if (this.pending) return this.pending.session
    clearTimeout(this.retry)
    const connection = this.createConnection()
    const open = async (): Promise<Session> => {
      const acknowledged = connection.isRemote ? new Acknowledged(connection.ydoc) : undefined
      await connection.open(this.name)
      await this.offerLostEdits(connection)
      this.acknowledged &&= acknowledged
      if (connection.failure) throw connection.failure
      connection.isSynced = true
      const openedAt = performance.now()
      connection.onEnd = () => {
        this.session = undefined
        // A server that accepts and then drops each connection is backed off too.
        if (performance.now() - openedAt > BACKOFF.mostMs) this.failures = 0
        this.reconnectLater(connection.failure)
      }
      const noteLanded = (): void => {
        this.acknowledged = acknowledged
      }
      const confirm = async (update: Uint8Array): Promise<void> => {
        await connection.confirm(update)
        acknowledged?.confirm(update)
        noteLanded()
      }
      this.session = { connection, people: new People(connection), confirm, noteLanded }
      this.session.people.show(this.agent)
      return this.session
    }
    const session = open()
      .catch((error) => {
        connection.end()
        throw error
      })
      .finally(() => {
        this.pending = undefined
      })
    this.pending = { connection, session }
    return session
  }

  /** As any Yjs client does on reconnecting. A server that no longer takes edits is not asked again. */
  private async offerLostEdits(connection: Connection): Promise<void> {
    const missing = connection.isReadOnly ? undefined : this.acknowledged?.restoreTo(connection.ydoc)
    try {
      if (missing) await connection.confirm(missing)
    } catch (error) {
      if (mayPass(error)) throw error
      this.acknowledged = undefined
      throw storeFailed('The server has lost edits that it had acknowledged, and does not take them again.')
    }
  }

  /** Staying connected between calls keeps the agent visible, and lets it see who types and selects. */
  private reconnectLater(failure: unknown): void {
    if (this.isClosed || !mayPass(failure)) return
    const delay = Math.min(BACKOFF.firstMs * 2 ** this.failures++, BACKOFF.mostMs) * (0.5 + Math.random() / 2)
    this.retry = setTimeout(() => this.connect().catch((error) => this.reconnectLater(error)), delay).unref()
  }
}
