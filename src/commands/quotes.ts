/** From a quote to the occurrences that a command means, or to an error with what the next call needs. */

import { addressesIn } from '../document/addresses.ts'
import { type Block, type Range, rangeOf, shownBlock, walk, wholeOf } from '../document/blocks.ts'
import { quote, StetError } from '../document/errors.ts'
import { attrsMatching, excerpt, findText, type Match, matcherFor, type Query } from '../document/find.ts'
import { isAttached, proseSpan } from '../document/literals.ts'
import { nearestText } from '../document/nearest.ts'
import { isCodeBlock } from '../document/schema/roles.ts'
import { groupAdjacent } from '../document/sequence.ts'
import { inlineText, leavesOf, overlapping, type Span } from '../document/text.ts'
import { isIn, ZONES, type Zone } from '../document/zones.ts'
import { invalid } from './command.ts'
import type { Draft } from './draft.ts'
import { findSection } from './find-section.ts'
import { canReplace } from './replacing.ts'

export interface QuoteArgs extends Query {
  readonly target?: string | undefined
  readonly section?: string | undefined
  readonly occurrence?: number | undefined
  readonly all?: boolean | undefined
  readonly in?: readonly Zone[] | undefined
}

export interface Quoted {
  /** The matches in text, by block, in order. */
  readonly byBlock: Match[][]
  /** Blocks with a match in an address, which only `in: ["urls"]` selects. */
  readonly addressed: Block[]
}

const MAX_LISTED = 10

export function scopeOf(draft: Draft, args: Pick<QuoteArgs, 'target' | 'section'>): { range: Range; stale?: Block } {
  if (args.target && args.section) throw invalid('section', 'Give "target" or "section", not both.')
  if (args.target !== undefined) {
    const { block, isStale } = draft.require(args.target)
    return { range: rangeOf(block), ...(isStale && { stale: block }) }
  }
  return {
    range: args.section === undefined ? wholeOf(draft.doc) : findSection(draft, args.section, 'place'),
  }
}

function describe(draft: Draft, match: Span & { block: Block }): { id: string | undefined; text: string } {
  return { id: draft.idOf(shownBlock(match.block)), text: excerpt(inlineText(match.block.node), match) }
}

/** The occurrences that a command passed over. */
interface Passed extends Record<Zone, number> {
  /** In the label of a mention or the like. */
  labels: number
  /** Such as a caption, each described with its block. */
  readonly attributes: string[]
}

function passedNote({ labels, attributes, ...counts }: Passed): string | undefined {
  const zones = Object.entries(counts).filter(([, count]) => count > 0)
  const places = [
    ...zones.map(([zone, count]) => `${count} in ${zone} (add "${zone}" to "in")`),
    ...(labels > 0
      ? [`${labels} in the label of a mention or the like (remove it, and add another with text.insert)`]
      : []),
    ...(attributes.length > 0
      ? [`${attributes.length} in attributes (use block.set or block.replace): ${attributes.slice(0, 5).join(', ')}`]
      : []),
  ]
  return places.length > 0 ? `Left alone: ${places.join('; ')}.` : undefined
}

