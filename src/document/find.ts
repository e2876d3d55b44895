import type { Node } from 'prosemirror-model'
import type { Block, Range } from './blocks.ts'
import { boundaryAt } from './characters.ts'
import { markupOf } from './node.ts'
import { type Found, regexMatcher } from './patterns.ts'
import { layoutOf } from './schema/own-nodes.ts'
import { walkCandidates } from './search-filter.ts'
import { inlineEdges, inlineText, type Leaf, overlapping, readerText, type Span } from './text.ts'
import { INVISIBLE, partsBetween, type Unseen, VisibleText } from './visible.ts'
import { splitsPair, UNSPACED, wordsOf } from './words.ts'
import { type Zone, Zones } from './zones.ts'

export interface Query {
  readonly find: string
  readonly ignoreCase?: boolean | undefined
  readonly wholeWord?: boolean | undefined
  /** `loadPatterns` must have been awaited. */
  readonly regex?: boolean | undefined
  /** Matching then ignores case too. */
  readonly keepCase?: boolean | undefined
}

export interface Match extends Found {
  readonly block: Block
  readonly zone: Zone
  /** It takes part of an atom's label, so it can be shown and not edited. */
  readonly cutsAtom: boolean
  /** The atom in whose label it lies. */
  readonly inAtom: Leaf | undefined
  /** What is inside it and was passed over, since a reader does not see it. */
  readonly unseen?: readonly Unseen[] | undefined
}

/** A keyboard character also finds its typographic forms. These find only themselves. */
const TYPOGRAPHIC = new Map([
  ["'", '‘’ʼ'],
  ['"', '“”„'],
  ['-', '\u2011'],
  [' ', '\u00a0\u202f\u2009'],
])

const escapePattern = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')
const WORD_CHARACTER = `(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}_\\u00ad\\u200c\\u200d\\u2060]`
const INSIDE_WORD = new RegExp(`(?<=${WORD_CHARACTER})(?=${WORD_CHARACTER})`, 'uy')

/** V8 refuses very large patterns, so a longer quote is matched as a chain of patterns of this many characters. */
const PATTERN_LENGTH = 500

function characterPattern(character: string): string {
  const forms = TYPOGRAPHIC.get(character)
  if (forms) return `[${forms}${character}]`
  const spellings = [...new Set([character, character.normalize('NFC'), character.normalize('NFD')])]
  return spellings.length > 1 ? `(?:${spellings.map(escapePattern).join('|')})` : escapePattern(character)
}

/** Gives the occurrences in a text, in order. Words also end at `edges`. */
type Matcher = (text: string, edges?: readonly number[]) => Found[] | undefined

function isWordEdge(text: string, offset: number, edges: readonly number[] | undefined): boolean {
  INSIDE_WORD.lastIndex = offset
  return !INSIDE_WORD.test(text) || edges?.includes(offset) === true
}

/** Only these let a quote in ASCII match anything but itself, or keep it from matching itself. */
const VARIANT = new RegExp(`[${[...TYPOGRAPHIC.values()].join('')}\u0300-\u036f]`)

/** Compiling a pattern costs more than searching a few blocks, so a plain quote in plain text goes without. */
export function matcherFor(query: Query): Matcher {
  const { find, ignoreCase = query.keepCase, wholeWord } = query
  if (query.regex) {
    const matcher = regexMatcher(find, ignoreCase)
    return (text, edges) => {
      const found = matcher(text).filter(
        ({ from, to }) => !wholeWord || [from, to].every((at) => isWordEdge(text, at, edges)),
      )
      return found.length > 0 ? found : undefined
    }
  }
  if (ignoreCase || wholeWord || !/^[ -~]+$/.test(find)) return patternMatcher({ find, ignoreCase, wholeWord })
  let compiled: Matcher | undefined
  return (text) => {
    if (VARIANT.test(text)) {
      compiled ??= patternMatcher(query)
      return compiled(text)
    }
    let spans: Span[] | undefined
    for (let from = text.indexOf(find); from >= 0; from = text.indexOf(find, from + find.length)) {
      spans ??= []
      spans.push({ from, to: from + find.length })
    }
    return spans
  }
}

