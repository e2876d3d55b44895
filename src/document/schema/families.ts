/** The schemas that Stet recognises. Each says which types new content gets, and where they may stand. */

import type { MarkSpec, NodeSpec } from 'prosemirror-model'
import type { Attrs, Markup } from '../node.ts'
import { atom, attrs, block, cell, code, FLAT_ALIASES, mark, part, text } from './specs.ts'
import type { Traits } from './traits.ts'
import { word } from './word.ts'

/** What a node or mark with these attributes is in the common form, if that has a counterpart. */
type ToCommon = Readonly<Record<string, (attrs: Attrs) => Markup | undefined>>

export interface Family {
  readonly name: string
  readonly nodes: Record<string, NodeSpec>
  readonly marks: Record<string, MarkSpec>
  readonly traits?: Partial<Traits>
  /** Types that not even a minimal editor of the family can be assumed to have. All others are its starter set. */
  readonly optional: RegExp
  /** The attribute that holds a fresh UUID in each new node that declares it. */
  readonly idAttr?: string
  /** What its attributes may hold, by `type.name`. */
  readonly values?: Readonly<Record<string, RegExp>>
  /** Attributes that shorthand leaves out. */
  readonly unshown?: RegExp
  /** Its types for things that other families build differently. */
  readonly aliases?: Readonly<Record<string, string>>
  readonly markAliases?: Readonly<Record<string, Markup>>
  /** The node that goes around a new picture, and the attributes that the picture gets. */
  readonly imageFrame?: Markup & { readonly imageAttrs: Attrs }
  readonly toCommon?: { readonly [sort in 'textblocks' | 'containers' | 'marks']?: ToCommon }
}

/** Stet's own nodes. docs/databases.md describes them. */
export const databaseNodes: Record<string, NodeSpec> = {
  database: block('databaseHeader databaseRow*', {
    id: null,
    title: null,
    locked: false,
    form: null,
    calendarSync: null,
  }),
  databaseHeader: part('databaseProperty*'),
  databaseProperty: part('', { id: null, name: null, type: null, options: null, steps: null, autofill: null }),
  databaseRow: part('(databaseText | databaseValue)* databasePage', { id: null }),
  databaseText: part('inline*', { row: null, property: null }),
  databaseValue: part('', { row: null, property: null, value: null }),
  databasePage: part('block*', { row: null }),
  pageLink: block('', { document: null, label: null, icon: null }),
  pageMention: atom({ document: null, label: null, icon: null }),
}

