/** A model service's failure, explained by its status and followed by its own message. */
import { clip } from '../document/errors.ts'

function explanationOf(status: unknown, error: Error): string | undefined {
  const isTimeout = /timeout/i.test(`${error.name} ${error.constructor.name}`)
  if (status === 401 || status === 403) return 'The AI service refused access. Check the API key and its permissions.'
  if (status === 404)
    return "The AI service has no such endpoint or model. Check the address's path and the model's name."
  if (status === 408 || status === 504 || isTimeout) return 'The AI service did not answer in time.'
  if (status === 429) return 'The AI service has had too many requests. Try again in a moment.'
  if (typeof status === 'number' && status >= 500)
    return 'The AI service is not available. It may be busy, or loading a model.'
  // Client libraries wrap the errors of fetch in their own.
  const messages = [error, error.cause].map((one) => (one instanceof Error ? one.message : ''))
  if (messages.includes('terminated')) return BROKE_OFF
  const isUnreachable = messages.some((message) =>
    /^(?:fetch failed|Failed to fetch|NetworkError|Load failed)/.test(message),
  )
  return isUnreachable ? 'The AI service is down or cannot be reached.' : undefined
}

export const BROKE_OFF = "The AI service's answer broke off."

/** Anthropic's names for OpenAI's reasons. */
export const STOP_REASONS: Partial<Record<string, string>> = { length: 'max_tokens', content_filter: 'refusal' }

/** A refusal, or text that was cut off, is not the piece of text that was asked for. */
export function assertWhole(stopReason: string | null | undefined, words = ''): void {
  if (stopReason === 'refusal') throw new Error(`The model refused. ${words}`.trim())
  if (stopReason === 'max_tokens') throw new Error('The answer was cut off at the limit of its length.')
}

/** The message in a service's error body, in any of the usual shapes. */
export function messageIn(body: unknown): string | undefined {
  if (typeof body === 'string') return body
  const { error, message } = (body ?? {}) as { error?: unknown; message?: unknown }
  return error == null ? (typeof message === 'string' ? message : undefined) : messageIn(error)
}

export function explain(thrown: unknown): Error {
  if (!(thrown instanceof Error)) return new Error('The AI request failed.', { cause: thrown })
  const { status } = thrown as { status?: unknown }
  const message = [explanationOf(status, thrown), clip(messageIn(thrown) ?? thrown.message, 1000)]
    .filter(Boolean)
    .join(' ')
  return Object.assign(
    new Error(message || 'The AI request failed.', { cause: thrown }),
    status === undefined ? {} : { status },
  )
}
