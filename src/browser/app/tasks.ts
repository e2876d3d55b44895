import type { Schema } from 'prosemirror-model'
import type { NodeViewConstructor } from 'prosemirror-view'
import type { PageType } from '../../server/editor-backend/protocol.d.ts'
import { h } from '../plugins/dom.ts'
import { checkedAttrs, isChecked } from './editing.ts'
import { sortOf } from './look.ts'

const taskView: NodeViewConstructor = (first, view, getPos) => {
  const onchange = (): void => {
    const task = view.state.doc.nodeAt(getPos()!)!
    if (view.editable)
      view.dispatch(view.state.tr.setNodeMarkup(getPos()!, null, { ...task.attrs, ...checkedAttrs(task, box.checked) }))
    else box.checked = isChecked(task)
  }
  const box = h('input', {
    type: 'checkbox',
    'aria-label': 'Done',
    contenteditable: 'false',
    tabindex: -1,
    checked: isChecked(first),
    onchange,
  })
  const contentDOM = h('div')
  return {
    dom: h(first.isTextblock ? 'div' : 'li', { class: 'task' }, box, contentDOM),
    contentDOM,
    update(node) {
      if (node.type === first.type) box.checked = isChecked(node)
      return node.type === first.type
    },
    stopEvent: ({ target }) => target === box,
  }
}

export const taskViews = ({ nodes }: Schema): Record<string, NodeViewConstructor> =>
  Object.fromEntries(
    Object.values(nodes)
      .filter(({ spec, isLeaf }) => !isLeaf && /^(?:taskItem|checkListItem)$/.test(sortOf(spec as unknown as PageType)))
      .map(({ name }) => [name, taskView]),
  )
