import { availableParallelism } from 'node:os'
import { Worker } from 'node:worker_threads'
import { LRUCache } from 'lru-cache'
import type { Flag } from './flag.ts'

export const DIALECTS = ['american', 'british', 'australian', 'canadian', 'indian'] as const
export type Dialect = (typeof DIALECTS)[number]

/** A thread holds about 400 MB, so it goes when it has not been used for this long. */
const IDLE_MS = 300_000
/** A thread takes seconds to start, so a second one is worth it only for this many blocks. */
const LONG_QUEUE = 200
const BATCH = 16

interface Job {
  readonly text: string
  resolve(flags: Flag[]): void
}

/** The grammar rules of harper.js, on up to two threads that start when they are needed. Its flags are cached by text. */
export class Harper {
  /** Why it checks nothing. */
  problem: string | undefined
  private readonly queue: Job[] = []
  private readonly threads = new Map<Worker, Job[]>()
  private idle: NodeJS.Timeout | undefined
  private readonly cache = new LRUCache<string, Promise<Flag[]>>({
    maxSize: 40_000_000,
    sizeCalculation: (_, text) => text.length + 200,
  })

  lint(text: string): Promise<Flag[]> {
    if (!text.includes(' ') || this.problem) return Promise.resolve([])
    const flags = this.cache.get(text) ?? new Promise<Flag[]>((resolve) => this.queue.push({ text, resolve }))
    this.cache.set(text, flags)
    if (this.queue.length === 0) return flags
    const wanted = this.queue.length > LONG_QUEUE ? Math.min(2, availableParallelism()) : 1
    if (this.threads.size < wanted) this.start()
    for (const [worker, jobs] of this.threads) if (jobs.length === 0) this.feed(worker)
    return flags
  }

  /** Lets the process end, though work is left that nobody waits for. */
  close(): void {
    for (const worker of this.threads.keys()) void worker.terminate()
    for (const job of [...this.queue.splice(0), ...[...this.threads.values()].flat()]) {
      this.cache.delete(job.text)
      job.resolve([])
    }
    this.threads.clear()
  }

  private feed(worker: Worker): void {
    const jobs = this.queue.splice(0, BATCH)
    this.threads.set(worker, jobs)
    clearTimeout(this.idle)
    if (jobs.length > 0) worker.postMessage(jobs.map(({ text }) => text))
    worker[jobs.length > 0 ? 'ref' : 'unref']()
    if ([...this.threads.values()].flat().length === 0) this.idle = setTimeout(() => this.close(), IDLE_MS).unref()
  }

  private start(): void {
    // Its output must not reach stdout, which may be the MCP connection.
    const worker = new Worker(new URL('./checker.js', import.meta.url), { stdout: true })
    this.threads.set(worker, [])
    worker.on('message', (flags: Flag[][]) => {
      if (!this.threads.has(worker)) return
      for (const [index, job] of this.threads.get(worker)!.entries()) job.resolve(flags[index]!)
      this.feed(worker)
    })
    worker.on('error', (error: NodeJS.ErrnoException) => {
      const cause = error.code === 'ERR_MODULE_NOT_FOUND' ? 'is not installed' : `failed (${error.message})`
      this.problem = `Most grammar was not checked, since the optional package harper.js ${cause}.`
      this.close()
    })
  }
}
