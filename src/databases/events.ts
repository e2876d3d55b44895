/** What a change does to rows and pages. It is read from the two versions, so an undo counts like any edit. */
import type { Node } from 'prosemirror-model'
import { type Block, findByKey, nodesIn, siblingOf, walkNodes } from '../document/blocks.ts'
import { changesBetween } from '../document/changes.ts'
import { type Attrs, attrsOf, sameNode } from '../document/node.ts'
import type { Rewrite } from '../formats/format.ts'
import { versionsOf } from './changes.ts'
import { pageLinksIn } from './commands/page.ts'
import type { RowEvent } from './hooks.d.ts'
import { cellOf, isDatabase, isDatabaseRow, isPage, propertiesOf, storedId, valuesOf } from './model.ts'

export type Who = Pick<RowEvent, 'document' | 'user' | 'agent'>

export interface RowChange {
  readonly kind: 'createRow' | 'updateRow' | 'moveRow' | 'deleteRow'
  readonly block: Block
  readonly event: RowEvent
}

export function rowChanges({ before, doc, moved }: Rewrite, who: Who): RowChange[] {
  const inDatabase = (row: Block | undefined): Block | undefined =>
    row && isDatabase(row.parent!.node) ? row : undefined
  const differ = (a: Node | undefined, b: Node | undefined): boolean => !!a && !!b && !sameNode(a, b)
  const previous = (row: Block): string | null => (row.index > 1 ? storedId(siblingOf(row, -1)!.node) : null)
  // Of two rows that swap places, only the command knows which one moved.
  const named = [...moved]
    .map((key) => ({ a: findByKey(before.doc, key), b: findByKey(doc, key), isMoved: true }))
    .filter(({ a, b }) => a && b && isDatabaseRow(b.node))
  const others = versionsOf(before.doc, doc, isDatabaseRow).filter(
    ({ b }) => !named.some((one) => one.b!.node === b?.node),
  )
  return [...named, ...others.map((one) => (named.length > 0 ? { ...one, isMoved: false } : one))].flatMap(
    (versions) => {
      const [a, b] = [inDatabase(versions.a), inDatabase(versions.b)]
      const block = b ?? a
      if (!block) return []
      const properties = propertiesOf(block.parent!.node)
      const values = valuesOf(block.node, properties)
      const old = a && b && valuesOf(a.node, properties)
      const changed = properties
        .filter(
          (one) =>
            old && (differ(cellOf(a.node, one), cellOf(b.node, one)) || `${old[one.name]}` !== `${values[one.name]}`),
        )
        .map(({ name }) => name)
      const kinds =
        !a || !b
          ? [b ? 'createRow' : 'deleteRow']
          : [
              (changed.length > 0 || differ(a.node.children.find(isPage), b.node.children.find(isPage))) && 'updateRow',
              versions.isMoved && previous(a) !== previous(b) && 'moveRow',
            ]
      const event = {
        ...who,
        database: storedId(block.parent!.node),
        row: storedId(block.node),
        values,
        changed,
        after: previous(block),
      }
      return kinds.filter(Boolean).map((kind) => ({ kind: kind as RowChange['kind'], block, event }))
    },
  )
}

/** The pages whose links had one title or icon, and now have another. */
export function pageChanges({ before, doc }: Rewrite): { page: string; was: Attrs; is: Attrs }[] {
  const { edited, replaced } = changesBetween(before.doc, doc)
  const linksOn = (side: 'a' | 'b'): Map<string, Attrs> => {
    const links = edited.flatMap((pair) => pageLinksIn(pair[side].node))
    for (const pair of replaced)
      for (const outer of nodesIn(pair[side])) walkNodes(outer, (node) => links.push(...pageLinksIn(node)))
    return new Map(links.map((link) => [String(attrsOf(link).document), attrsOf(link)]))
  }
  const [old, fresh] = [linksOn('a'), linksOn('b')]
  return [...fresh].flatMap(([page, is]) => (old.has(page) ? { page, was: old.get(page)!, is } : []))
}
