/** Which spelling a file prefers where Markdown has several, such as `-` or `*` for a bullet. New blocks follow it. */
import type { Token } from 'markdown-it'
import { LINE_END } from './lines.ts'
import { blockTokens, type ParseOptions } from './read.ts'

export interface MarkdownConventions {
  readonly lineEnd: string
  readonly bullet: string
  /** What follows an item's number. */
  readonly delimiter: string
  /** Every item of a list has the first one's number. */
  readonly repeatsNumber: boolean
  /** The space after a bullet, and before a nested one. */
  readonly padding: string
  readonly nesting: string
  readonly italic: string
  readonly bold: string
  readonly fence: string
  readonly rule: string
  readonly hardBreak: string
  /** The heading levels that are underlined. */
  readonly underlined: ReadonlySet<number>
}

function commonest(values: Iterable<string | undefined>, fallback: string): string {
  const counts = new Map([[fallback, 0]])
  for (const value of values) if (value !== undefined) counts.set(value, (counts.get(value) ?? 0) + 1)
  return [...counts].reduce((best, entry) => (entry[1] > best[1] ? entry : best))[0]
}

export function conventionsOf(
  sample: string,
  options: Pick<ParseOptions, 'isMdx' | 'isFlat' | 'maxDepth'>,
): MarkdownConventions {
  const lines = sample.split(LINE_END)
  const tokens = blockTokens(sample, { ...options, references: {}, isAtStart: true })
  const markups = (type: string, tag?: string): string[] =>
    tokens.filter((token) => token.type === type && (tag ?? token.tag) === token.tag).map((token) => token.markup)
  const firstLines = (test: (token: Token) => boolean): string[] =>
    tokens.filter(test).map((token) => lines[token.map![0]] ?? '')
  const prose = tokens
    .flatMap((token) => (token.type === 'inline' ? token.content.replace(/`[^`]*`/g, 'x') : []))
    .join('\n\n')
  const found = (pattern: RegExp): (string | undefined)[] => [...prose.matchAll(pattern)].map((match) => match[1])
  const isUnderlined = (level: number): boolean => commonest(markups('heading_open', `h${level}`), '#')[0] !== '#'
  const numbers = tokens.filter((token) => token.type === 'list_item_open' && token.info).map((token) => token.info)
  const bullets = (level: number): string[] =>
    firstLines((token) => token.type === 'bullet_list_open' && token.level === level)
  return {
    lineEnd: commonest(sample.match(LINE_END) ?? [], '\n'),
    bullet: commonest(markups('bullet_list_open'), '-'),
    delimiter: commonest(markups('ordered_list_open'), '.'),
    repeatsNumber: numbers.length > markups('ordered_list_open').length && new Set(numbers).size === 1,
    padding: commonest(
      bullets(0).map((line) => /^[-*+]( {1,4}|\t)\S/.exec(line)?.[1]),
      ' ',
    ),
    nesting: commonest(
      bullets(2).map((line) => /^( {2,5}|\t)[-*+]/.exec(line)?.[1]),
      '',
    ),
    italic: commonest(found(/(?<![\w*\\])([*_])(?![\s*_])[^*_\n]+(?<!\s)\1(?![\w*])/g), '*'),
    bold: commonest(found(/(?<![\w\\])(\*\*|__)(?!\s)[^*_\n]+(?<!\s)\1(?!\w)/g), '**'),
    fence: commonest(
      markups('fence').map((markup) => markup[0]),
      '`',
    ),
    rule: commonest(
      firstLines((token) => token.type === 'hr' && token.level === 0).map((line) => line.trim() || undefined),
      '---',
    ),
    hardBreak: commonest(found(/( {2}|\\)\n(?!\n)/g), '\\'),
    underlined: new Set([1, 2].filter(isUnderlined)),
  }
}
