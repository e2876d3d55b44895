/** Raw HTML in Markdown can open a tag in one block, such as `<details>`, and close it several blocks later. */
import type { Node } from 'prosemirror-model'
import { nodesIn } from '../document/blocks.ts'
import { changesBetween } from '../document/changes.ts'
import { typeOf } from '../document/node.ts'
import { inlineText } from '../document/text.ts'

/** The start tags that no end tag follows, and the end tags that no start tag precedes. */
function unpairedTags(doc: Node): string[] {
  const [open, stray]: [string[], string[]] = [[], []]
  for (const block of doc.children.filter((child) => typeOf(child) === 'htmlBlock'))
    for (const [, slash, name] of inlineText(block).matchAll(/<(\/?)(details|div|section|table|center|figure)\b/g)) {
      if (!slash) open.push(name!)
      else if (open.includes(name!)) open.splice(open.lastIndexOf(name!), 1)
      else stray.push(name!)
    }
  return [...open, ...stray]
}

/** A warning for a change that separates such a pair, as moving a section out from between them does. */
export function brokenPair(before: Node, after: Node): string | undefined {
  const hasHtml = changesBetween(before, after).replaced.some(({ a, b }) =>
    [...nodesIn(a), ...nodesIn(b)].some((node) => typeOf(node) === 'htmlBlock'),
  )
  const unpaired = hasHtml ? unpairedTags(after) : []
  if (unpaired.length === 0 || unpaired.length <= unpairedTags(before).length) return undefined
  return `The raw HTML <${unpaired[0]}> and its end tag no longer pair up. doc_search finds them, and block.move puts one back.`
}
