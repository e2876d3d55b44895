/** How each type looks, here and on the clipboard. A type that the page does not know is a labelled block. */
import type { Attrs, DOMOutputSpec, Mark, Node, ParseRule } from 'prosemirror-model'
import { clip } from '../../document/errors.ts'
import { plainName } from '../../formats/plain-wording.ts'
import type { PageType } from '../../server/editor-backend/protocol.d.ts'
import { h } from '../plugins/dom.ts'

const TAGS: Record<string, string> = {
  paragraph: 'p',
  blockquote: 'blockquote',
  quote: 'blockquote',
  bulletList: 'ul',
  orderedList: 'ol',
  taskList: 'ul',
  listItem: 'li',
  taskItem: 'li',
  horizontalRule: 'hr',
  hardBreak: 'br',
  tableRow: 'tr',
  tableCell: 'td',
  tableHeader: 'th',
  tableBody: 'tbody',
  bold: 'strong',
  italic: 'em',
  strike: 's',
  code: 'code',
  source: 'code',
  underline: 'u',
  subscript: 'sub',
  superscript: 'sup',
  highlight: 'mark',
  backgroundColor: 'mark',
}
/** These show by their class alone. */
const PLAIN =
  /^(?:#run|block(?:Group|Container)|(?:bullet|numbered|check)ListItem|media(?:Single|Group)|details.*|database.*)$/

export const sortOf = ({ role, type }: PageType): string => role ?? type
export const specOf = (item: Node | Mark): PageType => item.type.spec as unknown as PageType
/** A container of a Markdown dialect, whose first child is the line that opens it. */
export const isCallout = (node: Node): boolean =>
  specOf(node).type === 'sourceContainer' || (!!node.firstChild && specOf(node.firstChild).type === 'titleLine')
export const isOutside = (href: unknown): href is string =>
  typeof href === 'string' && /^(?:https?:|mailto:)/i.test(href)
/** Where any other address leads is for Stet to say. */
const linkAttrs = (href: unknown): Attrs => ({
  ...(isOutside(href) ? { href, rel: 'noreferrer' } : { role: 'link' }),
  'data-href': String(href),
  title: String(href),
})
export const pageUrl = (document: string, field?: string): string =>
  `/?${new URLSearchParams({ document, ...(field && { field }) })}`

const colour = (property: string, value: unknown): string =>
  /^[#\w(),.% ]+$/.test(`${value ?? ''}`) && value !== 'default' ? `${property}:${value};` : ''
const labelIn = (attrs: Attrs): string =>
  ['label', 'text', 'latex', 'shortName', 'title', 'identifier', 'url', 'href', 'value', 'name']
    .map((name) => attrs[name])
    .find((value) => typeof value === 'string' && value) ?? ''

/** The page makes no request outside, so a picture from elsewhere shows as its address. */
function picture({ src, url, alt }: Attrs, tag: 'div' | 'span'): HTMLElement {
  const address = String(src ?? url ?? '')
  const standIn = (): HTMLElement => h('span', { class: 'chip' }, `Image: ${alt || clip(address, 80)}`)
  const isOwn = !/^(?:[a-z][a-z\d+.-]*:|\/|$)/i.test(address)
  const query = new URLSearchParams([
    ...new URLSearchParams(location.search),
    ['src', address.replace(/(?:%[\da-f]{2})+/gi, (code) => new URLSearchParams(`a=${code}`).get('a')!)],
  ])
  const image = h('img', { alt: alt ?? '', loading: 'lazy', onerror: () => image.replaceWith(standIn()) })
  if (isOwn || address.startsWith('data:image/')) image.src = isOwn ? `/page/picture?${query}` : address
  return h(tag, { class: 'picture' }, image.src ? image : standIn())
}

/** A container's look, by the first word of its opening line. */
function toneOf(opening: string): string {
  const word = /^\s*===|[a-z][\w-]*/i.exec(opening)?.[0].toLowerCase() ?? ''
  const tones = {
    tabs: /^(?:tabs|code-group|panel-tabset)$/,
    tab: /===|^tab(?:item)?$/,
    warning: /warn|caution|attention|important/,
    danger: /danger|error|fail|bug/,
    tip: /tip|success|hint|check/,
  }
  return Object.entries(tones).find(([, pattern]) => pattern.test(word))?.[0] ?? ''
}

function nodeLook(node: Node): DOMOutputSpec {
  const [spec, { attrs }] = [specOf(node), node]
  const [sort, hole] = [sortOf(spec), node.isLeaf ? [] : [0]]
  const align = attrs.textAlign ?? attrs.textAlignment ?? attrs.align
  const style = /^(?:center|right|justify)$/.test(align) ? `text-align:${align}` : undefined
  if (sort === 'unseen') return ['span']
  if (sort === 'del' && node.isLeaf) return ['del', { title: attrs.by }, attrs.words ?? '']
  if (sort === 'footnoteReference') return ['sup', String(attrs.identifier)]
  if (attrs.listLevel > 0)
    return ['div', { class: sort, style: `${style ?? ''};margin-left:${(Number(attrs.listLevel) + 1) * 1.5}em` }, 0]
  if (sort === 'heading') return [`h${/^[1-6]$/.test(attrs.level) ? attrs.level : 1}`, { style }, 0]
  if (sort === 'codeBlock' && node.isTextblock) return ['pre', { spellcheck: 'false' }, ['code', 0]]
  if (spec.type === 'frontMatter') return ['pre', { class: 'properties', spellcheck: 'false' }, 0]
  if (spec.type === 'literalBlock') return ['pre', { class: 'syntax', spellcheck: 'false' }, 0]
  if (spec.type === 'titleLine') return ['p', { class: 'title' }, 0]
  if (isCallout(node) || attrs.alert)
    return [
      'div',
      { class: `callout ${toneOf(attrs.alert ?? node.firstChild?.textContent ?? '')}`, 'data-alert': attrs.alert },
      0,
    ]
  if (sort === 'sourceBlock')
    return ['pre', { class: 'other', 'data-label': plainName(spec.type), spellcheck: 'false' }, ['code', 0]]
  if (sort === 'table' && !node.isLeaf) return ['div', { class: 'table' }, ['table', 0]]
  if ((sort === 'image' || (sort === 'media' && attrs.url)) && node.isLeaf)
    return picture(attrs, node.isInline ? 'span' : 'div')
  if (/^page(?:Link|Mention)$/.test(sort))
    return [
      node.isInline ? 'span' : 'p',
      ['a', { class: 'page-link', href: pageUrl(String(attrs.document)) }, `${attrs.icon ?? '↗'} ${attrs.label}`],
    ]
  if (sort === 'link' && !node.isLeaf) return ['a', linkAttrs(attrs.href), 0]
  if (TAGS[sort] && (!node.isLeaf || /^[hb]r$/.test(TAGS[sort]))) {
    const numbers = Object.entries({
      start: attrs.start ?? attrs.order,
      colspan: attrs.colspan,
      rowspan: attrs.rowspan,
    }).filter(([, value]) => Number.isInteger(value))
    return [
      TAGS[sort],
      { style, ...Object.fromEntries(numbers), class: sort === 'taskList' ? 'tasks' : undefined },
      ...hole,
    ]
  }
  if (PLAIN.test(sort))
    return ['div', { class: sort.replace('#', ''), style, 'data-property': attrs.property }, ...hole]
  const words = node.isLeaf
    ? [`${sort === 'mention' && attrs.label ? '@' : ''}${labelIn(attrs)}` || (node.isInline ? spec.type : '')]
    : hole
  return node.isInline
    ? ['span', { class: 'chip', title: spec.type }, ...words]
    : [
        'div',
        { class: 'other', 'data-label': sort === 'footnoteDefinition' ? `note ${attrs.label}` : plainName(spec.type) },
        ...words,
      ]
}

function markLook(mark: Mark): DOMOutputSpec {
  const [sort, { attrs }] = [sortOf(specOf(mark)), mark]
  if (sort === 'link') return ['a', linkAttrs(attrs.href), 0]
  if (specOf(mark).type === 'verbatim') return ['span', { class: attrs.kind ? `syntax ${attrs.kind}` : 'literal' }, 0]
  if (sort === 'ins' || sort === 'unseenWrapper') return ['span', 0]
  if (sort === 'hidden') return ['span', { class: 'hidden-text', title: 'Hidden text' }, 0]
  if (sort === 'textStyle')
    return ['span', { style: colour('color', attrs.color) + colour('background', attrs.backgroundColor) }, 0]
  if (TAGS[sort] === 'mark') return ['mark', { style: colour('background', attrs.color) }, 0]
  return TAGS[sort] ? [TAGS[sort], 0] : ['span', { class: 'other-mark', title: sort }, 0]
}

/** What is copied here carries its type and attributes, so that it is pasted whole. */
export function copiedLook(item: Node | Mark): DOMOutputSpec {
  const look = 'content' in item ? nodeLook(item) : markLook(item)
  const tag =
    Array.isArray(look) && !Array.isArray(look.at(-1))
      ? look[0]
      : 'content' in item && item.isInline
        ? 'span'
        : item.type.spec.code
          ? 'pre'
          : sortOf(specOf(item)) === 'table'
            ? 'table'
            : 'div'
  const attrs = {
    href: isOutside(item.attrs.href) ? item.attrs.href : undefined,
    'data-stet-type': item.type.name,
    'data-stet-attrs': JSON.stringify(item.attrs),
  }
  return [tag, attrs, ...('content' in item && item.isLeaf ? [] : [0])]
}

const rulesFor = (name: string): ParseRule[] => [
  { tag: `[data-stet-type="${name}"]`, getAttrs: ({ dataset }: HTMLElement) => JSON.parse(dataset.stetAttrs!) },
]

export function domSpecFor(type: PageType, isMark: boolean, name: string): object {
  if (name === 'doc' || name === 'text') return {}
  const sort = sortOf(type)
  if (isMark)
    return { toDOM: markLook, parseDOM: rulesFor(name), inclusive: sort !== 'link' && TAGS[sort] !== undefined }
  return {
    toDOM: nodeLook,
    parseDOM: rulesFor(name),
    // Otherwise typing would turn each line end in the block's text into a space.
    ...(/^(?:inline|text)\*$/.test(type.content ?? '') && { whitespace: 'pre' }),
    code: type.code || type.type === 'frontMatter',
    defining: sort !== 'paragraph',
    isolating: /^(?:table|database)/.test(sort),
    selectable: !/^(?:hardBreak|database.+)$/.test(sort),
  }
}