function patternMatcher({ find, ignoreCase, wholeWord }: Query): Matcher {
  const parts = (find.match(/\P{M}\p{M}*|\p{M}+/gu) ?? []).map(characterPattern)
  const flags = ignoreCase ? 'iu' : 'u'
  const head = new RegExp(parts.splice(0, PATTERN_LENGTH).join(''), `g${flags}`)
  const rest: RegExp[] = []
  while (parts.length > 0) rest.push(new RegExp(parts.splice(0, PATTERN_LENGTH).join(''), `y${flags}`))
  const accent = /[\u0300-\u036f]/y
  const matchesAt = (pattern: RegExp, text: string, offset: number): boolean => {
    pattern.lastIndex = offset
    return pattern.test(text)
  }

  return (text, edges) => {
    let spans: Span[] | undefined
    head.lastIndex = 0
    for (let found = head.exec(text); found; found = head.exec(text)) {
      let to = head.lastIndex
      const whole = rest.every((pattern) => {
        const continues = matchesAt(pattern, text, to)
        to = pattern.lastIndex
        return continues
      })
      const isWord = (): boolean => isWordEdge(text, found.index, edges) && isWordEdge(text, to, edges)
      if (whole && !matchesAt(accent, text, to) && (!wholeWord || isWord())) {
        spans ??= []
        spans.push({ from: found.index, to })
        head.lastIndex = to
      } else head.lastIndex = found.index + (splitsPair(text, found.index + 1) ? 2 : 1)
    }
    return spans
  }
}

/** A word of the document as the caller typed it in `find`, so that a quote's straight apostrophe is no change. */
export function asTyped(find: string): (word: string) => string {
  const form = find === find.normalize('NFC') ? 'NFC' : 'NFD'
  return (word) => {
    if (find.includes(word)) return word
    for (const [typed, forms] of TYPOGRAPHIC) if (forms.includes(word)) return typed
    return word.normalize(form)
  }
}

const keyboardForm = asTyped('')

/** A name as someone would type it: straight quotes, single spaces. */
export const loosely = (text: string): string =>
  wordsOf(text.replace(INVISIBLE, '')).map(keyboardForm).join('').trim().replace(/\s+/g, ' ')

/** `wants` can pass over blocks, knowing the matches so far, which spares a paged search the rest of the document. */
export function findText(
  range: Range,
  query: Query,
  wants?: (block: Block, found: readonly Match[]) => boolean,
): Match[] {
  const typed = query.regex ? query.find : query.find.replace(INVISIBLE, '') || query.find
  const matcher = matcherFor(query)
  const matcherOfSeen = typed === query.find ? matcher : matcherFor({ ...query, find: typed })
  const matches: Match[] = []
  walkCandidates(range, query.regex ? '' : query.find, (block) => {
    if (wants?.(block, matches) === false) return
    const text = inlineText(block.node)
    const exact: Pick<Match, 'from' | 'to' | 'unseen'>[] =
      matcher(text, query.wholeWord ? inlineEdges(block.node) : undefined) ?? []
    const visible = VisibleText.of(block.node)
    const seen = (visible || typed !== query.find ? matcherOfSeen(visible?.text ?? text) : undefined)?.flatMap(
      (found) => {
        const span = visible?.spanOf(found) ?? found
        return overlapping(exact, span).length > 0
          ? []
          : { ...found, ...span, unseen: visible && overlapping(visible.unseen, span) }
      },
    )
    const spans = seen ? [...exact, ...seen].sort((a, b) => a.from - b.from) : exact
    if (spans.length === 0) return
    const zones = new Zones(block.node)
    for (const span of spans) {
      const touched = overlapping(zones.leaves, span)
      const cutsAtom = touched.some((leaf) => !leaf.node.isText && (leaf.from < span.from || leaf.to > span.to))
      const inAtom = touched.length === 1 && !touched[0]!.node.isText ? touched[0] : undefined
      matches.push({ ...span, block, zone: zones.of(partsBetween(span, span.unseen ?? [])), cutsAtom, inAtom })
    }
  })
  return matches
}

/** Attributes that hold words, which no text command changes. */
const WORDY_ATTRS = ['caption', 'alt', 'title', 'name', 'label', 'latex', 'code', 'description']

/** The names of a block's own attributes, and of its inline nodes', in which `matches` finds something. */
export function attrsMatching(node: Node, matches: (text: string) => unknown): string[] {
  const holders = node.isTextblock
    ? [node, ...node.children.filter((child) => !child.isText && inlineText(child) === '')]
    : [node]
  return holders.flatMap((holder) => {
    const { type, attrs } = markupOf(holder)
    const { setBy } = layoutOf(holder)
    if (setBy) return matches(readerText(holder)) ? [`a cell that ${setBy} sets, in`] : []
    const names = attrs ? WORDY_ATTRS.filter((name) => typeof attrs[name] === 'string' && matches(attrs[name])) : []
    return names.map((name) => `${name} of ${type}`)
  })
}

/** The span with some text on each side. */
export function excerpt(text: string, { from, to }: Span, context = 60): string {
  const [start, end] = [boundaryAt(text, from - context, -1), boundaryAt(text, Math.min(to, from + 200) + context, 1)]
  return `${start > 0 ? '…' : ''}${text.slice(start, end)}${end < text.length ? '…' : ''}`
}
