/** Runs tasks with the same key one after another, in the order they came. */
export class Queues {
  private readonly tails = new Map<string, Promise<unknown>>()

  run<T>(key: string, task: () => Promise<T>): Promise<T> {
    const result = (this.tails.get(key) ?? Promise.resolve()).then(task)
    const forget = (): void => void (this.tails.get(key) === tail && this.tails.delete(key))
    const tail = result.then(forget, forget)
    this.tails.set(key, tail)
    return result
  }
}
