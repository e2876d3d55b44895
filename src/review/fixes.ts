/** Many small fixes in one pass. Each is found in the document as it was, and stands or falls alone. */
import type { Node } from 'prosemirror-model'
import * as z from 'zod'
import type { Draft } from '../commands/draft.ts'
import { findQuote } from '../commands/quotes.ts'
import { replaceEach } from '../commands/replacing.ts'
import { orRefusal, quote, StetError } from '../document/errors.ts'
import type { Match } from '../document/find.ts'
import { keyOf } from '../document/node.ts'
import { isCodeBlock, isCodeMark } from '../document/schema/roles.ts'
import type { Zone } from '../document/zones.ts'
import { defineOperation } from './review-draft.ts'

export interface Fix {
  readonly find: string
  readonly replace: string
  readonly target?: string | undefined
  readonly occurrence?: number | undefined
  readonly reason?: string | undefined
}

export interface FixResult {
  readonly success: boolean
  readonly error?: object
}

export const failed = ({ code, message, details }: StetError): FixResult => ({
  success: false,
  error: { code, message, ...details },
})

const codeIn = (node: Node): string =>
  node.children.map((child) => (child.marks.some(isCodeMark) ? child.text : '')).join('')

/** A fix stays out of code and addresses. Its quote may run across inline code that it leaves as it is. */
function matchFor(draft: Draft, fix: Fix): Match {
  const matchIn = (zones: Zone[]): Match | StetError =>
    orRefusal(() => findQuote(draft, { ...fix, in: zones }, fix.replace).byBlock[0]![0]!)
  const inProse = matchIn(['prose'])
  if (!(inProse instanceof StetError)) return inProse
  if (inProse.code !== 'NOT_FOUND') throw inProse
  const match = matchIn(['code', 'urls'])
  if (match instanceof StetError && match.code === 'NOT_FOUND') throw inProse
  const keepsCode = ({ block: { node }, zone }: Match, fixed: Node): boolean =>
    zone === 'code' && !isCodeBlock(node) && codeIn(node) !== '' && codeIn(node) === codeIn(fixed)
  if (!(match instanceof StetError) && keepsCode(match, replaceEach(draft, [{ match, ...fix }]))) return match
  throw new StetError(
    'NOT_FOUND',
    `${quote(fix.find)} is only in code or an address, which a fix never changes. text.replace can.`,
    inProse.details,
  )
}

export const applyFixes = defineOperation({
  op: 'proofread.apply',
  /** Each fix's result goes into `results`, at its key. The steps for several documents share that list. */
  args: { fixes: z.custom<ReadonlyMap<number, Fix>>(), results: z.custom<FixResult[]>() },
  run(draft, { fixes, results }) {
    const byBlock = new Map<Node, { match: Match; find: string; replace: string }[]>()
    const place = (fix: Fix): undefined => {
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
        versionsOf: () => [match.block.node, replaceEach(draft, [{ match, ...fix }])],
        reason: fix.reason,
      })
    }
    for (const [index, fix] of fixes) {
      const error = orRefusal(() => place(fix))
      results[index] = error ? failed(error) : { success: true }
    }
    draft.update(
      [...byBlock.values()].map((list) => [
        list[0]!.match.block,
        replaceEach(
          draft,
          list.sort((a, b) => a.match.from - b.match.from),
        ),
      ]),
    )
  },
})
