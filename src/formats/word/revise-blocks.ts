/** Goes through what a command has changed in a story, and makes each block what the file can hold. */
import type { Mark, Node } from 'prosemirror-model'
import { compareChildren } from '../../document/changes.ts'
import { StetError } from '../../document/errors.ts'
import { spanOf } from '../../document/grid.ts'
import {
  attrsOf,
  createNode,
  filterChildren,
  keyOf,
  sameNode,
  typeOf,
  withChildren,
  withKeyOf,
  withMarkup,
} from '../../document/node.ts'
import { isCell, isRow, isTable } from '../../document/schema/roles.ts'
import { isUnseen } from '../../document/schema/word.ts'
import { readerText } from '../../document/text.ts'
import { hasWholeFields, leftoversOf } from './markers.ts'
import { Neighbours, type Surroundings } from './neighbours.ts'
import { continuing, isTextBox, keptOf, sourceOf, withSource } from './nodes.ts'
import { withProperties } from './properties.ts'
import { Reader } from './read.ts'
import { hasSectionBreak, ParagraphReviser } from './revise-paragraph.ts'
import { isHeaderRow, laidOut, newCell, newRow, newTable, propertiesOf, roomIn, withHead } from './revise-table.ts'
import { withSplitsJoined } from './splits.ts'
import { assertUnlocked, type Edit, endOf } from './tracking.ts'
import { blocksXml, xmlOf } from './write.ts'

const emptyParagraph = (): Node => createNode('textblock', { type: 'paragraph' })
const withWrappers = (node: Node, marks: readonly Mark[]): Node => withSource(node.mark([...marks]), sourceOf(node))
const shared = (a: Node | undefined, b: Node | undefined): Mark[] =>
  a?.marks.filter((mark) => b && mark.isInSet(b.marks)) ?? []

const isDeleted = (node: Node): boolean =>
  node.isTextblock
    ? !!attrsOf(node).deletedBy && node.children.every(isUnseen)
    : node.childCount > 0 && node.children.every((child) => keptOf(child).isGap || isDeleted(child))

/** The blocks that a command took from their places, and the keys of those that it put somewhere. */
export interface Moves {
  readonly left: ReadonlyMap<number, { readonly node: Node; readonly part: string }>
  readonly arrived: ReadonlySet<number>
}

export class BlockReviser {
  readonly paragraphs: ParagraphReviser

  constructor(
    private readonly edit: Edit,
    private readonly moves: Moves,
  ) {
    this.paragraphs = new ParagraphReviser(edit)
  }

  /** The new children of a story, a cell, a table or a row. */
  children(oldChildren: readonly Node[], newChildren: readonly Node[], around: Surroundings, likeRow?: Node): Node[] {
    // A text box is part of the paragraph before it, wherever the command has left it.
    const old = oldChildren.filter((node) => !isTextBox(node))
    const given = newChildren.filter((node) => !isTextBox(node))
    const isNew = (node: Node): boolean => !this.moves.left.has(keyOf(node))
    const now = given.length > old.length ? withSplitsJoined(old, given, isNew) : given
    const boxes = this.boxesIn(oldChildren, newChildren)
    const { edited, gaps } = compareChildren(old, now, this.edit.mayStay)
    const [result, editedAt] = [[] as Node[], new Set(edited.map(([index]) => index))]
    const leftovers: [index: number, xml: string][] = []
    const add = (nodes: readonly Node[]): void => {
      // Word joins tables that touch.
      if (nodes[0] && isTable(nodes[0]) && result.length > 0 && isTable(result.at(-1)!) && isChanged)
        result.push(...this.paragraphs.added(emptyParagraph(), new Neighbours(around)))
      result.push(...nodes)
    }
    let [i, j, isChanged] = [0, 0, false]
    for (const gap of [...gaps, undefined]) {
      for (; i < (gap?.fromA ?? old.length); i++, j++, isChanged = false) {
        const own = boxes.get(keyOf(old[i]!))
        if (editedAt.has(i) || own) add(this.edited(old[i]!, now[j]!, new Neighbours(around, result, old, i + 1), own))
        else if (isChanged) add([old[i]!])
        else result.push(old[i]!)
      }
      if (!gap) break
      const [gone, added] = [old.slice(gap.fromA, gap.toA), now.slice(gap.fromB, gap.toB)]
      const [previous, next] = [old[gap.fromA - 1], old[gap.toA]]
      const staying = (mark: Mark): boolean => [previous, next].some((node) => node && mark.isInSet(node.marks))
      const inherited =
        gone.length > 0 && !gone.some((node) => this.moves.arrived.has(keyOf(node)))
          ? shared(gone[0], gone.at(-1))
          : shared(previous, next)
      const wrappers = added.length > 0 ? inherited : []
      assertUnlocked(wrappers)
      const near = new Neighbours(around, result, old, gap.toA, gone)
      const left = this.removed(gone, near, result, (mark) => staying(mark) || mark.isInSet(wrappers))
      if (left) leftovers.push([result.length, left])
      isChanged = true
      for (const [n, node] of added.entries()) {
        const like = likeRow?.children[Math.min(gap.fromB + n, likeRow.childCount - 1)]
        const isWhole = (mark: Mark): boolean =>
          !this.edit.isTracked &&
          this.moves.left.has(keyOf(node)) &&
          !old.some((other) => mark.isInSet(other.marks) && !this.moves.arrived.has(keyOf(other)))
        const marks = [...wrappers, ...(this.moves.left.get(keyOf(node))?.node.marks.filter(isWhole) ?? [])]
        add(this.arrived(node, near, boxes, like).map((one) => withWrappers(one, marks)))
      }
      ;[i, j] = [gap.toA, gap.toB]
    }
    if (gaps.length > 0) this.close(result, old, gaps.at(-1)!.toA === old.length, around, leftovers.length > 0)
    for (const [index, xml] of leftovers) this.attach(result, index, xml)
    return result
  }

