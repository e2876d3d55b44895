/** The schemas that Stet recognises. Each says which types new content gets, and where they may stand. */
import type { AttributeSpec, MarkSpec, NodeSpec } from 'prosemirror-model'

export interface Family {
  readonly name: string
  readonly nodes: Record<string, NodeSpec>
  readonly marks: Record<string, MarkSpec>
  /** Types that not even a minimal editor of the family can be assumed to have. All others are its starter set. */
  readonly optional: RegExp
  /** The attribute that holds a fresh UUID in each new node that declares it. */
  readonly idAttr?: string
  /** An attribute without a value is left out, where other families store null. */
  readonly omitsNull?: boolean
}

function attrs(defaults: Record<string, unknown>): Record<string, AttributeSpec> {
  return Object.fromEntries(Object.entries(defaults).map(([name, value]) => [name, { default: value }]))
}

const block = (content: string, defaults = {}): NodeSpec => ({ group: 'block', content, attrs: attrs(defaults) })
const part = (content: string, defaults = {}): NodeSpec => ({ content, attrs: attrs(defaults) })
const atom = (defaults = {}): NodeSpec => ({ group: 'inline', inline: true, attrs: attrs(defaults) })
const mark = (defaults = {}): MarkSpec => ({ attrs: attrs(defaults) })
const code = (defaults = {}): NodeSpec => ({ ...block('text*', defaults), marks: '', code: true })
const cell = (content: string): NodeSpec => part(content, { colspan: 1, rowspan: 1, colwidth: null })
const text: NodeSpec = { group: 'inline' }

const tiptap: Family = {
  name: 'Tiptap',
  optional: /^(?:task|table|details|image|mention|highlight|textStyle|su\w+script)|Math$/,
  nodes: {
    doc: part('block+'),
    paragraph: block('inline*', { textAlign: null }),
    heading: block('inline*', { level: 1, textAlign: null }),
    blockquote: block('block+'),
    bulletList: block('listItem+'),
    orderedList: block('listItem+', { start: 1 }),
    listItem: part('paragraph block*'),
    taskList: block('taskItem+'),
    taskItem: part('paragraph block*', { checked: false }),
    codeBlock: code({ language: null }),
    horizontalRule: block(''),
    image: block('', { src: null, alt: null, title: null, width: null, height: null }),
    table: block('tableRow+'),
    tableRow: part('(tableCell | tableHeader)*'),
    tableCell: cell('block+'),
    tableHeader: cell('block+'),
    details: block('detailsSummary detailsContent', { open: false }),
    detailsSummary: part('text*'),
    detailsContent: part('block+'),
    blockMath: block('', { latex: '' }),
    inlineMath: atom({ latex: '' }),
    mention: atom({ id: null, label: null, mentionSuggestionChar: '@' }),
    hardBreak: atom(),
    text,
  },
  marks: {
    link: mark({ href: null, title: null, target: '_blank', rel: 'noopener noreferrer nofollow', class: null }),
    bold: mark(),
    italic: mark(),
    strike: mark(),
    underline: mark(),
    code: { excludes: '_' },
    highlight: mark({ color: null }),
    textStyle: mark({ color: null, backgroundColor: null, fontFamily: null, fontSize: null }),
    subscript: mark(),
    superscript: mark(),
  },
}

const basic: Family = {
  name: 'ProseMirror basic',
  optional: /^table|list/,
  nodes: {
    doc: part('block+'),
    paragraph: block('inline*'),
    heading: block('inline*', { level: 1 }),
    blockquote: block('block+'),
    bullet_list: block('list_item+'),
    ordered_list: block('list_item+', { order: 1 }),
    list_item: part('paragraph block*'),
    code_block: code({ params: '' }),
    horizontal_rule: block(''),
    table: block('table_row+'),
    table_row: part('(table_cell | table_header)*'),
    table_cell: cell('block+'),
    table_header: cell('block+'),
    image: atom({ src: null, alt: null, title: null }),
    hard_break: atom(),
    text,
  },
  marks: { link: mark({ href: null, title: null }), em: mark(), strong: mark(), code: mark() },
}

