/** What one caller knows of one document: where its ids and cursors went, and what others have changed since. */

import type { Node } from 'prosemirror-model'
import type { Knowledge } from '../../commands/draft.ts'
import {
  type Block,
  blockAfter,
  findByKey,
  nodesIn,
  pathOf,
  type Range,
  shownBlock,
  walk,
  walkNodes,
  wholeOf,
} from '../../document/blocks.ts'
import { type Changes, changesBetween } from '../../document/changes.ts'
import { hashOf } from '../../document/hash.ts'
import { BlockIds, isId } from '../../document/ids.ts'
import { keyOf } from '../../document/node.ts'
import type { Bookmark } from '../../formats/pages.ts'
import { bounded } from './bounded.ts'
import { Unseen } from './unseen.ts'

interface Given {
  readonly key: number
  readonly path: readonly number[]
  readonly hash: number
  /** How many changes the memory had seen when the id was given. */
  readonly epoch: number
}

interface Cursor {
  readonly key: number | undefined
  readonly offset: number
  readonly upcoming?: string | undefined
}

export class Memory implements Knowledge {
  hasRead = false
  private epoch = 0
  private readonly given = bounded<string, Given>(200_000)
  private readonly cursors = bounded<string, Cursor>(100)
  private readonly unseen = new Unseen()
  /** By key, the epoch at which someone else last changed a block, and at which anyone added or removed it. */
  private readonly changedAt = new Map<number, number>()
  private readonly arrivedAt = new Map<number, number>()
  private readonly removedAt = bounded<number, number>(200_000)
  private readonly successors = bounded<number, number>(10_000)

  /** Finds a block by an id that another process gave out, and that the caller's own edits have since outdated. */
  findEarlier: (id: string) => Block | undefined = () => undefined

  constructor(private doc: Node) {}

  get hasSeenAll(): boolean {
    return this.unseen.isEmpty
  }

  /** Stands in for a memory that was dropped. If the document has changed since, any part of it may have. */
  resume(isUnchanged: boolean): void {
    this.hasRead = true
    if (!isUnchanged) this.unseen.addAll(wholeOf(this.doc))
  }

  /** Takes in what others have done. */
  catchUp(doc: Node): void {
    if (doc === this.doc) return
    const changes = changesBetween(this.doc, doc)
    const arrived = this.advance(doc, changes)
    for (const { b } of changes.edited) this.changedAt.set(keyOf(b.node), this.epoch)
    for (const key of arrived) this.changedAt.set(key, this.epoch)
    if (this.hasRead) this.unseen.add(changes)
  }

  /** Takes in the caller's own change, which leaves all its ids good. */
  adopt(doc: Node, successors: ReadonlyMap<number, number>): void {
    const changes = changesBetween(this.doc, doc)
    const ids = BlockIds.of(this.doc)
    // The caller may have these ids from another process.
    for (const { a } of changes.edited) if (a.parent && !this.given.has(ids.idOf(a))) this.give(ids.idOf(a), a)
    for (const [key, successor] of successors) this.successors.set(key, successor)
    this.advance(doc, changes)
  }

  idOf(block: Block): string {
    if (!block.parent) return 'doc'
    const ids = BlockIds.of(this.doc)
    for (let spare = 0; ; spare++) {
      const id = ids.idOf(block, spare)
      const holder = this.given.get(id)
      const isFree = holder === undefined || holder.key === keyOf(block.node) || this.cameBack(holder, block)
      if (isFree) return this.give(id, block)
    }
  }

  resolve(id: string): { block: Block; isStale: boolean } | undefined {
    const given = this.given.get(id)
    let key = given?.key
    while (key !== undefined && this.successors.has(key)) key = this.successors.get(key)
    const known = given && findByKey(this.doc, key!, given.path)
    if (known) {
      return {
        block: known,
        isStale: (this.changedAt.get(key!) ?? 0) > given.epoch && hashOf(known.node) !== given.hash,
      }
    }
    const block = BlockIds.of(this.doc).find(id) ?? (given || !isId(id) ? undefined : this.findEarlier(id))
    if (!block || (given && !this.cameBack(given, block))) return undefined
    this.give(id, block)
    return { block, isStale: false }
  }

  hasChanged(id: string, part: Node): boolean {
    return (this.changedAt.get(keyOf(part)) ?? 0) > (this.given.get(id)?.epoch ?? Infinity)
  }

  /** A few of the blocks that others have changed and the caller has not been shown. */
  lastChanged(): Block[] {
    return this.unseen.all(wholeOf(this.doc)).slice(0, 5).map(shownBlock)
  }

  firstUnseen(range: Range, level?: number): Block | undefined {
    return this.unseen.all(range, level)[0]
  }

  saw(block: Block, whole = true): void {
    this.unseen.remove(block, whole)
  }

  keepCursor(cursor: string, { block, offset, upcoming }: Bookmark): void {
    this.cursors.set(cursor, { key: keyOf(block.node), offset, upcoming })
  }

  /** Where a cursor from this process now points: `null` if all after it is gone, undefined if it is not known. */
  recallCursor(cursor: string): Bookmark | null | undefined {
    const kept = this.cursors.get(cursor)
    const block = kept?.key === undefined ? undefined : findByKey(this.doc, kept.key)
    return kept && (block ? { ...kept, block } : null)
  }

  /** A block that left is the same block again only if it has no twin and came no earlier: it was moved, or restored. */
  private cameBack({ key }: Given, { node }: Block): boolean {
    if (this.successors.has(key) || BlockIds.of(this.doc).isTwin(node)) return false
    return (this.arrivedAt.get(keyOf(node)) ?? -1) >= (this.removedAt.get(key) ?? Infinity)
  }

  private give(id: string, block: Block): string {
    const { node } = block
    this.given.set(id, { key: keyOf(node), path: pathOf(block), hash: hashOf(node), epoch: this.epoch })
    return id
  }

  /** Moves on to `doc`. Returns the keys of the blocks that were inserted or moved. */
  private advance(doc: Node, { replaced }: Changes): Set<number> {
    const [left, came] = [new Map<number, Node>(), new Set<number>()]
    const [idsBefore, ids] = [BlockIds.of(this.doc), BlockIds.of(doc, this.doc)]
    for (const { a, b } of replaced) {
      for (const node of nodesIn(a)) walkNodes(node, (inner) => left.set(keyOf(inner), inner))
      walk(b, (block) => came.add(keyOf(block.node)))
    }
    this.epoch++
    for (const key of came) if (!left.has(key)) this.arrivedAt.set(key, this.epoch)
    for (const [key, node] of left) {
      if (came.has(key)) continue
      // Among twins nobody can tell which one comes back.
      this.removedAt.set(key, idsBefore.isTwin(node) || ids.isTwin(node) ? Infinity : this.epoch)
      this.changedAt.delete(key)
      this.arrivedAt.delete(key)
      this.unseen.forget(key)
    }
    // A cursor marks a place, so it does not follow a block that moves.
    for (const [cursor, { key }] of left.size > 0 ? [...this.cursors.entries()] : []) {
      if (key === undefined || !left.has(key)) continue
      let block = findByKey(this.doc, key)
      while (block && left.has(keyOf(block.node))) block = blockAfter(block)
      this.cursors.set(cursor, { key: block && keyOf(block.node), offset: 0 })
    }
    this.doc = doc
    return came
  }
}
