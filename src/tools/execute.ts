import * as z from 'zod'
import type { Command } from '../commands/command.ts'
import { commands } from '../commands/index.ts'
import { limitExceeded, quote, StetError } from '../document/errors.ts'
import { nearestNames } from '../document/find.ts'
import { execute, type Step } from '../engine/execute.ts'
import { type JsonSchema, jsonSchemaOf, parseArguments } from './arguments.ts'
import { defineTool, document, field } from './tool.ts'

const reason = z.string().optional().describe('Why; kept in the history')

export function findCommand(op: unknown, argument: string): Command {
  const command = commands.get(op as string)
  if (command) return command
  const nearest = nearestNames(String(op ?? ''), [...commands.keys()], String, 3)
  const problem = op == null ? 'A command needs "op"' : `There is no command ${quote(String(op))}`
  throw new StetError('INVALID_ARGUMENT', `${problem}. Nearest: ${nearest.join(', ')}; doc_describe lists them all.`, {
    argument,
    nearest,
  })
}

const shapes = new Map<Command, z.ZodRawShape>()

function parseStep({ op, ...given }: Record<string, unknown>, index: number): Step {
  try {
    const command = findCommand(op, 'op')
    if (!shapes.has(command)) shapes.set(command, { ...command.args, reason })
    return { command, args: parseArguments(command.op, shapes.get(command)!, given) }
  } catch (error) {
    throw error instanceof StetError ? error.with({ command: index }) : error
  }
}

/** One flat object with every command's arguments: clients mangle unions, and drop what a schema does not list. */
function commandSchema(): JsonSchema {
  const all = jsonSchemaOf(Object.assign({}, ...[...commands.values()].map((command) => command.args), { reason }))
  const properties = Object.entries(all.properties!).map(([name, { description: _, ...property }]) => [name, property])
  return {
    type: 'object',
    properties: { op: { type: 'string', enum: [...commands.keys()] }, ...Object.fromEntries(properties) },
    required: ['op'],
  }
}

export const docExecute = defineTool({
  name: 'doc_execute',
  title: 'Edit a document',
  description: `Edit a document with a batch of commands: all land or none, and nothing else changes. A small edit needs no read first: {"op":"text.replace","find":"at six","replace":"at ten"}.
find: plain text as a reader sees it, within one block; must match once unless all or occurrence (from 1) is given; target or section narrows it. replace: literal text. content: Markdown, plus :highlight[text]{color=red} and the like (see doc_describe). target, through (block.*: last of a run), to: block ids from a read, search or result, good for the whole batch. section: a heading's text. position defaults to after, or the document's end.
text.replace(find,replace) text.format(find|target,mark,attrs?,remove?) text.insert(content,find|target,position?) link.set(href,find|from)
block.insert(content,target?|section?,position?) block.replace(target|"doc",content) block.delete(target) block.move(target,to,position?) block.set(target,type?,attrs?)
section.replace/append(section,content) section.delete(section) section.move(section,to,position?) section.setLevel(section,level) list.indent/outdent(target)
table.setCell(target=row id,column=header text|columnIndex from 1,content) table.addRow(target,cells) table.deleteRow(target) table.addColumn(target,cells,column?) table.deleteColumn(target,column)
doc.create(content|from) doc.rename(to)`,
  readOnly: false,
  args: {
    document,
    field,
    commands: z.array(z.record(z.string(), z.unknown())).min(1),
    mode: z.enum(['apply', 'preview']).optional(),
    reason,
    revision: z.string().optional().describe('Refuse if the document is no longer at this revision'),
  },
  listedAs: () => ({ commands: { type: 'array', items: commandSchema() } }),
  async run(call, { commands: given, ...request }) {
    const { maxCommands } = call.caller.workspace.limits
    if (given.length > maxCommands) throw limitExceeded('The batch has too many commands', maxCommands, given.length)
    return execute(call, { ...request, steps: given.map(parseStep) })
  },
})
