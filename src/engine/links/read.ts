/** The view "links": a page's links and backlinks, or a folder's broken links and orphans. Nothing is fetched. */
import { posix } from 'node:path'
import { setIfUndefined } from 'lib0/map'
import type { Node } from 'prosemirror-model'
import { shownBlock } from '../../document/blocks.ts'
import { clip } from '../../document/errors.ts'
import { typeOf } from '../../document/node.ts'
import { unitOffset } from '../../document/text.ts'
import { byteLength } from '../../formats/pages.ts'
import { LinkChange } from '../../links/follow.ts'
import { bare, INDEX, PAGE_ENDING } from '../../links/kinds.ts'
import { Pages } from '../../links/pages.ts'
import { locate, type Resolved, resolve, withAnchor } from '../../links/resolve.ts'
import { type Link, linksIn, type WrittenLink } from '../../links/written.ts'
import { type SiteFiles, slashed } from '../../stores/file/site-files.ts'
import type { DocumentRef } from '../../stores/store.ts'
import { badCursor } from '../read/cursors.ts'
import type { Call } from '../session/call.ts'
import { ALONE, NO_FILES, nameOf, pagesToCheck, pathOf, siteFilesOf } from './site.ts'

export interface ListedLink {
  readonly document: string
  readonly id: string
  readonly href: string
  readonly line?: number | undefined
  readonly status?: Resolved['status']
  readonly problem?: string | undefined
  /** The document that it leads to. */
  readonly to?: string | undefined
}

export interface LinksRequest extends DocumentRef {
  readonly cursor?: string | undefined
  readonly limit?: number | undefined
}

export interface LinksResult {
  site?: string
  links: ListedLink[]
  incoming?: ListedLink[]
  orphans?: string[]
  next?: string
  warnings?: string[]
}

/** A site lists its posts itself, and nobody links to a template. */
const LISTED_BY_SITE = /(?:^|\/)(?:_?posts|blog|templates)\//i

/** A definition is listed only if no link stands for it. */
function shownLinks(doc: Node): WrittenLink[] {
  const links = linksIn(doc)
  const isDefinition = ({ block }: WrittenLink): boolean => typeOf(block.node) === 'linkDefinition'
  const used = new Set(links.flatMap((link) => (isDefinition(link) ? [] : (link.label?.toLowerCase() ?? []))))
  return links.filter((link) => !isDefinition(link) || !used.has(link.label!.toLowerCase()))
}

/** One page of a result. Its cursor counts the documents that are done, and the entries of the next one. */
class Listing {
  readonly result: LinksResult = { links: [] }
  private left: number
  private readonly start: number[]
  private step = -1

  constructor(
    private readonly call: Call,
    private readonly pages: Pages,
    { cursor, limit }: LinksRequest,
  ) {
    if (cursor !== undefined && !/^k\d+-\d+$/.test(cursor)) throw badCursor(cursor)
    this.start = (cursor ?? 'k0-0').slice(1).split('-').map(Number)
    this.left = (limit ?? call.caller.workspace.pageSize) - 500
  }

  /** Whether the next group of entries reaches into this page. */
  private isDue(): boolean {
    return ++this.step >= this.start[0]! && this.result.next === undefined
  }

  private add<Entry>(list: Entry[], count: number, entryAt: (index: number) => Entry): void {
    const first = this.step === this.start[0] ? this.start[1]! : 0
    for (let index = first; index < count && !this.result.next; index++) {
      const entry = entryAt(index)
      this.left -= byteLength(JSON.stringify(entry)) + 1
      if (this.left < 0 && (index > first || this.step > this.start[0]!)) this.result.next = `k${this.step}-${index}`
      else list.push(entry)
    }
  }

  addNames(list: string[], names: readonly string[]): void {
    if (this.isDue()) this.add(list, names.length, (index) => names[index]!)
  }

  async addLinks(
    list: ListedLink[],
    ref: DocumentRef,
    path: string,
    isWanted: (resolved: Resolved) => boolean,
  ): Promise<void> {
    if (!this.isDue()) return
    const { caller } = this.call
    await caller.use(ref.document, ref, async (document) => {
      const snapshot = await document.read()
      const memory = caller.recall(document, snapshot)
      const wanted = shownLinks(snapshot.doc)
        .map((link) => ({ link, ...resolve(this.pages, path, link) }))
        .filter(({ link, ...resolved }) => isWanted(resolved) && (link.style !== 'mention' || resolved.file))
      this.add(list, wanted.length, (index) => {
        const { link, status, problem, file } = wanted[index]!
        const { block, href, offset } = link
        const line = snapshot.source?.lineOf(block, block.node.isTextblock ? unitOffset(block.node, offset) : 0)
        const about = { document: document.name, id: memory.idOf(shownBlock(block)), href: clip(href, 500), line }
        return list === this.result.incoming
          ? about
          : { ...about, status, problem, to: file && file !== path ? nameOf(caller, file) : undefined }
      })
    })
  }
}

