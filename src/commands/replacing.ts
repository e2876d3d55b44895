/** Literal replacement text as edits of only the words that differ. */

import type { Mark, Node } from 'prosemirror-model'
import { quote } from '../document/errors.ts'
import { asTyped, type Match, matcherFor, type Query } from '../document/find.ts'
import { inCaseOf } from '../document/letter-case.ts'
import { isLiteral } from '../document/literals.ts'
import { asNewText } from '../document/new-text.ts'
import { attrsOf, createNode, createText, isCarrier, typeOf, withAttrs, withChildren } from '../document/node.ts'
import { type Found, withGroups } from '../document/patterns.ts'
import { isCodeBlock, isFrontMatter, roleOf } from '../document/schema/roles.ts'
import type { Gap } from '../document/sequence.ts'
import {
  editText,
  inlineEdges,
  inlineText,
  type Leaf,
  leavesOf,
  overlapping,
  type Span,
  type TextEdit,
} from '../document/text.ts'
import { isMarkupBlock, partsBetween } from '../document/visible.ts'
import { narrow, sizedWords, type Word, wordDifferences } from '../document/words.ts'
import { invalid } from './command.ts'
import type { Draft } from './draft.ts'

/** Text as nodes. Outside code, a line feed is a hard break. */
export function literalText(draft: Draft, literal: string, marks: readonly Mark[], inCode: boolean): Node[] {
  const lines = inCode ? [literal] : literal.split(/\r?\n/)
  const storedMarks = marks.filter((mark) => !isCarrier(mark) && !draft.schema.traits.marksOnlyText)
  const lineBreak = (): Node => createNode('inline', { type: draft.schema.nodes.require('hardBreak') }, [], storedMarks)
  return lines.flatMap((line, i) => [...(i > 0 ? [lineBreak()] : []), ...(line ? [createText(line, marks)] : [])])
}

/** An atom that shows words of its own, such as a mention or a formula. */
const isLabelled = ({ node, from, to }: Leaf): boolean => !node.isText && to > from && roleOf(node) !== 'hardBreak'
const isFormula = (leaf: Leaf | undefined): leaf is Leaf => !!leaf && roleOf(leaf.node) === 'inlineMath'

/** Where the replacement repeats the labels of these atoms, in order. Each atom is used once. */
function repeatedAtoms(atoms: readonly Leaf[], replacement: string): Leaf[] {
  const repeated: Leaf[] = []
  for (const { node } of atoms) {
    const isFree = (span: Span): boolean => !repeated.some((other) => other.from < span.to && span.from < other.to)
    const span = matcherFor({ find: inlineText(node), wholeWord: true })(replacement)?.find(isFree)
    if (span) repeated.push({ ...span, node })
  }
  return repeated.sort((a, b) => a.from - b.from)
}

/** A formula's text can be edited. Any other atom's cannot: the atom can only stay or go. */
export function canReplace({ cutsAtom, inAtom }: Match, replacement: string): boolean {
  if (isFormula(inAtom)) return true
  if (cutsAtom) return false
  return !inAtom || !isLabelled(inAtom) || replacement === '' || repeatedAtoms([inAtom], replacement).length > 0
}

/** The words of `text`, which also end at `edges`. Each of `atoms` is one word. */
function wordsAround(
  text: string,
  atoms: readonly Leaf[],
  edges: readonly number[],
  tokenFor?: (word: string) => string,
): Word[] {
  const cuts = [...new Set([0, ...edges, ...atoms.flatMap(({ from, to }) => [from, to]), text.length])].sort(
    (a, b) => a - b,
  )
  const atomAt = new Map(atoms.map((atom) => [atom.from, atom]))
  return cuts.slice(1).flatMap((to, i) => {
    const atom = atomAt.get(cuts[i]!)
    return atom
      ? { token: `\ufffc${inlineText(atom.node)}`, size: to - cuts[i]! }
      : sizedWords(text.slice(cuts[i], to), tokenFor)
  })
}

export interface Replacement {
  readonly match: Match
  readonly find: string
  readonly replace: string
}

class Replacer {
  private readonly leaves: Leaf[]
  private readonly edges: number[]

