/** Writes an edit as Tiptap's tracked changes: what it removes stays, and marks or attributes say what is to go and to come. */

import type { Mark, Node } from 'prosemirror-model'
import type { Draft } from '../commands/draft.ts'
import { walk, wholeOf } from '../document/blocks.ts'
import { compareChildren } from '../document/changes.ts'
import { StetError } from '../document/errors.ts'
import {
  type Attrs,
  attrsOf,
  createMark,
  createNode,
  isContainer,
  keyOf,
  marksOf,
  markupOf,
  sameMarkup,
  typeOf,
  withAttrs,
  withChildren,
} from '../document/node.ts'
import { inlineChanges, Units } from '../document/patch/inline.ts'
import type { DocumentSchema } from '../document/schema/schema.ts'
import { leavesOf } from '../document/text.ts'
import type { Location } from './anchors.ts'
import { isSuggestionAttr, kindOf, suggestionMarkOf, withoutSuggestionAttrs } from './tracked-marks.ts'

export interface Tracking {
  readonly userId: string
  readonly userMetadata?: Attrs | null | undefined
}

type SuggestionType = 'add' | 'delete' | 'replaceInsertion' | 'replaceDeletion' | 'markChange'

const isRemoval = (type: unknown): boolean => kindOf(type) === 'removed'
const isAddition = (type: unknown): boolean => kindOf(type) === 'added'

const cannotTrack = (what: string): StetError =>
  new StetError('SCHEMA_VIOLATION', `The schema has no way to track ${what}, so it was not changed.`)

/** The document as it would be with every tracked change accepted. */
export class Effective {
  constructor(protected readonly markType: string | undefined) {}

  protected readonly isTracking = (mark: Mark): boolean => typeOf(mark) === this.markType

  isRemoved(node: Node): boolean {
    return (
      isRemoval(attrsOf(node).suggestionType) ||
      node.marks.some((mark) => this.isTracking(mark) && isRemoval(attrsOf(mark).type))
    )
  }

  /** Blocks keep their keys. */
  of(node: Node): Node {
    const unmarked = node.marks.some(this.isTracking)
      ? node.mark(node.marks.filter((mark) => !this.isTracking(mark)))
      : node
    if (node.isText) return unmarked
    return withChildren(
      withoutSuggestionAttrs(unmarked),
      node.children.filter((child) => !this.isRemoved(child)).map((child) => this.of(child)),
    )
  }
}

export class Tracker extends Effective {
  private readonly now = new Date().toISOString()
  private readonly ids = new Set<unknown>()
  private readonly copies = new Map<number, number>()

  constructor(
    private readonly schema: DocumentSchema,
    private readonly tracking: Tracking,
  ) {
    super(suggestionMarkOf(schema))
  }

  /** Tracks what `edit` does to the draft. It sees what a read shows, unless it goes by positions, which count removed text too. */
  run(draft: Draft, edit: () => void, seesRemoved: boolean): void {
    const before = draft.doc
    if (!seesRemoved) draft.doc = this.of(before)
    edit()
    draft.doc = this.track(before, draft.doc)
    const now = (key: number): number => this.copies.get(key) ?? key
    for (const [key, tail] of [...draft.tails]) draft.tails.set(now(key), now(tail))
    for (const [key, copy] of this.copies) draft.successors.set(key, copy)
  }

  private newId(): string {
    const id = crypto.randomUUID()
    this.ids.add(id)
    return id
  }

  /** The first of the changes that this has tracked, and the text that it is on. */
  firstIn(doc: Node): { id: string; location: Location } | undefined {
    const idOf = (node: Node): string | undefined =>
      [attrsOf(node).suggestionId, ...node.marks.map((mark) => attrsOf(mark).id)].find((id) =>
        this.ids.has(id),
      ) as string
    let first: { id: string; location: Location } | undefined
    walk(wholeOf(doc), (block) => {
      const leaves = first || !block.node.isTextblock ? [] : [...leavesOf(block.node)]
      const id = first ? undefined : [block.node, ...leaves.map(({ node }) => node)].map(idOf).find(Boolean)
      const own = leaves.filter(({ node, from, to }) => from < to && idOf(node) === id)
      if (id) first = { id, location: { block, ...(own[0] && { span: { from: own[0].from, to: own.at(-1)!.to } }) } }
    })
    return first
  }

