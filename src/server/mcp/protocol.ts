/** What every revision of the protocol shares, free of either SDK. */

import { type Ask, Call } from '../../engine/session/call.ts'
import type { Caller } from '../../engine/session/caller.ts'
import { callTool, INSTRUCTIONS, inputSchemaOf, toolsOf } from '../../tools/index.ts'
import type { Tool } from '../../tools/tool.ts'
import { reviewTools } from './review-view.ts'
import type { ClientRoots } from './roots.ts'

export interface ServerOptions {
  readonly version: string
  /** Sign changes with the client's name, since the user named no agent. */
  readonly namesAgent: boolean
  /** Seconds to wait for a person's answer. */
  readonly approvalTimeout: number
  /** Only if there is nothing to serve but what the client names. */
  readonly clientRoots?: ClientRoots | undefined
}

export const INVALID_PARAMS = -32602

/** Both SDKs send a thrown error's `code` and `data`. */
export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message)
  }
}

export const serverInfo = ({ version }: ServerOptions): { name: string; title: string; version: string } => ({
  name: 'stet',
  title: 'Stet',
  version,
})
export const SERVER_OFFER = { capabilities: { tools: {}, resources: {}, prompts: {} }, instructions: INSTRUCTIONS }

interface ListedTool {
  name: string
  description: string
  inputSchema: { type: 'object' }
  annotations: object
}

/** `viewSecret` is given for a client that can show the review view to a person. */
const offeredTo = ({ workspace }: Caller, viewSecret: string | undefined, show?: (meta: object) => void): Tool[] => [
  ...toolsOf(workspace),
  ...(viewSecret ? reviewTools(viewSecret, show) : []),
]

export function listTools(caller: Caller, viewSecret: string | undefined): { tools: ListedTool[] } {
  const tools = offeredTo(caller, viewSecret).map((tool) => ({
    ...('_meta' in tool && { _meta: tool._meta as object }),
    name: tool.name,
    description: tool.description,
    inputSchema: { ...inputSchemaOf(tool), type: 'object' as const },
    annotations: { title: tool.title, readOnlyHint: tool.readOnly, openWorldHint: false },
  }))
  return { tools }
}

const APPROVAL_SCHEMA = {
  type: 'object' as const,
  properties: { approve: { type: 'boolean' as const, title: 'Apply this change' } },
  required: ['approve'],
}
export const approvalForm = (message: string): { message: string; requestedSchema: typeof APPROVAL_SCHEMA } => ({
  message,
  requestedSchema: APPROVAL_SCHEMA,
})

/** Only an explicit answer in the required field counts: clients decline, or accept an empty form, without asking anyone. */
export function answerIn(response: unknown): boolean | undefined {
  const { action, content } = (response ?? {}) as { action?: string; content?: { approve?: unknown } }
  return action === 'accept' && typeof content?.approve === 'boolean' ? content.approve : undefined
}

export interface Channel {
  readonly signal: AbortSignal
  readonly progressToken: string | number | undefined
  readonly ask: Ask
  readonly isServingNothing: boolean
  readonly viewSecret: string | undefined
  notify(notification: {
    method: 'notifications/progress'
    params: { progressToken: string | number; progress: number; total: number }
  }): Promise<void>
}

export async function runTool(
  caller: Caller,
  params: { name: string; arguments?: unknown },
  { signal, progressToken, ask, notify, viewSecret, isServingNothing }: Channel,
): Promise<{ content: { type: 'text'; text: string }[]; isError?: true }> {
  if (isServingNothing) {
    const message =
      'Stet has no folder to serve. Ask the user to name one in its configuration, as in: stet mcp ~/notes'
    return {
      content: [{ type: 'text', text: JSON.stringify({ error: { code: 'FORBIDDEN', message } }) }],
      isError: true,
    }
  }
  let reported = -1
  // Progress must rise, also when a batch is run again on a newer version.
  const onProgress = (progress: number, total: number): void => {
    if (progressToken === undefined || progress <= reported) return
    reported = progress
    notify({ method: 'notifications/progress', params: { progressToken, progress, total } }).catch(() => {})
  }
  let meta: object | undefined
  const offered = offeredTo(caller, viewSecret, (shown) => {
    meta = shown
  })
  caller.hasReviewView = viewSecret !== undefined
  const { text, isError } = await callTool(
    new Call(caller, signal, onProgress, ask),
    params.name,
    params.arguments,
    offered,
  )
  return { content: [{ type: 'text', text }], ...(isError && { isError }), ...(meta && { _meta: meta }) }
}
