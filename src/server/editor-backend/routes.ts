/** The routes of the page, and the actions that both it and the editor plugins call. */

import { extname, posix } from 'node:path'
import { fileURLToPath } from 'node:url'
import express, { type Request, type Response, Router } from 'express'
import * as z from 'zod'
import { StetError } from '../../document/errors.ts'
import { list } from '../../engine/read/list.ts'
import { Call } from '../../engine/session/call.ts'
import type { Caller } from '../../engine/session/caller.ts'
import { formatOf } from '../../formats/list.ts'
import type { Host } from '../../library/host.ts'
import { diskError } from '../../stores/file/disk.ts'
import type { DocumentRef } from '../../stores/store.ts'
import { ActionContext, parsed } from './action-context.ts'
import { actions } from './actions.ts'
import { assistantActions } from './assistant.ts'
import { browserAgentActions } from './browser-agent.ts'
import { changeFile, documentActions } from './documents.ts'
import { pasteActions } from './paste.ts'
import { forPerson } from './plain-words.ts'
import type { ActionEvent, Listing, Opened } from './protocol.d.ts'
import { levelOf } from './review-state.ts'
import { rowActions } from './rows.ts'
import { canonicalRef, type EditingSessions } from './sessions.ts'
import { parentOf } from './sub-pages.ts'

/** The built page. Tests run this file from src/, and everyone else from dist/. */
const PAGE = fileURLToPath(new URL(import.meta.url.endsWith('.ts') ? '../../../dist/page' : './page', import.meta.url))

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'private, no-cache',
}
const PICTURES = ['.png', '.jpg', '.jpeg', '.gif', '.webp', '.avif', '.svg']
const ACTIONS = new Map(
  Object.entries({
    ...actions,
    ...assistantActions,
    ...browserAgentActions,
    ...documentActions,
    ...pasteActions,
    ...rowActions,
  }),
)

const Named = z.object({ document: z.string().min(1), field: z.string().optional() })

function failure(error: unknown): Extract<ActionEvent, { type: 'error' }> {
  const known = diskError(error, 'the document')
  if (known instanceof StetError) return { type: 'error', code: known.code, message: forPerson(known) }
  console.error(error)
  return { type: 'error', code: 'STORE_FAILED', message: 'Stet failed unexpectedly. Its log has the cause.' }
}

export function pageRoutes(sessions: EditingSessions, host: Host, personOf: (response: Response) => Caller): Router {
  const refIn = (request: Request, response: Response): Promise<DocumentRef> =>
    canonicalRef(personOf(response), parsed(Named, request.query))
  const run = async (
    request: Request,
    caller: Caller,
    emit: ActionContext['emit'],
    left: AbortSignal,
  ): Promise<unknown> => {
    const [name, named] = [String(request.params.name), parsed(Named, request.body)]
    if (name === 'file') return changeFile(caller, request.body)
    const found = ACTIONS.get(name)
    if (!found) throw new StetError('NOT_FOUND', 'There is no such action.')
    const [ref, args] = [await canonicalRef(caller, named), parsed(z.object(found.args), request.body)]
    return found.run(new ActionContext(caller, host, ref, await sessions.open(caller, ref), emit, left), args)
  }
  const router = Router().use((_, response, next) => {
    response.set(HEADERS)
    next()
  })
  router.get('/', (request, response) => {
    const named = Named.safeParse(request.query).data
    // The browser fetches the document while it is still loading the script that will ask for it.
    if (named)
      response.set(
        'link',
        `</page/state?${new URLSearchParams(named as Record<string, string>)}>; rel=preload; as=fetch; crossorigin`,
      )
    response.sendFile('index.html', { root: PAGE, cacheControl: false })
  })
  router.use('/page/files', express.static(PAGE, { cacheControl: false, index: false }))
  router.get('/page/documents', async (request, response) => {
    const [caller, { query = '' }] = [
      personOf(response),
      parsed(z.object({ query: z.string().optional() }), request.query),
    ]
    const { documents, next } = await list(new Call(caller), { query })
    // A collaboration server does not say what it has, so these are the ones that someone has opened here.
    const live = [...sessions.liveNames]
      .filter((name) => caller.maySee(name) && name.toLowerCase().includes(query.toLowerCase()))
      .filter((name) => !documents.some(({ document }) => document === name))
      .map((document) => ({ document, title: '' }))
    const listing: Listing = {
      documents: [...live, ...documents],
      hasMore: !!next,
      mayWrite: levelOf(caller) === 'write',
    }
    response.json(listing)
  })
  router.get('/page/state', async (request, response) => {
    try {
      const [caller, ref] = [personOf(response), await refIn(request, response)]
      const session = await sessions.open(caller, ref)
      const { update } = await session.sync(caller, { version: '' })
      const opened: Opened = {
        update: update!,
        document: ref.document,
        user: caller.user,
        may: levelOf(caller),
        parent: parentOf(caller, ref.document),
        ...(formatOf(ref.document)?.isOffice && { isWordsOnly: true }),
      }
      response.json(opened)
    } catch (error) {
      response.status(400).json({ error: failure(error) })
    }
  })
  router.get('/page/picture', async (request, response) => {
    const { document } = await refIn(request, response)
    const { src } = parsed(z.object({ src: z.string() }), request.query)
    const caller = personOf(response)
    if (!caller.workspace.pathOf(document) || !PICTURES.includes(extname(src).toLowerCase()))
      return void response.status(404).end()
    response.set('content-security-policy', "default-src 'none'; style-src 'unsafe-inline'; sandbox")
    if (formatOf(document)?.isOffice) {
      const bytes = await caller.use(document, {}, async (stored) =>
        (await stored.read()).schema.hints.native!.picture(src),
      )
      return void (bytes ? response.type(extname(src)).end(bytes) : response.status(404).end())
    }
    const name = posix.join(posix.dirname(document), src)
    if (!/^assets\/[^/]+$/.test(posix.normalize(src))) caller.assertMaySee(name)
    response.sendFile(
      caller.workspace.files.pathOf(name),
      { cacheControl: false, dotfiles: 'allow' },
      (error) => error && response.status(404).end(),
    )
  })
  router.post('/page/actions/:name', async (request, response) => {
    const left = new AbortController()
    response.type('application/x-ndjson').once('close', () => response.writableEnded || left.abort())
    const emit = (event: ActionEvent): void =>
      void (response.writableEnded || response.write(`${JSON.stringify(event)}\n`))
    try {
      emit({ type: 'result', result: await run(request, personOf(response), emit, left.signal) })
    } catch (error) {
      emit(failure(error))
    }
    response.end()
  })
  return router
}
