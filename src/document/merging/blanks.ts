/** Empty paragraphs and items, and spaces at a block's ends. People make these all the time, and Markdown cannot hold them. */
import { Fragment, type Node } from 'prosemirror-model'
import { signatureOf } from './tokens.ts'

const hasRole = (node: Node, roles: RegExp): boolean => roles.test(node.type.spec.role ?? '')

const isBlank = (node: Node): boolean =>
  hasRole(node, /^paragraph$/)
    ? node.childCount === 0
    : hasRole(node, /Item$|List$|^blockquote$/) && node.children.every(isBlank)

function trimmed(node: Node): Node {
  // This is how Markdown's authors write an empty line.
  if (node.textContent === '\u00a0') return node
  const isSpace = (at: number): boolean => {
    const [only] = node.content.cut(at, at + 1).content
    return /^[ \u00a0]$/.test(only!.text ?? '') || hasRole(only!, /^hardBreak$/)
  }
  let [from, to] = [0, node.content.size]
  while (from < to && isSpace(from)) from++
  while (to > from && isSpace(to - 1)) to--
  return node.cut(from, to)
}

/** Blocks that `stored` has stay as they are. */
export function withoutBlanks(doc: Node, stored?: Node): Node {
  const known = new Set(stored?.children.map(signatureOf))
  const noteInside = (node: Node): void => {
    for (const child of node.inlineContent ? [] : node.children) {
      // An empty cell has an empty paragraph, which says nothing of the others.
      if (!isBlank(child) || hasRole(child, /Item$/)) known.add(signatureOf(child))
      noteInside(child)
    }
  }
  const untouched = new Set(doc.children.map(signatureOf))
  for (const node of stored?.children ?? []) if (!untouched.has(signatureOf(node))) noteInside(node)
  const clean = (node: Node): Node => {
    if (known.has(signatureOf(node)) || node.type.spec.code) return node
    if (node.inlineContent) return trimmed(node)
    const children = node.children.map(clean)
    const kept = children.filter(
      (child, index) => known.has(signatureOf(child)) || !isBlank(child) || (index === 0 && hasRole(node, /Item$/)),
    )
    return node.copy(Fragment.from(kept.length > 0 || node === doc ? kept : children.slice(0, 1)))
  }
  return clean(doc)
}
