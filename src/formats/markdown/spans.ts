/** Runs grouped under their marks, as Markdown's delimiters nest. */
import type { Mark } from 'prosemirror-model'
import { marksOf, typeOf } from '../../document/node.ts'
import { isEmphasis, markupKey } from './meaning.ts'
import type { Delimited } from './pieces.ts'
import { isBreak, isLiteralMark, part, type Run } from './runs.ts'

export interface Marked {
  readonly mark: Mark
  /** How the source had it, or the link that it replaces. */
  readonly original: Delimited | undefined
  readonly content: Inline[]
  readonly isTouched: boolean
}

export type Inline = Run | Marked

export const isRun = (item: Inline): item is Run => 'node' in item

interface UnopenedMark {
  readonly mark: Mark
  readonly key: string
  readonly original: Delimited | undefined
}

interface MarkedRun {
  readonly run: Run
  /** The marks that are not yet open, outermost first. */
  readonly marks: UnopenedMark[]
}

function itemOf(run: Run): MarkedRun {
  const free = [...run.around]
  const take = (test: (delimited: Delimited) => boolean): Delimited | undefined => {
    const index = free.findIndex(test)
    return index < 0 ? undefined : free.splice(index, 1)[0]
  }
  const marks = marksOf(run.node)
    .filter((mark) => run.node.isText || !isLiteralMark(mark))
    .map((mark) => {
      const key = markupKey(mark)
      const original =
        take((other) => markupKey(other.mark) === key) ?? take((other) => typeOf(other.mark) === typeOf(mark))
      return { mark, key, original }
    })
  return { run, marks }
}

const isOldLink = ({ mark, key, original }: UnopenedMark): boolean =>
  typeOf(mark) === 'link' && !!original && markupKey(original.mark) === key

/** Where a mark that is open at `from` ends. Two of a kind that the source has side by side stay two. */
function reachOf(items: readonly MarkedRun[], from: number, first: UnopenedMark): number {
  let [to, previous] = [from + 1, first]
  for (; to < items.length; to++) {
    const { run, marks } = items[to]!
    const next = marks.find(({ key }) => key === first.key)
    if (!next || (isLiteralMark(first.mark) && marks.length > 1)) break
    const areOldLinks = [previous, next].every(isOldLink)
    if (next.original !== previous.original && (areOldLinks || !(run.isTouched || items[to - 1]!.run.isTouched))) break
    previous = next
  }
  return to
}

const isBlank = ({ run }: MarkedRun): boolean =>
  run.isWrap === true || isBreak(run) || ((run.source ?? run.node.text)?.trim() === '' && run.node.isText)

/** Emphasis cannot begin or end with a space, so those stand outside it, unless that end `stays`. */
function peel(
  items: readonly MarkedRun[],
  stays: readonly [boolean, boolean],
): [MarkedRun[], MarkedRun[], MarkedRun[]] {
  const isPeelable = (item: MarkedRun): boolean => item.marks.every(({ mark }) => isEmphasis(mark))
  const cut = items.flatMap((item) => {
    const { run, marks } = item
    const text = run.source === undefined || run.isPlain ? run.node.text : undefined
    if (!text?.trim() || text === text.trim() || !isPeelable(item)) return item
    const [from, to] = [text.length - text.trimStart().length, text.trimEnd().length]
    return [...part(run, 0, from), ...part(run, from, to), ...part(run, to)].map((piece) => ({
      run: piece,
      marks: [...marks],
    }))
  })
  const isContent = (item: MarkedRun): boolean => !isBlank(item) || !isPeelable(item)
  if (!cut.some(isContent) && stays.includes(false)) return [cut, [], []]
  const from = stays[0] ? 0 : cut.findIndex(isContent)
  const to = stays[1] ? cut.length : cut.findLastIndex(isContent) + 1
  return [cut.slice(0, from), cut.slice(from, to), cut.slice(to)]
}

function group(items: readonly MarkedRun[], into: Inline[] = []): Inline[] {
  for (let from = 0; from < items.length; ) {
    const { run, marks } = items[from]!
    if (marks.length === 0) {
      into.push(run)
      from++
      continue
    }
    // Nothing can be inside code, so it comes last. Otherwise the mark that reaches furthest is outermost,
    // and of two that reach as far, one that was there, so that its delimiters stay where they are.
    const outer = marks
      .filter(({ mark }) => !isLiteralMark(mark))
      .sort((a, b) => Number(!a.original) - Number(!b.original))
    const reaches = (outer.length > 0 ? outer : marks).map((pending) => ({
      pending,
      to: reachOf(items, from, pending),
    }))
    const best = reaches.reduce((furthest, reach) => (reach.to > furthest.to ? reach : furthest))
    const { mark, key } = best.pending
    const to = typeOf(mark) === 'link' ? best.to : beforeCutLink(items, from, best.to)
    const inside = items.slice(from, to)
    const taken = inside.map(
      (item) =>
        item.marks.splice(
          item.marks.findIndex((other) => other.key === key),
          1,
        )[0]!,
    )
    const isTouched =
      inside.some((item) => item.run.isTouched) || !!items[from - 1]?.run.isTouched || !!items[to]?.run.isTouched
    const original = taken.find((pending) => pending.original)?.original
    // The source can have a break at an end, which stays there for as long as that is the end.
    const isOldEnd = ({ run }: MarkedRun, outside: MarkedRun | undefined): boolean =>
      !!original && isBreak(run) && !run.isTouched && !outside?.run.around.includes(original)
    const stays = [isOldEnd(inside[0]!, items[from - 1]), isOldEnd(inside.at(-1)!, items[to])] as const
    const [lead, core, trail] = isEmphasis(mark) ? peel(inside, stays) : [[], inside, []]
    for (const item of lead) into.push(item.run)
    if (core.length > 0) into.push({ mark, original, content: group(core), isTouched })
    for (const item of trail) into.push(item.run)
    from = to
  }
  return into
}

/** A link must stay in one piece, so a mark that would end inside one ends before it, and begins again there. */
function beforeCutLink(items: readonly MarkedRun[], from: number, to: number): number {
  const linkAt = (index: number): string | undefined =>
    items[index]?.marks.find(({ mark }) => typeOf(mark) === 'link')?.key
  const link = linkAt(to)
  let end = to
  while (link && end > from && linkAt(end - 1) === link) end--
  return end > from ? end : to
}

export const spansOf = (runs: readonly Run[]): Inline[] => group(runs.map(itemOf))
