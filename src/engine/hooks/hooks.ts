/** Calling the host's hooks, which may throw, hang, or call Stet themselves. */
import { setTimeout as sleep } from 'node:timers/promises'
import { StetError } from '../../document/errors.ts'
import type { Caller } from '../session/caller.ts'

/** A call waits this long for a hook, and then goes on without it. */
const PATIENCE_MS = 30_000

/** A hook that fails has not said yes. */
export async function assertMayComment({ workspace, user }: Caller, document: string): Promise<void> {
  const { canComment } = workspace.hooks
  if (canComment && (await (async () => canComment({ document, user }))().catch(() => false)) !== true)
    throw new StetError('FORBIDDEN', `${user} may not comment on ${document}.`)
}

/** Calls hooks one after another. One that throws or hangs becomes a warning, since the change stands. */
export class HookRunner {
  readonly warnings = new Set<string>()

  async tell<Event, Answer>(
    name: string,
    hook: ((event: Event) => Answer) | undefined,
    event: Event,
  ): Promise<Awaited<Answer> | undefined> {
    if (!hook) return undefined
    const done = new AbortController()
    const timeOut = sleep(PATIENCE_MS, undefined, { signal: done.signal }).then(() =>
      Promise.reject(new Error('it did not answer in time')),
    )
    try {
      return await Promise.race([(async () => hook(structuredClone(event)))(), timeOut])
    } catch (error) {
      this.warnings.add(
        `The change stands, but the host's ${name} failed: ${error instanceof Error ? error.message : error}`,
      )
      return undefined
    } finally {
      done.abort()
    }
  }
}
