/** The entry `stet-mcp/editor`. */
import { databaseNodes } from '../../document/schema/families.ts'
import type * as Api from './api.d.ts'
import { agentOf, askPlugin, openAssistant } from './ask.ts'
import { Client } from './client.ts'
import { addComment, reviewPlugin, setReview } from './review.ts'

const stetClient = (options: Api.ClientOptions): Api.StetClient => new Client(options)

export { addComment, agentOf, askPlugin, databaseNodes, openAssistant, reviewPlugin, setReview, stetClient }

// Fails to compile if the declarations promise something else.
void ({
  addComment,
  agentOf,
  askPlugin,
  databaseNodes,
  openAssistant,
  reviewPlugin,
  setReview,
  stetClient,
} satisfies typeof Api)
