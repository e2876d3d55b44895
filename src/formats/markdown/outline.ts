/** The byte at which each block of a file begins. It is kept between edits, so that none has to search the file. */
import { lineStartsOf } from './lines.ts'
import type { BlockLine } from './read.ts'

/** The children of a document or a container. */
export interface Outline {
  /** Where each one's first line begins, counted from the container's own first line. */
  readonly starts: readonly number[]
  /** Undefined for one that is too small to be read in part. */
  readonly inner: readonly (Outline | undefined)[]
}

/** The byte at which each line begins. */
export const lineOffsets = (bytes: Buffer): number[] => lineStartsOf(bytes.toString('latin1'))

const FEW_CHILDREN = 4

const isSmall = ({ children }: BlockLine): boolean => children.length < FEW_CHILDREN && children.every(isSmall)

export function outlineOf(blocks: readonly BlockLine[], offsets: readonly number[], origin = 0): Outline {
  return {
    starts: blocks.map(({ line }) => offsets[line]! - origin),
    inner: blocks.map((block) =>
      isSmall(block) ? undefined : outlineOf(block.children, offsets, offsets[block.line]),
    ),
  }
}
