// A bare SDK server with one tool, on the same transport as Stet. Prints its address.
import { createServer } from 'node:http'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import * as z from 'zod'

const sessions = new Map()

async function open() {
  const server = new McpServer({ name: 'echo', version: '1' })
  server.registerTool('echo', { inputSchema: { text: z.string() } }, ({ text }) => ({
    content: [{ type: 'text', text }],
  }))
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: () => crypto.randomUUID(),
    onsessioninitialized: (id) => sessions.set(id, transport),
  })
  await server.connect(transport)
  return transport
}

const http = createServer(async (request, response) =>
  (sessions.get(request.headers['mcp-session-id']) ?? (await open())).handleRequest(request, response),
)
http.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${http.address().port}`))
