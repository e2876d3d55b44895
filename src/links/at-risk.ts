import type { Node } from 'prosemirror-model'
import { blocksIn, nodesIn, type Range, rangeOf } from '../document/blocks.ts'
import { changesBetween } from '../document/changes.ts'
import { isContainer } from '../document/node.ts'
import { isFrontMatter } from '../document/schema/roles.ts'
import { inlineText } from '../document/text.ts'
import { targetsIn } from './targets.ts'
import { linksIn } from './written.ts'

/** The keys of front matter that give a page its address. */
const ADDRESS = /^(?:permalink|slug|id|url|aliases|redirect_from|categor(?:y|ies))\s*[:=].*(?:\n\s+.*)*/gm

/** Whether an edit may break a link. It looks only at the blocks that changed, so that most edits need not open the site. */
export function mayBreakLinks(before: Node, after: Node): boolean {
  const { edited, replaced } = changesBetween(before, after)
  const factsOn = (side: 'a' | 'b', doc: Node): { targets: string[]; links: string[] } => {
    const innermost = edited.map((pair) => pair[side]).filter(({ node }) => !isContainer(node) || node.childCount === 0)
    const ranges: Range[] = [...innermost.map(rangeOf), ...replaced.map((pair) => pair[side])]
    const nodes = ranges.flatMap(blocksIn).map(({ node }) => node)
    const addresses = nodes.flatMap((node) => (isFrontMatter(node) ? `${inlineText(node).match(ADDRESS) ?? ''}` : []))
    return {
      targets: [...targetsIn(nodes).all.map(({ heading, id }) => `${heading} ${id}`), ...addresses.filter(Boolean)],
      links: ranges.flatMap((range) => linksIn(doc, range)).flatMap(({ href }) => (/^\w+:/.test(href) ? [] : href)),
    }
  }
  const [old, now] = [factsOn('a', before), factsOn('b', after)]
  const lacks = (some: readonly string[], all: readonly string[]): boolean => {
    const counts = new Map<string, number>()
    for (const one of all) counts.set(one, (counts.get(one) ?? 0) + 1)
    return some.some((one) => counts.set(one, (counts.get(one) ?? 0) - 1).get(one)! < 0)
  }
  const gainsAddress = now.targets.some((one) => /^(?:permalink|slug|id|url)\b/.test(one) && !old.targets.includes(one))
  // A heading that comes or moves takes the anchor of a later one with the same words.
  const placesTwin = (): boolean => {
    const placed = targetsIn(replaced.flatMap(({ b }) => nodesIn(b))).all.some(({ heading }) => heading !== undefined)
    if (!placed && !lacks(now.targets, old.targets)) return false
    const own = new Set(now.targets)
    const twins = targetsIn(after.children).all.filter(({ heading, id }) => own.has(`${heading} ${id}`))
    return twins.length > own.size
  }
  return (
    gainsAddress ||
    placesTwin() ||
    lacks(old.targets, now.targets) ||
    (lacks(old.links, now.links) && lacks(now.links, old.links))
  )
}
