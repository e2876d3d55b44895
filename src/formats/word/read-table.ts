/** A table as a regular grid. A cell holds those that continue it below, and a gap stands where a row is short. */
import type { Node } from 'prosemirror-model'
import { limitExceeded } from '../../document/errors.ts'
import { createNode, filledAttrs } from '../../document/node.ts'
import { filled, type Kept, withSource } from './nodes.ts'
import { type Placed, sequenceIn } from './read-sequence.ts'
import { childNamed, childrenNamed, type Element, isOn, outerXml, valueIn } from './xml.ts'

/** Word's own limit is 63. Other programs draw finer grids. */
const MAX_COLUMNS = 1000

interface Slot {
  readonly column: number
  readonly colspan: number
  /** Absent for a gap. */
  readonly placed?: Placed
  readonly below: string[]
}

const countIn = (properties: Element | undefined, name: string): number =>
  Math.max(Number.parseInt(valueIn(properties, name) ?? '0', 10) || 0, 0)

/** In twentieths of a point. Strict files may give a unit. */
export const twipsOf = (length = ''): number =>
  Math.round(Number.parseFloat(length) * (length.endsWith('pt') ? 20 : 1)) || 0

export const columnWidthsOf = (table: Element): number[] =>
  childrenNamed(childNamed(table, 'w:tblGrid'), 'w:gridCol').map(({ attrs }) => twipsOf(attrs['w:w']))

function hasHeaderLook(table: Element): boolean {
  const look = childNamed(childNamed(table, 'w:tblPr'), 'w:tblLook')
  return look?.attrs['w:firstRow']
    ? isOn(look, 'w:firstRow')!
    : (Number.parseInt(look?.attrs['w:val'] ?? '0', 16) & 0x20) > 0
}

export function readTable(
  { element, before, marks }: Placed,
  readCell: (cell: Element) => { nodes: Node[]; kept: Kept },
): Node {
  const table = sequenceIn(element, ['w:tr'])
  let above = new Map<number, Slot>()
  const rows = table.placed.map((row) => {
    const { placed: cells, open, close } = sequenceIn(row.element, ['w:tc'])
    let column = countIn(childNamed(row.element, 'w:trPr'), 'w:gridBefore')
    const [slots, reached]: [Slot[], Map<number, Slot>] = [
      column > 0 ? [{ column: 0, colspan: column, below: [] }] : [],
      new Map(),
    ]
    for (const placed of cells) {
      const properties = childNamed(placed.element, 'w:tcPr')
      const [colspan, merge, first] = [
        countIn(properties, 'w:gridSpan') || 1,
        childNamed(properties, 'w:vMerge'),
        above.get(column),
      ]
      const continues =
        merge && merge.attrs['w:val'] !== 'restart' && first?.colspan === colspan && placed.marks.length === 0
      if (continues) first.below.push(placed.before + outerXml(placed.element))
      else slots.push({ column, colspan, placed, below: [] })
      if (merge) reached.set(column, continues ? first : slots.at(-1)!)
      column += colspan
    }
    if (column > MAX_COLUMNS) throw limitExceeded('A table has too many columns', MAX_COLUMNS, column)
    above = reached
    return { row, open, close, slots, end: column }
  })
  const [widths, width] = [columnWidthsOf(element), rows.reduce((widest, { end }) => Math.max(widest, end), 0)]
  const nodes = rows.map(({ row, open, close, slots, end }, index) => {
    const isHeader =
      isOn(childNamed(childNamed(row.element, 'w:trPr'), 'w:tblHeader')) ??
      (index === 0 && rows.length > 1 && hasHeaderLook(element))
    const cells = [...slots, ...(end < width ? [{ column: end, colspan: width - end, below: [] }] : [])].map(
      ({ column, colspan, placed, below }: Slot) => {
        const { nodes: blocks, kept } = placed
          ? readCell(placed.element)
          : { nodes: [createNode('textblock', { type: 'paragraph' })], kept: { isGap: true } }
        const attrs = filledAttrs({
          colspan: colspan > 1 ? colspan : undefined,
          rowspan: below.length > 0 ? below.length + 1 : undefined,
          colwidth: widths.length >= width ? widths.slice(column, column + colspan) : undefined,
        })
        const extra = filled({ ...kept, before: placed?.before, below: below.length > 0 ? below : undefined })
        return withSource(
          createNode(
            'container',
            { type: isHeader ? 'tableHeader' : 'tableCell', attrs, extra },
            blocks,
            placed?.marks,
          ),
          outerXml(placed?.element),
        )
      },
    )
    return createNode(
      'container',
      { type: 'tableRow', extra: filled({ open, close, before: row.before }) },
      cells,
      row.marks,
    )
  })
  const extra = filled({ open: table.open, close: table.close, before })
  return withSource(createNode('container', { type: 'table', extra }, nodes, marks), outerXml(element))
}
