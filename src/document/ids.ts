/**
 * Block ids: seven letters computed from a block's content. Blocks whose content gives the same letters are twins, and
 * each of those gets its id from its content and its place instead.
 */

import type { Node } from 'prosemirror-model'
import { type Block, childOf, nodesIn, walk, walkNodes, wholeOf } from './blocks.ts'
import { changesBetween } from './changes.ts'
import { Hasher, hashOf } from './hash.ts'
import { keyOf } from './node.ts'

const LETTERS = 7
const CODES = 26 ** LETTERS
export const ID_PATTERN = `[a-z]{${LETTERS}}`
const WHOLE_ID = new RegExp(`^${ID_PATTERN}$`)

/** A block also answers to a few spare ids, for a caller to whom its first id already means another block. */
const SPARE_IDS = 3
const SPARE_STEP = 4_963_929_761

function spell(code: number): string {
  let id = ''
  for (let rest = code; id.length < LETTERS; rest = Math.floor(rest / 26)) id += String.fromCharCode(97 + (rest % 26))
  return id
}

function codeOfId(id: string): number {
  let code = 0
  for (let i = id.length - 1; i >= 0; i--) code = code * 26 + id.charCodeAt(i) - 97
  return code
}

const contentCode = (node: Node): number => hashOf(node) % CODES

export const isId = (text: string): boolean => WHOLE_ID.test(text)

/** An id as a caller may send it: bare, or as shorthand shows it. */
export const bareId = (text: string): string => text.trim().replace(/^\[?#?([a-z]+)\]?$/, '$1')

/** The id that the block has if it has no twin. */
export const contentId = (node: Node): string => spell(contentCode(node))

function tally(counts: Map<number, number>, node: Node, step: number): void {
  const code = contentCode(node)
  const count = (counts.get(code) ?? 0) + step
  if (count === 0) counts.delete(code)
  else counts.set(code, count)
}

const indexes = new WeakMap<Node, BlockIds>()

/** The ids of one version of a document. */
export class BlockIds {
  private readonly twinCodes = new Map<number, number>()
  private blocksByCode: Map<number, Block | null> | undefined

  /** How often a code occurs is its count in `shared`, which later versions reuse, plus its count in `own`. */
  private constructor(
    private readonly doc: Node,
    private readonly shared: ReadonlyMap<number, number>,
    private readonly own: ReadonlyMap<number, number>,
  ) {}

  /** With `previous`, an earlier version that shares keys, the cost follows the change and not the document. */
  static of(doc: Node, previous?: Node): BlockIds {
    let ids = indexes.get(doc)
    if (ids) return ids
    const earlier = previous && BlockIds.of(previous)
    if (earlier && earlier.own.size < 2000) ids = earlier.derive(doc)
    else {
      const counts = new Map<number, number>()
      for (const child of doc.children) walkNodes(child, (node) => tally(counts, node, 1))
      ids = new BlockIds(doc, counts, new Map())
    }
    indexes.set(doc, ids)
    return ids
  }

  idOf(block: Block, spare = 0): string {
    return spell((this.codeOf(block) + spare * SPARE_STEP) % CODES)
  }

  isTwin(node: Node): boolean {
    return this.count(contentCode(node)) > 1
  }

  /** Whether some block has this id by its content. Cheaper than `find`. */
  hasContent(id: string): boolean {
    return this.count(codeOfId(id)) > 0
  }

  find(id: string): Block | undefined {
    if (!isId(id)) return undefined
    if (!this.blocksByCode) {
      const blocks = new Map<number, Block | null>()
      walk(wholeOf(this.doc), (block) => {
        const code = this.codeOf(block)
        blocks.set(code, blocks.has(code) ? null : block)
      })
      this.blocksByCode = blocks
    }
    for (let spare = 0; spare <= SPARE_IDS; spare++) {
      const block = this.blocksByCode.get((codeOfId(id) + spare * (CODES - SPARE_STEP)) % CODES)
      if (block) return block
    }
    return undefined
  }

  private derive(doc: Node): BlockIds {
    const own = new Map(this.own)
    const { edited, replaced } = changesBetween(this.doc, doc)
    for (const { a, b } of edited.slice(1)) {
      tally(own, a.node, -1)
      tally(own, b.node, 1)
    }
    for (const { a, b } of replaced) {
      for (const gone of nodesIn(a)) walkNodes(gone, (node) => tally(own, node, -1))
      for (const added of nodesIn(b)) walkNodes(added, (node) => tally(own, node, 1))
    }
    return new BlockIds(doc, this.shared, own)
  }

  private count(code: number): number {
    return (this.shared.get(code) ?? 0) + (this.own.get(code) ?? 0)
  }

  private codeOf(block: Block): number {
    if (!block.parent || !this.isTwin(block.node)) return contentCode(block.node)
    if (!this.twinCodes.has(keyOf(block.node))) this.nameTwinsAround(block, block.parent)
    return this.twinCodes.get(keyOf(block.node))!
  }

  /**
   * Gives ids to the twins that stand next to each other around `block`. Their number is part of each id, so when one of several equal
   * neighbours goes, their ids all lapse instead of shifting to the next block.
   */
  private nameTwinsAround(block: Block, parent: Block): void {
    const siblings = parent.node.children
    let [from, to] = [block.index, block.index + 1]
    while (from > 0 && this.isTwin(siblings[from - 1]!)) from--
    while (to < siblings.length && this.isTwin(siblings[to]!)) to++
    const place = this.placeBefore(parent, from)
    for (let index = from; index < to; index++) {
      const node = siblings[index]!
      const hasher = new Hasher()
        .number(hashOf(node))
        .number(place)
        .int(index - from)
        .int(to - from)
      while (this.count(hasher.digest() % CODES) > 0) hasher.int(0)
      this.twinCodes.set(keyOf(node), hasher.digest() % CODES)
    }
  }

  /** Names the place before a child by what precedes it, so that edits further on do not rename it. */
  private placeBefore(parent: Block, index: number): number {
    if (index > 0) return this.codeOf(childOf(parent, index - 1))
    return parent.parent ? new Hasher().number(this.placeBefore(parent.parent, parent.index)).digest() : 0
  }
}
