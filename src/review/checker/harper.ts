import { Worker } from 'node:worker_threads'
import { LRUCache } from 'lru-cache'
import { StetError } from '../../document/errors.ts'
import type { Flag } from './prose.ts'

export const DIALECTS = ['american', 'british', 'australian', 'canadian', 'indian'] as const
export type Dialect = (typeof DIALECTS)[number]

/** The checker holds about 400 MB, so it goes when it has not been used for this long. */
const IDLE_MS = 300_000

/** harper.js on a thread of its own, started on first use. Its flags are cached by text. */
export class Harper {
  private worker: Worker | undefined
  private idle: NodeJS.Timeout | undefined
  private lastId = 0
  private readonly waiting = new Map<number, { resolve: (flags: Flag[]) => void; reject: (error: Error) => void }>()
  private readonly cache = new LRUCache<string, Flag[]>({
    maxSize: 20_000_000,
    sizeCalculation: (flags, text) => text.length + 200 * flags.length + 1,
  })

  constructor(private readonly dialect: Dialect) {}

  async lint(text: string): Promise<Flag[]> {
    const cached = this.cache.get(text)
    if (cached) return cached
    clearTimeout(this.idle)
    this.worker ??= this.start()
    this.worker.ref()
    const id = ++this.lastId
    this.worker.postMessage({ id, text })
    const flags = await new Promise<Flag[]>((resolve, reject) => this.waiting.set(id, { resolve, reject }))
    this.cache.set(text, flags)
    return flags
  }

  private start(): Worker {
    const workerData = { dialect: this.dialect.replace(/^./, (letter) => letter.toUpperCase()) }
    // Its output must not reach stdout, which may be the MCP connection.
    const worker = new Worker(new URL('./checker.js', import.meta.url), { workerData, stdout: true })
    worker.on('message', ({ id, flags }) => {
      this.waiting.get(id)!.resolve(flags)
      this.waiting.delete(id)
      if (this.waiting.size > 0) return
      worker.unref()
      const stop = (): void => {
        this.worker = undefined
        void worker.terminate()
      }
      this.idle = setTimeout(stop, IDLE_MS).unref()
    })
    worker.on('error', (error: NodeJS.ErrnoException) => {
      const problem =
        error.code === 'ERR_MODULE_NOT_FOUND'
          ? 'needs the optional package harper.js. Install it beside Stet'
          : `failed (${error.message})`
      for (const { reject } of this.waiting.values())
        reject(new StetError('COMMAND_UNAVAILABLE', `The checker ${problem}.`, { reason: 'host' }))
      this.waiting.clear()
      this.worker = undefined
    })
    return worker
  }
}
