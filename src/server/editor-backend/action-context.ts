/** An action is one request from a person's editor, such as accepting a suggestion. This is what it runs with. */
import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import { StetError } from '../../document/errors.ts'
import { Call } from '../../engine/session/call.ts'
import type { Caller } from '../../engine/session/caller.ts'
import type { Memory } from '../../engine/session/memory.ts'
import type { Host } from '../../library/host.ts'
import type { DocumentRef, Snapshot, StoredDocument } from '../../stores/store.ts'
import type { EditingSession } from './editing-session.ts'
import type { ActionEvent, PointRange } from './protocol.d.ts'

const Point = z.object({ path: z.array(z.int().min(0)).max(500), offset: z.int().min(0) })
export const Range = z.object({ from: Point, to: Point, version: z.string().optional() })

/** Questions that wait for a person's answer, by a random id that only their editor knows. */
export const waiting = new Map<string, (answer: boolean | undefined) => void>()

export class ActionContext {
  constructor(
    /** The person, and not an agent that acts for them. */
    readonly caller: Caller,
    readonly host: Host,
    readonly ref: DocumentRef,
    readonly session: EditingSession,
    readonly emit: (event: ActionEvent) => void,
    /** Aborts when the browser drops the request. */
    readonly left: AbortSignal,
  ) {}

  readonly ask = (question: string): Promise<boolean | undefined> =>
    new Promise((resolve) => {
      const id = crypto.randomUUID()
      const answer = (value: boolean | undefined): void => {
        waiting.delete(id)
        resolve(value)
      }
      waiting.set(id, answer)
      this.onLeave(() => answer(undefined))
      this.emit({ type: 'question', id, question })
    })

  /** Calls back when the browser drops the request, or at once if it has. */
  onLeave(listener: () => void): void {
    if (this.left.aborted) listener()
    else this.left.addEventListener('abort', listener)
  }

  get call(): Call {
    return new Call(this.caller, undefined, undefined, this.ask)
  }

  /** The document that a range's points are in. `doc` is the present one. */
  shown({ version = '' }: PointRange, doc: Node): Node {
    return this.session.docOf(version) ?? doc
  }

  read<T>(work: (view: Snapshot & { memory: Memory; stored: StoredDocument }) => T, caller = this.caller): Promise<T> {
    return caller.use(this.ref.document, this.ref, async (stored) => {
      const snapshot = await stored.read()
      return work({
        ...snapshot,
        memory: caller.recall(stored, snapshot),
        stored,
      })
    })
  }
}

export interface Action<Shape extends z.ZodRawShape = z.ZodRawShape> {
  readonly args: Shape
  run(context: ActionContext, args: z.output<z.ZodObject<Shape>>): Promise<unknown>
}

export const action = <Shape extends z.ZodRawShape>(args: Shape, run: Action<Shape>['run']): Action => ({ args, run })

export function parsed<Schema extends z.ZodType>(schema: Schema, given: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(given)
  if (error) throw new StetError('INVALID_ARGUMENT', z.prettifyError(error))
  return data
}
