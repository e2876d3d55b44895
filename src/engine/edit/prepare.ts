/** Sorts a request's steps by document, and reads what they need before any document is held. */
import { replace } from '../../commands/block.ts'
import { invalid } from '../../commands/command.ts'
import { create, rename } from '../../commands/doc.ts'
import { StetError } from '../../document/errors.ts'
import { toJson } from '../../document/json.ts'
import { loadPatterns } from '../../document/patterns.ts'
import { type Approval, newId } from '../../document/review.ts'
import { formatOf } from '../../formats/list.ts'
import { applyApproved } from '../../review/approvals.ts'
import type { DocumentRef } from '../../stores/store.ts'
import { assertMayComment } from '../hooks/hooks.ts'
import type { Call } from '../session/call.ts'
import type { Caller } from '../session/caller.ts'
import { assertWritable } from '../session/rights.ts'
import {
  aboutStep,
  type Batch,
  changedWhileCopied,
  type ExecuteRequest,
  type NumberedStep,
  type Part,
} from './batch.ts'
import { expandSteps } from './expand.ts'
import { assertWorksOnFolder, withFolders, withoutOfficeFiles } from './folders.ts'
import { readUpload } from './uploads.ts'

interface Sorted {
  readonly parts: (DocumentRef & { steps: NumberedStep[] })[]
  /** The files of each folder or glob. */
  readonly folders: Map<string, string[]>
  readonly folderSteps: Batch['folderSteps'][number][]
}

/** A step may name a document by the name that an earlier step gave it. The request's own document comes first. */
async function sortSteps(
  { caller }: Call,
  request: ExecuteRequest,
  steps: readonly NumberedStep[],
  isWide: boolean,
): Promise<Sorted> {
  const canonical = (name: string): string => (isWide ? caller.workspace.storeOf(name).nameOf(name) : name)
  const own = { document: request.document, field: request.field, steps: [] }
  const sorted: Sorted = { parts: [own], folders: new Map(), folderSteps: [] }
  const named = new Map<string, Sorted['parts']>()
  const ownName = canonical(request.document)
  const created = steps.flatMap(({ command, args }) =>
    command === create ? ((args.document as string | undefined) ?? request.document) : [],
  )
  for (const step of steps) {
    const { command, args, index } = step
    try {
      const document = (args.document as string | undefined) ?? request.document
      const name = args.document === undefined ? ownName : canonical(document)
      const field = (args.field as string | undefined) ?? (name === ownName ? request.field : undefined)
      if (
        request.takesFolders &&
        command !== create &&
        !step.isOfFolder &&
        !named.has(name) &&
        !sorted.folders.has(document)
      ) {
        const names = await caller.expand(document, { withDeleted: command.takesBack !== undefined, also: created })
        if (names) sorted.folders.set(document, command.takesBack ? names : withoutOfficeFiles(caller, document, names))
      }
      if (sorted.folders.has(document)) {
        assertWorksOnFolder(
          { command, args: { ...args, field, revision: name === ownName ? request.revision : undefined } },
          request,
        )
        sorted.folderSteps.push({ command, args, index, folder: document })
        continue
      }
      const known = named.get(name) ?? (name === ownName ? [own] : [])
      const part = known.find((one) => field === undefined || one.field === field) ?? {
        document: known[0]?.document ?? document,
        field,
        steps: [],
      }
      if (!known.includes(part)) for (const list of [known, sorted.parts]) list.push(part)
      if (command === create && known.some(({ steps }) => steps.length > 0))
        throw new StetError('INVALID_ARGUMENT', 'doc.create must be the first command for its document.', {
          argument: 'op',
        })
      part.steps.push(step)
      named.set(name, known)
      if (command === rename && isWide && !named.has(canonical(args.to as string)))
        named.set(canonical(args.to as string), known)
    } catch (error) {
      throw aboutStep(error, index)
    }
  }
  if (own.steps.length === 0 && request.revision === undefined) sorted.parts.shift()
  return sorted
}

