/**
 * Stet 0.1.0 read a Markdown file flat: it did not look into a dialect's containers. What it stored names the blocks of
 * that reading. Each such record is found there, and then said again in terms of today's blocks.
 */
import type { Node } from 'prosemirror-model'
import { pathOf } from '../document/blocks.ts'
import { orRefusal, StetError } from '../document/errors.ts'
import { BlockIds, contentId } from '../document/ids.ts'
import type { Projected } from '../document/json.ts'
import { diff } from '../document/patch/diff.ts'
import { anchorsIn, type Patch, withSources } from '../document/patch/patch.ts'
import { applyPatch } from '../document/patch/rebase.ts'
import { eachMatch } from '../document/quote.ts'
import type { Records, TextAnchor } from '../document/review.ts'
import type { SourceText } from '../document/source.ts'
import { inlineText, type Span, unitOffset } from '../document/text.ts'
import { anchorAt, findLocation, type Location } from './anchors.ts'

/** The same change to the same text. Throws CONFLICT if it no longer fits the flat reading either. */
export function fromFlatPatch(patch: Patch, { doc, schema, source: base }: Projected): Patch {
  const bringsBlocks = patch.some(({ kind, b }) => kind === 'blocks' && b.nodes.length > 0)
  if (!base || (!bringsBlocks && anchorsIn(patch).every(({ id }) => id === 'doc' || BlockIds.of(doc).find(id))))
    return patch
  const source = base.with(doc)
  const flat = source.flat()
  const changed = source.fromFlat(flat.with(applyPatch(patch, flat.doc, schema).doc))
  return withSources(diff(source.doc, changed.doc), source, changed)
}

/** The quoted words, or as many of the first as the block has, where most of their context agrees. */
function wordsIn(text: string, anchor: TextAnchor): Span | undefined {
  const words = anchor.quote.replace(/[*_`]|\]\([^)]*\)/g, ' ').split(/\s+/)
  for (const quote of [anchor.quote.replace(/\s+/g, ' ').trim(), ...words.filter(Boolean).slice(0, 3)]) {
    const found: [Span, number][] = []
    if (quote) eachMatch(text, { ...anchor, quote }, (span, left, right) => found.push([span, left + right]))
    if (found.length > 0) return found.reduce((best, one) => (one[1] > best[1] ? one : best))[0]
  }
  return undefined
}

function fromFlatAnchor(anchor: TextAnchor, source: SourceText): TextAnchor | undefined {
  const flat = source.flat()
  const old = findLocation(flat.doc, anchor)
  if (!old) return undefined
  const blocks = source.blocksOn(flat.lineOf(old.block, old.span ? unitOffset(old.block.node, old.span.from) : 0))
  const inner = blocks.at(-1)!
  // In a table the line is a row, whose cells are found by their own anchors.
  const span = old.span && inner.node.isTextblock ? wordsIn(inlineText(inner.node), anchor) : undefined
  const location: Location = span ? { block: inner, span } : { block: blocks[pathOf(old.block).length - 1] ?? inner }
  return old.span && !inner.node.isTextblock ? undefined : anchorAt(source.doc, location)
}

/** The flat reading, if one of these documents has a block that only that has: it is from a page that Stet 0.1.0 served. */
export function flatVersionFor(docs: readonly Node[], source: SourceText | undefined): SourceText | undefined {
  const unknown = source
    ? docs.flatMap(({ children }) => children.map(contentId)).filter((id) => !BlockIds.of(source.doc).hasContent(id))
    : []
  return unknown.some((id) => BlockIds.of(source!.flat().doc).hasContent(id)) ? source!.flat() : undefined
}

const known = new WeakMap<Records, { readonly source: SourceText; readonly records: Records }>()

/** The same object for the same version. A record that cannot be found stays as it is, in case its text comes back. */
export function withoutFlatRecords(stored: Records, version: Projected): Records {
  const { doc, source } = version
  if (!source) return stored
  if (known.get(stored)?.source === source) return known.get(stored)!.records
  const renewed = <One extends { readonly isFlat?: true }>(
    all: ReadonlyMap<string, One>,
    renew: (one: One) => Partial<One> | undefined | false,
  ): ReadonlyMap<string, One> => {
    const flat = [...all].filter(([, one]) => one.isFlat)
    const changed = flat.map(([id, { isFlat: _, ...rest }]): [string, One] => {
      const change = orRefusal(() => renew(rest as One))
      return [id, { ...rest, ...(change instanceof StetError ? undefined : change) } as One]
    })
    return flat.length > 0 ? new Map([...all, ...changed]) : all
  }
  const threads = renewed(stored.threads, ({ anchor }) => {
    const found = anchor && !BlockIds.of(doc).find(anchor.block.id) && fromFlatAnchor(anchor, source)
    return found && { anchor: found }
  })
  const suggestions = renewed(stored.suggestions, ({ patch }) => ({ patch: fromFlatPatch(patch, version) }))
  const records =
    threads === stored.threads && suggestions === stored.suggestions ? stored : { ...stored, threads, suggestions }
  known.set(stored, { source, records })
  return records
}
