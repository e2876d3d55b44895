/** Files that are no pages, such as a sidebar's configuration, and name a page that has moved. They are left alone. */
import { posix } from 'node:path'
import type { ChangedPage, LinkChange } from '../../links/follow.ts'
import { bare, INDEX, PAGE_ENDING } from '../../links/kinds.ts'
import { type SiteFiles, smallText } from '../../stores/file/site-files.ts'
import { SIDE_FILE_ENDING } from '../../stores/file/state-folder.ts'
import type { Caller } from '../session/caller.ts'
import { nameOf } from './site.ts'

const SETTINGS =
  /\.(?:ya?ml|toml|json5?|[cm]?[jt]sx?|vue|svelte|astro|html?|xml|txt|py|rb|base|canvas|pages)$|\/_redirects$/i
const MAX_LISTED = 10

/** What a setting may call a page, and can no longer: its path with or without the ending, or its address. */
function oldNamesOf(change: LinkChange, { before, after }: ChangedPage): string[] {
  const namesIn = (pages: LinkChange['before'], path: string): string[] => {
    const inside = posix.relative(pages.files.siteOf(path).content, path)
    const { id } = pages.files.metaOf(path)
    const byId = typeof id === 'string' ? posix.join(posix.dirname(inside), id) : bare(inside)
    const url = pages.urlsOf(path)[0]!.replace(/^\/|\/$|\.html$/g, '')
    return PAGE_ENDING.test(path) ? [inside, ...(INDEX.test(byId) && !byId.includes('/') ? [] : [byId]), url] : [inside]
  }
  const kept = after ? namesIn(change.after, after.path) : []
  return namesIn(change.before, before!.path).filter((name) => name && !kept.includes(name))
}

export function otherMentions(
  caller: Caller,
  files: SiteFiles,
  change: LinkChange,
  moved: readonly ChangedPage[],
): string[] {
  const names = new Set(moved.flatMap((page) => oldNamesOf(change, page)))
  if (names.size === 0) return []
  const escaped = [...names].map((name) =>
    name.replace(/[^\p{L}\p{N}]/gu, (sign) => `\\u{${sign.codePointAt(0)!.toString(16)}}`),
  )
  const mention = new RegExp(
    `(?<=["'/]|[:=-] {1,80}|^)(?:${escaped.join('|')})(?=\\.mdx?|\\.html|/?(?:["'#,\\]]|\\s*$))`,
    'mu',
  )
  const settings = files.paths.filter(
    (path) => SETTINGS.test(path) && !path.endsWith(SIDE_FILE_ENDING) && !files.isIgnored(path),
  )
  const hidden = caller.scope.documents ? [] : files.hiddenSettings(moved[0]!.before!.path)
  const shown = (path: string): string =>
    files.isServed(posix.dirname(path)) ? nameOf(caller, path) : posix.relative(files.servedFolderOf(path), path)
  const places = [...hidden, ...settings].flatMap((path) => {
    const text = smallText(path) ?? ''
    const found = mention.exec(text)
    return found ? `${shown(path)}:${text.slice(0, found.index).split('\n').length} (${found[0]})` : []
  })
  const more = places.length > MAX_LISTED ? `, and ${places.length - MAX_LISTED} more` : ''
  return places.length > 0
    ? [`These files name an old path, and were left alone: ${places.slice(0, MAX_LISTED).join(', ')}${more}.`]
    : []
}