const tiptap1: Family = {
  name: 'Tiptap 1',
  optional: /^(?:table|todo|image|link|strike|underline)/,
  nodes: {
    ...basic.nodes,
    code_block: code({ language: null }),
    todo_list: block('todo_item+'),
    todo_item: part('(paragraph | todo_list)+', { done: false }),
  },
  marks: { link: mark({ href: null }), bold: mark(), italic: mark(), strike: mark(), underline: mark(), code: mark() },
}

const adf: Family = {
  name: 'Atlassian ADF',
  optional: /^(?:table|task|panel|mention)/,
  idAttr: 'localId',
  omitsNull: true,
  nodes: {
    doc: part('block*'),
    paragraph: block('inline*'),
    heading: block('inline*', { level: 1 }),
    blockquote: block('(paragraph | bulletList | orderedList | codeBlock)+'),
    bulletList: block('listItem+'),
    orderedList: block('listItem+', { order: 1 }),
    listItem: part('(paragraph | codeBlock) (paragraph | bulletList | orderedList | taskList | codeBlock)*'),
    taskList: block('taskItem (taskItem | taskList)*', { localId: null }),
    taskItem: part('inline*', { localId: null, state: 'TODO' }),
    codeBlock: code({ language: null }),
    rule: block(''),
    panel: block('(paragraph | heading | bulletList | orderedList | taskList | codeBlock | rule)+', {
      panelType: null,
    }),
    table: block('tableRow+'),
    tableRow: part('(tableCell | tableHeader)*'),
    tableCell: cell('block+'),
    tableHeader: cell('block+'),
    mention: atom({ id: null, text: null }),
    hardBreak: atom(),
    text,
  },
  marks: {
    link: mark({ href: null, title: null }),
    em: mark(),
    strong: mark(),
    strike: mark(),
    underline: mark(),
    textColor: mark({ color: null }),
    code: { excludes: 'code em strong strike underline textColor' },
  },
}

const blockNote: Family = {
  name: 'BlockNote',
  optional: /^(?:table|codeBlock|checkListItem)/,
  idAttr: 'id',
  nodes: {
    doc: part('blockGroup'),
    blockGroup: part('blockContainer+'),
    blockContainer: part('block blockGroup?', { id: null }),
    paragraph: block('inline*', { textAlignment: 'left' }),
    heading: block('inline*', { level: 1, textAlignment: 'left' }),
    bulletListItem: block('inline*'),
    numberedListItem: block('inline*'),
    checkListItem: block('inline*', { checked: false }),
    codeBlock: code({ language: 'text' }),
    table: block('tableRow+'),
    tableRow: part('(tableCell | tableHeader)+'),
    tableCell: cell('tableParagraph+'),
    tableHeader: cell('tableParagraph+'),
    tableParagraph: part('inline*'),
    hardBreak: atom(),
    text,
  },
  marks: {
    link: mark({ href: null }),
    bold: mark(),
    italic: mark(),
    strike: mark(),
    underline: mark(),
    code: { excludes: '_' },
  },
}

/** The family that knows most of these types. Ties go to the likely one, or else to Tiptap. */
export function recognise(nodeTypes: Iterable<string>, markTypes: Iterable<string>, likely?: 'adf' | 'basic'): Family {
  const [nodes, marks] = [[...nodeTypes], [...markTypes]]
  const score = (family: Family): number =>
    nodes.filter((type) => Object.hasOwn(family.nodes, type)).length +
    marks.filter((type) => Object.hasOwn(family.marks, type)).length
  if (nodes.includes('blockContainer')) return blockNote
  const candidates = [likely ? { adf, basic }[likely] : tiptap, tiptap, basic, tiptap1, adf]
  return candidates.reduce((best, family) => (score(family) > score(best) ? family : best))
}
