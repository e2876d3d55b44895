/**
 * Merges written blocks with the blocks they replace. Whatever shorthand shows is taken from the writing, and whatever
 * it hides from the original, so writing back what was read gives the very same nodes.
 */
import type { Mark, Node } from 'prosemirror-model'
import { leadOf, rootOf } from '../../document/blocks.ts'
import { matchBlocks } from '../../document/matching.ts'
import {
  attrsOf,
  createMark,
  createNode,
  isCarrier,
  isContainer,
  keyOf,
  type Markup,
  markupOf,
  sameValue,
  typeOf,
  withChildren,
  withMarkup,
} from '../../document/node.ts'
import { eachKept, Units } from '../../document/patch/inline.ts'
import { carryAttrs, complete, joinRuns } from '../../document/schema/fit.ts'
import { isCell, isItem, isList, isParagraph, isRow, isTable, roleOf, roleOfMark } from '../../document/schema/roles.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { readerText } from '../../document/text.ts'
import { wordDifferences } from '../../document/words.ts'
import { asShown, shownAttrs, shownMarks, signatureOf, typesOf } from './attrs.ts'
import type { Written } from './read.ts'

/** Attributes that Markdown's own syntax sets or, by silence, resets. */
const SYNTAX_ATTRS = new Set(['start', 'order', 'language', 'params', 'alt', 'title', 'colspan', 'rowspan'])

const sortOf = (node: Node): string => (isCell(node) ? 'cell' : (roleOf(node) ?? typeOf(node)))
const leadKey = (node: Node): number => keyOf(leadOf(rootOf(node)).node)
const isBody = (node: Node): boolean => roleOf(node) === 'tableBody'

function canContinue(a: Node, b: Node): boolean {
  if (sortOf(a) === sortOf(b)) return true
  return a.type === b.type && [(node: Node) => node.isTextblock, isList, isItem].some((test) => test(a) && test(b))
}

class Merger {
  constructor(
    private readonly written: Omit<Written, 'nodes'>,
    private readonly schema: DocumentSchema,
    private readonly keyOfId: (id: string) => number | undefined,
  ) {}

  blocks(originals: readonly Node[], nodes: readonly Node[]): Node[] {
    const indexByKey = new Map(originals.map((node, i) => [leadKey(node), i]))
    const signature = (node: Node): string => `${sortOf(node)}:${readerText(node) || this.atomSignature(node)}`
    const signaturesA: (string | number)[] = originals.map(signature)
    const signaturesB = nodes.map((node) => {
      const id = this.written.ids.get(leadKey(node))
      const key = id === undefined ? undefined : this.keyOfId(id)
      const index = key === undefined ? undefined : indexByKey.get(key)
      if (index === undefined) return signature(node)
      indexByKey.delete(key!)
      signaturesA[index] = key!
      return key!
    })
    return matchBlocks(originals, nodes, { signaturesA, signaturesB, canContinue }).map((i, j) =>
      i < 0 ? complete(nodes[j]!, this.schema) : this.block(originals[i]!, nodes[j]!),
    )
  }

  private block(original: Node, written: Node): Node {
    const isNamed = this.written.named.has(keyOf(written))
    const keepsType = sortOf(original) === sortOf(written) && !isNamed
    // Someone who pastes no id may never have seen the block's `{...}`, so leaving it out removes nothing.
    const isInformed = isNamed || this.written.ids.has(keyOf(written))
    const markup = this.markup(original, written, keepsType ? typeOf(original) : typeOf(written), isInformed)
    const shell = markup === markupOf(original) ? original : withMarkup(original, markup)
    if (original.isTextblock) {
      if (isContainer(written) && written.childCount > 0) return complete(withMarkup(written, markup), this.schema)
      return withChildren(shell, this.inline(original.children, written.children))
    }
    const paragraph = (): Node =>
      createNode('textblock', { type: this.schema.nodes.require('paragraph') }, written.content)
    const children = isContainer(written)
      ? written.children
      : written.childCount + original.childCount > 0
        ? [paragraph()]
        : []
    const merged =
      isTable(original) && original.children.some(isBody) && !isNamed
        ? this.rows(original, children)
        : this.blocks(original.children, children)
    const result = withChildren(shell, merged)
    return result === original ? original : joinRuns(result, this.schema)
  }

  /** A pipe table does not show the wrappers around its rows, so each row goes back to its own or its neighbour's. */
  private rows(table: Node, written: readonly Node[]): Node[] {
    const rowsIn = (children: readonly Node[]): Node[] =>
      children.flatMap((child) => (isBody(child) ? child.children : child))
    const homes = new Map(table.children.flatMap((body, i) => rowsIn([body]).map((row) => [keyOf(row), i])))
    const groups = table.children.map((): Node[] => [])
    let home = 0
    for (const row of this.blocks(rowsIn(table.children), rowsIn(written))) {
      home = Math.max(home, homes.get(keyOf(row)) ?? 0)
      groups[home]!.push(row)
    }
    return groups.flatMap((rows, i) =>
      isBody(table.child(i)) && rows.length > 0 ? withChildren(table.child(i), rows) : rows,
    )
  }

