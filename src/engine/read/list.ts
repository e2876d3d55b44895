/** Listing documents, a page at a time. */
import type { Attrs } from '../../document/node.ts'
import { byteLength } from '../../formats/pages.ts'
import type { Listed } from '../../stores/store.ts'
import type { Call } from '../session/call.ts'
import { badCursor, packName, unpackName } from './cursors.ts'

export async function list(
  call: Call,
  request: { query?: string | undefined; where?: Attrs | undefined; cursor?: string | undefined },
): Promise<{ documents: Listed[]; next?: string }> {
  const { files, pageSize } = call.caller.workspace
  if (request.cursor !== undefined && !/^l[\w-]+$/.test(request.cursor)) throw badCursor(request.cursor)
  const from = request.cursor === undefined ? '' : unpackName(request.cursor.slice(1))
  const all = await call.caller.workspace.live.list(call.caller.user)
  const live = new Map(all.filter(({ document }) => call.caller.maySee(document)).map((one) => [one.document, one]))
  const names = [...(await call.caller.expand(undefined, { reportsStrays: from === '' }))!, ...live.keys()]
    .filter((name) => name >= from)
    .sort()
  const words = request.query?.normalize().toLowerCase().split(/\s+/) ?? []
  const hasValues = request.where && (await import('./meta.ts')).filterFor(call.caller, request.where)
  const documents: Listed[] = []
  let left = pageSize - 400
  for (const [index, name] of names.entries()) {
    await call.step(index, names.length)
    if (hasValues?.(name) === false) continue
    const isWanted = ({ title }: Listed): boolean =>
      words.every((word) => `${name} ${title}`.normalize().toLowerCase().includes(word))
    const found = (live.has(name) ? [live.get(name)!] : await files.list(name, call.caller.warn)).filter(isWanted)
    if (found.length > 0) left -= byteLength(JSON.stringify(found))
    if (left < 0 && documents.length > 0 && found.length > 0) return { documents, next: `l${packName(name)}` }
    for (const listed of found) documents.push(listed)
  }
  return { documents }
}
