/** Which attributes shorthand shows, and their `{name=value}` notation. What is not shown survives a write-back. */
import type { Mark, Node } from 'prosemirror-model'
import { type Attrs, attrsOf, createText, marksOf, typeOf } from '../../document/node.ts'
import { type MarkRole, type Role, roleOf, roleOfMark } from '../../document/schema/roles.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { isUnseen, WRAPPER } from '../../document/schema/word.ts'

const NAME = '[A-Za-z_][\\w-]*'
const VALUE = `"(?:[^"\\\\\\n]|\\\\.)*"|'[^'\\n]*'|[^\\s"'{}]+`
export const TYPE_NAME = '[A-Za-z][\\w-]*|"(?:[^"\\\\\\n]|\\\\.)*"'
export const ATTRS = `\\{(?: *${NAME}=(?:${VALUE})(?=[ }]))* *\\}`

/** Roles whose Markdown has no room for other attributes than these, by their common names. */
const ONLY: Partial<Record<Role | MarkRole, readonly string[]>> = {
  blockquote: [],
  bulletList: [],
  orderedList: ['start'],
  taskList: [],
  listItem: ['checked'],
  taskItem: ['checked'],
  codeBlock: ['language'],
  horizontalRule: [],
  hardBreak: [],
  table: [],
  tableBody: [],
  tableRow: [],
  tableCell: ['colspan', 'rowspan'],
  tableHeader: ['colspan', 'rowspan'],
  blockMath: ['latex', 'value'],
  inlineMath: ['latex', 'value'],
  blockGroup: [],
  blockContainer: [],
  bold: [],
  italic: [],
  strike: [],
  code: [],
  link: ['href', 'title'],
}

const ONLY_IN_FILES: typeof ONLY = {
  blockquote: ['alert'],
  taskItem: ['checked', 'symbol'],
  image: ['src', 'alt', 'title'],
}

export const BOOKKEEPING =
  /^(?:_.*|(?:local|unique|block|node|thread|comment)?ids?|uu?id|data.+|class(?:name)?|rel|target|collection|width|height|(?:created|updated|lastEdited)(?:at|by|with))$/i

/** Longer values, such as an image's data, would crowd out the text. */
const MAX_VALUE = 2000

const isNode = (item: Node | Mark): item is Node => 'content' in item

export const typesOf = (item: Node | Mark, schema: DocumentSchema): DocumentSchema['nodes' | 'marks'] =>
  isNode(item) ? schema.nodes : schema.marks

export function shownAttrs(item: Node | Mark, schema: DocumentSchema): Attrs {
  const [type, attrs, types] = [typeOf(item), attrsOf(item), typesOf(item, schema)]
  const role = isNode(item) ? roleOf(item) : roleOfMark(item)
  const names = role && ((schema.traits.keepsSource && ONLY_IN_FILES[role]) || ONLY[role])
  const only = names?.map((name) => types.attrName(type, name))
  const shown = Object.entries(attrs).filter(([name, value]) => {
    if (value === null || typeof value === 'object' || String(value).length > MAX_VALUE) return false
    if (schema.family.unshown?.test(name)) return false
    if (only ? !only.includes(name) : BOOKKEEPING.test(name) && !(name === 'id' && isNode(item) && item.isInline))
      return false
    if (name.endsWith('span') && !(Number.isInteger(Number(value)) && Number(value) > 1)) return false
    const fallback = types.defaultOf(type, name)
    if (fallback != null) return value !== fallback
    if (/align/i.test(name) && value === 'left') return false
    return value !== '' && value !== false && value !== 'default' && WHOLE_NAME.test(name)
  })
  return Object.fromEntries(shown)
}

const WHOLE_NAME = new RegExp(`^${NAME}$`)

/** A text style with nothing to show is bookkeeping too. */
export function shownMarks(node: Node, schema: DocumentSchema): readonly Mark[] {
  const isShown = (mark: Mark): boolean =>
    schema.formats(node, typeOf(mark)) &&
    typeOf(mark) !== WRAPPER &&
    (roleOfMark(mark) !== 'textStyle' || Object.keys(shownAttrs(mark, schema)).length > 0)
  return marksOf(node).filter(isShown)
}

/** Of what has no text, shorthand shows the words that a tracked change deletes. */
export const withoutMarkers = (nodes: readonly Node[]): readonly Node[] =>
  nodes.filter((node) => !isUnseen(node) || attrsOf(node).words)

