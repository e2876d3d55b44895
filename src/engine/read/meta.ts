/** Reading front matter: the view "meta", and the `where` of a listing. */
import { type Attrs, isObject } from '../../document/node.ts'
import { pathOfKey, valueAt } from '../../document/values.ts'
import { frontMatterOf, valuesOf } from '../../formats/front-matter/edit.ts'
import { formatOf } from '../../formats/list.ts'
import { SiteFiles } from '../../stores/file/site-files.ts'
import { isLiveName, type Snapshot } from '../../stores/store.ts'
import type { Caller } from '../session/caller.ts'

export const readMeta = ({ revision, doc }: Snapshot): object => ({ revision, meta: valuesOf(frontMatterOf(doc)) })

/** A list matches if it holds the value, or all of a list of values. Null matches a key that is missing or empty. */
function matches(found: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted)) return wanted.every((one) => matches(found, one))
  if (Array.isArray(found) && wanted !== null) return found.some((one) => matches(one, wanted))
  if (isObject(wanted))
    return Object.entries(wanted).every(([key, one]) => matches(valueAt(found, pathOfKey(found, key)), one))
  // Clients send 7 and true as text, or the other way round.
  return wanted === null || found == null
    ? (found ?? null) === wanted
    : !isObject(found) && String(found) === String(wanted)
}

export function filterFor({ workspace }: Caller, where: Attrs): (name: string) => boolean {
  const { folders } = workspace.files
  const files = SiteFiles.of(folders, [], workspace.limits, undefined)
  return (name) =>
    !isLiveName(name) && formatOf(name)?.isPage === true && matches(files.metaOf(folders.pathOfListed(name)), where)
}
