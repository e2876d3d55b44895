/** The review layer. It only decorates, so it needs nothing of the editor's schema. */
import type { Node } from 'prosemirror-model'
import { type EditorState, Plugin, PluginKey, type PluginView, TextSelection } from 'prosemirror-state'
import { Decoration, DecorationSet, type EditorView } from 'prosemirror-view'
import { lazy } from '../../document/lazy.ts'
import type { EditorLocation, FindingView, ReviewState } from '../../server/editor-backend/protocol.d.ts'
import type { ReviewOptions, StetClient } from './api.d.ts'
import { undoOrRedo } from './ask.ts'
import type { FindingChoices } from './cards.ts'
import type { Client } from './client.ts'
import { h, isMod, prefersReducedMotion } from './dom.ts'
import { followers } from './following.ts'
import { editDecorations, find, HeldRange, isRemote, marked } from './locations.ts'
import { Margin } from './margin.ts'

interface Layer {
  readonly review?: ReviewState | undefined
  readonly findings: readonly FindingView[]
  /** The suggestion, thread or finding that the person is at. */
  readonly active?: string | undefined
  /** The text that a new comment was begun on. */
  readonly comment?: HeldRange | undefined
  readonly progress?: string | undefined
  readonly proofread: boolean
  readonly follow: boolean
  /** The agent's words, for a moment after it wrote them. */
  readonly isFresh: boolean
  readonly decorations: DecorationSet
}

const key = new PluginKey<Layer>('stet-review')
const change = (view: EditorView, values: Partial<Layer>): void => view.dispatch(view.state.tr.setMeta(key, values))
const [PROOFREAD_MS, FRESH_MS, PROGRESS_MS] = [700, 1500, 4000]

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
    ...(review?.threads.flatMap(({ id, spot, spots }) =>
      [spot, ...spots].flatMap((one) => mark(one, 'stet-commented', id)),
    ) ?? []),
    ...findings.flatMap(({ spot, kind }, index) => mark(spot, `stet-finding stet-${kind}`, `finding${index}`)),
    ...(isFresh ? written.flatMap((found) => marked(found, { class: 'stet-fresh' })) : []),
    ...(end === undefined ? [] : [Decoration.widget(end, caret, { key: `caret ${name}`, side: 1, marks: [] })]),
  ])
}

const idAt = ({ selection: { head } }: EditorState, decorations: DecorationSet): string | undefined =>
  decorations.find(head, head, ({ id }) => id).at(-1)?.spec.id

/** Where each suggestion, thread and finding begins, in the order of the text. */
const positionsOf = (decorations: DecorationSet): Map<string, number> => {
  const all = decorations.find(undefined, undefined, ({ id }) => id).sort((a, b) => a.from - b.from)
  return all.reduce((first, { spec, from }) => (first.has(spec.id) ? first : first.set(spec.id, from)), new Map())
}

class ReviewView implements PluginView {
  private readonly margin: Margin
  private view!: EditorView
  private unsubscribe = (): void => {}
  private readonly resizing = new ResizeObserver(() => this.margin.layout.refresh())
  private readonly timers: Record<string, ReturnType<typeof setTimeout>> = {}
  private checking: AbortController | undefined
  private isAttached = false

  constructor(
    private readonly client: Client,
    private readonly home: HTMLElement | undefined,
  ) {
    this.margin = new Margin(client, {
      view: () => this.view,
      activate: (id) => this.activate(id),
      choicesFor: (finding) => this.choicesFor(finding),
      commented: () => client.saver.locate(this.view.state.doc, this.layer.comment!.in(this.view.state.doc)),
      endComment: () => this.leave(),
    })
    this.margin.element.addEventListener('keydown', (event) => this.onKey(event) && event.preventDefault())
  }

  /** An editor makes its plugins' views anew whenever its plugins change, and a draft must outlast that. */
  attach(view: EditorView): this {
    const { element } = this.margin
    ;[this.view, this.isAttached] = [view, true]
    if (!element.isConnected && this.home) this.home.append(element)
    else queueMicrotask(() => view.isDestroyed || element.isConnected || view.dom.after(element))
    for (const part of [view.dom, element]) this.resizing.observe(part)
    this.unsubscribe = this.client.subscribe(() => this.takeState())
    return this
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
    if (follow || followers.has(this.view))
      this.later('follow', 250, () =>
        this.view.dom
          .querySelector('.stet-caret')
          ?.scrollIntoView({ block: 'center', behavior: prefersReducedMotion() ? 'instant' : 'smooth' }),
      )
  }

