/** The cards beside the text. */
import type { EditorView } from 'prosemirror-view'
import type { FindingView, ReviewState, SuggestionView, ThreadView } from '../../server/editor-backend/protocol.d.ts'
import type { Client } from './client.ts'
import { button, diffView, fill, h, isSend, timeView } from './dom.ts'
import { selectionIn } from './locations.ts'

/** More than these would slow every keystroke. The one at the caret is always shown. */
const MAX_CARDS = 150
const GAP = 10

export interface Shown {
  readonly review: ReviewState
  readonly active: string | undefined
  readonly finding: FindingView | undefined
  readonly isCommenting: boolean
  /** Where each suggestion and thread begins, by its id. */
  readonly positions: ReadonlyMap<string, number>
}

export interface MarginHost {
  activate(id: string): void
  fix(replacement: string): void
  endComment(): void
}

export class Margin {
  private readonly cards = new Map<string, { signature: string; element: HTMLElement }>()
  private readonly notice = h('p', { class: 'stet-notice', role: 'alert' })
  private readonly top = h('div', { class: 'stet-top' })
  private readonly list = h('div', { class: 'stet-cards' })
  readonly element = h(
    'section',
    { class: 'stet stet-margin', 'aria-label': 'Review' },
    this.notice,
    this.top,
    this.list,
  )
  private shown: Shown | undefined
  private frame = 0

  constructor(
    private readonly view: EditorView,
    private readonly client: Client,
    private readonly host: MarginHost,
  ) {}

  show(shown: Shown): void {
    const { review, active, finding, isCommenting, positions } = shown
    const { suggestions, threads, approvals, may } = review
    const hadFocus = this.element.contains(document.activeElement)
    const used = new Set<string>()
    const card = (id: string, data: unknown, make: () => HTMLElement): HTMLElement => {
      const [signature, known] = [JSON.stringify(data), this.cards.get(id)]
      used.add(id)
      if (known?.signature === signature) return known.element
      const [element, draft] = [make(), known?.element.querySelector('textarea')]
      if (draft) element.querySelector('textarea')!.value = draft.value
      if (draft && draft === document.activeElement)
        queueMicrotask(() => element.querySelector('textarea')!.focus({ preventScroll: true }))
      this.cards.set(id, { signature, element })
      return element
    }
    const items = [
      ...suggestions.map((one) => ({
        id: one.id,
        make: () => card(one.id, [one.isStale, may], () => this.suggestion(one, may === 'write')),
      })),
      ...threads.map((one) => ({
        id: one.id,
        make: () => card(one.id, [one.comments, one.quote, !one.spot], () => this.thread(one, may !== 'read')),
      })),
      ...(finding ? [{ id: active!, make: () => card(active!, finding, () => this.finding(finding, active!)) }] : []),
      ...(isCommenting ? [{ id: 'draft', make: () => card('draft', '', () => this.draft()) }] : []),
    ]
    const placed = items
      .sort((a, b) => (positions.get(a.id) ?? -1) - (positions.get(b.id) ?? -1))
      .filter(({ id }, index) => index < MAX_CARDS || id === active || id === 'draft')
    arrange(this.top, [
      ...(review.problem
        ? [card('problem', review.problem, () => h('p', { class: 'stet-notice' }, review.problem))]
        : []),
      ...approvals.map(({ id, question }) => card(id, may, () => this.approval(id, question, may === 'write'))),
      ...(suggestions.length > 1 && may === 'write'
        ? [
            card(
              'all',
              suggestions.map(({ trackedBy }) => trackedBy),
              () => this.all(suggestions),
            ),
          ]
        : []),
    ])
    arrange(
      this.list,
      placed.map(({ make }) => make()),
    )
    for (const [id, { element }] of this.cards)
      used.has(id) ? element.classList.toggle('stet-active', id === active || id === 'draft') : this.cards.delete(id)
    if (isCommenting && !this.shown?.isCommenting)
      this.cards.get('draft')!.element.querySelector('textarea')!.focus({ preventScroll: true })
    else if (hadFocus && !this.element.contains(document.activeElement)) this.view.focus()
    this.shown = shown
    this.layOut()
  }

  readonly layOut = (): void => {
    cancelAnimationFrame(this.frame)
    this.frame = requestAnimationFrame(() => {
      const cards = [...this.list.children] as HTMLElement[]
      if (cards.length === 0 || this.view.isDestroyed) return void this.list.style.removeProperty('height')
      const box = this.list.getBoundingClientRect()
      const isBeside = box.left >= this.view.dom.getBoundingClientRect().right - 1
      this.list.classList.toggle('stet-beside', isBeside)
      const heights = cards.map(({ offsetHeight }) => offsetHeight + GAP)
      const wanted = cards.map(({ dataset }) => {
        const position = this.shown!.positions.get(dataset.card!)
        return isBeside && position !== undefined
          ? this.view.coordsAtPos(Math.min(position, this.view.state.doc.content.size)).top - box.top - 12
          : 0
      })
      let end = 0
      for (const [i, card] of cards.entries()) {
        const top = Math.max(end, wanted[i]!)
        card.style.top = isBeside ? `${top}px` : ''
        end = top + heights[i]!
      }
      this.list.style.height = isBeside ? `${end}px` : ''
      if (!isBeside) this.list.querySelector('.stet-active')?.scrollIntoView({ block: 'nearest' })
    })
  }

  report(error: unknown): void {
    fill(
      this.notice,
      (error as Error).message,
      button('Dismiss', () => fill(this.notice)),
    )
  }

