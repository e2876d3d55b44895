/** The tools as an MCP server for the revisions that have sessions, up to 2025-11-25. */
import { Server } from '@modelcontextprotocol/sdk/server/index.js'
import {
  CallToolRequestSchema,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  ListToolsRequestSchema,
  ReadResourceRequestSchema,
  RootsListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js'
import { Call } from '../../engine/session/call.ts'
import type { Caller } from '../../engine/session/caller.ts'
import { getPrompt, listPrompts } from './prompts.ts'
import { answerIn, approvalForm, listTools, runTool, SERVER_OFFER, type ServerOptions, serverInfo } from './protocol.ts'
import { listResources, RESOURCE_TEMPLATES, readResource } from './resources.ts'
import { showsViews } from './review-view.ts'

const ROOTS_MS = 10_000

/** `ended` tells that nobody will answer a question any more. Without `secret`, the client does not act for a person. */
export function createServer(
  caller: Caller,
  options: ServerOptions,
  ended: AbortSignal,
  secret: string | undefined,
): Server {
  const server = new Server(serverInfo(options), SERVER_OFFER)
  const { clientRoots } = options
  let rootsKnown: Promise<void> | undefined
  const askForRoots = (): void => {
    if (clientRoots && server.getClientCapabilities()?.roots)
      rootsKnown = server.listRoots(undefined, { signal: ended, timeout: ROOTS_MS }).then(
        (answer) => clientRoots.take(answer),
        () => {},
      )
  }
  server.setNotificationHandler(RootsListChangedNotificationSchema, askForRoots)
  server.oninitialized = () => {
    askForRoots()
    if (options.namesAgent) caller.agent = server.getClientVersion()?.name || caller.agent
  }
  const viewSecret = (): string | undefined => (showsViews(server.getClientCapabilities()) ? secret : undefined)
  server.setRequestHandler(ListToolsRequestSchema, () => listTools(caller, viewSecret()))
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification, requestId }) => {
    if (rootsKnown) await rootsKnown
    const ask = (message: string): Promise<boolean | undefined> => {
      const patience = { signal: AbortSignal.any([signal, ended]), timeout: 1000 * options.approvalTimeout }
      return server
        .elicitInput(approvalForm(message), { ...patience, relatedRequestId: requestId })
        .then(answerIn, () => undefined)
    }
    return runTool(caller, params, {
      signal,
      progressToken: params._meta?.progressToken,
      ask,
      isServingNothing: clientRoots?.areNone === true,
      viewSecret: viewSecret(),
      notify: sendNotification,
    })
  })
  server.setRequestHandler(ListResourcesRequestSchema, async ({ params }, { signal }) => {
    await rootsKnown
    return listResources(new Call(caller, signal), params?.cursor)
  })
  server.setRequestHandler(ListResourceTemplatesRequestSchema, () => RESOURCE_TEMPLATES)
  server.setRequestHandler(ReadResourceRequestSchema, ({ params }, { signal }) =>
    readResource(new Call(caller, signal), params.uri),
  )
  server.setRequestHandler(ListPromptsRequestSchema, () => listPrompts(caller))
  server.setRequestHandler(GetPromptRequestSchema, ({ params }) => getPrompt(caller, params))
  return server
}