  private async check(isFirst = false): Promise<void> {
    this.checking?.abort()
    this.checking = new AbortController()
    const { signal } = this.checking
    if (isFirst) queueMicrotask(() => change(this.view, { progress: 'Proofreading…' }))
    try {
      const { findings, notes } = await this.client.send<{ findings: FindingView[]; notes: string[] }>(
        'proofread',
        {},
        undefined,
        signal,
      )
      if (!this.layer.proofread || signal.aborted) return
      const found =
        notes[0] ?? `The proofreader has ${findings.length || 'no'} ${findings.length === 1 ? 'finding' : 'findings'}.`
      change(this.view, { findings, progress: this.layer.progress && found })
    } catch (error) {
      if (signal.aborted) return
      change(this.view, { progress: undefined })
      this.margin.report((error as Error).message)
    }
    this.later('progress', PROGRESS_MS, () => this.layer.progress && change(this.view, { progress: undefined }))
  }

  private choicesFor(finding: FindingView): FindingChoices {
    const { view } = this
    const word = finding.spot.quote
    const drop = (isGone: (other: FindingView) => boolean, transaction = view.state.tr): void => {
      const findings = this.layer.findings.filter((other) => !isGone(other))
      view.dispatch(transaction.setMeta(key, { findings, active: undefined }))
      view.focus()
    }
    const isThis = (other: FindingView): boolean => JSON.stringify(other) === JSON.stringify(finding)
    const fix = (replacement: string): void => {
      const [found] = this.layer.decorations.find(undefined, undefined, ({ id }) => id === this.layer.active)
      if (found) drop(isThis, view.state.tr.insertText(replacement, found.from, found.to))
    }
    const addWord = async (): Promise<unknown> =>
      (await this.margin.act('addWord', () => ({ word }))) && drop(({ spot }) => spot.quote === word)
    return {
      fix: view.editable ? fix : undefined,
      addWord: view.editable && finding.kind === 'spelling' && !/\s/.test(word) ? addWord : undefined,
      dismiss: () => {
        drop(isThis)
        if (view.editable) this.margin.act('silence', () => ({ id: finding.id, context: finding.context }))
      },
    }
  }

  private activate(active: string, movesCaret = false): void {
    const { view, layer } = this
    const position = positionsOf(layer.decorations).get(active)
    const { tr } = view.state
    if (movesCaret && position !== undefined) tr.setSelection(TextSelection.near(tr.doc.resolve(position)))
    if (active !== layer.active || movesCaret) view.dispatch(tr.setMeta(key, { active }))
    const text = view.dom.querySelector(`[data-stet="${CSS.escape(active)}"]`)
    // Whatever else is drawn there, such as a toolbar or the cards on a phone, hides the text.
    const { left = 0, top = 0 } = text?.getClientRects()[0] ?? {}
    if (!view.dom.contains(document.elementFromPoint(left + 2, top + 2))) text?.scrollIntoView({ block: 'center' })
  }

  private leave(): void {
    change(this.view, { comment: undefined, active: undefined })
    this.view.focus()
  }

  private move(direction: 1 | -1): void {
    const places = [...positionsOf(this.layer.decorations)]
    const ordered = direction > 0 ? places : places.toReversed()
    const at = ordered.findIndex(([id]) => id === this.layer.active)
    const isAhead = ([, position]: [string, number]): boolean =>
      (position - this.view.state.selection.head) * direction >= 0
    const next = (at >= 0 ? ordered[at + 1] : ordered.find(isAhead)) ?? ordered[0]
    if (next) this.activate(next[0], true)
  }

  private async decide(verdict: string): Promise<void> {
    const { active: id, review } = this.layer
    if (review?.may !== 'write' || !review.suggestions.some((one) => one.id === id)) return
    if (await this.margin.decide(verdict, { id })) this.move(1)
  }

