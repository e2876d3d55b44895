/** Blocks as HTML. Text is escaped by the serialiser, and a Markdown file's own HTML is sanitised. */

import type { Element, ElementContent, Properties } from 'hast'
import { toHtml } from 'hast-util-to-html'
import type { Mark, Node } from 'prosemirror-model'
import { type Block, siblingOf } from '../../document/blocks.ts'
import { clip } from '../../document/errors.ts'
import { flatItemType, followsFlatItem, itemNumber } from '../../document/flat-lists.ts'
import { spanOf } from '../../document/grid.ts'
import { attrsOf, marksOf, sameMarkup, typeOf, withAttrs } from '../../document/node.ts'
import { isUnsafeLink, isUnsafeSource } from '../../document/safety.ts'
import { isParagraph } from '../../document/schema/roles.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { inlineText } from '../../document/text.ts'
import { standInFor, toCommon } from '../conversion/common.ts'
import type { CustomBlocks } from '../custom-blocks.ts'
import { WRAP } from '../markdown/read-inline.ts'
import { isColour, parseHtml, sanitizeHtml } from './parse.ts'
import { element } from './styles.ts'

const TAGS = new Map(
  Object.entries({
    paragraph: 'p',
    blockquote: 'blockquote',
    bulletList: 'ul',
    taskList: 'ul',
    orderedList: 'ol',
    listItem: 'li',
    taskItem: 'li',
    horizontalRule: 'hr',
    table: 'table',
    tableRow: 'tr',
    tableCell: 'td',
    tableHeader: 'th',
    details: 'details',
    detailsSummary: 'summary',
    bold: 'strong',
    italic: 'em',
    strike: 's',
    underline: 'u',
    code: 'code',
    subscript: 'sub',
    superscript: 'sup',
    highlight: 'mark',
    textStyle: 'span',
  }),
)

const text = (value: string): ElementContent => ({ type: 'text', value })
/** Marks the place of raw HTML, which `toHtml` writes as it is. */
const raw = (value: string): ElementContent => ({ type: 'raw', value }) as unknown as ElementContent
const scalar = (value: unknown): string | undefined =>
  typeof value === 'string' || typeof value === 'number' ? String(value) : undefined
const onLines = (blocks: ElementContent[]): ElementContent[] => [
  ...blocks.flatMap((block) => [text('\n'), block]),
  text('\n'),
]

class HtmlWriter {
  hasRaw = false

  constructor(private readonly warn: (message: string) => void) {}

  private raw(value: string): ElementContent {
    this.hasRaw = true
    return raw(value)
  }

  private address(value: unknown, isUnsafe: (address: string) => boolean): string | undefined {
    if (typeof value !== 'string' || !isUnsafe(value)) return scalar(value)
    this.warn(`The address ${clip(value, 40)} could run a script, and was left out.`)
    return undefined
  }

  private unknown(tagName: string, item: Node | Mark, children: ElementContent[]): Element {
    this.warn(
      `HTML has no element for ${typeOf(item)}, so it is a <${tagName}> with that data-type and without its attributes.`,
    )
    return element(tagName, children, { dataType: typeOf(item) })
  }

  private standIn(node: Node): ElementContent[] {
    const { text: label, href } = standInFor(node)
    return [href ? element('a', [text(label)], { href: this.address(href, isUnsafeLink) }) : text(label)]
  }

  blocks(nodes: readonly Node[]): ElementContent[] {
    return nodes.flatMap((node) => this.block(node))
  }

  private block(node: Node): ElementContent[] {
    const type = typeOf(node)
    const { level, language, latex, textAlign, align, start, alert, checked, open } = attrsOf(node)
    if (type === 'linkDefinition') return []
    if (type === 'frontMatter') {
      this.warn('HTML has no front matter, so that was left out.')
      return []
    }
    if (type === 'htmlBlock') return [this.raw(inlineText(node))]
    if (type === 'blockMath')
      return [element('div', [text(String(latex))], { dataType: 'block-math', dataLatex: String(latex) })]
    if (type === 'codeBlock') {
      const [name] = String(language ?? '').split(/\s/)
      return [
        element('pre', [element('code', [text(inlineText(node))], name ? { className: [`language-${name}`] } : {})]),
      ]
    }
    const children = node.isTextblock ? this.inline(node.children) : this.inside(node)
    if (type === 'detailsContent') return children
    const tagName = type === 'heading' ? `h${/^[1-6]$/.exec(String(level))?.[0] ?? 1}` : TAGS.get(type)
    if (!tagName) return [this.unknown('div', node, node.childCount > 0 ? children : this.standIn(node))]
    if (type === 'taskItem')
      children.unshift(element('input', [], { type: 'checkbox', disabled: true, checked: checked === true }), text(' '))
    const alignment = /^(?:left|center|right|justify)$/.exec(String(textAlign ?? align))?.[0]
    const span = (name: 'colspan' | 'rowspan'): number | undefined =>
      spanOf(node, name) > 1 ? spanOf(node, name) : undefined
    const properties: Properties = {
      style: alignment && `text-align: ${alignment}`,
      start: typeof start === 'number' ? start : undefined,
      dataAlert: scalar(alert),
      open: open === true,
      colSpan: span('colspan'),
      rowSpan: span('rowspan'),
    }
    return [element(tagName, children, properties)]
  }

