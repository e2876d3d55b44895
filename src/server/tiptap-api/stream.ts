/** `stream-tool`: a tool runs while its input is still arriving. */

import * as z from 'zod'
import { marksOf, typeOf } from '../../document/node.ts'
import { parsedInput } from '../../library/turn.ts'
import { HttpError } from '../http-error.ts'
import { editStep, operationResult } from './editing.ts'
import { OperationReader } from './framing.ts'
import { type Job, type JobBody, type Origin, validationFailed } from './job.ts'
import { ExecuteV3, ExecuteV4, finish, jobBodyOf, openFor } from './routes.ts'
import { withoutNulls } from './shapes.ts'
import { assertFewEnough, type ToolkitTool, tiptapEdit, toolNamed, type Version } from './toolkit.ts'

export type Emit = (type: string, fields: object) => void

const Typing = z.object({ delayMs: z.number().optional() })
const DELAY_MS = { usual: { 3: 0, 4: 5 }, most: 1000 }

export function parsed<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(withoutNulls(body))
  if (error) throw validationFailed(error.issues)
  return data
}

export class ToolStream {
  private text = ''
  private readonly operations = new OperationReader()
  private readonly results: ReturnType<typeof operationResult>[] = []

  private constructor(
    private readonly job: Job,
    private readonly tool: ToolkitTool,
    private readonly settings: { version: Version; user: string | undefined },
    /** The input that came with the start, as in a plain JSON body. */
    readonly input: unknown,
  ) {}

  /** Checks the start message. Nothing is connected to yet. */
  static async prepare(origin: Origin, version: Version, start: object): Promise<ToolStream> {
    const { delayMs = DELAY_MS.usual[version] } = parsed(Typing, start)
    const open = async (name: string, body: JobBody, input: unknown, user?: string): Promise<ToolStream> => {
      const tool = toolNamed(version, name)
      const job = await openFor(origin, tool, body)
      job.typingMs = Math.min(delayMs, DELAY_MS.most)
      return new ToolStream(job, tool, { version, user }, input ?? undefined)
    }
    if (version === 3) {
      const body = parsed(ExecuteV3, start)
      return open(body.toolName, body, body.input)
    }
    const body = parsed(ExecuteV4, start)
    return open(body.tool.name, jobBodyOf(body), body.tool.input, body.tool.config?.user)
  }

  /** Joins the document. The editor that sent the schema would delete whatever that lacks, so such a document is refused. */
  async connect(): Promise<void> {
    if (this.job.isInline) return
    await this.job.read(({ snapshot: { doc, schema } }) => {
      const { nodes, marks, survey } = schema
      const unknown = new Set([
        ...[...survey.nodes.keys()].filter((type) => !nodes.has(type)),
        ...[...survey.marks.keys()].filter((type) => !marks.has(type)),
      ])
      if (unknown.size === 0) return
      // The survey also knows types that have since been removed.
      doc.descendants((node) => {
        const type = [node, ...marksOf(node)].map(typeOf).find((name) => unknown.has(name))
        if (type)
          throw new HttpError(409, 'schema_mismatch', `The document has a ${type}, which the editor context lacks.`)
      })
    })
  }

  async push(piece: string, emit: Emit): Promise<void> {
    this.text += piece
    if (this.tool === tiptapEdit) for (const operation of this.operations.push(piece)) await this.apply(operation, emit)
  }

  private async apply(operation: unknown, emit: Emit): Promise<void> {
    const { job, results } = this
    const index = results.length
    assertFewEnough(job, index + 1)
    const [failure] = (await job.edit([editStep(operation)])).failures
    const result = operationResult(operation, failure)
    // Callers answer this error by sending the whole call again, which is safe only while none of it has landed.
    if (failure?.code === 'CONFLICT' && failure.current && !job.hasWritten)
      throw new HttpError(409, 'concurrent_edit_conflict', result.error!)
    results.push(result)
    if (failure?.code === 'CONFLICT' && !failure.current)
      emit('operation_cancelled', { index, target: result.target, reason: 'target_content_deleted' })
    else emit('action', { index, ...result })
  }

  async end(emit: Emit): Promise<void> {
    const { job, tool, results, settings } = this
    const input = parsedInput(this.text)
    const isWhole = typeof input !== 'string'
    const output: { success?: boolean } =
      results.length > 0
        ? ({
            success: isWhole && results.every(({ success }) => success),
            operationResults: results,
            ...(!isWhole && {
              reason: 'validationError',
              error: 'The input is not whole JSON. The operations before the fault were run.',
            }),
          } as object)
        : await tool.run(job, input, settings)
    const { docChanged, document } = await finish(job, settings.version)
    emit('completed', {
      output,
      hasError: output.success === false,
      docChanged,
      document: document ?? (tool === tiptapEdit ? await job.content() : null),
    })
  }
}
