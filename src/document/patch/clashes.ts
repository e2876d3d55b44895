/** Two branches' changes that touch different places, and are wrong together all the same. */

import type { Node } from 'prosemirror-model'
import { type Block, walk, walkNodes, wholeOf } from '../blocks.ts'
import { definitionsIn, nameOf } from '../definitions.ts'
import { quote } from '../errors.ts'
import { spanOf } from '../grid.ts'
import { keyOf, sameNode, sameValue } from '../node.ts'
import { isRow, isTable } from '../schema/roles.ts'
import { firstIndex } from '../sequence.ts'
import { inlineText } from '../text.ts'
import { textDifferences } from '../words.ts'
import { columnsOf } from './anchor.ts'
import type { Versions } from './three-way.ts'

export interface Clash {
  /** Of the base. */
  readonly block?: Block
  readonly message: string
}

/** An amount, a date, a time or a version, which is several words to a diff. */
const NUMBER = /\d+(?:[.:/-]\d+|,\d{2,3})+/g

function contestedNumber(old: string, versions: readonly string[]): string | undefined {
  const sides = versions.map((text) => ({ text, gaps: textDifferences(old, text) }))
  return [...old.matchAll(NUMBER)].find(({ index, 0: number }) => {
    const [ours, theirs] = sides.map(({ text, gaps }) => {
      const first = firstIndex(gaps.length, (n) => gaps[n]!.toA > index)
      const end = firstIndex(gaps.length, (n) => gaps[n]!.fromA >= index + number.length)
      return gaps
        .slice(first, end)
        .map(({ fromA, toA, fromB, toB }) => `${fromA} ${toA} ${text.slice(fromB, toB)}`)
        .join()
    })
    return ours && theirs && ours !== theirs
  })?.[0]
}

const rowsOf = (table: Node): Node[] => table.children.flatMap((child) => (isRow(child) ? child : child.children))
const widthOf = (row: Node): number => row.children.reduce((sum, cell) => sum + spanOf(cell, 'colspan'), 0)

function tableChange(old: Node, now: Node): { addsRows: boolean; changesColumns: boolean } {
  const [rows, kept] = [new Map(rowsOf(old).map((row) => [keyOf(row), row])), rowsOf(now)]
  const isReordered = (row: Node): boolean => {
    const keys = rows.get(keyOf(row))?.children.map(keyOf) ?? []
    return row.children.some((cell, n) => ![-1, n].includes(keys.indexOf(keyOf(cell))))
  }
  const widths = [old, now].map((table) => rowsOf(table).reduce((most, row) => Math.max(most, widthOf(row)), 0))
  return {
    addsRows: kept.some((row) => !rows.has(keyOf(row))),
    changesColumns: widths[0] !== widths[1] || kept.slice(0, 1).some(isReordered),
  }
}

function clashIn(old: Node, ours: Node, theirs: Node): string | undefined {
  if (old.isTextblock) {
    const number = contestedNumber(inlineText(old), [inlineText(ours), inlineText(theirs)])
    return number && `Both changed ${quote(number)}.`
  }
  const differs = isTable(old) && !(columnsOf(ours) && sameValue(columnsOf(ours), columnsOf(theirs)))
  const [a, b] = differs ? [tableChange(old, ours), tableChange(old, theirs)] : []
  return (a?.addsRows && b!.changesColumns) || (a?.changesColumns && b!.addsRows)
    ? 'One side changed the columns of a table, and the other added a row to it.'
    : undefined
}

/** All three versions share their keys. */
export function clashesIn({ base, ours, theirs }: Versions<Node>): Clash[] {
  const [own, their] = [ours, theirs].map((doc) => {
    const byKey = new Map<number, Node>()
    walkNodes(doc, (node) => byKey.set(keyOf(node), node))
    return byKey
  })
  const clashes: Clash[] = []
  walk(wholeOf(base), (block) => {
    const { node } = block
    const [a = node, b = node] = [own!.get(keyOf(node)), their!.get(keyOf(node))]
    const message = a !== node && b !== node && !sameNode(a, b) && clashIn(node, a, b)
    if (message) clashes.push({ block, message })
  })
  const known = new Set(definitionsIn([base]).map(nameOf))
  const added = new Map(definitionsIn([ours]).map((node) => [nameOf(node), node]))
  for (const node of definitionsIn([theirs]))
    if (!known.has(nameOf(node)) && !sameNode(node, added.get(nameOf(node)) ?? node))
      clashes.push({ message: `Both added ${nameOf(node)}, with different content.` })
  return clashes
}

function countTexts(doc: Node): Map<string, number> {
  const counts = new Map<string, number>()
  walkNodes(doc, (node) => {
    const text = node.isTextblock && inlineText(node).trim()
    if (text) counts.set(text, (counts.get(text) ?? 0) + 1)
  })
  return counts
}

/**
 * A move can look like a removal and an insertion. It then merges cleanly with another move or a removal of the same
 * block, and leaves a copy too many. This names such blocks.
 */
export function surplusIn({ base, ours, theirs }: Versions<Node>, merged: Node): string[] {
  const [own, their, result] = [countTexts(ours), countTexts(theirs), countTexts(merged)]
  const [doubled, kept]: [string[], string[]] = [[], []]
  for (const [text, count] of countTexts(base)) {
    const [a = 0, b = 0, now = 0] = [own.get(text), their.get(text), result.get(text)]
    if (count === 1 && a <= 1 && b <= 1 && now > Math.min(a, b)) (a === b ? doubled : kept).push(text)
  }
  const named = ([first, ...more]: string[]): string =>
    quote(first!) + (more.length > 0 ? ` and ${more.length} more` : '')
  return [
    ...(doubled.length > 0 ? [`Both moved ${named(doubled)}. Each copy is there: remove one.`] : []),
    ...(kept.length > 0
      ? [`One side removed ${named(kept)}, which the other moved or added to. It is still there.`]
      : []),
  ]
}
