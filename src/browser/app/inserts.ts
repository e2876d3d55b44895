/** The blocks that the slash menu offers. The toolbar has some of them too. */
import type { Command, EditorState } from 'prosemirror-state'
import { h } from '../plugins/dom.ts'
import type { PageContext } from './context.ts'
import { createSubPage } from './documents.ts'
import { nodeFor, setText, toggleWrap } from './editing.ts'
import { uploadImage } from './paste.ts'

export interface Insert {
  isPossible(state: EditorState): boolean
  run(context: PageContext): unknown
}

const byCommand = (command: Command): Insert => ({
  isPossible: (state) => command(state),
  run: ({ view }) => command(view.state, view.dispatch, view),
})

const needing = (sort: string, run: Insert['run']): Insert => ({
  isPossible: ({ schema }) => !!nodeFor(schema, sort),
  run,
})

function chooseImage(context: PageContext): void {
  const picker = h('input', {
    type: 'file',
    accept: 'image/*',
    onchange: () => uploadImage(context, picker.files![0]!),
  })
  picker.click()
}

export const INSERTS = {
  'Heading 1': byCommand(setText('heading', { level: 1 })),
  'Heading 2': byCommand(setText('heading', { level: 2 })),
  'Heading 3': byCommand(setText('heading', { level: 3 })),
  'Bullet list': byCommand(toggleWrap('bulletList')),
  'Numbered list': byCommand(toggleWrap('orderedList')),
  Tasks: byCommand(toggleWrap('taskList')),
  Quote: byCommand(toggleWrap('blockquote')),
  Code: byCommand(setText('codeBlock')),
  Table: needing('table', (context) =>
    context.insert({ op: 'block.insert', content: '| | | |\n|-|-|-|\n| | | |\n| | | |' }),
  ),
  Image: needing('image', chooseImage),
  Divider: needing('horizontalRule', ({ view: { state, dispatch } }) => {
    const rule = nodeFor(state.schema, 'horizontalRule')!.create()
    dispatch(state.tr.insert(state.selection.$from.before(), rule))
  }),
  Database: needing('databaseHeader', (context) =>
    context.insert({ op: 'database.create', title: 'Untitled', rows: [{}] }),
  ),
  'Sub-page': needing('paragraph', createSubPage),
} satisfies Record<string, Insert>
