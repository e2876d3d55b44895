/** Where a link leads, as its site would have it. */
import { posix } from 'node:path'
import { bare, INDEX, PAGE_ENDING, type Site, type Way } from './kinds.ts'
import { isInside, type Pages } from './pages.ts'
import type { Anchored } from './targets.ts'
import type { Link } from './written.ts'

export interface Address {
  /** What stands for the site's own address or folder: a template, or `@site`. */
  readonly lead: string
  readonly path: string
  readonly query: string
  readonly anchor: string | undefined
}

export interface Resolved {
  /** `external` is also a link that cannot be judged. */
  readonly status: 'ok' | 'broken' | 'external'
  readonly problem?: string
  /** The file or folder that it leads to, even if it lacks the anchor, and the way that led there. */
  readonly file?: string | undefined
  readonly way?: Way | undefined
  /** See `Pages.atUrl`. */
  readonly prefix?: string | undefined
  readonly anchored?: Anchored | undefined
}

function decoded(text: string): string {
  if (!text.includes('%')) return text
  return text.replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString())
}

/** Undefined for an address on another site, or one that a template builds. */
export function addressOf({ href, style }: Link): Address | undefined {
  const [, lead = '', path = '', query = '', anchor] = (
    style === 'wiki'
      ? /^()\s*([^#]*?)\s*()(?:#(.*))?$/s
      : /^(@(?:site)?(?=\/)|(?:\{\{ *site\.(?:base)?url *\}\})*)([^?#]*)(\?[^#]*)?(?:#(.*))?$/s
  ).exec(href)!
  if (
    /[{}]|<%|^[$@~]/.test(path) ||
    /[{}]/.test(anchor ?? '') ||
    (style !== 'wiki' && /^(?:[a-z][a-z\d+.-]*:|\/\/)/i.test(path))
  )
    return undefined
  const plain = style === 'wiki' ? (text: string): string => text.trim() : decoded
  return { lead, path: plain(path), query, anchor: anchor === undefined ? undefined : plain(anchor) }
}

export function waysOf(pages: Pages, from: string, { href, style }: Link, path: string): readonly Way[] {
  const kind = pages.kindOf(from)
  if (style !== 'wiki' && href[0] === '@') return [href.startsWith('@site') ? 'fromProject' : 'fromRoot']
  if (style === 'markdown') return kind.ways(path)
  if (style === 'html' || style === 'rooted') return kind.urls ? ['url'] : kind.ways(path)
  if (style === 'source') return ['fromRoot']
  if (style === 'post') return ['name']
  if (style === 'mention') return kind.urls ? ['file', 'fromRoot', 'url'] : ['file', 'fromRoot']
  return path.startsWith('.') || path.startsWith('/') ? ['file'] : style === 'name' ? ['file', 'name'] : ['name']
}

const PAGE_ENDINGS = ['.md', '.mdx', '.markdown', '.qmd']
const INDEXES = ['/index', '/README', '/readme', '/_index'].flatMap((name) =>
  PAGE_ENDINGS.map((ending) => name + ending),
)
const BARE_ENDINGS = [...PAGE_ENDINGS, ...INDEXES]
const MODULES = ['.js', '.jsx', '.ts', '.tsx'].flatMap((ending) => [ending, `/index${ending}`])

/** The folder from which a path counts. */
export function baseOf(pages: Pages, from: string, way: Way, path: string): string {
  if (way === 'file' && !path.startsWith('/')) return posix.dirname(from)
  const { root, content } = pages.files.siteOf(from)
  return way !== 'fromProject' && isInside(content, from) ? content : root
}

/** The address from which those on a page count. */
export const baseUrlOf = (pages: Pages, page: string): string => pages.urlsOf(page)[0]!.replace(/[^/]*$/, '')

function find(
  pages: Pages,
  from: string,
  { style }: Link,
  way: Way,
  path: string,
): Pick<Resolved, 'file' | 'prefix'> | undefined {
  const [site, kind] = [pages.files.siteOf(from), pages.kindOf(from)]
  if (way === 'url') {
    const base = path.startsWith('/') || style === 'rooted' ? '/' : baseUrlOf(pages, from)
    const found = pages.atUrl(site, posix.join(base, path))
    return found && kind.slashMeansIndex && path.endsWith('/') && !INDEX.test(bare(found.file)) ? undefined : found
  }
  if (way !== 'file' && /^\.\.?\//.test(path)) return undefined
  if (way === 'name') {
    const rank = (file: string): number =>
      bare(file).toLowerCase() === bare(posix.join(site.content, path)).toLowerCase()
        ? 0
        : posix.dirname(file) === posix.dirname(from)
          ? 1
          : file.length
    const isAllowed = (file: string): boolean => style !== 'post' || file.includes('/_posts/')
    const [file] = pages
      .named(site, path)
      .filter(isAllowed)
      .sort((a, b) => rank(a) - rank(b) || (a < b ? -1 : 1))
    return file ? { file } : undefined
  }
  const whole = posix.join(baseOf(pages, from, way, path), path).replace(/(?<=.)\/$/, '')
  const mayBeBare = kind.takesBareNames || style === 'wiki' || style === 'name'
  // Hugo looks for a translation in the page's own language first.
  const language = (style === 'name' && /\.[a-z]{2}(?:-\w+)?\.md$/.exec(from)?.[0]) || []
  for (const ending of [''].concat(language, mayBeBare ? BARE_ENDINGS : [], style === 'mention' ? MODULES : [])) {
    const file = pages.file(whole + ending)
    if (file) return { file }
  }
  return !kind.urls && pages.isFolder(whole) ? { file: whole } : undefined
}

/** Plugins make these, and no source has their name. */
const GENERATED = /\.(?:xml|css|js|json|txt|atom|rss)$|\/(?:category|categories|tags?|page)\//

/** Whether a path that leads to no served file may lead somewhere all the same. */
function mayExist(pages: Pages, from: string, { href, style, isDefined }: Link, path: string, site: Site): boolean {
  const [kind, isRooted] = [pages.kindOf(from), path.startsWith('/') || style === 'rooted']
  if (style === 'mention' || isDefined) return true
  if (style === 'wiki') return !kind.hasWikiLinks || site.isPartial
  if (href[0] === '@' || (kind.namesFolders && /^\W*(?:languages|.*\bmounts)\b/m.test(site.config?.text ?? '')))
    return true
  const isOfTag = ['source', 'name', 'post'].includes(style)
  const [isFile, isRelative] = [!kind.urls || PAGE_ENDING.test(path) || isOfTag, !isRooted && !isOfTag]
  if (site.isPartial && (!isRelative || !isFile || kind.linksByName)) return true
  const isOutside = isRelative && !pages.files.isServed(posix.join(posix.dirname(from), path))
  if (isFile || (isOutside && posix.extname(path))) return isOutside
  if (GENERATED.test(path) || /\b(?:rewrites|permalinks)\b|^defaults:[\s\S]*permalink/m.test(site.config?.text ?? ''))
    return true
  // A page in HTML has its address in its own front matter.
  if (kind.needsFrontMatter && pages.named(site, `${posix.basename(path, '.html') || 'index'}.html`).length > 0)
    return true
  const [, first = ''] = posix.join('/', path).split('/')
  const folders = [site.root, site.content, posix.join(site.root, kind.assets ?? '')]
  const isKnown =
    first === posix.basename(site.content) || folders.some((folder) => pages.isFolder(posix.join(folder, first)))
  if (kind.namesFolders && pages.isFolder(posix.join(site.content, path).replace(/\/$/, ''))) return true
  return isRooted && !isKnown && (kind.hasOtherPages === true || !site.isMarked)
}

/** Where a link's path leads, whatever its anchor. */
export function locate(pages: Pages, from: string, link: Link): Resolved {
  const address = addressOf(link)
  if (!address) return { status: 'external' }
  const { path } = address
  let found: Omit<Resolved, 'status'> | undefined = path === '' ? { file: from } : undefined
  for (const way of found ? [] : waysOf(pages, from, link, path)) {
    const result = found ? undefined : find(pages, from, link, way, path)
    if (result) found = { ...result, way }
  }
  if (found) return { status: 'ok', ...found }
  return mayExist(pages, from, link, path, pages.files.siteOf(from))
    ? { status: 'external' }
    : { status: 'broken', problem: 'No such page or file.' }
}

/** What `locate` gave, with the link's anchor looked up in that file. */
export function withAnchor(pages: Pages, from: string, link: Link, found: Resolved): Resolved {
  const anchor = found.file && addressOf(link)!.anchor
  const anchors = anchor && !anchor.startsWith(':~:') && pages.anchorsOf(found.file!)
  if (!anchors) return found
  const [isWiki, byName] = [link.style === 'wiki', pages.kindOf(from).linksByName === true]
  const named = anchors.find(anchor.replace(/^user-content-/, ''), isWiki || byName)
  // One word could be a slug too, but Obsidian reads none in a wiki link.
  const isWords = isWiki && byName && named && !named.target.id && !anchor.includes('-')
  const anchored: Anchored | undefined = isWords ? { ...named, spelling: 'words' } : named
  if (anchored || link.style === 'mention' || /^(?:top|L\d+(?:-L\d+)?|fnref.*|__\w+)$/.test(anchor))
    return { ...found, anchored }
  return anchors.targets.mayHaveMore
    ? { ...found, status: 'external' }
    : { ...found, status: 'broken', problem: 'The page has no such anchor.' }
}

export const resolve = (pages: Pages, from: string, link: Link): Resolved =>
  withAnchor(pages, from, link, locate(pages, from, link))
