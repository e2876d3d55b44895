/** A host's own endpoint: a small payload goes there, and several shapes of answer are understood. */
import { createParser } from 'eventsource-parser'
import type * as Api from '../api.d.ts'
import { assertWhole, BROKE_OFF, messageIn, STOP_REASONS } from '../failures.ts'
import { DEFAULT_INSTRUCTION } from '../request.ts'
import { Watchdog } from '../stopping.ts'

/** Text such as `12` or `null` is JSON too, but is meant as text. */
function parsed(text: string): unknown {
  try {
    const json: unknown = JSON.parse(text)
    return typeof json === 'string' || (typeof json === 'object' && json !== null && !Array.isArray(json)) ? json : text
  } catch {
    return text
  }
}

interface Chunk {
  choices?: { delta?: Chunk; finish_reason?: string | null }[]
  type?: unknown
  data?: unknown
  content?: unknown
  reasoning_content?: unknown
  refusal?: string | null
  error?: unknown
}

const CHUNK_LINE = /^data: ?(?:\{.*\}|\[DONE\])\s*$/

function readChunk(data: string): Chunk & { reason?: string | null } {
  const chunk = parsed(data)
  if (typeof chunk === 'string') return { content: data }
  const { choices, type, data: text, error } = chunk as Chunk
  if (error || type === 'error') throw new Error(messageIn(error ?? text ?? chunk))
  if (choices?.[0]) return { ...choices[0].delta, reason: choices[0].finish_reason ?? null }
  return type === 'content' ? { content: text } : type === 'reasoning' ? { reasoning_content: text } : (chunk as Chunk)
}

/** Gives the streamed text or, if the body turns out to have no events, the body. */
async function readStream(response: Response, stream: Api.AiStream): Promise<Api.AiReply> {
  let [body, line, text, refusal, hasEvents, isDone] = ['', '', '', '', false, false]
  /** Null while chunks in OpenAI's shape have not said why they end. */
  let reason: string | null | undefined
  const parser = createParser({
    onEvent({ data }) {
      hasEvents = true
      isDone ||= data.trim() === '[DONE]'
      if (isDone) return
      const chunk = readChunk(data)
      if (typeof chunk.reasoning_content === 'string' && chunk.reasoning_content)
        stream.onReasoning(chunk.reasoning_content)
      if (typeof chunk.content === 'string' && chunk.content) stream.onChunk(chunk.content)
      if (typeof chunk.content === 'string') text += chunk.content
      refusal += chunk.refusal ?? ''
      reason ??= chunk.reason
    },
  })
  for await (const piece of response.body!.pipeThrough(new TextDecoderStream())) {
    if (!hasEvents) body += piece
    const lines = piece.split('\n')
    lines[0] = line + lines[0]
    line = lines.pop()!
    // Some backends put no empty line between their chunks. Only plain text may take several lines.
    for (const whole of lines) parser.feed(CHUNK_LINE.test(whole) ? `\n${whole}\n\n` : `${whole}\n`)
    if (isDone) break
  }
  const isCut = !isDone && /^data: ?\{/.test(line) && typeof parsed(line.slice(5)) === 'string'
  if (!isCut) parser.feed(`${CHUNK_LINE.test(line) ? '\n' : ''}${line}\n\n`)
  if (isCut || (!isDone && reason === null)) throw new Error(BROKE_OFF)
  assertWhole(refusal ? 'refusal' : STOP_REASONS[reason ?? ''], refusal)
  return hasEvents ? text : (parsed(body) as Api.AiReply)
}

export function backendProvider({
  aiEndpoint,
  aiHeaders,
  tokenProvider,
  timeout,
  model,
  systemPrompt,
}: Api.AiOptions): Api.AiProvider {
  return async (request, context, stream, signal) => {
    const headers = new Headers({ 'content-type': 'application/json' })
    for (const [name, value] of Object.entries(aiHeaders ?? {})) headers.set(name, value)
    const token = headers.has('authorization') ? undefined : await tokenProvider?.()
    if (token) headers.set('authorization', `Bearer ${token}`)
    const { reasoning_effort, enable_thinking } = request
    const payload = {
      prompt: context.prompt,
      instruction:
        systemPrompt ?? request.messages.find(({ role }) => role === 'system')?.content ?? DEFAULT_INSTRUCTION,
      ...(stream && { stream: true }),
      ...((enable_thinking || reasoning_effort) && { thinking: true }),
      reasoning_effort,
      model,
    }
    const watchdog = new Watchdog(signal, timeout)
    return watchdog.guard(async () => {
      const response = await watchdog.fetch(aiEndpoint!, {
        method: 'POST',
        headers,
        body: JSON.stringify(payload),
        signal: watchdog.signal,
      })
      if (response.ok && stream && response.body) return readStream(response, stream)
      const body = await response.text()
      if (!response.ok) throw Object.assign(new Error(messageIn(parsed(body)) ?? body), { status: response.status })
      return parsed(body) as Api.AiReply
    })
  }
}
