/**
 * Lines up a paragraph's old content with its new, word by word. Markers and deleted text are always the old ones, and
 * stay where they were.
 */
import type { Mark, Node } from 'prosemirror-model'
import { attrsOf, typeOf } from '../../document/node.ts'
import { eachKept, Units } from '../../document/patch/inline.ts'
import { isUnseen, REMOVED } from '../../document/schema/word.ts'
import type { Gap } from '../../document/sequence.ts'
import { narrow, type Word, wordDifferences } from '../../document/words.ts'
import { isInsertion, keptOf, markNamed } from './nodes.ts'
import { NOTE_SPACE } from './read-inline.ts'
import type { Edit } from './tracking.ts'
import { attrIn } from './xml.ts'

export interface Entry {
  state: 'kept' | 'gone' | 'new'
  readonly node: Node
  /** Of a kept leaf: how the command has left it. */
  readonly now?: Node
  /** Of a new leaf: the old ones that it replaces, or else those on either side of it. */
  readonly beside?: readonly (Node | undefined)[]
  readonly replaces?: boolean
  /** It is in the result of a field that makes it a link. */
  isInLinkField?: boolean
}

const keptXml = (node: Node): string => keptOf(node).xml ?? ''
const endsRange = (node: Node): boolean => isUnseen(node) && /^<w:(?:\w+End|commentReference)\b/.test(keptXml(node))
const closes = (node: Node): boolean =>
  endsRange(node) ||
  typeOf(node) === REMOVED ||
  keptOf(node).field === 'end' ||
  keptXml(node) === NOTE_SPACE ||
  /^<w:\w+noteRef\b/.test(keptXml(node))

export const linkOf = (node: Node | undefined): Mark | undefined => node && markNamed(node, 'link')
export const addressOf = (link: Mark | undefined): string =>
  link ? JSON.stringify([attrsOf(link).href, attrsOf(link).title ?? null]) : ''

/** Where the links in a word lead. It is the same however formatting cuts the word. */
function addressesIn(word: readonly Node[]): string {
  const addresses = word.map((leaf) => addressOf(linkOf(leaf)))
  if (addresses.every((address) => address === addresses[0])) return addresses[0] ?? ''
  return word.map((leaf, n) => `${addresses[n]},`.repeat(leaf.text?.length ?? 1)).join('')
}

function wordsIn(units: Units, withLinks: boolean): Word[] {
  const words = units.words((node) =>
    JSON.stringify([
      typeOf(node),
      Object.entries(attrsOf(node))
        .filter(([, value]) => value != null)
        .sort(),
      keptOf(node).xml,
    ]),
  )
  let to = 0
  return !withLinks
    ? words
    : words.map(({ token, size }) => {
        to += size
        return { token: token + addressesIn(units.slice(to - size, to)), size }
      })
}

function gapsIn(a: Units, b: Units, isTracked: boolean): Gap[] {
  // Word cannot track another address, and a field's is in its code. There, the words are written anew.
  const withLinks = isTracked || a.children.some(({ node }) => node.marks.some((mark) => keptOf(mark).field))
  const gaps: Gap[] = []
  for (const whole of wordDifferences(wordsIn(a, withLinks), wordsIn(b, withLinks))) {
    // A note or a picture that comes into the middle of a word, or leaves it, does not change the word.
    const inner = narrow(a.text, b.text, whole)
    const rest = [...a.slice(inner.fromA, inner.toA), ...b.slice(inner.fromB, inner.toB)]
    const gap = rest.length === 1 && !rest[0]!.isText ? inner : whole
    const last = gaps.at(-1)
    // A phrase that is replaced reads better as one change than as a change for each word.
    const isOnePhrase = isTracked && last && last.toA + 1 === gap.fromA && a.text[last.toA] === ' '
    if (isOnePhrase) Object.assign(last, { toA: gap.toA, toB: gap.toB })
    else gaps.push(gap)
  }
  return gaps
}

