import type { Awareness } from 'y-protocols/awareness'
import * as Y from 'yjs'
import { StetError } from '../../document/errors.ts'
import { Connection, type Endpoint } from './connection.ts'

/** A Y.Doc that the host holds. Writing to it is all there is to do: the host sees to syncing and storing. */
export class AttachedConnection extends Connection {
  override readonly isRemote = false
  private readonly isOwnAwareness: boolean

  constructor(endpoint: Endpoint, ydoc: object) {
    if (!(ydoc instanceof Y.Doc))
      throw new StetError(
        'INVALID_ARGUMENT',
        'This is not a Y.Doc of the yjs that Stet imports. Install one copy of yjs, and import it as an ES module.',
      )
    // A Hocuspocus server keeps its clients' carets on the document itself.
    const { awareness } = ydoc as { awareness?: Awareness }
    super(endpoint, ydoc, awareness)
    this.isOwnAwareness = awareness === undefined
  }

  async open(): Promise<void> {}

  async confirm(): Promise<void> {}

  protected release(): void {
    if (this.isOwnAwareness) this.awareness.destroy()
    else this.awareness.setLocalState(null)
  }
}
