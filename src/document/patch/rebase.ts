import { setIfUndefined } from 'lib0/map'
import type { Node } from 'prosemirror-model'
import { type Block, findByKey, pathOf } from '../blocks.ts'
import { clip, orRefusal, StetError } from '../errors.ts'
import { hashOf } from '../hash.ts'
import { BlockIds } from '../ids.ts'
import { Projector } from '../json.ts'
import { asNewText } from '../new-text.ts'
import {
  attrsOf,
  isContainer,
  keyOf,
  markupOf,
  sameMarks,
  sameValue,
  typeOf,
  withChildren,
  withMarkup,
} from '../node.ts'
import type { Quote } from '../quote.ts'
import { AUTHOR_ATTRS } from '../schema/roles.ts'
import type { DocumentSchema } from '../schema/schema.ts'
import { firstIndex } from '../sequence.ts'
import { readerText, type Span } from '../text.ts'
import { hasItsWords, type Located, locate } from './anchor.ts'
import { diff } from './diff.ts'
import { Units, unitsOf } from './inline.ts'
import { ChangedBlock, restyleChanged } from './inline-hunk.ts'
import { hasOtherColumns, inOrder, isSameText } from './insertions.ts'
import { findMovedQuote } from './moved-quote.ts'
import {
  type Anchor,
  anchorsIn,
  type BlockMarkup,
  type Hunk,
  type InlineQuote,
  type Patch,
  type Place,
  type Siblings,
  SOURCE_KEY,
} from './patch.ts'
import { type Arriving, haveParted, isUntouched, type Leaving, outOfOrder } from './reading-order.ts'

interface Splice {
  readonly from: number
  readonly to: number
  readonly nodes: readonly Node[]
}

interface Arrival {
  readonly index: number
  /** Its index in the patch's new version, which orders arrivals at one place. */
  readonly order: number
  readonly node: Node
}

/** What the patch does to one block. */
interface Work {
  markup?: Node
  readonly splices: Splice[]
  readonly arrivals: Arrival[]
}

function conflict(anchor: Anchor, problem: string, block?: Block): StetError {
  const current = block && clip(readerText(block.node, 2000), 2000)
  return new StetError('CONFLICT', `The ${anchor.type} "${anchor.opening}" ${problem}.`, { current })
}

class Rebaser {
  readonly moved: number[] = []
  private readonly work = new Map<number, Work>()
  private readonly changedBlocks = new Map<Node, ChangedBlock>()
  private readonly located = new Map<string, ReturnType<Rebaser['locate']>>()
  private readonly leaving = new Map<number, Leaving>()
  private readonly arriving: Arriving[] = []
  /** Blocks equal to one that the patch inserts beside them. That is a conflict, unless the patch also removes them. */
  private readonly alreadyThere = new Map<number, Anchor>()
  private readonly projector: Projector

  constructor(
    private readonly doc: Node,
    private readonly schema: DocumentSchema,
    private readonly earlier: Node = doc,
  ) {
    this.projector = new Projector(schema)
  }

  private add(hunk: Hunk): void {
    if (hunk.kind === 'shell') this.setMarkup(hunk.a, hunk.b)
    else if (hunk.kind === 'move') {
      const block = this.findItself(hunk.a.block)
      this.moved.push(keyOf(block.node))
      this.leave({ anchor: hunk.a.block, block })
      this.arrive(hunk.a.to, [block.node], [hunk.b.block])
    } else if (hunk.kind === 'blocks') {
      const removed = hunk.a.blocks.map((anchor) => {
        const { block, unchanged } = this.find(anchor)
        if (!unchanged) throw conflict(anchor, 'has been changed', block)
        return { anchor, block }
      })
      const isParted = removed.some((one) => haveParted(one, removed[0]!))
      for (const one of removed) this.leave({ ...one, isParted })
      const { sources } = hunk.b
      const nodes = hunk.b.nodes.map((json, i) =>
        this.projector.block(sources?.[i] ? { ...json, [SOURCE_KEY]: sources[i] } : json),
      )
      if (nodes.length > 0) this.arrive(hunk.a.place, nodes, hunk.b.blocks, removed[0])
    } else this.splice(hunk.a, hunk.b, hunk.kind === 'marks')
  }

