/** Making, renaming and deleting documents. */
import { Client } from '../plugins/client.ts'
import { button, h } from '../plugins/dom.ts'
import type { PageContext } from './context.ts'
import { askFor, confirmDialog, toast } from './dialogs.ts'
import { pageUrl } from './look.ts'

const ENDING = /\.(?:json|md|markdown|mdx|qmd|doc[xm]|dotx|yjs)$/i
/** What the page before this one has left to say, with the change that it can undo. */
const NEWS = 'stet-news'

type Result = { document?: string; changeId?: string; warnings?: string[] }

const change = (document: string, command: object): Promise<Result | undefined> =>
  new Client({ document }).send<Result>('file', { command }).catch((error: Error) => void toast(error.message))

/** A name without an ending gets that of the document that is open. */
const withEnding = (name: string, like = ''): string =>
  ENDING.test(name) || name.startsWith('collab:') ? name : name + (ENDING.exec(like)?.[0] ?? '.md')

export async function createDocument(current: string | undefined): Promise<void> {
  const name = await askFor('New document', 'Create', 'Name', current?.replace(/[^/:]*$/, ''))
  if (!name) return
  const text = name.replace(/.*[/:]/, '').replace(ENDING, '')
  const nodes = [{ type: 'heading', attrs: { level: 1 }, content: [{ type: 'text', text }] }]
  const document = withEnding(name, current)
  if (await change(document, { op: 'doc.create', nodes })) location.assign(pageUrl(document))
}

export async function createSubPage(context: PageContext): Promise<void> {
  const title = await askFor('New sub-page', 'Create', 'Title')
  const made = title && (await context.act<Result>('subPage', () => ({ title, at: context.locate() })))
  if (made) location.assign(pageUrl(made.document!))
}

async function rename({ opened: { document }, connection }: PageContext): Promise<void> {
  const name = await askFor('Rename', 'Rename', 'Name', document)
  if (!name || name === document) return
  await connection.save()
  const result = await change(document, { op: 'doc.rename', to: withEnding(name, document), updateLinks: true })
  if (result?.warnings) sessionStorage.setItem(NEWS, JSON.stringify({ message: result.warnings.join(' ') }))
  if (result) location.replace(pageUrl(result.document!))
}

async function remove({ opened: { document, parent }, connection }: PageContext): Promise<void> {
  if (!(await confirmDialog('Delete', 'Delete', h('p', {}, `Delete ${document}, with its comments and suggestions?`))))
    return
  await connection.save()
  const result = await change(document, { op: 'doc.delete' })
  if (!result) return
  const message = [`${document} has been deleted.`, ...(result.warnings ?? [])].join(' ')
  sessionStorage.setItem(NEWS, JSON.stringify({ message, document, changeId: result.changeId }))
  location.replace(parent ? pageUrl(parent) : '/')
}

export function offerUndo(): void {
  const { message, document, changeId } = JSON.parse(sessionStorage.getItem(NEWS) ?? '{}')
  sessionStorage.removeItem(NEWS)
  const undo = async (): Promise<unknown> =>
    (await change(document, { op: 'history.undo', changeId })) && location.assign(pageUrl(document))
  if (message) toast(message, ...(changeId ? [button('Undo', undo)] : []))
}

export function documentButtons(context: PageContext): HTMLElement[] {
  const { document, isWordsOnly } = context.opened
  const isFile = !document.startsWith('collab:')
  const buttons = [
    !isWordsOnly && button('Sub-page', () => createSubPage(context)),
    isFile && button('Rename', () => rename(context)),
    isFile && button('Delete', () => remove(context)),
  ]
  return context.mayWrite ? [h('h2', {}, 'This document'), h('div', { class: 'stet-buttons' }, ...buttons)] : []
}
