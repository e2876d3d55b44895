/** Telling the host of a change that has landed. Rows and pages are read from the change, so an undo is told like any edit. */
import { setTimeout as sleep } from 'node:timers/promises'
import type { Node } from 'prosemirror-model'
import type { Effect } from '../../commands/draft.ts'
import { versionsOf } from '../../databases/changes.ts'
import { pageLinksIn } from '../../databases/commands/page.ts'
import { cellOf, isDatabase, isDatabaseRow, isPage, propertiesOf, storedId, valuesOf } from '../../databases/model.ts'
import { type Block, findByKey, nodesIn, siblingOf, walkNodes } from '../../document/blocks.ts'
import { changesBetween } from '../../document/changes.ts'
import { StetError } from '../../document/errors.ts'
import { type Attrs, attrsOf, sameNode } from '../../document/node.ts'
import type { Change } from '../../stores/store.ts'
import type { Caller } from '../session/caller.ts'
import type { Hooks, RowEvent } from './host.d.ts'

/** A call waits this long for a hook, and then goes on without it. */
const PATIENCE_MS = 30_000

export function hookFor({ buttons, forms }: Hooks, kind: Effect['kind']): ((fields: never) => unknown) | undefined {
  return { action: buttons?.onAction, notify: buttons?.onNotify, submit: forms?.onSubmit, page: undefined }[kind]
}

export const lacksHooks = (hooks: Hooks, needed: 'buttons' | 'forms' | undefined): boolean =>
  needed !== undefined && !(needed === 'forms' ? hooks.forms?.onSubmit : hooks.buttons)

export const noHost = (what: string): StetError =>
  new StetError('COMMAND_UNAVAILABLE', `${what} needs an application's hooks, and this Stet runs without them.`, {
    reason: 'runtime',
  })

/** A hook that fails has not said yes. */
export async function assertMayComment({ workspace, user }: Caller, document: string): Promise<void> {
  const { canComment } = workspace.hooks
  if (canComment && (await (async () => canComment({ document, user }))().catch(() => false)) !== true)
    throw new StetError('FORBIDDEN', `${user} may not comment on ${document}.`)
}

export interface RowChange {
  readonly kind: 'createRow' | 'updateRow' | 'moveRow' | 'deleteRow'
  readonly block: Block
  readonly event: RowEvent
}

export function rowChanges({ before, doc, authorship: { user, agent }, moved }: Change, document: string): RowChange[] {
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
        document,
        user,
        agent: agent || undefined,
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
export function pageChanges({ before, doc }: Change): { page: string; was: Attrs; is: Attrs }[] {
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

/** Calls hooks one after another. One that throws or hangs becomes a warning, since the change stands. */
export class HookRunner {
  readonly warnings = new Set<string>()

  async tell<Event, Answer>(
    name: string,
    hook: ((event: Event) => Answer) | undefined,
    event: Event,
  ): Promise<Awaited<Answer> | undefined> {
    if (!hook) return undefined
    const done = new AbortController()
    const timeOut = sleep(PATIENCE_MS, undefined, { signal: done.signal }).then(() =>
      Promise.reject(new Error('it did not answer in time')),
    )
    try {
      return await Promise.race([(async () => hook(structuredClone(event)))(), timeOut])
    } catch (error) {
      this.warnings.add(
        `The change stands, but the host's ${name} failed: ${error instanceof Error ? error.message : error}`,
      )
      return undefined
    } finally {
      done.abort()
    }
  }
}
