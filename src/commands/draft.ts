import type { Node } from 'prosemirror-model'
import { Fragment, Slice } from 'prosemirror-model'
import { ReplaceStep, Transform } from 'prosemirror-transform'
import {
  type Block,
  blocksIn,
  bodyOf,
  closest,
  findByKey,
  nodesIn,
  pathOf,
  positionIn,
  type Range,
  rangeOf,
  replaceBlocks,
  shownBlock,
} from '../document/blocks.ts'
import { clip, quote, StetError } from '../document/errors.ts'
import { bareId, isId } from '../document/ids.ts'
import { keyOf } from '../document/node.ts'
import type { DocumentSchema } from '../document/schema/schema.ts'
import { headingsNamed, headingsOf } from '../document/sections.ts'
import type { SourceText } from '../document/source.ts'
import { readerText } from '../document/text.ts'
import type { CustomBlocks } from '../formats/custom-blocks.ts'

/** What the caller knows of the document as it was when the batch began. */
export interface Knowledge {
  /** The block that an id names, and whether someone else has changed it since the caller got the id. */
  resolve(id: string): { block: Block; isStale: boolean } | undefined
  /** Whether someone else has changed this part of that block since the caller got the id. */
  hasChanged(id: string, part: Node): boolean
  /** The caller's id for a block. */
  idOf(block: Block): string
  /**
   * The first block in `range` where someone else has changed something that the caller has not been shown. For a
   * section or the document (0), `level` tells whether blocks removed just after the range were part of it.
   */
  firstUnseen(range: Range, level?: number): Block | undefined
  /** The caller has been shown this block's current text. */
  saw(block: Block): void
}

export interface DraftOptions {
  readonly maxDepth: number
  /** The document does not exist yet; `doc.create` makes it. */
  readonly isNew: boolean
  readonly source?: SourceText | undefined
  /** Needed wherever the draft is given content to read. */
  readonly customBlocks?: CustomBlocks
  /** Only where the draft may be committed. */
  readonly occasion?: {
    readonly document: string
    /** Of its file's name, with the dot. Empty if it is not a file. */
    readonly ending: string
    readonly changeId: string
    readonly userId: string
    readonly agentId?: string | undefined
  }
}

/** A section on its way to another document, as plain data: Markdown with the imports that it needs, or JSON. */
export type Sent =
  | { readonly source: string; readonly imports: readonly string[] }
  | { readonly nodes: readonly unknown[] }
  | { readonly common: readonly Node[]; readonly pictures: ReadonlyMap<string, Uint8Array> }

/** How much of a block an error quotes. */
const CURRENT_TEXT = 2000

/** The document while a batch edits it, and what the batch has to report. */
export class Draft {
  doc: Node
  readonly warnings = new Set<string>()
  counts: { replaced: number; skipped: number } | undefined
  renameTo: string | undefined
  /** A command has asked that the links which the batch would break be repaired. */
  updatesLinks = false
  linksUpdated = 0
  /** Where the links to the document are to go, if it is deleted. */
  redirect: string | undefined
  /** The sections that leave for other documents, and those that have come from one, with the keys of their blocks. */
  readonly departures: { readonly sent: Sent; readonly nodes: readonly Node[] }[] = []
  /** The files of new pictures that go into the document's own file, by their addresses. */
  embedded = new Map<string, Uint8Array>()
  readonly arrivals: {
    readonly sent: Sent
    readonly nodes: readonly Node[]
    readonly origin: string
    readonly keys: ReadonlySet<number>
  }[] = []
  /** The document is to be deleted, or a deleted one is to come back. */
  fate: 'deleted' | 'restored' | undefined
  /** What is to happen outside the document if the change lands. `databases/effects.ts` has the kinds. */
  readonly effects: object[] = []
  /** Each must be answered with yes by a person, whatever `--approve` says. */
  readonly questions: string[] = []
  /** What the commands have to say besides the usual result. */
  report: object | undefined
  /** For a block that was replaced by one of another sort: the key that its id now leads to. */
  readonly successors = new Map<number, number>()
  /** The keys of the blocks that a command moved. The two versions alone would not tell which of two swapped blocks did. */
  readonly moved = new Set<number>()
  /** For a block after which the batch has put others: the key of the last, so that later ones follow in order. */
  readonly tails = new Map<number, number>()

  constructor(
    readonly base: Node,
    public schema: DocumentSchema,
    private readonly knowledge: Knowledge,
    readonly options: DraftOptions,
  ) {
    this.doc = base
  }

  readonly warn = (message: string): void => void this.warnings.add(message)

  count(replaced: number, skipped: number): void {
    this.counts = { replaced: replaced + (this.counts?.replaced ?? 0), skipped: skipped + (this.counts?.skipped ?? 0) }
  }

