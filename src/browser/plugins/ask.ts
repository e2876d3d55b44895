/** Ask AI in an editor: when the bar opens, where it stands, and the preview of text that is streaming in. */
import { type EditorState, Plugin, PluginKey, type PluginView } from 'prosemirror-state'
import { Decoration, DecorationSet, type EditorView } from 'prosemirror-view'
import { Agent } from './agent.ts'
import type { AskOptions, EditorAgent, StetClient } from './api.d.ts'
import { Bar } from './bar.ts'
import type { Client } from './client.ts'
import type { Conversation } from './conversation.ts'
import { h, isMod } from './dom.ts'
import { editDecorations, HeldRange, marked } from './locations.ts'
import { UndoGroups } from './undo-groups.ts'

/** A new object for each change of the conversation, or null while the bar is closed. */
const key = new PluginKey<{ conversation: Conversation } | null>('stet-ask')
const views = new WeakMap<EditorView, AskView>()
/** The bar keeps this far from the window's edges. */
const EDGE = 16

function decorate(
  { doc, selection }: EditorState,
  { kind, phase, preview, text, mode, range }: Conversation,
): DecorationSet {
  const { from, to } = range?.in(doc) ?? selection
  const end = mode === 'append' && phase === 'answered' ? doc.content.size : to
  const ghost = (): HTMLElement => h('ins', { class: 'stet-inserted stet-ghost' }, text)
  return DecorationSet.create(doc, [
    ...(phase === 'idle' || kind === 'write' ? marked({ from, to, isBlock: false }, { class: 'stet-selected' }) : []),
    ...preview.flatMap((edit) => editDecorations(doc, edit, 'ghost', 'stet-ghost')),
    ...(kind === 'write' && text ? [Decoration.widget(end, ghost, { key: `ghost ${text}`, side: 1, marks: [] })] : []),
  ])
}

const isInEmptyBlock = ({ selection: { empty, $from } }: EditorState): boolean =>
  empty && $from.parent.isTextblock && $from.parent.childCount === 0 && !$from.parent.type.spec.code

class AskView implements PluginView {
  private bar: Bar | undefined
  private readonly undoGroups: UndoGroups
  readonly agent: Agent
  private view!: EditorView
  private attached: AbortController | undefined

  constructor(
    private readonly client: Client,
    private readonly options: AskOptions,
  ) {
    this.undoGroups = new UndoGroups(client)
    this.agent = new Agent(client, options, {
      view: () => this.view,
      open: (prompt) => this.open(prompt),
      begin: () => this.undoGroups.close(),
    })
  }

  /** An editor makes its plugins' views anew whenever its plugins change, and a conversation must outlast that. */
  attach(view: EditorView): this {
    this.view = view
    views.set(view, this)
    this.attached = new AbortController()
    const { signal } = this.attached
    signal.addEventListener(
      'abort',
      this.client.subscribe(() => this.undoGroups.note(view)),
    )
    for (const event of ['scroll', 'resize'])
      addEventListener(event, this.place, { capture: true, passive: true, signal })
    return this
  }

  private get mayOpen(): boolean {
    return this.view.editable && this.client.state?.may === 'write'
  }

  async open(prompt?: string, isBySpace = false): Promise<void> {
    if (!this.client.state) await this.client.refresh()
    if (!this.mayOpen) return
    const show = (): void =>
      void (this.bar && this.view.dispatch(this.view.state.tr.setMeta(key, { conversation: this.bar.conversation })))
    const host = {
      selection: () => new HeldRange(this.view.state),
      doc: () => this.view.state.doc,
      update: show,
      begin: () => this.undoGroups.close(),
      close: (typed?: string) => this.close(typed),
    }
    if (!this.bar) {
      this.bar = new Bar(this.client, this.options, host, isBySpace)
      document.body.append(this.bar.element)
      // This is the only time that the bar scrolls the page.
      const block = this.anchor()
      const { bottom } = block.getBoundingClientRect()
      if (bottom < 0 || bottom + this.bar.element.offsetHeight + 2 * EDGE > innerHeight)
        block.scrollIntoView({
          block: block.clientHeight > innerHeight / 2 ? 'nearest' : 'center',
          behavior: 'instant',
        })
    }
    show()
    this.bar.focus()
    if (prompt) this.bar.send(prompt)
  }

