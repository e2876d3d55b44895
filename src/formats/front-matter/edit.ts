/** Front matter, given with its fences: reading it, and changing as little of its text as gives other values. */

import type { Node } from 'prosemirror-model'
import { limitExceeded, orRefusal, StetError } from '../../document/errors.ts'
import { type Attrs, isObject, sameValue } from '../../document/node.ts'
import { isFrontMatter } from '../../document/schema/roles.ts'
import { differences, groupAdjacent } from '../../document/sequence.ts'
import { inlineText, type Span } from '../../document/text.ts'
import { type Path, valueAt, withValue } from '../../document/values.ts'
import { type Settings, spliced, withItem, withoutItem } from './syntax.ts'
import { toml } from './toml.ts'
import { yaml } from './yaml.ts'

/** Both parsers take more than linear time over some texts. */
const MAX_LENGTH = 200_000

export const EMPTY_FRONT_MATTER = '---\n---'

export const frontMatterOf = ({ firstChild }: Node): string | undefined =>
  firstChild && isFrontMatter(firstChild) ? inlineText(firstChild) : undefined

type Edit = Span & { readonly replace: string }

const withEdits = (text: string, edits: readonly Edit[]): string =>
  edits.reduceRight((result, { from, to, replace }) => spliced(result, from, to, replace), text)

const PLACE = 'replacementGoesHere'

class FrontMatter {
  readonly opening: string
  private readonly closing: string
  body: string

  constructor(text: string) {
    this.opening = text.slice(0, text.indexOf('\n') + 1)
    this.closing = text.slice(text.lastIndexOf('\n') + 1)
    this.body = text.slice(this.opening.length, text.length - this.closing.length)
  }

  get text(): string {
    return this.opening + this.body + this.closing
  }

  read(body = this.body): Settings {
    if (body.length > MAX_LENGTH)
      throw limitExceeded('The front matter has too many characters', MAX_LENGTH, body.length)
    const [name, syntax] = this.opening.startsWith('+') ? ['TOML', toml] : ['YAML', yaml]
    const read = syntax(body)
    if ('values' in read) return read
    const lines = body.slice(0, read.offset).split('\n')
    const place = { line: lines.length + 1, column: lines.at(-1)!.length + 1 }
    const message = `The front matter is not valid ${name} at line ${place.line}, column ${place.column}: ${read.problem}.`
    throw new StetError('INVALID_DOCUMENT', message, place)
  }

  change(path: Path, old: unknown, value: unknown): void {
    if (sameValue(old, value)) return
    if (value === undefined) this.body = this.read().remove(path)
    else if (isObject(old) && isObject(value) && (path.length === 0 || Object.keys(value).length > 0))
      for (const key of new Set([...Object.keys(value), ...Object.keys(old)]))
        this.change([...path, key], valueAt(old, [key]), valueAt(value, [key]))
    else if (Array.isArray(old) && Array.isArray(value) && old.length * value.length > 0 && this.read().listAt(path))
      this.changeItems(path, old, value)
    else if (Array.isArray(old) && Array.isArray(value) && old.length === value.length)
      for (const index of old.keys()) this.change([...path, index], old[index], value[index])
    else if (typeof old === 'number' && Array.isArray(value) && value[0] === old) this.beginList(path, value)
    else this.body = this.read().set(path, value)
  }

  /** The number at `path` becomes the first item, and keeps its spelling, such as 007 or 1.10. */
  private beginList(path: Path, items: readonly unknown[]): void {
    const spanAt = (at: Path): Span | undefined => this.read().scalars.find((one) => sameValue(one.path, at))
    const [text, old] = [this.body, spanAt(path)]
    this.body = this.read().set(path, items)
    const first = spanAt([...path, 0])
    if (old && first) this.body = spliced(this.body, first.from, first.to, text.slice(old.from, old.to))
  }

