/** The page of `stet open` and `stet serve`. */
import 'prosemirror-view/style/prosemirror.css'
import 'prosemirror-gapcursor/style/gapcursor.css'
import '../plugins/editor.css'
import './page.css'
import type { Node } from 'prosemirror-model'
import { Plugin, TextSelection } from 'prosemirror-state'
import { getRelativeSelection, relativePositionToAbsolutePosition, ySyncPluginKey } from 'y-prosemirror'
import * as Y from 'yjs'
import type { Opened } from '../../server/editor-backend/protocol.d.ts'
import { askPlugin } from '../plugins/ask.ts'
import { Client } from '../plugins/client.ts'
import { fill, h } from '../plugins/dom.ts'
import { reviewPlugin, setReview } from '../plugins/review.ts'
import { caretIn } from './caret.ts'
import { PageConnection } from './connection.ts'
import { PageContext } from './context.ts'
import { toast } from './dialogs.ts'
import { nodeFor } from './editing.ts'
import { createEditor } from './editor.ts'
import { Sidebar } from './sidebar.ts'
import { Toolbar } from './toolbar.ts'

const part = (id: string): HTMLElement => document.getElementById(id)!
const query = new URLSearchParams(location.search)
const [name, field] = [query.get('document') ?? undefined, query.get('field') ?? undefined]

async function load(): Promise<{ opened: Opened; ydoc: Y.Doc }> {
  const response = await fetch(`/page/state?${new URLSearchParams({ document: name!, ...(field && { field }) })}`)
  if (!response.ok) throw new Error((await response.json()).error.message)
  const ydoc = new Y.Doc()
  Y.applyUpdate(ydoc, new Uint8Array(await response.arrayBuffer()))
  return { opened: JSON.parse(decodeURIComponent(response.headers.get('stet-opened')!)), ydoc }
}

class Page {
  private readonly context: PageContext
  private readonly toolbar: Toolbar
  private readonly plugins: Plugin[]
  private connection!: PageConnection
  private outlineTimer: ReturnType<typeof setTimeout> | undefined

  constructor(
    opened: Opened,
    ydoc: Y.Doc,
    private readonly sidebar: Sidebar,
  ) {
    this.context = new PageContext(new Client({ document: opened.document, field }), opened)
    this.context.client.whenSaved = () => this.connection.whenSaved()
    this.toolbar = new Toolbar(this.context)
    const [{ client }, limit] = [this.context, Number(query.get('limit')) || undefined]
    const watcher = new Plugin({ view: () => ({ update: () => this.refresh() }) })
    this.plugins = [reviewPlugin(client, { margin: part('margin') }), askPlugin(client, { limit }), watcher]
    part('top').append(this.toolbar.element)
    part('name').textContent = opened.document
    document.title = `${opened.document} · Stet`
    addEventListener('beforeunload', (event) => this.connection.hasUnsaved && event.preventDefault())
    this.connect(ydoc)
    this.context.view = createEditor(part('paper'), this.context, this.connection, this.plugins)
    this.refresh()
  }

  private refresh(): void {
    this.toolbar.refresh(this.context.view.state)
    clearTimeout(this.outlineTimer)
    this.outlineTimer = setTimeout(() => this.sidebar.showOutline(this.context.view), 150)
  }

  private connect(ydoc: Y.Doc): void {
    const { opened, mayWrite } = this.context
    this.connection = new PageConnection(ydoc, opened.room, {
      doc: () => this.context.view.state.doc,
      showStatus(text, isTrouble) {
        part('status').textContent = mayWrite || isTrouble ? text : 'Read only'
        part('status').classList.toggle('trouble', isTrouble)
      },
      leaveEpoch: (base) => this.leaveEpoch(base),
      rescue: (text) => this.rescue(text),
    })
    this.connection.provider.setAwarenessField('user', { name: opened.user, color: '#5840c9' })
    this.connection.report()
    const meta = ydoc.getMap('meta')
    // An editor would delete, for everyone, a node that its schema lacks. So it must not see this transaction.
    ydoc.on('beforeObserverCalls', ({ changed }: Y.Transaction) => {
      if (!changed.get(meta as never)?.has('schema')) return
      const { binding } = ySyncPluginKey.getState(this.context.view.state)
      const selection = binding.beforeTransactionSelection ?? getRelativeSelection(binding, this.context.view.state)
      binding.destroy()
      queueMicrotask(() => this.rebuild(selection))
    })
  }

  /** A new editor for a new schema or Y.Doc, with the old one's selection and focus. */
  private rebuild(selection?: { anchor: Y.RelativePosition; head: Y.RelativePosition }): void {
    const { context, connection } = this
    const [old, hadFocus, top] = [context.view.state, context.view.hasFocus(), scrollY]
    context.view.destroy()
    context.view = createEditor(part('paper'), context, connection, this.plugins)
    const { state } = context.view
    const { binding, type } = ySyncPluginKey.getState(state)
    const [anchor, head] = (['anchor', 'head'] as const).map((end) => {
      const position =
        selection && relativePositionToAbsolutePosition(connection.ydoc, type, selection[end], binding.mapping)
      return state.doc.resolve(Math.min(position ?? old.selection[end], state.doc.content.size))
    })
    context.view.dispatch(
      state.tr.setSelection((selection ? undefined : caretIn(state.doc, old)) ?? TextSelection.between(anchor!, head!)),
    )
    setReview(context.view, this.toolbar.settings)
    if (hadFocus) context.view.focus()
    scrollTo(0, top)
  }

  private async leaveEpoch(base: Node | undefined): Promise<void> {
    const { view, client } = this.context
    const spec = JSON.parse(this.connection.ydoc.getMap<string>('meta').get('schema')!)
    this.connection.destroy()
    try {
      // The person may type on meanwhile, and that is carried over too.
      let [sent, loaded]: [Node, Awaited<ReturnType<typeof load>> | undefined] = [base ?? view.state.doc, undefined]
      while (!loaded || !sent.eq(view.state.doc)) {
        const current = view.state.doc
        if (!sent.eq(current)) await client.send('recover', { spec, base: sent.toJSON(), current: current.toJSON() })
        ;[sent, base] = [current, current]
        loaded = await load()
      }
      Object.assign(this.context.opened, loaded.opened)
      this.connect(loaded.ydoc)
      this.rebuild()
    } catch (error) {
      part('status').textContent = `Not saved: ${(error as Error).message}`
      setTimeout(() => this.leaveEpoch(base), 2000)
    }
  }

  private rescue(text: string): void {
    const { state, dispatch } = this.context.view
    if (state.doc.textContent.includes(text)) return
    const { $from } = state.selection
    const paragraph = nodeFor(state.schema, 'paragraph')!.create(null, state.schema.text(text))
    const position = $from.depth > 0 ? $from.after(1) : $from.pos
    dispatch(state.tr.replaceRangeWith(position, position, paragraph))
    toast('Someone changed a block while you were typing in it. Both texts are kept.')
  }
}

const sidebar = new Sidebar(part('side'), name)
try {
  if (!name) throw new Error('Choose a document from the list.')
  const { opened, ydoc } = await load()
  new Page(opened, ydoc, sidebar)
} catch (error) {
  document.body.classList.add('blank')
  fill(part('paper'), h('p', { class: 'stet hint' }, (error as Error).message))
}
sidebar.list()
