/** A host's own endpoint: a small payload goes there, and several shapes of answer are understood. */
import { createParser } from 'eventsource-parser'
import type * as Api from '../api.d.ts'
import { messageIn, Watchdog } from '../failures.ts'
import { DEFAULT_INSTRUCTION } from '../request.ts'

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
  choices?: { delta?: Chunk }[]
  type?: unknown
  data?: unknown
  content?: unknown
  reasoning_content?: unknown
  error?: unknown
}

function readChunk(data: string): { content?: unknown; reasoning_content?: unknown } {
  const chunk = parsed(data)
  if (typeof chunk === 'string') return { content: data }
  const { choices, type, data: text, error } = chunk as Chunk
  if (error || type === 'error') throw new Error(messageIn(error ?? text ?? chunk))
  return (
    choices?.[0]?.delta ??
    (type === 'content' ? { content: text } : type === 'reasoning' ? { reasoning_content: text } : (chunk as Chunk))
  )
}

/** Gives the streamed text or, if the body turns out to have no events, the body. */
async function readStream(response: Response, stream: Api.AiStream, watchdog: Watchdog): Promise<Api.AiReply> {
  let [body, text, hasEvents, isDone] = ['', '', false, false]
  const take = (data: string): void => {
    isDone ||= data.trim() === '[DONE]'
    const { content, reasoning_content: reasoning } = isDone ? {} : readChunk(data)
    if (typeof reasoning === 'string' && reasoning) stream.onReasoning(reasoning)
    if (typeof content === 'string' && content) stream.onChunk(content)
    if (typeof content === 'string') text += content
  }
  const parser = createParser({
    onEvent({ data }) {
      hasEvents = true
      // Some backends put no empty line between their chunks. Several lines of plain text are one chunk.
      const lines = data.split('\n')
      const areChunks = lines.at(-1) === '[DONE]' || lines.every((line) => typeof parsed(line) !== 'string')
      for (const chunk of areChunks ? lines : [data]) take(chunk)
    },
  })
  for await (const piece of response.body!.pipeThrough(new TextDecoderStream())) {
    watchdog.heard()
    if (!hasEvents) body += piece
    parser.feed(piece)
    if (isDone) break
  }
  parser.feed('\n\n')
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
      const response = await fetch(aiEndpoint!, {
        method: 'POST',
        headers,
        body: JSON.stringify(payload),
        signal: watchdog.signal,
      })
      if (response.ok && stream && response.body) return readStream(response, stream, watchdog)
      const body = await response.text()
      if (!response.ok) throw Object.assign(new Error(messageIn(parsed(body)) ?? body), { status: response.status })
      return parsed(body) as Api.AiReply
    })
  }
}