  constructor(
    private readonly draft: Draft,
    private readonly textblock: Node,
  ) {
    this.leaves = leavesOf(textblock)
    this.edges = inlineEdges(textblock)
  }

  /** Each new word takes the formatting of the word it replaces. */
  edits({ match, find, replace: replacement }: Replacement): TextEdit[] {
    const { draft } = this
    const found = inlineText(this.textblock).slice(match.from, match.to)
    const leaves = overlapping(this.leaves, match).map(({ node, from, to }) => ({
      node,
      from: from - match.from,
      to: to - match.from,
    }))
    const atoms = leaves.filter(isLabelled)
    const repeated = repeatedAtoms(atoms, replacement)
    const edges = this.edges.filter((edge) => edge > match.from && edge < match.to).map((edge) => edge - match.from)
    const gaps = wordDifferences(
      wordsAround(found, atoms, edges, asTyped(find)),
      wordsAround(replacement, repeated, []),
    )

    const removed = gaps.flatMap(({ fromA, toA }) =>
      overlapping(atoms, { from: fromA, to: toA }).map(({ node }) => node),
    )
    const edits = gaps.map((wide): TextEdit => {
      const replaced = overlapping(leaves, { from: wide.fromA, to: wide.toA })
      const arriving = overlapping(repeated, { from: wide.fromB, to: wide.toB }).map((atom) => {
        const index = removed.findIndex((node) => inlineText(node) === inlineText(atom.node))
        return { ...atom, node: removed.splice(index, 1)[0]! }
      })
      // Within a word, letters keep their own formatting only if the word has several.
      const isMixed = replaced.length > 1 && arriving.length === 0 && !replaced.some(isLabelled)
      const gap = isMixed ? narrow(found, replacement, wide) : wide
      const host = gap.fromA === gap.toA && gap.fromA > 0 ? gap.fromA - 1 : gap.fromA
      return {
        from: match.from + gap.fromA,
        to: match.from + gap.toA,
        host: match.from + host,
        insert: (marks) => asNewText(this.nodes(replacement, gap, arriving, marks), this.textblock, draft.schema),
      }
    })
    for (const node of removed)
      draft.warn(`The ${typeOf(node)} ${quote(inlineText(node))} was removed with the text. text.insert adds one.`)
    return edits
  }

  /** The one edit for all the matches inside a formula. */
  formulaEdit(formula: Leaf, replacements: readonly Replacement[]): TextEdit {
    const splice = (latex: string, { match: { from, to }, replace }: Replacement): string =>
      latex.slice(0, from - formula.from) + replace + latex.slice(to - formula.from)
    const latex = replacements.reduceRight(splice, String(attrsOf(formula.node).latex))
    return {
      from: formula.from,
      to: formula.to,
      host: formula.from,
      insert: () => (latex ? [withAttrs(formula.node, { latex })] : []),
    }
  }

  private nodes(replacement: string, { fromB, toB }: Gap, atoms: readonly Leaf[], marks: readonly Mark[]): Node[] {
    const deletion = marks.map(typeOf).find((type) => /delet/i.test(type))
    if (deletion && toB > fromB) this.draft.warn(`The new text is marked ${deletion}, like the text it replaces.`)
    const text = (from: number, to: number): Node[] =>
      literalText(this.draft, replacement.slice(from, to), marks, isCodeBlock(this.textblock))
    const beforeAtoms = atoms.flatMap((atom, i) => [...text(atoms[i - 1]?.to ?? fromB, atom.from), atom.node])
    return [...beforeAtoms, ...text(atoms.at(-1)?.to ?? fromB, toB)]
  }
}

