/** The card of a suggestion, a waiting change, a finding and a thread. They know nothing of an editor. */
import type { FindingView, SuggestionView, ThreadView } from '../../server/editor-backend/protocol.d.ts'
import { button, diffView, fill, h, isSend, timeView } from './dom.ts'

const card = (id: string, label: string, ...children: Parameters<typeof fill>[1][]): HTMLElement =>
  h('article', { class: 'stet-card', 'data-card': id, 'aria-label': label }, ...children)

const TAGS = { kept: 'span', removed: 'del', added: 'ins', changed: 'u' } as const

/** Without `decide`, it can only be read. */
export function suggestionCard(
  { id, author, reason, before, after, diff, paragraphs, isStale }: SuggestionView,
  decide: ((verdict: 'accept' | 'reject') => unknown) | undefined,
): HTMLElement {
  const words = [before && h('del', {}, before), before && after && ' ', after && h('ins', {}, after)]
  return card(
    id,
    `Suggestion by ${author}`,
    h('header', {}, h('strong', {}, author), isStale && h('span', {}, 'No longer fits')),
    ...(paragraphs?.map((pieces) =>
      h('p', { class: 'stet-diff' }, ...pieces.map(({ text, fate }) => h(TAGS[fate], {}, text))),
    ) ?? [diff ? diffView(diff) : h('p', { class: 'stet-diff' }, ...words)]),
    reason && h('p', {}, reason),
    decide &&
      h(
        'footer',
        {},
        !isStale && button('Accept', () => decide('accept'), true),
        button('Reject', () => decide('reject')),
      ),
  )
}

