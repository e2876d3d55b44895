import { boundaryAt } from './characters.ts'

export type ErrorCode =
  | 'INVALID_ARGUMENT'
  | 'NOT_FOUND'
  | 'AMBIGUOUS'
  | 'CONFLICT'
  | 'INVALID_DOCUMENT'
  | 'SCHEMA_VIOLATION'
  | 'FORBIDDEN'
  | 'LIMIT_EXCEEDED'
  | 'APPROVAL_REQUIRED'
  | 'APPROVAL_DENIED'
  | 'COMMAND_UNAVAILABLE'
  | 'STORE_FAILED'
  | 'CANCELLED'

/** An expected refusal, whose message says what to do next. Any other exception is a bug. */
export class StetError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly details: Record<string, unknown> = {},
  ) {
    super(message)
  }

  /** The same refusal with more details. */
  with(details: Record<string, unknown>): StetError {
    return new StetError(this.code, this.message, { ...this.details, ...details })
  }
}

export function limitExceeded(what: string, limit: number, found: number): StetError {
  return new StetError('LIMIT_EXCEEDED', `${what}: the limit is ${limit}, found ${found}.`, { limit, found })
}

/** The result of some work, or its refusal. A bug still throws. */
export function orRefusal<T>(work: () => T): T | StetError {
  try {
    return work()
  } catch (error) {
    if (error instanceof StetError) return error
    throw error
  }
}

/** Shortens text for a message or a result, never inside a character. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, boundaryAt(text, Math.floor(length), -1))}…`
}

export const quote = (text: string): string => JSON.stringify(clip(text, 80))
