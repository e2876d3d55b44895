/** One request's work on one document, on the engine's ordinary path. */
import { createHash } from 'node:crypto'
import type * as z from 'zod'
import { StetError } from '../../document/errors.ts'
import { type JsonNode, projectDocument, toJson } from '../../document/json.ts'
import { type DeclaredSchema, declareOnce } from '../../document/schema/declared.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import type { Step } from '../../engine/edit/batch.ts'
import { execute } from '../../engine/edit/execute.ts'
import type { ExecuteResult, Failure } from '../../engine/edit/results.ts'
import { Call, giveWay } from '../../engine/session/call.ts'
import type { Callers, Principal } from '../../engine/session/principal.ts'
import { whyReadOnly } from '../../engine/session/rights.ts'
import type { Metadata } from '../../review/review-draft.ts'
import { commentOn } from '../../review/threads.ts'
import { suggestionMarkOf } from '../../review/tracked-marks.ts'
import { Tracker, type Tracking } from '../../review/tracker.ts'
import { MemoryDocument } from '../../stores/memory.ts'
import { LIVE_PREFIX, type OpenOptions, type StoredDocument } from '../../stores/store.ts'
import { HttpError } from '../http-error.ts'
import { insufficientPermissions } from './permissions.ts'
import type { DocumentOptions, Format, ReviewOptions } from './shapes.ts'
import { View } from './view.ts'

/** Who asks, and how. */
export interface Origin {
  readonly callers: Callers
  readonly principal: Principal
  readonly signal: AbortSignal
  readonly idempotencyKey: string | undefined
}

export interface ContextBody {
  readonly editorContext?: object | undefined
  readonly schemaAwarenessData?: object | undefined
}

export interface JobBody extends ContextBody {
  readonly document?: object | null | undefined
  readonly experimental_documentOptions?: z.output<typeof DocumentOptions> | null | undefined
  readonly experimental_commentsOptions?: Metadata | null | undefined
  readonly format: z.output<typeof Format>
  readonly chunkSize?: number | undefined
  readonly reviewOptions?: z.output<typeof ReviewOptions> | null | undefined
}

export const validationFailed = (issues: readonly { path: readonly PropertyKey[]; message: string }[]): HttpError =>
  new HttpError(
    422,
    'validation_failed',
    issues
      .slice(0, 3)
      .map(({ path, message }) => `${path.join('.') || 'body'}: ${message}`)
      .join('; '),
    issues.slice(0, 100),
  )

const MAX_CONTEXT_LENGTH = 1_000_000
const LARGE_DOCUMENT = 1000
/** The step that takes an editor's positions. */
export const RANGE_OP = 'range.replace'

function declaredIn(body: ContextBody): { declared: DeclaredSchema; key: string } {
  const context = body.editorContext ?? body.schemaAwarenessData
  try {
    const text = JSON.stringify(context)
    if (text.length > MAX_CONTEXT_LENGTH) throw new Error(`It has more than ${MAX_CONTEXT_LENGTH} characters.`)
    return { declared: declareOnce(text), key: createHash('sha256').update(text).digest('base64') }
  } catch (error) {
    throw validationFailed([{ path: ['editorContext'], message: (error as Error).message }])
  }
}

export function schemaIn(body: ContextBody): DocumentSchema {
  const { declared } = declaredIn(body)
  return projectDocument({ type: declared.schema.topNodeType.name }, { declared, maxDepth: 1 }).schema
}

/** Why each operation failed, or undefined; and the engine's result, if it got that far. */
export interface Outcomes {
  readonly failures: (Failure | undefined)[]
  readonly result?: ExecuteResult & Record<string, unknown>
}

export class Job {
  docChanged = false
  /** Anything at all has been stored, so the request cannot simply be sent again. */
  hasWritten = false
  /** For a stream: the pause after each new character. */
  typingMs = 0
  readonly tracking: Tracking | undefined
  private edits = 0
  private readonly tally = { lost: 0 }
  /** Lets insertions after one block keep their order from one edit to the next. */
  private readonly tails = new Map<number, number>()

  private constructor(
    readonly call: Call,
    readonly body: JobBody,
    private readonly origin: Origin,
    private readonly ref: { document: string; field?: string },
  ) {
    const { mode, trackedChangesOptions: options } = body.reviewOptions ?? {}
    const userId = options?.userId || body.experimental_documentOptions?.userId || call.caller.user
    this.tracking = mode === 'trackedChanges' ? { userId, userMetadata: options?.userMetadata } : undefined
  }

