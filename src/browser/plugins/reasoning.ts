import { EFFORTS } from '../../library/efforts.ts'
import type { AskOptions } from './api.d.ts'

/** The levels of reasoning on offer, and the one to begin with. `default` is on, at the model's own level. */
export function reasoningChoices({ thinking, reasoningEffort, assistant }: AskOptions): {
  levels: readonly string[]
  level: string
} {
  const listed = typeof thinking === 'object' ? thinking : assistant?.thinking
  if (listed) {
    const {
      levels = ['off', ...EFFORTS],
      default: level = levels[0],
    }: { levels?: readonly string[]; default?: string } = listed
    if (
      !level ||
      !levels.includes(level) ||
      !levels.every((one) => one === 'off' || (EFFORTS as readonly string[]).includes(one))
    )
      throw new TypeError(
        `"thinking.levels" must list some of off, ${EFFORTS.join(', ')}, and "thinking.default" among them.`,
      )
    return { levels, level }
  }
  if (thinking === false) return { levels: ['off'], level: 'off' }
  const efforts = reasoningEffort?.options ?? (thinking ? [] : EFFORTS)
  return { levels: ['off', 'default', ...efforts], level: thinking ? (reasoningEffort?.default ?? 'default') : 'off' }
}
