/** Accepting and rejecting tracked changes, in the XML. */

import type { Node } from 'prosemirror-model'
import { withTick } from './bindings.ts'
import { type Change, otherParts, tagsIn } from './changes.ts'
import type { WordFile } from './file.ts'
import { leftoversOf, withFallbacks, withoutWholeBookmarks } from './markers.ts'
import { withMarkersMoved } from './moved-markers.ts'
import { keptOf, withKept } from './nodes.ts'
import { withProperties } from './properties.ts'
import { bookmarksLost, warnOfLostBookmarks, withRangesInOrder } from './ranges.ts'
import { wordsIn } from './read-inline.ts'
import { rewriteStories, withoutLostNotes } from './stories.ts'
import {
  attrIn,
  childNamed,
  type Element,
  innerXml,
  mapContent,
  outerXml,
  parseFragment,
  parseXml,
  startTag,
  tag,
  withContent,
} from './xml.ts'

export type Verdict = 'accepted' | 'rejected'

/** What stays beside the earlier properties when a change to them is rejected. */
const APART = /^w:(?:ins|del|moveFrom|moveTo|rPr|sectPr|\w+erReference|cell(?:Ins|Del|Merge))$/
const STORY = /^w:(?:body|tc|hdr|ftr|footnote|endnote|comment|txbxContent)$/
const RANGE_END = /<w:(?:move|customXml)\w+RangeEnd\s[^>]*>/g
const TOUCHING = /<\/w:tbl>(?=\s*<w:tbl[\s>])/g
const VISIBLE = /<w:(?:t|delText|drawing|pict|object|sym|tab|br|\w+noteReference)[\s/>]|<m:t[\s>]/
const MERGES: Record<string, string> = { rest: tag('w:vMerge', { 'w:val': 'restart' }), cont: tag('w:vMerge') }

/** Where the tag that ends the last paragraph begins, or -1. */
function lastParagraphIn(xml: string): number {
  const end = xml.lastIndexOf('</w:p>')
  const empty = [...xml.slice(end + 1).matchAll(/<w:p(?:\s[^>]*)?\/>/g)].at(-1)
  return empty ? end + 1 + empty.index : end
}

const endsInParagraph = (xml: string): boolean => lastParagraphIn(xml) > xml.lastIndexOf('</w:tbl>')

class Decider {
  /** What goes to the start of the next paragraph: the content of one whose end is gone, and markers. */
  private carried = ''
  private readonly rangeIds: Set<string | undefined>
  private readonly going: RegExp

  constructor(
    private readonly tags: ReadonlySet<string>,
    private readonly verdict: Verdict,
  ) {
    this.rangeIds = new Set([...tags].filter((one) => one.includes('RangeStart')).map((one) => attrIn(one, 'w:id')))
    this.going =
      verdict === 'accepted'
        ? /^w:(?:del|moveFrom|cellDel|customXml(?:Del|MoveFrom)RangeStart)$/
        : /^w:(?:ins|moveTo|cellIns|customXml(?:Ins|MoveTo)RangeStart)$/
  }

  readonly isConcerned = (xml: string): boolean =>
    tagsIn(xml).some((one) => this.tags.has(one)) ||
    !!xml.match(RANGE_END)?.some((end) => this.rangeIds.has(attrIn(end, 'w:id')))

  readonly decide = (xml: string): string => {
    const root = parseXml(xml)
    return xml.slice(0, root.from) + this.write(root) + xml.slice(root.to)
  }

  private isChosen(element: Element | undefined): element is Element {
    return element !== undefined && this.tags.has(startTag(element))
  }

  /** Whether these properties say that what has them is to go. */
  private goes(properties: Element | undefined): boolean {
    return !!properties?.children.some((child) => this.going.test(child.name) && this.isChosen(child))
  }

  /** A tracked content control has a range around its start and one around its end. Tracked words in it are not that. */
  private marksControl(element: Element | undefined): boolean {
    return !!element?.children.some(
      (child) => child.name.startsWith('w:customXml') && this.going.test(child.name) && this.isChosen(child),
    )
  }

  private removed(element: Element): string {
    this.carried += this.content(parseXml(`<_>${leftoversOf(outerXml(element), false).xml}</_>`))
    return ''
  }

