/** What a change to some pages does to a link, and the address that would keep it leading to the same place. */
import { posix } from 'node:path'
import type { Node } from 'prosemirror-model'
import type { Attrs } from '../document/node.ts'
import { bare, INDEX } from './kinds.ts'
import { type Files, isInside, Pages } from './pages.ts'
import { addressOf, type Resolved, resolve } from './resolve.ts'
import { type Destination, leadsTo, type Model, rebased, respell } from './respell.ts'
import { type Target, type Targets, targetsIn } from './targets.ts'
import type { Link } from './written.ts'

export interface PageVersion {
  readonly path: string
  readonly doc: Node
  readonly meta: Attrs
}

/** A page that a change makes, edits, moves or deletes. */
export interface ChangedPage {
  readonly before: PageVersion | undefined
  readonly after: PageVersion | undefined
  /** Where the links to a deleted page are to go. */
  readonly redirect?: string | undefined
}

export interface LinkDamage {
  /** What has happened to the place that the link led to, or to the page that has the link. */
  readonly cause: 'moved' | 'deleted' | 'renamed' | 'removed' | 'readdressed' | 'rewritten'
  /** Undefined if there is nowhere for it to lead. */
  readonly href: string | undefined
}

function withVersions(files: Files, gone: readonly string[], versions: readonly PageVersion[]): Files {
  const [left, open] = [new Set(gone), new Map(versions.map((version) => [version.path, version]))]
  const targets = new Map<string, Targets>()
  return {
    paths: [...files.paths.filter((path) => !left.has(path) && !open.has(path)), ...open.keys()],
    isServed: (path) => files.isServed(path),
    isIgnored: (path) => !open.has(path) && files.isIgnored(path),
    siteOf: (path) => files.siteOf(path),
    metaOf: (path) => open.get(path)?.meta ?? files.metaOf(path),
    targetsOf(path) {
      const doc = open.get(path)?.doc
      if (doc?.childCount && !targets.has(path)) targets.set(path, targetsIn(doc.children))
      return doc ? targets.get(path) : files.targetsOf(path)
    },
  }
}

/** What `clues` gives if no other page can be concerned. */
export const NO_PAGE = (): RegExp => /$^/

export class LinkChange {
  readonly before: Pages
  readonly after: Pages
  private readonly byOldPath: Map<string, ChangedPage>
  /** Each target of the changed pages as they are now, by the key that its block had, and what sort it is. */
  private readonly places = new Map<string, { file: string; target: Target }>()

  /** `oldKeys` has, for a block that has come from another document, the key that it had there. */
  constructor(
    files: Files,
    readonly changed: readonly ChangedPage[],
    oldKeys: ReadonlyMap<number, number>,
  ) {
    const [befores, afters] = [
      changed.flatMap(({ before }) => before ?? []),
      changed.flatMap(({ after }) => after ?? []),
    ]
    this.before = new Pages(withVersions(files, [], befores))
    this.after = new Pages(
      withVersions(
        files,
        befores.map(({ path }) => path),
        afters,
      ),
    )
    this.byOldPath = new Map(changed.flatMap((page) => (page.before ? [[page.before.path, page]] : [])))
    for (const { path: file } of afters)
      for (const target of this.after.files.targetsOf(file)?.all ?? [])
        this.places.set(placeKey(target, oldKeys.get(target.key!)), { file, target })
  }

  private newPathOf(old: string): string | undefined {
    const page = this.byOldPath.get(old)
    if (page) return page.after?.path ?? page.redirect
    if (!this.before.isFolder(old) || this.after.isFolder(old)) return old
    const { before, after } = this.changed.find((one) => one.before?.path.startsWith(`${old}/`))!
    const rest = before!.path.slice(old.length)
    return after?.path.endsWith(rest) ? after.path.slice(0, -rest.length) : undefined
  }

  private destinationOf(link: Link, was: Resolved): Destination | undefined {
    const isChanged = this.byOldPath.has(was.file!)
    const place = was.anchored && isChanged && this.places.get(placeKey(was.anchored.target))
    if (place) return { file: place.file, anchored: { ...was.anchored!, target: place.target } }
    const [file, { anchor }] = [this.newPathOf(was.file!), addressOf(link)!]
    const isRedirected = isChanged && !this.byOldPath.get(was.file!)!.after
    const staysAnchored =
      !isRedirected || (file && anchor && this.after.anchorsOf(file)?.find(anchor, link.style === 'wiki'))
    return file === undefined ? undefined : { file, anchor: staysAnchored ? anchor : undefined }
  }

