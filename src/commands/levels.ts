/** Written blocks for a place among paragraphs that have numbers and levels. See the trait `listLevels`. */
import type { Node } from 'prosemirror-model'
import { contentOf, nodesIn, type Range, rootOf, walkNodes } from '../document/blocks.ts'
import { quote } from '../document/errors.ts'
import { listLevelOf, shownDepth } from '../document/list-levels.ts'
import {
  attrsOf,
  isContainer,
  keyOf,
  mapChildren,
  typeOf,
  withAttrs,
  withChildren,
  withMarkup,
} from '../document/node.ts'
import { isFlatItem, isHeading, isParagraph } from '../document/schema/roles.ts'
import { inlineText } from '../document/text.ts'
import type { Draft } from './draft.ts'

/** How many blocks on either side may have the numbers that written ones go on from. */
const REACH = 30

/** As the `start` of an item: it continues the list before it, however far back that is. */
const GOES_ON = 2

/** `4.2` and `10.1` are both `0.0`, and `(b)` and `(iv)` are both `(a)`. */
const shapeOf = (label: string): string =>
  label
    .replace(/\d+/g, '0')
    .replace(/\b(?:[ivx]+|([a-z])\1?)\b/g, 'a')
    .replace(/\b(?:[IVX]+|([A-Z])\1?)\b/g, 'A')

/** The number that some text begins with, if it has the shape of this one. "1.5 million" has none. */
function labelLike(text: string, label: string): string | undefined {
  const typed = /^\S+(?: \S+)?/.exec(text)?.[0].split(' ', label.split(' ').length).join(' ') ?? ''
  const isLikely =
    /[^\w\s]|\s/.test(label) &&
    !(
      /^[\d.]+$/.test(typed) &&
      (/^\s*\p{Ll}/u.test(text.slice(typed.length)) ||
        Math.abs(Number.parseInt(typed, 10) - Number.parseInt(label, 10)) > 1)
    )
  return typed === label || (isLikely && shapeOf(typed) === shapeOf(label)) ? typed : undefined
}

/** The number before a block's text is not text. It says which numbered paragraph the block is, or is like. */
export function withoutLabels(draft: Draft, range: Range, nodes: readonly Node[], beside: Node | undefined): Node[] {
  const numbers = draft.schema.hints.native!.numbersIn(draft.doc)
  const { children } = range.parent.node
  const [replaced, known] = [[] as Node[], new Set<string>()]
  for (const node of nodesIn(range))
    walkNodes(node, (inner) =>
      numbers.has(keyOf(inner))
        ? replaced.push(inner)
        : inner.isTextblock && known.add(inlineText(inner).split(' ', 1)[0]!),
    )
  const around = [
    beside ?? [],
    children.slice(Math.max(range.from - REACH, 0), range.from).reverse(),
    children.slice(range.to, range.to + REACH),
  ].flat()
  const labelOf = (node: Node): string => numbers.get(keyOf(node))!.label
  const byLabel = new Map(replaced.toReversed().map((node) => [isHeading(node) + labelOf(node), node]))
  const models = [...replaced.slice(0, REACH), ...around.filter((node) => numbers.has(keyOf(node)))]
  const strip = (node: Node): Node => {
    if (isContainer(node)) return mapChildren(node, strip)
    const text = node.firstChild?.text ?? ''
    const [first = '', second] = text.split(' ', 2)
    if ((!isParagraph(node) && !isHeading(node)) || (known.has(first) && !byLabel.has(isHeading(node) + first))) return node
    const own = [first, `${first} ${second}`].map((one) => byLabel.get(isHeading(node) + one)).find(Boolean)
    // "(i)" may be a letter or a numeral, so a model of the same sort is taken first.
    const isRoman = (label: string): boolean => /\b[ivx]+\b/i.test(label)
    const alike = own
      ? [own]
      : models.filter((other) => isHeading(other) === isHeading(node) && labelLike(text, labelOf(other)))
    const model = alike.find((other) => isRoman(labelOf(other)) === isRoman(first)) ?? alike[0]
    if (!model) return node
    const label = labelLike(text, labelOf(model))!
    if (!own) draft.warn(`${quote(label)} was taken for the paragraph's number, which Word works out by itself.`)
    const rest = node.cut(Math.min(label.length + 1, text.length))
    return isParagraph(node) && isFlatItem(model)
      ? withMarkup(rest, {
          type: typeOf(model),
          attrs: { ...attrsOf(node), ...(!own && { listLevel: listLevelOf(model) }), start: GOES_ON },
        })
      : rest
  }
  const [previous, next] = [children[range.from - 1], children[range.to]]
  const item =
    range.from === range.to &&
    beside &&
    isFlatItem(beside) &&
    [previous, next].every((node) => node && isFlatItem(node))
      ? beside
      : undefined
  // In the midst of a list, plain text is another item.
  return nodes
    .map(strip)
    .map((node) =>
      item && isParagraph(node) && !attrsOf(node).depth ? withMarkup(node, { type: typeOf(item) }) : node,
    )
}

/** Gives each item its level. One that was there keeps its own, unless it is now indented differently. */
export function withLevels(range: Range, nodes: readonly Node[], beside: Node | undefined): Node[] {
  const { children } = range.parent.node
  const depths = new Map(nodesIn(range).map((node, n) => [keyOf(node), shownDepth(children, range.from + n)]))
  const outermost = range.to > range.from ? shownDepth(children, range.from) : 0
  const near = [beside, nodesIn(range)[0], children[range.from - 1], children[range.to]].find(
    (node) => listLevelOf(node) !== undefined,
  )
  /** The level of the last item at each depth. */
  let levels: number[] = []
  let isFirst = true
  return nodes.map((node) => {
    const { depth, listLevel } = attrsOf(node) as { depth?: number; listLevel?: number }
const written = depth ?? 0
    if (isContainer(node))
      return depths.has(keyOf(node))
        ? node
        : withChildren(node, withLevels(contentOf(rootOf(withChildren(node, []))), node.children, undefined))
    if (!isFlatItem(node)) {
      if (!written) [levels, isFirst] = [[], false]
      return node
    }
    const shown = depths.get(keyOf(node))
    const isAsItWas =
      listLevel !== undefined && (shown === undefined || depth === undefined ? written === 0 : Math.max(shown - outermost, 0) === written)
    const first = (isFirst && listLevelOf(near)) || 0
    const level = isAsItWas
      ? listLevel
      : written > 0
        ? (levels[written - 1] ?? first + written - 1) + 1
        : (levels[0] ?? first)
    levels = [...levels.slice(0, written), level]
    return level === listLevel ? node : withAttrs(node, { listLevel: level })
  })
}