  /** The same blocks under new keys, since their originals may stay in the document. */
  private copy(node: Node): Node {
    if (node.isInline) return node
    const children = node.children.map((child) => this.copy(child))
    const copy = createNode(isContainer(node) ? 'container' : 'textblock', markupOf(node), children, node.marks)
    this.copies.set(keyOf(node), keyOf(copy))
    return copy
  }

  /** `after` is a later version of `before`, with its keys. Changes that were tracked already stay as they are. */
  private track(before: Node, after: Node): Node {
    if (before === after) return before
    if (before.isTextblock) return withChildren(before, this.inline(before, after))
    const { edited, gaps } = compareChildren(
      before.children,
      after.children,
      (a, b) => a === b || this.isSameBlock(a, b),
    )
    const children = [...before.children]
    for (const [i, j] of edited) children[i] = this.track(before.child(i), after.child(j))
    for (const { fromA, toA, fromB, toB } of gaps.toReversed()) {
      const [id, gone] = [this.newId(), children.slice(fromA, toA)]
      const isReplacement = toB > fromB && gone.some((node) => !this.isRemoved(node))
      const added = after.children
        .slice(fromB, toB)
        .map((node) =>
          this.flag(this.copy(this.of(node)), isReplacement ? 'replaceInsertion' : 'add', id, typeOf(before)),
        )
      const removed = gone.flatMap((node) =>
        this.remove(node, isReplacement ? 'replaceDeletion' : 'delete', id, typeOf(before)),
      )
      // Nothing comes between the two halves of an earlier replacement.
      const firstHalf = attrsOf(children[toA] ?? before).suggestionId
      const cut = firstHalf ? removed.findIndex((node) => attrsOf(node).suggestionId === firstHalf) : -1
      children.splice(fromA, toA - fromA, ...removed.toSpliced(cut < 0 ? removed.length : cut, 0, ...added))
    }
    return withChildren(before, children)
  }

  /** Where a changed attribute would be recorded is not public, so such a block counts as replaced. */
  private isSameBlock(a: Node, b: Node): boolean {
    const settingOf = (node: Node, name: string): string =>
      JSON.stringify(attrsOf(node)[name] ?? this.schema.nodes.defaultOf(typeOf(node), name) ?? null)
    const names = Object.keys({ ...attrsOf(a), ...attrsOf(b) }).filter(
      (name) => !isSuggestionAttr(name) && name !== '_hash',
    )
    return (
      typeOf(a) === typeOf(b) && !this.isRemoved(a) && names.every((name) => settingOf(a, name) === settingOf(b, name))
    )
  }

  private mark(type: SuggestionType, id: string, more?: Attrs): Mark {
    const { userId, userMetadata = null } = this.tracking
    const attrs = Object.entries({ id, type, userId, createdAt: this.now, updatedAt: this.now, userMetadata, ...more })
    return createMark({
      type: this.markType!,
      attrs: Object.fromEntries(attrs.filter(([name]) => this.schema.marks.hasAttr(this.markType!, name))),
    })
  }

  private withMark(node: Node, mark: Mark, parent: string): Node {
    const { schema } = this
    const obstacle = marksOf(node).find(
      (other) => schema.excludes(typeOf(other), typeOf(mark)) || schema.excludes(typeOf(mark), typeOf(other)),
    )
    if (obstacle)
      throw cannotTrack(
        this.isTracking(obstacle)
          ? "text that has someone else's pending change"
          : `text with the mark ${typeOf(obstacle)}`,
      )
    if (!schema.allowsMark(parent, typeOf(mark))) throw cannotTrack(`text in a ${parent}`)
    return node.mark([...node.marks, mark])
  }

