/** Nested values, as front matter has them. */
import { type Attrs, isObject } from './node.ts'

export type Path = readonly (string | number)[]

export const valueAt = (values: unknown, path: Path): unknown =>
  path.reduce(
    (value, step) =>
      typeof value === 'object' && value && Object.hasOwn(value, step) ? (value as Attrs)[step] : undefined,
    values,
  )

/** A copy with another value at `path`, or without what is there if that is undefined. */
export function withValue(values: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value
  const inner = withValue(valueAt(values, [step]), rest, value)
  if (Array.isArray(values) && typeof step === 'number')
    return values.toSpliced(step, 1, ...(inner === undefined ? [] : [inner]))
  const changed = { ...(isObject(values) && values), [step]: inner }
  return Object.fromEntries(Object.entries(changed).filter(([, one]) => one !== undefined))
}

/** A dotted key as a path. A key that has dots of its own is taken whole, and a number is an index in a list. */
export function pathOfKey(values: unknown, key: string): (string | number)[] {
  const dot = valueAt(values, [key]) === undefined ? key.indexOf('.', 1) : -1
  const first = dot < 0 || dot === key.length - 1 ? key : key.slice(0, dot)
  const step = Array.isArray(values) && /^\d+$/.test(first) ? Number(first) : first
  return first === key ? [step] : [step, ...pathOfKey(valueAt(values, [step]), key.slice(dot + 1))]
}
