/** Merging written inline content with the content it replaces, word by word. */
import type { Mark, Node } from 'prosemirror-model'
import { attrsOf, createMark, isCarrier, markupOf, typeOf, withChildren, withMarkup } from '../../document/node.ts'
import { eachKept, Units } from '../../document/patch/inline.ts'
import { roleOf, roleOfMark } from '../../document/schema/roles.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { isUnseen } from '../../document/schema/word.ts'
import { wordDifferences } from '../../document/words.ts'
import { asShown, shownMarks, signatureOf, withoutMarkers } from './attrs.ts'
import { mergeMarkup } from './merge-markup.ts'

/** How many of the nodes that new text replaces are tried as a model for its hidden marks. */
const MODELS = 8

function signaturesOf(node: Node, schema: DocumentSchema): Set<string> {
  return new Set(shownMarks(node, schema).map((mark) => signatureOf(mark, schema)))
}

function looksAlike(a: Node, b: Node, schema: DocumentSchema): boolean {
  const [shownA, shownB] = [signaturesOf(a, schema), signaturesOf(b, schema)]
  return shownA.size === shownB.size && [...shownA].every((signature) => shownB.has(signature))
}

/** `node` with the marks that `written` shows, keeping or editing its own where one fits. */
function restyled(node: Node, written: Node, schema: DocumentSchema): Node {
  if (looksAlike(node, written, schema)) return node
  const [shown, wanted] = [shownMarks(node, schema), signaturesOf(written, schema)]
  const signature = (mark: Mark): string => signatureOf(mark, schema)
  const sortOf = (mark: Mark): string => roleOfMark(mark) ?? typeOf(mark)
  const kept = node.marks.filter((mark) => isCarrier(mark) || !shown.includes(mark) || wanted.has(signature(mark)))
  const marks = [...kept]
  for (const mark of written.marks.filter((added) => !kept.some((other) => signature(other) === signature(added)))) {
    const edited = node.marks.find(
      (other) => sortOf(other) === sortOf(mark) && !(kept.includes(other) && shown.includes(other)),
    )
    if (edited && marks.includes(edited)) marks.splice(marks.indexOf(edited), 1)
    marks.push(edited ? createMark(mergeMarkup(edited, mark, schema)) : mark)
  }
  return node.mark(marks)
}

export function mergeInlineNode(original: Node, written: Node, schema: DocumentSchema): Node {
  const markup = mergeMarkup(original, written, schema)
  const updated = markup === markupOf(original) ? original : withMarkup(original, markup)
  return restyled(withChildren(updated, mergeInline(original.children, written.children, schema)), written, schema)
}

export function mergeInline(all: readonly Node[], written: readonly Node[], schema: DocumentSchema): readonly Node[] {
  // A format that has markers puts them back by itself.
  const originals = all.some(isUnseen) ? all.filter((node) => !isUnseen(node)) : all
  const [a, b] = [new Units(originals), new Units(written)]
  const token = (node: Node): string =>
    node.childCount > 0 ? typeOf(node) + signatureOf(node, schema) : signatureOf(node, schema)
  const gaps = wordDifferences(a.words(token), b.words(token))
  const pieces: { offset: number; node: Node }[] = []
  let isSame = gaps.length === 0
  eachKept(
    new Units(asShown(withoutMarkers(all)).filter((node) => !isUnseen(node))),
    b,
    gaps,
    (shown, node, { fromA, toA, fromB }) => {
      const original = a.slice(fromA, toA)[0]!
      const restyle = (): Node => (looksAlike(shown, node, schema) ? original : restyled(original, node, schema))
      const kept = node.isText ? restyle() : mergeInlineNode(original, node, schema)
      isSame &&= kept === original
      pieces.push({ offset: fromB, node: kept })
    },
  )
  if (isSame) return all

  // An atom is an edit of the one it replaces only if neither has merely moved, and they are not different things.
  const [tokensA, tokensB] = [originals, written].map(
    (nodes) => new Set(nodes.filter((node) => !node.isText).map(token)),
  )
  const isEditOf = (original: Node, node: Node): boolean =>
    (roleOf(original) ?? typeOf(original)) === (roleOf(node) ?? typeOf(node)) &&
    (attrsOf(node).id === undefined || String(attrsOf(node).id) === String(attrsOf(original).id))
  for (const { fromA, toA, fromB, toB } of gaps) {
    const replaced = a.slice(fromA, toA)
    const atoms = replaced.filter((node) => !node.isText && !tokensB!.has(token(node))).reverse()
    const models = [
      ...replaced.slice(0, MODELS),
      ...[a.at(fromA - 1), a.at(toA)].flatMap((leaf) => leaf?.node ?? []),
    ].filter((node) => node.isText)
    for (const node of b.slice(fromB, toB)) {
      const isEdit = !node.isText && !tokensA!.has(token(node)) && atoms.length > 0 && isEditOf(atoms.at(-1)!, node)
      const model = models.find((other) => looksAlike(other, node, schema)) ?? models[0]
      pieces.push({
        offset: fromB,
        node: isEdit
          ? mergeInlineNode(atoms.pop()!, node, schema)
          : restyled(node.mark(model?.marks ?? []), node, schema),
      })
    }
  }
  return pieces.sort((x, y) => x.offset - y.offset).map(({ node }) => node)
}
