/** The files by which Word and LibreOffice say that they have a document open. */
import { existsSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { StetError } from '../../document/errors.ts'
import { formatOf } from '../../formats/list.ts'

export const isOfficeLock = (path: string): boolean =>
  formatOf(path)?.isOffice === true && basename(path).startsWith('~$')

/** Either program would overwrite an edit at its next save. */
export function assertNotOpen(path: string, name: string): void {
  if (!formatOf(path)?.isOffice) return
  const own = basename(path)
  // Word drops one character from a name with seven before its ending, and two from a longer one.
  const lock = [`~$${own}`, `~$${own.slice(1)}`, `~$${own.slice(2)}`, `.~lock.${own}#`].find((one) =>
    existsSync(join(dirname(path), one)),
  )
  if (!lock) return
  const program = lock.startsWith('~') ? 'Word' : 'LibreOffice'
  const message = `${name} is open in ${program}, which would overwrite the edit. Ask the person to close it. If it is closed, they can delete the lock file ${lock} beside it.`
  throw new StetError('FORBIDDEN', message, { lockFile: lock })
}
