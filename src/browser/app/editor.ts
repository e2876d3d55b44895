import { gapCursor } from 'prosemirror-gapcursor'
import { DOMSerializer, type Schema } from 'prosemirror-model'
import { EditorState, type Plugin } from 'prosemirror-state'
import { EditorView } from 'prosemirror-view'
import { initProseMirrorDoc, redo, undo, yCursorPlugin, ySyncPlugin, yUndoPlugin } from 'y-prosemirror'
import { schemaFrom } from '../../server/editor-backend/page-schema.ts'
import { h } from '../plugins/dom.ts'
import { followWords } from './caret.ts'
import { keepCells } from './cells.ts'
import type { PageConnection } from './connection.ts'
import type { PageContext } from './context.ts'
import { databaseViews } from './databases.ts'
import { editingPlugins } from './editing.ts'
import { copiedLook, dress } from './look.ts'
import { taskViews } from './tasks.ts'
import { editLink, uploadImage } from './toolbar.ts'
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

/** An editor on the Y.Doc, with the schema that this has now. */
export function createEditor(
  home: HTMLElement,
  context: PageContext,
  connection: PageConnection,
  plugins: Plugin[],
): EditorView {
  const { ydoc, provider } = connection
  const fragment = ydoc.getXmlFragment('default')
  const schema = schemaFrom(JSON.parse(ydoc.getMap<string>('meta').get('schema')!), dress)
  const { doc, mapping } =
    fragment.length > 0
      ? initProseMirrorDoc(fragment, schema)
      : { doc: schema.topNodeType.createAndFill()!, mapping: new Map() }
  const cursors = {
    cursorBuilder: ({ name }: { name: string }) => h('span', { class: 'stet-caret peer', 'data-name': name }),
    selectionBuilder: () => ({ class: 'stet-selected' }),
  }
  const takesImage = (files: FileList | undefined): boolean => {
    const image = [...(files ?? [])].find(({ type }) => type.startsWith('image/'))
    if (image) uploadImage(context, image)
    return !!image
  }
  const state = EditorState.create({
    doc,
    plugins: [
      ySyncPlugin(fragment, { mapping }),
      yCursorPlugin(provider.awareness!, cursors),
      yUndoPlugin(),
      ...plugins,
      ...(context.opened.isWordsOnly ? [wordsOnly] : []),
      keepCells,
      followWords,
      ...editingPlugins(schema, (op) => context.run({ op }, null), {
        'Mod-z': undo,
        'Mod-y': redo,
        'Mod-Shift-z': redo,
        'Mod-k': editLink,
      }),
      gapCursor(),
    ],
  })
  return new EditorView(home, {
    state,
    editable: () => context.mayWrite,
    attributes: {
      role: 'textbox',
      'aria-multiline': 'true',
      'aria-label': context.opened.document,
      'aria-readonly': String(!context.mayWrite),
      tabindex: '0',
    },
    nodeViews: { ...taskViews(schema), ...databaseViews(context) },
    clipboardSerializer: clipboardFor(schema),
    scrollMargin: 80,
    scrollThreshold: 80,
    handlePaste: (_, { clipboardData }) =>
      !clipboardData?.types.includes('text/plain') && takesImage(clipboardData?.files),
    handleDrop: (_, { dataTransfer }) => takesImage(dataTransfer?.files),
    handleClick(_view, _position, event) {
      const link = (event.target as Element).closest('a[href]:not(.page-link)') as HTMLAnchorElement | null
      if (link && (event.metaKey || event.ctrlKey)) open(link.href, '_blank', 'noopener,noreferrer')
    },
    dispatchTransaction(this: EditorView, transaction) {
      connection.before(this.state.doc)
      this.updateState(this.state.apply(transaction))
    },
  })
}
