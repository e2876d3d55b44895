/** The address of another place, written as an old link was. */
import { posix } from 'node:path'
import { bare, INDEX, PAGE_ENDING, type Way } from './kinds.ts'
import type { Pages } from './pages.ts'
import { type Address, addressOf, baseOf, baseUrlOf, type Resolved, resolve, waysOf } from './resolve.ts'
import type { Anchored } from './targets.ts'
import type { Link } from './written.ts'

export interface Destination {
  readonly file: string
  readonly anchored?: Anchored | undefined
  /** Without `anchored`: what is to stay after the `#`. */
  readonly anchor?: string | undefined
}

/** A link that shows how to write a path, and what it resolved to. */
export interface Model {
  readonly link: Link
  readonly was: Resolved
}

/** `path` from `base`, beginning as `like` does. */
function pathFrom(base: string, path: string, like: string, prefersDot: boolean): string {
  const relative = posix.relative(base, path) + (path.endsWith('/') ? '/' : '')
  if (like.startsWith('/')) return posix.join('/', relative)
  if (relative === '' || relative === '/') return './'
  return !relative.startsWith('../') && (like.startsWith('./') || (prefersDot && like.startsWith('.')))
    ? `./${relative}`
    : relative
}

/** A file's path, leaving out what `like` left out of the file `old`: its ending, or all of an index's name. */
function formsOf(file: string, like: string, old: string): string[] {
  const written = posix.basename(like).toLowerCase()
  if (written === posix.basename(old).toLowerCase()) return [file + (like.endsWith('/') ? '/' : '')]
  const short = PAGE_ENDING.test(file) ? bare(file) : file.replace(/\.[jt]sx?$/, '')
  const isFolder = written !== posix.parse(old).name.toLowerCase() && INDEX.test(short)
  return [...(isFolder ? [posix.dirname(file) + (like.endsWith('/') ? '/' : '')] : []), short, file]
}

function pathsFor(pages: Pages, from: string, file: string, way: Way, { link, was }: Model): string[] {
  const like = addressOf(link)!.path
  const [site, kind] = [pages.files.siteOf(from), pages.kindOf(from)]
  const prefersDot = link.style === 'mention' || kind.prefersDot === true
  if (way === 'url') {
    const urls = pages.urlsOf(file)
    const url = (was.prefix ? urls.find((one) => one[0] === '*')?.slice(1) : undefined) ?? urls[0]!
    const ending = like.endsWith('/') ? '/' : (/\.html?$/.exec(like)?.[0] ?? '')
    const isIndex = url.endsWith('/') && INDEX.test(bare(file))
    // The slash after an index's folder is no habit of the writer's, and another page may not be found with one.
    const wasIndex = INDEX.test(bare(was.file!))
    const styled =
      !PAGE_ENDING.test(file) || (isIndex ? !wasIndex : wasIndex && ending === '/')
        ? url
        : url.replace(/\/$|\.html?$/, '') + (isIndex && ending[0] === '.' ? '/index' : '') + ending
    const isRooted = like.startsWith('/') || link.style === 'rooted'
    // A last part that is no folder's name cannot be left to `..`.
    const relative = (one: string): string =>
      one.endsWith('/')
        ? pathFrom(baseUrlOf(pages, from), one, like, prefersDot)
        : `${pathFrom(baseUrlOf(pages, from), `${posix.dirname(one)}/`, like, prefersDot)}${posix.basename(one)}`.replace(
            /^\.\/(?=.)/,
            like.startsWith('./') || prefersDot ? './' : '',
          )
    return [styled || '/', url].map((one) =>
      isRooted ? ((was.prefix ?? '') + one).slice(like.startsWith('/') ? 0 : 1) : relative(one),
    )
  }
  const forms = formsOf(file, like, was.file!)
  if (way !== 'name') return forms.map((form) => pathFrom(baseOf(pages, from, way, like), form, like, prefersDot))
  return forms.flatMap((form) => {
    const parts = posix.relative(site.content, form).split('/')
    const isWhole =
      like.includes('/') && bare(posix.join(site.content, like)).toLowerCase() === bare(was.file!).toLowerCase()
    const endings = parts
      .map((_, n) => parts.slice(-n - 1).join('/'))
      .slice(isWhole ? -1 : Math.min(like.split('/').length, parts.length) - 1)
    return [...endings.filter((name) => pages.named(site, name).length === 1), parts.join('/')]
  })
}

