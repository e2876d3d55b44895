/** The places in a page that a link can lead to, and the anchors that a kind of site gives them. */

import { slug } from 'github-slugger'
import { setIfUndefined } from 'lib0/map'
import type { Node } from 'prosemirror-model'
import { walkNodes } from '../document/blocks.ts'
import { TITLE } from '../document/containers.ts'
import { isAttached, isLiteral, kindOf, proseText } from '../document/literals.ts'
import { attrsOf, keyOf, typeOf } from '../document/node.ts'
import { isFrontMatter, isHeading, roleOf, roleOfMark } from '../document/schema/roles.ts'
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

const ID_IN_BRACES = /(?<=[\s{:*]#)[^\s{}\\]+/g
const ID = /(?<![\w-])(?:id|name)=(?:"([^"]+)"|'([^']+)'|([^\s"'{}>]+))|(?<!\S)(\^[a-zA-Z\d-]+)$/g
const idsIn = (source: string): string[] => [
  ...(source.match(/\{[^{}]*\}/g) ?? []).flatMap((braces) => braces.match(ID_IN_BRACES) ?? []),
  ...[...source.matchAll(ID)].map((match) => match.slice(1).find(Boolean)!),
]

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
  let [mayHaveMore, above] = [false, '']
  const visit = (node: Node): void => {
    const [key, { id: stored, label }] = [keyOf(node), attrsOf(node)]
    const isWhole = roleOf(node) === 'sourceBlock' && !isFrontMatter(node)
    const parts = isWhole ? [node] : node.isTextblock ? node.children.filter(isSource) : []
    const sources = parts.map(inlineText)
    const ids = sources.flatMap(idsIn)
    mayHaveMore ||= sources.some((source) => ADDS_CONTENT.test(source)) || ids.some((id) => id.includes('{'))
    if (isHeading(node)) {
      const [heading, last] = [wordsOf(node), node.lastChild]
      const id = last && isAttached(last) ? idsIn(last.text!).find((one) => one[0] !== '^') : undefined
      all.push({ heading, ...(id && { id }), key })
      above = heading || above
      if (id) ids.splice(ids.lastIndexOf(id), 1)
      mayHaveMore ||= !id && (heading === '' || /\{[{%]/.test(heading))
    } else if (typeOf(node) === TITLE && inlineText(node).startsWith('===')) {
      // MkDocs Material can give a tab an anchor from its title, alone or after that of its heading.
      const title = proseText(node).replace(/:[\w-]+:/g, '')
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
  /** A heading of which the rule leaves nothing is numbered like a repeated one. */
  readonly numbersEmpty?: boolean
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
  /** For each rule that has been needed: each target's anchor, and the target of each folded anchor. */
  private readonly tables: { spelt: Map<Target, string>; found: Map<string, Target> }[] = []
  /** The first heading with each wording. */
  private byWords?: Map<string, Target>

  constructor(
    readonly targets: Targets,
    private readonly slugs: Slugs,
  ) {}

  private tableOf(spelling: number): Anchors['tables'][number] {
    if (this.tables[spelling]) return this.tables[spelling]
    const [spelt, found, counts] = [new Map<Target, string>(), new Map<string, Target>(), new Map<string, number>()]
    for (const { id } of this.targets.all) if (id) counts.set(id, 0)
    if (this.slugs.numbersEmpty) counts.set('', 0)
    for (const target of this.targets.all) {
      const slug = target.id ?? this.slugs.rules[spelling]!(target.heading!)
      let anchor = slug
      while (!target.id && counts.has(anchor)) {
        counts.set(slug, counts.get(slug)! + 1)
        anchor = `${slug}${this.slugs.separator ?? '-'}${counts.get(slug)}`
      }
      if (!target.id) counts.set(anchor, 0)
      spelt.set(target, anchor)
      setIfUndefined(found, this.folded(anchor), () => target)
    }
    this.tables[spelling] = { spelt, found }
    return this.tables[spelling]
  }

  private folded(anchor: string): string {
    return (this.slugs.ignoresCase ? anchor.toLowerCase() : anchor).normalize()
  }

  /** With `byWords`, also as a wiki link names a heading, or the last of a path of headings. */
  find(anchor: string, byWords: boolean): Anchored | undefined {
    const [folded, { rules }] = [this.folded(anchor), this.slugs]
    const first = rules.findIndex((_, spelling) => this.tableOf(spelling).found.has(folded))
    const found = this.tables[first]?.found.get(folded)
    const same = found ? rules.findIndex((_, spelling) => this.tableOf(spelling).spelt.get(found) === anchor) : -1
    const exact = found && { target: found, spelling: Math.max(first, same) }
    if (!byWords || anchor[0] === '^') return exact
    this.byWords ??= new Map(
      this.targets.all
        .flatMap((one) => (one.heading === undefined ? [] : [[loosely(one.heading), one] as const]))
        .reverse(),
    )
    const target = this.byWords.get(loosely(anchor.split('#').at(-1)!))
    // One word in lower case is both, and is taken for a slug unless the heading is written so.
    const isSlug = same >= 0 && found!.heading !== anchor
    return target && !isSlug ? { target, spelling: 'words' } : exact
  }

  spell({ target, spelling }: Anchored): string {
    return spelling === 'words'
      ? asWikiAnchor(target.heading ?? target.id!)
      : this.tableOf(spelling < this.slugs.rules.length ? spelling : 0).spelt.get(target)!
  }
}
