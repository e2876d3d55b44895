import type * as Api from '../library/api.d.ts'
import { anthropic } from '../library/providers/anthropic.ts'
import { openAICompatible } from '../library/providers/openai.ts'
import type { ModelOptions } from './options.ts'

export const HOW_TO_ADD_A_MODEL =
  'Name a model, as in --base-url http://localhost:11434/v1 --model qwen3, or --provider anthropic --model NAME. The key, if it needs one, is STET_API_KEY.'

/** Undefined if the options name none. */
export function providerFor({
  provider,
  baseUrl,
  model,
  modelTimeout: timeout,
}: ModelOptions): Api.Provider | undefined {
  const apiKey = process.env.STET_API_KEY || undefined
  if (model && provider === 'anthropic') return anthropic({ model, baseUrl, apiKey, timeout })
  return model && baseUrl ? openAICompatible({ model, baseUrl, apiKey, timeout }) : undefined
}
