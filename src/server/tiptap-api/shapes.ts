/** The parts of requests and answers. They check requests, and the OpenAPI description is generated from them. */
import * as z from 'zod'
import { isObject } from '../../document/node.ts'

const record = z.record(z.string(), z.unknown())

export const Format = z.enum(['json', 'shorthand'])
const EditorContext = z
  .looseObject({ serializedSchema: z.looseObject({ nodes: record }) })
  .describe('From getEditorContext')
export const DocumentJson = z.looseObject({ type: z.string() })
export const Range = z
  .object({ from: z.int().min(0), to: z.int().min(0) })
  .refine(({ from, to }) => from <= to, '"from" is after "to"')
export const CommentsOptions = z.object({ threadData: record.optional(), commentData: record.optional() })

export const ReviewOptions = z.object({
  mode: z.enum(['disabled', 'trackedChanges']).default('disabled'),
  trackedChangesOptions: z.object({ userId: z.string().nullish(), userMetadata: record.nullish() }).nullish(),
})

export const DocumentOptions = z.object({
  documentId: z.string().min(1),
  userId: z.string().max(200).nullish(),
  field: z.string().nullish(),
})

const context = {
  editorContext: EditorContext.optional(),
  schemaAwarenessData: EditorContext.optional().describe('The older name of editorContext'),
}
export const source = { document: DocumentJson.nullish(), experimental_documentOptions: DocumentOptions.nullish() }
export const reading = {
  format: Format.default('json'),
  chunkSize: z.int().min(1).default(32_000),
  reviewOptions: ReviewOptions.nullish(),
}

export const withContext = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape & typeof context> =>
  z
    .object({ ...shape, ...context })
    .refine(
      (body: { editorContext?: unknown; schemaAwarenessData?: unknown }) =>
        body.editorContext ?? body.schemaAwarenessData,
      { path: ['editorContext'], message: 'Required' },
    )

export const DocumentV4 = z.discriminatedUnion('type', [
  z.object({ type: z.literal('cloud'), id: z.string().min(1) }),
  z.object({ type: z.literal('inline'), content: DocumentJson }),
])

export const ToolV4 = z.object({
  name: z.string(),
  input: z.unknown().optional(),
  config: z
    .looseObject({
      ...CommentsOptions.shape,
      user: z.string().optional(),
      chunkSize: z.int().min(1).optional(),
      reviewOptions: ReviewOptions.nullish(),
    })
    .nullish(),
})

export const Content = z.union([z.array(record), z.string()])
export const outcome = <Output extends z.ZodType>(output: Output): z.ZodType =>
  z.object({ output, docChanged: z.boolean(), document: DocumentJson.nullable() })

export const ErrorEnvelope = z.object({
  error: z.object({ message: z.string(), status: z.int(), code: z.string(), issues: z.array(record).optional() }),
})

/** The JSON Schema for a model or for OpenAPI. */
export function jsonSchema(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: 'input' })
  return rest
}

/** For OpenAI's strict mode, where every key is required, no other is allowed, and some keywords are unknown. */
export function strictJsonSchema(schema: z.ZodType): Record<string, unknown> {
  return JSON.parse(JSON.stringify(jsonSchema(schema)), (key, value) => {
    if (key === 'default' || key === 'minLength') return undefined
    return value?.properties
      ? { ...value, required: Object.keys(value.properties), additionalProperties: false }
      : value
  })
}

/** Their values are the caller's own data, where null means something. */
const DATA_KEY = /^(?:editorContext|schemaAwarenessData|document|input|threadData|commentData|userMetadata)$/

/** In a request, null is the same as leaving a setting out. */
export function withoutNulls(value: unknown, levels = 6): unknown {
  if (!isObject(value) || levels === 0) return value
  return Object.fromEntries(
    Object.entries(value)
      .filter(([key, one]) => one !== null || key === 'input')
      .map(([key, one]) => [key, DATA_KEY.test(key) ? one : withoutNulls(one, levels - 1)]),
  )
}
