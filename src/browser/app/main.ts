/** The page of `stet open` and `stet serve`. */
import 'prosemirror-view/style/prosemirror.css'
import 'prosemirror-gapcursor/style/gapcursor.css'
import '../plugins/editor.css'
import './page.css'
import './document.css'
import './databases.css'
import { Plugin } from 'prosemirror-state'
import { schemaFrom } from '../../server/editor-backend/page-schema.ts'
import type { Opened } from '../../server/editor-backend/protocol.d.ts'
import { askPlugin } from '../plugins/ask.ts'
import { Client } from '../plugins/client.ts'
import { fill, h } from '../plugins/dom.ts'
import { reviewPlugin } from '../plugins/review.ts'
import { showCarets } from './carets.ts'
import { PageConnection } from './connection.ts'
import { PageContext } from './context.ts'
import { documentButtons, offerUndo } from './documents.ts'
import { Editor } from './editor.ts'
import { restorePosition } from './links.ts'
import { domSpecFor, pageUrl } from './look.ts'
import { Outline } from './outline.ts'
import { Sidebar } from './sidebar.ts'
import { Toolbar } from './toolbar.ts'

const part = (id: string): HTMLElement => document.getElementById(id)!
const query = new URLSearchParams(location.search)
const [name, field] = [query.get('document') ?? undefined, query.get('field') ?? undefined]

async function load(): Promise<Opened> {
  const response = await fetch(`/page/state?${new URLSearchParams({ document: name!, ...(field && { field }) })}`)
  if (!response.ok) throw new Error((await response.json()).error.message)
  return response.json()
}

function show(opened: Opened): void {
  const client = new Client({ document: opened.document, field })
  const connection = new PageConnection(client, opened.update, {
    view: () => context.view,
    show: (doc) => editor.show(doc),
    schemaFor: (spec) => schemaFrom(spec, domSpecFor),
    showCarets: (carets, base) => showCarets(context.view, carets, base),
    showStatus,
  })
  client.saver = connection
  const context = new PageContext(client, opened, connection)
  const [toolbar, outline] = [new Toolbar(context), new Outline(context)]
  const refresh = (): void => {
    toolbar.refresh(context.view.state)
    outline.refresh()
  }
  const editor = new Editor(part('paper'), context, [
    reviewPlugin(client, { margin: part('margin') }),
    askPlugin(client, { limit: Number(query.get('limit')) || undefined }),
    new Plugin({ view: () => ({ update: refresh }) }),
  ])
  function showStatus(text: string, isTrouble: boolean): void {
    const shown = context.mayWrite || isTrouble ? text : 'Read only'
    if (part('status').textContent !== shown) part('status').textContent = shown
    part('status').classList.toggle('trouble', isTrouble)
  }
  const { parent, document: own } = opened
  fill(part('name'), parent && h('a', { href: pageUrl(parent) }, parent), parent ? ` / ${own.split('/').at(-1)}` : own)
  document.title = `${own} · Stet`
  part('top').append(toolbar.element)
  part('side').prepend(...documentButtons(context), ...outline.elements)
  showStatus('Saved', false)
  refresh()
  restorePosition(context)
}

const sidebar = new Sidebar(part('side'), name)
try {
  if (!name) throw new Error('Choose a document from the list.')
  show(await load())
} catch (error) {
  document.body.classList.add('blank')
  fill(part('paper'), h('p', { class: 'stet hint' }, (error as Error).message))
}
sidebar.follow()
offerUndo()