  /** The original's markup, the very object if nothing shown differs, with the written attributes. */
  private markup(original: Node | Mark, written: Node | Mark, type: string, isInformed = true): Markup {
    const types = typesOf(original, this.schema)
    const shown = shownAttrs(original, this.schema)
    const dropped = Object.keys(shown).filter((name) => isInformed || SYNTAX_ATTRS.has(name))
    const changes = new Map<string, unknown>(dropped.map((name) => [name, null]))
    if (this.written.loneRows) changes.delete('rowspan')
    const shownNow = shownAttrs(written, this.schema)
    for (const [name, value] of Object.entries(attrsOf(written))) {
      // A default that the syntax implies, such as an unticked box, says nothing new about a hidden default.
      const isImplied = !(name in shown) && !(name in shownNow) && sameValue(value, types.defaultOf(type, name))
      if (!isImplied) changes.set(name, value)
    }
    const kept = type === typeOf(original) ? attrsOf(original) : carryAttrs(original as Node, type, this.schema)
    const attrs = types.merge(type, kept, Object.fromEntries(changes))
    if (type === typeOf(original)) return sameValue(attrs, kept) ? markupOf(original) : { ...markupOf(original), attrs }
    return { ...markupOf(original), type, attrs: { ...attrs, ...attrsOf(written) } }
  }

  private atomSignature(node: Node): string {
    if (isRow(node) || isCell(node) || isItem(node) || isParagraph(node)) return ''
    return node.childCount > 0 ? sortOf(node) : signatureOf(node, this.schema)
  }

  inline(originals: readonly Node[], written: readonly Node[]): readonly Node[] {
    const [a, b] = [new Units(originals), new Units(written)]
    const token = (node: Node): string => (node.childCount > 0 ? typeOf(node) : signatureOf(node, this.schema))
    const gaps = wordDifferences(a.words(token), b.words(token))
    const pieces: { offset: number; node: Node }[] = []
    let isSame = gaps.length === 0
    eachKept(new Units(asShown(originals)), b, gaps, (shown, node, { fromA, toA, fromB }) => {
      const original = a.slice(fromA, toA)[0]!
      const base = node.isText ? original : this.inlineNode(original, node)
      const kept = this.looksAlike(shown, node) ? base : this.restyled(base, node, originals)
      isSame &&= kept === original
      pieces.push({ offset: fromB, node: kept })
    })
    if (isSame) return originals

    for (const { fromA, toA, fromB, toB } of gaps) {
      const replaced = a.slice(fromA, toA)
      const nearby = [...replaced, ...a.slice(Math.max(0, fromA - 1), Math.min(toA + 1, a.text.length))].filter(
        (node) => node.isText,
      )
      for (const node of b.slice(fromB, toB)) {
        const atom = node.isText ? -1 : replaced.findIndex((other) => !other.isText && sortOf(other) === sortOf(node))
        const model = nearby.find((other) => this.looksAlike(other, node)) ?? nearby[0]
        const base = atom < 0 ? node.mark(model?.marks ?? []) : this.inlineNode(replaced.splice(atom, 1)[0]!, node)
        pieces.push({ offset: fromB, node: this.restyled(base, node, originals) })
      }
    }
    return pieces.sort((x, y) => x.offset - y.offset).map(({ node }) => node)
  }

  private inlineNode(original: Node, written: Node): Node {
    const markup = this.markup(original, written, typeOf(original))
    const shell = markup === markupOf(original) ? original : withMarkup(original, markup)
    return withChildren(shell, this.inline(original.children, written.children))
  }

  private signatures(node: Node): Set<string> {
    return new Set(shownMarks(node, this.schema).map((mark) => signatureOf(mark, this.schema)))
  }

  private looksAlike(a: Node, b: Node): boolean {
    const [shownA, shownB] = [this.signatures(a), this.signatures(b)]
    return shownA.size === shownB.size && [...shownA].every((signature) => shownB.has(signature))
  }

  /** `node` with the marks that `written` shows, each taken from its own or from the block where one fits. */
  private restyled(node: Node, written: Node, block: readonly Node[]): Node {
    if (this.looksAlike(node, written)) return node
    const [shown, wanted] = [shownMarks(node, this.schema), this.signatures(written)]
    const signature = (mark: Mark): string => signatureOf(mark, this.schema)
    const kept = node.marks.filter((mark) => isCarrier(mark) || !shown.includes(mark) || wanted.has(signature(mark)))
    const added = written.marks.filter((mark) => !kept.some((other) => signature(other) === signature(mark)))
    const marks = [...kept]
    for (const mark of added) {
      const isSameSort = (other: Mark): boolean =>
        (roleOfMark(other) ?? typeOf(other)) === (roleOfMark(mark) ?? typeOf(mark))
      const edited = node.marks.find((other) => isSameSort(other) && !(kept.includes(other) && shown.includes(other)))
      if (edited && marks.includes(edited)) marks.splice(marks.indexOf(edited), 1)
      const known = block.flatMap((other) => other.marks).find((other) => signature(other) === signature(mark))
      marks.push(edited ? createMark(this.markup(edited, mark, typeOf(edited))) : (known ?? mark))
    }
    return node.mark(marks)
  }
}

/** `keyOfId` gives the key of the block that an id in the writing names. */
export function mergeBlocks(
  originals: readonly Node[],
  written: Written,
  schema: DocumentSchema,
  keyOfId: (id: string) => number | undefined,
): Node[] {
  return new Merger(written, schema, keyOfId).blocks(originals, written.nodes)
}

/** Inline content merged with the content it replaces. */
export function mergeInline(
  originals: readonly Node[],
  written: readonly Node[],
  schema: DocumentSchema,
): readonly Node[] {
  return new Merger({ ids: new Map(), named: new Set(), loneRows: false }, schema, () => undefined).inline(
    originals,
    written,
  )
}
