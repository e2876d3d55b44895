/** The tools as the providers' APIs take them. */
import { commands } from '../engine/edit/commands.ts'
import type { Workspace } from '../engine/workspace.ts'
import { without } from '../formats/shorthand/attrs.ts'
import type { ReviewCommand } from '../review/review-draft.ts'
import { type JsonSchema, jsonSchemaOf } from '../tools/arguments.ts'
import { docExecute } from '../tools/execute.ts'
import { inputSchemaOf, toolsOf } from '../tools/index.ts'
import type * as Api from './api.d.ts'

export class AgentToolsTooLargeError extends Error {
  override readonly name = 'AgentToolsTooLargeError'
}

export class AgentToolsStrictError extends Error {
  override readonly name = 'AgentToolsStrictError'
}

const COMMON = /^(?:text\.|block\.(?:insert|replace|delete)$|section\.(?:replace|append)$|table\.setCell$)/
const MAX_SIZE = 60_000

function envelopeOf(named: readonly ReviewCommand[]): JsonSchema {
  const op = { type: 'string', enum: named.map((command) => command.op) }
  return {
    type: 'object',
    description: 'With the arguments that doc_describe gives for the command',
    properties: { op },
    required: ['op'],
    additionalProperties: true,
  }
}

function spelledOut({ op, help, args }: ReviewCommand): JsonSchema {
  const { properties, required = [] } = jsonSchemaOf(args)
  const common = { reason: { type: 'string' }, threadId: { type: 'string' } }
  return {
    type: 'object',
    description: help,
    properties: { op: { type: 'string', enum: [op] }, ...properties, ...common },
    required: ['op', ...required],
  }
}

function commandsSchema(style: NonNullable<Api.ToolsOptions['schema']>): JsonSchema {
  const all = [...commands.values()]
  if (style === 'envelope') return { type: 'array', items: envelopeOf(all) }
  const spelled = all.filter(({ op }) => style === 'full' || COMMON.test(op))
  const others = all.filter(({ op }) => !COMMON.test(op))
  return {
    type: 'array',
    items: { anyOf: [...spelled.map(spelledOut), ...(style === 'full' ? [] : [envelopeOf(others)])] },
  }
}

/** No object may have other keys. OpenAI also wants every key present, so there an optional one may be null. */
function strictSchema(schema: JsonSchema, needsAll: boolean, path: string): JsonSchema {
  if (schema.items) return { ...schema, items: strictSchema(schema.items, needsAll, path) }
  if (schema.type !== 'object' && !schema.anyOf) return schema
  if (!schema.properties || schema.additionalProperties)
    throw new AgentToolsStrictError(`${path} takes any keys, so it cannot be strict.`)
  const entries = Object.entries(schema.properties).map(([name, property]) => {
    const strict = strictSchema(property, needsAll, `${path}.${name}`)
    const isNullable = needsAll && !schema.required?.includes(name)
    return [
      name,
      isNullable
        ? { ...strict, type: [strict.type, 'null'], ...(strict.enum && { enum: [...strict.enum, null] }) }
        : strict,
    ]
  })
  return {
    ...schema,
    properties: Object.fromEntries(entries),
    required: needsAll ? Object.keys(schema.properties) : (schema.required ?? []),
    additionalProperties: false,
  }
}

export function toolDefinitions(
  workspace: Workspace,
  options: Api.ToolsOptions & { format: string },
): (Api.AnthropicTool | Api.OpenAITool)[] {
  const { format, schema: style = 'mixed', strict = false, maxSize = MAX_SIZE } = options
  if (format !== 'anthropic' && format !== 'openai') throw new TypeError('"format" is "anthropic" or "openai".')
  if (!['mixed', 'envelope', 'full'].includes(style)) throw new TypeError('"schema" is "mixed", "envelope" or "full".')
  const strictNames = strict === true ? ['doc_read', 'doc_describe'] : strict || []
  return toolsOf(workspace).map((tool) => {
    const { name, description } = tool
    const { properties, required = [] } = inputSchemaOf(tool)
    const loose = {
      type: 'object',
      properties: {
        ...properties,
        ...(properties!.document && {
          document: { type: 'string', description: 'Only for another document than the open one' },
        }),
        ...(tool === docExecute && { commands: commandsSchema(style) }),
      },
      required: required.filter((argument) => argument !== 'document'),
    }
    const size = JSON.stringify(loose).length
    if (style === 'full' && tool === docExecute && size > maxSize)
      throw new AgentToolsTooLargeError(
        `The schema of ${name} has ${size} characters, and the limit is ${maxSize}. Use "mixed".`,
      )
    const isStrict = strictNames.includes(name)
    const schema = (isStrict ? strictSchema(loose, format === 'openai', name) : loose) as Api.ObjectSchema
    return format === 'openai'
      ? { type: 'function', name, description, parameters: schema, strict: isStrict }
      : { name, description, input_schema: schema, ...(isStrict && { strict: true }) }
  })
}

/** Arguments for scripts, which the built-in assistant has no use for. */
const UNNEEDED = ['field', 'revision', 'idempotencyKey', 'limit']

/** The shortest form, for the built-in assistant. */
export function briefDefinitions(workspace: Workspace): Api.AnthropicTool[] {
  return toolsOf(workspace).map((tool) => {
    const { properties = {}, required = [] } = inputSchemaOf(tool)
    const schema = {
      type: 'object' as const,
      properties: {
        ...without(properties, ...UNNEEDED),
        ...(properties.document && {
          document: {
            type: 'string',
            ...(/folder/.test(properties.document.description ?? '') && { description: 'Or a folder or glob' }),
          },
        }),
      },
      required: required.filter((argument) => argument !== 'document'),
    }
    return { name: tool.name, description: tool.description, input_schema: schema }
  })
}
