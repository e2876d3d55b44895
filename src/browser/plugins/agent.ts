/** The library's `agent`, for an editor. The calls run in Stet, and the model wherever the application has it. */
import type { EditorView } from 'prosemirror-view'
import type * as Api from '../../library/api.d.ts'
import type { AskOptions, EditorAgent } from './api.d.ts'
import type { Client } from './client.ts'
import { Conversation } from './conversation.ts'
import { followWhile } from './following.ts'
import { HeldRange } from './locations.ts'
import { reasoningChoices } from './reasoning.ts'

const IDLE = { status: 'idle' } as const

const failed = (code: unknown, message: string): Api.ToolResult => ({
  content: JSON.stringify({ error: { code, message } }),
  isError: true,
})
const CANCELLED = failed('CANCELLED', 'The turn has ended or was stopped. Nothing was changed.')

export interface AgentHost {
  view(): EditorView
  open(prompt?: string): void
  /** What follows is undone apart from what came before. */
  begin(): void
}

export class Agent implements EditorAgent {
  state: Api.AgentState = IDLE
  private readonly listeners = new Set<() => void>()

  constructor(
    private readonly client: Client,
    private readonly options: AskOptions,
    private readonly host: AgentHost,
  ) {}

  readonly tools = ((options: object) => this.client.send('tools', options)) as Api.Agent['tools']
  readonly guidance = (): Promise<string> => this.client.send('guidance', {})
  readonly openAssistant = ({ prompt }: { prompt?: string } = {}): void => this.host.open(prompt)

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener)
    return () => void this.listeners.delete(listener)
  }

  private become(state: Api.AgentState): void {
    this.state = state
    for (const listener of [...this.listeners]) listener()
  }

  private assertIdle(): void {
    if (this.state !== IDLE)
      throw Object.assign(new Error('A turn is open. End it first.'), { name: 'AgentTurnOpenError' })
    this.host.begin()
  }

  begin({ follow, ...options }: Parameters<EditorAgent['begin']>[0]): Api.Turn {
    this.assertIdle()
    const [{ client }, ended] = [this, new AbortController()]
    const begun = client.send<string>('begin', options)
    let [queue, isOpen, isStopped] = [begun.catch(() => {}) as Promise<unknown>, true, false]
    if (follow) followWhile(this.host.view(), ended.signal)
    const turn: Api.Turn = {
      agent: options.agent,
      call(name, input) {
        if (!isOpen) return Promise.resolve(CANCELLED)
        const result = queue
          .then(() => begun)
          .then((id) => (isStopped ? CANCELLED : client.act<Api.ToolResult>('call', () => ({ id, name, input }))))
          .catch((error) => failed(error.cause ?? 'FORBIDDEN', error.message))
        queue = result
        return result
      },
      end: () => {
        if (!isOpen) return
        isOpen = false
        queue
          .then(async () => client.send('end', { id: await begun }))
          .catch(() => {})
          .then(() => ended.abort())
        this.become(IDLE)
      },
      stop() {
        isStopped = true
        turn.end()
      },
    }
    this.become({ status: 'working', turn })
    return turn
  }

  ask(prompt: string, { context = true, thinking }: Parameters<EditorAgent['ask']>[1] = {}): Api.Run {
    const [client, options, view] = [this.client, this.options, this.host.view()]
    if (!options.assistant && client.state && !client.state.assistant) throw new Error('No model is configured.')
    const { levels, level: usual } = reasoningChoices(options)
    if (thinking && !levels.includes(thinking))
      throw new TypeError(`The thinking level "${thinking}" is not one of: ${levels.join(', ')}.`)
    this.assertIdle()
    // Nobody is there to ask, so a question is answered with no.
    const conversation: Conversation = new Conversation(
      'edit',
      client,
      options,
      () => view.state.doc,
      () => conversation.question && conversation.answer(false),
    )
    let isOpen = true
    const answer = async (text: string): Promise<Api.RunResult> => {
      await conversation.send({
        prompt: text,
        level: thinking ?? usual,
        range: context ? new HeldRange(view.state) : undefined,
      })
      const { status, text: reply, error, changed } = conversation
      return { status, reply, changed, ...(error && { error: new Error(error) }) }
    }
    const close = (): void => {
      if (isOpen) this.become(IDLE)
      isOpen = false
    }
    const run = {
      result: answer(prompt),
      followUp(text: string) {
        if (!isOpen) throw new Error('The run has ended.')
        if (conversation.phase !== 'answered') throw new Error('The answer before is still running.')
        run.result = answer(text)
        return run.result
      },
      stop: () => void conversation.stop(),
      discard: () =>
        conversation
          .stop()
          .then(() => conversation.discard())
          .finally(close),
      end() {
        conversation.stop().then(() => conversation.keep())
        close()
      },
    }
    const agent = { id: 'stet', name: options.assistant?.name ?? 'Assistant' }
    this.become({ status: 'working', turn: { agent, call: async () => CANCELLED, end: run.end, stop: run.end } })
    return run
  }
}
