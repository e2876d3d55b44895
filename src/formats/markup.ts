import type { Mark } from 'prosemirror-model'
import { quote } from '../document/errors.ts'
import { type Attrs, type Markup, typeOf } from '../document/node.ts'
import { roleOfMark } from '../document/schema/roles.ts'
import type { DocumentSchema } from '../document/schema/schema.ts'
import type { SourceText } from '../document/source.ts'
import type { Definitions } from './markdown/rules.ts'
import { readAttrs } from './shorthand/attrs.ts'

export interface ReadOptions {
  readonly schema: DocumentSchema
  readonly maxDepth: number
  /** The link definitions of a Markdown file. */
  readonly references?: () => Definitions
  readonly source?: SourceText | undefined
  /** Told of anything in the content that the schema cannot hold and that was left out. */
  readonly warn: (message: string) => void
}

/**
 * The markup for a type or role. `implied` holds what Markdown's own syntax said, by common names; `written` is a
 * `{name=value}` list.
 */
export function markupFor(
  sort: 'nodes' | 'marks',
  type: string,
  options: ReadOptions,
  implied: Attrs = {},
  written = '',
): Markup {
  const types = options.schema[sort]
  const given = Object.entries(types.translate(type, implied)).filter(([name, value]) => {
    if (value === undefined) return false
    if (types.hasAttr(type, name) || !options.schema.declared) return true
    options.warn(`The schema's ${type} has no attribute "${name}", so ${quote(String(value))} was left out.`)
    return false
  })
  const isText = (name: string): boolean => typeof (types.sampleOf(type, name) ?? (name === 'id' ? '' : 0)) === 'string'
  const attrs = { ...Object.fromEntries(given), ...types.translate(type, readAttrs(written, isText)) }
  return { type, attrs: Object.keys(attrs).length > 0 ? attrs : undefined }
}

/** Of two marks that the schema never combines, a link wins over code, and code over the rest. */
export function withMark(marks: readonly Mark[], added: Mark, { schema, warn }: ReadOptions): readonly Mark[] {
  const type = typeOf(added)
  if (added.isInSet(marks)) return marks
  const clashes = (other: Mark): boolean =>
    (schema.excludes(type, typeOf(other)) || schema.excludes(typeOf(other), type)) &&
    !schema.survey.marks.get(type)?.marks.has(typeOf(other))
  const rank = (mark: Mark): number => ['code', 'link'].indexOf(roleOfMark(mark)!)
  const rivals = marks.filter(clashes)
  const wins = rivals.every((rival) => rank(added) >= rank(rival))
  for (const rival of rivals) {
    if (typeOf(rival) !== type)
      warn(`The schema cannot combine ${type} with ${typeOf(rival)}, so ${wins ? typeOf(rival) : type} was left out.`)
  }
  return wins ? [...marks.filter((mark) => !rivals.includes(mark)), added] : marks
}
