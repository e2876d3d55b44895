/** The REST API on Express: requests in, answers and streams out. */
import { type Request, type Response, Router } from 'express'
import { type Callers, identityOf, type Principal } from '../../engine/session/principal.ts'
import { HttpError } from '../http-error.ts'
import { encodeAnswer } from './answer.ts'
import { asHttpError } from './errors.ts'
import { readFrames } from './framing.ts'
import type { Origin } from './job.ts'
import { ROUTES } from './routes.ts'
import { type Emit, parsed, ToolStream } from './stream.ts'
import type { Version } from './toolkit.ts'

export const NDJSON = 'application/x-ndjson'
export const streamPath = (version: Version): string => `/v${version}/ai/toolkit/stream-tool`

/** A plain JSON body as the stream that it stands for. */
async function* asFrames(body: object): AsyncGenerator<object | string, void> {
  yield body
}

export class RestApi {
  /** The idempotency keys of the requests that are running. */
  private readonly running = new Set<string>()

  constructor(
    private readonly callers: Callers,
    private readonly maxBody: number,
  ) {}

  router(principalOf: (response: Response) => Principal): Router {
    const router = Router()
    for (const { path, body, run } of ROUTES)
      router.post(path, (request, response) =>
        this.handle(request, response, principalOf(response), async (origin) => {
          if (request.body === undefined && request.is('*/*') !== null && request.get('content-length') !== '0')
            throw new HttpError(400, 'invalid_body', 'Send JSON, with Content-Type: application/json.')
          const answer = await encodeAnswer(await run(origin, parsed(body, request.body ?? {})))
          response.type('json').send(answer)
        }),
      )
    for (const version of [3, 4] as const)
      router.post(streamPath(version), (request, response) =>
        this.handle(request, response, principalOf(response), (origin) =>
          this.stream(origin, version, request, response),
        ),
      )
    return router
  }

  private async handle(
    request: Request,
    response: Response,
    principal: Principal,
    work: (origin: Origin) => Promise<void>,
  ): Promise<void> {
    const idempotencyKey = request.get('idempotency-key')
    if (idempotencyKey && idempotencyKey.length > 190)
      throw new HttpError(400, 'invalid_request', 'Idempotency-Key may have 190 characters.')
    const claim = idempotencyKey && `${identityOf(principal)} ${idempotencyKey}`
    if (claim && this.running.has(claim))
      throw new HttpError(429, 'duplicate_request', 'A request with this Idempotency-Key is still running.')
    const gone = new AbortController()
    response.once('close', () => response.writableEnded || gone.abort())
    if (claim) this.running.add(claim)
    try {
      await work({ callers: this.callers, principal, signal: gone.signal, idempotencyKey: idempotencyKey || undefined })
    } finally {
      if (claim) this.running.delete(claim)
    }
  }

  /** A fault in the request has an HTTP status for as long as no event has been sent. Any other is an event. */
  private async stream(origin: Origin, version: Version, request: Request, response: Response): Promise<void> {
    const frames =
      request.body === undefined
        ? readFrames(request.iterator({ destroyOnReturn: false }), this.maxBody)
        : asFrames(request.body)
    const emit: Emit = (type, fields) => {
      if (!response.headersSent)
        response.status(200).set({ 'content-type': NDJSON, 'cache-control': 'no-store', 'x-accel-buffering': 'no' })
      response.write(`${JSON.stringify({ version: 1, type, ...fields })}\n`)
    }
    try {
      const stream = await ToolStream.prepare(origin, version, (await frames.next()).value as object)
      await stream.connect()
      if (stream.input !== undefined) await stream.push(JSON.stringify(stream.input), emit)
      for await (const piece of frames) await stream.push(piece as string, emit)
      await stream.end(emit)
    } catch (error) {
      const { status, body } = asHttpError(error, true)
      response.locals.failure = error
      const isInRequest = status !== 401 && status !== 409 && status < 500
      if (isInRequest && !response.headersSent) throw error
      emit('error', body)
    } finally {
      await frames.return()
      request.resume()
    }
    emit('done', {})
    response.end()
  }
}
