/** HTML as blocks in the common form. */

import type { Element, RootContent } from 'hast'
import type { Mark, Node } from 'prosemirror-model'
import { type Attrs, attrsOf, createText, typeOf, withAttrs } from '../../document/node.ts'
import { isCell, isItem, isRow } from '../../document/schema/roles.ts'
import { groupAdjacent } from '../../document/sequence.ts'
import { asItems, atom, container, mark, textblock, textNodes } from '../conversion/common.ts'
import { elementsIn, isColour, parseHtml, sanitizeHtml, textIn } from './parse.ts'
import { resolveStyles, styleOf } from './styles.ts'
import { gatherWordLists } from './word-lists.ts'

const MARKS = new Map(
  Object.entries({
    bold: 'b strong',
    italic: 'i em cite var',
    strike: 's del strike',
    underline: 'u ins',
    code: 'code kbd samp tt',
    subscript: 'sub',
    superscript: 'sup',
    highlight: 'mark',
  }).flatMap(([type, tags]) => tags.split(' ').map((tag) => [tag, type] as const)),
)

/** Elements that only end the line before and after them. */
const DIVISIONS = new Set(
  'p div section article aside header footer main nav address center figure figcaption caption dl dt dd summary thead tbody tfoot'.split(
    ' ',
  ),
)

/** What loose text inside an element becomes. */
interface TextStyle {
  readonly marks: readonly Mark[]
  readonly type: string
  readonly attrs: Attrs
}

const PLAIN: TextStyle = { marks: [], type: 'paragraph', attrs: {} }
const isBreak = (node: Node | undefined): boolean => !!node && typeOf(node) === 'hardBreak'
const positive = (value: unknown): number | undefined =>
  Number.isInteger(value) && (value as number) > 0 ? (value as number) : undefined

function alignmentOf(node: Element): string | undefined {
  return /^(?:center|right|justify|left)$/.exec(
    styleOf(node).get('text-align') ?? String(node.properties.align).toLowerCase(),
  )?.[0]
}

function markFor(node: Element): Mark | undefined {
  const { href, title } = node.properties
  if (node.tagName === 'a') return href === undefined ? undefined : mark('link', { href, title: title || undefined })
  const color = styleOf(node).get(node.tagName === 'mark' ? 'background-color' : 'color')
  const type = MARKS.get(node.tagName) ?? (color && 'textStyle')
  return type
    ? mark(type, { color: isColour(color) && /highlight|textStyle/.test(type) ? color : undefined })
    : undefined
}

function atomFor({ tagName, properties }: Element, marks: readonly Mark[]): Node | undefined {
  const { src, alt, title, width, height, dataType, dataLatex, dataId, dataLabel } = properties
  if (tagName === 'br') return atom('hardBreak')
  if (tagName === 'img' && src)
    return atom('image', { src, alt: alt || undefined, title: title || undefined, width, height }, marks)
  if (dataType === 'inline-math') return atom('inlineMath', { latex: dataLatex ?? '' }, marks)
  return dataType === 'mention' && dataLabel ? atom('mention', { id: dataId, label: dataLabel }, marks) : undefined
}

/** A series of blocks, into which inline content is gathered with its spaces collapsed as a browser shows them. */
class Flow {
  readonly blocks: Node[] = []
  /** The state of the first box that was met. */
  checked: boolean | undefined
  private line: Node[] = []

  static of(nodes: readonly RootContent[], context: TextStyle): Flow {
    const flow = new Flow()
    flow.division(nodes, context, context)
    return flow
  }

  private division(nodes: readonly RootContent[], inner: TextStyle, outer: TextStyle): void {
    this.endLine(outer)
    for (const node of nodes) this.add(node, inner)
    this.endLine(inner)
  }

  private trimEnd(): void {
    const last = this.line.at(-1)
    if (last?.text?.endsWith(' ')) this.line.splice(-1, 1, ...textNodes(last.text.slice(0, -1), last.marks))
  }

  private endLine({ type, attrs }: TextStyle): void {
    this.trimEnd()
    while (isBreak(this.line.at(-1))) this.line.pop()
    if (this.line.some((node) => node.text?.trim() !== '' && !isBreak(node)))
      this.blocks.push(textblock(type, this.line, attrs))
    this.line = []
  }

  private add(node: RootContent, context: TextStyle): void {
    const last = this.line.at(-1)
    if (node.type === 'text') {
      const text = node.value.replace(/[ \t\r\n\f]+/g, ' ')
      const kept = !last || isBreak(last) || last.text?.endsWith(' ') ? text.replace(/^ /, '') : text
      if (kept) this.line.push(createText(kept, context.marks))
    }
    if (node.type !== 'element') return
    const { tagName, children } = node
    const inline = atomFor(node, context.marks)
    const block = inline ? undefined : blockFor(node, { ...PLAIN, marks: context.marks })
    const level = Number(/^h([1-6])$/.exec(tagName)?.[1])
    if (inline) {
      if (isBreak(inline)) this.trimEnd()
      if (last || !isBreak(inline)) this.line.push(inline)
    } else if (block) {
      this.endLine(context)
      for (const one of block) this.blocks.push(one)
    } else if (level || DIVISIONS.has(tagName)) {
      const textAlign = (alignmentOf(node) ?? context.attrs.textAlign) as string | undefined
      const attrs = {
        ...context.attrs,
        ...(level && { level }),
        textAlign: textAlign === 'left' ? undefined : textAlign,
      }
      this.division(children, { ...context, type: level ? 'heading' : context.type, attrs }, context)
    } else if (tagName === 'input') this.checked ??= node.properties.checked === true
    else {
      const added = markFor(node)
      const others = context.marks.filter((other) => !added || typeOf(other) !== typeOf(added))
      for (const child of children) this.add(child, added ? { ...context, marks: [...others, added] } : context)
    }
  }
}

