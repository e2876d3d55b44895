/** The review view, which a chat's host shows in a frame. All that it knows comes through that host. */
import '../plugins/editor.css'
import './chat.css'
import { App, applyDocumentTheme, applyHostStyleVariables, type McpUiHostContext } from '@modelcontextprotocol/ext-apps'
import { clip } from '../../document/errors.ts'
import type { PendingReview, ReviewMeta } from '../../server/editor-backend/protocol.d.ts'
import { approvalCard, suggestionCard, ThreadCard } from '../plugins/cards.ts'
import { arrange, button, fill, h } from '../plugins/dom.ts'

const app = new App({ name: 'Stet', version: '1' })
const [summary, notice] = [h('h1', { tabindex: -1 }, 'Loading…'), h('p', { class: 'stet-notice', role: 'alert' })]
const list = h('div', { class: 'stet-cards' })
const refreshing = button('Refresh', () => attempt(refresh()))
document.body.append(h('main', { class: 'stet' }, h('header', {}, summary, refreshing), notice, list))

/** The arguments of `doc_review`. */
let subject: Record<string, unknown> | undefined
let secret = ''
const [cards, threads] = [new Map<string, HTMLElement>(), new Map<string, ThreadCard>()]
/** A host keeps only the latest of what a view tells the model, so all of it is told each time. */
const decisions: string[] = []

const NOUNS = { approvals: 'waiting change', suggestions: 'suggestion', threads: 'thread' }

type Result = Awaited<ReturnType<App['callServerTool']>>

function checked(result: Result): Result {
  const [first] = result.content
  if (result.isError) throw new Error(first?.type === 'text' ? JSON.parse(first.text).error.message : 'That failed.')
  return result
}

async function attempt(work: Promise<unknown>): Promise<boolean> {
  try {
    await work
    return true
  } catch (error) {
    fill(notice, (error as Error).message)
    notice.scrollIntoView({ block: 'nearest' })
    return false
  }
}

const refresh = async (): Promise<void> => show(await app.callServerTool({ name: 'doc_review', arguments: subject! }))

async function decide({ document, field }: PendingReview, args: object, told: string): Promise<void> {
  fill(notice)
  const send = (): Promise<Result> =>
    app.callServerTool({ name: 'review_decide', arguments: { document, field, secret, ...args } })
  try {
    let result = await send()
    // A server that has been restarted has another secret.
    if (result.isError && JSON.stringify(result.content).includes('FORBIDDEN')) result = await refresh().then(send)
    checked(result)
    decisions.push(`In ${document}, the person ${told}`)
    if (app.getHostCapabilities()?.updateModelContext)
      await app.updateModelContext({ content: [{ type: 'text', text: decisions.join('\n') }] }).catch(() => {})
  } finally {
    await refresh()
  }
}

function cardsOf(review: PendingReview, used: Map<string, HTMLElement>): HTMLElement[] {
  const { document, field = '', may, problem } = review
  const card = (data: unknown, make: () => HTMLElement): HTMLElement => {
    const key = JSON.stringify([document, field, data])
    return used.set(key, cards.get(key) ?? make()).get(key)!
  }
  const act = (args: object, told: string): Promise<boolean> => attempt(decide(review, args, told))
  const quoted = (text: string): string => JSON.stringify(clip(text, 200))
  const approvals = review.approvals.map(({ id, question }) => {
    const answer = (approves: boolean): unknown =>
      act(
        { id, decision: approves ? 'accept' : 'reject' },
        `${approves ? 'approved' : 'declined'} the waiting change ${id}.`,
      )
    return card(id, () => approvalCard(question, may === 'write' ? answer : undefined))
  })
  const suggestions = review.suggestions.map((one) => {
    const verdict = (decision: string): unknown =>
      act(
        { id: one.id, decision },
        `${decision}ed the suggestion ${one.id}: ${quoted(one.before)} to ${quoted(one.after)}.`,
      )
    return card(one, () => suggestionCard(one, may === 'write' ? verdict : undefined))
  })
  const open = review.threads.map((thread) => {
    const [{ id }, key] = [thread, `${document} ${field} ${thread.id}`]
    const write = (operations: object[]): Promise<boolean> =>
      act({ id, operations }, `did this in the thread ${id}: ${JSON.stringify(operations)}`)
    if (!threads.has(key)) threads.set(key, new ThreadCard(id, may === 'read' ? undefined : write))
    return threads.get(key)!.update(thread)
  })
  const trouble = problem ? [card(problem, () => h('p', { class: 'stet-notice' }, problem))] : []
  return [card('name', () => h('h2', {}, document + field)), ...trouble, ...approvals, ...suggestions, ...open]
}

function show(result: Result): void {
  const { documents, more, ...meta } = checked(result)._meta as unknown as ReviewMeta
  const [used, focused] = [
    new Map<string, HTMLElement>(),
    [...list.children].findIndex((card) => card.contains(document.activeElement)),
  ]
  secret = meta.secret
  arrange(
    list,
    documents.flatMap((review) => cardsOf(review, used)),
  )
  cards.clear()
  for (const [key, card] of used) cards.set(key, card)
  const counts = Object.entries(NOUNS).map(([kind, noun]) => {
    const { length } = documents.flatMap((review): unknown[] => review[kind as keyof typeof NOUNS])
    return length > 0 && `${length} ${noun}${length > 1 ? 's' : ''}`
  })
  summary.textContent = [...counts, more > 0 && `and ${more} more`].filter(Boolean).join(', ') || 'Nothing is pending'
  if (focused < 0 || list.contains(document.activeElement)) return
  // The card and not its button, so that a key that is held does not decide on it too.
  const next = [...list.children].slice(focused).find((card) => card.matches('.stet-card')) ?? summary
  Object.assign(next as HTMLElement, { tabIndex: -1 }).focus()
}

function follow({ theme, styles, containerDimensions: size }: Partial<McpUiHostContext> = {}): void {
  if (theme) applyDocumentTheme(theme)
  if (styles?.variables) applyHostStyleVariables(styles.variables)
  const height = size && ('height' in size ? size.height : size.maxHeight)
  if (size) document.body.style.maxHeight = height ? `${height}px` : ''
}

app.addEventListener('toolinput', (input) => {
  subject = input.arguments
})
// A conversation that is opened again has an old result, so what is pending now is asked for too.
app.addEventListener('toolresult', (result) =>
  attempt(
    Promise.resolve(result)
      .then(show)
      .then(() => subject && refresh()),
  ),
)
app.addEventListener('hostcontextchanged', follow)
app.connect().then(() => follow(app.getHostContext()))
