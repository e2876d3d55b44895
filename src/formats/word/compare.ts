/** A Word document, rewritten to look like another. Of the other, only what this file can hold is taken. */

import type { Node } from 'prosemirror-model'
import { spanOf } from '../../document/grid.ts'
import { matchBlocks } from '../../document/matching.ts'
import type { Native, Revising } from '../../document/native.ts'
import { attrsOf, isContainer, keyOf, mapChildren, typeOf, withAttrs, withChildren } from '../../document/node.ts'
import { isRow, isTable } from '../../document/schema/roles.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { bodyBlocksOf, storiesOf } from '../../document/schema/word.ts'
import { readerText } from '../../document/text.ts'
import { rewrittenLike, seenOf } from '../compare.ts'
import type { WordFile } from './file.ts'
import { isNote, isTextBox, keptOf, textblocksIn, withKept } from './nodes.ts'

/** For each story of `b`, the one of `a` that it continues. Word numbers its notes anew when it saves, so their text decides. */
export function matchStories(a: readonly Node[], b: readonly Node[]): (Node | undefined)[] {
  const sortOf = (story: Node): string => (isNote(story) ? keptOf(story).story! : typeOf(story) + attrsOf(story).on)
  const [signaturesA, signaturesB] = [a, b].map((all) => all.map((one) => sortOf(one) + readerText(one))) as [
    string[],
    string[],
  ]
  return matchBlocks(a, b, { signaturesA, signaturesB, canContinue: (x, y) => sortOf(x) === sortOf(y) }).map(
    (i) => a[i],
  )
}

const spansOf = (row: Node): string =>
  row.children.map((cell) => `${spanOf(cell, 'colspan')} ${spanOf(cell, 'rowspan')}`).join()

/** Word cannot track a column or a merge, so a table that has such a change is deleted and inserted. */
function withNewTables(old: readonly Node[], now: readonly Node[], schema: DocumentSchema): Node[] {
  const byKey = new Map(old.map((node) => [keyOf(node), node]))
  return now.map((node) => {
    const was = byKey.get(keyOf(node))
    if (!was || was === node || !isContainer(node)) return node
    const rows = new Map(was.children.filter(isRow).map((row) => [keyOf(row), spansOf(row)]))
    const isReshaped =
      isTable(node) && node.children.some((row) => (rows.get(keyOf(row)) ?? spansOf(row)) !== spansOf(row))
    return isReshaped ? seenOf(node, schema) : withChildren(node, withNewTables(was.children, node.children, schema))
  })
}

export function rewriteLike(
  file: WordFile,
  schema: DocumentSchema,
  doc: Node,
  { doc: given, native }: { doc: Node; native: Native },
  { isTracked, warn }: Pick<Revising, 'isTracked' | 'warn'>,
): Node {
  const changes = native.changesIn(given)
  const other = changes.length > 0 ? native.decide(given, new Set(changes.map(({ id }) => id)), 'accepted') : given
  if (changes.length > 0) warn("The other document's tracked changes were taken as accepted.")
  const [stories, others] = [storiesOf(doc), storiesOf(other)]
  const partners = matchStories(stories, others)
  const labels = new Map(
    others.map((story, n) => [attrsOf(story).label, partners[n] ? attrsOf(partners[n]).label : `new${n}`]),
  )
  const atoms = textblocksIn(doc).flatMap(({ children }) => children.filter(({ isText }) => !isText))
  const styles = new Set(file.styles.names().map((name) => name.toLowerCase()))

  const picture = (leaf: Node): Node => {
    const bytes = native.picture(attrsOf(leaf).src as string)
    const isSame = (src: unknown): boolean => typeof src === 'string' && !!bytes && !!file.picture(src)?.equals(bytes)
    if (!bytes || isSame(attrsOf(leaf).src)) return leaf
    const src =
      atoms.map((atom) => attrsOf(atom).src).find(isSame) ??
      `data:image/png;base64,${Buffer.from(bytes).toString('base64')}`
    return withKept(withAttrs(leaf, { src }), { xml: undefined })
  }
  const adopt = (node: Node): Node | Node[] => {
    const [type, { identifier, label, style, alt }] = [typeOf(node), attrsOf(node)]
    if (type === 'image') return picture(node)
    if (type === 'footnoteReference' && labels.get(identifier) !== identifier)
      return withKept(withAttrs(node, { identifier: labels.get(identifier) }), { xml: undefined })
    if (type === 'object' && !atoms.some((atom) => typeOf(atom) === type && attrsOf(atom).alt === alt)) {
      warn('A new shape, chart or embedded object cannot be copied, and was left out.')
      return []
    }
    const lacksStyle = style !== undefined && !styles.has(String(style).toLowerCase())
    if (lacksStyle) warn(`This document has no style "${style}", so that was left out.`)
    const own = lacksStyle
      ? withAttrs(node, { style: undefined })
      : isNote(node)
        ? withAttrs(node, { label: labels.get(label) })
        : node
    return node.childCount > 0 ? mapChildren(own, adopt) : own
  }
  const rewritten = (old: readonly Node[], blocks: readonly Node[]): Node[] => {
    const boxes = new Set(old.filter(isTextBox).map(keyOf))
    const now = rewrittenLike(old, blocks.flatMap(adopt), schema).flatMap((node) =>
      isTextBox(node) && !boxes.has(keyOf(node)) ? node.children : node,
    )
    return isTracked ? withNewTables(old, now, schema) : now
  }
  const kept = stories.map((story) => {
    const partner = others[partners.indexOf(story)]
    // A note that the other lacks goes with its reference.
    return partner || !isNote(story) ? withChildren(story, rewritten(story.children, partner?.children ?? [])) : story
  })
  const added = others.filter((story, n) => !partners[n] && (isNote(story) || readerText(story).trim()))
  if (!added.every(isNote)) warn('A new header or footer cannot be made, and was left out.')
  const [breaks, otherBreaks] = [doc, other].map(
    ({ children }) => children.filter((one) => attrsOf(one).endsSection).length,
  )
  if (breaks !== otherBreaks) warn('A section break that was added or removed cannot be copied, and was left as it is.')
  const body = rewritten(bodyBlocksOf(doc), bodyBlocksOf(other))
  return withChildren(doc, [
    ...body,
    ...kept,
    ...added
      .filter(isNote)
      .flatMap(adopt)
      .map((note) => seenOf(note, schema)),
  ])
}