/** As far as `link` encodes its own, and at least what would end the address. */
function encoded(text: string, { href, style }: Link): string {
  if (['wiki', 'name', 'post', 'source', 'mention'].includes(style)) return text
  const special = /%[89a-f][\da-f]/i.test(href) ? /[%#? ]|[^\0-\x7f]+/g : href.includes(' ') ? /[%#?]/g : /[%#? ]/g
  return text.replace(special, encodeURIComponent)
}

/** A link that only another way now leads there, as Obsidian finds a lost file by its name, would fail anywhere else. */
export const leadsTo = ({ file, anchored, way }: Resolved, to: Destination, was?: Resolved): boolean =>
  file === to.file &&
  (!to.anchored || anchored?.target === to.anchored.target) &&
  (was?.way !== 'file' || (way ?? 'file') === 'file')

/** `link` as it leads from the page `from` to `to`, if its notation can. A link without a path gets one like `model`'s. */
export function respell(
  pages: Pages,
  from: string,
  own: Model,
  to: Destination,
  model: Model | undefined,
): string | undefined {
  const { link } = own
  const address: Address = addressOf(link)!
  const [, oldPath = '', oldAnchor = ''] = /^([^#]*)(.*)$/s.exec(link.href)!
  const anchor = to.anchored ? pages.anchorsOf(to.file)!.spell(to.anchored) : to.anchor
  // Of a wiki link's path of headings, those stay that the page has.
  const outer = link.style === 'wiki' ? oldAnchor.split('#').slice(1, -1) : []
  const above = outer.filter((heading) => pages.anchorsOf(to.file)?.find(heading, true))
  const anchors =
    anchor === undefined
      ? ['']
      : [...(above.length === outer.length ? [oldAnchor] : []), ['', ...above, encoded(anchor, link)].join('#')]
  const { prefersUrls, prefersDot } = pages.kindOf(from)
  const usual = link.style === 'wiki' ? 'page' : prefersUrls ? '/page/' : prefersDot ? './page.md' : 'page.md'
  const plain: Model = { link: { ...link, href: usual }, was: { status: 'ok', file: '/page.md' } }
  const like = address.path ? own : link.style === 'markdown' && model ? model : plain
  const all = [like.was.way ?? [], waysOf(pages, from, link, addressOf(like.link)!.path)].flat()
  const paths = all.flatMap((way) => pathsFor(pages, from, to.file, way, like))
  const lead = addressOf(like.link)!.lead
  const candidates = [
    ...(to.file === from && anchor && !address.query && own.was.file !== from ? [''] : []),
    oldPath,
    ...paths.map((path) => lead + encoded(path, link) + address.query),
  ]
  const fits = (href: string): boolean =>
    !/[[\]|]/.test(link.style === 'wiki' ? href : '') && leadsTo(resolve(pages, from, { ...link, href }), to, own.was)
  return candidates.flatMap((path) => anchors.map((end) => path + end)).find(fits)
}

/** A relative link to something that is not served, from a page in another folder. */
export function rebased({ href, style }: Link, from: string, to: string): string | undefined {
  const path = addressOf({ href, style })?.path
  if (!path?.startsWith('.') || style === 'wiki' || !(style === 'mention' || posix.extname(path))) return undefined
  const [, written = '', rest = ''] = /^([^?#]*)(.*)$/s.exec(href)!
  return pathFrom(posix.dirname(to), posix.join(posix.dirname(from), written), written, true) + rest
}
