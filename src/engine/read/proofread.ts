/** Spelling and grammar findings, a page at a time. Nothing is changed. */

import { setIfUndefined } from 'lib0/map'
import { findSection } from '../../commands/find-section.ts'
import {
  type Block,
  childOf,
  comparePaths,
  findByKey,
  leadOf,
  pathOf,
  rangeOf,
  walk,
  wholeOf,
} from '../../document/blocks.ts'
import { StetError } from '../../document/errors.ts'
import { excerpt, findText } from '../../document/find.ts'
import { bareId } from '../../document/ids.ts'
import { keyOf } from '../../document/node.ts'
import type { SourceText } from '../../document/source.ts'
import { inlineText, unitOffset } from '../../document/text.ts'
import { type Bookmark, byteLength } from '../../formats/pages.ts'
import type { Checker } from '../../review/checker/checker.ts'
import type { Flag } from '../../review/checker/flag.ts'
import type { DocumentRef } from '../../stores/store.ts'
import type { Call } from '../session/call.ts'
import { badCursor, cursorContext, packName, readCursor, unpackName, writeCursor } from './cursors.ts'
import { checkerFor, learn, neighboursOf, proseIn, vocabularyOf } from './learning.ts'

export interface Finding {
  /** For silencing it. */
  readonly id: string
  readonly target: string
  readonly find: string
  readonly occurrence?: number
  readonly replace?: string
  readonly replacements: readonly string[]
  readonly kind: string
  readonly confidence: 'sure' | 'likely'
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
const OUT_OF_TIME = 'The time for this page ran out. Call again with its cursor for the rest.'

type NamedFlag = Flag & { id: string }

const notEnglish = (name: string): string =>
  `${name} was skipped, because it is not in English. You can still proofread it yourself, and fix it with proofread_apply.`

/** What is left of a page. */
interface Budget {
  bytes: number
  readonly deadline: number
}

/** Of the flag's finding, at most. */
const sizeOf = (flag: Flag): number => byteLength(JSON.stringify(flag)) + 3 * (flag.to - flag.from) + 2 * CONTEXT + 100

const fullBudget = ({ caller }: Call): Budget => ({
  bytes: caller.workspace.pageSize - 400,
  deadline: performance.now() + PAGE_MS,
})

/** For a block that is being reported: the number of each match of a text, by where it begins. */
const numbered = new WeakMap<Block, Map<string, Map<number, number>>>()

function occurrencesOf(block: Block, find: string): Map<number, number> {
  const byText = numbered.get(block) ?? new Map<string, Map<number, number>>()
  numbered.set(block, byText)
  return setIfUndefined(byText, find, () => {
    const matches = findText(rangeOf(block), { find }).filter(
      (match) => match.zone === 'prose' && !match.inAtom && !match.cutsAtom,
    )
    return new Map(matches.map(({ from }, index) => [from, index + 1]))
  })
}

/** Counted as `proofread_apply` counts, so that the finding can be passed on as it is. */
function findingFor(
  block: Block,
  target: string,
  flag: NamedFlag,
  source: SourceText | undefined,
): Finding | undefined {
  const find = inlineText(block.node).slice(flag.from, flag.to)
  const matches = occurrencesOf(block, find)
  const occurrence = matches.get(flag.from) ?? 0
  const { id, rule, message, kind } = flag
  const replacements = flag.replacements.slice(0, 5)
  // In "this is is", the first match of "is is" begins inside "this", and hides the one that is meant.
  const lead = inlineText(block.node)[flag.from - 1]
  if (occurrence === 0 && lead === ' ')
    return findingFor(
      block,
      target,
      { ...flag, from: flag.from - 1, replacements: replacements.map((one) => lead + one) },
      source,
    )
  if (occurrence === 0) return undefined
  return {
    id,
    target,
    find,
    ...(matches.size > 1 && { occurrence }),
    ...(replacements.length > 0 && { replace: replacements[0]! }),
    replacements,
    kind,
    confidence: flag.isSure ? 'sure' : 'likely',
    message,
    rule,
    context: excerpt(inlineText(block.node), flag, CONTEXT),
    ...(source && { line: source.lineOf(block, unitOffset(block.node, flag.from)) }),
  }
}

/** Blocks with the same text have the same flags, but a mixed spelling is reported once. */
const isRepeat = (finding: Finding, all: readonly Finding[]): boolean =>
  finding.kind === 'consistency' && (all.find(({ id }) => id === finding.id) ?? finding) !== finding

export async function proofread(
  call: Call,
  request: CheckRequest,
  budget = fullBudget(call),
  given?: Checker,
): Promise<{ findings: Finding[]; next?: string }> {
  const { caller } = call
  const { harper } = caller.workspace
  const resumed = request.cursor === undefined ? '' : cursorContext(request.cursor)
  const target = request.target ?? (resumed[0] === 'p' ? resumed.slice(1) || undefined : undefined)
  let section = request.section ?? (resumed[0] === 's' ? resumed.slice(1) : undefined)
  // The document is held only while its blocks are listed and their ids taken, not while the checker works.
  const { doc, blocks, offset } = await caller.use(request.document, request, async (document) => {
    const snapshot = await document.read()
    const memory = caller.recall(document, snapshot)
    const draft = caller.workspace.scratchDraft(snapshot, memory)
    const start = request.cursor === undefined ? undefined : readCursor(memory, request.cursor)
    const from = start ? pathOf(start.block) : []
    const found: Block[] = []
    const range = section
      ? findSection(draft, section, 'place')
      : target
        ? rangeOf(draft.place(target))
        : wholeOf(snapshot.doc)
    section &&= memory.idOf(leadOf(childOf(range.parent, range.from)))
    walk(range, (block) => {
      if (start !== null && block.node.isTextblock && comparePaths(pathOf(block), from) >= 0) found.push(block)
    })
    // A block that has been corrected since is checked from its start, because its offsets have moved.
    const isUnchanged =
      start &&
      start.block.node === found[0]?.node &&
      request.cursor!.includes(memory.idOf(start.block), resumed.length + 1)
    return { doc: snapshot.doc, blocks: found, offset: isUnchanged ? start.offset : 0 }
  })

  const vocabulary = vocabularyOf(doc)
  if (vocabulary.isForeign) {
    caller.warn(notEnglish(request.document))
    return { findings: [] }
  }
  for (const prose of blocks.map((block) => proseIn(block.node)))
    if (prose && !prose.isForeign) void harper.lint(prose.text)
  const names = given ? [] : await neighboursOf(call, request.document)
  const checker =
    given ??
    checkerFor(call, [vocabulary], [...(await learn(call, names)).values()].flat(), [request.document, ...names])

  const flagged: [Block, NamedFlag[]][] = []
  let next: Bookmark | undefined
  for (const [index, block] of blocks.entries()) {
    await call.step(index, blocks.length)
    const prose = proseIn(block.node)
    const flags = (prose ? await checker.flags(prose) : []).filter(({ from }) => index > 0 || from >= offset)
    const fitting: NamedFlag[] = []
    for (const flag of flags) {
      budget.bytes -= sizeOf(flag)
      if (budget.bytes >= 0 || fitting.length === 0) fitting.push(flag)
    }
    if ((budget.bytes < 0 && flagged.length > 0) || (performance.now() > budget.deadline && index > 0)) {
      if (budget.bytes >= 0) caller.warn(OUT_OF_TIME)
      next = { block, offset: 0 }
      break
    }
    if (flags.length > 0) flagged.push([block, fitting])
    if (fitting.length < flags.length) {
      next = { block, offset: flags[fitting.length]!.from }
      break
    }
  }
  if (harper.problem) caller.warn(harper.problem)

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
      blocks
        .slice(blocks.indexOf(next.block))
        .reduce<Block | undefined>((found, block) => found ?? now(block), undefined)
    return {
      findings: findings.filter((finding) => !isRepeat(finding, findings)),
      ...(resume && {
        next: writeCursor(memory, section ? `s${section}` : `p${bareId(target ?? '')}`, {
          block: resume,
          offset: resume.node === next!.block.node ? next!.offset : 0,
        }),
      }),
    }
  })
}