function notFound(draft: Draft, args: QuoteArgs, range: Range, passed: Passed): StetError {
  const section = args.section ? ` in the section ${quote(args.section)}` : ''
  const where = args.target ? ` in the block ${args.target}` : section
  const elsewhere = where ? findText(wholeOf(draft.doc), args).slice(0, 3) : []
  const nearest = (elsewhere.length > 0 ? elsewhere : nearestText(range, args.find)).map((match) =>
    describe(draft, match),
  )
  const hint = [
    passedNote(passed),
    elsewhere.length > 0 && 'It occurs elsewhere: see "nearest".',
    args.find.includes('\n') && 'A quote cannot span blocks; for several blocks use block.replace with "through".',
    /\*\*|`|\]\(|\\\W|^#+ |^- |\[#/.test(args.find) && 'Quote the text as a reader sees it, without Markdown.',
    'See "nearest" for similar text.',
  ].find(Boolean)
  return new StetError(
    'NOT_FOUND',
    `${quote(args.find)} was not found${where}. ${hint}${args.all ? ' With "optional": true, a command may match nothing.' : ''}`,
    { nearest },
  )
}

/** Looks outside the text. Returns a block once per match in its addresses, and notes those in other attributes. */
function findOutsideText(draft: Draft, args: QuoteArgs, range: Range, passed: Passed): Block[] {
  const matcher = matcherFor(args)
  const addressed: Block[] = []
  walk(range, (block) => {
    for (const address of addressesIn(block.node)) for (const _ of matcher(address) ?? []) addressed.push(block)
    for (const place of attrsMatching(block.node, matcher)) {
      passed.attributes.push(passed.attributes.length < 5 ? `${place} ${draft.idOf(block)}` : place)
    }
  })
  return addressed
}

const isInAttachment = (match: Match): boolean =>
  match.zone === 'code' && overlapping(leavesOf(match.block.node), match).every(({ node }) => isAttached(node))

/** With a `replacement`, the zone `urls` also covers the addresses of links, images and cards. */
export function findQuote(draft: Draft, args: QuoteArgs, replacement?: string): Quoted {
  if (args.all && args.occurrence) throw invalid('occurrence', 'Give "all" or "occurrence", not both.')
  const { range, stale } = scopeOf(draft, args)
  const zones = args.in ?? (args.all ? ['prose'] : ZONES)
  const passed: Passed = { prose: 0, code: 0, urls: 0, titles: 0, aliases: 0, labels: 0, attributes: [] }
  const inZones = findText(range, args).filter((match) => {
    const isEditable = replacement === undefined ? !match.cutsAtom : canReplace(match, replacement)
    if (!isEditable || !isIn(zones, match.zone)) passed[isEditable ? match.zone : 'labels']++
    return isEditable && isIn(zones, match.zone)
  })
  // A heading's id often repeats a word of it, which does not make that word ambiguous.
  const unattached = args.in || args.all || args.occurrence ? [] : inZones.filter((match) => !isInAttachment(match))
  const matches = unattached.length > 0 ? unattached : inZones
  const looksFurther = replacement !== undefined && (args.all || matches.length === 0)
  const inAddresses = looksFurther ? findOutsideText(draft, args, range, passed) : []
  const addressed = args.in?.includes('urls') ? inAddresses : []
  passed.urls += inAddresses.length - addressed.length

  const total = matches.length + addressed.length
  if (stale && (total !== 1 || (args.occurrence ?? 1) !== 1)) throw draft.changedSince(args.target!, stale)
  if (total === 0) throw notFound(draft, args, range, passed)
  const places = (): object => {
    const all = matches.length > 0 ? matches : addressed.map((block) => ({ block, from: 0, to: 0 }))
    return { matches: all.slice(0, MAX_LISTED).map((match) => describe(draft, match)) }
  }
  const occurs = `${quote(args.find)} occurs ${total === 1 ? 'once' : `${total} times`}`
  if (args.occurrence && args.occurrence > total)
    throw new StetError('NOT_FOUND', `${occurs}, so there is no occurrence ${args.occurrence}.`, { ...places() })
  if (!args.all && total > 1 && !(args.occurrence && matches.length > 0)) {
    const choices =
      matches.length > 0
        ? '"target" (an id), "occurrence" or, in text.* and link.set, "all"'
        : '"target" or "all"; link.set changes one address'
    throw new StetError('AMBIGUOUS', `${occurs}. Quote more, or add ${choices}.`, { ...places() })
  }
  if (args.all) {
    draft.count(
      total,
      ZONES.reduce((sum, zone) => sum + passed[zone], passed.labels + passed.attributes.length),
    )
    const note = passedNote(passed)
    if (note) draft.warn(note)
  }
  const chosen = args.occurrence ? matches.slice(args.occurrence - 1, args.occurrence) : matches
  return {
    byBlock: groupAdjacent(chosen, (match, first) => match.block === first.block),
    addressed: [...new Set(addressed)],
  }
}

/** All the text of a block, as if it had been quoted. */
export function wholeText(draft: Draft, target: string | undefined): Quoted {
  if (target === undefined) throw invalid('find', 'Give "find", "target" or both.')
  const byBlock: Match[][] = []
  walk(rangeOf(draft.block(target)), (block) => {
    // The tags or fences around a container's text are no part of it.
    if (!block.node.isTextblock || (isCodeBlock(block.node) && shownBlock(block).node !== block.node)) return
    const { from, to } = proseSpan(block.node)
    if (to > from) byBlock.push([{ block, from, to, zone: 'prose', cutsAtom: false, inAtom: undefined }])
  })
  return { byBlock, addressed: [] }
}
