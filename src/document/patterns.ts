/** Patterns in RE2's syntax, which match in linear time, and replacements that follow their matches. */
import { quote, StetError } from './errors.ts'
import type { Span } from './text.ts'

export interface Found extends Span {
  /** For a pattern: the whole match and its groups, by number and by name. */
  readonly groups?: Readonly<Record<string, string | undefined>> | undefined
}

let library: typeof import('re2js') | undefined

/** To be awaited before a query with `regex` is used. */
export async function loadPatterns({ regex }: { readonly regex?: boolean | undefined }): Promise<void> {
  if (regex) library ??= await import('re2js')
}

let last: { source: string; flags: number; compiled: import('re2js').RE2JS } | undefined

/** Gives every match that is not empty. `^` and `$` match at each line of a block. */
export function regexMatcher(source: string, ignoreCase: boolean | undefined): (text: string) => Found[] {
  const { RE2JS } = library!
  const flags = RE2JS.MULTILINE | (ignoreCase ? RE2JS.CASE_INSENSITIVE : 0)
  try {
    if (last?.source !== source || last.flags !== flags)
      last = { source, flags, compiled: RE2JS.compile(source, flags) }
  } catch (error) {
    const message = `${quote(source)} is not a pattern in RE2's syntax, which has no lookaround or backreference (${(error as Error).message}).`
    throw new StetError('INVALID_ARGUMENT', message, { argument: 'regex' })
  }
  const { compiled } = last
  const names = [...Array(compiled.groupCount() + 1).keys(), ...Object.keys(compiled.namedGroups())]
  return (text) => {
    const [matcher, found] = [compiled.matcher(text), [] as Found[]]
    while (matcher.find()) {
      if (matcher.end() === matcher.start()) continue
      const groups = Object.fromEntries(names.map((name) => [name, matcher.group(name) ?? '']))
      found.push({ from: matcher.start(), to: matcher.end(), groups })
    }
    return found
  }
}

/** `replacement` with `$1`, `${1}` and `${name}` filled in. `$$` is a dollar sign. */
export function withGroups(replacement: string, groups: NonNullable<Found['groups']>): string {
  return replacement.replace(
    /\$(?:\$|(\d+)|\{(\w+)\}|<(\w+)>)/g,
    (whole, ...[number, name, other]: (string | undefined)[]) => {
      const group = number ?? name ?? other
      if (group === undefined || Object.hasOwn(groups, group)) return group === undefined ? '$' : groups[group]!
      throw new StetError('INVALID_ARGUMENT', `The pattern has no group for ${whole}. Write $$ for a dollar sign.`, {
        argument: 'replace',
      })
    },
  )
}
