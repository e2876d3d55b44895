/** The page's Y.Doc and its socket: what is saved, and what becomes of typing that is not. */
import { HocuspocusProvider, HocuspocusProviderWebsocket } from '@hocuspocus/provider'
import type { Node } from 'prosemirror-model'
import * as Y from 'yjs'
import type { SaveReport } from '../../server/editor-backend/protocol.d.ts'

export interface ConnectionHost {
  doc(): Node
  showStatus(text: string, isTrouble: boolean): void
  /** The server does not know this Y.Doc, so the page must load again. With unsaved typing, `base` is the document before it. */
  leaveEpoch(base: Node | undefined): void
  /** Someone removed a block while this typing in it was on its way. */
  rescue(text: string): void
}

const SAVE_WAIT_MS = 3000

export class PageConnection {
  readonly provider: HocuspocusProvider
  private edits = 0
  private saved = 0
  private savedClock = 0
  private error = ''
  private isOnline = true
  /** The document after the edits that are saved, and after each count that the server has been told. */
  private base: Node | undefined
  private readonly told = new Map<number, Node>()
  private readonly unsaved = new Map<Y.XmlText, { text: string; edit: number }>()
  private readonly waiters = new Set<() => void>()

  constructor(
    readonly ydoc: Y.Doc,
    room: string,
    private readonly host: ConnectionHost,
  ) {
    const url = `${location.origin.replace('http', 'ws')}/page/socket`
    const websocketProvider = new HocuspocusProviderWebsocket({ url, delay: 200, minDelay: 200, maxDelay: 1500 })
    this.provider = new HocuspocusProvider({
      websocketProvider,
      name: room,
      document: ydoc,
      token: () => ydoc.getMap<string>('meta').get('epoch')!,
      onStateless: ({ payload }) => this.hear(JSON.parse(payload)),
      onAuthenticationFailed: ({ reason }) =>
        reason === 'epoch'
          ? host.leaveEpoch(this.hasUnsaved ? this.base : undefined)
          : this.hear({ error: 'Stet cannot open this document any more.' }),
      onDisconnect: () => this.setOnline(false),
      onSynced: () => this.setOnline(true),
    })
    // Send the count only after the updates, or the server would report typing as saved that it does not have yet.
    this.provider.on('unsyncedChanges', () => this.tell())
    this.provider.attach()
    ydoc.on('afterTransaction', (transaction) => this.note(transaction))
  }

  get hasUnsaved(): boolean {
    return this.saved < this.edits
  }

  /** To be called before each transaction of the editor. */
  before(doc: Node): void {
    if (!this.hasUnsaved) this.base = doc
  }

  /** Resolves when all typing is saved, or saving has failed, or it takes too long. */
  whenSaved(): Promise<void> {
    return new Promise((resolve) => {
      if (!this.hasUnsaved || this.error) return resolve()
      this.waiters.add(resolve)
      setTimeout(resolve, SAVE_WAIT_MS)
    })
  }

  destroy(): void {
    this.provider.destroy()
    this.provider.configuration.websocketProvider.destroy()
  }

  private note({ local, changed }: Y.Transaction): void {
    if (changed.size === 0) return
    if (local) this.edits++
    for (const type of local ? changed.keys() : [])
      for (const part of type instanceof Y.XmlFragment ? type.toArray() : [type])
        this.remember(part, type instanceof Y.XmlText)
    for (const [type, { text }] of this.unsaved) {
      if (!type._item!.deleted) continue
      this.unsaved.delete(type)
      if (!local && text.trim()) setTimeout(() => this.host.rescue(text))
    }
    this.report()
  }

  /** A text that was typed in, or that this page has made and the server has not saved. */
  private remember(type: unknown, wasTypedIn: boolean): void {
    const isNew = (text: Y.XmlText): boolean =>
      text._item!.id.client === this.ydoc.clientID && text._item!.id.clock >= this.savedClock
    if (type instanceof Y.XmlText && (wasTypedIn || isNew(type)))
      this.unsaved.set(type, {
        text: type
          .toDelta()
          .map(({ insert }: { insert: string }) => insert)
          .join(''),
        edit: this.edits,
      })
    else if (type instanceof Y.XmlElement && type._item!.id.client === this.ydoc.clientID)
      for (const child of type.toArray()) this.remember(child, false)
  }

  private tell(): void {
    if (!this.provider.isSynced || this.provider.hasUnsyncedChanges) return
    this.told.set(this.edits, this.host.doc())
    this.provider.sendStateless(String(this.edits))
  }

  private hear({ saved = this.saved, error = '' }: SaveReport): void {
    ;[this.saved, this.error] = [saved, error]
    this.base = this.told.get(saved) ?? this.base
    if (!this.hasUnsaved) this.savedClock = Y.getState(this.ydoc.store, this.ydoc.clientID)
    for (const count of this.told.keys()) if (count <= saved) this.told.delete(count)
    for (const [type, { edit }] of this.unsaved) if (edit <= saved) this.unsaved.delete(type)
    for (const resolve of !this.hasUnsaved || error ? this.waiters : []) this.waiters.delete(resolve) && resolve()
    this.report()
  }

  private setOnline(isOnline: boolean): void {
    this.isOnline = isOnline
    this.tell()
    this.report()
  }

  report(): void {
    const offline = this.hasUnsaved ? 'Offline: your typing is kept in this tab' : 'Offline'
    const text = !this.isOnline
      ? offline
      : this.error
        ? `Not saved: ${this.error}`
        : this.hasUnsaved
          ? 'Saving…'
          : 'Saved'
    this.host.showStatus(text, !this.isOnline || this.error !== '')
  }
}
