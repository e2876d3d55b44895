/**
 * A lock between processes. Each contender puts a ticket in a folder and holds the lock if no other valid ticket is
 * there. A ticket names its process, so one left by a crash is cleared at once, where lock libraries wait for an age.
 */
import { createHash, randomBytes } from 'node:crypto'
import { existsSync, readdirSync, readlinkSync, statSync, utimes, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { storeFailed } from '../store.ts'
import { errorCode, removeFile } from './disk.ts'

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
function isValid(folder: string, ticket: string): boolean {
  const [, holderSpace, pid] = ticket.split('-')
  const stats = statSync(join(folder, ticket), { throwIfNoEntry: false })
  const valid = !!stats && Date.now() - stats.mtimeMs < STALE_MS && (holderSpace !== space || isRunning(Number(pid)))
  if (!valid) removeFile(join(folder, ticket))
  return valid
}

/** The locks on some folders, held together. */
export class Locks {
  private readonly tickets = new Map<string, string>()
  private renewal: NodeJS.Timeout | undefined

  /** False if a long stall has let another process take one of them. */
  get areHeld(): boolean {
    return [...this.tickets.values()].every((ticket) => existsSync(ticket))
  }

  /** Every process takes its locks in sorted order, so that no two wait for each other. Does nothing if it has them. */
  async take(folders: readonly string[]): Promise<void> {
    if (folders.every((folder) => this.tickets.has(folder)) && this.areHeld) return
    this.release()
    space ??= processSpace()
    const name = `lock-${space}-${process.pid}-${randomBytes(4).toString('hex')}`
    this.renewal = setInterval(() => {
      for (const ticket of this.tickets.values()) utimes(ticket, new Date(), new Date(), () => {})
    }, STALE_MS / 5)
    for (const folder of [...new Set(folders)].sort()) {
      const ticket = join(folder, name)
      for (const deadline = Date.now() + WAIT_MS; ; await sleep(1 + Math.random() * 10)) {
        writeFileSync(ticket, '')
        if (!readdirSync(folder).some((other) => other.startsWith('lock-') && other !== name && isValid(folder, other)))
          break
        removeFile(ticket)
        if (Date.now() > deadline) throw storeFailed('Another process keeps the document locked. Nothing was changed.')
      }
      this.tickets.set(folder, ticket)
    }
  }

  release(): void {
    clearInterval(this.renewal)
    for (const ticket of this.tickets.values()) removeFile(ticket)
    this.tickets.clear()
  }
}
