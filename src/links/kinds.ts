/** The kinds of site: how each is recognised, which address it gives a page, and which anchor a heading. */
import { posix } from 'node:path'
import { slugify as vitepressSlug } from '@mdit-vue/shared'
import { slug as githubSlug } from 'github-slugger'
import type { Attrs } from '../document/node.ts'
import type { SiteName } from './names.ts'
import { asWikiAnchor, type Slugs } from './targets.ts'

/** A site in a folder. Its paths are absolute, with forward slashes. */
export interface Site {
  readonly kind: Kind
  readonly root: string
  /** The folder of its pages. */
  readonly content: string
  /** The text of its configuration, if that was found, and its values if it is YAML. */
  readonly config?: { readonly text: string; readonly values: Attrs } | undefined
  /** Its kind was named, or is known from a marker and not guessed from its pages. */
  readonly isMarked: boolean
  /** Some of its pages may be outside the served folders. */
  readonly isPartial: boolean
}

/** What an address can be: a file from the page's folder, the pages' or the project's, a page's address on the web, or its name. */
export type Way = 'file' | 'fromRoot' | 'fromProject' | 'url' | 'name'

export interface Kind {
  /** Other kinds of site have its marker file too, so the pages are asked first. */
  readonly hasWeakMarker?: true
  readonly name: SiteName
  /** A file or a folder at the root of such a site, and what its pages often have. */
  readonly marker?: RegExp
  readonly hint?: RegExp
  /** A file that is a marker only beside this folder, since other programs have one of that name too. */
  readonly commonMarker?: readonly [RegExp, string]
  /** The folder of the pages, and the one whose files are served as they are, from the root. */
  content?(config: Site['config']): string
  readonly assets?: string
  /** Further folders of pages. */
  readonly otherContent?: RegExp
  /** The ways in which a Markdown link is tried. */
  ways(path: string): readonly Way[]
  /** A link to a page may leave out its ending. */
  readonly takesBareNames?: boolean
  readonly hasWikiLinks?: boolean
  /** A Markdown link too may name a page or a heading as a wiki link does. */
  readonly linksByName?: boolean
  /** A folder's name is that of its index, and a folder without one gets a page all the same. */
  readonly namesFolders?: boolean
  /** An address that ends in a slash leads only to an index. */
  readonly slashMeansIndex?: boolean
  /** How its authors write a link: with `./`, or to a page's address and not to its file. */
  readonly prefersDot?: boolean
  readonly prefersUrls?: boolean
  /** It has pages that no Markdown file stands for, such as a blog's index. */
  readonly hasOtherPages?: boolean
  /** A file without front matter is no page. */
  readonly needsFrontMatter?: boolean
  /** The addresses of the page at this path from `content`, its own first. One that begins with `*` may follow a prefix. */
  urls?(path: string, meta: () => Attrs, site: Site): string[]
  slugs(site: Site): Slugs
}

export const PAGE_ENDING = /\.(?:mdx?|markdown|qmd)$/i
export const INDEX = /(?:^|\/)(?:_?index|readme)$/i
export const bare = (path: string): string => path.replace(PAGE_ENDING, '')
const textOf = (value: unknown): string | undefined =>
  typeof value === 'string' || typeof value === 'number' ? String(value) : undefined
const textsOf = (value: unknown): string[] => [value].flat().flatMap((one) => textOf(one) ?? [])
const rooted = (url: string): string => posix.join('/', url)

const withoutEmoji = (heading: string): string => heading.replace(/:[a-z][\w+-]*:/g, '').trim()
const GITHUB: Slugs = { rules: [githubSlug, (heading) => githubSlug(withoutEmoji(heading))] }
const pythonSlug = (heading: string): string =>
  withoutEmoji(heading)
    .normalize('NFKD')
    .replace(/[^\w\s-]/g, '')
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, '-')
const pandocSlug = (heading: string): string =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\s_.-]/gu, '')
    .trim()
    .replace(/\s+/g, '-')
    .replace(/^\P{L}+/u, '') || 'section'

/** For files that are read as they are, on GitHub or in an editor. */
export const github: Kind = {
  name: 'github',
  ways: () => ['file'],
  takesBareNames: true,
  slugs: () => ({ ...GITHUB, ignoresCase: true }),
}

const foam: Kind = {
  ...github,
  name: 'foam',
  marker: /^\.foam$/,
  hint: /^\[(?:\/\/begin|[^\]]+)\]: (?:# |<?\S+\.md>? )["']/m,
  hasWikiLinks: true,
}

