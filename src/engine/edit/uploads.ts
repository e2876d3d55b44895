/** The files that a batch uploads. They are read before its documents are opened, and stored just before its commit. */
import { StetError } from '../../document/errors.ts'
import { Upload } from '../../stores/assets.ts'
import type { Caller } from '../session/caller.ts'
import { aboutStep, type Batch, type NumberedStep } from './batch.ts'

/** Undefined unless the step has a file that is still to be read. */
export async function readUpload(
  caller: Caller,
  document: string,
  { command, args, index }: NumberedStep,
): Promise<Upload | undefined> {
  if (!command.uploads || args.asset) return undefined
  const { workspace } = caller
  const unavailable = (message: string, reason: string): StetError =>
    new StetError('COMMAND_UNAVAILABLE', message, { reason })
  caller.assertMaySee(document)
  try {
    if (args.path !== undefined && caller.scope.isRemote)
      throw unavailable('Over HTTP nothing is uploaded by path. Send "data" instead.', 'runtime')
    const target = await workspace.uploadTargetOf(document)
    if (!target) throw unavailable('Uploads to a live document need --assets-dir and --assets-url.', 'host')
    return await Upload.prepare(command.uploads, args, workspace.uploadsRoot, workspace.limits.maxUpload, target)
  } catch (error) {
    throw aboutStep(error, index)
  }
}

/** The change must have the host's addresses in it. It is planned once without them, so that nothing is sent in vain. */
export const needsHost = ({ workspace, scope }: Caller, { uploads }: Batch): boolean =>
  workspace.options.uploader !== undefined &&
  !scope.copies &&
  uploads.some(({ upload }) => !upload.isHosted && upload.path !== undefined)

export async function handToHost({ workspace, user }: Caller, { uploads }: Batch): Promise<void> {
  for (const { upload, document } of uploads)
    if (upload.path !== undefined) await upload.handTo(workspace.options.uploader!, { document, user })
}

/** The uploads that go inside this document's file, by their paths there. */
export function embeddedIn({ workspace }: Caller, { uploads }: Batch, name: string): Map<string, Uint8Array> {
  const own = uploads.filter(
    ({ upload, document }) => upload.path === undefined && workspace.storeOf(document).nameOf(document) === name,
  )
  return new Map(own.map(({ upload }) => [upload.asset.url, upload.bytes]))
}
