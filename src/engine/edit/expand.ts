/** Commands that concern more documents than they name become a step for each, before any document is opened. */

import { existsSync, readdirSync, statSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { invalid } from '../../commands/command.ts'
import { create, rename } from '../../commands/doc.ts'
import { moveSection } from '../../commands/section.ts'
import { receiveSection } from '../../commands/section-transfer.ts'
import { clip, StetError } from '../../document/errors.ts'
import { formatOf } from '../../formats/list.ts'
import { WHOLE_FILE } from '../../formats/whole-file.ts'
import { isWithin, SKIPPED_FOLDER } from '../../stores/file/folders.ts'
import { SIDE_FILE_ENDING } from '../../stores/file/state-folder.ts'
import type { Caller } from '../session/caller.ts'
import { aboutStep, type ExecuteRequest, type NumberedStep } from './batch.ts'

/** Every file in the folder moves, also those that are no documents, such as its pictures. */
async function renamesOfFolder(caller: Caller, step: NumberedStep, folder: string): Promise<NumberedStep[]> {
  const { files } = caller.workspace
  const target = files.pathOf(step.args.to as string)
  if (isWithin(folder, target)) throw invalid('to', 'A folder cannot move into itself.')
  if (
    files
      .nameOf(target)
      .split('/')
      .some((name) => SKIPPED_FOLDER.test(name))
  )
    throw invalid(
      'to',
      'A folder cannot move to where Stet does not look: node_modules, or a name that begins with a dot.',
    )
  const steps: NumberedStep[] = []
  const paths = (await files.folders.walk(folder)).files.sort()
  for (const path of paths) {
    if (path.endsWith(SIDE_FILE_ENDING)) continue
    const document = files.folders.nameOf(path)
    const isDocument = formatOf(path)?.isPage || (formatOf(path) && (await files.list(document)).length === 1)
    const args = {
      ...step.args,
      document,
      field: isDocument ? undefined : WHOLE_FILE,
      to: join(target, relative(folder, path)).split(sep).join('/'),
    }
    steps.push({ ...step, args, isOfFolder: true })
  }
  const staying = [...new Set([folder, ...paths.map(dirname)])].flatMap((one) =>
    readdirSync(one, { withFileTypes: true }).flatMap((entry) =>
      entry.isSymbolicLink() || (entry.isDirectory() && entry.name !== '.stet' && SKIPPED_FOLDER.test(entry.name))
        ? files.folders.nameOf(join(one, entry.name))
        : [],
    ),
  )
  if (staying.length > 0)
    caller.warn(`Stet does not look into these, so they stay behind: ${clip(staying.join(', '), 300)}.`)
  if (steps.every(({ args }) => args.field))
    throw new StetError('NOT_FOUND', `${files.nameOf(folder)} has no documents to move.`)
  // The first document of a change has its result, and is where it waits for approval.
  return steps.sort((a, b) => Number(!!a.args.field) - Number(!!b.args.field))
}

async function transferOf(
  caller: Caller,
  step: NumberedStep,
  origin: string,
  made: Set<string>,
): Promise<NumberedStep[]> {
  const { toDocument, to, position, reason } = step.args
  const [path, own] = [toDocument as string, origin].map((name) => caller.workspace.pathOf(name))
  if (!path || !own) throw invalid('toDocument', 'A section can move only from one file to another.')
  if (path === own) return [{ ...step, args: { ...step.args, toDocument: undefined, to: to ?? 'doc' } }]
  const isNew = !existsSync(path) && !made.has(path)
  made.add(path)
  const needsTitle = isNew && (await (await import('../links/site.ts')).needsFrontMatter(caller, origin))
  const args = { document: toDocument, origin: caller.workspace.files.nameOf(origin), to, position, reason, needsTitle }
  const creation = isNew ? [{ command: create, args: { document: toDocument }, index: step.index }] : []
  return [step, ...creation, { command: receiveSection, args, index: step.index }]
}

export async function expandSteps(caller: Caller, request: ExecuteRequest): Promise<NumberedStep[]> {
  const [steps, made] = [[] as NumberedStep[][], new Set<string>()]
  for (const [index, given] of request.steps.entries()) {
    const [step, { command, args }] = [{ ...given, index }, given]
    const document = (args.document as string | undefined) ?? request.document
    try {
      const path =
        !caller.scope.own && (command === rename || command === create) ? caller.workspace.pathOf(document) : undefined
      if (path && command === create) made.add(path)
      if (path && command === rename && statSync(path, { throwIfNoEntry: false })?.isDirectory())
        steps.push(await renamesOfFolder(caller, step, path))
      else
        steps.push(command === moveSection && args.toDocument ? await transferOf(caller, step, document, made) : [step])
    } catch (error) {
      throw aboutStep(error, index)
    }
  }
  return steps.flat()
}
