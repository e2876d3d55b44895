/** A list of flat objects with an `op`, as `doc_execute` and `thread_edit` take. */
import type * as z from 'zod'
import { limitExceeded, quote, StetError } from '../document/errors.ts'
import { nearestNames } from '../document/nearest.ts'
import type { Step } from '../engine/edit/batch.ts'
import type { Call } from '../engine/session/call.ts'
import type { Operation } from '../review/review-draft.ts'
import { type JsonSchema, jsonSchemaOf, parseArguments } from './arguments.ts'

export class StepParser<Known extends Operation> {
  private readonly shapes: Map<string, { command: Known; shape: z.ZodRawShape }>

  /** Every command also takes the `common` arguments. */
  constructor(commands: Iterable<Known>, common: z.ZodRawShape) {
    this.shapes = new Map(
      [...commands].map((command) => [command.op, { command, shape: { ...command.args, ...common, ...command.args } }]),
    )
  }

  find(op: unknown, argument: string): Known {
    const known = this.shapes.get(op as string)
    if (known) return known.command
    const nearest = nearestNames(String(op ?? ''), [...this.shapes.keys()], String, 3)
    const problem = op == null ? 'Each needs "op"' : `There is no op ${quote(String(op))}`
    throw new StetError('INVALID_ARGUMENT', `${problem}. Nearest: ${nearest.join(', ')}.`, { argument, nearest })
  }

  parse({ caller }: Call, given: readonly Record<string, unknown>[]): Step[] {
    const { maxCommands } = caller.workspace.limits
    if (given.length > maxCommands) throw limitExceeded('The batch has too many commands', maxCommands, given.length)
    return given.map(({ op, ...args }, index) => {
      try {
        const command = this.find(op, 'op')
        return { command, args: parseArguments(command.op, this.shapes.get(command.op)!.shape, args) }
      } catch (error) {
        throw error instanceof StetError ? error.with({ command: index }) : error
      }
    })
  }

  /**
   * One flat object with every op's arguments, or `only` these: clients mangle unions, and drop what is not listed.
   * Without `listsOps`, the tool's description must name the ops. A list of some would make strict clients refuse the rest.
   */
  listSchema({ only, listsOps = true }: { only?: readonly string[]; listsOps?: boolean } = {}): JsonSchema {
    const all = jsonSchemaOf(Object.assign({}, ...[...this.shapes.values()].map(({ shape }) => shape)))
    // Commands that take other sorts of `items` have this name too, so it cannot be listed with the choices of one.
    delete all.properties!.items?.items?.enum
    const listed = Object.entries(all.properties!).filter(([name]) => only?.includes(name) ?? true)
    // Strict clients want a type for the items of every list, so a list of any values is shown as one of texts.
    const properties = Object.fromEntries(
      listed.map(([name, { description: _, items, ...property }]) => [
        name,
        { ...property, ...(items && { items: { ...items, type: items.type ?? 'string' } }) },
      ]),
    )
    const op = { type: 'string', ...(listsOps && { enum: [...this.shapes.keys()] }) }
    return { type: 'array', items: { type: 'object', properties: { op, ...properties }, required: ['op'] } }
  }
}
