/** The review layer. It only decorates, so it needs nothing of the editor's schema. */
import type { Node } from 'prosemirror-model'
import { type EditorState, Plugin, PluginKey, type PluginView } from 'prosemirror-state'
import { Decoration, DecorationSet, type EditorView } from 'prosemirror-view'
import type { EditorLocation, FindingView, ReviewState } from '../../server/editor-backend/protocol.d.ts'
import type { ReviewOptions, StetClient } from './api.d.ts'
import type { Client } from './client.ts'
import { h, isMod, prefersStillness } from './dom.ts'
import { editDecorations, find, isRemote, marked } from './locations.ts'
import { Margin } from './margin.ts'

interface Layer {
  readonly review?: ReviewState | undefined
  readonly findings: readonly FindingView[]
  /** The suggestion, thread or finding that the person is at. */
  readonly active?: string | undefined
  readonly isCommenting: boolean
  readonly proofread: boolean
  readonly follow: boolean
  /** The agent's words, for a moment after it wrote them. */
  readonly isFresh: boolean
  readonly decorations: DecorationSet
}

const key = new PluginKey<Layer>('stet-review')
const change = (view: EditorView, values: Partial<Layer>): void => view.dispatch(view.state.tr.setMeta(key, values))
const [PROOFREAD_MS, FRESH_MS] = [700, 1500]

function decorate({ review, findings, active, isFresh }: Layer, doc: Node): DecorationSet {
  const lit = (id: string): string => (id === active ? 'stet-lit' : '')
  const mark = (location: EditorLocation | undefined, name: string, id: string): Decoration[] => {
    const found = location && find(doc, location)
    return found ? marked(found, { class: `${name} ${lit(id)}`, 'data-stet': id }, { id }) : []
  }
  const written = review?.agent?.spots.flatMap((location) => find(doc, location) ?? []) ?? []
  const { name = '' } = review?.agent ?? {}
  let end = written.at(-1)?.to
  while (end !== undefined && !doc.resolve(end).parent.inlineContent && doc.resolve(end).nodeBefore?.isLeaf === false)
    end--
  const caret = (): HTMLElement =>
    h('span', { class: 'stet-caret', 'data-name': name, role: 'img', 'aria-label': `${name} is here` })
  return DecorationSet.create(doc, [
    ...(review?.suggestions.flatMap(({ id, edits }) =>
      edits.flatMap((edit) => editDecorations(doc, edit, id, lit(id))),
    ) ?? []),
    ...(review?.numbers?.flatMap(({ path, label }) => {
      const found = find(doc, { path, opening: '' })
      return found ? marked(found, { 'data-number': label }) : []
    }) ?? []),
    ...(review?.threads.flatMap(({ id, spot }) => mark(spot, 'stet-commented', id)) ?? []),
    ...findings.flatMap(({ spot, kind }, index) => mark(spot, `stet-finding stet-${kind}`, `finding${index}`)),
    ...(isFresh ? written.flatMap((found) => marked(found, { class: 'stet-fresh' })) : []),
    ...(end === undefined ? [] : [Decoration.widget(end, caret, { key: `caret ${name}`, side: 1, marks: [] })]),
  ])
}

const idAt = ({ selection: { head } }: EditorState, decorations: DecorationSet): string | undefined =>
  decorations.find(head, head, ({ id }) => id).at(-1)?.spec.id

class ReviewView implements PluginView {
  private readonly margin: Margin
  private readonly unsubscribe: () => void
  private readonly resizing = new ResizeObserver(() => this.margin.layOut())
  private readonly timers: Record<string, ReturnType<typeof setTimeout>> = {}
  private checking: AbortController | undefined

  constructor(
    private readonly view: EditorView,
    private readonly client: Client,
    home: HTMLElement | undefined,
  ) {
    this.margin = new Margin(view, client, {
      activate: (active) => active !== this.layer.active && active !== 'draft' && change(view, { active }),
      fix: (replacement) => this.fix(replacement),
      endComment: () => {
        change(view, { isCommenting: false })
        view.focus()
      },
    })
    if (home) home.append(this.margin.element)
    else queueMicrotask(() => view.isDestroyed || view.dom.after(this.margin.element))
    this.resizing.observe(view.dom)
    this.unsubscribe = client.subscribe(() => this.takeState())
  }

  private get layer(): Layer {
    return key.getState(this.view.state)!
  }

  private later(name: string, ms: number, work: () => void): void {
    clearTimeout(this.timers[name])
    this.timers[name] = setTimeout(work, ms)
  }

