/** The served files as sites: which kind each is in, what git ignores, and what each page links to. */

import { isUtf8 } from 'node:buffer'
import { existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs'
import { posix, sep } from 'node:path'
import ignore, { type Ignore } from 'ignore'
import { setIfUndefined } from 'lib0/map'
import { LRUCache } from 'lru-cache'
import { orRefusal, StetError } from '../../document/errors.ts'
import type { Attrs } from '../../document/node.ts'
import { isFrontMatter } from '../../document/schema/roles.ts'
import { validValues } from '../../formats/front-matter/edit.ts'
import { MarkdownSource } from '../../formats/markdown/source.ts'
import { github, KINDS, type Kind, kindByHints, markersOf, PAGE_ENDING, type Site } from '../../links/kinds.ts'
import type { SiteName } from '../../links/names.ts'
import { type Files, isInside } from '../../links/pages.ts'
import { type Targets, targetsIn } from '../../links/targets.ts'
import { type Link, linksIn } from '../../links/written.ts'
import { errorCode, Stamp } from './disk.ts'
import type { Folders } from './folders.ts'

export const slashed = (path: string): string => path.replaceAll(sep, '/')

/** What the links of a page, and those to it, depend on. */
interface Summary {
  readonly links: readonly Link[]
  readonly targets?: Targets | undefined
  /** Why it cannot be read. */
  readonly problem?: string
}

interface Limits {
  readonly maxBytes: number
  readonly maxDepth: number
}

/** As JSON, which is small, and does not keep a page's whole text alive as a slice of it would. */
type Remembered = LRUCache<string, { readonly stamp: string; readonly json: string; checkedBy: symbol }>
const remembered = new WeakMap<Folders, Remembered>()
const REMEMBERED_CHARACTERS = 48 * 2 ** 20

/** Of a setting, or of the pages from which a site's kind is guessed. */
const SMALL_FILE = 2 ** 20
const SAMPLED_PAGES = 60

/** Undefined unless it is a regular file of at most `limit` bytes that may be read. */
function bytesOf(path: string, limit: number): Buffer | undefined {
  try {
    const stats = lstatSync(path)
    return stats.isFile() && stats.size <= limit ? readFileSync(path) : undefined
  } catch (error) {
    if (errorCode(error)) return undefined
    throw error
  }
}

export const smallText = (path: string): string | undefined => bytesOf(path, SMALL_FILE)?.toString()

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder)
  } catch {
    return []
  }
}

/** The folder and those around it, up to the root of its git repository. Outside one, only the next. */
function foldersAround(folder: string): string[] {
  const around = [folder]
  while (!existsSync(`${around.at(-1)}/.git`)) {
    const next = posix.dirname(around.at(-1)!)
    if (next === around.at(-1) || next === '.') return around.slice(0, 2)
    around.push(next)
  }
  return around
}

/** The root of the site that a folder is in, if a marker shows one, or else that of its repository. */
export function siteRootAround(folder: string): string | undefined {
  const around = foldersAround(slashed(folder))
  return around.find((one) => markedKind(namesIn(one))) ?? around.find((one) => existsSync(`${one}/.git`))
}

const markedKind = (names: readonly string[]): Kind | undefined =>
  KINDS.find((kind) => markersOf(kind, names).length > 0)

export class SiteFiles implements Files {
  private readonly sites = new Map<string, Site>()
  private readonly rules = new Map<string, { folder: string; rules: Ignore }[]>()
  private readonly served: readonly { path: string; base: string }[]
  private readonly remembered: Remembered
  /** These files serve one call, which looks only once whether each has changed. */
  private readonly call = Symbol()

  private constructor(
    folders: Folders,
    readonly paths: readonly string[],
    private readonly limits: Limits,
    private readonly named: Kind | undefined,
  ) {
    this.served = folders.roots.map(({ path, base }) => ({ path: slashed(path), base: slashed(base) }))
    this.remembered =
      remembered.get(folders) ??
      new LRUCache({
        maxSize: REMEMBERED_CHARACTERS,
        sizeCalculation: ({ json }, key) => json.length + key.length + 200,
      })
    remembered.set(folders, this.remembered)
  }

