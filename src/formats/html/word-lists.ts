/** Word writes a list as paragraphs, each with its level in a style and its bullet or number as text. */
import type { Element, ElementContent, Parents } from 'hast'
import { textIn } from './parse.ts'
import { element, styleOf } from './styles.ts'

/** Removes the marker, which stands between two comments or in a span of its own, and gives its text. */
function takeMarker(parent: Element): string | undefined {
  const { children } = parent
  const isComment = (pattern: RegExp) => (node: ElementContent) => node.type === 'comment' && pattern.test(node.value)
  const [from, to] = [children.findIndex(isComment(/supportLists/)), children.findIndex(isComment(/endif/))]
  if (from >= 0 && to > from)
    return children
      .splice(from, to - from + 1)
      .map(textIn)
      .join('')
  for (const [index, child] of children.entries()) {
    if (child.type !== 'element') continue
    const marker =
      styleOf(child).get('mso-list') === 'ignore' ? textIn(children.splice(index, 1)[0]!) : takeMarker(child)
    if (marker !== undefined) return marker
  }
  return undefined
}

export function gatherWordLists(parent: Parents): void {
  const children: ElementContent[] = []
  let open: { list: Element; level: number; name: string }[] = []
  for (const child of parent.children as ElementContent[]) {
    if (child.type !== 'element') {
      if (child.type === 'text' && child.value.trim() !== '') open = []
      children.push(child)
      continue
    }
    const [, name, depth] = /^(l\d+) level(\d)/.exec(styleOf(child).get('mso-list')?.replace(/\s+/g, ' ') ?? '') ?? []
    if (!name || child.tagName !== 'p') {
      gatherWordLists(child)
      children.push(child)
      open = []
      continue
    }
    const marker = takeMarker(child)?.trim() ?? ''
    const [level, tagName] = [Number(depth), /^\(?[\da-z]+[.)]|^\d/i.test(marker) ? 'ol' : 'ul']
    open = open.filter(
      (other) =>
        other.level < level ||
        (other.level === level && other.list.tagName === tagName && (tagName === 'ul' || other.name === name)),
    )
    if (open.at(-1)?.level !== level) {
      const start = Number(/(\d+)\D*$/.exec(marker)?.[1] ?? 1)
      const list = element(tagName, [], tagName === 'ol' && start !== 1 ? { start } : {})
      ;(open.at(-1)?.list.children ?? children).push(list)
      open.push({ list, level, name })
    }
    open.at(-1)!.list.children.push(element('li', [child]))
  }
  parent.children = children
}