  /** By the key of the paragraph that holds them: each text box as it was and as it is. */
  private boxesIn(old: readonly Node[], now: readonly Node[]): Map<number, [Node, Node | undefined][]> {
    const [boxes, current] = [
      new Map<number, [Node, Node | undefined][]>(),
      new Map(now.filter(isTextBox).map((box) => [keyOf(box), box])),
    ]
    let holder = 0
    for (const node of old) {
      if (!isTextBox(node)) holder = keyOf(node)
      else boxes.set(holder, [...(boxes.get(holder) ?? []), [node, current.get(keyOf(node))]])
      current.delete(keyOf(node))
    }
    if ([...current.keys()].some((key) => !this.moves.left.has(key)))
      throw new StetError('SCHEMA_VIOLATION', 'Stet cannot make a new text box. Write its text as paragraphs.')
    return boxes
  }

  private edited(old: Node, now: Node, near: Neighbours, boxes: readonly [Node, Node | undefined][] = []): Node[] {
    if (!old.isTextblock) return [old === now ? old : this.container(old, now, near)]
    const [paragraph = old, ...read] = (old !== now && this.paragraphs.edited(old, now, near)) || [
      old,
      ...boxes.map(([box]) => box),
    ]
    if (read.length !== boxes.length || boxes.length === 0) return [paragraph, ...read]
    if (boxes.some(([, box]) => !box))
      this.edit.warn('A text box is part of the paragraph before it, and stays for as long as that has its :object.')
    const revised = boxes.map(([was, box = was]) =>
      box === was ? was : withChildren(was, this.children(was.children, box.children, near.around)),
    )
    return revised.every((box, n) => box === boxes[n]![0]) && paragraph === old
      ? [old, ...revised]
      : this.paragraphs.withBoxes(paragraph, revised)
  }

  private container(old: Node, now: Node, near: Neighbours): Node {
    const { edit } = this
    if (typeOf(old) === 'embedded') return old
    assertUnlocked(old.marks)
    if (isCell(old)) {
      const isResized = (['colspan', 'rowspan'] as const).some((name) => spanOf(old, name) !== spanOf(now, name))
      const blocks = this.children(old.children, now.children, {
        doc: near.around.doc,
        room: roomIn(old, near.around.room),
        model: old.children.find((node) => node.isTextblock),
      })
      if (isResized || (keptOf(old).isGap && blocks[0] !== old.firstChild))
        edit.assertUntracked('a change to merged cells')
      const { colspan, rowspan, colwidth } = attrsOf(now)
      return withChildren(isResized ? withMarkup(old, { attrs: { colspan, rowspan, colwidth } }) : old, blocks)
    }
    if (isRow(old)) {
      if (old.childCount !== now.childCount)
        edit.assertUntracked('a new or a removed column, or a change to merged cells')
      // A rewritten row keeps its cells, whichever of them the new text resembles.
      const cells =
        old.childCount === now.childCount
          ? now.children
              .map((cell, n) => withKeyOf(old.child(n), cell))
              .map((cell, n) => (sameNode(cell, old.child(n)) ? old.child(n) : cell))
          : now.children
      return withChildren(old, this.children(old.children, cells, near.around))
    }
    const table = withChildren(old, this.children(old.children, now.children, near.around))
    const isSameGrid = (a: Node, b: Node | undefined): boolean =>
      a === b ||
      (!!b &&
        a.attrs === b.attrs &&
        !keptOf(a).isGap &&
        (isCell(a) ||
          (a.childCount === b.childCount && a.children.every((child, n) => isSameGrid(child, b.children[n])))))
    return isSameGrid(old, table) ? table : this.table(table, near)
  }

