import type { Node } from 'prosemirror-model'
import { contentOf, nodesIn, rootOf, walk, walkNodes } from '../document/blocks.ts'
import { changesBetween } from '../document/changes.ts'
import { addressesIn } from '../document/find.ts'
import { isHeading } from '../document/schema/roles.ts'
import { fragmentsOf, headingsOf } from '../document/sections.ts'

/** A warning for links that led to a heading which the change renames or removes. */
export function brokenLinks(before: Node, after: Node): string | undefined {
  const { edited, replaced } = changesBetween(before, after)
  const lost = new Set<string>()
  const note = (node: Node): void => {
    if (isHeading(node)) for (const fragment of fragmentsOf(node)) lost.add(`#${fragment}`)
  }
  for (const { a } of edited) note(a.node)
  for (const { a } of replaced) for (const node of nodesIn(a)) walkNodes(node, note)
  if (lost.size === 0) return undefined
  for (const { block } of headingsOf(after)) for (const fragment of fragmentsOf(block.node)) lost.delete(`#${fragment}`)
  const broken = new Set<string>()
  const encoded = new Set([...lost].map((fragment) => encodeURI(fragment.toWellFormed())))
  walk(contentOf(rootOf(after)), ({ node }) => {
    if (lost.size > 0)
      for (const address of addressesIn(node)) if (lost.has(address) || encoded.has(address)) broken.add(address)
  })
  return broken.size > 0
    ? `Links to ${[...broken].slice(0, 10).join(', ')} no longer lead to a heading. link.set with "from" redirects them.`
    : undefined
}
