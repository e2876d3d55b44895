/** A three-way merge of Word files. Their changes come with their own markup. Where that cannot be, they are tracked. */

import type { Node } from 'prosemirror-model'
import { type Block, blockAt, findByKey, pathOf, replaceBlocks, rootOf, siblingOf } from '../../../document/blocks.ts'
import { orRefusal, quote, StetError } from '../../../document/errors.ts'
import { reconcile } from '../../../document/matching.ts'
import { attrsOf, createNode, keyOf, markupOf, withChildren, withKeyOf } from '../../../document/node.ts'
import { type Clash, clashesIn } from '../../../document/patch/clashes.ts'
import type { Anchor, Hunk, Patch } from '../../../document/patch/patch.ts'
import { mergeChanges, type Versions } from '../../../document/patch/three-way.ts'
import { mapSpan } from '../../../document/quote.ts'
import type { DocumentSchema } from '../../../document/schema/schema.ts'
import { bodyBlocksOf, isStory, storiesOf } from '../../../document/schema/word.ts'
import { inlineText, readerText } from '../../../document/text.ts'
import { splicedParts } from '../../bytes.ts'
import { rewrittenLike, seenOf } from '../../compare.ts'
import type { Merged, ParseOptions } from '../../format.ts'
import { bytesWith } from '../../rewrite.ts'
import { tagsIn } from '../changes.ts'
import { commentNumbersIn, commentsIn, withComments, withoutComments } from '../comment-ranges.ts'
import { numberOf } from '../comments.ts'
import { WordContents } from '../contents.ts'
import type { WordFile } from '../file.ts'
import { isNote, textblocksIn } from '../nodes.ts'
import { START_TAG } from '../prefixes.ts'
import { inFileOrder, revise } from '../revise.ts'
import { changedChildren, notesIn, partOf, readDocument } from '../stories.ts'
import { blocksXml, xmlOf } from '../write.ts'
import { parseXml } from '../xml.ts'
import { OurIds, UNKNOWN_PART, type Version } from './ids.ts'
import { declareLike, mergeDefinitions, mergeThreads, renumberLists, settingsLeftOut, withoutSaveIds } from './parts.ts'

const THEIRS = 'Theirs'
const shellOf = (node: Node): string =>
  withoutSaveIds(JSON.stringify(markupOf(node).extra ?? {})).replace(/"open":"<w:p>",?/, '')

const fontsOf = (paragraph: Node): string[] =>
  xmlOf(paragraph).match(/<w:(?:sz|color) w:val="\w+"| w:ascii="[^"]*"/g) ?? []

class Merger {
  doc: Node
  readonly conflicts: string[] = []
  private readonly clashes: readonly Clash[]

  constructor(
    private readonly file: WordFile,
    private readonly schema: DocumentSchema,
    private readonly versions: Versions<Node>,
  ) {
    this.clashes = clashesIn(versions)
    const { doc, conflicts } = mergeChanges(versions, schema, (hunk) => this.judge(hunk))
    // If both have added at the end of the body, a note may have landed among the blocks.
    this.doc = withChildren(
      doc,
      doc.children.toSorted((a, b) => Number(isStory(a)) - Number(isStory(b))),
    )
    for (const hunks of conflicts) {
      const refusal = orRefusal(() => this.resolve(hunks))
      if (refusal instanceof StetError) this.report(hunks[0]!, `Their change is left out. ${refusal.message}`)
    }
  }

  private own(old: Block | undefined, doc = this.doc): Block | undefined {
    return old && findByKey(doc, keyOf(old.node), pathOf(old))
  }

  /** The clash that a hunk is part of: one over its paragraph's words, or over its table's rows and cells. */
  private clashAt({ kind, a }: Hunk): Clash | undefined {
    if (kind === 'marks' || kind === 'shell') return undefined
    const { path } = 'block' in a ? a.block : a.place.parent
    return this.clashes.find(
      ({ block }) =>
        block && block.node.isTextblock === (kind === 'text') && pathOf(block).every((index, n) => index === path[n]),
    )
  }

  private judge(hunk: Hunk): 'noise' | 'conflict' | undefined {
    const { base, ours, theirs } = this.versions
    const addsHeaderOrFooter =
      'nodes' in hunk.b &&
      hunk.b.blocks.some(({ path }) => [blockAt(theirs, path)!.node].some((node) => isStory(node) && !isNote(node)))
    if (addsHeaderOrFooter || this.clashAt(hunk) || JSON.stringify(hunk.b).includes(UNKNOWN_PART)) return 'conflict'
    if (hunk.kind === 'text')
      return [...hunk.a.content, ...hunk.b.content].every(
        (node) => 'xml' in node && /^<w:(?:proofErr|lastRendered)/.test(node.xml as string),
      )
        ? 'noise'
        : undefined
    if (hunk.kind !== 'shell') return undefined
    const old = blockAt(base, hunk.a.block.path)!
    const [was, mine, their] = [old, this.own(old, ours) ?? old, blockAt(theirs, hunk.b.block.path)!].map(({ node }) =>
      shellOf(node),
    )
    return their === was || their === mine ? 'noise' : mine === was ? undefined : 'conflict'
  }

