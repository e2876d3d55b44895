/** The step that the engine adds for each document whose links a batch would break. */

import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import type { Range } from '../document/blocks.ts'
import { type Block, closest, walk, wholeOf } from '../document/blocks.ts'
import { isLiteral } from '../document/literals.ts'
import { attrsOf, keyOf, typeOf, withAttrs } from '../document/node.ts'
import { inlineText } from '../document/text.ts'
import { type LinkStyle, type LinkVisitor, linksIn, mapLinks } from '../links/written.ts'
import { defineCommand } from './command.ts'
import type { Draft } from './draft.ts'

export interface Repair {
  readonly style: LinkStyle
  readonly from: string
  readonly to: string
  /** Only for a link in a section that has come from this other document. */
  readonly origin?: string | undefined
}

export function originOf({ arrivals }: Draft, block: Block): string | undefined {
  return arrivals.find(({ keys }) => closest(block, (node) => keys.has(keyOf(node))))?.origin
}

const isDefinition = ({ node }: Block): boolean => typeOf(node) === 'linkDefinition'

function wikiLabelsIn(doc: Node): string[] {
  const labels: string[] = []
  walk(wholeOf(doc), ({ node }) => {
    for (const child of node.isTextblock ? node.children.filter(isLiteral) : [])
      for (const [, label] of inlineText(child).matchAll(/\[\[([^[\]]*)\]\]/g)) labels.push(label!)
  })
  return labels
}

/** Rewrites links. Foam gives each wiki link a definition with the same words, whose label then follows. */
export function rewriteLinks(draft: Draft, visit: LinkVisitor, range?: Range): void {
  const before = draft.doc
  draft.doc = mapLinks(before, visit, draft.options.source, range)
  if (draft.doc === before || !draft.schema.traits.keepsSource) return
  const [old, labels, links] = [wikiLabelsIn(before), wikiLabelsIn(draft.doc), linksIn(draft.doc)]
  const renamed = new Map(old.map((label, n) => [label.toLowerCase(), labels[n]]))
  const used = new Set(
    [...labels, ...links.flatMap(({ block, label }) => (isDefinition(block) ? [] : (label ?? [])))].map((label) =>
      label.toLowerCase(),
    ),
  )
  draft.update(
    links.flatMap(({ block }) => {
      const label = String(attrsOf(block.node).label).toLowerCase()
      return isDefinition(block) && renamed.get(label) && !used.has(label)
        ? [[block, withAttrs(block.node, { label: renamed.get(label) })] as const]
        : []
    }),
  )
}

export const repairLinks = defineCommand({
  op: 'link.repair',
  help: 'Give links other addresses.',
  args: { repairs: z.custom<Repair[]>() },
  example: { repairs: [] },
  run(draft, { repairs }) {
    const addresses = new Map(repairs.map(({ style, from, to, origin = '' }) => [`${style} ${origin}\0${from}`, to]))
    rewriteLinks(draft, ({ style, href, block, label }) => {
      const to = addresses.get(`${style} ${originOf(draft, block) ?? ''}\0${href}`)
      if (to !== undefined && (label === undefined || isDefinition(block))) draft.linksUpdated++
      return to
    })
  },
})
