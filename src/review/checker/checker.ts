/** All the checks, set up for some documents that are read together. */
import { createHash } from 'node:crypto'
import { overlapping } from '../../document/text.ts'
import { confusionFlags } from './confusions.ts'
import { dialectFlags, mixedSpellings } from './dialects.ts'
import type { Flag } from './flag.ts'
import type { Dialect, Harper } from './harper.ts'
import type { HouseStyle } from './house-style.ts'
import type { Prose } from './prose.ts'
import { Speller } from './spelling.ts'
import type { Counts } from './vocabulary.ts'

export interface Settings {
  readonly harper: Harper
  readonly dialect: Dialect | undefined
  /** In lower case. */
  readonly words: ReadonlySet<string>
  readonly style: HouseStyle | undefined
  readonly silenced: ReadonlySet<string>
}

/** It stays the same for as long as the fault and the two words on either side of it do. */
function idOf({ rule, from, to }: Flag, { text, visible }: Prose): string {
  const wordsIn = (part: string): string[] => part.match(/\p{L}+/gu) ?? []
  const parts = [
    rule,
    wordsIn(text.slice(Math.max(0, from - 80), from)).slice(-2),
    wordsIn(visible.slice(from, to)),
    wordsIn(text.slice(to, to + 80)).slice(0, 2),
  ]
  return `f${createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 8)}`
}

/** A mask is not the word that was there, so the grammar next to it proves nothing. */
const isSupported = (flag: Flag, { masked, text }: Prose): boolean =>
  overlapping(masked, { from: flag.from - 3, to: flag.to + 3 }).length === 0 &&
  text.slice(flag.from, flag.to).trim() !== ''

export class Checker {
  private readonly speller: Speller
  private readonly mixed: ReadonlyMap<string, Flag[]>

  /** `counts` may come from more documents than the `blocks` that are checked. */
  constructor(
    private readonly settings: Settings,
    private readonly counts: Counts,
    blocks: readonly Prose[],
  ) {
    this.speller = new Speller(counts)
    this.mixed = settings.dialect
      ? new Map()
      : mixedSpellings(
          blocks.filter((prose) => !prose.isForeign),
          counts,
        )
  }

  /** In the order of the text. Where flags overlap, that of the more precise check stays. */
  async flags(prose: Prose): Promise<(Flag & { id: string })[]> {
    const { harper, dialect, words, style, silenced } = this.settings
    const isKnown = ({ from, to }: Flag): boolean => words.has(prose.text.slice(from, to).toLowerCase())
    const inEnglish = prose.isForeign
      ? []
      : [
          ...this.speller.flags(prose),
          ...confusionFlags(prose, this.counts),
          ...(await harper.lint(prose.text)).filter((flag) => isSupported(flag, prose)),
          ...(dialect ? dialectFlags(dialect, prose) : (this.mixed.get(prose.text) ?? [])),
        ]
    const kept: Flag[] = []
    const isTaken = new Uint8Array(prose.text.length)
    for (const flag of [...(style?.flags(prose) ?? []), ...inEnglish.filter((one) => !isKnown(one))]) {
      if (isTaken.subarray(flag.from, flag.to).includes(1) || prose.gaps.some((at) => at > flag.from && at < flag.to))
        continue
      isTaken.fill(1, flag.from, flag.to)
      kept.push(flag)
    }
    return kept
      .map((flag) => ({ ...flag, id: idOf(flag, prose) }))
      .filter(({ id }) => !silenced.has(id))
      .sort((a, b) => a.from - b.from)
  }
}
