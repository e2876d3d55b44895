/**
 * Lets a search skip most blocks of a long document. Each child of a large container gets a small Bloom filter of the
 * letter triples in its text, all in one array, so ruling a child out touches one number and not its nodes.
 */
import type { Node } from 'prosemirror-model'
import { type Block, childOf, contentOf, type Range, walkNodes } from './blocks.ts'
import { skipShared } from './changes.ts'
import { isContainer, markupOf } from './node.ts'
import { inlineText } from './text.ts'
import { VisibleText } from './visible.ts'

/** 512 bits: a paragraph sets about a third of them. */
const WORDS = 16
const MIN_CHILDREN = 200
/** A larger child would fill its filter anyway. */
const MAX_CHILD_SIZE = 4000

/**
 * Calls back with a bit for each triple of ASCII letters or digits, in lower case. Other characters have several
 * forms that a query finds, so they break a triple; the Kelvin sign and the long s count as k and s.
 */
function eachTriple(text: string, visit: (word: number, bit: number) => void): void {
  let [triple, length] = [0, 0]
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i)
    const code = unit === 0x212a ? 0x6b : unit === 0x17f ? 0x73 : unit >= 0x41 && unit <= 0x5a ? unit + 0x20 : unit
    length = (code >= 0x61 && code <= 0x7a) || (code >= 0x30 && code <= 0x39) ? length + 1 : 0
    triple = ((triple << 8) | (code & 0xff)) & 0xffffff
    if (length < 3) continue
    const hash = Math.imul(triple, 0x9e3779b1) >>> 23
    visit(hash >>> 5, 1 << (hash & 31))
  }
}

class Filters {
  private children: readonly Node[] = []
  private bits = new Int32Array(0)

  /** Follows the container to another version, computing filters only for children that it has not met. */
  update(children: readonly Node[]): Int32Array {
    const [old, oldBits] = [this.children, this.bits]
    if (old === children) return oldBits
    let [oldTo, to] = [old.length, children.length]
    const from = skipShared(old, children, 0, Math.min(oldTo, to))
    for (; from < oldTo && from < to && old[oldTo - 1] === children[to - 1]; oldTo--) to--
    const isInPlace = old.length === children.length
    const bits = isInPlace ? oldBits : new Int32Array(children.length * WORDS)
    if (!isInPlace) {
      bits.set(oldBits.subarray(0, from * WORDS))
      bits.set(oldBits.subarray(oldTo * WORDS), to * WORDS)
    }
    const middle = oldBits.slice(from * WORDS, oldTo * WORDS)
    let known: Map<Node, number> | undefined
    for (let index = from; index < to; index++) {
      const child = children[index]!
      if (isInPlace && old[index] === child) continue
      known ??= new Map(old.slice(from, oldTo).map((node, i) => [node, i * WORDS]))
      const [at, start] = [known.get(child), index * WORDS]
      if (at !== undefined) bits.set(middle.subarray(at, at + WORDS), start)
      else fill(bits, start, child)
    }
    ;[this.children, this.bits] = [children, bits]
    return bits
  }
}

function fill(bits: Int32Array, start: number, child: Node): void {
  const isLarge = child.nodeSize > MAX_CHILD_SIZE
  bits.fill(isLarge ? -1 : 0, start, start + WORDS)
  const set = (word: number, bit: number): void => {
    bits[start + word]! |= bit
  }
  const add = (node: Node): void => eachTriple(`${inlineText(node)} ${VisibleText.of(node)?.text ?? ''}`, set)
  if (!isLarge) walkNodes(child, (node) => node.isTextblock && add(node))
}

/** By a container's markup, which all its versions share. Null after one search: building filters pays from the second. */
const filters = new WeakMap<object, Filters | null>()

function filtersOf(container: Node): Int32Array | undefined {
  if (container.childCount < MIN_CHILDREN) return undefined
  const key = markupOf(container)
  const known = filters.has(key) ? (filters.get(key) ?? new Filters()) : null
  filters.set(key, known)
  return known?.update(container.children)
}

/** The first child from `from` whose filter has these bits in this word. */
function nextWith(bits: Int32Array, word: number, mask: number, from: number, to: number): number {
  let index = from
  while (index < to && (bits[index * WORDS + word]! & mask) !== mask) index++
  return index
}

/** Visits, in order, at least those textblocks in `range` where a search for `text` could succeed. */
export function walkCandidates(range: Range, text: string, visit: (block: Block) => void): void {
  const masks = new Map<number, number>()
  eachTriple(text.normalize('NFC'), (word, bit) => masks.set(word, (masks.get(word) ?? 0) | bit))
  const wanted = [...masks]
  const search = ({ parent, from, to }: Range): void => {
    const bits = wanted.length > 0 && to - from >= MIN_CHILDREN ? filtersOf(parent.node) : undefined
    for (let index = from; index < to; index++) {
      // Each word of the filter may rule out many children in a row; a candidate is one that none rules out.
      for (let agreed = 0, n = 0; bits && agreed < wanted.length && index < to; n = (n + 1) % wanted.length) {
        const next = nextWith(bits, wanted[n]![0], wanted[n]![1], index, to)
        agreed = next === index ? agreed + 1 : 1
        index = next
      }
      if (index === to) return
      const block = childOf(parent, index)
      if (isContainer(block.node)) search(contentOf(block))
      else visit(block)
    }
  }
  search(range)
}
