/** Links to sub-documents. A page's title and icon are in its links, so that they are undone like any edit. */

import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import { insertBlocks } from '../../commands/block.ts'
import { defineCommand, find, position, target, text } from '../../commands/command.ts'
import { readContent } from '../../commands/content.ts'
import type { Draft } from '../../commands/draft.ts'
import { insertText } from '../../commands/text.ts'
import { type Block, walk, wholeOf } from '../../document/blocks.ts'
import { quote, StetError } from '../../document/errors.ts'
import { type Attrs, attrsOf, withAttrs, withChildren } from '../../document/node.ts'
import { effectsOf } from '../effects.ts'
import { isPageLink } from '../model.ts'

const title = text.regex(/^.*\S.*$/, 'it is not one line of text').max(200)
const icon = text.max(32).describe('An emoji')

/** In a folder of the parent's name, in the parent's format. A few letters of the change's id keep the name unique. */
function nameFor(draft: Draft, pageTitle: string): string {
  const { document, ending, changeId } = draft.options.occasion!
  const words = [
    ...(pageTitle
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join('-') ?? 'page'),
  ]
    .slice(0, 40)
    .join('')
  return `${document.slice(0, document.length - ending.length)}/${words}-${changeId.slice(1, 7)}${draft.effects.length || ''}${ending}`
}

const create = defineCommand({
  op: 'page.create',
  help: 'Make a sub-document, and link it with a block or, after quoted text, with a mention.',
  args: {
    title,
    icon: icon.optional(),
    content: text.optional().describe('Shorthand, to follow the title'),
    find: find.optional(),
    target: target.optional(),
    position,
  },
  example: { title: 'Packing list', icon: '🎒', content: '- Boots' },
  needs: ['pageLink'],
  run(draft, args) {
    const document = nameFor(draft, args.title)
    const attrs = { document, label: args.title, ...(args.icon && { icon: args.icon }) }
    const place = { target: args.target, position: args.position }
    if (args.find === undefined)
      insertBlocks(draft, place, (parent) => readContent(draft, { nodes: [{ type: 'pageLink', attrs }] }, parent))
    else insertText.run(draft, { ...place, find: args.find, nodes: [{ type: 'pageMention', attrs }] })
    draft.effects.push({ kind: 'page', document, title: args.title, icon: args.icon, content: args.content ?? '' })
    draft.report = {
      ...draft.report,
      pages: effectsOf(draft).flatMap((effect) => (effect.kind === 'page' ? effect.document : [])),
    }
  },
})

/** The links in a block itself. */
export const pageLinksIn = (node: Node): Node[] => (node.isTextblock ? node.children : [node]).filter(isPageLink)

/** Changes every link to the page in this document. */
export function setOnLinks(draft: Draft, page: string, attrs: Attrs): void {
  const holders: Block[] = []
  walk(wholeOf(draft.doc), (block) => void (pageLinksIn(block.node).length > 0 && holders.push(block)))
  const links = holders.flatMap(({ node }) => pageLinksIn(node))
  const named = draft.lookUp(page)
    ? pageLinksIn(draft.block(page).node)
    : links.filter((link) => attrsOf(link).document === page || attrsOf(link).label === page)
  const documents = [...new Set(named.map((link) => attrsOf(link).document))]
  if (documents.length > 1)
    throw new StetError('AMBIGUOUS', `That names several pages. Give one of: ${documents.join(', ')}.`, {
      matches: documents.map((document) => ({ document })),
    })
  if (documents.length === 0)
    throw new StetError('NOT_FOUND', `No page ${quote(page)} is linked here.`, {
      nearest: links.slice(0, 10).map((link) => attrsOf(link).label),
    })
  for (const [index, effect] of effectsOf(draft).entries())
    if (effect.kind === 'page' && effect.document === documents[0])
      draft.effects[index] = {
        ...effect,
        ...('label' in attrs
          ? { title: attrs.label as string }
          : { icon: (attrs.icon ?? undefined) as string | undefined }),
      }
  const edit = (node: Node): Node =>
    isPageLink(node) && attrsOf(node).document === documents[0] ? withAttrs(node, attrs) : node
  draft.update(
    holders.map((block) => [
      block,
      block.node.isTextblock ? withChildren(block.node, block.node.children.map(edit)) : edit(block.node),
    ]),
  )
}

const page = z.string().min(1).describe("The link's block id, or the page's title or document")

const rename = defineCommand({
  op: 'page.rename',
  help: "Change a page's title in its links here, and in its heading if that still has the old one.",
  args: { target: page, title },
  example: { target: 'Packing list', title: 'Luggage' },
  needs: ['pageLink'],
  run: (draft, args) => setOnLinks(draft, args.target, { label: args.title }),
})

const setIcon = defineCommand({
  op: 'page.setIcon',
  help: "Set a page's icon or, without one, remove it.",
  args: { target: page, icon: icon.optional() },
  example: { target: 'Packing list', icon: '🧳' },
  needs: ['pageLink'],
  run: (draft, args) => setOnLinks(draft, args.target, { icon: args.icon ?? null }),
})

export const pageCommands = [create, rename, setIcon]

/** The pages that the draft's commands have linked and that are still to be made, with the commands that make each. */
export function newPagesOf(draft: Draft): { document: string; commands: [op: string, args: Attrs][] }[] {
  return effectsOf(draft).flatMap((effect) => {
    if (effect.kind !== 'page') return []
    const { document, title: text, content } = effect
    const heading = { type: 'heading', attrs: { level: 1 }, content: [{ type: 'text', text }] }
    const commands: [string, Attrs][] = [['doc.create', { nodes: [heading] }]]
    return { document, commands: content.trim() ? [...commands, ['block.insert', { content }]] : commands }
  })
}
