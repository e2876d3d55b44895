/** The page's editor: its plugins, and how it takes in other people's changes. */
import { dropCursor } from 'prosemirror-dropcursor'
import { gapCursor } from 'prosemirror-gapcursor'
import { history } from 'prosemirror-history'
import { DOMSerializer, type Node, type Schema } from 'prosemirror-model'
import { EditorState, type Plugin, Selection } from 'prosemirror-state'
import { type DirectEditorProps, EditorView } from 'prosemirror-view'
import { isRemote } from '../plugins/locations.ts'
import { withHistoryOf } from '../typing/kept-history.ts'
import { changeInto } from '../typing/steps.ts'
import { peerCarets } from './carets.ts'
import type { PageContext } from './context.ts'
import { databaseKeys, keepLockedDatabases } from './database-keys.ts'
import { databaseViews } from './databases.ts'
import { keepStructure } from './keep-structure.ts'
import { keyPlugins } from './keys.ts'
import { linkPlugin } from './links.ts'
import { copiedLook } from './look.ts'
import { pastePlugin } from './paste.ts'
import { properties } from './properties.ts'
import { slashMenu } from './slash-menu.ts'
import { taskViews } from './tasks.ts'
import { wordsOnly } from './words-only.ts'

function clipboardFor({ nodes, marks }: Schema): DOMSerializer {
  const looks = (types: object): Record<string, typeof copiedLook> =>
    Object.fromEntries(
      Object.keys(types)
        .filter((name) => name !== 'text')
        .map((name) => [name, copiedLook]),
    )
  return new DOMSerializer(looks(nodes), looks(marks))
}

/** Stet's own changes are fitted into the undo order by how deep it is, so it must not drop its oldest steps. */
const UNDO_DEPTH = 100_000

export class Editor {
  private readonly history = history({ depth: UNDO_DEPTH })

  constructor(
    home: HTMLElement,
    private readonly context: PageContext,
    private readonly plugins: readonly Plugin[],
  ) {
    context.view = new EditorView(home, {
      ...this.propsFor(context.connection.sync.first),
      editable: () => context.mayWrite,
      attributes: {
        role: 'textbox',
        'aria-multiline': 'true',
        'aria-label': context.opened.document,
        'aria-readonly': String(!context.mayWrite),
        tabindex: '0',
      },
      scrollMargin: 80,
      scrollThreshold: 80,
      dispatchTransaction(this: EditorView, transaction) {
        const { doc } = this.state
        this.updateState(this.state.apply(transaction))
        if (this.state.doc !== doc && !isRemote(transaction)) context.connection.noteTyping()
      },
    })
  }

  /** All that depends on the schema. */
  private propsFor(doc: Node, selection?: Selection): DirectEditorProps {
    const [{ context }, { schema }] = [this, doc.type]
    const plugins = [
      ...(context.opened.isWordsOnly ? [wordsOnly] : [slashMenu(context)]),
      ...this.plugins,
      this.history,
      peerCarets,
      keepStructure,
      keepLockedDatabases(context),
      pastePlugin(context),
      linkPlugin(context),
      properties,
      ...keyPlugins(schema, (op) => context.run({ op }, null), databaseKeys),
      gapCursor(),
      dropCursor({ color: 'var(--stet-accent)', width: 2 }),
    ]
    return {
      state: EditorState.create({ doc, plugins, ...(selection && { selection }) }),
      nodeViews: { ...taskViews(schema), ...databaseViews(context) },
      clipboardSerializer: clipboardFor(schema),
    }
  }

  show(doc: Node): void {
    const { view } = this.context
    const [{ state }, { schema }] = [view, doc.type]
    if (schema !== state.schema) {
      const same = schema.nodeFromJSON(state.doc.toJSON())
      const props = this.propsFor(same, Selection.fromJSON(same, state.selection.toJSON()))
      view.setProps({ ...props, state: withHistoryOf(state, props.state, this.history) })
    }
    view.dispatch(changeInto(view.state, doc))
  }
}
