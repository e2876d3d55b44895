/** Whether some text of a block is prose, or what else it is. */

import type { Node } from 'prosemirror-model'
import { isLiteral } from './literals.ts'
import { isCodeBlock, isCodeMark, isFrontMatter, roleOf } from './schema/roles.ts'
import { inlineText, type Leaf, leavesOf, overlapping, type Span } from './text.ts'
import { isMarkupBlock, WIKI_LINK } from './visible.ts'

/** `titles` are the titles and descriptions in front matter, and `aliases` the words that wiki links show. */
export const ZONES = ['prose', 'code', 'urls', 'titles', 'aliases'] as const
export type Zone = (typeof ZONES)[number]

/** Those two stand in source, so `code` has them too. */
export const isIn = (zones: readonly Zone[], zone: Zone): boolean =>
  zones.includes(zone) || (zones.includes('code') && (zone === 'titles' || zone === 'aliases'))

const URL_IN_TEXT = /\b(?:[a-z][a-z\d+.-]{1,20}:\/\/|www\.|mailto:)[^\s<>]*[^\s<>.,;:!?)'"’”]/gi

const NOT_PROSE =
  /<(script|style|pre|code)\b[\s\S]*?(?:<\/\1>|$)|<[/!?a-z][^<>]*>?|\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*\}|\{[^{}]*\}|`[^`]*`|^(?::{3,}|!!!|\?{3}\+?) *\w*|&#?\w+;|\]\([^()\s]*/gi
/** The value of such a key, with the lines that continue it. */
const TITLE =
  /(?<=^([ \t]*)(?:- )?\w*(?:title|description|summary|sidebar_label|tagline)[ \t]*[:=]).*(?:\n\1[ \t]+(?![\w-]+:\s).*)*/gim

const spansOf = (pattern: RegExp, text: string): Span[] =>
  [...text.matchAll(pattern)].map(({ index, 0: found }) => ({ from: index, to: index + found.length }))

const isCode = ({ node }: Leaf): boolean => roleOf(node) === 'inlineMath' || node.marks.some(isCodeMark)

export class Zones {
  readonly leaves: Leaf[]
  private readonly urls: Span[]
  private readonly code: Span[]
  /** What is inside code, and has a zone of its own. */
  private readonly named: Span[]
  private readonly name: Zone

  constructor(textblock: Node) {
    const text = inlineText(textblock)
    this.leaves = leavesOf(textblock)
    this.urls = spansOf(URL_IN_TEXT, text)
    const hasTags = isMarkupBlock(textblock) && !/^\s*(?:import|export)\s/.test(text)
    const whole = [{ from: 0, to: text.length }]
    this.code = hasTags ? spansOf(NOT_PROSE, text) : isCodeBlock(textblock) ? whole : this.leaves.filter(isCode)
    this.name = isFrontMatter(textblock) ? 'titles' : 'aliases'
    this.named = this.name === 'titles' ? spansOf(TITLE, text) : this.leaves.flatMap(aliasesIn)
  }

  get notProse(): Span[] {
    return [...this.code, ...this.urls]
  }

  /** The zone of a match, given the parts of it that a reader sees. */
  of(parts: readonly Span[]): Zone {
    const inCode = parts.filter((part) => part.to > part.from && overlapping(this.code, part).length > 0)
    const isNamed = (part: Span): boolean =>
      overlapping(this.named, part).some(({ from, to }) => from <= part.from && part.to <= to)
    const inUrl = parts.some((part) => overlapping(this.urls, part).length > 0)
    if (inCode.length > 0) return inCode.every(isNamed) && !inUrl ? this.name : 'code'
    return inUrl ? 'urls' : 'prose'
  }
}

function aliasesIn({ node, from }: Leaf): Span[] {
  return [...(isLiteral(node) && node.isText ? node.text!.matchAll(WIKI_LINK) : [])].flatMap(({ indices }) => {
    const alias = indices!.groups!.alias
    return alias ? { from: from + alias[0], to: from + alias[1] } : []
  })
}
