import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import { blocksIn, childOf, leadOf, rootOf } from '../document/blocks.ts'
import { attachedTo } from '../document/containers.ts'
import { numberOf } from '../document/list-levels.ts'
import { isAttached, proseText } from '../document/literals.ts'
import { attrsOf, keyOf, typeOf, withAttrs, withChildren } from '../document/node.ts'
import { isHeading, isList } from '../document/schema/roles.ts'
import { headingsOf, levelOf } from '../document/sections.ts'
import { inlineText } from '../document/text.ts'
import { mergeInline } from '../formats/shorthand/merge-inline.ts'
import { readInline } from '../formats/shorthand/read.ts'
import { stayingItem } from './block.ts'
import { content, defineCommand, invalid, position, section, text } from './command.ts'
import { assertNotOnePage, readContent, readOptions } from './content.ts'
import { definitionsInUse } from './definitions.ts'
import { endOfText, findNamed, findSection, headingOf, isClosing, placeInSection, sectionAt } from './find-section.ts'
import { assertOutside, move, placeAt, put, remove } from './placing.ts'
import { sendSection } from './section-transfer.ts'

const replace = defineCommand({
  op: 'section.replace',
  isDivisible: true,
  help: 'Rewrite all that is under a heading, subsections included. The heading stays.',
  args: { section, ...content },
  example: { section: 'Setup > Linux', content: 'Run `make install`.' },
  needs: ['heading'],
  run(draft, args) {
    assertNotOnePage(draft, args)
    const whole = findSection(draft, args.section, 'unchanged')
    draft.assertSeen(whole, levelOf(headingOf(whole).node))
    const given = readContent(draft, args, typeOf(whole.parent.node))
    // A section that is written back as it was read begins with its own heading.
    const heading = headingOf(whole).node
    const first = given.nodes[0] && leadOf(rootOf(given.nodes[0])).node
    const pastedId = /^\s*(?:<!--.*\s*)*\[#(\w+)\] #/.exec(args.content ?? '')?.[1]
    const isOwn = (): boolean =>
      (proseText(first!) === proseText(heading) && levelOf(first!) <= levelOf(heading)) ||
      (!!pastedId && draft.keyOfId(pastedId) === keyOf(heading))
    const label = numberOf(headingOf(whole), draft.schema)?.label
    const hasLabel =
      !!first && !!label && (inlineText(first).startsWith(`${label} `) || label.startsWith(`${attrsOf(first).start}.`))
    // A numbered sentence with nothing under it is all text, and no heading.
    const repeatsHeading =
      hasLabel ||
      (!!first && isHeading(first) && isOwn()) ||
      (!!label && whole.to === whole.from + 1 && (!isHeading(heading) || /[.;] *$/.test(inlineText(heading))))
    const range = repeatsHeading ? whole : { ...whole, from: whole.from + 1 }
    const definitions = definitionsInUse(draft, range, given.nodes)
    put(
      draft,
      range,
      repeatsHeading
        ? stayingItem(draft, [heading], given.nodes.slice(0, 1)).concat(given.nodes.slice(1))
        : given.nodes,
      (originals, nodes) => [
        ...given.replacing(
          originals.filter((node) => !definitions.includes(node)),
          nodes,
        ),
        ...definitions,
      ],
    )
  },
})

const append = defineCommand({
  op: 'section.append',
  help: 'Add blocks at the end of a section, after its subsections. Items continue a list that ends it.',
  args: { section, ...content },
  example: { section: 'Packing', content: '- Boots' },
  needs: ['heading'],
  run(draft, args) {
    const whole = findSection(draft, args.section, 'place')
    const { parent } = whole
    const given = readContent(draft, args, typeOf(parent.node))
    if (given.nodes.length === 0) throw invalid('content', 'There is nothing to add.')
    const first = given.nodes[0]!
    // A new section or another definition belongs after the rule or the definitions.
    const to =
      isClosing(first) || (isHeading(first) && levelOf(first) <= levelOf(headingOf(whole).node))
        ? whole.to
        : endOfText(whole)
    const last = childOf(parent, to - 1 - Number(attachedTo(parent.node.child(to - 1)) === 'previous'))
    const sortOf = (list: Node): string =>
      draft.schema.traits.mixesTasks && typeOf(list) === 'taskList' ? 'bulletList' : typeOf(list)
    const continuesList = args.nodes === undefined && isList(first) && sortOf(first) === sortOf(last.node)
    put(draft, { parent, from: to, to }, given.nodes.slice(continuesList ? 1 : 0), given.replacing)
    const end = last.node.childCount
    if (continuesList) put(draft, { parent: draft.refresh(last)!, from: end, to: end }, [first], given.replacing)
  },
})

const deleteSection = defineCommand({
  op: 'section.delete',
  help: 'Remove a section with its heading and subsections.',
  args: { section },
  example: { section: 'Old notes' },
  needs: ['heading'],
  run(draft, args) {
    const range = findSection(draft, args.section, 'unchanged')
    draft.assertSeen(range, levelOf(headingOf(range).node))
    remove(draft, range)
  },
})

export const moveSection = defineCommand({
  op: 'section.move',
  help: 'Move a section with its subsections, also to another document. "after" a section means after all of it.',
  args: {
    section,
    to: z.string().min(1).optional().describe('A section, a block id, or "doc"'),
    position,
    toDocument: z
      .string()
      .min(1)
      .optional()
      .describe('Made if it is missing. "to" is then in it, by default at its end. Links follow'),
    updateLinks: z.boolean().optional().describe('Not needed: links always follow'),
  },
  example: { section: 'Risks', to: 'Budget', position: 'before' },
  needs: ['heading'],
  run(draft, args) {
    const range = findSection(draft, args.section, 'unchanged')
    if (args.toDocument !== undefined) return sendSection(draft, range)
    const { to } = args
    if (to === undefined) throw invalid('to', 'section.move needs "to" or "toDocument".')
    const destination = to === 'doc' ? draft.place('doc') : findNamed(draft, to, 'place')
    assertOutside(range, destination)
    // Headings with the same words are numbered in their anchors, so their order counts.
    const headings = headingsOf(draft.doc).map(({ text }) => text.toLowerCase())
    draft.updatesLinks ||= new Set(headings).size < headings.length
    move(draft, range, () => {
      const section = sectionAt(draft, draft.refresh(destination)!)
      return section ? placeInSection(section, args.position) : placeAt(draft, to, args.position)
    })
  },
})

const setLevel = defineCommand({
  op: 'section.setLevel',
  help: "Change a heading's level, and shift its subheadings by as much.",
  args: { section, level: z.int().min(1).max(6) },
  example: { section: 'Risks', level: 3 },
  needs: ['heading'],
  run(draft, args) {
    const range = findSection(draft, args.section, 'unchanged')
    if (!isHeading(headingOf(range).node))
      throw invalid('section', 'That is a numbered item. Use list.indent or list.outdent.')
    const shift = args.level - levelOf(headingOf(range).node)
    const headings = blocksIn(range)
      .map(leadOf)
      .filter((block) => isHeading(block.node))
    if (shift !== 0)
      draft.update(headings.map((block) => [block, withAttrs(block.node, { level: levelOf(block.node) + shift })]))
  },
})

const rename = defineCommand({
  op: 'section.rename',
  help: 'Give a heading other words. Its id stays, and the links to it follow, in every served file.',
  args: {
    section,
    to: text.min(1).describe('The new heading, which may have inline Markdown'),
    updateLinks: z.boolean().optional().describe('True by default'),
  },
  example: { section: 'Risks', to: 'Known risks' },
  needs: ['heading'],
  run(draft, args) {
    const block = headingOf(findSection(draft, args.section, 'unchanged'))
    const { node } = block
    const written = readInline(args.to.replace(/^#{1,6} /, '').trim(), readOptions(draft))
    if (/[\r\n]/.test(args.to.trim()) || written.length === 0) throw invalid('to', 'A heading is one line of text.')
    // What follows the words stays: an id, unless a new one is given, or a badge.
    const last = node.children.findLastIndex(
      (child) =>
        !child.marks.some((mark) => typeOf(mark) === 'html') && !isAttached(child) && inlineText(child).trim() !== '',
    )
    const spaces = /\s*$/.exec(node.children[last]?.text ?? '')![0].length
    const at = node.children.slice(0, last + 1).reduce((size, child) => size + child.nodeSize, 0) - spaces
    const isWhole = /\}$/.test(args.to.trim()) && node.children.some(isAttached)
    const [words, rest] = isWhole ? [node.children, []] : [node.cut(0, at).children, node.cut(at).children]
    draft.update([[block, withChildren(node, [...mergeInline(words, written, draft.schema), ...rest])]])
    draft.updatesLinks ||= args.updateLinks !== false
  },
})

export const sectionCommands = [replace, append, deleteSection, moveSection, rename, setLevel]
