/** The links that a document has, in every notation, and rewriting them where they stand. */

import type { Mark, Node } from 'prosemirror-model'
import { withAddresses } from '../document/addresses.ts'
import { type Block, closest, type Range, replaceBlocks, walk, wholeOf } from '../document/blocks.ts'
import { isRawTemplate } from '../document/containers.ts'
import { isLiteral } from '../document/literals.ts'
import { createText, typeOf, withChildren } from '../document/node.ts'
import { isCodeMark, isFrontMatter, roleOf, roleOfMark } from '../document/schema/roles.ts'
import { groupAdjacent } from '../document/sequence.ts'
import type { SourceText } from '../document/source.ts'
import { editText, inlineText, leavesOf, type Span } from '../document/text.ts'
import { WIKI_LINK } from '../document/visible.ts'

/**
 * How an address is meant. A generator rewrites `markdown` ones, and leaves `html` to the browser. A template's tag has a
 * `rooted` address, the path of a `source` file, or the `name` of a page or a `post`. A `mention`, as in an import, may be no link at all.
 */
export type LinkStyle = 'markdown' | 'html' | 'wiki' | 'rooted' | 'source' | 'name' | 'post' | 'mention'

export interface Link {
  readonly href: string
  readonly style: LinkStyle
  /** A wiki link with a definition, which says where it leads if its name does not. */
  readonly isDefined?: true | undefined
}

export interface WrittenLink extends Link {
  readonly block: Block
  /** In the block's text. */
  readonly offset: number
  /** Of a link by reference, or of a definition. */
  readonly label?: string | undefined
}

/** Gives another address, or undefined to leave the link as it is. */
export type LinkVisitor = (link: WrittenLink) => string | undefined

/** The group `href` is the address, and `anchor` the end of it where that stands apart. */
const pattern = (source: string, flags = ''): RegExp => new RegExp(source, `dg${flags}`)
const ANCHOR_AFTER = String.raw`(?<anchor>#[^\s)"'<>]*)?`

const IN_TEMPLATES: readonly (readonly [RegExp, LinkStyle])[] = [
  [pattern(String.raw`\{%-? *link +["']?(?<href>[^{}%"'\n]*?[^\s{}%"'])["']? *-?%\}${ANCHOR_AFTER}`), 'source'],
  [pattern(String.raw`\{%-? *post_url +(?<href>[^\s{}%]+) *-?%\}${ANCHOR_AFTER}`), 'post'],
  [
    pattern(
      String.raw`\{\{[<%] *(?:rel)?ref +(?:path=)?["\x60]?(?<href>(?<=["\x60])[^"\x60\n]+|[^\s"\x60=>%]+(?=[\s>%]))[^{}]*?[>%]\}\}${ANCHOR_AFTER}`,
    ),
    'name',
  ],
  [
    pattern(
      String.raw`\{\{-? *["'](?<href>[^"'\n]+)["'] *\| *(?:(?:relative|absolute)_url|prepend: *site\.baseurl) *-?\}\}${ANCHOR_AFTER}`,
    ),
    'rooted',
  ],
  [
    pattern(String.raw`(?<=\]\(|\]: {1,80})(?<href>(?:\{\{ *site\.(?:base)?url *\}\})+\/[^\s)"'{}]*)(?![^\s)])`),
    'html',
  ],
]
const IN_HTML: readonly (readonly [RegExp, LinkStyle])[] = [
  [
    pattern(
      String.raw`(?<=[\s:](?:href|src|poster|to|data) ?= ?(?<quote>["']))(?<!\s:\w+=.)(?<href>(?:(?!\k<quote>)[^\n])*)(?=\k<quote>)`,
      'i',
    ),
    'html',
  ],
  [pattern(String.raw`(?<=\s(?:href|src)=)(?<href>[^\s"'<>{}]+)(?=[\s>])`, 'i'), 'html'],
  [pattern(String.raw`(?<=\ssrcset=["'](?:[^"']{0,500}, {0,9})?)(?<href>[^\s"',]+)`, 'i'), 'html'],
]
const MENTIONS: readonly (readonly [RegExp, LinkStyle])[] = [
  [pattern(String.raw`(?:\bfrom |\bimport |\brequire\()["'](?<href>(?:\.\.?|@site)\/[^"'\n]+)["']`), 'mention'],
  [pattern(String.raw`\b(?:useBaseUrl|withBase)\(["'](?<href>[^"'\n]+)["']`), 'mention'],
  [
    pattern(
      String.raw`(?:^<<< +|<!--@include: *|\{\{< *include +|8<-+ +")(?<href>[^\s"#{}:>]+\.\w+(?:#[\p{L}\d_]+(?:-+[\p{L}\d_]+)*)?)`,
      'u',
    ),
    'mention',
  ],
]
const IN_FRONT_MATTER = pattern(
  String.raw`(?:(?:^[ \t-]*|[{,] *)(?:link|href|src|image|cover)[ \t]*[:=][ \t]*["']?(?=[\w./-]*[./])|[:-] +["']?(?=[\w./-]+\.mdx?(?:#[\w-]*)?["']?$))(?<href>[\w./#%-]+)(?=["']?(?: *[,}]| +#|$))`,
  'm',
)
/** To a reader this is no link, but Markdown that is kept as written may be taken for one. */
const IN_RAW_MARKDOWN = pattern(String.raw`(?<=\]\()(?<href>[^()\s{}]+)(?=[)\s])`)

