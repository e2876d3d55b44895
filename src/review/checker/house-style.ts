/** A project's preferred and forbidden terms. */
import { parse } from 'yaml'
import * as z from 'zod'
import { RANK, rankOf } from './english.ts'
import { type Flag, withInitialOf } from './flag.ts'
import { type Prose, startsSentence } from './prose.ts'

const term = z.string().trim().min(1)
const StyleFile = z.strictObject({
  version: z.literal(1).optional(),
  prefer: z.record(term, term).nullish(),
  names: z.array(term).nullish(),
  forbid: z.union([z.array(term), z.record(term, z.string().nullable())]).nullish(),
})

const keyOf = (text: string): string => text.toLowerCase().replace(/\s+/g, ' ').replaceAll('’', "'")

interface Rule {
  /** As the file has it. A name has none. */
  readonly wrong?: string
  readonly right?: string
  readonly reason?: string | null
}

/** A name keeps its own case. Another term takes the capitals that its place gave to what was found. */
function replacement({ wrong, right }: Rule, found: string, isFirst: boolean): string | undefined {
  if (!wrong || !right || /\p{Lu}/u.test(right)) return right
  if (/\p{Lu}/u.test(wrong) && !isFirst) return right
  return /^\P{Ll}{4,}$/u.test(found) && found !== wrong ? right.toUpperCase() : withInitialOf(found, right)
}

export class HouseStyle {
  private readonly rules = new Map<string, Rule>()
  private readonly pattern: RegExp
  /** What it asks for is spelt right. */
  readonly words: string[]

  /** Throws if the text is not a house style. */
  constructor(source: string) {
    const { data, error } = StyleFile.safeParse(parse(source) ?? {})
    if (error) throw new Error(z.prettifyError(error))
    const forbidden = Array.isArray(data.forbid)
      ? data.forbid.map((one) => [one, null] as const)
      : Object.entries(data.forbid ?? {})
    for (const name of data.names ?? []) this.rules.set(keyOf(name), { right: name })
    for (const [wrong, right] of Object.entries(data.prefer ?? {})) this.rules.set(keyOf(wrong), { wrong, right })
    for (const [wrong, reason] of forbidden) this.rules.set(keyOf(wrong), { reason })
    this.words = [...this.rules.values()].flatMap(({ right }) => right?.split(/[\s-]+/) ?? [])
    // A right form is matched too, so that a wrong one inside it is passed over.
    const terms = [...this.rules]
      .flatMap(([key, { right }]) => [key, keyOf(right ?? key)])
      .sort((a, b) => b.length - a.length)
    const sources = terms.map((one) =>
      one
        .replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')
        .replaceAll(' ', '\\s+')
        .replaceAll("'", "['’]"),
    )
    this.pattern = new RegExp(`(?<![\\p{L}\\p{N}\\0])(?:${sources.join('|') || '(?!)'})(?![\\p{L}\\p{N}\\0])`, 'giu')
  }

  flags({ withoutCode, visible }: Prose): Flag[] {
    return [...withoutCode.matchAll(this.pattern)].flatMap(({ 0: found, index: from }) => {
      const rule = this.rules.get(keyOf(found))
      const to = from + found.length
      // A term such as "Node.js" looks like a path, and counts unless it is only a part of one.
      if (!rule || visible[from - 1] === '\0' || visible[to] === '\0') return []
      const right = replacement(rule, found, startsSentence(visible, from))
      if (right === found.replace(/\s+/g, ' ').replaceAll('’', "'") || right === found) return []
      const before = visible.slice(Math.max(0, from - 4), from)
      // It may be the ordinary word, as "go" is, or a part of a package's name.
      const mayBeOther = !rule.wrong && (rankOf(found) <= RANK.uncommon || before.endsWith('-') || visible[to] === '-')
      const changesArticle = /\ban? $/i.test(before) && /^[aeiou]/i.test(found) !== /^[aeiou]/i.test(right ?? '')
      const message = right
        ? `The house style has "${rule.right}".`
        : `The house style forbids this. ${rule.reason ?? ''}`.trim()
      return {
        from,
        to,
        rule: 'HouseStyle',
        kind: 'style' as const,
        message,
        replacements: right ? [right] : [],
        isSure: !!right && !mayBeOther && !changesArticle && !found.includes('\n'),
      }
    })
  }
}
