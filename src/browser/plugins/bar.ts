/** The Ask AI bar itself. Its elements stay, and only change, so that the focus and a selection in them are not lost. */

import type { Node } from 'prosemirror-model'
import type { AskOptions } from './api.d.ts'
import { questionView } from './cards.ts'
import type { Client } from './client.ts'
import { Conversation, type Mode } from './conversation.ts'
import { button, fill, h, isSend } from './dom.ts'
import type { HeldRange } from './locations.ts'
import { reasoningChoices } from './reasoning.ts'

const EXAMPLES = ['Fix spelling and grammar', 'Make it shorter', 'Continue writing', 'Summarise this document']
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

/** Fields are made before a constructor's arguments are stored, so their texts come from here. */
class Translated {
  constructor(protected readonly options: AskOptions) {}

  protected say(english: string): string {
    const { texts = {} } = this.options
    return Object.hasOwn(texts, english) ? texts[english]! : english
  }
}

export class Bar extends Translated {
  conversation: Conversation
  readonly input = h('textarea', {
    rows: 1,
    'aria-label': this.say('Ask AI'),
    onkeydown: (event: KeyboardEvent) => this.onKey(event),
  })
  private readonly sendButton = button(this.say('Send'), () => this.send(this.input.value), true)
  private readonly kind = h(
    'select',
    { 'aria-label': this.say('Task'), onchange: () => this.restart() },
    h('option', { value: 'edit' }, this.say('Edit the document')),
    h('option', { value: 'write' }, this.say('Write one text')),
  )
  private readonly thinks = h('input', { type: 'checkbox', role: 'switch', onchange: () => this.render() })
  private readonly level = h('select', { 'aria-label': this.say('Reasoning level') })
  private readonly switch = h('label', {}, this.thinks, this.say('Reasoning'))
  private readonly settings = h('div', { class: 'stet-settings' }, this.kind, this.switch, this.level)
  private readonly examples = h('div', { class: 'stet-examples' })
  private readonly thoughts = h('p', { class: 'stet-scroll', tabindex: 0 })
  private readonly reasoning = h(
    'details',
    { class: 'stet-reasoning', open: true },
    h('summary', {}, this.say('Reasoning')),
    this.thoughts,
  )
  private readonly reply = h('p', { class: 'stet-reply stet-scroll', tabindex: 0 })
  private readonly result = h('textarea', {
    rows: 3,
    class: 'stet-result',
    'aria-label': this.say('Result'),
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
      'aria-label': this.say('Ask AI'),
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
    options: AskOptions,
    private readonly host: BarHost,
    private readonly wasOpenedBySpace: boolean,
  ) {
    super(options)
    const { levels, level } = reasoningChoices(options)
    const efforts = levels.filter((name) => name !== 'off')
    fill(this.level, ...efforts.map((name) => h('option', { value: name, selected: name === level }, this.say(name))))
    this.thinks.checked = level !== 'off'
    this.switch.hidden = efforts.length === 0 || efforts.length === levels.length
    // One text is written by Stet's own model.
    this.kind.hidden = !client.state?.assistant
    fill(
      this.examples,
      ...(options.examples ?? EXAMPLES.map((text) => this.say(text))).map((prompt) =>
        button(prompt, () => this.send(prompt)),
      ),
    )
    this.conversation = this.restart()
  }

  private get hasModel(): boolean {
    return (this.options.assistant ?? this.client.state?.assistant) !== undefined
  }

  private restart(): Conversation {
    this.conversation?.keep()
    this.conversation = new Conversation(
      this.kind.value as 'edit' | 'write',
      this.client,
      this.options,
      this.host.doc,
      () => {
        this.render()
        this.host.update()
      },
    )
    this.render()
    return this.conversation
  }

  send(prompt: string, range = this.host.selection()): void {
    if (!prompt.trim() || this.conversation.phase === 'working' || !this.hasModel) return
    this.host.begin()
    this.input.value = this.conversation.kind === 'write' ? prompt : ''
    this.conversation.send({
      prompt,
      level: this.thinks.checked ? this.level.value : 'off',
      range,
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
    if (conversation.phase === 'working') return [button(this.say('Stop'), () => conversation.stop())]
    const { failed } = conversation
    const retry = failed
      ? [button(this.say('Retry'), () => this.send(failed.prompt, failed.range), !conversation.hasChanges)]
      : []
    if (conversation.hasChanges)
      return [
        ...retry,
        button(this.say('Keep'), () => host.close(), true),
        button(
          this.say('Discard'),
          closing(() => conversation.discard()),
        ),
      ]
    const modes =
      conversation.kind === 'write' &&
      conversation.phase === 'answered' &&
      conversation.text &&
      (!failed || conversation.status === 'stopped')
        ? MODES
        : []
    const placing = modes
      .toSorted(([a], [b]) => Number(b === conversation.mode) - Number(a === conversation.mode))
      .map(([mode, label], i) =>
        Object.assign(
          button(
            this.say(label),
            closing(() => conversation.apply(mode)),
            i === 0,
          ),
          { disabled: conversation.count?.exceedsLimit === true },
        ),
      )
    return [...retry, ...placing, button(this.say('Close'), () => host.close())]
  }

  render(): void {
    const { kind, phase, text, reasoning, progress, error, question, count, preview, hasChanges, failed } =
      this.conversation
    const [isWorking, isWriting, { limit }] = [phase === 'working', kind === 'write', this.options]
    const { hasModel } = this
    const hadFocus = this.element.contains(document.activeElement)
    this.input.placeholder =
      phase === 'idle' || isWriting ? this.say('Ask AI to write or change something…') : this.say('Ask for more…')
    this.row.hidden = !hasModel || !!question
    this.sendButton.disabled = isWorking
    this.examples.hidden = !hasModel || phase !== 'idle'
    this.settings.hidden = !hasModel || isWorking || (phase === 'answered' && !isWriting)
    this.level.hidden = !this.thinks.checked || this.level.length < 2
    this.reasoning.hidden = reasoning === '' || this.options.showReasoning === false
    this.reply.hidden = hasModel && (isWriting || text === '')
    this.result.hidden = !isWriting || (text === '' && document.activeElement !== this.result)
    this.result.readOnly = isWorking
    this.placeholders.hidden = !isWorking || !!question || text + reasoning !== '' || preview.length > 0
    this.counter.hidden = this.result.hidden
    this.counter.classList.toggle('stet-over', count?.exceedsLimit ?? text.length > (limit ?? Infinity))
    this.counter.textContent =
      limit === undefined
        ? `${text.length} ${this.say('characters')}`
        : count
          ? `${count.characters} / ${limit} ${this.say('in the document')}`
          : `${text.length} / ${limit}`
    this.thoughts.textContent = reasoning
    this.reply.textContent = hasModel ? text : this.say(NO_MODEL)
    if (this.result.value !== text) this.result.value = text
    if (isWorking)
      for (const element of [this.thoughts, this.reply, this.result]) element.scrollTop = element.scrollHeight
    this.status.textContent = question ? '' : isWorking ? `${this.say(progress)}…` : this.say(progress)
    this.status.classList.toggle('stet-busy', isWorking && !question)
    this.notice.textContent =
      this.say(error) ||
      (count?.exceedsLimit ? this.say('That would pass the limit of characters. Shorten the text first.') : '')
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
    const no = button(this.say('Leave as it is'), () => this.conversation.answer(false))
    fill(
      this.question,
      question && questionView(question.question),
      question &&
        h(
          'div',
          { class: 'stet-buttons' },
          button(this.say('Allow'), () => this.conversation.answer(true), true),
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
