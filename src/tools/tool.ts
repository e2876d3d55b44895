import * as z from 'zod'
import type { Call } from '../engine/session/call.ts'
import type { JsonSchema } from './arguments.ts'

/** A tool, declared once for every front door. */
export interface Tool<Shape extends z.ZodRawShape = z.ZodRawShape> {
  readonly name: string
  readonly title: string
  readonly description: string
  readonly readOnly: boolean
  readonly args: Shape
  /** Schemas to list in place of those generated for some arguments. */
  readonly listedAs?: () => Record<string, JsonSchema>
  /** Gives the result's text, or a value to send as JSON. */
  run(call: Call, args: z.output<z.ZodObject<Shape>>): Promise<string | object>
}

export const defineTool = <Shape extends z.ZodRawShape>(tool: Tool<Shape>): Tool => tool

export const document = z.string().min(1).describe('A path from doc_list, or collab:NAME for a live document')
export const field = z.string().optional().describe('Only where there are several documents in one')
export const cursor = z.string().optional().describe('"next" from the previous page')
export const mode = z
  .enum(['apply', 'suggest', 'preview'])
  .optional()
  .describe('suggest: for a person to accept or reject. In Word: tracked changes, with each reason as a comment')
