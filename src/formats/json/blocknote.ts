/** Between BlockNote's array of blocks, which `editor.document` gives, and the ProseMirror tree that its editor has. */
import { MAX_COLSPAN } from '../../document/grid.ts'
import type { JsonMark, JsonNode } from '../../document/json.ts'
import { type Attrs, isObject, sameValue } from '../../document/node.ts'

/** A block, a cell, or a piece of inline content. */
interface Item {
  type: string
  id?: string | undefined
  props?: Attrs
  content?: Inline | Table
  children?: Item[]
  text?: string
  styles?: Attrs
  href?: string
}
type Inline = string | (Item | string)[]

interface Table {
  type: 'tableContent'
  columnWidths?: (number | null)[]
  headerRows?: number
  headerCols?: number
  rows: { cells: (Inline | Item)[] }[]
}

/** These hold their children directly. They are the blocks of BlockNote's package for columns. */
const IS_COLUMN = /^column(?:List)?$/
const HAS_NO_CONTENT = /^(?:image|video|audio|file|divider|pageBreak)$/

export const isBlockArray = (json: unknown): boolean =>
  Array.isArray(json) &&
  json.length > 0 &&
  json.every(
    (block) =>
      isObject(block) &&
      typeof block.id === 'string' &&
      typeof block.type === 'string' &&
      isObject(block.props) &&
      Array.isArray(block.children),
  )

function inlineNodes(content: Inline = [], isCode = false, outer: readonly JsonMark[] = []): JsonNode[] {
  return [content].flat().flatMap((given): JsonNode[] => {
    const item: Item = typeof given === 'string' ? { type: 'text', text: given } : given
    const { type, text = '', styles = {}, props, href } = item
    if (type === 'link') return inlineNodes(item.content as Inline, isCode, [{ type, attrs: { href } }])
    if (type !== 'text')
      return [{ type, attrs: props ?? {}, ...(item.content && { content: inlineNodes(item.content as Inline) }) }]
    const styled = Object.entries(styles).flatMap(([name, value]) =>
      value ? { type: name, ...(value !== true && { attrs: { stringValue: value } }) } : [],
    )
    const marks = styled.length + outer.length > 0 && { marks: [...styled, ...outer] }
    return (isCode ? [text] : text.split(/(\n)/))
      .filter(Boolean)
      .map((part) => (part === '\n' && !isCode ? { type: 'hardBreak', ...marks } : { type, text: part, ...marks }))
  })
}

function rowNodes({ rows, columnWidths = [], headerRows = 0, headerCols = 0 }: Table): JsonNode[] {
  /** For each column, the first row that no cell above reaches into. */
  const freeFrom: number[] = []
  return rows.map(({ cells }, row) => {
    let next = 0
    const content = cells.map((given) => {
      const { props, content: inline } = (isObject(given) ? given : { content: given }) as Item
      while (freeFrom[next]! > row) next++
      const column = next
      const end = column + Math.min(Number(props?.colspan) || 1, MAX_COLSPAN)
      while (next < end) freeFrom[next++] = row + (Number(props?.rowspan) || 1)
      const widths = columnWidths.slice(column, end)
      return {
        type: row < headerRows || column < headerCols ? 'tableHeader' : 'tableCell',
        attrs: { ...props, ...(widths.some(Boolean) && { colwidth: widths }) },
        content: [{ type: 'tableParagraph', content: inlineNodes(inline as Inline) }],
      }
    })
    return { type: 'tableRow', content }
  })
}

/** Keys that BlockNote does not define ride along on the outer node. */
function blockNode({ id, type, props = {}, content, children = [], ...unknown }: Item): JsonNode {
  if (IS_COLUMN.test(type)) return { ...unknown, type, attrs: { id, ...props }, content: children.map(blockNode) }
  const inner = isObject(content) ? rowNodes(content as Table) : inlineNodes(content as Inline, type === 'codeBlock')
  const own = { type, attrs: props, ...(content != null && { content: inner }) }
  const nested = children.length > 0 ? [{ type: 'blockGroup', content: children.map(blockNode) }] : []
  return { ...unknown, type: 'blockContainer', attrs: { id: id ?? null }, content: [own, ...nested] }
}

export const treeOfBlocks = (blocks: unknown): JsonNode => ({
  type: 'doc',
  content: [{ type: 'blockGroup', content: (blocks as Item[]).map(blockNode) }],
})