  private table(table: Node, near: Neighbours): Node {
    const [read] = new Reader(this.edit.file, this.edit.part).inPlaceOf(table, xmlOf(laidOut(table, near.around.room)))
    return continuing(table, read!)
  }

  private arrived(
    node: Node,
    near: Neighbours,
    boxes: ReadonlyMap<number, [Node, Node | undefined][]>,
    like?: Node,
  ): Node[] {
    const { edit } = this
    const origin = this.moves.left.get(keyOf(node))
    if (origin && origin.part !== edit.part)
      throw new StetError(
        'SCHEMA_VIOLATION',
        'A block cannot move between the body, a header, a footer and a note. Write it anew there.',
      )
    if (origin && !edit.isTracked) {
      const own = boxes.get(keyOf(node))
      const moved = this.edited(origin.node, node, near, own)
      return own || !node.isTextblock ? moved : this.paragraphs.read(moved[0]!, xmlOf(moved[0]!))
    }
    const original = origin?.node
    if (original && isDeleted(original)) return []
    if (node.isTextblock || ['horizontalRule', 'blockMath'].includes(typeOf(node)))
      return this.paragraphs.added(node, near, original)
    if (isCell(node)) {
      if (like && keptOf(like).isGap)
        return [withChildren(withMarkup(node, { extra: { isGap: true } }), [emptyParagraph()])]
      const model = original ?? like ?? near.nearest((other) => typeOf(other) === typeOf(node))
      const givesMarks = model && typeOf(model) === typeOf(node)
      const first = model?.children.find((child) => child.isTextblock) ?? emptyParagraph()
      const around = {
        ...near.around,
        room: roomIn(model ?? node, near.around.room),
        model: first,
        givesMarks: givesMarks === true && !near.around.isNewTable,
      }
      return [withChildren(newCell(node, givesMarks ? model : undefined), this.children([], node.children, around))]
    }
    if (isRow(node)) {
      const isAlike = (row: Node): boolean => isHeaderRow(row) === isHeaderRow(node)
      const model =
        original ??
        near.nearest((row) => isAlike(row) && row.childCount === node.childCount) ??
        near.nearest(isAlike) ??
        near.nearest(isRow)
      // A row is as short as its model, unless it has text where that has no cell.
      const isAsShort =
        model?.childCount === node.childCount &&
        model.children.every(
          (cell, n) =>
            !keptOf(cell).isGap ||
            (readerText(node.child(n)) === '' && spanOf(cell, 'colspan') === spanOf(node.child(n), 'colspan')),
        )
      const cells = model && !isAsShort ? filterChildren(model, (cell) => !keptOf(cell).isGap) : model
      return [withChildren(newRow(edit, node, model, isAsShort), this.children([], node.children, near.around, cells))]
    }
    if (!isTable(node)) throw new StetError('SCHEMA_VIOLATION', `Stet cannot put a new ${typeOf(node)} in a Word file.`)
    return [
      this.table(
        withChildren(
          newTable(edit, node, near, original),
          this.children([], node.children, { ...near.around, isNewTable: !original }),
        ),
        near,
      ),
    ]
  }

  /** Adds to `result` what stays of these blocks, and gives the markers that must go into a neighbour. */
  private removed(gone: readonly Node[], near: Neighbours, result: Node[], stays: (mark: Mark) => boolean): string {
    const { edit, moves } = this
    const without = (node: Node): Node[] =>
      !edit.isTracked && moves.arrived.has(keyOf(node))
        ? []
        : [node.isTextblock || isTable(node) ? node : withChildren(node, node.children.flatMap(without))]
    const lost: Node[] = []
    edit.removesFields =
      edit.isTracked && hasWholeFields(blocksXml(gone)) && !gone.some((node) => moves.arrived.has(keyOf(node)))
    for (const node of gone.flatMap(without)) {
      assertUnlocked(node.marks)
      // A section break goes only if it is all that the command removes.
      const isKept =
        hasSectionBreak(node) &&
        !edit.revising.isNew &&
        (edit.isTracked || gone.length > 1 || !node.children.every(isUnseen))
      if (isKept)
        edit.warn(
          'A paragraph that ends a section has its page setup, so it was only emptied. Deleting it alone, in the mode "apply", joins its section to the next.',
        )
      const emptied = (): Node => this.paragraphs.edited(node, withChildren(node, []), near)?.[0] ?? node
      const rest = edit.isTracked ? this.deleted(node, near, lost) : isKept ? emptied() : void lost.push(node)
      if (rest) result.push(rest)
    }
    const { xml, bookmarks } = leftoversOf(
      blocksXml(
        lost.map((node) =>
          withWrappers(
            node,
            node.marks.filter((mark) => !stays(mark)),
          ),
        ),
      ),
    )
    for (const name of bookmarks) edit.lostBookmarks.add(name)
    return xml
  }

