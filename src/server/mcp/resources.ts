/** Documents as MCP resources, so that a person can attach one to a conversation. */
import { unescape as decoded } from 'node:querystring'
import type { Call } from '../../engine/session/call.ts'
import type { Listed } from '../../stores/store.ts'
import { callTool } from '../../tools/index.ts'
import { INVALID_PARAMS, RpcError } from './protocol.ts'
import { VIEW_TYPE, VIEW_URI } from './review-view.ts'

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

async function run(call: Call, name: string, args: object): Promise<string> {
  const { text, isError } = await callTool(call, name, args)
  if (!isError) return text
  const { error } = JSON.parse(text)
  throw new RpcError(error.code === 'NOT_FOUND' ? RESOURCE_NOT_FOUND : INVALID_PARAMS, error.message, error)
}

export async function listResources(
  call: Call,
  cursor: string | undefined,
): Promise<{ resources: { uri: string; name: string }[] }> {
  const page: { documents: Listed[]; next?: string } = JSON.parse(await run(call, 'doc_list', { cursor }))
  const resources = page.documents.map((listed) => ({
    uri: uriOf(listed),
    name: listed.document + (listed.field ?? ''),
    title: listed.title,
    mimeType,
  }))
  return { resources, ...(page.next && { nextCursor: page.next }) }
}

export const RESOURCE_TEMPLATES = {
  resourceTemplates: [
    {
      uriTemplate: `${PREFIX}{+document}{?field,section,cursor}`,
      name: 'document',
      description: 'A page of a document',
      mimeType,
    },
  ],
}

export async function readResource(
  call: Call,
  uri: string,
): Promise<{ contents: { uri: string; mimeType: string; text: string; _meta?: Record<string, unknown> }[] }> {
  if (uri === VIEW_URI) {
    const text = await (await import('./pending.ts')).readView()
    return { contents: [{ uri, mimeType: VIEW_TYPE, text, _meta: { ui: { prefersBorder: true } } }] }
  }
  if (!uri.startsWith(PREFIX)) throw new RpcError(RESOURCE_NOT_FOUND, `Resources begin with ${PREFIX}`)
  const { pathname, searchParams } = new URL(uri)
  const args = { ...Object.fromEntries(searchParams), document: decoded(pathname.slice(1)) }
  return { contents: [{ uri, mimeType, text: await run(call, 'doc_read', args) }] }
}
