/** What a Word file can hold. Its lists are flat, as Word's are: an item is a paragraph with a level. */
import type { Node, NodeSpec } from 'prosemirror-model'
import { markupOf, typeOf } from '../node.ts'
import { atom, block, cell, FLAT_ALIASES, mark, part, text } from './specs.ts'

/** The type of the nodes that no read shows, such as a bookmark. */
export const UNSEEN = 'unseen'
/** Likewise for marks, such as a content control. */
export const WRAPPER = 'unseenWrapper'
/** The type of the node for text that a tracked change has deleted. Reads show its `words`, but it has no text. */
export const REMOVED = 'del'

/** A marker, or text that a tracked change has deleted. A stored tree could have types of these names, but no `xml`. */
export const isUnseen = (node: Node): boolean =>
  (typeOf(node) === UNSEEN || typeOf(node) === REMOVED) && markupOf(node).extra?.xml !== undefined

/** A header, a footer or a note. These follow the body. */
export const isStory = (node: Node): boolean =>
  /^(?:header|footer|footnoteDefinition)$/.test(typeOf(node)) && markupOf(node).extra?.story !== undefined

export const endOfBody = ({ children }: Node): number => children.findLastIndex((child) => !isStory(child)) + 1
export const bodyBlocksOf = (doc: Node): readonly Node[] => doc.children.slice(0, endOfBody(doc))
export const storiesOf = (doc: Node): readonly Node[] => doc.children.slice(endOfBody(doc))

/** `depth` and `start` are only in content that is about to be written, and say how it was nested and numbered. */
const paragraph = (more = {}): NodeSpec =>
  block('inline*', { ...more, style: null, textAlign: null, deletedBy: null, endsSection: null, depth: null })
const item = (more = {}): NodeSpec => paragraph({ ...more, listLevel: null, start: null })
const marked = (spec: NodeSpec): NodeSpec => ({ ...spec, marks: '_' })

export const word = {
  name: 'Word',
  optional: /$^/,
  traits: { fixedByFormat: true, listLevels: true, embedsPictures: true, hasNotes: true, takesTemplates: true },
  unshown: /^(?:style|textAlign|listLevel|depth|start)$/,
  aliases: FLAT_ALIASES,
  nodes: {
    doc: marked(part('block*')),
    paragraph: paragraph(),
    heading: paragraph({ level: 1 }),
    bulletListItem: item(),
    numberedListItem: item(),
    checkListItem: item({ checked: false }),
    quote: paragraph(),
    codeBlock: paragraph({ language: null }),
    horizontalRule: block(''),
    blockMath: block('', { latex: '' }),
    table: marked(block('tableRow+')),
    tableRow: marked(part('(tableCell | tableHeader)*')),
    tableCell: marked(cell('block+')),
    tableHeader: marked(cell('block+')),
    textBox: marked(block('block*')),
    header: marked(block('block*', { on: null })),
    footer: marked(block('block*', { on: null })),
    footnoteDefinition: marked(block('block*', { label: '' })),
    embedded: block(''),
    image: atom({ src: null, alt: null, title: null }),
    inlineMath: atom({ latex: '' }),
    footnoteReference: atom({ identifier: '' }),
    hardBreak: atom(),
    pageBreak: atom(),
    symbol: atom({ text: null }),
    object: atom({ alt: null }),
    [REMOVED]: atom({ by: null, words: null }),
    [UNSEEN]: atom(),
    text,
  },
  marks: {
    link: mark({ href: null, title: null }),
    ins: { ...mark({ by: null }), excludes: '' },
    [WRAPPER]: { excludes: '' },
    textStyle: mark({ color: null, backgroundColor: null, fontFamily: null, fontSize: null }),
    bold: mark(),
    italic: mark(),
    strike: mark(),
    hidden: mark(),
    underline: mark(),
    superscript: { excludes: 'superscript subscript' },
    subscript: { excludes: 'superscript subscript' },
    code: mark(),
    highlight: mark({ color: null }),
  },
}
