/** Databases as the custom blocks that shorthand and conversion are handed. */
import type { Node } from 'prosemirror-model'
import { invalid } from '../commands/command.ts'
import { closest } from '../document/blocks.ts'
import { atom, container, mark, textblock, textNodes } from '../formats/conversion/common.ts'
import type { CommonTranslator, CustomBlocks } from '../formats/custom-blocks.ts'
import {
  cellOf,
  isDatabase,
  isDatabaseRow,
  isPage,
  isPageLink,
  propertiesOf,
  rowTitle,
  textIn,
  titleOf,
} from './model.ts'
import { mergeDatabase, mergeRow, readDatabase, readRows, writeDatabase, writeRow } from './shorthand.ts'

export const DATABASE_NOTATION =
  'A database is :::database{title=…} around a table whose headers end in {type=select options="A, B"}. Read a row as "target" for its page and comments.'

/** Its title, its table, and then each page under its row's title. */
function databaseToCommon(node: Node, translator: CommonTranslator): Node {
  const [properties, rows] = [propertiesOf(node), node.children.filter(isDatabaseRow)]
  const cell = (type: string, content: Node[]): Node => container(type, [textblock('paragraph', content)])
  const label = (text: string): Node[] => (text ? [textblock('paragraph', textNodes(text, [mark('bold')]))] : [])
  const contentOf = (stored: Node | undefined): Node[] =>
    stored?.isTextblock ? translator.inline(stored.children) : textNodes(textIn(stored))
  const lines = [
    properties.map(({ name }) => cell('tableHeader', textNodes(name))),
    ...rows.map((row) => properties.map((property) => cell('tableCell', contentOf(cellOf(row, property))))),
  ].map((cells) => container('tableRow', cells))
  const pages = rows.flatMap((row) => {
    const blocks = translator.blocks(row.children.find(isPage)?.children ?? [])
    return blocks.length > 0 ? [...label(rowTitle(row, properties)), ...blocks] : []
  })
  return container('database', [...label(titleOf(node)), container('table', lines), ...pages])
}

export const databaseBlocks: CustomBlocks = {
  write(block, prefix, writer) {
    if (isDatabase(block.node)) return writeDatabase(block, prefix, writer)
    return isDatabaseRow(block.node) && isDatabase(block.parent!.node) ? writeRow(block, prefix, writer) : undefined
  },
  read: ({ type, attrs = {} }, reader, schema) =>
    type === 'database' && schema.nodes.has('databaseHeader') ? readDatabase(attrs, reader) : undefined,
  rowReader: (parent) => (isDatabase(parent) ? (reader, hasHeader) => readRows(parent, reader, hasHeader) : undefined),
  merge(original, written, merger) {
    if (isDatabaseRow(original) && isDatabaseRow(written)) return mergeRow(original, written, merger)
    return isDatabase(original) && isDatabase(written) ? mergeDatabase(original, written, merger) : undefined
  },
  toCommon(node, translator) {
    if (isPageLink(node)) return textblock('paragraph', [atom('pageMention', translator.attrs(node, 'pageLink'))])
    return isDatabase(node) ? databaseToCommon(node, translator) : undefined
  },
  assertWhole(content) {
    const message =
      'The content is a filtered or sorted read, so other rows would be lost or moved. Use database.updateRow.'
    if (/^\s*<!-- stet .*\n<!-- stet rows: /.test(content)) throw invalid('content', message)
  },
  tableAdvice: (block) =>
    closest(block, isDatabase) && ' For a database, use database.updateRow, addRow and addProperty.',
}