  /** `paths` are the files that the caller may see. */
  static of(folders: Folders, paths: readonly string[], limits: Limits, kind: SiteName | undefined): SiteFiles {
    return new SiteFiles(
      folders,
      paths.map(slashed).sort(),
      limits,
      KINDS.find(({ name }) => name === kind),
    )
  }

  isServed(path: string): boolean {
    return (
      this.served.some((root) => isInside(root.path, path)) &&
      !/\/(?:\.[^/]*|node_modules)\//.test(path.slice(this.rootOf(path).base.length))
    )
  }

  servedFolderOf(path: string): string {
    return this.rootOf(path).base
  }

  private rootOf(path: string): SiteFiles['served'][number] {
    return (
      this.served.find((root) => isInside(root.path, path)) ??
      this.served.find((root) => isInside(root.base, path)) ??
      this.served[0]!
    )
  }

  private rulesFor(folder: string): { folder: string; rules: Ignore }[] {
    return setIfUndefined(this.rules, folder, () => {
      const { base } = this.rootOf(folder)
      const isTop = folder === base || !isInside(base, folder)
      const inherited = isTop ? [] : this.rulesFor(posix.dirname(folder))
      const around = isTop ? foldersAround(folder) : [folder]
      const own = (existsSync(`${around.at(-1)}/.git`) ? around : [folder]).flatMap((one) => {
        const text = smallText(`${one}/.gitignore`)
        const rules = text ? ignore({ ignorecase: false, allowRelativePaths: true }).add(text) : undefined
        // A folder that is served is wanted, whatever is said of it further out.
        return rules && (one === folder || !rules.ignores(`${posix.relative(one, folder)}/`))
          ? { folder: one, rules }
          : []
      })
      return [...own, ...inherited]
    })
  }

  isIgnored(path: string): boolean {
    for (const { folder, rules } of this.rulesFor(posix.dirname(path))) {
      const { ignored, unignored } = rules.test(path.slice(folder.length + 1))
      if (ignored || unignored) return ignored
    }
    return false
  }

  siteOf(path: string): Site {
    const folder = posix.dirname(path)
    return setIfUndefined(this.sites, folder, () => {
      const root = this.rootOf(path)
      const isTop = folder === root.base || !isInside(root.base, folder)
      const marked = (isTop ? foldersAround(root.base) : [folder]).find((one) => markedKind(namesIn(one)))
      return marked || isTop ? this.siteAt(marked ?? root.base, root.path) : this.siteOf(folder)
    })
  }

  private siteAt(root: string, served: string): Site {
    const names = namesIn(root)
    const marked = markedKind(names)
    const kind = this.named ?? (marked && !marked.hasWeakMarker ? marked : kindByHints(this.sample(root), marked))
    const marker = markersOf(kind, names).at(-1)
    const text =
      marker &&
      [
        marker,
        ...namesIn(`${root}/${marker}`)
          .filter((name) => name.startsWith('config.'))
          .map((name) => `${marker}/${name}`),
      ]
        .map((name) => smallText(`${root}/${name}`))
        .find((one) => one !== undefined)
    const config =
      text === undefined
        ? undefined
        : { text, values: /\.ya?ml$/.test(marker!) ? validValues(`---\n${text}\n---`) : {} }
    const usual = posix.join(root, kind.content?.(config) ?? '.').replace(/(?<=.)\/$/, '')
    const content = existsSync(usual) && (marker || kind.name !== 'vitepress') ? usual : root
    const isInRepository =
      !marked &&
      foldersAround(root)
        .slice(1)
        .some((one) => existsSync(`${one}/.git`))
    const isPartial = !isInside(served, content) || (kind === github && isInRepository)
    return { kind, root, content, config, isMarked: marked !== undefined || this.named !== undefined, isPartial }
  }

