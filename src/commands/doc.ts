import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import { bodyOf, contentOf } from '../document/blocks.ts'
import { StetError } from '../document/errors.ts'
import { projectDocument } from '../document/json.ts'
import { typeOf } from '../document/node.ts'
import { adapt } from '../formats/conversion/adapt.ts'
import { content, defineCommand, invalid } from './command.ts'
import { jsonNodes, readContent, readOptions } from './content.ts'
import { put, tidy } from './placing.ts'

/** What the engine gives in place of `from` when only one of the two is Markdown: the blocks in the common form. */
interface Conversion {
  readonly converted?: readonly Node[]
}

/** The engine starts a batch that begins with this command from a blank document, or from a copy of `from`. */
export const create = defineCommand({
  op: 'doc.create',
  help: 'Make the document, and any folders for it. It never overwrites, and may begin a batch.',
  args: {
    ...content,
    from: z.string().optional().describe('A document to copy: exactly, or converted to or from Markdown'),
  },
  example: { content: '# Trip\n\nWe leave on Monday.' },
  run(draft, args) {
    if (!draft.options.isNew)
      throw new StetError('CONFLICT', 'The document exists already. To rewrite it, use block.replace on "doc".')
    const hasContent = args.nodes !== undefined || !!args.content
    if (args.from !== undefined) {
      if (hasContent) throw invalid('from', 'Give "from" or content, not both.')
      return
    }
    const { declared, hints } = draft.schema
    const json = args.nodes && jsonNodes(draft, args)
    // With no schema declared, the nodes that a document is made from say which types it has.
    if (json && !declared && !hints.isShared)
      draft.schema = projectDocument({ type: 'doc', content: json }, draft.options).schema
    const body = bodyOf(draft.doc)
    const given = hasContent ? readContent(draft, args, typeOf(body.node)) : undefined
    const { converted } = args as Conversion
    if (given) put(draft, contentOf(body), given.nodes, given.replacing)
    else if (converted) put(draft, contentOf(body), adapt(converted, typeOf(body.node), readOptions(draft)))
    tidy(draft, body)
  },
})

const rename = defineCommand({
  op: 'doc.rename',
  help: 'Rename or move the document, with its history. It never overwrites.',
  args: { to: z.string().min(1).describe('The new path') },
  example: { to: 'archive/trip.json' },
  run(draft, args) {
    if (draft.options.isNew) throw invalid('to', 'Create the document under the name it should have.')
    draft.renameTo = args.to
  },
})

export const docCommands = [create, rename]
