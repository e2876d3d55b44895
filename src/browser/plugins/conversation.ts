/** What the Ask AI bar is doing: a run that edits the document, or one piece of text. */

import type { Node } from 'prosemirror-model'
import type { RunResult } from '../../library/api.d.ts'
import type { ActionEvent, EditView } from '../../server/editor-backend/protocol.d.ts'
import type { AskOptions } from './api.d.ts'
import type { Client } from './client.ts'
import type { HeldRange } from './locations.ts'
import { relay } from './model-relay.ts'

export type Mode = 'insert' | 'replace' | 'append'

export interface Request {
  readonly prompt: string
  readonly level: string
  /** Without it, the model is told of no selection. */
  readonly range: HeldRange | undefined
}

const ENDINGS: Record<string, string> = {
  stopped: 'Stopped.',
  refused: 'The model refused.',
  truncated: 'The answer was cut off.',
  'step-limit': 'It reached its limit of steps. Ask it to go on.',
}

export class Conversation {
  phase: 'idle' | 'working' | 'answered' = 'idle'
  /** The model's reply or, for one piece of text, that text. */
  text = ''
  reasoning = ''
  progress = ''
  status: RunResult['status'] = 'done'
  /** The ids of the blocks that the run has made or edited. */
  changed: string[] = []
  error = ''
  question: { id: string; question: string } | undefined
  preview: EditView[] = []
  hasChanges = false
  mode: Mode = 'insert'
  count: { characters: number; limit?: number; exceedsLimit: boolean } | undefined
  /** The last one, if it failed or its answer is not whole. */
  failed: Request | undefined
  /** What a piece of text was asked for. */
  range: HeldRange | undefined
  private id: string | undefined
  private changeIds: string[] = []
  private errorCode: unknown
  private last: Request | undefined
  /** Some of its changes were made by an earlier run. */
  private isContinued = false
  private stopping = new AbortController()
  private working: Promise<unknown> = Promise.resolve()

  constructor(
    readonly kind: 'edit' | 'write',
    private readonly client: Client,
    private readonly options: AskOptions,
    private readonly doc: () => Node,
    private readonly onChange: () => void,
  ) {}

  private readonly hear = (event: ActionEvent): void => {
    if (event.type === 'started') this.id = event.id
    if (event.type === 'started' && this.stopping.signal.aborted) this.stop()
    if (event.type === 'model')
      this.attempt(
        relay(this.client, this.options.assistant!.model, event.id, event.request, this.stopping.signal).catch(
          (error) => this.stop().then(() => Promise.reject(error)),
        ),
      )
    if (event.type === 'text') this.text += event.text
    if (event.type === 'thinking') this.reasoning += event.text
    if (event.type === 'progress') Object.assign(this, { progress: event.text, text: '' })
    if (event.type === 'preview') this.showPreview(event)
    if (event.type === 'question') this.question = event
    this.onChange()
  }

  /** When a call has landed, its preview stays until the editor has the real words. */
  private async showPreview({ edits, changeIds }: Extract<ActionEvent, { type: 'preview' }>): Promise<void> {
    const { preview } = this
    if (changeIds) {
      this.changeIds = [...new Set([...this.changeIds, ...changeIds])]
      this.hasChanges ||= changeIds.length > 0
      await this.client.saver.save()
    }
    if (this.preview === preview) this.preview = edits
    this.onChange()
  }

  private async attempt<T>(work: Promise<T>): Promise<T | undefined> {
    try {
      return await work
    } catch (error) {
      ;[this.error, this.errorCode] = [(error as Error).message, (error as Error).cause]
      return undefined
    } finally {
      queueMicrotask(this.onChange)
    }
  }

  send(request: Request): Promise<unknown> {
    const [{ prompt, level, range }, { limit, assistant }] = [request, this.options]
    const name = this.kind === 'write' ? 'generate' : this.id ? 'followUp' : 'ask'
    if (name === 'generate') Object.assign(this, { id: undefined, range })
    Object.assign(this, {
      phase: 'working',
      text: '',
      reasoning: '',
      error: '',
      progress: 'Thinking',
      stopping: new AbortController(),
      count: undefined,
      last: request,
      failed: undefined,
      errorCode: undefined,
    })
    this.onChange()
    type Outcome = {
      status: string
      reply?: string
      text?: string
      error?: string
      hasChanges?: boolean
      mode?: Mode
      changed?: string[]
    }
    const args = (): object => ({
      id: this.id,
      prompt,
      level,
      limit,
      assistant,
      at: range && this.client.saver.locate(this.doc(), range.in(this.doc())),
    })
    this.working = this.attempt(this.client.act<Outcome>(name, args, this.hear)).then((outcome) => {
      // After a restart Stet knows no earlier run, so a follow-up begins a new one.
      if (name === 'followUp' && this.errorCode === 'NOT_FOUND') {
        ;[this.id, this.isContinued] = [undefined, true]
        return this.send(request)
      }
      const {
        status = 'failed',
        reply,
        text = reply ?? this.text,
        error = this.error,
        hasChanges = this.hasChanges,
        mode = this.mode,
        changed = this.changed,
      } = outcome ?? {}
      Object.assign(this, {
        phase: 'answered',
        text,
        error,
        hasChanges: hasChanges || this.changeIds.length > 0,
        failed: status === 'failed' || (status !== 'done' && this.kind === 'write') ? request : undefined,
        mode: this.options.mode ?? mode,
        status,
        changed,
        progress: ENDINGS[status] ?? '',
        preview: [],
        question: undefined,
      })
      this.onChange()
      return void this.recount()
    })
    return this.working
  }

  async recount(): Promise<void> {
    const { id, text, mode } = this
    const count =
      this.kind === 'write' && id
        ? await this.client.send<Conversation['count']>('count', { id, text, mode }).catch(() => undefined)
        : undefined
    if (text !== this.text || !count) return
    this.count = count
    this.onChange()
  }

  answer(approve: boolean): void {
    this.attempt(this.client.send('answer', { id: this.question!.id, approve }))
    this.question = undefined
  }

  /** A question that is open is answered with no. */
  async stop(): Promise<void> {
    this.stopping.abort()
    if (this.question) await this.attempt(this.client.send('answer', { id: this.question.id, approve: false }))
    if (this.id) await this.attempt(this.client.send('stop', { id: this.id }))
    await this.working
  }

  keep(): void {
    if (this.kind === 'edit' && this.id) this.client.send('keep', { id: this.id }).catch(() => {})
  }

  /** Gives whether all was taken back. */
  async discard(): Promise<boolean> {
    if (this.isContinued) this.keep()
    const args = (): object => ({ id: (!this.isContinued && this.id) || '', changeIds: this.changeIds })
    const isWhole = await this.attempt(this.client.act<boolean>('discard', args))
    if (isWhole === false)
      Object.assign(this, {
        id: undefined,
        changeIds: [],
        hasChanges: false,
        error: 'Some of it stays: it has been written over since, or is a comment.',
      })
    this.onChange()
    return isWhole === true
  }

  /** Gives whether the text is in the document. */
  async apply(mode: Mode): Promise<boolean> {
    const outcome = await this.attempt(this.client.act('apply', () => ({ id: this.id, text: this.text, mode })))
    if (!outcome && this.errorCode === 'NOT_FOUND') this.failed = this.last
    return outcome !== undefined
  }
}
