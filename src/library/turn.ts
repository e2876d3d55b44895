/** An agent's tool calls from `begin` to `end`. They run one at a time, in order. */
import { isObject } from '../document/node.ts'
import { Call } from '../engine/session/call.ts'
import type { Caller, Commit } from '../engine/session/caller.ts'
import { callTool, tools } from '../tools/index.ts'
import type * as Api from './api.d.ts'
import type { HostedDoc } from './host.ts'

export class AgentTurnOpenError extends Error {
  override readonly name = 'AgentTurnOpenError'
}

const CANCELLED: Api.ToolResult = {
  content: JSON.stringify({
    error: { code: 'CANCELLED', message: 'The turn has ended or was stopped. Nothing was changed.' },
  }),
  isError: true,
}

/** Text that is not JSON is left for the tool to refuse. */
export function parsedInput(input: unknown): unknown {
  try {
    return typeof input === 'string' ? JSON.parse(input || '{}') : input
  } catch {
    return input
  }
}

export class Turn implements Api.Turn {
  /** What its calls have changed, oldest first. */
  readonly commits: Commit[] = []
  private readonly stopping = new AbortController()
  readonly stopped = this.stopping.signal
  private queue: Promise<unknown> = Promise.resolve()
  isOpen = true

  constructor(
    private readonly doc: HostedDoc,
    readonly agent: Api.AgentIdentity,
    readonly caller: Caller,
    private readonly approver: Api.Approver | undefined,
    private readonly onEnd: () => void,
  ) {
    doc.host.turns.add(this)
  }

  private withDocument(name: string, input: unknown): unknown {
    const args = parsedInput(input) ?? {}
    const takesOne = tools.find((tool) => tool.name === name)?.args.document !== undefined
    if (!takesOne || !isObject(args) || (args.document && args.document !== this.doc.name)) return args
    return { ...args, document: this.doc.name, field: args.field || this.doc.ref.field }
  }

  private readonly record = (commit: Commit): void => {
    this.commits.push(commit)
    this.doc.follow(commit)
  }

  /** `cancelled` stops this call alone. */
  call(name: string, input?: unknown, cancelled?: AbortSignal): Promise<Api.ToolResult> {
    if (!this.isOpen) return Promise.resolve(CANCELLED)
    const { doc, caller } = this
    const signal = cancelled ? AbortSignal.any([this.stopped, cancelled]) : this.stopped
    const result = this.queue.then(async () => {
      if (signal.aborted) return CANCELLED
      caller.onCommit = this.record
      const call = new Call(caller, signal, undefined, doc.askThrough(this.approver, caller, signal))
      const { text, isError } = await callTool(call, name, this.withDocument(name, input))
      if (caller.onCommit === this.record) caller.onCommit = undefined
      return { content: text, isError }
    })
    this.queue = result
    return result
  }

  end(): void {
    if (!this.isOpen) return
    this.isOpen = false
    this.queue.then(() => this.doc.host.turns.delete(this))
    this.onEnd()
  }

  stop(): void {
    this.stopping.abort()
    this.end()
  }

  /** Stops, and waits for a write that has begun. */
  async close(): Promise<void> {
    this.stop()
    await this.queue
  }
}