  private takeState(): void {
    const [review, { review: old, follow, proofread }] = [this.client.state!, this.layer]
    const hasMoved = !!old && !!review.agent && review.agent.changeId !== old.agent?.changeId
    change(this.view, { review, ...(hasMoved && { isFresh: true }) })
    if (proofread && review.revision !== old?.revision) this.later('check', PROOFREAD_MS, () => this.check())
    if (!hasMoved) return
    this.later('fresh', FRESH_MS, () => change(this.view, { isFresh: false }))
    if (follow)
      this.later('follow', 250, () =>
        this.view.dom
          .querySelector('.stet-caret')
          ?.scrollIntoView({ block: 'center', behavior: prefersStillness() ? 'instant' : 'smooth' }),
      )
  }

  private async check(): Promise<void> {
    this.checking?.abort()
    this.checking = new AbortController()
    const { signal } = this.checking
    try {
      const findings = await this.client.send<FindingView[]>('proofread', {}, undefined, signal)
      if (this.layer.proofread && !signal.aborted) change(this.view, { findings })
    } catch (error) {
      if (!signal.aborted) this.margin.report(error)
    }
  }

  private fix(replacement: string): void {
    const { view, layer } = this
    const [found] = layer.decorations.find(undefined, undefined, ({ id }) => id === layer.active)
    const findings = layer.findings.filter((_, index) => `finding${index}` !== layer.active)
    if (found)
      view.dispatch(
        view.state.tr.insertText(replacement, found.from, found.to).setMeta(key, { findings, active: undefined }),
      )
    view.focus()
  }

  update({ state }: EditorView, previous: EditorState): void {
    const [layer, old] = [this.layer, key.getState(previous)]
    const { review, active, findings, isCommenting, decorations } = layer
    if (layer.proofread && !old?.proofread) this.check()
    if (!review || layer === old) return
    const positions = new Map(
      decorations
        .find(undefined, undefined, ({ id }) => id)
        .reverse()
        .map(({ spec, from }) => [spec.id as string, from]),
    )
    const finding = active?.startsWith('finding') ? findings[Number(active.slice(7))] : undefined
    this.margin.show({ review, active, finding, isCommenting, positions: positions.set('draft', state.selection.from) })
  }

  destroy(): void {
    for (const timer of Object.values(this.timers)) clearTimeout(timer)
    this.checking?.abort()
    this.resizing.disconnect()
    this.unsubscribe()
    this.margin.element.remove()
  }
}

export function reviewPlugin(client: StetClient, { margin }: ReviewOptions = {}): Plugin {
  return new Plugin<Layer>({
    key,
    state: {
      init: () => ({
        findings: [],
        isCommenting: false,
        proofread: false,
        follow: false,
        isFresh: false,
        decorations: DecorationSet.empty,
      }),
      apply(transaction, old, _, state) {
        const values: Partial<Layer> | undefined = transaction.getMeta(key)
        const mapped =
          transaction.docChanged && !isRemote(transaction)
            ? old.decorations.map(transaction.mapping, state.doc)
            : old.decorations
        const active = transaction.selectionSet && !isRemote(transaction) ? idAt(state, mapped) : old.active
        const layer = { ...old, active, decorations: mapped, ...values }
        if (values || isRemote(transaction) || active !== old.active)
          return { ...layer, decorations: decorate(layer, state.doc) }
        return transaction.docChanged ? layer : old
      },
    },
    props: {
      decorations(state) {
        const { decorations, isCommenting } = key.getState(state)!
        return isCommenting
          ? decorations.add(
              state.doc,
              marked(
                { from: state.selection.from, to: state.selection.to, isBlock: false },
                { class: 'stet-commented stet-lit' },
              ),
            )
          : decorations
      },
      handleDOMEvents: {
        click(view, { target }) {
          const active = (target as Element).closest<HTMLElement>('[data-stet]')?.dataset.stet
          if (active) change(view, { active })
        },
        keydown(view, event) {
          if (!isMod(event) || !event.altKey || event.code !== 'KeyM') return false
          event.preventDefault()
          addComment(view)
          return true
        },
      },
    },
    view: (view) => new ReviewView(view, client as Client, margin),
  })
}

export function addComment(view: EditorView): void {
  const { may, hasComments } = key.getState(view.state)?.review ?? {}
  if (hasComments && may !== 'read') change(view, { isCommenting: true })
}

export function setReview(view: EditorView, settings: { proofread?: boolean; follow?: boolean }): void {
  change(view, { ...settings, ...(settings.proofread === false && { findings: [] }) })
}
