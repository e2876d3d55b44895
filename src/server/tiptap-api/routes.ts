/** The routes of Tiptap's AI Toolkit, but for the stream. */
import * as z from 'zod'
import { projectDocument } from '../../document/json.ts'
import { contentIn, EditOutput, InsertOutput, insertContent, ThreadEditOutput } from './editing.ts'
import { Job, type JobBody, type Origin, schemaIn } from './job.ts'
import { DocumentOutput, readRange, readSelection, readThreads, SelectionOutput, ThreadOutput } from './reading.ts'
import {
  CommentsOptions,
  DocumentJson,
  DocumentV4,
  Format,
  jsonSchema,
  outcome,
  Range,
  reading,
  source,
  ToolV4,
  withContext,
} from './shapes.ts'
import {
  assertUsable,
  CONDUCT,
  definitionOf,
  editThreads,
  formatPrompt,
  getThreads,
  proofreader,
  readDocument,
  systemPrompt,
  TOOLKIT,
  type ToolkitTool,
  tiptapEdit,
  toolNamed,
  type Version,
} from './toolkit.ts'

export interface Route<Body extends z.ZodType = z.ZodType> {
  readonly path: string
  readonly summary: string
  readonly body: Body
  readonly answer: z.ZodType
  run(origin: Origin, body: z.output<Body>): Promise<object>
}

const route = <Body extends z.ZodType>(definition: Route<Body>): Route => definition
const hasComments = ({ callers }: Origin): boolean => callers.workspace.hasComments
const comments = { experimental_commentsOptions: CommentsOptions.nullish() }

export async function openFor(origin: Origin, tool: ToolkitTool, body: JobBody): Promise<Job> {
  assertUsable(tool, body.format, hasComments(origin))
  return Job.open(origin, body, tool.needsCloud)
}

/** Version 3 always gives an inline document back, for callers that keep whatever comes. */
export async function finish(job: Job, version: Version): Promise<{ docChanged: boolean; document: object | null }> {
  const { docChanged } = job
  await job.call.pause()
  const document = docChanged ? await job.content() : version === 3 ? (job.body.document ?? null) : null
  await job.call.pause()
  return { docChanged, document }
}

const answered = async (job: Job, output: Promise<object>): Promise<object> => ({
  output: await output,
  ...(await finish(job, 3)),
})

export const ExecuteV3 = withContext({
  toolName: z.string(),
  input: z.unknown().optional(),
  toolConfig: z.unknown().optional(),
  ...source,
  ...reading,
  ...comments,
})

export const ExecuteV4 = withContext({
  tool: ToolV4,
  document: DocumentV4.optional(),
  user: z.string().max(200).nullish(),
  field: z.string().nullish(),
  ...reading,
})

/** A request of version 4 in the terms of version 3. */
export function jobBodyOf({ document, user, field, tool: { config }, ...body }: z.output<typeof ExecuteV4>): JobBody {
  return {
    ...body,
    chunkSize: config?.chunkSize ?? body.chunkSize,
    reviewOptions: body.reviewOptions ?? config?.reviewOptions,
    experimental_commentsOptions: config && { threadData: config.threadData, commentData: config.commentData },
    ...(document?.type === 'inline' && { document: document.content }),
    ...(document?.type === 'cloud' && {
      experimental_documentOptions: { documentId: document.id, userId: user, field },
    }),
  }
}

const Definition = z.object({
  name: z.string(),
  description: z.string(),
  inputSchema: z.record(z.string(), z.unknown()),
})
const AnyOutput = z.union(TOOLKIT.map(({ output }) => output))

function definitions(version: Version): Route {
  const promptKey = version === 3 ? 'prompt' : 'systemPrompt'
  return route({
    path: `/v${version}/ai/toolkit/${version === 3 ? 'tools' : 'fetch-tools'}`,
    summary: 'The tools, and a system prompt',
    body: withContext({
      tools: z.record(z.string(), z.union([z.boolean(), z.looseObject({ meta: z.string().optional() })])).default({}),
      operationMeta: z.string().default(''),
      format: reading.format,
    }),
    answer: z.object({ [promptKey]: z.string(), tools: z.array(Definition) }),
    async run(origin, body) {
      const isOn = (tool: ToolkitTool): boolean => {
        const name = tool.names[version]
        return name !== undefined && !!(body.tools[name] ?? (version === 3 && tool.isOnByDefault))
      }
      const metaOf = (tool: ToolkitTool): string =>
        (body.tools[tool.names[version]!] as { meta?: string } | undefined)?.meta ?? body.operationMeta
      const enabled = TOOLKIT.filter(isOn)
      for (const tool of enabled) assertUsable(tool, body.format, hasComments(origin))
      return {
        [promptKey]: systemPrompt(body.format, schemaIn(body)),
        tools: enabled.map((tool) => definitionOf(tool, version, body.format, metaOf(tool))),
      }
    },
  })
}

