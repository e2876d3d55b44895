// Gives the tasks to a model: npm run eval -- --model NAME [--base-url URL] [--provider anthropic] [--fresh]
import { parseArgs } from 'node:util'
import { anthropic, openAICompatible } from 'stet-mcp'
import { attempt } from './attempt.js'
import { FRESH, listed, PRACTICE } from './tasks.js'

const text = { type: 'string' }
const { values } = parseArgs({ options: { model: text, 'base-url': text, provider: text, fresh: { type: 'boolean' } } })
const provider = values.provider === 'anthropic' ? anthropic : values['base-url'] && openAICompatible
if (!values.model || !provider) {
  console.error('Give --model, with --base-url or --provider anthropic. The key, if it needs one, is STET_API_KEY.')
  process.exit(2)
}
const { model } = provider({ model: values.model, baseUrl: values['base-url'], apiKey: process.env.STET_API_KEY })

const outcomes = []
for (const task of listed(values.fresh ? FRESH : PRACTICE)) {
  const outcome = await attempt(task, model)
  outcomes.push(outcome)
  console.error(`${outcome.faults.length > 0 ? 'failed' : 'passed'}  ${task.kind}: ${task.prompt}`)
  for (const error of outcome.errors) console.error(`        ${error}`)
}
const total = (count) => outcomes.reduce((sum, outcome) => sum + count(outcome), 0)
console.log(`Tasks passed: ${total(({ faults }) => faults.length === 0)} of ${outcomes.length}
Right at the first call: ${total(({ isRightAtOnce }) => isRightAtOnce)} of ${outcomes.length}
Calls: ${total(({ calls }) => calls)}
Tokens: ${total(({ tokens }) => tokens)}`)