  /** Gives whether the key is one of the layer's. */
  onKey(event: KeyboardEvent): boolean {
    const isInMargin = this.margin.element.contains(event.target as Element)
    if (event.key === 'Escape' && !event.isComposing && isInMargin) this.leave()
    else if (event.key === 'Escape' && this.layer.active) change(this.view, { active: undefined })
    const isUndoKey =
      isInMargin && isMod(event) && event.key.toLowerCase() === 'z' && !(event.target instanceof HTMLTextAreaElement)
    if (isUndoKey) return undoOrRedo(this.view, event.shiftKey ? 'redo' : 'undo')
    // On Windows, AltGr is reported as Ctrl and Alt, and types letters.
    if (!isMod(event) || !event.altKey || (event.ctrlKey && event.getModifierState('AltGraph'))) return false
    const work = {
      KeyM: () => addComment(this.view),
      Period: () => this.move(1),
      Comma: () => this.move(-1),
      KeyY: () => event.repeat || this.decide('accept'),
      KeyX: () => event.repeat || this.decide('reject'),
    }[event.code]
    work?.()
    return work !== undefined
  }

  update({ state }: EditorView, previous: EditorState): void {
    const [layer, old] = [this.layer, key.getState(previous)]
    const { review, active, findings, progress, comment, decorations } = layer
    if (layer.proofread && !old?.proofread) this.check(true)
    if (!review || layer === old) return
    const positions = positionsOf(decorations)
    if (comment) positions.set('draft', comment.in(state.doc).from)
    const finding = active?.startsWith('finding') ? findings[Number(active.slice(7))] : undefined
    this.margin.show({ review, active, finding, progress, isCommenting: !!comment, positions })
  }

  destroy(): void {
    this.isAttached = false
    this.resizing.disconnect()
    this.unsubscribe()
    queueMicrotask(() => {
      if (this.isAttached) return
      for (const timer of Object.values(this.timers)) clearTimeout(timer)
      this.checking?.abort()
      this.margin.element.remove()
    })
  }
}

export function reviewPlugin(client: StetClient, { margin }: ReviewOptions = {}): Plugin {
  // Not before it is needed, since an application may make its plugins on a server, which has no DOM.
  const own = lazy(() => new ReviewView(client as Client, margin))
  let latest: Layer = {
    findings: [],
    proofread: false,
    follow: false,
    isFresh: false,
    decorations: DecorationSet.empty,
  }
  return new Plugin<Layer>({
    key,
    state: {
      init: (_, { doc }) => ({ ...latest, decorations: decorate(latest, doc) }),
      apply(transaction, old, _, state) {
        const values: Partial<Layer> | undefined = transaction.getMeta(key)
        const mapped =
          transaction.docChanged && !isRemote(transaction)
            ? old.decorations.map(transaction.mapping, state.doc)
            : old.decorations
        const active = transaction.selectionSet && !isRemote(transaction) ? idAt(state, mapped) : old.active
        const layer = { ...old, active, decorations: mapped, ...values }
        if (values || isRemote(transaction) || active !== old.active)
          latest = { ...layer, decorations: decorate(layer, state.doc) }
        else latest = transaction.docChanged ? layer : old
        return latest
      },
    },
    props: {
      decorations(state) {
        const { decorations, comment } = key.getState(state)!
        const range = comment && { ...comment.in(state.doc), isBlock: false }
        return range ? decorations.add(state.doc, marked(range, { class: 'stet-commented stet-lit' })) : decorations
      },
      handleDOMEvents: {
        click(view, { target }) {
          const active = (target as Element).closest<HTMLElement>('[data-stet]')?.dataset.stet
          if (active) change(view, { active })
        },
        keydown(_, event) {
          if (!own().onKey(event)) return false
          event.preventDefault()
          return true
        },
      },
    },
    view: (view) => own().attach(view),
  })
}

export function addComment(view: EditorView): void {
  const { may, hasComments } = key.getState(view.state)?.review ?? {}
  if (hasComments && may !== 'read') change(view, { comment: new HeldRange(view.state) })
}

export function setReview(view: EditorView, settings: { proofread?: boolean; follow?: boolean }): void {
  change(view, { ...settings, ...(settings.proofread === false && { findings: [], progress: undefined }) })
}
