/** Front matter stays its own text, so that nothing in it is respelt, and is drawn as names with values. */
import { Plugin } from 'prosemirror-state'
import { Decoration, DecorationSet } from 'prosemirror-view'
import { specOf } from './look.ts'

export const properties = new Plugin({
  props: {
    decorations({ doc }) {
      const text = doc.firstChild && specOf(doc.firstChild).type === 'frontMatter' ? doc.firstChild.textContent : ''
      const parts = [...text.matchAll(/^(?:([\w"'][^:=\n]{0,60}[:=])(?=\s|$)|(?:---|\+\+\+)$\n?|(?: +|- ))/gm)].map(
        ({ 0: whole, 1: name, index }) =>
          Decoration.inline(index + 1, index + 1 + whole.length, {
            class: name ? 'property' : /^[ -] ?$|^ /.test(whole) ? 'continued' : 'fence',
          }),
      )
      return parts.length > 0 ? DecorationSet.create(doc, parts) : null
    },
  },
})
