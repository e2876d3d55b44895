import type { Node } from 'prosemirror-model'
import { type Block, contentOf, rangeOf, rootOf, walk } from '../document/blocks.ts'
import { quote, StetError } from '../document/errors.ts'
import { ADDRESS_IN_SOURCE, addressesIn, isSource, type Match, nearestNames } from '../document/find.ts'
import { createNode, createText, typeOf, withAttrs, withChildren } from '../document/node.ts'
import { editText, inlineText, mapLeaves, overlapping } from '../document/text.ts'
import { mapAddresses } from './addresses.ts'
import { all, defineCommand, find, invalid, optional, scope, text } from './command.ts'
import type { Draft } from './draft.ts'
import { findQuote, type QuoteArgs } from './quotes.ts'
import { findSection } from './section.ts'
import { addMark, restyle } from './text.ts'

function redirect(draft: Draft, from: string, href: string, { target, section }: Omit<QuoteArgs, 'find'>): void {
  const range = target
    ? rangeOf(draft.place(target))
    : section
      ? findSection(draft, section, 'place')
      : contentOf(rootOf(draft.doc))
  const blocks: Block[] = []
  const known = new Set<string>()
  let count = 0
  walk(range, (block) => {
    const addresses = addressesIn(block.node, true)
    for (const address of addresses) known.add(address)
    count += addresses.filter((address) => address === from).length
    if (addresses.includes(from)) blocks.push(block)
  })
  if (count === 0) {
    throw new StetError('NOT_FOUND', `Nothing links to ${quote(from)}.`, {
      nearest: nearestNames(from, [...known], String),
    })
  }
  draft.count(count, 0)
  mapAddresses(draft, blocks, (address) => (address === from ? href : address))
  const written = href.replace(/["'<>() ]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`)
  const inSource = (source: string): string =>
    source.replace(ADDRESS_IN_SOURCE, (address) => (address.replaceAll('&amp;', '&') === from ? written : address))
  const rewritten = (block: Block): [Block, Node] => [
    block,
    mapLeaves(block.node, ({ node }) => [
      isSource(node, block.node) ? createText(inSource(node.text!), node.marks) : node,
    ]),
  ]
  if (draft.schema.traits.keepsSource)
    draft.update(blocks.filter(({ node }) => node.isTextblock).map((block) => rewritten(draft.refresh(block)!)))
}

/** For schemas where a link is a node around its text: redirects the links that are hit, and wraps other matches. */
function setLinkNodes(textblock: Node, matches: readonly Match[], href: string): Node {
  let offset = 0
  const wrapped = new Set(matches)
  const children = textblock.children.map((child) => {
    const span = { from: offset, to: offset + inlineText(child).length }
    offset = span.to
    const hits = typeOf(child) === 'link' ? overlapping(matches, span) : []
    for (const hit of hits) wrapped.delete(hit)
    return hits.length > 0 ? withAttrs(child, { href }) : child
  })
  const edits = [...wrapped].map((match) => ({
    ...match,
    host: match.from,
    insert: (marks: Node['marks']) => [
      createNode('inline', { type: 'link', attrs: { href } }, [
        createText(inlineText(textblock).slice(match.from, match.to), marks),
      ]),
    ],
  }))
  return editText(withChildren(textblock, children), edits)
}

const set = defineCommand({
  op: 'link.set',
  help: 'Link quoted text, or redirect every link to an old address. text.format with "remove" unlinks.',
  args: {
    href: text.min(1).describe('The new address'),
    find: find.optional(),
    from: text.optional().describe('The old address'),
    all,
    optional,
    ...scope,
  },
  example: { from: 'http://old.example.com', href: 'https://example.com' },
  run(draft, { href, find, from, ...args }) {
    if ((find === undefined) === (from === undefined))
      throw invalid('find', 'Give either "find" (the text) or "from" (the old address).')
    if (find === undefined) return redirect(draft, from!, href, args)
    const { byBlock } = findQuote(draft, { ...args, find })
    if (draft.schema.linksAreNodes) {
      draft.update(byBlock.map((matches) => [matches[0]!.block, setLinkNodes(matches[0]!.block.node, matches, href)]))
    } else {
      const type = draft.schema.marks.require('link')
      restyle(draft, byBlock, (node) => addMark(draft, node, type, { href }))
    }
  },
})

export const linkCommands = [set]
