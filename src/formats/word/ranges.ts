/** Bookmarks and comment ranges across a whole document, after blocks have moved or gone. */
import type { Node } from 'prosemirror-model'
import { quote } from '../../document/errors.ts'
import type { WordFile } from './file.ts'
import { RANGE_TAG, referencesIn, reversedRanges } from './markers.ts'
import { changedChildren, rewriteStories } from './stories.ts'
import { blocksXml } from './write.ts'
import { attrIn } from './xml.ts'

/** A move can put a range's end before its start. The two then swap places. */
export function withRangesInOrder(file: WordFile, doc: Node): Node {
  const swaps = reversedRanges(blocksXml(doc.children))
  const swapped = (xml: string): string => xml.replace(RANGE_TAG, (marker) => swaps.get(marker) ?? marker)
  return swaps.size > 0 ? rewriteStories(file, doc, (xml) => swapped(xml) !== xml, swapped) : doc
}

/** The names of the bookmarks that `before` has and `after` lacks. */
export function bookmarksLost(before: Node, after: Node): Set<string> {
  const [old, now] = changedChildren(before, after).map(
    (nodes) =>
      new Set(
        blocksXml(nodes)
          .match(/<w:bookmarkStart [^>]*>/g)
          ?.map((one) => attrIn(one, 'w:name') ?? ''),
      ),
  )
  return new Set([...old!].filter((name) => !now!.has(name)))
}

export function warnOfLostBookmarks(names: ReadonlySet<string>, doc: Node, warn: (message: string) => void): void {
  if (names.size === 0) return
  const referred = referencesIn(blocksXml(doc.children).replace(/<w:del [^>]*[^/]>.*?<\/w:del>/gs, ''))
  for (const name of names)
    if (referred.has(name))
      warn(
        `A cross-reference or a link leads to the removed text (the bookmark ${quote(name)}). Word will show an error in its place when it is updated.`,
      )
}