/** Questions that Stet 0.1.0 stored name blocks by their ids. */
export const questionView = (question: string): HTMLElement =>
  h('div', { class: 'stet-scroll', tabindex: 0 }, diffView(question.replace(/\[#[a-z]+\] ?/g, '')))

export function approvalCard(question: string, answer: ((approves: boolean) => unknown) | undefined): HTMLElement {
  const [heading, ...details] = question.split('\n')
  return h(
    'details',
    { class: 'stet-card stet-approval', open: true },
    h('summary', {}, h('strong', {}, 'Waiting for you')),
    h('p', {}, heading),
    questionView(details.join('\n')),
    answer &&
      h(
        'footer',
        {},
        button('Approve', () => answer(true), true),
        button('Decline', () => answer(false)),
      ),
  )
}

export interface FindingChoices {
  fix: ((replacement: string) => unknown) | undefined
  addWord: (() => unknown) | undefined
  dismiss(): unknown
}

export const findingCard = (id: string, finding: FindingView, { fix, addWord, dismiss }: FindingChoices): HTMLElement =>
  card(
    id,
    'Proofreading',
    h('header', {}, h('strong', {}, finding.kind[0]!.toUpperCase() + finding.kind.slice(1))),
    h('p', {}, finding.message),
    fix &&
      h(
        'footer',
        {},
        ...finding.replacements.slice(0, 4).map((text, i) => button(text.trim() || 'Remove', () => fix(text), i === 0)),
      ),
    h('footer', {}, button('Dismiss', dismiss), addWord && button('Add to word list', addWord)),
  )

/** A box for a comment. `send` gives whether it worked, and the text comes back if not. */
function composer(
  label: string,
  send: (content: string) => Promise<boolean>,
): [HTMLTextAreaElement, () => Promise<void>] {
  const submit = async (): Promise<void> => {
    const content = input.value.trim()
    input.value = ''
    if (content && !(await send(content))) input.value = content + input.value
  }
  const onkeydown = (event: KeyboardEvent): void => {
    if (!isSend(event)) return
    event.preventDefault()
    submit()
  }
  const input = h('textarea', { rows: 1, 'aria-label': label, placeholder: `${label}…`, onkeydown })
  return [input, submit]
}

export function draftCard(send: (content: string) => Promise<boolean>, cancel: () => unknown): HTMLElement {
  const [input, submit] = composer('Comment', send)
  return card('draft', 'New comment', input, h('footer', {}, button('Comment', submit, true), button('Cancel', cancel)))
}

/** Its box stays while the thread changes, and with it the draft and the focus. */
export class ThreadCard {
  readonly element: HTMLElement
  thread!: ThreadView
  private readonly comments = h('div', { class: 'stet-comments' })
  private readonly footer = h('footer')
  private readonly input: HTMLTextAreaElement
  private readonly submit: () => Promise<void>
  /** The comment that is being changed, and the reply that was in the box before. */
  private editing: { commentId: string; reply: string } | undefined
  private close: (() => unknown) | undefined
  private drawn = ''

  /** `write` runs operations of `thread_edit`, and gives whether they worked. Without it, the thread can only be read. */
  constructor(
    id: string,
    private readonly write: ((operations: object[]) => Promise<boolean>) | undefined,
  ) {
    ;[this.input, this.submit] = composer('Reply', (content) => this.send(content))
    this.element = card(id, '', this.comments, write && this.input, this.footer)
  }

  get hasDraft(): boolean {
    return this.input.value !== '' || this.input === document.activeElement
  }

  private run(...operations: object[]): Promise<boolean> {
    return this.write!(operations.map((operation) => ({ threadId: this.thread.id, ...operation })))
  }

  private async send(content: string): Promise<boolean> {
    const reopening = this.thread.isResolved ? [{ op: 'unresolveThread' }] : []
    if (!this.editing) return this.run(...reopening, { op: 'createComment', content })
    const isDone = await this.run({ op: 'updateComment', commentId: this.editing.commentId, content })
    if (isDone) this.edit(undefined)
    return isDone
  }

  private edit(comment: ThreadView['comments'][number] | undefined): void {
    const reply = this.editing?.reply ?? this.input.value
    this.editing = comment && { commentId: comment.id, reply }
    this.input.value = comment?.content ?? reply
    this.update(this.thread, this.close)
    this.input.focus()
  }

  private remove(commentId: string): unknown {
    return this.run(this.thread.comments.length > 1 ? { op: 'removeComment', commentId } : { op: 'removeThread' })
  }

  /** `close` is for a thread that is no longer open, and is still shown among those that are. */
  update(thread: ThreadView, close?: () => unknown): HTMLElement {
    const { quote, spot, comments, isResolved } = thread
    const [{ write, editing }, drawn] = [
      this,
      JSON.stringify([quote, !spot, comments, isResolved, !close, this.editing]),
    ]
    Object.assign(this, { thread, close })
    if (drawn === this.drawn) return this.element
    this.drawn = drawn
    this.element.ariaLabel = `Comments on ${quote}`
    this.input.hidden = isResolved && !close
    fill(
      this.comments,
      close && h('header', {}, isResolved ? 'Resolved' : 'This thread has been removed'),
      h('blockquote', {}, spot ? quote : `Its text is gone: ${quote}`),
      ...comments.flatMap((comment) => [
        h('header', {}, h('strong', {}, comment.author), timeView(comment.createdAt)),
        h('p', {}, comment.content),
        write &&
          comment.isOwn &&
          !isResolved &&
          h(
            'div',
            { class: 'stet-own' },
            button('Edit', () => this.edit(comment)),
            button('Remove', () => this.remove(comment.id)),
          ),
      ]),
    )
    const other = editing
      ? button('Cancel', () => this.edit(undefined))
      : button(isResolved ? 'Reopen' : 'Resolve', () =>
          this.run({ op: isResolved ? 'unresolveThread' : 'resolveThread' }),
        )
    fill(
      this.footer,
      write && !this.input.hidden && button(editing ? 'Save' : 'Reply', this.submit, true),
      write && other,
      close && button('Close', close),
    )
    return this.element
  }
}
