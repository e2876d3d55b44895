/** Ends a request when the caller stops it, or when the service has been silent for too long. */
export class Watchdog {
  private readonly silence = new AbortController()
  private readonly timer: NodeJS.Timeout
  readonly signal: AbortSignal

  constructor(stopped: AbortSignal, seconds = 120) {
    this.signal = AbortSignal.any([stopped, this.silence.signal])
    this.timer = setTimeout(
      () => this.silence.abort(new DOMException(`It was silent for ${seconds} s.`, 'TimeoutError')),
      1000 * seconds,
    )
  }

  /** Any byte is a sign of life, also the pings and comments that client libraries hide. */
  readonly fetch: typeof fetch = async (input, init) => {
    const response = await fetch(input, init)
    const listener = new TransformStream({
      transform: (chunk, stream) => {
        this.timer.refresh()
        stream.enqueue(chunk)
      },
    })
    return new Response(response.body?.pipeThrough(listener), response)
  }

  /** Client libraries hide why a request was aborted, or end its stream as if it were whole. */
  async guard<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work()
    } finally {
      clearTimeout(this.timer)
      this.signal.throwIfAborted()
    }
  }
}

/** Rejects as soon as it is stopped, even if a host's function ignores the signal. */
export function untilStopped<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(signal.reason)
    if (signal.aborted) stop()
    signal.addEventListener('abort', stop)
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', stop))
  })
}