const childrenOf = (node: JsonNode | undefined): JsonNode[] => node?.content ?? []
const propsOf = (attrs: Attrs | null | undefined, ...left: string[]): Attrs =>
  Object.fromEntries(Object.entries(attrs ?? {}).filter(([name, value]) => value != null && !left.includes(name)))

function inlineItems(nodes: readonly JsonNode[]): Item[] {
  const items: Item[] = []
  for (const { type, text = '\n', attrs, marks, content } of nodes) {
    if (type !== 'text' && type !== 'hardBreak') {
      items.push({ type, props: propsOf(attrs), ...(content && { content: inlineItems(content) }) })
      continue
    }
    const href = marks?.find((mark) => mark.type === 'link')?.attrs?.href as string | undefined
    const styles = Object.fromEntries(
      (marks ?? []).flatMap((mark) => (mark.type === 'link' ? [] : [[mark.type, mark.attrs?.stringValue ?? true]])),
    )
    if (href !== undefined && items.at(-1)?.href !== href) items.push({ type: 'link', href, content: [] })
    const list = href === undefined ? items : (items.at(-1)!.content as Item[])
    const last = list.at(-1)
    if (JSON.stringify(last?.styles) === JSON.stringify(styles)) last!.text += text
    else list.push({ type: 'text', text, styles })
  }
  return items
}

function tableOf(rows: readonly JsonNode[]): Table {
  const grid = rows.map(childrenOf)
  const isHeader = (cell: JsonNode | undefined): boolean => cell?.type === 'tableHeader'
  const leading = <T>(items: T[], test: (item: T) => boolean): T[] =>
    items.slice(0, [...items.map(test), false].indexOf(false))
  const headerRows = leading(grid, (cells) => cells.every(isHeader)).length
  const headerCols = leading(grid[headerRows] ?? [], isHeader).reduce(
    (sum, { attrs }) => sum + Number(attrs?.colspan ?? 1),
    0,
  )
  const cellOf = (cell: JsonNode): Item => ({
    type: 'tableCell',
    content: inlineItems(
      childrenOf(cell)
        .flatMap((line) => [{ type: 'hardBreak' }, ...childrenOf(line)])
        .slice(1),
    ),
    props: propsOf(cell.attrs, 'colwidth'),
  })
  return {
    type: 'tableContent',
    columnWidths: (grid[0] ?? []).flatMap(
      ({ attrs }) => (attrs?.colwidth as number[] | null) ?? Array(Number(attrs?.colspan ?? 1)).fill(null),
    ),
    ...(headerRows > 0 && { headerRows }),
    ...(headerCols > 0 && { headerCols }),
    rows: grid.map((cells) => ({ cells: cells.map(cellOf) })),
  }
}

function blockOf({ type, attrs, content, marks: _, ...unknown }: JsonNode): Item {
  const id = (attrs?.id ?? undefined) as string | undefined
  if (type !== 'blockContainer')
    return { id, type, props: propsOf(attrs, 'id'), children: (content ?? []).map(blockOf), ...unknown }
  const [own, nested] = content as [JsonNode, JsonNode?]
  return {
    ...(id !== undefined && { id }),
    type: own.type,
    props: propsOf(own.attrs),
    ...(!HAS_NO_CONTENT.test(own.type) && {
      content: own.type === 'table' ? tableOf(childrenOf(own)) : inlineItems(childrenOf(own)),
    }),
    children: childrenOf(nested).map(blockOf),
    ...unknown,
  }
}

export const blocksOfTree = (doc: JsonNode): unknown => childrenOf(childrenOf(doc)[0]).map(blockOf)

const allOf = (blocks: readonly Item[]): Item[] => blocks.flatMap((block) => [block, ...allOf(block.children ?? [])])

/** Gives a block that is written anew, as after a move, what the stored one has and its tree does not show. */
export function restorerOf(stored: () => unknown): (item: unknown) => unknown {
  let byId: Map<unknown, Item> | undefined
  const restore = (item: unknown): unknown => {
    if (!isObject(item) || !Array.isArray(item.children)) return item
    byId ??= new Map(allOf(stored() as Item[]).map((block) => [block.id, block]))
    const [old, children] = [byId.get(item.id), item.children.map(restore)]
    if (!old) return { ...item, children }
    const was = blockOf(blockNode({ ...old, children: [] }))
    const kept = (['props', 'content'] as const).filter((key) => sameValue(was[key], item[key]))
    const entries = Object.entries({ ...item, ...Object.fromEntries(kept.map((key) => [key, old[key]])), children })
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined))
  }
  return restore
}