const obsidian: Kind = {
  name: 'obsidian',
  marker: /^\.obsidian$/,
  hint: /\[\[(?!toc\]\])[^[\]\n]+\]\]/i,
  ways: () => ['file', 'fromRoot', 'name'],
  takesBareNames: true,
  hasWikiLinks: true,
  linksByName: true,
  slugs: () => ({ rules: [asWikiAnchor, githubSlug], ignoresCase: true }),
}

const mkdocs: Kind = {
  name: 'mkdocs',
  marker: /^mkdocs\.ya?ml$/,
  hint: /^ *(?:!!! |\?\?\?\+? |=== ")|<!-- md:/m,
  content: (config) => textOf(config?.values.docs_dir) ?? 'docs',
  ways: () => ['file', 'url'],
  hasOtherPages: true,
  urls(path, _, { config }) {
    if (INDEX.test(bare(path))) return [`${rooted(bare(path).replace(INDEX, '/'))}`]
    return [rooted(bare(path) + (config?.values.use_directory_urls === false ? '.html' : '/'))]
  },
  // PyMdown's rule, which Material recommends, keeps every letter and each space.
  slugs({ config }) {
    const pymdown = (heading: string): string => githubSlug(withoutEmoji(heading))
    return {
      rules: !config ? [pythonSlug, pymdown] : /toc:[\s\S]{0,300}slugify/.test(config.text) ? [pymdown] : [pythonSlug],
      separator: '_',
      numbersEmpty: true,
    }
  },
}

const unnumbered = (path: string): string => path.replace(/(?<=^|\/)(?!\d+[-_.]\d)\d+\s*[-_.]+\s*(?=[^-_.\s/])/g, '')

const docusaurus: Kind = {
  name: 'docusaurus',
  marker: /^docusaurus\.config\.\w+$/,
  hint: /^sidebar_(?:label|position):|^:::[a-z]|@theme\//m,
  content: () => 'docs',
  otherContent: /^(?:blog|src\/pages|versioned_docs|i18n)\//,
  prefersDot: true,
  assets: 'static',
  ways: (path) => (PAGE_ENDING.test(path) ? ['file', 'fromRoot'] : /\.\w{2,4}$/.test(path) ? ['file', 'url'] : ['url']),
  hasOtherPages: true,
  urls(path, meta) {
    const { dir, name } = posix.parse(unnumbered(path))
    const [slug, id] = [textOf(meta().slug), textOf(meta().id)]
    const isIndex = INDEX.test(name) || name.toLowerCase() === posix.basename(dir).toLowerCase()
    const url = slug?.startsWith('/') ? slug : posix.join('/', dir, slug ?? (isIndex ? '/' : (id ?? name)))
    return [url, `*${url}`]
  },
  slugs: () => GITHUB,
}

const vitepress: Kind = {
  name: 'vitepress',
  marker: /^\.vitepress$/,
  hint: /^::: (?:tip|info|warning|danger|details|code-group)|<script setup|<Badge |^outline:/m,
  content: (config) => /\bsrcDir: *["']([^"']+)/.exec(config?.text ?? '')?.[1] ?? '.',
  assets: 'public',
  slashMeansIndex: true,
  prefersDot: true,
  ways: (path) => (/\.(?!html$)\w+$/.test(path) ? ['file', 'url'] : ['url']),
  urls: (path) => [rooted(bare(path).replace(/(?:^|\/)index$/, '/'))],
  slugs: () => ({ rules: [(heading) => vitepressSlug(withoutEmoji(heading))] }),
}

const POST_STYLES: Partial<Record<string, string>> = {
  date: '/:categories/:year/:month/:day/:title.html',
  pretty: '/:categories/:year/:month/:day/:title/',
  none: '/:categories/:title.html',
}

function jekyllUrls(path: string, meta: Attrs, config: Attrs = {}): string[] {
  const [, collection, inside = bare(path)] = /(?:^|\/)_([^/]+)\/(.*)$/.exec(bare(path)) ?? []
  const [, year, month, day, name = posix.basename(inside)] =
    /^(\d{4})-(\d\d?)-(\d\d?)-(.*)$/.exec(posix.basename(inside)) ?? []
  const [title, style] = [textOf(meta.slug) ?? name, textOf(config.permalink) ?? 'date']
  const categories = textsOf(meta.categories ?? meta.category)
    .join(' ')
    .toLowerCase()
    .replace(/\s+/g, '/')
  const parts: Attrs = {
    collection,
    path: inside,
    name,
    title,
    slug: title,
    year,
    month,
    day,
    categories,
    output_ext: '.html',
  }
  // A collection cannot be without its configuration, so that is out of sight, and most give folders' addresses.
  const ending = /^pretty$|\/$/.test(style) || (collection && !config.collections) ? '/' : '.html'
  const own = textOf(((config.collections as Attrs | undefined)?.[collection ?? ''] as Attrs | undefined)?.permalink)
  const usual =
    collection === 'posts' ? (POST_STYLES[style] ?? style) : `${collection ? '/:collection' : ''}/:path${ending}`
  const url = rooted(
    (textOf(meta.permalink) ?? own ?? usual).replace(/:([a-z_]+)/g, (_, part) => textOf(parts[part]) ?? ''),
  )
  // Without the configuration, nothing says what comes before a post's date.
  const dated = collection === 'posts' && !meta.permalink ? [`*/${year}/${month}/${day}/${title}`] : []
  return [url.replace(/\/index(?:\.html|\/)$/, '/'), ...dated, ...textsOf(meta.redirect_from).map(rooted)]
}

const jekyll: Kind = {
  hasWeakMarker: true,
  name: 'jekyll',
  marker: /^_config\.(?:ya?ml|toml)$/,
  hint: /^(?:permalink|redirect_from):|^layout: (?:post|page|default)|\{%-? *(?:link|post_url|include|highlight|raw)\b|^\{: *\.|relative_url/m,
  ways: (path) => (PAGE_ENDING.test(path) ? ['file'] : ['url']),
  needsFrontMatter: true,
  prefersUrls: true,
  urls: (path, meta, { config }) => jekyllUrls(path, meta(), config?.values),
  slugs: () => GITHUB,
}

const hugo: Kind = {
  name: 'hugo',
  marker: /^hugo\.(?:toml|ya?ml|json)$|^archetypes$/,
  hint: /\{\{[<%] *\w/,
  commonMarker: [/^config\.(?:toml|ya?ml)$/, 'content'],
  content: (config) => /\bcontentDir["']? *[:=] *["']?([^"'\s]+)/i.exec(config?.text ?? '')?.[1] ?? 'content',
  otherContent: /^content\//,
  namesFolders: true,
  prefersUrls: true,
  assets: 'static',
  ways: (path) => (PAGE_ENDING.test(path) ? ['file', 'fromRoot'] : ['url', 'file']),
  takesBareNames: true,
  hasOtherPages: true,
  urls(path, meta) {
    const { dir, base } = posix.parse(bare(path).replace(/(?:^|\/)_?index$/, ''))
    const usual = `/${dir}/${textOf(meta().slug) ?? base}/`.toLowerCase().replaceAll(' ', '-')
    return [textOf(meta().url) ?? usual, ...textsOf(meta().aliases)].map(rooted)
  },
  slugs: () => GITHUB,
}

const quarto: Kind = {
  name: 'quarto',
  marker: /^_quarto\.ya?ml$/,
  hint: /^:::+ *\{\.(?:callout|panel|column)|^#\| /m,
  ways: () => ['file', 'url'],
  urls: (path, meta) => [`${bare(path)}.html`, ...textsOf(meta().aliases)].map(rooted),
  slugs: () => ({ rules: [pandocSlug] }),
}

/** Where a folder has the markers of several, the first counts. */
export const KINDS = [mkdocs, docusaurus, vitepress, hugo, quarto, foam, obsidian, jekyll, github]

/** The kind that most of these pages' texts point to, if a tenth of them do. */
export function kindByHints(texts: readonly string[], marked: Kind | undefined): Kind {
  const prose = texts.map((text) => text.replace(/^[ \t]*(`{3,})[\s\S]*?^[ \t]*\1|`[^`\n]*`/gm, ''))
  const votes = (kind: Kind): number => prose.filter((text) => kind.hint?.test(text)).length
  // Foam's pages have wiki links too, and are often published with Jekyll.
  const wiki = votes(foam) * 3 >= votes(obsidian) ? foam : obsidian
  const rivals = marked ? [marked, obsidian] : KINDS.filter((kind) => kind !== foam)
  const best = rivals.reduce((first, other) => (votes(other) > votes(first) ? other : first))
  if (votes(best) === 0 || votes(best) * 10 < texts.length) return marked ?? github
  return best === obsidian ? wiki : best
}

/** The files and folders among these that mark a site of this kind. */
export const markersOf = ({ marker, commonMarker }: Kind, names: readonly string[]): string[] =>
  names.filter((name) => marker?.test(name) || (commonMarker?.[0].test(name) && names.includes(commonMarker[1])))
