/** Finds text that one hunk removes and another inserts. It compares sets of words, as moved text may be edited too. */
import type { JsonNode } from '../document/json.ts'
import type { Hunk } from '../document/patch/patch.ts'
import { wordsOf } from '../document/words.ts'

/** One hunk, or several that change adjoining words. Results name a phrase by its first hunk. */
export type Phrase = Hunk[]

/** A block's text, or the words that a phrase changes in one. */
interface Passage {
  readonly hunk: Hunk
  readonly words: ReadonlySet<string>
}

/** Fewer changed words than this turn up in any long passage by chance. */
const MIN_PHRASE = 3

/** Words long enough that finding them both removed and inserted means something. */
const keyWords = (text: string): string[] => wordsOf(text.slice(0, 2000)).filter((word) => word.length > 2)

const textsIn = (nodes: readonly JsonNode[]): string[] =>
  nodes.some((node) => node.text !== undefined)
    ? [nodes.map((node) => node.text ?? ' ').join('')]
    : nodes.flatMap((node) => textsIn(node.content ?? []))

function passagesOf(phrase: Phrase, side: 'a' | 'b'): Passage[] {
  const hunk = phrase[0]!
  const texts =
    hunk.kind === 'blocks'
      ? textsIn(hunk[side].nodes)
      : [phrase.flatMap((one) => (one.kind === 'text' ? textsIn(one[side].content) : [])).join(' ')]
  return texts.map((text) => ({ hunk, words: new Set(keyWords(text)) }))
}

/** For each word that these passages have, the last one with it. */
const indexOf = (passages: readonly Passage[]): Map<string, Passage> =>
  new Map(passages.flatMap((passage) => [...passage.words].map((word) => [word, passage] as const)))

/** The passage of another hunk that has more than half of this one's words. */
function destinationOf({ hunk, words }: Passage, index: ReadonlyMap<string, Passage>): Passage | undefined {
  const votes = new Map<Passage, number>()
  for (const word of words) {
    const other = index.get(word)
    if (other && other.hunk !== hunk) votes.set(other, (votes.get(other) ?? 0) + 1)
  }
  const likeliest = [...votes].sort((x, y) => y[1] - x[1]).slice(0, 3)
  return likeliest.find(([other]) => [...words].filter((word) => other.words.has(word)).length * 2 > words.size)?.[0]
}

/** The pairs among one command's hunks between which text moves. */
export function* movesBetween(phrases: readonly Phrase[]): Generator<[Hunk, Hunk]> {
  const removed = phrases.flatMap((phrase) => passagesOf(phrase, 'a'))
  const inserted = phrases.flatMap((phrase) => passagesOf(phrase, 'b'))
  const [origins, destinations] = [indexOf(removed), indexOf(inserted)]
  // Most of the inserted words were removed elsewhere, as when two sentences are merged.
  for (const { hunk, words } of inserted) {
    const sources = [...words].flatMap((word) => origins.get(word) ?? []).filter((source) => source.hunk !== hunk)
    if (sources.length * 2 > words.size) for (const source of sources) yield [source.hunk, hunk]
  }
  // Most of the removed words are in one insertion, as when a sentence moves into a long new paragraph.
  for (const passage of removed) {
    if (passage.hunk.kind !== 'blocks' && passage.words.size < MIN_PHRASE) continue
    const destination = destinationOf(passage, destinations)
    if (destination) yield [passage.hunk, destination.hunk]
  }
}
