/** The properties of new tables, rows and cells, and of those whose place in the grid has changed. */
import type { Node } from 'prosemirror-model'
import { replaceBlocks, rootOf } from '../../document/blocks.ts'
import { type Cell, gridOf, spanOf } from '../../document/grid.ts'
import { attrsOf, mapChildren, typeOf, withMarkup } from '../../document/node.ts'
import { readerText } from '../../document/text.ts'
import type { Neighbours } from './neighbours.ts'
import { filled, keptOf, withKept } from './nodes.ts'
import { withoutProperties, withProperties } from './properties.ts'
import { columnWidthsOf } from './read-table.ts'
import { type Edit, rounded, untracked } from './tracking.ts'
import { childNamed, type Element, nameIn, outerXml, parseXml, tag, valueTag } from './xml.ts'

const CELL_MARGINS = 216
const GAPS = ['w:gridBefore', 'w:gridAfter', 'w:wBefore', 'w:wAfter']
const sum = (numbers: readonly number[]): number => numbers.reduce((total, one) => total + one, 0)

/** A table, a row or a cell without its content. */
function shellOf(node: Node): Element {
  const { open = '<w:tc>' } = keptOf(node)
  return parseXml(`${open}</${nameIn(open)}>`)
}

export const propertiesOf = (node: Node): string => outerXml(childNamed(shellOf(node), `${shellOf(node).name}Pr`))

/** The node with these changes to the elements before its content. */
export function withHead(node: Node, changes: Parameters<typeof withProperties>[2]): Node {
  const shell = shellOf(node)
  const open = withProperties(shell.source, shell.name, changes).slice(0, -`</${shell.name}>`.length)
  return open === keptOf(node).open
    ? node
    : withKept(node, { open, close: keptOf(node).close ?? `</${shell.name}>`, isGap: undefined })
}

const withShell = (node: Node, name: string, head: string): Node =>
  withMarkup(node, { extra: filled({ open: `<${name}>${head}`, close: `</${name}>` }) }).mark([])

export const isHeaderRow = (row: Node): boolean =>
  row.childCount > 0 && row.children.every((cell) => typeOf(cell) === 'tableHeader')

export function roomIn(cell: Node, around: number): number {
  const { colwidth } = attrsOf(cell)
  return (Array.isArray(colwidth) && sum(colwidth) > 2 * CELL_MARGINS ? sum(colwidth) : around) - CELL_MARGINS
}

/** It takes the style of a table with a header nearby, since one without may only lay out a page. */
export function newTable({ file }: Edit, table: Node, near: Neighbours, original: Node | undefined): Node {
  const own =
    original && shellOf(original).children.map((one) => withoutProperties(outerXml(one), one.name, `${one.name}Change`))
  if (own) return withShell(table, 'w:tbl', rounded(own.join('')))
  const styleOf = (other: Node): Element | undefined => childNamed(childNamed(shellOf(other), 'w:tblPr'), 'w:tblStyle')
  const like = near.nearest(
    (other) => typeOf(other) === 'table' && other.childCount > 1 && isHeaderRow(other.child(0)) && styleOf(other),
  )
  const style = like ? outerXml(styleOf(like)) : valueTag('w:tblStyle', file.styles.idFor('Table Grid', 'table')!)
  const look = valueTag('w:tblLook', isHeaderRow(table.child(0)) ? '0420' : '0400')
  return withShell(
    table,
    'w:tbl',
    tag('w:tblPr', {}, style + tag('w:tblW', { 'w:w': near.around.room, 'w:type': 'dxa' }) + look),
  )
}

export function newRow(edit: Edit, row: Node, like: Node | undefined, keepsGaps: boolean): Node {
  const own = withoutProperties(untracked(like && propertiesOf(like), 'w:trPr'), 'w:trPr', ...(keepsGaps ? [] : GAPS))
  const changes = {
    'w:tblHeader': isHeaderRow(row) ? '<w:tblHeader/>' : '',
    'w:ins': edit.isTracked ? edit.tag('w:ins') : '',
  }
  const exceptions = withoutProperties(
    outerXml(like && childNamed(shellOf(like), 'w:tblPrEx')),
    'w:tblPrEx',
    'w:tblPrExChange',
  )
  return withShell(row, 'w:tr', rounded(exceptions) + withProperties(own, 'w:trPr', changes))
}

