/** Model services on loopback, which answer from a script in the providers' wire formats. */
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep, setImmediate as tick } from 'node:timers/promises'
import { onTestFinished } from 'vitest'

const pieces = (text = '') => text.match(/.{1,9}/gsu) ?? []
const argumentsOf = (input) => (typeof input === 'string' ? input : JSON.stringify(input))
const data = (value) => `data: ${JSON.stringify(value)}\n\n`
let lastId = 0

const SIGNED = { extra_content: { google: { thought_signature: 'c2lnbmVk' } } }
const callsIn = ({ messages }) => messages.filter(({ tool_calls: calls }) => calls)
const strangers = (body) =>
  ('enable_thinking' in body && "Unknown parameter: 'enable_thinking'.") ||
  (body.messages.some((message) => 'reasoning_content' in message) && 'Unknown parameter in messages.')

/** What each service with OpenAI's API refuses with 400, by its documentation. Plain `openai` stands for vLLM. */
const REFUSALS = {
  openai: (body) => 'enable_thinking' in body && 'reasoning_effort' in body && 'Give one of the two fields.',
  ollama: () => false,
  gpt4: (body) => strangers(body) || ('reasoning_effort' in body && "Unsupported parameter: 'reasoning_effort'."),
  gpt5: (body) =>
    strangers(body) ||
    ('max_tokens' in body && "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
  gemini: (body) =>
    strangers(body) ||
    (callsIn(body).some(({ tool_calls: [first] }) => !first.extra_content?.google.thought_signature) &&
      'A call lacks its thought_signature.'),
  deepseek: (body) =>
    callsIn(body).some((message) => !('reasoning_content' in message)) && 'Missing `reasoning_content` field.',
}

/** An answer is `{thinking, text, calls: [[name, input]], end: 'refusal' | 'length'}`. */
const WIRES = {
  openai({ thinking, text, calls = [], end }, service) {
    const chunk = (delta, reason = null) =>
      data({
        id: 'chatcmpl-1',
        object: 'chat.completion.chunk',
        system_fingerprint: `fp_${service}`,
        choices: [{ index: 0, delta, finish_reason: reason }],
      })
    return [
      chunk({ role: 'assistant', content: '' }),
      ...pieces(thinking).map((part) => chunk({ reasoning_content: part })),
      ...pieces(text).map((part) => chunk({ [end === 'refusal' ? 'refusal' : 'content']: part })),
      ...calls.flatMap(([name, input], index) => [
        chunk({
          tool_calls: [
            {
              index,
              id: `call_${++lastId}`,
              type: 'function',
              function: { name, arguments: '' },
              ...(service === 'gemini' && SIGNED),
            },
          ],
        }),
        ...pieces(argumentsOf(input)).map((part) => chunk({ tool_calls: [{ index, function: { arguments: part } }] })),
      ]),
      chunk({}, end === 'length' ? end : calls.length > 0 ? 'tool_calls' : 'stop'),
      'data: [DONE]\n\n',
    ]
  },
  anthropic({ thinking, text, calls = [], end }, _, body) {
    const event = (type, fields) => `event: ${type}\n${data({ type, ...fields })}`
    const blocks = [
      thinking && [
        { type: 'thinking', thinking: '', signature: '' },
        [
          ...pieces(body.thinking?.display === 'summarized' ? thinking : '').map((part) => ({
            type: 'thinking_delta',
            thinking: part,
          })),
          { type: 'signature_delta', signature: 'signed' },
        ],
      ],
      text && [{ type: 'text', text: '' }, pieces(text).map((part) => ({ type: 'text_delta', text: part }))],
      ...calls.map(([name, input]) => [
        { type: 'tool_use', id: `toolu_${++lastId}`, name, input: {} },
        pieces(argumentsOf(input)).map((part) => ({ type: 'input_json_delta', partial_json: part })),
      ]),
    ].filter(Boolean)
    const reason = end === 'length' ? 'max_tokens' : (end ?? (calls.length > 0 ? 'tool_use' : 'end_turn'))
    return [
      event('message_start', {
        message: {
          id: 'msg_1',
          type: 'message',
          role: 'assistant',
          content: [],
          stop_reason: null,
          usage: { input_tokens: 1 },
        },
      }),
      event('ping'),
      ...blocks.flatMap(([block, deltas], index) => [
        event('content_block_start', { index, content_block: block }),
        ...deltas.map((delta) => event('content_block_delta', { index, delta })),
        event('content_block_stop', { index }),
      ]),
      event('message_delta', { delta: { stop_reason: reason }, usage: { output_tokens: 1 } }),
      event('message_stop'),
    ]
  },
}

/**
 * Each request takes the next answer. Besides a model's answer, that may have `status` and `body`; `frames` to send as
 * they are; `drop`, a number of frames to leave out at the end, and `finish` ('cut', 'hang' or a promise to wait for
 * before they are sent); `bytes`, the size of each write, and `pause` between them. A function gives the answer for the request.
 */
export async function modelServer(service, ...script) {
  const wire = service === 'anthropic' ? service : 'openai'
  const requests = []
  const server = createServer(async (request, response) => {
    const seen = {
      path: request.url,
      headers: request.headers,
      body: await json(request),
      closed: once(response, 'close'),
    }
    requests.push(seen)
    const message = REFUSALS[service]?.(seen.body)
    const refusal = message && {
      status: 400,
      body: service === 'gemini' ? [{ error: { message } }] : { error: { message } },
    }
    const next = refusal || (script.shift() ?? { text: 'Done.' })
    const answer = typeof next === 'function' ? await next(seen.body) : next
    if (answer.body !== undefined) {
      const isText = typeof answer.body === 'string'
      response.writeHead(answer.status ?? 200, {
        'content-type': isText ? 'text/plain' : 'application/json',
        'x-should-retry': 'false',
      })
      return response.end(isText ? answer.body : JSON.stringify(answer.body))
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    const frames = answer.frames ?? WIRES[wire](answer, service, seen.body)
    const kept = frames.length - (answer.drop ?? 0)
    const bytes = Buffer.from(frames.slice(0, kept).join(''))
    for (let at = 0, size = answer.bytes ?? 512; at < bytes.length; at += size) {
      await new Promise((resolve) => response.write(bytes.subarray(at, at + size), resolve))
      await (answer.pause ? sleep(answer.pause) : tick())
    }
    if (answer.finish === 'cut') response.destroy()
    else if (answer.finish instanceof Promise) answer.finish.then(() => response.end(frames.slice(kept).join('')))
    else if (answer.finish !== 'hang') response.end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const stop = () => server.close().closeAllConnections()
  onTestFinished(stop)
  const url = `http://127.0.0.1:${server.address().port}`
  return { url, baseUrl: wire === 'openai' ? `${url}/v1` : url, requests, script, stop }
}

export const edit = (...commands) => ['doc_execute', { commands }]
export const swap = (find, replace) => ({ op: 'text.replace', find, replace })