  private changeItems(path: Path, old: readonly unknown[], items: readonly unknown[]): void {
    const [a, b] = [old, items].map((list) => list.map((item) => JSON.stringify(item)))
    for (const { fromA, toA, fromB, toB } of differences(a!, b!).toReversed()) {
      const edited = Math.min(toA - fromA, toB - fromB)
      for (let n = 0; n < edited; n++) this.change([...path, fromA + n], old[fromA + n], items[fromB + n])
      for (let n = edited; n < toB - fromB; n++)
        this.body = withItem(this.body, this.read().listAt(path)!, fromA + n, items[fromB + n])
      for (let n = edited; n < toA - fromA; n++)
        this.body = withoutItem(this.body, this.read().listAt(path)!, fromA + edited)
    }
  }

  /** The edits are all in the value at `path`, if that is given. */
  replace(edits: readonly Edit[], path: Path | undefined): void {
    const [old, typed] = [this.body, withEdits(this.body, edits)]
    this.body = typed
    if (!path || edits.some(({ replace }) => replace.includes('\n'))) return
    const valuesIn = (body: string): Attrs | StetError => orRefusal(() => this.read(body).values)
    // Letters in their places show where in the value the replacements belong.
    const marked = valueAt(
      valuesIn(
        withEdits(
          old,
          edits.map((edit) => ({ ...edit, replace: PLACE })),
        ),
      ),
      path,
    )
    const [before, found, rest] = [orRefusal(() => this.read(old)), valuesIn(typed), edits.values()]
    if (typeof marked !== 'string' || before instanceof StetError) return
    const value = marked.replaceAll(PLACE, () => rest.next().value?.replace ?? PLACE)
    const mayBeOther = typeof valueAt(before.values, path) !== 'string' && !(found instanceof StetError)
    if (!mayBeOther && !sameValue(found, withValue(before.values, path, value))) this.body = before.set(path, value)
  }
}

/** Throws INVALID_DOCUMENT if it is not valid. */
export const valuesOf = (text: string | undefined): Attrs =>
  text === undefined ? {} : new FrontMatter(text).read().values

export function withValues(text: string, values: Attrs): string {
  const matter = new FrontMatter(text)
  const old = matter.read().values
  const found = orRefusal(() => {
    matter.change([], old, values)
    return matter.read().values
  })
  if (found instanceof StetError && found.code !== 'INVALID_DOCUMENT') throw found
  if (sameValue(found, values)) return matter.text
  const message =
    'The front matter cannot be changed there without changing another value, as an alias would. Use text.replace.'
  throw new StetError('SCHEMA_VIOLATION', message)
}

export function replaceInFrontMatter(text: string, edits: readonly Edit[]): string {
  const matter = new FrontMatter(text)
  const inBody = edits.map((edit) => ({
    ...edit,
    from: edit.from - matter.opening.length,
    to: edit.to - matter.opening.length,
  }))
  const scalars = orRefusal(() => matter.read().scalars)
  if (scalars instanceof StetError || inBody.some(({ from, to }) => from < 0 || to > matter.body.length))
    return withEdits(text, edits)
  const pathOf = (edit: Span): Path | undefined =>
    scalars.find(({ from, to }) => from <= edit.from && edit.to <= to)?.path
  for (const group of groupAdjacent(inBody, (edit, first) => pathOf(edit) === pathOf(first)).toReversed())
    matter.replace(group, pathOf(group[0]!))
  return matter.text
}

/** Refuses front matter that is not valid, unless it was not before either. */
export function assertStaysValid(before: Node, after: Node): void {
  const [old, text] = [frontMatterOf(before), frontMatterOf(after)]
  const problem = text !== old && orRefusal(() => valuesOf(text))
  if (problem instanceof StetError && !(orRefusal(() => valuesOf(old)) instanceof StetError))
    throw new StetError(
      'SCHEMA_VIOLATION',
      `${problem.message.replace(' is not ', ' would not be ')} meta.set writes any value safely.`,
    )
}

/** None if it is not valid. */
export function validValues(text: string | undefined): Attrs {
  const values = orRefusal(() => valuesOf(text))
  return values instanceof StetError ? {} : values
}
