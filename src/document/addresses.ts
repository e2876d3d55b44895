import type { Mark, Node } from 'prosemirror-model'
import { type Attrs, attrsOf, createMark, markupOf, withAttrs, withChildren } from './node.ts'
import { inlineText } from './text.ts'

/** The attribute in which a link, a card or an image keeps its address. */
export function addressAttr(item: Node | Mark): string | undefined {
  const attrs = attrsOf(item)
  return ['href', 'url', 'src'].find((name) => typeof attrs[name] === 'string')
}

/** The addresses in a block itself, one per link however many text nodes it covers. */
export function addressesIn(node: Node): string[] {
  const addresses: string[] = []
  let previous: readonly Mark[] = []
  const visit = (item: Node): void => {
    for (const holder of [item, ...item.marks.filter((mark) => !mark.isInSet(previous))]) {
      const name = addressAttr(holder)
      if (name) addresses.push(attrsOf(holder)[name] as string)
    }
    previous = item.marks
    if (item.inlineContent) item.children.forEach(visit)
  }
  visit(node)
  return addresses
}

/**
 * The block with its own addresses as `map` gives them, or as they are for undefined. `offset` is in the block's text.
 * One link can cover several text nodes, and is asked about once.
 */
export function withAddresses(
  block: Node,
  map: (address: string, attrs: Attrs, offset: number) => string | undefined,
): Node {
  let [offset, previous] = [0, new Map<Mark, Mark>()]
  const changeOf = (item: Node | Mark): Attrs | undefined => {
    const [name, attrs] = [addressAttr(item), attrsOf(item)]
    const address = name && map(attrs[name] as string, attrs, offset)
    return address !== undefined && address !== attrs[name!] ? { [name!]: address } : undefined
  }
  const rewrittenMark = (mark: Mark): Mark => {
    const known = [...previous].find(([old]) => old.eq(mark))?.[1]
    if (known) return known.eq(mark) ? mark : known
    const change = changeOf(mark)
    return change ? createMark({ ...markupOf(mark), attrs: { ...attrsOf(mark), ...change } }) : mark
  }
  const rewritten = (node: Node): Node => {
    const marks = node.marks.map(rewrittenMark)
    if (previous.size + marks.length > 0) previous = new Map(node.marks.map((mark, n) => [mark, marks[n]!]))
    const change = !node.isText && changeOf(node)
    const updated = change ? withAttrs(node, change) : node
    const marked = marks.every((mark, n) => mark === node.marks[n]) ? updated : updated.mark(marks)
    if (node.childCount === 0 && node.isInline) offset += inlineText(node).length
    return node.inlineContent ? withChildren(marked, node.children.map(rewritten)) : marked
  }
  return rewritten(block)
}