  /** Gives whether it worked. */
  private async act(name: string, args: () => object): Promise<boolean> {
    fill(this.notice)
    try {
      const { warnings } = await this.client.act<{ warnings?: string[] }>(name, args)
      if (warnings) this.report(new Error(warnings.join(' ')))
      return true
    } catch (error) {
      this.report(error)
      return false
    }
  }

  private readonly decide =
    (op: string, ...choices: object[]) =>
    (): unknown =>
      this.act('edit', () => ({ commands: choices.map((choice) => ({ op: `suggestion.${op}`, ...choice })) }))

  private card(id: string, label: string, ...children: Parameters<typeof fill>[1][]): HTMLElement {
    const activate = (): void => this.host.activate(id)
    return h(
      'article',
      { class: 'stet-card', 'data-card': id, 'aria-label': label, onclick: activate, onfocusin: activate },
      ...children,
    )
  }

  private all(suggestions: readonly SuggestionView[]): HTMLElement {
    // `all` takes tracked changes one author at a time.
    const authors = new Set(suggestions.map(({ trackedBy }) => trackedBy))
    const choices = [...authors].map((by) => ({ all: true, by }))
    return h(
      'div',
      { class: 'stet-all' },
      h('strong', {}, `${suggestions.length} suggestions`),
      button('Accept all', this.decide('accept', ...choices)),
      button('Reject all', this.decide('reject', ...choices)),
    )
  }

  private suggestion({ id, author, reason, before, after, isStale }: SuggestionView, mayDecide: boolean): HTMLElement {
    return this.card(
      id,
      `Suggestion by ${author}`,
      h('header', {}, h('strong', {}, author), isStale && h('span', {}, 'No longer fits')),
      h(
        'p',
        { class: 'stet-diff' },
        before && h('del', {}, before),
        before && after && ' ',
        after && h('ins', {}, after),
      ),
      reason && h('p', {}, reason),
      mayDecide &&
        h(
          'footer',
          {},
          !isStale && button('Accept', this.decide('accept', { id }), true),
          button('Reject', this.decide('reject', { id })),
        ),
    )
  }

  private approval(id: string, question: string, mayDecide: boolean): HTMLElement {
    const [heading, ...details] = question.replace(/\[#[a-z]+\] ?/g, '').split('\n')
    const answer = (approve: boolean) => (): unknown => this.act('approve', () => ({ id, approve }))
    return h(
      'article',
      { class: 'stet-card stet-approval', 'aria-label': 'Waiting for approval' },
      h('header', {}, h('strong', {}, 'Waiting for you')),
      h('p', {}, heading),
      h('div', { class: 'stet-scroll', tabindex: 0 }, diffView(details.join('\n'))),
      mayDecide && h('footer', {}, button('Approve', answer(true), true), button('Decline', answer(false))),
    )
  }

  private composer(label: string, send: (content: string) => Promise<boolean>, other: HTMLElement): HTMLElement[] {
    const submit = async (): Promise<void> => {
      const content = input.value.trim()
      input.value = ''
      if (content && !(await send(content))) input.value = content
    }
    const onkeydown = (event: KeyboardEvent): void => {
      if (event.key === 'Escape') this.host.endComment()
      if (!isSend(event)) return
      event.preventDefault()
      submit()
    }
    const input = h('textarea', { rows: 1, 'aria-label': label, placeholder: `${label}…`, onkeydown })
    return [input, h('footer', {}, button(label, submit, true), other)]
  }

  private thread({ id: threadId, quote, spot, comments }: ThreadView, mayWrite: boolean): HTMLElement {
    const write = (operation: object): Promise<boolean> =>
      this.act('comment', () => ({ operations: [{ threadId, ...operation }] }))
    return this.card(
      threadId,
      `Comments on ${quote}`,
      h('blockquote', {}, spot ? quote : `Its text is gone: ${quote}`),
      ...comments.flatMap(({ author, content, createdAt }) => [
        h('header', {}, h('strong', {}, author), timeView(createdAt)),
        h('p', {}, content),
      ]),
      ...(mayWrite
        ? this.composer(
            'Reply',
            (content) => write({ op: 'createComment', content }),
            button('Resolve', () => write({ op: 'resolveThread' })),
          )
        : []),
    )
  }

  private draft(): HTMLElement {
    const send = async (content: string): Promise<boolean> => {
      const isDone = await this.act('comment', () => ({
        operations: [{ op: 'createThread', content }],
        at: selectionIn(this.view.state),
      }))
      if (isDone) this.host.endComment()
      return isDone
    }
    return this.card(
      'draft',
      'New comment',
      ...this.composer(
        'Comment',
        send,
        button('Cancel', () => this.host.endComment()),
      ),
    )
  }

  private finding({ kind, message, replacements }: FindingView, id: string): HTMLElement {
    const fixes = this.view.editable
      ? replacements.slice(0, 4).map((text, i) => button(text.trim() || 'Remove', () => this.host.fix(text), i === 0))
      : []
    return this.card(
      id,
      'Proofreading',
      h('header', {}, h('strong', {}, kind[0]!.toUpperCase() + kind.slice(1))),
      h('p', {}, message),
      h('footer', {}, ...fixes),
    )
  }
}

/** Moves only what is out of place, since an element that is moved loses the focus. */
function arrange(parent: HTMLElement, children: readonly HTMLElement[]): void {
  for (const child of [...parent.children]) if (!children.includes(child as HTMLElement)) child.remove()
  for (const [index, child] of children.entries())
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null)
}
