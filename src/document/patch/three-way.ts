/** Two branches' changes to one document, together. All three versions share their keys. */
import { setIfUndefined } from 'lib0/map'
import type { Node } from 'prosemirror-model'
import { orRefusal, StetError } from '../errors.ts'
import type { DocumentSchema } from '../schema/schema.ts'
import { diff } from './diff.ts'
import type { Hunk, Patch } from './patch.ts'
import { applyPatch, conflictOf } from './rebase.ts'

export interface Versions<T> {
  readonly base: T
  readonly ours: T
  readonly theirs: T
}

/** What a hunk does. Its new side is left out where that only says where it ends up. */
const effectOf = ({ kind, a, b }: Hunk): string =>
  JSON.stringify([kind, a, 'content' in b ? b.content : 'nodes' in b ? b.nodes : 'node' in b && b.node])

/**
 * `doc` is ours with all of their changes that fit. Each conflict has their hunks for one block, or for one place between
 * blocks. `judge` can call a hunk `noise`, which is left out, or a `conflict`.
 */
export function mergeChanges(
  { base, ours, theirs }: Versions<Node>,
  schema: DocumentSchema,
  judge: (hunk: Hunk) => 'noise' | 'conflict' | undefined = () => undefined,
): { doc: Node; conflicts: Patch[] } {
  const done = new Set(diff(base, ours).map(effectOf))
  const groups = new Map<unknown, Hunk[]>()
  for (const hunk of diff(base, theirs))
    if (!done.has(effectOf(hunk)) && judge(hunk) !== 'noise')
      setIfUndefined(
        groups,
        'block' in hunk.a && hunk.kind !== 'move' ? `${hunk.a.block.path}` : hunk,
        (): Hunk[] => [],
      ).push(hunk)
  const all = [...groups.values()]
  const fitting = new Set(all.filter((group) => !group.some(judge) && !conflictOf(group, ours, schema, base)))
  const applied = orRefusal(() => applyPatch([...fitting].flat(), ours, schema, base))
  return applied instanceof StetError
    ? { doc: ours, conflicts: all }
    : { doc: applied.doc, conflicts: all.filter((group) => !fitting.has(group)) }
}
