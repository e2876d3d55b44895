/** The served files at one moment, and finding one by its path, its address on the web or its name. */
import { posix } from 'node:path'
import { setIfUndefined } from 'lib0/map'
import { LRUCache } from 'lru-cache'
import type { Attrs } from '../document/node.ts'
import { bare, github, type Kind, PAGE_ENDING, type Site } from './kinds.ts'
import { Anchors, type Targets } from './targets.ts'

/** What is known of the files. Paths are absolute, with forward slashes. */
export interface Files {
  readonly paths: readonly string[]
  isServed(path: string): boolean
  /** It is build output, so no name or address means it. */
  isIgnored(path: string): boolean
  siteOf(path: string): Site
  metaOf(page: string): Attrs
  /** Undefined if the page cannot be read. */
  targetsOf(page: string): Targets | undefined
}

export const isInside = (folder: string, path: string): boolean =>
  path.startsWith(folder) && (path.length === folder.length || path[folder.length] === '/' || folder.endsWith('/'))

/** The same for `/a/b`, `/a/b/`, `/a/b.html` and `/a/b/index.html`. */
const urlKey = (url: string): string =>
  url
    .replace(/\.html?$/, '')
    .replace(/\/(?:index)?$/, '')
    .normalize()
const nameKey = (path: string): string => bare(path).toLowerCase().normalize()

/** A page beside a site's content, such as its README, is read as a plain file. */
export function kindOf(files: Files, page: string): Kind {
  const { kind, content, root } = files.siteOf(page)
  return isInside(content, page) || kind.otherContent?.test(posix.relative(root, page)) ? kind : github
}

export class Pages {
  private readonly byPath: Map<string, string>
  private readonly folders = new Set<string>()
  private readonly byUrl = new Map<Site, Map<string, string>>()
  private readonly kinds = new Map<string, Kind>()
  private byName: Map<string, string[]> | undefined
  private readonly anchors = new LRUCache<string, Anchors>({ max: 200 })

  constructor(readonly files: Files) {
    this.byPath = new Map(files.paths.map((path) => [path.normalize(), path]))
    for (const path of this.byPath.keys())
      for (let folder = posix.dirname(path); !this.folders.has(folder); folder = posix.dirname(folder))
        this.folders.add(folder)
  }

  file(path: string): string | undefined {
    return this.byPath.get(path) ?? this.byPath.get(path.normalize())
  }

  isFolder(path: string): boolean {
    return this.folders.has(path.normalize())
  }

  kindOf(page: string): Kind {
    return setIfUndefined(this.kinds, page, () => kindOf(this.files, page))
  }

  /** A file's addresses on the web, its own first. */
  urlsOf(path: string): string[] {
    const site = this.files.siteOf(path)
    const assets = site.kind.assets && [site.content, site.root].map((base) => posix.join(base, site.kind.assets!))
    const folder = [...(assets || []), site.content, site.root].find((one) => isInside(one, path)) ?? site.root
    const inside = posix.relative(folder, path)
    if (!PAGE_ENDING.test(path) || !site.kind.urls) return [`/${inside}`]
    return site.kind.urls(inside.replace(/^src\/pages\//, ''), () => this.files.metaOf(path), site)
  }

  /** The file at an address, and the start of that address if the site may be served under such a prefix. */
  atUrl(site: Site, url: string): { file: string; prefix: string } | undefined {
    const table = setIfUndefined(this.byUrl, site, () => {
      const own = this.files.paths.filter((path) => this.files.siteOf(path) === site && !this.files.isIgnored(path))
      const all = own.flatMap((path) => this.urlsOf(path).map((one, rank) => ({ key: urlKey(one), path, rank })))
      // A page's own address wins over another's redirect, and a page over what was built from it.
      const order = ({ path, rank }: (typeof all)[number]): number => rank * 2 + Number(!PAGE_ENDING.test(path))
      return new Map(all.sort((a, b) => order(b) - order(a)).map(({ key, path }) => [key, path]))
    })
    const [key, base] = [urlKey(url), String(site.config?.values.baseurl ?? '').replace(/\/$/, '')]
    const file = table.get(key)
    if (file) return { file, prefix: '' }
    if (base && key.startsWith(base) && table.has(key.slice(base.length)))
      return { file: table.get(key.slice(base.length))!, prefix: base }
    const prefix = /^.*?(?=\/\d{4}\/\d\d\/)|^\/[^/]*/.exec(key)?.[0] ?? ''
    const after =
      !this.isFolder(site.content + prefix) || /^\/\d{4}\//.test(key.slice(prefix.length))
        ? table.get(`*${key.slice(prefix.length)}`)
        : undefined
    return after ? { file: after, prefix } : undefined
  }

  /** The files whose path ends like this, whatever the case. A page's ending may be left out. */
  named(site: Site, name: string): string[] {
    if (!this.byName) {
      this.byName = new Map()
      for (const path of this.files.paths) {
        const key = nameKey(path)
        const names =
          /\/_?index$/.test(key) && this.files.siteOf(path).kind.namesFolders ? [key, posix.dirname(key)] : [key]
        for (const one of names) setIfUndefined(this.byName, posix.basename(one), (): string[] => []).push(path)
      }
    }
    const wanted = posix.join('/', nameKey(name)).replace(/\/$/, '')
    const matches = (path: string): boolean =>
      [wanted, `${wanted}/index`, `${wanted}/_index`].some((end) => nameKey(path).endsWith(end))
    return (this.byName.get(posix.basename(wanted)) ?? []).filter(
      (path) => matches(path) && isInside(site.root, path) && !this.files.isIgnored(path),
    )
  }

  anchorsOf(page: string): Anchors | undefined {
    const targets = !this.anchors.has(page) && this.files.targetsOf(page)
    if (targets) this.anchors.set(page, new Anchors(targets, this.kindOf(page).slugs(this.files.siteOf(page))))
    return this.anchors.get(page)
  }
}
