/** Runs tasks that have a key in common one after another, in the order they came. */
export class Queues {
  private readonly tails = new Map<string, Promise<unknown>>()

  /** A task joins the queues of all its keys at once, so no two tasks can wait for each other. */
  run<T>(keys: readonly string[], task: () => Promise<T>): Promise<T> {
    const result = Promise.all(keys.map((key) => this.tails.get(key))).then(task)
    const forget = (): void => {
      for (const key of keys) if (this.tails.get(key) === tail) this.tails.delete(key)
    }
    const tail = result.then(forget, forget)
    for (const key of keys) this.tails.set(key, tail)
    return result
  }
}
