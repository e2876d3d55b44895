/** The editing session of each document that a page has open. */
import { LRUCache } from 'lru-cache'
import type { Caller } from '../../engine/session/caller.ts'
import { type DocumentRef, isLiveName } from '../../stores/store.ts'
import { EditingSession } from './editing-session.ts'
import { saveOldTyping } from './old-page-state.ts'

export const canonicalRef = (caller: Caller, given: DocumentRef): Promise<DocumentRef> =>
  caller.use(given.document, { field: given.field }, async ({ name, field }) => ({
    document: name,
    field: field || undefined,
  }))

export class EditingSessions {
  private readonly sessions = new LRUCache<string, Promise<EditingSession>>({
    max: 200,
    ttl: 600_000,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  })

  readonly liveNames = new Set<string>()

  /** `ref` must come from `canonicalRef`, so that two spellings of a name share one session. */
  open(caller: Caller, ref: DocumentRef): Promise<EditingSession> {
    const [name, path] = [JSON.stringify([ref.document, ref.field]), caller.workspace.pathOf(ref.document)]
    if (isLiveName(ref.document)) this.liveNames.add(ref.document)
    if (!this.sessions.has(name)) {
      const session = new EditingSession(path, ref)
      this.sessions.set(name, path ? saveOldTyping(caller, ref, path).then(() => session) : Promise.resolve(session))
    }
    return this.sessions.get(name)!
  }
}