  /** The block that an id names, as it is now in the draft, if the id names any. */
  lookUp(given: string): { block: Block; isStale: boolean } | undefined {
    if (given === 'doc') return { block: bodyOf(this.doc), isStale: false }
    const found = this.knowledge.resolve(bareId(given))
    if (!found) return undefined
    let key = keyOf(found.block.node)
    while (this.successors.has(key)) key = this.successors.get(key)!
    const block = findByKey(this.doc, key, pathOf(found.block))
    if (!block) throw new StetError('CONFLICT', `An earlier command of this batch removed the block ${given}.`)
    return { block, isStale: found.isStale }
  }

  /** A block that only says where something goes. It may have been changed since. */
  place(id: string): Block {
    return this.require(id).block
  }

  /** A block that is about to be changed as a whole, so it must be as the caller knows it. */
  block(id: string): Block {
    const { block, isStale } = this.require(id)
    if (isStale) throw this.changedSince(id, block)
    return block
  }

  /** As `block`, for a change to only one part of the block that the id names. */
  assertUnchanged(id: string, block: Block, part: Node | undefined): void {
    if (part && this.knowledge.hasChanged(bareId(id), part)) throw this.changedSince(id, block)
  }

  require(id: string): { block: Block; isStale: boolean } {
    const found = this.lookUp(id)
    if (found) return found
    const [heading] = headingsNamed(headingsOf(this.doc), id)
    const problem = isId(bareId(id))
      ? `No block has the id ${quote(id)} now: it was changed or removed.`
      : `${quote(id)} is not a block id.`
    const remedy = heading
      ? `The heading of that name is ${this.idOf(heading.block)}.`
      : 'Get a current id with doc_search or doc_read.'
    throw new StetError('CONFLICT', `${problem} ${remedy}`)
  }

  /** The block that an id named when the batch began. */
  original(id: string): Node | undefined {
    return this.knowledge.resolve(bareId(id))?.block.node
  }

  keyOfId(id: string): number | undefined {
    const found = this.knowledge.resolve(bareId(id))
    return found && keyOf(found.block.node)
  }

  /** The same block after further edits. */
  refresh(block: Block): Block | undefined {
    return findByKey(this.doc, keyOf(block.node), pathOf(block))
  }

  /** The id by which the caller's next call can name the block, unless this batch made it. */
  idOf(block: Block): string | undefined {
    const original = findByKey(this.base, keyOf(block.node), pathOf(block))
    return original && this.knowledge.idOf(original)
  }

  /** A block as the document has it, without this batch's edits, which a refusal undoes. */
  private current(block: Block): { id: string | undefined; text: string } {
    const { node } = findByKey(this.base, keyOf(block.node), pathOf(block)) ?? block
    return { id: this.idOf(block), text: clip(readerText(node, CURRENT_TEXT), CURRENT_TEXT) }
  }

  changedSince(id: string, block: Block): StetError {
    const current = this.current(block)
    if (current.text.length <= CURRENT_TEXT) this.knowledge.saw(block)
    const message = `Someone has changed the block ${id} since you read it. If the edit still applies to the current text, send it again with the current id.`
    return new StetError('CONFLICT', message, { current })
  }

  /** Refuses to remove unnamed blocks among which someone has made changes that the caller has not seen. */
  assertSeen(range: Range, level?: number): void {
    const block = this.knowledge.firstUnseen(range, level)
    if (!block) return
    const current = this.current(shownBlock(block))
    const message =
      'Someone has changed this part of the document since you read it. Read it again, then send the edit if it still applies.'
    throw new StetError('CONFLICT', message, { current })
  }

  /** An id vouches only for its own block, so the rest of a larger one that a command acts on must have been seen. */
  widen(named: Block, larger: Block): Block {
    if (closest(larger, (node) => node === named.node)) return larger
    this.assertSeen(rangeOf(larger))
    return larger
  }

  /** The labels of the footnotes that are not in the document yet, and may come. */
  reservedLabels(): unknown[] {
    return []
  }

  /** Puts `nodes` in place of the blocks in `range`. */
  replace(range: Range, nodes: readonly Node[]): void {
    const old = nodesIn(range)
    if (old.length === nodes.length && old.every((node, i) => node === nodes[i])) return
    const from = positionIn(range.parent, range.from)
    const to = blocksIn(range).reduce((end, { node }) => end + node.nodeSize, from)
    // A Transform keeps every version it has made, which a long batch on a long document could not afford.
    this.doc = new Transform(this.doc).step(new ReplaceStep(from, to, new Slice(Fragment.from(nodes), 0, 0))).doc
  }

  /** Swaps blocks for their new versions, all in one pass. */
  update(replacements: readonly (readonly [Block, Node])[]): void {
    const changed = replacements.filter(([block, node]) => block.node !== node)
    if (changed.length > 0) this.doc = replaceBlocks(this.doc, changed)
  }
}
