/** One version of a Markdown file: its bytes, its blocks, and where each begins. An edit parses only near the change. */

import type { Node } from 'prosemirror-model'
import { type Block, blockAt, blocksIn, childOf, pathOf, type Range, rootOf, walkNodes } from '../../document/blocks.ts'
import { compareChildren } from '../../document/changes.ts'
import { hasClosing } from '../../document/containers.ts'
import { definitionsIn, labelsUsedIn, nameOf } from '../../document/definitions.ts'
import { orRefusal, StetError } from '../../document/errors.ts'
import { reconcile } from '../../document/matching.ts'
import { attrsOf, createNode, type Markup, markupOf, typeOf, withChildren } from '../../document/node.ts'
import { isCodeBlock } from '../../document/schema/roles.ts'
import { firstIndex } from '../../document/sequence.ts'
import type { SourceText } from '../../document/source.ts'
import { inlineText } from '../../document/text.ts'
import { type Splice, splicedParts } from '../bytes.ts'
import { assertStaysValid, replaceInFrontMatter } from '../front-matter/edit.ts'
import { conventionsOf, type MarkdownConventions } from './conventions.ts'
import { mayPairUp } from './dialect-blocks.ts'
import { Excerpt, type Section } from './excerpt.ts'
import { type Layout, Passage, sourceOf } from './layout.ts'
import { LINE_END, lineStartsOf, reprefix } from './lines.ts'
import { adopt, adoptAll, cannotHold } from './meaning.ts'
import { lineOffsets, type Outline, outlineOf } from './outline.ts'
import { contentMap, piecesOf } from './pieces.ts'
import { type ParseOptions, parseMarkdown } from './read.ts'
import { referencesOf } from './references.ts'
import type { Definitions } from './rules.ts'
import { storable } from './storable.ts'
import { type KeptSource, MarkdownWriter } from './write.ts'

export interface SourceOptions {
  readonly isMdx: boolean
  readonly isFlat?: boolean
  readonly maxDepth: number
  readonly keepsLayout?: boolean
}

export interface Revision {
  readonly source: MarkdownSource
  readonly splices: readonly Splice[]
  readonly warnings: readonly string[]
}

/** Top-level blocks that a change replaces, with an unchanged neighbour on each side that has one. */
interface Region {
  fromA: number
  toA: number
  fromB: number
  toB: number
}

interface LaidOutRegion extends Region {
  readonly excerpt: Excerpt
  readonly passage: Passage
}

function regionsOf(a: readonly Node[], b: readonly Node[]): Region[] {
  const { edited, gaps } = compareChildren(a, b)
  const changes = [...gaps, ...edited.map(([i, j]) => ({ fromA: i, toA: i + 1, fromB: j, toB: j + 1 }))]
  const regions: Region[] = []
  for (const change of changes.sort((x, y) => x.fromA - y.fromA || x.fromB - y.fromB)) {
    const [back, ahead] = [
      Math.min(1, change.fromA, change.fromB),
      Math.min(1, a.length - change.toA, b.length - change.toB),
    ]
    const ends = { toA: change.toA + ahead, toB: change.toB + ahead }
    const last = regions.at(-1)
    if (last && last.toA >= change.fromA - back) Object.assign(last, ends)
    else regions.push({ fromA: change.fromA - back, fromB: change.fromB - back, ...ends })
  }
  return regions
}

/** The passage that a block from `readIn` was read from, by the block's markup. */
const otherPassages = new WeakMap<Markup, Passage>()

/** The blocks with each pair of fences taken apart. Which lines pair up is the reader's to say, and not an edit's. */
const unpaired = (nodes: readonly Node[]): Node[] =>
  nodes.flatMap((node) => {
    if (node.isTextblock) return node
    return hasClosing(node) && !attrsOf(node).indented
      ? unpaired(node.children)
      : withChildren(node, unpaired(node.children))
  })

/** The blocks that may pair up with one anywhere in the file. */
const loneEdges = (nodes: readonly Node[]): string =>
  nodes
    .filter((node) => node.isTextblock && mayPairUp(typeOf(node), inlineText(node)))
    .map(inlineText)
    .join('\0')

const SEPARATED =
  'An empty comment was added to keep apart two blocks that Markdown would join. For one list instead, block.move the items of the second, and then delete the comment.'

const BOM = Buffer.from('\ufeff')
const textStart = (bytes: Buffer): number => (bytes.subarray(0, 3).equals(BOM) ? 3 : 0)

export class MarkdownSource implements SourceText {
  readonly replaceInFrontMatter = replaceInFrontMatter
  private flatVersion: MarkdownSource | undefined
  private joined: Buffer | undefined
  private lineStarts: number[] | undefined