/** Highlighters often give each line an element of its own. */
function codeIn(node: RootContent): string {
  if (node.type !== 'element') return textIn(node)
  if (node.tagName === 'br') return '\n'
  const isLine = (child: RootContent | undefined): boolean =>
    child?.type === 'element' && /^(?:div|p|li|tr)$/.test(child.tagName)
  const parts = node.children.filter(
    (child, i) => !(child.type === 'text' && child.value === '\n' && isLine(node.children[i - 1])),
  )
  const code = parts.map(codeIn).join('')
  return isLine(node) && !code.endsWith('\n') ? `${code}\n` : code
}

function codeBlock(pre: Element): Node {
  const elements = elementsIn(pre)
  const language = /lang(?:uage)?-([^,]+)/.exec(
    elements.map(({ properties }) => properties.className ?? '').join(),
  )?.[1]
  return textblock('codeBlock', textNodes(codeIn(pre).replace(/\n$/, '').replaceAll('\u00a0', ' ')), { language })
}

function item(node: Element, context: TextStyle): Node {
  const { blocks, checked: box } = Flow.of(node.children, context)
  const state = node.properties.dataChecked ?? node.properties.ariaChecked
  const checked = state === undefined ? box : String(state) !== 'false'
  return container(checked === undefined ? 'listItem' : 'taskItem', blocks, { checked })
}

/** Undefined for an element that is not a block of its own. */
function blockFor(node: Element, context: TextStyle): Node[] | undefined {
  const { start, colSpan, rowSpan, open, dataType, dataLatex, dataAlert } = node.properties
  const inner = (nodes = node.children): Node[] => Flow.of(nodes, context).blocks
  switch (node.tagName) {
    case 'hr':
      return [container('horizontalRule')]
    case 'pre':
      return [codeBlock(node)]
    case 'blockquote':
      return [container('blockquote', gathered(inner()), { alert: /^\w+$/.exec(String(dataAlert ?? ''))?.[0] })]
    case 'li':
      return [item(node, context)]
    case 'ul':
    case 'ol': {
      const items = asItems(inner())
      const isTasks = items.every((child) => typeOf(child) === 'taskItem')
      const attrs = {
        start: node.tagName === 'ol' && start !== 1 && (start === 0 || positive(start)) ? start : undefined,
      }
      return [container(node.tagName === 'ol' ? 'orderedList' : isTasks ? 'taskList' : 'bulletList', items, attrs)]
    }
    case 'table': {
      const blocks = inner()
      return [...blocks.filter((block) => !isRow(block)), container('table', blocks.filter(isRow))]
    }
    case 'tr':
      return [container('tableRow', inner())]
    case 'th':
    case 'td': {
      const attrs = { colspan: positive(colSpan), rowspan: positive(rowSpan) }
      const aligned = (block: Node): Node =>
        typeOf(block) === 'paragraph' && !attrsOf(block).textAlign && alignmentOf(node)
          ? withAttrs(block, { textAlign: alignmentOf(node) })
          : block
      return [container(node.tagName === 'th' ? 'tableHeader' : 'tableCell', gathered(inner()).map(aligned), attrs)]
    }
    case 'details': {
      const summary = node.children.find((child) => child.type === 'element' && child.tagName === 'summary')
      const title = textblock('detailsSummary', textNodes(summary ? textIn(summary).replace(/\s+/g, ' ').trim() : ''))
      const content = container('detailsContent', gathered(inner(node.children.filter((child) => child !== summary))))
      return [container('details', [title, content], { open })]
    }
    default:
      return dataType === 'block-math' ? [container('blockMath', [], { latex: dataLatex ?? '' })] : undefined
  }
}

/** A copied selection may hold items, rows or cells without what they stood in. */
function gathered(blocks: readonly Node[]): Node[] {
  const parentOf = (node: Node): string | undefined =>
    isItem(node) ? 'bulletList' : isRow(node) ? 'table' : isCell(node) ? 'tableRow' : undefined
  return groupAdjacent(blocks, (node, first) => parentOf(node) && parentOf(node) === parentOf(first)).map((group) => {
    const type = parentOf(group[0]!)
    const parent = type ? container(type, group) : group[0]!
    return type === 'tableRow' ? container('table', [parent]) : parent
  })
}

/** Word and Google Docs give every word a colour and a font that nobody chose. */
const FROM_OFFICE = /mso-|class=["']?Mso|urn:schemas-microsoft-com|docs-internal-guid/

export function readHtml(html: string, maxDepth: number, warn: (message: string) => void): Node[] {
  const tree = parseHtml(html, maxDepth)
  gatherWordLists(tree)
  resolveStyles(tree, FROM_OFFICE.test(html))
  return gathered(Flow.of(sanitizeHtml(tree, warn).children, PLAIN).blocks)
}
