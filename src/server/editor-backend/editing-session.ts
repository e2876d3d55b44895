/**
 * A document that is open in one or more pages. It saves their typing through the engine, and tells them what has changed.
 * All that it remembers only saves work: a page whose version it does not know gets the whole document.
 */

import { LRUCache } from 'lru-cache'
import type { Node } from 'prosemirror-model'
import { StetError } from '../../document/errors.ts'
import { hashOf } from '../../document/hash.ts'
import { differences } from '../../document/sequence.ts'
import { stepThat } from '../../engine/edit/commands.ts'
import { execute } from '../../engine/edit/execute.ts'
import { Call } from '../../engine/session/call.ts'
import type { Caller } from '../../engine/session/caller.ts'
import type { Operation } from '../../review/review-draft.ts'
import { diskError } from '../../stores/file/disk.ts'
import type { DocumentRef, Snapshot } from '../../stores/store.ts'
import { Carets } from './carets.ts'
import { copyOf, fromPage, toPage } from './page-copy.ts'
import { PageTypes } from './page-types.ts'
import { forPerson } from './plain-words.ts'
import type { Splice, SyncAnswer, SyncRequest, Update } from './protocol.d.ts'
import { RemovedBlocks } from './removed-blocks.ts'
import { followTitle } from './sub-pages.ts'
import { pageOver, withTyping } from './translate.ts'

/** The reason that the history has for a person's typing. */
export const TYPING = 'Typing'

interface Version {
  readonly id: string
  readonly revision: string
  readonly doc: Node
  /** The page's schema, as JSON. */
  readonly spec: string
}

export const saveTyping = (caller: Caller, ref: DocumentRef, key: string, run: Operation['run']): Promise<unknown> =>
  execute(new Call(caller), {
    ...ref,
    reason: TYPING,
    idempotencyKey: key,
    steps: [stepThat('typing', run)],
  })

function spliced(blocks: readonly Node[], splices: readonly Splice[]): Node[] {
  let [result, done] = [[] as Node[], 0]
  for (const { from, to, nodes } of splices) {
    result = result.concat(blocks.slice(done, from), nodes.map(fromPage))
    done = to
  }
  return result.concat(blocks.slice(done))
}

export class EditingSession {
  readonly carets: Carets
  private readonly versions = new LRUCache<string, Version>({ max: 20 })
  private readonly removed = new RemovedBlocks()
  private latest: Version | undefined
  private types: PageTypes | undefined
  private queue: Promise<unknown> = Promise.resolve()

  constructor(
    path: string | undefined,
    private readonly ref: DocumentRef,
  ) {
    this.carets = new Carets(path, ref.field)
  }

  private versionOf({ doc, schema, revision }: Snapshot): Version {
    if (this.latest?.revision === revision) return this.latest
    const admitted = new Set(this.latest?.doc.children)
    this.types ??= PageTypes.of(schema, doc)
    this.types.admit(
      doc,
      doc.children.filter((node) => !admitted.has(node)),
    )
    this.latest = { id: crypto.randomUUID(), revision, doc, spec: JSON.stringify(this.types.spec) }
    this.versions.set(this.latest.id, this.latest)
    return this.latest
  }

  /** For a page that has `blocks`, which it made of the version `known`. */
  private updateTo(version: Version, known: Version | undefined, blocks: readonly Node[] = []): Update {
    const { id, doc, spec } = version
    const signatures = (nodes: readonly Node[]): number[] => nodes.map(hashOf)
    const gaps = known
      ? differences(signatures(blocks), signatures(copyOf(doc).children))
      : [{ fromA: 0, toA: 0, fromB: 0, toB: doc.childCount }]
    return {
      version: id,
      spec: known?.spec === spec ? undefined : JSON.parse(spec),
      isWhole: !known,
      splices: gaps.map(({ fromA: from, toA: to, fromB, toB }) => ({
        from,
        to,
        nodes: doc.children.slice(fromB, toB).map(toPage),
      })),
    }
  }

  /** The document as the pages with this version have it. */
  docOf(version: string): Node | undefined {
    return this.versions.get(version)?.doc
  }

  sync(caller: Caller, request: SyncRequest): Promise<SyncAnswer> {
    const answer = this.queue.then(() => this.answer(caller, request))
    this.queue = answer.catch(() => {})
    return answer
  }

  private async answer(caller: Caller, { version, typing, caret }: SyncRequest): Promise<SyncAnswer> {
    const { ref } = this
    const known = this.versions.get(version)
    const typed = known && typing && spliced(copyOf(known.doc).children, typing.splices)
    const refusal = typed && (await this.save(caller, known, typed, typing.key))
    return caller.use(ref.document, ref, async (stored) => {
      const snapshot = await stored.read()
      const current = this.versionOf(snapshot)
      const isSaved =
        !!typing && (refusal === null || stored.history().some(({ idempotencyKey }) => idempotencyKey === typing.key))
      const blocks = (): readonly Node[] | undefined => (isSaved ? typed : known && copyOf(known.doc).children)
      if (caret && known) this.carets.note(caller.user, caret, known.doc)
      return {
        isSaved,
        refusal: (!isSaved && refusal) || undefined,
        update: known === current && !isSaved ? undefined : this.updateTo(current, known, blocks()),
        carets: this.carets.besides(caret?.tab, stored, snapshot.doc),
      }
    })
  }

  /** Gives null if the typing is saved, undefined if the document has moved on, and else why it is refused. */
  private async save(caller: Caller, known: Version, blocks: Node[], key: string): Promise<string | null | undefined> {
    const stale = new StetError('CONFLICT', 'The document has been changed meanwhile.')
    let [isStale, finish] = [false, async (): Promise<void> => {}]
    try {
      await saveTyping(caller, this.ref, key, (draft) => {
        isStale = draft.revision !== known.revision
        if (isStale) throw stale
        const before = { doc: draft.doc, source: draft.options.source }
        const after = withTyping(draft.doc, pageOver(draft.doc, blocks), draft.schema, this.removed)
        finish = () => {
          this.removed.note(before, after)
          return followTitle(caller, this.ref.document, before.doc, after)
        }
        draft.doc = after
      })
      await finish()
      return null
    } catch (error) {
      const refusal = diskError(error, this.ref.document)
      if (!(refusal instanceof StetError) || refusal.details.mayHaveLanded) throw error
      return isStale ? undefined : forPerson(refusal)
    }
  }
}
