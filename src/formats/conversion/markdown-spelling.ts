/**
 * Details of Markdown that ProseMirror cannot hold, kept in attributes so that they survive a trip through JSON.
 * `softBreaks` has the offsets at which lines wrap, and `repeatAt` says where a mark is nested in itself.
 */

import type { Mark, Node } from 'prosemirror-model'
import { labelsUsedIn, nameOf } from '../../document/definitions.ts'
import {
  attrsOf,
  createText,
  filterChildren,
  isContainer,
  mapChildren,
  marksOf,
  typeOf,
  withChildren,
} from '../../document/node.ts'
import { Units } from '../../document/patch/inline.ts'
import { WRAP } from '../markdown/read-inline.ts'
import { without } from '../shorthand/attrs.ts'
import { atom, mark, textblock } from './common.ts'

function mapTextblocks(nodes: readonly Node[], map: (node: Node) => Node): Node[] {
  return nodes.map((node) => (isContainer(node) ? withChildren(node, mapTextblocks(node.children, map)) : map(node)))
}

const numbersIn = (value: unknown): number[] => (Array.isArray(value) ? value.filter(Number.isInteger) : [])

function packMarks(node: Node): Mark[] {
  // Apart from formulas, text that is kept verbatim is written the same way without its mark.
  const marks = marksOf(node).filter((one) => typeOf(one) !== 'verbatim' || node.text!.startsWith('$$'))
  return marks.flatMap((one, index) => {
    const [first, ...repeats] = [...marks.keys()].filter((i) => typeOf(marks[i]!) === typeOf(one))
    const attrs = { ...without(attrsOf(one), 'label'), repeatAt: repeats.length > 0 ? repeats : undefined }
    return index === first ? mark(typeOf(one), attrs) : []
  })
}

function pack(node: Node): Node {
  const wraps = new Units(node.children).children.filter((leaf) => WRAP.isInSet(leaf.node.marks))
  const content = node.children.map((child) =>
    typeOf(child) === 'image'
      ? atom('image', without(attrsOf(child), 'identifier'), packMarks(child))
      : child.mark(packMarks(child)),
  )
  const softBreaks = wraps.length > 0 ? wraps.map(({ from }) => from) : undefined
  return textblock(typeOf(node), content, { ...attrsOf(node), softBreaks })
}

/** Links get their addresses from their definitions, so only those that a wiki link needs are kept. */
export function packSpelling(nodes: readonly Node[], warn: (message: string) => void): Node[] {
  const used = labelsUsedIn(nodes)
  const onlyVerbatim = (node: Node): Node =>
    filterChildren(node, (child) => child.marks.some((one) => typeOf(one) === 'verbatim'))
  const needed = labelsUsedIn(mapTextblocks(nodes, onlyVerbatim))
  const keep = (node: Node): Node | Node[] => {
    if (typeOf(node) !== 'linkDefinition') return isContainer(node) ? mapChildren(node, keep) : pack(node)
    if (!used.has(nameOf(node))) warn(`Nothing refers to the link definition ${nameOf(node)}, so it was left out.`)
    return needed.has(nameOf(node)) ? node : []
  }
  return nodes.flatMap(keep)
}

function unpackMarks(node: Node): Node {
  const marks = node.marks.map((one) => (WRAP.eq(one) ? one : mark(typeOf(one), without(attrsOf(one), 'repeatAt'))))
  const repeats = node.marks.flatMap((one, i) => numbersIn(attrsOf(one).repeatAt).map((at) => [at, marks[i]!] as const))
  for (const [at, repeated] of repeats.sort(([a], [b]) => a - b)) marks.splice(at, 0, repeated)
  return node.mark(marks)
}

function unpack(node: Node): Node {
  const { softBreaks, ...attrs } = attrsOf(node)
  const units = new Units(node.children.map(unpackMarks))
  let from = 0
  // After an edit elsewhere an offset may be out of date. It counts only where it still is on a space.
  const content = numbersIn(softBreaks).flatMap((at) => {
    if (at < from || units.text[at] !== ' ') return []
    const before = units.slice(from, at)
    from = at + 1
    return [...before, createText(' ', [...units.at(at)!.node.marks, WRAP])]
  })
  return textblock(typeOf(node), [...content, ...units.slice(from, units.text.length)], attrs)
}

export const unpackSpelling = (nodes: readonly Node[]): Node[] => mapTextblocks(nodes, unpack)
