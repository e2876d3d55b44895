/** Any server with OpenAI's Chat Completions API, such as Ollama, vLLM or LM Studio. */
import type OpenAI from 'openai'
import type * as Api from '../api.d.ts'
import { assertWhole, BROKE_OFF, STOP_REASONS } from '../failures.ts'
import { ReasoningSplitter } from '../reply.ts'
import { Watchdog } from '../stopping.ts'
import { parsedInput } from '../turn.ts'
import { ServiceSettings } from './openai-settings.ts'

type ChatMessage = OpenAI.ChatCompletionMessageParam
type Delta = OpenAI.ChatCompletionChunk.Choice.Delta & { reasoning_content?: string; reasoning?: string }

/** Gemini signs a call in this field, and refuses the next request unless that comes back. */
const signatureOf = (call: object): object => ('extra_content' in call ? { extra_content: call.extra_content } : {})

/** Gemini sends an error in an array, where the library does not look. */
async function withPlainError(response: Response): Promise<Response> {
  return response.ok
    ? response
    : new Response((await response.text()).replace(/^\[(\s*\{.*\}\s*)\]\s*$/s, '$1'), response)
}

function chatMessages({ role, content }: Api.Message): ChatMessage[] {
  if (typeof content === 'string') return [{ role, content }]
  if (role === 'user')
    return content.flatMap((block): ChatMessage[] =>
      block.type === 'tool_result' ? [{ role: 'tool', tool_call_id: block.tool_use_id, content: block.content }] : [],
    )
  const calls = content.flatMap((block) =>
    block.type === 'tool_use'
      ? {
          type: 'function' as const,
          id: block.id,
          function: { name: block.name, arguments: JSON.stringify(block.input) },
          ...signatureOf(block),
        }
      : [],
  )
  const text = content.map((block) => (block.type === 'text' ? block.text : '')).join('')
  // DeepSeek wants its reasoning back. Only a service that has sent this field gets it.
  const reasoning = content.find((block) => block.type === 'thinking')?.thinking
  return [
    {
      role,
      content: text,
      ...(reasoning !== undefined && { reasoning_content: reasoning }),
      ...(calls.length > 0 && { tool_calls: calls }),
    },
  ]
}

export function openAICompatible(options: Api.ProviderOptions & { baseUrl: string }): Api.Provider {
  const { model, baseUrl, apiKey, headers, timeout, maxRetries = 2, maxTokens } = options
  const settings = new ServiceSettings(baseUrl)

  /** Always streams, so that a slow answer is not taken for silence. Gives the reason for which the answer ended. */
  async function complete(body: object, signal: AbortSignal, onDelta: (delta: Delta) => void): Promise<string> {
    const { OpenAI: Client } = await import('openai')
    const watchdog = new Watchdog(signal, timeout)
    // The library would otherwise take a key and an organisation that are meant for OpenAI from the environment.
    const client = new Client({
      fetch: (...request) => watchdog.fetch(...request).then(withPlainError),
      baseURL: baseUrl,
      apiKey: apiKey || 'none',
      organization: null,
      project: null,
      maxRetries,
      logLevel: 'off',
      defaultHeaders: { ...(!apiKey && { authorization: null }), ...headers },
    })
    return watchdog.guard(async () => {
      const chunks = await settings.send({ model, max_tokens: maxTokens, ...body, stream: true }, (params) =>
        client.chat.completions.create(params as never as OpenAI.ChatCompletionCreateParamsStreaming, {
          signal: watchdog.signal,
        }),
      )
      let reason: string | undefined
      for await (const { choices, system_fingerprint: maker } of chunks) {
        if (maker === 'fp_ollama') settings.noteOllama()
        onDelta(choices?.[0]?.delta ?? {})
        reason = choices?.[0]?.finish_reason ?? reason
      }
      if (!reason) throw new Error(BROKE_OFF)
      return reason
    })
  }

  return {
    async model({ system, messages, tools, thinking, signal, onStream }) {
      const body = {
        messages: [{ role: 'system', content: system }, ...messages.flatMap(chatMessages)],
        tools: tools.map(({ name, description, input_schema: parameters }) => ({
          type: 'function',
          function: { name, description, parameters },
        })),
        ...(thinking === 'off' ? { enable_thinking: false } : { reasoning_effort: thinking }),
      }
      const calls: { ref: number; id: string; name: string; json: string; signature?: object }[] = []
      let thought: string | undefined
      let [text, isRefusal] = ['', false]
      const onThinking = (chunk: string): void => onStream({ type: 'thinking', text: chunk })
      const splitter = new ReasoningSplitter(onThinking, (chunk) => {
        text += chunk
        onStream({ type: 'text', text: chunk })
      })
      const reason = await complete(body, signal, (delta) => {
        const reasoning = delta.reasoning_content ?? delta.reasoning
        if (reasoning) onThinking(reasoning)
        if (typeof delta.reasoning_content === 'string') thought = (thought ?? '') + delta.reasoning_content
        splitter.push(delta.content || delta.refusal || '')
        isRefusal ||= !!delta.refusal
        for (const { index: ref, id, function: part, ...more } of delta.tool_calls ?? []) {
          // Some servers give every call the index 0, and tell them apart by their ids.
          let index = calls.findLastIndex((call) => call.ref === ref && (!id || call.id === id))
          if (index < 0) {
            if (calls.length > 0) onStream({ type: 'tool_end', index: calls.length - 1 })
            index = calls.push({ ref, id: id || `call_${crypto.randomUUID()}`, name: part?.name ?? '', json: '' }) - 1
            onStream({ type: 'tool_start', index, id: calls[index]!.id, name: calls[index]!.name })
          }
          calls[index]!.signature = { ...calls[index]!.signature, ...signatureOf(more) }
          calls[index]!.json += part?.arguments ?? ''
          onStream({ type: 'tool_input', index, json: calls[index]!.json })
        }
      })
      splitter.end()
      const uses = calls.map(({ id, name, json, signature }) => ({
        ...signature,
        type: 'tool_use' as const,
        id,
        name,
        input: parsedInput(json),
      }))
      return {
        content: [
          ...(thought === undefined ? [] : [{ type: 'thinking' as const, thinking: thought, signature: '' }]),
          { type: 'text', text },
          ...uses,
        ],
        stop_reason: isRefusal ? 'refusal' : (STOP_REASONS[reason] ?? (uses.length > 0 ? 'tool_use' : 'end_turn')),
      }
    },

    async aiProvider(request, _context, stream, signal) {
      let [text, refusal] = ['', '']
      const reason = await complete(request, signal, (delta) => {
        const reasoning = delta.reasoning_content ?? delta.reasoning
        if (reasoning) stream?.onReasoning(reasoning)
        if (delta.content) stream?.onChunk(delta.content)
        ;[text, refusal] = [text + (delta.content ?? ''), refusal + (delta.refusal ?? '')]
      })
      assertWhole(refusal ? 'refusal' : STOP_REASONS[reason], refusal)
      return text
    },
  }
}
