/** What comes closest to a quote or a name that was not found. */
import { distance } from 'fastest-levenshtein'
import { type Block, type Range, walk } from './blocks.ts'
import { inlineText, type Span } from './text.ts'
import { wordsOf } from './words.ts'

/** The passages that come closest to a quote that was not found, best first. */
export function nearestText(range: Range, find: string): (Span & { block: Block })[] {
  const wanted = find.slice(0, 200).toLowerCase()
  const pieces = wordsOf(wanted).flatMap((word) => (word.length > 4 ? [word.slice(0, 4), word.slice(-4)] : word))
  const clues = [...new Set(pieces.filter((piece) => piece.trim()))].slice(0, 16)
  const candidates: { block: Block; text: string; score: number; rarest: number }[] = []
  walk(range, (block) => {
    if (!block.node.isTextblock || block.node.childCount === 0) return
    const text = inlineText(block.node).toLowerCase()
    const present = clues.filter((clue) => text.includes(clue)).sort((a, b) => b.length - a.length)
    candidates.push({ block, text, score: present.join('').length, rarest: text.indexOf(present[0] ?? '') })
  })
  return candidates
    .sort((a, b) => b.score - a.score)
    .slice(0, 20)
    .map(({ block, text, rarest }) => {
      let best = { block, from: 0, to: 0, edits: Infinity }
      for (let from = Math.max(0, rarest - 500); from < Math.min(text.length, rarest + 1500); from++) {
        if (from > 0 && /\w/.test(text[from - 1]!)) continue
        const edits = distance(wanted, text.slice(from, from + wanted.length))
        if (edits < best.edits) best = { block, from, to: from + wanted.length, edits }
      }
      return best
    })
    .sort((a, b) => a.edits - b.edits)
    .slice(0, 3)
}

/** The few names that are closest to a mistyped one. */
export function nearestNames<T>(wanted: string, items: readonly T[], nameOf: (item: T) => string, count = 5): T[] {
  const typed = wanted.slice(0, 200).toLowerCase()
  const cost = (name: string): number => (name.includes(typed) ? 0 : distance(typed, name.slice(0, 200)))
  return items
    .map((item) => ({ item, cost: cost(nameOf(item).toLowerCase()) }))
    .sort((a, b) => a.cost - b.cost)
    .slice(0, count)
    .map(({ item }) => item)
}
