/**
 * One connection to a server, with a Y.Doc of its own. It is never reopened: the Y.Doc goes with it, so an edit that
 * the server did not confirm can never be sent again by a later sync. What it did confirm is in `acknowledged.ts`.
 */

import { setMaxListeners } from 'node:events'
import WebSocket from 'ws'
import { Awareness } from 'y-protocols/awareness'
import * as Y from 'yjs'
import { clip, StetError } from '../../document/errors.ts'
import { storeFailed } from '../store.ts'

export interface Endpoint {
  readonly url: string
  readonly token: string | undefined
  readonly timeoutMs: number
  readonly maxBytes: number
  /** How long an empty document must stay empty to count as such, where the protocol does not tell. */
  readonly loadGraceMs: number
}

export const refusedToken = (reason: string): StetError =>
  new StetError(
    'FORBIDDEN',
    `The server refused access to this document (${clip(reason, 100)}). Check STET_COLLAB_TOKEN.`,
    { refusedBy: 'server' },
  )

export const readOnlyError = (): StetError =>
  new StetError('FORBIDDEN', 'The server takes no edits over this connection: it is read-only. Nothing was changed.', {
    isReadOnly: true,
    refusedBy: 'server',
  })

/** How long a closing socket may take to say goodbye. */
const GOODBYE_MS = 200

/** After a remote change Yjs deletes redundant formatting, which would make a reader send updates. Others see to it. */
function quietDoc(): Y.Doc {
  const ydoc = new Y.Doc()
  ydoc.on('afterTransaction', (transaction) => {
    transaction._needFormattingCleanup = false
  })
  return ydoc
}

export abstract class Connection {
  private readonly ending = new AbortController()
  readonly ended = this.ending.signal
  /** False where the Y.Doc is the host's own, and no server can lose it. */
  readonly isRemote: boolean = true
  isReadOnly = false
  isSynced = false
  /** Why the connection has ended, once it has. */
  failure: StetError | undefined
  onEnd: (() => void) | undefined
  private socket: WebSocket | undefined
  private wasOpen = false
  private readonly waiters = new Set<() => void>()

  constructor(
    protected readonly endpoint: Endpoint,
    readonly ydoc = quietDoc(),
    readonly awareness = new Awareness(ydoc),
  ) {
    // Each field and schema of the document listens.
    setMaxListeners(0, this.ended)
  }

  /** Resolves when the Y.Doc has the server's content. */
  abstract open(name: string): Promise<void>

  /** Resolves when the server has applied this update, which was just made in the Y.Doc. */
  abstract confirm(update: Uint8Array): Promise<void>

  /** Lets go of the provider and the Y.Doc. */
  protected abstract release(): void

  /** The server's address without credentials, path or query, which may hold secrets. */
  protected get host(): string {
    return new URL(this.endpoint.url).host
  }

  /** A server that answers and never syncs most likely speaks the other protocol. */
  private get advice(): string {
    return this.wasOpen && !this.isSynced ? ' Check --collab-protocol.' : ''
  }

  end(failure: StetError = storeFailed('The connection was closed.')): void {
    if (this.failure) return
    this.failure = failure
    this.release()
    this.ending.abort()
    const { socket } = this
    setTimeout(() => socket?.terminate(), GOODBYE_MS).unref()
    this.wake()
    this.onEnd?.()
  }

  /** To be called whenever something that `until` may be waiting for has happened. */
  protected readonly wake = (): void => {
    for (const waiter of this.waiters) waiter()
  }

  /** Waits for a condition. If it does not come in time, the connection ends. */
  protected until(condition: () => boolean, what: string): Promise<void> {
    const { timeoutMs } = this.endpoint
    return new Promise((resolve, reject) => {
      const timeOut = (): void => {
        const problem = this.wasOpen ? `did not ${what}` : 'could not be reached'
        this.end(
          storeFailed(`The server at ${this.host} ${problem} within ${timeoutMs / 1000} s.${this.advice}`).with({
            timedOut: true,
          }),
        )
      }
      const timer = setTimeout(timeOut, timeoutMs)
      const check = (): void => {
        if (!this.failure && !condition()) return
        clearTimeout(timer)
        this.waiters.delete(check)
        if (this.failure) reject(this.failure)
        else resolve()
      }
      this.waiters.add(check)
      check()
    })
  }

  /** The WebSocket class for the provider. It ends this connection at the first trouble, before the provider retries. */
  protected socketClass(headers: Record<string, string> = {}): unknown {
    const connection = this
    return class extends WebSocket {
      constructor(url: string) {
        super(url, { headers, maxPayload: connection.endpoint.maxBytes })
        connection.socket = this
        this.on('open', () => {
          connection.wasOpen = true
        })
        this.on('error', (error) => connection.end(connection.explain(error)))
        this.on('close', (code, reason) => connection.end(connection.explainClose(code, reason.toString())))
      }

      override emit(event: string, ...args: unknown[]): boolean {
        if (connection.failure && event === 'message') return false
        try {
          return super.emit(event, ...args)
        } catch {
          connection.end(
            storeFailed(`The server at ${connection.host} sent something unreadable. Check --collab-protocol.`),
          )
          return true
        }
      }
    }
  }

  private explain(error: NodeJS.ErrnoException): StetError {
    const status = /server response: (40[13])/.exec(error.message)?.[1]
    if (status) return refusedToken(`HTTP ${status}`)
    if (error.code === 'WS_ERR_UNSUPPORTED_MESSAGE_LENGTH') {
      const limit = this.endpoint.maxBytes
      return new StetError('LIMIT_EXCEEDED', `The live document has more than the limit of ${limit} bytes.`, { limit })
    }
    const cause = error.code ?? error.message
    return storeFailed(
      this.wasOpen
        ? `The connection to ${this.host} broke (${cause}).`
        : `The server at ${this.host} could not be reached (${cause}).`,
    )
  }

  protected explainClose(code: number, reason: string): StetError {
    const cause = clip(`${code} ${reason}`.trim(), 100)
    const isRefusal = code === 4401 || code === 4403 || code === 1008
    return isRefusal
      ? refusedToken(cause)
      : storeFailed(`The connection to ${this.host} was closed (${cause}).${this.advice}`)
  }
}
