/** The tools as an MCP server. Only this folder knows the SDK. */
import { Server } from '@modelcontextprotocol/sdk/server/index.js'
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js'
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { Call, type Caller } from '../engine/caller.ts'
import { callTool, INSTRUCTIONS, inputSchemaOf, toolsOf } from '../tools/index.ts'
import { servePrompts } from './prompts.ts'
import { serveResources } from './resources.ts'

export interface ServerOptions {
  readonly version: string
  /** Sign changes with the client's name, since the user named no agent. */
  readonly namesAgent: boolean
  /** Seconds to wait for a person's answer. */
  readonly approvalTimeout: number
}

/** Only an explicit answer in the required field counts: clients decline, or accept an empty form, without asking anyone. */
async function askPerson(server: Server, message: string, options: RequestOptions): Promise<boolean | undefined> {
  const approve = { type: 'boolean', title: 'Apply this change' } as const
  const requestedSchema = { type: 'object' as const, properties: { approve }, required: ['approve'] }
  const result = await server.elicitInput({ message, requestedSchema }, options).catch(() => undefined)
  const answer = result?.action === 'accept' ? result.content?.approve : undefined
  return typeof answer === 'boolean' ? answer : undefined
}

/** `ended` tells that the client is gone, so that nobody will answer a question. */
export function createServer(
  caller: Caller,
  { version, namesAgent, approvalTimeout }: ServerOptions,
  ended: AbortSignal,
): Server {
  const server = new Server(
    { name: 'stet', title: 'Stet', version },
    { capabilities: { tools: {}, resources: {}, prompts: {} }, instructions: INSTRUCTIONS },
  )
  server.oninitialized = () => {
    if (namesAgent) caller.agent = server.getClientVersion()?.name || caller.agent
  }

  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: toolsOf(caller.workspace).map((tool) => ({
      name: tool.name,
      description: tool.description,
      inputSchema: { ...inputSchemaOf(tool), type: 'object' as const },
      annotations: { title: tool.title, readOnlyHint: tool.readOnly, openWorldHint: false },
    })),
  }))

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification, requestId }) => {
    const progressToken = params._meta?.progressToken
    let reported = -1
    // Progress must rise, also when a batch is run again on a newer version.
    const onProgress = (progress: number, total: number): void => {
      if (progressToken === undefined || progress <= reported) return
      reported = progress
      sendNotification({ method: 'notifications/progress', params: { progressToken, progress, total } }).catch(() => {})
    }
    const ask = (question: string): Promise<boolean | undefined> =>
      askPerson(server, question, {
        signal: AbortSignal.any([signal, ended]),
        timeout: 1000 * approvalTimeout,
        relatedRequestId: requestId,
      })
    const { text, isError } = await callTool(new Call(caller, signal, onProgress, ask), params.name, params.arguments)
    return { content: [{ type: 'text', text }], ...(isError && { isError }) }
  })

  serveResources(server, caller)
  servePrompts(server, caller.workspace.options.comments !== false)
  return server
}
