/** A three-way merge of text: by lines and, where both have changed a line, by words. */
import type { Versions } from '../../document/patch/three-way.ts'
import { differences } from '../../document/sequence.ts'

/** Calls `resolve` for each stretch that both have changed, in different ways. */
function mergeTokens(
  { base, ours, theirs }: Versions<string[]>,
  resolve: (stretch: Versions<string>, before: string[]) => string,
): string {
  const gaps = [ours, theirs].flatMap((tokens, side) => differences(base, tokens).map((gap) => ({ ...gap, side })))
  gaps.sort((a, b) => a.fromA - b.fromA)
  const [parts, shifts] = [[] as string[], [0, 0]]
  let done = 0
  for (let n = 0; n < gaps.length; ) {
    const [from, starts, sides] = [gaps[n]!.fromA, shifts.map((shift) => gaps[n]!.fromA + shift), new Set<number>()]
    let to = from
    for (; gaps[n] && gaps[n]!.fromA <= to; n++) {
      const { side, toA, toB } = gaps[n]!
      ;[to, shifts[side]] = [Math.max(to, toA), toB - toA]
      sides.add(side)
    }
    const [a, b] = [ours, theirs].map((tokens, side) => tokens.slice(starts[side], to + shifts[side]!).join('')) as [
      string,
      string,
    ]
    parts.push(base.slice(done, from).join(''))
    parts.push(
      !sides.has(1) || a === b
        ? a
        : !sides.has(0)
          ? b
          : resolve({ base: base.slice(from, to).join(''), ours: a, theirs: b }, parts),
    )
    done = to
  }
  return parts.join('') + base.slice(done).join('')
}

const split = ({ base, ours, theirs }: Versions<string>, token: RegExp): Versions<string[]> => ({
  base: base.match(token) ?? [],
  ours: ours.match(token) ?? [],
  theirs: theirs.match(token) ?? [],
})

/** `conflicts` has the line at which each of git's markers begins. With `byWords` false, a line that both changed is one. */
export function mergeText(versions: Versions<string>, byWords = true): { text: string; conflicts: number[] } {
  const [conflicts, end] = [[] as number[], versions.ours.includes('\r\n') ? '\r\n' : '\n']
  const text = mergeTokens(split(versions, /[^\n]*\n|[^\n]+/g), (lines, before) => {
    let isClean = byWords
    const merged = mergeTokens(split(lines, /[\p{L}\p{N}\p{M}]+|./gsu), () => {
      isClean = false
      return ''
    })
    if (isClean) return merged
    conflicts.push(before.join('').split('\n').length)
    const ended = (side: string): string => (side === '' || side.endsWith('\n') ? side : side + end)
    return `<<<<<<< ours${end}${ended(lines.ours)}=======${end}${ended(lines.theirs)}>>>>>>> theirs${end}`
  })
  return { text, conflicts }
}
