import { setTimeout as sleep } from 'node:timers/promises'
import { StetError } from '../../document/errors.ts'
import type { Patch } from '../../document/patch/patch.ts'
import type { Caller } from './caller.ts'

/** A long call gives the event loop a turn this often, to send progress and to hear of a cancellation. */
const PAUSE_EVERY_MS = 25

/** Another call needs several turns of the event loop, so one turn would not let it finish. */
export const giveWay = (): Promise<void> => sleep(1)

/** Asks a person about these patches: true or false for a clear answer, and undefined for none. */
export type Ask = (question: string, patches: readonly Patch[]) => Promise<boolean | undefined>

/** One tool call in progress. */
export class Call {
  private lastPause = performance.now()

  constructor(
    readonly caller: Caller,
    private readonly signal?: AbortSignal,
    private readonly onProgress?: (done: number, total: number) => void,
    readonly ask: Ask = async () => undefined,
  ) {}

  /** For a part of this call's work, whose steps are not its progress. */
  quietly(): Call {
    return new Call(this.caller, this.signal)
  }

  /** One caller's calls can run at the same time, and each must give only its own warnings. */
  withOwnWarnings(): Call {
    return new Call(this.caller.withOwnWarnings(), this.signal, this.onProgress, this.ask)
  }

  assertActive(): void {
    if (this.signal?.aborted) throw new StetError('CANCELLED', 'The call was cancelled. Nothing was changed.')
  }

  /** Lets other calls have a turn, if this one has kept them waiting. */
  async pause(): Promise<void> {
    if (performance.now() - this.lastPause <= PAUSE_EVERY_MS) return
    await giveWay()
    this.lastPause = performance.now()
  }

  /** Reports progress, and throws CANCELLED if the caller has given up. */
  async step(done: number, total: number): Promise<void> {
    const isDue = performance.now() - this.lastPause > PAUSE_EVERY_MS
    // The start is always reported, so that a client knows the size of the job.
    if (total > 1 && (isDue || done === 0)) this.onProgress?.(done, total)
    if (isDue) await this.pause()
    this.assertActive()
  }
}
