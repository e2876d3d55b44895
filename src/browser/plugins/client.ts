import type { Node } from 'prosemirror-model'
import type { Span } from '../../document/text.ts'
import { pointAt } from '../../server/editor-backend/points.ts'
import type { ActionEvent, PointRange, ReviewState } from '../../server/editor-backend/protocol.d.ts'
import type { ClientOptions } from './api.d.ts'

/** Polling holds no connection, of which a browser has only six for all the tabs of one server. */
const POLL_MS = 600

/** How an editor's text gets to Stet. */
export interface Saver {
  /** Resolves when Stet has what the person has typed, and the editor has what Stet has. */
  save(): Promise<void>
  /** Where a range of the editor's document is in the stored one. */
  locate(doc: Node, range: Span): PointRange
}

/** An editor that is bound to a live document keeps it in step by itself. */
const LIVE: Saver = {
  save: async () => {},
  locate: (doc, { from, to }) => ({ from: pointAt(doc.resolve(from)), to: pointAt(doc.resolve(to)) }),
}

export class Client {
  state: ReviewState | undefined
  saver = LIVE
  private readonly listeners = new Set<() => void>()
  private timer: ReturnType<typeof setInterval> | undefined
  private refreshing: Promise<void> = Promise.resolve()
  private waiting = 0

  constructor(private readonly options: ClientOptions) {}

  /** Polls while anyone listens. Gives the function that unsubscribes. */
  subscribe(listener: () => void): () => void {
    this.listeners.add(listener)
    this.timer ??= setInterval(() => this.waiting === 0 && this.refresh(), POLL_MS)
    if (this.state) queueMicrotask(() => this.listeners.has(listener) && listener())
    else if (this.waiting === 0) this.refresh()
    return () => {
      if (!this.listeners.delete(listener) || this.listeners.size > 0) return
      clearInterval(this.timer)
      this.timer = undefined
    }
  }

  refresh(): Promise<void> {
    this.waiting++
    this.refreshing = this.refreshing.then(async () => {
      const state = await this.send<ReviewState | null>('review', { since: this.state?.tag }).catch(() => null)
      this.waiting--
      this.state = state ?? this.state
      for (const listener of state ? [...this.listeners] : []) queueMicrotask(listener)
    })
    return this.refreshing
  }

  /** As `send`, for an action that works on the document as the person sees it. */
  async act<T>(
    name: string,
    args: () => object,
    onEvent?: (event: ActionEvent) => void,
    signal?: AbortSignal,
  ): Promise<T> {
    await this.saver.save()
    try {
      return await this.send<T>(name, args(), onEvent, signal)
    } finally {
      await this.saver.save()
      await this.refresh()
    }
  }

  /** The page's last request, which outlives it. */
  leave(args: object): void {
    const { document, field } = this.options
    const body = JSON.stringify({ ...args, document, field })
    navigator.sendBeacon('/page/actions/sync', new Blob([body], { type: 'application/json' }))
  }

  /** Rejects with an error whose message is for the person. */
  async send<T>(name: string, args: object, onEvent?: (event: ActionEvent) => void, signal?: AbortSignal): Promise<T> {
    const { url = '', token, document, field } = this.options
    const bearer = typeof token === 'function' ? await token() : token
    const lost = (): never => {
      throw new Error('Stet cannot be reached. Check that it is still running.', { cause: 'OFFLINE' })
    }
    const response = await fetch(`${url.replace(/\/$/, '')}/page/actions/${name}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(bearer && { authorization: `Bearer ${bearer}` }) },
      body: JSON.stringify({ ...args, document, field }),
      signal: signal ?? null,
    }).catch(lost)
    if (response.status === 503) lost()
    if (!response.ok) throw new Error((await response.json().catch(lost)).error.message)
    const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader()
    for (let rest = ''; ; ) {
      const { value = lost() } = await reader.read().catch(lost)
      const lines = value.split('\n')
      lines[0] = rest + lines[0]
      rest = lines.pop()!
      for (const event of lines.map((line): ActionEvent => JSON.parse(line))) {
        if (event.type === 'error') throw new Error(event.message, { cause: event.code })
        if (event.type === 'result') return event.result as T
        onEvent?.(event)
      }
    }
  }
}