  private constructor(
    private readonly parts: readonly Uint8Array[],
    readonly doc: Node,
    private readonly outline: Outline,
    private readonly references: Definitions,
    private readonly conventions: () => MarkdownConventions,
    private readonly options: SourceOptions,
  ) {}

  /** `bytes` must be UTF-8. The document takes its keys from `previous`. */
  static parse(bytes: Buffer, options: SourceOptions, previous?: Node): MarkdownSource {
    const from = textStart(bytes)
    const references: Definitions = Object.create(null)
    const { nodes, lines } = parseMarkdown(bytes.toString('utf8', from), { ...options, references, isAtStart: true })
    const doc = createNode('container', { type: 'doc' }, nodes)
    const sample = Buffer.from(bytes.subarray(from, from + SAMPLE_BYTES))
    let conventions: MarkdownConventions | undefined
    const conventionsOnce = (): MarkdownConventions => {
      conventions ??= conventionsOf(sample.toString(), options)
      return conventions
    }
    const outline = outlineOf(lines, lineOffsets(bytes.subarray(from)), -from)
    return new MarkdownSource(
      [bytes],
      previous ? reconcile(previous, doc) : doc,
      outline,
      references,
      conventionsOnce,
      options,
    )
  }

  /** Joined when first needed, since a version that is only previewed or suggested never is. */
  get bytes(): Buffer {
    this.joined ??= this.parts.length === 1 ? (this.parts[0] as Buffer) : Buffer.concat(this.parts)
    ;(this.parts as Uint8Array[]).splice(0, Infinity, this.joined)
    return this.joined
  }

  private section(from: number, to: number, revised?: readonly Node[]): Section {
    const nodes = this.doc.children.slice(from, to)
    const { starts, inner } = this.outline
    return {
      from: from === 0 ? textStart(this.bytes) : starts[from]!,
      to: starts[to] ?? this.bytes.length,
      nodes,
      outline: { starts: starts.slice(from, to), inner: inner.slice(from, to) },
      revised: revised ?? nodes,
    }
  }

  private parseOptions(references: Definitions, index: number): ParseOptions {
    return { ...this.options, references: Object.create(references), isAtStart: index === 0 }
  }

  private excerpt(index: number, section: Section): Excerpt {
    return Excerpt.of(this.bytes, section, this.parseOptions(this.references, index))
  }

  /** `index` is that of the excerpt's first block. */
  private passage(
    index: number,
    { text, before } = Excerpt.whole(this.bytes, this.section(index, index + 1)),
  ): Passage {
    return new Passage(text, before, this.parseOptions(this.references, index))
  }

  includes(text: string): boolean {
    return this.bytes.includes(text)
  }

  sourcesOf(paths: readonly (readonly number[])[]): string[] {
    const blocks = paths.map((path) => blockAt(this.doc, path)!)
    const layouts = new Map<Node, Layout>()
    const note = (layout: Layout): void => {
      layouts.set(layout.node, layout)
      layout.children.forEach(note)
    }
    const indexes = paths.map(([index]) => index!)
    // Blocks that follow each other are parsed together.
    for (let [first, n] = [0, 1]; n <= paths.length; n++) {
      if (indexes[n] === indexes[n - 1] || indexes[n] === indexes[n - 1]! + 1) continue
      const [from, wanted] = [indexes[first]!, blocks.slice(first, n)]
      this.passage(from, this.excerpt(from, { ...this.section(from, indexes[n - 1]! + 1), wanted })).blocks.forEach(
        note,
      )
      first = n
    }
    return blocks.map(({ node }) => {
      const layout = layouts.get(node)
      return layout ? reprefix(sourceOf(layout), layout.prefix, '').replace(LINE_END, '\n') : ''
    })
  }

  /** A top-level block as the file has it. */
  textOf(index: number): string {
    return sourceOf(this.passage(index).blocks[0]!).replace(LINE_END, '\n')
  }

  textIn(range: Range): string {
    if (range.parent.parent) return this.sourcesOf(blocksIn(range).map(pathOf)).join('\n\n')
    const { from, to } = this.section(range.from, range.to)
    return this.bytes.toString('utf8', from, to).replace(/(?<![\r\n])(?:[\r\n][ \t]*)+$/, '')
  }

  readIn(given: string): Node[] {
    const text = this.doc.childCount > 0 ? given.replace(LINE_END, this.conventions().lineEnd) : given
    const passage = new Passage(text, undefined, { ...this.options, references: Object.create(null), isAtStart: true })
    for (const { node } of passage.blocks) otherPassages.set(markupOf(node), passage)
    return passage.blocks.map(({ node }) => node)
  }

