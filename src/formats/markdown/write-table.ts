/** Pipe tables. A cell that stays keeps its source and its padding, and new ones line up if the table does. */
import { eastAsianWidth } from 'get-east-asian-width'
import type { Node } from 'prosemirror-model'
import { attrsOf, keyOf } from '../../document/node.ts'
import { type Layout, sourceOf } from './layout.ts'
import { skipPrefix } from './lines.ts'
import { cannotHold } from './meaning.ts'
import type { TextWriter } from './write-text.ts'

/** A row's source, cut at its pipes. `open` and `close` hold the outer pipes, if it has them. */
interface Cells {
  readonly open: string
  readonly cells: string[]
  readonly close: string
}

function cellsOf(line: string): Cells {
  const open = /^[ \t]*\|?/.exec(line)![0]
  const body = line.slice(open.length).trimEnd()
  const inner = body.replace(/(?<!\\)\|$/, '')
  return { open, cells: inner.split(/(?<!\\)\|/), close: line.slice(open.length + inner.length) }
}

/** Without outer pipes, an empty cell at an end would be lost and the first could begin another block. */
function rowText({ open, cells, close }: Cells, wasPlain: boolean, mayLackPipes: boolean): string {
  const lacksPipe = cells.length === 1 && !mayLackPipes && !(open + close).includes('|')
  const needsPipe = (cell: string): boolean => lacksPipe || cell.trim() === ''
  const start = !open.endsWith('|') && (needsPipe(cells[0]!) || !wasPlain) ? `${open}| ` : open
  const end = !close.startsWith('|') && needsPipe(cells.at(-1)!) ? ` |${close}` : close
  // A backslash at the end of a cell would escape the pipe after it.
  const guarded = cells.map((cell, i) => (i < cells.length - 1 || end[0] === '|' ? cell.replace(/\\$/, '\\ ') : cell))
  return start + guarded.join('|') + end
}

/** In the columns of a terminal or a code editor. */
const columnsOf = (text: string): number =>
  [...text].reduce((sum, character) => sum + eastAsianWidth(character.codePointAt(0)!), 0)
const padded = (text: string, columns: number): string => text + ' '.repeat(Math.max(0, columns - columnsOf(text)))

/** The width of each column, if all these lines have their pipes at the same places. */
function commonWidths(lines: readonly Cells[]): number[] | undefined {
  const [first, ...rest] = lines.map(({ cells }) => cells.map(columnsOf))
  return rest.every((widths) => widths.join() === first!.join()) ? first : undefined
}

/** A cell at this width, with the space where its column's alignment has it. In the rule, that is dashes. */
function fitted(cell: string, width: number, align: unknown, isRule: boolean): string {
  if (columnsOf(cell) === width) return cell
  if (isRule) return cell.replace(/-+/, (dashes) => '-'.repeat(Math.max(1, dashes.length + width - cell.length)))
  const room = Math.max(0, width - columnsOf(cell))
  const before = align === 'right' ? room : align === 'center' ? room >> 1 : 0
  return ' '.repeat(before) + cell + ' '.repeat(room - before)
}

const NEW_ROW = { open: '|', close: '|' }

function delimiterFor(align: unknown, width: number): string {
  const [left, right] = [
    align === 'left' || align === 'center' ? ':' : '-',
    align === 'right' || align === 'center' ? ':' : '-',
  ]
  return ` ${left}${'-'.repeat(Math.max(1, width - 4))}${right} `
}

interface Line {
  readonly text: string
  readonly old?: Layout | undefined
}

export class TableWriter {
  constructor(
    private readonly text: TextWriter,
    private readonly originOf: (node: Node) => Layout | undefined,
  ) {}

  /** The table's lines. `old` also gives what stood between them. */
  lines(table: Node, old: Layout | undefined): Line[] {
    const header = table.firstChild!
    const oldHeader = old?.children[0]
    const line = (old?.line ?? 0) + 1
    const oldRule =
      old &&
      cellsOf(
        old.passage.text.slice(
          skipPrefix(old.passage.text, old.passage.starts[line]!, old.prefix),
          old.passage.endOf(line),
        ),
      )
    const keepsHeader = oldHeader && keyOf(oldHeader.node) === keyOf(header)
    const columns = header.children.map((cell, i) =>
      keepsHeader
        ? oldHeader.node.children.findIndex((other) => keyOf(other) === keyOf(cell))
        : oldHeader?.node.children[i]
          ? i
          : -1,
    )
    const headerCells = oldHeader && cellsOf(sourceOf(oldHeader)).cells
    const isAligned = oldRule?.cells.every((cell, i) => cell.length === columnsOf(headerCells![i] ?? '')) === true
    const widths = columns.map((column) => (isAligned ? (oldRule.cells[column]?.length ?? 0) : 0))
    const rule = header.children.map((cell, i) => {
      const { align } = attrsOf(cell)
      const kept = oldRule?.cells[columns[i]!]
      const isSame =
        kept !== undefined &&
        (!keepsHeader || (align ?? null) === (attrsOf(oldHeader.node.child(columns[i]!)).align ?? null))
      return isSame ? kept : delimiterFor(align, kept?.length ?? 0)
    })
    const [first, ...rows] = table.children.map((row) => {
      const origin = this.originOf(row)
      return { text: this.row(row, origin, widths, origin?.index !== 0 && row === header), old: origin }
    })
    const keepsRule = rule.join('|') === oldRule?.cells.join('|')
    const text = rowText({ ...(oldRule ?? NEW_ROW), cells: rule }, rule[0] === oldRule?.cells[0], keepsRule)
    const lines = [first!, { text }, ...rows]
    return old && keepsHeader ? this.linedUp(lines, table, old, oldRule!, columns) : lines
  }

