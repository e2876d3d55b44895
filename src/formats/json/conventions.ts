/** How a JSON file is laid out, so that new values look like their neighbours. */
import type { JsonSource } from './source.ts'

/** The start of a file shows its conventions as well as the whole does. */
const SAMPLE_BYTES = 32_768

export class JsonConventions {
  private readonly newline: string
  /** One level of indentation, or nothing in a file without line breaks. */
  private readonly indent: string | undefined
  readonly colon: string
  private readonly escapesUnicode: boolean

  constructor(private readonly source: JsonSource) {
    const sample = source.text({ from: source.root, to: source.root + SAMPLE_BYTES }).trimEnd()
    this.newline = /\r\n?|\n/.exec(sample)?.[0] ?? '\n'
    this.indent = /[\r\n]([ \t]+)\S/.exec(sample)?.[1] ?? (/[\r\n]/.test(sample) ? '' : undefined)
    this.colon = /"type"([ \t]*:[ \t]*)"/.exec(sample)?.[1] ?? ':'
    this.escapesUnicode = /\\u(?!00[0-7])[\da-f]{4}/i.test(sample) && !/[\u0080-\uffff]/.test(sample)
  }

  /** The line break and indentation just before the value at `at`, or undefined if it does not begin a line. */
  leadOf(at: number): string | undefined {
    let from = at
    while (this.source.bytes[from - 1]! <= 0x20) from--
    return /(?:\r\n|\r|\n)[ \t]*$/.exec(this.source.text({ from, to: at }))?.[0]
  }

  /** The lead of values nested in one that has this lead. */
  deeper(lead: string | undefined): string | undefined {
    return lead === undefined ? undefined : lead + (this.indent ?? '')
  }

  /** The lead of the file's top-level value, if the file has lines. */
  get topLead(): string | undefined {
    return this.indent === undefined ? undefined : this.newline
  }

  /** What stands between two items that have this lead. */
  comma(lead: string | undefined): string {
    return `,${lead ?? (this.colon.endsWith(' ') ? ' ' : '')}`
  }

  /** The inside of a string literal. */
  characters(text: string): string {
    const literal = JSON.stringify(text).slice(1, -1)
    if (!this.escapesUnicode) return literal
    return literal.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
  }

  /** Brackets around items that are already written with the lead `deeper(lead)`. */
  enclose(brackets: '[]' | '{}', items: readonly string[], lead: string | undefined): string {
    if (items.length === 0) return brackets
    const inner = this.deeper(lead)
    return `${brackets[0]}${inner ?? ''}${items.join(this.comma(inner))}${lead ?? ''}${brackets[1]}`
  }

  member(name: string, value: string): string {
    return `"${this.characters(name)}"${this.colon}${value}`
  }

  value(value: unknown, lead: string | undefined): string {
    const inner = this.deeper(lead)
    if (typeof value === 'string') return `"${this.characters(value)}"`
    if (typeof value !== 'object' || value === null) return JSON.stringify(value)
    const items = Array.isArray(value)
      ? value.map((item) => this.value(item, inner))
      : Object.entries(value).map(([name, item]) => this.member(name, this.value(item, inner)))
    return this.enclose(Array.isArray(value) ? '[]' : '{}', items, lead)
  }
}