  /** The last top-level block that was laid out, since lines are asked for in order. */
  private laidOut: { index: number; layout: Layout; firstLine: number } | undefined

  private layoutOf(index: number): NonNullable<MarkdownSource['laidOut']> {
    if (this.laidOut?.index === index) return this.laidOut
    this.lineStarts ??= lineOffsets(this.bytes)
    const firstLine =
      index === 0 ? 0 : firstIndex(this.lineStarts.length, (n) => this.lineStarts![n]! >= this.outline.starts[index]!)
    this.laidOut = { index, layout: this.passage(index).blocks[0]!, firstLine: firstLine + 1 }
    return this.laidOut
  }

  lineOf(block: Block, offset: number): number {
    const [index = 0, ...path] = pathOf(block)
    const { layout: top, firstLine } = this.layoutOf(index)
    const layout = path.reduce((parent: Layout, step) => parent.children[step] ?? parent, top)
    let [line, units] = [firstLine + layout.line, 0]
    if (layout.node !== block.node) return line
    if (isCodeBlock(block.node))
      return (
        line + Number(layout.token.type === 'fence') + lineStartsOf(inlineText(block.node).slice(0, offset)).length - 1
      )
    if (layout.inline?.type !== 'inline') return line
    const at = contentMap(layout)
    const sourceAt = (from: number, to: number): string => top.passage.text.slice(at(from), at(to))
    for (const { size, source } of piecesOf(
      layout.inline.content,
      sourceAt,
      this.parseOptions(this.references, index),
      layout.token,
    )) {
      units += size
      if (units > offset) break
      line += lineStartsOf(source).length - 1
    }
    return line
  }

  blocksOn(line: number): Block[] {
    this.lineStarts ??= lineOffsets(this.bytes)
    const { starts } = this.outline
    const index = Math.max(
      0,
      firstIndex(starts.length, (n) => starts[n]! > Math.max(this.lineStarts![line - 1]!, starts[0]!)) - 1,
    )
    const { layout: top, firstLine } = this.layoutOf(index)
    const blocks = [childOf(rootOf(this.doc), index)]
    const isOnLine = (layout: Layout): boolean => layout.line <= line - firstLine && line - firstLine <= layout.last
    for (let layout = top.children.find(isOnLine); layout; layout = layout.children.find(isOnLine))
      blocks.push(childOf(blocks.at(-1)!, layout.index))
    return blocks
  }

  with(doc: Node): MarkdownSource {
    return this.revise(doc).source
  }

  flat(): MarkdownSource {
    this.flatVersion ??= MarkdownSource.parse(this.bytes, { ...this.options, isFlat: true })
    return this.flatVersion
  }

  fromFlat(flat: SourceText): MarkdownSource {
    return MarkdownSource.parse((flat as MarkdownSource).bytes, this.options, this.doc)
  }

  /** The file with `doc`, a later version of its document. Throws SCHEMA_VIOLATION if Markdown cannot hold that. */
  revise(doc: Node): Revision {
    const regions = regionsOf(this.doc.children, doc.children)
    if (regions.length === 0) return { source: this, splices: [], warnings: [] }
    if (!this.options.isFlat) assertStaysValid(this.doc, doc)
    const sections = regions.map(({ fromA, toA, fromB, toB }) =>
      this.section(fromA, toA, doc.children.slice(fromB, toB)),
    )
    const excerpts = sections.map((section, n) => this.excerpt(regions[n]!.fromA, section))
    const whole = (section: Section): Excerpt => Excerpt.whole(this.bytes, section)
    return this.reviseIn(doc, regions, excerpts) ?? this.reviseIn(doc, regions, sections.map(whole))!
  }

  /** Undefined if the change reaches beyond the excerpts. */
  private reviseIn(doc: Node, regions: readonly Region[], excerpts: readonly Excerpt[]): Revision | undefined {
    const laidOut = regions.map((region, n) => ({
      ...region,
      excerpt: excerpts[n]!,
      passage: this.passage(region.fromA, excerpts[n]),
    }))
    const references = this.referencesFor(doc, excerpts)
    // What a block kept of its source may not suit its new content, so each further try keeps less.
    for (const kept of ['all', 'prose'] as const) {
      try {
        return this.rewrite(doc, laidOut, references, kept)
      } catch (error) {
        if (!(error instanceof StetError)) throw error
      }
    }
    return this.rewrite(doc, laidOut, references, 'neighbours')
  }

