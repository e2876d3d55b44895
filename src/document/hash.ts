/** Content hashes. They decide block ids, so they must not depend on the process, the schema or how a file is laid out. */
import type { Mark, Node } from 'prosemirror-model'
import { skipShared } from './changes.ts'
import { type Attrs, cachedByNode, isContainer, isObject, isRun, marksOf, markupOf } from './node.ts'
import { SOURCE_KEY } from './patch/patch.ts'

function stirLow(lane: number, value: number): number {
  const product = Math.imul(lane ^ value, 0x9e3779b1)
  return (product << 13) | (product >>> 19)
}

function stirHigh(lane: number, value: number): number {
  const product = Math.imul(lane + value, 0x85ebca77)
  return (product << 17) | (product >>> 15)
}

function spread(value: number): number {
  const mixed = Math.imul(value ^ (value >>> 15), 0xc2b2ae3d)
  return Math.imul(mixed ^ (mixed >>> 13), 0x27d4eb2f) ^ (mixed >>> 16)
}

/** Two lanes of 32 bits, each multiplied and rotated per unit. Well mixed, not cryptographic. */
export class Hasher {
  private low = 0x2f6b4a1d
  private high = 0x5c3e9d87

  int(value: number): this {
    this.low = stirLow(this.low, value)
    this.high = stirHigh(this.high, value)
    return this
  }

  /** Adds characters and no boundary, so text hashes the same however it is cut. */
  chars(text: string): this {
    let { low, high } = this
    for (let i = 0; i < text.length; i++) {
      const unit = text.charCodeAt(i)
      low = stirLow(low, unit)
      high = stirHigh(high, unit)
    }
    this.low = low
    this.high = high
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
  const { type, attrs, extra } = markupOf(item)
  hasher.string(type)
  if (attrs) addAttrs(hasher, attrs)
  // The source that a patch brings along says how a block is written, and is no part of its content.
  if (extra && !(SOURCE_KEY in extra)) addValue(hasher, extra)
  return hasher
}

function addAttrs(hasher: Hasher, attrs: Attrs): void {
  const names: string[] = []
  for (const name in attrs) if (attrs[name] != null && attrs[name] !== DEFAULTS.get(name)) names.push(name)
  for (const name of names.length > 1 ? names.sort() : names) addValue(hasher.string(name), attrs[name])
}

/** The same for the same marks in any order, and 0 for none. */
export function hashOfMarks(node: Node): number {
  let sum = 0
  if (node.marks.length === 0) return sum
  for (const mark of marksOf(node)) sum = (sum + addMarkup(new Hasher(), mark).digest()) | 0
  return sum
}

const MANY_CHILDREN = 200

/** By a container's markup, which its versions share: the children last summed, and their sum in two lanes. */
const sums = new WeakMap<object, { children: readonly Node[]; lanes: Int32Array }>()

/** A large container adds up a term per child and index, so an edit in place costs one term and not all of them. */
function sumOfChildren(container: Node): Int32Array {
  const { children } = container
  const { children: old, lanes } = sums.get(markupOf(container)) ?? { children: [], lanes: new Int32Array(2) }
  const add = (child: Node | undefined, index: number, sign: number): void => {
    const term = child ? new Hasher().int(index).number(hashOf(child)).digest() : 0
    lanes[0]! += sign * (term >>> 0)
    lanes[1]! += sign * Math.floor(term / 2 ** 32)
  }
  const end = Math.max(old.length, children.length)
  for (let i = skipShared(old, children, 0, end); i < end; i = skipShared(old, children, i + 1, end)) {
    add(old[i], i, -1)
    add(children[i], i, 1)
  }
  sums.set(markupOf(container), { children, lanes })
  return lanes
}

function computeHash(node: Node): number {
  const hasher = addMarkup(new Hasher(), node).int(hashOfMarks(node))
  if (node.childCount >= MANY_CHILDREN && isContainer(node)) {
    const [low, high] = sumOfChildren(node)
    return hasher.int(low!).int(high!).digest()
  }
  let marks = 0
  for (const child of node.childCount === 1 && isRun(node.child(0)) ? node.child(0).children : node.children) {
    if (child.isText) {
      const next = hashOfMarks(child)
      if (next !== marks) hasher.int(-5).int(next)
      marks = next
      hasher.chars(child.text!)
    } else hasher.int(-6).number(hashOf(child))
  }
  return hasher.digest()
}

/** The hash of any node but text. */
export const hashOf: (node: Node) => number = cachedByNode(computeHash)