  /** If the table was aligned, new cells are as wide as their columns. A column that was padded grows for a new row. */
  private linedUp(lines: Line[], table: Node, old: Layout, oldRule: Cells, columns: readonly number[]): Line[] {
    const isNew = (n: number): boolean => n > 1 && !lines[n]!.old
    if (!columns.includes(-1) && !lines.some((_, n) => isNew(n))) return lines
    const oldRows = old.children.map((row) => cellsOf(sourceOf(row)))
    const oldWidths = commonWidths([oldRule, ...oldRows])
    const cut = lines.map(({ text }) => cellsOf(text))
    if (!oldWidths || cut.some(({ cells, close }) => cells.length !== columns.length || !close.includes('|')))
      return lines
    const isPadded = oldRows.some(({ cells }) => cells.some((cell) => /^ {2}| {2}$/.test(cell)))
    const fresh = (n: number, i: number): boolean => columns[i] === -1 || isNew(n)
    const bare = cut.map(({ cells }, n) =>
      cells.map((cell, i) =>
        !fresh(n, i) ? cell : n === 1 && oldRule.cells[0]![0] !== ' ' ? cell.trim() : ` ${cell.trim()} `,
      ),
    )
    const widths = columns.map((column, i) => {
      const needed = bare.reduce((most, cells, n) => (fresh(n, i) ? Math.max(most, columnsOf(cells[i]!)) : most), 0)
      return column === -1 || isPadded ? Math.max(needed, oldWidths[column] ?? 0) : oldWidths[column]!
    })
    // Some authors pad on the right whatever the alignment.
    const alignOf = (i: number): unknown =>
      oldRows.some(({ cells }) => cells[columns[i]!]?.startsWith('  ')) && attrsOf(table.child(0).child(i)).align
    const aligns = columns.map((_, i) => alignOf(i))
    return lines.map((line, n) => {
      const cells = bare[n]!.map((cell, i) =>
        fresh(n, i) || widths[i] !== oldWidths[columns[i]!] ? fitted(cell, widths[i]!, aligns[i], n === 1) : cell,
      )
      return { ...line, text: cut[n]!.open + cells.join('|') + cut[n]!.close }
    })
  }

  private row(row: Node, old: Layout | undefined, widths: readonly number[], becomesHeader: boolean): string {
    if (old?.node === row && !becomesHeader) return sourceOf(old)
    const source = old && cellsOf(sourceOf(old))
    const cells = row.children.map((cell, i) => {
      const { colspan = 1, rowspan = 1 } = attrsOf(cell)
      if ((colspan ?? 1) !== 1 || (rowspan ?? 1) !== 1) throw cannotHold('merged cells')
      const index = old?.node.children.findIndex((other) => keyOf(other) === keyOf(cell)) ?? -1
      const [was, written] = [old?.node.children[index], source?.cells[index]]
      if (was === cell) return written
      if (!was || !written?.trim())
        return padded(` ${this.text.cell(cell.firstChild!, undefined)} `, written?.length ?? widths[i] ?? 0)
      const text = written.trim()
      return written.replace(text, () =>
        this.text.cell(cell.firstChild!, { node: was.firstChild!, source: text, passage: old!.passage }),
      )
    })
    // A short row stays short, and a long one keeps the cells that Markdown does not show.
    const hidden = becomesHeader ? [] : (source?.cells.slice(old!.node.childCount) ?? [])
    while (!becomesHeader && cells.length > 1 && cells.at(-1) === undefined) cells.pop()
    const all = [...cells.map((cell) => cell ?? '  '), ...hidden]
    const isPlain = all[0]!.slice(0, 2) === source?.cells[0]?.slice(0, 2) || this.text.continuesTable(all.join('|'))
    return rowText({ ...(source ?? NEW_ROW), cells: all }, isPlain, !becomesHeader && old?.index !== 0)
  }
}
