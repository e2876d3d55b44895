import { type AST, getStaticTOMLValue, ParseError, parseTOML } from 'toml-eslint-parser'
import { StetError } from '../../document/errors.ts'
import { isObject } from '../../document/node.ts'
import { type Path, valueAt, withValue } from '../../document/values.ts'
import { DATE, type List, lineEnd, lineStart, type Settings, type Syntax, spliced } from './syntax.ts'

type Value = AST.TOMLContentNode

const keyText = (key: string | number): string => (/^[\w-]+$/.test(String(key)) ? String(key) : JSON.stringify(key))
const begins = (path: Path, start: Path): boolean => start.every((step, i) => step === path[i])
const isDate = (node: Value): boolean => node.type === 'TOMLValue' && /date|time/.test(node.kind)

/** A text keeps the quotes of `like`, and a date stays a date. */
function spell(value: unknown, like?: Value): string {
  if (value === null) throw new StetError('SCHEMA_VIOLATION', 'TOML has no null. meta.remove drops a key.')
  if (Array.isArray(value)) return `[${value.map((item) => spell(item)).join(', ')}]`
  if (isObject(value))
    return `{ ${Object.entries(value)
      .map(([key, one]) => `${keyText(key)} = ${spell(one)}`)
      .join(', ')} }`
  if (typeof value === 'string' && DATE.test(value) && (!like || isDate(like))) return value
  const isLiteral = like?.type === 'TOMLValue' && like.kind === 'string' && like.style === 'literal'
  return isLiteral && typeof value === 'string' && !/['\p{Cc}]/u.test(value) ? `'${value}'` : JSON.stringify(value)
}

class TomlSettings implements Settings {
  values: Settings['values'] = {}
  readonly scalars: Settings['scalars'][number][] = []
  private readonly nodes: { path: Path; node: Value }[] = []
  /** Each table's heading and each setting that begins a line. */
  private readonly lines: { path: Path; table: Path; node: AST.TOMLKeyValue | AST.TOMLKey }[] = []

  constructor(
    private readonly text: string,
    program: AST.TOMLProgram,
  ) {
    for (const part of program.body[0].body) {
      const table = part.type === 'TOMLTable' ? part.resolvedKey : []
      if (part.type === 'TOMLTable') this.lines.push({ path: table, table, node: part.key })
      for (const node of part.type === 'TOMLTable' ? part.body : [part])
        this.lines.push({ path: this.note(node, table), table, node })
    }
    this.values = JSON.parse(JSON.stringify(getStaticTOMLValue(program)))
    for (const { path, node } of this.nodes.filter((one) => isDate(one.node)))
      this.values = withValue(this.values, path, text.slice(...node.range)) as Settings['values']
  }

  private note({ key, value }: AST.TOMLKeyValue, table: Path): Path {
    const visit = (node: Value, path: Path): Path => {
      this.nodes.push({ path, node })
      if (node.type === 'TOMLArray') node.elements.forEach((item, index) => void visit(item, [...path, index]))
      else if (node.type === 'TOMLInlineTable') for (const inner of node.body) this.note(inner, path)
      else {
        const quote = node.kind !== 'string' ? 0 : node.multiline ? 3 : 1
        this.scalars.push({ path, from: node.range[0] + quote, to: node.range[1] - quote })
      }
      return path
    }
    return visit(value, [...table, ...getStaticTOMLValue(key)])
  }

  listAt(path: Path): List | undefined {
    const list = this.nodes.find((one) => one.path.length === path.length && begins(path, one.path))?.node
    if (list?.type !== 'TOMLArray') return undefined
    const items = list.elements.map(({ range: [from, to] }) => ({ from, to }))
    return { items, isInline: true, spell: (value) => spell(value, list.elements.at(-1)) }
  }

  /** The text with the innermost written value around `path` written afresh, if there is one. */
  private rewritten(path: Path, value: unknown): string | undefined {
    const around = this.nodes.findLast((one) => begins(path, one.path))
    const changed = around && withValue(valueAt(this.values, around.path), path.slice(around.path.length), value)
    return around && spliced(this.text, ...around.node.range, spell(changed, around.node))
  }

  set(path: Path, value: unknown): string {
    const rewritten = this.rewritten(path, value)
    if (rewritten !== undefined) return rewritten
    if (valueAt(this.values, path) !== undefined) return (toml(this.remove(path)) as Settings).set(path, value)
    const homes = this.lines.filter(({ table }) => begins(path, table))
    const depth = Math.max(0, ...homes.map(({ table }) => table.length))
    const last = homes.findLast(({ table }) => table.length === depth)?.node
    const at = last ? lineEnd(this.text, last.range[1]) : 0
    const indent = last ? /^[ \t]*/.exec(this.text.slice(lineStart(this.text, last.range[0])))![0] : ''
    return spliced(this.text, at, at, `${indent}${path.slice(depth).map(keyText).join('.')} = ${spell(value)}\n`)
  }

  remove(path: Path): string {
    const lines = this.lines.filter((line) => begins(line.path, path))
    if (lines.length === 0)
      return this.set(path.slice(0, -1), withValue(valueAt(this.values, path.slice(0, -1)), path.slice(-1), undefined))
    return lines.reduceRight(
      (text, { node }) => spliced(text, lineStart(text, node.range[0]), lineEnd(text, node.range[1])),
      this.text,
    )
  }
}

export const toml: Syntax = (text) => {
  try {
    return new TomlSettings(text, parseTOML(text))
  } catch (error) {
    if (error instanceof ParseError) return { problem: error.message, offset: error.index }
    throw error
  }
}
