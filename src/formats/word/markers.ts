/** Bookmarks, comment ranges and the parts of fields, where content around them is removed or copied. */
import type { WordFile } from './file.ts'
import { attrIn, type Element, localName, outerXml, parseFragment, replaceElements, within } from './xml.ts'

const RANGE = /^w:(bookmark|commentRange|perm|(?:move\w+|customXml\w+)Range)(Start|End)$/
const ANY_MARKER = /<w:(?:bookmark|comment|perm|move\w+Range|customXml\w+Range|fldChar|\w+noteRef\b)/

export interface Leftovers {
  /** What must stay in some paragraph. */
  readonly xml: string
  /** The names of the bookmarks that go. */
  readonly bookmarks: readonly string[]
}

/** Of content that is removed, comments stay, and so does one end of a range or a field whose other end is elsewhere. */
export function leftoversOf(xml: string, keepsFields = true): Leftovers {
  if (!ANY_MARKER.test(xml)) return { xml: '', bookmarks: [] }
  const [kept, starts, fields, bookmarks] = [
    new Map<Element, string>(),
    new Map<string, Element>(),
    [] as Element[][],
    [] as string[],
  ]
  const visit = (element: Element, run: Element | undefined): void => {
    const { name, attrs } = element
    const [, range, side] = RANGE.exec(name) ?? []
    const inRun = (): void =>
      void kept.set(
        element,
        `<w:r>${outerXml(run?.children.find((one) => one.name === 'w:rPr'))}${outerXml(element)}</w:r>`,
      )
    const start = side === 'End' && range !== 'commentRange' && starts.get(range! + attrs['w:id'])
    if (start) {
      kept.delete(start)
      if (range === 'bookmark') bookmarks.push(start.attrs['w:name'] ?? '')
    } else if (range) {
      kept.set(element, outerXml(element))
      starts.set(range + attrs['w:id'], element)
    } else if (/^w:(?:commentReference|(?:foot|end)noteRef)$/.test(name)) inRun()
    else if (keepsFields && (name === 'w:fldChar' || (name === 'w:instrText' && fields.length > 0))) {
      if (attrs['w:fldCharType'] === 'begin') fields.push([])
      inRun()
      fields.at(-1)?.push(element)
      if (attrs['w:fldCharType'] === 'end') for (const part of fields.pop() ?? []) kept.delete(part)
    } else if (localName(element) !== 'Fallback') for (const child of element.children) visit(child, element)
  }
  visit(parseFragment(xml), undefined)
  return { xml: [...kept.values()].join(''), bookmarks }
}

/** Without the bookmarks that both begin and end in this XML. */
export function withoutWholeBookmarks(xml: string): string {
  const tags = /<w:bookmark(?:Start|End)\s[^>]*\/>/g
  const ids = xml.match(tags)?.map((one) => attrIn(one, 'w:id')) ?? []
  const counts = new Map<string | undefined, number>()
  for (const id of ids) counts.set(id, (counts.get(id) ?? 0) + 1)
  return xml.replace(tags, (one) => (counts.get(attrIn(one, 'w:id')) === 2 ? '' : one))
}

/** A drawing that can stand beside its original, since it has none of the same ids. */
export const copyOf = (file: WordFile, xml: string): string =>
  xml
    .replace(
      /<w:(?:bookmark|commentRange|perm)(?:Start|End) [^>]*\/>|<w:commentReference [^>]*\/>| w14:paraId="\w*"/g,
      '',
    )
    .replace(/(?<=docPr\s+id=")\d+|(?<= w:id=")\d+(?="[^>]* w:author=)/g, () => String(file.newId()))

/** A text box is in the file twice. This makes the copy for older programs the same as the first. */
export function withFallbacks(xml: string): string {
  if (!xml.includes('txbxContent')) return xml
  const root = parseFragment(xml)
  const replacements = within(root, 'AlternateContent').flatMap((element) => {
    const fallback = element.children.find((child) => localName(child) === 'Fallback')
    const [boxes, copies] = [within(element, 'txbxContent'), fallback ? within(fallback, 'txbxContent') : []]
    return boxes.length === copies.length ? copies.map((copy, n) => [copy, outerXml(boxes[n])] as const) : []
  })
  return replaceElements(root.source, replacements).slice(root.start, -'</_>'.length)
}

/** The names of the bookmarks that fields and links in some XML refer to. */
export const referencesIn = (xml: string): Set<string> =>
  new Set(
    [...xml.matchAll(/(?:REF\s(?:\s|<[^>]*>){0,20}|w:anchor="|\\l\s+(?:"|&quot;))([^\s"<&\\]+)/g)].map(
      ([, name]) => name!,
    ),
  )

/** Whether every field that begins or ends in some XML does both there. */
export function hasWholeFields(xml: string): boolean {
  let depth = 0
  for (const [, kind] of xml.matchAll(/fldCharType="(begin|end)"/g)) {
    depth += kind === 'begin' ? 1 : -1
    if (depth < 0) return false
  }
  return depth === 0
}

export const RANGE_TAG = /<w:(bookmark|commentRange|perm)(Start|End)\s[^>]*\/>/g

/** For each range that ends before it begins: its two tags, each with the other. */
export function reversedRanges(xml: string): Map<string, string> {
  const [ends, swaps] = [new Map<string, string>(), new Map<string, string>()]
  for (const [marker, range, side] of xml.matchAll(RANGE_TAG)) {
    const name = range! + attrIn(marker, 'w:id')
    if (side === 'End') ends.set(name, marker)
    else if (ends.has(name)) swaps.set(marker, ends.get(name)!).set(ends.get(name)!, marker)
  }
  return swaps
}
