import { onTestFinished } from 'vitest'
import { createStet } from '../../src/library/index.ts'
import { agentOn, folderWith } from './stet.ts'

export function stetWith(options) {
  const stet = createStet({ user: 'ann', ...options })
  onTestFinished(() => stet.close())
  return stet
}

/** A folder with this document, opened through the library. */
export async function library(content, options = {}, name = typeof content === 'string' ? 'doc.md' : 'doc.json') {
  const folder = folderWith({ [name]: content })
  const stet = stetWith({ roots: [folder.root], ...options })
  return { folder, stet, doc: await stet.open(name), text: () => folder.text(name) }
}

/** A turn, with the calls that an agent makes. */
export function turnOn(doc, options = {}) {
  const turn = doc.agent.begin({ agent: { id: 'bot', name: 'Bot' }, ...options })
  const send = async (tool, args) => {
    const { content, isError } = await turn.call(tool, args)
    return { text: content, isError }
  }
  return { turn, ...agentOn(send, doc.name) }
}

/** A host's own model function, which answers each call with the next list of tool calls, and then with text. */
export function scripted(...steps) {
  const requests = []
  const model = async (request) => {
    requests.push(request)
    const step = steps.shift()
    const calls = (typeof step === 'function' ? await step(request) : step) ?? []
    const content = calls.map(([name, input]) => ({ type: 'tool_use', id: crypto.randomUUID(), name, input }))
    return content.length > 0
      ? { content, stop_reason: 'tool_use' }
      : { content: [{ type: 'text', text: 'Done.' }], stop_reason: 'end_turn' }
  }
  return { model, requests }
}
