/** The Ask AI bar itself. Its elements stay, and only change, so that the focus and a selection in them are not lost. */

import type { Node } from 'prosemirror-model'
import type { AskOptions } from './api.d.ts'
import { questionView } from './cards.ts'
import type { Client } from './client.ts'
import { Conversation, type Mode } from './conversation.ts'
import { button, fill, h, isSend } from './dom.ts'
import type { HeldRange } from './locations.ts'

const EXAMPLES = ['Fix spelling and grammar', 'Make it shorter', 'Continue writing', 'Summarise this document']
const LEVELS = ['default', 'low', 'medium', 'high', 'xhigh', 'max']
const MODES: [Mode, string][] = [
  ['replace', 'Replace'],
  ['insert', 'Insert'],
  ['append', 'Append'],
]
const NO_MODEL =
  'No model is set up. Start Stet with --base-url http://localhost:11434/v1 --model NAME, or with --provider anthropic --model NAME. A key goes in STET_API_KEY.'

export interface BarHost {
  selection(): HeldRange
  doc(): Node
  /** The conversation has changed. */
  update(): void
  begin(): void
  /** `typed` is what the person meant for the document. */
  close(typed?: string): void
}

export class Bar {
  conversation: Conversation
  readonly input = h('textarea', {
    rows: 1,
    'aria-label': 'Ask AI',
    onkeydown: (event: KeyboardEvent) => this.onKey(event),
  })
  private readonly sendButton = button('Send', () => this.send(this.input.value), true)
  private readonly kind = h(
    'select',
    { 'aria-label': 'Task', onchange: () => this.restart() },
    h('option', { value: 'edit' }, 'Edit the document'),
    h('option', { value: 'write' }, 'Write one text'),
  )
  private readonly thinks = h('input', { type: 'checkbox', role: 'switch', onchange: () => this.render() })
  private readonly level = h(
    'select',
    { 'aria-label': 'Reasoning level' },
    ...LEVELS.map((name) => h('option', { value: name }, name)),
  )
  private readonly settings = h(
    'div',
    { class: 'stet-settings' },
    this.kind,
    h('label', {}, this.thinks, 'Reasoning'),
    this.level,
  )
  private readonly examples = h('div', { class: 'stet-examples' })
  private readonly thoughts = h('p', { class: 'stet-scroll', tabindex: 0 })
  private readonly reasoning = h(
    'details',
    { class: 'stet-reasoning', open: true },
    h('summary', {}, 'Reasoning'),
    this.thoughts,
  )
  private readonly reply = h('p', { class: 'stet-reply stet-scroll', tabindex: 0 })
  private readonly result = h('textarea', {
    rows: 3,
    class: 'stet-result',
    'aria-label': 'Result',
    oninput: () => this.onEdit(),
  })
  private readonly counter = h('p', { class: 'stet-counter' })
  private readonly placeholders = h(
    'div',
    { class: 'stet-placeholders', 'aria-hidden': 'true' },
    h('i'),
    h('i'),
    h('i'),
  )
  private readonly status = h('p', { class: 'stet-status', role: 'status' })
  private readonly notice = h('p', { class: 'stet-notice', role: 'alert' })
  private readonly question = h('div', { class: 'stet-question' })
  private readonly buttons = h('div', { class: 'stet-buttons' })
  private readonly row = h('div', { class: 'stet-prompt' }, this.input, this.sendButton)
  readonly element = h(
    'section',
    {
      class: 'stet stet-ask',
      role: 'dialog',
      'aria-label': 'Ask AI',
      tabindex: -1,
      onkeydown: (event: KeyboardEvent) => event.key === 'Escape' && this.escape(),
    },
    ...[
      this.reasoning,
      this.reply,
      this.result,
      this.counter,
      this.question,
      this.notice,
      this.row,
      this.placeholders,
      this.examples,
    ],
    h('footer', {}, this.settings, this.status, this.buttons),
  )
  private shape = ''

  constructor(
    private readonly client: Client,
    private readonly options: AskOptions,
    private readonly host: BarHost,
    private readonly wasOpenedBySpace: boolean,
  ) {
    fill(this.examples, ...(options.examples ?? EXAMPLES).map((prompt) => button(prompt, () => this.send(prompt))))
    this.conversation = this.restart()
  }

  private restart(): Conversation {
    this.conversation?.keep()
    this.conversation = new Conversation(this.kind.value as 'edit' | 'write', this.client, this.host.doc, () => {
      this.render()
      this.host.update()
    })
    this.render()
    return this.conversation
  }

  send(prompt: string, range = this.host.selection()): void {
    if (!prompt.trim() || this.conversation.phase === 'working' || !this.client.state?.assistant) return
    this.host.begin()
    this.input.value = this.conversation.kind === 'write' ? prompt : ''
    this.conversation.send({
      prompt,
      level: this.thinks.checked ? this.level.value : 'off',
      range,
      limit: this.options.limit,
    })
  }

