import type { Span } from '../../document/text.ts'

export const FLAG_KINDS = ['spelling', 'grammar', 'punctuation', 'consistency', 'style'] as const

/** A fault in a block's text. One that is sure has exactly one replacement, which needs nobody's judgement. */
export interface Flag extends Span {
  readonly rule: string
  readonly kind: (typeof FLAG_KINDS)[number]
  readonly message: string
  readonly replacements: readonly string[]
  readonly isSure: boolean
}

/** With a capital first letter if `original` has one. */
export const withInitialOf = (original: string, word: string): string =>
  /^\p{Lu}/u.test(original) ? word.replace(/^./u, (letter) => letter.toUpperCase()) : word
