/** When the page saves and asks for changes, and what it says of that. */
import type { Node, Schema } from 'prosemirror-model'
import type { EditorView } from 'prosemirror-view'
import { positionsIn } from '../../document/merging/alignment.ts'
import type { Span } from '../../document/text.ts'
import { pointAt } from '../../server/editor-backend/points.ts'
import type { CaretView, PageSpec, PointRange, SyncAnswer, Update } from '../../server/editor-backend/protocol.d.ts'
import type { Client, Saver } from '../plugins/client.ts'
import { PageSync } from '../typing/page-sync.ts'

export interface ConnectionHost {
  view(): EditorView
  show(doc: Node): void
  schemaFor(spec: PageSpec): Schema
  /** The points are in `base`. */
  showCarets(carets: readonly CaretView[], base: Node): void
  showStatus(text: string, isTrouble: boolean): void
}

const POLL_MS = 300
/** Typing is saved after a pause, and at the latest after the longer time. */
const [PAUSE_MS, LONGEST_MS] = [300, 1500]
/** What was refused may be possible later, as when a file stops being read-only. */
const RETRY_MS = 3000
/** How often in a row a save is tried while others keep getting in first. */
const MAX_TRIES = 10

export class PageConnection implements Saver {
  readonly sync: PageSync
  private readonly tab = crypto.getRandomValues(new Uint32Array(2)).join('-')
  private queue: Promise<unknown> = Promise.resolve()
  private running = 0
  private failure: Error | undefined
  private carets: readonly CaretView[] = []
  /** When the first and the last of the unsaved keys came. */
  private typed: { first: number; last: number } | undefined
  /** The controls that have a value which is not confirmed yet. */
  private readonly fields = new Set<Element>()
  private polledAt = 0
  private retriedAt = 0

  constructor(
    private readonly client: Client,
    first: Update,
    private readonly host: ConnectionHost,
  ) {
    this.sync = new PageSync(
      {
        ...host,
        doc: () => host.view().state.doc,
        send: async (request) => {
          const { state, dom } = host.view()
          const isFocused = document.hasFocus() && dom.contains(document.activeElement)
          const caret = { tab: this.tab, range: this.locate(state.doc, state.selection), isFocused }
          const answer = await client.send<SyncAnswer>('sync', { ...request, caret })
          this.carets = answer.carets
          return answer
        },
      },
      first,
    )
    setInterval(() => this.tick(), 50)
    document.addEventListener('visibilitychange', () => this.save())
    addEventListener('beforeunload', (event) => this.hasUnsaved && event.preventDefault())
    addEventListener('pagehide', () =>
      client.leave({ version: this.sync.version, caret: { tab: this.tab, isFocused: false } }),
    )
  }

  private get hasUnsaved(): boolean {
    const { isDue, refusal } = this.sync.state
    return isDue || refusal !== undefined || this.hasOpenField
  }

  private get hasOpenField(): boolean {
    return [...this.fields].some(({ isConnected }) => isConnected)
  }

  noteField(field: Element, isUnsaved: boolean): void {
    this.fields[isUnsaved ? 'add' : 'delete'](field)
    this.report()
  }

  noteTyping(): void {
    this.typed = { first: this.typed?.first ?? Date.now(), last: Date.now() }
    if (!this.failure && this.sync.refusals.size === 0) this.host.showStatus('Saving…', false)
    else this.report()
  }

  /** A blank block is not stored, so a position in one becomes a position between its neighbours. */
  locate(doc: Node, range: Span): PointRange {
    const { base, version } = this.sync
    const move = positionsIn(doc, base)
    const [from, to] = [range.from, range.to].map((position) => {
      const [$shown, $stored] = [doc.resolve(position), base.resolve(Math.min(move(position), base.content.size))]
      const depth = Math.min($shown.depth, $stored.depth)
      if ($shown.parent.childCount > 0 || $stored.parent.childCount === 0 || depth === 0) return pointAt($stored)
      return pointAt(base.resolve(doc.textBetween(0, position) ? $stored.after(depth) : 0))
    })
    return { from: from!, to: to!, version }
  }

  async save(): Promise<void> {
    await this.exchange(true)
    for (let tries = 1; tries < MAX_TRIES && !this.failure && this.sync.state.isDue; tries++) await this.exchange(true)
  }

  private tick(): void {
    const [now, { typed, sync }] = [Date.now(), this]
    // A change to the text would end what an input method is composing.
    if (this.running > 0 || this.host.view().composing) return
    const retries = sync.refusals.size > 0 && now - this.retriedAt >= RETRY_MS
    if (retries) sync.refusals.clear()
    if (retries || sync.refusals.size === 0) this.retriedAt = now
    const saves = retries || (!!typed && (now - typed.last >= PAUSE_MS || now - typed.first >= LONGEST_MS))
    if (now - this.polledAt >= POLL_MS || (saves && !this.failure)) saves ? this.save() : this.exchange(false)
  }

  private exchange(saves: boolean): Promise<unknown> {
    this.running++
    this.queue = this.queue.then(async () => {
      const [typed, { version }] = [this.typed, this.sync]
      if (saves) this.typed = undefined
      this.failure = await this.sync.exchange(saves).catch((error) => error)
      // A merge can leave something to save, also without a key.
      if (this.sync.state.isDue) this.typed ??= (this.failure && typed) || { first: Date.now(), last: 0 }
      this.polledAt = Date.now()
      this.running--
      this.host.showCarets(this.failure ? [] : this.carets, this.sync.base)
      if (version !== this.sync.version) this.client.refresh()
      this.report()
    })
    return this.queue
  }

  private report(): void {
    const [{ isDue, refusal }, { failure }] = [this.sync.state, this]
    if (failure?.cause === 'OFFLINE')
      this.host.showStatus(this.hasUnsaved ? 'Offline: your typing is kept in this tab' : 'Offline', true)
    else if (failure || refusal) this.host.showStatus(`Not saved: ${failure?.message ?? refusal}`, true)
    else this.host.showStatus(this.hasOpenField ? 'Enter saves the value' : isDue ? 'Saving…' : 'Saved', false)
  }
}