  private report({ a }: Hunk, outcome: string): void {
    const { opening } = 'block' in a ? a.block : (a.blocks[0] ?? a.place.after ?? a.place.parent)
    this.conflicts.push(`At ${quote(opening)}: ${outcome}`)
  }

  private write(doc: Node, author: string | undefined): void {
    const revising = { author: author ?? '', time: new Date().toISOString(), isTracked: author !== undefined }
    this.doc = revise(this.file, this.doc, doc, {
      ...revising,
      upload: (address) => this.file.pictures.get(address),
      warn: () => {},
    })
  }

  private resolve(hunks: Patch): void {
    const [{ base, theirs }, hunk] = [this.versions, hunks[0]!]
    const blocksOf = (doc: Node, anchors: readonly Anchor[]): Block[] => anchors.map(({ path }) => blockAt(doc, path)!)
    const clash = this.clashAt(hunk)
    if (clash && hunk.kind !== 'text') throw new StetError('CONFLICT', clash.message)
    if (JSON.stringify(hunks).includes(UNKNOWN_PART) || hunk.kind === 'move')
      throw new StetError(
        'CONFLICT',
        hunk.kind === 'move'
          ? 'The block that they moved, or its place, is gone.'
          : 'It has a chart, a header or another part that cannot be copied.',
      )
    if (hunk.kind === 'blocks') {
      const [gone, added] = [blocksOf(base, hunk.a.blocks), blocksOf(theirs, hunk.b.blocks)]
      const [after] = blocksOf(base, hunk.a.place.after ? [hunk.a.place.after] : [])
      if (added.some(({ node }) => isStory(node)))
        throw new StetError('CONFLICT', 'A header, a footer or a note cannot be added there.')
      return void this.trackBlocks(hunk, gone, added, gone.at(-1) ?? after)
    }
    const [old, their] = [blockAt(base, hunk.a.block.path)!, blockAt(theirs, hunk.b.block.path)!]
    if (!old.node.isTextblock) throw new StetError('CONFLICT', 'Both changed the settings of this table or section.')
    const own = this.own(old)
    if (own) this.mergeParagraph(hunk, old.node, own, their.node)
    else if (rewrittenLike([old.node], [their.node], this.schema)[0] !== old.node)
      this.trackBlocks(hunk, [], [their], old)
  }

  /** Markers of either side may be all that is in the way, so the words are tried without them. */
  private mergeParagraph(hunk: Hunk, old: Node, own: Block, their: Node): void {
    const { schema } = this
    const [root, like] = [createNode('container', { type: 'doc' }), seenOf(old, schema)]
    const [base, ours, theirs] = [old, own.node, their].map((node) =>
      withChildren(root, [withKeyOf(like, rewrittenLike([like], [node], schema)[0]!)]),
    ) as [Node, Node, Node]
    const isClash = clashesIn({ base, ours, theirs }).length > 0
    const { doc, conflicts } = mergeChanges({ base, ours, theirs }, schema, () => (isClash ? 'conflict' : undefined))
    const tracked = tagsIn(xmlOf(their)).find((tag) => !tagsIn(xmlOf(old)).includes(tag))
    const [now] = rewrittenLike([own.node], [conflicts.length > 0 ? their : doc.child(0)], schema)
    this.write(
      replaceBlocks(this.doc, [[own, now!]]),
      tracked ? parseXml(tracked.replace(/\/?>$/, '/>')).attrs['w:author'] : conflicts.length > 0 ? THEIRS : undefined,
    )
    if (conflicts.length > 0) this.report(hunk, 'Both changed these words. Their paragraph is a tracked change.')
    else if (![shellOf(old), shellOf(own.node)].includes(shellOf(their)) && shellOf(own.node) !== shellOf(old))
      this.report(hunk, 'Both changed the format of this paragraph. Check its spacing and indent.')
    else if (fontsOf(their).some((one) => ![old, this.own(own)!.node].flatMap(fontsOf).includes(one)))
      this.report(hunk, 'Their new font, size or colour could not be kept beside our changes to this paragraph.')
  }

