import * as z from 'zod'
import { bodyOf, contentOf } from '../document/blocks.ts'
import { StetError } from '../document/errors.ts'
import { type Projected, projectDocument, toJson } from '../document/json.ts'
import { typeOf } from '../document/node.ts'
import { endOfBody } from '../document/schema/word.ts'
import { adapt } from '../formats/conversion/adapt.ts'
import { content, defineCommand, invalid, updateLinks } from './command.ts'
import { commonOf } from './compare.ts'
import { jsonNodes, readContent, readOptions } from './content.ts'
import { placeAt, put, tidy } from './placing.ts'

/** The engine adds the document that `from` names, unless the draft already began as a copy of its file. */
interface Copy {
  readonly original?: Projected
}

/** The engine starts a batch that begins with this command from a blank document, or from a copy of `from`. */
export const create = defineCommand({
  op: 'doc.create',
  help: 'Make the document, and any folders for it. It never overwrites, and may begin a batch.',
  args: {
    ...content,
    from: z
      .string()
      .optional()
      .describe('A document to copy or convert. With content, a Word template whose body that replaces'),
  },
  example: { content: '# Trip\n\nWe leave on Monday.' },
  run(draft, args) {
    if (!draft.options.isNew)
      throw new StetError('CONFLICT', 'The document exists already. To rewrite it, use block.replace on "doc".')
    const { original } = args as Copy
    const hasContent = args.nodes !== undefined || !!args.content
    if (args.from !== undefined && hasContent) {
      if (original || !draft.schema.traits.takesTemplates) throw invalid('from', 'Give "from" or content, not both.')
      const { nodes, replacing } = readContent(draft, args, draft.doc)
      draft.replace({ parent: bodyOf(draft.doc), from: 0, to: endOfBody(draft.doc) }, [])
      return void put(draft, placeAt(draft, 'doc', 'end'), nodes, replacing)
    }
    if (args.from !== undefined && !original) return
    const converts = original && [original, draft].some(({ schema }) => schema.traits.fixedByFormat)
    const given = original && !converts ? { nodes: toJson(original.doc).content ?? [] } : args
    const { declared, hints } = draft.schema
    const json = given.nodes && jsonNodes(draft, given)
    // With no schema declared, the nodes that a document is made from say which types it has.
    if (json && !declared && !hints.isShared)
      draft.schema = projectDocument({ type: 'doc', content: json }, draft.options).schema
    const body = bodyOf(draft.doc)
    const parent = typeOf(body.node)
    if (converts) put(draft, contentOf(body), adapt(commonOf(original, draft), parent, readOptions(draft)))
    else if (given.nodes !== undefined || args.content) {
      const { nodes, replacing } = readContent(draft, given, parent)
      put(draft, contentOf(body), nodes, replacing)
    }
    tidy(draft, body)
  },
})

export const rename = defineCommand({
  op: 'doc.rename',
  help: 'Rename or move the document, or a folder with all its files, with their history. It never overwrites.',
  args: { to: z.string().min(1).describe('The new path'), updateLinks },
  example: { to: 'archive/trip.json' },
  run(draft, args) {
    if (draft.options.isNew) throw invalid('to', 'Create the document under the name it should have.')
    draft.renameTo = args.to
    draft.updatesLinks ||= args.updateLinks === true
  },
})

const remove = defineCommand({
  op: 'doc.delete',
  help: 'Delete the document, with its review data. It counts as destructive, and history.undo brings it back.',
  args: { redirect: z.string().min(1).optional().describe('The document that the links to it are to lead to') },
  example: {},
  run(draft, { redirect }) {
    if (draft.options.isNew || draft.renameTo !== undefined)
      throw invalid('op', 'A batch cannot delete a document that it creates or renames.')
    draft.fate = 'deleted'
    draft.redirect = redirect
    draft.updatesLinks ||= redirect !== undefined
  },
})

export const docCommands = [create, rename, remove]
