/** One version of a Markdown file: its bytes, its blocks, and where each begins. An edit parses only near the change. */

import type { Node } from 'prosemirror-model'
import { type Block, blockAt, pathOf } from '../../document/blocks.ts'
import { compareChildren } from '../../document/changes.ts'
import { definitionsIn, labelsUsedIn, nameOf } from '../../document/definitions.ts'
import { StetError } from '../../document/errors.ts'
import { reconcile } from '../../document/matching.ts'
import { createNode, typeOf, withChildren } from '../../document/node.ts'
import { isCell, isItem, isParagraph } from '../../document/schema/roles.ts'
import { firstIndex } from '../../document/sequence.ts'
import { type Splice, splicedParts } from '../bytes.ts'
import { conventionsOf, type MarkdownConventions } from './conventions.ts'
import { Excerpt, type Section } from './excerpt.ts'
import { type Layout, Passage, sourceOf } from './layout.ts'
import { LINE_END, lineStartsOf, reprefix } from './lines.ts'
import { adopt, adoptAll, cannotHold } from './meaning.ts'
import { lineOffsets, type Outline, outlineOf } from './outline.ts'
import { contentMap, piecesOf } from './pieces.ts'
import { type ParseOptions, parseMarkdown } from './read.ts'
import { referencesOf } from './references.ts'
import type { Definitions } from './rules.ts'
import { type KeptSource, MarkdownWriter } from './write.ts'

export interface SourceOptions {
  readonly isMdx: boolean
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

const isEmptyParagraph = (node: Node): boolean => isParagraph(node) && node.childCount === 0

/** Markdown has no empty paragraph. One that has lost its text goes, and one that was never there is refused. */
function withoutEmptyParagraphs(node: Node, writer: MarkdownWriter): Node[] {
  if (isEmptyParagraph(node)) {
    if (writer.original(node)) return []
    throw cannotHold('an empty paragraph')
  }
  if (node.isTextblock || isCell(node) || writer.original(node) === node) return [node]
  const isBare = isItem(node) && node.children.every(isEmptyParagraph)
  const keepsLead = isBare || (typeOf(node) === 'taskItem' && isParagraph(node.firstChild!))
  const rest = node.children.slice(keepsLead ? 1 : 0).filter((child) => !(isItem(node) && isEmptyParagraph(child)))
  const children = rest.flatMap((child) => withoutEmptyParagraphs(child, writer))
  return [withChildren(node, keepsLead ? [node.firstChild!, ...children] : children)]
}

const SEPARATED =
  'An empty comment was added to keep apart two blocks that Markdown would join. For one list instead, block.move the items of the second, and then delete the comment.'

const BOM = Buffer.from('\ufeff')
const textStart = (bytes: Buffer): number => (bytes.subarray(0, 3).equals(BOM) ? 3 : 0)

export class MarkdownSource {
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

  /** The line, from 1, on which a block has the unit at `offset` of its content. */
  lineOf(block: Block, offset: number): number {
    const [index = 0, ...path] = pathOf(block)
    const passage = this.passage(index)
    const layout = path.reduce((parent: Layout, step) => parent.children[step] ?? parent, passage.blocks[0]!)
    this.lineStarts ??= lineOffsets(this.bytes)
    const first =
      index === 0 ? 0 : firstIndex(this.lineStarts.length, (n) => this.lineStarts![n]! >= this.outline.starts[index]!)
    let [line, units] = [first + layout.line + 1, 0]
    if (layout.inline?.type !== 'inline' || layout.node !== block.node) return line
    const at = contentMap(layout)
    const pieces = piecesOf(
      layout.inline.content,
      (from, to) => passage.text.slice(at(from), at(to)),
      this.parseOptions(this.references, index),
    )
    for (const { size, source } of pieces) {
      units += size
      if (units > offset) break
      line += lineStartsOf(source).length - 1
    }
    return line
  }

  /** The file with `doc`, a later version of its document. Throws SCHEMA_VIOLATION if Markdown cannot hold that. */
  revise(doc: Node): Revision {
    const regions = regionsOf(this.doc.children, doc.children)
    if (regions.length === 0) return { source: this, splices: [], warnings: [] }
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
        return this.rewrite(laidOut, references, kept)
      } catch (error) {
        if (!(error instanceof StetError)) throw error
      }
    }
    return this.rewrite(laidOut, references, 'neighbours')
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

  private rewrite(regions: readonly LaidOutRegion[], references: Definitions, kept: KeptSource): Revision | undefined {
    const options = {
      ...this.parseOptions(references, 1),
      conventions: this.conventions(),
      oldReferences: this.references,
    }
    const writer = new MarkdownWriter(
      regions.map(({ passage }) => passage),
      options,
      kept,
    )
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
      const meant = excerpt.after.flatMap((node) => withoutEmptyParagraphs(node, writer))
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
      const restored = excerpt.restore(Buffer.from(text), adoptAll(meant, found.nodes, writer, adoptOne), found.lines)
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
      references === this.references && this.doc.childCount > 0
        ? new MarkdownSource(parts, revised, { starts, inner }, references, this.conventions, this.options)
        : MarkdownSource.parse(Buffer.concat(parts), this.options, revised)
    return { source, splices, warnings: writer.separated.size > 0 ? [SEPARATED] : [] }
  }
}

/** A long file's conventions are taken from this many bytes at its start. */
const SAMPLE_BYTES = 50_000
