/** The writer parses its own output again. This checks that the blocks it gets back are the ones it was given. */

import type { Mark, Node } from 'prosemirror-model'
import { attachedTo } from '../../document/containers.ts'
import { clip, StetError } from '../../document/errors.ts'
import { isLiteral } from '../../document/literals.ts'
import { attrsOf, createText, keyOf, marksOf, sameNode, typeOf, withChildren, withKeyOf } from '../../document/node.ts'
import { isCodeBlock, isFrontMatter, roleOf } from '../../document/schema/roles.ts'
import { readerText } from '../../document/text.ts'

export const cannotHold = (what: string): StetError =>
  new StetError('SCHEMA_VIOLATION', `Markdown cannot hold ${what}. Nothing was changed.`)

/** Attributes that only say how a thing is written, and values that Markdown takes for granted. */
const isImplied = (type: string, name: string, value: unknown): boolean =>
  value == null ||
  (value === '' && name !== 'href' && name !== 'src') ||
  (value === 1 && name !== 'level') ||
  value === false ||
  ['tight', 'align', 'indented', 'attached'].includes(name) ||
  (type === 'link' && name === 'label') ||
  (type === 'image' && name === 'identifier')

/** Types that Markdown writes alike: which it is follows from the content or the position. */
const SORTS: Partial<Record<string, string>> = { taskList: 'bulletList', tableHeader: 'tableCell' }

/** A string for comparing types and attributes. It ignores spelling: a link by reference equals the same link inline. */
export function markupKey(item: Node | Mark): string {
  const type = typeOf(item)
  const attrs = Object.entries(attrsOf(item)).filter(([name, value]) => !isImplied(type, name, value))
  return (SORTS[type] ?? type) + (attrs.length > 0 ? JSON.stringify(attrs.sort()) : '')
}

export const isEmphasis = (mark: Mark): boolean => ['bold', 'italic', 'strike'].includes(typeOf(mark))

/**
 * The same for inline content that means the same. Spaces look no different in bold, text that is kept verbatim is
 * text to other readers, and a line's indentation is no part of a tag. `isExact` also compares how marks nest.
 */
export function meaningOf(nodes: readonly Node[], isExact = false): string {
  let [meaning, current, beginsLine] = ['', '', false]
  const add = (text: string, marks: readonly Mark[]): void => {
    const keys = marks.map(markupKey)
    const style = (isExact ? keys : [...new Set(keys)].sort()).join()
    meaning += style === current ? text : `\0${style}\0${text}`
    current = style
  }
  for (const node of nodes) {
    const marks = marksOf(node).filter((mark) => typeOf(mark) !== 'verbatim')
    const isBreak = roleOf(node) === 'hardBreak'
    const forSpace = marks.filter((mark) => !isEmphasis(mark) && !(isBreak && typeOf(mark) !== 'link'))
    let text = node.text ?? (isBreak ? '\n' : `\0\ufffc${markupKey(node).replace(/\s/g, encodeURIComponent)}\0`)
    // Whether a line has a meaning follows from its words, so its ending is as good as a wrapped one.
    if (isLiteral(node) && node.isText) text = text.replace(/\n[ \t]*/g, ' ')
    const isHtml = marks.some((mark) => typeOf(mark) === 'html')
    if (isHtml) text = text.replace(beginsLine ? /(?<=^|\n)[ \t]+/g : /(?<=\n)[ \t]+/g, '')
    beginsLine = isHtml && (text === '' || text.endsWith('\n'))
    if (forSpace.length === marks.length) add(text, marks)
    else for (const [part, space] of text.matchAll(/(\s+)|\S+/g)) add(part, space ? forSpace : marks)
  }
  return meaning
}

/** The refusal for text that reads back as something else. */
function misread(meant: Node | undefined, found: Node | undefined): StetError {
  const describe = (node: Node | undefined): string =>
    node ? `the ${typeOf(node)} ${JSON.stringify(clip(readerText(node, 60), 60))}` : 'nothing'
  if (meant && isFrontMatter(meant))
    return cannotHold('front matter anywhere but at the start of the file, between its two fences')
  return cannotHold(`this: ${describe(meant)} would be read back as ${describe(found)}`)
}

/** Where the writer knowingly departed from the blocks it was given, so that the check can allow for it. */
export interface Intent {
  /** A textblock's inline content as it was meant, where the writer had to tidy it. */
  readonly tidied: ReadonlyMap<Node, readonly Node[]>
  /** The keys of the blocks that it put a separator before. */
  readonly separated: ReadonlySet<number>
  /** The block as it was before the change. */
  original(node: Node): Node | undefined
}

/** The blocks that were read back, with the keys of those that were meant. Throws if they differ. */
export function adoptAll(
  meant: readonly Node[],
  found: readonly Node[],
  intent: Intent,
  adoptOne: (meant: Node, index: number) => Node = (node, index) => adopt(node, found[index], intent),
): Node[] {
  const adopted: Node[] = []
  for (const node of meant) {
    if (intent.separated.has(keyOf(node)) && found[adopted.length]) adopted.push(found[adopted.length]!)
    adopted.push(adoptOne(node, adopted.length))
  }
  if (found.length > adopted.length) throw misread(meant.at(-1), found[adopted.length])
  return adopted
}

export function adopt(meant: Node, found: Node | undefined, intent: Intent): Node {
  if (!found || markupKey(meant) !== markupKey(found)) throw misread(meant, found)
  const content = intent.tidied.get(meant) ?? meant.children
  const asText = (nodes: readonly Node[]): readonly Node[] =>
    isCodeBlock(meant) ? nodes.map((node) => (node.isText ? createText(node.text!) : node)) : nodes
  if (meant.isTextblock && meaningOf(asText(content)) !== meaningOf(found.children)) throw misread(meant, found)
  const node = meant.isTextblock ? found : withChildren(found, adoptAll(content, found.children, intent))
  const original = intent.original(meant)
  // Which block a line is attached to may not show in the part of the file that was read back.
  if (original === meant && attachedTo(meant)) return meant
  const isOriginal =
    original && sameNode(original, node) && (node.isTextblock || withChildren(original, node.children) === original)
  return isOriginal ? original : withKeyOf(meant, node)
}
