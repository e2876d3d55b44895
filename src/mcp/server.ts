/** The tools as an MCP server. Only this folder knows the SDK. */
import { Server } from '@modelcontextprotocol/sdk/server/index.js'
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { Call, type Caller } from '../engine/caller.ts'
import { callTool, INSTRUCTIONS, inputSchemaOf, tools } from '../tools/index.ts'
import { serveResources } from './resources.ts'

export interface ServerOptions {
  readonly version: string
  /** Sign changes with the client's name, since the user named no agent. */
  readonly namesAgent: boolean
}

export function createServer(caller: Caller, { version, namesAgent }: ServerOptions): Server {
  const server = new Server(
    { name: 'stet', title: 'Stet', version },
    { capabilities: { tools: {}, resources: {} }, instructions: INSTRUCTIONS },
  )
  server.oninitialized = () => {
    if (namesAgent) caller.agent = server.getClientVersion()?.name ?? caller.agent
  }

  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: tools.map((tool) => ({
      name: tool.name,
      description: tool.description,
      inputSchema: { ...inputSchemaOf(tool), type: 'object' as const },
      annotations: { title: tool.title, readOnlyHint: tool.readOnly, openWorldHint: false },
    })),
  }))

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
    const progressToken = params._meta?.progressToken
    let reported = -1
    // Progress must rise, also when a batch is run again on a newer version.
    const onProgress = (progress: number, total: number): void => {
      if (progressToken === undefined || progress <= reported) return
      reported = progress
      sendNotification({ method: 'notifications/progress', params: { progressToken, progress, total } }).catch(() => {})
    }
    const { text, isError } = await callTool(new Call(caller, signal, onProgress), params.name, params.arguments)
    return { content: [{ type: 'text', text }], ...(isError && { isError }) }
  })

  serveResources(server, caller)
  return server
}
