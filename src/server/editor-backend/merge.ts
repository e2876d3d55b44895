/** Applying what a person typed in the page to a document that someone else has changed meanwhile. */

import type { Node } from 'prosemirror-model'
import { blockAt, bodyOf, findByKey, pathOf, replaceBlocks, walkNodes } from '../../document/blocks.ts'
import { orRefusal, StetError } from '../../document/errors.ts'
import { createNode, isContainer, keyOf, typeOf, withChildren } from '../../document/node.ts'
import { locate } from '../../document/patch/anchor.ts'
import { diff } from '../../document/patch/diff.ts'
import { Units } from '../../document/patch/inline.ts'
import type { Hunk, Patch } from '../../document/patch/patch.ts'
import { applyPatch } from '../../document/patch/rebase.ts'
import { complete, fitBlocks } from '../../document/schema/fit.ts'
import { isCodeBlock, isItem, isList, isParagraph, roleOf } from '../../document/schema/roles.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { inlineText } from '../../document/text.ts'
import { splitPatch } from '../../review/split.ts'

function attempt(patch: Patch, doc: Node, schema: DocumentSchema, base: Node): Node | undefined {
  for (const earlier of keyOf(base) === keyOf(doc) ? [base, undefined] : [undefined]) {
    const applied = orRefusal(() => applyPatch(patch, doc, schema, earlier))
    if (!(applied instanceof StetError)) return applied.doc
  }
  return undefined
}

/** The index in the body of `doc` after which the person's version of a block belongs. */
function placeFor({ a }: Hunk, base: Node, doc: Node): number {
  const anchor = 'block' in a ? a.block : (a.blocks[0] ?? a.place.after ?? a.place.parent)
  const old = blockAt(base, anchor.path)
  const block = (old && findByKey(doc, keyOf(old.node))) ?? locate(doc, anchor)?.block
  const depth = pathOf(bodyOf(doc)).length
  return (block && pathOf(block)[depth]) ?? (anchor.path[depth] ?? 0) - 1
}

/** The change from `base` to `mine`, in `onto`. With `keepsBoth`, text that no longer fits follows as paragraphs. */
export function carry(base: Node, mine: Node, onto: Node, schema: DocumentSchema, keepsBoth: boolean): Node {
  if (onto === base || mine === base) return mine === base ? onto : mine
  const patch = diff(base, mine)
  const whole = attempt(patch, onto, schema, base)
  if (whole) return whole
  let doc = onto
  const failed = splitPatch(patch, base, mine, []).flatMap((part) => {
    const next = attempt(part.patch, doc, schema, base)
    doc = next ?? doc
    return next || !keepsBoth ? [] : part.patch
  })
  const present = new Set([''])
  walkNodes(doc, (node) => void (node.isTextblock && present.add(inlineText(node))))
  for (const hunk of failed) {
    const copies: Node[] = []
    const copy = (node: Node): void => {
      if (!node.isTextblock || present.has(inlineText(node))) return
      present.add(inlineText(node))
      const type = isCodeBlock(node) ? typeOf(node) : schema.nodes.require('paragraph')
      copies.push(createNode('textblock', { type }, node.children))
    }
    const written =
      hunk.kind === 'blocks' ? hunk.b.blocks : hunk.kind === 'text' && hunk.b.content.length > 0 ? [hunk.b.block] : []
    for (const { path } of written) walkNodes(blockAt(mine, path)!.node, copy)
    const body = bodyOf(doc)
    const added = fitBlocks(typeOf(body.node), copies, schema).map((node) => complete(node, schema))
    const children = body.node.children.toSpliced(placeFor(hunk, base, doc) + 1, 0, ...added)
    doc = replaceBlocks(doc, [[body, withChildren(body.node, children)]])
  }
  return doc
}

const isBlank = (node: Node): boolean =>
  isParagraph(node)
    ? node.childCount === 0
    : (isItem(node) || isList(node) || roleOf(node) === 'blockquote') && node.children.every(isBlank)

/** Leaves out empty paragraphs and items, and spaces at a block's ends. People make these all the time as they type. */
function withoutBlanks(node: Node, stored: ReadonlySet<Node>): Node {
  if (stored.has(node) || isCodeBlock(node)) return node
  if (isContainer(node)) {
    const children = node.children.map((child) => withoutBlanks(child, stored))
    const kept = children.filter(
      (child, index) => stored.has(child) || !isBlank(child) || (index === 0 && roleOf(node) === 'taskItem'),
    )
    return withChildren(node, kept.length > 0 || typeOf(node) === 'doc' ? kept : children.slice(0, 1))
  }
  const units = new Units(node.children)
  const isSpace = (at: number): boolean =>
    /[ \u00a0]/.test(units.text[at]!) || roleOf(units.at(at)!.node) === 'hardBreak'
  let [from, to] = [0, units.text.length]
  while (from < to && isSpace(from)) from++
  while (to > from && isSpace(to - 1)) to--
  return withChildren(node, units.slice(from, to))
}

/** What of the page's document is to be saved over `stored`. */
export function storable(shown: Node, stored: Node, schema: DocumentSchema): Node {
  if (!schema.traits.dropsBlanks) return shown
  const known = new Set<Node>()
  walkNodes(stored, (node) => known.add(node))
  return withoutBlanks(shown, known)
}

const MAX_PARTS = 20

/** `base` with each part of the change that can stand alone. */
export function partsOf(base: Node, mine: Node, schema: DocumentSchema): Node[] {
  return splitPatch(diff(base, mine), base, mine, [])
    .slice(0, MAX_PARTS)
    .flatMap(({ patch }) => attempt(patch, base, schema, base) ?? [])
}
