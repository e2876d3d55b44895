import {
  isMap,
  isScalar,
  isSeq,
  type Pair,
  type ParsedNode,
  parseDocument,
  Scalar,
  stringify,
  visit,
  type YAMLMap,
} from 'yaml'
import { isObject } from '../../document/node.ts'
import type { Span } from '../../document/text.ts'
import { type Path, valueAt, withValue } from '../../document/values.ts'
import { DATE, type List, lineEnd, lineStart, type Settings, type Syntax, spliced } from './syntax.ts'

type Entry = Pair<ParsedNode, ParsedNode | null>

/** Jekyll and MkDocs read YAML 1.1, in which a bare `no` is false. */
const WRITING = {
  lineWidth: 0,
  compat: 'yaml-1.1',
  flowCollectionPadding: false,
  blockQuote: false,
  doubleQuotedAsJSON: true,
} as const

const isNested = (value: unknown): boolean =>
  typeof value === 'object' && value !== null && Object.keys(value).length > 0

/** On one line. A text keeps the quotes of `like`. */
function inline(value: unknown, like: unknown, isInBrackets: boolean): string {
  const quotes = isScalar(like) && typeof value === 'string' ? like.type : undefined
  if (typeof value === 'string') {
    if (quotes === Scalar.QUOTE_DOUBLE || value.includes('\n')) return JSON.stringify(value)
    if (quotes === Scalar.QUOTE_SINGLE) return `'${value.replaceAll("'", "''")}'`
    if (DATE.test(value)) return value
  }
  const text = stringify(isInBrackets ? [value] : value, { ...WRITING, collectionStyle: 'flow' }).trimEnd()
  return isInBrackets ? text.slice(1, -1) : text
}

class YamlSettings implements Settings {
  constructor(
    private readonly text: string,
    private readonly root: YAMLMap.Parsed | null,
    readonly values: Settings['values'],
  ) {}

  get scalars(): Settings['scalars'] {
    const within = (node: unknown, path: Path): Settings['scalars'] => {
      if (isMap(node)) return node.items.flatMap(({ key, value }) => within(value, [...path, String(key)]))
      if (isSeq(node)) return node.items.flatMap((item, index) => within(item, [...path, index]))
      const quote = isScalar(node) && node.type?.startsWith('QUOTE') ? 1 : 0
      return isScalar(node) ? [{ path, from: node.range![0] + quote, to: node.range![1] - quote }] : []
    }
    return within(this.root, [])
  }

  private entryAt(path: Path): Entry | undefined {
    const map = this.nodeAt(path.slice(0, -1))
    return isMap(map) ? (map.items.find(({ key }) => String(key) === path.at(-1)) as Entry | undefined) : undefined
  }

  private nodeAt(path: Path): ParsedNode | null | undefined {
    if (path.length === 0) return this.root
    const parent = this.nodeAt(path.slice(0, -1))
    return isSeq(parent) ? (parent.items[path.at(-1) as number] as ParsedNode) : this.entryAt(path)?.value
  }

  /** Without the comments and empty lines after it. */
  private spanOf(node: ParsedNode): Span {
    const last = (isMap(node) || isSeq(node)) && !node.flow ? node.items.at(-1) : undefined
    const inner = last && ('key' in last ? (last.value ?? last.key) : last)
    const [from, to] = node.range
    return { from, to: inner ? this.spanOf(inner as ParsedNode).to : from + this.text.slice(from, to).trimEnd().length }
  }

  listAt(path: Path): List | undefined {
    const list = this.nodeAt(path)
    if (!isSeq(list)) return undefined
    const isInline = list.flow === true
    const spell = (value: unknown): string =>
      !isInline && isNested(value) ? stringify(value, WRITING).trimEnd() : inline(value, list.items.at(-1), isInline)
    return { items: list.items.map((item) => this.spanOf(item as ParsedNode)), isInline, spell }
  }

