import * as z from 'zod'
import { lacksHooks } from '../databases/effects.ts'
import { projectDocument } from '../document/json.ts'
import { faultWarning } from '../document/schema/faults.ts'
import type { DocumentSchema } from '../document/schema/schema.ts'
import { commands, fitsSchema } from '../engine/edit/commands.ts'
import type { Caller } from '../engine/session/caller.ts'
import { whyReadOnly } from '../engine/session/rights.ts'
import type { ReviewCommand } from '../review/review-draft.ts'
import { jsonSchemaOf } from './arguments.ts'
import { commandParser } from './execute.ts'
import { notationFor, shownAttrNames, shownTypes } from './notation.ts'
import { defineTool, document, field } from './tool.ts'

function describeTypes(schema: DocumentSchema, sort: 'nodes' | 'marks'): Record<string, object> {
  const describe = (type: string): object => {
    const notes = schema.declared?.notes.get(type)
    const attrs = shownAttrNames(schema, sort, type)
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
  return Object.fromEntries(shownTypes(schema, sort).map((type) => [type, describe(type)]))
}

function availability(caller: Caller, command: ReviewCommand, schema: DocumentSchema, takesUploads: boolean): object {
  const { hooks } = caller.workspace
  if (lacksHooks(hooks, command.hooks)) return { available: false, reason: 'runtime' }
  if (
    whyReadOnly(caller, command.comments) ||
    (command.comments && !caller.workspace.hasComments) ||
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