  addAll(patch: Patch): void {
    for (const hunk of patch) this.add(hunk)
    for (const [key, anchor] of this.alreadyThere)
      if (!this.leaving.has(key)) throw conflict(anchor, 'is already there')
  }

  finish(patch: Patch): Node {
    const doc = this.rebuild(this.doc)
    if (this.work.size > 0) {
      throw new StetError('CONFLICT', 'Part of the change now lies inside a block that it moves or removes.')
    }
    const passing = outOfOrder([...this.leaving.values()], this.arriving, doc)
    // One part of a larger change may pass blocks that the other parts move, with nothing written since.
    if (passing && !anchorsIn(patch).every((anchor) => isUntouched(anchor, this.locate(anchor))))
      throw conflict(passing.anchor, 'would change places with what was written beside it', passing.block)
    return doc
  }

  /** `was` is the block in the earlier version, if it was unchanged there. */
  private locate(anchor: Anchor): (Located & { was?: Node }) | undefined {
    const first = locate(this.earlier, anchor)
    if (!first || this.earlier === this.doc) return first
    const block = findByKey(this.doc, keyOf(first.block.node), pathOf(first.block))
    if (!block || !first.unchanged) return block && { block, unchanged: false }
    return { block, unchanged: !block.parent || hashOf(block.node) === hashOf(first.block.node), was: first.block.node }
  }

  /** Attributes that the hunk leaves alone may have changed since. */
  private setMarkup(a: BlockMarkup, b: BlockMarkup): void {
    const block = this.findItself(a.block)
    const [was, wanted] = [a, b].map(({ node }) => this.projector.inline([node])[0]!) as [Node, Node]
    const names = [...new Set([...Object.keys(attrsOf(was)), ...Object.keys(attrsOf(wanted))])]
    const changed = names.filter((name) => !sameValue(attrsOf(was)[name], attrsOf(wanted)[name]))
    const isAsItWas = (name: string): boolean =>
      AUTHOR_ATTRS.includes(name) || sameValue(attrsOf(block.node)[name] ?? null, attrsOf(was)[name] ?? null)
    if (typeOf(block.node) !== typeOf(was) || !changed.every(isAsItWas))
      throw conflict(a.block, 'has another type or other attributes now', block)
    const kept = Object.entries(attrsOf(block.node)).filter(
      ([name]) => !changed.includes(name) || name in attrsOf(wanted),
    )
    const attrs = Object.fromEntries([
      ...kept,
      ...Object.entries(attrsOf(wanted)).filter(([name]) => changed.includes(name)),
    ])
    this.on(block).markup = withMarkup(wanted, { attrs }).mark(sameMarks(was, wanted) ? block.node.marks : wanted.marks)
  }

  private find(anchor: Anchor): Located & { was?: Node } {
    const located = this.locate(anchor)
    if (!located) throw conflict(anchor, 'is no longer there')
    return located
  }

  /** For a change that is about the block, whatever its words: one that was only found by its place must have some. */
  private findItself(anchor: Anchor): Block {
    const { block, unchanged, was } = this.find(anchor)
    if (!unchanged && !was && !hasItsWords(anchor, block.node)) throw conflict(anchor, 'has been rewritten', block)
    return block
  }

  private on(block: Block): Work {
    if (block.parent) this.on(block.parent)
    const key = keyOf(block.node)
    if (!this.work.has(key)) this.work.set(key, { splices: [], arrivals: [] })
    return this.work.get(key)!
  }

  private leave(leaving: Leaving): void {
    this.on(leaving.block.parent!)
    this.leaving.set(keyOf(leaving.block.node), leaving)
  }

