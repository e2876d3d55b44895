/** Splits a patch into parts that can be accepted one by one. Hunks that only make sense together stay in one part. */
import { setIfUndefined } from 'lib0/map'
import type { Node } from 'prosemirror-model'
import { type Block, blockAt, closest, walkNodes } from '../document/blocks.ts'
import { clip } from '../document/errors.ts'
import type { JsonNode } from '../document/json.ts'
import { keyOf } from '../document/node.ts'
import type { Anchor, Hunk, Patch } from '../document/patch/patch.ts'
import { isTable } from '../document/schema/roles.ts'
import { between, joinPhrases, jsonText, markupText } from '../formats/patch-text.ts'
import { type Cause, Causes } from './causes.ts'
import { movesBetween, type Phrase } from './moved-text.ts'
import { splitBlocks } from './split-blocks.ts'

export interface PatchPart {
  readonly patch: Patch
  readonly cause: Cause | undefined
  /** The index of the first command that led to it. */
  readonly order: number
  readonly before: string
  readonly after: string
}

type Side = Hunk['a']

const anchorsOf = (side: Side): readonly Anchor[] => ('block' in side ? [side.block] : side.blocks)
const nodesOf = (side: Side): readonly JsonNode[] =>
  'content' in side ? side.content : 'nodes' in side ? side.nodes : []
const textOf = (side: Side): string =>
  nodesOf(side)
    .map(jsonText)
    .join('content' in side ? '' : '\n')
const isInline = (hunk: Hunk): hunk is Extract<Hunk, { kind: 'text' | 'marks' }> =>
  hunk.kind === 'text' || hunk.kind === 'marks'

function describe(hunks: Patch, side: 'a' | 'b'): string {
  const patch = joinPhrases(hunks)
  const parts = patch.map((hunk, i) => {
    const here = hunk[side]
    const lead = i === 0 ? '' : (between(patch[i - 1], hunk) ?? ' … ')
    if (hunk.kind === 'marks')
      return `${lead}${textOf(here)} (${[...new Set(nodesOf(here).flatMap((node) => node.marks?.map(markupText) ?? []))].join(', ') || 'plain'})`
    if (hunk.kind === 'shell') return `${lead}${hunk.a.block.opening} (${markupText(hunk[side].node)})`
    if (hunk.kind !== 'move') return lead + textOf(here)
    const { after } = side === 'a' ? hunk.b.to : hunk.a.to
    return `${lead}${hunk.a.block.opening} (${after ? `after "${after.opening}"` : 'first'})`
  })
  return clip(parts.join(''), 1000).toWellFormed()
}

