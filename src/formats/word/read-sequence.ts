/** The blocks, rows or cells in an element. Content controls around them become marks. */
import type { Mark } from 'prosemirror-model'
import { createMark } from '../../document/node.ts'
import { WRAPPER } from '../../document/schema/word.ts'
import { filled } from './nodes.ts'
import { insideOf } from './read-inline.ts'
import { type Element, startTag } from './xml.ts'

/** An element with what stands before it, and the wrappers around it. */
export interface Placed {
  readonly element: Element
  readonly before: string
  readonly marks: readonly Mark[]
}

/** The children of these names, also inside wrappers, and the XML before the first and after the last. */
export function sequenceIn(
  parent: Element,
  names: readonly string[],
): { placed: Placed[]; open: string; close: string } {
  const { source } = parent
  const isWrapper = (element: Element): boolean =>
    (element.name === 'w:sdt' || element.name === 'w:customXml') &&
    insideOf(element)[0].children.some((child) => names.includes(child.name) || isWrapper(child))
  const placed: Placed[] = []
  const visit = (holder: Element, start: number, marks: readonly Mark[]): void => {
    let at = start
    let previous: Mark | undefined
    for (const element of holder.children) {
      if (names.includes(element.name)) placed.push({ element, before: source.slice(at, element.from), marks })
      else if (isWrapper(element)) {
        const [inner, from] = insideOf(element)
        const last = inner.children.findLast((child) => names.includes(child.name) || isWrapper(child))!
        const kept = { open: source.slice(at, from), close: source.slice(last.to, element.to), depth: marks.length }
        const mark = createMark({ type: WRAPPER, extra: filled(kept) })
        previous = previous?.eq(mark) ? createMark({ type: WRAPPER, extra: filled({ ...kept, twin: 1 }) }) : mark
        visit(inner, from, [...marks, previous])
      } else continue
      at = element.to
    }
  }
  const start = parent.children.findLast(({ name }) => /^w:(?:t\w+Pr(?:Ex)?|tblGrid)$/.test(name))?.to ?? parent.start
  visit(parent, start, [])
  const end = parent.children.findLast((child) => names.includes(child.name) || isWrapper(child))?.to ?? start
  return {
    placed,
    open: startTag(parent) + source.slice(parent.start, start),
    close: `${source.slice(end, parent.end)}</${parent.name}>`,
  }
}