  /** An item or a cell with one plain paragraph holds its text directly. */
  private inside(node: Node): ElementContent[] {
    const [first, ...rest] = node.children
    const isBare =
      /Item$|^table(?:Cell|Header)$/.test(typeOf(node)) &&
      first &&
      isParagraph(first) &&
      !attrsOf(first).textAlign &&
      !rest.some(isParagraph)
    if (isBare) return [...this.inline(first.children), ...(rest.length > 0 ? onLines(this.blocks(rest)) : [])]
    const blocks = this.blocks(node.children)
    return typeOf(node) === 'tableRow' || typeOf(node) === 'detailsContent' || blocks.length === 0
      ? blocks
      : onLines(blocks)
  }

  private markElement(mark: Mark): Element {
    const [type, { href, title, color }] = [typeOf(mark), attrsOf(mark)]
    if (type === 'link') return element('a', [], { href: this.address(href, isUnsafeLink), title: scalar(title) })
    const style = isColour(color) ? `${type === 'highlight' ? 'background-' : ''}color: ${color}` : undefined
    return TAGS.has(type) ? element(TAGS.get(type)!, [], { style }) : this.unknown('span', mark, [])
  }

  private inline(nodes: readonly Node[]): ElementContent[] {
    const root = element('span')
    const open: { mark: Mark; into: Element }[] = []
    for (const node of nodes) {
      const marks = marksOf(node).filter((mark) => typeOf(mark) !== 'html' && typeOf(mark) !== 'verbatim')
      const differs = open.findIndex(({ mark }, i) => !marks[i] || !sameMarkup(mark, marks[i]))
      if (differs >= 0) open.length = differs
      for (const mark of marks.slice(open.length)) {
        const into = this.markElement(mark)
        ;(open.at(-1)?.into ?? root).children.push(into)
        open.push({ mark, into })
      }
      ;(open.at(-1)?.into ?? root).children.push(this.leaf(node))
    }
    return root.children
  }

  private leaf(node: Node): ElementContent {
    const { src, alt, title, width, height, latex, id, label, value } = attrsOf(node)
    if (node.marks.some((mark) => typeOf(mark) === 'html')) return this.raw(inlineText(node))
    if (node.isText) return text(WRAP.isInSet(node.marks) ? '\n' : node.text!)
    switch (typeOf(node)) {
      case 'hardBreak':
        return element('br')
      case 'htmlTag':
        return this.raw(String(value))
      case 'image':
        return element('img', [], {
          src: this.address(src, isUnsafeSource),
          alt: scalar(alt) ?? '',
          title: scalar(title),
          width: scalar(width),
          height: scalar(height),
        })
      case 'inlineMath':
        return element('span', [text(String(latex))], { dataType: 'inline-math', dataLatex: String(latex) })
      case 'mention':
        return element('span', [text(inlineText(node))], {
          dataType: 'mention',
          dataId: scalar(id),
          dataLabel: scalar(label),
        })
      default:
        return this.unknown('span', node, node.childCount > 0 ? this.inline(node.children) : this.standIn(node))
    }
  }
}

const SERIALIZING = { characterReferences: { useNamedReferences: true } }

/** `blocks` are in the common form. */
export function writeHtml(blocks: readonly Node[], maxDepth: number, warn: (message: string) => void): string {
  const writer = new HtmlWriter(warn)
  const children = onLines(writer.blocks(blocks)).slice(1, -1)
  const html = toHtml({ type: 'root', children }, { ...SERIALIZING, allowDangerousHtml: true })
  // Tags may open in one piece of raw HTML and close in another, so the whole is parsed again.
  return writer.hasRaw ? toHtml(sanitizeHtml(parseHtml(html, maxDepth), warn), SERIALIZING) : html
}

/** A whole page, of blocks in the common form. */
export function writePage(
  title: string,
  blocks: readonly Node[],
  maxDepth: number,
  warn: (message: string) => void,
): string {
  const head = `<!doctype html>\n<meta charset="utf-8">\n${toHtml(element('title', [text(title)]), SERIALIZING)}\n`
  return `${head}${writeHtml(blocks, maxDepth, warn)}\n`
}

/** One block of a read. Where items are blocks of their own, those of one list share its tags. */
export function blockHtml(block: Block, schema: DocumentSchema, maxDepth: number, custom: CustomBlocks): string {
  const [first, ...rest] = toCommon([block.node], schema, custom)
  const start = flatItemType(block) === 'numberedListItem' ? itemNumber(block) : 1
  const blocks = first ? [start === 1 ? first : withAttrs(first, { start }), ...rest] : []
  const lines = writeHtml(blocks, maxDepth, () => {}).split('\n')
  const next = siblingOf(block, 1)
  return lines.slice(followsFlatItem(block) ? 1 : 0, next && followsFlatItem(next) ? -1 : undefined).join('\n')
}