export const newCell = (cell: Node, like: Node | undefined): Node =>
  withShell(cell, 'w:tc', withoutProperties(untracked(like && propertiesOf(like), 'w:tcPr'), 'w:tcPr', 'w:hMerge'))

/** Columns keep their shares of the width. A new one gets an even share, and those of a new table go by their text. */
function widthsFor(table: Node, cells: readonly Cell[], count: number, room: number): number[] {
  const old = columnWidthsOf(shellOf(table))
  const [known, lengths] = [new Array<number | undefined>(count).fill(undefined), new Array<number>(count).fill(4)]
  for (const { block, column, colspan } of cells) {
    const { colwidth } = attrsOf(block.node)
    for (let n = 0; n < colspan; n++)
      known[column + n] ??= (old.length > 0 && Array.isArray(colwidth) && Number(colwidth[n])) || undefined
    if (colspan === 1) lengths[column] = Math.max(lengths[column]!, readerText(block.node, 100).slice(0, 100).length)
  }
  if (old.length === count && known.every((width, n) => (width ?? old[n]) === old[n])) return old
  const shares = known.map((width, n) => width ?? (sum(old) > 0 ? sum(old) / old.length : Math.sqrt(lengths[n]!)))
  return shares.map((share) => Math.round((share * (sum(old) || room)) / sum(shares)))
}

/** The table with its grid, and each cell with its width and its merges. */
export function laidOut(table: Node, room: number): Node {
  const grid = gridOf(rootOf(table))
  const cells = [...new Set(grid.slots.flat())].filter((cell) => cell !== undefined)
  const [old, widths] = [columnWidthsOf(shellOf(table)), widthsFor(table, cells, grid.width, room)]
  const isResized = widths.join() !== old.join()
  // A gap has no cell in the file. It gets one if it has content now, or if the columns change.
  const filledRows = new Set(
    cells.flatMap(({ block: { node }, row }) =>
      keptOf(node).isGap && (isResized || node.content.size > 2) ? row : [],
    ),
  )
  const changes = cells.flatMap(({ block, column, row }) => {
    const { node } = block
    if (keptOf(node).isGap && !filledRows.has(row)) return []
    const [colspan, rowspan, { below = [] }, properties] = [
      spanOf(node, 'colspan'),
      spanOf(node, 'rowspan'),
      keptOf(node),
      propertiesOf(node),
    ]
    const isNew = (attrsOf(node).colwidth as unknown[] | undefined)?.length !== colspan
    const changed = withProperties(properties, 'w:tcPr', {
      'w:tcW': (was) =>
        isResized || isNew
          ? tag('w:tcW', { 'w:w': sum(widths.slice(column, column + colspan)), 'w:type': 'dxa' })
          : was,
      'w:gridSpan': (was) => (colspan > 1 ? valueTag('w:gridSpan', colspan) : was.includes('"1"') ? was : ''),
      'w:vMerge': (was) =>
        rowspan > 1 ? (below.length > 0 ? was : valueTag('w:vMerge', 'restart')) : below.length > 0 || isNew ? '' : was,
    })
    if (changed === properties && below.length === rowspan - 1 && !keptOf(node).isGap) return []
    const continued = tag(
      'w:tc',
      {},
      `${withProperties(untracked(changed, 'w:tcPr'), 'w:tcPr', { 'w:vMerge': '<w:vMerge/>' })}<w:p/>`,
    )
    const rest = Array.from({ length: rowspan - 1 }, (_, n) => (changed === properties && below[n]) || continued)
    return [
      [block, withKept(withHead(node, { 'w:tcPr': changed }), { below: rowspan > 1 ? rest : undefined })] as const,
    ]
  })
  const result = mapChildren(replaceBlocks(table, changes), (row, n) =>
    filledRows.has(n) || isResized
      ? withHead(row, { 'w:trPr': (was) => withoutProperties(was, 'w:trPr', ...GAPS) })
      : row,
  )
  return isResized
    ? withHead(result, {
        'w:tblGrid': tag('w:tblGrid', {}, widths.map((width) => tag('w:gridCol', { 'w:w': width })).join('')),
      })
    : result
}
