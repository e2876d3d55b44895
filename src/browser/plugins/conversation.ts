/** What the Ask AI bar is doing: a run that edits the document, or one piece of text. */

import type { ActionEvent, EditView, Point } from '../../server/editor-backend/protocol.d.ts'
import type { Client } from './client.ts'

export type Mode = 'insert' | 'replace' | 'append'
type Selection = () => { from: Point; to: Point }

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
  error = ''
  question: { id: string; question: string } | undefined
  preview: EditView[] = []
  hasChanges = false
  mode: Mode = 'insert'
  count: { characters: number; limit?: number; exceedsLimit: boolean } | undefined
  private id: string | undefined
  private wantsStop = false
  private working: Promise<unknown> = Promise.resolve()

  constructor(
    readonly kind: 'edit' | 'write',
    private readonly client: Client,
    private readonly onChange: () => void,
  ) {}

  private readonly hear = (event: ActionEvent): void => {
    if (event.type === 'started') this.id = event.id
    if (event.type === 'started' && this.wantsStop) this.stop()
    if (event.type === 'text') this.text += event.text
    if (event.type === 'thinking') this.reasoning += event.text
    if (event.type === 'progress') Object.assign(this, { progress: event.text, text: '' })
    if (event.type === 'preview') this.preview = event.edits
    if (event.type === 'question') this.question = event
    this.onChange()
  }

  private async attempt<T>(work: Promise<T>): Promise<T | undefined> {
    try {
      return await work
    } catch (error) {
      this.error = (error as Error).message
      return undefined
    } finally {
      queueMicrotask(this.onChange)
    }
  }

  send(prompt: string, level: string, selection: Selection, limit: number | undefined): void {
    const name = this.kind === 'write' ? 'generate' : this.id ? 'followUp' : 'ask'
    if (name === 'generate') this.id = undefined
    Object.assign(this, {
      phase: 'working',
      text: '',
      reasoning: '',
      error: '',
      progress: 'Thinking',
      wantsStop: false,
      count: undefined,
    })
    this.onChange()
    type Outcome = { status: string; reply?: string; text?: string; error?: string; hasChanges?: boolean; mode?: Mode }
    this.working = this.attempt(
      this.client.act<Outcome>(name, () => ({ id: this.id, prompt, level, limit, at: selection() }), this.hear),
    ).then((outcome) => {
      const {
        status = 'failed',
        reply,
        text = reply ?? this.text,
        error = this.error,
        hasChanges = this.hasChanges,
        mode = this.mode,
      } = outcome ?? {}
      Object.assign(this, {
        phase: 'answered',
        text,
        error,
        hasChanges,
        mode,
        progress: ENDINGS[status] ?? '',
        preview: [],
        question: undefined,
      })
      this.onChange()
      this.recount()
    })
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
    this.wantsStop = true
    if (this.question) await this.attempt(this.client.send('answer', { id: this.question.id, approve: false }))
    if (this.id) await this.attempt(this.client.send('stop', { id: this.id }))
    await this.working
  }

  keep(): void {
    if (this.kind === 'edit' && this.id) this.client.send('keep', { id: this.id }).catch(() => {})
  }

  /** Gives whether all was taken back. */
  async discard(): Promise<boolean> {
    if (this.kind === 'write' || !this.id) return true
    const isWhole = await this.attempt(this.client.act<boolean>('discard', () => ({ id: this.id })))
    if (isWhole === false)
      Object.assign(this, {
        id: undefined,
        hasChanges: false,
        error: 'Some of it stays: it has been written over since, or is a comment.',
      })
    this.onChange()
    return isWhole === true
  }

  /** Gives whether the text is in the document. */
  async apply(mode: Mode): Promise<boolean> {
    return (await this.attempt(this.client.act('apply', () => ({ id: this.id, text: this.text, mode })))) !== undefined
  }
}