  /** `place` is the block of the base after which the new ones go. */
  private trackBlocks(hunk: Hunk, gone: readonly Block[], added: readonly Block[], place: Block | undefined): void {
    let previous = place
    while (previous?.parent && !this.own(previous)) previous = siblingOf(previous, -1) ?? previous.parent
    const [removed, beside] = [
      new Set(gone.flatMap((block) => this.own(block)?.node ?? [])),
      previous?.parent && this.own(previous),
    ]
    const isSibling = !!beside && pathOf(beside).length === pathOf(place!).length
    const parent = isSibling ? beside.parent! : rootOf(this.doc)
    const present = new Set(parent.node.children.map((node) => readerText(node)))
    const nodes = added
      .flatMap(({ node }) => (isSibling || !added[0]!.parent!.parent ? node : textblocksIn(node)))
      .filter((node) => !present.has(readerText(node)))
    if (removed.size + nodes.length === 0) return
    const index = beside ? (isSibling ? beside.index : pathOf(beside)[0]!) + 1 : 0
    const children = parent.node.children.toSpliced(index, 0, ...nodes.map((node) => seenOf(node, this.schema)))
    this.write(
      replaceBlocks(this.doc, [
        [
          parent,
          withChildren(
            parent.node,
            children.filter((node) => !removed.has(node)),
          ),
        ],
      ]),
      THEIRS,
    )
    this.report(hunk, 'One side removed what the other changed. Their side is a tracked change.')
  }
}

/** A comment whose markers could not come with it goes on what is left of its words, or else on its paragraph. */
function withTheirComments(file: WordFile, given: Node, theirs: Version, isNew: (number: string) => boolean): Node {
  const count = (doc: Node, number: string): number =>
    commentNumbersIn(blocksXml(doc.children)).filter((one) => one === number).length
  return [...theirs.threads.values()].reduce(
    (start, { comments }) =>
      comments.map(numberOf).reduce((doc, number, n, all) => {
        if (!isNew(number) || count(doc, number) >= count(theirs.doc, number)) return doc
        const clean = withoutComments(file, doc, new Set([number]))
        const { block: place, span: was } = commentsIn(theirs.doc).get(number) ?? {}
        const block =
          (place && findByKey(clean, keyOf(place.node), pathOf(place))) ??
          findByKey(clean, keyOf(textblocksIn(clean)[0]!))!
        const span = was && mapSpan(inlineText(place!.node), inlineText(block.node), was)
        return withComments(file, clean, {
          added: [
            { number, on: n > 0 && count(clean, all[n - 1]!) > 0 ? all[n - 1]! : [{ block, ...(span && { span }) }] },
          ],
          removed: new Set(),
        })
      }, start),
    given,
  )
}

export function mergeWord(versions: Versions<Buffer>, options: ParseOptions): Merged {
  if (versions.base.length === 0)
    return { bytes: versions.ours, conflicts: ['Both have added this file. Compare the two with stet diff.'] }
  const open = (bytes: Buffer): WordContents => new WordContents(bytes, options)
  // Styles and lists are read when a file is opened.
  const reopen = (bytes: Buffer, { parts }: WordFile): WordContents =>
    open(Buffer.concat(splicedParts(bytes, parts.splices())))
  const [old, given, first] = [open(versions.base).file, open(versions.theirs).file, open(versions.ours).file]
  renumberLists({ base: old.parts, ours: first.parts, theirs: given.parts })
  const their = reopen(versions.theirs, given).file
  const packages = { base: old.parts, ours: first.parts, theirs: their.parts }
  const contested = [...mergeDefinitions(packages), ...settingsLeftOut(packages)]
  const contents = reopen(versions.ours, first)
  const { file } = contents
  const ids = new OurIds(file, readDocument(file))
  const base = ids.translate(old, readDocument(old), readDocument(file))
  const translated = ids.translate(their, readDocument(their), base.doc)
  const [theirs, before] = [
    { ...translated, doc: reconcile(base.doc, translated.doc, false) },
    contents.project('', base.doc),
  ]
  const { doc: merged, conflicts } = new Merger(file, before.schema, {
    base: base.doc,
    ours: before.doc,
    theirs: theirs.doc,
  })
  const own = contents.review()
  const threads = mergeThreads({ base: base.threads, ours: own.threads, theirs: theirs.threads })
  const numbersIn = (all: Version['threads']): string[] =>
    [...all.values()].flatMap(({ comments }) => comments.map(numberOf))
  const isNew = (number: string): boolean =>
    numbersIn(threads).includes(number) && !numbersIn(own.threads).includes(number)
  const commented = withTheirComments(file, merged, theirs, isNew)
  const body = bodyBlocksOf(commented)
  // A reference that came as a tracked change has its own copy of their note.
  const wanted = new Set([...notesIn(blocksXml(body)), ...storiesOf(before.doc).map((story) => attrsOf(story).label)])
  const stories = inFileOrder(
    storiesOf(commented).filter((story) => !isNote(story) || wanted.has(attrsOf(story).label)),
    body,
    storiesOf(commented).length > storiesOf(before.doc).length,
  )
  const doc = withChildren(commented, [...body, ...stories])
  const root = START_TAG.exec(their.parts.text(their.parts.main))![0]
  for (const node of changedChildren(before.doc, doc)[1])
    if (file.parts.has(partOf(file, node))) declareLike(file.parts, partOf(file, node), root, blocksXml([node]))
  return {
    bytes: bytesWith(contents, '', before, doc, { ...own, threads }),
    conflicts: [...new Set([...conflicts, ...contested])],
  }
}
