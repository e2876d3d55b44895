/** A stock Tiptap editor under jsdom, as a person on a live document. */
import { JSDOM } from 'jsdom'
import { onTestFinished } from 'vitest'
import { joinAsPeer } from './servers.ts'

const { window } = new JSDOM('<!doctype html><body></body>', { pretendToBeVisual: true })
for (const name of [
  'window',
  'document',
  'navigator',
  'Node',
  'HTMLElement',
  'MutationObserver',
  'DOMParser',
  'getComputedStyle',
  'requestAnimationFrame',
  'cancelAnimationFrame',
  'innerHeight',
  'innerWidth',
]) {
  Object.defineProperty(globalThis, name, { value: name === 'window' ? window : window[name], configurable: true })
}
// jsdom lays nothing out, and ProseMirror asks where things are.
const box = { left: 0, top: 0, right: 0, bottom: 0 }
Object.assign(window.Range.prototype, { getClientRects: () => [], getBoundingClientRect: () => box })
Object.assign(window, { scrollBy() {} })
window.document.elementFromPoint = () => null

const { Editor } = await import('@tiptap/core')
const { StarterKit } = await import('@tiptap/starter-kit')
const { Collaboration } = await import('@tiptap/extension-collaboration')
const { CollaborationCaret } = await import('@tiptap/extension-collaboration-caret')

export async function openEditor(server, user = { id: 'u1', name: 'Person', color: '#112233' }) {
  const peer = await joinAsPeer(server)
  const element = window.document.body.appendChild(window.document.createElement('div'))
  const editor = new Editor({
    element,
    extensions: [
      StarterKit.configure({ undoRedo: false, trailingNode: false }),
      Collaboration.configure({ document: peer.ydoc }),
      CollaborationCaret.configure({ provider: peer.provider, user }),
    ],
  })
  onTestFinished(() => editor.destroy())

  /** The position before some text that stands in one text node. */
  const positionOf = (text) => {
    let found: number | undefined
    editor.state.doc.descendants((node, position) => {
      if (node.text?.includes(text)) found ??= position + node.text.indexOf(text)
    })
    return found
  }
  return {
    ...peer,
    editor,
    element,
    select(first, last = first) {
      editor.view.dom.focus()
      editor.commands.setTextSelection({ from: positionOf(first), to: positionOf(last) + last.length })
    },
    placeCaretAfter(text) {
      editor.view.dom.focus()
      editor.commands.setTextSelection(positionOf(text) + text.length)
    },
    type: (text) => editor.view.dispatch(editor.state.tr.insertText(text)),
    text: () => editor.getText({ blockSeparator: '\n' }),
  }
}
