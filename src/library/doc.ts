/** One document as a host holds it: its agent, and its one piece of text. */
import type { DocumentSchema } from '../document/schema/schema.ts'
import { type Ask, Caller, type Commit, type Scope } from '../engine/session/caller.ts'
import type { Workspace } from '../engine/workspace.ts'
import type { DocumentRef } from '../stores/store.ts'
import { notationGuidance, schemaGuidance } from '../tools/guidance.ts'
import { INSTRUCTIONS } from '../tools/index.ts'
import type * as Api from './api.d.ts'
import { Run, thinkingFor } from './run.ts'
import { toolDefinitions } from './tool-formats.ts'
import { AgentTurnOpenError, Turn } from './turn.ts'

export interface Host {
  readonly workspace: Workspace
  /** The assistant's id. */
  readonly agent: string
  readonly approver: Api.Approver | undefined
  readonly approvalTimeout: number
  readonly assistant: Api.AssistantOptions | undefined
  readonly ai: Api.AiOptions
  readonly scope?: Scope
  /** Those with calls that may still run. */
  readonly turns: Set<Turn>
  readonly closed?: AbortSignal
  readonly onRename?: (doc: Doc) => void
}

const IDLE: Api.AgentState = { status: 'idle' }

/** A host's listener that throws must not break off the work that it was told of. */
export function tell<T>(listener: ((value: T) => void) | undefined, value: T): void {
  try {
    listener?.(value)
  } catch (error) {
    console.error(error)
  }
}

export class Doc implements Api.Doc {
  readonly agent = new Agent(this)
  private readonly callers = new Map<string, Caller>()

  constructor(
    readonly host: Host,
    /** It follows a rename. */
    public ref: DocumentRef,
    readonly user: string | undefined,
  ) {}

  get name(): string {
    return this.ref.document
  }

  /** To be told of each change that is made through it. */
  readonly follow = ({ ref, formerName }: Commit): void => {
    if (formerName !== this.name) return
    this.ref = ref
    this.host.onRename?.(this)
  }

  /** An agent remembers from one turn to the next what it has been shown. Without a known person, it signs alone. */
  callerFor({ id, name = id, color, onBehalfOf = this.user }: Api.AgentIdentity, attributeTo = 'agent'): Caller {
    if (!id) throw new TypeError('An agent needs an id.')
    const key = JSON.stringify([id, onBehalfOf, name, color, attributeTo])
    const caller = this.callers.get(key) ?? new Caller(this.host.workspace, onBehalfOf ?? id, id, this.host.scope)
    this.callers.set(key, caller)
    return Object.assign(caller, {
      presence: { name, color },
      signsAsUser: attributeTo === 'user' || onBehalfOf === undefined,
    })
  }

  get assistant(): Api.AgentIdentity {
    const { agent: id, assistant: { name = 'Assistant', color } = {} } = this.host
    return { id, name, ...(color && { color }) }
  }

  /** An approver that fails or stays silent has not answered. */
  askThrough(approver: Api.Approver | undefined, { user, agent }: Caller, stopped: AbortSignal): Ask {
    return (question) =>
      new Promise((resolve) => {
        const done = new AbortController()
        const answer = (value?: unknown): void => {
          clearTimeout(timer)
          done.abort()
          resolve(typeof value === 'boolean' ? value : undefined)
        }
        const timer = setTimeout(answer, 1000 * this.host.approvalTimeout)
        stopped.addEventListener('abort', () => answer(), { signal: done.signal })
        Promise.resolve()
          .then(() => approver?.({ question, document: this.name, user, agent, signal: done.signal }))
          .then(answer, () => answer())
      })
  }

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
    const subject = `You work on the document ${JSON.stringify(this.doc.name)}. Leave out "document" to mean it.`
    return [subject, INSTRUCTIONS, notationGuidance(schema), schemaGuidance(schema)].join('\n\n')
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
