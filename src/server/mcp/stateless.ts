/**
 * The stateless revision, 2026-07-28. A call that needs a person ends with `input_required` and a signed digest of what
 * they were asked. It is then run again, and their answer counts only if it comes to the same question.
 */
import { createHash, createHmac } from 'node:crypto'
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  createRequestStateCodec,
  inputRequired,
  Server,
  type ServerContext,
} from '@modelcontextprotocol/server'
import { StetError } from '../../document/errors.ts'
import { type Ask, Call } from '../../engine/session/call.ts'
import type { Caller } from '../../engine/session/caller.ts'
import { type Callers, identityOf, type Principal } from '../../engine/session/principal.ts'
import { getPrompt, listPrompts } from './prompts.ts'
import { answerIn, approvalForm, listTools, runTool, SERVER_OFFER, type ServerOptions, serverInfo } from './protocol.ts'
import { listResources, RESOURCE_TEMPLATES, readResource } from './resources.ts'
import { showsViews } from './review-view.ts'

const ROUND_SECONDS = 600

interface Envelope {
  [CLIENT_INFO_META_KEY]?: { name?: string }
  [CLIENT_CAPABILITIES_META_KEY]?: {
    elicitation?: { form?: object; url?: object }
    roots?: object
    extensions?: Record<string, object>
  }
}

const envelopeOf = (context: ServerContext): Envelope => (context.mcpReq.envelope ?? {}) as Envelope

function showsForms(context: ServerContext): boolean {
  const elicitation = envelopeOf(context)[CLIENT_CAPABILITIES_META_KEY]?.elicitation
  return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined)
}

/** Servers that share `stateKey` can finish each other's rounds. */
export function statelessServers(
  callers: Callers,
  options: ServerOptions,
  stateKey: Uint8Array,
): (principal: Principal) => Server {
  const codec = createRequestStateCodec<string>({ key: stateKey, ttlSeconds: ROUND_SECONDS })

  return (principal: Principal): Server => {
    const server = new Server(serverInfo(options), { ...SERVER_OFFER, requestState: { verify: codec.verify } })
    const callerOf = (context: ServerContext): Caller =>
      callers.shared(principal, {
        agent: options.namesAgent ? envelopeOf(context)[CLIENT_INFO_META_KEY]?.name : undefined,
      })
    const callOf = (context: ServerContext): Call => new Call(callerOf(context), context.mcpReq.signal)

    const viewSecret = (context: ServerContext): string | undefined =>
      principal.isPerson && showsViews(envelopeOf(context)[CLIENT_CAPABILITIES_META_KEY])
        ? createHmac('sha256', stateKey)
            .update(`view ${identityOf(principal)}`)
            .digest('base64url')
        : undefined

    server.setRequestHandler('tools/list', (_, context) => listTools(callerOf(context), viewSecret(context)))
    server.setRequestHandler('tools/call', async ({ params }, context) => {
      const { signal, notify, inputResponses, requestState, _meta } = context.mcpReq
      if (options.clientRoots?.isUnasked && envelopeOf(context)[CLIENT_CAPABILITIES_META_KEY]?.roots) {
        if (!inputResponses?.roots) return inputRequired({ inputRequests: { roots: inputRequired.listRoots() } })
        options.clientRoots.take(inputResponses.roots)
      }
      let open: { message: string; digest: string } | undefined
      const ask: Ask = async (message, patches) => {
        if (!showsForms(context)) return undefined
        // Only the old side of each hunk counts, since new blocks may get other random ids in each run.
        const subject = [
          identityOf(principal),
          params.name,
          params.arguments,
          message,
          patches.flat().map(({ a }) => a),
        ]
        const digest = createHash('sha256').update(JSON.stringify(subject)).digest('base64url')
        if (requestState<string>() === digest) return answerIn(inputResponses?.approval)
        open = { message, digest }
        throw new StetError('CANCELLED', 'A person has to be asked first.')
      }
      const result = await runTool(callerOf(context), params, {
        signal,
        notify,
        isServingNothing: options.clientRoots?.areNone === true,
        ask,
        viewSecret: viewSecret(context),
        progressToken: _meta?.progressToken,
      })
      if (!open) return result
      const approval = inputRequired.elicit(approvalForm(open.message))
      return inputRequired({ inputRequests: { approval }, requestState: await codec.mint(open.digest) })
    })
    server.setRequestHandler('resources/list', ({ params }, context) => listResources(callOf(context), params?.cursor))
    server.setRequestHandler('resources/templates/list', () => RESOURCE_TEMPLATES)
    server.setRequestHandler('resources/read', ({ params }, context) => readResource(callOf(context), params.uri))
    server.setRequestHandler('prompts/list', (_, context) => listPrompts(callerOf(context)))
    server.setRequestHandler('prompts/get', ({ params }, context) => getPrompt(callerOf(context), params))
    return server
  }
}
