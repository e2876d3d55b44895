/** Where the services with OpenAI's API differ. */
import { encode } from 'gpt-tokenizer'
import { expect, test } from 'vitest'
import { anthropic, openAICompatible } from '../../src/library/index.ts'
import { library } from '../support/library.ts'
import { edit, modelServer, swap } from '../support/models.ts'

async function setUp(service, script, options) {
  const server = await modelServer(service, ...script)
  const provider = service === 'anthropic' ? anthropic : openAICompatible
  const { model, aiProvider } = provider({ baseUrl: server.baseUrl, model: 'm', maxTokens: 99, ...options })
  return { ...server, ...(await library('We sail at six.\n', { assistant: { model }, ai: { aiProvider } })) }
}

test.each([
  ['openai', 3, { enable_thinking: false, max_tokens: 99 }],
  ['ollama', 3, { reasoning_effort: 'none', max_tokens: 99 }],
  ['gpt4', 5, { max_tokens: 99 }],
  ['gpt5', 5, { reasoning_effort: 'none', max_completion_tokens: 99 }],
  ['gemini', 4, { reasoning_effort: 'none', max_tokens: 99 }],
  ['deepseek', 3, { enable_thinking: false, max_tokens: 99 }],
])('%s needs only an address and a model', async (service, count, settings) => {
  const thinking = service === 'deepseek' ? 'Hm.' : undefined
  const { doc, text, requests } = await setUp(service, [
    { text: 'Ahoy' },
    { thinking, calls: [edit(swap('six', 'ten'))] },
  ])
  expect(await doc.generate('Greet')).toMatchObject({ status: 'done', text: 'Ahoy' })
  expect(await doc.agent.ask('Later', { thinking: 'off' }).result).toMatchObject({ status: 'done' })
  const { model: _, messages: _messages, tools: _tools, stream: _stream, ...sent } = requests.at(-1).body
  expect([text(), sent, requests.length]).toEqual(['We sail at ten.\n', settings, count])
})

test('the first request leaves room in a context of 4,096 tokens', async () => {
  const { doc, requests } = await setUp('ollama', [])
  await doc.agent.ask('Later').result
  expect(encode(JSON.stringify(requests[0].body)).length).toBeLessThan(2900)
})

test('pings keep an answer alive', async () => {
  const ping = 'event: ping\ndata: {"type":"ping"}\n\n'
  const end = 'event: message_delta\ndata: {"type":"message_delta","delta":{"stop_reason":"end_turn"}}\n\n'
  const answer = { frames: [ping.repeat(40), end], bytes: ping.length, pause: 50 }
  const { doc } = await setUp('anthropic', [answer], { timeout: 1.5, apiKey: 'key' })
  expect((await doc.agent.ask('Later').result).status).toBe('done')
})