/** `fits` tells whether a patch could be applied to `before` by itself. */
export function splitPatch(
  whole: Patch,
  before: Node,
  after: Node,
  commands: readonly Cause[] = [],
  fits: (patch: Patch) => boolean = () => false,
): PatchPart[] {
  const causes = new Causes(commands)
  const separated = commands.length > 1 ? causes.separate(whole, before, after) : whole
  const patch = separated.flatMap(
    (hunk): Patch =>
      hunk.kind === 'blocks' && commands.length > 1 ? splitBlocks(hunk, before, after, causes, fits) : [hunk],
  )
  const unsplit = new Set(separated)
  const groups = patch.map((_, i) => i)
  const groupOf = (i: number): number => {
    let root = i
    while (groups[root] !== root) root = groups[root] = groups[groups[root]!]!
    return root
  }
  const firstWith = new Map<unknown, number>()
  const join = (i: number, j: number): void => {
    groups[groupOf(i)] = groupOf(j)
  }
  // Hunks that are tied to the same value end up in one part.
  const tie = (i: number, bond: unknown): void => {
    if (!firstWith.has(bond)) firstWith.set(bond, i)
    join(i, firstWith.get(bond)!)
  }
  const blocksOf = (hunk: Hunk): Block[] => [
    ...anchorsOf(hunk.a).map(({ path }) => blockAt(before, path)!),
    ...anchorsOf(hunk.b).map(({ path }) => blockAt(after, path)!),
  ]
  const involved = patch.map((hunk, i) => {
    // A block that is removed or inserted whole may hold one that another command moved.
    const nodes: Node[] = []
    for (const { node } of blocksOf(hunk)) {
      if (hunk.kind === 'blocks') walkNodes(node, (inner) => nodes.push(inner))
      else nodes.push(node)
    }
    // Accepting only the removal of a moved block would lose it, and only the insertion would double it.
    if (hunk.kind === 'blocks' || hunk.kind === 'move') for (const node of nodes) tie(i, `block ${keyOf(node)}`)
    return isInline(hunk) ? causes.ofWords(nodes[0]!, hunk.a) : causes.of(nodes)
  })

  const retyped = new Set(
    patch.flatMap((hunk) =>
      hunk.kind === 'shell' && hunk.a.node.type !== hunk.b.node.type ? `${hunk.a.block.path}` : [],
    ),
  )
  // Whole rows come and go one by one. Once a table's columns or merged cells change, its parts only fit together.
  const parents = patch.map((hunk) => (isInline(hunk) || hunk.kind === 'move' ? undefined : blocksOf(hunk)[0]?.parent))
  const tables = parents.map((parent) => closest(parent, isTable)?.node).map((table) => table && keyOf(table))
  const isOfRows = (hunk: Hunk, i: number): boolean =>
    hunk.kind === 'blocks' && isTable(parents[i]!.node) && !/"rowspan":(?!1\b)/.test(JSON.stringify(hunk))
  const reshaped = new Set(tables.filter((table, i) => table !== undefined && !isOfRows(patch[i]!, i)))
  const phrasesByCause = new Map<Cause | undefined, Phrase[]>()
  let phrase: Phrase = []
  patch.forEach((hunk, i) => {
    const cause = involved[i]!.at(-1)
    // Changed words with only spaces and punctuation between them are one phrase.
    const continuesPhrase =
      !/[\p{L}\p{N}]/u.test(between(patch[i - 1], hunk) ?? 'far') &&
      (cause === involved[i - 1]!.at(-1) || between(patch[i - 1], hunk) === '')
    if (continuesPhrase) join(i, i - 1)
    else {
      phrase = []
      setIfUndefined(phrasesByCause, cause, (): Phrase[] => []).push(phrase)
    }
    phrase.push(hunk)
    for (const one of involved[i]!) if (!one.isDivisible) tie(i, one)
    if (('to' in hunk.a || 'place' in hunk.a) && unsplit.has(hunk)) {
      const { parent, after: previous } = 'to' in hunk.a ? hunk.a.to : hunk.a.place
      tie(i, `place ${parent.path} ${previous?.path}`)
    }
    // What a block may hold depends on its type, so a new type goes with the changes directly inside it.
    const { path } = 'place' in hunk.a ? hunk.a.place.parent : hunk.a.block
    for (const holder of isInline(hunk) || 'place' in hunk.a ? [path] : [path, path.slice(0, -1)])
      if (retyped.has(`${holder}`)) tie(i, `type ${holder}`)
    // A list item must start with a paragraph, say. Retyping its first block needs the insertion that takes that place.
    const displaced = 'place' in hunk.a && !hunk.a.place.after && hunk.a.place.before
    if (displaced && retyped.has(`${displaced.path}`)) tie(i, `type ${displaced.path}`)
    if (reshaped.has(tables[i])) tie(i, tables[i])
  })
  const positions = new Map(patch.map((hunk, i) => [hunk, i]))
  for (const phrases of phrasesByCause.values())
    for (const [from, to] of movesBetween(phrases)) join(positions.get(from)!, positions.get(to)!)

  const orders = new Map(commands.map((cause, index) => [cause, index]))
  const members = new Map<number, number[]>()
  for (const i of patch.keys()) setIfUndefined(members, groupOf(i), (): number[] => []).push(i)
  return [...members.values()].map((indexes) => {
    const part = indexes.map((i) => patch[i]!)
    const own = indexes.flatMap((i) => involved[i]!)
    return {
      patch: part,
      cause: own.findLast((cause) => cause.reason || cause.threadId),
      order: own.reduce((first, cause) => Math.min(first, orders.get(cause)!), commands.length),
      before: describe(part, 'a'),
      after: describe(part, 'b'),
    }
  })
}
