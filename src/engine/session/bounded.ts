import { LRUCache } from 'lru-cache'

/** Bounded by size rather than by `max`, for which the cache would allocate all its room at once. */
export function bounded<K extends string | number, V extends object | number | string>(
  entries: number,
): LRUCache<K, V> {
  return new LRUCache<K, V>({ maxSize: entries, sizeCalculation: () => 1 })
}
