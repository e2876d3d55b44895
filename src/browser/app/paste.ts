/** What is pasted or dropped from elsewhere is read by Stet, and then put in as typing is. */
import { Fragment, Slice } from 'prosemirror-model'
import { Plugin, TextSelection } from 'prosemirror-state'
import type { EditorView } from 'prosemirror-view'
import type { PageNode } from '../../server/editor-backend/protocol.d.ts'
import { HeldRange } from '../plugins/locations.ts'
import { withoutCutCallouts } from './callouts.ts'
import { fitInCell } from './cells.ts'
import type { PageContext } from './context.ts'
import { toast } from './dialogs.ts'
import { nodeFor } from './editing.ts'
import { fitPasted } from './fit-pasted.ts'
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

/** Markdown and HTML drop the spaces at a paragraph's ends, which keep pasted words apart from those around them. */
function withEndSpaces(content: Fragment, text: string): Fragment {
  const paragraph = content.firstChild!
  if (content.childCount > 1 || sortOf(specOf(paragraph)) !== 'paragraph') return content
  const space = (end: RegExp): Fragment =>
    Fragment.from(end.test(text) && !end.test(paragraph.textContent) ? paragraph.type.schema.text(' ') : null)
  return Fragment.from(paragraph.copy(space(/^ /).append(paragraph.content).append(space(/ $/))))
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
  const slice = sliceOf(withEndSpaces(content, text))
  if (!fitPasted(tr.setSelection(TextSelection.near(doc.resolve(from))), slice)) tr.replaceSelection(slice)
  if (selection.from !== from) tr.setSelection(selection.map(tr.doc, tr.mapping))
  view.dispatch(tr.scrollIntoView().setMeta('uiEvent', 'paste'))
}

function pasteOwn({ state: { tr }, dispatch }: EditorView, slice: Slice): boolean {
  const isFitted = fitPasted(tr, slice)
  if (isFitted) dispatch(tr.scrollIntoView().setMeta('uiEvent', 'paste'))
  return isFitted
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
      transformPasted(copied, { state, dragging }) {
        const slice = withoutCutCallouts(copied)
        // A paste is fitted later, as its cells may fill those of the table.
        return dragging ? fitInCell(slice, state.selection.$from) : slice
      },
      handlePaste(view, { clipboardData }, slice) {
        const isTaken = take(view, clipboardData) || pasteOwn(view, slice)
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
