/** Yjs moves or retypes a block by replacing it, which loses a caret inside. This finds it again by the text around it. */
import type { Node } from 'prosemirror-model'
import { type EditorState, Plugin, TextSelection } from 'prosemirror-state'
import { type Quote, quoteAt } from '../../document/quote.ts'
import { inText, isRemote, nearest, textOf } from '../plugins/locations.ts'

/** The caret as an empty quote, with `reach` characters of context. */
function caretQuote({ selection: { $head } }: EditorState, reach: number): Quote {
  const text = $head.parent.inlineContent ? textOf($head.parent) : ''
  const from = textOf($head.parent.cut(0, $head.parentOffset)).length
  const { prefix, suffix, ...rest } = quoteAt(text, { from, to: from })
  return { ...rest, prefix: prefix.slice(-reach), suffix: suffix.slice(0, reach) }
}

/** Where the caret of `old` belongs in `doc`. Blocks whose text is in `skipped` are left out. */
export function caretIn(doc: Node, old: EditorState, skipped?: ReadonlySet<string>): TextSelection | undefined {
  for (const quote of [caretQuote(old, 24), caretQuote(old, 4)]) {
    if (quote.prefix + quote.suffix === '') break
    const found = nearest(doc, old.selection.head, (node, position) =>
      node.isTextblock && !skipped?.has(textOf(node)) ? inText(node, position, quote) : undefined,
    )
    if (found) return TextSelection.create(doc, found.from)
  }
  return undefined
}

export const followWords = new Plugin({
  appendTransaction(transactions, old, state) {
    if (!transactions.some((one) => isRemote(one) && !one.getMeta('y-sync$').isUndoRedoOperation)) return null
    const [was, is] = [caretQuote(old, 4), caretQuote(state, 4)]
    const hasStayed = (was.prefix && was.prefix === is.prefix) || (was.suffix && was.suffix === is.suffix)
    if (hasStayed || was.prefix + was.suffix === '') return null
    const others = new Set<string>()
    old.doc.descendants((node) =>
      node.isTextblock ? node !== old.selection.$head.parent && !others.add(textOf(node)) : true,
    )
    const selection = caretIn(state.doc, old, others)
    return selection ? state.tr.setSelection(selection) : null
  },
})
