/** The routes of the page, and the actions that both it and the editor plugins call. */

import { extname, posix } from 'node:path'
import { fileURLToPath } from 'node:url'
import express, { type Request, type Response, Router } from 'express'
import * as Y from 'yjs'
import * as z from 'zod'
import { StetError } from '../../document/errors.ts'
import { list } from '../../engine/read/search.ts'
import { Call, type Caller } from '../../engine/session/caller.ts'
import { formatOf } from '../../formats/list.ts'
import type { Host } from '../../library/host.ts'
import { diskError } from '../../stores/file/disk.ts'
import type { DocumentRef } from '../../stores/store.ts'
import { ActionContext } from './action-context.ts'
import { actions } from './actions.ts'
import { assistantActions } from './assistant.ts'
import type { ActionEvent, Opened } from './protocol.d.ts'
import { levelOf } from './review-state.ts'
import { canonicalRef, type EditingSessions, roomName } from './sockets.ts'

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
const ACTIONS = new Map(Object.entries({ ...actions, ...assistantActions }))
/** These look at nothing that a person has typed, so they do not wait for it to be saved. */
const PASSIVE = ['review', 'answer', 'stop', 'count']

const Named = z.object({ document: z.string().min(1), field: z.string().optional() })

function parsed<Schema extends z.ZodType>(schema: Schema, given: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(given)
  if (error) throw new StetError('INVALID_ARGUMENT', z.prettifyError(error))
  return data
}

function failure(error: unknown): Extract<ActionEvent, { type: 'error' }> {
  const known = diskError(error, 'the document')
  if (known instanceof StetError) return { type: 'error', code: known.code, message: known.message }
  console.error(error)
  return { type: 'error', code: 'STORE_FAILED', message: 'Stet failed unexpectedly. Its log has the cause.' }
}

export function pageRoutes(sessions: EditingSessions, host: Host, personOf: (response: Response) => Caller): Router {
  const refIn = (request: Request, response: Response): Promise<DocumentRef> =>
    canonicalRef(personOf(response), parsed(Named, request.method === 'GET' ? request.query : request.body))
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
    response.json(
      await list(new Call(personOf(response)), parsed(z.object({ query: z.string().optional() }), request.query)),
    )
  })
  router.get('/page/state', async (request, response) => {
    try {
      const [caller, ref] = [personOf(response), await refIn(request, response)]
      const session = await sessions.open(caller, ref)
      await session.sync()
      const opened: Opened = {
        room: roomName(caller, ref),
        document: ref.document,
        user: caller.user,
        may: levelOf(caller),
        ...(formatOf(ref.document)?.isOffice && { isWordsOnly: true }),
      }
      response
        .set('stet-opened', encodeURIComponent(JSON.stringify(opened)))
        .type('bin')
        .end(Y.encodeStateAsUpdate(session.replica.ydoc))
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
      const { name } = request.params
      const found = ACTIONS.get(name)
      if (!found) throw new StetError('NOT_FOUND', 'There is no such action.')
      const [caller, ref] = [personOf(response), await refIn(request, response)]
      const args = parsed(z.object(found.args), request.body)
      const session = await sessions.find(caller, ref)
      if (!PASSIVE.includes(name)) await session?.sync()
      const result = await found.run(new ActionContext(caller, host, ref, session, emit, left.signal), args)
      if (!PASSIVE.includes(name)) await session?.sync()
      emit({ type: 'result', result })
    } catch (error) {
      emit(failure(error))
    }
    response.end()
  })
  return router
}
