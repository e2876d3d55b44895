/** A version of a document, in the terms of Tiptap's tools: top-level nodes by index, and block ids as hashes. */

import type { Node } from 'prosemirror-model'
import { databaseBlocks } from '../../databases/blocks.ts'
import {
  type Block,
  blocksIn,
  childOf,
  childrenOf,
  contentOf,
  findByKey,
  pathOf,
  rootOf,
} from '../../document/blocks.ts'
import { EditorPositions, type PositionRange } from '../../document/editor-positions.ts'
import { type JsonNode, markupToJson, toJson } from '../../document/json.ts'
import { isContainer, isRun, keyOf, withChildren } from '../../document/node.ts'
import type { Call } from '../../engine/session/call.ts'
import type { Memory } from '../../engine/session/memory.ts'
import { lineText, writeLines } from '../../formats/shorthand/write.ts'
import { suggestionMarkOf } from '../../review/tracked-marks.ts'
import { Effective } from '../../review/tracker.ts'
import type { Snapshot } from '../../stores/store.ts'

type ToolContent = JsonNode[] | string

export class View {
  readonly root: Block
  readonly positions: EditorPositions
  private readonly effective: Effective | undefined

  constructor(
    readonly snapshot: Snapshot,
    private readonly memory: Memory,
    private readonly request: { call: Call; format: 'json' | 'shorthand'; isTracking: boolean },
  ) {
    this.root = rootOf(snapshot.doc)
    this.positions = new EditorPositions(snapshot.doc, snapshot.schema)
    this.effective = request.isTracking ? new Effective(suggestionMarkOf(snapshot.schema)) : undefined
  }

  get total(): number {
    return this.root.node.childCount
  }

  hashOf(index: number): string {
    return this.memory.idOf(childOf(this.root, index))
  }

  /** With tracked changes, a block is shown as if they were accepted, but has the id of the stored block. */
  private readonly idOf = (block: Block): string =>
    this.memory.idOf(this.effective ? findByKey(this.root.node, keyOf(block.node), pathOf(block))! : block)

  private withHashes(block: Block): JsonNode[] {
    const { node } = block
    if (isRun(node)) return node.children.map(toJson)
    const markup = markupToJson(node)
    const content = isContainer(node)
      ? childrenOf(block).flatMap((child) => this.withHashes(child))
      : node.children.map(toJson)
    return [{ ...markup, attrs: { ...markup.attrs, _hash: this.idOf(block) }, ...(content.length > 0 && { content }) }]
  }

  private written(block: Block, hasIds: boolean): ToolContent {
    if (this.request.format === 'json') return hasIds ? this.withHashes(block) : [toJson(block.node)]
    return writeLines(block, { schema: this.snapshot.schema, plain: false }, databaseBlocks)
      .filter((line) => hasIds || !line.block || line.text !== '')
      .map((line) => lineText(line, hasIds ? this.idOf : undefined))
      .join('\n')
  }

  private joined(parts: readonly ToolContent[]): ToolContent {
    return this.request.format === 'json' ? (parts as JsonNode[][]).flat() : parts.join('\n\n')
  }

  /** Whole nodes from one index on, as many as fit in `size` characters and at least one. */
  async nodes(from: number, end: number, size: number): Promise<{ content: ToolContent; to: number }> {
    const parts: ToolContent[] = []
    let [to, left] = [from, size]
    this.memory.hasRead = true
    for (; to < end; to++) {
      const block = childOf(this.root, to)
      const part = this.effective?.isRemoved(block.node)
        ? undefined
        : this.written({ ...block, node: this.effective?.of(block.node) ?? block.node }, true)
      if (size < Infinity) left -= typeof part === 'string' ? part.length + 2 : JSON.stringify(part ?? '').length
      if (left < 0 && parts.length > 0) break
      if (part !== undefined) parts.push(part)
      this.memory.saw(block)
      if (to % 100 === 0) await this.request.call.pause()
    }
    return { content: this.joined(parts), to }
  }

  /** The top-level nodes that a range of the projection touches. */
  indexesOf({ from, to }: PositionRange): [number, number] {
    const [$from, $to] = [this.root.node.resolve(from), this.root.node.resolve(to)]
    return [$from.index(0), $to.indexAfter(0)]
  }

  /** The position in the projection before a top-level node. */
  positionBefore(index: number): number {
    return this.root.node.children.slice(0, index).reduce((sum, node) => sum + node.nodeSize, 0)
  }

  /** Parts of blocks, which have no ids of their own. */
  excerpt(nodes: readonly Node[]): ToolContent {
    const whole = withChildren(this.root.node, nodes)
    const root = rootOf(this.effective?.of(whole) ?? whole)
    return this.joined(blocksIn(contentOf(root)).map((block) => this.written(block, false)))
  }
}
