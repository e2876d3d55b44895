/** A batch with an `idempotencyKey` that a document's history has already is answered with the first result. */
import { rename } from '../../commands/doc.ts'
import { orRefusal, StetError } from '../../document/errors.ts'
import type { StoredDocument } from '../../stores/store.ts'
import type { Call } from '../session/call.ts'
import type { ExecuteRequest } from './batch.ts'
import { type ExecuteResult, withWarnings } from './results.ts'

/** Every document of a change has its key, and the first also has the result. */
export function repeatIn(
  { idempotencyKey }: Pick<ExecuteRequest, 'idempotencyKey'>,
  documents: readonly StoredDocument[],
): ExecuteResult | undefined {
  if (idempotencyKey === undefined) return undefined
  const found = documents.flatMap((document) =>
    document.history().flatMap((change) => (change.idempotencyKey === idempotencyKey ? { document, change } : [])),
  )
  if (found.length === 0) return undefined
  const { document, change } = found.find((one) => one.change.result) ?? found[0]!
  const { changeId, revision } = change
  const result = (change.result ?? { changed: true, changeId, blocks: [] }) as ExecuteResult
  // The result was made before the commit, which is when revisions become known.
  const extent = document.extentOf?.(changeId)
  const revisions = new Map(extent?.documents.map((one) => [one.document, one.revision]))
  const listed = result.documents?.map((one) => ({
    ...one,
    revision: one.revision ?? revisions.get(one.document) ?? revision,
  }))
  return withWarnings(
    { ...result, revision: result.revision ?? revision, ...(listed && { documents: listed }) },
    extent?.warnings ?? [],
  )
}

/** A repeat can fail before its documents are all open: what it creates exists by now, or what it renames is gone. */
export async function repeatAfter(
  { caller }: Call,
  request: ExecuteRequest,
  { code }: StetError,
): Promise<ExecuteResult | undefined> {
  if (request.idempotencyKey === undefined || !['CONFLICT', 'NOT_FOUND', 'AMBIGUOUS'].includes(code)) return undefined
  const found: StoredDocument[] = []
  const tried = new Set<string>()
  for (const { command, args } of request.steps) {
    const { document, field } = args.document === undefined ? request : (args as { document: string; field?: string })
    if (tried.has(document + field)) continue
    tried.add(document + field)
    // Of a folder that was renamed, one document is enough.
    const moved = command === rename ? await caller.expand(args.to as string).catch(() => {}) : undefined
    for (const name of moved ?? [])
      if (await caller.use(name, {}, async (stored) => found.push(stored)).catch(() => {})) break
    if (orRefusal(() => caller.workspace.storeOf(document).mayHaveHistory?.(document)) === false) continue
    await caller
      .use(document, { field, mayBeGone: true }, async (stored) => found.push(stored))
      .catch((error) => error instanceof StetError || Promise.reject(error))
  }
  return repeatIn(request, found)
}
