import { StetError } from '../../document/errors.ts'
import type { Caller } from '../session/caller.ts'

/** Why the caller can change nothing, or nothing but threads. */
export function writingBar({ workspace, scope }: Caller, isCommenting = false): string | undefined {
  if (workspace.options.readOnly) return 'Stet was started with --read-only.'
  if (scope.level === 'read') return 'The token only allows reading.'
  return scope.level === 'comment' && !isCommenting ? 'The token only allows reading and commenting.' : undefined
}

export function assertWritable(caller: Caller, isCommenting = false): void {
  const bar = writingBar(caller, isCommenting)
  if (bar) throw new StetError('FORBIDDEN', `${bar} Only mode "preview" works.`)
}
