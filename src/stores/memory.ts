/** A document that is stored nowhere: one that comes with a request, or a copy to try things on. */
import { StetError } from '../document/errors.ts'
import type { Projected } from '../document/json.ts'
import { applyDelta, NO_RECORDS, type PastChange } from '../document/review.ts'
import type { Change, OpenDocuments, Snapshot, StoredDocument } from './store.ts'

export class MemoryDocument implements StoredDocument {
  readonly isNew = false
  readonly isTransient = true
  private snapshot: Snapshot

  constructor(
    start: Projected & Partial<Snapshot>,
    readonly name = 'inline',
    readonly field = '',
  ) {
    this.snapshot = { revision: 'r0', records: NO_RECORDS, ...start }
  }

  async read(): Promise<Snapshot> {
    return this.snapshot
  }

  history(): PastChange[] {
    return []
  }

  check({ renameTo, fate }: Change): void {
    if (renameTo !== undefined || fate)
      throw new StetError('COMMAND_UNAVAILABLE', 'This document cannot be renamed or deleted.', { reason: 'runtime' })
  }

  commit({ doc, schema, review, authorship }: Change): Snapshot {
    const records = applyDelta(this.snapshot.records, review)
    this.snapshot = { doc, schema, revision: `r${authorship.changeId}`, records }
    return this.snapshot
  }
}

export const openInMemory = (documents: readonly MemoryDocument[]): OpenDocuments => ({
  documents,
  commit: async (changes) => changes.map((change) => (change.document as MemoryDocument).commit(change)),
})
