/** What a model is told of shorthand, and which of a schema's types and attributes. */
import { DATABASE_NOTATION } from '../databases/blocks.ts'
import type { DocumentSchema } from '../document/schema/schema.ts'
import { UNSEEN, WRAPPER } from '../document/schema/word.ts'

const IDS =
  '[#id] stands before each block, item and row. An id alone on a line names the list, table or quote below it, or else an empty paragraph.'
const SUGGESTIONS =
  'A line <!-- stet suggestion=… --> under a block shows a pending suggestion. It is not part of the text.'

const NOTATION = [
  'Content is Markdown, with tables, tasks (- [x]), ~~strikethrough~~, $formulas$, <br>, <u>, <sub> and <sup> where the schema has them. Other HTML stays text.',
  IDS,
  'Other marks and inline nodes: :type[text]{attr=value}, such as :highlight[soon]{color=yellow}, :textStyle[red text]{color=red} or :mention[Ann]{id=u1}.',
  'Other blocks: a line :::type{attr=value}, the content, and a line ::: . A paragraph or heading can end in {textAlign=center}.',
  'Blocks nest, as in :::details\n:::detailsSummary\nTitle\n:::\n:::detailsContent\nText\n:::\n:::',
  DATABASE_NOTATION,
  'In a whole table, < continues the cell on its left and ^ the cell above.',
  SUGGESTIONS,
  'What a read hides (ids, widths, defaults) survives when you write the block back.',
]

const MARKDOWN_NOTATION = [
  'Content is Markdown as the file has it: tables, tasks, ~~strikethrough~~, $formulas$, footnotes, > [!NOTE] alerts, reference links and raw HTML.',
  IDS,
  'Admonitions, callouts, tabs, ::: blocks and components hold ordinary blocks. The id before the first line names the whole container.',
  "Ids ({#id}, ^id), attributes and a task's state stay with their block. Formulas, template tags, wiki links, #tags and comments are kept as typed.",
  'With "all", text.replace changes prose. "in" adds titles (in front matter), aliases (of wiki links), code and urls.',
  'For front matter use meta.set, meta.add and meta.remove.',
  'A file cannot hold underline, colour, alignment, merged cells or a cell of several blocks. Write <br> in a cell, and raw HTML for the rest.',
  SUGGESTIONS,
]

const WORD_NOTATION = [
  'Content is Markdown, with tables, footnotes ([^a] and "[^a]: Text."), <br>, <u>, <sub>, <sup> and :highlight[text]{color=yellow}. Fonts and styles are not shown: new text takes those of its neighbours.',
  IDS,
  'A number before a paragraph, such as 4.2 or (a), is drawn by Word and is not text, so leave it out of "find". "section" takes one: 4.2(a). Begin a new clause with its number to make it like its neighbours.',
  ':ins[text]{by=Ann} and :del[text]{by=Ann} are pending tracked changes, and {deletedBy=Ann} marks a deleted paragraph end. "find" sees the text with all of them accepted. Never write them: use "mode": "suggest".',
  ':hidden[text] is hidden from a person who reads the document.',
  'Text boxes follow the paragraph that has their :object. Headers, footers and notes follow the body.',
  'block.set with {"attrs": {"style": NAME}} sets one of "styles".',
  'In a whole table, < continues the cell on its left and ^ the cell above. A table with several paragraphs in a cell is shown as :::table, :::tableRow and :::tableCell.',
]

export const notationFor = (schema: DocumentSchema): string[] =>
  schema.hints.native ? WORD_NOTATION : schema.hints.dialect ? MARKDOWN_NOTATION : NOTATION

/** Without those that stand for a format's own markup, which a model must never write. */
export const shownTypes = (schema: DocumentSchema, sort: 'nodes' | 'marks'): string[] =>
  schema[sort].names().filter((type) => !schema.hints.native || (type !== UNSEEN && type !== WRAPPER))

export const shownAttrNames = (schema: DocumentSchema, sort: 'nodes' | 'marks', type: string): string[] =>
  schema[sort]
    .attrNames(type)
    .filter((name) => !name.startsWith('_') && !(schema.hints.native && /^(?:depth|start)$/.test(name)))
