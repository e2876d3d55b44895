/** Anthropic's Messages API. */
import type Anthropic from '@anthropic-ai/sdk'
import type * as Api from '../api.d.ts'
import { assertWhole, BROKE_OFF } from '../failures.ts'
import { Watchdog } from '../stopping.ts'
import { parsedInput } from '../turn.ts'

type Params = Omit<Anthropic.MessageCreateParamsStreaming, 'model' | 'max_tokens' | 'stream'> & { model?: string }

const thinkingParams = (
  level: Api.ThinkingLevel | 'default' | undefined,
): Pick<Params, 'thinking' | 'output_config'> =>
  level === undefined || level === 'off'
    ? {}
    : {
        thinking: { type: 'adaptive', display: 'summarized' },
        ...(level !== 'default' && { output_config: { effort: level } }),
      }

export function anthropic({
  model,
  baseUrl,
  apiKey,
  headers,
  timeout,
  maxRetries = 2,
  maxTokens = 16_000,
}: Api.ProviderOptions): Api.Provider {
  /** The message is put together here, since the library would complete a tool's input that was cut off. */
  async function complete(
    params: Params,
    signal: AbortSignal,
    onStream: (event: Api.StreamEvent) => void,
  ): Promise<{ content: Api.ContentBlock[]; stop_reason: string }> {
    const { Anthropic: Client } = await import('@anthropic-ai/sdk')
    const watchdog = new Watchdog(signal, timeout)
    const client = new Client({
      fetch: watchdog.fetch,
      baseURL: baseUrl,
      apiKey,
      maxRetries,
      logLevel: 'off',
      defaultHeaders: headers,
    })
    return watchdog.guard(async () => {
      const content: Api.ContentBlock[] = []
      let [reason, index, json]: [string | null, number, string] = [null, -1, '']
      for await (const event of await client.messages.create(
        { model, max_tokens: maxTokens, ...params, stream: true },
        { signal: watchdog.signal },
      )) {
        if (event.type === 'message_delta') reason = event.delta.stop_reason
        if (event.type === 'content_block_start') content.push({ ...event.content_block } as Api.ContentBlock)
        const block = content.at(-1)
        if (block?.type === 'tool_use' && event.type === 'content_block_start') {
          ;[index, json] = [index + 1, '']
          onStream({ type: 'tool_start', index, id: block.id, name: block.name })
        } else if (block?.type === 'tool_use' && event.type === 'content_block_stop') {
          block.input = parsedInput(json)
          onStream({ type: 'tool_end', index })
        }
        if (event.type !== 'content_block_delta') continue
        const { delta } = event
        if (delta.type === 'input_json_delta') {
          json += delta.partial_json
          onStream({ type: 'tool_input', index, json })
        } else if (delta.type === 'text_delta' && block?.type === 'text') {
          block.text += delta.text
          onStream({ type: 'text', text: delta.text })
        } else if (delta.type === 'thinking_delta' && block?.type === 'thinking') {
          block.thinking += delta.thinking
          onStream({ type: 'thinking', text: delta.thinking })
        } else if (delta.type === 'signature_delta' && block?.type === 'thinking') block.signature = delta.signature
      }
      if (!reason) throw new Error(BROKE_OFF)
      return { content, stop_reason: reason }
    })
  }

  return {
    model: ({ system, messages, tools, thinking, signal, onStream }) =>
      complete({ system, messages, tools, ...thinkingParams(thinking) }, signal, onStream),

    async aiProvider(
      { messages, temperature, enable_thinking, reasoning_effort, model: chosen },
      _context,
      stream,
      signal,
    ) {
      const params = {
        system: messages.flatMap(({ role, content }) => (role === 'system' ? content : [])).join('\n\n') || undefined,
        messages: messages.flatMap(({ role, content }) => (role === 'system' ? [] : { role, content })),
        ...(chosen && { model: chosen }),
        ...(temperature !== undefined && { temperature }),
        ...thinkingParams(reasoning_effort ?? (enable_thinking ? 'default' : 'off')),
      }
      const { content, stop_reason: reason } = await complete(params, signal, (event) => {
        if (event.type === 'text') stream?.onChunk(event.text)
        else if (event.type === 'thinking') stream?.onReasoning(event.text)
      })
      assertWhole(reason)
      return content.map((block) => (block.type === 'text' ? block.text : '')).join('')
    },
  }
}
