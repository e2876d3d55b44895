/** Link and footnote definitions, and what refers to them. */
import type { Node } from 'prosemirror-model'
import { walkNodes } from './blocks.ts'
import { attrsOf, typeOf } from './node.ts'

const isFootnote = (node: Node): boolean => /^footnote_?definition$/i.test(typeOf(node))
export const isDefinition = (node: Node): boolean => isFootnote(node) || typeOf(node) === 'linkDefinition'
/** Labels that CommonMark takes for the same give the same. */
export const bracketed = (label: unknown): string =>
  `[${String(label).trim().replace(/\s+/g, ' ').toUpperCase().toLowerCase()}]`
const labelOf = (node: Node): unknown => attrsOf(node).label ?? attrsOf(node).identifier

/** A definition as its references name it: `[label]` or `[^label]`. */
export const nameOf = (definition: Node): string =>
  bracketed(`${isFootnote(definition) ? '^' : ''}${labelOf(definition)}`)

export function definitionsIn(nodes: readonly Node[]): Node[] {
  const definitions: Node[] = []
  for (const node of nodes) walkNodes(node, (inner) => isDefinition(inner) && definitions.push(inner))
  return definitions
}

/** The names of the definitions that these nodes refer to, apart from the nodes in `except`. */
export function labelsUsedIn(nodes: readonly Node[], except?: ReadonlySet<Node>): Set<string> {
  const used = new Set<string>()
  const visit = (node: Node): void => {
    if (except?.has(node)) return
    if (/^footnote_?reference$/i.test(typeOf(node))) used.add(bracketed(`^${labelOf(node)}`))
    else if (typeOf(node) === 'image' && attrsOf(node).identifier) used.add(bracketed(attrsOf(node).identifier))
    for (const mark of node.marks) {
      if (typeOf(mark) === 'link' && attrsOf(mark).label) used.add(bracketed(attrsOf(mark).label))
      // To CommonMark, a wiki link is a reference link between brackets.
      if (typeOf(mark) === 'verbatim')
        for (const [, label] of node.text?.matchAll(/\[\[([^[\]]*)\]\]/g) ?? []) used.add(bracketed(label))
    }
    node.children.forEach(visit)
  }
  nodes.forEach(visit)
  return used
}

/** `used`, and the names that the definitions among those refer to in turn, as a footnote may to a link. */
export function withIndirect(used: ReadonlySet<string>, definitions: readonly Node[]): Set<string> {
  const all = new Set(used)
  for (let count = -1; count < all.size; ) {
    count = all.size
    for (const name of labelsUsedIn(definitions.filter((node) => all.has(nameOf(node))))) all.add(name)
  }
  return all
}
