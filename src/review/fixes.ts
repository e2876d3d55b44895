/** Many small fixes in one pass. Each is found in the document as it was, and stands or falls alone. */
import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import type { Draft } from '../commands/draft.ts'
import { findQuote } from '../commands/quotes.ts'
import { replaceEach } from '../commands/replacing.ts'
import { quote, StetError } from '../document/errors.ts'
import type { Match, Zone } from '../document/find.ts'
import { keyOf } from '../document/node.ts'
import { isCodeBlock, isCodeMark } from '../document/schema/roles.ts'
import { defineOperation } from './review-draft.ts'

export interface Fix {
  readonly find: string
  readonly replace: string
  readonly target?: string | undefined
  readonly occurrence?: number | undefined
  readonly reason?: string | undefined
}

const codeIn = (node: Node): string =>
  node.children.map((child) => (child.marks.some(isCodeMark) ? child.text : '')).join('')

/** A fix stays out of code and addresses. Its quote may run across inline code that it leaves as it is. */
function matchFor(draft: Draft, fix: Fix): Match {
  const matchIn = (zone: Zone): Match => findQuote(draft, { ...fix, in: [zone] }, fix.replace).byBlock[0]![0]!
  try {
    return matchIn('prose')
  } catch (error) {
    if (!(error instanceof StetError) || !error.message.includes('to "in"')) throw error
    const match = error.message.includes('"code"') ? matchIn('code') : undefined
    const { node } = match?.block ?? {}
    if (
      match &&
      !isCodeBlock(node!) &&
      codeIn(node!) &&
      codeIn(node!) === codeIn(replaceEach(draft, [{ match, ...fix }]))
    )
      return match
    throw new StetError(
      'NOT_FOUND',
      `${quote(fix.find)} is only in code or an address, which a fix never changes. text.replace can.`,
      error.details,
    )
  }
}

export const applyFixes = defineOperation({
  op: 'proofread.apply',
  args: { fixes: z.custom<(Fix | StetError)[]>() },
  run(draft, { fixes }) {
    const byBlock = new Map<Node, { match: Match; find: string; replace: string }[]>()
    const place = (fix: Fix | StetError): void => {
      if (fix instanceof StetError) throw fix
      const match = matchFor(draft, fix)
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
