/** Makes a value when it is first asked for. Large patterns and collators would each add milliseconds to every start. */
export function lazy<T>(make: () => T): () => T {
  let value: T | undefined
  return () => {
    value ??= make()
    return value
  }
}
