/** A file's lists, and the numbers that Word draws for their paragraphs. */
import { setIfUndefined } from 'lib0/map'
import type { Numbered } from '../../document/native.ts'
import { formatNumber } from './number-formats.ts'
import type { Package } from './package.ts'
import { inherited, type Styles } from './styles.ts'
import { childNamed, childrenNamed, type Element, isOn, outerXml, parseXml, tag, valueIn, valueTag } from './xml.ts'

/** A paragraph's place in a list. */
export interface Listing {
  readonly list: string
  readonly level: number
}

export const LEVELS = 9

/** A custom format stands in an alternative, with one that every program knows as its fallback. */
const formatOf = (level: Element | undefined): string =>
  valueIn(level, 'w:numFmt') ?? [...outerXml(level).matchAll(/numFmt w:val="(\w+)/g)].at(-1)?.[1] ?? 'decimal'

/**
 * A copy of the list 7 has an id such as 16007 or 21007. So the process that applies a waiting change, which has only the
 * id, can make the same copy.
 */
const [FIRST_COPY, COPY_STEP, COPIES] = [16_000, 1000, 16]

export class Numbering {
  private readonly lists = new Map<string, Element>()
  private readonly definitions = new Map<string, Element>()
  private readonly levels = new Map<string, Element | undefined>()
  private readonly unsaved = new Set<string>()

  constructor(
    private readonly parts: Package,
    private readonly styles: Styles,
  ) {
    const part = parts.partFor('numbering')
    const root = part ? parts.root(part) : undefined
    for (const list of childrenNamed(root, 'w:num')) this.lists.set(list.attrs['w:numId']!, list)
    for (const one of childrenNamed(root, 'w:abstractNum')) this.definitions.set(one.attrs['w:abstractNumId']!, one)
  }

  /** A definition may only point to a list style, which names the list that has the real one. */
  private definitionOf(list: string): Element | undefined {
    const direct = (id = ''): Element | undefined =>
      this.definitions.get(valueIn(this.lists.get(id), 'w:abstractNumId') ?? '')
    const style = valueIn(direct(list), 'w:numStyleLink')
    return (
      (style && direct(valueIn(inherited(this.styles.chain(style, 'w:pPr'), 'w:numPr'), 'w:numId'))) || direct(list)
    )
  }

  private overrideOf({ list, level }: Listing): Element | undefined {
    return childrenNamed(this.lists.get(list), 'w:lvlOverride').find(({ attrs }) => Number(attrs['w:ilvl']) === level)
  }

  private levelOf(listing: Listing): Element | undefined {
    return setIfUndefined(
      this.levels,
      `${listing.list} ${listing.level}`,
      () =>
        childNamed(this.overrideOf(listing), 'w:lvl') ??
        childrenNamed(this.definitionOf(listing.list), 'w:lvl').find(
          ({ attrs }) => Number(attrs['w:ilvl']) === listing.level,
        ),
    )
  }

  /** For a paragraph with these properties and this style. */
  listingOf(own: Element | undefined, style: string | undefined): Listing | undefined {
    const chain = [own, ...this.styles.chain(style, 'w:pPr')].map((properties) => childNamed(properties, 'w:numPr'))
    const list = inherited(chain, 'w:numId')?.attrs['w:val']
    if (list === undefined || !this.lists.has(list)) return undefined
    const linked = childrenNamed(this.definitionOf(list), 'w:lvl').find(
      (level) => style && valueIn(level, 'w:pStyle') === style,
    )
    const level = Number(
      valueIn(chain[0], 'w:ilvl') ?? linked?.attrs['w:ilvl'] ?? inherited(chain, 'w:ilvl')?.attrs['w:val'] ?? 0,
    )
    return level >= 0 && level < LEVELS ? { list, level } : undefined
  }

  /** Undefined if that level draws nothing. */
  kindOf(listing: Listing): 'bullet' | 'number' | undefined {
    const level = this.levelOf(listing)
    if (formatOf(level) === 'bullet') return 'bullet'
    const text = valueIn(level, 'w:lvlText') ?? ''
    return (formatOf(level) === 'none' ? text.replaceAll(`%${listing.level + 1}`, '') : text).trim()
      ? 'number'
      : undefined
  }

  /** The paragraph style that goes with a level. */
  styleOf(listing: Listing): string | undefined {
    return valueIn(this.levelOf(listing), 'w:pStyle')
  }

  /** Gives a function that is called for each listed paragraph of a story, in order. */
  counter(): (listing: Listing, isDeleted: boolean) => Numbered | undefined {
    const [counters, begun] = [new Map<Element | undefined, (number | undefined)[]>(), new Set<string>()]
    const paths: (readonly string[] | undefined)[] = []
    return (listing, isDeleted) => {
      const { list, level } = listing
      const place = { level, list: this.definitionOf(list)?.attrs['w:abstractNumId'] ?? list }
      if (isDeleted) return this.kindOf(listing) === 'number' ? { ...place, label: '', path: [] } : undefined
      const at = (n: number): Element | undefined => this.levelOf({ list, level: n })
      const restartOf = (n: number): string | undefined =>
        valueIn(this.overrideOf({ list, level: n }), 'w:startOverride')
      const startOf = (n: number): number => Number(restartOf(n) ?? valueIn(at(n), 'w:start') ?? 0)
      // Lists with one definition count on from each other, unless one says where it starts.
      const counts = setIfUndefined(counters, this.definitionOf(list), (): (number | undefined)[] => [])
      if (!begun.has(`${list} ${level}`) && restartOf(level) !== undefined) counts[level] = undefined
      begun.add(`${list} ${level}`)
      for (let n = 0; n < level; n++) counts[n] ??= startOf(n)
      counts[level] = (counts[level] ?? startOf(level) - 1) + 1
      for (let n = level + 1; n < counts.length; n++)
        if (level < Number(valueIn(at(n), 'w:lvlRestart') ?? n)) counts[n] = undefined
      if (this.kindOf(listing) !== 'number') return undefined

      const [isLegal, shown] = [isOn(childNamed(at(level), 'w:isLgl')), [] as string[]]
      const label = valueIn(at(level), 'w:lvlText')!.replace(/%([1-9])/g, (_, digit) => {
        const [n, format] = [digit - 1, formatOf(at(digit - 1))]
        shown.push(n > level ? '' : formatNumber(counts[n]!, isLegal && format !== 'decimalZero' ? 'decimal' : format))
        return shown.at(-1)!
      })
      paths.length = level
      paths[level] = [...(shown.length > 1 ? [] : (paths.findLast(Boolean) ?? [])), ...shown]
      return {
        label: label.replace(/\s+/g, ' ').trim(),
        path: paths[level],
        ...place,
      }
    }
  }

  /** At random, since a change that waits for approval may have taken the next one. */
  private freeId(): string {
    const id = String(100 + Math.floor(Math.random() * (FIRST_COPY - 100)))
    return this.lists.has(id) ? this.freeId() : id
  }

  /** Defines a list, which is added to the file if it is used. */
  add(kind: 'bullet' | 'number', start = 1, list = this.freeId()): string {
    const levels = Array.from({ length: LEVELS }, (_, n) => {
      const [format, text] =
        kind === 'bullet' ? ['bullet', '•◦▪'[n % 3]!] : [['decimal', 'lowerLetter', 'lowerRoman'][n % 3]!, `%${n + 1}.`]
      const indent = tag('w:pPr', {}, tag('w:ind', { 'w:left': 720 + 432 * n, 'w:hanging': 360 }))
      return tag(
        'w:lvl',
        { 'w:ilvl': n },
        valueTag('w:start', n === 0 ? start : 1) + valueTag('w:numFmt', format) + valueTag('w:lvlText', text) + indent,
      )
    })
    return this.define(levels, list)
  }

  /** Defines a list that looks like this one, and counts by itself. */
  copy(list: string): string {
    const ids = Array.from({ length: COPIES }, (_, n) => String(FIRST_COPY + n * COPY_STEP + Number(list)))
    const free = Number(list) < COPY_STEP ? ids.filter((id) => !this.lists.has(id)) : []
    return this.copyAs(list, free[Math.floor(Math.random() * free.length)] ?? this.freeId())
  }

  private copyAs(list: string, id: string): string {
    const levels = Array.from({ length: LEVELS }, (_, level) => outerXml(this.levelOf({ list, level })))
    // A style belongs to one list only.
    return this.define(
      levels.map((xml) => xml.replace(/<w:pStyle [^>]*>/, '')),
      id,
    )
  }

  private define(levels: readonly string[], list: string): string {
    const id = String(nextAfter(this.definitions))
    this.definitions.set(
      id,
      parseXml(
        tag('w:abstractNum', { 'w:abstractNumId': id }, valueTag('w:multiLevelType', 'multilevel') + levels.join('')),
      ),
    )
    this.lists.set(list, parseXml(tag('w:num', { 'w:numId': list }, valueTag('w:abstractNumId', id))))
    this.unsaved.add(list)
    this.levels.clear()
    return list
  }

  /** Adds a list that a paragraph uses to the file, unless it is there. */
  save(list: string, kind: 'bullet' | 'number'): void {
    // A change that waited for approval was planned by another process.
    const original = Number(list) >= FIRST_COPY ? String(Number(list) % COPY_STEP) : ''
    if (!this.lists.has(list) && this.lists.has(original)) this.copyAs(original, list)
    else if (!this.lists.has(list)) this.add(kind, 1, list)
    if (!this.unsaved.delete(list)) return
    const part = this.parts.require('numbering', () =>
      tag('w:numbering', { 'xmlns:w': this.parts.namespace('wordprocessingml/2006/main') }, ''),
    )
    this.parts.append(part, outerXml(this.definitionOf(list)), /<w:num(?:IdMacAtCleanup)?\s/)
    this.parts.append(part, outerXml(this.lists.get(list)), /<w:numIdMacAtCleanup\s/)
  }
}

const nextAfter = (byId: ReadonlyMap<string, unknown>): number =>
  [...byId.keys()].reduce((next, id) => Math.max(next, Number(id) + 1 || 0), 1)
