import * as z from 'zod'
import { DATABASE_NOTATION } from '../databases/blocks.ts'
import { lacksHooks } from '../databases/effects.ts'
import { projectDocument } from '../document/json.ts'
import { faultWarning } from '../document/schema/faults.ts'
import type { DocumentSchema } from '../document/schema/schema.ts'
import { UNSEEN, WRAPPER } from '../document/schema/word.ts'
import { commands, fitsSchema } from '../engine/edit/commands.ts'
import type { Caller } from '../engine/session/caller.ts'
import { whyReadOnly } from '../engine/session/rights.ts'
import type { ReviewCommand } from '../review/review-draft.ts'
import { jsonSchemaOf } from './arguments.ts'
import { commandParser } from './execute.ts'
import { defineTool, document, field } from './tool.ts'

const IDS =
  '[#id] stands before each block, item and row. An id alone on a line names the list, table or quote below it, or else an empty paragraph.'
const SUGGESTIONS =
  'A line <!-- stet suggestion=… --> under a block shows a pending suggestion. It is not part of the text.'

const NOTATION = [
  'Content is Markdown, with tables, tasks (- [x]), ~~strikethrough~~, $formulas$, <br>, <u>, <sub> and <sup> where the schema has them. Other HTML stays text.',
  IDS,
  'Other marks and inline nodes: :type[text]{attr=value}, such as :highlight[soon]{color=yellow}, :textStyle[red text]{color=red} or :mention[Ann]{id=u1}.',
  'Other blocks: a line :::type{attr=value}, the content, and a line ::: . A paragraph or heading can end in {textAlign=center}.',
  'Blocks nest, as in :::details\n:::detailsSummary\nTitle\n:::\n:::detailsContent\nText\n:::\n:::',
  DATABASE_NOTATION,
  'In a whole table, < continues the cell on its left and ^ the cell above.',
  SUGGESTIONS,
  'What a read hides (ids, widths, defaults) survives when you write the block back.',
]

const MARKDOWN_NOTATION = [
  'Content is Markdown as the file has it: tables, tasks, ~~strikethrough~~, $formulas$, footnotes, > [!NOTE] alerts, reference links and raw HTML.',
  IDS,
  'Admonitions, callouts, tabs, ::: blocks and components hold ordinary blocks. The id before the first line names the whole container.',
  "Ids ({#id}, ^id), attributes and a task's state stay with their block. Formulas, template tags, wiki links, #tags and comments are kept as typed.",
  'With "all", text.replace changes prose. "in" adds titles (in front matter), aliases (of wiki links), code and urls.',
  'For front matter use meta.set, meta.add and meta.remove.',
  'A file cannot hold underline, colour, alignment, merged cells or a cell of several blocks. Write <br> in a cell, and raw HTML for the rest.',
  SUGGESTIONS,
]

const WORD_NOTATION = [
  'Content is Markdown, with tables, footnotes ([^a] and "[^a]: Text."), <br>, <u>, <sub>, <sup> and :highlight[text]{color=yellow}. Fonts and styles are not shown: new text takes those of its neighbours.',
  IDS,
  'A number before a paragraph, such as 4.2 or (a), is drawn by Word and is not text, so leave it out of "find". "section" takes one: 4.2(a). Begin a new clause with its number to make it like its neighbours.',
  ':ins[text]{by=Ann} and :del[text]{by=Ann} are pending tracked changes, and {deletedBy=Ann} marks a deleted paragraph end. "find" sees the text with all of them accepted. Never write them: use "mode": "suggest".',
  ':hidden[text] is hidden from a person who reads the document.',
  'Text boxes follow the paragraph that has their :object. Headers, footers and notes follow the body.',
  'block.set with {"attrs": {"style": NAME}} sets one of "styles".',
  'In a whole table, < continues the cell on its left and ^ the cell above. A table with several paragraphs in a cell is shown as :::table, :::tableRow and :::tableCell.',
]

export const notationFor = (schema: DocumentSchema): string[] =>
  schema.hints.native ? WORD_NOTATION : schema.hints.dialect ? MARKDOWN_NOTATION : NOTATION

function describeTypes(schema: DocumentSchema, sort: 'nodes' | 'marks'): Record<string, object> {
  const types = schema[sort]
  const describe = (type: string): object => {
    const notes = schema.declared?.notes.get(type)
    const attrs = types
      .attrNames(type)
      .filter((name) => !name.startsWith('_') && !(schema.hints.native && /^(?:depth|start)$/.test(name)))
    const values = attrs.flatMap((name) => (notes?.values[name]?.enum ? [[name, notes.values[name].enum]] : []))
    const content = (): string | undefined =>
      schema.nodes.spec(type)?.spec.content ?? [...(schema.survey.nodes.get(type)?.children ?? [])].join(' | ')
    return {
      description: notes?.description,
      ...(sort === 'nodes' && { inline: schema.isInline(type) || undefined, content: content() || undefined }),
      ...(attrs.length > 0 && { attrs }),
      ...(values.length > 0 && { values: Object.fromEntries(values) }),
    }
  }
  return Object.fromEntries(
    types
      .names()
      .filter((type) => !schema.hints.native || (type !== UNSEEN && type !== WRAPPER))
      .map((type) => [type, describe(type)]),
  )
}

function availability(caller: Caller, command: ReviewCommand, schema: DocumentSchema, takesUploads: boolean): object {
  const { hooks, options } = caller.workspace
  if (lacksHooks(hooks, command.hooks)) return { available: false, reason: 'runtime' }
  if (
    whyReadOnly(caller, command.comments) ||
    (command.comments && options.comments === false) ||
    (command.uploads && !takesUploads)
  )
    return { available: false, reason: 'host' }
  return fitsSchema(command, schema) ? { available: true } : { available: false, reason: 'schema' }
}

export const docDescribe = defineTool({
  name: 'doc_describe',
  title: 'Describe the schema or a command',
  description:
    "A document's node and mark types, the notation for those Markdown lacks, and the commands. With command: its arguments and an example.",
  readOnly: true,
  args: {
    document: document.optional(),
    field,
    command: z.string().optional().describe('An op, such as table.addRow'),
  },
  async run({ caller }, args) {
    const { workspace } = caller
    const { doc, schema } =
      args.document === undefined
        ? projectDocument({ type: 'doc' }, { ...workspace.limits, declared: workspace.options.declared })
        : await caller.use(args.document, args, (stored) => stored.read())
    const takesUploads =
      args.document === undefined || !!(await workspace.uploadTargetOf(args.document).catch(() => {}))
    if (args.command !== undefined) {
      const command = commandParser.find(args.command, 'command')
      const { op, help, example } = command
      return {
        op,
        help,
        ...availability(caller, command, schema, takesUploads),
        arguments: jsonSchemaOf(command.args),
        example: { op, ...example },
      }
    }
    const warning = args.document && faultWarning(doc, schema)
    return {
      schema: {
        family: schema.family.name,
        declared: !!schema.declared,
        nodes: describeTypes(schema, 'nodes'),
        marks: describeTypes(schema, 'marks'),
      },
      styles: schema.hints.native?.styleNames(),
      notation: notationFor(schema),
      commands: [...commands.values()].map((command) => ({
        op: command.op,
        help: command.help,
        ...availability(caller, command, schema, takesUploads),
      })),
      ...(warning && { warnings: [warning] }),
    }
  },
})
