/** Spelling and grammar findings, a page at a time. Nothing is changed. */

import { Draft } from '../../commands/draft.ts'
import { findSection } from '../../commands/sections.ts'
import {
  type Block,
  childOf,
  comparePaths,
  contentOf,
  findByKey,
  leadOf,
  pathOf,
  rangeOf,
  rootOf,
  walk,
} from '../../document/blocks.ts'
import { StetError } from '../../document/errors.ts'
import { excerpt, findText } from '../../document/find.ts'
import { keyOf } from '../../document/node.ts'
import type { SourceText } from '../../document/source.ts'
import { inlineText, unitOffset } from '../../document/text.ts'
import { byteLength } from '../../formats/pages.ts'
import { type Flag, isWorthRaising, proseOf, wordCounts } from '../../review/checker/prose.ts'
import type { DocumentRef } from '../../stores/store.ts'
import type { Call } from '../session/caller.ts'
import { badCursor, cursorContext, packName, readCursor, unpackName, writeCursor } from './cursors.ts'

export interface Finding {
  readonly target: string
  readonly find: string
  readonly occurrence?: number
  readonly replace?: string
  readonly replacements: readonly string[]
  readonly kind: string
  readonly message: string
  readonly rule: string
  /** The words around it, to judge it by. */
  readonly context: string
  /** In a Markdown file, from 1. */
  readonly line?: number
}

export interface CheckRequest {
  readonly document: string
  readonly field?: string | undefined
  readonly target?: string | undefined
  readonly section?: string | undefined
  readonly cursor?: string | undefined
}

/** Clients give up on a call after a minute, so a page ends after this long whatever it holds. */
const PAGE_MS = 30_000

const CONTEXT = 30

/** What is left of a page. */
interface Budget {
  bytes: number
  readonly deadline: number
}

const fullBudget = ({ caller }: Call): Budget => ({
  bytes: caller.workspace.pageSize - 400,
  deadline: performance.now() + PAGE_MS,
})

/** Counted as `proofread_apply` counts, so that the finding can be passed on as it is. */
function findingFor(block: Block, target: string, flag: Flag, source: SourceText | undefined): Finding | undefined {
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
    context: excerpt(inlineText(block.node), flag, CONTEXT),
    ...(source && { line: source.lineOf(block, unitOffset(block.node, flag.from)) }),
  }
}

export async function proofread(
  call: Call,
  request: CheckRequest,
  budget = fullBudget(call),
): Promise<{ findings: Finding[]; next?: string }> {
  const { caller } = call
  const { harper, words, limits } = caller.workspace
  const resumed = request.cursor === undefined ? '' : cursorContext(request.cursor)
  const target = request.target ?? (resumed[0] === 'p' ? resumed.slice(1) || undefined : undefined)
  let section = request.section ?? (resumed[0] === 's' ? resumed.slice(1) : undefined)
  // The document is held only while its blocks are listed and their ids taken, not while the checker works.
  const { doc, blocks } = await caller.use(request.document, request, async (document) => {
    const snapshot = await document.read()
    const memory = caller.recall(document, snapshot)
    const draft = new Draft(snapshot.doc, snapshot.schema, memory, { ...limits, isNew: false })
    const start = request.cursor === undefined ? undefined : readCursor(memory, request.cursor)
    const from = start ? pathOf(start.block) : []
    const found: Block[] = []
    const range = section
      ? findSection(draft, section, 'place')
      : target
        ? rangeOf(draft.place(target))
        : contentOf(rootOf(snapshot.doc))
    section &&= memory.idOf(leadOf(childOf(range.parent, range.from)))
    walk(range, (block) => {
      if (start !== null && block.node.isTextblock && comparePaths(pathOf(block), from) >= 0) found.push(block)
    })
    return { doc: snapshot.doc, blocks: found }
  })

  const flagged: [Block, Flag[]][] = []
  let next: Block | undefined
  for (const [index, block] of blocks.entries()) {
    await call.step(index, blocks.length)
    const prose = proseOf(block.node)
    const flags = prose
      ? (await harper.lint(prose.text)).filter((flag) => isWorthRaising(flag, prose, wordCounts(doc), words))
      : []
    budget.bytes -= flags.reduce(
      (sum, flag) => sum + byteLength(JSON.stringify(flag)) + 3 * (flag.to - flag.from) + 2 * CONTEXT + 90,
      0,
    )
    if ((budget.bytes < 0 && flagged.length > 0) || (performance.now() > budget.deadline && index > 0)) {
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
      return isSame ? flags.flatMap((flag) => findingFor(block, memory.idOf(block), flag, snapshot.source) ?? []) : []
    })
    const resume =
      next &&
      blocks.slice(blocks.indexOf(next)).reduce<Block | undefined>((found, block) => found ?? now(block), undefined)
    return {
      findings,
      ...(resume && {
        next: writeCursor(memory, section ? `s${section}` : `p${target ?? ''}`, { block: resume, offset: 0 }),
      }),
    }
  })
}

/** As `proofread`, where `document` may also be a folder or a glob. Each finding then names its document. */
export async function proofreadAnywhere(call: Call, request: CheckRequest): Promise<object> {
  const { workspace } = call.caller
  const names = await call.caller.expand(request.document)
  if (!names) return proofread(call, request)
  if (request.target || request.section)
    throw new StetError('INVALID_ARGUMENT', '"target" and "section" need one document.', { argument: 'target' })
  const resumed = request.cursor === undefined ? ['', '', ''] : unpackName(request.cursor.slice(1)).split('\0')
  if (resumed.length !== 3) throw badCursor(request.cursor!)
  const [findings, documents, budget]: [object[], DocumentRef[], Budget] = [[], [], fullBudget(call)]
  for (const [index, name] of names.entries()) {
    if (name < resumed[0]!) continue
    await call.step(index, names.length)
    const listed = await workspace.files.list(name)
    const first = name === resumed[0] ? listed.findIndex(({ field = '' }) => field === resumed[1]) : -1
    for (const [i, { document, field }] of [...listed.entries()].slice(Math.max(first, 0))) {
      const endAt = (cursor = ''): object => ({
        findings,
        documents,
        next: `f${packName([name, field, cursor].join('\0'))}`,
      })
      if (budget.bytes < 1000 && findings.length > 0) return endAt()
      if (performance.now() > budget.deadline) return endAt()
      const page = await proofread(
        call.quietly(),
        { document, field, cursor: (i === first && resumed[2]) || undefined },
        budget,
      )
      for (const finding of page.findings) findings.push({ document, field, ...finding })
      if (page.findings.length > 0) documents.push({ document, field })
      budget.bytes -=
        (page.findings.length + Math.sign(page.findings.length)) * byteLength(JSON.stringify({ document, field }))
      if (page.next) return endAt(page.next)
    }
  }
  return { findings, documents }
}
