/**
 * A lock between processes. Each contender puts a ticket in a folder and holds the lock if no other live ticket is
 * there. A ticket names its process, so one left by a crash is cleared at once, where lock libraries wait for an age.
 */
import { createHash, randomBytes } from 'node:crypto'
import { existsSync, readdirSync, readlinkSync, rmSync, statSync, utimes, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { StetError } from '../../document/errors.ts'
import { errorCode } from './disk.ts'

/** A holder renews its ticket, so one this old belongs to a dead process elsewhere, or its number has been reused. */
const STALE_MS = 15_000
const WAIT_MS = 30_000

/** Names the set of processes whose numbers this one can check: a container has its own. */
function processSpace(): string {
  const namespace = existsSync('/proc/self/ns/pid') ? readlinkSync('/proc/self/ns/pid') : ''
  return createHash('sha256').update(hostname()).update(namespace).digest('hex').slice(0, 8)
}

let space: string | undefined

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return errorCode(error) === 'EPERM'
  }
}

/** Removes the ticket if its holder is gone. */
function isLive(folder: string, ticket: string): boolean {
  const [, holderSpace, pid] = ticket.split('-')
  const stats = statSync(join(folder, ticket), { throwIfNoEntry: false })
  const live = !!stats && Date.now() - stats.mtimeMs < STALE_MS && (holderSpace !== space || isRunning(Number(pid)))
  if (!live) rmSync(join(folder, ticket), { force: true })
  return live
}

/** Runs `work` under the lock. `isHeld` turns false if a long stall let another process take it. */
export async function withLock<T>(folder: string, work: (isHeld: () => boolean) => Promise<T>): Promise<T> {
  space ??= processSpace()
  const name = `lock-${space}-${process.pid}-${randomBytes(4).toString('hex')}`
  const ticket = join(folder, name)
  const hasRival = (): boolean =>
    readdirSync(folder).some((other) => other.startsWith('lock-') && other !== name && isLive(folder, other))
  for (const deadline = Date.now() + WAIT_MS; ; await sleep(1 + Math.random() * 10)) {
    writeFileSync(ticket, '')
    if (!hasRival()) break
    rmSync(ticket, { force: true })
    if (Date.now() > deadline) {
      throw new StetError('STORE_FAILED', 'Another process keeps the document locked. Nothing was changed.', {
        retryable: true,
        mayHaveLanded: false,
      })
    }
  }
  const renewal = setInterval(() => utimes(ticket, new Date(), new Date(), () => {}), STALE_MS / 5)
  try {
    return await work(() => existsSync(ticket))
  } finally {
    clearInterval(renewal)
    rmSync(ticket, { force: true })
  }
}