  private splice(a: InlineQuote, b: InlineQuote, isFormatting: boolean): void {
    const was = new Units(this.projector.inline(a.content))
    const hunk = { quote: { ...a, quote: was.text }, was, nodes: this.projector.inline(b.content) }
    const located = setIfUndefined(this.located, `${a.block.id} ${a.block.path}`, () => this.locate(a.block))
    const own = located?.block.node.isTextblock ? located : undefined
    const span = own?.unchanged
      ? { from: a.offset, to: a.offset + was.text.length }
      : own && this.changed(own.block).find(hunk, own.was)
    const found = span ? { block: own!.block, span } : this.findMoved(a.block, hunk.quote)
    const restyled = !found && own && isFormatting && restyleChanged(hunk, own.block.node, own.was)
    if (!found && !restyled)
      throw conflict(a.block, located ? 'no longer has the quoted text' : 'is no longer there', located?.block)

    const { block } = found ?? own!
    const isAppended = was.text === '' && hunk.nodes[0]?.text?.startsWith(' ')
    const splice = restyled || {
      ...found!.span,
      nodes: isAppended ? asNewText(hunk.nodes, block.node, this.schema) : hunk.nodes,
    }
    const { splices } = this.on(block)
    const collides = ({ from, to }: Splice): boolean =>
      (from < splice.to && splice.from < to) || (from === splice.from && to === splice.to)
    // The splices are kept in order, so only the two beside this one can be in its way.
    const index = firstIndex(splices.length, (n) => (splices[n]!.from - splice.from || splices[n]!.to - splice.to) > 0)
    if (
      splices.slice(Math.max(0, index - 1), index + 1).some(collides) ||
      !(restyled || own?.unchanged || this.changed(block).fits(hunk, splice))
    )
      throw conflict(a.block, 'has been changed where the quoted text is', block)
    splices.splice(index, 0, splice)
  }

  private changed({ node }: Block): ChangedBlock {
    return setIfUndefined(this.changedBlocks, node, () => new ChangedBlock(node))
  }

  private findMoved(anchor: Anchor, quote: Quote): { block: Block; span: Span } | undefined {
    const isOld = (id: string): boolean => this.earlier !== this.doc && BlockIds.of(this.earlier).hasContent(id)
    return findMovedQuote(this.doc, anchor, quote, (node) => unitsOf(node.children), isOld)
  }

  private arrive(place: Place, nodes: readonly Node[], anchors: readonly Anchor[], replaced?: Leaving): void {
    const [after, before] = [place.after, place.before].map((anchor) => anchor && this.locate(anchor))
    const beside = (block: Block | undefined, step: number): [Block, number] | undefined =>
      block && [block.parent!, block.index + step]
    const [neighbour, anchor] = after?.unchanged ? [after, place.after] : [before, place.before]
    // A replacement stays with what it replaces when that has parted from its neighbour, unless it is nested differently.
    const isParted =
      replaced &&
      neighbour &&
      haveParted(replaced, { anchor: anchor!, block: neighbour.block }) &&
      pathOf(replaced.block).length === replaced.anchor.path.length
    const point =
      (isParted && beside(replaced.block, 0)) ||
      (after?.unchanged && beside(after.block, 1)) ||
      (before?.unchanged && beside(before.block, 0)) ||
      beside(replaced?.block, 0) ||
      beside(after?.block, 1) ||
      beside(before?.block, 0)
    if (!point && place.after && place.before) throw conflict(place.after, 'is no longer there')
    const parent = point?.[0] ?? this.find(place.parent).block
    const index = inOrder(parent.node, point?.[1] ?? (place.after ? parent.node.childCount : 0), place)
    const { arrivals } = this.on(parent)
    if (!after?.unchanged && !before?.unchanged && !replaced && hasOtherColumns(parent.node, place))
      throw conflict(place.parent, 'has other columns now', parent)
    if (!replaced && !this.leaving.has(keyOf(nodes[0]!))) {
      const [first, order] = [nodes[0]!, anchors[0]!.path.at(-1)]
      const between = parent.node.children.slice(
        after ? after.block.index + 1 : Math.max(0, index - nodes.length),
        before ? before.block.index : index + nodes.length,
      )
      const arrived = arrivals.filter((other) => other.index === index && other.order === order).map(({ node }) => node)
      for (const twin of [...between, ...arrived].filter((node) => isSameText(node, first)))
        this.alreadyThere.set(keyOf(twin), anchors[0]!)
    }
    for (const [i, node] of nodes.entries()) {
      arrivals.push({ index, order: anchors[i]!.path.at(-1)!, node })
      // Among the other suggestions of its batch, `inOrder` has found its place.
      if (!place.order) this.arriving.push({ anchor: anchors[i]!, node })
    }
  }

