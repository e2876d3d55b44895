/** Spelling and grammar findings, a page at a time. Nothing is changed. */
import { Draft } from '../commands/draft.ts'
import { type Block, comparePaths, contentOf, findByKey, pathOf, rangeOf, rootOf, walk } from '../document/blocks.ts'
import { findText } from '../document/find.ts'
import { keyOf } from '../document/node.ts'
import { inlineText } from '../document/text.ts'
import { byteLength } from '../formats/pages.ts'
import { type Flag, isWorthRaising, proseOf, wordCounts } from '../review/checker/prose.ts'
import type { Call } from './caller.ts'
import { cursorContext, readCursor, writeCursor } from './cursors.ts'

export interface Finding {
  readonly target: string
  readonly find: string
  readonly occurrence?: number
  readonly replace?: string
  readonly replacements: readonly string[]
  readonly kind: string
  readonly message: string
  readonly rule: string
}

export interface CheckRequest {
  readonly document: string
  readonly field?: string | undefined
  readonly target?: string | undefined
  readonly cursor?: string | undefined
}

/** Clients give up on a call after a minute, so a page ends after this long whatever it holds. */
const PAGE_MS = 30_000

/** Counted as `proofread_apply` counts, so that the finding can be passed on as it is. */
function findingFor(block: Block, target: string, flag: Flag): Finding | undefined {
  const find = inlineText(block.node).slice(flag.from, flag.to)
  const matches = findText(rangeOf(block), { find }).filter(
    (match) => match.zone === 'prose' && !match.inAtom && !match.cutsAtom,
  )
  const occurrence = matches.findIndex((match) => match.from === flag.from) + 1
  const { rule, message, kind } = flag
  const replacements = flag.replacements.slice(0, 5)
  if (occurrence === 0) return undefined
  return {
    target,
    find,
    ...(matches.length > 1 && { occurrence }),
    ...(replacements.length > 0 && { replace: replacements[0]! }),
    replacements,
    kind:
      rule === 'SpellCheck' || kind === 'Typo'
        ? 'spelling'
        : kind === 'Punctuation' || kind === 'Formatting'
          ? 'punctuation'
          : 'grammar',
    message,
    rule,
  }
}

export async function proofread(call: Call, request: CheckRequest): Promise<{ findings: Finding[]; next?: string }> {
  const { caller } = call
  const { harper, words, pageSize, limits } = caller.workspace
  const target =
    request.target ?? (request.cursor === undefined ? undefined : cursorContext(request.cursor).slice(1) || undefined)
  // The document is held only while its blocks are listed and their ids taken, not while the checker works.
  const { doc, blocks } = await caller.use(request.document, request, async (document) => {
    const snapshot = await document.read()
    const memory = caller.recall(document, snapshot)
    const draft = new Draft(snapshot.doc, snapshot.schema, memory, { ...limits, isNew: false })
    const start = request.cursor === undefined ? undefined : readCursor(memory, request.cursor)
    const from = start ? pathOf(start.block) : []
    const found: Block[] = []
    walk(target === undefined ? contentOf(rootOf(snapshot.doc)) : rangeOf(draft.place(target)), (block) => {
      if (start !== null && block.node.isTextblock && comparePaths(pathOf(block), from) >= 0) found.push(block)
    })
    return { doc: snapshot.doc, blocks: found }
  })

  const flagged: [Block, Flag[]][] = []
  let [left, next]: [number, Block | undefined] = [pageSize - 200, undefined]
  const deadline = performance.now() + PAGE_MS
  for (const [index, block] of blocks.entries()) {
    await call.step(index, blocks.length)
    const prose = proseOf(block.node)
    const flags = prose
      ? (await harper.lint(prose.text)).filter((flag) => isWorthRaising(flag, prose, wordCounts(doc), words))
      : []
    left -= flags.reduce((sum, flag) => sum + byteLength(JSON.stringify(flag)) + 2 * (flag.to - flag.from) + 70, 0)
    if ((left < 0 && flagged.length > 0) || (performance.now() > deadline && index > 0)) {
      next = block
      break
    }
    if (flags.length > 0) flagged.push([block, flags.sort((a, b) => a.from - b.from)])
  }

  return caller.use(request.document, request, async (document) => {
    const snapshot = await document.read()
    const memory = caller.recall(document, snapshot)
    const now = (block: Block): Block | undefined => findByKey(snapshot.doc, keyOf(block.node), pathOf(block))
    const findings = flagged.flatMap(([checked, flags]) => {
      const block = now(checked)
      const isSame = block?.node.isTextblock && inlineText(block.node) === inlineText(checked.node)
      return isSame ? flags.flatMap((flag) => findingFor(block, memory.idOf(block), flag) ?? []) : []
    })
    const resume =
      next &&
      blocks.slice(blocks.indexOf(next)).reduce<Block | undefined>((found, block) => found ?? now(block), undefined)
    return { findings, ...(resume && { next: writeCursor(memory, `p${target ?? ''}`, { block: resume, offset: 0 }) }) }
  })
}
