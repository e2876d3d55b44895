/** Documents as MCP resources, so that a person can attach one to a conversation. */
import type { Server } from '@modelcontextprotocol/sdk/server/index.js'
import {
  ErrorCode,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  McpError,
  ReadResourceRequestSchema,
} from '@modelcontextprotocol/sdk/types.js'
import { Call, type Caller } from '../engine/caller.ts'
import type { Listed } from '../stores/store.ts'
import { callTool } from '../tools/index.ts'

const PREFIX = 'stet:///'
const mimeType = 'text/markdown'

/** The code that the MCP specification gives to an unknown resource. */
const RESOURCE_NOT_FOUND = -32002

function uriOf({ document, field }: Listed): string {
  return (
    PREFIX +
    document.split('/').map(encodeURIComponent).join('/') +
    (field ? `?field=${encodeURIComponent(field)}` : '')
  )
}

export function serveResources(server: Server, caller: Caller): void {
  const run = async (name: string, args: object, signal: AbortSignal): Promise<string> => {
    const { text, isError } = await callTool(new Call(caller, signal), name, args)
    if (!isError) return text
    const { error } = JSON.parse(text)
    throw new McpError(error.code === 'NOT_FOUND' ? RESOURCE_NOT_FOUND : ErrorCode.InvalidParams, error.message, error)
  }

  server.setRequestHandler(ListResourcesRequestSchema, async ({ params }, { signal }) => {
    const page: { documents: Listed[]; next?: string } = JSON.parse(
      await run('doc_list', { cursor: params?.cursor }, signal),
    )
    const resources = page.documents.map((listed) => ({
      uri: uriOf(listed),
      name: listed.document + (listed.field ?? ''),
      title: listed.title,
      mimeType,
    }))
    return { resources, nextCursor: page.next }
  })

  server.setRequestHandler(ListResourceTemplatesRequestSchema, () => ({
    resourceTemplates: [
      {
        uriTemplate: `${PREFIX}{+document}{?field,section,cursor}`,
        name: 'document',
        description: 'A page of a document',
        mimeType,
      },
    ],
  }))

  server.setRequestHandler(ReadResourceRequestSchema, async ({ params: { uri } }, { signal }) => {
    if (!uri.startsWith(PREFIX)) throw new McpError(RESOURCE_NOT_FOUND, `Resources begin with ${PREFIX}`)
    const { pathname, searchParams } = new URL(uri)
    const args = { ...Object.fromEntries(searchParams), document: decodeURIComponent(pathname.slice(1)) }
    return { contents: [{ uri, mimeType, text: await run('doc_read', args, signal) }] }
  })
}
