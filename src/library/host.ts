/** What turns, runs and generations need from the host: the program that uses Stet as a library. */

import type { Ask } from '../engine/session/call.ts'
import { Caller, type Commit, type Scope } from '../engine/session/caller.ts'
import type { Workspace } from '../engine/workspace.ts'
import type { DocumentRef } from '../stores/store.ts'
import type * as Api from './api.d.ts'

export interface Host {
  readonly workspace: Workspace
  /** The assistant's id. */
  readonly agent: string
  readonly approver: Api.Approver | undefined
  readonly approvalTimeout: number
  readonly assistant: Api.AssistantOptions | undefined
  readonly ai: Api.AiOptions
  readonly scope?: Scope
  /** The turns whose calls may still run. */
  readonly turns: Set<{ stop(): void; close(): Promise<void> }>
  readonly closed?: AbortSignal
  onRename?(doc: HostedDoc): void
}

/** Calls one of the host's listeners. If that throws, the error is logged and the work goes on. */
export function tell<T>(listener: ((value: T) => void) | undefined, value: T): void {
  try {
    listener?.(value)
  } catch (error) {
    console.error(error)
  }
}

/** A `Doc` without its agent: its name, who calls on it, and how they get approval. */
export class HostedDoc {
  private readonly callers = new Map<string, Caller>()

  constructor(
    readonly host: Host,
    /** Changes when the document is renamed. */
    public ref: DocumentRef,
    readonly user: string | undefined,
  ) {}

  get name(): string {
    return this.ref.document
  }

  /** Call this after each commit, in case it renamed the document. */
  readonly follow = ({ ref, formerName }: Commit): void => {
    if (formerName !== this.name) return
    this.ref = ref
    this.host.onRename?.(this)
  }

  /** One caller per agent, so that its block ids last from turn to turn. Without a user, the agent is the author. */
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

  /** An approver that throws or times out gives no answer, so the change stays waiting. */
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
}
