import type { Mark, Node } from 'prosemirror-model'
import * as z from 'zod'
import { type Block, childOf } from '../document/blocks.ts'
import { bodyIndexes } from '../document/containers.ts'
import { StetError } from '../document/errors.ts'
import { type Match, matcherFor } from '../document/find.ts'
import { Projector } from '../document/json.ts'
import { isAttached, proseSpan } from '../document/literals.ts'
import { asNewText } from '../document/new-text.ts'
import {
  type Attrs,
  attrsOf,
  createMark,
  isCarrier,
  isContainer,
  marksOf,
  markupOf,
  sameMarkup,
  typeOf,
  withChildren,
} from '../document/node.ts'
import { isCodeBlock, isItem } from '../document/schema/roles.ts'
import { editMarks, editText, inlineText, leavesOf, overlapping, type Span } from '../document/text.ts'
import { readInline } from '../formats/shorthand/read.ts'
import { mapAddresses } from './addresses.ts'
import {
  all,
  attrs,
  content,
  defineCommand,
  find,
  invalid,
  optional,
  position,
  scope,
  text,
  updateLinks,
} from './command.ts'
import { jsonNodes, readOptions } from './content.ts'
import type { Draft } from './draft.ts'
import { findQuote, wholeText } from './quotes.ts'
import { literalText, type Replacement, replaceEach, replacementFor, textFor } from './replacing.ts'

const replace = defineCommand({
  op: 'text.replace',
  inFolders: 'all',
  help: 'Replace quoted text with literal text, keeping the formatting. Needs no read first.',
  args: {
    find,
    replace: text.describe('Literal text; empty deletes. With "regex", $1 is a group'),
    keepCase: z.boolean().optional().describe('Match any case, and give each replacement the case of what it replaces'),
    updateLinks,
    all,
    optional,
    ...scope,
  },
  example: { find: 'at six', replace: 'at ten' },
  run(draft, args) {
    const { byBlock, addressed } = findQuote(draft, args, args.replace)
    const replacementOf = (match: Match): Replacement => replacementFor(args, match)
    draft.update(byBlock.map((matches) => [matches[0]!.block, replaceEach(draft, matches.map(replacementOf))]))
    draft.updatesLinks ||= args.updateLinks === true
    const matcher = matcherFor(args)
    mapAddresses(draft, addressed, (address) =>
      (matcher(address) ?? []).reduceRight(
        (result, { from, to, groups }) =>
          result.slice(0, from) + textFor(args, address.slice(from, to), groups) + result.slice(to),
        address,
      ),
    )
  },
})

/** The marks of `node` with one added or, if it has that sort already, its attributes merged. */
export function addMark(draft: Draft, node: Node, type: string, given: Attrs): readonly Mark[] {
  const { schema } = draft
  const stacks = schema.marks.spec(type)?.spec.excludes === ''
  const existing = stacks ? undefined : node.marks.find((mark) => typeOf(mark) === type)
  const attrs = existing ? schema.marks.merge(type, attrsOf(existing), given) : given
  const added = createMark({ ...(existing && markupOf(existing)), type, attrs })
  if (node.marks.some((mark) => sameMarkup(mark, added))) return node.marks
  if (existing) return node.marks.map((mark) => (mark === existing ? added : mark))
  const excluded = marksOf(node).filter((mark) => schema.excludes(type, typeOf(mark)))
  for (const mark of excluded)
    draft.warn(`The schema cannot combine ${type} with ${typeOf(mark)}, so ${typeOf(mark)} was removed.`)
  const order = schema.marks.names()
  const kept = node.marks.filter((mark) => !excluded.includes(mark))
  const index = kept.findIndex((mark) => order.indexOf(typeOf(mark)) > order.indexOf(type))
  return kept.toSpliced(index < 0 ? kept.length : index, 0, added)
}

/** Attributes right after a link or a span belong to it, so nothing may come between them. */
function afterSpanEnd({ block: { node }, to }: Match): number {
  const next = node.children.some(isAttached)
    ? leavesOf(node).find((leaf) => leaf.from === to && leaf.to > to)
    : undefined
  return next && isAttached(next.node) && next.to <= proseSpan(node).to ? next.to : to
}

export function restyle(draft: Draft, byBlock: readonly Match[][], change: (node: Node) => readonly Mark[]): void {
  const marksFor = (node: Node): readonly Mark[] =>
    node.isText || !draft.schema.traits.marksOnlyText ? change(node) : node.marks
  const spansOf = (matches: readonly Match[]): Span[] =>
    matches.map((match) => ({ from: match.from, to: afterSpanEnd(match) }))
  draft.update(
    byBlock.map((matches) => [matches[0]!.block, editMarks(matches[0]!.block.node, spansOf(matches), marksFor)]),
  )
}