  /** The block tracked as deleted, under a new key if it has moved. What this author has inserted goes to `lost`. */
  deleted(node: Node, near: Neighbours, lost: Node[]): Node | undefined {
    const { edit } = this
    const rekeyed = (one: Node): Node =>
      this.moves.arrived.has(keyOf(node))
        ? withSource(
            createNode(one.isTextblock ? 'textblock' : 'container', one.attrs as never, one.content, one.marks),
            sourceOf(one),
          )
        : one
    if (node.isTextblock) {
      const { paragraph, isGone } = this.paragraphs.deleted(node, near)
      if (/<w:bookmarkStart/.test(xmlOf(paragraph)))
        for (const name of leftoversOf(xmlOf(paragraph)).bookmarks) edit.lostBookmarks.add(name)
      return isGone && !hasSectionBreak(node) ? void lost.push(paragraph) : rekeyed(paragraph)
    }
    if (typeOf(node) === 'embedded') edit.assertUntracked('the removal of an embedded document')
    if (isRow(node) && edit.hasOwnInsertion(propertiesOf(node))) return void lost.push(node)
    if (keptOf(node).isGap) return rekeyed(node)
    const inside: Node[] = []
    const children = node.children
      .filter((child) => !isTextBox(child))
      .flatMap((child) => this.deleted(child, near, inside) ?? [])
    if (isTable(node) && children.length === 0) return void lost.push(node)
    if (!isTable(node) && !isRow(node) && !children.at(-1)?.isTextblock)
      children.push(this.paragraphs.deleted(this.paragraphs.read(emptyParagraph(), '<w:p/>')[0]!, near).paragraph)
    const { xml } = leftoversOf(blocksXml(inside))
    if (xml) this.attach(children, 0, xml)
    const marked = isRow(node)
      ? withHead(node, {
          'w:trPr': (was) => withProperties(was, 'w:trPr', { 'w:del': (old) => old || edit.tag('w:del') }),
        })
      : node
    return rekeyed(withChildren(marked, children))
  }

  /** A story ends in a paragraph, and that one's end is never an insertion if the story had blocks before. */
  private close(
    result: Node[],
    old: readonly Node[],
    isAtEnd: boolean,
    around: Surroundings,
    needsParagraph: boolean,
  ): void {
    const sample = result[0] ?? old[0]
    if (sample && (isRow(sample) || isCell(sample))) return
    const lastIndex = (): number => result.findLastIndex((node) => !isTextBox(node))
    if (!result[lastIndex()]?.isTextblock && (isAtEnd || needsParagraph))
      result.push(...this.paragraphs.added(emptyParagraph(), new Neighbours(around, result)))
    if (!this.edit.isTracked || !isAtEnd) return
    const kept = new Set(old.map(keyOf))
    const isNew = (node: Node): boolean =>
      isTextBox(node) ||
      (node.isTextblock && !kept.has(keyOf(node)) && this.edit.hasOwnInsertion(endOf(keptOf(node).properties)))
    const [index, last] = [result.findLastIndex((node) => !isNew(node)), lastIndex()]
    const previous = result[index]
    if (
      index >= last ||
      !previous?.isTextblock ||
      /<w:(?:ins|del|move\w+|sectPr)[ >]/.test(keptOf(previous).properties ?? '') ||
      previous.marks.length + result[last]!.marks.length > 0
    )
      return
    ;[result[index], result[last]] = this.paragraphs.atEnd(previous, result[last]!)
  }

  /** Puts markers at the start of the first paragraph from `index`, or else at the end of the last. */
  attach(blocks: Node[], index: number, xml: string): void {
    const takes = (node: Node): boolean =>
      !isTextBox(node) && !keptOf(node).isGap && (node.isTextblock || node.children.some(takes))
    const next = blocks.findIndex((node, n) => n >= index && takes(node))
    const at = next < 0 ? blocks.findLastIndex(takes) : next
    const node = blocks[at]
    if (!node) return
    const children = [...node.children]
    if (!node.isTextblock) this.attach(children, next < 0 ? Infinity : 0, xml)
    blocks[at] = node.isTextblock ? this.paragraphs.withXml(node, xml, next >= 0) : withChildren(node, children)
  }
}
