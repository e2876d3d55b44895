import { posix } from 'node:path'
import type { Node } from 'prosemirror-model'
import { quote, StetError } from '../document/errors.ts'
import type { Match } from '../document/find.ts'
import { nearestNames } from '../document/nearest.ts'
import { createNode, createText, typeOf, withAttrs, withChildren } from '../document/node.ts'
import { editText, inlineText, overlapping } from '../document/text.ts'
import type { Link } from '../links/written.ts'
import { all, defineCommand, find, invalid, optional, scope, text } from './command.ts'
import type { Draft } from './draft.ts'
import { rewriteLinks } from './link-repair.ts'
import { findQuote, type QuoteArgs, scopeOf } from './quotes.ts'
import { addMark, restyle } from './text.ts'

const withoutEnding = (path: string): string => path.replace(/\.(?:mdx?|markdown)$/i, '')
const isOnWeb = (href: string): boolean => /^(?:[a-z][a-z\d+.-]*:|\/\/)/i.test(href)
const split = (href: string): [path: string, anchor: string] =>
  /^([^#]*)(.*)$/s.exec(href)!.slice(1) as [string, string]
const pageName = (href: string): string => withoutEnding(posix.basename(split(href)[0])).toLowerCase()

const isOtherSpelling = (href: string, from: string): boolean =>
  !isOnWeb(href) && !isOnWeb(from) && !from.includes('#') && pageName(href) === pageName(from) && pageName(from) !== ''

/** The new address of a link to `from`, or to one of its anchors. A wiki link keeps its short form. */
function redirected({ href: old, style }: Link, from: string, href: string): string | undefined {
  const [[path, anchor], [fromPath, fromAnchor]] = [split(old), split(from)]
  if (style !== 'wiki' && old === from) return href
  if (fromAnchor && anchor.toLowerCase().replaceAll(' ', '-') !== fromAnchor.toLowerCase().replaceAll(' ', '-'))
    return undefined
  const [newPath, newAnchor] = split(href)
  const end = newAnchor || (fromAnchor ? '' : anchor)
  const plain = (one: string): string => one.replace(/^\.\/|(?<=.)\/$/g, '').replaceAll('%20', ' ')
  if (style !== 'wiki')
    return plain(path) === plain(fromPath) && !fromAnchor
      ? newPath + end
      : plain(path) === plain(fromPath) && anchor === fromAnchor
        ? href
        : undefined
  const named = `/${withoutEnding(path.trim())}`.toLowerCase()
  if (isOnWeb(href) || isOnWeb(from) || !`/${withoutEnding(plain(fromPath))}`.toLowerCase().endsWith(named))
    return undefined
  const page = path.includes('/') ? plain(newPath) : posix.basename(plain(newPath))
  return (withoutEnding(path) === path ? withoutEnding(page) : page) + end
}

function redirect(draft: Draft, from: string, href: string, args: Omit<QuoteArgs, 'find'>): void {
  const { range } = scopeOf(draft, args)
  const [known, counts] = [new Set<string>(), { replaced: 0, skipped: 0 }]
  rewriteLinks(
    draft,
    (link) => {
      known.add(link.href)
      const address = redirected(link, from, href)
      if (address !== undefined) counts.replaced++
      else if (isOtherSpelling(link.href, from)) counts.skipped++
      return address
    },
    range,
  )
  if (counts.replaced + counts.skipped > 0) draft.count(counts.replaced, counts.skipped)
  if (counts.skipped > 0)
    draft.warn(
      `Left alone: ${counts.skipped} links that may lead to ${quote(from)} by another path. doc.rename with "updateLinks" finds them all.`,
    )
  const below = [...known].filter(
    (one) => one.startsWith(from.replace(/\/?$/, '/')) && !redirected({ href: one, style: 'html' }, from, href),
  )
  if (below.length > 0 && counts.replaced > 0)
    draft.warn(
      `Left alone: addresses below that one, such as ${quote(below[0]!)}. text.replace with "in": ["urls"] changes those.`,
    )
  if (counts.replaced === 0)
    throw new StetError('NOT_FOUND', `Nothing links to ${quote(from)}.`, {
      nearest: nearestNames(from, [...known], String),
    })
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
  inFolders: 'all',
  help: 'Link quoted text, or redirect every link to an old address and its anchors. text.format with "remove" unlinks.',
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