const format = defineCommand({
  op: 'text.format',
  inFolders: 'all',
  help: 'Add a mark to quoted text or to all the text of a block, change its attributes, or remove it.',
  args: {
    find: find.optional(),
    mark: z.string().min(1).describe('bold, italic, or a mark from doc_describe'),
    attrs,
    remove: z.boolean().optional(),
    all,
    optional,
    ...scope,
  },
  example: { find: 'bring boots', mark: 'highlight', attrs: { color: 'yellow' } },
  run(draft, args) {
    const { schema } = draft
    const { byBlock } =
      args.find === undefined ? wholeText(draft, args.target) : findQuote(draft, { ...args, find: args.find })
    const type = schema.marks.require(args.mark)
    if (args.remove) return restyle(draft, byBlock, (node) => node.marks.filter((mark) => typeOf(mark) !== type))
    const outcomes = new Set<string | undefined>()
    restyle(draft, byBlock, (node) => {
      const obstacle = marksOf(node)
        .map(typeOf)
        .find((other) => schema.excludes(other, type) && !schema.excludes(type, other))
      outcomes.add(obstacle)
      return obstacle ? node.marks : addMark(draft, node, type, args.attrs ?? {})
    })
    const obstacle = [...outcomes].find(Boolean)
    if (!obstacle) return
    const problem = `The schema cannot combine ${type} with ${obstacle}`
    if (!outcomes.has(undefined)) throw new StetError('SCHEMA_VIOLATION', `${problem}. Remove ${obstacle} first.`)
    draft.warn(`${problem}, so that part was left as it is.`)
  },
})

/** The textblock at one end of a block. An item's own text is its first paragraph. */
function edgeTextblock(block: Block, atStart: boolean): Block {
  if (block.node.isTextblock) return block
  if (!isContainer(block.node) || block.node.childCount === 0)
    throw invalid('target', `A ${typeOf(block.node)} holds no text.`)
  const { from, to } = bodyIndexes(block.node)
  return edgeTextblock(childOf(block, from === to || isItem(block.node) ? 0 : atStart ? from : to - 1), atStart)
}

export const insertText = defineCommand({
  op: 'text.insert',
  inFolders: 'all',
  help: 'Add inline content (text, a link, a mention) after or before quoted text, or at the end or start of a block.',
  args: { ...content, find: find.optional(), position, optional, ...scope },
  example: { find: 'the timetable', content: ' ([PDF](https://example.com/t.pdf))' },
  run(draft, args) {
    if (args.find === undefined && args.target === undefined) throw invalid('find', 'Give "find", "target" or both.')
    const atStart = args.position === 'before' || args.position === 'start'
    const match = args.find === undefined ? undefined : findQuote(draft, { ...args, find: args.find }).byBlock[0]![0]!
    const block = match?.block ?? edgeTextblock(draft.place(args.target!), atStart)
    const json = jsonNodes(draft, args)
    if (!json && /\n\s*\n/.test(args.content!) && !isCodeBlock(block.node))
      throw invalid('content', 'This is several blocks. Use block.insert.')
    const read = (): Node[] =>
      isCodeBlock(block.node)
        ? literalText(draft, args.content!, [], true)
        : readInline(args.content!, readOptions(draft))
    const nodes = asNewText(json ? new Projector(draft.schema).inline(json) : read(), block.node, draft.schema)
    if (nodes.length === 0) throw invalid('content', 'There is nothing to insert.')
    if (!match) {
      const { node } = block
      const { from, to } = proseSpan(node)
      const at = atStart ? from : node.content.size - (inlineText(node).length - to)
      return draft.update([
        [block, withChildren(node, [...node.cut(0, at).children, ...nodes, ...node.cut(at).children])],
      ])
    }

    // New content joins the formatting that runs on across the place, and none that only ends or begins there.
    const offset = atStart ? match.from : afterSpanEnd(match)
    const around = overlapping(leavesOf(block.node), { from: offset - 1, to: offset + 1 })
    const isInside = offset > 0 && offset < inlineText(block.node).length
    const shared = isInside ? around[0]!.node.marks.filter((mark) => mark.isInSet(around.at(-1)!.node.marks)) : []
    const inherit = (node: Node): Node => {
      const isFree = (mark: Mark): boolean =>
        isCarrier(mark)
          ? node.isText && !node.marks.includes(mark)
          : !node.marks.some((own) => typeOf(own) === typeOf(mark) || draft.schema.excludes(typeOf(own), typeOf(mark)))
      return node.mark([...shared.filter(isFree), ...node.marks])
    }
    const edit = { from: offset, to: offset, host: atStart ? offset : offset - 1, insert: () => nodes.map(inherit) }
    draft.update([[block, editText(block.node, [edit])]])
  },
})

export const textCommands = [replace, format, insertText]
