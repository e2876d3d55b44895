import { setIfUndefined } from 'lib0/map'
import type { Node } from 'prosemirror-model'
import { type Block, walk } from '../document/blocks.ts'
import { type Changes, changesBetween } from '../document/changes.ts'
import { BlockIds, contentId } from '../document/ids.ts'
import type { Records, Thread } from '../document/review.ts'

/** The blocks of the earlier version that were edited or removed, without the root. */
export function oldBlocks({ edited, replaced }: Changes): Block[] {
  const blocks = edited.slice(1).map(({ a }) => a)
  for (const { a } of replaced) walk(a, (block) => blocks.push(block))
  return blocks
}

const indexes = new WeakMap<Records['threads'], ThreadIndex>()

/** Threads by block, so that an edit need not look at them all. */
export class ThreadIndex {
  private readonly byId = new Map<string, Thread[]>()
  /** Threads whose stored id may be out of date: on a block that has a twin, or one that has changed since. */
  private readonly unsure = new Set<Thread>()

  private constructor(
    threads: Records['threads'],
    private doc: Node,
  ) {
    const ids = BlockIds.of(doc)
    for (const thread of threads.values()) {
      const block = thread.anchor?.block
      if (!block) continue
      setIfUndefined(this.byId, block.id, (): Thread[] => []).push(thread)
      if (block.twin !== undefined || !ids.hasContent(block.id)) this.unsure.add(thread)
    }
  }

  static of(threads: Records['threads'], doc: Node): ThreadIndex {
    const index = indexes.get(threads) ?? new ThreadIndex(threads, doc)
    indexes.set(threads, index)
    for (const { node } of oldBlocks(changesBetween(index.doc, doc)))
      for (const thread of index.byId.get(contentId(node)) ?? []) index.unsure.add(thread)
    index.doc = doc
    return index
  }

  /** Every thread that could be on one of these blocks. */
  candidates(ids: Iterable<string>): Set<Thread> {
    return new Set([...[...ids].flatMap((id) => this.byId.get(id) ?? []), ...this.unsure])
  }
}
