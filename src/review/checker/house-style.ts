/** A project's preferred and forbidden terms. */
import { parse } from 'yaml'
import * as z from 'zod'
import { type Flag, inCaseOf } from './flag.ts'
import type { Prose } from './prose.ts'

const term = z.string().trim().min(1)
const StyleFile = z.strictObject({
  version: z.literal(1).optional(),
  prefer: z.record(term, term).nullish(),
  names: z.array(term).nullish(),
  forbid: z.union([z.array(term), z.record(term, z.string().nullable())]).nullish(),
})

const keyOf = (text: string): string => text.toLowerCase().replace(/\s+/g, ' ').replaceAll('’', "'")

export class HouseStyle {
  private readonly rules = new Map<string, { right?: string; reason?: string | null }>()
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
    for (const [wrong, right] of Object.entries(data.prefer ?? {})) this.rules.set(keyOf(wrong), { right })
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

  flags({ visible }: Prose): Flag[] {
    return [...visible.matchAll(this.pattern)].flatMap(({ 0: found, index: from }) => {
      const rule = this.rules.get(keyOf(found))
      const right = rule?.right && (/\p{Lu}/u.test(rule.right) ? rule.right : inCaseOf(found, rule.right))
      if (!rule || right === found.replace(/\s+/g, ' ')) return []
      const message = right
        ? `The house style has "${rule.right}".`
        : `The house style forbids this. ${rule.reason ?? ''}`.trim()
      return {
        from,
        to: from + found.length,
        rule: 'HouseStyle',
        kind: 'style' as const,
        message,
        replacements: right ? [right] : [],
        isSure: !!right,
      }
    })
  }
}
