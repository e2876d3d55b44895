/** The entry of the package. */
import type * as Api from './api.d.ts'
import { anthropic } from './providers/anthropic.ts'
import { openAICompatible } from './providers/openai.ts'
import { createStet } from './stet.ts'
import { AgentToolsStrictError, AgentToolsTooLargeError } from './tool-formats.ts'
import { AgentTurnOpenError } from './turn.ts'

export { StetError } from '../document/errors.ts'
export { AgentToolsStrictError, AgentToolsTooLargeError, AgentTurnOpenError, anthropic, createStet, openAICompatible }

// Fails to compile if the declarations promise something else.
void ({
  AgentToolsStrictError,
  AgentToolsTooLargeError,
  AgentTurnOpenError,
  anthropic,
  createStet,
  openAICompatible,
} satisfies Omit<typeof Api, 'StetError'>)
