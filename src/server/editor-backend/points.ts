/** A position as a path and an offset, which editors with different schemas agree on. */
import type { ResolvedPos } from 'prosemirror-model'
import type { Point } from './protocol.d.ts'

export function pointAt($position: ResolvedPos): Point {
  let depth = $position.depth
  while ($position.node(depth).isInline) depth--
  return {
    path: Array.from({ length: depth }, (_, above) => $position.index(above)),
    offset: $position.pos - $position.start(depth),
  }
}
