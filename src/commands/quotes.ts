/** From a quote to the occurrences that a command means, or to an error with what the next call needs. */
import { type Block, contentOf, type Range, rangeOf, rootOf, shownBlock, walk } from '../document/blocks.ts'
import { quote, StetError } from '../document/errors.ts'
import {
  addressesIn,
  excerpt,
  findText,
  type Match,
  matcherFor,
  nearestText,
  type Query,
  type Zone,
} from '../document/find.ts'
import { inlineText, type Span } from '../document/text.ts'
import { invalid } from './command.ts'
import type { Draft } from './draft.ts'
import { findSection } from './section.ts'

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

function scopeOf(draft: Draft, args: QuoteArgs): { range: Range; stale?: Block } {
  if (args.target !== undefined) {
    const { block, isStale } = draft.require(args.target)
    return { range: rangeOf(block), ...(isStale && { stale: block }) }
  }
  return {
    range: args.section === undefined ? contentOf(rootOf(draft.doc)) : findSection(draft, args.section, 'place'),
  }
}

function describe(draft: Draft, match: Span & { block: Block }): { id: string | undefined; text: string } {
  return { id: draft.idOf(shownBlock(match.block)), text: excerpt(inlineText(match.block.node), match) }
}

function notFound(draft: Draft, args: QuoteArgs, range: Range, skipped: number): StetError {
  const where = args.target
    ? ` in the block ${args.target}`
    : args.section
      ? ` in the section ${quote(args.section)}`
      : ''
  const elsewhere = where ? findText(contentOf(rootOf(draft.doc)), args).slice(0, 3) : []
  const nearest = (elsewhere.length > 0 ? elsewhere : nearestText(range, args.find)).map((match) =>
    describe(draft, match),
  )
  const hints: [boolean, string][] = [
    [skipped > 0, `It occurs ${skipped} times in code, addresses or a mention's name; "in" selects code and urls.`],
    [elsewhere.length > 0, 'It occurs elsewhere: see "nearest".'],
    [args.find.includes('\n'), 'A quote cannot span blocks; for several blocks use block.replace with "through".'],
    [/\*\*|`|\]\(|\\\W|^#+ |^- |\[#/.test(args.find), 'Quote the text as a reader sees it, without Markdown.'],
    [true, 'See "nearest" for similar text.'],
  ]
  return new StetError(
    'NOT_FOUND',
    `${quote(args.find)} was not found${where}. ${hints.find(([applies]) => applies)![1]}`,
    { nearest },
  )
}

/** With `editsAddresses`, the zone `urls` also covers the addresses of links, images and cards. */
export function findQuote(draft: Draft, args: QuoteArgs, editsAddresses = false): Quoted {
  if (args.all && args.occurrence) throw invalid('occurrence', 'Give "all" or "occurrence", not both.')
  if (args.target && args.section) throw invalid('section', 'Give "target" or "section", not both.')
  const { range, stale } = scopeOf(draft, args)
  const zones = args.in ?? (args.all ? ['prose'] : undefined)
  const found = findText(range, args)
  let matches = found.filter((match) => !match.cutsAtom && (zones?.includes(match.zone) ?? true))
  let skipped = found.length - matches.length

  const addressed: Block[] = []
  let inAddresses = 0
  if (editsAddresses && zones) {
    const matcher = matcherFor(args)
    walk(range, (block) => {
      const count = addressesIn(block.node).reduce((sum, address) => sum + (matcher(address)?.length ?? 0), 0)
      if (count > 0 && zones.includes('urls') && (args.all || matches.length === 0)) {
        addressed.push(block)
        inAddresses += count
      } else skipped += count
    })
  }

  const total = matches.length + inAddresses
  if (stale && (total !== 1 || (args.occurrence ?? 1) !== 1)) throw draft.changedSince(args.target!, stale)
  if (total === 0) throw notFound(draft, args, range, skipped)
  if (!args.all && (args.occurrence ? args.occurrence > matches.length && total + args.occurrence > 2 : total > 1)) {
    const places = matches.length > 0 ? matches : addressed.map((block) => ({ block, from: 0, to: 0 }))
    const listed = { matches: places.slice(0, MAX_LISTED).map((match) => describe(draft, match)) }
    const occurs = `${quote(args.find)} occurs ${total} times`
    if (args.occurrence)
      throw new StetError('NOT_FOUND', `${occurs}, so there is no occurrence ${args.occurrence}.`, listed)
    throw new StetError('AMBIGUOUS', `${occurs}. Quote more, or add "target" (an id), "occurrence" or "all".`, listed)
  }
  if (args.occurrence) matches = matches.slice(args.occurrence - 1, args.occurrence)
  if (args.all) draft.count(total, skipped)

  const byBlock: Match[][] = []
  for (const match of matches) {
    if (byBlock.at(-1)?.[0]?.block === match.block) byBlock.at(-1)!.push(match)
    else byBlock.push([match])
  }
  return { byBlock, addressed }
}