  private sample(root: string): string[] {
    const pages = this.paths.filter((path) => PAGE_ENDING.test(path) && isInside(root, path) && !this.isIgnored(path))
    return pages
      .filter((_, n) => n % Math.ceil(pages.length / SAMPLED_PAGES) === 0)
      .flatMap((path) => smallText(path)?.slice(0, 50_000) ?? [])
  }

  /** What `make` gives for a file, which is asked again only when the file has changed. Undefined is not kept. */
  private recall<T>(sort: string, path: string, make: () => T): T {
    const known = this.remembered.get(sort + path)
    if (known?.checkedBy === this.call) return JSON.parse(known.json)
    const stamp = Stamp.of(path)
    const name = stamp && `${stamp.stats.ino} ${stamp.stats.size} ${stamp.stats.mtimeNs} ${stamp.stats.ctimeNs}`
    if (known && known.stamp === name) return JSON.parse(Object.assign(known, { checkedBy: this.call }).json)
    const made = make()
    const json = JSON.stringify(made, (key, value) => (key === 'key' && sort === 'summary' ? undefined : value))
    if (stamp?.isReliable && json) this.remembered.set(sort + path, { stamp: name!, json, checkedBy: this.call })
    return json ? JSON.parse(json) : made
  }

  metaOf(page: string): Attrs {
    return this.recall('meta', page, () => {
      const text = bytesOf(page, this.limits.maxBytes)?.toString('utf8', 0, SMALL_FILE) ?? ''
      return validValues(
        /^(---|\+\+\+)[ \t]*\n(?:.*\n)*?(?:\1|\.\.\.)(?=[ \t]*(?:\n|$))/.exec(
          text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n'),
        )?.[0],
      )
    })
  }

  /** With `clue`, undefined for a page that is not yet known and whose text lacks that. */
  summaryOf(page: string, clue?: RegExp): Summary | undefined {
    return this.recall('summary', page, () => {
      const bytes = bytesOf(page, this.limits.maxBytes)
      if (!bytes || !isUtf8(bytes))
        return { links: [], problem: bytes ? 'It is not UTF-8.' : 'It is too large, or cannot be read.' }
      if (clue && !clue.test(bytes.toString('latin1'))) return undefined
      const source = orRefusal(() => MarkdownSource.parse(bytes, { ...this.limits, isMdx: /\.mdx$/i.test(page) }))
      if (source instanceof StetError) return { links: [], problem: source.message }
      const links = linksIn(source.doc).filter(
        ({ href, style }) => style === 'wiki' || !/^(?:https?|mailto):/i.test(href),
      )
      const unique = new Map(links.map(({ href, style, isDefined }) => [style + href, { href, style, isDefined }]))
      // A page without a body stands in for one that is made later, or gets its content from its layout.
      const hasBody = source.doc.children.some((block) => !isFrontMatter(block) && block.content.size > 0)
      return { links: [...unique.values()], targets: hasBody ? targetsIn(source.doc.children) : undefined }
    })
  }

  targetsOf(page: string): Targets | undefined {
    return PAGE_ENDING.test(page) ? this.summaryOf(page)?.targets : undefined
  }

  /** The settings in folders that are not served because their names begin with a dot. */
  hiddenSettings(page: string): string[] {
    const { root, kind } = this.siteOf(page)
    const folder = `${root}/.${kind.name}`
    const inside = [folder, `${folder}/config`].flatMap((one) => namesIn(one).map((name) => `${one}/${name}`))
    const above = isInside(this.rootOf(page).path, root)
      ? []
      : namesIn(root)
          .filter((name) => kind.marker?.test(name) || /^sidebars\./.test(name))
          .map((name) => `${root}/${name}`)
    return [...inside.filter((path) => !path.endsWith('/workspace.json')), ...above]
  }
}