  private rebuild(node: Node): Node {
    const work = this.work.get(keyOf(node))
    if (!work) return node
    this.work.delete(keyOf(node))
    const rebuilt = withChildren(node, isContainer(node) ? this.blocks(node, work) : this.inline(node, work))
    return work.markup ? withMarkup(rebuilt, markupOf(work.markup)).mark(work.markup.marks) : rebuilt
  }

  private inline(node: Node, { splices }: Work): Node[] {
    const units = new Units(node.children)
    const parts: (readonly Node[])[] = []
    let offset = 0
    for (const { from, to, nodes } of splices) {
      parts.push(units.slice(offset, from), nodes)
      offset = to
    }
    return [...parts, units.slice(offset, units.text.length)].flat()
  }

  private blocks(node: Node, { arrivals }: Work): Node[] {
    if (arrivals.length === 0)
      return node.children.filter((child) => !this.leaving.has(keyOf(child))).map((child) => this.rebuild(child))
    const staying = node.children.map((child, index) => ({ index, order: Infinity, node: child }))
    const stays = (entry: Arrival): boolean => !this.leaving.has(keyOf(entry.node))
    return [...staying.filter(stays), ...arrivals]
      .sort((x, y) => x.index - y.index || x.order - y.order)
      .map((entry) => this.rebuild(entry.node))
  }
}

/**
 * Finds the patch's anchors in `doc` and applies it. Throws CONFLICT, with the current text, if that would overwrite
 * something the patch never saw. With `earlier`, a version that shares keys with `doc`, the anchors are found there and
 * followed, which needs no guessing. `moved` has the keys of the blocks that it moves.
 */
export function applyPatch(
  patch: Patch,
  doc: Node,
  schema: DocumentSchema,
  earlier?: Node,
): { doc: Node; moved: number[] } {
  const rebaser = new Rebaser(doc, schema, earlier)
  rebaser.addAll(patch)
  return { doc: rebaser.finish(patch), moved: rebaser.moved }
}

/** As `applyPatch`, and also gives the same change with its anchors in `doc`. */
export function rebase(patch: Patch, doc: Node, schema: DocumentSchema, earlier?: Node): { doc: Node; patch: Patch } {
  const result = applyPatch(patch, doc, schema, earlier).doc
  const contentOf = ({ nodes }: Siblings): string => JSON.stringify(nodes.map(({ content }) => content))
  const orders = new Map(
    patch.flatMap(({ kind, a, b }) => (kind === 'blocks' && a.place.order ? [[contentOf(b), a.place.order]] : [])),
  )
  const withOrder = (hunk: Hunk): Hunk => {
    const order = hunk.kind === 'blocks' && orders.size > 0 && orders.get(contentOf(hunk.b))
    return order ? { ...hunk, a: { ...hunk.a, place: { ...hunk.a.place, order } } } : hunk
  }
  return { doc: result, patch: diff(doc, result).map(withOrder) }
}

/** Whether an anchor of the patch no longer fits. Nothing is rebuilt. */
export function conflictOf(patch: Patch, doc: Node, schema: DocumentSchema, earlier?: Node): StetError | undefined {
  return orRefusal(() => void new Rebaser(doc, schema, earlier).addAll(patch))
}
