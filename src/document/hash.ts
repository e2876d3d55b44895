/** Content hashes. They decide block ids, so they must not depend on the process, the schema or how a file is laid out. */
import type { Mark, Node } from 'prosemirror-model'
import { attrsOf, cachedByNode, isObject, isRun, marksOf, markupOf, typeOf } from './node.ts'

/** Two lanes of 32 bits, each multiplied and rotated per unit. Well mixed, not cryptographic. */
export class Hasher {
  private low = 0x2f6b4a1d
  private high = 0x5c3e9d87

  int(value: number): this {
    const low = Math.imul(this.low ^ value, 0x9e3779b1)
    const high = Math.imul(this.high + value, 0x85ebca77)
    this.low = (low << 13) | (low >>> 19)
    this.high = (high << 17) | (high >>> 15)
    return this
  }

  /** Adds characters and no boundary, so text hashes the same however it is cut. */
  chars(text: string): this {
    for (let i = 0; i < text.length; i++) this.int(text.charCodeAt(i))
    return this
  }

  string(text: string): this {
    return this.chars(text).int(-1)
  }

  /** Adds a whole number of up to 53 bits. */
  number(value: number): this {
    return this.int(value >>> 0).int(Math.floor(value / 2 ** 32))
  }

  /** A whole number of 53 bits. */
  digest(): number {
    const spread = (value: number): number => {
      const mixed = Math.imul(value ^ (value >>> 15), 0xc2b2ae3d)
      return Math.imul(mixed ^ (mixed >>> 13), 0x27d4eb2f) ^ (mixed >>> 16)
    }
    const low = spread(this.low + spread(this.high))
    return (spread(this.high ^ low) >>> 11) * 2 ** 32 + (low >>> 0)
  }
}

/** Defaults that editors write out and other tools omit. Null is a default everywhere. */
const DEFAULTS = new Map<string, unknown>([
  ['level', 1],
  ['start', 1],
  ['order', 1],
  ['colspan', 1],
  ['rowspan', 1],
  ['checked', false],
  ['open', false],
  ['target', '_blank'],
  ['rel', 'noopener noreferrer nofollow'],
  ['mentionSuggestionChar', '@'],
])

function addValue(hasher: Hasher, value: unknown): void {
  if (typeof value === 'string') hasher.int(-2).string(value)
  else if (Array.isArray(value)) for (const item of value) addValue(hasher.int(-3), item)
  else if (isObject(value)) for (const name of Object.keys(value).sort()) addValue(hasher.string(name), value[name])
  else hasher.chars(String(value))
  hasher.int(-4)
}

function addMarkup(hasher: Hasher, item: Node | Mark): Hasher {
  const attrs = attrsOf(item)
  const names: string[] = []
  for (const name in attrs) if (attrs[name] != null && attrs[name] !== DEFAULTS.get(name)) names.push(name)
  hasher.string(typeOf(item))
  for (const name of names.length > 1 ? names.sort() : names) addValue(hasher.string(name), attrs[name])
  const { extra } = markupOf(item)
  if (extra) addValue(hasher, extra)
  return hasher
}

/** The same for the same marks in any order, and 0 for none. */
export function hashOfMarks(node: Node): number {
  let sum = 0
  for (const mark of marksOf(node)) sum = (sum + addMarkup(new Hasher(), mark).digest()) | 0
  return sum
}

function computeHash(node: Node): number {
  const hasher = addMarkup(new Hasher(), node).int(hashOfMarks(node))
  let marks = 0
  for (const child of node.childCount === 1 && isRun(node.child(0)) ? node.child(0).children : node.children) {
    if (child.isText) {
      const next = child.marks.length > 0 ? hashOfMarks(child) : 0
      if (next !== marks) hasher.int(-5).int(next)
      marks = next
      hasher.chars(child.text!)
    } else hasher.int(-6).number(hashOf(child))
  }
  return hasher.digest()
}

/** The hash of any node but text. */
export const hashOf: (node: Node) => number = cachedByNode(computeHash)