  /** Someone who meant only to type spaces gets them. */
  private onKey(event: KeyboardEvent): void {
    const isSecondSpace =
      event.key === ' ' && this.wasOpenedBySpace && this.input.value === '' && this.conversation.phase === 'idle'
    if (isSecondSpace || isSend(event)) event.preventDefault()
    if (isSecondSpace) this.host.close('  ')
    else if (isSend(event)) this.send(this.input.value)
  }

  private onEdit(): void {
    this.conversation.text = this.result.value
    this.conversation.recount()
    this.host.update()
  }

  private escape(): void {
    const { conversation } = this
    if (conversation.question) conversation.answer(false)
    else if (conversation.phase === 'working') conversation.stop()
    else this.host.close()
  }

  private actions(): HTMLElement[] {
    const { conversation, host } = this
    const closing = (work: () => Promise<boolean>) => async (): Promise<unknown> => (await work()) && host.close()
    if (conversation.phase === 'working') return [button('Stop', () => conversation.stop())]
    const { failed } = conversation
    const retry = failed
      ? [button('Retry', () => this.send(failed.prompt, failed.range), !conversation.hasChanges)]
      : []
    if (conversation.hasChanges)
      return [
        ...retry,
        button('Keep', () => host.close(), true),
        button(
          'Discard',
          closing(() => conversation.discard()),
        ),
      ]
    const modes =
      conversation.kind === 'write' && conversation.phase === 'answered' && conversation.text && !failed ? MODES : []
    const placing = modes
      .toSorted(([a], [b]) => Number(b === conversation.mode) - Number(a === conversation.mode))
      .map(([mode, label], i) =>
        Object.assign(
          button(
            label,
            closing(() => conversation.apply(mode)),
            i === 0,
          ),
          { disabled: conversation.count?.exceedsLimit === true },
        ),
      )
    return [...retry, ...placing, button('Close', () => host.close())]
  }

  render(): void {
    const { kind, phase, text, reasoning, progress, error, question, count, preview, hasChanges, failed } =
      this.conversation
    const [isWorking, isWriting, { limit }] = [phase === 'working', kind === 'write', this.options]
    const hasModel = this.client.state?.assistant !== undefined
    const hadFocus = this.element.contains(document.activeElement)
    this.input.placeholder = phase === 'idle' || isWriting ? 'Ask AI to write or change something…' : 'Ask for more…'
    this.row.hidden = !hasModel || !!question
    this.sendButton.disabled = isWorking
    this.examples.hidden = !hasModel || phase !== 'idle'
    this.settings.hidden = !hasModel || isWorking || (phase === 'answered' && !isWriting)
    this.level.hidden = !this.thinks.checked
    this.reasoning.hidden = reasoning === ''
    this.reply.hidden = hasModel && (isWriting || text === '')
    this.result.hidden = !isWriting || (text === '' && document.activeElement !== this.result)
    this.result.readOnly = isWorking
    this.placeholders.hidden = !isWorking || !!question || text + reasoning !== '' || preview.length > 0
    this.counter.hidden = this.result.hidden
    this.counter.classList.toggle('stet-over', count?.exceedsLimit ?? text.length > (limit ?? Infinity))
    this.counter.textContent =
      limit === undefined
        ? `${text.length} characters`
        : count
          ? `${count.characters} / ${limit} in the document`
          : `${text.length} / ${limit}`
    this.thoughts.textContent = reasoning
    this.reply.textContent = hasModel ? text : NO_MODEL
    if (this.result.value !== text) this.result.value = text
    if (isWorking)
      for (const element of [this.thoughts, this.reply, this.result]) element.scrollTop = element.scrollHeight
    this.status.textContent = question ? '' : isWorking ? `${progress}…` : progress
    this.status.classList.toggle('stet-busy', isWorking && !question)
    this.notice.textContent =
      error || (count?.exceedsLimit ? 'That would pass the limit of characters. Shorten the text first.' : '')
    const shape = JSON.stringify([
      phase,
      hasChanges,
      question?.id,
      count?.exceedsLimit,
      isWorking || text === '',
      kind,
      !failed,
    ])
    if (shape === this.shape) return
    this.shape = shape
    if (failed) this.input.value ||= failed.prompt
    fill(this.buttons, ...this.actions())
    const no = button('Leave as it is', () => this.conversation.answer(false))
    fill(
      this.question,
      question && questionView(question.question),
      question &&
        h(
          'div',
          { class: 'stet-buttons' },
          button('Allow', () => this.conversation.answer(true), true),
          no,
        ),
    )
    if (question && hadFocus) no.focus({ preventScroll: true })
    else if (hadFocus && !this.element.contains(document.activeElement)) this.focus()
  }

  focus(): void {
    ;(this.row.hidden ? this.element : this.input).focus({ preventScroll: true })
  }
}