const tiptap: Family = {
  name: 'Tiptap',
  optional: /^(?:task|table|details|image|mention|highlight|textStyle|su\w+script|database|page)|Math$/,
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
    ...databaseNodes,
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

/** ProseMirror wants a default wherever it may have to make a node itself, so "none" is spelled `undefined`. */
const required = (spec: NodeSpec | MarkSpec, ...names: string[]): NodeSpec & MarkSpec =>
  ({
    ...spec,
    attrs: { ...spec.attrs, ...attrs(Object.fromEntries(names.map((name) => [name, undefined]))) },
  }) as NodeSpec & MarkSpec

/** Holds any of these blocks, without the marks that align or indent a block elsewhere. */
const holding = (types: string, defaults = {}): NodeSpec => ({
  ...block(`(${types.replaceAll(' ', ' | ')})+`, defaults),
  marks: '',
})
const ungrouped = ({ group: _, ...spec }: NodeSpec): NodeSpec => spec
const IN_QUOTE = 'paragraph bulletList orderedList codeBlock mediaSingle mediaGroup extension'
const IN_PANEL = `${IN_QUOTE} heading taskList decisionList rule`
const IN_CELL = `${IN_PANEL} panel blockquote blockCard embedCard`
const adfCell = cell(holding(`${IN_CELL} nestedExpand`).content!, { background: null })

/** The kind of a GitHub alert, by the type of a panel. */
const ALERTS = new Map(Object.entries({ tip: 'TIP', success: 'TIP', warning: 'WARNING', error: 'CAUTION' }))
const expand = ({ title }: Attrs): Markup => ({ type: 'details', attrs: { summary: title } })
/** ADF has `color` where BlockNote has `stringValue`. */
const colors: ToCommon = {
  textColor: ({ color, stringValue }) => ({ type: 'textStyle', attrs: { color: color ?? stringValue } }),
  backgroundColor: ({ color, stringValue }) => ({ type: 'highlight', attrs: { color: color ?? stringValue } }),
}

const adf: Family = {
  name: 'Atlassian ADF',
  optional:
    /^(?!(?:doc|paragraph|heading|blockquote|\w+edList|bulletList|listItem|codeBlock|rule|hardBreak|text|link|em|strong|strike|underline|textColor|code)$)/,
  idAttr: 'localId',
  traits: { strictAttrs: true, marksOnlyText: true, subtasksFollow: true },
  values: {
    'panel.panelType': /^(?:info|note|tip|warning|error|success|custom)$/,
    'textColor.color': /^#[\da-f]{6}$/i,
    'backgroundColor.color': /^#[\da-f]{6}$/i,
    'status.color': /^(?:neutral|purple|blue|red|yellow|green|#[\da-fA-F]{6})$/,
    'subsup.type': /^(?:sub|sup)$/,
  },
  aliases: { image: 'media' },
  markAliases: {
    subscript: { type: 'subsup', attrs: { type: 'sub' } },
    superscript: { type: 'subsup', attrs: { type: 'sup' } },
    highlight: { type: 'backgroundColor', attrs: { color: '#fff0b3' } },
  },
  imageFrame: { type: 'mediaSingle', attrs: { layout: 'center' }, imageAttrs: { type: 'external' } },
  toCommon: {
    textblocks: { caption: (attrs) => ({ type: 'paragraph', attrs }) },
    containers: {
      panel: ({ panelType }) => ({ type: 'blockquote', attrs: { alert: ALERTS.get(String(panelType)) ?? 'NOTE' } }),
      expand,
      nestedExpand: expand,
      mediaSingle: () => ({ type: 'blockGroup' }),
      media: ({ url }) => (url ? { type: 'image' } : undefined),
    },
    marks: { ...colors, subsup: ({ type }) => ({ type: type === 'sub' ? 'subscript' : 'superscript' }) },
  },
  nodes: {
    doc: part('(block | layoutSection)*'),
    paragraph: block('inline*'),
    heading: block('inline*', { level: 1 }),
    blockquote: holding(IN_QUOTE),
    bulletList: block('listItem+'),
    orderedList: block('listItem+', { order: 1 }),
    listItem: ungrouped(holding('paragraph codeBlock bulletList orderedList taskList mediaSingle extension')),
    taskList: block('taskItem (taskItem | taskList)*', { localId: null }),
    taskItem: part('inline*', { localId: null, state: 'TODO' }),
    decisionList: block('decisionItem+', { localId: null }),
    decisionItem: required(part('inline*', { localId: null }), 'state'),
    codeBlock: code({ language: null }),
    rule: block(''),
    panel: required(holding(`${IN_PANEL} blockCard`), 'panelType'),
    expand: holding(`${IN_CELL} table nestedExpand`, { title: null }),
    nestedExpand: required(ungrouped(holding(`${IN_PANEL} panel blockquote`)), 'title'),
    layoutSection: part('layoutColumn{2,}'),
    layoutColumn: required(part('block+'), 'width'),
    mediaSingle: block('media caption?', { layout: null }),
    mediaGroup: block('media+'),
    media: required(part('', { url: null, alt: null, id: null, collection: null }), 'type'),
    caption: part('inline*'),
    blockCard: block('', { url: null }),
    embedCard: required(block(''), 'url', 'layout'),
    extension: required(block(''), 'extensionKey', 'extensionType'),
    bodiedExtension: required(holding(`${IN_CELL} table`), 'extensionKey', 'extensionType'),
    table: block('tableRow+'),
    tableRow: part('(tableCell | tableHeader)*'),
    tableCell: adfCell,
    tableHeader: adfCell,
    mention: required(atom({ text: null }), 'id'),
    status: required(atom(), 'text', 'color'),
    inlineCard: atom({ url: null }),
    hardBreak: atom(),
    text,
  },
  marks: {
    link: mark({ href: null, title: null }),
    em: mark(),
    strong: mark(),
    strike: mark(),
    underline: mark(),
    subsup: required(mark(), 'type'),
    textColor: required(mark(), 'color'),
    backgroundColor: required(mark(), 'color'),
    code: { excludes: 'code em strong strike underline subsup textColor backgroundColor' },
  },
}

const styled = (defaults = {}): NodeSpec =>
  block('inline*', { backgroundColor: 'default', textColor: 'default', textAlignment: 'left', ...defaults })
const linked = block('', { url: '', name: '', caption: '' })

const blockNote: Family = {
  name: 'BlockNote',
  optional: /^(?:table|codeBlock|checkListItem|quote|divider|image|video|audio|file)/,
  idAttr: 'id',
  aliases: FLAT_ALIASES,
  toCommon: { textblocks: { quote: (attrs) => ({ type: 'blockquote', attrs }) }, marks: colors },
  nodes: {
    doc: part('blockGroup'),
    blockGroup: part('blockContainer+'),
    blockContainer: part('block blockGroup?', { id: null }),
    paragraph: styled(),
    heading: styled({ level: 1 }),
    bulletListItem: styled(),
    numberedListItem: styled({ start: null }),
    checkListItem: styled({ checked: false }),
    quote: block('inline*', { backgroundColor: 'default', textColor: 'default' }),
    codeBlock: code({ language: 'text' }),
    divider: block(''),
    image: linked,
    video: linked,
    audio: linked,
    file: linked,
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

const items = (defaults = {}): NodeSpec => block('(listItem | taskItem)+', { tight: true, ...defaults })
const pipeCell = part('paragraph', { colspan: 1, rowspan: 1, align: null })
const nesting: MarkSpec = { excludes: '' }

/** What a Markdown file can hold. It is never recognised: the file's name tells. */
export const markdown: Family = {
  name: 'Markdown',
  optional: /$^/,
  traits: {
    fixedByFormat: true,
    keepsSource: true,
    hasNotes: true,
    dropsBlanks: true,
    mixesTasks: true,
    pipeTables: true,
  },
  nodes: {
    doc: part('frontMatter? block*'),
    paragraph: block('inline*'),
    heading: block('inline*', { level: 1 }),
    blockquote: block('block*', { alert: null }),
    bulletList: items(),
    orderedList: items({ start: 1 }),
    taskList: items(),
    listItem: part('block+'),
    taskItem: part('paragraph block*', { checked: false, symbol: null }),
    codeBlock: code({ language: null }),
    horizontalRule: block(''),
    table: block('tableRow+'),
    tableRow: part('(tableCell | tableHeader)+'),
    tableCell: pipeCell,
    tableHeader: pipeCell,
    frontMatter: { content: 'text*', marks: '' },
    htmlBlock: code(),
    displayMath: code(),
    rawBlock: code(),
    literalBlock: code({ attached: null }),
    sourceContainer: block('block+', { closed: false, indented: false }),
    titleLine: block('inline*'),
    definition: block('block*', { marker: ':   ' }),
    linkDefinition: block('', { label: '', href: '', title: null }),
    footnoteDefinition: block('block*', { label: '' }),
    image: atom({ src: null, alt: null, title: null, identifier: null }),
    inlineMath: atom({ latex: '' }),
    footnoteReference: atom({ identifier: '' }),
    htmlTag: atom({ value: '' }),
    emptyLink: atom({ href: '', title: null }),
    hardBreak: atom(),
    text,
  },
  marks: {
    link: mark({ href: null, title: null, label: null }),
    italic: nesting,
    bold: nesting,
    strike: nesting,
    code: mark(),
    html: mark(),
    verbatim: mark({ kind: null }),
  },
}

export type FamilyHint = 'adf' | 'basic' | 'markdown' | 'word'

/** Only ADF numbers its documents' format, which tells even where the content is just paragraphs. */
export const hintOfRoot = (root: Attrs): FamilyHint | undefined =>
  typeof root.version === 'number' ? 'adf' : undefined

/** Every family's table is asked, since a document may hold a block that was pasted from another editor. */
export function inCommonForm(
  sort: keyof NonNullable<Family['toCommon']>,
  type: string,
  attrs: Attrs,
): Markup | undefined {
  const family = [adf, blockNote].find(({ toCommon }) => Object.hasOwn(toCommon?.[sort] ?? {}, type))
  return family?.toCommon?.[sort]?.[type]?.(attrs)
}

/** The family that knows most of these types. Ties go to the likely one, or else to Tiptap. */
export function recognise(nodeTypes: Iterable<string>, markTypes: Iterable<string>, likely?: FamilyHint): Family {
  if (likely === 'markdown' || likely === 'word') return { markdown, word }[likely]
  const [nodes, marks] = [[...nodeTypes], [...markTypes]]
  const score = (family: Family): number =>
    nodes.filter((type) => Object.hasOwn(family.nodes, type)).length +
    marks.filter((type) => Object.hasOwn(family.marks, type)).length
  if (nodes.includes('blockContainer')) return blockNote
  const candidates = [likely ? { adf, basic }[likely] : tiptap, tiptap, basic, tiptap1, adf]
  return candidates.reduce((best, family) => (score(family) > score(best) ? family : best))
}
