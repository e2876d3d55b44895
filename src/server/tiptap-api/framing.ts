/** A streamed request: lines of JSON that start, carry pieces of a tool's input, and end. */

import { isObject } from '../../document/node.ts'
import { pieceReader } from '../../formats/json/pieces.ts'
import { HttpError } from '../http-error.ts'

const malformed = (code: string, message: string): HttpError => new HttpError(400, code, message)

/** Enough for any editor context, or for a model's whole answer in one piece. */
const MAX_LINE_BYTES = 4 * 2 ** 20

async function* linesOf(chunks: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<Buffer> {
  let [parts, size, total]: [Buffer[], number, number] = [[], 0, 0]
  for await (const chunk of chunks) {
    total += chunk.length
    for (let from = 0; from < chunk.length; ) {
      const end = chunk.indexOf(0x0a, from)
      parts.push(chunk.subarray(from, end < 0 ? undefined : end))
      size += parts.at(-1)!.length
      if (size > MAX_LINE_BYTES)
        throw new HttpError(413, 'ndjson_line_too_long', `A line has more than ${MAX_LINE_BYTES} bytes.`)
      if (end < 0) break
      yield Buffer.concat(parts)
      ;[parts, size, from] = [[], 0, end + 1]
    }
    if (total > maxBytes) throw new HttpError(413, 'payload_too_large', 'The body is larger than --max-body allows.')
  }
  yield Buffer.concat(parts)
}

function messageIn(line: Buffer): Record<string, unknown> | undefined {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(line)
    if (text.trim() === '') return undefined
    const message: unknown = JSON.parse(text)
    if (isObject(message) && (message.version ?? 1) === 1) return message
  } catch {}
  throw malformed('invalid_stream_message', 'Each line must be a JSON object, of version 1.')
}

/** Gives the start message, then each piece of text, and returns at the end message. */
export async function* readFrames(
  chunks: AsyncIterable<Buffer>,
  maxBytes: number,
): AsyncGenerator<object | string, void> {
  let hasStarted = false
  for await (const line of linesOf(chunks, maxBytes)) {
    const message = messageIn(line)
    if (!message) continue
    const { type, argsTextDelta } = message
    if (type === 'start') {
      if (hasStarted) throw malformed('duplicate_start', 'The stream has started already.')
      hasStarted = true
      yield message
    } else if (type !== 'end' && (type !== 'delta' || typeof argsTextDelta !== 'string'))
      throw malformed('invalid_stream_message', 'A message is a start, a delta with "argsTextDelta", or an end.')
    else if (!hasStarted) throw malformed(`${type}_before_start`, 'The stream must begin with a start message.')
    else if (type === 'end') return
    else yield argsTextDelta as string
  }
  throw malformed('incomplete_stream', 'The stream stopped before its end message.')
}

/** Finds each member of `operations` in a tool's input as soon as its JSON is complete. */
export class OperationReader {
  private readonly complete: unknown[] = []
  private readonly read = pieceReader({ paths: ['$.operations.*'], keepStack: false }, ({ value, key }) => {
    if (typeof key === 'number') this.complete.push(value)
  })

  /** Gives the operations that this piece completes. After a fault in the JSON there are no more. */
  push(piece: string): unknown[] {
    this.read(piece)
    return this.complete.splice(0)
  }
}
