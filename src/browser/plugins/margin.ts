/** Which cards stand beside the text, and what their buttons do. */
import type { EditorView } from 'prosemirror-view'
import type {
  FindingView,
  PointRange,
  ReviewState,
  SuggestionView,
  ThreadView,
} from '../../server/editor-backend/protocol.d.ts'
import { CardLayout } from './card-layout.ts'
import { approvalCard, draftCard, type FindingChoices, findingCard, suggestionCard, ThreadCard } from './cards.ts'
import type { Client } from './client.ts'
import { arrange, button, fill, h } from './dom.ts'

/** More than these would slow every keystroke. The one at the caret is always shown. */
const MAX_CARDS = 150

export interface Shown {
  readonly review: ReviewState
  readonly active: string | undefined
  readonly finding: FindingView | undefined
  /** What the proofreader is doing, or has found. */
  readonly progress: string | undefined
  readonly isCommenting: boolean
  /** Where each suggestion and thread begins, by its id. */
  readonly positions: Map<string, number>
}

export interface MarginHost {
  view(): EditorView
  /** Also scrolls to its text. */
  activate(id: string): void
  choicesFor(finding: FindingView): FindingChoices
  /** The text that the new comment was begun on. */
  commented(): PointRange
  endComment(): void
}

type Outcome = { warnings?: string[]; changeId?: string }

export class Margin {
  private readonly cards = new Map<string, { signature: string; element: HTMLElement }>()
  private readonly threads = new Map<string, ThreadCard>()
  /** Threads that someone has resolved or removed while the person had a draft, or with a reply that they have not seen. */
  private readonly kept = new Set<string>()
  private readonly notice = h('p', { class: 'stet-notice', role: 'alert' })
  private readonly alerts = h('div', { class: 'stet-alerts' })
  private readonly top = h('div', { class: 'stet-top' })
  private readonly list = h('div', { class: 'stet-cards' })
  private readonly resolved = h('details', { class: 'stet-resolved', ontoggle: () => this.show(this.shown!) })
  readonly element = h(
    'section',
    { class: 'stet stet-margin', 'aria-label': 'Review', tabindex: -1 },
    this.alerts,
    this.top,
    this.list,
  )
  readonly layout: CardLayout
  private shown: Shown | undefined

  constructor(
    private readonly client: Client,
    private readonly host: MarginHost,
  ) {
    this.layout = new CardLayout(this.list, host.view)
    this.list.addEventListener('input', () => this.layout.refresh())
    // A card moves when it becomes the active one, which must not happen between the press and the release of a click.
    for (const type of ['click', 'focusin'])
      this.list.addEventListener(type, ({ target }) => {
        const id = (target as Element).closest<HTMLElement>('[data-card]')?.dataset.card
        if (id && id !== 'draft' && (type === 'click' || (target as Element).matches(':focus-visible')))
          host.activate(id)
      })
  }

  show(shown: Shown): void {
    const { review, active, finding, progress, isCommenting, positions } = shown
    const threads = this.openThreads(review)
    for (const id of this.kept) positions.set(id, this.shown!.positions.get(id) ?? 0)
    const { suggestions, approvals, may, problem } = review
    const [hadFocus, mayWrite] = [this.element.contains(document.activeElement), may === 'write']
    const used = new Set<string>()
    const card = (id: string, data: unknown, make: () => HTMLElement): HTMLElement => {
      const signature = JSON.stringify(data)
      if (this.cards.get(id)?.signature !== signature) this.cards.set(id, { signature, element: make() })
      used.add(id)
      return this.cards.get(id)!.element
    }
    const suggestion = (one: SuggestionView): HTMLElement =>
      card(one.id, [one.isStale, one.diff, one.before, one.after], () =>
        suggestionCard(one, mayWrite ? (verdict) => this.decide(verdict, { id: one.id }) : undefined),
      )
    const items: (readonly [string, () => HTMLElement])[] = [
      ...suggestions.map((one) => [one.id, () => suggestion(one)] as const),
      ...threads.map((one) => [one.id, () => this.thread(one, review)] as const),
    ]
    if (finding)
      items.push([
        active!,
        () => card(active!, finding, () => findingCard(active!, finding, this.host.choicesFor(finding))),
      ])
    if (isCommenting)
      items.push(['draft', () => card('draft', '', () => draftCard(this.comment, this.host.endComment))])
    const placed = items
      .sort(([a], [b]) => (positions.get(a) ?? -1) - (positions.get(b) ?? -1))
      .filter(([id], index) => index < MAX_CARDS || id === active || id === 'draft')
    const answer =
      (id: string) =>
      (approve: boolean): unknown =>
        this.act('approve', () => ({ id, approve }))
    const status = (text: string, name: string): HTMLElement =>
      card(name, text, () => h('p', { class: `stet-${name}`, role: 'status' }, text))
    arrange(this.alerts, [
      this.notice,
      ...(progress ? [status(progress, 'progress')] : []),
      ...approvals.map(({ id, question }) =>
        card(id, '', () => approvalCard(question, mayWrite ? answer(id) : undefined)),
      ),
    ])
    arrange(
      this.list,
      placed.map(([, make]) => make()),
    )
    arrange(this.top, [
      ...(problem ? [status(problem, 'notice')] : []),
      ...(suggestions.length > 1 && mayWrite
        ? [
            card(
              'all',
              suggestions.map(({ id }) => id),
              () => this.all(suggestions),
            ),
          ]
        : []),
      ...this.resolvedList(review, card),
    ])
    for (const id of this.cards.keys()) if (!used.has(id)) this.cards.delete(id)
    for (const [id, { element }] of this.threads) if (!this.element.contains(element)) this.threads.delete(id)
    if (isCommenting && !this.shown?.isCommenting)
      this.cards.get('draft')!.element.querySelector('textarea')!.focus({ preventScroll: true })
    // Keys that were meant for a card that has gone must not reach the document.
    else if (hadFocus && !this.element.contains(document.activeElement)) this.element.focus({ preventScroll: true })
    this.shown = shown
    this.layout.update(positions, isCommenting ? 'draft' : active)
  }