export function align(edit: Edit, old: readonly Node[], now: readonly Node[]): Entry[] {
  const [a, b] = [old, now].map(
    (nodes) =>
      new Units(nodes.filter((node) => !isUnseen(node) && typeOf(node) !== REMOVED && typeOf(node) !== 'unseen')),
  ) as [Units, Units]
  const [entries, gaps, markers] = [[] as Entry[], gapsIn(a, b, edit.isTracked), [] as { offset: number; node: Node }[]]
  let [offset, nextMarker, nextGap] = [0, 0, 0]
  for (const node of old)
    if (isUnseen(node)) markers.push({ offset, node })
    else offset += node.text?.length ?? 1
  const addMarkers = (upTo: number, end = markers.length): void => {
    while (nextMarker < end && markers[nextMarker]!.offset <= upTo)
      entries.push({ state: 'kept', node: markers[nextMarker++]!.node })
  }
  const isOthers = (mark: Mark): boolean => isInsertion(mark) && !(edit.isTracked && edit.isOwnInsertion(mark))
  const addGap = ({ fromA, toA, fromB, toB }: Gap): void => {
    // New text stands after what ends at its place, and before what begins there.
    let end = nextMarker
    // A word that is put before someone's replacement also stands before the text that they deleted.
    const keepsPair = fromA === toA && /\s/.test(b.text[toB - 1]!) && a.at(toA)?.node.marks.some(isOthers)
    for (let n = nextMarker; markers[n] && markers[n]!.offset <= fromA; n++) {
      if (keepsPair && typeOf(markers[n]!.node) === REMOVED) break
      if (fromA < toA || closes(markers[n]!.node)) end = n + 1
    }
    addMarkers(fromA, end)
    const [start, gone] = [entries.length, a.slice(fromA, toA)]
    let at = fromA
    for (const node of gone) {
      addMarkers(at)
      entries.push({ state: 'gone', node })
      at += node.text?.length ?? 1
    }
    // A range that ends inside the replaced words takes in the new ones, or it might be left with none.
    const [inside, isLate] = [entries.splice(start), ({ node }: Entry): boolean => !edit.isTracked && endsRange(node)]
    const beside = gone.length > 0 ? [gone[0], gone.at(-1)] : [a.at(fromA - 1)?.node, a.at(toA)?.node]
    const added = b.slice(fromB, toB).map((node): Entry => ({ state: 'new', node, beside, replaces: gone.length > 0 }))
    for (const entry of [...inside.filter((one) => !isLate(one)), ...added, ...inside.filter(isLate)])
      entries.push(entry)
  }
  eachKept(a, b, gaps, (_, node, { fromA, toA }) => {
    while (gaps[nextGap] && gaps[nextGap]!.toA <= fromA) addGap(gaps[nextGap++]!)
    addMarkers(fromA)
    entries.push({ state: 'kept', node: a.slice(fromA, toA)[0]!, now: node })
  })
  gaps.slice(nextGap).forEach(addGap)
  addMarkers(Infinity)
  settleFields(edit, entries)
  noteBookmarks(edit, entries)
  return entries
}

const isSeen = ({ node }: Entry): boolean => !isUnseen(node)
const isEmptied = (inside: readonly Entry[]): boolean =>
  inside.some(({ state }) => state === 'gone') && !inside.some((entry) => entry.state === 'kept' && isSeen(entry))

/** A field goes as a whole when all of its result does. Other edits of a result last only until Word updates it. */
function settleFields(edit: Edit, entries: Entry[]): void {
  const starts: number[] = []
  for (const [end, { node }] of entries.entries()) {
    if (keptOf(node).field === 'begin') starts.push(end)
    const start = keptOf(node).field === 'end' ? starts.pop() : undefined
    if (start === undefined) continue
    const inside = entries.slice(start, end + 1)
    const added = inside.filter(({ state }) => state === 'new')
    const link = inside
      .map((entry) => entry.state !== 'new' && linkOf(entry.node))
      .find((mark) => mark && keptOf(mark).field)
    const isRelinked = link && added.some((entry) => addressOf(linkOf(entry.node)) !== addressOf(link))
    // The words before it are replaced too, as "Section 3.1" is by "Schedule B".
    const [earlier, previous] = [entries[start - 2], entries[start - 1]]
    const isInPhrase = previous?.state === 'gone' || (previous?.node.text?.trim() === '' && !!earlier?.replaces)
    if (isEmptied(inside) && (added.length === 0 || isRelinked || isInPhrase)) {
      for (const entry of inside) if (keptOf(entry.node).field) entry.state = 'gone'
      entries.splice(start, inside.length, ...inside.filter(({ state }) => state !== 'new'), ...added)
    } else if (link)
      for (const entry of inside) entry.isInLinkField ||= addressOf(linkOf(entry.node)) === addressOf(link)
    else if (inside.some(({ state }) => state !== 'kept')) edit.warn(FIELD_WARNING)
  }
}

export const FIELD_WARNING =
  'The edited text is the result of a field, so Word may compute it again and overwrite the edit.'

function noteBookmarks(edit: Edit, entries: readonly Entry[]): void {
  const starts = new Map<string | undefined, number>()
  for (const [end, { node }] of entries.entries()) {
    const xml = keptXml(node)
    if (xml.startsWith('<w:bookmarkStart')) starts.set(attrIn(xml, 'w:id'), end)
    const start = xml.startsWith('<w:bookmarkEnd') ? starts.get(attrIn(xml, 'w:id')) : undefined
    const inside = start === undefined ? [] : entries.slice(start, end)
    if (isEmptied(inside) && !inside.some(({ state }) => state === 'new'))
      edit.lostBookmarks.add(attrIn(keptXml(inside[0]!.node), 'w:name') ?? '')
  }
}