/**
 * Inline content as shorthand shows it. Spaces at the ends of bold or italic text look no different, and Markdown
 * cannot put them inside its delimiters, so they are shown without that mark.
 */
export function asShown(nodes: readonly Node[]): readonly Node[] {
  const hasRole = (node: Node, role: MarkRole): boolean => node.marks.some((mark) => roleOfMark(mark) === role)
  if (!nodes.some((node) => hasRole(node, 'bold') || hasRole(node, 'italic'))) return nodes
  const isBlank = (node: Node): boolean => node.isText && node.text!.trim() === ''
  const pieces = nodes.flatMap((node) => {
    if (!node.isText || isBlank(node) || hasRole(node, 'code')) return node
    const text = node.text!
    const [from, to] = [text.length - text.trimStart().length, text.trimEnd().length]
    return [text.slice(0, from), text.slice(from, to), text.slice(to)]
      .filter(Boolean)
      .map((part) => createText(part, node.marks))
  })
  for (const role of ['bold', 'italic'] as const) {
    for (const order of [[...pieces.keys()], [...pieces.keys()].reverse()]) {
      let isInside = false
      for (const i of order) {
        const piece = pieces[i]!
        isInside = hasRole(piece, role) && (isInside || !isBlank(piece))
        if (!isInside)
          pieces[i] = piece.mark(
            hasRole(piece, role) ? piece.marks.filter((mark) => roleOfMark(mark) !== role) : piece.marks,
          )
      }
    }
  }
  return pieces
}

/** A string that is equal for two marks or atoms that shorthand shows alike, such as links that differ only in `rel`. */
export function signatureOf(item: Node | Mark, schema: DocumentSchema): string {
  const role = isNode(item) ? roleOf(item) : roleOfMark(item)
  const attrs = Object.entries(shownAttrs(item, schema)).sort(([a], [b]) => (a < b ? -1 : 1))
  return attrs.length > 0 ? `${role ?? typeOf(item)}${JSON.stringify(attrs)}` : (role ?? typeOf(item))
}

const LITERAL = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?)$/

/** A JSON string without the characters that would end a line, a table cell or a code span. */
function quoted(text: string): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  return JSON.stringify(text).replace(/[`|\u2028\u2029]/g, escaped)
}

export const writeTypeName = (type: string): string => (/^[A-Za-z][\w-]*$/.test(type) ? type : quoted(type))
export const readTypeName = (name: string): string => String(readValue(name, true))

export function writeAttrs(attrs: Attrs): string {
  const pairs = Object.entries(attrs).map(([name, value]) => {
    const bare = typeof value !== 'string' || (/^[\p{L}\p{N}#%./:@_-]+$/u.test(value) && !LITERAL.test(value))
    return `${name}=${bare ? value : quoted(value)}`
  })
  return pairs.length > 0 ? `{${pairs.join(' ')}}` : ''
}

function readValue(value: string, isText: boolean): unknown {
  if (value.startsWith("'")) return value.slice(1, -1)
  if (!value.startsWith('"')) return LITERAL.test(value) && !isText ? JSON.parse(value) : value
  // A backslash that begins no JSON escape is itself, as in a formula.
  return JSON.parse(
    value.replace(/\\(?:["\\/bfnrt]|u[\da-fA-F]{4})|[\\\p{Cc}]/gu, (s) => (s[1] ? s : quoted(s).slice(1, -1))),
  )
}

/** Reads text that matches `ATTRS`. A bare number or boolean stays text where `isText` says the attribute is text. */
export function readAttrs(source: string, isText: (name: string) => boolean): Attrs {
  const pairs = [...source.matchAll(new RegExp(`(${NAME})=(${VALUE})`, 'g'))]
  return Object.fromEntries(
    pairs.map(([, name, value]) => [name, readValue(value!, value !== 'null' && isText(name!))]),
  )
}

export function without(attrs: Attrs, ...names: string[]): Attrs {
  return Object.fromEntries(Object.entries(attrs).filter(([name]) => !names.includes(name)))
}

/** The value of an attribute that families name differently, unless it is the default. */
export const commonAttr = (node: Node, name: string, schema: DocumentSchema): unknown =>
  shownAttrs(node, schema)[schema.nodes.attrName(typeOf(node), name)]
