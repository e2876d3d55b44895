/** What a type is for, whichever family names it. Commands and formats speak of roles, never of type names. */
import type { Mark, Node } from 'prosemirror-model'
import { RUN, typeOf } from '../node.ts'

const NODE_ROLES = {
  paragraph: ['tableParagraph', RUN],
  heading: [],
  blockquote: [],
  bulletList: [],
  orderedList: [],
  taskList: ['todoList', 'checkboxList'],
  listItem: [],
  taskItem: ['todoItem', 'checkboxItem', 'taskListItem'],
  codeBlock: ['codeFence'],
  horizontalRule: ['rule', 'divider', 'hr'],
  hardBreak: ['br', 'hardbreak'],
  image: [],
  table: [],
  tableBody: ['tableHead', 'tableFoot'],
  tableRow: ['tr', 'tableHeaderRow'],
  tableCell: ['td'],
  tableHeader: ['tableHeaderCell', 'th'],
  blockMath: ['mathBlock'],
  inlineMath: ['mathInline'],
  mention: ['mentionAtom'],
  footnoteDefinition: [],
  database: [],
  pageLink: [],
  threadBlock: ['blockThread'],
  // What a Markdown file keeps as it is written.
  sourceBlock: ['frontMatter', 'htmlBlock', 'displayMath', 'rawBlock', 'literalBlock'],
  // BlockNote's wrappers: one around a series of blocks, and one around each block with what is nested under it.
  blockGroup: [],
  blockContainer: [],
} as const

const MARK_ROLES = {
  bold: ['strong'],
  italic: ['em', 'emphasis'],
  strike: ['strikethrough', 'strikeThrough'],
  code: ['codeInline', 'inlineCode'],
  link: [],
  source: ['html', 'verbatim'],
  textStyle: ['textColor', 'color'],
  thread: ['inlineThread'],
} as const

export type Role = keyof typeof NODE_ROLES
export type MarkRole = keyof typeof MARK_ROLES

function roleLookup<R extends string>(roles: Record<R, readonly string[]>): (type: string) => R | undefined {
  const byType = new Map<string, R>()
  for (const role of Object.keys(roles) as R[]) {
    // No editor names a type after these roles, and one that did would mean something else by it.
    for (const name of role.startsWith('thread') ? roles[role] : [role, ...roles[role]]) {
      byType.set(name, role)
      byType.set(name.replace(/[A-Z]/g, '_$&').toLowerCase(), role)
    }
  }
  return (type) => byType.get(type)
}

export const roleOfType = roleLookup<Role>(NODE_ROLES)
export const roleOfMarkType = roleLookup<MarkRole>(MARK_ROLES)
export const roleOf = (node: Node): Role | undefined => roleOfType(typeOf(node))
export const roleOfMark = (mark: Mark): MarkRole | undefined => roleOfMarkType(typeOf(mark))

const hasRole =
  (...roles: Role[]) =>
  (node: Node): boolean =>
    roles.includes(roleOf(node)!)

export const isList = hasRole('bulletList', 'orderedList', 'taskList')
export const isItem = hasRole('listItem', 'taskItem')
export const isCell = hasRole('tableCell', 'tableHeader')
export const isRow = hasRole('tableRow')
export const isTable = hasRole('table')
export const isHeading = (node: Node): boolean => node.isTextblock && roleOf(node) === 'heading'
export const isParagraph = (node: Node): boolean => node.isTextblock && roleOf(node) === 'paragraph'
export const isCodeType = (type: string): boolean => ['codeBlock', 'sourceBlock'].includes(roleOfType(type)!)
export const isCodeBlock = (node: Node): boolean => node.isTextblock && isCodeType(typeOf(node))
export const isCodeMark = (mark: Mark): boolean => ['code', 'source'].includes(roleOfMark(mark)!)

/** BlockNote has no lists: an item is a block of its own, and these are the lists that it stands for. */
export const FLAT_ITEMS: ReadonlyMap<string, Role> = new Map([
  ['bulletListItem', 'bulletList'],
  ['numberedListItem', 'orderedList'],
  ['checkListItem', 'taskList'],
])
export const isFlatItem = (node: Node): boolean => node.isTextblock && FLAT_ITEMS.has(typeOf(node))

/** Items and cells are containers in the projection even where they hold text, so list and table code meets one shape. */
export const isAlwaysContainer = (type: string): boolean =>
  ['listItem', 'taskItem', 'tableCell', 'tableHeader'].includes(roleOfType(type)!)

/** Attributes whose name depends on the family, by their common name. */
export const ATTR_NAMES: ReadonlyMap<string, readonly string[]> = new Map([
  ['start', ['start', 'order']],
  ['language', ['language', 'params']],
  ['checked', ['checked', 'done', 'state']],
  ['src', ['src', 'url']],
  ['alt', ['alt', 'name']],
  ['textAlign', ['textAlign', 'textAlignment']],
])

/** What ADF's `state` holds where other families have `checked`: first for false, then for true. */
export const TASK_STATES: readonly unknown[] = ['TODO', 'DONE']

/** Attributes that say who made a block, and who last edited it, with which agent. */
export const AUTHOR_ATTRS = ['createdBy', 'createdWith', 'lastEditedBy', 'lastEditedWith']

export const isFrontMatter = (node: Node): boolean => typeOf(node) === 'frontMatter'
