/** The library's `Doc` and its `agent`. */
import type { DocumentSchema } from '../document/schema/schema.ts'
import { Caller } from '../engine/session/caller.ts'
import { notationGuidance, schemaGuidance, subjectOf } from '../tools/guidance.ts'
import { INSTRUCTIONS } from '../tools/index.ts'
import type * as Api from './api.d.ts'
import { HostedDoc, tell } from './host.ts'
import { Run, thinkingFor } from './run.ts'
import { toolDefinitions } from './tool-formats.ts'
import { AgentTurnOpenError, Turn } from './turn.ts'

const IDLE: Api.AgentState = { status: 'idle' }

export class Doc extends HostedDoc implements Api.Doc {
  readonly agent = new Agent(this)

  async generate(prompt: string, options: Api.GenerateOptions = {}): Promise<Api.Generation> {
    const signal = AbortSignal.any([options.signal ?? [], this.host.closed ?? []].flat())
    return (await import('./generate.ts')).generate(this, prompt, { ...this.host.ai, ...options, signal })
  }
}

class Agent implements Api.Agent {
  state = IDLE
  private readonly listeners = new Set<() => void>()

  constructor(private readonly doc: Doc) {}

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener)
    return () => void this.listeners.delete(listener)
  }

  private become(state: Api.AgentState): void {
    this.state = state
    for (const listener of [...this.listeners]) tell(listener, undefined)
  }

  private schema(): Promise<DocumentSchema> {
    const { ref, host } = this.doc
    const reader = new Caller(host.workspace, this.doc.callerFor(this.doc.assistant).user, host.agent, host.scope)
    return reader.use(ref.document, ref, async (stored) => (await stored.read()).schema)
  }

  tools(options: Api.ToolsOptions & { format: 'anthropic' }): Promise<Api.AnthropicTool[]>
  tools(options: Api.ToolsOptions & { format: 'openai' }): Promise<Api.OpenAITool[]>
  async tools(options: Api.ToolsOptions & { format: string }): Promise<object[]> {
    return toolDefinitions(this.doc.host.workspace, options)
  }

  async guidance(): Promise<string> {
    const schema = await this.schema()
    return [subjectOf(this.doc.name), INSTRUCTIONS, notationGuidance(schema), schemaGuidance(schema)].join('\n\n')
  }

  begin({ agent, attributeTo }: Parameters<Api.Agent['begin']>[0], approver = this.doc.host.approver): Turn {
    if (this.state.status === 'working')
      throw new AgentTurnOpenError(`A turn is open on ${this.doc.name}. End it first.`)
    const turn = new Turn(this.doc, agent, this.doc.callerFor(agent, attributeTo), approver, () => this.become(IDLE))
    this.become({ status: 'working', turn })
    return turn
  }

  ask(prompt: string, options: Api.AskOptions = {}): Run {
    const { assistant, approver } = this.doc.host
    if (!assistant) throw new Error('No model is configured. Give createStet "assistant", or "baseUrl" and "model".')
    const thinking = thinkingFor(assistant, options.thinking)
    const turn = this.begin({ agent: this.doc.assistant }, options.approver ?? approver)
    return new Run(this.doc, turn, assistant, prompt, { ...options, thinking })
  }
}
