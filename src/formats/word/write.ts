/** Nodes as XML, from what they keep. Nothing is decided here: `revise.ts` has worked out all that is new. */
import type { Mark, Node } from 'prosemirror-model'
import { rootOf } from '../../document/blocks.ts'
import { gridOf, isPlainTable } from '../../document/grid.ts'
import { typeOf } from '../../document/node.ts'
import { UNSEEN } from '../../document/schema/word.ts'
import { groupAdjacent } from '../../document/sequence.ts'
import { isInsertion, isTextBox, keptOf, runPropertiesOf, sourceOf, withSource } from './nodes.ts'
import { CHARACTERS } from './read-inline.ts'
import { escapeXml } from './xml.ts'

const ELEMENTS = new Map([
  ...Object.entries(CHARACTERS).map(([name, character]) => [character, `<${name}/>`] as const),
  ['\n', '<w:br/>'],
])

export const textXml = (text: string, name = 'w:t'): string =>
  text
    .split(/([\t\n\u2011\u00ad])/)
    .map(
      (piece) =>
        ELEMENTS.get(piece) ?? (piece && `<${name} xml:space="preserve">${escapeXml(piece, /[&<>\r]/g)}</${name}>`),
    )
    .join('')

/** The elements around a node, outermost first. An insertion cannot hold a link, so one without a depth comes just outside that. */
function wrappersOf(node: Node): readonly Mark[] {
  if (node.marks.length === 0) return node.marks
  const rank = (mark: Mark): number => keptOf(mark).depth ?? 0
  const all = node.marks.filter((mark) => keptOf(mark).open).sort((a, b) => rank(a) - rank(b))
  const link = all.findIndex((mark, n) => typeOf(mark) === 'link' && n > 0 && isInsertion(all[n - 1]!))
  return link < 0 ? all : all.toSpliced(all.findIndex(isInsertion), 0, all[link]!).toSpliced(link + 1, 1)
}

interface Wrapped<T> {
  readonly item: T
  readonly wrappers: readonly Mark[]
}

/** Neighbours that share a wrapper go inside one element. */
function wrapped<T>(all: readonly Wrapped<T>[], write: (items: T[]) => string, depth = 0): string {
  const isAlike = ({ wrappers: a }: Wrapped<T>, { wrappers: b }: Wrapped<T>): boolean =>
    a[depth] === b[depth] || (!!a[depth] && !!b[depth] && a[depth].eq(b[depth]))
  return joined(
    groupAdjacent(all, isAlike).map((group) => {
      const mark = group[0]!.wrappers[depth]
      return mark
        ? keptOf(mark).open + wrapped(group, write, depth + 1) + keptOf(mark).close
        : write(group.map(({ item }) => item))
    }),
  )
}

/** Leaves without their wrappers. */
export function runsXml(leaves: readonly Node[], isDeleted = false): string {
  const sharesRun = (leaf: Node): boolean => leaf.isText || typeOf(leaf) === 'hardBreak'
  const content = (leaf: Node): string => {
    if (leaf.isText) return textXml(leaf.text!, isDeleted ? 'w:delText' : 'w:t')
    const xml = keptOf(leaf).xml ?? ''
    return isDeleted && typeOf(leaf) === UNSEEN
      ? xml.replace(/(?<=<\/?w:)(?:t|instrText)\b/g, (name) => (name === 't' ? 'delText' : 'delInstrText'))
      : xml
  }
  return groupAdjacent(
    leaves,
    (leaf, first) => sharesRun(leaf) && sharesRun(first) && runPropertiesOf(leaf) === runPropertiesOf(first),
  )
    .map((run) => {
      const [properties, xml] = [runPropertiesOf(run[0]!), run.map(content).join('')]
      return properties === undefined && !run[0]!.isText ? xml : `<w:r>${properties ?? ''}${xml}</w:r>`
    })
    .join('')
}

function rowsXml(table: Node): string {
  const grid = isPlainTable(table) ? undefined : gridOf(rootOf(table))
  const rowXml = (row: Node, index: number): string => {
    const cells = grid
      ? [...new Set(grid.slotsIn(index))].flatMap((cell) => {
          if (!cell) return []
          const { node } = cell.block
          return cell.row === index
            ? placed(node)
            : { item: keptOf(node).below?.[index - cell.row - 1] ?? '', wrappers: [] }
        })
      : row.children.map((cell) => placed(cell))
    return keptOf(row).open + wrapped(cells, joined) + keptOf(row).close
  }
  return wrapped(
    table.children.map((row, index) => placed(row, rowXml(row, index))),
    joined,
  )
}

/** A block without its wrappers and what stands before it. */
export function xmlOf(node: Node): string {
  const known = sourceOf(node)
  if (known !== undefined) return known
  const { open = '<w:p>', close = '</w:p>', properties = '', xml, isGap } = keptOf(node)
  const content = (): string =>
    node.isTextblock
      ? properties +
        wrapped(
          node.children.map((item) => ({ item, wrappers: wrappersOf(item) })),
          runsXml,
        )
      : typeOf(node) === 'table'
        ? rowsXml(node)
        : blocksXml(node.children)
  return sourceOf(withSource(node, isGap ? '' : (xml ?? open + content() + close)))!
}

/** Unlike `join`, this copies no text until the whole is needed. */
const joined = (pieces: readonly string[]): string => pieces.reduce((xml, piece) => xml + piece, '')
const placed = (node: Node, xml = xmlOf(node)): Wrapped<string> => ({
  item: (keptOf(node).before ?? '') + xml,
  wrappers: wrappersOf(node),
})

/** A text box is written with the paragraph that holds it. */
export const blocksXml = (nodes: readonly Node[]): string =>
  wrapped(
    nodes.filter((node) => !isTextBox(node)).map((node) => placed(node)),
    joined,
  )
