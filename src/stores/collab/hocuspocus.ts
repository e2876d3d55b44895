import { HocuspocusProvider, HocuspocusProviderWebsocket, MessageType } from '@hocuspocus/provider'
import { Connection, readOnlyError, refusedToken } from './connection.ts'

export class HocuspocusConnection extends Connection {
  private websocket: HocuspocusProviderWebsocket | undefined
  private provider: HocuspocusProvider | undefined

  open(name: string): Promise<void> {
    const { url, token = '' } = this.endpoint
    const websocket = new HocuspocusProviderWebsocket({
      url,
      WebSocketPolyfill: this.socketClass(),
      autoConnect: false,
      maxAttempts: 1,
    })
    const provider = new HocuspocusProvider({
      websocketProvider: websocket,
      name,
      token,
      document: this.ydoc,
      awareness: this.awareness,
      onAuthenticated: ({ scope }) => {
        this.isReadOnly = scope === 'readonly'
      },
      onAuthenticationFailed: ({ reason }) => this.end(refusedToken(reason)),
      onClose: ({ event }) => this.end(this.explainClose(event.code, event.reason)),
      onSynced: this.wake,
      onUnsyncedChanges: this.wake,
      // The provider ignores an answer that says an update was not applied.
      onMessage: ({ message }) => {
        message.readVarString()
        if (message.readVarUint() === MessageType.SyncStatus && message.readVarUint() === 0) this.end(readOnlyError())
      },
    })
    ;[this.websocket, this.provider] = [websocket, provider]
    provider.attach()
    // A failed attempt has already ended the connection, with its cause.
    websocket.connect().catch(() => {})
    return this.until(() => provider.synced && !provider.hasUnsyncedChanges, 'finish syncing')
  }

  confirm(): Promise<void> {
    return this.until(() => !this.provider!.hasUnsyncedChanges, 'acknowledge the edit')
  }

  protected release(): void {
    this.provider?.destroy()
    this.websocket?.destroy()
    this.ydoc.destroy()
  }
}