/** Visits each link of these pages, with where its path leads. Gives warnings for the pages that cannot be read. */
async function eachLink(
  call: Call,
  pages: Pages,
  files: SiteFiles,
  paths: readonly string[],
  visit: (from: string, link: Link, found: Resolved) => void,
  clueFor?: (path: string) => RegExp | undefined,
): Promise<string[]> {
  const warnings: string[] = []
  for (const [index, path] of paths.entries()) {
    await call.step(index, paths.length)
    const summary = files.summaryOf(path, clueFor?.(path))
    if (summary?.problem && warnings.length < 5)
      warnings.push(`${nameOf(call.caller, path)} was skipped. ${summary.problem}`)
    for (const link of summary?.links ?? []) visit(path, link, locate(pages, path, link))
  }
  return warnings
}

async function linksOfPage(call: Call, request: LinksRequest): Promise<LinksResult> {
  const { caller } = call
  const { doc } = await caller.use(request.document, request, (document) => document.read())
  const own = pathOf(caller, request.document)
  const [path, files] = [own ?? ALONE, own ? await siteFilesOf(caller) : undefined]
  // The pages that may link to this one are those that its removal could concern.
  const removal = new LinkChange(
    files ?? NO_FILES,
    [{ before: { path, doc, meta: files?.metaOf(path) ?? {} }, after: undefined }],
    new Map(),
  )
  const pages = removal.before
  const listing = new Listing(call, pages, request)
  const { result } = listing
  result.incoming = []
  await listing.addLinks(result.links, request, path, () => true)
  if (!files) return result
  const [checked, sources] = [pagesToCheck(caller, files), new Set<string>()]
  const note = (other: string, _: Link, { file }: Resolved): unknown =>
    other !== path && file === path && sources.add(other)
  const warnings = await eachLink(call, pages, files, checked.pages, note, removal.clues())
  for (const other of sources)
    await listing.addLinks(result.incoming, { document: nameOf(caller, other) }, other, ({ file }) => file === path)
  return { site: pages.kindOf(path).name, ...result, warnings: [...checked.warnings, ...warnings] }
}

/** `names` are the documents of a folder or a glob. Without `findsOrphans`, no other page's links are read. */
export async function brokenLinks(
  call: Call,
  request: LinksRequest,
  names: readonly string[],
  findsOrphans = true,
): Promise<LinksResult> {
  const { caller } = call
  const files = await siteFilesOf(caller)
  const pages = new Pages(files)
  const asked = new Set(
    names
      .filter((name) => PAGE_ENDING.test(name))
      .map((name) => slashed(caller.workspace.files.folders.pathOfListed(name))),
  )
  // What git ignores is named if nothing else is.
  const areNamed = [...asked].every((path) => files.isIgnored(path))
  const checked = pagesToCheck(caller, files, (path) => areNamed && asked.has(path))
  const own = checked.pages.filter((path) => asked.has(path))
  const [faulty, linked] = [new Set<string>(), new Set<string | undefined>()]
  // A large site has a million links, so each is held as its page and a link to the anchor alone, which many share.
  const [byTarget, toAnchors] = [new Map<string, { pages: string[]; links: Link[] }>(), new Map<string, Link>()]
  const warnings = await eachLink(call, pages, files, findsOrphans ? checked.pages : own, (from, link, found) => {
    if (found.file !== from) linked.add(found.file)
    if (!asked.has(from)) return
    if (found.status === 'broken') faulty.add(from)
    else if (found.file && link.href.includes('#')) {
      const href = link.href.slice(link.href.indexOf('#'))
      const incoming = setIfUndefined(byTarget, found.file, () => ({ pages: [] as string[], links: [] as Link[] }))
      incoming.pages.push(from)
      incoming.links.push(setIfUndefined(toAnchors, link.style + href, () => ({ ...link, href })))
    }
  })
  // Each page's anchors are needed once, also in a site too large to remember. The pages read last come first.
  for (const [index, file] of [...byTarget.keys()].sort().reverse().entries()) {
    await call.step(checked.pages.length + index, checked.pages.length + byTarget.size)
    const incoming = byTarget.get(file)!
    for (const [n, from] of incoming.pages.entries())
      if (withAnchor(pages, from, incoming.links[n]!, { status: 'ok', file }).status === 'broken') faulty.add(from)
  }
  const listing = new Listing(call, pages, request)
  const { result } = listing
  for (const path of own.filter((one) => faulty.has(one)))
    await listing.addLinks(result.links, { document: nameOf(caller, path) }, path, ({ status }) => status === 'broken')
  const isHome = (path: string): boolean =>
    INDEX.test(bare(path)) && [files.siteOf(path).content, files.siteOf(path).root].includes(posix.dirname(path))
  if (findsOrphans) {
    result.orphans = []
    listing.addNames(
      result.orphans,
      own
        .filter((path) => !linked.has(path) && !isHome(path) && !LISTED_BY_SITE.test(nameOf(caller, path)))
        .map((path) => nameOf(caller, path)),
    )
  }
  const site = [...new Set(own.map((path) => files.siteOf(path).kind.name))].join(', ')
  return { site, ...result, warnings: [...(own.length < asked.size ? checked.warnings : []), ...warnings] }
}

export async function readLinks(call: Call, request: LinksRequest): Promise<LinksResult> {
  const names = await call.caller.expand(request.document)
  const { warnings, ...result } = await (names ? brokenLinks(call, request, names) : linksOfPage(call, request))
  return warnings?.length ? { ...result, warnings } : result
}
