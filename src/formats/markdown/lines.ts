/** The quote marks and indentation, called the prefix, with which containers begin each line of the blocks in them. */

export const LINE_END = /\r\n?|\n/g

const advance = (column: number, character: string | undefined): number =>
  character === '\t' ? column + 4 - (column % 4) : column + 1

export const widthOf = (text: string): number => [...text].reduce(advance, 0)

/** Where a line's own text begins. A lazy line has less than the prefix, and a tab that reaches past it stays. */
export function skipPrefix(text: string, lineStart: number, prefix: string): number {
  let [at, column] = [lineStart, 0]
  const isSpace = (): boolean => text[at] === ' ' || text[at] === '\t'
  const step = (): void => {
    column = advance(column, text[at++])
  }
  const quoted = prefix.slice(0, prefix.lastIndexOf('>') + 1)
  for (const _ of quoted.matchAll(/>/g)) {
    const from = at
    while (isSpace()) step()
    if (text[at] !== '>') return from
    step()
  }
  const end = column + widthOf(prefix) - widthOf(quoted)
  while (isSpace() && advance(column, text[at]) <= end) step()
  return at
}

/** A line under a prefix. A tab at its start takes the place of the spaces that it would swallow. */
export function prefixed(prefix: string, line: string): string {
  if (line === '') return prefix.trimEnd()
  return (line[0] === '\t' ? prefix.replace(/(?<=^|\t) {1,3}$/, '') : prefix) + line
}

/** The prefix for the further lines of a container whose first line begins like this. */
export const continuation = (lead: string): string =>
  lead
    .replace(/>(?![ \t])/g, '> ')
    .replace(/[^>\t]/g, ' ')
    .replace(/(?<=^|\t) {1,3}\t/g, '\t')

const isLazy = (line: string, at: number, prefix: string): boolean =>
  widthOf(line.slice(0, at)) < widthOf(prefix.replace(/> $/, '>'))

export const hasLazyLine = (text: string, prefix: string): boolean =>
  text.split(LINE_END).some((line, i) => i > 0 && isLazy(line, skipPrefix(line, 0, prefix), prefix))

/** A paragraph's text as a quoted item of its own, after `box`. Its lazy lines stay lazy, so it reads as it did. */
export function asQuotedItem(text: string, prefix: string, box: string): string {
  const lines = text.split(LINE_END).map((line, i) => {
    if (i === 0) return `> - ${box}${line}`
    const at = skipPrefix(line, 0, prefix)
    return isLazy(line, at, prefix) ? line.slice(line.slice(0, at).lastIndexOf('>') + 1) : `>   ${line.slice(at)}`
  })
  return lines.join('\n')
}

/** A block's text, whose first line has no prefix, under another prefix. */
export function reprefix(text: string, from: string, to: string): string {
  if (from === to) return text
  const keepsStops = (widthOf(from) - widthOf(to)) % 4 === 0
  const spaced = (indent: string): string => ' '.repeat(widthOf(prefixed(from, indent)) - widthOf(from))
  return (keepsStops ? text : text.replace(/^ *\t[ \t]*/, spaced)).replace(
    /(\r\n?|\n)([^\r\n]*)/g,
    (_, end: string, line: string) => {
      const at = skipPrefix(line, 0, from)
      // Only because its prefix is missing is such a line no underline, nor the rule under a table's header.
      if (isLazy(line, at, from) && /^ *(?:=+\s*|[|:-][|:\s-]*)$/.test(line.slice(at)))
        return end + prefixed(to, `    ${line.slice(at)}`)
      const [indent] = /^[ \t]*/.exec(line.slice(at))!
      if (!indent.includes('\t') || keepsStops) return end + prefixed(to, line.slice(at))
      const columns = Math.max(0, widthOf(line.slice(0, at) + indent) - widthOf(from))
      return end + prefixed(to, ' '.repeat(columns) + line.slice(at + indent.length))
    },
  )
}

/** The offset at which each line begins. */
export function lineStartsOf(text: string): number[] {
  const starts = [0]
  const pattern = new RegExp(LINE_END)
  while (pattern.test(text)) starts.push(pattern.lastIndex)
  return starts
}
