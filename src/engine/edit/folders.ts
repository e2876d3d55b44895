/** Steps that are sent to a folder or a glob. Its files are tried one at a time, and only those that matter are kept. */
import { StetError } from '../../document/errors.ts'
import type { Query } from '../../document/find.ts'
import type { PastChange } from '../../document/review.ts'
import { formatOf } from '../../formats/list.ts'
import { nothingTo, Timeline } from '../../review/history.ts'
import type { DocumentRef, StoredDocument } from '../../stores/store.ts'
import { eachDocument } from '../each-document.ts'
import type { Call } from '../session/call.ts'
import type { Caller } from '../session/caller.ts'
import type { Batch, ExecuteRequest, NumberedStep, Part, Step } from './batch.ts'
import { planDocument } from './plan.ts'

export function assertWorksOnFolder({ command, args }: Step, { steps }: ExecuteRequest): void {
  const invalid = (argument: string, problem: string): StetError =>
    new StetError('INVALID_ARGUMENT', `"document" names a folder or a glob, where ${problem}.`, { argument })
  if (!command.takesBack && !command.inFolders)
    throw invalid(
      'op',
      'only text.*, meta.*, link.set, suggestion.*, history.undo and history.redo work, and doc.rename on a folder',
    )
  if (command.takesBack && steps.length > 1) throw invalid('op', `${command.op} must be the only command`)
  const local = ['field', 'revision', 'target', 'threadId'].find((name) => args[name] !== undefined)
  if (local) throw invalid(local, `"${local}" cannot be used`)
}

/** The files of a folder or a glob that an edit or a check takes: Word files only if the glob has their ending. */
export function withoutOfficeFiles(caller: Caller, pattern: string, names: readonly string[]): string[] {
  // The glob's ending has "do" in it, as .docx, .dotx and .{md,docx} have.
  const isAskedFor = /[*?{[]/.test(pattern) && /\.[^/]*do[^/]*$/i.test(pattern)
  const taken = names.filter((name) => isAskedFor || !formatOf(name)?.isOffice)
  const count = names.length - taken.length
  if (count > 0)
    caller.warn(
      `${count} Word ${count > 1 ? 'files were' : 'file was'} left out. Name one, or give a glob such as **/*.docx.`,
    )
  return taken
}

const hasKey = ({ idempotencyKey }: Batch, document: StoredDocument): boolean =>
  idempotencyKey !== undefined && document.history().some((change) => change.idempotencyKey === idempotencyKey)

/** The documents that have the change which an undo or a redo is about: the one named, or the latest in any of them. */
async function withHolders(call: Call, batch: Batch, names: readonly string[]): Promise<Batch> {
  const step = batch.folderSteps[0]!
  const [verb, { changeId }] = [step.command.takesBack!, step.args]
  const holders: { ref: DocumentRef; change: PastChange; isDue: boolean }[] = []
  const repeats: Part[] = []
  const warnings = await eachDocument(call, names, {
    mayBeGone: true,
    async visit(document, ref) {
      if (hasKey(batch, document)) repeats.push({ ...ref, mayBeGone: true, steps: [] })
      const timeline = new Timeline(document.history())
      const change = changeId
        ? timeline.changes.find((one) => one.changeId === changeId && one.irreversible !== 'created')
        : timeline.nextTo(verb, call.caller.signature)
      if (change)
        holders.push({
          ref,
          change,
          isDue: timeline.isUndone(change) === (verb === 'redo' && !timeline.isUndo(change)),
        })
      return change !== undefined && changeId !== undefined
    },
  })
  if (repeats.length > 0) return { ...batch, parts: repeats }
  if (holders.length === 0)
    throw changeId
      ? new StetError('NOT_FOUND', `No document in ${step.folder} has the change ${changeId}.`)
      : nothingTo(verb)
  const latest = holders.reduce((last, one) => (last.change.time > one.change.time ? last : one)).change.changeId
  const own = holders.filter(({ change }) => change.changeId === latest)
  // A document in which it was taken back separately is passed over. If it was in all, the first of them says so.
  const due = own.some(({ isDue }) => isDue) ? own.filter(({ isDue }) => isDue) : own
  const steps = [{ ...step, args: { ...step.args, changeId: latest } }]
  return { ...batch, parts: due.map(({ ref }) => ({ ...ref, mayBeGone: true, steps })), warnings }
}

/** The batch with a part for each document in which one of its steps for folders finds something. */
export async function withFolders(call: Call, batch: Batch, folders: ReadonlyMap<string, string[]>): Promise<Batch> {
  const names = [...new Set([...folders.values()].flat())].sort()
  if (batch.folderSteps[0]!.command.takesBack) return withHolders(call, batch, names)
  const members = new Map([...folders].map(([folder, files]) => [folder, new Set(files)]))
  const stepsFor = (name: string): NumberedStep[] =>
    batch.folderSteps.filter(
      ({ folder, command }) =>
        members.get(folder!)!.has(name) && (command.inFolders === 'all' || formatOf(name)?.isPage),
    )
  const named = new Map(batch.parts.map((part) => [call.caller.workspace.files.nameOf(part.document), part]))
  const parts = [...batch.parts]
  for (const [name, { create, steps, field }] of named)
    if (create)
      parts.push({ document: name, field, steps: stepsFor(name).filter(({ index }) => index > steps[0]!.index) })
  const { files } = call.caller.workspace
  const quotes = batch.folderSteps.map(({ args }) => args as unknown as Query)
  const mayMatch = quotes.every(({ find }) => find !== undefined) ? await files.mayHaveAny(quotes) : () => true
  // A repeat finds its first result in a document whose text no longer matches.
  const mayRepeat = (name: string): boolean => batch.idempotencyKey !== undefined && files.mayHaveHistory(name)
  const warnings = await eachDocument(
    call,
    names.filter((name) => !named.get(name)?.create),
    {
      isWanted: (name) => stepsFor(name).length > 0 && (named.has(name) || mayMatch(name) || mayRepeat(name)),
      needsReview: batch.suggests || batch.folderSteps.some(({ command }) => command.decides),
      async visit(document, ref) {
        const steps = stepsFor(ref.document)
        const part = { ...ref, steps, opened: document }
        // A document that has steps of its own is planned later, together with those.
        const planned =
          named.has(ref.document) || hasKey(batch, document)
            ? undefined
            : await planDocument(call, batch, part, document)
        if (!planned || planned.misses.size < steps.length || planned.draft.counts?.skipped)
          parts.push({ ...part, planned })
        return false
      },
    },
  )
  return { ...batch, parts, warnings }
}
