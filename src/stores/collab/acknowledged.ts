/**
 * All of a live document that its server is known to have had. A server acknowledges an edit before it saves it, so it can
 * come back from a crash without it. A Y.Doc cannot give its state without an edit that failed, so updates are collected.
 */
import * as Y from 'yjs'

/** Updates are replaced with the document's state once they are this much larger than the last such state. */
const SLACK_BYTES = 2 ** 20

export class Acknowledged {
  private updates: Uint8Array[] = []
  private bytes = { first: 0, all: 0 }
  private unconfirmed = 0

  /** To be made before the Y.Doc has any content. */
  constructor(private readonly ydoc: Y.Doc) {
    ydoc.on('update', (update, _origin, _doc, { local }) => (local ? this.unconfirmed++ : this.add(update)))
  }

  /** The server has applied this update of Stet's own. */
  confirm(update: Uint8Array): void {
    this.unconfirmed--
    this.add(update)
  }

  /** Puts into another Y.Doc whatever that lacks of this. Gives the update that this made there, if any. */
  restoreTo(ydoc: Y.Doc): Uint8Array | undefined {
    let missing: Uint8Array | undefined
    const note = (update: Uint8Array): void => {
      missing = update
    }
    ydoc.on('update', note)
    ydoc.transact(() => {
      for (const update of this.updates) Y.applyUpdate(ydoc, update)
    })
    ydoc.off('update', note)
    return missing
  }

  private add(update: Uint8Array): void {
    this.updates.push(update)
    this.bytes.all += update.length
    if (this.unconfirmed > 0 || this.bytes.all < 2 * this.bytes.first + SLACK_BYTES) return
    this.updates = this.updates.length > 1 ? [Y.encodeStateAsUpdate(this.ydoc)] : this.updates
    this.bytes = { first: this.updates[0]!.length, all: this.updates[0]!.length }
  }
}