  private take(): string {
    const { carried } = this
    this.carried = ''
    return carried
  }

  private content(element: Element): string {
    return mapContent(element, (child) => this.write(child, element))
  }

  private write(element: Element, parent?: Element): string {
    const { name, children } = element
    if (/^w:(?:move|customXml)\w+RangeEnd$/.test(name))
      return this.rangeIds.has(element.attrs['w:id']) ? '' : outerXml(element)
    if (this.isChosen(element)) return /^w:(?:ins|del|moveFrom|moveTo)$/.test(name) ? this.runs(element) : ''
    if (name === 'w:p') return this.paragraph(element, parent)
    if (children.length === 0 || name === 'mc:Fallback') return outerXml(element)
    const properties = childNamed(element, `${name}Pr`)
    if (name === 'w:tr' || name === 'w:tc' ? this.goes(properties) : this.goes(childNamed(properties, 'm:ctrlPr')))
      return this.removed(element)
    if ((name === 'w:numPr' || name === 'm:r') && this.goes(element)) return ''
    if (name === 'w:sdt' && this.marksControl(childNamed(element, 'w:sdtContent')) && this.marksControl(parent))
      return this.content(childNamed(element, 'w:sdtContent')!)
    const earlier = childNamed(element, `${name}Change`)
    if (this.verdict === 'rejected' && this.isChosen(earlier)) return this.reverted(element, earlier)
    if (STORY.test(name)) return this.story(element)
    const content = this.content(element)
    if (content === innerXml(element)) return outerXml(element)
    const needed = {
      'w:tbl': /<w:tr[\s>]/,
      'w:tr': /<w:tc[\s>]/,
      'w:hyperlink': /</,
      'w:fldSimple': /</,
      'm:oMath': /</,
      'm:oMathPara': /<m:oMath[\s>]/,
    }[name]
    if (
      needed?.test(content) === false ||
      (name === 'w:sdt' && /<w:sdtContent><\/w:sdtContent>$/.test(content) && parent?.name !== 'w:p')
    )
      return this.removed(parseXml(withContent(element, content)))
    if (name === 'w:sdt') return withTick(withContent(element, content), wordsIn(parseFragment(content)))
    if (name === 'w:tcPr') return this.merged(element, withContent(element, content))
    if (content === '' && /^w:(?:r|p|tr)Pr$/.test(name) && !parent?.name.endsWith('Change')) return ''
    return name === 'mc:AlternateContent' ? withFallbacks(withContent(element, content)) : withContent(element, content)
  }

  private runs(change: Element): string {
    if (this.going.test(change.name)) return this.removed(change) + this.take()
    const restored = (run: Element): string =>
      withContent(
        run,
        mapContent(run, (child) =>
          /^w:del(?:Instr)?Text$/.test(child.name)
            ? withContent({ ...child }, innerXml(child)).replace(/(?<=^<w:|<\/w:)del(Instr)?Text/g, (_, code) =>
                code ? 'instrText' : 't',
              )
            : this.write(child, run),
        ),
      )
    const write = (child: Element): string =>
      child.name === 'w:r'
        ? restored(child)
        : /^w:(?:sdt|sdtContent|smartTag|customXml)$/.test(child.name)
          ? withContent(child, mapContent(child, write))
          : this.write(child, change)
    return mapContent(change, write)
  }

  private reverted(properties: Element, change: Element): string {
    const earlier = childNamed(change, properties.name)?.children ?? []
    const apart = properties.children.filter(({ name }) => APART.test(name))
    const own = earlier.filter(({ name }) => !APART.test(name))
    const isFirst = properties.name === 'w:rPr' || properties.name === 'w:sectPr'
    const content = (isFirst ? [...apart, ...own] : [...own, ...apart])
      .map((child) => this.write(child, properties))
      .join('')
    return content || !/^w:(?:r|p|tr|tc)Pr$/.test(properties.name) ? withContent(properties, content) : ''
  }

  private merged(properties: Element, xml: string): string {
    const merge = childNamed(properties, 'w:cellMerge')
    if (!this.isChosen(merge)) return xml
    return withProperties(xml, 'w:tcPr', {
      'w:vMerge': MERGES[merge.attrs[this.verdict === 'accepted' ? 'w:vMerge' : 'w:vMergeOrig'] ?? ''] ?? '',
    })
  }

