import { setTimeout as sleep } from 'node:timers/promises'
import * as decoding from 'lib0/decoding'
import * as encoding from 'lib0/encoding'
import { messageYjsSyncStep1, messageYjsSyncStep2 } from 'y-protocols/sync'
import { messageAuth, messageSync, WebsocketProvider } from 'y-websocket'
import * as Y from 'yjs'
import { quote, StetError } from '../../document/errors.ts'
import { Connection, readOnlyError, refusedToken } from './connection.ts'

/** A server may apply updates a moment after it receives them, so it is asked again after these pauses. */
const PAUSES_MS = [0, 50, 200, 500]

/** The room as a browser would send it, except that no name can reach another path or the query. */
function roomPath(name: string): string {
  if (name.split('/').some((segment) => /^(?:\.|%2e){1,2}$/i.test(segment))) {
    throw new StetError('INVALID_ARGUMENT', `${quote(name)} cannot be the name of a room.`, { argument: 'document' })
  }
  return name.replace(/[?#\\ ]/g, encodeURIComponent)
}

export class YWebsocketConnection extends Connection {
  private provider: WebsocketProvider | undefined
  private answer: Uint8Array | undefined

  async open(name: string): Promise<void> {
    const { token } = this.endpoint
    const url = new URL(this.endpoint.url)
    const params = { ...Object.fromEntries(url.searchParams), ...(token && { token }) }
    url.search = ''
    const provider = new WebsocketProvider(url.href, roomPath(name), this.ydoc, {
      awareness: this.awareness,
      params,
      WebSocketPolyfill: this.socketClass(token ? { Authorization: `Bearer ${token}` } : {}) as typeof WebSocket,
      // Otherwise two providers in one process sync with each other, whatever the server says.
      disableBc: true,
    })
    this.provider = provider
    const handleSync = provider.messageHandlers[messageSync]!
    provider.messageHandlers[messageSync] = (encoder, decoder, ...rest) => {
      const peek = decoding.clone(decoder)
      if (decoding.readVarUint(peek) === messageYjsSyncStep2) this.answer = decoding.readVarUint8Array(peek)
      handleSync(encoder, decoder, ...rest)
      this.wake()
    }
    provider.messageHandlers[messageAuth] = () => this.end(refusedToken('permission denied'))
    // The provider gives up by itself on a server that has been silent for long.
    provider.on('connection-close', () => queueMicrotask(() => this.end(this.explainClose(1006, 'no answer'))))
    await this.until(() => provider.synced, 'finish syncing')
    // The stock server answers before it has loaded a stored document, whose content then follows as an update.
    const deadline = performance.now() + this.endpoint.loadGraceMs
    const timer = setTimeout(this.wake, this.endpoint.loadGraceMs + 2)
    await this.until(() => this.ydoc.store.clients.size > 0 || performance.now() >= deadline, 'finish syncing').finally(
      () => clearTimeout(timer),
    )
  }

  /**
   * The protocol has no acknowledgement. So this asks the server for what it has beyond the state before the update:
   * the update is in the answer only if the server applied it.
   */
  async confirm(update: Uint8Array): Promise<void> {
    const { from } = Y.parseUpdateMeta(update)
    for (const pause of PAUSES_MS) {
      if (pause > 0) await sleep(pause)
      const state = new Map([...Y.decodeStateVector(Y.encodeStateVector(this.ydoc)), ...from])
      const request = encoding.createEncoder()
      encoding.writeVarUint(request, messageSync)
      encoding.writeVarUint(request, messageYjsSyncStep1)
      encoding.writeVarUint8Array(request, Y.encodeStateVector(state))
      this.answer = undefined
      this.provider!.ws?.send(encoding.toUint8Array(request))
      await this.until(() => this.answer !== undefined, 'acknowledge the edit')
      const applied = Y.createSnapshot(Y.decodeUpdate(this.answer!).ds, Y.parseUpdateMeta(this.answer!).to)
      if (Y.snapshotContainsUpdate(applied, update)) return
    }
    this.end(readOnlyError())
    throw this.failure
  }

  protected release(): void {
    this.provider?.destroy()
    this.ydoc.destroy()
  }
}
