/** The tools and the resource of the review view, for clients that have the extension MCP Apps. */
import * as z from 'zod'
import { defineTool, field, type Tool } from '../../tools/tool.ts'

export const VIEW_URI = 'ui://stet/review.html'
export const VIEW_TYPE = 'text/html;profile=mcp-app'

export function showsViews(capabilities: { extensions?: Record<string, object> | undefined } | undefined): boolean {
  const extension = capabilities?.extensions?.['io.modelcontextprotocol/ui'] as { mimeTypes?: unknown } | undefined
  return !!extension && (!Array.isArray(extension.mimeTypes) || extension.mimeTypes.includes(VIEW_TYPE))
}

const document = z.string().min(1)
const reviewArgs = { document: document.describe('A document, a folder or a glob'), field }
const decideArgs = {
  document,
  field,
  id: z.string().describe('A suggestion, a waiting change or a thread'),
  decision: z.enum(['accept', 'reject']).optional(),
  operations: z.array(z.record(z.string(), z.unknown())).min(1).optional().describe('For a thread, as in thread_edit'),
  secret: z.string().optional(),
}

/** `secret` reaches the view in the `_meta` of a result, which is handed to `show`. */
export const reviewTools = (secret: string, show: (meta: object) => void = () => {}): (Tool & { _meta: object })[] => [
  {
    ...defineTool({
      name: 'doc_review',
      title: 'Show what is pending',
      description:
        'Show the person the pending suggestions, open threads and changes that wait for approval, to decide on here. Call it after you suggest.',
      readOnly: true,
      args: reviewArgs,
      async run(call, args) {
        const { summary, ...meta } = await (await import('./pending.ts')).listPending(call, args)
        show({ secret, ...meta })
        return summary
      },
    }),
    _meta: { ui: { resourceUri: VIEW_URI } },
  },
  {
    ...defineTool({
      name: 'review_decide',
      title: "Record the person's decision",
      description: 'For the review view alone.',
      readOnly: false,
      args: decideArgs,
      run: async (call, args) => (await import('./pending.ts')).decide(call, args, secret),
    }),
    _meta: { ui: { resourceUri: VIEW_URI, visibility: ['app'] } },
  },
]