  static async open(origin: Origin, body: JobBody, needsCloud = false): Promise<Job> {
    const { callers, principal, signal } = origin
    const { document, experimental_documentOptions: cloud } = body
    if (!document === !cloud)
      throw new HttpError(
        400,
        document ? 'invalid_request' : 'missing_document_source',
        'Give one document: inline, or by its id.',
      )
    if (document && needsCloud)
      throw new HttpError(400, 'missing_document_options', 'This needs a collaborative document, given by its id.')
    const { declared, key } = declaredIn(body)
    if (body.reviewOptions?.mode === 'trackedChanges' && !suggestionMarkOf(schemaIn(body)))
      throw new HttpError(
        400,
        'invalid_request',
        'Tracked changes need the suggestion mark, which the editor context lacks.',
      )
    if (cloud) {
      const [name, level] = [LIVE_PREFIX + cloud.documentId, principal.levelFor?.(cloud.documentId)]
      if (principal.lacksCredentials)
        throw new HttpError(400, 'missing_document_server_credentials', principal.lacksCredentials)
      const names = { user: cloud.userId ?? undefined, agent: cloud.userId ?? undefined }
      const call = new Call(
        callers.shared(
          principal,
          names,
          { declared, ...(level && { level, documents: [name] }) },
          level ? JSON.stringify([key, name, level]) : key,
        ),
        signal,
      )
      return new Job(call, body, origin, { document: name, field: cloud.field || 'default' })
    }
    // Parsing, projecting and naming the blocks of a large document each keep other requests waiting.
    const isLarge = ((document as JsonNode).content?.length ?? 0) > LARGE_DOCUMENT
    try {
      if (isLarge) await giveWay()
      const own = new MemoryDocument(projectDocument(document, { ...callers.workspace.limits, declared }))
      if (isLarge) await giveWay()
      return new Job(new Call(callers.fresh(principal, {}, { own }), signal), body, origin, { document: own.name })
    } catch (error) {
      if (!(error instanceof StetError) || error.code !== 'INVALID_DOCUMENT') throw error
      throw validationFailed([
        {
          path: ['document', ...(error.details.path as number[]).flatMap((index) => ['content', index])],
          message: error.message,
        },
      ])
    }
  }

  get isInline(): boolean {
    return this.call.caller.scope.own !== undefined
  }

  /** An editor that nobody has typed in has an empty fragment, which counts as an empty document here. */
  private async orEmpty<T>(work: (request: OpenOptions) => Promise<T>): Promise<T> {
    try {
      return await work(this.ref)
    } catch (error) {
      if (!(error instanceof StetError) || error.code !== 'NOT_FOUND') throw error
      return work({ ...this.ref, create: {} })
    }
  }

  read<T>(work: (view: View, document: StoredDocument) => T | Promise<T>): Promise<T> {
    const { caller } = this.call
    return this.orEmpty((request) =>
      caller.use(this.ref.document, request, async (document) => {
        const snapshot = await document.read()
        const memory = caller.recall(document, snapshot)
        const result = await work(
          new View(snapshot, memory, { call: this.call, format: this.body.format, isTracking: !!this.tracking }),
          document,
        )
        caller.leave(document, snapshot)
        return result
      }),
    )
  }

  /** The whole document as it is now. */
  content(): Promise<JsonNode> {
    return this.read(({ snapshot }) => toJson(snapshot.doc))
  }

  private tracked({ command, args }: Step): Step {
    const { tracking, tails } = this
    const hasThreads = !this.isInline && this.call.caller.workspace.hasComments
    const run: Step['command']['run'] = (draft, given) => {
      for (const [key, tail] of tails) if (!draft.tails.has(key)) draft.tails.set(key, tail)
      const tracker = tracking && new Tracker(draft.schema, tracking)
      if (tracker) tracker.run(draft, () => command.run(draft, given), command.op === RANGE_OP)
      else command.run(draft, given)
      const reason = hasThreads && (args.reason as string | undefined)?.trim()
      const first = reason ? tracker?.firstIn(draft.doc) : undefined
      if (reason && first)
        commentOn(draft, first.location, reason, { suggestionId: first.id, suggestionReason: reason })
      for (const [key, tail] of draft.tails) tails.set(key, tail)
    }
    return { command: { ...command, run }, args }
  }

  /** Each step stands alone. One that is an error has failed already. */
  async edit(given: readonly (Step | StetError)[], isCommenting = false): Promise<Outcomes> {
    const { idempotencyKey: key, principal } = this.origin
    const refusal = principal.levelFor && whyReadOnly(this.call.caller, isCommenting)
    if (refusal) throw insufficientPermissions(refusal)
    const failing = (error: StetError): Step => ({
      args: {},
      command: {
        op: 'invalid',
        args: {},
        run() {
          throw error
        },
      },
    })
    const steps = given.map((step) =>
      step instanceof StetError ? failing(step) : isCommenting ? step : this.tracked(step),
    )
    const request = {
      ...this.ref,
      steps,
      isCommenting,
      standsAlone: true,
      typingMs: this.typingMs,
      tally: this.tally,
      metadata: this.body.experimental_commentsOptions ?? undefined,
      idempotencyKey: key && `${key}:${this.edits++}`,
    }
    try {
      const result = await this.orEmpty(({ create }) => execute(this.call, { ...request, create }))
      const failures = steps.map((_, index) => result.failures?.[index])
      const hasLanded = failures.includes(undefined)
      this.docChanged ||= result.changed && hasLanded
      this.hasWritten ||= (result.changed || !!result.suggestionIds?.length || isCommenting) && hasLanded
      return { failures, result: { ...result } }
    } catch (error) {
      if (
        !(error instanceof StetError) ||
        !['CONFLICT', 'APPROVAL_REQUIRED', 'SCHEMA_VIOLATION', 'COMMAND_UNAVAILABLE'].includes(error.code)
      )
        throw error
      const { code, message, details } = error
      if (details.mayHaveLanded) this.docChanged = this.hasWritten = true
      return { failures: steps.map(() => ({ code, message, current: details.current })) }
    }
  }
}
