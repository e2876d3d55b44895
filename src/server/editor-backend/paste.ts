/** Reads what a person pastes as `html.insert` and shorthand are read. It changes nothing: the page types the result. */
import * as z from 'zod'
import { readOptions } from '../../commands/content.ts'
import { bodyOf } from '../../document/blocks.ts'
import { marksOf, typeOf } from '../../document/node.ts'
import { isParagraph } from '../../document/schema/roles.ts'
import { adapt } from '../../formats/conversion/adapt.ts'
import { readHtml } from '../../formats/html/read.ts'
import { readShorthand } from '../../formats/shorthand/read.ts'
import { type Action, action } from './action-context.ts'
import { toPage } from './page-copy.ts'
import { withoutAdvice } from './plain-words.ts'

export const pasteActions: Record<string, Action> = {
  /** Gives no nodes for text without markup, whose lines and spaces then stay as they are. */
  paste: action({ html: z.string(), text: z.string() }, (context, { html, text }) =>
    context.read(({ doc, schema, memory, source }) => {
      const draft = context.caller.workspace.scratchDraft({ doc, schema, source }, memory)
      const [holder, options] = [typeOf(bodyOf(doc).node), readOptions(draft)]
      const nodes = html
        ? adapt(readHtml(html, options.maxDepth, draft.warn), holder, options)
        : readShorthand(text, holder, options).nodes
      const isPlain = nodes.every(
        (node) => isParagraph(node) && node.children.every((child) => child.isText && marksOf(child).length === 0),
      )
      return { nodes: isPlain && !html ? [] : nodes.map(toPage), warnings: [...draft.warnings].map(withoutAdvice) }
    }),
  ),
}