  /** Whether this was in the page already, beside the place that a link led to. */
  private isOtherTarget({ key }: Target, { file, anchored }: Resolved): boolean {
    return key !== anchored?.target.key && !!this.before.anchorsOf(file!)?.targets.all.some((one) => one.key === key)
  }

  /** For a link that was written in the page `origin`, and is now in `page`. Undefined if it is as good as it was. */
  effectOn(link: Link, origin: string, page: string, model?: () => Model | undefined): LinkDamage | undefined {
    const was = resolve(this.before, origin, link)
    if (was.file === undefined) {
      const href =
        was.status === 'external' && posix.dirname(origin) !== posix.dirname(page)
          ? rebased(link, origin, page)
          : undefined
      return href === undefined || href === link.href ? undefined : { cause: 'moved', href }
    }
    const [to, now] = [this.destinationOf(link, was), resolve(this.after, page, link)]
    if (!to) return now.status === 'ok' ? undefined : { cause: 'deleted', href: undefined }
    const isLost = was.anchored !== undefined && !to.anchored && to.anchor !== undefined
    const leadsAstray = now.anchored ? this.isOtherTarget(now.anchored.target, was) : now.status !== 'ok'
    if (leadsTo(now, to, was)) return isLost && leadsAstray ? { cause: 'removed', href: undefined } : undefined
    const hasMoved = to.file !== was.file || origin !== page
    const cause = hasMoved
      ? this.byOldPath.get(was.file)?.redirect
        ? 'deleted'
        : 'moved'
      : now.file === to.file
        ? 'renamed'
        : 'readdressed'
    return { cause, href: respell(this.after, page, { link, was }, to, addressOf(link)!.path ? undefined : model?.()) }
  }

  /** Gives for a page what its text must have if the change does anything to its links, or undefined if it need have nothing. */
  clues(): (page: string) => RegExp | undefined {
    const [names, folders]: [string[], string[]] = [[], []]
    for (const { before, after } of this.changed) {
      const [oldUrls, urls] = [
        before ? this.before.urlsOf(before.path) : [],
        after ? this.after.urlsOf(after.path) : [],
      ]
      if (before?.path !== after?.path || oldUrls.join() !== urls.join()) {
        for (const path of [before?.path ?? [], after?.path ?? []].flat()) {
          names.push(posix.parse(path).name)
          if (!INDEX.test(bare(path)) || path !== before?.path) continue
          folders.push(posix.dirname(path))
          names.push(posix.basename(posix.dirname(path)))
        }
        for (const url of oldUrls) names.push(posix.basename(url, '.html'))
        if (before && !this.after.isFolder(posix.dirname(before.path)))
          names.push(
            ...posix.relative(this.before.files.siteOf(before.path).root, posix.dirname(before.path)).split('/'),
          )
      } else if (before) {
        const [old, now] = [this.before.anchorsOf(before.path), this.after.anchorsOf(before.path)]
        for (const target of old?.targets.all ?? []) {
          const [anchor, place] = [old!.spell({ target, spelling: 0 }), this.places.get(placeKey(target))]
          const stays =
            place?.file === before.path &&
            place.target.heading === target.heading &&
            now!.spell({ target: place.target, spelling: 0 }) === anchor
          if (!stays) names.push(target.id ?? target.heading!, anchor)
        }
      }
    }
    const words = names.map((name) =>
      (name.match(/[a-z\d]+/gi) ?? ['']).reduce((a, b) => (b.length > a.length ? b : a)),
    )
    const clue = words.includes('') ? undefined : new RegExp([...new Set(words)].join('|'), 'i')
    // Inside its folder, a link to an index need name nothing, as `../` does not.
    return words.length === 0
      ? NO_PAGE
      : (page) => (folders.some((folder) => isInside(folder, page)) ? undefined : clue)
  }
}

/** A block can be a heading and have ids too. */
const placeKey = ({ heading, id, key, part }: Target, oldKey = key): string =>
  `${oldKey} ${heading === undefined ? (part ?? id) : ''}`
