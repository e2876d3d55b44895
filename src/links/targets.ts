/** The places in a page that a link can lead to, and the anchors that a kind of site gives them. */
import { slug } from 'github-slugger'
import type { Node } from 'prosemirror-model'
import { walkNodes } from '../document/blocks.ts'
import { TITLE } from '../document/containers.ts'
import { isAttached, isLiteral, kindOf, proseText } from '../document/literals.ts'
import { attrsOf, keyOf, typeOf } from '../document/node.ts'
import { isHeading, roleOf, roleOfMark } from '../document/schema/roles.ts'
import { inlineText } from '../document/text.ts'
import { WIKI_LINK } from '../document/visible.ts'

export interface Target {
  /** A heading's words, without markup. */
  readonly heading?: string
  /** The id that it was given, with `^` before a block id. A heading with one has no slug. */
  readonly id?: string
  /** Which of its block's ids it is, if that id can change. */
  readonly part?: string
  /** Of its block. Only for a document that is open. */
  readonly key?: number | undefined
}

export interface Targets {
  readonly all: readonly Target[]
  /** A template, an include or a component may add more. */
  readonly mayHaveMore: boolean
}

const ID =
  /(?<=\{[^{}]*?)(?<![^\s{:*])#([^\s{}\\]+)(?=[^{}]*\})|(?<![\w-])(?:id|name)=(?:"([^"]+)"|'([^']+)'|([^\s"'{}>]+))|(?<!\S)(\^[a-zA-Z\d-]+)$/g
const idsIn = (source: string): string[] =>
  source.length > 20_000 && source.includes('{')
    ? []
    : [...source.matchAll(ID)].map((match) => match.slice(1).find(Boolean)!)

const ADDS_CONTENT =
  /\{%-? *(?:include|for)\b|\{\{[<%] *(?:include|readfile)|8<-|<!--@include|<!-- md:(?:option|setting)|^import .*\.mdx?["']|^::: +\w+\.\w/m
const isSource = (node: Node): boolean => node.marks.some((mark) => roleOfMark(mark) === 'source')

function wordsOf(heading: Node): string {
  const shown = (node: Node): string =>
    isLiteral(node) && !kindOf(node)
      ? inlineText(node).replace(WIKI_LINK, (_, _embed, target, alias) => alias ?? target)
      : isSource(node)
        ? ''
        : inlineText(node)
  return heading.children.some(isSource) ? heading.children.map(shown).join('').trim() : inlineText(heading)
}

export function targetsIn(nodes: readonly Node[]): Targets {
  const all: Target[] = []
  let mayHaveMore = false
  const visit = (node: Node): void => {
    const [key, { id: stored, label }] = [keyOf(node), attrsOf(node)]
    const isWhole = roleOf(node) === 'sourceBlock' && typeOf(node) !== 'frontMatter'
    const parts = isWhole ? [node] : node.isTextblock ? node.children.filter(isSource) : []
    const sources = parts.map(inlineText)
    const ids = sources.flatMap(idsIn)
    mayHaveMore ||= sources.some((source) => ADDS_CONTENT.test(source)) || ids.some((id) => id.includes('{'))
    if (isHeading(node)) {
      const [heading, last] = [wordsOf(node), node.lastChild]
      const id = last && isAttached(last) ? idsIn(last.text!).find((one) => one[0] !== '^') : undefined
      all.push({ heading, ...(id && { id }), key })
      if (id) ids.splice(ids.lastIndexOf(id), 1)
      mayHaveMore ||= !id && (heading === '' || /\{[{%]/.test(heading))
    } else if (typeOf(node) === TITLE && inlineText(node).startsWith('===')) {
      // MkDocs Material can give a tab an anchor from its title, alone or after that of its heading.
      const [title, above] = [
        proseText(node).replace(/:[\w-]+:/g, ''),
        all.findLast(({ heading }) => heading)?.heading ?? '',
      ]
      all.push(
        { id: slug(title.trim()), key, part: 'tab' },
        { id: `${slug(above)}-${slug(title.trim())}`, key, part: 'tab in section' },
      )
    }
    if (typeOf(node) === 'footnoteDefinition') ids.push(`fn:${label}`, `fn-${label}`, `fn${label}`)
    for (const id of typeof stored === 'string' ? [stored, ...ids] : ids) all.push({ id, key })
  }
  for (const node of nodes) walkNodes(node, visit)
  return { all, mayHaveMore }
}

/** How a kind of site makes an anchor of a heading. */
export interface Slugs {
  /** The first is the usual one. The others are what a setting that Stet cannot see would give. */
  readonly rules: readonly ((heading: string) => string)[]
  /** What stands before the number of a repeated heading. */
  readonly separator?: string
  readonly ignoresCase?: boolean
}

/** A wiki link names a heading by its words, whatever their case and punctuation. */
const loosely = (text: string): string =>
  text
    .toLowerCase()
    .replace(/[\s!"#$%&()*+,./:;<=>?@[\\\]^`{|}~]+/g, ' ')
    .trim()
export const asWikiAnchor = (heading: string): string =>
  heading
    .replace(/[#|^[\]\\:]|%%/g, ' ')
    .replace(/\s+/g, ' ')
    .trim()

/** One of a target's anchors: that of a rule, by its index, or its words. */
export interface Anchored {
  readonly target: Target
  readonly spelling: number | 'words'
}

export class Anchors {
  private readonly found = new Map<string, Anchored>()
  private readonly spelt = new Map<Target, string[]>()

  constructor(
    readonly targets: Targets,
    private readonly slugs: Slugs,
  ) {
    slugs.rules.forEach((rule, spelling) => {
      const counts = new Map(targets.all.flatMap(({ id }) => (id ? [[id, 0]] : [])))
      for (const target of targets.all) {
        const slug = target.id ?? rule(target.heading!)
        let anchor = slug
        while (!target.id && counts.has(anchor)) {
          counts.set(slug, counts.get(slug)! + 1)
          anchor = `${slug}${slugs.separator ?? '-'}${counts.get(slug)}`
        }
        counts.set(anchor, counts.get(anchor) ?? 0)
        this.spelt.set(target, [...(this.spelt.get(target) ?? []), anchor])
        if (!this.found.has(this.folded(anchor))) this.found.set(this.folded(anchor), { target, spelling })
      }
    })
  }

  private folded(anchor: string): string {
    return (this.slugs.ignoresCase ? anchor.toLowerCase() : anchor).normalize()
  }

  /** With `byWords`, also as a wiki link names a heading, or the last of a path of headings. */
  find(anchor: string, byWords: boolean): Anchored | undefined {
    const found = this.found.get(this.folded(anchor))
    const exact = found && {
      ...found,
      spelling: Math.max(found.spelling as number, this.spelt.get(found.target)!.indexOf(anchor)),
    }
    if (!byWords || anchor[0] === '^') return exact
    const wanted = loosely(anchor.split('#').at(-1)!)
    const target = this.targets.all.find(({ heading }) => heading !== undefined && loosely(heading) === wanted)
    // One word in lower case is both, and is taken for a slug unless the heading is written so.
    const isSlug = exact && exact.target.heading !== anchor && this.spelt.get(exact.target)!.includes(anchor)
    return target && !isSlug ? { target, spelling: 'words' } : exact
  }

  spell({ target, spelling }: Anchored): string {
    return spelling === 'words'
      ? asWikiAnchor(target.heading ?? target.id!)
      : (this.spelt.get(target)![spelling] ?? this.spelt.get(target)![0]!)
  }
}