  private openThreads({ threads, resolved }: ReviewState): ThreadView[] {
    const open = new Set(threads.map(({ id }) => id))
    const others = [...this.threads].flatMap(([id, { thread, hasDraft, element }]) => {
      const now = resolved.find((one) => one.id === id) ?? thread
      const hasReply = now.comments.at(-1)!.id !== thread.comments.at(-1)!.id
      if (open.has(id)) this.kept.delete(id)
      else if (element.parentElement === this.list && (hasDraft || hasReply)) this.kept.add(id)
      return this.kept.has(id) ? now : []
    })
    return [...threads, ...others]
  }

  private thread(thread: ThreadView, { may }: ReviewState): HTMLElement {
    const { id } = thread
    const write = async (operations: object[]): Promise<boolean> =>
      !!(await this.act('comment', () => ({ operations })))
    const close = (): void => {
      this.kept.delete(id)
      this.threads.delete(id)
      this.show(this.shown!)
    }
    if (!this.threads.has(id)) this.threads.set(id, new ThreadCard(id, may === 'read' ? undefined : write))
    return this.threads.get(id)!.update(thread, this.kept.has(id) ? close : undefined)
  }

  private resolvedList(
    review: ReviewState,
    card: (id: string, data: unknown, make: () => HTMLElement) => HTMLElement,
  ): HTMLElement[] {
    const threads = review.resolved.filter(({ id }) => !this.kept.has(id))
    const summary = card('resolved', threads.length, () => h('summary', {}, `Resolved (${threads.length})`))
    arrange(this.resolved, [summary, ...(this.resolved.open ? threads : []).map((one) => this.thread(one, review))])
    return threads.length > 0 ? [this.resolved] : []
  }

  report(message: string, ...buttons: HTMLElement[]): void {
    this.notice.classList.toggle('stet-done', buttons.length > 0)
    fill(
      this.notice,
      message,
      h(
        'span',
        { class: 'stet-buttons' },
        ...buttons,
        button('Dismiss', () => fill(this.notice)),
      ),
    )
  }

  /** Gives undefined if it failed. */
  async act(name: string, args: () => object): Promise<Outcome | undefined> {
    fill(this.notice)
    try {
      const outcome = await this.client.act<Outcome>(name, args)
      if (outcome.warnings) this.report(outcome.warnings.join(' '))
      return outcome
    } catch (error) {
      return void this.report((error as Error).message)
    }
  }

  decide(verdict: string, ...choices: object[]): Promise<Outcome | undefined> {
    return this.act('edit', () => ({ commands: choices.map((choice) => ({ op: `suggestion.${verdict}`, ...choice })) }))
  }

  private readonly comment = async (content: string): Promise<boolean> => {
    const isDone = await this.act('comment', () => ({ operations: [{ content }], at: this.host.commented() }))
    if (isDone) this.host.endComment()
    return !!isDone
  }

  private all(suggestions: readonly SuggestionView[]): HTMLElement {
    const [bar, count] = [h('div', { class: 'stet-all' }), `${suggestions.length} suggestions`]
    const decideAll = async (verdict: string): Promise<void> => {
      // `all` takes tracked changes one author at a time.
      const authors = new Set(suggestions.map(({ trackedBy }) => trackedBy))
      const outcome = await this.decide(verdict, ...[...authors].map((by) => ({ all: true, by })))
      const changeId = outcome?.changeId ?? this.client.state!.history.find(({ decidedBy }) => decidedBy)?.changeId
      const undo = (): unknown => this.act('edit', () => ({ commands: [{ op: 'history.undo', changeId }] }))
      if (outcome && changeId && !outcome.warnings) this.report(`You have ${verdict}ed ${count}.`, button('Undo', undo))
    }
    const offer = (): void =>
      fill(
        bar,
        h('strong', {}, count),
        button('Accept all', () => decideAll('accept')),
        button('Reject all', ask),
      )
    const ask = (): void => {
      const no = button('Cancel', offer)
      fill(
        bar,
        h('strong', {}, `Reject ${count}?`),
        button('Yes, reject', () => decideAll('reject'), true),
        no,
      )
      no.focus()
    }
    offer()
    return bar
  }
}