/** New words between the tags of raw HTML or MDX must not become markup. A quote that includes markup edits the source. */
function asMarkupText({ find, replace }: Replacement, { schema }: Draft): string {
  const special = schema.hints.dialect === 'mdx' ? /[<{]|&(?=#?\w+;)/g : /<(?=[a-z/!?])|&(?=#?\w+;)/gi
  return replace.replace(special, (character) =>
    character !== '&' && find.includes(character) ? character : ({ '<': '&lt;', '&': '&amp;' }[character] ?? '&#123;'),
  )
}

const seenText = ({ block, unseen = [], ...span }: Match): string =>
  partsBetween(span, unseen)
    .map(({ from, to }, n) => inlineText(block.node).slice(from, to) + (unseen[n]?.shown ?? ''))
    .join('')

/** A replacement for each part of the match between the things that a reader does not see, so that those stay. */
function aroundUnseen(whole: Replacement): Replacement[] {
  const { match, replace } = whole
  if (!match.unseen?.length) return [whole]
  const gaps = wordDifferences(sizedWords(seenText(match), asTyped(whole.find)), sizedWords(replace))
  let offset = 0
  const staying = match.unseen.flatMap((unseen, n) => {
    const from = offset + unseen.from - (match.unseen![n - 1]?.to ?? match.from)
    const to = from + unseen.shown.length
    offset = to
    const gap = gaps.findLast(({ fromA, toA }) => fromA < to || (toA === fromA && fromA === from && from < to))
    // A soft hyphen or a line ending goes with the words that it is in.
    if (gap && gap.toA > from) return unseen.isSyntax ? { unseen, from: gap.toB, to: gap.toB } : []
    const shift = gap ? gap.toB - gap.toA : 0
    return { unseen, from: from + shift, to: to + shift }
  })
  const replacing = partsBetween({ from: 0, to: replace.length }, staying)
  return partsBetween(
    match,
    staying.map(({ unseen }) => unseen),
  ).flatMap((span, n) => {
    const piece = replace.slice(replacing[n]!.from, replacing[n]!.to)
    return span.to > span.from || piece ? { ...whole, match: { ...match, ...span }, replace: piece } : []
  })
}

export interface ReplaceArgs extends Query {
  readonly replace: string
}

/** What a command's arguments put in place of some text that they found. */
export function textFor({ replace, keepCase }: ReplaceArgs, found: string, groups: Found['groups']): string {
  const text = groups ? withGroups(replace, groups) : replace
  return keepCase ? inCaseOf(found, text) : text
}

export function replacementFor(args: ReplaceArgs, match: Match): Replacement {
  if (!args.regex && !args.keepCase) return { find: args.find, replace: args.replace, match }
  const found = seenText(match)
  return { find: args.regex ? found : args.find, replace: textFor(args, found, match.groups), match }
}

/** A wiki link has no escapes. A quote that includes its syntax edits that. */
function assertWikiLinksWhole(textblock: Node, replacements: readonly Replacement[]): void {
  const risky = replacements.filter(({ find, replace }) => /[[\]\n]/.test(replace) && !/[[\]]/.test(find))
  const links =
    risky.length > 0
      ? leavesOf(textblock).filter(({ node }) => isLiteral(node) && /^!?\[\[/.test(inlineText(node)))
      : []
  if (risky.some(({ match }) => overlapping(links, match).length > 0))
    throw invalid('replace', 'A wiki link cannot hold a bracket or a line break.')
}

/** The textblock of these matches, which are sorted, with each replaced. */
export function replaceEach(draft: Draft, given: readonly Replacement[]): Node {
  const { node } = given[0]!.match.block
  const replacements = given.flatMap(aroundUnseen)
  if (isFrontMatter(node) && draft.options.source) {
    const edits = replacements.map(({ match, replace }) => ({ ...match, replace }))
    return withChildren(
      node,
      literalText(draft, draft.options.source.replaceInFrontMatter(inlineText(node), edits), [], true),
    )
  }
  if (draft.schema.traits.keepsSource) assertWikiLinksWhole(node, replacements)
  const replacer = new Replacer(draft, node)
  const edits = replacements.flatMap((replacement, i) => {
    const formula = replacement.match.inAtom
    const isInMarkup = isMarkupBlock(node) && replacement.match.zone === 'prose'
    if (!isFormula(formula))
      return replacer.edits(isInMarkup ? { ...replacement, replace: asMarkupText(replacement, draft) } : replacement)
    const isInIt = (other: Replacement | undefined): boolean => other?.match.inAtom?.from === formula.from
    return isInIt(replacements[i - 1]) ? [] : replacer.formulaEdit(formula, replacements.filter(isInIt))
  })
  return editText(node, edits)
}