  /** The same object, unless the change touches a link definition. */
  private referencesFor(doc: Node, excerpts: readonly Excerpt[]): Definitions {
    const before = excerpts.flatMap((excerpt) => definitionsIn(excerpt.before))
    const after = excerpts.flatMap((excerpt) => definitionsIn(excerpt.after))
    if (before.length === after.length && before.every((node, i) => node === after[i])) return this.references
    const [used, defined] = [labelsUsedIn([doc]), new Set(definitionsIn([doc]).map(nameOf))]
    const lost = before.find((node) => used.has(nameOf(node)) && !defined.has(nameOf(node)))
    if (lost) throw cannotHold(`a reference without its definition, and ${nameOf(lost)} is still in use`)
    return referencesOf(doc)
  }

  private rewrite(
    doc: Node,
    regions: readonly LaidOutRegion[],
    references: Definitions,
    kept: KeptSource,
  ): Revision | undefined {
    const others = new Set<Passage>()
    for (const node of regions.flatMap(({ excerpt }) => excerpt.after))
      walkNodes(node, (inner) => otherPassages.has(markupOf(inner)) && others.add(otherPassages.get(markupOf(inner))!))
    const model = this.doc.childCount === 0 && [...others][0]
    const conventions = model ? conventionsOf(model.text.slice(0, SAMPLE_BYTES), this.options) : this.conventions()
    const options = { ...this.parseOptions(references, 1), conventions }
    const writer = new MarkdownWriter([...regions.map(({ passage }) => passage), ...others], options, kept)
    let [hasNewPairs, isRegrouped] = [false, false]
    const [splices, children, starts]: [Splice[], Node[], number[]] = [[], [], []]
    const inner: (Outline | undefined)[] = []
    let [done, shift] = [0, 0]
    const keepUpTo = (end: number): void => {
      for (; done < end; done++) {
        children.push(this.doc.child(done))
        starts.push(this.outline.starts[done]! + shift)
        inner.push(this.outline.inner[done])
      }
    }
    for (const { fromA, toA, excerpt, passage } of regions) {
      const { text: old, blocks } = passage
      const meant = excerpt.after.flatMap((node) => storable(node, writer))
      const head = blocks[0] ? old.slice(0, blocks[0].from) : ''
      const tail = blocks[0] ? old.slice(blocks.at(-1)!.to) : options.conventions.lineEnd
      const text = meant.length > 0 ? head + writer.blocks(meant, { prefix: '' }) + tail : ''
      const found = parseMarkdown(text, this.parseOptions(references, fromA))
      const lineStarts = lineStartsOf(text)
      const oldSources = new Map(blocks.map((block) => [block.node, sourceOf(block)]))
      // A neighbour may read differently under other definitions. It is enough that its source is still one block.
      const adoptOne = (node: Node, index: number): Node => {
        const source = references === this.references ? undefined : oldSources.get(node)
        const written = text.slice(
          lineStarts[found.lines[index]?.line ?? 0],
          lineStarts[found.lines[index + 1]?.line ?? Infinity],
        )
        return source?.trim() === written.trim() ? node : adopt(node, found.nodes[index], writer)
      }
      const adopted = orRefusal(() => adoptAll(meant, found.nodes, writer, adoptOne))
      if (adopted instanceof StetError) {
        if (orRefusal(() => adoptAll(unpaired(meant), unpaired(found.nodes), writer)) instanceof StetError)
          throw adopted
        isRegrouped = true
      }
      hasNewPairs ||= isRegrouped || loneEdges(excerpt.before) !== loneEdges(found.nodes)
      const restored = excerpt.restore(
        Buffer.from(text),
        adopted instanceof StetError ? found.nodes : adopted,
        found.lines,
      )
      if (!restored) return undefined
      keepUpTo(fromA)
      restored.nodes.forEach((node, i) => {
        children.push(node)
        starts.push(restored.outline.starts[i]! + shift)
        inner.push(restored.outline.inner[i])
      })
      done = toA
      for (const splice of restored.splices) {
        splices.push(splice)
        shift += splice.bytes.length - (splice.to - splice.from)
      }
    }
    keepUpTo(this.doc.childCount)
    if (splices.length === 0) return { source: this, splices, warnings: [] }

    const parts = splicedParts(this.bytes, splices)
    const revised = withChildren(this.doc, children)
    const source =
      references === this.references && this.doc.childCount > 0 && !hasNewPairs
        ? new MarkdownSource(parts, revised, { starts, inner }, references, this.conventions, this.options)
        : MarkdownSource.parse(Buffer.concat(parts), this.options, isRegrouped ? doc : revised)
    return { source, splices, warnings: writer.separated.size > 0 ? [SEPARATED] : [] }
  }
}

/** A long file's conventions are taken from this many bytes at its start. */
const SAMPLE_BYTES = 50_000
