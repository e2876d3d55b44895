/** What is merged beside the text of a Word file: its comments, styles and lists. */
import type { Versions } from '../../../document/patch/three-way.ts'
import type { Thread } from '../../../document/review.ts'
import type { Package } from '../package.ts'
import { START_TAG } from '../prefixes.ts'
import { type Element, outerXml } from '../xml.ts'

/** Without the ids that Word changes at each save. */
export const withoutSaveIds = (xml: string): string =>
  xml.replace(/ w(?::rsid\w*|14:(?:text|para)Id)=\\?"\w*\\?"|<w:rsid [^>]*>/g, '')

/** A thread that they have removed goes with its markers. If both have edited a comment, it has both texts. */
export function mergeThreads({ base, ours, theirs }: Versions<ReadonlyMap<string, Thread>>): Map<string, Thread> {
  const merged = new Map(ours)
  for (const [id, thread] of theirs) {
    const [old, own] = [base.get(id), ours.get(id)]
    const comments = new Map(own?.comments.map((comment) => [comment.id, comment]))
    for (const comment of thread.comments) {
      const [was, mine] = [
        old?.comments.find((one) => one.id === comment.id)?.content,
        comments.get(comment.id)?.content,
      ]
      const isContested = mine !== undefined && mine !== was && mine !== comment.content
      if (comment.content !== was)
        comments.set(comment.id, isContested ? { ...comment, content: `${mine}\n${comment.content}` } : comment)
    }
    const { resolvedAt } = own && !old?.resolvedAt === !thread.resolvedAt ? own : thread
    if (comments.size > 0) merged.set(id, own ? { ...own, resolvedAt, comments: [...comments.values()] } : thread)
  }
  return merged
}

const nameOf = ({ name, attrs }: Element): string =>
  `${name} ${attrs['w:styleId'] ?? attrs['w:numId'] ?? attrs['w:abstractNumId'] ?? ''}`.trim()

/** The outer XML of each style or list, by name. */
function definitionsIn(parts: Package, type: string): Map<string, string> {
  const part = parts.partFor(type)
  return new Map(part ? parts.root(part).children.map((child) => [nameOf(child), outerXml(child)]) : [])
}

const LIST_IDS = {
  'w:abstractNum': /(?<=\sw:abstractNumId="|<w:abstractNumId w:val=")\d+/g,
  'w:num': /(?<=\sw:numId="|<w:numId w:val=")\d+/g,
}
const MAY_HAVE_LISTS = ['numbering', 'styles', 'footnotes', 'endnotes', 'header', 'footer']

/** Each side gives a new list the next free number. Where ours has that for another list, theirs gets a new one. */
export function renumberLists({ base, ours, theirs }: Versions<Package>): void {
  const [old, own] = [definitionsIn(base, 'numbering'), definitionsIn(ours, 'numbering')]
  for (const [kind, pattern] of Object.entries(LIST_IDS)) {
    const their = definitionsIn(theirs, 'numbering')
    const idOf = (name: string): number => Number(name.slice(kind.length))
    const names = [...new Set([...own.keys(), ...their.keys()])].filter((name) => name.startsWith(`${kind} `))
    const last = names.reduce((most, name) => Math.max(most, idOf(name)), 0)
    const clashing = names.filter(
      (name) => !old.has(name) && own.has(name) && their.has(name) && own.get(name) !== their.get(name),
    )
    if (clashing.length === 0) continue
    const ids = new Map(clashing.map((name, n) => [idOf(name), last + n + 1]))
    for (const part of [theirs.main, ...MAY_HAVE_LISTS.flatMap((type) => theirs.related(theirs.main, type))])
      theirs.set(
        part,
        theirs.text(part).replace(pattern, (id) => String(ids.get(Number(id)) ?? id)),
      )
  }
}

/** Settings that Word writes by itself. */
const AUTOMATIC = /^w(?::(?:latentStyles|numIdMacAtCleanup|numPicBullet)|1\d\w*:)/

/** Takes their new and changed styles and lists into our parts. Gives those that both have changed, where ours stay. */
export function mergeDefinitions({ base, ours, theirs }: Versions<Package>): string[] {
  return ['styles', 'numbering'].flatMap((type) => {
    const [old, own, their] = [definitionsIn(base, type), definitionsIn(ours, type), definitionsIn(theirs, type)]
    const isSame = (a = '', b = ''): boolean => withoutSaveIds(a) === withoutSaveIds(b)
    const changed = [...their].filter(
      ([name, xml]) => !AUTOMATIC.test(name) && !isSame(xml, old.get(name)) && !isSame(xml, own.get(name)),
    )
    const taken = new Map(changed.filter(([name]) => !own.has(name) || isSame(own.get(name), old.get(name))))
    if (taken.size > 0) {
      const root = START_TAG.exec(theirs.text(theirs.partFor(type)!))![0]
      const part = ours.require(type, () => root.replace(/\/?>$/, '/>'))
      declareLike(ours, part, root, [...taken.values()].join(''))
      ours.editChildren(part, (child) => taken.get(nameOf(child)))
      for (const [name, xml] of taken)
        if (!own.has(name))
          ours.append(
            part,
            xml,
            name.startsWith('w:abstractNum') ? /<w:num(?:IdMacAtCleanup)? / : /<w:numIdMacAtCleanup /,
          )
    }
    return changed.flatMap(([name]) =>
      taken.has(name)
        ? []
        : `Both changed the ${type === 'styles' ? 'style' : 'list'} ${name.split(' ').at(-1)}, and ours stays.`,
    )
  })
}

/** What a person sets for a whole file, as opposed to what Word writes at each save. */
const SETTINGS: readonly (readonly [name: string, xml: RegExp])[] = [
  ['protection', /<w:(?:document|write)Protection [^>]*>/g],
  ['Track Changes setting', /<w:trackRevisions(?! w:val="(?:0|false|off)")/g],
  [
    'title, author or other properties',
    /<(?:dc:(?:title|subject|creator|description)|cp:(?:keywords|category))>[^<]+/g,
  ],
]

/** Says which of those they have changed. Ours stay. */
export function settingsLeftOut({ base, ours, theirs }: Versions<Package>): string[] {
  return SETTINGS.flatMap(([name, xml]) => {
    const [old, own, their] = [base, ours, theirs].map((parts) =>
      [parts.partFor('settings'), ...parts.related('', 'core-properties')]
        .flatMap((one) => (one && parts.text(one).match(xml)) || [])
        .sort()
        .join(),
    )
    return their === old || their === own ? [] : `They changed the document's ${name}, and ours stays.`
  })
}

/** Declares the prefixes that some of their XML uses, as their root does. */
export function declareLike(parts: Package, part: string, root: string, xml: string): void {
  const declared = new Map(
    [...root.matchAll(/xmlns:(\w+)="([^"]*)"/g)].map(([, prefix, address]) => [prefix!, address!]),
  )
  const ignorable = /mc:Ignorable="([^"]*)"/.exec(root)?.[1]?.split(' ') ?? []
  for (const [prefix, address] of declared) {
    if (!new RegExp(`[<\\s]${prefix}:|Requires="${prefix}`).test(xml)) continue
    if (ignorable.includes(prefix)) parts.declareIgnorable(part, prefix, address, declared.get('mc')!)
    else parts.declare(part, prefix, address)
  }
}
