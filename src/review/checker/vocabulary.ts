/** What a document, or a folder of them, shows about its own words. */
import type { Node } from 'prosemirror-model'
import { walkNodes } from '../../document/blocks.ts'
import { cachedByNode } from '../../document/node.ts'
import { inlineText } from '../../document/text.ts'
import { type Prose, proseOf, unknownIn } from './prose.ts'

export const proseIn = cachedByNode(proseOf)

const OWNERS = /^(?:the|its|their|your|our|my)$/
const BEING = /^(?:is|are|was|were|be|not|it's|you're|they're|we're)$/

/** The parts of names such as `maxRetries` and `max_retries` count too. */
export const termsIn = (text: string): string[] =>
  [...(text.match(/[A-Za-z]{3,}/g) ?? []), ...(text.match(/[A-Z]?[a-z]{3,}/g) ?? [])].map((term) => term.toLowerCase())

/**
 * Counts by key: `word` in prose, `` `word `` in code, links and names, `the word` after a word of ownership, and
 * `is word` after a form of "be".
 */
export type Counts = Map<string, number>

export interface Vocabulary {
  /** Empty if the document is not English. */
  readonly blocks: readonly Prose[]
  readonly isForeign: boolean
  readonly counts: Counts
}

export const vocabularyOf = cachedByNode((doc: Node): Vocabulary => {
  const [blocks, counts]: [Prose[], Counts] = [[], new Map()]
  const count = (key: string): unknown => counts.set(key, (counts.get(key) ?? 0) + 1)
  walkNodes(doc, (node) => {
    if (!node.isTextblock) return
    const [prose, text] = [proseIn(node), inlineText(node)]
    const other = prose ? prose.masked.map(({ from, to }) => text.slice(from, to)).join(' ') : text
    for (const term of new Set(termsIn(other))) count(`\`${term}`)
    if (prose) blocks.push(prose)
    for (const [index, { word, from }] of prose && !prose.isForeign ? prose.words.entries() : []) {
      const before = prose!.words[index - 1]
      count(word)
      if (before?.to !== from - 1) continue
      if (OWNERS.test(before.word)) count(`the ${word}`)
      if (BEING.test(before.word)) count(`is ${word}`)
    }
  })
  const words = blocks.flatMap((block) => block.words)
  const foreign = blocks.flatMap((block) => (block.isForeign ? block.words : []))
  const isForeign = foreign.length > words.length / 2 && unknownIn(words) > 0.3 * words.length
  return isForeign ? { blocks: [], isForeign, counts: new Map() } : { blocks, isForeign, counts }
})
