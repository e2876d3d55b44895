/** For an application that has its model, or its whole loop, in the browser. */
import { LRUCache } from 'lru-cache'
import * as z from 'zod'
import { StetError } from '../../document/errors.ts'
import { assertWritable } from '../../engine/session/rights.ts'
import type * as Api from '../../library/api.d.ts'
import { Doc } from '../../library/doc.ts'
import { type Action, type ActionContext, action } from './action-context.ts'

/** These go by random ids that only the person's editor knows. */
const turns = new LRUCache<string, Api.Turn>({ max: 200, dispose: (turn) => turn.stop() })
const requests = new Map<string, (message: z.output<typeof ModelMessage>) => void>()

const ModelMessage = z.object({
  events: z.array(z.looseObject({ type: z.string() })),
  answer: z.unknown().optional(),
  error: z.object({ message: z.string(), status: z.number().optional() }).optional(),
})

/** A model that passes each request to the editor, which answers with the action `model`. */
export const modelInBrowser =
  (latest: () => ActionContext): Api.Model =>
  ({ signal, onStream, ...request }) =>
    new Promise((resolve, reject) => {
      const id = crypto.randomUUID()
      signal.addEventListener('abort', () => requests.delete(id))
      requests.set(id, ({ events, answer, error }) => {
        for (const event of events) onStream(event as Api.StreamEvent)
        if (answer === undefined && !error) return
        requests.delete(id)
        if (error) reject(Object.assign(new Error(), error))
        else resolve(answer as Awaited<ReturnType<Api.Model>>)
      })
      latest().emit({ type: 'model', id, request })
    })

const agentFor = ({ host, caller, ref }: ActionContext): Api.Agent =>
  new Doc({ ...host, scope: caller.scope }, ref, caller.user).agent

const id = z.string()
const beginning = {
  agent: z
    .object({ id: z.string().min(1).max(200), name: z.string().max(200), color: z.string().max(50) })
    .partial({ name: true, color: true }),
  attributeTo: z.enum(['agent', 'user']).optional(),
}
const toolOptions = {
  format: z.enum(['anthropic', 'openai']),
  schema: z.enum(['mixed', 'envelope', 'full']).optional(),
  strict: z.union([z.boolean(), z.array(z.string())]).optional(),
  maxSize: z.number().optional(),
}

export const browserAgentActions: Record<string, Action> = {
  model: action({ id, ...ModelMessage.shape }, async (_, args) => requests.get(args.id)?.(args)),

  tools: action(toolOptions, (context, args) =>
    agentFor(context)
      .tools(args as Api.ToolsOptions & { format: 'openai' })
      .catch(({ message }) => Promise.reject(new StetError('INVALID_ARGUMENT', message))),
  ),

  guidance: action({}, (context) => agentFor(context).guidance()),

  begin: action(beginning, async (context, args) => {
    assertWritable(context.caller)
    const turnId = crypto.randomUUID()
    turns.set(turnId, agentFor(context).begin(args as Parameters<Api.Agent['begin']>[0]))
    return turnId
  }),

  call: action({ id, name: z.string(), input: z.unknown().optional() }, async (_, args) => {
    const turn = turns.get(args.id)
    if (!turn) throw new StetError('CANCELLED', 'Stet no longer has this turn. Begin another.')
    return turn.call(args.name, args.input)
  }),

  end: action({ id }, async (_, args) => turns.delete(args.id)),
}
