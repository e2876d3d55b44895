/** Positions as an editor counts them. The projection differs: it has runs, and its leaves open and close. */
import type { Node } from 'prosemirror-model'
import { isRun, typeOf } from './node.ts'
import type { DocumentSchema } from './schema/schema.ts'

export interface PositionRange {
  readonly from: number
  readonly to: number
}

export class EditorPositions {
  constructor(
    private readonly doc: Node,
    private readonly schema: DocumentSchema,
  ) {}

  /** An editor shows a document without blocks as one empty paragraph. */
  get size(): number {
    return this.contentSize(this.doc) || 2
  }

  private contentSize(node: Node): number {
    return node.children.reduce((size, child) => size + this.sizeOf(child), 0)
  }

  private sizeOf(node: Node): number {
    if (node.isText) return node.nodeSize
    if (node.childCount === 0 && !node.isTextblock && this.schema.isLeaf(typeOf(node))) return 1
    return this.contentSize(node) + (isRun(node) ? 0 : 2)
  }

  toProjection(position: number, node = this.doc): number {
    let [left, offset] = [position, 0]
    for (const child of node.children) {
      const size = this.sizeOf(child)
      if (isRun(child) && left <= size) return offset + 1 + this.toProjection(left, child)
      if (left === 0) break
      if (left < size) return offset + (child.isText ? left : 1 + this.toProjection(left - 1, child))
      ;[left, offset] = [left - size, offset + child.nodeSize]
    }
    return offset
  }

  fromProjection(position: number, node = this.doc): number {
    let [left, offset] = [position, 0]
    for (const child of node.children) {
      if (left === 0) break
      if (left < child.nodeSize)
        return offset + (child.isText ? left : Number(!isRun(child)) + this.fromProjection(left - 1, child))
      ;[left, offset] = [left - child.nodeSize, offset + this.sizeOf(child)]
    }
    return offset
  }
}
