/** The error envelope of the REST API, and the engine's refusals in its terms. */

import { StetError } from '../../document/errors.ts'
import { HttpError } from '../http-error.ts'

/** A stream names trouble with the connection more exactly than a plain request does. */
function connectionError({ code, details, message }: StetError, isStream: boolean): HttpError {
  if (details.mayHaveLanded) return new HttpError(502, 'document_save_failed', message)
  if (!isStream)
    return new HttpError(502, details.isReadOnly ? 'document_save_failed' : 'document_load_failed', message)
  if (code === 'FORBIDDEN') return new HttpError(401, 'websocket_auth_failed', message)
  if (code === 'INVALID_DOCUMENT') return new HttpError(409, 'schema_mismatch', message)
  return details.timedOut
    ? new HttpError(504, 'websocket_sync_timeout', message)
    : new HttpError(502, 'websocket_connection_failed', message)
}

/** Anything unexpected is a 500 that tells nothing of its cause. */
export function asHttpError(error: unknown, isStream = false): HttpError {
  if (error instanceof HttpError) return error
  if (!(error instanceof StetError))
    return new HttpError(500, 'internal_error', 'Stet failed unexpectedly. Read the document before you retry.')
  const { code, message, details } = error
  if (code === 'STORE_FAILED' || code === 'INVALID_DOCUMENT' || details.refusedBy)
    return connectionError(error, isStream)
  if (code === 'FORBIDDEN') return new HttpError(403, 'forbidden', message)
  if (code === 'CANCELLED') return new HttpError(503, 'session_creation_cancelled', message)
  if (code === 'CONFLICT') return new HttpError(409, 'concurrent_edit_conflict', message)
  if (code === 'LIMIT_EXCEEDED')
    return details.retryable
      ? new HttpError(503, 'session_limit_reached', message)
      : new HttpError(413, 'limit_exceeded', message)
  return new HttpError(400, 'invalid_request', message)
}