const tools = [
  definitions(3),
  route({
    path: '/v3/ai/toolkit/schema-awareness-prompt',
    summary: 'A system prompt about the schema',
    body: withContext({ format: reading.format }),
    answer: z.object({ prompt: z.string() }),
    run: async (_, body) => ({ prompt: systemPrompt(body.format, schemaIn(body)) }),
  }),
  route({
    path: '/v3/ai/toolkit/execute-tool',
    summary: 'Run a tool',
    body: ExecuteV3.refine((body) => body.input !== undefined, { path: ['input'], message: 'Required' }),
    answer: z.object({
      output: AnyOutput,
      toolResult: DocumentOutput.nullable(),
      docChanged: z.boolean(),
      document: DocumentJson.nullable(),
    }),
    async run(origin, body) {
      const tool = toolNamed(3, body.toolName)
      const job = await openFor(origin, tool, body)
      const output = await tool.run(job, body.input, {})
      return { output, toolResult: tool === readDocument ? output : null, ...(await finish(job, 3)) }
    },
  }),
  definitions(4),
  route({
    path: '/v4/ai/toolkit/execute-tool',
    summary: 'Run a tool',
    body: ExecuteV4,
    answer: z.object({
      tool: z.object({ name: z.string(), output: AnyOutput }),
      docChanged: z.boolean(),
      document: DocumentJson.nullable(),
    }),
    async run(origin, body) {
      const { name, input, config } = body.tool
      const tool = toolNamed(4, name)
      const job = await openFor(origin, tool, jobBodyOf(body))
      return { tool: { name, output: await tool.run(job, input, config ?? {}) }, ...(await finish(job, 4)) }
    },
  }),
]

function workflow(name: string, task: string, tool?: ToolkitTool): Route {
  return route({
    path: `/v3/ai/toolkit/workflows/${name}`,
    summary: `The prompt and output schema of the ${name} workflow`,
    body: z.object({ format: Format.default(tool?.needsShorthand ? 'shorthand' : 'json') }),
    answer: z.object({ systemPrompt: z.string(), outputSchema: z.record(z.string(), z.unknown()) }),
    async run(origin, { format }) {
      if (tool) assertUsable(tool, format, hasComments(origin))
      const { schema } = projectDocument({ type: 'doc' }, { maxDepth: 1 })
      return {
        systemPrompt: [
          `${task} Answer with JSON that fits the output schema. ${CONDUCT}`,
          tool?.description,
          formatPrompt(format, schema),
        ]
          .filter(Boolean)
          .join('\n\n'),
        outputSchema: jsonSchema(tool?.input(format, '') ?? z.object({ content: contentIn(format) })),
      }
    },
  })
}

function execution(
  name: string,
  tool: ToolkitTool,
  output: z.ZodType,
  format: z.ZodType<z.output<typeof Format>> = reading.format,
): Route {
  return route({
    path: `/v3/ai/toolkit/execute-workflow/${name}`,
    summary: `Apply the output of the ${name} workflow`,
    body: withContext({ input: z.looseObject({}), ...source, ...reading, format, ...comments }),
    answer: outcome(output),
    async run(origin, body) {
      const job = await openFor(origin, tool, body)
      return answered(job, tool.run(job, body.input, {}))
    },
  })
}

const workflows = [
  workflow('edit', 'You are given a document and a task. Say which operations carry out the task.', tiptapEdit),
  workflow(
    'insert-content',
    'You are given a task, and perhaps a selection. Write the content that takes the place of the selection, and nothing else.',
  ),
  workflow(
    'proofreader',
    'You are given a document. Say which fixes correct its spelling, grammar and punctuation, and keep its wording and voice.',
    proofreader,
  ),
  workflow(
    'threads',
    'You are given a document, its comment threads and a task. Say which operations on the threads carry out the task.',
    editThreads,
  ),
  route({
    path: '/v3/ai/toolkit/read/read-document',
    summary: 'The nodes in a range, for a workflow',
    body: withContext({ range: Range.nullish(), ...source, ...reading }),
    answer: outcome(DocumentOutput),
    async run(origin, body) {
      const job = await Job.open(origin, body)
      return answered(job, readRange(job, body.range ?? undefined))
    },
  }),
  route({
    path: '/v3/ai/toolkit/read/read-selection',
    summary: 'What a range holds',
    body: withContext({ range: Range, ...source, ...reading }),
    answer: outcome(SelectionOutput),
    async run(origin, body) {
      const job = await Job.open(origin, body)
      return answered(job, readSelection(job, body.range))
    },
  }),
  route({
    path: '/v3/ai/toolkit/read/threads',
    summary: 'All threads',
    body: withContext({ ...source, format: Format }),
    answer: outcome(z.object({ threads: z.array(ThreadOutput).optional(), error: z.string().optional() })),
    async run(origin, body) {
      const job = await openFor(origin, getThreads, body)
      return answered(
        job,
        readThreads(job, 0, Infinity).then((read) =>
          read.success ? { threads: read.threads } : { error: read.error },
        ),
      )
    },
  }),
  route({
    path: '/v3/ai/toolkit/execute-workflow/insert-content',
    summary: 'Put content in place of a range',
    body: withContext({
      input: z.unknown().refine((input) => input !== undefined, 'Required'),
      range: Range.nullish(),
      ...source,
      ...reading,
    }),
    answer: outcome(InsertOutput),
    async run(origin, body) {
      const job = await Job.open(origin, body)
      return answered(job, insertContent(job, body.input, body.range ?? undefined))
    },
  }),
  execution('tiptap-edit', tiptapEdit, EditOutput),
  execution('proofreader', proofreader, EditOutput, z.literal('shorthand')),
  execution('threads', editThreads, ThreadEditOutput),
]

export const ROUTES: readonly Route[] = [...tools, ...workflows]
