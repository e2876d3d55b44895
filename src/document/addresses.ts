import type { Mark, Node } from 'prosemirror-model'
import { attrsOf } from './node.ts'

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
