/** What YAML and TOML have in common, for editing their text in place. */
import type { Attrs } from '../../document/node.ts'
import type { Span } from '../../document/text.ts'
import type { Path } from '../../document/values.ts'

export interface List {
  readonly items: readonly Span[]
  /** Its items are between brackets, with commas. */
  readonly isInline: boolean
  /** A new item's text. */
  spell(value: unknown): string
}

/** The text between front matter's fences. Each edit gives the whole new text. */
export interface Settings {
  readonly values: Attrs
  /** Where each plain value is written, without its quotes. */
  readonly scalars: readonly (Span & { readonly path: Path })[]
  listAt(path: Path): List | undefined
  /** Writes a whole value afresh, under a key that may be new. */
  set(path: Path, value: unknown): string
  remove(path: Path): string
}

/** Gives the settings, or what is wrong with the text and where. */
export type Syntax = (text: string) => Settings | { readonly problem: string; readonly offset: number }

export const spliced = (text: string, from: number, to: number, added = ''): string =>
  text.slice(0, from) + added + text.slice(to)

export const lineStart = (text: string, at: number): number => (at > 0 ? text.lastIndexOf('\n', at - 1) + 1 : 0)
/** After the line ending of the line that has the character before `at`. */
export const lineEnd = (text: string, at: number): number => text.indexOf('\n', at - 1) + 1 || text.length

export const DATE = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)?$/

/** What is before an item on its line, if it has its lines to itself. */
function ownLine(text: string, { from, to }: Span): string | undefined {
  const before = text.slice(lineStart(text, from), from)
  return /^\s*(?:-\s+)?$/.test(before) && /^(?:\s*,)?\s*(?:#|$)/.test(text.slice(to, lineEnd(text, to)))
    ? before
    : undefined
}

export function withItem(text: string, { items, isInline, spell }: List, index: number, value: unknown): string {
  const [beside, isLast] = [items[index] ?? items.at(-1)!, index === items.length]
  const before = ownLine(text, beside)
  if (before === undefined) {
    const comma = items[1] && text.slice(items[0]!.to, items[1].from) === ',' ? ',' : ', '
    return isLast
      ? spliced(text, beside.to, beside.to, comma + spell(value))
      : spliced(text, beside.from, beside.from, spell(value) + comma)
  }
  const lacksComma = isInline && isLast && !/^\s*,/.test(text.slice(beside.to))
  const at = isLast ? lineEnd(text, beside.to) : lineStart(text, beside.from)
  const line = before + spell(value).replaceAll('\n', `\n${' '.repeat(before.length)}`)
  const added = spliced(text, at, at, `${line}${isInline && !lacksComma ? ',' : ''}\n`)
  return lacksComma ? spliced(added, beside.to, beside.to, ',') : added
}

/** The list must have another item. */
export function withoutItem(text: string, { items }: List, index: number): string {
  const item = items[index]!
  if (ownLine(text, item) !== undefined) return spliced(text, lineStart(text, item.from), lineEnd(text, item.to))
  return items[index + 1]
    ? spliced(text, item.from, items[index + 1]!.from)
    : spliced(text, items[index - 1]!.to, item.to)
}
