import { StetError } from '../../document/errors.ts'
import type { Caller } from './caller.ts'

/** Why the caller can change nothing, or nothing but threads. */
export function whyReadOnly({ workspace, scope }: Caller, isCommenting = false): string | undefined {
  if (workspace.options.readOnly) return 'Stet was started with --read-only.'
  if (scope.level === 'read') return 'The token only allows reading.'
  return scope.level === 'comment' && !isCommenting ? 'The token only allows reading and commenting.' : undefined
}

export function assertWritable(caller: Caller, isCommenting = false): void {
  const reason = whyReadOnly(caller, isCommenting)
  if (reason) throw new StetError('FORBIDDEN', `${reason} Only mode "preview" works.`)
}
