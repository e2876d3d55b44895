/** Written blocks for a place among paragraphs that have numbers and levels. See the trait `listLevels`. */
import type { Node } from 'prosemirror-model'
import { contentOf, nodesIn, type Range, rootOf, walkNodes } from '../document/blocks.ts'
import { listLevelOf, shapeOf, shownDepth } from '../document/list-levels.ts'
import {
  attrsOf,
  isContainer,
  keyOf,
  mapChildren,
  markupOf,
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
  if (typed === text && /^[\d.]+$/.test(text)) return undefined
  return typed === label || (isLikely && shapeOf(typed) === shapeOf(label)) ? typed : undefined
}

const isRoman = (label: string): boolean => /\b[ivx]+\b/i.test(label)

/** The written block as another paragraph like `model`, in the same list or, with `beginsList`, in a copy of it. */
const like = (model: Node, node: Node, beginsList = false): Node =>
  withMarkup(node, {
    type: typeOf(model),
    attrs: { ...attrsOf(model), deletedBy: null, endsSection: null },
    extra: { properties: markupOf(model).extra?.properties, ...(beginsList && { beginsList }) },
  })

/** Markdown reads "2." as an item, so in a paragraph it was escaped, and is text. */
const mayHaveLabel = (node: Node): boolean =>
  isHeading(node) ||
  ((isParagraph(node) || (isFlatItem(node) && attrsOf(node).depth === undefined)) &&
    !/^\d+[.)] /.test(inlineText(node)))

/** Whether a written block has a number of the same sort as the paragraph with this label. */
export const isNumberedLike = (node: Node, label: string): boolean =>
  mayHaveLabel(node)
    ? labelLike(inlineText(node), label) !== undefined
    : Number(attrsOf(node).start) > 1 && /^\d+[.)]$/.test(label)

/** The number before a block's text is not text. It says which numbered paragraph the block is, or is like. */
export function withoutLabels(draft: Draft, range: Range, nodes: readonly Node[], beside: Node | undefined): Node[] {
  const numbers = draft.schema.hints.native!.numbersIn(draft.doc)
  const { children } = range.parent.node
  const [replaced, texts] = [[] as Node[], new Set<string>()]
  const isNumbered = (node: Node | undefined): node is Node => !!node && !!numbers.get(keyOf(node))?.label
  const labelOf = (node: Node): string => numbers.get(keyOf(node))!.label
  for (const node of nodesIn(range))
    walkNodes(node, (inner) =>
      numbers.get(keyOf(inner))?.label
        ? replaced.push(inner)
        : inner.isTextblock && texts.add(inlineText(inner)).add(inlineText(inner).split(' ', 1)[0]!),
    )
  for (const node of replaced) texts.add(inlineText(node))
  const byLabel = new Map(replaced.toReversed().map((node) => [isHeading(node) + labelOf(node), node]))
  const around = [
    ...replaced.slice(0, REACH),
    beside,
    ...children.slice(Math.max(range.from - REACH, 0), range.from).reverse(),
    ...children.slice(range.to, range.to + REACH),
  ].filter(isNumbered)

  /** "7." is like the nearest "6." before it or "7." after it, however deep the place itself is. */
  let outermost: Node | undefined
  let ownCount = 0
  const continued = (node: Node): Node => {
    const { start, depth } = attrsOf(node) as { start?: number; depth?: number }
    const counts = (number: number) => (other: Node) =>
      isNumbered(other) && new RegExp(`^${number}[.)]$`).test(labelOf(other))
    if (depth !== 0 || typeOf(node) !== 'numberedListItem') return node
    // A list that is written from 1 is a list of its own.
    ownCount = (start ?? 1) === 1 && !replaced.some(counts(1)) ? 1 : ownCount > 0 && start === ownCount + 1 ? start : 0
    if (replaced.length > 1 || !start || start < 2 || ownCount > 0) return node
    outermost ??=
      replaced.find(counts(start)) ??
      children.slice(0, range.from).findLast(counts(start - 1)) ??
      children.slice(range.to).find(counts(start))
    return outermost ? like(outermost, node) : node
  }
  /** An "(a)" far from its model would count on from there, unless a higher level of that list sets it back. */
  const beginsList = (label: string, model: Node): boolean => {
    const { list, level } = numbers.get(keyOf(model))!
    const isInList = (node: Node | undefined): boolean => !!node && numbers.get(keyOf(node))?.list === list
    return (
      /^\(?[aAiI][.)]$/.test(label) &&
      isRoman(label) === isRoman(labelOf(model)) &&
      !isHeading(model) &&
      ![...replaced, children[range.from - 1], children[range.to]].some(isInList) &&
      ![...numbers.values()].some((other) => other.list === list && other.level < level)
    )
  }
  /** In a table, a number is a value, unless the cells that it replaces were numbered. */
  const outside = new Set(children)
  const inTables = around.filter((node) => !outside.has(node))
  const strip = (node: Node, models = around): Node => {
    if (isContainer(node)) return mapChildren(node, (child) => strip(child, inTables))
    const text = inlineText(node)
    const [first = '', second] = text.split(' ', 2)
    const cut = (label: string): Node => node.cut(Math.min(label.length + 1, node.content.size))
    if (texts.has(text)) return node
    const names = mayHaveLabel(node)
      ? [isHeading(node), true].flatMap((kind) => [kind + first, `${kind}${first} ${second}`])
      : []
    const own = names.map((name) => byLabel.get(name)).find(Boolean)
    if (own) return isHeading(node) ? cut(labelOf(own)) : like(own, cut(labelOf(own)))
    if (texts.has(first)) return node
    // "(i)" may be a letter or a numeral, so a model of the same sort is taken first.
    const alike = models.filter(
      (other) => (isHeading(other) || (!isHeading(node) && mayHaveLabel(node))) && isNumberedLike(node, labelOf(other)),
    )
    const model = alike.find((other) => isRoman(labelOf(other)) === isRoman(first)) ?? alike[0]
    if (!mayHaveLabel(node)) return continued(node)
    if (!model)
      return isHeading(node) && isNumbered(beside) && attrsOf(beside).level === attrsOf(node).level
        ? like(beside, node)
        : node
    const label = labelLike(text, labelOf(model))!
    draft.warn('A number before new text was not stored as text: Word counts its paragraphs by itself.')
    return like(model, cut(label), beginsList(label, model))
  }
  const isInList =
    range.from === range.to &&
    [beside, children[range.from - 1], children[range.to]].every((node) => node && isFlatItem(node))
  // In the midst of a list, plain text is another item.
  return nodes
    .map((node) => strip(node))
    .map((node) => (isInList && isParagraph(node) && !attrsOf(node).depth ? like(beside!, node) : node))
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
      listLevel !== undefined &&
      (shown === undefined || depth === undefined ? written === 0 : Math.max(shown - outermost, 0) === written)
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
