/** The served files as one caller may see them. This folder is loaded when links are first asked about. */
import { posix, sep } from 'node:path'
import type { Node } from 'prosemirror-model'
import { github, PAGE_ENDING, type Site } from '../../links/kinds.ts'
import { type Files, kindOf } from '../../links/pages.ts'
import { Anchors, targetsIn } from '../../links/targets.ts'
import { SiteFiles, slashed } from '../../stores/file/site-files.ts'
import type { Caller } from '../session/caller.ts'

export async function siteFilesOf(caller: Caller): Promise<SiteFiles> {
  const { files, limits, options } = caller.workspace
  const all = (await files.folders.walk()).files
  const visible = caller.scope.documents ? all.filter((path) => caller.maySee(files.folders.nameOf(path))) : all
  return SiteFiles.of(files.folders, visible, limits, options.site)
}

/** For a document that is no file. Only its links to its own anchors can be judged. */
export const ALONE = '/alone/document.md'
const LONE_SITE: Site = { kind: github, root: '/', content: '/', isMarked: false, isPartial: true }
export const NO_FILES: Files = {
  paths: [],
  isServed: () => false,
  isIgnored: () => false,
  siteOf: () => LONE_SITE,
  metaOf: () => ({}),
  targetsOf: () => undefined,
}

export function pathOf({ workspace, scope }: Caller, name: string): string | undefined {
  const path = scope.own ? undefined : workspace.pathOf(name)
  return path && slashed(path)
}

export const nameOf = ({ workspace }: Caller, path: string): string =>
  workspace.files.folders.nameOf(path.replaceAll('/', sep))

/** The pages whose links count, and a warning if git ignores others. Those for which `isNamed` is true count all the same. */
export function pagesToCheck(
  caller: Caller,
  files: SiteFiles,
  isNamed: (path: string) => boolean = () => false,
): { pages: string[]; warnings: string[] } {
  const [pages, ignored]: [string[], string[]] = [[], []]
  for (const path of files.paths)
    if (PAGE_ENDING.test(path)) (files.isIgnored(path) && !isNamed(path) ? ignored : pages).push(path)
  const folders = [...new Set(ignored.map((path) => nameOf(caller, posix.dirname(path)) || '.'))].slice(0, 3)
  const warning = `Left out ${ignored.length} ${ignored.length === 1 ? 'page' : 'pages'} that git ignores, in ${folders.join(', ')}. Name one, or its folder, to include it.`
  return { pages, warnings: ignored.length > 0 ? [warning] : [] }
}

/** The kind of a document's site, and its anchors there. */
export async function anchorsIn(
  caller: Caller,
  name: string,
  doc: Node,
): Promise<{ site: string | undefined; anchors: Anchors }> {
  const path = pathOf(caller, name)
  const files = path && PAGE_ENDING.test(path) ? await siteFilesOf(caller) : NO_FILES
  const kind = kindOf(files, path ?? ALONE)
  const anchors = new Anchors(targetsIn(doc.children), kind.slugs(files.siteOf(path ?? ALONE)))
  return { site: files === NO_FILES ? undefined : kind.name, anchors }
}

export const needsFrontMatter = async (caller: Caller, name: string): Promise<boolean> =>
  PAGE_ENDING.test(name) && kindOf(await siteFilesOf(caller), pathOf(caller, name)!).needsFrontMatter === true
