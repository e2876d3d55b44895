/** Many small fixes in one pass. Each is found in the document as it was, and stands or falls alone. */
import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import { findQuote } from '../commands/quotes.ts'
import { replaceEach } from '../commands/replacing.ts'
import { StetError } from '../document/errors.ts'
import type { Match } from '../document/find.ts'
import { keyOf } from '../document/node.ts'
import { defineOperation } from './review-draft.ts'

export interface Fix {
  readonly find: string
  readonly replace: string
  readonly target?: string | undefined
  readonly occurrence?: number | undefined
  readonly reason?: string | undefined
}

export const applyFixes = defineOperation({
  op: 'proofread.apply',
  args: { fixes: z.custom<(Fix | StetError)[]>() },
  run(draft, { fixes }) {
    const byBlock = new Map<Node, { match: Match; find: string; replace: string }[]>()
    const place = (fix: Fix | StetError): void => {
      if (fix instanceof StetError) throw fix
      // Looking only in prose keeps any fix out of code and addresses.
      const match = findQuote(draft, { ...fix, in: ['prose'] }, fix.replace).byBlock[0]![0]!
      const neighbours = byBlock.get(match.block.node) ?? []
      if (neighbours.some((other) => other.match.from < match.to && match.from < other.match.to)) {
        throw new StetError('CONFLICT', 'An earlier fix changes the same text.')
      }
      if (fix.replace.includes('\n')) draft.schema.nodes.require('hardBreak')
      byBlock.set(match.block.node, [...neighbours, { match, ...fix }])
      draft.causes.push({
        keys: new Set([keyOf(match.block.node)]),
        isDivisible: false,
        find: fix.find,
        replace: fix.replace,
        reason: fix.reason,
      })
    }
    const results = fixes.map((fix) => {
      try {
        place(fix)
        return { success: true }
      } catch (error) {
        if (!(error instanceof StetError)) throw error
        return { success: false, error: { code: error.code, message: error.message, ...error.details } }
      }
    })
    draft.update(
      [...byBlock.values()].map((list) => [
        list[0]!.match.block,
        replaceEach(
          draft,
          list.sort((a, b) => a.match.from - b.match.from),
        ),
      ]),
    )
    draft.report = { results }
  },
})