  private close(typed = ''): void {
    this.bar?.conversation.keep()
    this.bar?.element.remove()
    this.bar = undefined
    const transaction = this.view.state.tr.setMeta(key, null)
    this.view.dispatch(typed ? transaction.insertText(typed) : transaction)
    this.view.focus()
  }

  private anchor(): Element {
    const { doc, selection } = this.view.state
    const { node } = this.view.domAtPos((this.bar?.conversation.range?.in(doc) ?? selection).to)
    let block = node instanceof Element ? node : node.parentElement!
    while (getComputedStyle(block).display.startsWith('inline')) block = block.parentElement!
    return block
  }

  /** Below its block and the words that stream in there; over the text when that has left the window. */
  private readonly place = (): void => {
    if (!this.bar) return
    const { style, offsetHeight } = this.bar.element
    const { left, width } = this.view.dom.getBoundingClientRect()
    const bottoms = [this.anchor(), ...this.view.dom.querySelectorAll('.stet-ghost')].map(
      (element) => element.getBoundingClientRect().bottom,
    )
    const top = Math.max(EDGE, Math.min(Math.max(...bottoms) + 8, innerHeight - EDGE - offsetHeight))
    Object.assign(style, {
      top: `${top}px`,
      left: `${Math.max(left, 8)}px`,
      width: `${Math.min(width, innerWidth - 16)}px`,
    })
  }

  /** False if the editor should handle this undo or redo itself. */
  undoOrRedo(verb: 'undo' | 'redo'): boolean {
    const done = this.mayOpen ? this.undoGroups.take(verb, this.view) : undefined
    done?.catch(async (error) => {
      await this.open()
      Object.assign(this.bar!.conversation, { error: error.message })
      this.bar!.render()
    })
    return done !== undefined
  }

  onKey(event: KeyboardEvent): boolean {
    const letter = isMod(event) && !event.altKey ? event.key.toLowerCase() : ''
    if (letter === 'z' || letter === 'y') return this.undoOrRedo(event.shiftKey || letter === 'y' ? 'redo' : 'undo')
    const isSpace =
      event.key === ' ' && !event.isComposing && !event.shiftKey && !this.bar && isInEmptyBlock(this.view.state)
    if (!this.mayOpen || (letter !== 'j' && !(isSpace && (this.options.assistant ?? this.client.state!.assistant))))
      return false
    this.open(undefined, isSpace)
    return true
  }

  update(): void {
    this.place()
  }

  destroy(): void {
    this.attached!.abort()
    queueMicrotask(() => {
      if (!this.attached!.signal.aborted) return
      if (this.bar?.conversation.phase === 'working') this.bar.conversation.stop()
      this.bar?.element.remove()
      this.bar = undefined
    })
  }
}

export function askPlugin(client: StetClient, options: AskOptions = {}): Plugin {
  const own = new AskView(client as Client, options)
  return new Plugin({
    key,
    state: {
      init: () => null,
      apply: (transaction, value) => (transaction.getMeta(key) === undefined ? value : transaction.getMeta(key)),
    },
    props: {
      decorations: (state) => (key.getState(state) ? decorate(state, key.getState(state)!.conversation) : null),
      // This comes before every keymap, wherever the plugin stands among them.
      handleDOMEvents: {
        keydown(_, event) {
          if (!own.onKey(event)) return false
          event.preventDefault()
          return true
        },
      },
    },
    view: (view) => own.attach(view),
  })
}

export const openAssistant = (view: EditorView, { prompt }: { prompt?: string } = {}): void =>
  void views.get(view)?.open(prompt)

export const undoOrRedo = (view: EditorView, verb: 'undo' | 'redo'): boolean =>
  views.get(view)?.undoOrRedo(verb) ?? false

export function agentOf(view: EditorView): EditorAgent {
  const own = views.get(view)
  if (!own) throw new Error('The editor has no askPlugin.')
  return own.agent
}
