import {
  Bold,
  Code,
  createElement,
  Database,
  Eye,
  type IconNode,
  Image,
  Italic,
  Link,
  List,
  ListOrdered,
  ListTodo,
  MessageSquarePlus,
  PanelLeft,
  Redo2,
  RotateCcwClock,
  Sparkles,
  SpellCheck,
  Strikethrough,
  Table,
  TextQuote,
  Undo2,
} from 'lucide'
import { redo, undo } from 'prosemirror-history'
import type { Command, EditorState } from 'prosemirror-state'
import { openAssistant, undoOrRedo } from '../plugins/ask.ts'
import { h } from '../plugins/dom.ts'
import { addComment, setReview } from '../plugins/review.ts'
import type { PageContext } from './context.ts'
import { depthOf, hasMark, setText, toggle, toggleWrap } from './editing.ts'
import { showHistory } from './history.ts'
import { INSERTS } from './inserts.ts'
import { editLink } from './links.ts'
import { sortOf, specOf } from './look.ts'

const STYLES: [string, string, number?][] = [
  ['Text', 'paragraph'],
  ['Heading 1', 'heading', 1],
  ['Heading 2', 'heading', 2],
  ['Heading 3', 'heading', 3],
  ['Code', 'codeBlock'],
]
const TABLE_EDITS = {
  'Add row': 'table.addRow',
  'Add column': 'table.addColumn',
  'Delete row': 'table.deleteRow',
  'Delete column': 'table.deleteColumn',
}

/** One stop for Tab; the arrow keys move inside it. */
export class Toolbar {
  readonly element: HTMLElement
  private readonly settings = { proofread: false, follow: false }
  private readonly refreshers: ((state: EditorState) => void)[] = []

  constructor(private readonly context: PageContext) {
    const insert = (name: keyof typeof INSERTS, icon: IconNode): HTMLElement =>
      this.tool(name, icon, () => INSERTS[name].run(context), INSERTS[name].isPossible)
    // Typing in a Word file stays within a paragraph.
    const forBlocks = (element: HTMLElement): HTMLElement[] => (context.opened.isWordsOnly ? [] : [element])
    const writing = (): HTMLElement[] => [
      this.group(
        this.tool(
          'Undo',
          Undo2,
          () => undoOrRedo(context.view, 'undo') || undo(context.view.state, context.view.dispatch),
        ),
        this.tool(
          'Redo',
          Redo2,
          () => undoOrRedo(context.view, 'redo') || redo(context.view.state, context.view.dispatch),
        ),
      ),
      ...forBlocks(this.styles()),
      this.group(
        ...(
          [
            ['Bold', Bold, 'bold'],
            ['Italic', Italic, 'italic'],
            ['Strikethrough', Strikethrough, 'strike'],
            ['Code', Code, 'code'],
          ] as const
        ).map(([name, icon, sort]) => this.command(name, icon, toggle(sort), (state) => hasMark(state, sort))),
        this.command('Link', Link, editLink),
      ),
      ...forBlocks(
        this.group(
          ...(
            [
              ['Bullet list', List, 'bulletList'],
              ['Numbered list', ListOrdered, 'orderedList'],
              ['Tasks', ListTodo, 'taskList'],
              ['Quote', TextQuote, 'blockquote'],
            ] as const
          ).map(([name, icon, sort]) => this.command(name, icon, toggleWrap(sort))),
        ),
      ),
      this.group(insert('Table', Table), insert('Image', Image), insert('Database', Database), this.tableEdits()),
    ]
    const ask = this.tool('Ask AI', Sparkles, () => openAssistant(context.view))
    ask.append('Ask AI')
    ask.classList.add('ask')
    const reviewing = [
      context.opened.may !== 'read' && this.tool('Comment', MessageSquarePlus, () => addComment(context.view)),
      this.setting('Proofread', SpellCheck, 'proofread'),
      this.setting('Follow the agent', Eye, 'follow'),
      this.tool('History', RotateCcwClock, () => showHistory(context)),
      context.mayWrite && ask,
    ]
    const sidebar = this.tool('Documents and outline', PanelLeft, () => document.body.classList.toggle('toggled'))
    this.element = h(
      'div',
      { id: 'tools', role: 'toolbar', 'aria-label': 'Tools', onkeydown: (event: KeyboardEvent) => this.move(event) },
      sidebar,
      ...(context.mayWrite ? writing() : []),
      h('div', { class: 'group end' }, ...reviewing),
    )
    sidebar.tabIndex = 0
  }

