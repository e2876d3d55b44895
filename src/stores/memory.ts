/** A document that comes with a request, and goes back with the answer. */
import { StetError } from '../document/errors.ts'
import type { Projected } from '../document/json.ts'
import { applyDelta, NO_RECORDS, type PastChange } from '../review/records.ts'
import type { Change, Snapshot, StoredDocument } from './store.ts'

export class MemoryDocument implements StoredDocument {
  readonly name = 'inline'
  readonly field = ''
  readonly isNew = false
  readonly isTransient = true
  private snapshot: Snapshot

  constructor(projected: Projected) {
    this.snapshot = { ...projected, revision: 'r0', records: NO_RECORDS }
  }

  async read(): Promise<Snapshot> {
    return this.snapshot
  }

  history(): PastChange[] {
    return []
  }

  check({ renameTo }: Change): void {
    if (renameTo !== undefined)
      throw new StetError('COMMAND_UNAVAILABLE', 'An inline document has no name.', { reason: 'runtime' })
  }

  async commit({ doc, schema, review, authorship }: Change): Promise<Snapshot> {
    this.snapshot = {
      doc,
      schema,
      revision: `r${authorship.changeId}`,
      records: applyDelta(this.snapshot.records, review),
    }
    return this.snapshot
  }
}
