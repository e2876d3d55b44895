/** Checking arguments as clients really send them. */

import * as z from 'zod'
import { invalid } from '../commands/command.ts'
import { nearestNames } from '../document/nearest.ts'
import { isObject } from '../document/node.ts'

export interface JsonSchema {
  type?: string
  description?: string
  enum?: readonly unknown[]
  properties?: Record<string, JsonSchema>
  items?: JsonSchema
  required?: string[]
  [other: string]: unknown
}

/** The plainest JSON Schema that says what zod checks: strict clients reject much else, and each keyword costs tokens. */
export function jsonSchemaOf(shape: z.ZodRawShape): JsonSchema {
  const plain = ({
    type,
    description,
    enum: values,
    properties,
    items,
    required,
    additionalProperties,
  }: JsonSchema): JsonSchema => ({
    type: type!,
    ...(description && { description }),
    ...(values && { enum: values }),
    ...(items && { items: plain(items) }),
    ...(properties &&
      !additionalProperties && {
        properties: Object.fromEntries(Object.entries(properties).map(([name, property]) => [name, plain(property)])),
        ...(required && { required }),
      }),
  })
  return plain(z.toJSONSchema(z.object(shape), { io: 'input' }) as JsonSchema)
}

/** For these, empty text is a value: it deletes. For any other optional argument it means "not given". */
const MAY_BE_EMPTY = new Set(['replace', 'content'])

function parsed(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

/** Undoes what clients do to values: JSON sent as text, and text that looked like a number. */
function decode(value: unknown, schema: JsonSchema): unknown {
  if (!schema.type) return value
  if (schema.type === 'string') return typeof value === 'number' ? String(value) : value
  const decoded = typeof value === 'string' ? parsed(value) : value
  if (schema.type !== 'array') return decoded
  const items = Array.isArray(decoded) ? decoded : isObject(decoded) || schema.items!.enum ? [decoded] : undefined
  return items?.map((item) => decode(item, schema.items!)) ?? decoded
}

const compiled = new WeakMap<z.ZodRawShape, { schema: z.ZodObject; json: JsonSchema }>()

/** Throws INVALID_ARGUMENT, naming the argument, for one that is unknown, missing or of the wrong type. */
export function parseArguments<Shape extends z.ZodRawShape>(
  owner: string,
  shape: Shape,
  given: unknown,
): z.output<z.ZodObject<Shape>> {
  if (!compiled.has(shape)) compiled.set(shape, { schema: z.object(shape), json: jsonSchemaOf(shape) })
  const { schema, json } = compiled.get(shape)!
  const object = decode(given ?? {}, json)
  if (!isObject(object)) throw invalid('arguments', `The arguments of ${owner} must be an object.`)

  const known = Object.keys(shape)
  const args: Record<string, unknown> = {}
  for (const [name, value] of Object.entries(object)) {
    const isKnown = known.includes(name)
    const isBlank = value === '' && !(isKnown && (MAY_BE_EMPTY.has(name) || json.required?.includes(name)))
    if (value === null || value === undefined || isBlank) continue
    if (!isKnown)
      throw invalid(
        name,
        `${owner} has no argument "${name}". It takes: ${nearestNames(name, known, String, Infinity).join(', ')}.`,
      )
    args[name] = decode(value, json.properties![name]!)
  }
  const result = schema.safeParse(args)
  if (result.success) return result.data as z.output<z.ZodObject<Shape>>
  const { path, message, code } = result.error.issues[0]!
  const name = String(path[0])
  if (args[name] === undefined) throw invalid(name, `${owner} needs "${name}".`)
  const problem = code === 'too_small' && args[name] === '' ? 'it is empty' : message.replace(/^Invalid \w+: /, '')
  throw invalid(name, `"${path.join('.')}" of ${owner} is not valid: ${problem}.`)
}