  refresh(state: EditorState): void {
    for (const refresh of this.refreshers) refresh(state)
  }

  private move(event: KeyboardEvent): void {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key]
    if (!step) return
    event.preventDefault()
    const controls = [...this.element.querySelectorAll<HTMLElement>('button:enabled, select')].filter(
      ({ offsetParent }) => offsetParent,
    )
    controls.at((controls.indexOf(event.target as HTMLElement) + step) % controls.length)!.focus()
  }

  private group(...tools: HTMLElement[]): HTMLElement {
    return h('div', { class: 'group' }, ...tools)
  }

  private tool(
    name: string,
    icon: IconNode,
    onclick: () => unknown,
    isPossible?: (state: EditorState) => boolean,
  ): HTMLButtonElement {
    const keepSelection = (event: Event): void => event.preventDefault()
    const element = h(
      'button',
      { type: 'button', title: name, 'aria-label': name, tabindex: -1, onclick, onmousedown: keepSelection },
      createElement(icon, { 'aria-hidden': 'true', width: 17, height: 17 }),
    )
    if (isPossible) this.refreshers.push((state) => element.toggleAttribute('disabled', !isPossible(state)))
    return element
  }

  private command(name: string, icon: IconNode, command: Command, isOn?: (state: EditorState) => boolean): HTMLElement {
    const run = (): void => {
      const { view } = this.context
      view.focus()
      command(view.state, view.dispatch, view)
    }
    const element = this.tool(name, icon, run, (state) => command(state))
    if (isOn) this.refreshers.push((state) => element.setAttribute('aria-pressed', String(isOn(state))))
    return element
  }

  private setting(name: string, icon: IconNode, key: 'proofread' | 'follow'): HTMLElement {
    const element = this.tool(name, icon, () => {
      this.settings[key] = !this.settings[key]
      element.setAttribute('aria-pressed', String(this.settings[key]))
      setReview(this.context.view, this.settings)
    })
    element.setAttribute('aria-pressed', 'false')
    return element
  }

  private styles(): HTMLElement {
    const onchange = (): void => {
      const [[, sort, level], { view }] = [STYLES[select.selectedIndex]!, this.context]
      setText(sort, { level })(view.state, view.dispatch)
      view.focus()
    }
    const select = h(
      'select',
      { 'aria-label': 'Style', tabindex: -1, onchange },
      ...STYLES.map(([name]) => h('option', {}, name)),
    )
    this.refreshers.push(
      ({
        selection: {
          $from: { parent },
        },
      }) => {
        select.selectedIndex = Math.max(
          0,
          STYLES.findIndex(
            ([, sort, level]) =>
              sort === sortOf(specOf(parent)) && (!level || level === Math.min(parent.attrs.level ?? 1, 3)),
          ),
        )
      },
    )
    return select
  }

  private tableEdits(): HTMLElement {
    const onchange = (): void => {
      this.context.run({ op: select.value }, null)
      select.selectedIndex = 0
      this.context.view.focus()
    }
    const select = h(
      'select',
      { 'aria-label': 'Change the table', tabindex: -1, onchange },
      h('option', {}, 'Table…'),
      ...Object.entries(TABLE_EDITS).map(([name, value]) => h('option', { value }, name)),
    )
    this.refreshers.push(({ selection }) => select.toggleAttribute('hidden', depthOf(selection.$from, /^table$/) === 0))
    return select
  }
}