/** A file is copied byte for byte to another of its format. Any other copy is made from the original's nodes. */
async function withOriginal(caller: Caller, part: Part): Promise<Part> {
  const [first, ...rest] = part.steps
  if (first?.command !== create) return part
  const from = first.args.from as string | undefined
  if (from === undefined) return { ...part, create: {} }
  const [source, target] = [from, part.document].map((name) => caller.workspace.pathOf(name) && formatOf(name))
  const isByteCopy = source && source === target
  const [name, original] = await caller.use(
    from,
    { field: isByteCopy ? part.field : undefined },
    async (document) => [document.name, await document.read()] as const,
  )
  // A waiting change has the revision that the person was shown.
  const copied = { name, revision: (first.args.fromRevision as string | undefined) ?? original.revision }
  if (copied.revision !== original.revision) throw changedWhileCopied(name)
  if (isByteCopy) return { ...part, create: { from }, copied }
  const like = original.schema.hints.isShared ? toJson(original.doc) : undefined
  return { ...part, steps: [{ ...first, original }, ...rest], create: { like }, copied }
}

export async function prepare(call: Call, request: ExecuteRequest): Promise<Batch> {
  const { caller } = call
  const { steps, revision, create: creation, ...rest } = request
  const { mode, isCommenting } = request
  if (mode !== 'preview') assertWritable(caller, isCommenting)
  const deciding = steps.find(({ command }) => command.decides)?.command
  const decides = deciding !== undefined
  if (mode === 'suggest' && deciding) throw invalid('mode', `${deciding.op} cannot be suggested.`)

  for (const { command, args } of steps) await Promise.all([command.load?.(), loadPatterns(args)])
  const isOnCopy = (caller.scope.own ?? caller.scope.copies) !== undefined
  const suggests =
    mode === 'suggest' || (mode !== 'preview' && caller.isReviewed && !isOnCopy && !decides && !isCommenting)
  const expanded = await expandSteps(caller, request)
  const namesDocuments = expanded.some(({ args }) => args.document !== undefined)
  const sorted = await sortSteps(call, request, expanded, namesDocuments)
  const names = new Set([...sorted.parts.map(({ document }) => document), ...sorted.folders.keys()])
  const loner = [...names].find((name) => caller.workspace.storeOf(name).whyAlone)
  if (loner && sorted.parts.length + sorted.folders.size > 1) {
    const message = `${caller.workspace.storeOf(loner).whyAlone} Send the commands for ${loner} in a call of their own.`
    throw new StetError('COMMAND_UNAVAILABLE', message, { reason: 'runtime', document: loner })
  }

  const [parts, uploads]: [Part[], Batch['uploads'][number][]] = [[], []]
  for (const part of sorted.parts) {
    const { document } = part
    const comments = isCommenting || part.steps.some(({ args }) => args.threadId !== undefined)
    if (comments) await assertMayComment(caller, document)
    const loaded: NumberedStep[] = []
    const finalName =
      (part.steps.findLast(({ command }) => command === rename)?.args.to as string | undefined) ?? document
    for (const step of part.steps) {
      const upload = await readUpload(caller, finalName, step)
      if (upload) uploads.push({ upload, document })
      const from = step.command === replace ? (step.args.from as string | undefined) : undefined
      const original = from === undefined ? undefined : await caller.use(from, {}, (stored) => stored.read())
      loaded.push(
        upload ? { ...step, args: { ...step.args, asset: upload.asset } } : original ? { ...step, original } : step,
      )
    }
    const isOwn = document === request.document && part.field === request.field
    const mayBeGone = loaded[0]?.command.appliesStoredPatch
    const deletedBy = (loaded[0]?.args.approval as Approval | undefined)?.undoes
    parts.push(
      await withOriginal(caller, {
        ...part,
        steps: loaded,
        mayBeGone,
        mayBeAnyFile:
          loaded.length > 0 && loaded.every(({ command, isOfFolder }) => isOfFolder || command === applyApproved),
        deletedBy,
        needsReview: comments || decides || suggests || loaded.some(({ command }) => command === rename),
        ...(isOwn && { revision, create: creation }),
      }),
    )
  }

  const batch: Batch = {
    ...rest,
    changeId: newId('c'),
    parts,
    uploads,
    suggests,
    isIndivisible:
      request.isIndivisible || expanded.length > steps.length || expanded.some(({ isOfFolder }) => isOfFolder),
    isWide: namesDocuments || sorted.folders.size > 0,
    folderSteps: sorted.folderSteps,
    warnings: [],
  }
  return sorted.folders.size > 0 ? withFolders(call, batch, sorted.folders) : batch
}