/** What is shown as it is, or not at all. */
const INERT = /<!--(?!@)[\s\S]*?(?:-->|$)|%%[\s\S]*?%%|<(pre|code|style|textarea)\b[\s\S]*?<\/\1>/gi
const RAW = /\{%-? *raw *-?%\}[\s\S]*?(?:\{%-? *endraw *-?%\}|$)/g
const blanked = (text: string): string => ' '.repeat(text.length)

/** What `written` stands for at `offset` in some front matter, where quotes are escaped inside quotes. */
function unescaped(written: string, text: string, offset: number): string {
  if (!/''|\\/.test(written)) return written
  const quote = text.slice(text.lastIndexOf('\n', offset) + 1, offset).match(/["']/)?.[0]
  return quote === "'" ? written.replaceAll("''", "'") : quote ? written.replace(/\\(["\\])/g, '$1') : written
}

interface LinkInText extends Link, Span {
  readonly anchor?: Span | undefined
}

function linksInText(block: Block): LinkInText[] {
  const { node } = block
  const [type, isSource] = [typeOf(node), roleOf(node) === 'sourceBlock']
  if (!isSource && !node.children.some((child) => child.marks.some((mark) => roleOfMark(mark) === 'source'))) return []
  if (type === 'displayMath' || (type === 'literalBlock' && inlineText(node).includes('\n'))) return []
  const textWith = (isShown: (leaf: Node) => boolean): string =>
    leavesOf(node)
      .map(({ node: leaf }) => (isSource || isShown(leaf) ? inlineText(leaf) : blanked(inlineText(leaf))))
      .join('')
      .replace(INERT, blanked)
  const isCode = (leaf: Node): boolean => leaf.marks.some((mark) => roleOfMark(mark) === 'code')
  const [source, links] = [textWith((leaf) => leaf.marks.some(isCodeMark) && !isCode(leaf)), [] as LinkInText[]]
  const add = (text: string, expression: RegExp, style: LinkStyle): void => {
    for (const { indices, groups } of text.matchAll(expression)) {
      const { href = indices!.groups!.target, anchor } = indices!.groups!
      const written = (groups!.href ?? groups!.target!) + (groups!.anchor ?? '')
      const address =
        style === 'html'
          ? written.replaceAll('&amp;', '&')
          : type === 'frontMatter' && style === 'wiki'
            ? unescaped(written, text, href![0])
            : written
      links.push({
        href: address,
        style,
        from: href![0],
        to: href![1],
        anchor: anchor && { from: anchor[0], to: anchor[1] },
      })
    }
  }
  if (source.includes('[[') && (type === 'frontMatter' || !isSource))
    add(isSource ? source : textWith(isLiteral), WIKI_LINK, 'wiki')
  if (type === 'frontMatter') add(source, IN_FRONT_MATTER, 'mention')
  else {
    const isRaw = closest(block.parent, isRawTemplate)
    const templates = source.includes('{') && !isRaw ? textWith((leaf) => !isCode(leaf)).replace(RAW, blanked) : ''
    for (const [expression, style] of IN_TEMPLATES) add(templates, expression, style)
    for (const [expression, style] of [...IN_HTML, ...MENTIONS]) add(source, expression, style)
    if (isSource) add(source, IN_RAW_MARKDOWN, /^\s*<[^<>]*\smarkdown\b/.test(source) ? 'markdown' : 'mention')
  }
  // An attribute that holds a template's link is that link.
  return links
    .sort((a, b) => a.from - b.from || b.to - a.to)
    .filter(({ to, href }, n) => href.trim() !== '' && (links[n + 1]?.from ?? to) >= to)
}

/** In `[[Page#Outer#Inner]]`, the headings before the last are links too. */
function outerHeadings(link: Link, block: Block, offset: number, visit: LinkVisitor): (Span & { replace: string })[] {
  return [...link.href.matchAll(/(?<=#)[^#]+(?=#)/g)].flatMap(({ index, 0: heading }) => {
    const href = `${link.href.split('#')[0]}#${heading}`
    const replace = visit({ ...link, href, block, offset })?.split('#')[1]
    return replace ? { from: offset + index, to: offset + index + heading.length, replace } : []
  })
}

function withLinksInText(block: Block, node: Node, visit: LinkVisitor, source: SourceText | undefined): Node {
  const edits = linksInText(block).flatMap(({ from, to, anchor, ...link }) => {
    const href = visit({ ...link, block, offset: from })
    if (href === undefined || href === link.href)
      return link.style === 'wiki' ? outerHeadings(link, block, from, visit) : []
    const [quoted, cut] = [
      href.replace(/["'<>]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`),
      href.indexOf('#'),
    ]
    if (!anchor) return { from, to, replace: link.style === 'wiki' ? href : quoted }
    return [
      { from, to, replace: cut < 0 ? href : href.slice(0, cut) },
      { ...anchor, replace: cut < 0 ? '' : href.slice(cut) },
    ]
  })
  if (edits.length === 0) return node
  if (isFrontMatter(node) && source)
    return withChildren(node, [createText(source.replaceInFrontMatter(inlineText(node), edits))])
  const insert =
    (text: string) =>
    (marks: readonly Mark[]): Node[] =>
      text ? [createText(text, marks)] : []
  return editText(
    node,
    edits.map(({ from, to, replace }) => ({ from, to, host: from, insert: insert(replace) })),
  )
}

/** The document with the links in `range` as `visit` gives them. */
export function mapLinks(doc: Node, visit: LinkVisitor, source?: SourceText, range: Range = wholeOf(doc)): Node {
  const [innermost, outer]: [[Block, Node][], [Block, Node][]] = [[], []]
  walk(range, (block) => {
    const addressed = withAddresses(block.node, (href, { label, identifier = label }, offset) =>
      visit({ href, style: 'markdown', block, offset, label: (identifier ?? undefined) as string | undefined }),
    )
    const node = block.node.isTextblock ? withLinksInText(block, addressed, visit, source) : addressed
    if (node !== block.node) (node.isTextblock || node.childCount === 0 ? innermost : outer).push([block, node])
  })
  // A block with an address and blocks inside it is replaced first, so that changes to those are kept.
  const changed = outer.reduce((result, pair) => replaceBlocks(result, [pair]), doc)
  return innermost.length > 0 ? replaceBlocks(changed, innermost) : changed
}

export function linksIn(doc: Node, range?: Range): WrittenLink[] {
  const links: WrittenLink[] = []
  mapLinks(doc, (link) => void links.push(link), undefined, range)
  const labels = new Set(links.flatMap(({ label }) => label?.toLowerCase().split('|')[0] ?? []))
  const inOrder = groupAdjacent(links, (link, first) => link.block === first.block).flatMap((own) =>
    own.sort((a, b) => a.offset - b.offset),
  )
  return inOrder.map((link) =>
    link.style === 'wiki' && labels.has(link.href.toLowerCase()) ? { ...link, isDefined: true } : link,
  )
}