  /** Marks the node and all in it. */
  private flag(node: Node, kind: SuggestionType, id: string, parent: string, isCovered = false): Node {
    const { schema } = this
    if (this.isRemoved(node)) return node
    if (node.isText)
      return isCovered && !schema.allowsMark(parent, this.markType!)
        ? node
        : this.withMark(node, this.mark(kind, id), parent)
    const type = typeOf(node)
    const hasAttrs = schema.nodes.hasAttr(type, 'suggestionId')
    // Yjs keeps no marks on nodes other than text.
    if (!hasAttrs && node.isInline && !schema.hints.isShared) return this.withMark(node, this.mark(kind, id), parent)
    if (!hasAttrs && !isCovered && node.childCount === 0 && !(node.isTextblock && isRemoval(kind)))
      throw cannotTrack(`a ${type}`)
    const { userId, userMetadata = null } = this.tracking
    const all = {
      suggestionId: id,
      suggestionType: kind,
      suggestionUserId: userId,
      suggestionCreatedAt: this.now,
      suggestionUpdatedAt: this.now,
      suggestionUserMetadata: userMetadata,
    }
    const flagged = hasAttrs
      ? withAttrs(node, Object.fromEntries(Object.entries(all).filter(([name]) => schema.nodes.hasAttr(type, name))))
      : node
    const inner = (child: Node): Node | Node[] =>
      isRemoval(kind)
        ? this.remove(child, kind, id, type, isCovered || hasAttrs, true)
        : this.flag(child, kind, id, type, isCovered || hasAttrs)
    return withChildren(flagged, node.children.flatMap(inner))
  }

  /** What this same user has only proposed simply goes. */
  private remove(
    node: Node,
    kind: SuggestionType,
    id: string,
    parent: string,
    isCovered = false,
    keepsBlocks = false,
  ): Node[] {
    const { userId } = this.tracking
    const { suggestionType, suggestionUserId } = attrsOf(node)
    const isOwn = (mark: Mark): boolean => this.isTracking(mark) && attrsOf(mark).userId === userId
    const isProposed =
      (isAddition(suggestionType) && suggestionUserId === userId) ||
      node.marks.some((mark) => isOwn(mark) && isAddition(attrsOf(mark).type))
    return isProposed && (node.isInline || !keepsBlocks) ? [] : [this.flag(node, kind, id, parent, isCovered)]
  }

  private restyled(old: Node, marks: readonly Mark[], id: string, parent: string): Node {
    const listed = (operation: string, some: readonly Mark[], others: readonly Mark[]): object[] =>
      some
        .filter((mark) => !others.some((other) => sameMarkup(mark, other)))
        .map((mark) => ({ operation, markName: typeOf(mark), markAttrs: attrsOf(mark) }))
    const was = marksOf(old).filter((mark) => !this.isTracking(mark))
    const markChanges = [...listed('added', marks, was), ...listed('removed', was, marks)]
    const node = old.mark([...marks, ...old.marks.filter(this.isTracking)])
    if (markChanges.length === 0) return old
    if (!this.schema.marks.hasAttr(this.markType!, 'markChanges')) throw cannotTrack('a change of formatting')
    return this.withMark(node, this.mark('markChange', id, { markChanges }), parent)
  }

  private inline(before: Node, after: Node): Node[] {
    const parent = typeOf(before)
    const visible = new Units(before.children.filter((node) => !this.isRemoved(node)))
    const [a, b] = [new Units(this.of(before).children), new Units(this.of(after).children)]
    // What is already marked for removal goes back in at its place among the rest.
    let offset = 0
    const hidden = before.children.flatMap((node) => {
      if (this.isRemoved(node)) return { node, at: offset }
      offset += node.text?.length ?? 1
      return []
    })
    const content: Node[] = []
    let [done, next] = [0, 0]
    const passTo = (end: number, map: (node: Node, at: number) => Node[]): void => {
      for (;;) {
        const stop = Math.min(end, hidden[next]?.at ?? end)
        for (const node of visible.slice(done, stop)) {
          content.push(...map(node, done))
          done += node.text?.length ?? 1
        }
        if (!hidden[next] || hidden[next]!.at > end) return
        content.push(hidden[next++]!.node)
      }
    }
    for (const { kind, fromA, toA, fromB, toB } of inlineChanges(a, b)) {
      const id = this.newId()
      passTo(fromA, (node) => [node])
      if (kind === 'marks') {
        for (const piece of b.slice(fromB, toB))
          passTo(done + piece.text!.length, (node) => [this.restyled(node, marksOf(piece), id, parent)])
        continue
      }
      let removesAny = false
      passTo(toA, (node) => {
        const kept = this.remove(node, toB > fromB ? 'replaceDeletion' : 'delete', id, parent)
        removesAny ||= kept.length > 0
        return kept
      })
      for (const node of b.slice(fromB, toB))
        content.push(this.flag(node, removesAny ? 'replaceInsertion' : 'add', id, parent))
    }
    passTo(visible.text.length, (node) => [node])
    return content
  }
}
