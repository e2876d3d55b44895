/**
 * The server's copy of the pages' Y.Doc. It gets their typing only at each save, so it lags behind them. What Stet writes
 * here therefore merges with newer keystrokes like any peer's edit.
 */
import type { Node } from 'prosemirror-model'
import * as Y from 'yjs'
import type { Projected } from '../../document/json.ts'
import { withChildren } from '../../document/node.ts'
import type { DeclaredSchema } from '../../document/schema/declared.ts'
import type { DocumentSchema } from '../../document/schema/schema.ts'
import { Mirror } from '../../formats/yjs/mirror.ts'
import { pointOf, positionOf } from '../../formats/yjs/positions.ts'
import { Writer } from '../../formats/yjs/writer.ts'
import { PageTypes } from './page-types.ts'
import type { PageSpec } from './protocol.d.ts'
import { RemovedBlocks } from './removed-blocks.ts'
import { fromPage, keyedLike, toPage, withTyping } from './translate.ts'

export class Replica {
  readonly ydoc = new Y.Doc()
  private readonly meta = this.ydoc.getMap<string>('meta')
  private readonly types: PageTypes
  private readonly mirror: Mirror
  private readonly removed = new RemovedBlocks()
  /** The Y.Doc's blocks as Stet stores them, with what the page leaves out, such as unknown keys. */
  shown: Node

  /** `state` restores a replica that was saved before a restart. Call `show` next, as the document may have changed. */
  constructor(doc: Node, schema: DocumentSchema, maxDepth: number, state?: Uint8Array) {
    if (state) Y.applyUpdate(this.ydoc, state)
    const types = state ? new PageTypes(JSON.parse(this.meta.get('schema')!) as PageSpec) : PageTypes.of(schema, doc)
    const options = {
      maxDepth,
      get declared(): DeclaredSchema {
        return { schema: types.schema, notes: new Map() }
      },
    }
    this.types = types
    this.mirror = new Mirror(this.ydoc.getXmlFragment('default'), options, {})
    this.shown = withChildren(doc, fromPage(this.mirror.current().doc).children)
  }

  get epoch(): string {
    return this.meta.get('epoch') ?? ''
  }

  takeIn(updates: readonly Uint8Array[], stored: Projected): void {
    const before = this.mirror.current().doc
    for (const update of updates) Y.applyUpdate(this.ydoc, update)
    const { doc: after } = this.mirror.current()
    this.removed.note(before, after, this.shown, stored)
    this.shown = withTyping(before, this.shown, after, stored.schema, this.removed)
  }

  /** Changes the Y.Doc to hold `doc`, and gives it a new epoch. Returns the update for the pages. */
  show(doc: Node): Uint8Array {
    const [before, seen] = [this.mirror.current(), [] as Node[]]
    const page = toPage(keyedLike(doc, this.shown), before.doc, doc, seen)
    this.types.admit(seen)
    this.shown = doc
    const spec = JSON.stringify(this.types.spec)
    return new Writer(this.mirror, { before, doc: page, schema: before.schema, moved: new Set() }).run(() => {
      if (this.meta.get('schema') !== spec) this.meta.set('schema', spec)
      this.meta.set('epoch', crypto.randomUUID().slice(0, 18))
    })!
  }

  /** A relative position of a page, as a position in `shown`. */
  positionOf(relative: unknown): number | undefined {
    const point = pointOf(this.mirror, relative)
    return point && positionOf(this.mirror, this.mirror.current().doc, point)
  }
}