  /** A paragraph whose end goes joins the next. If none follows, it stays unless it is empty. */
  private paragraph(paragraph: Element, parent: Element | undefined): string {
    const [carried, properties] = [this.take(), childNamed(paragraph, 'w:pPr')]
    if (!carried && !this.isConcerned(outerXml(paragraph))) return outerXml(paragraph)
    const content =
      carried + mapContent(paragraph, (child) => (child === properties ? '' : this.write(child, paragraph)))
    const isEmpty = (): boolean => !VISIBLE.test(content)
    const isJoined = (): boolean => this.followerOf(paragraph, parent)?.name === 'w:p' || isEmpty()
    if (!this.goes(childNamed(properties, 'w:rPr')) || !isJoined())
      return withContent(paragraph, (properties ? this.write(properties, paragraph) : '') + content)
    // In the next paragraph, a deleted one's bookmarks would make cross-references lead to the wrong clause.
    this.carried = this.verdict === 'accepted' && isEmpty() ? withoutWholeBookmarks(content) : content
    return ''
  }

  private readonly followers = new Map<Element, Element | undefined>()

  private followerOf(block: Element, parent: Element | undefined): Element | undefined {
    if (!this.followers.has(block)) {
      const blocks = parent?.children.filter(({ name }) => /^w:(?:p|tbl|sdt|customXml|altChunk)$/.test(name)) ?? []
      for (const [n, one] of blocks.entries()) this.followers.set(one, blocks[n + 1])
    }
    return this.followers.get(block)
  }

  /** A story keeps what is left over in it, and ends in a paragraph. */
  private story(story: Element): string {
    const outer = story.name === 'w:tc' ? '' : this.take()
    const section = childNamed(story, 'w:sectPr')
    let content = mapContent(story, (child) => (child === section ? '' : this.write(child, story)))
    // Word joins tables that touch.
    if (innerXml(story).search(TOUCHING) < 0) content = content.replace(TOUCHING, '$&<w:p/>')
    const end = content.lastIndexOf('</w:p>')
    const lastParagraph = lastParagraphIn(content)
    // Only a part of the body is given, which may end in a table.
    const isOpen = endsInParagraph(innerXml(story)) && !endsInParagraph(content)
    if (isOpen || (this.carried && lastParagraph !== end)) content += tag('w:p', {}, this.take())
    else if (this.carried) content = content.slice(0, end) + this.take() + content.slice(end)
    this.carried = outer
    return withContent(story, content + (section ? this.write(section, story) : ''))
  }
}

export function decide(
  file: WordFile,
  doc: Node,
  changes: readonly Change[],
  verdict: Verdict,
  warn?: (message: string) => void,
): Node {
  const tags = new Set(changes.flatMap((change) => [...change.tags]))
  const decider = new Decider(tags, verdict)
  const marked = verdict === 'accepted' ? withMarkersMoved(doc, changes) : doc
  const rewritten = withoutLostNotes(doc, rewriteStories(file, marked, decider.isConcerned, decider.decide))
  const result = marked === doc ? rewritten : withRangesInOrder(file, rewritten)
  if (warn) warnOfLostBookmarks(bookmarksLost(doc, result), result, warn)
  const elsewhere = otherParts(file).flatMap((part) => tagsIn(file.parts.text(part)).filter((one) => tags.has(one)))
  if (elsewhere.length === 0) return result
  return withKept(result, {
    decided: { ...keptOf(doc).decided, ...Object.fromEntries(elsewhere.map((one) => [one, verdict])) },
  })
}

/** Carries out the decisions on changes that are in no block. */
export function decideOtherParts(file: WordFile, decided: Readonly<Record<string, Verdict>>): void {
  for (const verdict of ['accepted', 'rejected'] as const) {
    const decider = new Decider(new Set(Object.keys(decided).filter((one) => decided[one] === verdict)), verdict)
    for (const part of otherParts(file))
      if (decider.isConcerned(file.parts.text(part))) file.parts.set(part, decider.decide(file.parts.text(part)))
  }
}