/** The documents in these files, checked with what they show together. Those without a flag need not be opened again. */
export async function proofreadFiles(
  call: Call,
  names: readonly string[],
  { cursor, budget = fullBudget(call) }: { cursor?: string | undefined; budget?: Budget },
): Promise<{ findings: (Finding & DocumentRef)[]; documents: DocumentRef[]; next?: string }> {
  const { caller } = call
  const { files, harper } = caller.workspace
  const resumed = cursor === undefined ? ['', '', ''] : unpackName(cursor.slice(1)).split('\0')
  if (resumed.length !== 3) throw badCursor(cursor!)
  await call.step(0, names.length)
  const learnt = await learn(call, names, ({ blocks }) => {
    for (const prose of cursor === undefined ? blocks : []) if (!prose.isForeign) void harper.lint(prose.text)
  })
  const checker = checkerFor(call, [...learnt.values()].flat(), [], names)
  const [findings, documents]: [(Finding & DocumentRef)[], DocumentRef[]] = [[], []]
  const foreign = names.filter((name) => name >= resumed[0]! && learnt.get(name)!.some(({ isForeign }) => isForeign))
  if (cursor === undefined && foreign.length > 0)
    caller.warn(notEnglish(foreign[0]!) + (foreign.length > 1 ? ` So were ${foreign.length - 1} more.` : ''))
  for (const [index, name] of names.entries()) {
    if (name < resumed[0]!) continue
    await call.step(index, names.length)
    const endAt = (field = '', inner = ''): Awaited<ReturnType<typeof proofreadFiles>> => ({
      findings,
      documents,
      next: `f${packName([name, field, inner].join('\0'))}`,
    })
    if (performance.now() > budget.deadline && name !== (resumed[0] || names[0])) {
      caller.warn(OUT_OF_TIME)
      return endAt()
    }
    const flags = await Promise.all(
      learnt.get(name)!.flatMap(({ blocks }) => blocks.map((prose) => checker.flags(prose))),
    )
    const listed = flags.some((some) => some.length > 0) ? await files.list(name) : []
    const first = name === resumed[0] ? listed.findIndex(({ field = '' }) => field === resumed[1]) : -1
    for (const [i, { document, field }] of [...listed.entries()].slice(Math.max(first, 0))) {
      if (budget.bytes < 1000 && findings.length > 0) return endAt(field)
      const page = await proofread(
        call.quietly(),
        { document, field, cursor: (i === first && resumed[2]) || undefined },
        budget,
        checker,
      )
      const fresh = page.findings.filter((finding) => !isRepeat(finding, findings))
      for (const finding of fresh) findings.push({ document, field, ...finding })
      if (fresh.length > 0) documents.push({ document, field })
      budget.bytes -=
        (page.findings.length + Math.sign(page.findings.length)) * byteLength(JSON.stringify({ document, field }))
      if (page.next) return endAt(field, page.next)
    }
  }
  if (harper.problem) caller.warn(harper.problem)
  return { findings, documents }
}

/** As `proofread`, where `document` may also be a folder or a glob. Each finding then names its document. */
export async function proofreadAnywhere(call: Call, request: CheckRequest): Promise<object> {
  const names = await call.caller.expand(request.document)
  if (!names) return proofread(call, request)
  if (request.target || request.section)
    throw new StetError('INVALID_ARGUMENT', '"target" and "section" need one document.', { argument: 'target' })
  return proofreadFiles(call, names, request)
}
