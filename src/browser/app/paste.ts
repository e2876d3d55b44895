/** What is pasted or dropped from elsewhere is read by Stet, and then put in as typing is. */
import { Fragment, Slice } from 'prosemirror-model'
import { Plugin, TextSelection } from 'prosemirror-state'
import type { EditorView } from 'prosemirror-view'
import type { PageNode } from '../../server/editor-backend/protocol.d.ts'
import { HeldRange } from '../plugins/locations.ts'
import { fitInCell } from './cells.ts'
import type { PageContext } from './context.ts'
import { toast } from './dialogs.ts'
import { nodeFor } from './editing.ts'
import { sortOf, specOf } from './look.ts'

export function uploadImage(context: PageContext, file: File): void {
  const reader = new FileReader()
  reader.onload = () =>
    context.run({ op: 'image.uploadFile', name: file.name, data: String(reader.result).split(',')[1] }, null)
  reader.readAsDataURL(file)
}

/** A paragraph at either end joins the text that is there. Other blocks stay whole. */
function sliceOf(content: Fragment): Slice {
  const depthAt = (end: 'firstChild' | 'lastChild'): number => {
    let [node, depth] = [content[end]!, 1]
    while (specOf(node).type === 'blockContainer') [node, depth] = [node[end]!, depth + 1]
    return sortOf(specOf(node)) === 'paragraph' ? depth : 0
  }
  return new Slice(content, depthAt('firstChild'), depthAt('lastChild'))
}

async function contentFor({ client, view }: PageContext, html: string, text: string): Promise<Fragment> {
  try {
    const { nodes, warnings } = await client.send<{ nodes: PageNode[]; warnings: string[] }>('paste', { html, text })
    const content = Fragment.fromJSON(view.state.schema, nodes)
    if (warnings.length > 0) toast(warnings.join(' '))
    if (content.size > 0) return content
  } catch (error) {
    toast(`Only the plain text was pasted. ${(error as Error).message}`)
  }
  const { schema } = view.state
  const lines = text.split(/(?:\r?\n)+/)
  return Fragment.from(lines.map((line) => nodeFor(schema, 'paragraph')!.create(null, line ? schema.text(line) : null)))
}

async function insert(context: PageContext, html: string, text: string): Promise<void> {
  const { view } = context
  view.dispatch(view.state.tr.deleteSelection())
  // Keys that come before the answer belong after what is pasted.
  const place = new HeldRange(view.state)
  const content = await contentFor(context, html, text)
  const { tr, selection, doc } = view.state
  const { from } = place.in(doc)
  tr.setSelection(TextSelection.near(doc.resolve(from))).replaceSelection(
    fitInCell(sliceOf(content), doc.resolve(from)),
  )
  if (selection.from !== from) tr.setSelection(selection.map(tr.doc, tr.mapping))
  view.dispatch(tr.scrollIntoView().setMeta('uiEvent', 'paste'))
}

const isOwn = (html: string): boolean => html.includes('data-stet-type')

export function pastePlugin(context: PageContext): Plugin {
  let wantsPlainText = false
  /** False leaves it to the editor: its own content, code, and plain words. */
  const take = (view: EditorView, data: DataTransfer | null): boolean => {
    if (!data) return false
    // A code editor's HTML only colours its text.
    const [html, text] = [
      data.types.includes('vscode-editor-data') ? '' : data.getData('text/html'),
      data.getData('text/plain'),
    ]
    const image = [...data.files].find(({ type }) => type.startsWith('image/'))
    if (image && !text) uploadImage(context, image)
    else if (isOwn(html) || wantsPlainText || view.state.selection.$from.parent.type.spec.code) return false
    else if (html || /[\n*_`~[<#>|$]|^\s*(?:[-+]|\d+[.)]) /.test(text)) insert(context, html, text)
    else return false
    return true
  }
  return new Plugin({
    props: {
      handleKeyDown(_, { shiftKey, key }) {
        wantsPlainText = shiftKey && key.toLowerCase() === 'v'
      },
      // The editor would read it too, in vain, and its styles would be reported as breaches of the content policy.
      transformPastedHTML: (html) => (isOwn(html) ? html : ''),
      handlePaste(view, { clipboardData }) {
        const isTaken = take(view, clipboardData)
        wantsPlainText = false
        return isTaken
      },
      handleDrop(view, { dataTransfer, clientX: left, clientY: top }) {
        const position = !view.dragging && view.posAtCoords({ left, top })
        if (position) context.goTo(position.pos)
        return !!position && take(view, dataTransfer)
      },
    },
  })
}
