/** The end of "after commit". The documents are free again by now, so a hook may itself call Stet. */
import { type HostCalls, notifyOfRows } from '../../databases/notify.ts'
import { StetError } from '../../document/errors.ts'
import type { ExecuteRequest } from '../edit/batch.ts'
import type { ExecuteResult } from '../edit/results.ts'
import type { Commit } from '../session/caller.ts'
import type { Workspace } from '../workspace.ts'
import { HookRunner } from './hooks.ts'

/** `land` makes a change that follows from these, whose own hooks are then called in turn. Gives warnings. */
export async function notifyHost(
  { hooks }: Workspace,
  commits: readonly Commit[],
  land: (request: ExecuteRequest) => Promise<{ result: ExecuteResult; commits: readonly Commit[] }>,
): Promise<string[]> {
  const runner = new HookRunner()
  const queue = [...commits]
  for (const [index, { ref, change, effects }] of queue.entries()) {
    const followUp: HostCalls['followUp'] = async (reason, edits, document) => {
      const steps = edits.map((run) => ({ command: { op: 'follow', args: {}, decides: true as const, run }, args: {} }))
      const warn = ({ message }: { message: string }): void =>
        void runner.warnings.add(`The change stands, but ${reason.toLowerCase()} failed: ${message}`)
      try {
        const landed = await land({
          ...(document ? { document } : ref),
          reason,
          steps,
          isApproved: true,
          standsAlone: true,
        })
        Object.values(landed.result.failures ?? {}).forEach(warn)
        queue.push(...landed.commits)
      } catch (error) {
        if (!(error instanceof StetError)) throw error
        warn(error)
      }
    }
    const { user, agent, undoes } = change.authorship
    const who = { document: ref.document, user, agent: agent || undefined }
    // Autofill would write over an undo, and would never end if it answered its own changes.
    const autofills = undoes === undefined && index < commits.length
    if (!change.document.isTransient)
      await notifyOfRows(hooks, { tell: runner.tell.bind(runner), followUp }, change, { who, effects, autofills })
  }
  return [...runner.warnings]
}