  /** What follows a key's colon, where the key has this indentation. Lists are written like the others here. */
  private afterColon(value: unknown, indent: string, like?: unknown): string {
    const hasBlockList = /^ *- /m.test(this.text)
    const isInline =
      isSeq(like) || isMap(like) ? like.flow : Array.isArray(value) && !hasBlockList && /: \[/.test(this.text)
    if (!isNested(value) || isInline) return ` ${inline(value, like, false)}`
    const inner = indent + (Array.isArray(value) ? (/^\S.*:\n( *)- /m.exec(this.text)?.[1] ?? '  ') : '  ')
    return `\n${stringify(value, WRITING).trimEnd()}`.replaceAll('\n', `\n${inner}`)
  }

  private indentOf({ key }: Entry): string {
    return ' '.repeat(key.range[0] - lineStart(this.text, key.range[0]))
  }

  set(path: Path, value: unknown): string {
    const { text } = this
    const [above, entry, old] = [path.slice(0, -1), this.entryAt(path), this.nodeAt(path)]
    const parent = this.nodeAt(above) as YAMLMap.Parsed | undefined
    const span = old && this.spanOf(old)
    if (isScalar(old) && old.type?.startsWith('BLOCK') && typeof value === 'string' && /^\S/.test(value)) {
      const indent = /\n( +)/.exec(text.slice(span!.from))?.[1] ?? '  '
      const header = `${value.trimEnd().includes('\n') ? '|' : text[span!.from]}${value.endsWith('\n') ? '' : '-'}`
      return spliced(text, span!.from, span!.to, `${header}\n${value.trimEnd()}`.replace(/\n(?!\n)/g, `\n${indent}`))
    }
    if (span && span.to > span.from && (parent!.flow || !entry || (isScalar(old) && !isNested(value))))
      return spliced(text, span.from, span.to, inline(value, old, parent!.flow === true))
    if (entry && !parent!.flow) {
      const colon = text.indexOf(':', entry.key.range[1]) + 1
      const [written, end] = [
        this.afterColon(value, this.indentOf(entry), old),
        span && span.to > span.from ? span.to : colon,
      ]
      // A comment stays on the key's line.
      const [comment] = /^[ \t]+#.*|^/.exec(text.slice(end))!
      return spliced(
        text,
        colon,
        end + comment.length,
        written.replace(/$/m, () => comment),
      )
    }
    if ((above.length > 0 && !(isMap(parent) && !parent.flow)) || parent?.flow)
      return this.set(above, withValue(valueAt(this.values, above), path.slice(-1), value))
    const last = parent?.items.at(-1) as Entry | undefined
    const [indent, at] = last ? [this.indentOf(last), lineEnd(text, this.spanOf(parent!).to)] : ['', text.length]
    return spliced(
      text,
      at,
      at,
      `${indent}${inline(path.at(-1), undefined, false)}:${this.afterColon(value, indent)}\n`,
    )
  }

  remove(path: Path): string {
    const [{ text }, above, entry] = [this, path.slice(0, -1), this.entryAt(path)]
    const from = entry && lineStart(text, entry.key.range[0])
    if (entry && !(this.nodeAt(above) as YAMLMap).flow && text.slice(from, entry.key.range[0]).trim() === '')
      return spliced(text, from!, lineEnd(text, this.spanOf(entry.value ?? entry.key).to))
    return above.length > 0 ? this.set(above, withValue(valueAt(this.values, above), path.slice(-1), undefined)) : text
  }
}

export const yaml: Syntax = (text) => {
  const document = parseDocument(text, { logLevel: 'silent', prettyErrors: false })
  const [error] = document.errors
  if (error) return { problem: error.message, offset: error.pos[0] }
  // To YAML a template's `{{date}}` is a map in a map.
  visit(document, {
    Map(_, { range }) {
      const source = text.slice(range![0], range![1])
      return source.startsWith('{{') ? Object.assign(new Scalar(source), { range }) : undefined
    },
  })
  try {
    const values: unknown = JSON.parse(JSON.stringify(document.toJS() ?? {}))
    const root = isMap(document.contents) ? document.contents : null
    if (isObject(values) && !root?.flow) return new YamlSettings(text, root as YAMLMap.Parsed | null, values)
    return { problem: 'It must have lines like "key: value"', offset: 0 }
  } catch (thrown) {
    return { problem: (thrown as Error).message.split('\n')[0]!, offset: 0 }
  }
}
